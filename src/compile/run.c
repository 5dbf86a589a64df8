/* Running a program: finds each step's arrays, and hands them to the fastest engine that fits. */
#include <string.h>

#include "compile/program.h"

/* Below this many rows, vector lanes across rows would stand empty. */
enum { FEWEST_ROWS_FOR_LANES = 16 };

static size_t element_width(const gw_plan *plan) { return gw_type_width(plan->kernels->type); }

static gw_float_mode enter_program(const gw_plan *plan) {
    if (!plan->flushes) return 0;
    const gw_float_mode previous = gw_get_float_mode();
    gw_set_float_mode(previous | GW_FLUSH_DENORMALS);
    return previous;
}

static void leave_program(const gw_plan *plan, gw_float_mode previous) {
    if (plan->flushes) gw_set_float_mode(previous);
}

/* Flat arrays of the program's type. */
static void run_scalars(gw_program *program, const void *in, void *out) {
    const gw_plan *plan = program->plan;
    if (plan->native.run) {
        plan->native.run(in, out, program->state);
        return;
    }
    const size_t width = element_width(plan);
    if (plan->in_size) memcpy(program->state + plan->state_span * width, in, plan->in_size * width);
    plan->kernels->interpret(plan->scalars.code, plan->scalars.n_code, program->state);
    if (plan->out_size)
        memcpy(out, program->state + gw_first_output_slot(plan) * width, plan->out_size * width);
}

static gw_status run_flat(gw_program *program, const void *in, void *out) {
    const gw_plan *plan = program->plan;
    if (plan->has_scalars) {
        run_scalars(program, in, out);
        return GW_OK;
    }
    if (program->bound_rows != plan->rows) gw_bind_steps(program, plan->rows);
    for (size_t i = 0; i < plan->n_inputs + plan->n_outputs; i++)
        program->ports[i] = (i < plan->n_inputs ? (char *)in : (char *)out) +
                            plan->ports[i].offset * element_width(plan);
    return gw_run_steps(program);
}

static gw_status run_staged(gw_program *program, const double *in, double *out) {
    const gw_plan *plan = program->plan;
    if ((!in && plan->in_size) || (!out && plan->out_size))
        return gw_program_fail(program, GW_ERROR_ARGUMENT, "run: the array of %s is NULL",
                               out || !plan->out_size ? "inputs" : "outputs");
    const gw_type type = plan->kernels->type;
    const bool overlap = (uintptr_t)in < (uintptr_t)out + plan->out_size * sizeof *out &&
                         (uintptr_t)out < (uintptr_t)in + plan->in_size * sizeof *in;
    const bool stage_in = plan->in_size && (type != GW_DOUBLE || overlap),
               stage_out = type != GW_DOUBLE;
    if (stage_in) gw_convert(type, program->staged_in, GW_DOUBLE, in, plan->in_size);
    const gw_float_mode mode = enter_program(plan);
    const gw_status status = run_flat(program, stage_in ? program->staged_in : (const void *)in,
                                      stage_out ? program->staged_out : (void *)out);
    leave_program(plan, mode);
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
    if (!apart || !plan->native.run || plan->flushes || plan->kernels->type != GW_DOUBLE)
        return run_staged(program, in, out);
    plan->native.run(in, out, program->state);
    return GW_OK;
}

/* The user's arrays of one call, one for each port. Only one of each pair is set. */
typedef struct {
    gw_type type;
    const double *const *in_double;
    const float *const *in_float;
    double *const *out_double;
    float *const *out_float;
} user_arrays;

/* Port i, counting the outputs after the inputs, at a step. NULL for an output not wanted. */
static char *user_array(const gw_plan *plan, const user_arrays *user, size_t i, size_t step) {
    char *array = NULL;
    if (i < plan->n_inputs)
        array = user->in_float    ? (char *)user->in_float[i]
                : user->in_double ? (char *)user->in_double[i]
                                  : NULL;
    else if (user->out_float || user->out_double)
        array = user->out_float ? (char *)user->out_float[i - plan->n_inputs]
                                : (char *)user->out_double[i - plan->n_inputs];
    return array ? array + step * plan->ports[i].size * gw_type_width(user->type) : NULL;
}

static char *staged_array(const gw_program *program, size_t i) {
    const gw_plan *plan = program->plan;
    return (i < plan->n_inputs ? program->staged_in : program->staged_out) +
           plan->ports[i].offset * element_width(plan);
}

