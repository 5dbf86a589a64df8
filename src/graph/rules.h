/* The value and the derivative of every elementwise op, y = op(a, b, c). GRAD gives what the
 * gradient g of y sends to operand `wrt`. An op's constant is b.
 *
 * This file is compiled once for each meaning of its words: numbers, nodes, and instructions.
 * The includer defines the type RULE_TERM, a value RULE_NONE of it, RULE_WORD(NAME, a, b, c),
 * and RULE_NUMBER(like, value). Each word is both a primitive and an op. */

#define RULE_OPERANDS GW_UNUSED RULE_TERM a, GW_UNUSED RULE_TERM b, GW_UNUSED RULE_TERM c
#define VALUE(op) GW_ALWAYS_INLINE RULE_TERM op##_value(RULE_OPERANDS)
#define GRAD(op)                                                                                   \
    GW_ALWAYS_INLINE RULE_TERM op##_grad(RULE_OPERANDS, GW_UNUSED RULE_TERM y,                     \
                                         GW_UNUSED RULE_TERM g, GW_UNUSED size_t wrt)
#define NO_GRAD(op)                                                                                \
    GRAD(op) { return NUM(0); }

#define NUM(value) RULE_NUMBER(a, value)
#define CALL(NAME, x) RULE_WORD(NAME, x, RULE_NONE, RULE_NONE)
#define CALL2(NAME, x, z) RULE_WORD(NAME, x, z, RULE_NONE)
#define add(x, z) CALL2(ADD, x, z)
#define sub(x, z) CALL2(SUB, x, z)
#define mul(x, z) CALL2(MUL, x, z)
#define over(x, z) CALL2(DIV, x, z)
#define neg(x) CALL(NEG, x)
#define less(x, z) CALL2(LESS, x, z)
#define equal(x, z) CALL2(EQUAL, x, z)
#define where(condition, x, z) RULE_WORD(WHERE, condition, x, z)

/* clang-format off */

/* Arithmetic */

VALUE(add) { return add(a, b); }
GRAD(add)  { return g; }

VALUE(sub) { return sub(a, b); }
GRAD(sub)  { return wrt == 0 ? g : neg(g); }

VALUE(mul) { return mul(a, b); }
GRAD(mul)  { return mul(g, wrt == 0 ? b : a); }

/* −a/b² is written with y, because b² may overflow. */
VALUE(div) { return over(a, b); }
GRAD(div)  { return wrt == 0 ? over(g, b) : neg(mul(over(g, b), y)); }

VALUE(scale) { return mul(a, b); }
GRAD(scale)  { return mul(g, b); }

VALUE(shift) { return add(a, b); }
GRAD(shift)  { return g; }

VALUE(square) { return mul(a, a); }
GRAD(square)  { return mul(g, add(a, a)); }

VALUE(neg) { return neg(a); }
GRAD(neg)  { return neg(g); }

/* Powers and logarithms */

/* At a = 0, both a⁰ and 0ᵇ are flat, though the usual formulas give 0·∞. */
VALUE(pow) { return CALL2(POW, a, b); }
GRAD(pow) {
    if (wrt == 1) return mul(g, mul(y, CALL(LOG, where(equal(a, NUM(0)), NUM(1), a))));
    const RULE_TERM flat = where(equal(b, NUM(0)), equal(a, NUM(0)), NUM(0));
    return mul(g, mul(b, CALL2(POW, a, where(flat, NUM(1), sub(b, NUM(1))))));
}

VALUE(power) { return pow_value(a, b, c); }
GRAD(power)  { return pow_grad(a, b, c, y, g, 0); }

VALUE(sqrt) { return CALL(SQRT, a); }
GRAD(sqrt)  { return over(g, add(y, y)); }

VALUE(hypot) { return CALL2(HYPOT, a, b); }
GRAD(hypot) {
    const RULE_TERM x = wrt == 0 ? a : b, ratio = over(x, where(equal(y, NUM(0)), NUM(1), y));
    return mul(g, where(equal(CALL(ABS, x), NUM(INFINITY)), sub(less(NUM(0), x), less(x, NUM(0))), ratio));
}

VALUE(exp) { return CALL(EXP, a); }
GRAD(exp)  { return mul(g, y); }

VALUE(expm1) { return CALL(EXPM1, a); }
GRAD(expm1)  { return mul(g, CALL(EXP, a)); }

VALUE(log) { return CALL(LOG, a); }
GRAD(log)  { return over(g, a); }

VALUE(log1p) { return CALL(LOG1P, a); }
GRAD(log1p)  { return over(g, add(a, NUM(1))); }

VALUE(log2) { return CALL(LOG2, a); }
GRAD(log2)  { return over(g, mul(a, NUM(M_LN2))); }

