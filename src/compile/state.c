/* Moving a program's state to and from arrays and graphs. */
#include "compile/program.h"
#include "graph/evaluate.h"

static char *state_of_port(const gw_program *program, const gw_port *port) {
    return program->state + port->offset * gw_type_width(program->plan->kernels->type);
}

/* One of `to` and `from` is the user's array. */
static gw_status move_numbers(const char *caller, gw_program *program, size_t n, double *to,
                              const double *from) {
    if (!program) return GW_ERROR_HANDLE;
    const gw_plan *plan = program->plan;
    if (n != plan->state_size)
        return gw_program_fail(program, GW_ERROR_SHAPE, "%s: the state has %zu elements, not %zu",
                               caller, plan->state_size, n);
    if (n && !to && !from)
        return gw_program_fail(program, GW_ERROR_ARGUMENT, "%s: the array is NULL", caller);
    for (size_t i = 0, at = 0; at < n; i++) {
        const gw_port *port = &gw_state_ports(plan)[i];
        if (to)
            gw_convert(GW_DOUBLE, to + at, plan->kernels->type, state_of_port(program, port),
                       port->size);
        else
            gw_convert(plan->kernels->type, state_of_port(program, port), GW_DOUBLE, from + at,
                       port->size);
        at += port->size;
    }
    return GW_OK;
}

gw_status gw_program_state(gw_program *program, size_t n, double *values) {
    return move_numbers("program_state", program, n, values, NULL);
}

gw_status gw_program_set_state(gw_program *program, size_t n, const double *values) {
    return move_numbers("program_set_state", program, n, NULL, values);
}

static bool holds_leaves(const gw_plan *plan, gw_graph *graph) {
    if ((uintptr_t)graph != plan->graph || graph->options.type != plan->kernels->type) return false;
    for (const gw_port *port = gw_state_ports(plan); port < gw_state_ports(plan) + plan->n_states;
         port++) {
        const gw_node leaf = {graph, port->index, port->stamp};
        if (!gw_is_live(leaf) || gw_ops[gw_op_of(leaf)].method != GW_BY_LEAF ||
            gw_size(leaf) != port->size)
            return false;
    }
    return true;
}

static gw_status move_leaves(const char *caller, gw_program *program, gw_graph *graph,
                             bool to_graph) {
    if (!program)
        return gw_failed_status(
            gw_fail(graph, GW_ERROR_HANDLE, "%s: the program is NULL", caller).graph);
    const gw_plan *plan = program->plan;
    if (!graph || !holds_leaves(plan, graph) || !gw_check_outside_draft(caller, graph)) {
        gw_program_fail(
            program, GW_ERROR_HANDLE,
            "%s: the graph does not hold the program's leaves; it is another, or they were dropped",
            caller);
        gw_fail(graph, GW_ERROR_HANDLE, "%s", program->failure.message);
        return GW_ERROR_HANDLE;
    }
    for (const gw_port *port = gw_state_ports(plan); port < gw_state_ports(plan) + plan->n_states;
         port++) {
        const gw_numbers leaf = gw_numbers_at(graph, port->index);
        if (to_graph) {
            gw_convert(leaf.type, leaf.data, plan->kernels->type, state_of_port(program, port),
                       port->size);
            gw_outdate(graph, port->index);
        } else {
            gw_convert(plan->kernels->type, state_of_port(program, port), leaf.type, leaf.data,
                       port->size);
        }
    }
    return GW_OK;
}

gw_status gw_program_store(gw_program *program, gw_graph *graph) {
    return move_leaves("program_store", program, graph, true);
}

gw_status gw_program_fetch(gw_program *program, gw_graph *graph) {
    return move_leaves("program_fetch", program, graph, false);
}
