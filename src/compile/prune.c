/* Drops every value that no result or check needs. Nothing may be added afterwards. */
#include "compile/ir.h"

void gw_prune(gw_ir *ir) {
    uint32_t *moved = gw_ir_count_uses(ir);
    if (!moved) return;
    gw_interner_free(&ir->shared);
    uint32_t kept = 0, kept_calls = 0;
    for (size_t old = 0; old < ir->count; old++) {
        if (!moved[old]) continue;
        gw_ir_value value = ir->values[old];
        for (size_t k = 0; k < 3 && value.kind == GW_IR_MAP; k++) value.in[k] = moved[value.in[k]];
        if (value.kind == GW_IR_ELEMENT) value.in[0] = moved[value.in[0]];
        if (value.kind == GW_IR_CALL) {
            const gw_ir_call *call = &ir->calls[value.in[0]];
            for (size_t k = call->first_link; k < call->first_link + call->n_links; k++)
                ir->links[k].value = moved[ir->links[k].value];
            ir->calls[kept_calls] = *call;
            if (gw_ops[call->operation.op].method == GW_BY_VIEW)
                ir->calls[kept_calls].owner = moved[call->owner];
            value.in[0] = kept_calls++;
        }
        ir->values[kept] = value;
        moved[old] = kept++;
    }
    ir->count = kept, ir->n_calls = kept_calls;
    for (size_t i = 0; i < ir->n_checks; i++) ir->checks[i] = moved[ir->checks[i]];
    for (size_t i = 0; i < ir->n_results; i++) ir->results[i].value = moved[ir->results[i].value];
    gw_release(ir->allocator, moved);
}
