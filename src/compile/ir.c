#include "compile/ir.h"

#include <string.h>

void gw_ir_begin(gw_ir *ir, gw_graph *graph, unsigned without, size_t rows) {
    const gw_allocator *allocator = gw_allocator_of(graph);
    *ir = (gw_ir){graph,
                  allocator,
                  graph->options.type,
                  without,
                  rows,
                  .attributes = {.allocator = allocator,
                                 .words = offsetof(gw_operation, constant) / sizeof(uint32_t)},
                  .shared = {.allocator = allocator, .words = 5}};
    gw_ir_number(ir, 0);
}

void gw_ir_free(gw_ir *ir) {
    gw_free_folded(ir, NULL);
    void *const blocks[] = {ir->values, ir->calls,  ir->links, ir->results,
                            ir->checks, ir->arrays, ir->folded};
    for (size_t i = 0; i < GW_LENGTH(blocks); i++) gw_release(ir->allocator, blocks[i]);
    gw_interner_free(&ir->attributes);
    gw_interner_free(&ir->shared);
}

void *gw_ir_allocate(const gw_ir *ir, size_t count, size_t width) {
    void *block = gw_ir_ok(ir) ? gw_allocate_zeros(ir->allocator, count, width) : NULL;
    if (!block) gw_out_of_memory(ir->graph);
    return block;
}

uint32_t gw_ir_shape(gw_ir *ir, gw_extent extent) {
    const uint32_t id = gw_shape_id(ir->graph, GW_OP_RESHAPE, extent);
    return id == GW_NONE ? 0 : id;
}

uint32_t gw_ir_append(gw_ir *ir, gw_ir_value value) {
    if (ir->count >= INT32_MAX)
        gw_fail(ir->graph, GW_ERROR_LIMIT, "compile: a program holds at most 2^31 steps");
    if (!gw_ir_ok(ir) || !GW_IR_ROOM(ir, ir->values, ir->count, ir->capacity)) return 0;
    ir->values[ir->count] = value;
    ir->has_tensors |= value.shape != 0;
    return (uint32_t)ir->count++;
}

uint32_t gw_ir_number(gw_ir *ir, double number) {
    return gw_share(ir,
                    (gw_ir_value){.kind = GW_IR_NUMBER, .number = gw_rounded(ir->type, number)});
}

/* Such as the difference of every point and every centre: reading it costs more than computing it.
 */
static bool is_cheaper_than_memory(const gw_ir *ir, uint32_t value) {
    enum { FEWEST_ELEMENTS = 1 << 16, LEAST_GROWTH = 8 };
    const gw_ir_value *v = &ir->values[value];
    if (v->kind != GW_IR_MAP || !v->shape || v->primitive > GW_DO_MUL) return false;
    const size_t size = gw_extent_size(gw_ir_extent(ir, value));
    bool is_cheap = size >= FEWEST_ELEMENTS;
    for (size_t k = 0; k < 3; k++)
        is_cheap &= gw_extent_size(gw_ir_extent(ir, v->in[k])) <= size / LEAST_GROWTH;
    return is_cheap;
}

uint32_t gw_ir_map(gw_ir *ir, gw_primitive primitive, uint32_t shape, uint32_t a, uint32_t b,
                   uint32_t c) {
    if (!gw_ir_ok(ir)) return 0;
    const size_t n = gw_primitives[primitive].operands;
    gw_ir_value map = {
        GW_IR_MAP, (uint8_t)primitive, shape, {a, n > 1 ? b : a, n > 2 ? c : a}, {0}};
    const uint32_t folded = gw_ir_wants(ir, GW_PASS_FOLD) ? gw_fold_map(ir, &map) : GW_NONE;
    if (folded != GW_NONE) return folded;
    if (shape && gw_ir_wants(ir, GW_PASS_FUSE)) {
        const uint32_t given[] = {map.in[0], map.in[1], map.in[2]};
        for (size_t k = 0; k < 3; k++)
            if (is_cheaper_than_memory(ir, given[k]))
                map.in[k] = k > 0 && given[k] == given[0] ? map.in[0]
                                                          : gw_ir_append(ir, ir->values[given[k]]);
    }
    return gw_share(ir, map);
}

void gw_ir_add_link(gw_ir *ir, gw_ir_link link) {
    if (GW_IR_ROOM(ir, ir->links, ir->n_links, ir->link_capacity)) ir->links[ir->n_links++] = link;
}

