/* Allocation through the user's hook. Every size is a count times a width, checked for overflow. */
#ifndef GW_BASE_MEMORY_H
#define GW_BASE_MEMORY_H

#include <gradweave/base.h>

#include "system/target.h" /* its corrections of the compiler and libm are for every file */

#define GW_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Arrays that kernels work on start at a cache line. */
enum { GW_ALIGNMENT = 64 };

/* These return NULL on failure, and never for a count of 0. A NULL allocator is the C library. */
void *gw_allocate(const gw_allocator *allocator, size_t count, size_t width);
void *gw_allocate_zeros(const gw_allocator *allocator, size_t count, size_t width);
void *gw_reallocate(const gw_allocator *allocator, void *block, size_t count, size_t width);
char *gw_copy_string(const gw_allocator *allocator, const char *text);
void gw_release(const gw_allocator *allocator, void *block);

/* Makes room for `needed` items in a growing array. False on failure, with the array intact. */
#define GW_RESERVE(allocator, items, capacity, needed)                                             \
    ((needed) <= (capacity) ||                                                                     \
     ((items) = gw_grow(allocator, items, &(capacity), needed, sizeof(__typeof__(*(items)))),      \
      (needed) <= (capacity)))
void *gw_grow(const gw_allocator *allocator, void *items, size_t *capacity, size_t needed,
              size_t width);

static inline size_t gw_divide_up(size_t n, size_t step) { return (n + step - 1) / step; }
static inline size_t gw_round_up(size_t n, size_t step) { return gw_divide_up(n, step) * step; }
static inline size_t gw_smaller(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t gw_larger(size_t a, size_t b) { return a > b ? a : b; }

/* first + count · width, or else SIZE_MAX, which no allocation gets. */
static inline size_t gw_bytes_after(size_t first, size_t count, size_t width) {
    size_t bytes;
    return __builtin_mul_overflow(count, width, &bytes) || bytes > SIZE_MAX - first ? SIZE_MAX
                                                                                    : first + bytes;
}

/* The first aligned address in a block that has GW_ALIGNMENT bytes to spare. */
static inline char *gw_align(char *block) { return block + (-(uintptr_t)block % GW_ALIGNMENT); }

#endif
