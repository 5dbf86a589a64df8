/* Writes each fused group as a step, and then a copy of each result to where it goes. */
#include "compile/fuse.h"
#include "compile/plan.h"

enum { SMALLEST_PLACED_PART = 256 };

typedef struct {
    uint32_t array;      /* plus one */
    uint32_t slot, step; /* the slot holds only within that step, counted from 1 */
} value_home;

typedef struct {
    const gw_ir *ir;
    const gw_fusion *fusion;
    gw_tensor_plan *plan;
    value_home *homes;
} step_writer;

/* `view` is NULL for an array of its own. */
static uint32_t add_plan_array(const step_writer *w, gw_extent shape, const gw_operation *view,
                               uint32_t viewed) {
    gw_tensor_plan *plan = w->plan;
    if (!gw_ir_ok(w->ir) || !GW_IR_ROOM(w->ir, plan->arrays, plan->n_arrays, plan->array_capacity))
        return GW_NONE;
    const uint32_t array = (uint32_t)plan->n_arrays++;
    plan->arrays[array] = (gw_plan_array){shape, view ? plan->arrays[viewed].owner : array, viewed,
                                          view ? *view : (gw_operation){0}, .value = GW_NONE};
    return array;
}

static uint32_t add_placed_array(const step_writer *w, uint32_t value, gw_place place) {
    const uint32_t array = add_plan_array(w, gw_ir_extent(w->ir, value), NULL, 0);
    if (array != GW_NONE)
        w->plan->arrays[array].place = place, w->plan->arrays[array].value = value;
    return array;
}

static uint32_t array_of_value(const step_writer *w, uint32_t value) {
    return value == GW_NONE ? GW_NONE : w->homes[value].array - 1;
}

static gw_place place_of_leaf(const gw_ir_value *v) {
    switch (v->kind) {
    case GW_IR_NUMBER:
    case GW_IR_ARRAY: return (gw_place){GW_IN_CONSTANTS, 0};
    case GW_IR_INPUT: return (gw_place){GW_IN_INPUT, v->in[0]};
    case GW_IR_STATE: return (gw_place){GW_IN_STATE, v->offset};
    case GW_IR_ROWS: return (gw_place){GW_IN_ROW_COUNT, (size_t)v->number};
    default: return (gw_place){0};
    }
}

static uint32_t add_array_of_part(const step_writer *w, uint32_t whole, gw_ir_link part) {
    const gw_operation *place = &gw_ir_call_of(w->ir, whole)->operation;
    gw_operation slice = gw_place_of_part(place, part.begin);
    slice.label = gw_ops[place->op].name;
    return add_plan_array(w, gw_ir_extent(w->ir, part.value), &slice, array_of_value(w, whole));
}

/* A large map that only a stack or a concatenation reads is written straight to its place there. */
static void put_parts_in_place(const step_writer *w, uint32_t whole) {
    const gw_ir *ir = w->ir;
    const gw_ir_call *call = gw_ir_call_of(ir, whole);
    if (call->operation.op == GW_OP_PAD || call->operation.axis != 0 || call->n_links < 2 ||
        gw_ir_extent(ir, whole).batch || !gw_ir_wants(ir, GW_PASS_PLACE))
        return;
    for (size_t k = 0; k < call->n_links; k++) {
        const gw_ir_link part = ir->links[call->first_link + k];
        const gw_member *member = &w->fusion->members[part.value];
        if (ir->values[part.value].kind == GW_IR_MAP && member->uses == 1 &&
            !member->read_elsewhere &&
            gw_extent_size(gw_ir_extent(ir, part.value)) >= SMALLEST_PLACED_PART)
            w->homes[part.value].array = add_array_of_part(w, whole, part) + 1;
    }
}

static void add_arrays_of_values(const step_writer *w) {
    const gw_ir *ir = w->ir;
    for (uint32_t value = 0; value < ir->count; value++) {
        uint32_t array = GW_NONE;
        if (gw_ir_method(ir, value) == GW_BY_VIEW)
            array = add_plan_array(w, gw_ir_extent(ir, value), &gw_ir_call_of(ir, value)->operation,
                                   array_of_value(w, gw_ir_operand(ir, value, 0)));
        else if (gw_is_stored(w->fusion, value))
            array = add_placed_array(w, value, place_of_leaf(&ir->values[value]));
        w->homes[value].array = array + 1;
        if (gw_ir_method(ir, value) == GW_BY_PLACE) put_parts_in_place(w, value);
    }
}

static void add_operand(const step_writer *w, uint32_t array) {
    gw_tensor_plan *plan = w->plan;
    if (GW_IR_ROOM(w->ir, plan->operands, plan->n_operands, plan->operand_capacity))
        plan->operands[plan->n_operands++] = array;
}

