/* Programs: a copy of part of a graph, made to run many times. */
#ifndef GRADWEAVE_PROGRAM_H
#define GRADWEAVE_PROGRAM_H

#include <stdio.h>

#include <gradweave/graph.h>

GW_BEGIN_DECLS

typedef struct gw_program gw_program;

/* Makes `leaf` part of the program's state, and leaf ← value after each step. Outputs and all
 * updates see the old state. With the leaf as its own value, only the caller changes it. */
typedef struct gw_update {
    gw_node leaf, value;
} gw_update;

typedef enum gw_pass {
    GW_PASS_FOLD = 1,      /* computes what is constant, and drops steps that change nothing */
    GW_PASS_SHARE = 2,     /* computes equal expressions once */
    GW_PASS_FUSE = 4,      /* joins elementwise ops with each other and with products */
    GW_PASS_PLACE = 8,     /* reuses buffers whose values are dead */
    GW_PASS_UNROLL = 16,   /* turns tiny tensors into scalars */
    GW_PASS_LANES = 32,    /* runs like scalars together in vector lanes */
    GW_PASS_NATIVE = 64,   /* makes machine code, where the interpreter would run */
    GW_PASS_CONTRACT = 128 /* joins a multiply and an add into one rounding */
} gw_pass;

typedef struct gw_compile_options {
    size_t n_updates;
    const gw_update *updates;
    size_t threads;   /* at most; 0 follows the graph */
    unsigned without; /* gw_pass flags to leave out */
} gw_compile_options;

/* Leaves that are neither inputs nor state are frozen at their current values. A gw_number cannot
 * be an input. On failure the result is NULL and the graph holds the reason. A graph that holds an
 * error refuses. */
gw_program *gw_compile(size_t n_in, const gw_node *in, size_t n_out, const gw_node *out);
gw_program *gw_compile_with(size_t n_in, const gw_node *in, size_t n_out, const gw_node *out,
                            const gw_compile_options *options);

/* A program for another thread, with its own copy of the state. NULL when out of memory. */
gw_program *gw_program_clone(const gw_program *program);
void gw_program_free(gw_program *program);

/* One step. `in` and `out` hold the elements of the inputs and outputs in the order given.
 * A step that fails, on a recorded branch or a bad index, changes no state. */
gw_status gw_run(gw_program *program, const double *in, double *out);

/* Many steps, with one array for each input and output; an output's may be NULL.
 * With gw_batch inputs, a step takes as many rows as they were built with, and the last takes
 * the rest. Arrays whose first axis is the batch hold `rows` rows; any other holds one value for
 * each step. Without batch inputs, each row is a step.
 * An output may have the array of an input of the same size; other overlaps are refused.
 * If a step fails, those before it are kept, and the error names its row. */
gw_status gw_run_rows(gw_program *program, size_t rows, const double *const *in,
                      double *const *out);
gw_status gw_run_rows_float(gw_program *program, size_t rows, const float *const *in,
                            float *const *out);

/* Why the last failed call on the program failed; NULL if none has. */
const char *gw_program_error(const gw_program *program);

typedef struct gw_program_info {
    gw_type type;
    size_t in_size, out_size, state_size; /* in elements */
    size_t batch_rows;                    /* 0 without batch inputs */
    size_t instructions;
    size_t threads;
    bool native;
} gw_program_info;

gw_program_info gw_program_inspect(const gw_program *program);

/* The state as numbers, in the order of the updates; n is state_size. */
gw_status gw_program_state(gw_program *program, size_t n, double *values);
gw_status gw_program_set_state(gw_program *program, size_t n, const double *values);

/* The elements of update i's leaf where the program keeps them, in its type; NULL if there is no
 * such update. They are current until the next use of the program or of its graph. With `to_write`
 * you may change them, and an attached graph takes that as a step; so a leaf that no step changes
 * then gives NULL. */
void *gw_program_elements(gw_program *program, size_t i, bool to_write);

/* The state to and from its leaves, in the graph that the program was compiled from. */
gw_status gw_program_store(gw_program *program, gw_graph *graph);
gw_status gw_program_fetch(gw_program *program, gw_graph *graph);

/* Makes the state and its leaves one. From now on a run sees what was written to those leaves, and
 * the graph shows the program's steps; values are copied only when the other side needs them.
 * The two then serve one thread at a time. Freeing the program stores its state. A NULL graph
 * detaches the program, and the graph never gets the steps that it has not yet read. */
gw_status gw_program_attach(gw_program *program, gw_graph *graph);

/* Lists the instructions. */
gw_status gw_program_print(gw_program *program, FILE *stream);

typedef struct gw_c_options {
    const char *name; /* what the names in the source begin with; NULL is made from the path */
    size_t rows;      /* of a batch, that one call takes; 0 is one row */
    const char *declarations, *definitions; /* C of your own, for the header and for the source */
} gw_c_options;

/* In bytes. The machine code comes on top of `flash`. */
typedef struct gw_c_report {
    size_t flash;     /* the constants, and the state that a reset copies */
    size_t ram;       /* the struct NAME_memory: the state and the workspace */
    size_t arguments; /* the caller's arrays `in` and `out` */
} gw_c_report;

/* Writes C99 that needs only libm and has no static variable, and beside a path that ends in .c,
 * its header. NAME_run acts as gw_run does, in a struct that the caller owns, and NAME_reset gives
 * that struct the program's current state. The report may be NULL. */
gw_status gw_program_export(gw_program *program, const char *path, const gw_c_options *options,
                            gw_c_report *report);

/* The same source for a full batch, with `void name(const T *in, T *out)` added, which keeps the
 * struct in static memory. T is the graph's type. */
gw_status gw_program_write_c(gw_program *program, const char *name, FILE *stream);

GW_END_DECLS

#endif
