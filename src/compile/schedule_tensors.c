/* Writes each fused group as a step, then copies the results that could not be computed in place.
 */
#include "compile/place.h"

typedef struct {
    uint32_t slot, step; /* the slot holds only within that step, counted from 1 */
} map_slot;

typedef struct {
    const gw_ir *ir;
    const gw_fusion *fusion;
    gw_tensor_plan *plan;
    gw_place *places;
    map_slot *slots;
} step_writer;

static void add_operand(const step_writer *w, gw_place place, gw_source source) {
    gw_tensor_plan *plan = w->plan;
    if (GW_IR_ROOM(w->ir, plan->operands, plan->n_operands, plan->operand_capacity))
        plan->operands[plan->n_operands++] = (gw_step_operand){place, source};
}

static void add_value_at(const step_writer *w, uint32_t value, gw_place place) {
    add_operand(w, place, (gw_source){.shape = gw_ir_extent(w->ir, value)});
}

static void add_value(const step_writer *w, uint32_t value) {
    if (value == GW_NONE)
        add_operand(w, (gw_place){0}, (gw_source){0});
    else
        add_value_at(w, value, w->places[value]);
}

static void add_code(const step_writer *w, gw_step *step, gw_instruction instruction) {
    gw_tensor_plan *plan = w->plan;
    if (GW_IR_ROOM(w->ir, plan->code, plan->n_code, plan->code_capacity))
        plan->code[plan->n_code++] = instruction;
    step->n_code++;
}

static gw_step begin_step(const step_writer *w, uint32_t value) {
    return (gw_step){.operation.shape = gw_ir_extent(w->ir, value),
                     .first_operand = w->plan->n_operands,
                     .first_code = w->plan->n_code};
}

static void end_step(const step_writer *w, const gw_step *step) {
    gw_tensor_plan *plan = w->plan;
    if (GW_IR_ROOM(w->ir, plan->steps, plan->n_steps, plan->step_capacity))
        plan->steps[plan->n_steps++] = *step;
}

static bool has_slot(const step_writer *w, uint32_t value) {
    return w->slots[value].step == w->plan->n_steps + 1;
}

static void give_slot(const step_writer *w, uint32_t value, size_t slot) {
    w->slots[value] = (map_slot){(uint32_t)slot, (uint32_t)w->plan->n_steps + 1};
}

static void list_map_inputs(const step_writer *w, uint32_t group_id, gw_step *step) {
    const gw_group *group = &w->fusion->groups[group_id];
    const gw_member *members = w->fusion->members;
    if (group->call != GW_NONE) {
        add_value(w, GW_NONE);
        give_slot(w, group->finished, step->n_inputs++);
    }
    for (uint32_t map = group->first; map != GW_NONE; map = members[map].next) {
        for (size_t k = 0; k < 3; k++) {
            const uint32_t operand = w->ir->values[map].in[k];
            if (members[operand].group == group_id || has_slot(w, operand)) continue;
            add_value(w, operand);
            give_slot(w, operand, step->n_inputs++);
        }
    }
}

