/* Gives each scalar a slot for as long as it lives. The state changes last, so every read sees
 * the old state, and a call that fails leaves it alone. */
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

/* GW_NONE for a value that has no slot of its own. */
static uint32_t slot_in_array(const gw_plan *plan, const gw_ir_value *v) {
    switch (v->kind) {
    case GW_IR_STATE: return (uint32_t)v->offset;
    case GW_IR_INPUT: return (uint32_t)(plan->state_span + v->offset);
    case GW_IR_ELEMENT: return (uint32_t)(gw_first_number_slot(plan) + v->offset);
    default: return GW_NONE;
    }
}

/* A call reads elements where they are if they lie in order. Others get new slots, which need no
 * copying if all are numbers. */
static gw_call_array place_array(const gw_ir *ir, gw_plan *plan, gw_extent shape,
                                 const gw_ir_link *links, bool may_stay) {
    const size_t size = gw_extent_size(shape);
    const gw_ir_value *first = &ir->values[links->value];
    bool in_order = may_stay && slot_in_array(plan, first) != GW_NONE, varies = false;
    for (size_t i = 0; i < size; i++) {
        const gw_ir_value *v = &ir->values[links[i].value];
        in_order = in_order && v->kind == first->kind && v->offset == first->offset + i;
        varies |= v->kind != GW_IR_NUMBER;
    }
    if (in_order) return (gw_call_array){shape, slot_in_array(plan, first), false};
    const size_t slot = gw_first_output_slot(plan);
    for (size_t i = 0; i < size; i++)
        plan->scalars.numbers[plan->scalars.n_numbers++] =
            varies ? 0 : ir->values[links[i].value].number;
    return (gw_call_array){shape, slot, varies};
}

static void place_call(const gw_ir *ir, gw_plan *plan, const gw_ir_value *v) {
    const gw_ir_call *call = &ir->calls[v->in[0]];
    const gw_custom_op *custom = call->operation.custom;
    gw_scalar_plan *scalars = &plan->scalars;
    gw_scalar_call *placed = &scalars->calls[scalars->n_calls++];
    *placed = (gw_scalar_call){call->operation,
                               *gw_shape_at(ir->graph, call->shape),
                               .result_slot = gw_first_number_slot(plan) + v->offset,
                               .arrays = scalars->arrays + call->first_array,
                               .n_arrays = call->n_arrays,
                               .is_direct = custom && custom->scalar && ir->type == GW_DOUBLE};
    plan->most_sources = gw_larger(plan->most_sources, call->n_arrays);
    if (call->operation.op == GW_OP_BRANCH) {
        placed->arrays->slot = placed->result_slot;
        return;
    }
    const gw_ir_link *links = ir->links + call->first_link;
    for (size_t k = 0; k < call->n_arrays; k++) {
        const gw_extent shape = ir->arrays[call->first_array + k];
        placed->arrays[k] =
            place_array(ir, plan, shape, links, !placed->is_direct || call->n_arrays == 1);
        links += gw_extent_size(shape);
    }
}

static void give_leaves_slots(slot_table *table, gw_plan *plan) {
    plan->scalars.n_numbers = table->ir->n_elements;
    for (uint32_t value = 0; value < table->ir->count; value++)
        if (table->ir->values[value].kind == GW_IR_CALL)
            place_call(table->ir, plan, &table->ir->values[value]);
    plan->scalars.n_call_slots = plan->scalars.n_numbers;
    for (uint32_t value = 0; value < table->ir->count; value++) {
        const gw_ir_value *v = &table->ir->values[value];
        table->slots[value] = slot_in_array(plan, v);
        if (v->kind != GW_IR_NUMBER) continue;
        table->slots[value] = (uint32_t)gw_first_output_slot(plan);
        plan->scalars.numbers[plan->scalars.n_numbers++] = v->number;
    }
}

/* The value's slot, for one of its uses. */
static uint32_t read_slot(slot_table *table, uint32_t value) {
    if (--table->uses[value] == 0 && table->slots[value] >= table->first_temporary)
        table->vacant[table->n_vacant++] = table->slots[value];
    return table->slots[value];
}

static void schedule_call(slot_table *table, const gw_ir_value *v) {
    gw_scalar_call *call = &table->plan->calls[v->in[0]];
    const gw_ir_link *link = table->ir->links + table->ir->calls[v->in[0]].first_link;
    if (call->operation.op == GW_OP_BRANCH) {
        const uint32_t a = read_slot(table, link[0].value), b = read_slot(table, link[1].value);
        add_instruction(table->plan, v->primitive, call->result_slot, a, b, a);
    } else {
        for (const gw_call_array *array = call->arrays; array < call->arrays + call->n_arrays;
             array++) {
            for (size_t i = 0, size = gw_extent_size(array->shape); i < size; i++) {
                const uint32_t from = read_slot(table, link++->value);
                if (array->is_copied)
                    add_instruction(table->plan, GW_DO_COPY, array->slot + i, from, from, from);
            }
        }
    }
    call->position = table->plan->n_code;
}

static void schedule_map(slot_table *table, uint32_t value) {
    const gw_ir_value *v = &table->ir->values[value];
    uint32_t *slots = table->slots;
    for (size_t k = gw_primitives[v->primitive].operands; k-- > 0;) read_slot(table, v->in[k]);
    if (slots[value] == GW_NONE)
        slots[value] =
            table->n_vacant ? table->vacant[--table->n_vacant] : (uint32_t)table->plan->n_slots++;
    add_instruction(table->plan, v->primitive, slots[value], slots[v->in[0]], slots[v->in[1]],
                    slots[v->in[2]]);
}

static void schedule_values(slot_table *table, gw_plan *whole) {
    const gw_ir *ir = table->ir;
    gw_scalar_plan *plan = table->plan;
    give_leaves_slots(table, whole);
    const size_t outputs = gw_first_output_slot(whole);
    plan->n_slots = table->first_temporary = outputs + whole->out_size;
    const gw_ir_result *end = ir->results + ir->n_results;
    for (const gw_ir_result *result = ir->results; result < end; result++)
        if (!result->is_state && table->slots[result->value] == GW_NONE)
            table->slots[result->value] = (uint32_t)(outputs + result->offset);
    for (uint32_t value = 0; value < ir->count; value++) {
        if (ir->values[value].kind == GW_IR_MAP) schedule_map(table, value);
        if (ir->values[value].kind == GW_IR_CALL) schedule_call(table, &ir->values[value]);
    }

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
    size_t numbers = ir->n_elements + ir->n_links;
    for (size_t value = 0; value < ir->count; value++)
        numbers += ir->values[value].kind == GW_IR_NUMBER;
    plan->has_scalars = true;
    plan->scalars.code =
        gw_ir_allocate(ir, ir->count + ir->n_links + 2 * ir->n_results, sizeof(gw_instruction));
    plan->scalars.numbers = gw_ir_allocate(ir, numbers, sizeof(double));
    plan->scalars.calls = gw_ir_allocate(ir, ir->n_calls, sizeof(gw_scalar_call));
    plan->scalars.arrays = gw_ir_allocate(ir, ir->n_arrays, sizeof(gw_call_array));
    slot_table table = {ir, &plan->scalars, gw_ir_allocate(ir, 2 * ir->count, sizeof(uint32_t)),
                        .uses = gw_ir_count_uses(ir)};
    if (gw_ir_ok(ir) && table.slots && table.uses) {
        table.vacant = table.slots + ir->count;
        schedule_values(&table, plan);
    }
    gw_release(ir->allocator, table.slots);
    gw_release(ir->allocator, table.uses);
}
