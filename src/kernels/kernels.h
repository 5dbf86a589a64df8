/* Loops over arrays: maps, reductions and matrix products. Strides count elements.
 * No result depends on the number of threads. */
#ifndef GW_KERNELS_KERNELS_H
#define GW_KERNELS_KERNELS_H

#include "kernels/cpu.h"
#include "kernels/elements.h"
#include "kernels/pool.h"
#include "kernels/primitives.h"

/* An array as a map sees it. A stride of 0 repeats it along that axis. */
typedef struct {
    void *data;
    size_t strides[GW_MAX_RANK];
} gw_view;

/* Runs the code at every point of `dims`. The slots are the inputs, the outputs, then
 * temporaries. An output may be an input's array if the code has finished reading that input. */
typedef struct {
    size_t dims[GW_MAX_RANK];
    size_t n_inputs, n_outputs, n_slots, n_code;
    gw_view *views;
    const gw_instruction *code;
} gw_map;

/* Folds the middle axis of an (outer, length, inner) array. The maximum passes NaN on. */
typedef struct {
    gw_primitive fold; /* GW_DO_ADD or GW_DO_MAX */
    size_t outer, length, inner;
    const void *from;
    void *to;
} gw_reduction;

/* One of the two strides is 1. */
typedef struct {
    const void *data;
    size_t row, col;
} gw_factor;

/* c = scale · a·b + addend, where a is (m,k) and b is (k,n). The addend may be c itself. */
typedef struct {
    size_t m, n, k;
    gw_factor a, b;
    void *c;
    const void *scale;  /* one number, or NULL */
    const void *addend; /* rows of n numbers, or NULL */
    size_t addend_row;
    bool subtract; /* the product from the addend */
    /* If set, m is 1, and b first gains the outer product of these two, in the same pass. */
    const void *revise_k, *revise_n;
    /* If set, gets the result as input 0 while it is hot, in place of c. Its dims are (m,n), or
     * (1,m·n) if a row is no wider than a strip. */
    const gw_map *then;
} gw_product;

/* Bytes of scratch memory, and whether threads would pay. */
typedef struct {
    size_t shared, each;
    bool threads;
} gw_needs;

/* The threads and scratch memory that kernels work with. The zero value has neither. */
typedef struct {
    gw_pool *pool;
    char *block, *shared, *each;
    gw_needs has;
} gw_workers;

typedef void gw_code(void);

/* Clang's versions differ in how they pass wide vectors to a function that alone asks for their
 * instruction set. There `vec f(vec)` is `void f(real *)` instead, and works in place. */
#if defined(__clang__)
#define GW_VECTORS_BY_ADDRESS 1
#else
#define GW_VECTORS_BY_ADDRESS 0
#endif

typedef struct {
    gw_isa_id isa;
    gw_type type;
    size_t lanes;
    void (*map)(const gw_map *map, const gw_workers *workers);
    void (*reduce)(const gw_reduction *reduction);
    void (*product)(const gw_product *product, const gw_workers *workers);
    void (*interpret)(const gw_instruction *code, size_t n_code, void *slots);
    /* For native code to call: `vec f(vec)`, or `real f(real, real)` where libm does it. */
    gw_code *on_vector[GW_PRIMITIVE_COUNT], *on_scalar[GW_PRIMITIVE_COUNT];
} gw_kernels;

/* `isa` must run here. */
const gw_kernels *gw_kernels_for(gw_isa_id isa, gw_type type);

/* Joins neighbouring axes that every view walks as one, so that inner loops are long. */
void gw_map_collapse(gw_map *map);

/* Neither grows when a dimension shrinks. */
gw_needs gw_map_needs(const gw_map *map);
gw_needs gw_product_needs(const gw_product *product, gw_type type);
gw_needs gw_needs_of_both(gw_needs a, gw_needs b);

/* Grows the workers to meet the needs. False when out of memory. */
bool gw_workers_reserve(gw_workers *workers, const gw_allocator *allocator, gw_needs needs,
                        size_t threads_at_most);
void gw_workers_free(gw_workers *workers, const gw_allocator *allocator);

#endif
