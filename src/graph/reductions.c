/* Ops that reduce an axis or the whole tensor, each beside its rule. Sums, products and extremes
 * have kernels; the others take their value from a body of simpler nodes. */
#include "graph/reductions.h"

static gw_node append_reduction(gw_op op, gw_node x, uint32_t axis) {
    return gw_append_operation(&(gw_operation){.op = op, .axis = axis},
                               gw_extent_without(gw_extent_of(x), axis), 1, &x);
}

gw_node gw_wrap_body(const gw_operation *operation, size_t n, const gw_node *operands, gw_node body,
                     size_t count) {
    gw_graph *graph = operands[0].graph;
    bool ready = gw_is_live(body);
    for (size_t k = 0; ready && k < n; k++) ready = gw_append_link(graph, operands[k].index, 0);
    return gw_keep_unless_failed(
        graph, count,
        ready ? gw_append_tensor_record(graph, operation, gw_shape_id_of(body), n, body.index)
              : GW_NO_NODE);
}

static gw_node append_with_body(gw_op op, size_t n, const gw_node *operands, uint32_t axis,
                                gw_body_builder *build) {
    const size_t count = operands[0].graph->tape.count;
    return gw_wrap_body(&(gw_operation){.op = op, .axis = axis}, n, operands,
                        build(operands, (int)axis), count);
}

gw_node gw_over_all(gw_op op, gw_node x, gw_body_builder *build) {
    if (!gw_check_node(gw_ops[op].name, x)) return gw_failed(x.graph);
    return build ? append_with_body(op, 1, &x, GW_ALL_AXES, build)
                 : append_reduction(op, x, GW_ALL_AXES);
}

gw_node gw_along_axis(gw_op op, gw_node x, int axis, gw_body_builder *build) {
    uint32_t along;
    if (!gw_check_axis(gw_ops[op].name, x, axis, &along)) return gw_failed(x.graph);
    return build ? append_with_body(op, 1, &x, along, build) : append_reduction(op, x, along);
}

static int last_axis(gw_node x) { return (int)gw_larger(gw_rank_of(x), 1) - 1; }

gw_node gw_with_axis(gw_node reduced, int axis) {
    return gw_extent_of(reduced).rank == 0 || axis == 0 ? reduced : gw_expand(reduced, axis);
}

static gw_node sum_with_axis(gw_node x, int axis) {
    return gw_with_axis(gw_sum_axis(x, axis), axis);
}

gw_node gw_spread(gw_node reduced, gw_extent shape, int axis) {
    /* The gradient of several sums is one broadcast, and what follows can work on its operand. */
    if (gw_is_live(reduced) && gw_is_drafted(reduced, GW_OP_BROADCAST) && axis != GW_ALL_AXES) {
        const gw_node narrow = gw_operand_of(reduced, 0);
        const size_t added = gw_rank_of(reduced) - gw_rank_of(narrow);
        reduced = narrow, axis = (size_t)axis > added ? axis - (int)added : 0;
    }
    return gw_broadcast_to(gw_with_axis(reduced, axis), shape);
}

gw_node gw_keep_axis(gw_node reduced) {
    if (!gw_check_node("keep_axis", reduced)) return gw_failed(reduced.graph);
    const gw_op op = gw_op_of(reduced);
    const gw_tensor_record *tensor = gw_tensor_record_at(reduced.graph, reduced.index);
    if (op >= GW_OP_SUM && op <= GW_OP_LOGSUMEXP) {
        gw_extent shape = gw_extent_of(gw_operand_of(reduced, 0));
        for (size_t axis = 0; axis < shape.rank; axis++)
            if (axis == tensor->operation.axis || tensor->operation.axis == GW_ALL_AXES)
                shape = gw_extent_reduced(shape, axis);
        return gw_reshape_to(reduced, shape);
    }
    return gw_fail(reduced.graph, GW_ERROR_ARGUMENT,
                   "keep_axis: %s is not the result of a reduction, such as sum_axis",
                   gw_describe(reduced).text);
}

gw_node gw_sum(gw_node x) { return gw_over_all(GW_OP_SUM, x, NULL); }
gw_node gw_sum_axis(gw_node x, int axis) { return gw_along_axis(GW_OP_SUM_AXIS, x, axis, NULL); }

gw_node gw_sum_rule(const gw_site *at) {
    return gw_spread(at->g, gw_extent_of(at->x), (int)at->operation.axis);
}
gw_node gw_sum_axis_rule(const gw_site *at) { return gw_sum_rule(at); }

