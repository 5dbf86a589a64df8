/* Included per type and instruction set: exponentials, logarithms and what is made of them. */

/* ln 2 in two parts; a whole multiple of the first is exact. */
#define LN2_HIGH BY_TYPE(0x1.62e4p-1F, 0x1.62e42feep-1)
#define LN2_LOW BY_TYPE(0x1.7f7d1cp-20F, 0x1.a39ef35793c76p-33)

/* Beyond this, eˣ is 0 or infinite. */
#define EXP_LIMIT BY_TYPE(105, 746)

/* 2ⁿ, from the low bits of n. One past the largest exponent gives infinity. */
GW_ALWAYS_INLINE vec power_of_two(vec_unsigned n) {
    return (vec)((n + EXPONENT_BIAS) << MANTISSA_BITS);
}

/* sign · x = n ln 2 + r with |r| ≤ ½ ln 2. Returns r. */
GW_ALWAYS_INLINE vec reduce_by_ln2(vec x, real sign, vec_unsigned *n) {
    const vec rounded = vec_fma(x, vec_splat(sign * (real)M_LOG2E), vec_splat(ROUNDER));
    const vec multiple = rounded - ROUNDER;
    *n = (vec_unsigned)rounded;
    return vec_fma(multiple, vec_splat(-LN2_LOW),
                   vec_fma(multiple, vec_splat(-LN2_HIGH), sign * x));
}

GW_ALWAYS_INLINE vec small_expm1(vec r) {
    return vec_fma(r * r, vec_polynomial(r, TERMS(exp) + 2, N_TERMS(exp) - 2), r);
}

/* 2ⁿeʳ. Scaling in two steps reaches both denormals and infinity. */
GW_ALWAYS_INLINE vec scaled_exp(vec r, vec_unsigned n) {
    const vec first = power_of_two(n >> 1);
    return vec_fma(small_expm1(r), first, first) * power_of_two(n - (n >> 1));
}

/* (eˣ − 1) / 2ᵏ, which stays finite a little longer. */
GW_ALWAYS_INLINE vec shrunk_expm1(vec x, unsigned k) {
    vec_unsigned n;
    const vec r = reduce_by_ln2(x, 1, &n), scale = power_of_two(n - k);
    return vec_fma(small_expm1(r), scale, scale - 1 / (real)(1 << k));
}

/* y, but x itself where it is tiny, with its last bit and the sign of its zero. */
GW_ALWAYS_INLINE vec itself_near_zero(vec x, vec y) {
    return vec_select(outside(x, 0x1p-60F), y, x);
}

GW_ALWAYS_INLINE vec vec_exp(vec x) {
    vec_unsigned n;
    const vec r = reduce_by_ln2(vec_clamp(x, -EXP_LIMIT, EXP_LIMIT), 1, &n);
    return scaled_exp(r, n);
}

GW_ALWAYS_INLINE vec vec_expm1(vec x) {
    return itself_near_zero(x, 2 * shrunk_expm1(vec_clamp(x, -80, BY_TYPE(89, 710)), 1));
}

GW_ALWAYS_INLINE vec vec_sigmoid(vec x) {
    vec_unsigned n;
    const vec r = reduce_by_ln2(vec_clamp(x, BY_TYPE(-89, -710), 80), -1, &n);
    return 1 / vec_fma(POLYNOMIAL(exp, r), power_of_two(n), vec_splat(1));
}

GW_ALWAYS_INLINE vec vec_tanh(vec x) {
    const vec grown = shrunk_expm1(2 * at_most(vec_abs(x), 20), 0);
    return flip_sign(grown / (grown + 2), sign_bits(x));
}

GW_ALWAYS_INLINE vec half_expm1_of_abs(vec x) {
    return 2 * shrunk_expm1(at_most(vec_abs(x), BY_TYPE(89.5F, 710.6)), 2);
}

GW_ALWAYS_INLINE vec vec_sinh(vec x) {
    const vec half = half_expm1_of_abs(x), finite = at_most(half, 0x1p60F);
    return itself_near_zero(x, flip_sign(half + finite / (2 * finite + 1), sign_bits(x)));
}

GW_ALWAYS_INLINE vec vec_cosh(vec x) {
    const vec half = half_expm1_of_abs(x) + 0.5F;
    return half + 0.25F / half;
}

/* x = 2ᵏ(1 + f) with √½ ≤ 1 + f < √2, for a normal x > 0. Returns f, which is always finite. */
GW_ALWAYS_INLINE vec split_exponent(vec x, vec_bits *k) {
    const vec_bits root_half = bits_of((real)M_SQRT1_2);
    const vec_bits above = (vec_bits)((vec_unsigned)x - (vec_unsigned)root_half);
    *k = above >> MANTISSA_BITS;
    return (vec)((above & MANTISSA_MASK) + root_half) - 1;
}

