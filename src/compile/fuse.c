/* Works from the results back. A value joins the first group that reads it, so it is still
 * computed before all its readers. */
#include "compile/fuse.h"

enum { MOST_MAPS_IN_GROUP = 256 };

typedef struct {
    const gw_ir *ir;
    gw_fusion *out;
    uint32_t newest; /* the group that runs first so far */
} fuser;

static bool can_take(const fuser *f, uint32_t group, uint32_t value) {
    if (group == GW_NONE || !gw_ir_wants(f->ir, GW_PASS_FUSE)) return false;
    const gw_group *g = &f->out->groups[group];
    return g->shape == f->ir->values[value].shape && g->call == GW_NONE &&
           g->size < MOST_MAPS_IN_GROUP;
}

static uint32_t choose_group(fuser *f, uint32_t value) {
    const gw_ir *ir = f->ir;
    const gw_member *member = &f->out->members[value];
    const gw_evaluation method = gw_ir_method(ir, value);
    const bool is_product =
        method == GW_BY_PRODUCT && gw_ir_extent(ir, value).rank - 1 < 2 && !member->read_elsewhere;
    if ((method == GW_BY_MAP || is_product) && can_take(f, member->first_reader, value))
        return member->first_reader;
    /* An update that nothing reads waits until the end, when nothing needs the old state. */
    const bool waits = member->updates_state && member->first_reader == GW_NONE;
    if (method == GW_BY_MAP && !waits && can_take(f, f->newest, value)) return f->newest;
    const uint32_t group = (uint32_t)f->out->n_groups++;
    f->out->groups[group] = (gw_group){
        ir->values[value].shape,        GW_NONE, GW_NONE, GW_NONE, GW_NONE, GW_NONE, false, 0,
        value + (waits ? ir->count : 0)};
    if (!waits) f->newest = group;
    return group;
}

static void join_group(fuser *f, uint32_t value) {
    gw_member *members = f->out->members;
    const uint32_t group = members[value].group = choose_group(f, value);
    gw_group *g = &f->out->groups[group];
    if (f->ir->values[value].kind == GW_IR_CALL) {
        g->call = g->finished = value;
    } else {
        members[value].next = g->first;
        g->first = value;
        g->size++;
    }
    for (size_t k = gw_ir_operand_count(f->ir, value); k-- > 0;) {
        gw_member *operand = &members[gw_ir_operand(f->ir, value, k)];
        operand->uses++;
        operand->read_elsewhere |=
            operand->first_reader != GW_NONE && operand->first_reader != group;
        if (operand->first_reader == GW_NONE ||
            g->turn < f->out->groups[operand->first_reader].turn)
            operand->first_reader = group;
    }
}

/* The kernel adds a whole matrix, or the same row to every row. */
static bool can_be_addend(const gw_ir *ir, uint32_t addend, uint32_t product) {
    const gw_extent row = gw_ir_extent(ir, addend), whole = gw_ir_extent(ir, product);
    return gw_extent_identical(row, whole) ||
           (whole.rank == 2 && whole.batch < 2 && whole.dims[1] > 1 && row.rank > 0 && !row.batch &&
            row.dims[row.rank - 1] == whole.dims[1] && gw_extent_size(row) == whole.dims[1]);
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
    for (size_t value = 0; value < ir->count; value++)
        fusion->members[value] = (gw_member){.group = GW_NONE, .first_reader = GW_NONE};
    for (const gw_ir_result *result = ir->results; result < ir->results + ir->n_results; result++) {
        fusion->members[result->value].read_elsewhere = true;
        fusion->members[result->value].updates_state |= result->is_state;
    }
    fuser f = {ir, fusion, GW_NONE};
    for (uint32_t value = (uint32_t)ir->count; value-- > 0;)
        if (gw_ir_method(ir, value) != GW_BY_LEAF) join_group(&f, value);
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
