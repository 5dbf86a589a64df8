/* The rules over numbers. Included per type of term: once in each unit that needs them. */
#ifndef GW_GRAPH_NUMBER_RULES_H
#define GW_GRAPH_NUMBER_RULES_H

#include "graph/op_table.h"
#include "kernels/primitives.h"

/* Within 3 units in the last place, and much quicker than libm's tanh. Near 0, where
 * 1 − e would cancel, it is the seventh convergent of Lambert's continued fraction. */
GW_ALWAYS_INLINE double number_tanh(double x) {
    const double z = x * x;
    if (z < 0.2)
        return x * (1 - z * (45045 + z * (2772 + z * 27)) /
                            (135135 + z * (62370 + z * (3150 + z * 28))));
    const double e = exp(-2 * fabs(x));
    return copysign((1 - e) / (1 + e), x);
}

GW_ALWAYS_INLINE double number_word(gw_primitive primitive, double a, double b, double c) {
    return primitive == GW_DO_TANH ? number_tanh(a) : gw_primitive_value(primitive, a, b, c);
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
