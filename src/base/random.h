/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef GW_BASE_RANDOM_H
#define GW_BASE_RANDOM_H

#include <gradweave/base.h>

/* Start from {seed}. */
typedef struct {
    uint64_t state;
} gw_random;

/* NOLINTBEGIN(bugprone-macro-parentheses): x is a variable */
/* Every bit of the result depends on every bit of x, so it also serves as a hash. */
#define GW_SCRAMBLE(x)                                                                             \
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U, x = (x ^ x >> 27) * 0x94D049BB133111EBU, x ^= x >> 31
/* NOLINTEND(bugprone-macro-parentheses) */

static inline uint64_t gw_scramble(uint64_t x) { return GW_SCRAMBLE(x); }

static inline uint64_t gw_random_bits(gw_random *random) {
    return gw_scramble(random->state += 0x9E3779B97F4A7C15U);
}

/* In [low, high). */
static inline double gw_random_between(gw_random *random, double low, double high) {
    return low + (high - low) * ((double)(gw_random_bits(random) >> 11) * 0x1p-53);
}

/* In 0 to n − 1. */
static inline size_t gw_random_below(gw_random *random, size_t n) {
    return n ? (size_t)(gw_random_bits(random) % n) : 0;
}

#endif
