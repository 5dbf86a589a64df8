/* Running a program over many rows, by the fastest way that fits. */
#include <string.h>

#include "compile/program.h"
#include "kernels/sizes.h"

enum {
    STAGED_ELEMENTS = 1024,
    MOST_PREFETCHED_BYTES = 16384,
    FEWEST_STEPS_ACROSS_ROWS = 16, /* with fewer, vector lanes would stand empty */
    /* Each thread has its own copy of these, so a very large program runs one row at a time. */
    MOST_SLOTS_ACROSS_ROWS = 1 << 15,
    MOST_BYTES_FOR_A_THREAD = 1 << 24
};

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

static gw_status run_tensor_step(gw_program *program, const user_arrays *user, size_t step,
                                 size_t rows, bool more_to_come) {
    const gw_plan *plan = program->plan;
    const gw_type type = plan->kernels->type;
    const size_t n_ports = plan->n_inputs + plan->n_outputs;
    for (size_t i = 0; i < n_ports; i++) {
        char *array = program->ports[i] = user_array(plan, user, i, step);
        /* Fresh rows come from far away. A small step has time to fetch the next one's. */
        const size_t bytes = plan->ports[i].size * gw_type_width(user->type);
        for (size_t at = 0;
             more_to_come && i < plan->n_inputs && bytes <= MOST_PREFETCHED_BYTES && at < bytes;
             at += GW_ALIGNMENT)
            __builtin_prefetch(array + bytes + at, 0, 2);
        if (array && user->type == type) continue;
        program->ports[i] = (i < plan->n_inputs ? program->staged_in : program->staged_out) +
                            plan->ports[i].offset * gw_plan_width(plan);
        if (i < plan->n_inputs)
            gw_convert(type, program->ports[i], user->type, array, gw_port_size(plan, i, rows));
    }
    if (program->bound_rows != rows) gw_bind_steps(program, rows);
    const gw_status status = gw_run_steps(program, more_to_come);
    for (size_t i = plan->n_inputs; i < n_ports && user->type != type && status == GW_OK; i++) {
        char *array = user_array(plan, user, i, step);
        if (array)
            gw_convert(user->type, array, type, program->ports[i], gw_port_size(plan, i, rows));
    }
    return status;
}

size_t gw_staged_steps(const gw_plan *plan) {
    const size_t size = plan->in_size + plan->out_size + 1,
                 n_ports = plan->n_inputs + plan->n_outputs;
    /* Where ports are single numbers, a cache line of each is worth taking at once. */
    return plan->has_scalars ? gw_larger(size < 2 * n_ports ? 8 : 1, STAGED_ELEMENTS / size) : 1;
}

/* One value for each step, `stride` elements apart. */
typedef struct {
    gw_type type;
    char *data;
    size_t stride;
} step_array;

GW_ALWAYS_INLINE void copy_few(gw_type to_type, step_array to, gw_type from_type, step_array from,
                               size_t size, size_t steps) {
    for (size_t i = 0; i < size; i++)
        for (size_t step = 0; step < steps; step++)
            gw_set_element(to_type, to.data, step * to.stride + i,
                           gw_element(from_type, from.data, step * from.stride + i));
}

static void copy_steps(step_array to, step_array from, size_t size, size_t steps) {
    const size_t to_step = to.stride * gw_type_width(to.type),
                 from_step = from.stride * gw_type_width(from.type);
    if (size >= 8)
        for (size_t step = 0; step < steps; step++)
            gw_convert(to.type, to.data + step * to_step, from.type, from.data + step * from_step,
                       size);
    else if (to.type != from.type)
        copy_few(to.type, to, from.type, from, size, steps);
    else if (to.type == GW_FLOAT)
        copy_few(GW_FLOAT, to, GW_FLOAT, from, size, steps);
    else
        copy_few(GW_DOUBLE, to, GW_DOUBLE, from, size, steps);
}

/* What one thread runs scalar code in. */
typedef struct {
    char *memory, *in, *out;
} scalar_space;

/* Scalar code reads and writes flat records, so the ports are interleaved a few steps at a time. */
static void run_scalar_steps(const gw_plan *plan, const user_arrays *user, scalar_space space,
                             size_t first, size_t end) {
    const size_t width = gw_plan_width(plan), most = gw_staged_steps(plan);
    const gw_type type = plan->kernels->type;
    for (; first < end; first += most) {
        const size_t steps = gw_smaller(end - first, most);
        for (size_t i = 0; i < plan->n_inputs; i++)
            copy_steps(
                (step_array){type, space.in + plan->ports[i].offset * width, plan->in_size},
                (step_array){user->type, user_array(plan, user, i, first), plan->ports[i].size},
                plan->ports[i].size, steps);
        for (size_t step = 0; step < steps; step++)
            gw_run_scalars(plan, space.in + step * plan->in_size * width,
                           space.out + step * plan->out_size * width, space.memory);
        for (size_t i = plan->n_inputs; i < plan->n_inputs + plan->n_outputs; i++) {
            const step_array to = {user->type, user_array(plan, user, i, first),
                                   plan->ports[i].size};
            if (to.data)
                copy_steps(
                    to,
                    (step_array){type, space.out + plan->ports[i].offset * width, plan->out_size},
                    to.stride, steps);
        }
    }
}