VALUE(log10) { return CALL(LOG10, a); }
GRAD(log10)  { return over(mul(g, NUM(M_LOG10E)), a); }

/* Special functions */

VALUE(erf) { return CALL(ERF, a); }
GRAD(erf)  { return mul(g, mul(NUM(M_2_SQRTPI), CALL(EXP, neg(mul(a, a))))); }

VALUE(erfc) { return CALL(ERFC, a); }
GRAD(erfc)  { return neg(erf_grad(a, b, c, y, g, 0)); }

VALUE(lgamma) { return CALL(LGAMMA, a); }
GRAD(lgamma)  { return mul(g, CALL2(POLYGAMMA, a, NUM(0))); }

VALUE(polygamma) { return CALL2(POLYGAMMA, a, b); }
GRAD(polygamma)  { return mul(g, CALL2(POLYGAMMA, a, add(b, NUM(1)))); }

VALUE(log_normal_cdf) { return CALL(LOG_NORMAL_CDF, a); }
GRAD(log_normal_cdf)  { return mul(g, CALL2(INVERSE_MILLS, a, NUM(0))); }

/* h₀′ = −h₀h₁. Below 0 it is written as h₁′ − 1, so that no higher derivative cancels. */
VALUE(inverse_mills) { return CALL2(INVERSE_MILLS, a, b); }
GRAD(inverse_mills) {
    const RULE_TERM next = CALL2(INVERSE_MILLS, a, add(b, NUM(1)));
    const RULE_TERM left = sub(mul(next, sub(CALL2(INVERSE_MILLS, a, NUM(2)), next)), NUM(1));
    const RULE_TERM right = neg(mul(y, where(y, next, NUM(0))));
    return mul(g, where(b, mul(y, sub(next, y)), where(less(a, NUM(0)), left, right)));
}

/* Trigonometry */

VALUE(sin) { return CALL(SIN, a); }
GRAD(sin)  { return mul(g, CALL(COS, a)); }

VALUE(cos) { return CALL(COS, a); }
GRAD(cos)  { return neg(mul(g, CALL(SIN, a))); }

VALUE(tan) { return CALL(TAN, a); }
GRAD(tan)  { return mul(g, add(mul(y, y), NUM(1))); }

VALUE(asin) { return CALL(ASIN, a); }
GRAD(asin)  { return over(g, CALL(SQRT, mul(sub(NUM(1), a), add(a, NUM(1))))); }

VALUE(acos) { return CALL(ACOS, a); }
GRAD(acos)  { return neg(asin_grad(a, b, c, y, g, 0)); }

VALUE(atan) { return CALL(ATAN, a); }
GRAD(atan)  { return over(g, add(mul(a, a), NUM(1))); }

VALUE(atan2) { return CALL2(ATAN2, a, b); }
GRAD(atan2) {
    const RULE_TERM radius = CALL2(HYPOT, a, b);
    const RULE_TERM across = where(equal(radius, NUM(INFINITY)), NUM(0), wrt == 0 ? b : neg(a));
    return mul(g, over(over(across, radius), radius));
}

VALUE(sinh) { return CALL(SINH, a); }
GRAD(sinh)  { return mul(g, CALL(COSH, a)); }

VALUE(cosh) { return CALL(COSH, a); }
GRAD(cosh)  { return mul(g, CALL(SINH, a)); }

VALUE(asinh) { return CALL(ASINH, a); }
GRAD(asinh)  { return over(g, CALL2(HYPOT, a, NUM(1))); }

VALUE(acosh) { return CALL(ACOSH, a); }
GRAD(acosh)  { return over(g, mul(CALL(SQRT, sub(a, NUM(1))), CALL(SQRT, add(a, NUM(1))))); }

VALUE(atanh) { return CALL(ATANH, a); }
GRAD(atanh)  { return over(g, mul(sub(NUM(1), a), add(a, NUM(1)))); }

/* Activations */

VALUE(tanh) { return CALL(TANH, a); }
GRAD(tanh)  { return mul(g, sub(NUM(1), mul(y, y))); }

VALUE(sigmoid) { return CALL(SIGMOID, a); }
GRAD(sigmoid)  { return mul(mul(g, y), sub(NUM(1), y)); }

/* y > 0 where a > 0, and asking y lets a program forget a. */
VALUE(relu) { return CALL2(MAX, NUM(0), a); }
GRAD(relu)  { return mul(g, less(NUM(0), y)); }

VALUE(leaky_relu) { return where(CALL2(LESS_EQUAL, a, NUM(0)), mul(where(b, a, b), b), a); }
GRAD(leaky_relu) {
    const RULE_TERM at_kink = CALL2(MIN, CALL2(MAX, b, NUM(0)), NUM(1));
    return mul(g, where(less(NUM(0), a), NUM(1), where(less(a, NUM(0)), b, at_kink)));
}

