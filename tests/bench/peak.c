/* One core's float peak: multiply-adds on registers alone, in the widest vectors that the CPU has.
 * GRADWEAVE_ISA=avx2 holds it to AVX2. Also names the library's version and instruction set. */
#include <gradweave.h>

#include "bench.h"

enum { ROUNDS = 20000 };

/* Volatile, so that the compiler can neither foresee the sums nor drop them. */
static volatile float seed = 0.7F;

/* Runs independent chains, enough to fill every pipe, and stores the count of operations. */
#define UNROLLED _Pragma("GCC unroll 24")
#define PEAK_LOOP(vector, chains, multiply_add)                                                    \
    const vector factor = (vector){0} + seed;                                                      \
    vector sums[chains];                                                                           \
    UNROLLED for (int i = 0; i < (chains); i++) sums[i] = factor * seed;                           \
    for (int round = 0; round < ROUNDS; round++) {                                                 \
        UNROLLED for (int i = 0; i < (chains); i++) sums[i] =                                      \
            multiply_add(factor, factor, sums[i]);                                                 \
    }                                                                                              \
    volatile vector sink;                                                                          \
    UNROLLED for (int i = 0; i < (chains); i++) sink = sums[i];                                    \
    *(double *)operations = 2.0 * ROUNDS * (chains) * (double)sizeof sink / sizeof(float)

#if defined(__x86_64__)
#include <immintrin.h>

__attribute__((target("avx512f"))) static void avx512_loop(void *operations) {
    PEAK_LOOP(__m512, 24, _mm512_fmadd_ps);
}

__attribute__((target("avx2,fma"))) static void avx2_loop(void *operations) {
    PEAK_LOOP(__m256, 12, _mm256_fmadd_ps);
}

static void widest_loop(void *operations) {
    bench_require(__builtin_cpu_supports("fma"), "this CPU has no fused multiply-add");
    const bool held_to_avx2 = strcmp(gw_isa(), "avx2") == 0;
    (__builtin_cpu_supports("avx512f") && !held_to_avx2 ? avx512_loop : avx2_loop)(operations);
}
#elif defined(__aarch64__)
#include <arm_neon.h>

#define NEON_MULTIPLY_ADD(a, b, sum) vfmaq_f32(sum, a, b)
static void widest_loop(void *operations) { PEAK_LOOP(float32x4_t, 24, NEON_MULTIPLY_ADD); }
#else
static void widest_loop(void *operations) { *(double *)operations = NAN; }
#endif

int main(void) {
    printf("version %s, %s kernels\n", gw_version(), gw_isa());
    double operations = 0;
    const double seconds = bench_best(widest_loop, &operations);
    bench_work(seconds, operations);
    return 0;
}
