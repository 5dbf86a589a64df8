/* The operations on single numbers that every engine implements. Ops are written in these.
 * A row is X(NAME, name, operands, value); the value is also what C source out prints. */
#ifndef GW_KERNELS_PRIMITIVES_H
#define GW_KERNELS_PRIMITIVES_H

#include <gradweave/base.h>

#include "kernels/special.h"

/* clang-format off */

/* An instruction or two on any CPU. max and min give b when either is NaN. */
#define GW_ARITHMETIC(X)                              \
    X(COPY,       copy,       1, a)                   \
    X(ADD,        add,        2, a + b)               \
    X(SUB,        sub,        2, a - b)               \
    X(MUL,        mul,        2, a * b)               \
    X(DIV,        div,        2, a / b)               \
    X(NEG,        neg,        1, -a)                  \
    X(ABS,        abs,        1, fabs(a))             \
    X(SQRT,       sqrt,       1, sqrt(a))             \
    X(MAX,        max,        2, a > b ? a : b)       \
    X(MIN,        min,        2, a < b ? a : b)       \
    X(LESS,       less,       2, a < b)               \
    X(LESS_EQUAL, less_equal, 2, a <= b)              \
    X(EQUAL,      equal,      2, a == b)              \
    X(NOT_EQUAL,  not_equal,  2, a != b)              \
    X(WHERE,      where,      3, a != 0 ? b : c)      \
    X(FMA,        fma,        3, a * b + c)           \
    X(FMS,        fms,        3, a * b - c)           \
    X(FNMA,       fnma,       3, c - a * b)

/* Native code calls the vector form of these, even for a lone number. */
#define GW_VECTOR_FUNCTIONS(X)                        \
    X(EXP,        exp,        1, exp(a))              \
    X(EXPM1,      expm1,      1, expm1(a))            \
    X(LOG,        log,        1, log(a))              \
    X(LOG1P,      log1p,      1, log1p(a))            \
    X(TANH,       tanh,       1, tanh(a))             \
    X(SOFTPLUS,   softplus,   1, (a > 0 ? a : 0) + log1p(exp(-fabs(a)))) \
    X(SIGMOID,    sigmoid,    1, 1 / (1 + exp(-a)))

/* For a lone number, it calls libm for these. musl's acosh misses some negative arguments. */
#define GW_LIBM_FUNCTIONS(X)                          \
    X(SIN,        sin,        1, sin(a))              \
    X(COS,        cos,        1, cos(a))              \
    X(TAN,        tan,        1, tan(a))              \
    X(ASIN,       asin,       1, asin(a))             \
    X(ACOS,       acos,       1, acos(a))             \
    X(ATAN,       atan,       1, atan(a))             \
    X(ATAN2,      atan2,      2, atan2(a, b))         \
    X(SINH,       sinh,       1, sinh(a))             \
    X(COSH,       cosh,       1, cosh(a))             \
    X(ERF,        erf,        1, erf(a))              \
    X(ERFC,       erfc,       1, erfc(a))             \
    X(POW,        pow,        2, pow(a, b))           \
    X(HYPOT,      hypot,      2, hypot(a, b))         \
    X(FLOOR,      floor,      1, floor(a))            \
    X(LOG2,       log2,       1, log2(a))             \
    X(LOG10,      log10,      1, log10(a))            \
    X(ASINH,      asinh,      1, asinh(a))            \
    X(ACOSH,      acosh,      1, acosh(a < 0 ? 0 : a)) \
    X(ATANH,      atanh,      1, atanh(a))            \
    GW_SPECIAL_FUNCTIONS(X)

/* special.h stands in for libm in these. b is a whole number from 0 to 1000. */
#define GW_SPECIAL_FUNCTIONS(X)                                 \
    X(LGAMMA,         lgamma,         1, log_gamma(a))          \
    X(POLYGAMMA,      polygamma,      2, polygamma(a, b))       \
    X(LOG_NORMAL_CDF, log_normal_cdf, 1, log_normal_cdf(a))     \
    X(INVERSE_MILLS,  inverse_mills,  2, inverse_mills(a, b))

/* clang-format on */

#define GW_PRIMITIVES(X) GW_ARITHMETIC(X) GW_VECTOR_FUNCTIONS(X) GW_LIBM_FUNCTIONS(X)

/* Switches on constants inline whole before they shrink, which takes an instrumented build minutes.
 */
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define GW_INSTRUMENTED
#endif
#endif
#if defined(GW_INSTRUMENTED) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||   \
    !defined(__OPTIMIZE__)
#define GW_ALWAYS_INLINE static inline __attribute__((unused))
#else
#define GW_ALWAYS_INLINE static inline __attribute__((always_inline, unused))
#endif
#define GW_UNUSED __attribute__((unused))

typedef enum {
#define X(NAME, name, operands, value) GW_DO_##NAME,
    GW_PRIMITIVES(X)
#undef X
        GW_PRIMITIVE_COUNT
} gw_primitive;

typedef struct {
    const char *name;
    size_t operands;
    const char *c_source;
} gw_primitive_info;

extern const gw_primitive_info gw_primitives[GW_PRIMITIVE_COUNT];

GW_ALWAYS_INLINE double gw_primitive_value(gw_primitive primitive, double a, double b, double c) {
    switch (primitive) {
#define X(NAME, name, operands, value)                                                             \
    case GW_DO_##NAME: return (value);
        GW_PRIMITIVES(X)
#undef X
    default: return NAN;
    }
}

/* slot[out] = primitive(slot[in[0]], ...). Operands that it does not read still name a slot. */
typedef struct {
    gw_primitive primitive;
    uint32_t out, in[3];
} gw_instruction;

#endif
