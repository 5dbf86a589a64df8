/* Works from the results back. A value joins the first group that reads it, so it is still
 * computed before all its readers. */
#include "compile/fuse.h"

enum { MOST_MAPS_IN_GROUP = 256 };

typedef struct {
    const gw_ir *ir;
    gw_fusion *out;
    uint32_t newest; /* the group that runs first so far */
} fuser;

/* The shape that a value's step loops over. */
static uint32_t looped_shape(const gw_ir *ir, uint32_t value) {
    return ir->values[gw_ir_method(ir, value) == GW_BY_REDUCE ? gw_ir_operand(ir, value, 0) : value]
        .shape;
}

static bool reduce_same_axes(const gw_ir *ir, uint32_t a, uint32_t b) {
    const gw_operation *first = &gw_ir_call_of(ir, a)->operation,
                       *second = &gw_ir_call_of(ir, b)->operation;
    return first->axis == second->axis && first->step == second->step;
}

static bool can_take(const fuser *f, uint32_t group, uint32_t value) {
    const gw_ir *ir = f->ir;
    if (group == GW_NONE || !gw_ir_wants(ir, GW_PASS_FUSE)) return false;
    const gw_group *g = &f->out->groups[group];
    const gw_member *member = &f->out->members[value];
    const bool is_reader = group == member->first_reader,
               reductions = g->first_reduction != GW_NONE;
    if (g->shape != looped_shape(ir, value) || g->call != GW_NONE ||
        g->size >= MOST_MAPS_IN_GROUP || (is_reader && member->first_reads_view))
        return false;
    switch (gw_ir_method(ir, value)) {
    /* What must be stored anyway is better computed in its product's epilogue than with a
     * reduction. */
    case GW_BY_MAP:
        /* Scalars that wait for no tensor must not be held up by those that do. */
        if (g->shape == 0 && g->first != GW_NONE &&
            f->out->members[g->first].is_early != member->is_early)
            return false;
        return !reductions || !member->follows_product || (is_reader && !member->read_elsewhere);
    case GW_BY_PRODUCT: return is_reader && !reductions && !member->read_elsewhere && g->shape != 0;
    case GW_BY_REDUCE:
        return !is_reader && reductions && reduce_same_axes(ir, g->first_reduction, value);
    default: return false;
    }
}

static uint32_t choose_group(fuser *f, uint32_t value) {
    const gw_ir *ir = f->ir;
    const gw_member *member = &f->out->members[value];
    if (can_take(f, member->first_reader, value)) return member->first_reader;
    /* An update that nothing reads waits until the end, when nothing needs the old state. */
    const bool waits = member->updates_state && member->first_reader == GW_NONE;
    if (!waits && can_take(f, f->newest, value)) return f->newest;
    const uint32_t group = (uint32_t)f->out->n_groups++;
    f->out->groups[group] = (gw_group){looped_shape(ir, value),
                                       GW_NONE,
                                       GW_NONE,
                                       GW_NONE,
                                       GW_NONE,
                                       GW_NONE,
                                       GW_NONE,
                                       false,
                                       0,
                                       value + (waits ? ir->count : 0)};
    if (!waits) f->newest = group;
    return group;
}

static void join_group(fuser *f, uint32_t value) {
    gw_member *members = f->out->members;
    const uint32_t group = members[value].group = choose_group(f, value);
    gw_group *g = &f->out->groups[group];
    const gw_evaluation method = gw_ir_method(f->ir, value);
    if (method == GW_BY_MAP || method == GW_BY_REDUCE) {
        uint32_t *first = method == GW_BY_MAP ? &g->first : &g->first_reduction;
        members[value].next = *first;
        *first = value;
        g->size++;
    } else {
        g->call = g->finished = value;
    }
    for (size_t k = gw_ir_operand_count(f->ir, value); k-- > 0;) {
        const uint32_t read = gw_ir_operand(f->ir, value, k), owner = gw_ir_owner(f->ir, read);
        gw_member *operand = &members[owner];
        operand->uses++;
        operand->read_elsewhere |=
            read != owner || (operand->first_reader != GW_NONE && operand->first_reader != group);
        if (operand->first_reader == GW_NONE ||
            g->turn < f->out->groups[operand->first_reader].turn)
            operand->first_reader = group, operand->first_reads_view = false;
        operand->first_reads_view |= read != owner && operand->first_reader == group;
    }
}

