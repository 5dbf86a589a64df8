/* Running scalar code over many rows: across them in vector lanes, or one after another. */
#include <string.h>

#include "compile/program.h"
#include "kernels/sizes.h"

enum {
    STAGED_ELEMENTS = 1024,
    FEWEST_STEPS_ACROSS_ROWS = 16, /* with fewer, vector lanes would stand empty */
    /* Each thread has its own copy of these, so a very large program runs one row at a time. */
    MOST_SLOTS_ACROSS_ROWS = 1 << 15,
    MOST_BYTES_FOR_A_THREAD = 1 << 24
};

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

static size_t staged_bytes(const gw_plan *plan, size_t size) {
    return gw_round_up(gw_staged_steps(plan) * size * gw_plan_width(plan), GW_ALIGNMENT);
}

typedef struct {
    gw_program *program;
    const gw_user_arrays *user;
    size_t steps, parts;
    size_t *done; /* is lowered by a step that fails, which a job of several parts never has */
} rows_job;

/* Scalar code reads and writes flat records, so the ports are interleaved a few steps at a time. */
static void run_row_by_row(const void *argument, size_t part, size_t thread) {
    const rows_job *job = argument;
    gw_program *program = job->program;
    const gw_plan *plan = program->plan;
    const gw_user_arrays *user = job->user;
    const gw_type type = plan->kernels->type;
    const size_t width = gw_plan_width(plan), most = gw_staged_steps(plan);
    char *memory = program->state, *in = program->staged_in, *out = program->staged_out;
    if (job->parts > 1) {
        memory = memcpy(gw_scratch_of(&program->workers, thread), memory,
                        gw_first_output_slot(plan) * width);
        in = memory + gw_scalar_memory_bytes(plan);
        out = in + staged_bytes(plan, plan->in_size);
    }
    size_t end = job->steps * (part + 1) / job->parts;
    for (size_t first = job->steps * part / job->parts; first < end; first += most) {
        const size_t steps = gw_smaller(end - first, most);
        for (size_t i = 0; i < plan->n_inputs; i++)
            copy_steps(
                (step_array){type, in + plan->ports[i].offset * width, plan->in_size},
                (step_array){user->type, gw_user_array(plan, user, i, first), plan->ports[i].size},
                plan->ports[i].size, steps);
        size_t ran = 0;
        while (ran < steps && gw_run_scalars(program, in + ran * plan->in_size * width,
                                             out + ran * plan->out_size * width, memory) == GW_OK)
            ran++;
        if (ran < steps) *job->done = end = first + ran;
        for (size_t i = plan->n_inputs; i < plan->n_inputs + plan->n_outputs; i++) {
            const step_array to = {user->type, gw_user_array(plan, user, i, first),
                                   plan->ports[i].size};
            if (to.data)
                copy_steps(to,
                           (step_array){type, out + plan->ports[i].offset * width, plan->out_size},
                           to.stride, ran);
        }
    }
}

/* A call may fail, and a user's callback may not expect threads. */
static bool has_independent_rows(const gw_plan *plan) {
    return plan->has_scalars && !plan->updates && plan->scalars.n_calls == 0 &&
           gw_scalar_memory_bytes(plan) <= MOST_BYTES_FOR_A_THREAD;
}

bool gw_runs_across_rows(const gw_plan *plan) {
    /* Native code that fills its lanes within one row has nothing to gain. */
    const bool lanes_are_full =
        plan->native.run && plan->native.instructions < plan->scalars.n_code / 2;
    return has_independent_rows(plan) && plan->scalars.n_code > 0 &&
           plan->scalars.n_slots <= MOST_SLOTS_ACROSS_ROWS && !lanes_are_full;
}

static gw_loop loop_across_rows(const gw_program *program, size_t steps) {
    const gw_plan *plan = program->plan;
    return (gw_loop){2,
                     {steps, 1},
                     gw_first_output_slot(plan),
                     plan->out_size,
                     0,
                     plan->scalars.n_slots,
                     plan->scalars.n_code,
                     program->row_views,
                     .code = plan->scalars.code};
}

/* Each slot of the scalar code holds a vector of steps. False if some array is absent. */
static bool run_across_rows(gw_program *program, const gw_user_arrays *user, size_t steps) {
    const gw_plan *plan = program->plan;
    const gw_loop loop = loop_across_rows(program, steps);
    for (size_t slot = 0; slot < loop.n_inputs; slot++)
        loop.views[slot] = (gw_view){.data = program->state + slot * gw_plan_width(plan)};
    for (size_t i = 0; i < plan->n_inputs + plan->n_outputs; i++) {
        const gw_port *port = &plan->ports[i];
        char *array = gw_user_array(plan, user, i, 0);
        if (!array) return false;
        gw_view *views =
            loop.views + (i < plan->n_inputs ? plan->state_span : loop.n_inputs) + port->offset;
        for (size_t e = 0; e < port->size; e++)
            views[e] = (gw_view){array + e * gw_plan_width(plan), {port->size}};
    }
    plan->kernels->loop(&loop, &program->workers);
    return true;
}

gw_needs gw_needs_for_rows(const gw_program *program) {
    const gw_plan *plan = program->plan;
    if (!has_independent_rows(plan)) return (gw_needs){0};
    const gw_needs by_rows = {0,
                              gw_scalar_memory_bytes(plan) + staged_bytes(plan, plan->in_size) +
                                  staged_bytes(plan, plan->out_size),
                              true};
    const gw_loop across = loop_across_rows(program, 1);
    return program->row_views ? gw_needs_of_both(by_rows, gw_loop_needs(&across)) : by_rows;
}

size_t gw_run_scalar_rows(gw_program *program, const gw_user_arrays *user, size_t steps) {
    const gw_plan *plan = program->plan;
    if (program->row_views && steps >= FEWEST_STEPS_ACROSS_ROWS && !user->in_place &&
        user->type == plan->kernels->type && run_across_rows(program, user, steps))
        return steps;
    size_t done = steps;
    rows_job job = {program, user, steps, 1, &done};
    if (program->workers.pool && steps > GW_THREADED_MAP_WORK / (plan->scalars.n_code + 1) &&
        has_independent_rows(plan))
        job.parts = gw_smaller(steps, 4 * gw_pool_threads(program->workers.pool));
    gw_pool_run(program->workers.pool, job.parts, run_row_by_row, &job);
    return done;
}