VALUE(softplus) { return CALL(SOFTPLUS, a); }
GRAD(softplus)  { return mul(g, CALL(SIGMOID, a)); }

VALUE(normal_cdf) { return mul(NUM(0.5), CALL(ERFC, mul(a, NUM(-M_SQRT1_2)))); }
VALUE(normal_pdf) { return mul(NUM(M_2_SQRTPI * M_SQRT1_2 / 2), CALL(EXP, mul(mul(a, a), NUM(-0.5)))); }

/* Beyond 40 the normal tails are 0, and an infinite factor would make them NaN. */
VALUE(gelu) { return mul(CALL2(MAX, NUM(-40), a), normal_cdf_value(a, b, c)); }
GRAD(gelu) {
    const RULE_TERM near = CALL2(MIN, NUM(40), CALL2(MAX, NUM(-40), a));
    return mul(g, add(normal_cdf_value(a, b, c), mul(near, normal_pdf_value(near, b, c))));
}

VALUE(sign) { return where(less(a, NUM(0)), NUM(-1), where(equal(a, a), NUM(1), a)); }
NO_GRAD(sign)

VALUE(straight_through_sign) { return sign_value(a, b, c); }
GRAD(straight_through_sign)  { return g; }

VALUE(copy) { return a; }
GRAD(copy)  { return g; }

VALUE(stop_gradient) { return a; }
NO_GRAD(stop_gradient)

/* softplus(a) − a·b, arranged so that nothing large cancels. */
VALUE(bce_logits) {
    const RULE_TERM miss = sub(less(NUM(0), a), b);
    return add(mul(where(miss, a, miss), miss), CALL(SOFTPLUS, neg(CALL(ABS, a))));
}
GRAD(bce_logits) { return wrt == 0 ? mul(g, sub(CALL(SIGMOID, a), b)) : neg(mul(g, a)); }

/* Kinks and choices */

VALUE(floor) { return CALL(FLOOR, a); }
NO_GRAD(floor)

VALUE(abs) { return CALL(ABS, a); }
GRAD(abs)  { return mul(g, sub(less(NUM(0), a), less(a, NUM(0)))); }

/* 1 if a is the larger, and ½ at a tie. */
VALUE(share) { return where(equal(a, b), NUM(0.5), less(b, a)); }

VALUE(max) { return where(equal(a, a), CALL2(MAX, a, b), a); }
GRAD(max)  { return mul(g, wrt == 0 ? share_value(a, b, c) : share_value(b, a, c)); }

VALUE(min) { return where(equal(a, a), CALL2(MIN, a, b), a); }
GRAD(min)  { return max_grad(a, b, c, y, g, 1 - wrt); }

/* At a bound, the bound gets the gradient. */
VALUE(clamp) { return min_value(max_value(a, b, c), c, c); }
GRAD(clamp) {
    const RULE_TERM chosen = wrt == 0 ? less(b, y) : equal(y, b);
    return mul(g, wrt == 2 ? equal(y, c) : mul(chosen, less(y, c)));
}

/* The sweeps send g down the branch taken, and nothing at all down the other. */
VALUE(where) { return where(a, b, c); }
GRAD(where)  { return g; }

VALUE(less)          { return less(a, b); }
NO_GRAD(less)
VALUE(less_equal)    { return CALL2(LESS_EQUAL, a, b); }
NO_GRAD(less_equal)
VALUE(greater)       { return less(b, a); }
NO_GRAD(greater)
VALUE(greater_equal) { return CALL2(LESS_EQUAL, b, a); }
NO_GRAD(greater_equal)
VALUE(equal)         { return equal(a, b); }
NO_GRAD(equal)
VALUE(not_equal)     { return CALL2(NOT_EQUAL, a, b); }
NO_GRAD(not_equal)

/* clang-format on */

/* One switch over the table, so an op without its block does not compile. */
GW_ALWAYS_INLINE RULE_TERM rule_value(gw_op op, RULE_OPERANDS) {
    switch (op) {
#define X(NAME, name, form, trait)                                                                 \
    case GW_OP_##NAME: return name##_value(a, b, c);
        GW_ELEMENTWISE_OPS(X)
#undef X
    default: return a;
    }
}

GW_ALWAYS_INLINE RULE_TERM rule_grad(gw_op op, RULE_OPERANDS, RULE_TERM y, RULE_TERM g,
                                     size_t wrt) {
    switch (op) {
#define X(NAME, name, form, trait)                                                                 \
    case GW_OP_##NAME: return name##_grad(a, b, c, y, g, wrt);
        GW_ELEMENTWISE_OPS(X)
#undef X
    default: return g;
    }
}

#undef add
#undef sub
#undef mul
#undef over
#undef neg
#undef less
#undef equal
#undef where