static size_t staged_bytes(const gw_plan *plan, size_t size) {
    return gw_round_up(gw_staged_steps(plan) * size * gw_plan_width(plan), GW_ALIGNMENT);
}

typedef struct {
    const gw_program *program;
    const user_arrays *user;
    size_t steps, parts;
} rows_job;

static void run_part_of_rows(const void *argument, size_t part, size_t thread) {
    const rows_job *job = argument;
    const gw_plan *plan = job->program->plan;
    char *memory = gw_scratch_of(&job->program->workers, thread),
         *in = memory + gw_scalar_memory_bytes(plan);
    memcpy(memory, job->program->state, gw_first_output_slot(plan) * gw_plan_width(plan));
    run_scalar_steps(plan, job->user,
                     (scalar_space){memory, in, in + staged_bytes(plan, plan->in_size)},
                     job->steps * part / job->parts, job->steps * (part + 1) / job->parts);
}

static bool has_independent_rows(const gw_plan *plan) {
    return plan->has_scalars && !plan->updates &&
           gw_scalar_memory_bytes(plan) <= MOST_BYTES_FOR_A_THREAD;
}

bool gw_runs_across_rows(const gw_plan *plan) {
    /* Native code that fills its lanes within one row has nothing to gain. */
    const bool lanes_are_full =
        plan->native.run && plan->native.instructions < plan->scalars.n_code / 2;
    return has_independent_rows(plan) && plan->scalars.n_code > 0 &&
           plan->scalars.n_slots <= MOST_SLOTS_ACROSS_ROWS && !lanes_are_full;
}

static gw_map map_across_rows(const gw_program *program, size_t steps) {
    const gw_plan *plan = program->plan;
    return (gw_map){{1, 1, 1, steps},      gw_first_output_slot(plan), plan->out_size,
                    plan->scalars.n_slots, plan->scalars.n_code,       program->row_views,
                    plan->scalars.code};
}

/* Each slot of the scalar code holds a vector of steps. False if some array is absent. */
static bool run_across_rows(gw_program *program, const user_arrays *user, size_t steps) {
    const gw_plan *plan = program->plan;
    const gw_map map = map_across_rows(program, steps);
    for (size_t slot = 0; slot < map.n_inputs; slot++)
        map.views[slot] = (gw_view){.data = program->state + slot * gw_plan_width(plan)};
    for (size_t i = 0; i < plan->n_inputs + plan->n_outputs; i++) {
        const gw_port *port = &plan->ports[i];
        char *array = user_array(plan, user, i, 0);
        if (!array) return false;
        gw_view *views =
            map.views + (i < plan->n_inputs ? plan->state_span : map.n_inputs) + port->offset;
        for (size_t e = 0; e < port->size; e++)
            views[e] = (gw_view){array + e * gw_plan_width(plan), {0, 0, 0, port->size}};
    }
    plan->kernels->map(&map, &program->workers);
    return true;
}

gw_needs gw_needs_for_rows(const gw_program *program) {
    const gw_plan *plan = program->plan;
    if (!has_independent_rows(plan)) return (gw_needs){0};
    const gw_needs by_rows = {0,
                              gw_scalar_memory_bytes(plan) + staged_bytes(plan, plan->in_size) +
                                  staged_bytes(plan, plan->out_size),
                              true};
    const gw_map across = map_across_rows(program, 1);
    return program->row_views ? gw_needs_of_both(by_rows, gw_map_needs(&across)) : by_rows;
}

static void run_scalar_rows(gw_program *program, const user_arrays *user, size_t steps) {
    const gw_plan *plan = program->plan;
    if (program->row_views && steps >= FEWEST_STEPS_ACROSS_ROWS &&
        user->type == plan->kernels->type && run_across_rows(program, user, steps))
        return;
    if (has_independent_rows(plan) && program->workers.pool && steps > 1 &&
        steps > GW_THREADED_MAP_WORK / (plan->scalars.n_code + 1)) {
        const rows_job job = {program, user, steps,
                              gw_smaller(steps, 4 * gw_pool_threads(program->workers.pool))};
        gw_pool_run(program->workers.pool, job.parts, run_part_of_rows, &job);
    } else {
        run_scalar_steps(plan, user,
                         (scalar_space){program->state, program->staged_in, program->staged_out}, 0,
                         steps);
    }
}

static gw_status run_user_rows(gw_program *program, size_t rows, const user_arrays *user) {
    if (!program) return GW_ERROR_HANDLE;
    const gw_plan *plan = program->plan;
    const size_t steps = plan->rows > 1 ? rows / plan->rows : rows,
                 rest = plan->rows > 1 ? rows % plan->rows : 0;
    if ((double)steps * (double)(plan->in_size + plan->out_size + 1) >
        (double)PTRDIFF_MAX / (double)GW_ALIGNMENT / GW_MAX_THREADS)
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
    if (program->attachment.graph) gw_join_graph(program, plan->updates);
    const gw_float_mode mode = gw_enter_program(plan);
    gw_status status = GW_OK;
    if (plan->has_scalars) run_scalar_rows(program, user, steps);
    for (size_t step = 0; !plan->has_scalars && step < steps && status == GW_OK; step++)
        status = run_tensor_step(program, user, step, plan->rows, step + 1 < steps);
    if (rest && status == GW_OK) status = run_tensor_step(program, user, steps, rest, false);
    gw_leave_program(plan, mode);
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
