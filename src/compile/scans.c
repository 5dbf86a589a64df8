/* Loops in programs. A body is a program of its own, with the carries as its state. Its inputs and
 * outputs point into the loop's arrays, and move on with each turn. */
#include <string.h>

#include "compile/program.h"
#include "graph/scan.h"

static void append_step_operand(const gw_ir *ir, gw_tensor_plan *plan, uint32_t array) {
    if (GW_IR_ROOM(ir, plan->operands, plan->n_operands, plan->operand_capacity))
        plan->operands[plan->n_operands++] = array;
}

/* For the last value of a carry that nothing reads. */
static uint32_t spare_array_like(const gw_ir *ir, gw_tensor_plan *plan, uint32_t like) {
    if (!GW_IR_ROOM(ir, plan->arrays, plan->n_arrays, plan->array_capacity)) return like;
    const uint32_t array = (uint32_t)plan->n_arrays++;
    plan->arrays[array] = (gw_plan_array){plan->arrays[like].shape, array, .value = GW_NONE};
    return array;
}

/* The loop's step takes over the arrays of its results' steps. Lists the nodes that it collects. */
static size_t adopt_results(const gw_ir *ir, gw_tensor_plan *plan, gw_step *step,
                            const gw_scan_info *info, gw_node *collect) {
    const size_t old = step->first_operand, n = step->n_sources;
    const uint32_t own = plan->operands[old + n];
    step->first_operand = plan->n_operands;
    for (size_t k = 0; k < n + info->n_carries; k++)
        append_step_operand(ir, plan, k < n ? plan->operands[old + k] : GW_NONE);
    size_t n_collected = 0;
    for (const gw_step *result = step; result < plan->steps + plan->n_steps && gw_ir_ok(ir);
         result++) {
        const gw_operation *operation = &result->operation;
        if (!gw_is_scan_result(operation->op) || plan->operands[result->first_operand] != own)
            continue;
        const uint32_t array = plan->operands[result->first_operand + 1];
        if (operation->op == GW_OP_SCAN_LAST) {
            plan->operands[step->first_operand + n + operation->begin] = array;
        } else {
            collect[n_collected++] = gw_handle(info->body, operation->begin);
            append_step_operand(ir, plan, array);
        }
    }
    for (size_t k = 0; k < info->n_carries && gw_ir_ok(ir); k++) {
        uint32_t *last = &plan->operands[step->first_operand + n + k];
        if (*last == GW_NONE) *last = spare_array_like(ir, plan, plan->operands[old + k]);
    }
    append_step_operand(ir, plan, own);
    step->n_outputs = info->n_carries + n_collected + 1;
    return n_collected;
}

/* An operand that is a number is frozen in the body too, and an unused leaf keeps its place. */
static gw_node input_of_body(const gw_ir *ir, const gw_plan_array *operand, gw_node leaf) {
    if (operand->value == GW_NONE || ir->values[operand->value].kind != GW_IR_NUMBER) return leaf;
    leaf.graph->tape.values[leaf.index] = ir->values[operand->value].number;
    return gw_const(leaf.graph, 0);
}

static gw_scan_plan plan_scan(const gw_ir *ir, gw_plan *whole, gw_step *step) {
    gw_tensor_plan *plan = &whole->tensors;
    const gw_scan_info info = gw_scan_inspect(gw_handle(ir->graph, step->operation.begin));
    const size_t n = info.n_carries, n_in = info.n_leaves - n, count = info.body->tape.count;
    gw_scan_plan scan = {NULL, info.turns, info.n_sequences, info.reverse,
                         .ends_early = info.until.graph != NULL};
    for (size_t i = 0; i < info.body->n_shapes; i++) scan.has_rows |= info.body->shapes[i].batch;
    gw_node *in = gw_ir_allocate(ir, n_in + plan->n_steps + 1, sizeof *in);
    gw_update *updates = gw_ir_allocate(ir, n, sizeof *updates);
    if (in && updates) {
        for (size_t k = 0; k < n; k++) updates[k] = (gw_update){info.leaves[k], info.nexts[k]};
        for (size_t k = 0; k < n_in; k++)
            in[k] = input_of_body(ir, &plan->arrays[plan->operands[step->first_operand + n + k]],
                                  info.leaves[n + k]);
        gw_node *out = in + n_in;
        size_t n_out = adopt_results(ir, plan, step, &info, out);
        if (scan.ends_early) out[n_out++] = info.until;
        if (gw_ir_ok(ir) && info.body->failure.status == GW_OK)
            scan.body =
                gw_make_plan(n_in, in, n_out, out,
                             &(gw_compile_options){n, updates, .without = ir->without}, whole);
        gw_truncate(info.body, count);
        gw_raise_body_error(info.body, ir->graph);
    }
    gw_release(ir->allocator, in);
    gw_release(ir->allocator, updates);
    return scan;
}

