/* Ops that carry a number along an axis. The derivative of each is its twin, which runs the other
 * way. */
#include "graph/build.h"

static gw_node append_running(gw_op op, size_t n, const gw_node *x, int axis, double first) {
    const char *name = gw_ops[op].name;
    gw_operation operation = {.op = op, .constant = first};
    gw_graph *graph = NULL;
    if (!gw_check_nodes(name, n, x, &graph) || !gw_check_axis(name, *x, axis, &operation.axis))
        return gw_failed(graph);
    gw_extent shape = gw_extent_of(*x);
    if (!gw_extent_equal(shape, gw_extent_of(x[n - 1])))
        return gw_fail_shapes(name, x[0], x[1], "differ in shape; use gw_broadcast");
    shape.batch |= gw_extent_of(x[n - 1]).batch;
    return gw_append_operation(&operation, shape, n, x);
}

gw_node gw_cumsum(gw_node x, int axis) { return append_running(GW_OP_CUMSUM, 1, &x, axis, 0); }
gw_node gw_reverse_cumsum(gw_node x, int axis) {
    return append_running(GW_OP_REVERSE_CUMSUM, 1, &x, axis, 0);
}

gw_node gw_cumsum_rule(const gw_site *at) {
    return gw_reverse_cumsum(at->g, (int)at->operation.axis);
}
gw_node gw_reverse_cumsum_rule(const gw_site *at) {
    return gw_cumsum(at->g, (int)at->operation.axis);
}

gw_node gw_recurrence(gw_node a, gw_node b, int axis, double first) {
    return append_running(GW_OP_RECURRENCE, 2, (gw_node[]){a, b}, axis, first);
}
gw_node gw_reverse_recurrence(gw_node a, gw_node b, int axis, double last) {
    return append_running(GW_OP_REVERSE_RECURRENCE, 2, (gw_node[]){a, b}, axis, last);
}

gw_node gw_recurrence_rule(const gw_site *at) {
    const gw_node by_b =
        (gw_runs_backward(at->operation.op) ? gw_recurrence : gw_reverse_recurrence)(
            at->k ? at->other : at->x, at->g, (int)at->operation.axis, 0);
    return at->k ? by_b : gw_mul(by_b, at->y);
}
gw_node gw_reverse_recurrence_rule(const gw_site *at) { return gw_recurrence_rule(at); }

/* Neighbouring lines go together, so that memory is read in order. Floats are carried in double. */
gw_status gw_run_running(const gw_call *call, gw_type type) {
    enum { LINES = 64 };
    const gw_split split = gw_extent_split(*call->shape, call->operation->axis);
    const bool backward = gw_runs_backward(call->operation->op), sums = call->n_sources == 1;
    const void *a = call->sources[0].data, *b = call->sources[call->n_sources - 1].data;
    for (size_t outer = 0; outer < split.outer; outer++) {
        for (size_t line = 0; line < split.inner; line += LINES) {
            const size_t lines = gw_smaller(LINES, split.inner - line);
            double carried[LINES];
            for (size_t j = 0; j < lines; j++) carried[j] = call->operation->constant;
            for (size_t i = 0; i < split.length; i++) {
                const size_t entry = outer * split.length + (backward ? split.length - 1 - i : i);
                for (size_t j = 0, at = entry * split.inner + line; j < lines; j++, at++) {
                    const double before = carried[j], term = gw_element(type, b, at);
                    carried[j] = (sums ? before : gw_element(type, a, at) * before) + term;
                    gw_set_element(type, call->result, at, sums ? carried[j] : before);
                }
            }
        }
    }
    return GW_OK;
}
