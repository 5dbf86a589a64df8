/* Random number i of a key. Each is a hash of the two, so they can be drawn in any order. These are
 * macros, so that they serve numbers, vectors, and the text of C source alike. */
#ifndef GW_KERNELS_UNIFORM_HASH_H
#define GW_KERNELS_UNIFORM_HASH_H

#include "base/random.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): x is a variable */
/* Turns x from i into the bits of a number from 1 to below 2. For floats, the key's halves go in at
 * different rounds, so that no two keys give shifted copies of one sequence. */
#define GW_HASH_FLOAT(x, key)                                                                      \
    x = x * 0x9E3779B9U + (uint32_t)(key), x = (x ^ x >> 16) * 0x85EBCA6BU,                        \
    x = (x ^ x >> 13 ^ (uint32_t)((key) >> 32)) * 0xC2B2AE35U, x = (x ^ x >> 16) * 0x9E3779B9U,    \
    x = x >> 9 | 0x3F800000U
#define GW_HASH_DOUBLE(x, key)                                                                     \
    x = x * 0x9E3779B97F4A7C15U + (key), GW_SCRAMBLE(x), x = x >> 12 | 0x3FF0000000000000U
/* NOLINTEND(bugprone-macro-parentheses) */

/* Taking this off leaves the middle of one of the equal steps from 0 to 1. */
#define GW_BELOW_ONE_FLOAT (1 - 0x1p-24F)
#define GW_BELOW_ONE_DOUBLE (1 - 0x1p-53)

#endif