static void add_value(const step_writer *w, uint32_t value) {
    add_operand(w, array_of_value(w, value));
}

static void add_code(const step_writer *w, gw_step *step, gw_instruction instruction) {
    gw_tensor_plan *plan = w->plan;
    if (GW_IR_ROOM(w->ir, plan->code, plan->n_code, plan->code_capacity))
        plan->code[plan->n_code++] = instruction;
    step->n_code++;
}

static gw_step begin_step(const step_writer *w, gw_op op, gw_extent shape) {
    return (gw_step){.operation.op = op,
                     .shape = shape,
                     .first_operand = w->plan->n_operands,
                     .first_code = w->plan->n_code,
                     .first_reduction = w->plan->n_reductions};
}

static void end_step(const step_writer *w, const gw_step *step) {
    gw_tensor_plan *plan = w->plan;
    if (GW_IR_ROOM(w->ir, plan->steps, plan->n_steps, plan->step_capacity))
        plan->steps[plan->n_steps++] = *step;
}

static bool has_slot(const step_writer *w, uint32_t value) {
    return w->homes[value].step == w->plan->n_steps + 1;
}

static void give_slot(const step_writer *w, uint32_t value, size_t slot) {
    w->homes[value].slot = (uint32_t)slot, w->homes[value].step = (uint32_t)w->plan->n_steps + 1;
}

static void list_loop_inputs(const step_writer *w, uint32_t group, uint32_t first, gw_step *step) {
    const gw_member *members = w->fusion->members;
    for (uint32_t user = first; user != GW_NONE; user = members[user].next) {
        for (size_t k = 0; k < gw_ir_operand_count(w->ir, user); k++) {
            const uint32_t operand = gw_ir_operand(w->ir, user, k);
            if (members[operand].group == group || has_slot(w, operand)) continue;
            add_value(w, operand);
            give_slot(w, operand, step->n_inputs++);
        }
    }
}

static void write_body(const step_writer *w, const gw_group *group, gw_step *step) {
    gw_member *members = w->fusion->members;
    const size_t n_views = step->n_slots = step->n_inputs + step->n_outputs;
    uint32_t vacant[16];
    size_t n_vacant = 0;
    for (uint32_t map = group->first; map != GW_NONE; map = members[map].next) {
        const gw_ir_value *v = &w->ir->values[map];
        for (size_t k = gw_primitives[v->primitive].operands; k-- > 0;)
            if (w->homes[v->in[k]].slot >= n_views && --members[v->in[k]].uses == 0 &&
                n_vacant < GW_LENGTH(vacant))
                vacant[n_vacant++] = w->homes[v->in[k]].slot;
        if (!has_slot(w, map)) give_slot(w, map, n_vacant ? vacant[--n_vacant] : step->n_slots++);
        add_code(w, step,
                 (gw_instruction){
                     v->primitive,
                     w->homes[map].slot,
                     {w->homes[v->in[0]].slot, w->homes[v->in[1]].slot, w->homes[v->in[2]].slot}});
    }
}

static void write_loop(const step_writer *w, uint32_t group_id, gw_step *step) {
    const gw_group *group = &w->fusion->groups[group_id];
    const gw_member *members = w->fusion->members;
    gw_tensor_plan *plan = w->plan;
    list_loop_inputs(w, group_id, group->first, step);
    list_loop_inputs(w, group_id, group->first_reduction, step);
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
    write_body(w, group, step);
    for (uint32_t reduction = group->first_reduction; reduction != GW_NONE;
         reduction = members[reduction].next, step->n_reductions++) {
        const gw_operation *operation = &gw_ir_call_of(w->ir, reduction)->operation;
        step->operation.op = operation->op;
        gw_extent kept = step->shape;
        for (size_t i = 0; i <= operation->step; i++)
            kept = gw_extent_reduced(kept, operation->axis + i);
        add_operand(w, add_plan_array(w, kept, &(gw_operation){.op = GW_OP_RESHAPE},
                                      array_of_value(w, reduction)));
        if (GW_IR_ROOM(w->ir, plan->reductions, plan->n_reductions, plan->reduction_capacity))
            plan->reductions[plan->n_reductions++] = (gw_reduction){
                gw_reduction_of(operation->op), w->homes[gw_ir_operand(w->ir, reduction, 0)].slot};
    }
}

/* `to` gets `from`, or with `add` its sum with it. */
static void write_move(const step_writer *w, gw_op op, uint32_t to, uint32_t from, bool add) {
    if (!gw_ir_ok(w->ir)) return;
    gw_step step = begin_step(w, op, w->plan->arrays[to].shape);
    step.n_inputs = 1 + add, step.n_outputs = 1, step.n_slots = 2 + add;
    step.is_last = op == GW_OP_COPY;
    add_operand(w, from);
    for (size_t i = 0; i <= add; i++) add_operand(w, to);
    add_code(w, &step, (gw_instruction){add ? GW_DO_ADD : GW_DO_COPY, 1 + add, {0, add, 0}});
    end_step(w, &step);
}

