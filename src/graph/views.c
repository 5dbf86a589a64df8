/* Ops that see the same memory with another shape, offset or strides, each beside its rule. */
#include "graph/build.h"

bool gw_check_axis(const char *caller, gw_node x, int axis, uint32_t *found) {
    if (!gw_check_node(caller, x)) return false;
    const int rank = (int)gw_rank_of(x);
    *found = axis >= -rank && axis < rank ? (uint32_t)(axis < 0 ? axis + rank : axis) : 0;
    if (axis >= -rank && axis < rank) return true;
    gw_fail(x.graph, GW_ERROR_SHAPE, "%s: %s has no axis %d", caller, gw_describe(x).text, axis);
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
    if (gw_is_drafted(x, op)) x = gw_operand_of(x, 0);
    if (gw_extent_identical(gw_extent_of(x), shape)) return x;
    return gw_append_operation(&(gw_operation){.op = op}, shape, 1, &x);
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

/* An axis of that length that follows the batch, or GW_ALL_AXES. */
static size_t batch_axis_of_length(gw_extent shape, size_t length) {
    for (size_t axis = 0; axis < shape.rank; axis++)
        if (gw_is_batch_axis(shape, axis) && shape.dims[axis] == length) return axis;
    return GW_ALL_AXES;
}

/* An axis may have been merged from several, as T·B. This goes back to where that happened, and
 * gives the rows, B, as `length` and what lies before them on the axis, T, as `outer`. */
static gw_split rows_within_axis(gw_node x, size_t length) {
    gw_split rows = {1, length, 1};
    for (bool found = true; found;) {
        found = false;
        for (size_t k = 0; !found && k < gw_operand_count_at(x.graph, x.index); k++) {
            const gw_node operand = gw_operand_of(x, k);
            const gw_extent from = gw_extent_of(operand), to = gw_extent_of(x);
            found = batch_axis_of_length(from, rows.length) != GW_ALL_AXES;
            const size_t before = gw_extent_split(to, batch_axis_of_length(to, rows.length)).outer;
            for (size_t old = 0; !found && gw_op_of(x) == GW_OP_RESHAPE && old < from.rank; old++) {
                const gw_split part = gw_extent_split(from, old);
                found = gw_is_batch_axis(from, old) && part.outer % before == 0 &&
                        before * rows.length % (part.outer * part.length) == 0;
                if (found) rows.outer *= part.outer / before, rows.length = part.length;
            }
            if (found) x = operand;
        }
    }
    return rows;
}

/* The new axis that holds the rows of the old one: the first that reaches past their start. */
static uint32_t batch_after_reshape(gw_node x, size_t old, gw_extent to) {
    const gw_split place = gw_extent_split(gw_extent_of(x), old);
    for (size_t axis = 0; axis < to.rank; axis++)
        if (to.dims[axis] == place.length && gw_extent_split(to, axis).outer == place.outer)
            return 1U << axis;
    const size_t start = place.outer * rows_within_axis(x, place.length).outer;
    for (size_t axis = 0, outer = 1; axis < to.rank; outer *= to.dims[axis++])
        if (outer * to.dims[axis] > start) return start % outer ? 0 : 1U << axis;
    return 0;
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
    for (size_t old = 0; old < from.rank; old++)
        if (gw_is_batch_axis(from, old)) to.batch |= batch_after_reshape(x, old, to);
    return gw_reshape_to(x, to);
}

gw_node gw_expand(gw_node x, int axis) {
    if (!gw_check_node("expand", x)) return gw_failed(x.graph);
    const gw_extent shape = gw_extent_of(x);
    const int rank = (int)shape.rank + 1;
    uint32_t unused;
    if (!gw_check_rank("expand", x.graph, (size_t)rank) ||
        ((axis < -rank || axis >= rank) && !gw_check_axis("expand", x, axis, &unused)))
        return gw_failed(x.graph);
    return gw_reshape_to(x,
                         gw_extent_with(shape, (size_t)(axis < 0 ? axis + rank : axis), 1, false));
}

gw_node gw_reshape_rule(const gw_site *at) { return gw_reshape_to(at->g, gw_extent_of(at->x)); }

gw_node gw_broadcast(gw_node x, gw_shape shape) {
    if (!gw_check_node("broadcast", x) || !gw_check_rank("broadcast", x.graph, shape.rank))
        return gw_failed(x.graph);
    gw_extent to = gw_extent_from(shape);
    if (!gw_extent_covers(to, gw_extent_of(x)))
        return fail_to_shape("broadcast", x, to,
                             "with the last axes lined up, each axis must match or have length 1");
    to.batch = gw_extent_batch_in(to, gw_extent_of(x));
    return gw_broadcast_to(x, to);
}

gw_node gw_broadcast_rule(const gw_site *at) { return gw_sum_to(at->g, gw_extent_of(at->x)); }

gw_node gw_reorder(gw_node x, const uint8_t *order) {
    const gw_extent from = gw_extent_of(x);
    gw_operation operation = {.op = GW_OP_TRANSPOSE};
    gw_extent shape = {0};
    size_t moved = 0;
    for (size_t axis = 0; axis < from.rank; axis++) {
        shape = gw_extent_append(shape, from, operation.order[axis] = order[axis]);
        moved += order[axis] != axis;
        if (order[axis] != axis && axis + 2 < from.rank) operation.op = GW_OP_PERMUTE;
    }
    if (moved == 0) return x;
    if (operation.op == GW_OP_TRANSPOSE && gw_is_drafted(x, GW_OP_TRANSPOSE))
        return gw_operand_of(x, 0);
    return gw_append_operation(&operation, shape, 1, &x);
}

gw_node gw_transpose(gw_node x) {
    if (!gw_check_node("transpose", x)) return gw_failed(x.graph);
    const size_t rank = gw_rank_of(x);
    uint8_t order[GW_MAX_RANK] = {0};
    for (size_t axis = 0; axis < rank; axis++)
        order[axis] = (uint8_t)(rank < 2 || axis + 2 < rank ? axis : 2 * rank - 3 - axis);
    return gw_reorder(x, order);
}

gw_node gw_permute(gw_node x, const size_t *order) {
    if (!gw_check_node("permute", x)) return gw_failed(x.graph);
    uint8_t checked[GW_MAX_RANK] = {0};
    for (size_t axis = 0, rank = gw_rank_of(x), seen = 0; axis < rank;
         seen |= 1U << order[axis++]) {
        if (!order || order[axis] >= rank || seen >> order[axis] & 1)
            return gw_fail(x.graph, GW_ERROR_ARGUMENT,
                           "permute: for %s, the order must name each axis from 0 to %zu once",
                           gw_describe(x).text, rank - 1);
        checked[axis] = (uint8_t)order[axis];
    }
    return gw_reorder(x, checked);
}

gw_node gw_permute_rule(const gw_site *at) {
    uint8_t back[GW_MAX_RANK] = {0};
    for (size_t axis = 0; axis < gw_rank_of(at->y); axis++)
        back[at->operation.order[axis]] = (uint8_t)axis;
    return gw_reorder(at->g, back);
}

gw_node gw_transpose_rule(const gw_site *at) { return gw_permute_rule(at); }
