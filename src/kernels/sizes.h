/* Block sizes, shared by the kernels and by the code that reserves their scratch memory. */
#ifndef GW_KERNELS_SIZES_H
#define GW_KERNELS_SIZES_H

#include "base/memory.h"
#include "kernels/kernels.h"

enum {
    GW_SLOT_RECORD_BYTES = 32,   /* where one slot of a loop is, for the current block */
    GW_STRIP_BYTES = 256,        /* a product works through c in strips of columns this wide */
    GW_STAGED_ROWS = 24,         /* rows of a strip that wait together for a product's epilogue */
    GW_STREAMED_BYTES = 1 << 18, /* an epilogue's arrays of this size are seldom in the cache */
    GW_PRODUCT_RUN = 256,        /* terms that a long product adds to c at a time */
    GW_REDUCTION_LEVELS = 4,     /* of partial totals */
    GW_REDUCTION_TERMS = 32,     /* that a level takes from the one below */
    GW_REDUCTION_PARTS = 8,      /* that threads may share of a long reduction */
                                 /* Below these, waking a thread costs more than it saves. */
    GW_THREADED_MAP_WORK = 1 << 15,
    GW_THREADED_PRODUCT_WORK = 1 << 18
};

/* Each slot has room for a block of values. Those in use should fit the first-level cache; most
 * inputs and outputs are used in place. */
static inline size_t gw_block_bytes(size_t n_slots) {
    return n_slots <= 6 ? 4096 : n_slots <= 40 ? 2048 : n_slots <= 100 ? 512 : 256;
}

/* A line apart, so that the blocks do not all begin in the same cache sets. */
static inline size_t gw_block_spacing(size_t n_slots) {
    return gw_block_bytes(n_slots) + (n_slots <= 100 ? GW_ALIGNMENT : 0);
}

static inline size_t gw_slot_table_bytes(size_t n_slots) {
    return gw_round_up(n_slots * GW_SLOT_RECORD_BYTES, GW_ALIGNMENT);
}

static inline size_t gw_block_offset(size_t n_slots, size_t block) {
    return gw_slot_table_bytes(n_slots) + block * gw_block_spacing(n_slots);
}

static inline size_t gw_loop_scratch_bytes(const gw_loop *loop) {
    return gw_block_offset(loop->n_slots, loop->n_slots + GW_REDUCTION_LEVELS * loop->n_reductions);
}

static inline bool gw_loop_wants_threads(const gw_loop *loop) {
    const size_t points = gw_loop_points(loop);
    return points > 64 && (double)points * (double)(loop->n_code + loop->n_reductions) >=
                              (double)GW_THREADED_MAP_WORK;
}

/* It does not grow when a dimension shrinks. */
static inline gw_needs gw_loop_needs(const gw_loop *loop) {
    const bool threads = gw_loop_wants_threads(loop);
    return (gw_needs){threads * loop->n_reductions * GW_REDUCTION_PARTS *
                          gw_block_bytes(loop->n_slots),
                      gw_loop_scratch_bytes(loop), threads};
}

static inline bool gw_product_wants_threads(size_t results, size_t k) {
    return (double)results * (double)k >= (double)GW_THREADED_PRODUCT_WORK;
}

static inline char *gw_scratch_of(const gw_workers *workers, size_t thread) {
    return workers->each + thread * workers->has.each;
}

#endif