GW_ALWAYS_INLINE vec real_of_whole(vec_bits k) {
    return BY_TYPE(__builtin_convertvector(k, vec), (vec)(k + bits_of(ROUNDER)) - ROUNDER);
}

/* k ln 2 + ln(1 + f). The second is 2 atanh(t/2), and t = f − tf/2. */
GW_ALWAYS_INLINE vec log_of_parts(vec_bits exponent, vec f) {
    const vec k = real_of_whole(exponent), half = 0.5F * f, t = f / (1 + half), z = t * t;
    const vec rest = vec_fnma(t, vec_fnma(z, POLYNOMIAL(log, z), half), k * LN2_LOW);
    return vec_fma(k, vec_splat(LN2_HIGH), f + rest);
}

GW_ALWAYS_INLINE vec_bits has_no_log(vec x) {
    return not_finite_from(x, BY_TYPE(FLT_TRUE_MIN, DBL_TRUE_MIN));
}

GW_ALWAYS_INLINE vec log_at_edges(vec x, vec y) {
    const vec edge = vec_select((vec_bits)(x == INFINITY), x, vec_splat(NAN));
    return vec_select(has_no_log(x), vec_select((vec_bits)(x == 0), vec_splat(-INFINITY), edge), y);
}

/* As split_exponent, for denormals too. */
GW_ALWAYS_INLINE vec split_any_exponent(vec x, vec_bits *k) {
    const vec_bits denormal = (vec_bits)x < bits_of(LEAST_NORMAL);
    const vec f = split_exponent(x * vec_select(denormal, vec_splat(0x1p54F), vec_splat(1)), k);
    *k -= denormal & 54;
    return f;
}

GW_ALWAYS_INLINE vec vec_log(vec x) {
    vec_bits k;
    const vec f = split_any_exponent(x, &k);
    return log_at_edges(x, log_of_parts(k, f));
}

/* For a finite x > −1. What the sum 1 + x rounds away goes back into f. */
GW_ALWAYS_INLINE vec finite_log1p(vec x) {
    vec_bits k;
    const vec sum = 1 + x, f = split_exponent(sum, &k);
    return log_of_parts(k, vec_fma(x - (sum - 1), 0.5F * power_of_two(1 - (vec_unsigned)k), f));
}

GW_ALWAYS_INLINE vec vec_softplus(vec x) {
    vec_unsigned n;
    const vec r = reduce_by_ln2(at_most(vec_abs(x), EXP_LIMIT), -1, &n);
    return zero_where((vec_bits)x < 0, x) + finite_log1p(scaled_exp(r, n));
}

GW_ALWAYS_INLINE vec vec_log1p(vec x) {
    const vec y = finite_log1p(zero_where(has_no_log(1 + x), x));
    return log_at_edges(1 + x, (vec)((vec_bits)y | sign_bits(x)));
}

/* Beyond this, x² + 1 is x², and the inverse hyperbolic functions are ln 2x. */
#define FAR_FROM_ONE 0x1p60F

GW_ALWAYS_INLINE vec log1p_plus_ln2_where(vec_bits far, vec x) {
    return vec_log1p(x) + zero_where(~far, vec_splat((real)M_LN2));
}

GW_ALWAYS_INLINE vec vec_asinh(vec x) {
    const vec_bits far = outside(x, FAR_FROM_ONE);
    const vec z = zero_where(far, x) * zero_where(far, x);
    return flip_sign(log1p_plus_ln2_where(far, vec_abs(x) + z / (1 + vec_sqrt(1 + z))),
                     sign_bits(x));
}

GW_ALWAYS_INLINE vec vec_acosh(vec x) {
    const vec_bits far = outside(x, FAR_FROM_ONE);
    const vec t = zero_where(far, x - 1), root = vec_sqrt(vec_abs(vec_fma(t, t, 2 * t)));
    return vec_select((vec_bits)x < bits_of(1), vec_splat(NAN),
                      log1p_plus_ln2_where(far, x - 1 + root));
}

GW_ALWAYS_INLINE vec vec_atanh(vec x) {
    const vec size = vec_abs(x);
    return flip_sign(0.5F * vec_log1p(2 * size / (1 - size)), sign_bits(x));
}

/* k ln 2 + ln(1 + f) as the result plus *low. An exponent magnifies the error of a logarithm up to
 * 88 times in float, and 709 times in double. */
GW_ALWAYS_INLINE vec log_in_two_parts(vec_bits exponent, vec f, vec *low) {
    const vec k = real_of_whole(exponent), half = 0.5F * f;
    const vec inverse = 1 / (1 + half), t = f * inverse, z = t * t, cube = t * z;
    const vec t_excess = product_excess(t, half, f - t) * inverse;
    const vec twelfth = vec_splat((real)(1. / 12)), second = cube * twelfth;
    vec rest = vec_fnma(t_excess, vec_fma(z, vec_splat(0.25F), vec_splat(1)), k * LN2_LOW);
    if (KERNEL_BITS == 64) {
        const vec cube_low = vec_fma(product_excess(t, t, z), t, product_excess(t, z, cube));
        rest = vec_fma(cube_low - product_excess(second, vec_splat(12), cube), twelfth, rest);
    }
    rest = vec_fma(cube * z, POLYNOMIAL(long_log, z), rest);
    const vec first = k * LN2_HIGH, high = first + t + second + rest;
    *low = first - high + t + second + rest;
    return high;
}

