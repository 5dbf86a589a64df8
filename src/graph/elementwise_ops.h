/* The elementwise ops, one row each. Each also has its block in rules.h and its prototype in
 * gradweave/ops.h. */
#ifndef GW_GRAPH_ELEMENTWISE_OPS_H
#define GW_GRAPH_ELEMENTWISE_OPS_H

/* clang-format off */

/* X(NAME, name, form, trait). gradweave/ops.h builds the first group inline. */
#define GW_INLINE_OPS(X)                                                  \
    X(ADD,                   add,                   BINARY,   PLAIN)      \
    X(SUB,                   sub,                   BINARY,   PLAIN)      \
    X(MUL,                   mul,                   BINARY,   PLAIN)      \
    X(DIV,                   div,                   BINARY,   PLAIN)      \
    X(SCALE,                 scale,                 CONSTANT, PLAIN)      \
    X(SHIFT,                 shift,                 CONSTANT, PLAIN)      \
    X(SQUARE,                square,                UNARY,    PLAIN)

#define GW_CALLED_OPS(X)                                                  \
    X(NEG,                   neg,                   UNARY,    PLAIN)      \
    X(POW,                   pow,                   BINARY,   PLAIN)      \
    X(POWER,                 power,                 CONSTANT, PLAIN)      \
    X(SQRT,                  sqrt,                  UNARY,    PLAIN)      \
    X(HYPOT,                 hypot,                 BINARY,   PLAIN)      \
    X(EXP,                   exp,                   UNARY,    PLAIN)      \
    X(EXPM1,                 expm1,                 UNARY,    PLAIN)      \
    X(LOG,                   log,                   UNARY,    PLAIN)      \
    X(LOG1P,                 log1p,                 UNARY,    PLAIN)      \
    X(ERF,                   erf,                   UNARY,    PLAIN)      \
    X(ERFC,                  erfc,                  UNARY,    PLAIN)      \
    X(SIN,                   sin,                   UNARY,    PLAIN)      \
    X(COS,                   cos,                   UNARY,    PLAIN)      \
    X(TAN,                   tan,                   UNARY,    PLAIN)      \
    X(ASIN,                  asin,                  UNARY,    PLAIN)      \
    X(ACOS,                  acos,                  UNARY,    PLAIN)      \
    X(ATAN,                  atan,                  UNARY,    PLAIN)      \
    X(ATAN2,                 atan2,                 BINARY,   PLAIN)      \
    X(SINH,                  sinh,                  UNARY,    PLAIN)      \
    X(COSH,                  cosh,                  UNARY,    PLAIN)      \
    X(TANH,                  tanh,                  UNARY,    PLAIN)      \
    X(SIGMOID,               sigmoid,               UNARY,    PLAIN)      \
    X(RELU,                  relu,                  UNARY,    PLAIN)      \
    X(LEAKY_RELU,            leaky_relu,            CONSTANT, PLAIN)      \
    X(SOFTPLUS,              softplus,              UNARY,    PLAIN)      \
    X(GELU,                  gelu,                  UNARY,    PLAIN)      \
    X(SIGN,                  sign,                  UNARY,    BLOCKS)     \
    X(STRAIGHT_THROUGH_SIGN, straight_through_sign, UNARY,    PLAIN)      \
    X(STOP_GRADIENT,         stop_gradient,         UNARY,    BLOCKS)     \
    X(BCE_LOGITS,            bce_logits,            BINARY,   LOSS)       \
    X(ABS,                   abs,                   UNARY,    PLAIN)      \
    X(MIN,                   min,                   BINARY,   PLAIN)      \
    X(MAX,                   max,                   BINARY,   PLAIN)      \
    X(CLAMP,                 clamp,                 TERNARY,  PLAIN)      \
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
