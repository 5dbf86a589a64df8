/* The rules over numbers. Included per type of term: once in each unit that needs them. */
#ifndef GW_GRAPH_NUMBER_RULES_H
#define GW_GRAPH_NUMBER_RULES_H

#include <string.h>

#include "graph/op_table.h"
#include "kernels/coefficients.h"
#include "kernels/primitives.h"

/* Within 3 units in the last place, and much quicker than libm's tanh. Near 0, where
 * 1 − e would cancel, it is the seventh convergent of Lambert's continued fraction. */
GW_ALWAYS_INLINE double number_tanh(double x) {
    const double z = x * x;
    if (isless(z, 0.2))
        return x * (1 - z * (45045 + z * (2772 + z * 27)) /
                            (135135 + z * (62370 + z * (3150 + z * 28))));
    const double e = exp(-2 * fabs(x));
    return copysign((1 - e) / (1 + e), x);
}

/* sin(x + turns · π/2) within 2 units in the last place, for 0 < |x| ≤ 2¹⁷. Tables take the place
 * of branches, which would be as hard to predict as the angle. */
GW_ALWAYS_INLINE double number_turned_sine(double x, unsigned turns) {
    static const double of_sine[] = {1, 0, -1, 0}, of_cosine[] = {0, 1, 0, -1};
    static const double *const terms[] = {sin_terms_double, cos_terms_double};
    const double rounded = x * M_2_PI + 0x1.8p52, n = rounded - 0x1.8p52;
    uint64_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    const size_t quarter = (bits + turns) % 4;
    const double r = x - n * half_pi_double[0] - n * half_pi_double[1];
    const double lead = (r - n * half_pi_double[2]) * of_sine[quarter] + of_cosine[quarter];
    const double *p = terms[quarter % 2], z = r * r, z2 = z * z, scaled = lead * z;
    const double high = p[3] + p[4] * z + (p[5] + p[6] * z) * z2;
    return lead + (scaled * (p[0] + p[1] * z + p[2] * z2) + scaled * z * z2 * high);
}

GW_ALWAYS_INLINE double number_word(gw_primitive primitive, double a, double b, double c) {
    if (primitive == GW_DO_TANH) return number_tanh(a);
    if ((primitive == GW_DO_SIN || primitive == GW_DO_COS) && islessequal(fabs(a), 0x1p17) &&
        a != 0)
        return number_turned_sine(a, primitive == GW_DO_COS);
    return gw_primitive_value(primitive, a, b, c);
}

#define RULE_TERM double
#define RULE_NONE 0
#define RULE_WORD(NAME, a, b, c) number_word(GW_DO_##NAME, a, b, c)
#define RULE_NUMBER(like, value) (value)
#include "graph/rules.h"

/* a, b and c of a scalar record, whose op has that form. */
GW_ALWAYS_INLINE void read_operands(gw_form form, const gw_record *record, const double *values,
                                    double x[3]) {
    x[0] = values[record->first];
    x[1] = x[2] = 0;
    if (form == GW_FORM_CONSTANT) x[1] = record->rest.constant;
    if (form == GW_FORM_BINARY || form == GW_FORM_TERNARY) x[1] = values[record->rest.others[0]];
    if (form == GW_FORM_TERNARY) x[2] = values[record->rest.others[1]];
}

#endif
