/* Where each array lives. Results are computed straight into the user's arrays and, once the old
 * value has had its last reader, into the state. Other arrays borrow a buffer for their lifetime.
 */
#include "compile/bind.h"

typedef struct {
    uint32_t first, last; /* the steps that use it, counted from 1 */
    uint32_t next;        /* in a list of those that die together, then of vacant buffers */
} tenancy;

typedef struct {
    const gw_ir *ir;
    const gw_binding *binding;
    gw_tensor_plan *plan;
    tenancy *tenants;
} placer;

/* A band goes through its steps many times, so all but its own arrays last through all of them. */
static void find_lifetimes(const placer *p) {
    for (size_t s = 0, band = 0, band_end = 0; s < p->plan->n_steps; s++) {
        const gw_step *step = &p->plan->steps[s];
        if (step->band_steps) band = s, band_end = s + step->band_steps;
        for (size_t i = 0; i < gw_operand_count(step); i++) {
            const uint32_t owner = gw_owner_of_operand(p->plan, step, i);
            if (owner == GW_NONE) continue;
            const bool lasts = s < band_end && !p->plan->arrays[owner].band_rows;
            if (!p->tenants[owner].first)
                p->tenants[owner].first = (uint32_t)(lasts ? band : s) + 1;
            p->tenants[owner].last = (uint32_t)(lasts ? band_end : s + 1);
        }
    }
}

static void place_constants(const placer *p) {
    const gw_ir *ir = p->ir;
    gw_tensor_plan *plan = p->plan;
    const size_t width = gw_type_width(ir->type);
    gw_plan_array *const end = plan->arrays + plan->n_arrays;
    for (gw_plan_array *array = plan->arrays; array < end; array++) {
        if (array->place.region != GW_IN_CONSTANTS) continue;
        array->place.at =
            gw_round_up(plan->constant_size, array->shape.rank ? GW_ALIGNMENT / width : 1);
        plan->constant_size = array->place.at + gw_extent_size(array->shape);
    }
    plan->constant_block = gw_ir_allocate(ir, plan->constant_size + GW_ALIGNMENT, width);
    for (const gw_plan_array *array = plan->arrays; plan->constant_block && array < end; array++) {
        if (array->place.region != GW_IN_CONSTANTS) continue;
        const gw_ir_value *v = &ir->values[array->value];
        char *to = gw_align(plan->constant_block) + array->place.at * width;
        if (v->kind == GW_IR_NUMBER)
            gw_set_element(ir->type, to, 0, v->number);
        else
            gw_convert(ir->type, to, ir->type, v->data, gw_extent_size(array->shape));
    }
}

/* Within one step, the old state may only be read point by point, before that point is written. */
static bool step_can_overwrite(const gw_tensor_plan *plan, const gw_step *step, uint32_t state,
                               uint32_t next) {
    const uint32_t *operands = plan->operands + step->first_operand;
    size_t written = gw_first_written(step), read_at = SIZE_MAX;
    while (written < gw_operand_count(step) && operands[written] != next) written++;
    if (written >= gw_operand_count(step) - step->n_reductions || step->band_rows) return false;
    for (size_t i = 0; i < gw_first_written(step); i++) {
        if (gw_owner_of_operand(plan, step, i) != state) continue;
        const bool adds_onto = gw_is_product(step) ? i == GW_ADDEND
                                                   : step->operation.op == GW_OP_SCATTER &&
                                                         i + 1 == step->n_sources && i % 2 == 0;
        if (operands[i] != state || !gw_extent_equal(plan->arrays[state].shape, step->shape) ||
            (i < step->n_sources && !adds_onto))
            return false;
        if (i >= step->n_sources) read_at = i - step->n_sources;
    }
    bool is_gone = false;
    for (size_t i = 0; i < step->n_code; i++) {
        const gw_instruction *instruction = &plan->code[step->first_code + i];
        for (size_t k = 0; k < 3; k++)
            if (is_gone && instruction->in[k] == read_at) return false;
        is_gone |= instruction->out == written - step->n_sources;
    }
    for (size_t f = 0; f < step->n_reductions; f++)
        if (plan->reductions[step->first_reduction + f].slot == read_at) return false;
    return true;
}

/* A scatter whose indices a gather has checked cannot fail. */
static bool step_can_fail(const gw_tensor_plan *plan, size_t s) {
    const gw_step *step = &plan->steps[s];
    if (!step->n_sources || !gw_can_fail(step->operation.op)) return false;
    size_t checked = 0;
    for (size_t k = 1; step->operation.op == GW_OP_SCATTER && k < step->n_sources; k += 2) {
        for (const gw_step *earlier = step; earlier-- > plan->steps;) {
            const uint32_t *operands = plan->operands + earlier->first_operand;
            if (earlier->operation.op != GW_OP_GATHER ||
                operands[1] != plan->operands[step->first_operand + k] ||
                plan->arrays[operands[0]].shape.dims[0] != step->shape.dims[0])
                continue;
            checked++;
            break;
        }
    }
    return step->operation.op != GW_OP_SCATTER || checked < step->n_sources / 2;
}

/* Drops the copy of a result whose array can simply be in that place. A step that fails must leave
 * the state alone, so none is overwritten before the last that can. */
