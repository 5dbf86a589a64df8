/* Included per type and instruction set: every primitive on whole vectors.
 * The functions stay within 4 units in the last place, for results in the normal range. */

#define MANTISSA_BITS BY_TYPE(23, 52)
#define EXPONENT_BIAS BY_TYPE(127, 1023)

/* Adding this rounds to a whole number, which then stands in the low bits. */
#define ROUNDER BY_TYPE(0x1.8p23F, 0x1.8p52)

/* ln 2 in two parts; a whole multiple of the first is exact. */
#define LN2_HIGH BY_TYPE(0x1.62e4p-1F, 0x1.62e42feep-1)
#define LN2_LOW BY_TYPE(0x1.7f7d1cp-20F, 0x1.a39ef35793c76p-33)

#define EXP_TERMS BY_TYPE(8, 14)
static const double inverse_factorials[] = {1,
                                            1,
                                            1. / 2,
                                            1. / 6,
                                            1. / 24,
                                            1. / 120,
                                            1. / 720,
                                            1. / 5040,
                                            1. / 40320,
                                            1. / 362880,
                                            1. / 3628800,
                                            1. / 39916800,
                                            1. / 479001600,
                                            1. / 6227020800};

#define LOG_TERMS BY_TYPE(4, 10)
static const double atanh_terms[] = {2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11,
                                     2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};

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

/* NaN passes. */
GW_ALWAYS_INLINE vec vec_clamp(vec x, real low, real high) {
    return vec_min(vec_splat(high), vec_max(vec_splat(low), x));
}

/* Estrin's scheme: pairs of terms at each level, for a short chain of dependent steps. */
GW_ALWAYS_INLINE vec vec_polynomial(vec x, const double *coefficients, size_t count) {
    vec terms[16];
    GW_UNROLL
    for (size_t i = 0; i < count; i++) terms[i] = vec_splat((real)coefficients[i]);
    GW_UNROLL
    for (size_t level = 0; level < 4; level++) {
        const size_t gap = (size_t)1 << level;
        GW_UNROLL
        for (size_t i = 0; i < 8; i++)
            if ((2 * i + 1) * gap < count)
                terms[2 * i * gap] = vec_fma(terms[(2 * i + 1) * gap], x, terms[2 * i * gap]);
        x *= x;
    }
    return terms[0];
}

/* 2ⁿ. One past the largest exponent gives infinity. */
GW_ALWAYS_INLINE vec power_of_two(vec_bits n) {
    typedef BY_TYPE(uint32_t, uint64_t) vec_unsigned __attribute__((vector_size(VEC_BYTES)));
    return (vec)(((vec_unsigned)n + EXPONENT_BIAS) << MANTISSA_BITS);
}

/* sign · x = n ln 2 + r with |r| ≤ ½ ln 2. Returns r. */
GW_ALWAYS_INLINE vec reduce_by_ln2(vec x, real sign, vec_bits *n) {
    const vec rounded = vec_fma(x, vec_splat(sign * (real)M_LOG2E), vec_splat(ROUNDER));
    const vec multiple = rounded - ROUNDER;
    /* Without its sign, a NaN's bits cannot overflow the subtraction. */
    *n = (vec_bits)vec_abs(rounded) - (vec_bits)vec_splat(ROUNDER);
    return vec_fma(multiple, vec_splat(-LN2_LOW),
                   vec_fma(multiple, vec_splat(-LN2_HIGH), sign * x));
}

GW_ALWAYS_INLINE vec small_expm1(vec r) {
    return vec_fma(r * r, vec_polynomial(r, inverse_factorials + 2, EXP_TERMS - 2), r);
}

GW_ALWAYS_INLINE vec vec_exp(vec x) {
    vec_bits n;
    const vec r = reduce_by_ln2(vec_clamp(x, BY_TYPE(-105, -746), BY_TYPE(89, 710)), 1, &n);
    /* Scaling in two steps reaches both denormals and infinity. */
    const vec first = power_of_two(n >> 1);
    return vec_fma(small_expm1(r), first, first) * power_of_two(n - (n >> 1));
}

