#include "compile/ir.h"

#include <string.h>

void gw_ir_begin(gw_ir *ir, gw_graph *graph, unsigned without, size_t rows) {
    const gw_allocator *allocator = gw_allocator_of(graph);
    *ir = (gw_ir){graph,
                  allocator,
                  graph->options.type,
                  without,
                  rows,
                  .shapes = {.allocator = allocator, .words = sizeof(gw_extent) / sizeof(uint32_t)},
                  .shared = {.allocator = allocator, .words = 5}};
    gw_ir_shape(ir, (gw_extent){0});
    gw_ir_number(ir, 0);
}

void gw_ir_free(gw_ir *ir) {
    void *const blocks[] = {ir->values, ir->calls, ir->links, ir->results, ir->checks, ir->arrays};
    for (size_t i = 0; i < GW_LENGTH(blocks); i++) gw_release(ir->allocator, blocks[i]);
    gw_interner_free(&ir->shapes);
    gw_interner_free(&ir->shared);
    gw_arena_free(&ir->folded, ir->allocator);
}

void *gw_ir_allocate(const gw_ir *ir, size_t count, size_t width) {
    void *block = gw_ir_ok(ir) ? gw_allocate_zeros(ir->allocator, count, width) : NULL;
    if (!block) gw_out_of_memory(ir->graph);
    return block;
}

uint32_t gw_ir_shape(gw_ir *ir, gw_extent extent) {
    uint32_t key[sizeof extent / sizeof(uint32_t)];
    memcpy(key, &extent, sizeof extent);
    const uint32_t id = gw_intern(&ir->shapes, key);
    return id == GW_NONE ? gw_out_of_memory(ir->graph) : id;
}

gw_extent gw_ir_extent(const gw_ir *ir, uint32_t value) {
    gw_extent extent;
    memcpy(&extent, gw_interned(&ir->shapes, ir->values[value].shape), sizeof extent);
    return extent;
}

uint32_t gw_ir_append(gw_ir *ir, gw_ir_value value) {
    if (ir->count >= INT32_MAX)
        gw_fail(ir->graph, GW_ERROR_LIMIT, "compile: a program holds at most 2^31 steps");
    if (!gw_ir_ok(ir) || !GW_IR_ROOM(ir, ir->values, ir->count, ir->capacity)) return 0;
    ir->values[ir->count] = value;
    return (uint32_t)ir->count++;
}

uint32_t gw_ir_number(gw_ir *ir, double number) {
    return gw_share(ir,
                    (gw_ir_value){.kind = GW_IR_NUMBER, .number = gw_rounded(ir->type, number)});
}

uint32_t gw_ir_map(gw_ir *ir, gw_primitive primitive, uint32_t shape, uint32_t a, uint32_t b,
                   uint32_t c) {
    if (!gw_ir_ok(ir)) return 0;
    const size_t n = gw_primitives[primitive].operands;
    const gw_ir_value map = {
        GW_IR_MAP, (uint8_t)primitive, shape, {a, n > 1 ? b : a, n > 2 ? c : a}, {0}};
    const uint32_t folded = gw_ir_wants(ir, GW_PASS_FOLD) ? gw_fold_map(ir, &map) : GW_NONE;
    return folded != GW_NONE ? folded : gw_share(ir, map);
}

void gw_ir_add_link(gw_ir *ir, gw_ir_link link) {
    if (GW_IR_ROOM(ir, ir->links, ir->n_links, ir->link_capacity)) ir->links[ir->n_links++] = link;
}

uint32_t gw_ir_add_call(gw_ir *ir, const gw_operation *operation, size_t n_links) {
    const uint32_t shape = gw_ir_shape(ir, operation->shape);
    if (!gw_ir_ok(ir) || !GW_IR_ROOM(ir, ir->calls, ir->n_calls, ir->call_capacity)) return 0;
    const gw_ir_call call = {*operation, .first_link = ir->n_links - n_links, .n_links = n_links};
    const uint32_t folded = gw_ir_wants(ir, GW_PASS_FOLD) ? gw_fold_call(ir, &call) : GW_NONE;
    if (folded != GW_NONE) return folded;
    ir->calls[ir->n_calls] = call;
    return gw_share(
        ir, (gw_ir_value){.kind = GW_IR_CALL, .shape = shape, .in = {(uint32_t)ir->n_calls++}});
}

void gw_ir_add_result(gw_ir *ir, gw_ir_result result) {
    if (GW_IR_ROOM(ir, ir->results, ir->n_results, ir->result_capacity))
        ir->results[ir->n_results++] = result;
}

void gw_ir_add_check(gw_ir *ir, uint32_t value) {
    if (GW_IR_ROOM(ir, ir->checks, ir->n_checks, ir->check_capacity))
        ir->checks[ir->n_checks++] = value;
}

gw_source gw_ir_source(const gw_ir *ir, const gw_ir_call *call, size_t k) {
    const gw_ir_link *link = &ir->links[call->first_link + k];
    return (gw_source){NULL, gw_ir_extent(ir, link->value), link->begin, link->transposed};
}

uint32_t *gw_ir_count_uses(const gw_ir *ir) {
    uint32_t *uses = gw_ir_allocate(ir, ir->count, sizeof *uses);
    if (!uses) return NULL;
    for (size_t i = 0; i < ir->n_results; i++) uses[ir->results[i].value]++;
    for (size_t i = 0; i < ir->n_checks; i++) uses[ir->checks[i]]++;
    for (uint32_t value = (uint32_t)ir->count; value-- > 0;)
        for (size_t k = uses[value] ? gw_ir_operand_count(ir, value) : 0; k-- > 0;)
            uses[gw_ir_operand(ir, value, k)]++;
    return uses;
}
