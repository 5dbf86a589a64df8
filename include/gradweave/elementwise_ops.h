/* The elementwise ops, one row each. Each also has its prototype in ops.h, and its value and
 * derivative in src/graph/rules.h. */
#ifndef GRADWEAVE_ELEMENTWISE_OPS_H
#define GRADWEAVE_ELEMENTWISE_OPS_H

#include <gradweave/base.h>

/* clang-format off */

/* X(NAME, name, form, trait). gradweave/ops.h builds the first group inline. */
#define GW_INLINE_OPS(X)                                                  \
    X(ADD,                   add,                   BINARY,   PLAIN)      \
    X(SUB,                   sub,                   BINARY,   PLAIN)      \
    X(MUL,                   mul,                   BINARY,   PLAIN)      \
    X(DIV,                   div,                   BINARY,   STEEP)      \
    X(SCALE,                 scale,                 CONSTANT, PLAIN)      \
    X(SHIFT,                 shift,                 CONSTANT, PLAIN)      \
    X(SQUARE,                square,                UNARY,    PLAIN)

#define GW_CALLED_OPS(X)                                                  \
    X(NEG,                   neg,                   UNARY,    PLAIN)      \
    X(POW,                   pow,                   BINARY,   STEEP)      \
    X(POWER,                 power,                 CONSTANT, STEEP)      \
    X(SQRT,                  sqrt,                  UNARY,    STEEP)      \
    X(HYPOT,                 hypot,                 BINARY,   PLAIN)      \
    X(EXP,                   exp,                   UNARY,    STEEP)      \
    X(EXPM1,                 expm1,                 UNARY,    STEEP)      \
    X(LOG,                   log,                   UNARY,    STEEP)      \
    X(LOG1P,                 log1p,                 UNARY,    STEEP)      \
    X(LOG2,                  log2,                  UNARY,    STEEP)      \
    X(LOG10,                 log10,                 UNARY,    STEEP)      \
    X(ERF,                   erf,                   UNARY,    PLAIN)      \
    X(ERFC,                  erfc,                  UNARY,    PLAIN)      \
    X(LGAMMA,                lgamma,                UNARY,    STEEP)      \
    X(POLYGAMMA,             polygamma,             CONSTANT, STEEP)      \
    X(LOG_NORMAL_CDF,        log_normal_cdf,        UNARY,    PLAIN)      \
    X(INVERSE_MILLS,         inverse_mills,         CONSTANT, PLAIN)      \
    X(SIN,                   sin,                   UNARY,    PLAIN)      \
    X(COS,                   cos,                   UNARY,    PLAIN)      \
    X(TAN,                   tan,                   UNARY,    STEEP)      \
    X(ASIN,                  asin,                  UNARY,    STEEP)      \
    X(ACOS,                  acos,                  UNARY,    STEEP)      \
    X(ATAN,                  atan,                  UNARY,    PLAIN)      \
    X(ATAN2,                 atan2,                 BINARY,   STEEP)      \
    X(SINH,                  sinh,                  UNARY,    STEEP)      \
    X(COSH,                  cosh,                  UNARY,    STEEP)      \
    X(ASINH,                 asinh,                 UNARY,    PLAIN)      \
    X(ACOSH,                 acosh,                 UNARY,    STEEP)      \
    X(ATANH,                 atanh,                 UNARY,    STEEP)      \
    X(TANH,                  tanh,                  UNARY,    PLAIN)      \
    X(SIGMOID,               sigmoid,               UNARY,    PLAIN)      \
    X(RELU,                  relu,                  UNARY,    SELECTS)    \
    X(LEAKY_RELU,            leaky_relu,            CONSTANT, SELECTS)    \
    X(SOFTPLUS,              softplus,              UNARY,    PLAIN)      \
    X(GELU,                  gelu,                  UNARY,    PLAIN)      \
    X(SIGN,                  sign,                  UNARY,    BLOCKS)     \
    X(FLOOR,                 floor,                 UNARY,    BLOCKS)     \
    X(STRAIGHT_THROUGH_SIGN, straight_through_sign, UNARY,    PLAIN)      \
    X(COPY,                  copy,                  UNARY,    PLAIN)      \
    X(STOP_GRADIENT,         stop_gradient,         UNARY,    BLOCKS)     \
    X(BCE_LOGITS,            bce_logits,            BINARY,   LOSS)       \
    X(ABS,                   abs,                   UNARY,    PLAIN)      \
    X(MIN,                   min,                   BINARY,   SELECTS)    \
    X(MAX,                   max,                   BINARY,   SELECTS)    \
    X(CLAMP,                 clamp,                 TERNARY,  SELECTS)    \
    X(LESS,                  less,                  BINARY,   COMPARES)   \
    X(LESS_EQUAL,            less_equal,            BINARY,   COMPARES)   \
    X(GREATER,               greater,               BINARY,   COMPARES)   \
    X(GREATER_EQUAL,         greater_equal,         BINARY,   COMPARES)   \
    X(EQUAL,                 equal,                 BINARY,   COMPARES)   \
    X(NOT_EQUAL,             not_equal,             BINARY,   COMPARES)   \
    X(WHERE,                 where,                 TERNARY,  CHOOSES)

/* clang-format on */

#define GW_ELEMENTWISE_OPS(X) GW_INLINE_OPS(X) GW_CALLED_OPS(X)

#endif
