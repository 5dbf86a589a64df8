/* A graph's life: making, rewinding, freeing, and its error. */
#include <string.h>

#include "graph/handles.h"

extern inline gw_graph *gw_graph_new(void);
extern inline gw_graph *gw_graph_new_with(const gw_graph_options *options);

_Static_assert(GW_BINARY_INTERFACE == 2 && GW_MAX_RANK == 8 && sizeof(gw_record) == 16 &&
                   sizeof(gw_tape) == 24 + 3 * sizeof(double *),
               "a change to these needs a new GW_BINARY_INTERFACE");

gw_graph *gw_tape_new_graph(const gw_graph_options *options, int binary_interface) {
    const bool agrees = binary_interface == GW_BINARY_INTERFACE;
    const gw_graph_options chosen = options && agrees ? *options : (gw_graph_options){0};
    gw_graph *graph = gw_allocate_zeros(&chosen.allocator, 1, sizeof *graph);
    if (!graph) return NULL;
    graph->options = chosen;
    if (chosen.type != GW_DOUBLE && chosen.type != GW_FLOAT) {
        graph->options.type = GW_DOUBLE;
        gw_fail(graph, GW_ERROR_ARGUMENT, "graph_new: the type is neither GW_DOUBLE nor GW_FLOAT");
    }
    graph->has_other_header = !agrees;
    if (!agrees)
        gw_fail(graph, GW_ERROR_STATE,
                "graph_new: the library is gradweave %s, but this program was built with the "
                "headers of another version; build it again",
                GW_VERSION);
    graph->tape.stamp = GW_STAMP_FIRST;
    graph->epoch = GW_FIRST_EPOCH;
    graph->outdated_from = graph->draft_from = SIZE_MAX;
    graph->gradients.output = GW_NO_INDEX;
    graph->kernels = gw_kernels_for(gw_choose_isa(), graph->options.type);
    return graph;
}

void gw_drop_held(gw_graph *graph, gw_held_list *list) {
    while (list->count > 0) gw_drop_buffer(&graph->buffers, list->items[--list->count].buffer);
}

void gw_free_gradients(gw_graph *graph, gw_gradients *gradients) {
    gw_drop_held(graph, &gradients->tensors);
    gw_drop_held(graph, &gradients->old);
    void *const blocks[] = {gradients->adjoints, gradients->visited.nodes, gradients->tensors.items,
                            gradients->old.items};
    for (size_t i = 0; i < GW_LENGTH(blocks); i++) gw_release(gw_allocator_of(graph), blocks[i]);
}

void gw_graph_free(gw_graph *graph) {
    if (!graph) return;
    const gw_allocator allocator = graph->options.allocator;
    for (gw_attachment *each = graph->attachments; each; each = each->next) each->graph = NULL;
    gw_free_names(graph);
    gw_drop_scopes(graph, 0, 0);
    gw_free_gradients(graph, &graph->gradients);
    for (size_t d = 0; d < graph->n_tensors; d++)
        gw_drop_buffer(&graph->buffers, graph->tensors[d].data);
    gw_free_buffers(&graph->buffers, &allocator);
    gw_hash_free(&graph->shape_ids, &allocator);
    gw_workers_free(&graph->workers, &allocator);
    void *const blocks[] = {graph->tape.records,
                            graph->tape.values,
                            graph->eras,
                            graph->tensors,
                            graph->links,
                            graph->scopes,
                            graph->shapes,
                            graph->listed.nodes,
                            graph->notes,
                            graph->slopes.nodes,
                            graph->sources,
                            graph->branches,
                            graph->recordings,
                            graph->walk.bits,
                            graph->walk.stack,
                            graph->changes,
                            graph};
    for (size_t i = 0; i < GW_LENGTH(blocks); i++) gw_release(&allocator, blocks[i]);
}

gw_graph_options gw_graph_options_of(const gw_graph *graph) {
    return graph ? graph->options : (gw_graph_options){0};
}

size_t gw_node_count(const gw_graph *graph) { return graph ? graph->tape.count : 0; }

/* A new stamp tells the nodes to come from the dropped ones, whose indices they will take. */
static void begin_era(gw_graph *graph, size_t count) {
    gw_tape *tape = &graph->tape;
    gw_truncate(graph, count);
    tape->kept_stamp = graph->n_eras ? graph->eras[graph->n_eras - 1].stamp : GW_STAMP_FAILED;
    tape->kept_count = (uint32_t)count;
    /* Written as one word, which is how the next constructor reads them. */
    const uint32_t stamp = tape->stamp < UINT32_MAX - 1 ? tape->stamp + 2 : GW_STAMP_FIRST;
    const uint64_t next =
        (uint64_t)count << GW_TAPE_INDEX_SHIFT | (uint64_t)stamp << (32 - GW_TAPE_INDEX_SHIFT);
    memcpy((char *)tape + offsetof(gw_tape, count), &next, sizeof next);
}

void gw_graph_reset(gw_graph *graph) {
    if (!graph || !gw_check_outside_draft("graph_reset", graph)) return;
    if (graph->n_scopes) gw_drop_scopes(graph, 0, 0);
    graph->n_eras = 0;
    begin_era(graph, 0);
    gw_drop_held(graph, &graph->gradients.tensors);
    gw_set_gradient_state(graph, GW_GRADIENTS_NONE);
    gw_error_clear(graph);
}

gw_position gw_mark(gw_graph *graph) {
    if (!graph) return (gw_position){0};
    const size_t count = graph->tape.count;
    const gw_node before_all = {graph, GW_NO_INDEX, GW_STAMP_FIRST};
    return (gw_position){count ? gw_handle(graph, count - 1) : before_all, graph->n_scopes};
}

gw_status gw_rewind(gw_position mark) {
    gw_graph *graph = mark.last.graph;
    if (!graph || !gw_check_outside_draft("rewind", graph)) return gw_failed_status(graph);
    const size_t count = mark.last.index == GW_NO_INDEX ? 0 : mark.last.index + 1;
    if (count > 0 && !gw_is_live(mark.last)) {
        gw_fail(graph, GW_ERROR_HANDLE, "rewind: an earlier rewind or reset dropped the mark");
        return GW_ERROR_HANDLE;
    }
    if (count < graph->tape.count) {
        /* Without room to remember the era, its nodes could not be told from the dropped. */
        if (count > graph->tape.kept_count) {
            if (!GW_RESERVE(gw_allocator_of(graph), graph->eras, graph->era_capacity,
                            graph->n_eras + 1)) {
                gw_out_of_memory(graph);
                return GW_ERROR_MEMORY;
            }
            graph->eras[graph->n_eras++] = (gw_era){graph->tape.stamp, graph->tape.kept_count};
        }
        while (graph->n_eras > 0 && graph->eras[graph->n_eras - 1].begin >= count) graph->n_eras--;
        begin_era(graph, count);
    }
    if (graph->n_scopes) gw_drop_scopes(graph, mark.scopes, count);
    return GW_OK;
}

const char *gw_error(const gw_graph *graph) {
    if (!graph) return "the graph is NULL";
    return graph->failure.status == GW_OK ? NULL : graph->failure.message;
}

gw_status gw_error_status(const gw_graph *graph) {
    return graph ? graph->failure.status : GW_ERROR_HANDLE;
}

void gw_error_clear(gw_graph *graph) {
    if (graph && !graph->has_other_header) graph->failure.status = GW_OK;
}
