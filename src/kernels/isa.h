/* Included per type and instruction set. The only kernel source that names an instruction set:
 * it defines `real`, `vec`, and the few operations that compiler vector types lack. */

#if KERNEL_BITS == 32
typedef float real;
typedef int32_t whole;
typedef uint32_t natural;
#define BY_TYPE(for_float, for_double) for_float
#else
typedef double real;
typedef int64_t whole;
typedef uint64_t natural;
#define BY_TYPE(for_float, for_double) for_double
#endif

/* A product's tile of TILE_ROWS by TILE_VECS vectors fills the registers. */
#define TILE_ROWS 6
#if defined(KERNEL_AVX512)
#define KERNEL_ISA GW_ISA_AVX512
#define VEC_BYTES 64
#define TILE_VECS 4
#define X86(name) BY_TYPE(_mm512_##name##_ps, _mm512_##name##_pd)
#elif defined(KERNEL_AVX2)
#define KERNEL_ISA GW_ISA_AVX2
#define VEC_BYTES 32
#define TILE_VECS 2
#define X86(name) BY_TYPE(_mm256_##name##_ps, _mm256_##name##_pd)
#elif defined(KERNEL_NEON)
#define KERNEL_ISA GW_ISA_NEON
#define VEC_BYTES 16
#define TILE_VECS 4
#define NEON(name) BY_TYPE(name##_f32, name##_f64)
#else
#define KERNEL_ISA GW_ISA_PORTABLE
#define VEC_BYTES 16
#define TILE_VECS 2
#endif

/* Whether vec_fma rounds only once. */
#define VEC_FUSES (KERNEL_ISA != GW_ISA_PORTABLE)

#define LANES ((size_t)VEC_BYTES / sizeof(real))

typedef real vec __attribute__((vector_size(VEC_BYTES)));
typedef whole vec_bits __attribute__((vector_size(VEC_BYTES)));
typedef natural vec_unsigned __attribute__((vector_size(VEC_BYTES)));
typedef real vec_in_memory
    __attribute__((vector_size(VEC_BYTES), aligned(sizeof(real)), may_alias));

GW_ALWAYS_INLINE vec vec_load(const real *from) { return *(const vec_in_memory *)from; }
GW_ALWAYS_INLINE void vec_store(real *to, vec v) { *(vec_in_memory *)to = v; }
GW_ALWAYS_INLINE vec vec_splat(real x) { return x - (vec){0}; }

/* Each lane of a mask is all ones or all zeros. */
GW_ALWAYS_INLINE vec vec_select(vec_bits mask, vec a, vec b) {
#if defined(KERNEL_AVX2)
    return X86(blendv)(b, a, (vec)mask);
#else
    return (vec)((mask & (vec_bits)a) | (~mask & (vec_bits)b));
#endif
}

GW_ALWAYS_INLINE bool vec_any(vec_bits mask) {
#if defined(KERNEL_AVX512)
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
#elif defined(KERNEL_AVX2)
    return X86(movemask)((vec)mask) != 0;
#else
    typedef uint64_t halves __attribute__((vector_size(VEC_BYTES)));
    return (((halves)mask)[0] | ((halves)mask)[1]) != 0;
#endif
}

GW_ALWAYS_INLINE vec_bits vec_lane_numbers(void) {
    vec_bits numbers = {0};
    GW_UNROLL
    for (size_t i = 0; i < LANES; i++) numbers[i] = (whole)i;
    return numbers;
}

#if defined(X86)
GW_ALWAYS_INLINE vec vec_fma(vec a, vec b, vec c) { return X86(fmadd)(a, b, c); }
GW_ALWAYS_INLINE vec vec_sqrt(vec a) { return X86(sqrt)(a); }
GW_ALWAYS_INLINE vec vec_max(vec a, vec b) { return X86(max)(a, b); }
GW_ALWAYS_INLINE vec vec_min(vec a, vec b) { return X86(min)(a, b); }
#else
GW_ALWAYS_INLINE vec vec_max(vec a, vec b) { return vec_select((vec_bits)(a > b), a, b); }
GW_ALWAYS_INLINE vec vec_min(vec a, vec b) { return vec_select((vec_bits)(a < b), a, b); }
#if defined(NEON)
GW_ALWAYS_INLINE vec vec_fma(vec a, vec b, vec c) { return NEON(vfmaq)(c, a, b); }
GW_ALWAYS_INLINE vec vec_sqrt(vec a) { return NEON(vsqrtq)(a); }
#else
GW_ALWAYS_INLINE vec vec_fma(vec a, vec b, vec c) { return a * b + c; }
GW_ALWAYS_INLINE vec vec_sqrt(vec a) {
    for (size_t i = 0; i < LANES; i++) a[i] = BY_TYPE(sqrtf, sqrt)(a[i]);
    return a;
}
#endif
#endif

