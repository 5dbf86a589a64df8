/* Included per type and instruction set: the circular functions, their inverses, and hypot. */

/* libm takes larger angles. */
#define ANGLE_LIMIT (KERNEL_BITS == 32 && !VEC_FUSES ? 0x1p13F : 0x1p17F)

/* What rounding π/2 to the type leaves out. */
#define HALF_PI_LOW BY_TYPE(-0x1.777a5cp-25F, 0x1.1a62633145c07p-54)

/* |x| = quarters · π/2 + r, and the sine and cosine of r. */
typedef struct {
    vec_unsigned quarters;
    vec sine, cosine;
} reduced_angle;

GW_ALWAYS_INLINE reduced_angle reduce_angle(vec x) {
    const double *parts = BY_TYPE(VEC_FUSES ? half_pi_fused_float : half_pi_float, half_pi_double);
    vec r = zero_where(outside(x, ANGLE_LIMIT), vec_abs(x));
    const vec rounded = vec_fma(r, vec_splat((real)M_2_PI), vec_splat(ROUNDER));
    GW_UNROLL
    for (size_t i = 0; i < BY_TYPE(4 - VEC_FUSES, 3); i++)
        r = vec_fnma(rounded - ROUNDER, vec_splat((real)parts[i]), r);
    const vec z = r * r;
    return (reduced_angle){(vec_unsigned)rounded, vec_fma(r * z, POLYNOMIAL(sin, z), r),
                           vec_fma(z, POLYNOMIAL(cos, z), vec_splat(1))};
}

/* The sine, that many quarter turns further on. */
GW_ALWAYS_INLINE vec turned_sine(reduced_angle angle, natural turns) {
    const vec_unsigned quarters = angle.quarters + turns;
    return flip_sign(vec_select(sign_of_parity(quarters) < 0, angle.cosine, angle.sine),
                     sign_of_parity(quarters >> 1));
}

GW_ALWAYS_INLINE vec vec_sin(vec x) {
    const vec y = flip_sign(turned_sine(reduce_angle(x), 0), sign_bits(x));
    return libm_where(outside(x, ANGLE_LIMIT), GW_DO_SIN, x, x, y);
}

GW_ALWAYS_INLINE vec vec_cos(vec x) {
    return libm_where(outside(x, ANGLE_LIMIT), GW_DO_COS, x, x, turned_sine(reduce_angle(x), 1));
}

GW_ALWAYS_INLINE vec vec_tan(vec x) {
    const reduced_angle angle = reduce_angle(x);
    const vec y = flip_sign(turned_sine(angle, 0) / turned_sine(angle, 1), sign_bits(x));
    return libm_where(outside(x, ANGLE_LIMIT), GW_DO_TAN, x, x, y);
}

/* quarters · π/2 − angle. */
GW_ALWAYS_INLINE vec angle_short_of(real quarters, vec angle) {
    return quarters * (real)M_PI_2 - (angle - quarters * HALF_PI_LOW);
}

/* asin |x| up to ½. Where `steep`, above that, it is half of acos |x|. */
GW_ALWAYS_INLINE vec gentle_asin(vec x, vec_bits steep) {
    const vec size = vec_abs(x), z = vec_select(steep, 0.5F - 0.5F * size, x * x);
    const vec s = vec_select(steep, vec_sqrt(z), size);
    return vec_fma(s * z, POLYNOMIAL(asin, z), s);
}

GW_ALWAYS_INLINE vec vec_asin(vec x) {
    const vec_bits steep = outside(x, 0.5F);
    const vec angle = gentle_asin(x, steep);
    return flip_sign(vec_select(steep, angle_short_of(1, 2 * angle), angle), sign_bits(x));
}

GW_ALWAYS_INLINE vec vec_acos(vec x) {
    const vec_bits steep = outside(x, 0.5F);
    const vec angle = gentle_asin(x, steep);
    return vec_select(steep, vec_select((vec_bits)x < 0, angle_short_of(2, 2 * angle), 2 * angle),
                      angle_short_of(1, flip_sign(angle, sign_bits(x))));
}

/* The angle of (|b|, |a|). */
GW_ALWAYS_INLINE vec first_quadrant_angle(vec a, vec b) {
    const vec up = vec_abs(a), along = vec_abs(b);
    const vec_bits steep = (vec_bits)up > (vec_bits)along, level = (vec_bits)(up == along);
    /* Never 0/0 or ∞/∞. With a divisor of 1, Clang would divide first and select after. */
    const vec rise =
        vec_select(level, 2 * one_where((vec_bits)(along != 0)), vec_select(steep, along, up));
    const vec t = rise / vec_select(level, vec_splat(2), vec_select(steep, up, along)), z = t * t;
    const vec angle = vec_fma(t * z, POLYNOMIAL(atan, z), t);
    return vec_select(steep, angle_short_of(1, angle), angle);
}

GW_ALWAYS_INLINE vec vec_atan(vec x) {
    return flip_sign(first_quadrant_angle(x, vec_splat(1)), sign_bits(x));
}

GW_ALWAYS_INLINE vec vec_atan2(vec a, vec b) {
    const vec angle = first_quadrant_angle(a, b);
    return flip_sign(vec_select((vec_bits)b < 0, angle_short_of(2, angle), angle), sign_bits(a));
}

/* A power of 2 keeps the squares in range. */
GW_ALWAYS_INLINE vec vec_hypot(vec a, vec b) {
    const real far = BY_TYPE(0x1p50F, 0x1p500), step = BY_TYPE(0x1p90F, 0x1p600);
    const vec_bits large = outside(a, far) | outside(b, far);
    const vec_bits visible = outside(a, 1 / far) | outside(b, 1 / far);
    const vec scale =
        vec_select(large, vec_splat(1 / step), vec_select(visible, vec_splat(1), vec_splat(step)));
    const vec x = a * scale, y = b * scale;
    const vec inverse = (vec)(bits_of(1) - (vec_bits)scale + bits_of(1));
    return vec_select((vec_bits)(vec_abs(a) == INFINITY) | (vec_bits)(vec_abs(b) == INFINITY),
                      vec_splat(INFINITY), vec_sqrt(vec_fma(x, x, y * y)) * inverse);
}
