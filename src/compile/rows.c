/* Running a program over many rows. */
#include "compile/program.h"
#include "kernels/sizes.h"

enum { MOST_PREFETCHED_BYTES = 16384 };

static gw_status run_tensor_step(gw_program *program, const gw_user_arrays *user, size_t step,
                                 size_t rows, bool more_to_come) {
    const gw_plan *plan = program->plan;
    const gw_type type = plan->kernels->type;
    const size_t n_ports = plan->n_inputs + plan->n_outputs;
    const bool stages_outputs = user->type != type || user->in_place;
    for (size_t i = 0; i < n_ports; i++) {
        char *array = program->ports[i] = gw_user_array(plan, user, i, step);
        /* Fresh rows come from far away. A small step has time to fetch the next one's. */
        const size_t bytes = plan->ports[i].size * gw_type_width(user->type);
        for (size_t at = 0;
             more_to_come && i < plan->n_inputs && bytes <= MOST_PREFETCHED_BYTES && at < bytes;
             at += GW_ALIGNMENT)
            __builtin_prefetch(array + bytes + at, 0, 2);
        if (array && (i < plan->n_inputs ? user->type == type : !stages_outputs)) continue;
        program->ports[i] = (i < plan->n_inputs ? program->staged_in : program->staged_out) +
                            plan->ports[i].offset * gw_plan_width(plan);
        if (i < plan->n_inputs)
            gw_convert(type, program->ports[i], user->type, array, gw_port_size(plan, i, rows));
    }
    if (program->binding.rows != rows) gw_bind_steps(program, rows);
    const gw_status status = gw_run_paced_steps(program, more_to_come);
    for (size_t i = plan->n_inputs; i < n_ports && stages_outputs && status == GW_OK; i++) {
        char *array = gw_user_array(plan, user, i, step);
        if (array)
            gw_convert(user->type, array, type, program->ports[i], gw_port_size(plan, i, rows));
    }
    return status;
}

static gw_status name_failed_rows(gw_program *program, size_t step, size_t rows) {
    const gw_failure cause = program->failure;
    const size_t batch = gw_larger(program->plan->rows, 1), first = step * batch,
                 last = gw_smaller(first + batch, rows) - 1;
    return first == last ? gw_program_fail(program, cause.status, "run_rows: row %zu: %s", first,
                                           cause.message)
                         : gw_program_fail(program, cause.status, "run_rows: rows %zu to %zu: %s",
                                           first, last, cause.message);
}

static gw_status run_user_rows(gw_program *program, size_t rows, gw_user_arrays *user) {
    if (!program) return GW_ERROR_HANDLE;
    const gw_plan *plan = program->plan;
    const size_t steps = plan->rows > 1 ? rows / plan->rows : rows,
                 rest = plan->rows > 1 ? rows % plan->rows : 0;
    if ((double)steps * (double)(plan->in_size + plan->out_size + 1) >
        (double)PTRDIFF_MAX / (double)GW_ALIGNMENT / GW_MAX_THREADS)
        return gw_program_fail(program, GW_ERROR_LIMIT, "run_rows: no array holds %zu rows", rows);
    const char *culprit =
        rest && program->binding.rows != rest ? gw_bind_steps(program, rest) : NULL;
    if (culprit)
        return gw_program_fail(program, GW_ERROR_SHAPE,
                               "run_rows: %zu rows are not a multiple of the batch of %zu, and a "
                               "shorter batch cannot run: "
                               "its length is fixed by %s",
                               rows, plan->rows, culprit);
    const gw_status status = rows ? gw_check_user_arrays(program, user, steps, rest) : GW_OK;
    if (status != GW_OK) return status;
    if (program->attachment.graph) gw_join_graph(program, plan->updates);
    size_t done = plan->has_scalars ? gw_run_scalar_rows(program, user, steps) : 0;
    while (!plan->has_scalars && done < steps &&
           run_tensor_step(program, user, done, plan->rows, done + 1 < steps) == GW_OK)
        done++;
    if (done < steps || (rest && run_tensor_step(program, user, steps, rest, false) != GW_OK))
        return name_failed_rows(program, done, rows);
    return GW_OK;
}

gw_status gw_run_rows(gw_program *program, size_t rows, const double *const *in,
                      double *const *out) {
    return run_user_rows(program, rows,
                         &(gw_user_arrays){GW_DOUBLE, .in_double = in, .out_double = out});
}

gw_status gw_run_rows_float(gw_program *program, size_t rows, const float *const *in,
                            float *const *out) {
    return run_user_rows(program, rows,
                         &(gw_user_arrays){GW_FLOAT, .in_float = in, .out_float = out});
}
