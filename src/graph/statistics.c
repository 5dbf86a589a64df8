/* Variances, the places of extremes, and one-hot rows. All take their value from a body. */
#include "graph/reductions.h"

static gw_node mean_for_each(gw_node x, int axis) {
    return gw_with_axis(axis == GW_ALL_AXES ? gw_mean(x) : gw_mean_axis(x, axis), axis);
}

/* The second mean takes off the rounding error of the first, so equal elements give exactly 0. */
static gw_node deviations_of(gw_node x, int axis) {
    const gw_node rough = gw_sub(x, mean_for_each(x, axis));
    return gw_sub(rough, mean_for_each(rough, axis));
}

/* n, or n − 1 for a sample. It follows the rows of a batch. */
static gw_node degrees_of_freedom(gw_node x, int axis, bool sample) {
    const gw_extent shape = gw_extent_of(x);
    gw_node n = gw_number(x.graph, 1);
    for (size_t i = 0; i < shape.rank; i++)
        if ((int)i == axis || axis == GW_ALL_AXES) n = gw_mul(n, gw_axis_length(x.graph, shape, i));
    return sample ? gw_shift(n, -1) : n;
}

static gw_node variance_of(gw_node x, int axis, bool sample) {
    const gw_node squares = gw_square(deviations_of(x, axis));
    const gw_node total = axis == GW_ALL_AXES ? gw_sum(squares) : gw_sum_axis(squares, axis);
    return gw_div(total, degrees_of_freedom(x, axis, sample));
}

static gw_node variance_body(const gw_node *x, int axis) { return variance_of(*x, axis, false); }
static gw_node sample_variance_body(const gw_node *x, int axis) {
    return variance_of(*x, axis, true);
}
static gw_node std_body(const gw_node *x, int axis) { return gw_sqrt(variance_body(x, axis)); }
static gw_node sample_std_body(const gw_node *x, int axis) {
    return gw_sqrt(sample_variance_body(x, axis));
}

gw_node gw_variance(gw_node x) { return gw_over_all(GW_OP_VARIANCE, x, variance_body); }
gw_node gw_variance_axis(gw_node x, int axis) {
    return gw_along_axis(GW_OP_VARIANCE_AXIS, x, axis, variance_body);
}
gw_node gw_sample_variance(gw_node x) {
    return gw_over_all(GW_OP_SAMPLE_VARIANCE, x, sample_variance_body);
}
gw_node gw_sample_variance_axis(gw_node x, int axis) {
    return gw_along_axis(GW_OP_SAMPLE_VARIANCE_AXIS, x, axis, sample_variance_body);
}
gw_node gw_std(gw_node x) { return gw_over_all(GW_OP_STD, x, std_body); }
gw_node gw_std_axis(gw_node x, int axis) {
    return gw_along_axis(GW_OP_STD_AXIS, x, axis, std_body);
}
gw_node gw_sample_std(gw_node x) { return gw_over_all(GW_OP_SAMPLE_STD, x, sample_std_body); }
gw_node gw_sample_std_axis(gw_node x, int axis) {
    return gw_along_axis(GW_OP_SAMPLE_STD_AXIS, x, axis, sample_std_body);
}

/* A standard deviation of 0 is a kink, and gets the gradient 0. */
static gw_node dispersion_rule(const gw_site *at, bool sample, bool root) {
    const int axis = (int)at->operation.axis;
    const gw_node g = root ? gw_div(at->g, gw_nonzero_or_one(at->y)) : gw_scale(at->g, 2);
    const gw_node share = gw_with_axis(gw_div(g, degrees_of_freedom(at->x, axis, sample)), axis);
    return gw_mul(share, deviations_of(at->x, axis));
}

