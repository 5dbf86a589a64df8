/* Users' ops: their constructor, and the rule that asks them for their derivative. */
#include "graph/build.h"

static bool check_definition(const gw_custom_op *op, gw_graph *graph) {
    if (!op || !op->name)
        gw_fail(graph, GW_ERROR_ARGUMENT, "custom: the op or its name is NULL");
    else if (op->operands == 0 || op->operands > GW_MAX_CUSTOM_OPERANDS)
        gw_fail(graph, GW_ERROR_LIMIT, "%s: a custom op takes 1 to %d operands", op->name,
                GW_MAX_CUSTOM_OPERANDS);
    else if (!op->scalar == !op->tensor)
        gw_fail(graph, GW_ERROR_ARGUMENT, "%s: give either a scalar or a tensor callback",
                op->name);
    else
        return true;
    return false;
}

static bool find_result_shape(const gw_custom_op *op, const gw_node *operands, gw_extent *shape) {
    if (op->scalar) return gw_check_joint_shape(op->name, op->operands, operands, shape);
    const gw_extent first = *shape = gw_extent_of(operands[0]);
    if (!op->shape) return true;
    gw_shape shapes[GW_MAX_CUSTOM_OPERANDS];
    for (size_t k = 0; k < op->operands; k++) shapes[k] = gw_shape_of(operands[k]);
    const gw_shape given = op->shape(shapes, op->data);
    if (!gw_check_rank(op->name, operands[0].graph, given.rank)) return false;
    *shape = gw_extent_from(given);
    /* The first axis follows the batch if the callback says so for one more row, too. */
    if (gw_is_batch_axis(first, 0) && given.rank > 0 && given.dims[0] == first.dims[0]) {
        for (size_t k = 0; k < op->operands; k++)
            shapes[k].dims[0] += gw_is_batch_axis(gw_extent_of(operands[k]), 0);
        shape->batch = op->shape(shapes, op->data).dims[0] == given.dims[0] + 1;
    }
    return true;
}

gw_node gw_custom(const gw_custom_op *op, const gw_node *operands) {
    gw_graph *graph = operands ? operands[0].graph : NULL;
    gw_operation operation = {.op = GW_OP_CUSTOM, .custom = op};
    gw_extent shape;
    if (!operands || !check_definition(op, graph) ||
        !gw_check_nodes(op->name, op->operands, operands, &graph) ||
        !find_result_shape(op, operands, &shape))
        return gw_failed(graph);
    return gw_append_operation(&operation, shape, op->operands, operands);
}

gw_node gw_custom_rule(const gw_site *at) {
    const gw_custom_op *op = at->operation.custom;
    gw_graph *graph = at->y.graph;
    if (!op->derivative)
        return gw_fail(graph, GW_ERROR_ARGUMENT,
                       "%s: the op has no derivative; give it one, or wrap it in gw_stop_gradient",
                       op->name);
    gw_node operands[GW_MAX_CUSTOM_OPERANDS];
    for (size_t k = 0; k < op->operands; k++) operands[k] = gw_operand_of(at->y, k);
    const gw_node sent = op->derivative(operands, at->y, at->g, at->k, op->data);
    if (!gw_check_nodes(op->name, 1, &sent, &graph)) return gw_failed(graph);
    /* An elementwise op answers for each element of y; the sweep undoes any broadcast. */
    const gw_node like = op->scalar ? at->y : at->x;
    const gw_extent wanted = gw_extent_of(like);
    if (op->scalar && gw_extent_covers(wanted, gw_extent_of(sent)))
        return gw_broadcast_to(sent, wanted);
    if (gw_extent_equal(wanted, gw_extent_of(sent))) return gw_reshape_to(sent, wanted);
    return gw_fail_shapes(
        op->name, sent, like,
        "differ, but the derivative callback must return a node of the second shape");
}
