#include "graph/op_table.h"

#define SAME_AS_ON_TAPE(NAME, name, form, trait)                                                   \
    _Static_assert((int)GW_OP_##NAME == (int)GW_TAPE_##NAME, "inline code writes these numbers");
GW_INLINE_OPS(SAME_AS_ON_TAPE)

#define ELEMENTWISE_ROW(NAME, name, form, trait)                                                   \
    {#name, GW_FORM_##form, GW_BY_MAP, GW_TRAIT_##trait},
#define TENSOR_ROW(NAME, name, method, trait)                                                      \
    {#name, GW_FORM_NONE, GW_BY_##method, GW_TRAIT_##trait},

const gw_op_row gw_ops[GW_OP_COUNT] = {[GW_OP_VAR] = {.name = "var"},
                                       [GW_OP_CONST] = {.name = "const"},
                                       [GW_OP_NUMBER] = {.name = "number"},
                                       [GW_OP_ROW_COUNT] = {.name = "row_count"},
                                       [GW_OP_ADD] = GW_ELEMENTWISE_OPS(ELEMENTWISE_ROW)
                                           GW_TENSOR_OPS(TENSOR_ROW)};
