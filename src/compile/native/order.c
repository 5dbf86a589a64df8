/* Moves each trailing op up to its operands, so that a result leaves its register at once. A store
 * into the state also waits for the last read of what it overwrites, and for the last call,
 * which may read the state or fail. */
#include "compile/native/vector_code.h"

static bool is_state_access(const gw_vector_code *code, const gw_vector_op *op,
                            gw_vector_kind kind) {
    return op->kind == kind && op->base == GW_BASE_MEMORY &&
           op->at < code->plan->state_span * code->width;
}

/* The elements of the state that the op reads or writes. */
static uint32_t *state_elements(const gw_vector_code *code, const gw_vector_op *op, uint32_t *all,
                                size_t *count) {
    *count = op->repeats ? 1 : op->lanes;
    return all + op->at / code->width;
}

/* Turn 2i is op i and what moved up to it; turn 2i + 1 is the stores after them. */
static void find_turns(const gw_vector_code *code, size_t first_trailing, uint32_t *turns,
                       uint32_t *last_read) {
    uint32_t last_call = 0;
    for (size_t i = 0; i < code->n_ops; i++) {
        const gw_vector_op *op = &code->ops[i];
        const bool reads_call = op->kind == GW_VECTOR_MEMORY && op->base == GW_BASE_MEMORY &&
                                !is_state_access(code, op, GW_VECTOR_MEMORY);
        turns[i] = i < first_trailing ? (uint32_t)(2 * i) : reads_call ? last_call : 0;
        if (op->kind == GW_VECTOR_CALL || op->kind == GW_VECTOR_CHECK) last_call = turns[i];
        for (size_t k = gw_vector_operands(op); k-- > 0;)
            turns[i] = (uint32_t)gw_larger(turns[i], turns[op->in[k]]);
        for (size_t k = gw_vector_operands(op); k-- > 0;) {
            if (!is_state_access(code, &code->ops[op->in[k]], GW_VECTOR_MEMORY)) continue;
            size_t count;
            uint32_t *read = state_elements(code, &code->ops[op->in[k]], last_read, &count);
            while (count-- > 0) read[count] = (uint32_t)gw_larger(read[count], turns[i]);
        }
    }
    for (size_t i = first_trailing; i < code->n_ops; i++) {
        if (!is_state_access(code, &code->ops[i], GW_VECTOR_STORE)) continue;
        size_t count;
        const uint32_t *read = state_elements(code, &code->ops[i], last_read, &count);
        while (count-- > 0) turns[i] = (uint32_t)gw_larger(turns[i], read[count]);
        turns[i] = (uint32_t)gw_larger(turns[i], last_call) + 1;
    }
}

void gw_order_ops(gw_vector_code *code, size_t first_trailing) {
    const gw_ir *ir = code->ir;
    const size_t n_turns = 2 * first_trailing + 2;
    uint32_t *turns =
        gw_ir_allocate(ir, code->n_ops + n_turns + 1 + code->plan->state_span, sizeof *turns);
    code->order = gw_ir_allocate(ir, code->n_ops, sizeof *code->order);
    if (turns && code->order) {
        uint32_t *starts = turns + code->n_ops;
        find_turns(code, first_trailing, turns, starts + n_turns + 1);
        for (size_t i = 0; i < code->n_ops; i++) starts[turns[i] + 1]++;
        for (size_t turn = 0; turn < n_turns; turn++) starts[turn + 1] += starts[turn];
        for (uint32_t i = 0; i < code->n_ops; i++) code->order[starts[turns[i]]++] = i;
    }
    gw_release(ir->allocator, turns);
}
