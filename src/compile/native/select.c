/* Turns scalars and packs into vector ops, in their order of creation as far as packs allow.
 * The ops that gather and store the results come last, for order.c to move. */
#include <string.h>

#include "compile/native/vector_code.h"

/* Short code waits for its longest chain, so it moves lanes within registers. Long code is bound
 * by its number of instructions, and reading a lane back from memory is part of another. */
enum { MOST_VALUES_IN_SHORT_CODE = 600 };

/* A value that waits for its operands, and how many of them it has. */
typedef struct {
    uint32_t value;
    size_t ready;
} waiting_value;

typedef struct {
    gw_vector_code *code;
    const gw_packing *packing;
    uint32_t *holder;   /* for each value: the op that computes it or its pack, plus one */
    uint32_t *as_first; /* an op with the value in lane 0, plus one */
    gw_interner tuples; /* the note is the op */
    waiting_value *path;
    size_t path_capacity;
} op_selector;

static uint32_t add_op(op_selector *s, gw_vector_op op) {
    gw_vector_code *code = s->code;
    if (!GW_IR_ROOM(code->ir, code->ops, code->n_ops, code->op_capacity)) return 0;
    code->ops[code->n_ops] = op;
    return (uint32_t)code->n_ops++;
}

static uint32_t memory_op(op_selector *s, gw_base base, size_t at, size_t lanes, bool repeats) {
    return add_op(s, (gw_vector_op){.kind = GW_VECTOR_MEMORY,
                                    .lanes = (uint8_t)lanes,
                                    .base = (uint8_t)base,
                                    .repeats = repeats,
                                    .at = (uint32_t)at});
}

static uint32_t leaf_op(op_selector *s, uint32_t value, size_t first, size_t lanes, bool repeats) {
    const gw_ir_kind kind = s->code->ir->values[value].kind;
    if (kind == GW_IR_ELEMENT) first += gw_first_number_slot(s->code->plan);
    return memory_op(s, kind == GW_IR_INPUT ? GW_BASE_IN : GW_BASE_MEMORY, first * s->code->width,
                     lanes, repeats);
}

/* The numbers of a tuple, each in its own lane. */
static uint32_t numbers_op(op_selector *s, const uint32_t *values, size_t count, size_t lanes,
                           bool repeats) {
    const gw_ir *ir = s->code->ir;
    double bytes[GW_ALIGNMENT / sizeof(double)] = {0};
    for (size_t l = 0; l < count; l++) {
        gw_one_element element;
        gw_set_element(ir->type, &element, 0,
                       ir->values[values[l]].kind == GW_IR_NUMBER ? ir->values[values[l]].number
                                                                  : 0);
        memcpy((char *)bytes + l * s->code->width, &element, s->code->width);
    }
    return memory_op(s, GW_BASE_CONSTANTS,
                     gw_vector_constant(s->code, bytes, (repeats ? 1 : lanes) * s->code->width),
                     lanes, repeats);
}

static uint32_t shuffle_op(op_selector *s, uint32_t from, uint32_t onto, gw_picks picks,
                           size_t lanes) {
    gw_vector_code *code = s->code;
    if (!gw_ir_ok(code->ir) ||
        !GW_IR_ROOM(code->ir, code->picks, code->n_picks, code->pick_capacity))
        return 0;
    code->picks[code->n_picks] = picks;
    lanes = gw_larger(gw_larger(lanes, code->ops[from].lanes), 16 / code->width);
    if (onto != GW_NONE) lanes = gw_larger(lanes, code->ops[onto].lanes);
    return add_op(s, (gw_vector_op){.kind = onto == GW_NONE ? GW_VECTOR_PERMUTE : GW_VECTOR_MERGE,
                                    .lanes = (uint8_t)lanes,
                                    .in = {from, onto},
                                    .at = (uint32_t)code->n_picks++});
}

/* The value in every one of `lanes` lanes. */
static uint32_t repeated_op(op_selector *s, uint32_t value, size_t lanes) {
    const gw_ir *ir = s->code->ir;
    const gw_ir_value *v = &ir->values[value];
    if (v->kind == GW_IR_NUMBER) return numbers_op(s, &value, 1, lanes, lanes > 1);
    if (v->kind != GW_IR_MAP) return leaf_op(s, value, v->offset, lanes, lanes > 1);
    const uint32_t holder = s->holder[value] - 1, lane = s->packing->lane_of[value];
    if (lanes == 1 && lane == 0) return holder;
    if (ir->count > MOST_VALUES_IN_SHORT_CODE)
        return add_op(s, (gw_vector_op){.kind = GW_VECTOR_LANE,
                                        .lanes = (uint8_t)lanes,
                                        .repeats = lanes > 1,
                                        .in = {holder},
                                        .at = lane});
    gw_picks picks;
    memset(&picks, (int)lane, sizeof picks);
    return shuffle_op(s, holder, GW_NONE, picks, lanes);
}

