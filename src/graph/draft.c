#include "graph/draft.h"

#include <string.h>

#include "graph/scan.h"

void gw_draft_begin(gw_graph *graph) {
    graph->draft_from = graph->tape.count;
    gw_update_inline_limit(graph);
}

static size_t end_draft(gw_graph *graph) {
    const size_t first = graph->draft_from;
    graph->draft_from = SIZE_MAX;
    gw_update_inline_limit(graph);
    if (graph->sharing) {
        gw_hash_free(&graph->sharing->known, gw_allocator_of(graph));
        gw_hash_free(&graph->sharing->twins, gw_allocator_of(graph));
        graph->sharing = NULL;
    }
    return first;
}

void gw_draft_discard(gw_graph *graph) { gw_truncate(graph, end_draft(graph)); }

uint32_t *gw_reference_at(const gw_graph *graph, size_t index, size_t k) {
    const size_t operands = gw_operand_count_at(graph, index);
    if (k < operands) return gw_operand_place(graph, index, k);
    const bool has_body = gw_ops[gw_op_of_index(graph, index)].method == GW_BY_BODY;
    return k == operands && has_body ? &gw_tensor_record_at(graph, index)->body : NULL;
}

/* NOLINTBEGIN(clang-analyzer-core.*): arrays that hold drafts are not NULL */
/* Moves the needed drafts down over the rest. `moved` marks them, then holds their new places. */
static void close_gaps(gw_graph *graph, size_t first, uint32_t *moved) {
    gw_tape *tape = &graph->tape;
    const size_t end = tape->count;
    for (size_t i = first; i < end; i++)
        if (moved[i - first] && gw_tensor_record_at(graph, i) &&
            gw_tensor_record_at(graph, i)->data)
            gw_hold_buffer(gw_tensor_record_at(graph, i)->data);
    gw_truncate(graph, first);
    for (size_t i = first; i < end; i++) {
        if (!moved[i - first]) continue;
        moved[i - first] = tape->count;
        uint32_t *reference;
        for (size_t k = 0; (reference = gw_reference_at(graph, i, k)); k++)
            if (*reference >= first) *reference = moved[*reference - first];
        gw_record record = tape->records[i];
        if (record.op == GW_OP_TENSOR) {
            gw_tensor_record tensor = graph->tensors[record.first];
            if (tensor.n_links)
                memmove(&graph->links[graph->n_links], &graph->links[tensor.first_link],
                        tensor.n_links * sizeof(gw_link));
            tensor.first_link = graph->n_links;
            tensor.node = tape->count;
            if (tensor.owner >= first) tensor.owner = moved[tensor.owner - first];
            graph->n_links += tensor.n_links;
            record.first = (uint32_t)graph->n_tensors;
            graph->tensors[graph->n_tensors++] = tensor;
        }
        tape->records[tape->count] = record;
        tape->values[tape->count++] = tape->values[i];
    }
}
/* NOLINTEND(clang-analyzer-core.*) */

/* Lets the inner tensors be freed after their last reader. A loop's results stay, as only the
 * whole loop could compute one again. */
static void count_draft_readers(gw_graph *graph, size_t first, size_t n, const gw_node *results) {
    for (size_t d = graph->n_tensors; d-- > 0 && graph->tensors[d].node >= first;) {
        const uint32_t node = graph->tensors[d].node;
        for (size_t k = graph->tensors[d].owner == node ? gw_input_count_at(graph, node) : 0;
             k-- > 0;) {
            const uint32_t input = gw_input_at(graph, node, k);
            if (input >= first && !gw_is_scalar_at(graph, input) &&
                gw_operand_count_at(graph, input) &&
                !gw_is_scan_result(gw_op_of_index(graph, input)))
                gw_tensor_record_at(graph, input)->readers++;
        }
    }
    for (size_t i = 0; i < n; i++) {
        gw_tensor_record *owner = gw_tensor_record_at(graph, gw_owner_at(graph, results[i].index));
        if (owner) owner->readers = 0;
    }
    graph->has_derivatives = true;
}

static bool keep_needed(gw_graph *graph, size_t first, size_t n, gw_node *results) {
    const size_t drafted = graph->tape.count - first;
    uint32_t *moved = gw_allocate_zeros(gw_allocator_of(graph), drafted, sizeof *moved);
    if (!moved) return gw_out_of_memory(graph);
    for (size_t i = 0; i < n; i++)
        if (results[i].index >= first) moved[results[i].index - first] = 1;
    for (size_t i = graph->tape.count; i-- > first;) {
        const uint32_t *reference;
        for (size_t k = 0; moved[i - first] && (reference = gw_reference_at(graph, i, k)); k++)
            if (*reference >= first) moved[*reference - first] = 1;
    }
    close_gaps(graph, first, moved);
    if (graph->tape.count > first) graph->outdated_from = gw_smaller(graph->outdated_from, first);
    for (size_t i = 0; i < n; i++)
        results[i] = gw_handle(graph, results[i].index < first ? results[i].index
                                                               : moved[results[i].index - first]);
    count_draft_readers(graph, first, n, results);
    /* The user may name a result, which must not rename any other node. */
    memset(moved, 0, drafted * sizeof *moved);
    for (size_t i = 0; i < n; i++)
        if (results[i].index < first || moved[results[i].index - first]++)
            results[i] = gw_op_of(results[i]) == GW_OP_NUMBER
                             ? gw_number(graph, gw_tape_value(results[i]))
                             : gw_copy(results[i]);
    gw_release(gw_allocator_of(graph), moved);
    return graph->failure.status == GW_OK;
}

gw_status gw_draft_keep(gw_graph *graph, size_t n, gw_node *results) {
    const size_t first = end_draft(graph);
    if (graph->failure.status == GW_OK && keep_needed(graph, first, n, results)) return GW_OK;
    gw_truncate(graph, first);
    for (size_t i = 0; i < n; i++) results[i] = gw_failed(graph);
    return graph->failure.status;
}
