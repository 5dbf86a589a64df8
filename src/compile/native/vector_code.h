/* Straight-line code on vector registers, for no CPU in particular. Each op is also the value
 * that it makes. Every lane of an op's width computes a value of the program, so none raises a
 * false floating-point flag. The rest of its register holds arbitrary numbers. */
#ifndef GW_COMPILE_NATIVE_VECTOR_CODE_H
#define GW_COMPILE_NATIVE_VECTOR_CODE_H

#include "compile/plan.h"

enum { GW_MOST_LANES = 16 };

/* In a loop's pass, the memory is its frame, and array k is at GW_BASE_ARRAY + k. */
typedef enum {
    GW_BASE_IN,
    GW_BASE_OUT,
    GW_BASE_MEMORY,
    GW_BASE_CONSTANTS,
    GW_BASE_SCRATCH,
    GW_BASE_ARRAY
} gw_base;

typedef enum {
    GW_VECTOR_MEMORY,  /* the lanes at an address; no code until they are used */
    GW_VECTOR_LANE,    /* lane `at` of in[0], read back from memory into every lane */
    GW_VECTOR_COMPUTE, /* a primitive */
    GW_VECTOR_PERMUTE, /* picks[at] says which lane of in[0] each lane gets */
    GW_VECTOR_MERGE,   /* the same, but a lane that picks −1 gets the lane `kept` of in[1] */
    GW_VECTOR_STORE,
    GW_VECTOR_CALL, /* the plan's call `at`, whose arrays are in memory */
    GW_VECTOR_CHECK /* makes that call, and ends, unless the comparison is as recorded */
} gw_vector_kind;

typedef struct {
    uint8_t kind, primitive;
    uint8_t lanes; /* 1, or enough for 16, 32 or 64 bytes */
    uint8_t base;
    bool repeats; /* one number in memory fills every lane */
    uint32_t in[3];
    uint32_t at; /* an offset in bytes, unless said above */
} gw_vector_op;

typedef struct {
    int8_t from[GW_MOST_LANES];
    int8_t kept[GW_MOST_LANES]; /* −1 for its own lane; any other needs `shuffles_two` */
} gw_picks;

typedef struct {
    const gw_ir *ir;
    const gw_plan *plan;
    size_t width, most_lanes; /* an element's bytes, and the lanes of a register */
    bool shuffles_two;        /* one instruction picks any lanes of two registers */
    gw_vector_op *ops;
    size_t n_ops, op_capacity;
    uint32_t *order; /* of the ops, as they are to run */
    gw_picks *picks;
    size_t n_picks, pick_capacity;
    char *constants;
    size_t constant_bytes, constant_capacity;
    gw_interner constant_index;
} gw_vector_code;

static inline size_t gw_vector_operands(const gw_vector_op *op) {
    switch (op->kind) {
    case GW_VECTOR_COMPUTE: return gw_primitives[op->primitive].operands;
    case GW_VECTOR_MERGE:
    case GW_VECTOR_CHECK: return 2;
    default: return op->kind != GW_VECTOR_MEMORY && op->kind != GW_VECTOR_CALL;
    }
}

/* The offset of these bytes, at most 64, among the constants. */
uint32_t gw_vector_constant(gw_vector_code *code, const void *bytes, size_t size);

/* Scalars of the IR that run as the lanes of one op. Lanes past its width are GW_NONE. */
typedef struct {
    uint32_t lanes[GW_MOST_LANES];
} gw_tuple;

typedef struct {
    gw_tuple *packs;
    size_t n_packs, capacity;
    uint32_t *pack_of; /* for each value, or GW_NONE */
    uint8_t *lane_of;
} gw_packing;

/* Where some lanes of a tuple come from: a pack, a scalar, a run of memory, or numbers. */
typedef struct {
    size_t first, lanes; /* of a run of memory, in elements */
    uint32_t value;      /* one of them */
    gw_picks picks;
    bool in_place; /* no lane moves */
} gw_tuple_source;

size_t gw_tuple_length(const gw_tuple *tuple);
bool gw_tuple_repeats(const gw_tuple *tuple); /* one value fills its lanes */
bool gw_tuple_is_pack(const gw_packing *packing, const gw_tuple *tuple);
size_t gw_lanes_for(const gw_vector_code *code, size_t count);
size_t gw_tuple_sources(const gw_vector_code *code, const gw_packing *packing,
                        const gw_tuple *tuple, gw_tuple_source *sources);

/* The instructions that it takes to put the tuple into a register. */
size_t gw_tuple_cost(const gw_vector_code *code, const gw_packing *packing, const gw_tuple *tuple);
gw_tuple gw_operand_tuple(const gw_ir *ir, const gw_tuple *pack, size_t k);

/* The passes, in order. */
void gw_pack_lanes(const gw_vector_code *code, gw_packing *packing);
void gw_select_ops(gw_vector_code *code, const gw_packing *packing);
void gw_order_ops(gw_vector_code *code, size_t first_trailing);

#endif