/* The kernel adds a whole matrix, or the same row to every row. */
static bool can_be_addend(const gw_ir *ir, uint32_t addend, uint32_t product) {
    const gw_extent row = gw_ir_extent(ir, addend), whole = gw_ir_extent(ir, product);
    if (gw_ir_owner(ir, addend) != addend)
        for (size_t doubled = 0; doubled < 2; doubled++)
            if (row.batch > 1 ||
                !gw_is_dense(&row, gw_ir_call_of(ir, addend)->layouts[doubled].strides))
                return false;
    const size_t last = whole.rank - 1;
    return gw_extent_identical(row, whole) ||
           (whole.rank >= 2 && !gw_is_batch_axis(whole, last) && whole.dims[last] > 1 &&
            row.rank > 0 && !row.batch && row.dims[row.rank - 1] == whole.dims[last] &&
            gw_extent_size(row) == whole.dims[last]);
}

/* A bias or a weight update happens in the product's registers. */
static void absorb_sum(const gw_ir *ir, gw_fusion *fusion, uint32_t group) {
    gw_group *g = &fusion->groups[group];
    if (g->call == GW_NONE || g->first == GW_NONE || fusion->members[g->call].uses != 1) return;
    uint32_t *link = &g->first;
    const uint32_t *in = ir->values[*link].in;
    while (in[0] != g->call && in[1] != g->call && in[2] != g->call) {
        link = &fusion->members[*link].next;
        in = ir->values[*link].in;
    }
    const gw_primitive primitive = ir->values[*link].primitive;
    const uint32_t partner = in[in[0] == g->call];
    const bool scaled = (primitive == GW_DO_FMA || primitive == GW_DO_FNMA) && in[2] != g->call &&
                        ir->values[partner].shape == 0;
    if (!scaled && primitive != GW_DO_ADD && (primitive != GW_DO_SUB || in[0] == g->call)) return;
    const uint32_t addend = scaled ? in[2] : partner;
    if (fusion->members[addend].group == group || !can_be_addend(ir, addend, g->call)) return;
    g->scale = scaled ? partner : GW_NONE;
    g->addend = addend;
    g->subtract = primitive == GW_DO_SUB || primitive == GW_DO_FNMA;
    g->finished = *link;
    *link = fusion->members[*link].next;
}

bool gw_fuse(const gw_ir *ir, gw_fusion *fusion) {
    *fusion = (gw_fusion){gw_ir_allocate(ir, ir->count, sizeof(gw_group)), 0,
                          gw_ir_allocate(ir, ir->count, sizeof(uint32_t)),
                          gw_ir_allocate(ir, ir->count, sizeof(gw_member))};
    if (!fusion->groups || !fusion->order || !fusion->members) return false;
    for (uint32_t value = 0; value < ir->count; value++) {
        gw_member *member = &fusion->members[value];
        const gw_ir_value *v = &ir->values[value];
        *member = (gw_member){.group = GW_NONE,
                              .first_reader = GW_NONE,
                              .follows_product = gw_ir_method(ir, value) == GW_BY_PRODUCT};
        member->is_early = v->shape == 0 && v->kind != GW_IR_CALL;
        for (size_t k = 0; k < 3 && v->kind == GW_IR_MAP; k++)
            member->is_early &= fusion->members[v->in[k]].is_early;
        for (size_t k = 0; k < 3 && v->kind == GW_IR_MAP && v->shape; k++)
            member->follows_product |=
                fusion->members[v->in[k]].follows_product && ir->values[v->in[k]].shape == v->shape;
    }
    for (size_t i = 0; i < ir->n_checks; i++) fusion->members[ir->checks[i]].read_elsewhere = true;
    for (const gw_ir_result *result = ir->results; result < ir->results + ir->n_results; result++) {
        gw_member *owner = &fusion->members[gw_ir_owner(ir, result->value)];
        owner->read_elsewhere = true;
        owner->updates_state |= result->is_state;
    }
    fuser f = {ir, fusion, GW_NONE};
    for (uint32_t value = (uint32_t)ir->count; value-- > 0;)
        if (gw_ir_method(ir, value) != GW_BY_LEAF && gw_ir_method(ir, value) != GW_BY_VIEW)
            join_group(&f, value);
    size_t placed = 0;
    for (size_t waits = 0; waits < 2; waits++)
        for (uint32_t group = (uint32_t)fusion->n_groups; group-- > 0;)
            if ((fusion->groups[group].turn >= ir->count) == waits) fusion->order[placed++] = group;
    for (uint32_t group = 0; group < fusion->n_groups; group++) absorb_sum(ir, fusion, group);
    return true;
}

void gw_fusion_free(const gw_ir *ir, gw_fusion *fusion) {
    gw_release(ir->allocator, fusion->groups);
    gw_release(ir->allocator, fusion->order);
    gw_release(ir->allocator, fusion->members);
}
