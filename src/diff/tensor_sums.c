#include "diff/tensor_sums.h"

#include "graph/compute.h"
#include "graph/evaluate.h"

/* The recipe's result becomes the note's sum, in the same buffer unless another node shares it. */
static bool run_into_sum(gw_graph *graph, gw_note *note, gw_recipe *recipe, gw_source *sources) {
    const gw_extent *shape = gw_shape_at(graph, gw_shape_id_at(graph, note->node));
    void *const old = note->sum;
    sources[GW_RECIPE_SUM] = (gw_source){old, shape, NULL, 0};
    if (!old || gw_head_of(old)->holders > 1)
        note->sum = gw_take_elements(graph, gw_extent_size(*shape));
    const bool ran =
        note->sum && gw_run_recipe(graph, recipe, &(gw_call){NULL, shape, sources, 0, note->sum});
    if (old != note->sum) gw_drop_buffer(&graph->buffers, old);
    return ran;
}

bool gw_add_to_sum(gw_note *note, gw_node flow) {
    gw_graph *graph = flow.graph;
    if (!gw_is_live(flow) || gw_evaluate(graph, flow.index) != GW_OK) return false;
    if (!note->sum) return (note->sum = gw_dense_buffer_at(graph, flow.index)) != NULL;
    gw_recipe recipe;
    gw_one_element cell;
    gw_gradient_recipe_of(GW_OP_COPY, 0, 0, true, &recipe);
    gw_source sources[] = {gw_source_at(graph, flow.index, &cell), {0}};
    return run_into_sum(graph, note, &recipe, sources);
}

void gw_draft_sum(gw_reverse *pass, gw_node y) {
    gw_note *note = gw_known_note(pass, y.index);
    if (!note || !note->sum) return;
    const gw_node leaf = gw_append_tensor_record(y.graph, &(gw_operation){.op = GW_OP_CONST},
                                                 gw_shape_id_of(y), 0, 0);
    if (!gw_is_live(leaf)) return;
    gw_tensor_record_at(y.graph, leaf.index)->data = note->sum, note->sum = NULL;
    gw_add_inflow(pass, y.index, (gw_flow){.value = leaf});
}

void gw_keep_gradient(gw_graph *graph, size_t index, void *buffer) {
    gw_held_list *tensors = &graph->gradients.tensors;
    if (!GW_RESERVE(gw_allocator_of(graph), tensors->items, tensors->capacity,
                    tensors->count + 1)) {
        gw_drop_buffer(&graph->buffers, buffer);
        gw_out_of_memory(graph);
        return;
    }
    graph->gradients.adjoints[index] = (double)tensors->count;
    tensors->items[tensors->count++].buffer = buffer;
}

/* Drafts do better where they can be simplified: in steep rules, on their way to one through a
 * sum, and with a gradient that is one number repeated. */
static bool suits_sweep(gw_graph *graph, const gw_tensor_record *y, const gw_note *note) {
    const gw_op op = y->operation.op;
    if (gw_ops[op].trait != GW_TRAIT_PLAIN || gw_ops[op].form == GW_FORM_NONE || !note ||
        note->mask || note->pieces || !gw_is_current_at(graph, y->node))
        return false;
    return note->sum || (op != GW_OP_ADD && op != GW_OP_SHIFT && note->value &&
                         gw_op_of_index(graph, note->value - 1) != GW_OP_BROADCAST);
}

bool gw_sweep_tensor(gw_reverse *pass, size_t index, bool with_data) {
    gw_graph *graph = pass->graph;
    const gw_tensor_record *y = gw_tensor_record_at(graph, index);
    gw_note *note = gw_known_note(pass, index);
    if (!suits_sweep(graph, y, note)) return false;
    const gw_link *const links = &graph->links[y->first_link];
    for (size_t k = 0; k < y->n_links; k++)
        if (!gw_is_current_at(graph, gw_owner_at(graph, links[k].node)) ||
            (gw_shape_id_at(graph, links[k].node) != y->shape &&
             (with_data || gw_varies_at(graph, links[k].node))))
            return false;
    if (note->value && !gw_add_to_sum(note, gw_handle(graph, note->value - 1))) return true;

    gw_source sources[GW_RECIPE_NUMBERS];
    gw_one_element cells[GW_RECIPE_NUMBERS];
    const gw_extent *shape = gw_shape_at(graph, y->shape);
    void *gradient = note->sum;
    note->sum = NULL;
    gw_keep_gradient(graph, index, gradient);
    sources[GW_RECIPE_GRADIENT] = (gw_source){gradient, shape, NULL, 0};
    sources[GW_RECIPE_VALUE] = (gw_source){y->data, shape, NULL, 0};
    for (size_t k = 0; k < y->n_links; k++)
        sources[GW_RECIPE_OPERANDS + k] = gw_source_at(graph, links[k].node, &cells[k]);
    for (size_t k = 0; k < y->n_links && gw_reverse_ok(pass); k++) {
        const bool wanted = with_data || gw_varies_at(graph, links[k].node);
        graph->gradients.skipped_data |= !wanted;
        if (!wanted || !(note = gw_note_at(pass, links[k].node))) continue;
        graph->gradients.marks[links[k].node] = GW_HAS_GRADIENT;
        gw_recipe recipe;
        gw_gradient_recipe_of(y->operation.op, y->operation.constant, k, note->sum != NULL,
                              &recipe);
        if (recipe.n_steps)
            run_into_sum(graph, note, &recipe, sources);
        else
            note->sum = gw_hold_buffer(gradient);
    }
    return true;
}
