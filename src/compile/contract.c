/* Joins a multiply and the add that alone uses it. The result rounds once instead of twice, so
 * an exact 0 may become a tiny number of either sign. Sums that decide a comparison, a kink or
 * the edge of a domain therefore stay as written. Prune afterwards. */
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

void gw_contract(gw_ir *ir) {
    uint32_t *uses = gw_ir_count_uses(ir);
    bool *as_written = gw_ir_allocate(ir, ir->count, sizeof *as_written);
    for (uint32_t value = uses && as_written ? (uint32_t)ir->count : 0; value-- > 0;) {
        gw_ir_value *v = &ir->values[value];
        const gw_evaluation method = gw_ir_method(ir, value);
        if (!uses[value] || method == GW_BY_PRODUCT) continue;
        const bool is_map = method == GW_BY_MAP;
        for (size_t k = gw_ir_operand_count(ir, value); k-- > 0;)
            as_written[gw_ir_operand(ir, value, k)] |=
                is_map ? is_sensitive_to(v->primitive, k) ||
                             (as_written[value] && v->primitive < GW_DO_EXP)
                       : as_written[value] ||
                             gw_ir_call_of(ir, value)->operation.op == GW_OP_MAX_AXIS ||
                             gw_op_blocks(gw_ir_call_of(ir, value)->operation.op, k);
        if (is_map && !as_written[value] &&
            (v->primitive == GW_DO_ADD || v->primitive == GW_DO_SUB))
            contract_sum(ir, v, uses);
    }
    gw_release(ir->allocator, uses);
    gw_release(ir->allocator, as_written);
}