/* A pad's last operand is the 0 that fills it. */
static void write_parts(const step_writer *w, uint32_t value) {
    const gw_ir_call *call = gw_ir_call_of(w->ir, value);
    const gw_ir_link *links = w->ir->links + call->first_link;
    const gw_op op = call->operation.op;
    const uint32_t whole = array_of_value(w, value);
    const size_t n = call->n_links - (op == GW_OP_PAD);
    if (op == GW_OP_PAD) write_move(w, op, whole, array_of_value(w, links[n].value), false);
    for (size_t k = 0; k < n && gw_ir_ok(w->ir); k++) {
        const uint32_t part = array_of_value(w, links[k].value);
        if (w->plan->arrays[part].owner != whole)
            write_move(w, op, add_array_of_part(w, value, links[k]), part,
                       op == GW_OP_PAD && k > 0);
    }
}

static void write_group(const step_writer *w, uint32_t group_id) {
    const gw_group *group = &w->fusion->groups[group_id];
    const gw_ir_call *call = group->call != GW_NONE ? gw_ir_call_of(w->ir, group->call) : NULL;
    if (call && gw_ir_method(w->ir, group->call) == GW_BY_PLACE) {
        write_parts(w, group->call);
        return;
    }
    gw_step step = begin_step(w, GW_OP_COPY, *gw_shape_at(w->ir->graph, group->shape));
    step.is_last = group->turn >= w->ir->count;
    if (call) step.operation = call->operation;
    for (; call && step.n_sources < call->n_links; step.n_sources++)
        add_value(w, gw_ir_operand(w->ir, group->call, step.n_sources));
    if (gw_is_product(&step)) {
        add_value(w, group->addend);
        add_value(w, group->scale);
        add_value(w, group->first == GW_NONE ? group->finished : GW_NONE);
        step.n_sources = GW_PRODUCT_VIEWS, step.subtract = group->subtract;
        give_slot(w, group->finished, 0);
        step.n_inputs = step.n_slots = 1;
    } else if (call) {
        add_value(w, group->call);
        step.n_outputs = 1;
    }
    if (group->first != GW_NONE || group->first_reduction != GW_NONE)
        write_loop(w, group_id, &step);
    end_step(w, &step);
}

/* State that becomes other state moves aside first, as two may be changing places. */
static void write_results(const step_writer *w) {
    const gw_ir_result *first = w->ir->results, *end = first + w->ir->n_results;
    for (const gw_ir_result *result = first; result < end && gw_ir_ok(w->ir); result++) {
        const uint32_t from = array_of_value(w, result->value);
        const bool moves_aside =
            result->is_state &&
            w->plan->arrays[w->plan->arrays[from].owner].place.region == GW_IN_STATE;
        if (result->is_state && !moves_aside) continue;
        const uint32_t to = add_placed_array(
            w, result->value, moves_aside ? (gw_place){0} : (gw_place){GW_IN_OUTPUT, result->port});
        write_move(w, GW_OP_COPY, to, from, false);
        if (moves_aside) w->homes[result->value].array = to + 1;
    }
    for (const gw_ir_result *result = first; result < end; result++)
        if (result->is_state)
            write_move(w, GW_OP_COPY,
                       add_placed_array(w, result->value, (gw_place){GW_IN_STATE, result->offset}),
                       array_of_value(w, result->value), false);
}

void gw_schedule_tensors(const gw_ir *ir, gw_plan *plan) {
    plan->has_tensors = true;
    gw_fusion fusion;
    const step_writer w = {ir, &fusion, &plan->tensors,
                           gw_ir_allocate(ir, ir->count, sizeof(value_home))};
    if (gw_fuse(ir, &fusion) && w.homes) {
        add_arrays_of_values(&w);
        for (size_t turn = 0; turn < fusion.n_groups && gw_ir_ok(ir); turn++)
            write_group(&w, fusion.order[turn]);
        write_results(&w);
    }
    gw_release(ir->allocator, w.homes);
    gw_fusion_free(ir, &fusion);
}

void gw_free_tensor_plan(gw_tensor_plan *plan, const gw_allocator *allocator) {
    void *const blocks[] = {plan->arrays, plan->steps,      plan->operands,
                            plan->code,   plan->reductions, plan->constant_block};
    for (size_t i = 0; i < GW_LENGTH(blocks); i++) gw_release(allocator, blocks[i]);
    *plan = (gw_tensor_plan){0};
}
