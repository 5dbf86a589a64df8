/* Finds scalars that can run together in vector lanes.
 *
 * Two scalars are of one class if they apply the same primitive to operands of the same classes.
 * They are then equally deep, so neither depends on the other. The neurons of a layer, or the
 * terms of a sum, fall into classes by themselves. A class is cut into packs in order of creation,
 * and is kept if its operands are cheap enough to line up. A class is newer than those of its
 * operands, so a call needs only the newest of them to fix its depth. */
#include <string.h>

#include "compile/native/vector_code.h"

typedef struct {
    const gw_vector_code *code;
    gw_packing *out;
    uint32_t *members; /* of all classes, one class after another */
    uint32_t *ends;    /* of each class among them */
    size_t n_classes;
    gw_interner tuples; /* the note is the class that paid for it, until that is dropped */
    bool *kept;
} lane_packer;

static void sort_into_classes(lane_packer *p) {
    const gw_ir *ir = p->code->ir;
    uint32_t *class_of = p->out->pack_of;
    gw_interner classes = {.allocator = ir->allocator, .words = 4};
    uint32_t checks = 0;
    for (uint32_t value = 0; value < ir->count && gw_ir_ok(ir); value++) {
        const gw_ir_value *v = &ir->values[value];
        uint32_t key[4] = {v->kind | (uint32_t)v->primitive << 8};
        for (size_t k = 0; k < 3 && v->kind == GW_IR_MAP; k++) key[k + 1] = class_of[v->in[k]];
        for (size_t k = v->kind > GW_IR_MAP ? gw_ir_operand_count(ir, value) : 0; k-- > 0;)
            key[1] = (uint32_t)gw_larger(key[1], class_of[gw_ir_operand(ir, value, k)]);
        /* No pack may draw a call ahead of the branch that guards it. */
        if (v->kind == GW_IR_CALL)
            key[0] |= (checks += gw_ir_is_call(ir, value, GW_OP_BRANCH)) << 16;
        class_of[value] =
            gw_intern_near(&classes, key, gw_larger(gw_larger(key[1], key[2]), key[3]));
        if (class_of[value] == GW_NONE) gw_out_of_memory(ir->graph);
    }
    p->ends = gw_ir_allocate(ir, classes.count + 1, sizeof *p->ends);
    p->kept = gw_ir_allocate(ir, classes.count, sizeof *p->kept);
    if (p->ends && p->kept) {
        p->n_classes = classes.count;
        for (size_t value = 0; value < ir->count; value++) p->ends[class_of[value] + 1]++;
        for (size_t c = 0; c < classes.count; c++) p->ends[c + 1] += p->ends[c];
        for (uint32_t value = 0; value < ir->count; value++)
            p->members[p->ends[class_of[value]]++] = value;
    }
    gw_interner_free(&classes);
}

/* A pack ends early where an operand that all its lanes share changes: at the end of a row. */
static gw_tuple cut_pack(const lane_packer *p, const uint32_t *members, size_t left) {
    const gw_ir_value *values = p->code->ir->values;
    gw_tuple pack;
    memset(&pack, -1, sizeof pack);
    for (size_t l = 0; l < gw_smaller(left, p->code->most_lanes); l++) {
        for (size_t k = 0; l >= 2 && k < 3; k++) {
            const uint32_t shared = values[members[0]].in[k];
            if (values[members[1]].in[k] == shared && values[members[l]].in[k] != shared &&
                values[shared].kind != GW_IR_NUMBER)
                return pack;
        }
        pack.lanes[l] = members[l];
    }
    return pack;
}

static size_t operand_cost(lane_packer *p, uint32_t class, const gw_tuple *tuple) {
    const size_t cost = gw_tuple_cost(p->code, p->out, tuple);
    const uint32_t id = cost ? gw_intern(&p->tuples, tuple->lanes) : GW_NONE;
    if (id == GW_NONE) return cost && gw_out_of_memory(p->code->ir->graph);
    uint32_t *payer = gw_note_of(&p->tuples, id);
    if (*payer == class || (*payer != GW_NONE && p->kept[*payer])) return 0;
    *payer = class;
    return cost;
}

/* In instructions, roughly. */
static size_t weight_of(gw_primitive primitive) {
    return primitive >= GW_DO_EXP ? 30 : primitive == GW_DO_DIV || primitive == GW_DO_SQRT ? 4 : 1;
}

static void pack_class(lane_packer *p, uint32_t class, const uint32_t *members, size_t count) {
    const gw_ir *ir = p->code->ir;
    gw_packing *out = p->out;
    const gw_ir_value *like = &ir->values[members[0]];
    const size_t weight = weight_of(like->primitive), first_pack = out->n_packs;
    if (like->kind != GW_IR_MAP || count * weight < 3 || count < 2) return;
    size_t cost = 0;
    for (size_t done = 0, length; done < count; done += length) {
        gw_tuple pack = cut_pack(p, members + done, count - done);
        length = gw_tuple_length(&pack);
        cost += weight;
        if (length == 1 || !GW_IR_ROOM(ir, out->packs, out->n_packs, out->capacity)) continue;
        for (size_t l = length; l < gw_lanes_for(p->code, length); l++)
            pack.lanes[l] = pack.lanes[length - 1];
        out->packs[out->n_packs++] = pack;
        for (size_t k = 0; k < gw_primitives[like->primitive].operands; k++) {
            const gw_tuple operands = gw_operand_tuple(ir, &pack, k);
            cost += operand_cost(p, class, &operands);
        }
    }
    p->kept[class] = 4 * cost <= 3 * count * weight;
    if (!p->kept[class]) out->n_packs = first_pack;
    for (size_t pack = first_pack; pack < out->n_packs; pack++) {
        for (size_t l = gw_tuple_length(&out->packs[pack]); l-- > 0;) {
            out->pack_of[out->packs[pack].lanes[l]] = (uint32_t)pack;
            out->lane_of[out->packs[pack].lanes[l]] = (uint8_t)l;
        }
    }
}

void gw_pack_lanes(const gw_vector_code *code, gw_packing *packing) {
    const gw_ir *ir = code->ir;
    *packing = (gw_packing){.pack_of = gw_ir_allocate(ir, ir->count, sizeof(uint32_t)),
                            .lane_of = gw_ir_allocate(ir, ir->count, 1)};
    lane_packer p = {code, packing, gw_ir_allocate(ir, ir->count, sizeof(uint32_t)),
                     .tuples = {.allocator = ir->allocator, .words = GW_MOST_LANES}};
    if (packing->pack_of && packing->lane_of && p.members) {
        if (gw_ir_wants(ir, GW_PASS_LANES)) sort_into_classes(&p);
        memset(packing->pack_of, -1, ir->count * sizeof(uint32_t));
        for (uint32_t class = 0, begin = 0; class < p.n_classes; begin = p.ends[class ++])
            pack_class(&p, class, p.members + begin, p.ends[class] - begin);
    }
    gw_release(ir->allocator, p.members);
    gw_release(ir->allocator, p.ends);
    gw_release(ir->allocator, p.kept);
    gw_interner_free(&p.tuples);
}