static uint32_t scalar_op(op_selector *s, uint32_t value) {
    if (!s->as_first[value]) s->as_first[value] = repeated_op(s, value, 1) + 1;
    return s->as_first[value] - 1;
}

static uint32_t gather_tuple(op_selector *s, const gw_tuple *tuple) {
    const size_t count = gw_tuple_length(tuple), lanes = gw_lanes_for(s->code, count);
    if (gw_tuple_repeats(tuple)) return repeated_op(s, tuple->lanes[0], lanes);
    gw_tuple_source sources[GW_MOST_LANES];
    uint32_t gathered = GW_NONE;
    for (size_t i = 0, n = gw_tuple_sources(s->code, s->packing, tuple, sources); i < n; i++) {
        const gw_tuple_source *source = &sources[i];
        const gw_ir_kind kind = s->code->ir->values[source->value].kind;
        const uint32_t from = kind == GW_IR_MAP ? s->holder[source->value] - 1
                              : kind == GW_IR_NUMBER
                                  ? numbers_op(s, tuple->lanes, count, lanes, false)
                                  : leaf_op(s, source->value, source->first, source->lanes, false);
        const bool with_next = n > 1 && s->code->shuffles_two;
        gw_picks picks = source->picks;
        if (i == 1 && with_next) memcpy(picks.kept, sources[0].picks.from, sizeof picks.kept);
        gathered = i == 0 && (source->in_place || with_next)
                       ? from
                       : shuffle_op(s, from, gathered, picks, lanes);
    }
    return gathered;
}

static uint32_t tuple_op(op_selector *s, const gw_tuple *tuple) {
    if (gw_tuple_is_pack(s->packing, tuple)) return s->holder[tuple->lanes[0]] - 1;
    const uint32_t id = gw_intern(&s->tuples, tuple->lanes);
    if (id == GW_NONE) return gw_out_of_memory(s->code->ir->graph);
    if (*gw_note_of(&s->tuples, id) == GW_NONE)
        *gw_note_of(&s->tuples, id) = gather_tuple(s, tuple);
    return *gw_note_of(&s->tuples, id);
}

/* The values that run together with this one. */
static const uint32_t *lanes_of(const op_selector *s, const uint32_t *value, size_t *count) {
    const uint32_t pack = s->packing->pack_of[*value];
    *count = pack == GW_NONE ? 1 : gw_tuple_length(&s->packing->packs[pack]);
    return pack == GW_NONE ? value : s->packing->packs[pack].lanes;
}

static void compute_op(op_selector *s, uint32_t value) {
    const gw_ir *ir = s->code->ir;
    size_t count;
    const uint32_t *lanes = lanes_of(s, &value, &count);
    gw_vector_op op = {.kind = GW_VECTOR_COMPUTE,
                       .primitive = ir->values[value].primitive,
                       .lanes = (uint8_t)gw_lanes_for(s->code, count)};
    for (size_t k = 0; k < gw_primitives[op.primitive].operands; k++) {
        if (count == 1) {
            op.in[k] = scalar_op(s, ir->values[value].in[k]);
        } else {
            const gw_tuple operands =
                gw_operand_tuple(ir, &s->packing->packs[s->packing->pack_of[value]], k);
            op.in[k] = tuple_op(s, &operands);
        }
    }
    const uint32_t made = add_op(s, op);
    for (size_t l = 0; l < count; l++) s->holder[lanes[l]] = made + 1;
}

/* Stores as many of the first `count` values as are cheaper to store as one vector, or else one.
 * Returns how many. */
static size_t store_run(op_selector *s, gw_tuple tuple, size_t count, gw_base base, size_t offset) {
    size_t lanes = s->code->most_lanes;
    for (; lanes * s->code->width >= 16; lanes /= 2) {
        for (size_t l = lanes; l < GW_MOST_LANES; l++) tuple.lanes[l] = GW_NONE;
        if (lanes <= count && gw_tuple_cost(s->code, s->packing, &tuple) <= lanes / 2) break;
    }
    if (lanes * s->code->width < 16) lanes = 1;
    uint32_t from = lanes == 1 ? scalar_op(s, tuple.lanes[0]) : tuple_op(s, &tuple);
    /* Old state must be in a register before anything overwrites it. */
    if (gw_ir_ok(s->code->ir) && s->code->ops[from].kind == GW_VECTOR_MEMORY &&
        s->code->ir->values[tuple.lanes[0]].kind == GW_IR_STATE)
        from = add_op(s, (gw_vector_op){.kind = GW_VECTOR_COMPUTE,
                                        .primitive = GW_DO_COPY,
                                        .lanes = (uint8_t)lanes,
                                        .in = {from}});
    add_op(s, (gw_vector_op){.kind = GW_VECTOR_STORE,
                             .lanes = (uint8_t)lanes,
                             .base = (uint8_t)base,
                             .in = {from},
                             .at = (uint32_t)(offset * s->code->width)});
    return lanes;
}

