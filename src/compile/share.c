/* Equal expressions become one value. Operands are shared first, so equal keys are enough. */
#include <string.h>

#include "compile/ir.h"

/* False for a value that is not worth looking up. */
static bool key_of_value(const gw_ir *ir, const gw_ir_value *value, uint32_t key[5]) {
    key[0] = value->kind | (uint32_t)value->primitive << 8;
    key[1] = value->shape;
    memcpy(&key[2], value->in, sizeof value->in);
    if (value->kind == GW_IR_NUMBER) memcpy(&key[2], &value->number, sizeof value->number);
    if (value->kind == GW_IR_MAP &&
        (value->primitive == GW_DO_ADD || value->primitive == GW_DO_MUL)) {
        key[2] = key[4] = (uint32_t)gw_smaller(value->in[0], value->in[1]);
        key[3] = (uint32_t)gw_larger(value->in[0], value->in[1]);
    }
    if (value->kind != GW_IR_CALL)
        return value->kind != GW_IR_MAP || gw_ir_wants(ir, GW_PASS_SHARE);

    const gw_ir_call *call = &ir->calls[value->in[0]];
    const gw_operation *operation = &call->operation;
    if (call->n_links > 2 || operation->begin > UINT32_MAX || operation->custom ||
        operation->op == GW_OP_PAD || operation->op == GW_OP_BRANCH)
        return false;
    const gw_ir_link *first = &ir->links[call->first_link], *last = first + call->n_links - 1;
    key[0] |= (uint32_t)(operation->op << 8 | operation->axis << 16 | call->n_links << 20) |
              (uint32_t)first->transposed << 24 | (uint32_t)last->transposed << 25;
    key[2] = first->value, key[3] = last->value, key[4] = (uint32_t)operation->begin;
    return gw_ir_wants(ir, GW_PASS_SHARE);
}

uint32_t gw_share(gw_ir *ir, gw_ir_value value) {
    uint32_t key[5];
    if (!key_of_value(ir, &value, key)) return gw_ir_append(ir, value);
    const size_t newest = gw_larger(gw_larger(value.in[0], value.in[1]), value.in[2]);
    const uint32_t id = value.kind == GW_IR_MAP ? gw_intern_near(&ir->shared, key, newest)
                                                : gw_intern(&ir->shared, key);
    if (id == GW_NONE) return gw_out_of_memory(ir->graph);
    uint32_t *known = gw_note_of(&ir->shared, id);
    if (*known == GW_NONE) *known = gw_ir_append(ir, value);
    return *known;
}
