/* Gives each scalar a slot for as long as it lives. The state changes last, so every read sees
 * the old state. */
#include "compile/plan.h"

typedef struct {
    const gw_ir *ir;
    gw_scalar_plan *plan;
    uint32_t *slots, *uses; /* of each value */
    uint32_t *vacant;
    size_t n_vacant, first_temporary;
} slot_table;

static void add_instruction(gw_scalar_plan *plan, gw_primitive primitive, size_t out, uint32_t a,
                            uint32_t b, uint32_t c) {
    plan->code[plan->n_code++] = (gw_instruction){primitive, (uint32_t)out, {a, b, c}};
}

static void place_leaves(slot_table *table, gw_plan *plan) {
    for (uint32_t value = 0; value < table->ir->count; value++) {
        const gw_ir_value *v = &table->ir->values[value];
        table->slots[value] = GW_NONE;
        if (v->kind == GW_IR_STATE || v->kind == GW_IR_INPUT)
            table->slots[value] =
                (uint32_t)(v->offset + (v->kind == GW_IR_INPUT ? plan->state_span : 0));
        if (v->kind != GW_IR_NUMBER) continue;
        table->slots[value] = (uint32_t)gw_first_output_slot(plan);
        plan->scalars.numbers[plan->scalars.n_numbers++] = v->number;
    }
}

static void schedule_map(slot_table *table, uint32_t value) {
    const gw_ir_value *v = &table->ir->values[value];
    uint32_t *slots = table->slots;
    for (size_t k = gw_primitives[v->primitive].operands; k-- > 0;)
        if (--table->uses[v->in[k]] == 0 && slots[v->in[k]] >= table->first_temporary)
            table->vacant[table->n_vacant++] = slots[v->in[k]];
    if (slots[value] == GW_NONE)
        slots[value] =
            table->n_vacant ? table->vacant[--table->n_vacant] : (uint32_t)table->plan->n_slots++;
    add_instruction(table->plan, v->primitive, slots[value], slots[v->in[0]], slots[v->in[1]],
                    slots[v->in[2]]);
}

static void schedule_values(slot_table *table, gw_plan *whole) {
    const gw_ir *ir = table->ir;
    gw_scalar_plan *plan = table->plan;
    place_leaves(table, whole);
    const size_t outputs = gw_first_output_slot(whole);
    plan->n_slots = table->first_temporary = outputs + whole->out_size;
    const gw_ir_result *end = ir->results + ir->n_results;
    for (const gw_ir_result *result = ir->results; result < end; result++)
        if (!result->is_state && table->slots[result->value] == GW_NONE)
            table->slots[result->value] = (uint32_t)(outputs + result->offset);
    for (uint32_t value = 0; value < ir->count; value++)
        if (ir->values[value].kind == GW_IR_MAP) schedule_map(table, value);

    for (const gw_ir_result *result = ir->results; result < end; result++) {
        uint32_t *slot = &table->slots[result->value];
        if (!result->is_state && *slot != outputs + result->offset)
            add_instruction(plan, GW_DO_COPY, outputs + result->offset, *slot, *slot, *slot);
        if (!result->is_state || *slot >= whole->state_span) continue;
        add_instruction(plan, GW_DO_COPY, plan->n_slots, *slot, *slot, *slot);
        *slot = (uint32_t)plan->n_slots++;
    }
    for (const gw_ir_result *result = ir->results; result < end; result++) {
        const uint32_t slot = table->slots[result->value];
        if (result->is_state) add_instruction(plan, GW_DO_COPY, result->offset, slot, slot, slot);
    }
}

void gw_schedule_scalars(const gw_ir *ir, gw_plan *plan) {
    size_t numbers = 0;
    for (size_t value = 0; value < ir->count; value++)
        numbers += ir->values[value].kind == GW_IR_NUMBER;
    plan->has_scalars = true;
    plan->scalars.code = gw_ir_allocate(ir, ir->count + 2 * ir->n_results, sizeof(gw_instruction));
    plan->scalars.numbers = gw_ir_allocate(ir, numbers, sizeof(double));
    slot_table table = {ir, &plan->scalars, gw_ir_allocate(ir, 2 * ir->count, sizeof(uint32_t)),
                        .uses = gw_ir_count_uses(ir)};
    if (gw_ir_ok(ir) && table.slots && table.uses) {
        table.vacant = table.slots + ir->count;
        schedule_values(&table, plan);
    }
    gw_release(ir->allocator, table.slots);
    gw_release(ir->allocator, table.uses);
}
