/* Scalar leaves and elementwise ops. The ops take any shape. The result has the shape of one
 * operand, and the others are broadcast to it with their last axes lined up. */
#ifndef GRADWEAVE_OPS_H
#define GRADWEAVE_OPS_H

#include <gradweave/tape.h>

GW_BEGIN_DECLS
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): a table defines these */

/* A scalar variable; the name may be NULL. */
GW_INLINE gw_node gw_var(gw_graph *graph, const char *name, double value) {
    return gw_tape_leaf(graph, GW_TAPE_VAR, name, value);
}

/* Scalar data: it can be set, and training leaves it alone. */
GW_INLINE gw_node gw_const(gw_graph *graph, double value) {
    return gw_tape_leaf(graph, GW_TAPE_CONST, NULL, value);
}

GW_INLINE gw_node gw_add(gw_node a, gw_node b) { return gw_tape_binary(a, b, GW_TAPE_ADD); }
GW_INLINE gw_node gw_sub(gw_node a, gw_node b) { return gw_tape_binary(a, b, GW_TAPE_SUB); }
GW_INLINE gw_node gw_mul(gw_node a, gw_node b) { return gw_tape_binary(a, b, GW_TAPE_MUL); }
GW_INLINE gw_node gw_div(gw_node a, gw_node b) { return gw_tape_binary(a, b, GW_TAPE_DIV); }

/* x · c, x + c and x² */
GW_INLINE gw_node gw_scale(gw_node x, double c) { return gw_tape_unary(x, GW_TAPE_SCALE, c); }
GW_INLINE gw_node gw_shift(gw_node x, double c) { return gw_tape_unary(x, GW_TAPE_SHIFT, c); }
GW_INLINE gw_node gw_square(gw_node x) { return gw_tape_unary(x, GW_TAPE_SQUARE, 0); }

gw_node gw_neg(gw_node x);              /* −x */
gw_node gw_pow(gw_node a, gw_node b);   /* aᵇ */
gw_node gw_power(gw_node x, double c);  /* xᶜ */
gw_node gw_sqrt(gw_node x);             /* √x */
gw_node gw_hypot(gw_node a, gw_node b); /* √(a² + b²), without overflow */
gw_node gw_exp(gw_node x);              /* eˣ */
gw_node gw_expm1(gw_node x);            /* eˣ − 1 */
gw_node gw_log(gw_node x);              /* ln x */
gw_node gw_log1p(gw_node x);            /* ln(1 + x) */
gw_node gw_log2(gw_node x);
gw_node gw_log10(gw_node x);
gw_node gw_erf(gw_node x);  /* the error function */
gw_node gw_erfc(gw_node x); /* 1 − erf x */

/* Φ and φ are the normal distribution function and density. n is whole, from 0 to 1000. */
gw_node gw_lgamma(gw_node x);                  /* ln |Γ(x)| */
gw_node gw_polygamma(gw_node x, double n);     /* derivative n + 1 of lgamma; n = 0 is digamma */
gw_node gw_log_normal_cdf(gw_node x);          /* ln Φ(x) */
gw_node gw_inverse_mills(gw_node x, double n); /* φ(x)/Φ(x) for n = 0; see docs/ops.md */

gw_node gw_sin(gw_node x);
gw_node gw_cos(gw_node x);
gw_node gw_tan(gw_node x);
gw_node gw_asin(gw_node x);
gw_node gw_acos(gw_node x);
gw_node gw_atan(gw_node x);
gw_node gw_atan2(gw_node y, gw_node x);
gw_node gw_sinh(gw_node x);
gw_node gw_cosh(gw_node x);
gw_node gw_tanh(gw_node x);
gw_node gw_asinh(gw_node x);
gw_node gw_acosh(gw_node x);
gw_node gw_atanh(gw_node x);

gw_node gw_sigmoid(gw_node x);                  /* 1 / (1 + e⁻ˣ) */
gw_node gw_relu(gw_node x);                     /* max(x, 0) */
gw_node gw_leaky_relu(gw_node x, double slope); /* x if x > 0, else slope · x */
gw_node gw_softplus(gw_node x);                 /* ln(1 + eˣ) */
gw_node gw_gelu(gw_node x);                     /* x · Φ(x), with the exact normal Φ */
gw_node gw_sign(gw_node x);                     /* +1 if x ≥ 0, else −1; passes no gradient */
gw_node gw_straight_through_sign(gw_node x);    /* sign x; passes the gradient unchanged */
gw_node gw_copy(gw_node x);                     /* x, as a node of its own */
gw_node gw_stop_gradient(gw_node x);            /* x; passes no gradient */

/* −t ln σ(z) − (1 − t) ln(1 − σ(z)). The target has the shape of z, or is a scalar. */
gw_node gw_bce_logits(gw_node z, gw_node target);

gw_node gw_floor(gw_node x); /* passes no gradient */
gw_node gw_abs(gw_node x);
gw_node gw_min(gw_node a, gw_node b);
gw_node gw_max(gw_node a, gw_node b);
gw_node gw_clamp(gw_node x, gw_node low, gw_node high); /* min(max(x, low), high) */

/* 1 where the comparison holds, else 0. They pass no gradient. */
gw_node gw_less(gw_node a, gw_node b);
gw_node gw_less_equal(gw_node a, gw_node b);
gw_node gw_greater(gw_node a, gw_node b);
gw_node gw_greater_equal(gw_node a, gw_node b);
gw_node gw_equal(gw_node a, gw_node b);
gw_node gw_not_equal(gw_node a, gw_node b);

/* a where the condition is not 0, else b. The branch not taken adds nothing to any gradient. */
gw_node gw_where(gw_node condition, gw_node a, gw_node b);

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

typedef struct gw_op_info {
    const char *name; /* that of its function, without "gw_" */
    size_t operands;
    bool has_constant; /* it takes a number after its operand, as gw_scale does */
} gw_op_info;

/* Lists the elementwise ops, for i = 0, 1, ... After the last one, the name is NULL. */
gw_op_info gw_op_at(size_t i);

/* Builds an elementwise op by name. If it takes a constant, pass a gw_number as the last
 * operand. */
gw_node gw_apply(const char *name, size_t n, const gw_node *operands);

GW_END_DECLS

#endif
