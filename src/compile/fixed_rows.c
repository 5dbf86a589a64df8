/* Finds out whether the computation still makes sense with a shorter batch. It does not if, say,
 * a batch meets a constant of the same length, or is sliced along its rows. */
#include "compile/ir.h"
#include "compile/plan.h"

static gw_extent shorter(const gw_ir *ir, uint32_t value) {
    return gw_with_rows(gw_ir_extent(ir, value), ir->rows - 1);
}
static size_t shorter_size(const gw_ir *ir, uint32_t value) {
    return gw_extent_size(shorter(ir, value));
}

static bool product_follows(const gw_ir *ir, const gw_ir_call *call) {
    gw_source factors[2] = {gw_ir_source(ir, call, 0), gw_ir_source(ir, call, 1)};
    gw_operation operation = call->operation;
    for (size_t k = 0; k < 2; k++) factors[k].shape = gw_with_rows(factors[k].shape, ir->rows - 1);
    operation.shape = gw_with_rows(operation.shape, ir->rows - 1);
    const gw_product_plan plan = gw_plan_product(&(gw_call){&operation, factors, 2, NULL});
    const gw_product *p = &plan.product;
    return gw_extent_size(factors[plan.swapped].shape) == plan.stacked * p->m * p->k &&
           gw_extent_size(factors[!plan.swapped].shape) == plan.stacked * p->k * p->n;
}

/* `whole` is cut or assembled along the axis, and `part` may lack that axis. */
static bool part_follows(gw_extent whole, gw_extent part, size_t axis) {
    if (gw_is_batch_axis(whole, axis) || (part.rank == whole.rank && gw_is_batch_axis(part, axis)))
        return false;
    return gw_extent_identical(gw_extent_without(whole, axis),
                               part.rank == whole.rank ? gw_extent_without(part, axis) : part);
}

static bool operand_follows(const gw_ir *ir, uint32_t value, size_t k) {
    const uint32_t operand = gw_ir_operand(ir, value, k);
    const gw_ir_call *call = gw_ir_call_of(ir, value);
    const gw_extent own = gw_ir_extent(ir, value), other = gw_ir_extent(ir, operand);
    switch (gw_ir_method(ir, value)) {
    case GW_BY_PRODUCT: return product_follows(ir, call);
    case GW_BY_ALIAS: return shorter_size(ir, operand) == shorter_size(ir, value);
    case GW_BY_PLACE: return part_follows(own, other, call->operation.axis);
    case GW_BY_CUT: return part_follows(other, own, call->operation.axis);
    case GW_BY_SCATTER:
        return k % 2 ||
               shorter_size(ir, operand) == shorter_size(ir, gw_ir_operand(ir, value, k + 1)) *
                                                gw_extent_split(shorter(ir, value), 0).inner;
    case GW_BY_CALLBACK:
        return call->operation.custom->tensor ||
               gw_extent_covers(shorter(ir, value), shorter(ir, operand));
    case GW_BY_MAP: return gw_extent_covers(shorter(ir, value), shorter(ir, operand));
    default: return true;
    }
}

const char *gw_find_fixed_rows(const gw_ir *ir) {
    for (uint32_t value = 0; value < ir->count; value++) {
        const gw_ir_value *v = &ir->values[value];
        if (!v->shape && v->kind != GW_IR_CALL) continue;
        const gw_extent own = gw_ir_extent(ir, value);
        if (own.batch && (v->kind == GW_IR_ARRAY || v->kind == GW_IR_STATE))
            return "a batch that is not an input";
        if (own.batch > 1 && v->kind == GW_IR_INPUT)
            return "an input whose rows are not its first axis";
        for (size_t k = gw_ir_operand_count(ir, value); k-- > 0;)
            if (!operand_follows(ir, value, k))
                return v->kind == GW_IR_MAP ? gw_primitives[v->primitive].name
                                            : gw_ops[gw_ir_call_of(ir, value)->operation.op].name;
    }
    for (size_t i = 0; i < ir->n_results; i++)
        if (gw_ir_extent(ir, ir->results[i].value).batch > !ir->results[i].is_state)
            return ir->results[i].is_state ? "an update"
                                           : "an output whose rows are not its first axis";
    return NULL;
}
