/* What a run checks in the user's arrays before its first step. */
#include "base/number.h"
#include "compile/program.h"
#include "compile/targets.h"

gw_status gw_check_targets(const char *caller, gw_program *program, size_t input, gw_type type,
                           const void *values, size_t count) {
    const gw_plan *plan = program->plan;
    const gw_op loss = plan->losses[input];
    const size_t bad =
        gw_limits_targets(loss) ? gw_first_bad_target(loss, type, values, count) : count;
    if (bad == count) return GW_OK;
    const gw_port *port = &plan->ports[input];
    const size_t row =
        port->rows ? bad / (port->size / port->rows) : bad / port->size * gw_larger(plan->rows, 1);
    return gw_program_fail(program, GW_ERROR_ARGUMENT, "%s: input %zu holds %s in row %zu, but %s",
                           caller, input, gw_digits_of(gw_element(type, values, bad), type).text,
                           row, gw_target_rule(loss));
}

/* Shell's sort, as qsort may allocate. */
static void sort_spans(gw_array_span *spans, size_t n) {
    size_t gap = 1;
    while (gap < n / 3) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {
        for (size_t i = gap, j; i < n; i++) {
            const gw_array_span span = spans[i];
            for (j = i; j >= gap && spans[j - gap].begin > span.begin; j -= gap)
                spans[j] = spans[j - gap];
            spans[j] = span;
        }
    }
}

static gw_status refuse_overlap(gw_program *program, size_t output, size_t other) {
    const size_t n_inputs = program->plan->n_inputs;
    return gw_program_fail(program, GW_ERROR_ARGUMENT,
                           "run_rows: the array of output %zu overlaps that of %s %zu; an output "
                           "needs its own array, NULL, or that of an input of the same size",
                           output - n_inputs, other < n_inputs ? "input" : "output",
                           other < n_inputs ? other : other - n_inputs);
}

/* The spans are sorted. A span meets an earlier one only if it meets the one that reaches
 * furthest, and that is an output wherever one is among equal spans. */
static gw_status check_overlaps(gw_program *program, gw_user_arrays *user) {
    const gw_plan *plan = program->plan;
    const gw_array_span *end = program->spans + plan->n_inputs + plan->n_outputs,
                        *furthest = program->spans;
    size_t unlike = SIZE_MAX; /* an input that overlaps `furthest` and is not the same array */
    for (const gw_array_span *span = furthest + 1; span < end; span++) {
        if (span->begin >= furthest->end) {
            furthest = span, unlike = SIZE_MAX;
            continue;
        }
        const size_t high = gw_larger(span->port, furthest->port),
                     low = gw_smaller(span->port, furthest->port);
        const bool same = span->begin == furthest->begin && span->end == furthest->end &&
                          plan->ports[high].size == plan->ports[low].size;
        if (high >= plan->n_inputs) {
            if (!same || low >= plan->n_inputs) return refuse_overlap(program, high, low);
            if (unlike != SIZE_MAX) return refuse_overlap(program, high, unlike);
            user->in_place = true;
        } else if (!same) {
            unlike = span->end > furthest->end ? furthest->port : span->port;
        }
        if (span->end > furthest->end || span->port >= plan->n_inputs) furthest = span;
    }
    return GW_OK;
}

gw_status gw_check_user_arrays(gw_program *program, gw_user_arrays *user, size_t steps,
                               size_t last_rows) {
    const gw_plan *plan = program->plan;
    const size_t n_ports = plan->n_inputs + plan->n_outputs;
    bool sorted = true;
    for (gw_array_span *span = program->spans; span < program->spans + n_ports; span++) {
        const size_t i = span->port, count = steps * plan->ports[i].size +
                                             (last_rows ? gw_port_size(plan, i, last_rows) : 0);
        const char *array = gw_user_array(plan, user, i, 0);
        if (!array && i < plan->n_inputs)
            return gw_program_fail(program, GW_ERROR_ARGUMENT,
                                   "run_rows: the array of input %zu is NULL", i);
        if (plan->has_targets && i < plan->n_inputs &&
            gw_check_targets("run_rows", program, i, user->type, array, count) != GW_OK)
            return GW_ERROR_ARGUMENT;
        span->begin = (uintptr_t)array;
        span->end = array ? span->begin + count * gw_type_width(user->type) : 0;
        sorted &= span == program->spans || span[-1].begin <= span->begin;
    }
    if (!sorted) sort_spans(program->spans, n_ports);
    return check_overlaps(program, user);
}
