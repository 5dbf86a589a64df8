/* Checks what is asked for, and runs the passes. */
#include <string.h>

#include "compile/program.h"
#include "compile/targets.h"
#include "graph/build.h"
#include "graph/changes.h"
#include "graph/evaluate.h"

typedef struct {
    gw_graph *graph;
    size_t n_in, n_out;
    const gw_node *in, *out;
    gw_compile_options options;
} compile_request;

static bool check_request(compile_request *request) {
    const gw_compile_options *options = &request->options;
    gw_graph **graph = &request->graph;
    /* An error should reach a graph, whichever list names one. */
    for (size_t i = 0; !*graph && request->out && i < request->n_out && i < GW_NO_INDEX; i++)
        *graph = request->out[i].graph;
    if (!*graph && options->n_updates && options->updates) *graph = options->updates[0].leaf.graph;
    if (!gw_check_nodes("compile", request->n_in, request->in, graph) ||
        !gw_check_nodes("compile", request->n_out, request->out, graph) ||
        !gw_check_outside_draft("compile", *graph))
        return false;
    for (size_t i = 0; i < request->n_in; i++) {
        const gw_op op = gw_op_of(request->in[i]);
        if (op == GW_OP_NUMBER || op == GW_OP_ROW_COUNT)
            gw_fail(*graph, GW_ERROR_ARGUMENT,
                    "compile: input %zu is a fixed number, which derivatives may have absorbed; "
                    "make it with gw_const or gw_var",
                    i);
    }
    if (options->n_updates && (!options->updates || options->n_updates >= GW_NO_INDEX)) {
        gw_fail(*graph, GW_ERROR_ARGUMENT, "compile: the list of updates is %s",
                options->updates ? "too long" : "NULL");
        return false;
    }
    for (size_t i = 0; i < options->n_updates; i++) {
        const gw_update update = options->updates[i];
        if (!gw_check_nodes("compile", 2, (gw_node[]){update.leaf, update.value}, graph) ||
            !gw_check_settable("compile", update.leaf))
            return false;
        if (!gw_extent_equal(gw_extent_of(update.leaf), gw_extent_of(update.value)))
            gw_fail_shapes("compile", update.leaf, update.value,
                           "differ, but an update must have the shape of its leaf");
    }
    if (request->n_out + options->n_updates == 0)
        gw_fail(*graph, GW_ERROR_ARGUMENT, "compile: a program needs an output or an update");
    return (*graph)->failure.status == GW_OK;
}

static gw_port port_of(gw_node node, size_t *offset) {
    const gw_port port = {*offset,
                          gw_size(node),
                          gw_is_batch_axis(gw_extent_of(node), 0) ? gw_extent_of(node).dims[0] : 0,
                          false,
                          node.index,
                          node.stamp};
    gw_count_elements(offset, port.size);
    return port;
}

static void lay_out_ports(const compile_request *request, gw_plan *plan, size_t *state_offsets) {
    gw_port *port = plan->ports;
    for (size_t i = 0; i < request->n_in; i++, port++) {
        *port = port_of(request->in[i], &plan->in_size);
        if (!plan->rows) plan->rows = port->rows;
    }
    for (size_t i = 0; i < request->n_out; i++) *port++ = port_of(request->out[i], &plan->out_size);
    const size_t line = GW_ALIGNMENT / gw_type_width(plan->kernels->type);
    for (size_t i = 0; i < plan->n_states; i++, port++) {
        const gw_update update = request->options.updates[i];
        if (gw_size(update.leaf) > 1) plan->state_span = gw_round_up(plan->state_span, line);
        *port = port_of(update.leaf, &plan->state_span);
        state_offsets[i] = port->offset;
        plan->state_size += port->size;
        plan->updates |= port->is_updated = update.leaf.index != update.value.index;
    }
    plan->state_span = gw_round_up(plan->state_span, line);
}

static void contract_and_prune(gw_ir *ir) {
    if (gw_ir_wants(ir, GW_PASS_CONTRACT) && gw_ir_ok(ir)) gw_contract(ir);
    gw_prune(ir);
}

static void plan_scalars(gw_ir *ir, gw_plan *plan) {
    contract_and_prune(ir);
    if (gw_ir_ok(ir)) gw_schedule_scalars(ir, plan);
    if (gw_ir_ok(ir) && gw_ir_wants(ir, GW_PASS_NATIVE)) gw_make_native(ir, plan);
}

