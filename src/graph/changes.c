/* The mode, and the changes that end a step. */
#include "graph/changes.h"

#include "graph/build.h"
#include "graph/evaluate.h"

/* What a search knows of a node. An input is given, and so is a leaf that has an update already. */
enum { NODE_IS_NEEDED = 1, NODE_IS_GIVEN = 2, NODE_IS_DONE = 4 };

typedef struct {
    gw_graph *graph;
    uint8_t *marks;
    bool trains, predicts; /* both, if a program takes the mode as it runs */
} change_search;

gw_node gw_training(gw_graph *graph) {
    if (!graph || (!graph->mode && !gw_check_outside_draft("training", graph)))
        return gw_failed(graph);
    if (graph->mode) return gw_handle(graph, graph->mode - 1);
    const gw_node mode = gw_const(graph, 0);
    if (gw_is_live(mode)) graph->mode = mode.index + 1;
    return mode;
}

gw_node gw_declare_change(gw_node x, gw_change change) {
    gw_graph *graph = NULL;
    if (!gw_check_nodes("declare_change", 3, (gw_node[]){x, change.leaf, change.add}, &graph) ||
        !gw_check_outside_draft("declare_change", graph) ||
        !gw_check_settable("declare_change", change.leaf))
        return gw_failed(graph);
    if (!gw_extent_equal(gw_extent_of(change.leaf), gw_extent_of(change.add)))
        return gw_fail_shapes("declare_change", change.leaf, change.add,
                              "differ, but a change must have the shape of its leaf");
    if (!GW_RESERVE(gw_allocator_of(graph), graph->changes, graph->change_capacity,
                    graph->n_changes + 1))
        return gw_out_of_memory(graph), gw_failed(graph);
    graph->changes[graph->n_changes++] =
        (gw_declared_change){x.index,           change.leaf.index, change.add.index,
                             graph->tape.count, change.keep,       change.in_prediction};
    return x;
}

static bool change_applies(const change_search *search, const gw_declared_change *change) {
    return search->marks[change->cause] & NODE_IS_NEEDED &&
           !(search->marks[change->leaf] & NODE_IS_GIVEN) &&
           (search->trains || change->in_prediction);
}

/* The side of the other mode is not needed. */
static void mark_operands_in_mode(const change_search *search, size_t index) {
    const gw_graph *graph = search->graph;
    const bool chooses = gw_op_of_index(graph, index) == GW_OP_WHERE &&
                         gw_operand_at(graph, index, 0) + 1 == graph->mode;
    for (size_t k = gw_operand_count_at(graph, index); k-- > 0;)
        if (!chooses || (k == 1 ? search->trains : search->predicts))
            search->marks[gw_operand_at(graph, index, k)] |= NODE_IS_NEEDED;
    search->marks[index] |= NODE_IS_DONE;
}

/* What a change adds may need further nodes, which may have changes of their own. */
static void mark_needed_nodes(const change_search *search) {
    const gw_graph *graph = search->graph;
    for (bool grew = true; grew;) {
        for (size_t i = graph->tape.count; i-- > 0;)
            if (search->marks[i] == NODE_IS_NEEDED) mark_operands_in_mode(search, i);
        grew = false;
        for (size_t i = 0; i < graph->n_changes; i++) {
            uint8_t *add = &search->marks[graph->changes[i].add];
            if (change_applies(search, &graph->changes[i]) && !*add)
                *add = NODE_IS_NEEDED, grew = true;
        }
    }
}

static bool apply_change(const change_search *search, const gw_declared_change *change,
                         gw_update_list *list, size_t first) {
    gw_graph *graph = search->graph;
    const gw_node leaf = gw_handle(graph, change->leaf), add = gw_handle(graph, change->add);
    size_t i = first;
    while (i < list->count && !gw_same(list->items[i].leaf, leaf)) i++;
    if (!GW_RESERVE(gw_allocator_of(graph), list->items, list->capacity, i + 1))
        return gw_out_of_memory(graph);
    if (i == list->count) list->items[list->count++] = (gw_update){leaf, leaf};
    const gw_node old = list->items[i].value;
    gw_node value = change->keep == 0 ? add : gw_add(gw_scale(old, change->keep), add);
    if (search->predicts && !change->in_prediction)
        value = gw_where(gw_training(graph), value, old);
    list->items[i].value = value;
    return gw_is_live(value);
}

