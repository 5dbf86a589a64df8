/* The rules over numbers. Included per type of term: once in each unit that needs them. */
#ifndef GW_GRAPH_NUMBER_RULES_H
#define GW_GRAPH_NUMBER_RULES_H

#include "graph/op_table.h"
#include "kernels/primitives.h"

#define RULE_TERM double
#define RULE_NONE 0
#define RULE_WORD(NAME, a, b, c) gw_primitive_value(GW_DO_##NAME, a, b, c)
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
