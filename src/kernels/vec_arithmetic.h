/* Included per type and instruction set: the arithmetic primitives on whole vectors, and the
 * parts that the functions are made of. */

#define MANTISSA_BITS BY_TYPE(23, 52)
#define MANTISSA_MASK (((whole)1 << MANTISSA_BITS) - 1)
#define EXPONENT_BIAS BY_TYPE(127, 1023)
#define LEAST_NORMAL BY_TYPE(FLT_MIN, DBL_MIN)

/* Adding this rounds to a whole number, which then stands in the low bits. */
#define ROUNDER BY_TYPE(0x1.8p23F, 0x1.8p52)

GW_ALWAYS_INLINE vec vec_copy(vec a) { return a; }
GW_ALWAYS_INLINE vec vec_add(vec a, vec b) { return a + b; }
GW_ALWAYS_INLINE vec vec_sub(vec a, vec b) { return a - b; }
GW_ALWAYS_INLINE vec vec_mul(vec a, vec b) { return a * b; }
GW_ALWAYS_INLINE vec vec_div(vec a, vec b) { return a / b; }
GW_ALWAYS_INLINE vec vec_neg(vec a) { return -a; }
GW_ALWAYS_INLINE vec vec_fms(vec a, vec b, vec c) { return vec_fma(a, b, -c); }
GW_ALWAYS_INLINE vec vec_fnma(vec a, vec b, vec c) { return vec_fma(-a, b, c); }

GW_ALWAYS_INLINE vec_bits sign_bits(vec a) { return (vec_bits)a & (vec_bits)vec_splat(-0.0F); }
GW_ALWAYS_INLINE vec vec_abs(vec a) { return (vec)((vec_bits)a & ~(vec_bits)vec_splat(-0.0F)); }

GW_ALWAYS_INLINE vec one_where(vec_bits mask) { return (vec)(mask & (vec_bits)vec_splat(1)); }
GW_ALWAYS_INLINE vec vec_less(vec a, vec b) { return one_where((vec_bits)(a < b)); }
GW_ALWAYS_INLINE vec vec_less_equal(vec a, vec b) { return one_where((vec_bits)(a <= b)); }
GW_ALWAYS_INLINE vec vec_equal(vec a, vec b) { return one_where((vec_bits)(a == b)); }
GW_ALWAYS_INLINE vec vec_not_equal(vec a, vec b) { return one_where((vec_bits)(a != b)); }
GW_ALWAYS_INLINE vec vec_where(vec a, vec b, vec c) { return vec_select((vec_bits)(a != 0), b, c); }

GW_ALWAYS_INLINE vec_bits bits_of(real x) { return (vec_bits)vec_splat(x); }
GW_ALWAYS_INLINE vec zero_where(vec_bits mask, vec a) { return (vec)(~mask & (vec_bits)a); }
GW_ALWAYS_INLINE vec flip_sign(vec a, vec_bits sign) { return (vec)((vec_bits)a ^ sign); }

/* The sign bit, where n is odd. */
GW_ALWAYS_INLINE vec_bits sign_of_parity(vec_unsigned n) {
    return (vec_bits)(n << (KERNEL_BITS - 1));
}

/* x > limit, for a limit ≥ 0. The operator would raise the invalid flag for NaN, so this compares
 * the bits, after a sum that wraps NaN round to below zero. */
GW_ALWAYS_INLINE vec_bits exceeds(vec x, real limit) {
    return (vec_bits)((vec_unsigned)x + MANTISSA_MASK) > bits_of(limit) + MANTISSA_MASK;
}

/* |x| > limit, or x is NaN. */
GW_ALWAYS_INLINE vec_bits outside(vec x, real limit) {
    return (vec_bits)vec_abs(x) > bits_of(limit);
}

/* x < low, or x is not finite, for a low > 0. */
GW_ALWAYS_INLINE vec_bits not_finite_from(vec x, real low) {
    return bits_of(low) + MANTISSA_MASK + 1 > (vec_bits)((vec_unsigned)x + MANTISSA_MASK + 1);
}

/* NaN passes both. */
GW_ALWAYS_INLINE vec at_most(vec x, real high) {
    return vec_select(exceeds(x, high), vec_splat(high), x);
}
GW_ALWAYS_INLINE vec vec_clamp(vec x, real low, real high) {
    return vec_select(exceeds(-x, -low), vec_splat(low), at_most(x, high));
}

/* Rounds |x| to the nearest whole number, and steps back if that went past x. */
GW_ALWAYS_INLINE vec vec_floor(vec x) {
    const real all_whole = (real)(MANTISSA_MASK + 1);
    const vec size = vec_abs(x), nearest = size + all_whole - all_whole;
    const vec y =
        vec_select((vec_bits)x < 0, -(nearest + one_where((vec_bits)nearest < (vec_bits)size)),
                   nearest - one_where((vec_bits)nearest > (vec_bits)size));
    return vec_select(outside(x, all_whole), x, y);
}

/* a·b − c, where c is near a·b, without the product's rounding. */
GW_ALWAYS_INLINE vec product_excess(vec a, vec b, vec c) {
    if (VEC_FUSES) return vec_fms(a, b, c);
    const whole high_half = -((whole)1 << BY_TYPE(12, 27));
    const vec a1 = (vec)((vec_bits)a & high_half), a2 = a - a1;
    const vec b1 = (vec)((vec_bits)b & high_half), b2 = b - b1;
    return a1 * b1 - c + a1 * b2 + a2 * b1 + a2 * b2;
}

/* Estrin's scheme: pairs of terms at each level, for a short chain of dependent steps. */
GW_ALWAYS_INLINE vec vec_polynomial(vec x, const double *coefficients, size_t count) {
    vec terms[20];
    GW_UNROLL
    for (size_t i = 0; i < count; i++) terms[i] = vec_splat((real)coefficients[i]);
    GW_UNROLL
    for (size_t level = 0; level < 5; level++) {
        const size_t gap = (size_t)1 << level;
        GW_UNROLL
        for (size_t i = 0; i < 10; i++)
            if ((2 * i + 1) * gap < count)
                terms[2 * i * gap] = vec_fma(terms[(2 * i + 1) * gap], x, terms[2 * i * gap]);
        x *= x;
    }
    return terms[0];
}

/* A table of coefficients.h, and its polynomial. */
#define TERMS(name) BY_TYPE(name##_terms_float, name##_terms_double)
#define N_TERMS(name) (sizeof TERMS(name) / sizeof(double))
#define POLYNOMIAL(name, x) vec_polynomial(x, TERMS(name), N_TERMS(name))

__attribute__((noinline, cold)) static vec lanes_by_libm(gw_primitive primitive, vec_bits lanes,
                                                         vec a, vec b, vec y) {
    for (size_t i = 0; i < LANES; i++)
        if (lanes[i]) y[i] = (real)gw_primitive_value(primitive, a[i], b[i], 0);
    return y;
}

/* y, but libm's result in the rare lanes. No lane's result depends on its neighbours. */
GW_ALWAYS_INLINE vec libm_where(vec_bits rare, gw_primitive primitive, vec a, vec b, vec y) {
    return vec_any(rare) ? lanes_by_libm(primitive, rare, a, b, y) : y;
}