gw_node gw_sum_to(gw_node x, gw_extent shape) {
    if (shape.rank == 0) return gw_extent_of(x).rank == 0 ? x : gw_sum(x);
    const gw_extent from = gw_extent_of(x);
    for (size_t axis = from.rank, gone = from.rank - shape.rank; axis-- > 0;)
        if (from.dims[axis] > 1 && (axis < gone || shape.dims[axis - gone] == 1))
            x = gw_sum_axis(x, (int)axis);
    return gw_reshape_to(x, shape);
}

static gw_node divide_by_count(gw_node total, gw_extent shape, int axis) {
    double fixed = 1;
    for (size_t i = 0; i < shape.rank; i++) {
        if ((int)i != axis && axis != GW_ALL_AXES) continue;
        if (gw_is_batch_axis(shape, i))
            total = gw_div(total, gw_axis_length(total.graph, shape, i));
        else
            fixed *= (double)shape.dims[i];
    }
    return fixed == 1 ? total : gw_div(total, gw_number(total.graph, fixed));
}

static gw_node mean_body(const gw_node *x, int axis) {
    return divide_by_count(axis == GW_ALL_AXES ? gw_sum(*x) : gw_sum_axis(*x, axis),
                           gw_extent_of(*x), axis);
}

gw_node gw_mean(gw_node x) { return gw_over_all(GW_OP_MEAN, x, mean_body); }
gw_node gw_mean_axis(gw_node x, int axis) {
    return gw_along_axis(GW_OP_MEAN_AXIS, x, axis, mean_body);
}

gw_node gw_mean_rule(const gw_site *at) {
    const gw_extent shape = gw_extent_of(at->x);
    return gw_spread(divide_by_count(at->g, shape, (int)at->operation.axis), shape,
                     (int)at->operation.axis);
}
gw_node gw_mean_axis_rule(const gw_site *at) { return gw_mean_rule(at); }

gw_node gw_max_axis(gw_node x, int axis) { return gw_along_axis(GW_OP_MAX_AXIS, x, axis, NULL); }

gw_node gw_max_axis_rule(const gw_site *at) {
    const int axis = (int)at->operation.axis;
    const gw_node winners = gw_equal(at->x, gw_with_axis(at->y, axis));
    return gw_selected(winners, gw_with_axis(gw_div(at->g, gw_sum_axis(winners, axis)), axis));
}

gw_node gw_min_axis(gw_node x, int axis) { return gw_along_axis(GW_OP_MIN_AXIS, x, axis, NULL); }

gw_node gw_min_axis_rule(const gw_site *at) { return gw_max_axis_rule(at); }

gw_node gw_prod(gw_node x) { return gw_over_all(GW_OP_PROD, x, NULL); }
gw_node gw_prod_axis(gw_node x, int axis) { return gw_along_axis(GW_OP_PROD_AXIS, x, axis, NULL); }

/* The product of the elements before each one, times that of those after it. Nothing is divided,
 * so zeros are no special case. */
static gw_node product_of_others(gw_node x, int axis) {
    const gw_node zeros = gw_filled(x.graph, 0, gw_extent_of(x)),
                  before = gw_recurrence(x, zeros, axis, 1);
    return gw_mul(before, gw_reverse_recurrence(x, zeros, axis, 1));
}

gw_node gw_prod_rule(const gw_site *at) {
    const gw_extent shape = gw_extent_of(at->x);
    const gw_node flat = gw_reshape(at->x, (gw_shape){1, {gw_extent_size(shape)}});
    return gw_mul(at->g, gw_reshape_to(product_of_others(flat, 0), shape));
}

gw_node gw_prod_axis_rule(const gw_site *at) {
    const int axis = (int)at->operation.axis;
    return gw_mul(gw_with_axis(at->g, axis), product_of_others(at->x, axis));
}

static gw_node finite_or(gw_node x, double other) {
    return gw_where(gw_less(gw_abs(x), gw_number(x.graph, INFINITY)), x, gw_number(x.graph, other));
}

gw_node gw_nonzero_or_one(gw_node x) {
    return gw_where(gw_equal(x, gw_number(x.graph, 0)), gw_number(x.graph, 1), x);
}

/* Measured in units of the largest element, the squares neither overflow nor vanish. */
static gw_node norm_body(const gw_node *x, int axis) {
    (void)axis;
    gw_node largest = gw_abs(*x);
    while (gw_extent_of(largest).rank > 0) largest = gw_max_axis(largest, last_axis(largest));
    const gw_node unit = gw_nonzero_or_one(finite_or(largest, 1));
    return gw_mul(unit, gw_sqrt(gw_sum(gw_square(gw_div(*x, unit)))));
}