/* vec_load_part and vec_store_part touch the first n ≤ LANES elements alone; the other lanes
 * load as 0. vec_zip interleaves the low (0) or high (1) halves of a and b. */
#if defined(KERNEL_AVX512)
GW_ALWAYS_INLINE BY_TYPE(__mmask16, __mmask8) first_lanes(size_t n) {
    return (BY_TYPE(__mmask16, __mmask8))((1U << n) - 1);
}
GW_ALWAYS_INLINE vec vec_load_part(const real *from, size_t n) {
    return X86(maskz_loadu)(first_lanes(n), from);
}
GW_ALWAYS_INLINE void vec_store_part(real *to, size_t n, vec v) {
    X86(mask_storeu)(to, first_lanes(n), v);
}
GW_ALWAYS_INLINE vec vec_zip(vec a, vec b, int half) {
    const vec_bits i = vec_lane_numbers();
    return X86(permutex2var)(
        a, (__m512i)((i >> 1) + (i & 1) * (whole)LANES + half * (whole)LANES / 2), b);
}
#elif defined(KERNEL_AVX2)
GW_ALWAYS_INLINE __m256i first_lanes(size_t n) { return (__m256i)(vec_lane_numbers() < (whole)n); }
GW_ALWAYS_INLINE vec vec_load_part(const real *from, size_t n) {
    return X86(maskload)(from, first_lanes(n));
}
GW_ALWAYS_INLINE void vec_store_part(real *to, size_t n, vec v) {
    X86(maskstore)(to, first_lanes(n), v);
}
GW_ALWAYS_INLINE vec vec_zip(vec a, vec b, int half) {
    const vec low = X86(unpacklo)(a, b), high = X86(unpackhi)(a, b);
    return half ? X86(permute2f128)(low, high, 0x31) : X86(permute2f128)(low, high, 0x20);
}
#else
GW_ALWAYS_INLINE vec vec_load_part(const real *from, size_t n) {
    vec v = {0};
    GW_UNROLL
    for (size_t i = 0; i < LANES; i++)
        if (i < n) v[i] = from[i];
    return v;
}
GW_ALWAYS_INLINE void vec_store_part(real *to, size_t n, vec v) {
    GW_UNROLL
    for (size_t i = 0; i < LANES; i++)
        if (i < n) to[i] = v[i];
}
GW_ALWAYS_INLINE vec vec_zip(vec a, vec b, int half) {
    const size_t i = half ? LANES / 2 : 0;
    return BY_TYPE(((vec){a[i], b[i], a[i + 1], b[i + 1]}), ((vec){a[i], b[i]}));
}
#endif

/* Each round zips the first half of a set of vectors with the second. AVX2 zips cheaply within the
 * halves of a vector, so it takes two sets, and exchanges their halves once at the end. */
GW_ALWAYS_INLINE void vec_transpose(vec v[LANES]) {
#if defined(KERNEL_AVX2)
    const size_t set = LANES / 2;
#else
    const size_t set = LANES;
#endif
    vec next[LANES];
    GW_UNROLL
    for (size_t round = LANES; round > 1; round /= 2) {
        GW_UNROLL
        for (size_t i = 0; i < LANES; i++) {
            const vec *pair = v + i / set * set + i % set / 2;
#if defined(KERNEL_AVX2)
            if (round > 2)
                next[i] = i % 2 ? X86(unpackhi)(pair[0], pair[set / 2])
                                : X86(unpacklo)(pair[0], pair[set / 2]);
            else
                next[i] = i < set ? X86(permute2f128)(v[i % set], v[i % set + set], 0x20)
                                  : X86(permute2f128)(v[i % set], v[i % set + set], 0x31);
#else
            next[i] = vec_zip(pair[0], pair[set / 2], (int)(i % 2));
#endif
        }
        GW_UNROLL
        for (size_t i = 0; i < LANES; i++) v[i] = next[i];
    }
}
