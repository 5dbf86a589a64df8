/* Programs: compiled copies of part of a graph, for running it many times. */
#ifndef GRADWEAVE_PROGRAM_H
#define GRADWEAVE_PROGRAM_H

#include <stdio.h>

#include <gradweave/graph.h>

GW_BEGIN_DECLS

typedef struct gw_program gw_program;

/* Makes `leaf` part of the program's state, and sets leaf ← value after each step. The outputs and
 * all updates are computed from the old state. {leaf, leaf} is state that only the caller
 * changes. */
typedef struct gw_update {
    gw_node leaf, value;
} gw_update;

typedef enum gw_pass {
    GW_PASS_FOLD = 1,      /* constant folding */
    GW_PASS_SHARE = 2,     /* common subexpression elimination */
    GW_PASS_FUSE = 4,      /* fuses elementwise ops into one loop, or into a matrix product */
    GW_PASS_PLACE = 8,     /* reuses buffers that are no longer needed */
    GW_PASS_UNROLL = 16,   /* turns tiny tensors into scalars */
    GW_PASS_LANES = 32,    /* uses SIMD for scalars that go through the same ops */
    GW_PASS_NATIVE = 64,   /* generates machine code */
    GW_PASS_CONTRACT = 128 /* turns a·b + c into a fused multiply-add */
} gw_pass;

typedef struct gw_compile_options {
    size_t n_updates;
    const gw_update *updates;
    size_t threads;   /* the most to use; default: the graph's */
    unsigned without; /* gw_pass flags to leave out */
} gw_compile_options;

/* Leaves that are neither inputs nor state become constants, with their current values. A gw_number
 * cannot be an input. On failure, or if the graph already holds an error, the result is NULL and
 * the graph holds the reason. */
gw_program *gw_compile(size_t n_in, const gw_node *in, size_t n_out, const gw_node *out);
gw_program *gw_compile_with(size_t n_in, const gw_node *in, size_t n_out, const gw_node *out,
                            const gw_compile_options *options);

/* A program for another thread, with its own copy of the state. NULL when out of memory. */
gw_program *gw_program_clone(const gw_program *program);
void gw_program_free(gw_program *program);

/* Runs one step. `in` and `out` hold the elements of the inputs and outputs, in the order given. A
 * step that fails, as on a bad index or a changed gw_branch, leaves the state as it was. */
gw_status gw_run(gw_program *program, const double *in, double *out);

/* Runs many steps, with one array for each input and output. Pass NULL for an unwanted output.
 * Without gw_batch inputs, each row is a step. With them, each step takes a batch of the size that
 * they were built with, and the last step takes the rest. An output that is not a batch, such as
 * the loss, gets one value for each step.
 * An output may overwrite an input of the same size. Any other overlap is an error.
 * If a step fails, the earlier ones are kept, and the error names its row. */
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

/* A pointer to the program's own copy of update i's leaf, as floats or doubles, or NULL if there is
 * no such update. The values are current until you next use the program or its graph.
 * To change them, pass `to_write`; an attached graph then sees the change. With `to_write`, the
 * result is NULL for a leaf that no step updates. */
void *gw_program_elements(gw_program *program, size_t i, bool to_write);

/* These copy the state to and from its leaves, in the graph that the program was compiled from. */
gw_status gw_program_store(gw_program *program, gw_graph *graph);
gw_status gw_program_fetch(gw_program *program, gw_graph *graph);

/* Keeps the state and its leaves in sync from now on: the program sees each leaf that you set, and
 * the graph shows each update. Values are copied only when needed. Only one thread at a time may
 * then use the two.
 * Freeing the program stores its state in the graph. Passing a NULL graph detaches it without
 * storing, so the graph misses any updates that it has not yet read. */
gw_status gw_program_attach(gw_program *program, gw_graph *graph);

/* Lists the instructions. */
gw_status gw_program_print(gw_program *program, FILE *stream);

typedef struct gw_c_options {
    const char *name; /* the prefix of the names in the source; default: from the path */
    size_t rows;      /* how many rows of a batch one call takes; default 1 */
    const char *declarations, *definitions; /* C of your own, for the header and for the source */
} gw_c_options;

/* Sizes in bytes. `flash` does not include the machine code. */
typedef struct gw_c_report {
    size_t flash;     /* the constants and the initial state */
    size_t ram;       /* the struct NAME_memory: the state and the workspace */
    size_t arguments; /* the caller's arrays `in` and `out` */
} gw_c_report;

/* Writes the program as C99 that needs only libm and has no static variables. If the path ends in
 * .c, it also writes a header. NAME_run acts as gw_run does, and works in a struct that the caller
 * owns. NAME_reset sets that struct to the state that the program has now. The report may be
 * NULL. */
gw_status gw_program_export(gw_program *program, const char *path, const gw_c_options *options,
                            gw_c_report *report);

/* Writes the same source for a full batch, and adds `void name(const T *in, T *out)`, which uses a
 * static struct. T is the graph's type. */
gw_status gw_program_write_c(gw_program *program, const char *name, FILE *stream);

GW_END_DECLS

#endif
