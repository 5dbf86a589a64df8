#include "compile/place.h"

typedef struct {
    uint32_t owner;     /* of its memory: itself, unless it is a reshape */
    uint32_t last_turn; /* at which that memory is read */
    uint32_t next;      /* in a list of those that die together, then of vacant buffers */
} tenancy;

typedef struct {
    const gw_ir *ir;
    const gw_fusion *fusion;
    gw_tensor_plan *plan;
    gw_place *places;
    tenancy *values;
    uint32_t *turns;  /* of each group */
    uint32_t *dying;  /* a list for each turn */
    uint32_t *vacant; /* a list for each shape */
} placer;

static size_t padded_size(const gw_ir *ir, uint32_t value) {
    return gw_round_up(gw_extent_size(gw_ir_extent(ir, value)),
                       GW_ALIGNMENT / gw_type_width(ir->type));
}

gw_place gw_new_buffer(const gw_ir *ir, gw_tensor_plan *plan, uint32_t value) {
    const size_t at = plan->buffer_size;
    plan->buffer_size += padded_size(ir, value);
    return (gw_place){GW_IN_BUFFERS, at};
}

static void find_lifetimes(placer *p) {
    const gw_ir *ir = p->ir;
    for (uint32_t turn = 0; turn < p->fusion->n_groups; turn++)
        p->turns[p->fusion->order[turn]] = turn;
    for (uint32_t value = 0; value < ir->count; value++) {
        const bool alias = gw_ir_method(ir, value) == GW_BY_ALIAS;
        p->values[value] =
            (tenancy){alias ? p->values[gw_ir_operand(ir, value, 0)].owner : value, 0, GW_NONE};
        for (size_t k = gw_ir_operand_count(ir, value); k-- > 0;) {
            uint32_t *last = &p->values[p->values[gw_ir_operand(ir, value, k)].owner].last_turn;
            *last = (uint32_t)gw_larger(*last, p->turns[p->fusion->members[value].group]);
        }
    }
    for (size_t i = 0; i < ir->n_results; i++)
        p->values[p->values[ir->results[i].value].owner].last_turn = GW_NONE;
}

static void place_leaves(placer *p) {
    const gw_ir *ir = p->ir;
    gw_tensor_plan *plan = p->plan;
    for (uint32_t value = 0; value < ir->count; value++) {
        const gw_ir_value *v = &ir->values[value];
        if (v->kind == GW_IR_INPUT) p->places[value] = (gw_place){GW_IN_INPUT, v->in[0]};
        if (v->kind == GW_IR_STATE) p->places[value] = (gw_place){GW_IN_STATE, v->offset};
        if (v->kind == GW_IR_ROWS) p->places[value] = (gw_place){GW_IN_ROW_COUNT, 0};
        if (v->kind > GW_IR_ARRAY) continue;
        if (v->shape)
            plan->constant_size =
                gw_round_up(plan->constant_size, GW_ALIGNMENT / gw_type_width(ir->type));
        p->places[value] = (gw_place){GW_IN_CONSTANTS, plan->constant_size};
        plan->constant_size += gw_extent_size(gw_ir_extent(ir, value));
    }
    plan->constant_block =
        gw_ir_allocate(ir, plan->constant_size + GW_ALIGNMENT, gw_type_width(ir->type));
    for (uint32_t value = 0; plan->constant_block && value < ir->count; value++) {
        const gw_ir_value *v = &ir->values[value];
        if (v->kind > GW_IR_ARRAY) continue;
        char *to = gw_align(plan->constant_block) + p->places[value].at * gw_type_width(ir->type);
        if (v->kind == GW_IR_NUMBER)
            gw_set_element(ir->type, to, 0, v->number);
        else
            gw_convert(ir->type, to, ir->type, v->data, gw_extent_size(gw_ir_extent(ir, value)));
    }
}

static bool reads_memory_of(const placer *p, uint32_t value, uint32_t owner) {
    for (size_t k = gw_ir_operand_count(p->ir, value); k-- > 0;)
        if (p->values[gw_ir_operand(p->ir, value, k)].owner == owner) return true;
    return false;
}

