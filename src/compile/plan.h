/* What compiling produces. It never changes, so clones of a program share it. */
#ifndef GW_COMPILE_PLAN_H
#define GW_COMPILE_PLAN_H

#include <stdatomic.h>

#include "base/arena.h"
#include "compile/ir.h"

/* An input, an output, or a leaf of the state. */
typedef struct {
    size_t offset, size;   /* in elements, for a full batch */
    size_t rows;           /* of a full batch; 0 if its first axis is none */
    bool is_updated;       /* state that a step changes */
    uint32_t index, stamp; /* of its node */
} gw_port;

/* A source of a call from scalar code. */
typedef struct {
    gw_extent shape;
    size_t slot;    /* of its first element */
    bool is_copied; /* there before the call; otherwise its elements lie there anyway */
} gw_call_array;

/* It runs once `position` instructions have. For a branch, the last of them is its comparison. */
typedef struct {
    gw_operation operation;
    gw_extent shape;
    size_t position, result_slot;
    gw_call_array *arrays;
    size_t n_arrays;
    bool is_direct; /* a scalar custom op on doubles, whose operands lie side by side */
} gw_scalar_call;

/* A computation on scalars. Its slots are the state, the inputs, the numbers, the outputs, then
 * temporaries. The first numbers are the results and the arrays of calls. */
typedef struct {
    gw_instruction *code;
    size_t n_code, n_slots;
    double *numbers;
    size_t n_numbers, n_call_slots;
    gw_scalar_call *calls;
    gw_call_array *arrays;
    size_t n_calls;
} gw_scalar_plan;

/* The same as machine code. Its memory is the slots up to the outputs, then room for what spills.
 * Only its calls use the program. */
typedef GW_NATIVE_ABI gw_status gw_native_function(const void *in, void *out, void *memory,
                                                   gw_program *program);

/* Runs one of the calls, in the program's own memory. A branch is called only to fail. */
gw_status gw_run_scalar_call(gw_program *program, uint32_t index, const void *in);

typedef struct {
    gw_native_function *run;
    void *pages;
    size_t page_bytes, memory_bytes, instructions;
} gw_native;

typedef enum {
    GW_IN_NOTHING,
    GW_IN_INPUT,
    GW_IN_OUTPUT,
    GW_IN_STATE,
    GW_IN_CONSTANTS,
    GW_IN_BUFFERS,
    GW_IN_ROW_COUNT
} gw_region;

typedef struct {
    gw_region region;
    size_t at; /* a port, an offset in elements, or a row count at the full batch */
} gw_place;

/* A dense array with a place of its own, or a view of an earlier array. */
typedef struct {
    gw_extent shape; /* at the full batch */
    uint32_t owner, viewed;
    gw_operation view;
    gw_place place;
    uint32_t value;   /* of the IR, for a leaf */
    size_t band_rows; /* if not 0, it only ever holds this many rows, of one band */
} gw_plan_array;

/* A product's k, where a step names an axis. */
enum { GW_ALONG_K = GW_MAX_RANK };

/* A loop, a product with a loop as its epilogue, or a routine. Its operands are arrays or GW_NONE:
 * first the sources, which for a product are its own views, then the loop's views. A routine's
 * result counts as the one output of a loop. */
typedef struct {
    gw_operation operation; /* of a product or routine; otherwise what the step is called */
    gw_extent shape;
    bool subtract;
    bool is_last; /* it updates the state, after all that reads the old one */
    size_t first_operand, n_sources;
    size_t n_inputs, n_outputs, n_reductions, n_slots, first_code, n_code, first_reduction;
    /* The first step of a band has its steps, and all have the rows of one turn and their axis. */
    size_t band_steps, band_rows, band_axis;
    bool has_passes;
    /* Of an update that may wait for the next step: the product that then applies it, counted
     * from 1, and the buffer where its factors wait. */
    size_t applied_by, waits_at;
} gw_step;

typedef struct {
    gw_plan_array *arrays;
    size_t n_arrays, array_capacity;
    gw_step *steps;
    size_t n_steps, step_capacity;
    uint32_t *operands;
    size_t n_operands, operand_capacity;
    gw_instruction *code;
    size_t n_code, code_capacity;
    gw_loop_pass *passes; /* beside the code, or NULL */
    gw_native pass_code;
    gw_reduction *reductions;
    size_t n_reductions, reduction_capacity;
    char *constant_block; /* aligned within */
    size_t constant_size, buffer_size;
} gw_tensor_plan;

static inline bool gw_is_product(const gw_step *step) {
    return step->n_sources && gw_ops[step->operation.op].method == GW_BY_PRODUCT;
}

static inline bool gw_is_routine(const gw_step *step) {
    return step->n_sources && !gw_is_product(step);
}

