/* A program: a shared plan, and the memory that one thread runs it in. */
#ifndef GW_COMPILE_PROGRAM_H
#define GW_COMPILE_PROGRAM_H

#include "compile/bind.h"
#include "compile/pace.h"

/* An operand that lies in one of the user's arrays, `offset` bytes into it. */
typedef struct {
    size_t operand, port, offset;
} gw_port_use;

/* The bytes of a port's array in a call of gw_run_rows. */
typedef struct {
    uintptr_t begin, end;
    size_t port;
} gw_array_span;

struct gw_program {
    gw_attachment attachment; /* first, so that a pointer to it is a pointer to the whole */
    gw_plan *plan;
    gw_failure failure;
    gw_workers workers;
    gw_pace pace;
    char *block;

    /* All within the block. The scalar engines' slots begin with the state. */
    char *state, *buffers;
    char *staged_in, *staged_out; /* for arrays of the other type, or that are absent */
    char **ports;                 /* this step's arrays: the inputs, then the outputs */
    gw_binding binding;
    gw_port_use *port_uses;
    size_t n_port_uses;
    gw_view *row_views; /* NULL if the scalars do not run across rows */
    gw_source *call_sources;
    gw_array_span *spans; /* one for each port, in the last call's order of addresses */

    gw_program **bodies; /* of its loops */
    /* Of a body: what it needs of the workers, and where each port lies in turn 0 and moves by. */
    gw_needs needs;
    char **starts;
    size_t *port_bytes;
};

/* The caller fills its state. NULL when out of memory. */
gw_program *gw_program_of_plan(gw_plan *plan);

gw_status gw_program_fail(gw_program *program, gw_status status, const char *format, ...)
    GW_PRINTF(3, 4);

/* An attached program calls this before it reads its state, or `changes` it. */
void gw_join_graph(gw_program *program, bool changes);

/* Readies the tensor steps for a batch of that many rows. Returns what rules that out, or NULL. */
const char *gw_bind_steps(gw_program *program, size_t rows);
gw_call gw_bound_call(const gw_program *program, const gw_step *step);
gw_needs gw_bound_needs(const gw_program *program);

/* Runs the tensor steps once, on `ports`. If `more_to_come`, they may leave work for the next. */
gw_status gw_run_steps(gw_program *program, bool more_to_come);
/* The same for a program that is no body, with or without its threads. */
gw_status gw_run_paced_steps(gw_program *program, bool more_to_come);

/* The same two for loops. */
const char *gw_bind_scans(gw_program *program);
gw_status gw_run_scan(gw_program *program, const gw_step *step);

/* Port p of a loop's body lies in this operand of the step, and moves by `stride` elements. */
typedef struct {
    size_t operand, stride;
} gw_scan_port;

gw_scan_port gw_port_of_scan(const gw_program *program, const gw_step *step, size_t p);
size_t gw_size_of_operand(const gw_program *program, const gw_step *step, size_t i);

/* Runs the scalar code once, on flat arrays, in memory that begins with the state. Code with calls
 * runs only in the program's own. A step that fails leaves the state as it was. */
gw_status gw_run_scalars(gw_program *program, const void *in, void *out, char *memory);
size_t gw_scalar_memory_bytes(const gw_plan *plan);
gw_needs gw_scalar_call_needs(gw_program *program);

/* Refuses the values of an input that its loss cannot take. */
gw_status gw_check_targets(const char *caller, gw_program *program, size_t input, gw_type type,
                           const void *values, size_t count);

/* The user's arrays of one call, one for each port. Only one of each pair is set. */
typedef struct {
    gw_type type;
    const double *const *in_double;
    const float *const *in_float;
    double *const *out_double;
    float *const *out_float;
    bool in_place; /* some output is an input's array */
} gw_user_arrays;

/* Port i, counting the outputs after the inputs, at a step. NULL for an output not wanted. */
static inline char *gw_user_array(const gw_plan *plan, const gw_user_arrays *user, size_t i,
                                  size_t step) {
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

/* Refuses arrays that are absent, that overlap or that hold bad targets, and sets `in_place`. */
gw_status gw_check_user_arrays(gw_program *program, gw_user_arrays *user, size_t steps,
                               size_t last_rows);

/* Returns how many steps ran. If that is fewer, the program holds the failure of the next. */
size_t gw_run_scalar_rows(gw_program *program, const gw_user_arrays *user, size_t steps);

/* For many rows: the steps whose arrays are staged at once, and what the workers must have. */
size_t gw_staged_steps(const gw_plan *plan);
bool gw_runs_across_rows(const gw_plan *plan);
gw_needs gw_needs_for_rows(const gw_program *program);

#endif