bool gw_add_declared_updates(gw_graph *graph, size_t n_in, const gw_node *in, size_t n_out,
                             const gw_node *out, gw_update_list *list) {
    if (graph->n_changes == 0) return true;
    gw_catch_up(graph);
    uint8_t *marks = gw_allocate_zeros(gw_allocator_of(graph), graph->tape.count, 1);
    if (!marks) return gw_out_of_memory(graph);
    for (size_t i = 0; i < n_in; i++) marks[in[i].index] |= NODE_IS_GIVEN;
    for (size_t i = 0; i < n_out; i++) marks[out[i].index] |= NODE_IS_NEEDED;
    for (size_t i = 0; i < list->count; i++) {
        marks[list->items[i].leaf.index] |= NODE_IS_GIVEN;
        marks[list->items[i].value.index] |= NODE_IS_NEEDED;
    }
    const bool varies = graph->mode && marks[graph->mode - 1] & NODE_IS_GIVEN;
    const bool trains = graph->mode && graph->tape.values[graph->mode - 1] != 0;
    const change_search search = {graph, marks, trains || varies, !trains || varies};
    mark_needed_nodes(&search);
    bool built = true;
    for (size_t i = 0, first = list->count; built && i < graph->n_changes; i++)
        if (change_applies(&search, &graph->changes[i]))
            built = apply_change(&search, &graph->changes[i], list, first);
    gw_release(gw_allocator_of(graph), marks);
    return built;
}

size_t gw_declared_updates(size_t n, const gw_node *roots, size_t capacity, gw_update *updates) {
    gw_graph *graph = NULL;
    if (!gw_check_nodes("declared_updates", n, roots, &graph) ||
        !gw_check_outside_draft("declared_updates", graph))
        return 0;
    const size_t count = graph->tape.count;
    gw_update_list list = {0};
    if (!gw_add_declared_updates(graph, 0, NULL, n, roots, &list)) list.count = 0;
    if (list.count && list.count <= capacity && updates)
        for (size_t i = 0; i < list.count; i++) updates[i] = list.items[i];
    else
        gw_truncate(graph, count);
    gw_release(gw_allocator_of(graph), list.items);
    return list.count;
}

/* All values are read before any leaf is written. */
static gw_status make_updates(gw_graph *graph, const gw_update_list *list) {
    size_t total = 0;
    for (size_t i = 0; i < list->count; i++) total += gw_size(list->items[i].leaf);
    double *values = gw_allocate(gw_allocator_of(graph), total, sizeof *values);
    gw_status status = values || gw_out_of_memory(graph) ? GW_OK : GW_ERROR_MEMORY;
    for (size_t writes = 0; writes < 2; writes++)
        for (size_t i = 0, at = 0; status == GW_OK && i < list->count; i++) {
            const gw_update update = list->items[i];
            const size_t size = gw_size(update.leaf);
            status = writes ? gw_set_values(update.leaf, size, values + at)
                            : gw_values(update.value, size, values + at);
            at += size;
        }
    gw_release(gw_allocator_of(graph), values);
    return status;
}

gw_status gw_advance(gw_node root) {
    gw_graph *graph = root.graph;
    if (!gw_check_node("advance", root) || !gw_check_outside_draft("advance", graph))
        return gw_failed_status(graph);
    const size_t count = graph->tape.count;
    gw_update_list list = {0};
    const gw_status status = gw_add_declared_updates(graph, 0, NULL, 1, &root, &list)
                                 ? make_updates(graph, &list)
                                 : gw_failed_status(graph);
    gw_release(gw_allocator_of(graph), list.items);
    gw_truncate(graph, count);
    return status;
}
