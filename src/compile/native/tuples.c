/* How to bring a tuple of scalars into one register, and what that costs. */
#include <string.h>

#include "compile/native/vector_code.h"

size_t gw_tuple_length(const gw_tuple *tuple) {
    size_t count = 0;
    while (count < GW_MOST_LANES && tuple->lanes[count] != GW_NONE) count++;
    return count;
}

bool gw_tuple_repeats(const gw_tuple *tuple) {
    for (size_t l = gw_tuple_length(tuple); l-- > 1;)
        if (tuple->lanes[l] != tuple->lanes[0]) return false;
    return true;
}

bool gw_tuple_is_pack(const gw_packing *packing, const gw_tuple *tuple) {
    const uint32_t pack = packing->pack_of[tuple->lanes[0]];
    return pack != GW_NONE && memcmp(tuple, &packing->packs[pack], sizeof *tuple) == 0;
}

size_t gw_lanes_for(const gw_vector_code *code, size_t count) {
    size_t lanes = count == 1 ? 1 : 16 / code->width;
    while (lanes < count) lanes *= 2;
    return lanes;
}

gw_tuple gw_operand_tuple(const gw_ir *ir, const gw_tuple *pack, size_t k) {
    gw_tuple tuple;
    for (size_t l = 0; l < GW_MOST_LANES; l++)
        tuple.lanes[l] = pack->lanes[l] == GW_NONE ? GW_NONE : ir->values[pack->lanes[l]].in[k];
    return tuple;
}

/* The run of memory that starts at the lowest address still wanted, and stays inside its array. */
static void choose_window(const gw_vector_code *code, const gw_tuple *wanted, size_t count,
                          gw_tuple_source *source) {
    const gw_ir_value *values = code->ir->values, *leaf = &values[source->value];
    const size_t size = leaf->kind == GW_IR_INPUT   ? code->plan->in_size
                        : leaf->kind == GW_IR_STATE ? code->plan->state_span
                                                    : code->ir->n_elements,
                 lanes = gw_lanes_for(code, count);
    size_t lowest = leaf->offset, served = 0;
    for (size_t l = 0; l < count; l++) {
        const uint32_t value = wanted->lanes[l];
        if (value != GW_NONE && values[value].kind == leaf->kind && values[value].offset < lowest)
            lowest = values[source->value = value].offset;
    }
    for (size_t l = 0; l < count; l++) {
        const uint32_t value = wanted->lanes[l];
        served += value != GW_NONE && values[value].kind == leaf->kind &&
                  values[value].offset - lowest - 1 < lanes - 1;
    }
    source->lanes = served && size >= lanes ? lanes : 1;
    source->first = gw_smaller(lowest, size - source->lanes);
}

/* The lane of the source that holds the value, which lane l wants; or −1. */
static int lane_in_source(const gw_vector_code *code, const gw_packing *packing,
                          const gw_tuple_source *source, uint32_t value, size_t l) {
    const gw_ir_value *v = &code->ir->values[value];
    if (v->kind != code->ir->values[source->value].kind) return -1;
    if (v->kind == GW_IR_NUMBER) return (int)l;
    if (v->kind != GW_IR_MAP)
        return v->offset - source->first < source->lanes ? (int)(v->offset - source->first) : -1;
    const uint32_t pack = packing->pack_of[source->value];
    return value == source->value || (pack != GW_NONE && pack == packing->pack_of[value])
               ? packing->lane_of[value]
               : -1;
}

size_t gw_tuple_sources(const gw_vector_code *code, const gw_packing *packing,
                        const gw_tuple *tuple, gw_tuple_source *sources) {
    const size_t count = gw_tuple_length(tuple);
    gw_tuple wanted = *tuple;
    size_t n = 0;
    for (size_t first = 0; first < count;) {
        if (wanted.lanes[first] == GW_NONE) {
            first++;
            continue;
        }
        gw_tuple_source *source = &sources[n++];
        *source = (gw_tuple_source){.value = wanted.lanes[first], .in_place = true};
        memset(&source->picks, -1, sizeof source->picks);
        const gw_ir_kind kind = code->ir->values[source->value].kind;
        if (kind != GW_IR_NUMBER && kind != GW_IR_MAP) choose_window(code, &wanted, count, source);
        for (size_t l = first; l < count; l++) {
            const int lane = wanted.lanes[l] == GW_NONE
                                 ? -1
                                 : lane_in_source(code, packing, source, wanted.lanes[l], l);
            if (lane < 0) continue;
            source->picks.from[l] = (int8_t)lane;
            source->in_place &= (size_t)lane == l;
            wanted.lanes[l] = GW_NONE;
        }
    }
    return n;
}

size_t gw_tuple_cost(const gw_vector_code *code, const gw_packing *packing, const gw_tuple *tuple) {
    if (gw_tuple_repeats(tuple) || gw_tuple_is_pack(packing, tuple)) return 0;
    gw_tuple_source sources[GW_MOST_LANES];
    const size_t n = gw_tuple_sources(code, packing, tuple, sources);
    return 2 * (n - (n > 0 && (sources[0].in_place || (n > 1 && code->shuffles_two))));
}