/* Within its own group, only elementwise reads that come before the write are safe. */
static bool can_overwrite(const placer *p, uint32_t value, uint32_t state) {
    const gw_member *members = p->fusion->members;
    const gw_group *group = &p->fusion->groups[members[value].group];
    const uint32_t turn = p->turns[members[value].group];
    if (state == GW_NONE || p->values[state].last_turn < turn) return true;
    if (p->values[state].last_turn > turn || group->scale == state) return false;
    if (group->call != GW_NONE && reads_memory_of(p, group->call, state)) return false;
    for (uint32_t map = group->first; map != GW_NONE; map = members[map].next)
        if ((map > value || value == group->finished) && reads_memory_of(p, map, state))
            return false;
    return true;
}

/* State values and updates are both in the order of their offsets. */
static void place_results(placer *p) {
    const gw_ir *ir = p->ir;
    uint32_t state = 0;
    size_t safe_from = 0; /* the turn after the last that can fail */
    for (uint32_t value = 0; value < ir->count; value++)
        if (gw_can_fail(gw_ir_method(ir, value)))
            safe_from = gw_larger(safe_from, p->turns[p->fusion->members[value].group] + 1);
    for (const gw_ir_result *result = ir->results; result < ir->results + ir->n_results; result++) {
        const uint32_t owner = p->values[result->value].owner;
        if (p->places[owner].region != GW_IN_NOTHING) continue;
        if (result->is_state) {
            while (state < ir->count && (ir->values[state].kind != GW_IR_STATE ||
                                         ir->values[state].offset < result->offset))
                state++;
            const bool is_read = state < ir->count && ir->values[state].offset == result->offset;
            if (!gw_ir_wants(ir, GW_PASS_PLACE) ||
                p->turns[p->fusion->members[owner].group] < safe_from ||
                !can_overwrite(p, owner, is_read ? state : GW_NONE))
                continue;
        }
        p->places[owner] = gw_place_of_result(result);
    }
}

static void lend_buffer(placer *p, uint32_t value) {
    tenancy *own = &p->values[value];
    if (own->owner != value) p->places[value] = p->places[own->owner];
    if (p->places[value].region != GW_IN_NOTHING || !gw_is_stored(p->fusion, value)) return;
    uint32_t *vacant = &p->vacant[p->ir->values[value].shape];
    p->places[value] =
        *vacant == GW_NONE ? gw_new_buffer(p->ir, p->plan, value) : p->places[*vacant];
    if (*vacant != GW_NONE) *vacant = p->values[*vacant].next;
    if (own->last_turn == GW_NONE || !gw_ir_wants(p->ir, GW_PASS_PLACE)) return;
    own->next = p->dying[own->last_turn];
    p->dying[own->last_turn] = value;
}

static void place_buffers(placer *p) {
    const gw_fusion *fusion = p->fusion;
    for (size_t i = 0; i < fusion->n_groups + p->ir->shapes.count; i++) p->dying[i] = GW_NONE;
    for (size_t turn = 0; turn < fusion->n_groups; turn++) {
        const gw_group *group = &fusion->groups[fusion->order[turn]];
        if (group->call != GW_NONE) lend_buffer(p, group->finished);
        for (uint32_t map = group->first; map != GW_NONE; map = fusion->members[map].next)
            lend_buffer(p, map);
        for (uint32_t value = p->dying[turn], next; value != GW_NONE; value = next) {
            uint32_t *vacant = &p->vacant[p->ir->values[value].shape];
            next = p->values[value].next;
            p->values[value].next = *vacant;
            *vacant = value;
        }
    }
}

gw_place *gw_place_values(const gw_ir *ir, const gw_fusion *fusion, gw_tensor_plan *plan) {
    placer p = {ir,
                fusion,
                plan,
                gw_ir_allocate(ir, ir->count, sizeof(gw_place)),
                gw_ir_allocate(ir, ir->count, sizeof(tenancy)),
                .turns =
                    gw_ir_allocate(ir, 2 * fusion->n_groups + ir->shapes.count, sizeof(uint32_t))};
    if (p.places && p.values && p.turns) {
        p.dying = p.turns + fusion->n_groups;
        p.vacant = p.dying + fusion->n_groups;
        find_lifetimes(&p);
        place_leaves(&p);
        place_results(&p);
        place_buffers(&p);
    }
    gw_release(ir->allocator, p.values);
    gw_release(ir->allocator, p.turns);
    if (gw_ir_ok(ir)) return p.places;
    gw_release(ir->allocator, p.places);
    return NULL;
}
