/* What a CPU's back end provides. Everything before it is the same for all CPUs. */
#ifndef GW_COMPILE_NATIVE_EMITTER_H
#define GW_COMPILE_NATIVE_EMITTER_H

#include "compile/native/vector_code.h"

enum { GW_IN_MEMORY = 255, GW_MOST_REGISTERS = 32 };

/* A register, or an address. */
typedef struct {
    uint8_t reg; /* or GW_IN_MEMORY */
    uint8_t base;
    bool repeats;
    uint32_t at;
} gw_location;

static inline gw_location gw_in_memory(gw_base base, size_t at) {
    return (gw_location){GW_IN_MEMORY, (uint8_t)base, false, (uint32_t)at};
}

typedef struct {
    gw_vector_code *code;
    uint8_t *bytes;
    size_t length, capacity, instructions;
    size_t body_at, failed_at, exit_at; /* in the code, for the back end itself */
    uint32_t spare_at; /* in GW_BASE_MEMORY: room for two registers, for the back end itself */
} gw_assembly;

void gw_emit_bytes(gw_assembly *out, const void *bytes, size_t count);

static inline gw_location gw_place_constant(gw_assembly *out, const void *bytes, size_t size) {
    return gw_in_memory(GW_BASE_CONSTANTS, gw_vector_constant(out->code, bytes, size));
}

typedef struct {
    size_t registers;  /* for the allocator, numbered from 0 */
    bool reads_memory; /* one operand of `apply` may be in memory */
    bool shuffles_two;
    void (*begin)(gw_assembly *out);
    /* The constants will lie this many bytes before the code. */
    void (*end)(gw_assembly *out, size_t constants_before);
    void (*move)(gw_assembly *out, uint8_t to, gw_location from, size_t lanes);
    void (*store)(gw_assembly *out, gw_location to, uint8_t from, size_t lanes);
    /* Arithmetic, shuffles and checks. */
    void (*apply)(gw_assembly *out, const gw_vector_op *op, uint8_t to, const gw_location *in);
    /* A call loses all registers. A function has its operands in registers 0 and 1. Its result is
     * in 0, as is a custom op's. A routine is one of the plan's calls: it works on memory, and ends
     * the code if it fails. */
    void (*call_function)(gw_assembly *out, const gw_vector_op *op);
    void (*call_custom)(gw_assembly *out, const gw_custom_op *op, gw_location operands);
    void (*call_routine)(gw_assembly *out, uint32_t index);
    /* Around the body of a gw_loop_pass. */
    void (*begin_pass)(gw_assembly *out, size_t n_arrays);
    void (*end_pass)(gw_assembly *out, size_t n_arrays);
} gw_emitter;

/* NULL for an instruction set that has none. */
const gw_emitter *gw_emitter_for(gw_isa_id isa);

gw_vector_code gw_new_vector_code(const gw_ir *ir, const gw_plan *plan, const gw_emitter *emitter);
void gw_free_assembly(gw_assembly *assembly);

/* The constants' bytes in whole pages. The code follows them. */
size_t gw_constant_pages(const gw_vector_code *code);

/* Leaves `native` as it is if the system refuses executable pages. */
void gw_install_code(const gw_assembly *assembly, gw_native *native);

/* Emits the body. Spills lie in GW_BASE_MEMORY from `first_spill`; returns their bytes. */
size_t gw_allocate_registers(gw_assembly *out, const gw_emitter *emitter, size_t first_spill);

#endif