gw_node gw_variance_rule(const gw_site *at) { return dispersion_rule(at, false, false); }
gw_node gw_variance_axis_rule(const gw_site *at) { return gw_variance_rule(at); }
gw_node gw_sample_variance_rule(const gw_site *at) { return dispersion_rule(at, true, false); }
gw_node gw_sample_variance_axis_rule(const gw_site *at) { return gw_sample_variance_rule(at); }
gw_node gw_std_rule(const gw_site *at) { return dispersion_rule(at, false, true); }
gw_node gw_std_axis_rule(const gw_site *at) { return gw_std_rule(at); }
gw_node gw_sample_std_rule(const gw_site *at) { return dispersion_rule(at, true, true); }
gw_node gw_sample_std_axis_rule(const gw_site *at) { return gw_sample_std_rule(at); }

/* A program computes them once, unless the axis is a batch. */
gw_node gw_positions_along(gw_op op, gw_graph *graph, gw_extent line) {
    if (!gw_check_entries(gw_ops[op].name, graph, line.dims[0]) ||
        gw_shape_id(graph, op, line) == GW_NONE)
        return gw_failed(graph);
    const gw_node ones = line.batch ? gw_filled(graph, 1, line)
                                    : gw_shift(gw_leaf(graph, GW_OP_CONST, line, NULL), 1);
    return gw_shift(gw_cumsum(ones, 0), -1);
}

/* A line with a NaN has NaN as its extreme, so there the first NaN wins. */
static gw_node first_place_of(gw_op op, gw_node x, gw_node extreme, int axis) {
    const gw_extent shape = gw_extent_of(x);
    gw_extent line = gw_extent_append((gw_extent){0}, shape, (size_t)axis);
    while (line.rank + (uint32_t)axis < shape.rank) line.dims[line.rank++] = 1;
    const gw_node positions = gw_positions_along(op, x.graph, line);
    const gw_node others = gw_where(gw_not_equal(x, x), positions, gw_number(x.graph, INFINITY));
    return gw_min_axis(gw_where(gw_equal(x, gw_with_axis(extreme, axis)), positions, others), axis);
}

static gw_node argmax_body(const gw_node *x, int axis) {
    return first_place_of(GW_OP_ARGMAX, *x, gw_max_axis(*x, axis), axis);
}
static gw_node argmin_body(const gw_node *x, int axis) {
    return first_place_of(GW_OP_ARGMIN, *x, gw_min_axis(*x, axis), axis);
}

gw_node gw_argmax(gw_node x, int axis) { return gw_along_axis(GW_OP_ARGMAX, x, axis, argmax_body); }
gw_node gw_argmin(gw_node x, int axis) { return gw_along_axis(GW_OP_ARGMIN, x, axis, argmin_body); }

gw_node gw_one_hot_for(const char *label, gw_node classes, size_t n) {
    gw_graph *graph = classes.graph;
    if (!gw_check_node("one_hot", classes) ||
        !gw_check_rank("one_hot", graph, gw_rank_of(classes) + 1))
        return gw_failed(graph);
    const size_t count = graph->tape.count;
    const gw_extent from = gw_extent_of(classes);
    const gw_node all = gw_positions_along(GW_OP_ONE_HOT, graph, (gw_extent){1, 0, {n}});
    /* Looking a class up changes nothing, but refuses one that is out of range. */
    const gw_node known = gw_append_operation(&(gw_operation){.op = GW_OP_GATHER, .label = label},
                                              from, 2, (gw_node[]){all, classes});
    const gw_node rows =
        gw_broadcast_to(gw_expand(known, -1), gw_extent_with(from, from.rank, n, false));
    return gw_wrap_body(&(gw_operation){.op = GW_OP_ONE_HOT, .axis = from.rank}, 1, &classes,
                        gw_equal(rows, all), count);
}

gw_node gw_one_hot(gw_node classes, size_t n) { return gw_one_hot_for("one_hot", classes, n); }

/* These three pass no gradient. */
gw_node gw_argmax_rule(const gw_site *at) { return gw_filled(at->x.graph, 0, gw_extent_of(at->x)); }
gw_node gw_argmin_rule(const gw_site *at) { return gw_argmax_rule(at); }
gw_node gw_one_hot_rule(const gw_site *at) { return gw_argmax_rule(at); }
