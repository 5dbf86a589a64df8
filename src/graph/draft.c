#include "graph/draft.h"

#include <string.h>

#include "graph/evaluate.h"
#include "graph/handles.h"

void gw_draft_begin(gw_graph *graph, gw_arena *buffers) {
    graph->draft_from = graph->tape.count;
    graph->draft_buffers = buffers;
    gw_update_inline_limit(graph);
}

static size_t end_draft(gw_graph *graph) {
    const size_t first = graph->draft_from;
    graph->draft_from = SIZE_MAX;
    gw_update_inline_limit(graph);
    return first;
}

void gw_draft_discard(gw_graph *graph) { gw_truncate(graph, end_draft(graph)); }

bool gw_draft_compute(gw_node node) {
    gw_graph *graph = node.graph;
    if (!gw_is_live(node)) return false;
    gw_record *records = graph->tape.records;
    struct {
        uint32_t node, next_input;
    } *path = NULL, top = {node.index, 0};
    size_t depth = 0, capacity = 0;
    bool ok = true;
    while (ok && records[node.index].flags) {
        if (top.next_input == gw_input_count_at(graph, top.node)) {
            gw_detail *detail = gw_detail_at(graph, top.node);
            ok = (!detail || gw_give_memory(graph, detail)) && gw_compute(graph, top.node) == GW_OK;
            records[top.node].flags = 0;
            if (depth > 0) top = path[--depth];
            continue;
        }
        const uint32_t input = gw_input_at(graph, top.node, top.next_input++);
        if (!records[input].flags) continue;
        ok = GW_RESERVE(gw_allocator_of(graph), path, capacity, depth + 1) ||
             gw_out_of_memory(graph);
        if (ok) path[depth++] = top;
        top.node = input, top.next_input = 0;
    }
    gw_release(gw_allocator_of(graph), path);
    return ok;
}

/* What a node refers to: its operands, then its body if it has one. */
static uint32_t *reference_at(const gw_graph *graph, size_t index, size_t k) {
    const size_t operands = gw_operand_count_at(graph, index);
    if (k < operands) return gw_operand_place(graph, index, k);
    const bool has_body = gw_ops[gw_op_of_index(graph, index)].method == GW_BY_BODY;
    return k == operands && has_body ? &gw_detail_at(graph, index)->body : NULL;
}

/* NOLINTBEGIN(clang-analyzer-core.*): arrays that hold drafts are not NULL */
/* Moves the needed drafts down over the rest. `moved` marks them, then holds their new places. */
static void close_gaps(gw_graph *graph, size_t first, uint32_t *moved) {
    gw_tape *tape = &graph->tape;
    const size_t end = tape->count;
    gw_truncate(graph, first);
    const gw_arena_position before = graph->buffers.top;
    for (size_t i = first; i < end; i++) {
        if (!moved[i - first]) continue;
        uint32_t *reference;
        for (size_t k = 0; (reference = reference_at(graph, i, k)); k++)
            if (*reference >= first) *reference = moved[*reference - first];
        gw_record record = tape->records[i];
        if (record.op == GW_OP_DETAILED) {
            gw_detail detail = graph->details[record.first];
            if (detail.n_links)
                memmove(&graph->links[graph->n_links], &graph->links[detail.first_link],
                        detail.n_links * sizeof(gw_link));
            detail.first_link = graph->n_links;
            detail.node = (uint32_t)tape->count;
            detail.before = before;
            graph->n_links += detail.n_links;
            record.first = (uint32_t)graph->n_details;
            graph->details[graph->n_details++] = detail;
        }
        tape->records[tape->count] = record;
        tape->values[tape->count] = tape->values[i];
        moved[i - first] = (uint32_t)tape->count++;
    }
}

/* NOLINTEND(clang-analyzer-core.*) */

static bool keep_needed(gw_graph *graph, size_t first, size_t n, gw_node *results) {
    uint32_t *moved =
        gw_allocate_zeros(gw_allocator_of(graph), graph->tape.count - first, sizeof *moved);
    if (!moved) return gw_out_of_memory(graph);
    for (size_t i = 0; i < n; i++)
        if (results[i].index >= first) moved[results[i].index - first] = 1;
    for (size_t i = graph->tape.count; i-- > first;) {
        const uint32_t *reference;
        for (size_t k = 0; moved[i - first] && (reference = reference_at(graph, i, k)); k++)
            if (*reference >= first) moved[*reference - first] = 1;
    }
    /* Leaves that a callback made have their memory already. */
    const gw_arena_position top = graph->buffers.top;
    close_gaps(graph, first, moved);
    bool ok = true;
    size_t d = graph->n_details;
    while (d > 0 && graph->details[d - 1].node >= first) d--;
    if (d < graph->n_details) graph->buffers.top = top;
    for (; ok && d < graph->n_details; d++) ok = gw_give_memory(graph, &graph->details[d]);
    for (size_t i = 0; i < n; i++)
        if (results[i].index >= first)
            results[i] = gw_handle(graph, moved[results[i].index - first]);
    gw_release(gw_allocator_of(graph), moved);
    return ok;
}

gw_status gw_draft_keep(gw_graph *graph, size_t n, gw_node *results) {
    const size_t first = end_draft(graph);
    if (graph->failure.status == GW_OK && keep_needed(graph, first, n, results)) {
        if (graph->tape.count > first)
            graph->outdated_from = gw_smaller(graph->outdated_from, first);
        return GW_OK;
    }
    gw_truncate(graph, first);
    for (size_t i = 0; i < n; i++) results[i] = gw_failed(graph);
    return graph->failure.status;
}
