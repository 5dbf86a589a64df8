/* Included per type and instruction set: the gamma function's and the normal distribution's
 * logarithms, and their derivatives. special.h has the same for one number. */

/* With s = |x| and u = s or s − 1, ln Γ(1 + u) = u(u − 1) P(u)/Q(u). One logarithm then serves
 * Γ(s) = Γ(1 + s)/s below 1, Stirling's series above 8, and Γ(x)Γ(s) = π/|x sin πx| below 0. */
GW_ALWAYS_INLINE vec vec_lgamma(vec x) {
    const vec_bits large = outside(x, 8), negative = (vec_bits)x < 0;
    const vec near = zero_where(large, x), size = vec_abs(near);
    const vec_bits small = (vec_bits)size < bits_of(1);
    vec argument = vec_select(small, vec_abs(x), vec_splat(1));
    if (vec_any(negative)) {
        const vec r = near - (near + ROUNDER - ROUNDER), z = r * r;
        const vec sine = vec_abs(vec_fma(r * z, POLYNOMIAL(sin_pi, z), r));
        argument = vec_select(negative, vec_select(small, sine, sine * size), argument);
    }
    const vec logarithm = vec_log(argument), u = size - one_where(~small);
    const vec ratio = POLYNOMIAL(lgamma, u) / POLYNOMIAL(lgamma_divisor, u);
    vec y = 0 - logarithm + flip_sign(u * (u - 1) * ratio, sign_bits(x));
    if (!vec_any(large)) return y;
    const vec far = vec_select(large, vec_abs(x), vec_splat(8)), w = 1 / far;
    const vec series =
        vec_fma(w, POLYNOMIAL(stirling, w * w), vec_splat((real)0.41893853320467274));
    y = vec_select(large, vec_fma(far - 0.5F, logarithm - 1, series), y);
    return libm_where(large & negative, GW_DO_LGAMMA, x, x, y);
}

/* As hurwitz_sum, where the first terms also step over the poles near 0. */
GW_ALWAYS_INLINE vec vec_polygamma(vec x, vec order) {
    const int n = order[0] >= 0 && order[0] <= 8 ? (int)order[0] : 0;
    const vec near = zero_where(outside(x, 16), x);
    const vec_bits rare = (vec_bits)(order != (real)n) | outside(x, BY_TYPE(0x1p100F, 0x1p1000)) |
                          (~exceeds(x, 0) & (vec_bits)(near + ROUNDER - ROUNDER == near));
    real factorial = 1;
    for (int j = 2; j <= n; j++) factorial *= (real)j;
    vec z = vec_select(rare, vec_splat(32), x), sum = {0}, inverse, term, integral = {0};
    for (;;) {
        inverse = 1 / z, term = factorial * inverse;
        for (int j = 0; j < n; j++) integral = term, term *= inverse;
        const vec_bits done = (vec_bits)z >= bits_of((real)BY_TYPE((4 + n), (10 + 2 * n)));
        if (!vec_any(~done)) break;
        sum += zero_where(done, term), z += one_where(~done);
    }
    vec rest = 0.5F * term, power = term * inverse;
    real rising = (real)n + 1;
    GW_UNROLL
    for (int m = 0; m < BY_TYPE(4, 8); m++) {
        rest = vec_fma(power, vec_splat((real)bernoulli_terms[m] * rising), rest);
        power *= inverse * inverse, rising *= (real)((n + 2 * m + 2) * (n + 2 * m + 3));
    }
    sum += rest + (n ? integral / (real)n : -vec_log(z));
    return libm_where(rare, GW_DO_POLYGAMMA, x, order, n % 2 ? sum : -sum);
}

/* Beyond this, the ratio in erfc_divisor overflows. */
#define NORMAL_LIMIT BY_TYPE(0x1p24F, 0x1p90)

/* Φ(−|x|) = bell / 2 divisor, where bell = e^(−x²/2). */
GW_ALWAYS_INLINE vec normal_divisor(vec x, vec *bell) {
    const vec size = vec_abs(zero_where(outside(x, NORMAL_LIMIT), x));
    *bell = gaussian(vec_min(size, vec_splat(BY_TYPE(15, 39))), 0.5F);
    return divisor_of_erfc(size * (real)M_SQRT1_2);
}

GW_ALWAYS_INLINE vec vec_log_normal_cdf(vec x) {
    vec bell;
    const vec twice = 2 * normal_divisor(x, &bell);
    const vec_bits left = (vec_bits)x < 0;
    const vec y = vec_abs(finite_log1p(vec_select(left, twice - 1, -bell / twice)));
    return libm_where(outside(x, NORMAL_LIMIT), GW_DO_LOG_NORMAL_CDF, x, x,
                      -vec_fma(zero_where(~left, x), 0.5F * zero_where(~left, x), y));
}

/* Only second derivatives of ln Φ need an order above 0. */
GW_ALWAYS_INLINE vec vec_inverse_mills(vec x, vec order) {
    vec bell;
    const vec divisor = normal_divisor(x, &bell);
    const vec ratio = vec_select((vec_bits)x < 0, divisor, bell / (2 - bell / divisor));
    return libm_where(outside(x, NORMAL_LIMIT) | (vec_bits)(order != 0), GW_DO_INVERSE_MILLS, x,
                      order, ratio * (real)(M_2_SQRTPI * M_SQRT1_2));
}
