/* Equal expressions become one value. Operands are shared first, so equal keys are enough. */
#include <string.h>

#include "compile/ir.h"

/* False for a value that is not worth looking up. */
static bool key_of_value(gw_ir *ir, const gw_ir_value *value, uint32_t key[5]) {
    key[0] = value->kind | (uint32_t)value->primitive << 8;
    key[1] = value->shape;
    memcpy(&key[2], value->in, sizeof value->in);
    if (value->kind == GW_IR_NUMBER || value->kind == GW_IR_ROWS)
        memcpy(&key[2], &value->number, sizeof value->number);
    if (value->kind == GW_IR_MAP &&
        (value->primitive == GW_DO_ADD || value->primitive == GW_DO_MUL)) {
        key[2] = key[4] = (uint32_t)gw_smaller(value->in[0], value->in[1]);
        key[3] = (uint32_t)gw_larger(value->in[0], value->in[1]);
    }
    if (value->kind != GW_IR_CALL)
        return value->kind != GW_IR_MAP || gw_ir_wants(ir, GW_PASS_SHARE);

    const gw_ir_call *call = &ir->calls[value->in[0]];
    const gw_operation *operation = &call->operation;
    if (call->n_links > 2 || operation->custom || operation->op == GW_OP_PAD ||
        operation->op == GW_OP_BRANCH)
        return false;
    uint32_t attributes[sizeof *operation / sizeof(uint32_t)];
    memcpy(attributes, operation, sizeof attributes);
    key[2] = ir->links[call->first_link].value;
    key[3] = call->n_links > 1 ? ir->links[call->first_link + 1].value : GW_NONE;
    key[4] = gw_intern(&ir->attributes, attributes);
    if (key[4] == GW_NONE) return gw_out_of_memory(ir->graph);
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
