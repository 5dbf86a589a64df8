/* Gives registers to the vector ops in one pass. When none is free, the value whose next use is
 * furthest away goes to memory, which for straight-line code takes the fewest loads. */
#include "compile/native/emitter.h"

/* A value in memory that is wanted again this soon is worth a register. */
enum { SOON = 32, SLOT_SIZES = 4 };

typedef struct {
    gw_location home; /* `reg` is its register, if it has one */
    bool has_home, owns_slot;
    uint32_t next_use;  /* a position, or GW_NONE */
    uint32_t slot_use;  /* the last position at which its memory is read, also by its lanes */
    uint32_t next_slot; /* in the list of vacant slots */
} value_state;

typedef struct {
    gw_assembly *out;
    const gw_emitter *emitter;
    const gw_vector_op *ops;
    value_state *values;
    uint32_t held[GW_MOST_REGISTERS];
    uint32_t free_registers, pinned; /* a bit for each */
    uint32_t vacant[SLOT_SIZES];
    size_t top;
} allocator_state;

static size_t slot_bytes(const allocator_state *a, uint32_t value) {
    return a->ops[value].lanes * a->out->code->width;
}
static size_t slot_size_class(size_t bytes) { return bytes < 16 ? 0 : bytes / 32 + 1; }

static void save_value(allocator_state *a, uint32_t value) {
    value_state *v = &a->values[value];
    if (v->has_home) return;
    const size_t bytes = slot_bytes(a, value);
    uint32_t *vacant = &a->vacant[slot_size_class(bytes)];
    if (*vacant == GW_NONE) {
        v->home.at = (uint32_t)gw_round_up(a->top, bytes);
        a->top = v->home.at + bytes;
    } else {
        v->home.at = a->values[*vacant].home.at;
        *vacant = a->values[*vacant].next_slot;
    }
    v->home.base = GW_BASE_MEMORY;
    v->has_home = v->owns_slot = true;
    a->emitter->store(a->out, gw_in_memory(GW_BASE_MEMORY, v->home.at), v->home.reg,
                      a->ops[value].lanes);
}

static void leave_register(allocator_state *a, uint32_t value) {
    uint8_t *reg = &a->values[value].home.reg;
    if (*reg != GW_IN_MEMORY) a->free_registers |= 1U << *reg;
    *reg = GW_IN_MEMORY;
}

static void enter_register(allocator_state *a, uint32_t value, uint8_t reg) {
    a->values[value].home.reg = reg;
    a->held[reg] = value;
    a->free_registers &= ~(1U << reg);
}

static uint8_t find_register(allocator_state *a) {
    if (a->free_registers) return (uint8_t)__builtin_ctz(a->free_registers);
    uint8_t victim = 0;
    uint32_t furthest = 0;
    for (uint8_t reg = 0; reg < a->emitter->registers; reg++) {
        const uint32_t next_use = a->values[a->held[reg]].next_use;
        if (next_use >= furthest && !(a->pinned >> reg & 1)) victim = reg, furthest = next_use;
    }
    save_value(a, a->held[victim]);
    leave_register(a, a->held[victim]);
    return victim;
}

static void load_value(allocator_state *a, uint32_t value) {
    if (a->values[value].home.reg == GW_IN_MEMORY) {
        const uint8_t reg = find_register(a);
        a->emitter->move(a->out, reg, a->values[value].home, a->ops[value].lanes);
        enter_register(a, value, reg);
    }
    a->pinned |= 1U << a->values[value].home.reg;
}

static void finish_operand(allocator_state *a, uint32_t value, uint32_t position) {
    if (a->values[value].next_use == GW_NONE) leave_register(a, value);
    if (a->ops[value].kind == GW_VECTOR_LANE) value = a->ops[value].in[0];
    value_state *v = &a->values[value];
    if (!v->owns_slot || v->slot_use > position) return;
    uint32_t *vacant = &a->vacant[slot_size_class(slot_bytes(a, value))];
    v->next_slot = *vacant;
    *vacant = value;
    v->owns_slot = false;
}

static void emit_plan_call(const allocator_state *a, uint32_t index) {
    const gw_plan *plan = a->out->code->plan;
    const gw_scalar_call *call = &plan->scalars.calls[index];
    if (!call->is_direct) {
        a->emitter->call_routine(a->out, index);
        return;
    }
    const size_t slot = call->arrays->slot, input = slot - plan->state_span;
    a->emitter->call_custom(a->out, call->operation.custom,
                            input < plan->in_size
                                ? gw_in_memory(GW_BASE_IN, input * sizeof(double))
                                : gw_in_memory(GW_BASE_MEMORY, slot * sizeof(double)));
    a->emitter->store(a->out, gw_in_memory(GW_BASE_MEMORY, call->result_slot * sizeof(double)), 0,
                      1);
}

static void allocate_call(allocator_state *a, const gw_vector_op *op) {
    const size_t n = gw_vector_operands(op);
    for (uint8_t reg = 0; reg < a->emitter->registers; reg++)
        if (!(a->free_registers >> reg & 1) && a->values[a->held[reg]].next_use != GW_NONE)
            save_value(a, a->held[reg]);
    if (n == 2 && a->values[op->in[1]].home.reg == 0) {
        save_value(a, op->in[1]);
        leave_register(a, op->in[1]);
    }
    for (uint8_t k = 0; k < n; k++)
        a->emitter->move(a->out, k, a->values[op->in[k]].home, a->ops[op->in[k]].lanes);
    for (uint8_t reg = 0; reg < a->emitter->registers; reg++)
        if (!(a->free_registers >> reg & 1)) leave_register(a, a->held[reg]);
    if (op->kind == GW_VECTOR_COMPUTE)
        a->emitter->call_function(a->out, op);
    else
        emit_plan_call(a, op->at);
}