static void store_array(op_selector *s, const gw_ir_link *links, size_t size, size_t slot) {
    for (size_t done = 0; done < size && gw_ir_ok(s->code->ir);) {
        gw_tuple tuple = {{0}};
        const size_t count = gw_smaller(size - done, s->code->most_lanes);
        for (size_t l = 0; l < count; l++) tuple.lanes[l] = links[done + l].value;
        done += store_run(s, tuple, count, GW_BASE_MEMORY, slot + done);
    }
}

static void call_op(op_selector *s, uint32_t value) {
    const gw_ir *ir = s->code->ir;
    gw_vector_op op = {.kind = GW_VECTOR_CALL, .lanes = 1, .at = ir->values[value].in[0]};
    const gw_scalar_call *call = &s->code->plan->scalars.calls[op.at];
    const gw_ir_link *links = ir->links + ir->calls[op.at].first_link;
    if (call->operation.op == GW_OP_BRANCH) {
        op.kind = GW_VECTOR_CHECK, op.primitive = ir->values[value].primitive;
        for (size_t k = 0; k < 2; k++) op.in[k] = scalar_op(s, links[k].value);
    }
    for (size_t k = 0; k < call->n_arrays; k++) {
        const size_t size = gw_extent_size(call->arrays[k].shape);
        if (call->arrays[k].is_copied) store_array(s, links, size, call->arrays[k].slot);
        links += size;
    }
    s->holder[value] = add_op(s, op) + 1;
}

static bool needs_computing(const op_selector *s, uint32_t value) {
    const gw_ir_kind kind = s->code->ir->values[value].kind;
    return !s->holder[value] && (kind == GW_IR_MAP || kind == GW_IR_CALL);
}

static uint32_t next_missing_operand(const op_selector *s, waiting_value *waiting) {
    const gw_ir *ir = s->code->ir;
    size_t count;
    const uint32_t *lanes = lanes_of(s, &waiting->value, &count);
    for (const size_t n = gw_ir_operand_count(ir, *lanes); waiting->ready < n * count;
         waiting->ready++) {
        uint32_t operand = gw_ir_operand(ir, lanes[waiting->ready / n], waiting->ready % n);
        if (ir->values[operand].kind == GW_IR_ELEMENT) operand = ir->values[operand].in[0];
        if (needs_computing(s, operand)) return operand;
    }
    return GW_NONE;
}

/* A pack's later lanes may need values that have not had their turn. */
static void compute_with_operands(op_selector *s, uint32_t value) {
    const gw_ir *ir = s->code->ir;
    waiting_value next = {value, 0};
    for (size_t depth = 0; gw_ir_ok(ir);) {
        const uint32_t missing = next_missing_operand(s, &next);
        if (missing == GW_NONE) {
            (ir->values[next.value].kind == GW_IR_MAP ? compute_op : call_op)(s, next.value);
            if (depth == 0) return;
            next = s->path[--depth];
        } else if (GW_IR_ROOM(ir, s->path, depth, s->path_capacity)) {
            s->path[depth++] = next;
            next = (waiting_value){missing, 0};
        }
    }
}

static void store_results(op_selector *s) {
    const gw_ir *ir = s->code->ir;
    for (size_t done = 0; done < ir->n_results && gw_ir_ok(ir);) {
        const gw_ir_result *first = &ir->results[done];
        gw_tuple tuple = {{0}};
        size_t count = 0;
        for (; count < gw_smaller(ir->n_results - done, s->code->most_lanes) &&
               first[count].is_state == first->is_state &&
               first[count].offset == first->offset + count;
             count++)
            tuple.lanes[count] = first[count].value;
        done += store_run(s, tuple, count, first->is_state ? GW_BASE_MEMORY : GW_BASE_OUT,
                          first->offset);
    }
}

void gw_select_ops(gw_vector_code *code, const gw_packing *packing) {
    const gw_ir *ir = code->ir;
    op_selector s = {code, packing, gw_ir_allocate(ir, 2 * ir->count, sizeof(uint32_t)),
                     .tuples = {.allocator = ir->allocator, .words = GW_MOST_LANES}};
    if (!s.holder) return;
    s.as_first = s.holder + ir->count;
    for (uint32_t value = 0; value < ir->count; value++)
        if (needs_computing(&s, value)) compute_with_operands(&s, value);
    const size_t first_trailing = code->n_ops;
    store_results(&s);
    gw_order_ops(code, first_trailing);
    gw_release(ir->allocator, s.holder);
    gw_release(ir->allocator, s.path);
    gw_interner_free(&s.tuples);
}
