/* Running one step of a program, on flat arrays. */
#include <string.h>

#include "compile/program.h"

void gw_run_scalars(const gw_plan *plan, const void *in, void *out, char *memory) {
    if (plan->native.run) {
        plan->native.run(in, out, memory);
        return;
    }
    const size_t width = gw_plan_width(plan);
    if (plan->in_size) memcpy(memory + plan->state_span * width, in, plan->in_size * width);
    plan->kernels->interpret(plan->scalars.code, plan->scalars.n_code, memory);
    if (plan->out_size)
        memcpy(out, memory + gw_first_output_slot(plan) * width, plan->out_size * width);
}

static gw_status run_flat(gw_program *program, const void *in, void *out) {
    const gw_plan *plan = program->plan;
    if (plan->has_scalars) {
        gw_run_scalars(plan, in, out, program->state);
        return GW_OK;
    }
    if (program->bound_rows != plan->rows) gw_bind_steps(program, plan->rows);
    for (size_t i = 0; i < plan->n_inputs + plan->n_outputs; i++)
        program->ports[i] = (i < plan->n_inputs ? (char *)in : (char *)out) +
                            plan->ports[i].offset * gw_plan_width(plan);
    return gw_run_steps(program, false);
}

__attribute__((noinline)) static gw_status run_staged(gw_program *program, const double *in,
                                                      double *out) {
    const gw_plan *plan = program->plan;
    if ((!in && plan->in_size) || (!out && plan->out_size))
        return gw_program_fail(program, GW_ERROR_ARGUMENT, "run: the array of %s is NULL",
                               out || !plan->out_size ? "inputs" : "outputs");
    if (program->attachment.graph) gw_join_graph(program, plan->updates);
    const gw_type type = plan->kernels->type;
    const bool overlap = (uintptr_t)in < (uintptr_t)out + plan->out_size * sizeof *out &&
                         (uintptr_t)out < (uintptr_t)in + plan->in_size * sizeof *in;
    const bool stage_in = plan->in_size && (type != GW_DOUBLE || overlap),
               stage_out = type != GW_DOUBLE;
    if (stage_in) gw_convert(type, program->staged_in, GW_DOUBLE, in, plan->in_size);
    const gw_float_mode mode = gw_enter_program(plan);
    const gw_status status = run_flat(program, stage_in ? program->staged_in : (const void *)in,
                                      stage_out ? program->staged_out : (void *)out);
    gw_leave_program(plan, mode);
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
    if (!apart || !plan->native.run || plan->flushes || program->attachment.graph ||
        plan->kernels->type != GW_DOUBLE)
        return run_staged(program, in, out);
    return plan->native.run(in, out, program->state);
}