static void place_results(const placer *p) {
    gw_tensor_plan *plan = p->plan;
    size_t safe_from = plan->n_steps, kept = 0;
    while (safe_from > 0 && !step_can_fail(plan, safe_from - 1)) safe_from--;
    uint32_t state = 0; /* the old values and the updates are both in the order of their offsets */
    for (size_t s = 0; s < plan->n_steps; s++) {
        gw_step *copy = &plan->steps[s];
        const uint32_t from = plan->operands[copy->first_operand],
                       to = plan->operands[copy->first_operand + gw_operand_count(copy) - 1];
        const gw_place place = plan->arrays[to].place;
        if (plan->arrays[to].value == GW_NONE || copy->operation.op != GW_OP_COPY ||
            !copy->is_last || p->tenants[to].first != s + 1 ||
            (place.region != GW_IN_OUTPUT && place.region != GW_IN_STATE))
            continue;
        const uint32_t owner = plan->arrays[from].owner, first = p->tenants[owner].first;
        const gw_bound_array *bound = &p->binding->arrays[from];
        if (plan->arrays[owner].place.region != GW_IN_NOTHING ||
            !gw_is_dense(&bound->shape, bound->layout.strides) ||
            gw_extent_size(bound->shape) != gw_extent_size(plan->arrays[owner].shape) ||
            !gw_ir_wants(p->ir, GW_PASS_PLACE))
            continue;
        if (place.region == GW_IN_STATE) {
            while (state < to && (plan->arrays[state].place.region != GW_IN_STATE ||
                                  plan->arrays[state].place.at < place.at))
                state++;
            const bool is_read = state < to && plan->arrays[state].place.at == place.at;
            const uint32_t last_read = is_read ? p->tenants[state].last : 0;
            if (first <= safe_from || last_read > first ||
                (last_read == first &&
                 !step_can_overwrite(plan, &plan->steps[first - 1], state, owner)))
                continue;
        }
        plan->arrays[owner].place = place;
        copy->n_code = copy->n_outputs = copy->n_inputs = 0;
    }
    for (size_t s = 0; s < plan->n_steps; s++)
        if (gw_operand_count(&plan->steps[s]) > 0) plan->steps[kept++] = plan->steps[s];
    plan->n_steps = kept;
}

static size_t size_class_of_array(const placer *p, const gw_plan_array *array, size_t *bytes) {
    const size_t size = gw_extent_size(array->shape);
    *bytes = (array->band_rows ? size / array->shape.dims[0] * array->band_rows : size) *
             gw_type_width(p->ir->type);
    return gw_size_class(bytes);
}

/* An operand that dies in the step is in the cache already, so a result had best overwrite it.
 * Returns the link to it in the list of those that die, or NULL. */
static uint32_t *link_to_overwritten(const placer *p, uint32_t result, uint32_t *link) {
    const gw_step *step = &p->plan->steps[p->tenants[result].first - 1];
    if (gw_is_routine(step) || !gw_ir_wants(p->ir, GW_PASS_PLACE)) return NULL;
    for (; *link; link = &p->tenants[*link - 1].next)
        if (p->tenants[*link - 1].first < p->tenants[result].first &&
            gw_extent_identical(p->plan->arrays[*link - 1].shape, p->plan->arrays[result].shape) &&
            step_can_overwrite(p->plan, step, *link - 1, result))
            return link;
    return NULL;
}

/* The copies that were dropped came last, so the lifetimes hold for the steps that are left. */
static void lend_buffers(const placer *p, uint32_t *born, uint32_t *dying, size_t n_steps) {
    gw_tensor_plan *plan = p->plan;
    uint32_t vacant[GW_SIZE_CLASSES] = {0};
    for (uint32_t a = 0; a < plan->n_arrays; a++)
        if (p->tenants[a].first && plan->arrays[a].place.region == GW_IN_NOTHING)
            p->tenants[a].next = born[p->tenants[a].first], born[p->tenants[a].first] = a + 1;
    for (size_t s = 1, bytes = 0; s <= n_steps; s++) {
        for (uint32_t a = born[s], next; a--; a = next) {
            tenancy *own = &p->tenants[a];
            uint32_t *list = link_to_overwritten(p, a, &dying[s]);
            if (!list) list = &vacant[size_class_of_array(p, &plan->arrays[a], &bytes)];
            plan->arrays[a].place = *list ? plan->arrays[*list - 1].place
                                          : (gw_place){GW_IN_BUFFERS, plan->buffer_size};
            if (*list)
                *list = p->tenants[*list - 1].next;
            else
                gw_count_elements(&plan->buffer_size, bytes / gw_type_width(p->ir->type));
            next = own->next;
            own->next = dying[own->last], dying[own->last] = a + 1;
        }
        for (uint32_t a = gw_ir_wants(p->ir, GW_PASS_PLACE) ? dying[s] : 0, next; a--; a = next) {
            uint32_t *list = &vacant[size_class_of_array(p, &plan->arrays[a], &bytes)];
            next = p->tenants[a].next;
            p->tenants[a].next = *list, *list = a + 1;
        }
    }
}

void gw_place_arrays(const gw_ir *ir, const gw_binding *binding, gw_tensor_plan *plan) {
    const size_t n_steps = plan->n_steps;
    const placer p = {ir, binding, plan, gw_ir_allocate(ir, plan->n_arrays, sizeof(tenancy))};
    uint32_t *lists = gw_ir_allocate(ir, 2 * (n_steps + 1), sizeof *lists);
    if (p.tenants && lists) {
        find_lifetimes(&p);
        place_constants(&p);
        place_results(&p);
        lend_buffers(&p, lists, lists + n_steps + 1, n_steps);
    }
    gw_release(ir->allocator, p.tenants);
    gw_release(ir->allocator, lists);
}