GW_ALWAYS_INLINE vec vec_expm1(vec x) {
    vec_bits n;
    const vec r = reduce_by_ln2(vec_clamp(x, -80, BY_TYPE(89, 710)), 1, &n);
    const vec half_scale = power_of_two(n - 1);
    return 2 * vec_fma(small_expm1(r), half_scale, half_scale - 0.5F);
}

GW_ALWAYS_INLINE vec vec_sigmoid(vec x) {
    vec_bits n;
    const vec r = reduce_by_ln2(vec_clamp(x, BY_TYPE(-89, -710), 80), -1, &n);
    return 1 /
           vec_fma(vec_polynomial(r, inverse_factorials, EXP_TERMS), power_of_two(n), vec_splat(1));
}

GW_ALWAYS_INLINE vec vec_tanh(vec x) {
    vec_bits n;
    const vec r = reduce_by_ln2(2 * vec_min(vec_splat(20), vec_abs(x)), 1, &n);
    const vec scale = power_of_two(n), grown = vec_fma(small_expm1(r), scale, scale - 1);
    return (vec)((vec_bits)(grown / (grown + 2)) | sign_bits(x));
}

GW_ALWAYS_INLINE vec vec_log(vec x) {
    /* x = 2ᵏ(1 + f) with √½ ≤ 1 + f < √2, and ln(1 + f) = 2 atanh s. */
    const vec_bits denormal = (vec_bits)(x < BY_TYPE(FLT_MIN, DBL_MIN));
    const vec normal = vec_abs(vec_select(denormal, x * 0x1p54F, x));
    const vec_bits root_half = (vec_bits)vec_splat((real)M_SQRT1_2),
                   above = (vec_bits)normal - root_half;
    const vec_bits exponent = (above >> MANTISSA_BITS) - (denormal & 54);
    const vec k = (vec)(exponent + (vec_bits)vec_splat(ROUNDER)) - ROUNDER;
    const vec f = (vec)((above & (((whole)1 << MANTISSA_BITS) - 1)) + root_half) - 1;
    const vec s = f / (2 + f), z = s * s;
    const vec shortfall = s * vec_fnma(z, vec_polynomial(z, atanh_terms, LOG_TERMS), f);
    const vec y = vec_fma(k, vec_splat(LN2_HIGH), f - vec_fnma(k, vec_splat(LN2_LOW), shortfall));
    const vec outside = vec_select((vec_bits)(x == 0), vec_splat(-INFINITY), vec_splat(NAN));
    return vec_select((vec_bits)(x > 0), vec_select((vec_bits)(x == INFINITY), x, y), outside);
}

GW_ALWAYS_INLINE vec vec_log1p(vec x) {
    const vec sum = 1 + x, lost = (x - (sum - 1)) / sum;
    return vec_log(sum) + vec_select((vec_bits)(vec_abs(lost) < 1), lost, vec_splat(0));
}

#define OPERANDS_1 a
#define OPERANDS_2 a, b
#define OPERANDS_3 a, b, c

GW_ALWAYS_INLINE vec vec_apply(gw_primitive primitive, vec a, vec b, vec c) {
    switch (primitive) {
#define X(NAME, name, operands, value)                                                             \
    case GW_DO_##NAME: return vec_##name(OPERANDS_##operands);
        GW_ARITHMETIC(X)
        GW_VECTOR_FUNCTIONS(X)
#undef X
    default: {
        real x[LANES], y[LANES];
        vec_store(x, a);
        vec_store(y, b);
        for (size_t i = 0; i < LANES; i++)
            x[i] = (real)gw_primitive_value(primitive, x[i], y[i], 0);
        return vec_load(x);
    }
    }
}