/* Only the first axis of an input or output can be short. */
static const char *leaf_that_fixes_rows(const gw_ir *ir) {
    for (uint32_t value = 0; value < ir->count; value++) {
        const gw_ir_kind kind = ir->values[value].kind;
        const uint32_t batch = gw_ir_extent(ir, value).batch;
        if (batch && (kind == GW_IR_ARRAY || kind == GW_IR_STATE))
            return "a batch that is not an input";
        if (batch > 1 && kind == GW_IR_INPUT) return "an input whose rows are not its first axis";
    }
    for (size_t i = 0; i < ir->n_results; i++)
        if (gw_ir_extent(ir, ir->results[i].value).batch > !ir->results[i].is_state)
            return ir->results[i].is_state ? "an update"
                                           : "an output whose rows are not its first axis";
    return NULL;
}

static void unroll_steps(gw_ir *ir, gw_binding *binding, gw_plan *plan) {
    gw_ir scalars;
    gw_ir_begin(&scalars, ir->graph, ir->without, ir->rows);
    gw_unroll(ir, binding, &scalars);
    plan_scalars(&scalars, plan);
    gw_ir_free(&scalars);
    gw_bind(binding, plan->rows);
}

static void plan_tensors(gw_ir *ir, gw_plan *plan) {
    gw_prune(ir);
    if (!gw_ir_ok(ir)) return;
    if (plan->rows > 1 && !plan->is_body) plan->fixed_rows = leaf_that_fixes_rows(ir);
    bool has_scans = false;
    for (size_t i = 0; i < ir->n_calls; i++) {
        const gw_ir_call *call = &ir->calls[i];
        has_scans |= call->operation.op == GW_OP_SCAN;
        plan->can_fail |= gw_can_fail(call->operation.op);
        plan->most_sources = gw_larger(plan->most_sources, call->n_links);
    }
    const bool native = gw_ir_wants(ir, GW_PASS_NATIVE) && gw_has_emitter(plan->kernels->isa);
    const bool unrolls = gw_ir_wants(ir, GW_PASS_UNROLL) && !has_scans &&
                         plan->in_size + plan->state_span < INT32_MAX &&
                         gw_unrolling_pays(ir, native);
    contract_and_prune(ir);
    if (gw_ir_ok(ir)) gw_schedule_tensors(ir, plan);
    if (gw_ir_ok(ir) && has_scans) gw_plan_scans(ir, plan);
    char *memory = gw_ir_allocate(ir, gw_binding_bytes(plan), 1);
    if (!memory) return;
    gw_binding binding = gw_binding_in(plan, memory);
    gw_bind(&binding, plan->rows);
    if (unrolls) unroll_steps(ir, &binding, plan);
    if (unrolls && !plan->is_body && !ir->has_tensors && ir->n_calls == ir->n_checks) {
        plan->has_tensors = false;
        gw_free_tensor_plan(&plan->tensors, ir->allocator);
    } else {
        if (gw_ir_ok(ir) && gw_ir_wants(ir, GW_PASS_FUSE))
            gw_form_bands(ir, &binding, &plan->tensors);
        if (gw_ir_ok(ir)) gw_place_arrays(ir, &binding, &plan->tensors);
        if (gw_ir_ok(ir) && gw_ir_wants(ir, GW_PASS_FUSE) && !gw_bind(&binding, plan->rows))
            gw_defer_updates(&binding, &plan->tensors);
    }
    gw_release(ir->allocator, memory);
    if (gw_ir_ok(ir) && native && plan->has_tensors) gw_make_loop_passes(ir, plan);
}

/* A program outlives its graph. */
static void copy_labels(gw_ir *ir, gw_plan *plan) {
    for (size_t i = 0; i < ir->n_calls && gw_ir_ok(ir); i++) {
        const char **label = &ir->calls[i].operation.label;
        if (!*label) continue;
        const size_t size = strlen(*label) + 1;
        char *copy = gw_arena_take(&plan->labels, ir->allocator, size, 1);
        if (copy)
            *label = memcpy(copy, *label, size);
        else
            gw_out_of_memory(ir->graph);
    }
}

static bool check_plan_size(const gw_ir *ir, const gw_plan *plan) {
    if (plan->in_size + plan->out_size + plan->state_span + plan->tensors.buffer_size >
        GW_MAX_ELEMENTS)
        gw_fail(ir->graph, GW_ERROR_LIMIT,
                "compile: the program's tensors have more than 2^%d elements in all",
                GW_ELEMENT_BITS);
    return gw_ir_ok(ir);
}

