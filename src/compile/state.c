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
    gw_join_graph(program, false);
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
    return from && program->attachment.graph ? gw_program_store(program, program->attachment.graph)
                                             : GW_OK;
}

gw_status gw_program_state(gw_program *program, size_t n, double *values) {
    return move_numbers("program_state", program, n, values, NULL);
}

gw_status gw_program_set_state(gw_program *program, size_t n, const double *values) {
    return move_numbers("program_set_state", program, n, NULL, values);
}

void *gw_program_elements(gw_program *program, size_t i, bool to_write) {
    if (!program || i >= program->plan->n_states) return NULL;
    const gw_port *port = &gw_state_ports(program->plan)[i];
    if (to_write && !port->is_updated && program->attachment.graph) return NULL;
    gw_join_graph(program, to_write);
    return state_of_port(program, port);
}

static bool holds_leaf(gw_graph *graph, const gw_port *port) {
    const gw_node leaf = {graph, port->index, port->stamp};
    return gw_is_live(leaf) && gw_ops[gw_op_of(leaf)].method == GW_BY_LEAF &&
           gw_size(leaf) == port->size;
}

static gw_status check_state_leaves(const char *caller, gw_program *program, gw_graph *graph) {
    if (!program)
        return gw_failed_status(
            gw_fail(graph, GW_ERROR_HANDLE, "%s: the program is NULL", caller).graph);
    const gw_plan *plan = program->plan;
    bool holds = graph && (uintptr_t)graph == plan->graph &&
                 graph->options.type == plan->kernels->type &&
                 gw_check_outside_draft(caller, graph);
    for (size_t i = 0; holds && i < plan->n_states; i++)
        holds = holds_leaf(graph, &gw_state_ports(plan)[i]);
    if (holds) return GW_OK;
    gw_program_fail(program, GW_ERROR_HANDLE,
                    "%s: the graph does not hold the program's leaves; either it is another graph, "
                    "or a rewind or reset dropped them",
                    caller);
    gw_fail(graph, GW_ERROR_HANDLE, "%s", program->failure.message);
    return GW_ERROR_HANDLE;
}

static void store_leaf(const gw_program *program, gw_graph *graph, const gw_port *port) {
    /* Out of memory, the gradients give way: they may share the leaf's buffer. */
    if (!gw_begin_write(graph, port->index, false)) {
        gw_drop_held(graph, &graph->gradients.tensors);
        gw_drop_held(graph, &graph->gradients.old);
        graph->gradients.skipped_data = false;
        gw_set_gradient_state(graph, GW_GRADIENTS_NONE);
    }
    const gw_numbers leaf = gw_numbers_at(graph, port->index);
    gw_convert(leaf.type, leaf.data, graph->options.type, state_of_port(program, port), port->size);
    gw_outdate(graph, port->index);
}

static void fetch_leaf(gw_program *program, const gw_graph *graph, const gw_port *port) {
    const gw_numbers leaf = gw_numbers_at(graph, port->index);
    gw_convert(graph->options.type, state_of_port(program, port), leaf.type, leaf.data, port->size);
}

gw_status gw_program_store(gw_program *program, gw_graph *graph) {
    const gw_status status = check_state_leaves("program_store", program, graph);
    if (status != GW_OK) return status;
    gw_catch_up(graph);
    for (size_t i = 0; i < program->plan->n_states; i++)
        store_leaf(program, graph, &gw_state_ports(program->plan)[i]);
    return GW_OK;
}

gw_status gw_program_fetch(gw_program *program, gw_graph *graph) {
    const gw_status status = check_state_leaves("program_fetch", program, graph);
    if (status != GW_OK) return status;
    gw_catch_up(graph);
    for (size_t i = 0; i < program->plan->n_states; i++)
        fetch_leaf(program, graph, &gw_state_ports(program->plan)[i]);
    return GW_OK;
}

static bool program_changes_leaf(const gw_attachment *self, size_t leaf) {
    const gw_plan *plan = ((const gw_program *)self)->plan;
    for (size_t i = 0; i < plan->n_states; i++)
        if (gw_state_ports(plan)[i].index == leaf) return gw_state_ports(plan)[i].is_updated;
    return false;
}

static void store_attached_state(gw_attachment *self) {
    const gw_program *program = (gw_program *)self;
    const bool saw_all = self->seen_writes == self->graph->writes;
    for (size_t i = 0; i < program->plan->n_states; i++) {
        const gw_port *port = &gw_state_ports(program->plan)[i];
        if (port->is_updated && holds_leaf(self->graph, port))
            store_leaf(program, self->graph, port);
    }
    if (saw_all) self->seen_writes = self->graph->writes;
}

void gw_join_graph(gw_program *program, bool changes) {
    gw_attachment *self = &program->attachment;
    gw_graph *graph = self->graph;
    if (!graph) return;
    const bool is_ahead = graph->ahead == self;
    if (!is_ahead) gw_catch_up(graph);
    for (size_t i = 0; self->seen_writes != graph->writes && i < program->plan->n_states; i++) {
        const gw_port *port = &gw_state_ports(program->plan)[i];
        if ((is_ahead && port->is_updated) || !holds_leaf(graph, port)) continue;
        const gw_tensor_record *tensor = gw_tensor_record_at(graph, port->index);
        if (!tensor || tensor->revision > self->seen_writes) fetch_leaf(program, graph, port);
    }
    self->seen_writes = graph->writes;
    if (changes) graph->ahead = self;
}

gw_status gw_program_attach(gw_program *program, gw_graph *graph) {
    if (!program && !graph) return GW_ERROR_HANDLE;
    const gw_status status = graph ? gw_program_fetch(program, graph) : GW_OK;
    if (status != GW_OK || !program) return status;
    gw_attachment *self = &program->attachment;
    if (self->graph) {
        gw_attachment **link = &self->graph->attachments;
        while (*link != self) link = &(*link)->next;
        *link = self->next;
        if (self->graph->ahead == self) self->graph->ahead = NULL;
    }
    *self = (gw_attachment){graph, graph ? graph->attachments : NULL, program_changes_leaf,
                            store_attached_state, graph ? graph->writes : 0};
    if (graph) graph->attachments = self;
    return GW_OK;
}
