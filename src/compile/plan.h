/* What compiling produces. It never changes, so clones of a program share it. */
#ifndef GW_COMPILE_PLAN_H
#define GW_COMPILE_PLAN_H

#include <stdatomic.h>

#include "compile/ir.h"

/* An input, an output, or a leaf of the state. */
typedef struct {
    size_t offset, size; /* in elements, for a full batch */
    bool has_rows;
    bool is_updated;       /* state that a step changes */
    uint32_t index, stamp; /* of its node */
} gw_port;

/* A source of a call from scalar code. */
typedef struct {
    gw_source source; /* without data */
    size_t slot;      /* of its first element */
    bool is_copied;   /* there before the call; otherwise its elements lie there anyway */
} gw_call_array;

/* It runs once `position` instructions have. For a branch, the last of them is its comparison. */
typedef struct {
    gw_operation operation;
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
    size_t n_calls, most_arrays;
} gw_scalar_plan;

/* The same as machine code. Its memory is the slots up to the outputs, then room for what spills.
 * Only its calls use the program. */
typedef gw_status gw_native_function(const void *in, void *out, void *memory, gw_program *program);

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
    size_t at; /* a port, or an offset in elements */
} gw_place;

typedef struct {
    gw_place place;
    gw_source source; /* without data */
} gw_step_operand;

/* A call, a map, or a product that hands its result to a map. Its operands are the call's
 * sources and the three below, then the map's inputs and outputs. */
enum { GW_STEP_RESULT, GW_STEP_SCALE, GW_STEP_ADDEND, GW_STEP_EXTRAS };

typedef struct {
    gw_operation operation; /* only the shape, if there are no sources */
    bool subtract;
    size_t first_operand, n_sources;
    size_t n_inputs, n_outputs, n_slots, first_code, n_code;
    /* Of an update that may wait for the next step: the product that then applies it, counted
     * from 1, and the buffer where its factors wait. */
    size_t applied_by, waits_at;
} gw_step;

typedef struct {
    gw_step *steps;
    size_t n_steps, step_capacity;
    gw_step_operand *operands;
    size_t n_operands, operand_capacity;
    gw_instruction *code;
    size_t n_code, code_capacity;
    char *constant_block; /* aligned within */
    size_t constant_size, buffer_size;
} gw_tensor_plan;

static inline size_t gw_first_view(const gw_step *step) {
    return step->first_operand + (step->n_sources ? step->n_sources + GW_STEP_EXTRAS : 0);
}

typedef struct {
    atomic_size_t users;
    gw_allocator allocator;
    const gw_kernels *kernels;
    uintptr_t graph; /* only to be compared */
    size_t threads;

    gw_port *ports; /* the inputs, the outputs, then the state */
    size_t n_inputs, n_outputs, n_states;
    size_t in_size, out_size, state_size, state_span; /* the span includes padding */
    size_t rows;
    const char *fixed_rows; /* why a shorter batch cannot run, or NULL */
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
} gw_plan;

static inline gw_extent gw_with_rows(gw_extent extent, size_t rows) {
    for (size_t axis = 0; axis < extent.rank; axis++)
        if (gw_is_batch_axis(extent, axis)) extent.dims[axis] = rows;
    return extent;
}

static inline size_t gw_plan_width(const gw_plan *plan) {
    return gw_type_width(plan->kernels->type);
}

static inline size_t gw_port_size(const gw_plan *plan, size_t port, size_t rows) {
    const size_t size = plan->ports[port].size;
    return rows != plan->rows && plan->ports[port].has_rows ? size / plan->rows * rows : size;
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

/* The last passes. Each fills its part of the plan. */
void gw_schedule_scalars(const gw_ir *ir, gw_plan *plan);
void gw_schedule_tensors(const gw_ir *ir, gw_plan *plan);
void gw_defer_updates(gw_plan *whole);

/* Leaves `run` NULL where the CPU has no emitter, or the system refuses executable pages. */
void gw_make_native(const gw_ir *ir, gw_plan *plan);
bool gw_has_emitter(gw_isa_id isa);

void gw_plan_release(gw_plan *plan);

#endif