void gw_plan_scans(const gw_ir *ir, gw_plan *whole) {
    gw_tensor_plan *plan = &whole->tensors;
    size_t count = 0, kept = 0;
    for (size_t s = 0; s < plan->n_steps; s++) count += plan->steps[s].operation.op == GW_OP_SCAN;
    if (count == 0 || !(whole->scans = gw_ir_allocate(ir, count, sizeof *whole->scans))) return;
    for (gw_step *step = plan->steps; step < plan->steps + plan->n_steps && gw_ir_ok(ir); step++) {
        if (step->operation.op == GW_OP_SCAN) {
            whole->scans[whole->n_scans] = plan_scan(ir, whole, step);
            step->operation.begin = whole->n_scans++;
        }
        if (!gw_is_scan_result(step->operation.op)) plan->steps[kept++] = *step;
    }
    plan->n_steps = kept;
}

const char *gw_bind_scans(gw_program *program) {
    const gw_plan *plan = program->plan;
    const size_t rows = program->binding.rows;
    const char *culprit = NULL;
    for (size_t i = 0; i < plan->n_scans && !culprit; i++)
        culprit = gw_bind_steps(program->bodies[i], plan->scans[i].has_rows && rows != plan->rows
                                                        ? rows
                                                        : plan->scans[i].body->rows);
    return culprit;
}

/* One run of a loop. The body's `port_bytes` are what each port moves by. */
typedef struct {
    const gw_scan_plan *scan;
    gw_program *body;
    size_t count, n_collected;
} scan_run;

GW_ALWAYS_INLINE size_t turn_at(const scan_run *run, size_t i) {
    return run->scan->reverse ? run->count - 1 - i : i;
}

/* With a constant width, one element is one move. */
GW_ALWAYS_INLINE void move_port(char *to, const char *from, size_t bytes, size_t width) {
    if (bytes == width)
        memcpy(to, from, width);
    else
        memcpy(to, from, bytes);
}

/* Scalar code wants its inputs side by side, and its outputs too. Both engines return the number of
 * turns that ran, or SIZE_MAX if one failed. */
GW_ALWAYS_INLINE size_t take_scalar_turns(const scan_run run, gw_type type) {
    gw_program *body = run.body;
    const gw_plan *plan = body->plan;
    const size_t width = gw_type_width(type), n_sequences = run.scan->n_sequences;
    char *const in = body->staged_in, *const out = body->staged_out, *const state = body->state;
    char *const *from = body->starts, *const *to = from + plan->n_inputs;
    const size_t *from_bytes = body->port_bytes, *to_bytes = from_bytes + plan->n_inputs;
    gw_native_function *const native = plan->native.run;
    const bool ends_early = run.scan->ends_early;
    for (size_t p = n_sequences; p < plan->n_inputs; p++)
        memcpy(in + plan->ports[p].offset * width, from[p], plan->ports[p].size * width);
    for (size_t i = 0; i < run.count; i++) {
        const size_t t = turn_at(&run, i);
        char *at = in;
        for (size_t p = 0; p < n_sequences; at += from_bytes[p++])
            move_port(at, from[p] + t * from_bytes[p], from_bytes[p], width);
        if ((native ? native(in, out, state, body) : gw_run_scalars(body, in, out, state)) != GW_OK)
            return SIZE_MAX;
        at = out;
        for (size_t p = 0; p < run.n_collected; at += to_bytes[p++])
            move_port(to[p] + t * to_bytes[p], at, to_bytes[p], width);
        if (ends_early && gw_element(type, at, 0) != 0) return i + 1;
    }
    return run.count;
}

