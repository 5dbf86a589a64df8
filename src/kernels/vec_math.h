/* Included per type and instruction set: every primitive on whole vectors.
 * docs/ops.md has the error bounds of the functions, 4 units in the last place for most. They give
 * libm's results for zeros, infinities and NaN, and raise the invalid and divide-by-zero flags only
 * where it does. */

#define OPERANDS_1 a
#define OPERANDS_2 a, b
#define OPERANDS_3 a, b, c

GW_ALWAYS_INLINE vec vec_apply(gw_primitive primitive, vec a, vec b, vec c) {
    switch (primitive) {
#define X(NAME, name, operands, value)                                                             \
    case GW_DO_##NAME: return vec_##name(OPERANDS_##operands);
        GW_PRIMITIVES(X)
#undef X
    default: __builtin_unreachable();
    }
}
