/* Included per type and instruction set: compiles the kernels as the table KERNEL_TABLE, for
 * KERNEL_BITS and for KERNEL_AVX512, KERNEL_AVX2, KERNEL_NEON or none of them. */

#include <float.h>
#include <string.h>

#include "kernels/coefficients.h"
#include "kernels/sizes.h"
#include "kernels/uniform_hash.h"
#include "kernels/window_plan.h"

#if defined(KERNEL_AVX512) || defined(KERNEL_AVX2)
#include <immintrin.h>
#elif defined(KERNEL_NEON)
#include <arm_neon.h>
#endif

/* Asked for here, so that the library needs no compiler flags and runs on any CPU. */
#if defined(KERNEL_AVX512) && __clang_major__ >= 18 && __clang_major__ <= 21
#pragma clang attribute push(                                                                      \
    __attribute__((target("avx512f,avx512dq,avx512vl,evex512,avx2,fma"))), apply_to = function)
#elif defined(KERNEL_AVX512) && defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,avx512vl,avx2,fma"))),        \
                             apply_to = function)
#elif defined(KERNEL_AVX2) && defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#elif defined(KERNEL_AVX512)
#pragma GCC push_options
#pragma GCC target("avx512f,avx512dq,avx512vl,avx2,fma")
#elif defined(KERNEL_AVX2)
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif

/* Instrumented builds define it empty, and then compile in a fraction of the time. Given a count,
 * Clang unrolls before inlining has fixed the number of turns, and leaves a loop for the rest. */
#if !defined(GW_UNROLL) && defined(__clang__)
#define GW_UNROLL _Pragma("clang loop unroll(full)")
#pragma clang diagnostic ignored "-Wpass-failed" /* some options keep loops rolled */
#elif !defined(GW_UNROLL)
#define GW_UNROLL _Pragma("GCC unroll 32")
#endif

/* Each builds on those before it. */
#include "kernels/isa.h"

#include "kernels/vec_arithmetic.h"

#include "kernels/vec_exp_log.h"
#include "kernels/vec_trigonometry.h"

#include "kernels/vec_special.h"

#include "kernels/vec_math.h"

#include "kernels/lanes.h"

#include "kernels/block.h"
#include "kernels/reduce.h"

#include "kernels/loop.h"
#include "kernels/tile.h"

#include "kernels/lone_row.h"
#include "kernels/packing.h"

#include "kernels/product.h"

#include "kernels/attention.h"
#include "kernels/panels.h"
#include "kernels/uniform.h"

#include "kernels/slabs.h"
#include "kernels/window_sums.h"
#include "kernels/window_tasks.h"

#if GW_VECTORS_BY_ADDRESS /* a second operand follows the first */
#define X(NAME, name, operands, value)                                                             \
    static void name##_of_vector(real *at) {                                                       \
        const vec a = vec_load(at), b = vec_load(at + ((operands)-1) * LANES);                     \
        vec_store(at, vec_apply(GW_DO_##NAME, a, b, b));                                           \
    }
#else
#define X(NAME, name, operands, value)                                                             \
    static vec name##_of_vector(vec a, GW_UNUSED vec b) { return vec_##name(OPERANDS_##operands); }
#endif
GW_VECTOR_FUNCTIONS(X)
GW_LIBM_FUNCTIONS(X)
#undef X

#define X(NAME, name, operands, value)                                                             \
    static real name##_of_scalar(real a, real b) {                                                 \
        return (real)gw_primitive_value(GW_DO_##NAME, a, b, b);                                    \
    }
GW_LIBM_FUNCTIONS(X)
#undef X

#if (defined(KERNEL_AVX512) || defined(KERNEL_AVX2)) && defined(__clang__)
#pragma clang attribute pop
#elif defined(KERNEL_AVX512) || defined(KERNEL_AVX2)
#pragma GCC pop_options
#endif

const gw_kernels KERNEL_TABLE = {
    .isa = KERNEL_ISA,
    .type = BY_TYPE(GW_FLOAT, GW_DOUBLE),
    .lanes = LANES,
    .loop = run_loop,
    .product = run_product,
    .windows = run_windows,
    .factoring = {real_cholesky, real_lu, real_lu_solve, real_lu_det},
    .attention = run_attention,
    .uniform = fill_uniform,
    .interpret = run_scalars,
#define X(NAME, name, operands, value) [GW_DO_##NAME] = (gw_code *)name##_of_vector,
    .on_vector = {GW_VECTOR_FUNCTIONS(X) GW_LIBM_FUNCTIONS(X)},
#undef X
#define X(NAME, name, operands, value) [GW_DO_##NAME] = (gw_code *)name##_of_scalar,
    .on_scalar = {GW_LIBM_FUNCTIONS(X)},
#undef X
};
