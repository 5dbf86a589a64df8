/* A program: a shared plan, and the memory that one thread runs it in. */
#ifndef GW_COMPILE_PROGRAM_H
#define GW_COMPILE_PROGRAM_H

#include "compile/plan.h"

/* A step with its shapes worked out for a number of rows, and its arrays found. */
typedef struct {
    gw_operation operation;
    gw_call call;
    gw_product_plan product;
    gw_reduction reduction;
    gw_map map;
    bool touches_ports;
} gw_bound_step;

struct gw_program {
    gw_attachment attachment; /* first, so that a pointer to it is a pointer to the whole */
    gw_plan *plan;
    gw_failure failure;
    gw_workers workers;
    char *block;

    /* All within the block. The scalar engines' slots begin with the state. */
    char *state, *buffers;
    char *staged_in, *staged_out; /* for arrays of the other type, or that are absent */
    char **ports;                 /* this step's arrays: the inputs, then the outputs */
    gw_bound_step *steps;
    gw_source *sources; /* these two run beside the plan's operands */
    gw_view *views;
    gw_view *row_views; /* NULL if the scalars do not run across rows */

    size_t bound_rows;
    gw_one_element row_count, one;
};

/* The caller fills its state. NULL when out of memory. */
gw_program *gw_program_of_plan(gw_plan *plan);

gw_status gw_program_fail(gw_program *program, gw_status status, const char *format, ...)
    GW_PRINTF(3, 4);

/* An attached program calls this before it reads its state, or `changes` it. */
void gw_join_graph(gw_program *program, bool changes);

/* Readies the tensor steps for a batch of that many rows. */
void gw_bind_steps(gw_program *program, size_t rows);
gw_needs gw_bound_needs(const gw_program *program);

/* Runs the tensor steps once, on `ports`. If `more_to_come`, they may leave work for the next. */
gw_status gw_run_steps(gw_program *program, bool more_to_come);

/* Runs the scalar code once, on flat arrays, in memory that begins with the state. */
void gw_run_scalars(const gw_plan *plan, const void *in, void *out, char *memory);
size_t gw_scalar_memory_bytes(const gw_plan *plan);

/* For many rows: the steps whose arrays are staged at once, and what the workers must have. */
size_t gw_staged_steps(const gw_plan *plan);
bool gw_runs_across_rows(const gw_plan *plan);
gw_needs gw_needs_for_rows(const gw_program *program);

static inline gw_float_mode gw_enter_program(const gw_plan *plan) {
    if (!plan->flushes) return 0;
    const gw_float_mode previous = gw_get_float_mode();
    gw_set_float_mode(previous | GW_FLUSH_DENORMALS);
    return previous;
}

static inline void gw_leave_program(const gw_plan *plan, gw_float_mode previous) {
    if (plan->flushes) gw_set_float_mode(previous);
}

#endif
