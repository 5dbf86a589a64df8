#include "graph/handles.h"

static gw_node_kind kind_of_op(gw_op op) {
    switch (op) {
    case GW_OP_VAR: return GW_NODE_VARIABLE;
    case GW_OP_CONST: return GW_NODE_DATA;
    case GW_OP_NUMBER:
    case GW_OP_ROW_COUNT: return GW_NODE_NUMBER;
    case GW_OP_CUSTOM: return GW_NODE_CUSTOM;
    default: return gw_ops[op].form == GW_FORM_NONE ? GW_NODE_TENSOR_OP : GW_NODE_ELEMENTWISE;
    }
}

gw_node_info gw_inspect(gw_node node) {
    if (!gw_check_node("inspect", node)) return (gw_node_info){.op = "invalid"};
    const gw_op op = gw_op_of(node);
    gw_node_info info = {.kind = kind_of_op(op),
                         .op = gw_ops[op].name,
                         .operands = gw_operand_count_at(node.graph, node.index),
                         .has_constant = gw_ops[op].form == GW_FORM_CONSTANT,
                         .constant = gw_constant_at(node.graph, node.index),
                         .blocks_gradient = gw_trait_blocks(gw_ops[op].trait)};
    const gw_detail *detail = gw_detail_at(node.graph, node.index);
    if (!detail) return info;
    info.axis = detail->operation.axis == GW_ALL_AXES ? 0 : detail->operation.axis;
    info.begin = detail->operation.begin;
    if (op == GW_OP_CONST && detail->operation.shape.batch) info.op = "batch";
    if (op == GW_OP_CUSTOM) info.op = detail->operation.custom->name;
    return info;
}

gw_node gw_operand(gw_node node, size_t k) {
    if (!gw_check_node("operand", node)) return gw_failed(node.graph);
    if (k < gw_operand_count_at(node.graph, node.index)) return gw_operand_of(node, k);
    return gw_fail(node.graph, GW_ERROR_ARGUMENT, "operand: %s has no operand %zu",
                   gw_describe(node).text, k);
}

size_t gw_operand_begin(gw_node node, size_t k) {
    const gw_detail *detail =
        gw_is_live(gw_operand(node, k)) ? gw_detail_at(node.graph, node.index) : NULL;
    return detail ? node.graph->links[detail->first_link + k].begin : 0;
}

gw_shape gw_shape_of(gw_node node) {
    return gw_check_node("shape_of", node) ? gw_extent_shape(gw_extent_of(node)) : (gw_shape){0};
}

size_t gw_size(gw_node node) {
    return gw_check_node("size", node) ? gw_extent_size(gw_extent_of(node)) : 0;
}

bool gw_same(gw_node a, gw_node b) {
    return a.graph == b.graph && a.index == b.index && a.stamp == b.stamp;
}

uint64_t gw_revision(gw_node leaf) {
    if (!gw_check_node("revision", leaf)) return 0;
    const gw_detail *detail = gw_detail_at(leaf.graph, leaf.index);
    return detail ? detail->revision : leaf.graph->writes;
}

gw_node gw_node_at(gw_graph *graph, size_t index) {
    if (index < gw_node_count(graph)) return gw_handle(graph, index);
    return gw_fail(graph, GW_ERROR_ARGUMENT, "node_at: the graph has no node %zu", index);
}

size_t gw_variables(gw_node root, size_t capacity, gw_node *variables) {
    gw_graph *graph = root.graph;
    if (!gw_check_node("variables", root)) return 0;
    bool *used = gw_allocate_zeros(gw_allocator_of(graph), (size_t)root.index + 1, sizeof *used);
    if (!used) return gw_out_of_memory(graph);
    used[root.index] = true;
    for (size_t i = root.index; i > 0; i--)
        for (size_t k = used[i] ? gw_operand_count_at(graph, i) : 0; k-- > 0;)
            used[gw_operand_at(graph, i, k)] = true;
    size_t count = 0;
    for (size_t i = 0; i <= root.index; i++) {
        if (!used[i] || gw_op_of_index(graph, i) != GW_OP_VAR) continue;
        if (variables && count < capacity) variables[count] = gw_handle(graph, i);
        count++;
    }
    gw_release(gw_allocator_of(graph), used);
    return count;
}