gw_node gw_norm(gw_node x) { return gw_over_all(GW_OP_NORM, x, norm_body); }

gw_node gw_norm_rule(const gw_site *at) {
    return gw_mul(at->g, gw_div(at->x, gw_nonzero_or_one(at->y)));
}

/* With the maximum taken off, no exponential overflows. */
static gw_node below_maximum(gw_node x, int axis) {
    return gw_sub(x, gw_with_axis(gw_max_axis(x, axis), axis));
}

static gw_node softmax_body(const gw_node *x, int axis) {
    const gw_node powers = gw_exp(below_maximum(*x, axis));
    return gw_div(powers, sum_with_axis(powers, axis));
}

gw_node gw_softmax(gw_node x) {
    return gw_along_axis(GW_OP_SOFTMAX, x, last_axis(x), softmax_body);
}

gw_node gw_softmax_rule(const gw_site *at) {
    return gw_mul(at->y,
                  gw_sub(at->g, sum_with_axis(gw_mul(at->g, at->y), (int)at->operation.axis)));
}

static gw_node log_softmax_body(const gw_node *x, int axis) {
    const gw_node shifted = below_maximum(*x, axis);
    return gw_sub(shifted, gw_log(sum_with_axis(gw_exp(shifted), axis)));
}

gw_node gw_log_softmax(gw_node x) {
    return gw_along_axis(GW_OP_LOG_SOFTMAX, x, last_axis(x), log_softmax_body);
}

gw_node gw_log_softmax_rule(const gw_site *at) {
    return gw_sub(at->g, gw_mul(gw_exp(at->y), sum_with_axis(at->g, (int)at->operation.axis)));
}

static gw_node logsumexp_body(const gw_node *x, int axis) {
    const gw_node shift = finite_or(gw_max_axis(*x, axis), 0);
    return gw_add(shift, gw_log(gw_sum_axis(gw_exp(gw_sub(*x, gw_with_axis(shift, axis))), axis)));
}

gw_node gw_logsumexp(gw_node x) {
    return gw_along_axis(GW_OP_LOGSUMEXP, x, last_axis(x), logsumexp_body);
}

gw_node gw_logsumexp_rule(const gw_site *at) {
    return gw_mul(gw_with_axis(at->g, (int)at->operation.axis), gw_softmax(at->x));
}

static gw_node append_loss(gw_op op, gw_node outputs, gw_node targets, gw_body_builder *build) {
    const gw_node operands[] = {outputs, targets};
    gw_graph *graph = NULL;
    if (!gw_check_nodes(gw_ops[op].name, 2, operands, &graph)) return gw_failed(graph);
    if (!gw_extent_equal(gw_extent_of(outputs), gw_extent_of(targets)))
        return gw_fail_shapes(gw_ops[op].name, outputs, targets,
                              "differ, but a loss needs equal shapes; use gw_reshape");
    if (op == GW_OP_CROSS_ENTROPY && !gw_check_axis(gw_ops[op].name, outputs, 0, &(uint32_t){0}))
        return gw_failed(graph);
    return append_with_body(op, 2, operands, (uint32_t)last_axis(outputs), build);
}

/* A class with target 0 adds nothing, even when its logit is −∞. */
static gw_node cross_entropy_body(const gw_node *x, int axis) {
    const gw_node terms = gw_mul(x[1], log_softmax_body(x, axis));
    return gw_neg(gw_sum(gw_where(x[1], terms, gw_number(x[0].graph, 0))));
}

gw_node gw_cross_entropy(gw_node logits, gw_node targets) {
    return append_loss(GW_OP_CROSS_ENTROPY, logits, targets, cross_entropy_body);
}

gw_node gw_cross_entropy_rule(const gw_site *at) {
    if (at->k == 1) return gw_neg(gw_mul(at->g, gw_log_softmax(at->other)));
    const gw_node targets = at->other;
    return gw_mul(at->g,
                  gw_sub(gw_mul(gw_softmax(at->x), sum_with_axis(targets, (int)at->operation.axis)),
                         targets));
}

static gw_node squared_error_body(const gw_node *x, int axis) {
    (void)axis;
    return gw_scale(gw_sum(gw_square(gw_sub(x[0], x[1]))), 0.5);
}

gw_node gw_squared_error(gw_node outputs, gw_node targets) {
    return append_loss(GW_OP_SQUARED_ERROR, outputs, targets, squared_error_body);
}

gw_node gw_squared_error_rule(const gw_site *at) { return gw_mul(at->g, gw_sub(at->x, at->other)); }