/* Loads the operands, but for one that may as well be read where it is. */
static void locate_operands(allocator_state *a, const gw_vector_op *op, uint32_t position,
                            gw_location *in) {
    const size_t n = gw_vector_operands(op);
    const bool reads_memory = a->emitter->reads_memory && op->kind != GW_VECTOR_STORE;
    uint32_t stays = GW_NONE, stays_until = position + SOON;
    for (size_t k = 0; k < n; k++) {
        const value_state *v = &a->values[op->in[k]];
        if (v->home.reg != GW_IN_MEMORY) a->pinned |= 1U << v->home.reg;
        const bool once = (k == 0 || op->in[k] != op->in[0]) &&
                          (k + 1 == n || op->in[k] != op->in[n - 1]) &&
                          (n < 3 || k == 1 || op->in[k] != op->in[1]);
        if (reads_memory && v->home.reg == GW_IN_MEMORY && once &&
            a->ops[op->in[k]].lanes >= op->lanes && v->next_use >= stays_until)
            stays = op->in[k], stays_until = v->next_use;
    }
    for (size_t k = 0; k < n; k++) {
        if (op->in[k] != stays) load_value(a, op->in[k]);
        in[k] = a->values[op->in[k]].home;
    }
}

static void allocate_op(allocator_state *a, uint32_t value, uint32_t position) {
    const gw_vector_op *op = &a->ops[value];
    const size_t n = gw_vector_operands(op);
    gw_location in[3] = {{0}};
    uint8_t to = GW_IN_MEMORY;
    a->pinned = 0;
    if (op->kind == GW_VECTOR_LANE) {
        save_value(a, op->in[0]);
        a->values[value].home =
            (gw_location){GW_IN_MEMORY, GW_BASE_MEMORY, op->repeats,
                          a->values[op->in[0]].home.at + op->at * (uint32_t)a->out->code->width};
        a->values[value].has_home = true;
    } else if (op->kind == GW_VECTOR_COMPUTE && op->primitive >= GW_DO_EXP) {
        allocate_call(a, op);
        to = 0;
    } else if (op->kind == GW_VECTOR_CALL) {
        allocate_call(a, op);
    } else if (op->kind == GW_VECTOR_CHECK) {
        locate_operands(a, op, position, in);
        a->emitter->apply(a->out, op, to, in);
    } else if (op->kind == GW_VECTOR_STORE) {
        locate_operands(a, op, position, in);
        a->emitter->store(a->out, gw_in_memory(op->base, op->at), in[0].reg, op->lanes);
    } else {
        locate_operands(a, op, position, in);
        /* Writing over an operand that dies here spares a fused multiply-add its copy. */
        for (size_t k = 0; k < n; k++)
            if (a->values[op->in[k]].next_use == GW_NONE && in[k].reg != GW_IN_MEMORY)
                to = in[k].reg;
        if (to == GW_IN_MEMORY) to = find_register(a);
        a->emitter->apply(a->out, op, to, in);
    }
    for (size_t k = 0; k < n; k++) finish_operand(a, op->in[k], position);
    if (to != GW_IN_MEMORY) enter_register(a, value, to);
}

/* `later` gets, for each operand of each op, the position of that value's next use. */
static void find_uses(allocator_state *a, uint32_t (*later)[3]) {
    const gw_vector_code *code = a->out->code;
    for (size_t i = 0; i < code->n_ops; i++) {
        const gw_vector_op *op = &a->ops[i];
        a->values[i] = (value_state){{GW_IN_MEMORY, op->base, op->repeats, op->at},
                                     op->kind == GW_VECTOR_MEMORY,
                                     .next_use = GW_NONE};
    }
    for (uint32_t position = (uint32_t)code->n_ops; position-- > 0;) {
        const gw_vector_op *op = &a->ops[code->order[position]];
        const size_t n = gw_vector_operands(op);
        for (size_t k = 0; k < n; k++) later[position][k] = a->values[op->in[k]].next_use;
        for (size_t k = 0; k < n; k++) {
            const gw_vector_op *operand = &a->ops[op->in[k]];
            a->values[op->in[k]].next_use = position;
            value_state *owner =
                &a->values[operand->kind == GW_VECTOR_LANE ? operand->in[0] : op->in[k]];
            owner->slot_use = (uint32_t)gw_larger(owner->slot_use, position);
        }
    }
}

size_t gw_allocate_registers(gw_assembly *out, const gw_emitter *emitter, size_t first_spill) {
    const gw_vector_code *code = out->code;
    allocator_state a = {out,
                         emitter,
                         code->ops,
                         gw_ir_allocate(code->ir, code->n_ops, sizeof(value_state)),
                         .free_registers = (uint32_t)((1ULL << emitter->registers) - 1),
                         .vacant = {GW_NONE, GW_NONE, GW_NONE, GW_NONE},
                         .top = first_spill};
    uint32_t(*later)[3] = gw_ir_allocate(code->ir, code->n_ops, sizeof *later);
    if (a.values && later) {
        find_uses(&a, later);
        for (uint32_t position = 0; position < code->n_ops && gw_ir_ok(code->ir); position++) {
            const gw_vector_op *op = &code->ops[code->order[position]];
            for (size_t k = gw_vector_operands(op); k-- > 0;)
                a.values[op->in[k]].next_use = later[position][k];
            if (op->kind != GW_VECTOR_MEMORY) allocate_op(&a, code->order[position], position);
        }
    }
    gw_release(code->ir->allocator, a.values);
    gw_release(code->ir->allocator, later);
    return a.top - first_spill;
}
