#include "graph/ancestors.h"

#include <string.h>

#include "graph/draft.h"
#include "graph/handles.h"

typedef struct {
    gw_graph *graph;
    const gw_walk_options *options;
    size_t found, depth, lowest, highest;
    size_t covered_from, covered_to; /* nodes whose branches are in already */
    bool failed;
} ancestor_walk;

static bool reserve_walk(gw_graph *graph) {
    gw_ancestor_bits *walk = &graph->walk;
    if (graph->tape.count <= walk->capacity) return true;
    const size_t capacity = gw_round_up(2 * (size_t)graph->tape.count, (size_t)64 * 64);
    uint64_t *bits =
        gw_allocate_zeros(gw_allocator_of(graph), capacity / 64 + capacity / 64 / 64, sizeof *bits);
    if (!bits) return gw_out_of_memory(graph);
    gw_release(gw_allocator_of(graph), walk->bits);
    walk->bits = bits, walk->words = bits + capacity / 64, walk->capacity = capacity;
    return true;
}

static inline void visit_node(ancestor_walk *w, size_t index) {
    gw_ancestor_bits *walk = &w->graph->walk;
    const gw_walk_options *options = w->options;
    if (w->graph->sharing) index = gw_twin_of(w->graph, (uint32_t)index);
    if (walk->bits[index / 64] >> index % 64 & 1) return;
    if (options->leaves_out && options->leaves_out(w->graph, index, options->context)) return;
    if (!GW_RESERVE(gw_allocator_of(w->graph), walk->stack, walk->stack_capacity, w->depth + 1)) {
        w->failed = !gw_out_of_memory(w->graph);
        return;
    }
    walk->bits[index / 64] |= (uint64_t)1 << index % 64;
    walk->words[index / 64 / 64] |= (uint64_t)1 << index / 64 % 64;
    walk->stack[w->depth++] = (uint32_t)index;
    w->lowest = gw_smaller(w->lowest, index), w->highest = gw_larger(w->highest, index);
    w->failed |= ++w->found - 1 == options->most && options->most;
}

/* All branches of a recording count, as a loop's last test comes after its result. */
static void visit_branches(ancestor_walk *w, size_t index) {
    const gw_graph *graph = w->graph;
    const gw_op op = gw_op_of_index(graph, index);
    if ((index >= w->covered_from && index < w->covered_to) || op == GW_OP_VAR || op == GW_OP_CONST)
        return;
    size_t r = 0;
    for (size_t high = graph->n_recordings; r < high;) {
        const size_t middle = (r + high) / 2;
        if (graph->recordings[middle].end <= index)
            r = middle + 1;
        else
            high = middle;
    }
    const gw_recording before = r ? graph->recordings[r - 1] : (gw_recording){0};
    const gw_recording own = r < graph->n_recordings
                                 ? graph->recordings[r]
                                 : (gw_recording){GW_NO_INDEX, (uint32_t)graph->n_branches};
    w->covered_from = before.end, w->covered_to = own.end;
    for (size_t b = before.branches_end; b < own.branches_end; b++)
        visit_node(w, graph->branches[b]);
}

/* Reads the bits off in order, and clears them. `nodes` may be NULL. */
static void collect_visited(const ancestor_walk *w, uint32_t *nodes) {
    gw_ancestor_bits *walk = &w->graph->walk;
    for (size_t top = w->lowest / 64 / 64; w->found && top <= w->highest / 64 / 64; top++) {
        for (uint64_t words = walk->words[top]; words; words &= words - 1) {
            const size_t word = top * 64 + (size_t)__builtin_ctzll(words);
            for (uint64_t bits = walk->bits[word]; bits && nodes; bits &= bits - 1)
                *nodes++ = (uint32_t)(word * 64 + (size_t)__builtin_ctzll(bits));
            walk->bits[word] = 0;
        }
        walk->words[top] = 0;
    }
}

bool gw_list_ancestors(gw_graph *graph, size_t n, const gw_node *roots,
                       const gw_walk_options *options, gw_node_list *list) {
    list->count = 0;
    if (!reserve_walk(graph)) return false;
    ancestor_walk w = {graph, options, .lowest = SIZE_MAX};
    const bool with_branches = options->with_branches && graph->n_branches;
    for (size_t i = 0; i < n; i++) visit_node(&w, roots[i].index);
    while (w.depth > 0 && !w.failed) {
        const size_t index = graph->walk.stack[--w.depth];
        if (with_branches) visit_branches(&w, index);
        if (options->follows == GW_FOLLOW_BODIES &&
            gw_ops[gw_op_of_index(graph, index)].method == GW_BY_BODY)
            visit_node(&w, gw_viewed_at(graph, index));
        else if (options->follows == GW_FOLLOW_INPUTS && gw_tensor_record_at(graph, index))
            for (size_t k = gw_input_count_at(graph, index); k-- > 0;)
                visit_node(&w, gw_input_at(graph, index, k));
        else
            for (size_t k = gw_operand_count_at(graph, index); k-- > 0;)
                visit_node(&w, gw_operand_at(graph, index, k));
    }
    const bool whole =
        !w.failed && (GW_RESERVE(gw_allocator_of(graph), list->nodes, list->capacity, w.found) ||
                      gw_out_of_memory(graph));
    collect_visited(&w, whole ? list->nodes : NULL);
    list->count = whole ? w.found : 0;
    return whole;
}

gw_status gw_mark_ancestors(size_t n, const gw_node *roots, bool *marks) {
    gw_graph *graph = NULL;
    if (n == 0) return GW_OK;
    if (!gw_check_nodes("mark_ancestors", n, roots, &graph)) return gw_failed_status(graph);
    if (!marks)
        return gw_failed_status(
            gw_fail(graph, GW_ERROR_ARGUMENT, "mark_ancestors: the array is NULL").graph);
    gw_node_list list = {0};
    const bool whole = gw_list_ancestors(graph, n, roots, &(gw_walk_options){0}, &list);
    for (size_t i = 0; i < list.count; i++) marks[list.nodes[i]] = true;
    gw_release(gw_allocator_of(graph), list.nodes);
    return whole ? GW_OK : GW_ERROR_MEMORY;
}

size_t gw_variables(gw_node root, size_t capacity, gw_node *variables) {
    gw_graph *graph = root.graph;
    if (!gw_check_node("variables", root)) return 0;
    gw_node_list list = {0};
    gw_list_ancestors(graph, 1, &root, &(gw_walk_options){0}, &list);
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (gw_op_of_index(graph, list.nodes[i]) != GW_OP_VAR) continue;
        if (variables && count < capacity) variables[count] = gw_handle(graph, list.nodes[i]);
        count++;
    }
    gw_release(gw_allocator_of(graph), list.nodes);
    return count;
}
