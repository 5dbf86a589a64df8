#include "graph/evaluate.h"
#include "graph/handles.h"
#include "graph/results.h"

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
    if (!gw_check_node("inspect", node)) return (gw_node_info){.id = GW_OP_COUNT, .op = "invalid"};
    const gw_op op = gw_op_of(node);
    gw_node_info info = {.kind = kind_of_op(op),
                         .id = op,
                         .op = gw_ops[op].name,
                         .operands = gw_operand_count_at(node.graph, node.index),
                         .results = 1,
                         .has_constant = gw_ops[op].form == GW_FORM_CONSTANT,
                         .constant = gw_constant_at(node.graph, node.index),
                         .blocks_gradient = gw_trait_blocks(gw_ops[op].trait)};
    const gw_tensor_record *tensor = gw_tensor_record_at(node.graph, node.index);
    if (!tensor) return info;
    info.axis = tensor->operation.axis == GW_ALL_AXES ? 0 : tensor->operation.axis;
    info.results = gw_result_count(&tensor->operation);
    info.step = tensor->operation.step;
    for (size_t axis = 0; axis < GW_MAX_RANK; axis++)
        info.order[axis] = tensor->operation.order[axis];
    if (gw_ops[op].method == GW_BY_BODY) info.body = gw_handle(node.graph, tensor->body);
    info.begin = tensor->operation.begin;
    info.is_batch = op == GW_OP_CONST && gw_extent_of(node).batch;
    info.transposed_in_files = tensor->transposed_in_files;
    if (info.is_batch) info.op = "batch";
    if (op == GW_OP_CUSTOM) info.op = tensor->operation.custom->name;
    return info;
}

gw_node gw_operand(gw_node node, size_t k) {
    if (!gw_check_node("operand", node)) return gw_failed(node.graph);
    if (k < gw_operand_count_at(node.graph, node.index)) return gw_operand_of(node, k);
    return gw_fail(node.graph, GW_ERROR_ARGUMENT, "operand: %s has no operand %zu",
                   gw_describe(node).text, k);
}

size_t gw_operand_begin(gw_node node, size_t k) {
    const gw_tensor_record *tensor =
        gw_is_live(gw_operand(node, k)) ? gw_tensor_record_at(node.graph, node.index) : NULL;
    return tensor ? node.graph->links[tensor->first_link + k].begin : 0;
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
    gw_catch_up(leaf.graph);
    const gw_tensor_record *tensor = gw_tensor_record_at(leaf.graph, leaf.index);
    return tensor ? tensor->revision : leaf.graph->writes;
}

uint64_t gw_write_count(const gw_graph *graph) { return graph ? graph->writes : 0; }

gw_node gw_node_at(gw_graph *graph, size_t index) {
    if (index < gw_node_count(graph)) return gw_handle(graph, index);
    return gw_fail(graph, GW_ERROR_ARGUMENT, "node_at: the graph has no node %zu", index);
}