static void run_passes(const compile_request *request, gw_plan *plan) {
    gw_ir ir;
    gw_ir_begin(&ir, request->graph, request->options.without, 0);
    plan->ports =
        gw_ir_allocate(&ir, plan->n_inputs + plan->n_outputs + plan->n_states, sizeof(gw_port));
    size_t *state_offsets = gw_ir_allocate(&ir, plan->n_states, sizeof *state_offsets);
    plan->losses = gw_ir_allocate(&ir, plan->n_inputs, sizeof *plan->losses);
    if (gw_ir_ok(&ir)) lay_out_ports(request, plan, state_offsets);
    if (check_plan_size(&ir, plan)) {
        ir.rows = plan->rows;
        gw_lower(&ir, request->n_in, request->in, request->n_out, request->out, &request->options,
                 state_offsets, plan->losses);
        copy_labels(&ir, plan);
        for (size_t i = 0; i < plan->n_inputs; i++)
            plan->has_targets |= gw_limits_targets(plan->losses[i]);
        if (!plan->is_body && !ir.has_tensors && ir.n_calls == 0)
            plan_scalars(&ir, plan);
        else
            plan_tensors(&ir, plan);
        check_plan_size(&ir, plan);
    }
    gw_release(ir.allocator, state_offsets);
    gw_ir_free(&ir);
}

gw_plan *gw_make_plan(size_t n_in, const gw_node *in, size_t n_out, const gw_node *out,
                      const gw_compile_options *options, const gw_plan *outer) {
    gw_graph *graph = n_in ? in->graph : n_out ? out->graph : options->updates->leaf.graph;
    gw_plan *plan = gw_allocate(gw_allocator_of(graph), 1, sizeof *plan);
    if (!plan) return gw_out_of_memory(graph), NULL;
    *plan = (gw_plan){.users = 1,
                      .allocator = graph->options.allocator,
                      .kernels = graph->kernels,
                      .graph = (uintptr_t)graph,
                      .threads = options->threads ? options->threads : graph->options.threads,
                      .n_inputs = n_in,
                      .n_outputs = n_out,
                      .n_states = options->n_updates,
                      .rows = outer ? outer->rows : 0,
                      .is_body = outer != NULL};
    run_passes(&(compile_request){graph, n_in, n_out, in, out, *options}, plan);
    if (graph->failure.status == GW_OK) return plan;
    gw_plan_release(plan);
    return NULL;
}

static gw_program *compile_checked(const compile_request *request) {
    gw_graph *graph = request->graph;
    gw_plan *plan = gw_make_plan(request->n_in, request->in, request->n_out, request->out,
                                 &request->options, NULL);
    gw_program *program = plan ? gw_program_of_plan(plan) : NULL;
    gw_plan_release(plan);
    if (program)
        gw_program_fetch(program, graph);
    else
        gw_out_of_memory(graph);
    return program;
}

/* The updates that the graph declares follow those that were asked for. */
static bool list_all_updates(const compile_request *request, gw_update_list *list) {
    gw_graph *graph = request->graph;
    const size_t n = request->options.n_updates;
    if (n && !GW_RESERVE(gw_allocator_of(graph), list->items, list->capacity, n))
        return gw_out_of_memory(graph);
    for (; list->count < n; list->count++)
        list->items[list->count] = request->options.updates[list->count];
    return gw_add_declared_updates(graph, request->n_in, request->in, request->n_out, request->out,
                                   list);
}

gw_program *gw_compile_with(size_t n_in, const gw_node *in, size_t n_out, const gw_node *out,
                            const gw_compile_options *options) {
    compile_request request = {NULL, n_in, n_out,
                               in,   out,  options ? *options : (gw_compile_options){0}};
    if (!check_request(&request)) return NULL;
    gw_graph *graph = request.graph;
    gw_catch_up(graph);
    const size_t count = graph->tape.count;
    gw_update_list list = {0};
    const bool listed = list_all_updates(&request, &list);
    request.options.n_updates = list.count, request.options.updates = list.items;
    gw_program *program = listed ? compile_checked(&request) : NULL;
    gw_release(gw_allocator_of(graph), list.items);
    gw_truncate(graph, count);
    return program;
}

gw_program *gw_compile(size_t n_in, const gw_node *in, size_t n_out, const gw_node *out) {
    return gw_compile_with(n_in, in, n_out, out, NULL);
}