static inline size_t gw_operand_count(const gw_step *step) {
    return step->n_sources + step->n_inputs + step->n_outputs + step->n_reductions;
}

/* The operands from here on are written. A product without code writes its sum. */
static inline size_t gw_first_written(const gw_step *step) {
    return step->n_sources + (gw_is_product(step) && !step->n_code ? 0 : step->n_inputs);
}

/* The owner of operand i, or GW_NONE. */
static inline uint32_t gw_owner_of_operand(const gw_tensor_plan *plan, const gw_step *step,
                                           size_t i) {
    const uint32_t array = plan->operands[step->first_operand + i];
    return array == GW_NONE ? GW_NONE : plan->arrays[array].owner;
}

typedef struct gw_plan gw_plan;

/* A loop, which its step names by `operation.begin`. That step's outputs are the last carries,
 * what is collected, and a scalar: the condition, and at the end the turns taken. The body's state
 * is the carries, its inputs are the other operands but for the length, and its outputs are the
 * step's other outputs. */
typedef struct {
    gw_plan *body;
    size_t turns, n_sequences;
    bool reverse, ends_early, has_rows;
} gw_scan_plan;

struct gw_plan {
    atomic_size_t users;
    gw_allocator allocator;
    const gw_kernels *kernels;
    uintptr_t graph;              /* only to be compared */
    size_t threads, most_sources; /* of a routine */

    gw_port *ports; /* the inputs, the outputs, then the state */
    size_t n_inputs, n_outputs, n_states;
    size_t in_size, out_size, state_size, state_span; /* the span includes padding */
    size_t rows;
    const char *fixed_rows; /* a leaf or result that rules out a shorter batch, or NULL */
    bool updates;           /* a step changes the state */
    bool can_fail;          /* on a branch or an index */
    bool has_targets;
    gw_op *losses; /* for each input, the loss that limits its values, if there is one */
    gw_arena labels;

    /* A program with tiny tensors has both: the scalars for speed, the tensors for short
     * batches and for C source. */
    bool has_scalars, has_tensors;
    gw_scalar_plan scalars;
    gw_native native;
    gw_tensor_plan tensors;

    gw_scan_plan *scans;
    size_t n_scans;
    bool is_body; /* of a loop: it always has tensor steps, and borrows its workers */
};

/* Every batch axis shrinks in proportion to the first input's, and is rounded up. */
static inline size_t gw_scaled_length(const gw_plan *plan, size_t length, size_t rows) {
    if (rows == plan->rows) return length;
    const uint64_t part = (uint64_t)(length % plan->rows) * rows;
    return length / plan->rows * rows + (size_t)((part + plan->rows - 1) / plan->rows);
}

/* A total of elements stops just past the limit, so that it cannot wrap round. */
static inline void gw_count_elements(size_t *total, size_t more) {
    *total = gw_smaller(*total + more, GW_MAX_ELEMENTS + 1);
}

static inline size_t gw_plan_width(const gw_plan *plan) {
    return gw_type_width(plan->kernels->type);
}

static inline size_t gw_port_size(const gw_plan *plan, size_t port, size_t rows) {
    const gw_port *p = &plan->ports[port];
    return rows != plan->rows && p->rows ? p->size / p->rows * gw_scaled_length(plan, p->rows, rows)
                                         : p->size;
}

static inline gw_port *gw_state_ports(const gw_plan *plan) {
    return plan->ports + plan->n_inputs + plan->n_outputs;
}

static inline size_t gw_first_number_slot(const gw_plan *plan) {
    return plan->state_span + plan->in_size;
}
static inline size_t gw_first_output_slot(const gw_plan *plan) {
    return gw_first_number_slot(plan) + plan->scalars.n_numbers;
}

/* Runs all the passes, on checked arguments. `outer` is NULL, or the plan that this is a body in.
 * NULL on failure, which the graph holds. */
gw_plan *gw_make_plan(size_t n_in, const gw_node *in, size_t n_out, const gw_node *out,
                      const gw_compile_options *options, const gw_plan *outer);

/* The last passes. Each fills its part of the plan. */
void gw_schedule_scalars(const gw_ir *ir, gw_plan *plan);
void gw_schedule_tensors(const gw_ir *ir, gw_plan *plan);
void gw_plan_scans(const gw_ir *ir, gw_plan *whole);
void gw_free_tensor_plan(gw_tensor_plan *plan, const gw_allocator *allocator);

/* Leaves `run` NULL where the CPU has no emitter, or the system refuses executable pages. */
void gw_make_native(const gw_ir *ir, gw_plan *plan);
void gw_make_loop_passes(const gw_ir *ir, gw_plan *whole);
bool gw_has_emitter(gw_isa_id isa);

void gw_plan_release(gw_plan *plan);

#endif