static gw_status run_one_step(gw_program *program, const user_arrays *user, size_t step,
                              size_t rows) {
    const gw_plan *plan = program->plan;
    const gw_type type = plan->kernels->type;
    const bool scalars = plan->has_scalars && rows == plan->rows,
               in_place = !scalars && user->type == type;
    const size_t n_ports = plan->n_inputs + plan->n_outputs;
    for (size_t i = 0; i < n_ports; i++) {
        char *array = user_array(plan, user, i, step);
        program->ports[i] = in_place && array ? array : staged_array(program, i);
        if (!in_place && i < plan->n_inputs)
            gw_convert(type, program->ports[i], user->type, array, gw_port_size(plan, i, rows));
    }
    if (scalars) {
        run_scalars(program, program->staged_in, program->staged_out);
    } else {
        if (program->bound_rows != rows) gw_bind_steps(program, rows);
        const gw_status status = gw_run_steps(program);
        if (status != GW_OK) return status;
    }
    for (size_t i = plan->n_inputs; i < n_ports && !in_place; i++) {
        char *array = user_array(plan, user, i, step);
        if (array)
            gw_convert(user->type, array, type, program->ports[i], gw_port_size(plan, i, rows));
    }
    return GW_OK;
}

gw_map gw_map_across_rows(const gw_program *program, size_t steps) {
    const gw_plan *plan = program->plan;
    return (gw_map){{1, 1, 1, steps},      gw_first_output_slot(plan), plan->out_size,
                    plan->scalars.n_slots, plan->scalars.n_code,       program->row_views,
                    plan->scalars.code};
}

/* Each slot of the scalar code holds a vector of steps. False if some array is absent. */
static bool run_across_rows(gw_program *program, const user_arrays *user, size_t steps) {
    const gw_plan *plan = program->plan;
    const gw_map map = gw_map_across_rows(program, steps);
    for (size_t slot = 0; slot < map.n_inputs; slot++)
        map.views[slot] = (gw_view){.data = program->state + slot * element_width(plan)};
    for (size_t i = 0; i < plan->n_inputs + plan->n_outputs; i++) {
        const gw_port *port = &plan->ports[i];
        char *array = user_array(plan, user, i, 0);
        if (!array) return false;
        gw_view *views =
            map.views + (i < plan->n_inputs ? plan->state_span : map.n_inputs) + port->offset;
        for (size_t e = 0; e < port->size; e++)
            views[e] = (gw_view){array + e * element_width(plan), {0, 0, 0, port->size}};
    }
    plan->kernels->map(&map, &program->workers);
    return true;
}

static gw_status run_user_rows(gw_program *program, size_t rows, const user_arrays *user) {
    if (!program) return GW_ERROR_HANDLE;
    const gw_plan *plan = program->plan;
    const size_t steps = plan->rows ? rows / plan->rows : rows,
                 rest = plan->rows ? rows % plan->rows : 0;
    if (steps > PTRDIFF_MAX / sizeof(double) / (plan->in_size + plan->out_size + 1))
        return gw_program_fail(program, GW_ERROR_LIMIT, "run_rows: no array holds %zu rows", rows);
    for (size_t i = 0; rows && i < plan->n_inputs; i++)
        if (!user_array(plan, user, i, 0))
            return gw_program_fail(program, GW_ERROR_ARGUMENT,
                                   "run_rows: the array of input %zu is NULL", i);
    if (rest && plan->fixed_rows)
        return gw_program_fail(program, GW_ERROR_SHAPE,
                               "run_rows: %zu rows are not a multiple of the batch of %zu, and a "
                               "shorter batch cannot run: "
                               "its length is fixed by %s",
                               rows, plan->rows, plan->fixed_rows);
    const gw_float_mode mode = enter_program(plan);
    const bool across = program->row_views && steps >= FEWEST_ROWS_FOR_LANES &&
                        user->type == plan->kernels->type && run_across_rows(program, user, steps);
    gw_status status = GW_OK;
    for (size_t step = 0; !across && step < steps && status == GW_OK; step++)
        status = run_one_step(program, user, step, plan->rows);
    if (rest && status == GW_OK) status = run_one_step(program, user, steps, rest);
    leave_program(plan, mode);
    return status;
}

gw_status gw_run_rows(gw_program *program, size_t rows, const double *const *in,
                      double *const *out) {
    return run_user_rows(program, rows,
                         &(user_arrays){GW_DOUBLE, .in_double = in, .out_double = out});
}

gw_status gw_run_rows_float(gw_program *program, size_t rows, const float *const *in,
                            float *const *out) {
    return run_user_rows(program, rows, &(user_arrays){GW_FLOAT, .in_float = in, .out_float = out});
}
