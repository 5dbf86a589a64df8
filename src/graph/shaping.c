/* Ops that give the same elements another shape, each beside its rule. */
#include "graph/build.h"

bool gw_check_axis(const char *caller, gw_node x, size_t axis) {
    if (!gw_check_node(caller, x)) return false;
    if (axis < gw_extent_of(x).rank) return true;
    gw_fail(x.graph, GW_ERROR_SHAPE, "%s: %s has no axis %zu", caller, gw_describe(x).text, axis);
    return false;
}

bool gw_check_rank(const char *caller, gw_graph *graph, size_t rank) {
    if (rank <= GW_MAX_RANK) return true;
    gw_fail(graph, GW_ERROR_LIMIT, "%s: a tensor has at most %d axes, not %zu", caller, GW_MAX_RANK,
            rank);
    return false;
}

static gw_node append_shaping(gw_op op, gw_node x, gw_extent shape) {
    if (!gw_is_live(x)) return x;
    /* In a derivative, the second of two such steps does the work of both. */
    if (x.index >= x.graph->draft_from && gw_op_of(x) == op) x = gw_operand_of(x, 0);
    if (gw_extent_identical(gw_extent_of(x), shape)) return x;
    return gw_append_operation(&(gw_operation){.op = op, .shape = shape}, 1, &x, 0);
}

gw_node gw_reshape_to(gw_node x, gw_extent shape) {
    return append_shaping(GW_OP_RESHAPE, x, shape);
}
gw_node gw_broadcast_to(gw_node x, gw_extent shape) {
    return append_shaping(GW_OP_BROADCAST, x, shape);
}

static gw_node fail_to_shape(const char *caller, gw_node x, gw_extent shape, const char *reason) {
    return gw_fail(x.graph, GW_ERROR_SHAPE, "%s: %s cannot become %s: %s", caller,
                   gw_describe(x).text, gw_extent_print(shape).text, reason);
}

gw_node gw_reshape(gw_node x, gw_shape shape) {
    if (!gw_check_node("reshape", x) || !gw_check_rank("reshape", x.graph, shape.rank))
        return gw_failed(x.graph);
    const gw_extent from = gw_extent_of(x);
    gw_extent to = gw_extent_from(shape);
    double size = 1; /* a double cannot wrap around */
    for (size_t axis = 0; axis < to.rank; axis++) size *= (double)to.dims[axis];
    if (size != (double)gw_extent_size(from))
        return fail_to_shape("reshape", x, to, "the number of elements differs");
    /* A batch axis survives where the same elements lie before it and on it. */
    for (size_t old = 0; old < from.rank; old++) {
        for (size_t axis = 0; axis < to.rank && gw_is_batch_axis(from, old); axis++) {
            if (to.dims[axis] != from.dims[old] ||
                gw_extent_split(to, axis).outer != gw_extent_split(from, old).outer)
                continue;
            to.batch |= 1U << axis;
            break;
        }
    }
    return gw_reshape_to(x, to);
}

gw_node gw_expand(gw_node x, size_t axis) {
    if (!gw_check_node("expand", x)) return gw_failed(x.graph);
    const gw_extent shape = gw_extent_of(x);
    if (!gw_check_rank("expand", x.graph, shape.rank + 1U) ||
        (axis > shape.rank && !gw_check_axis("expand", x, axis)))
        return gw_failed(x.graph);
    return gw_reshape_to(x, gw_extent_with(shape, axis, 1, false));
}

gw_node gw_reshape_rule(const gw_site *at) { return gw_reshape_to(at->g, gw_extent_of(at->x)); }

gw_node gw_broadcast(gw_node x, gw_shape shape) {
    if (!gw_check_node("broadcast", x) || !gw_check_rank("broadcast", x.graph, shape.rank))
        return gw_failed(x.graph);
    gw_extent to = gw_extent_from(shape);
    if (!gw_extent_covers(to, gw_extent_of(x)))
        return fail_to_shape("broadcast", x, to,
                             "counted from the last, each axis must match or be 1");
    to.batch = gw_extent_batch_in(to, gw_extent_of(x));
    return gw_broadcast_to(x, to);
}

gw_node gw_broadcast_rule(const gw_site *at) { return gw_sum_to(at->g, gw_extent_of(at->x)); }

gw_node gw_transpose(gw_node x) {
    if (!gw_check_node("transpose", x)) return gw_failed(x.graph);
    const gw_extent shape = gw_extent_of(x);
    if (shape.rank < 2) return x;
    if (x.index >= x.graph->draft_from && gw_op_of(x) == GW_OP_TRANSPOSE)
        return gw_operand_of(x, 0);
    return gw_append_operation(
        &(gw_operation){.op = GW_OP_TRANSPOSE, .shape = gw_extent_swapped(shape)}, 1, &x, 0);
}

gw_node gw_transpose_rule(const gw_site *at) { return gw_transpose(at->g); }
