/* Nodes with several results. They lie one after another along the node's last axis, so the axes
 * before it may stack them, and all else treats the node as one tensor. */
#include "graph/results.h"

#include "graph/factoring.h"
#include "graph/reductions.h"

bool gw_shape_of_result(const gw_operation *operation, size_t k, gw_extent *shape) {
    return operation->op == GW_OP_LU && gw_shape_of_lu_result(operation->step, k, shape);
}

size_t gw_result_count(const gw_operation *operation) {
    size_t count = 0;
    while (gw_shape_of_result(operation, count, &(gw_extent){0})) count++;
    return gw_larger(count, 1);
}

size_t gw_result_begin(const gw_operation *operation, size_t k) {
    size_t begin = 0;
    for (gw_extent shape; k-- > 0 && gw_shape_of_result(operation, k, &shape);)
        begin += gw_extent_size(shape);
    return begin;
}

gw_node gw_result(gw_node node, size_t k) {
    if (!gw_check_node("result", node)) return gw_failed(node.graph);
    gw_graph *graph = node.graph;
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, node.index);
    gw_extent own;
    if (!tensor || !gw_shape_of_result(&tensor->operation, k, &own))
        return k == 0 ? node
                      : gw_fail(graph, GW_ERROR_ARGUMENT, "result: %s has no result %zu",
                                gw_describe(node).text, k);
    gw_extent shape = gw_extent_without(gw_extent_of(node), gw_rank_of(node) - 1);
    if (!gw_check_rank("result", graph, shape.rank + own.rank)) return gw_failed(graph);
    for (size_t axis = 0; axis < own.rank; axis++) shape = gw_extent_append(shape, own, axis);
    const size_t count = graph->tape.count, begin = gw_result_begin(&tensor->operation, k);
    const gw_node body =
        gw_reshape_to(gw_slice(node, -1, begin, begin + gw_extent_size(own)), shape);
    return gw_wrap_body(&(gw_operation){.op = GW_OP_RESULT, .begin = k}, 1, &node, body, count);
}

gw_node gw_result_rule(const gw_site *at) {
    const gw_operation whole = gw_tensor_record_at(at->x.graph, at->x.index)->operation;
    const size_t k = at->operation.begin, begin = gw_result_begin(&whole, k);
    gw_extent flat = gw_extent_of(at->x);
    const size_t length = flat.dims[flat.rank - 1];
    flat.dims[flat.rank - 1] = gw_result_begin(&whole, k + 1) - begin;
    return gw_pad(gw_reshape_to(at->g, flat), -1, begin, length);
}
