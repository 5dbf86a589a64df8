/* Copies what the results need out of the graph. Elementwise ops become primitives, and an op
 * with a body becomes that body. Nothing here reads a value but a leaf's. */
#include "compile/ir.h"
#include "graph/evaluate.h"
#include "graph/recipe.h"

/* In `lowered`, below the values, which are stored plus FIRST_VALUE. */
enum { UNUSED_NODE, NEEDED_NODE, FIRST_VALUE };

static uint32_t lower_leaf(gw_ir *ir, size_t index, uint32_t shape) {
    const gw_graph *graph = ir->graph;
    if (shape)
        return gw_ir_append(ir, (gw_ir_value){.kind = GW_IR_ARRAY,
                                              .shape = shape,
                                              .data = gw_numbers_at(graph, index).data});
    const double value = graph->tape.values[index];
    if (gw_op_of_index(graph, index) == GW_OP_ROW_COUNT && ir->rows > 1 &&
        value == (double)ir->rows)
        return gw_share(ir, (gw_ir_value){.kind = GW_IR_ROWS});
    return gw_ir_number(ir, value);
}

static uint32_t lower_elementwise(gw_ir *ir, size_t index, uint32_t shape,
                                  const uint32_t *lowered) {
    const gw_graph *graph = ir->graph;
    gw_recipe recipe;
    gw_recipe_of(gw_op_of_index(graph, index), gw_constant_at(graph, index), &recipe);
    uint32_t slots[GW_RECIPE_SLOTS], result = 0;
    for (size_t k = 0; k < GW_RECIPE_NUMBERS; k++)
        slots[k] = k < gw_operand_count_at(graph, index)
                       ? lowered[gw_operand_at(graph, index, k)] - FIRST_VALUE
                       : 0;
    for (size_t i = 0; i < recipe.n_numbers; i++)
        slots[GW_RECIPE_NUMBERS + i] = gw_ir_number(ir, recipe.numbers[i]);
    for (const gw_instruction *step = recipe.steps; step < recipe.steps + recipe.n_steps; step++)
        result = slots[step->out] = gw_ir_map(ir, step->primitive, shape, slots[step->in[0]],
                                              slots[step->in[1]], slots[step->in[2]]);
    return result;
}

static uint32_t lower_node(gw_ir *ir, size_t index, const uint32_t *lowered) {
    const gw_graph *graph = ir->graph;
    const gw_detail *detail = gw_detail_at(graph, index);
    const uint32_t shape = detail ? gw_ir_shape(ir, detail->operation.shape) : 0;
    const gw_evaluation method = gw_ops[gw_op_of_index(graph, index)].method;
    if (method == GW_BY_LEAF) return lower_leaf(ir, index, shape);
    if (method == GW_BY_MAP || !detail) return lower_elementwise(ir, index, shape, lowered);
    if (method == GW_BY_BODY) return lowered[detail->body] - FIRST_VALUE;
    for (size_t k = 0; k < detail->n_links; k++) {
        const gw_link link = graph->links[detail->first_link + k];
        const uint32_t operand = lowered[link.node] - FIRST_VALUE;
        if (method == GW_BY_PRODUCT && gw_ir_method(ir, operand) == GW_BY_SWAP)
            gw_ir_add_link(ir, (gw_ir_link){gw_ir_operand(ir, operand, 0), true, 0});
        else
            gw_ir_add_link(ir, (gw_ir_link){operand, false, link.begin});
    }
    return gw_ir_add_call(ir, &detail->operation, detail->n_links);
}

static void declare_node(gw_ir *ir, gw_node node, gw_ir_value value, uint32_t *lowered) {
    if (lowered[node.index] != UNUSED_NODE)
        gw_fail(ir->graph, GW_ERROR_ARGUMENT,
                "compile: %s is listed twice among the inputs and updates", gw_describe(node).text);
    value.shape = gw_ir_shape(ir, gw_extent_of(node));
    lowered[node.index] = gw_ir_append(ir, value) + FIRST_VALUE;
}

static void mark_needed(uint32_t *lowered, size_t index) {
    if (lowered[index] == UNUSED_NODE) lowered[index] = NEEDED_NODE;
}

void gw_lower(gw_ir *ir, size_t n_in, const gw_node *in, size_t n_out, const gw_node *out,
              const gw_compile_options *options, const size_t *state_offsets) {
    const gw_graph *graph = ir->graph;
    uint32_t *lowered = gw_ir_allocate(ir, graph->tape.count, sizeof *lowered);
    if (!lowered) return;
    for (size_t i = 0, offset = 0; i < n_in; offset += gw_size(in[i++]))
        declare_node(ir, in[i],
                     (gw_ir_value){.kind = GW_IR_INPUT, .in = {(uint32_t)i}, .offset = offset},
                     lowered);
    for (size_t i = 0; i < options->n_updates; i++)
        declare_node(ir, options->updates[i].leaf,
                     (gw_ir_value){.kind = GW_IR_STATE, .offset = state_offsets[i]}, lowered);

    for (size_t i = 0; i < n_out; i++) mark_needed(lowered, out[i].index);
    for (size_t i = 0; i < options->n_updates; i++)
        mark_needed(lowered, options->updates[i].value.index);
    for (size_t index = graph->tape.count; index-- > 0;) {
        if (lowered[index] != NEEDED_NODE) continue;
        if (gw_ops[gw_op_of_index(graph, index)].method == GW_BY_BODY)
            mark_needed(lowered, gw_detail_at(graph, index)->body);
        else
            for (size_t k = gw_operand_count_at(graph, index); k-- > 0;)
                mark_needed(lowered, gw_operand_at(graph, index, k));
    }
    for (size_t index = 0; index < graph->tape.count && gw_ir_ok(ir); index++)
        if (lowered[index] == NEEDED_NODE)
            lowered[index] = lower_node(ir, index, lowered) + FIRST_VALUE;

    for (size_t i = 0, offset = 0; i < n_out; offset += gw_size(out[i++]))
        gw_ir_add_result(
            ir, (gw_ir_result){lowered[out[i].index] - FIRST_VALUE, false, (uint32_t)i, offset});
    for (size_t i = 0; i < options->n_updates; i++) {
        const gw_update update = options->updates[i];
        if (update.value.index != update.leaf.index)
            gw_ir_add_result(ir, (gw_ir_result){lowered[update.value.index] - FIRST_VALUE, true,
                                                (uint32_t)i, state_offsets[i]});
    }
    gw_release(ir->allocator, lowered);
}
