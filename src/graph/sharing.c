/* Common subexpressions, found as a derivative is built. */
#include <string.h>

#include "graph/draft.h"
#include "graph/handles.h"

/* Distinct for each index, so that the table of twins needs no keys. */
static uint32_t hash_of_index(uint32_t index) { return index * 0x9E3779B1U; }

uint32_t gw_twin_of(const gw_graph *graph, uint32_t index) {
    if (!graph->sharing || index >= graph->draft_from) return index;
    const uint32_t twin =
        gw_hash_next(&(gw_hash_search){&graph->sharing->twins, hash_of_index(index), 0});
    return twin == GW_NONE ? index : twin;
}

/* Sums and products give their operands in one order, however they were written. */
static uint32_t shared_operand(const gw_graph *graph, size_t index, gw_op op, size_t k) {
    const uint32_t own = gw_twin_of(graph, gw_operand_at(graph, index, k));
    if (op != GW_OP_ADD && op != GW_OP_MUL) return own;
    const uint32_t other = gw_twin_of(graph, gw_operand_at(graph, index, 1 - k));
    return (own < other) == (k == 0) ? own : other;
}

static uint64_t constant_bits(const gw_graph *graph, size_t index, gw_op op) {
    return gw_tape_bits(op == GW_OP_NUMBER ? graph->tape.values[index]
                                           : gw_constant_at(graph, index));
}

static uint32_t hash_of_node(const gw_graph *graph, size_t index, gw_op op) {
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    uint64_t mixed = constant_bits(graph, index, op) ^ op;
    if (tensor) mixed += (uint64_t)tensor->shape << 40 ^ tensor->operation.begin << 8;
    for (size_t k = gw_operand_count_at(graph, index); k-- > 0;)
        mixed = ((mixed << 29 | mixed >> 35) + shared_operand(graph, index, op, k) +
                 (tensor ? graph->links[tensor->first_link + k].begin << 20 : 0)) *
                0x9E3779B97F4A7C15U;
    return (uint32_t)((mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15U >> 32);
}

static bool are_equal_nodes(const gw_graph *graph, size_t a, size_t b, gw_op op) {
    const gw_tensor_record *first = gw_tensor_record_at(graph, a),
                           *second = gw_tensor_record_at(graph, b);
    const size_t n = gw_operand_count_at(graph, a);
    if (gw_op_of_index(graph, b) != op || !first != !second || gw_operand_count_at(graph, b) != n ||
        constant_bits(graph, a, op) != constant_bits(graph, b, op))
        return false;
    if (op == GW_OP_NUMBER) return graph->tape.records[a].first == graph->tape.records[b].first;
    if (first &&
        (first->shape != second->shape ||
         memcmp(&first->operation, &second->operation, offsetof(gw_operation, constant)) != 0 ||
         first->operation.custom != second->operation.custom))
        return false;
    for (size_t k = 0; k < n; k++)
        if (shared_operand(graph, a, op, k) != shared_operand(graph, b, op, k) ||
            (first && graph->links[first->first_link + k].begin !=
                          graph->links[second->first_link + k].begin))
            return false;
    return true;
}

/* An equal node that is known, or else this one, which then becomes known. */
static uint32_t find_equal_node(gw_graph *graph, uint32_t index) {
    gw_hash_table *known = &graph->sharing->known;
    const gw_op op = gw_op_of_index(graph, index);
    if (gw_ops[op].method == GW_BY_LEAF && op != GW_OP_NUMBER) return index;
    gw_hash_search search = {known, hash_of_node(graph, index, op), 0};
    /* A constructor that failed may have dropped a known node. */
    for (uint32_t other; (other = gw_hash_next(&search)) != GW_NONE;)
        if (other < index && are_equal_nodes(graph, index, other, op)) return other;
    if (gw_hash_reserve(known, gw_allocator_of(graph)) || gw_out_of_memory(graph))
        gw_hash_add(known, search.hash, index);
    return index;
}

void gw_share_node(gw_graph *graph, size_t index) {
    gw_hash_table *twins = &graph->sharing->twins;
    const uint32_t twin = find_equal_node(graph, (uint32_t)index);
    if (twin != index &&
        (gw_hash_reserve(twins, gw_allocator_of(graph)) || gw_out_of_memory(graph)))
        gw_hash_add(twins, hash_of_index((uint32_t)index), twin);
}

gw_node gw_share_draft(gw_node node) {
    const uint32_t twin = find_equal_node(node.graph, node.index);
    if (twin == node.index) return node;
    gw_truncate(node.graph, node.index);
    return gw_handle(node.graph, twin);
}