/* ln x · (factor + factor_low), rounded once, so that a power of the base gives a whole number. */
GW_ALWAYS_INLINE vec scaled_log(vec x, double factor, double factor_low) {
    vec_bits k;
    vec low;
    const vec f = split_any_exponent(x, &k), high = log_in_two_parts(k, f, &low);
    const vec scale = vec_splat((real)factor), product = high * scale;
    const vec rest = vec_fma(low, scale, high * (real)(factor - (real)factor + factor_low));
    return log_at_edges(x, product + (product_excess(high, scale, product) + rest));
}

GW_ALWAYS_INLINE vec vec_log2(vec x) { return scaled_log(x, M_LOG2E, 2.0355273740931033e-17); }
GW_ALWAYS_INLINE vec vec_log10(vec x) { return scaled_log(x, M_LOG10E, 1.098319650216765e-17); }

/* |a|ᵇ for a normal a and a moderate b. No other a raises a flag. */
GW_ALWAYS_INLINE vec power_of_size(vec a, vec b) {
    vec low;
    vec_bits k;
    const vec f = split_exponent(vec_abs(a), &k), high = log_in_two_parts(k, f, &low),
              product = b * high;
    const vec bounded = vec_min(vec_max(product, vec_splat(-EXP_LIMIT)), vec_splat(EXP_LIMIT));
    vec_unsigned n;
    const vec r = reduce_by_ln2(bounded, 1, &n);
    return scaled_exp(r + vec_fma(b, low, product_excess(b, high, product)), n);
}

/* aᵇ from y = |a|ᵇ. */
GW_ALWAYS_INLINE vec power_of_any_base(vec a, vec b, vec y) {
    const vec rounded = b + ROUNDER, at_zero = (vec)(((vec_bits)b < 0) & bits_of(INFINITY));
    const vec_bits zero = (vec_bits)(a == 0), fraction = (vec_bits)(rounded - ROUNDER != b);
    y = vec_select(zero & (vec_bits)(b != 0), at_zero, y);
    return vec_select(fraction, vec_select(exceeds(-a, 0), vec_splat(NAN), y),
                      flip_sign(y, sign_of_parity((vec_unsigned)rounded) & (vec_bits)a));
}

GW_ALWAYS_INLINE vec vec_pow(vec a, vec b) {
    const vec_bits huge = outside(b, BY_TYPE(0x1p15F, 0x1p40));
    const vec moderate = zero_where(huge, b), y = power_of_size(a, moderate);
    if (!vec_any(huge | not_finite_from(a, LEAST_NORMAL))) return y;
    const vec_bits rare = huge | (not_finite_from(vec_abs(a), LEAST_NORMAL) & (vec_bits)(a != 0));
    return libm_where(rare, GW_DO_POW, a, b, power_of_any_base(a, moderate, y));
}

/* 1 / (e^(x²) erfc x), for a moderate x ≥ 0. The ratio is small, so its errors hardly count. */
GW_ALWAYS_INLINE vec divisor_of_erfc(vec x) {
    return vec_fma(x, 2 - POLYNOMIAL(erfc, x) / POLYNOMIAL(erfc_divisor, x), vec_splat(1));
}

/* e^(−factor · x²), without the rounding of x². The factor is a power of 2. */
GW_ALWAYS_INLINE vec gaussian(vec x, real factor) {
    const vec scaled = factor * x, square = scaled * x;
    vec_unsigned n;
    const vec r = reduce_by_ln2(square, -1, &n);
    return scaled_exp(r - product_excess(scaled, x, square), n);
}

GW_ALWAYS_INLINE vec vec_erfc(vec x) {
    const vec size = at_most(vec_abs(x), BY_TYPE(11, 28));
    const vec tail = gaussian(size, 1) / divisor_of_erfc(size);
    return vec_select((vec_bits)x < 0, 2 - tail, tail);
}

GW_ALWAYS_INLINE vec vec_erf(vec x) {
    const vec size = at_most(vec_abs(x), 7), z = size * size;
    vec_unsigned n;
    const vec r = reduce_by_ln2(z, -1, &n);
    const vec far = 1 - POLYNOMIAL(exp, r) * power_of_two(n) / divisor_of_erfc(size);
    return flip_sign(vec_select(outside(x, 1), far, vec_fma(size, POLYNOMIAL(erf, z), size)),
                     sign_bits(x));
}