static size_t take_tensor_turns(const scan_run *run) {
    gw_program *body = run->body;
    const size_t n_ports = body->plan->n_inputs + body->plan->n_outputs;
    for (size_t i = 0; i < run->count; i++) {
        for (size_t p = 0; p < n_ports; p++)
            body->ports[p] = body->starts[p] + turn_at(run, i) * body->port_bytes[p];
        if (gw_run_steps(body, false) != GW_OK) return SIZE_MAX;
        if (run->scan->ends_early &&
            gw_element(body->plan->kernels->type, body->ports[n_ports - 1], 0) != 0)
            return i + 1;
    }
    return run->count;
}

size_t gw_size_of_operand(const gw_program *program, const gw_step *step, size_t i) {
    const uint32_t array = program->plan->tensors.operands[step->first_operand + i];
    return gw_extent_size(program->binding.arrays[array].shape);
}

gw_scan_port gw_port_of_scan(const gw_program *program, const gw_step *step, size_t p) {
    const gw_scan_plan *scan = &program->plan->scans[step->operation.begin];
    const size_t n = scan->body->n_states, n_in = scan->body->n_inputs,
                 operand = p < n_in ? n + p : step->n_sources + n + p - n_in;
    const bool moves = p < n_in ? p < scan->n_sequences : operand + 1 < gw_operand_count(step);
    return (gw_scan_port){operand,
                          moves ? gw_size_of_operand(program, step, operand) / scan->turns : 0};
}

gw_status gw_run_scan(gw_program *program, const gw_step *step) {
    const gw_scan_plan *scan = &program->plan->scans[step->operation.begin];
    gw_program *body = program->bodies[step->operation.begin];
    const gw_plan *plan = body->plan;
    const gw_view *views = program->binding.views + step->first_operand;
    const gw_type type = plan->kernels->type;
    const size_t width = gw_type_width(type);
    for (size_t p = 0; p < plan->n_inputs + plan->n_outputs; p++) {
        const gw_scan_port port = gw_port_of_scan(program, step, p);
        body->starts[p] = views[port.operand].data, body->port_bytes[p] = port.stride * width;
    }
    for (size_t k = 0; k < plan->n_states; k++)
        memcpy(body->state + gw_state_ports(plan)[k].offset * width, views[k].data,
               gw_size_of_operand(program, step, k) * width);
    body->workers = program->workers;
    const scan_run run = {
        scan, body,
        gw_turns_below(gw_element(type, views[step->n_sources - 1].data, 0), scan->turns),
        plan->n_outputs - scan->ends_early};
    const size_t taken = !plan->has_scalars || body->binding.rows != plan->rows
                             ? take_tensor_turns(&run)
                         : type == GW_FLOAT ? take_scalar_turns(run, GW_FLOAT)
                                            : take_scalar_turns(run, GW_DOUBLE);
    if (taken == SIZE_MAX) return (program->failure = body->failure).status;
    gw_set_element(type, views[gw_operand_count(step) - 1].data, 0, (double)taken);
    for (size_t p = plan->n_inputs; p < plan->n_inputs + run.n_collected; p++)
        memset(body->starts[p] + taken * body->port_bytes[p], 0,
               (scan->turns - taken) * body->port_bytes[p]);
    for (size_t k = 0; k < plan->n_states; k++)
        memcpy(views[step->n_sources + k].data,
               body->state + gw_state_ports(plan)[k].offset * width,
               gw_size_of_operand(program, step, k) * width);
    return GW_OK;
}