static void write_maps(const step_writer *w, uint32_t group_id, gw_step *step) {
    const gw_group *group = &w->fusion->groups[group_id];
    gw_member *members = w->fusion->members;
    list_map_inputs(w, group_id, step);
    if (group->call != GW_NONE && gw_is_stored(w->fusion, group->finished)) {
        add_value(w, group->finished);
        add_code(w, step,
                 (gw_instruction){GW_DO_COPY, (uint32_t)(step->n_inputs + step->n_outputs++), {0}});
    }
    for (uint32_t map = group->first; map != GW_NONE; map = members[map].next) {
        if (!gw_is_stored(w->fusion, map)) continue;
        add_value(w, map);
        give_slot(w, map, step->n_inputs + step->n_outputs++);
    }
    const size_t n_views = step->n_slots = step->n_inputs + step->n_outputs;
    uint32_t vacant[16];
    size_t n_vacant = 0;
    for (uint32_t map = group->first; map != GW_NONE; map = members[map].next) {
        const gw_ir_value *v = &w->ir->values[map];
        for (size_t k = gw_primitives[v->primitive].operands; k-- > 0;)
            if (w->slots[v->in[k]].slot >= n_views && --members[v->in[k]].uses == 0 &&
                n_vacant < GW_LENGTH(vacant))
                vacant[n_vacant++] = w->slots[v->in[k]].slot;
        if (!has_slot(w, map)) give_slot(w, map, n_vacant ? vacant[--n_vacant] : step->n_slots++);
        add_code(w, step,
                 (gw_instruction){
                     v->primitive,
                     w->slots[map].slot,
                     {w->slots[v->in[0]].slot, w->slots[v->in[1]].slot, w->slots[v->in[2]].slot}});
    }
}

static void write_group(const step_writer *w, uint32_t group_id) {
    const gw_group *group = &w->fusion->groups[group_id];
    if (group->call != GW_NONE && gw_ir_method(w->ir, group->call) == GW_BY_ALIAS) return;
    gw_step step = begin_step(w, group->call != GW_NONE ? group->call : group->first);
    if (group->call != GW_NONE) {
        const gw_ir_call *call = gw_ir_call_of(w->ir, group->call);
        step.operation = call->operation;
        step.n_sources = call->n_links;
        step.subtract = group->subtract;
        for (size_t k = 0; k < call->n_links; k++)
            add_operand(w, w->places[gw_ir_operand(w->ir, group->call, k)],
                        gw_ir_source(w->ir, call, k));
        add_value(w, group->first == GW_NONE ? group->finished : GW_NONE);
        add_value(w, group->scale);
        add_value(w, group->addend);
    }
    if (group->first != GW_NONE) write_maps(w, group_id, &step);
    end_step(w, &step);
}

static void write_copy(const step_writer *w, uint32_t value, gw_place to) {
    if (w->places[value].region == to.region && w->places[value].at == to.at) return;
    gw_step step = begin_step(w, value);
    step.n_inputs = step.n_outputs = 1;
    step.n_slots = 2;
    add_value(w, value);
    add_value_at(w, value, to);
    add_code(w, &step, (gw_instruction){GW_DO_COPY, 1, {0}});
    end_step(w, &step);
}

/* State that becomes other state moves aside first, as two may be changing places. */
static void write_results(const step_writer *w) {
    const gw_ir_result *first = w->ir->results, *end = first + w->ir->n_results;
    for (const gw_ir_result *result = first; result < end; result++) {
        const gw_place from = w->places[result->value];
        if (!result->is_state) {
            write_copy(w, result->value, gw_place_of_result(result));
        } else if (from.region == GW_IN_STATE && from.at != result->offset) {
            const gw_place aside = gw_new_buffer(w->ir, w->plan, result->value);
            write_copy(w, result->value, aside);
            w->places[result->value] = aside;
        }
    }
    for (const gw_ir_result *result = first; result < end; result++)
        if (result->is_state) write_copy(w, result->value, gw_place_of_result(result));
}

void gw_schedule_tensors(const gw_ir *ir, gw_plan *plan) {
    plan->has_tensors = true;
    gw_fusion fusion;
    if (gw_fuse(ir, &fusion)) {
        const step_writer w = {ir, &fusion, &plan->tensors,
                               gw_place_values(ir, &fusion, &plan->tensors),
                               gw_ir_allocate(ir, ir->count, sizeof(map_slot))};
        if (w.places && w.slots) {
            for (size_t turn = 0; turn < fusion.n_groups; turn++)
                write_group(&w, fusion.order[turn]);
            write_results(&w);
        }
        gw_release(ir->allocator, w.places);
        gw_release(ir->allocator, w.slots);
    }
    gw_fusion_free(ir, &fusion);
}
