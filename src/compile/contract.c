/* Joins a multiply and the add that alone uses it. The result rounds once instead of twice, so
 * an exact 0 may become a tiny number of either sign. Sums that decide a comparison, a kink or
 * the edge of a domain therefore stay as written, and so do all behind a check.
 * Prune afterwards. */
#include "compile/ir.h"

static bool is_sensitive_to(gw_primitive primitive, size_t k) {
    switch (primitive) {
    case GW_DO_DIV: return k == 1;
    case GW_DO_WHERE: return k == 0;
    case GW_DO_ABS:
    case GW_DO_SQRT:
    case GW_DO_MAX:
    case GW_DO_MIN:
    case GW_DO_LESS:
    case GW_DO_LESS_EQUAL:
    case GW_DO_EQUAL:
    case GW_DO_NOT_EQUAL:
    case GW_DO_LOG:
    case GW_DO_LOG1P:
    case GW_DO_LOG2:
    case GW_DO_LOG10:
    case GW_DO_FLOOR:
    case GW_DO_ACOSH:
    case GW_DO_ATANH:
    case GW_DO_LGAMMA:
    case GW_DO_POLYGAMMA:
    case GW_DO_ASIN:
    case GW_DO_ACOS:
    case GW_DO_ATAN2:
    case GW_DO_POW: return true;
    default: return false;
    }
}

static void contract_sum(gw_ir *ir, gw_ir_value *sum, const uint32_t *uses) {
    for (size_t k = 2; k-- > 0;) {
        const uint32_t term = sum->in[k];
        if (!gw_ir_is(ir, term, GW_DO_MUL) || uses[term] != 1 ||
            ir->values[term].shape != sum->shape)
            continue;
        sum->primitive = sum->primitive == GW_DO_ADD ? GW_DO_FMA : k == 0 ? GW_DO_FMS : GW_DO_FNMA;
        sum->in[2] = sum->in[1 - k];
        sum->in[0] = ir->values[term].in[0];
        sum->in[1] = ir->values[term].in[1];
        return;
    }
}

typedef enum { MAY_CONTRACT, AS_WRITTEN, ALL_AS_WRITTEN } sum_freedom;

/* What a value with that freedom leaves to its operand k. */
static sum_freedom freedom_of_operand(const gw_ir *ir, uint32_t value, size_t k, sum_freedom own) {
    const gw_ir_value *v = &ir->values[value];
    if (own == ALL_AS_WRITTEN || v->kind == GW_IR_ELEMENT) return own;
    if (v->kind == GW_IR_MAP)
        return is_sensitive_to(v->primitive, k) ? AS_WRITTEN
               : v->primitive < GW_DO_EXP       ? own
                                                : MAY_CONTRACT;
    if (gw_ir_method(ir, value) == GW_BY_PRODUCT) return MAY_CONTRACT;
    const gw_ir_call *call = gw_ir_call_of(ir, value);
    /* Among scalars, any link may be an index. */
    return gw_ops[call->operation.op].trait == GW_TRAIT_SELECTS ||
                   gw_op_blocks(call->operation.op, call->n_arrays ? 1 : k)
               ? AS_WRITTEN
               : own;
}

void gw_contract(gw_ir *ir) {
    uint32_t *uses = gw_ir_count_uses(ir);
    sum_freedom *freedom = gw_ir_allocate(ir, ir->count, sizeof *freedom);
    for (size_t i = 0; freedom && i < ir->n_checks; i++) freedom[ir->checks[i]] = ALL_AS_WRITTEN;
    for (uint32_t value = uses && freedom ? (uint32_t)ir->count : 0; value-- > 0;) {
        if (!uses[value]) continue;
        for (size_t k = gw_ir_operand_count(ir, value); k-- > 0;) {
            sum_freedom *operand = &freedom[gw_ir_operand(ir, value, k)];
            const sum_freedom left = freedom_of_operand(ir, value, k, freedom[value]);
            if (left > *operand) *operand = left;
        }
        if (freedom[value] == MAY_CONTRACT &&
            (gw_ir_is(ir, value, GW_DO_ADD) || gw_ir_is(ir, value, GW_DO_SUB)))
            contract_sum(ir, &ir->values[value], uses);
    }
    gw_release(ir->allocator, uses);
    gw_release(ir->allocator, freedom);
}