static gw_extent extent_at_scale(gw_extent extent, size_t doubled) {
    for (size_t axis = 0; axis < extent.rank; axis++)
        extent.dims[axis] <<= doubled & gw_is_batch_axis(extent, axis);
    return extent;
}

/* Gives a view its layouts. False if the op cannot read the value as it lies. */
static bool reads_as_it_lies(const gw_ir *ir, gw_ir_call *call, uint32_t value) {
    const bool is_view = gw_ops[call->operation.op].method == GW_BY_VIEW,
               reads_view = gw_ir_method(ir, value) == GW_BY_VIEW;
    if (is_view) call->owner = gw_ir_owner(ir, value);
    for (size_t doubled = 0; doubled < 2 && (is_view || reads_view); doubled++) {
        const gw_extent from = extent_at_scale(gw_ir_extent(ir, value), doubled),
                        to = extent_at_scale(*gw_shape_at(ir->graph, call->shape), doubled);
        gw_layout *layout = &call->layouts[doubled];
        *layout = reads_view ? gw_ir_call_of(ir, value)->layouts[doubled] : gw_dense_layout(&from);
        /* Where the sizes differ, the batch can have no other length anyway. */
        if (call->operation.op == GW_OP_RESHAPE && gw_extent_size(from) != gw_extent_size(to))
            *layout = call->layouts[0];
        else if (is_view ? !gw_view_layout(&call->operation, &from, &to, layout)
                         : !gw_reads_strides(call->operation.op, &from, layout->strides))
            return false;
    }
    return true;
}

uint32_t gw_ir_add_call(gw_ir *ir, const gw_operation *operation, uint32_t shape, size_t n_links) {
    if (!gw_ir_ok(ir)) return 0;
    gw_ir_call call = {*operation, shape, .first_link = ir->n_links - n_links, .n_links = n_links};
    const bool may_fold = gw_ir_wants(ir, GW_PASS_FOLD) && operation->op != GW_OP_SCAN;
    const uint32_t folded = may_fold ? gw_fold_call(ir, &call) : GW_NONE;
    if (folded != GW_NONE) return folded;
    for (size_t k = 0; k < n_links && gw_ir_ok(ir); k++) {
        uint32_t *value = &ir->links[call.first_link + k].value;
        while (gw_ir_ok(ir) && !reads_as_it_lies(ir, &call, *value))
            *value = gw_share(ir, (gw_ir_value){GW_IR_MAP,
                                                GW_DO_COPY,
                                                ir->values[*value].shape,
                                                {*value, *value, *value},
                                                {0}});
    }
    if (!gw_ir_ok(ir) || !GW_IR_ROOM(ir, ir->calls, ir->n_calls, ir->call_capacity)) return 0;
    ir->calls[ir->n_calls] = call;
    return gw_share(
        ir, (gw_ir_value){.kind = GW_IR_CALL, .shape = shape, .in = {(uint32_t)ir->n_calls++}});
}

uint32_t gw_ir_broadcast(gw_ir *ir, uint32_t value, uint32_t shape) {
    if (!gw_ir_ok(ir) || ir->values[value].shape == shape) return value;
    gw_ir_add_link(ir, (gw_ir_link){value, 0});
    return gw_ir_add_call(ir, &(gw_operation){.op = GW_OP_BROADCAST}, shape, 1);
}

void gw_ir_add_result(gw_ir *ir, gw_ir_result result) {
    if (GW_IR_ROOM(ir, ir->results, ir->n_results, ir->result_capacity))
        ir->results[ir->n_results++] = result;
}

void gw_ir_add_check(gw_ir *ir, uint32_t value) {
    if (GW_IR_ROOM(ir, ir->checks, ir->n_checks, ir->check_capacity))
        ir->checks[ir->n_checks++] = value;
}

void gw_ir_add_uses(const gw_ir *ir, uint32_t *uses) {
    for (size_t i = 0; i < ir->n_results; i++) uses[ir->results[i].value]++;
    for (size_t i = 0; i < ir->n_checks; i++) uses[ir->checks[i]]++;
    for (uint32_t value = (uint32_t)ir->count; value-- > 0;)
        for (size_t k = uses[value] ? gw_ir_operand_count(ir, value) : 0; k-- > 0;)
            uses[gw_ir_operand(ir, value, k)]++;
}

uint32_t *gw_ir_count_uses(const gw_ir *ir) {
    uint32_t *uses = gw_ir_allocate(ir, ir->count, sizeof *uses);
    if (uses) gw_ir_add_uses(ir, uses);
    return uses;
}
