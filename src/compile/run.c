/* Running one step of a program, on flat arrays. */
#include <string.h>

#include "compile/program.h"

static gw_call bind_scalar_call(gw_program *program, const gw_scalar_call *call, const void *in) {
    const gw_plan *plan = program->plan;
    const size_t width = gw_plan_width(plan);
    for (size_t k = 0; k < call->n_arrays; k++) {
        const size_t slot = call->arrays[k].slot, input = slot - plan->state_span;
        char *data = in && input < plan->in_size ? (char *)in + input * width
                                                 : program->state + slot * width;
        program->call_sources[k] = (gw_source){data, &call->arrays[k].shape, NULL, 0};
    }
    return (gw_call){&call->operation, &call->shape, program->call_sources, call->n_arrays,
                     program->state + call->result_slot * width};
}

gw_needs gw_scalar_call_needs(gw_program *program) {
    const gw_plan *plan = program->plan;
    gw_needs needs = {0};
    for (size_t i = 0; i < plan->scalars.n_calls; i++) {
        const gw_call call = bind_scalar_call(program, &plan->scalars.calls[i], NULL);
        needs = gw_needs_of_both(needs, gw_routine_needs(&call, plan->kernels->type));
    }
    return needs;
}

gw_status gw_run_scalar_call(gw_program *program, uint32_t index, const void *in) {
    const gw_plan *plan = program->plan;
    const gw_call call = bind_scalar_call(program, &plan->scalars.calls[index], in);
    if (call.operation->op == GW_OP_BRANCH)
        gw_set_element(plan->kernels->type, call.result, 0, call.operation->constant == 0);
    program->failure.status = GW_OK;
    return gw_run_routine(&call, plan->kernels, &program->workers, &program->failure);
}

static gw_status interpret_call(gw_program *program, uint32_t index) {
    const gw_scalar_call *call = &program->plan->scalars.calls[index];
    if (call->is_direct) {
        const gw_custom_op *op = call->operation.custom;
        double *slots = (double *)program->state;
        slots[call->result_slot] = op->scalar(slots + call->arrays->slot, op->data);
        return GW_OK;
    }
    const bool passes = call->operation.op == GW_OP_BRANCH &&
                        gw_element(program->plan->kernels->type, program->state,
                                   call->result_slot) == call->operation.constant;
    return passes ? GW_OK : gw_run_scalar_call(program, index, NULL);
}

__attribute__((noinline)) static gw_status interpret_scalars(gw_program *program, const void *in,
                                                             void *out, char *memory) {
    const gw_plan *plan = program->plan;
    const gw_scalar_plan *scalars = &plan->scalars;
    const size_t width = gw_plan_width(plan);
    if (plan->in_size) memcpy(memory + plan->state_span * width, in, plan->in_size * width);
    size_t done = 0;
    for (uint32_t i = 0; i < scalars->n_calls; done = scalars->calls[i++].position) {
        plan->kernels->interpret(scalars->code + done, scalars->calls[i].position - done, memory);
        const gw_status status = interpret_call(program, i);
        if (status != GW_OK) return status;
    }
    plan->kernels->interpret(scalars->code + done, scalars->n_code - done, memory);
    if (plan->out_size)
        memcpy(out, memory + gw_first_output_slot(plan) * width, plan->out_size * width);
    return GW_OK;
}

gw_status gw_run_scalars(gw_program *program, const void *in, void *out, char *memory) {
    gw_native_function *native = program->plan->native.run;
    return native ? native(in, out, memory, program) : interpret_scalars(program, in, out, memory);
}

static gw_status run_flat(gw_program *program, const void *in, void *out) {
    const gw_plan *plan = program->plan;
    if (plan->has_scalars) return gw_run_scalars(program, in, out, program->state);
    if (program->binding.rows != plan->rows) gw_bind_steps(program, plan->rows);
    for (size_t i = 0; i < plan->n_inputs + plan->n_outputs; i++)
        program->ports[i] = (i < plan->n_inputs ? (char *)in : (char *)out) +
                            plan->ports[i].offset * gw_plan_width(plan);
    return gw_run_paced_steps(program, false);
}

__attribute__((noinline)) static gw_status run_staged(gw_program *program, const double *in,
                                                      double *out) {
    const gw_plan *plan = program->plan;
    if ((!in && plan->in_size) || (!out && plan->out_size))
        return gw_program_fail(program, GW_ERROR_ARGUMENT, "run: the array of %s is NULL",
                               out || !plan->out_size ? "inputs" : "outputs");
    for (size_t i = 0; plan->has_targets && i < plan->n_inputs; i++) {
        const gw_status status = gw_check_targets("run", program, i, GW_DOUBLE,
                                                  in + plan->ports[i].offset, plan->ports[i].size);
        if (status != GW_OK) return status;
    }
    if (program->attachment.graph) gw_join_graph(program, plan->updates);
    const gw_type type = plan->kernels->type;
    const bool overlap = (uintptr_t)in < (uintptr_t)out + plan->out_size * sizeof *out &&
                         (uintptr_t)out < (uintptr_t)in + plan->in_size * sizeof *in;
    const bool stage_in = plan->in_size && type != GW_DOUBLE,
               stage_out = plan->out_size && (type != GW_DOUBLE || overlap);
    if (stage_in) gw_convert(type, program->staged_in, GW_DOUBLE, in, plan->in_size);
    const gw_status status = run_flat(program, stage_in ? program->staged_in : (const void *)in,
                                      stage_out ? program->staged_out : (void *)out);
    if (stage_out && status == GW_OK)
        gw_convert(GW_DOUBLE, out, type, program->staged_out, plan->out_size);
    return status;
}

gw_status gw_run(gw_program *program, const double *in, double *out) {
    if (!program) return GW_ERROR_HANDLE;
    const gw_plan *plan = program->plan;
    const bool apart = in && out &&
                       ((uintptr_t)(in + plan->in_size) <= (uintptr_t)out ||
                        (uintptr_t)(out + plan->out_size) <= (uintptr_t)in);
    if (!apart || !plan->native.run || plan->has_targets || program->attachment.graph ||
        plan->kernels->type != GW_DOUBLE)
        return run_staged(program, in, out);
    return plan->native.run(in, out, program->state, program);
}
