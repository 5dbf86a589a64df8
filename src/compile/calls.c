/* Ops that scalar code lacks. Most become a call, which takes scalars laid out as dense arrays,
 * and whose result is scalars again. */
#include "compile/ir.h"

static void add_array(gw_ir *ir, gw_extent shape) {
    if (GW_IR_ROOM(ir, ir->arrays, ir->n_arrays, ir->array_capacity))
        ir->arrays[ir->n_arrays++] = shape;
}

static void add_scalar_link(gw_ir *ir, uint32_t value) {
    gw_ir_add_link(ir, (gw_ir_link){.value = value});
}

static gw_ir_call begin_call(const gw_ir *ir, const gw_operation *operation) {
    return (gw_ir_call){*operation, .first_link = ir->n_links, .first_array = ir->n_arrays};
}

/* The call takes the links and arrays that were added since it began. */
static uint32_t end_call(gw_ir *ir, gw_ir_call call, gw_primitive comparison) {
    if (!gw_ir_ok(ir) || !GW_IR_ROOM(ir, ir->calls, ir->n_calls, ir->call_capacity)) return 0;
    call.n_links = ir->n_links - call.first_link;
    call.n_arrays = ir->n_arrays - call.first_array;
    ir->calls[ir->n_calls] = call;
    const gw_ir_value value = {GW_IR_CALL, (uint8_t)comparison, .in = {(uint32_t)ir->n_calls++},
                               .offset = ir->n_elements};
    ir->n_elements += gw_extent_size(*gw_shape_at(ir->graph, call.shape));
    return gw_ir_append(ir, value);
}

static void add_general_call(gw_ir *ir, const gw_operation *operation, gw_extent shape, size_t n,
                             const gw_scalar_array *arrays, uint32_t *result) {
    gw_ir_call call = begin_call(ir, operation);
    call.shape = gw_ir_shape(ir, shape);
    for (size_t k = 0; k < n; k++) {
        add_array(ir, arrays[k].shape);
        for (size_t i = 0, size = gw_extent_size(arrays[k].shape); i < size; i++)
            add_scalar_link(ir, arrays[k].elements[i]);
    }
    const size_t first = ir->n_elements;
    const uint32_t value = end_call(ir, call, GW_DO_COPY);
    for (size_t i = 0, size = gw_extent_size(shape); i < size; i++)
        result[i] =
            gw_ir_append(ir, (gw_ir_value){GW_IR_ELEMENT, .in = {value}, .offset = first + i});
}

/* An elementwise custom op is one call for each element. */
static void add_call_for_each(gw_ir *ir, const gw_operation *operation, gw_extent shape, size_t n,
                              const gw_scalar_array *arrays, uint32_t *result) {
    gw_loop loop;
    gw_view views[GW_MAX_CUSTOM_OPERANDS];
    gw_loop_over(&loop, &shape);
    for (size_t k = 0; k < n; k++)
        gw_view_of(&views[k], &(gw_source){.shape = &arrays[k].shape}, loop.rank);
    for (size_t i = 0, size = gw_extent_size(shape); i < size; i++) {
        gw_scalar_array x[GW_MAX_CUSTOM_OPERANDS];
        for (size_t k = 0; k < n; k++)
            x[k] = (gw_scalar_array){.elements = arrays[k].elements +
                                                 gw_offset_of_point(&loop, &views[k], i)};
        add_general_call(ir, operation, (gw_extent){0}, n, x, result + i);
    }
}

static void add_branch(gw_ir *ir, const gw_operation *operation, uint32_t condition) {
    gw_ir_value test = ir->values[condition];
    if (test.kind == GW_IR_NUMBER && (test.number != 0) == (operation->constant != 0)) return;
    if (!gw_ir_is(ir, condition, GW_DO_LESS) && !gw_ir_is(ir, condition, GW_DO_LESS_EQUAL)) {
        const uint32_t zero = gw_ir_number(ir, 0);
        if (!gw_ir_is(ir, condition, GW_DO_EQUAL) && !gw_ir_is(ir, condition, GW_DO_NOT_EQUAL))
            condition = gw_ir_map(ir, GW_DO_NOT_EQUAL, 0, condition, zero, 0);
        test = (gw_ir_value){.primitive = GW_DO_LESS, .in = {zero, condition}};
    }
    const gw_ir_call call = begin_call(ir, operation);
    add_array(ir, (gw_extent){0});
    add_scalar_link(ir, test.in[0]);
    add_scalar_link(ir, test.in[1]);
    gw_ir_add_check(ir, end_call(ir, call, test.primitive));
}

/* A gather or a scatter with constant indices only says which scalar goes where. False if some
 * index is not constant, or is bad, which is for the call to report. */
static bool wire_indexed(gw_ir *ir, const gw_operation *operation, gw_extent shape, size_t n,
                         const gw_scalar_array *arrays, uint32_t *result) {
    const bool gather = operation->op == GW_OP_GATHER;
    const gw_split table = gw_extent_split(gather ? arrays->shape : shape, 0);
    const size_t size = gw_extent_size(shape);
    for (size_t i = 0; i < size; i++) result[i] = n % 2 ? arrays[n - 1].elements[i] : GW_NONE;
    for (const gw_scalar_array *pair = arrays; pair + 1 < arrays + n; pair += 2) {
        for (size_t i = 0, count = gw_extent_size(pair[1].shape); i < count; i++) {
            const gw_ir_value *v = &ir->values[pair[1].elements[i]];
            const double index = v->kind == GW_IR_NUMBER ? v->number : -1;
            if (index != floor(index) || index < 0 || index >= (double)table.length) return false;
            uint32_t *to = result + (gather ? i : (size_t)index) * table.inner;
            const uint32_t *from = pair->elements + (gather ? (size_t)index : i) * table.inner;
            for (size_t j = 0; j < table.inner; j++)
                to[j] = to[j] == GW_NONE ? from[j] : gw_ir_map(ir, GW_DO_ADD, 0, to[j], from[j], 0);
        }
    }
    for (size_t i = 0; i < size; i++)
        if (result[i] == GW_NONE) result[i] = gw_ir_number(ir, 0);
    return true;
}

void gw_call_on_scalars(gw_ir *ir, const gw_operation *operation, gw_extent shape, size_t n,
                        const gw_scalar_array *arrays, uint32_t *result) {
    const bool indexed = operation->op == GW_OP_GATHER || operation->op == GW_OP_SCATTER;
    if (operation->op == GW_OP_BRANCH) {
        add_branch(ir, operation, *arrays->elements);
        *result = gw_ir_number(ir, operation->constant);
    } else if (operation->custom && operation->custom->scalar) {
        add_call_for_each(ir, operation, shape, n, arrays, result);
    } else if (!indexed || !wire_indexed(ir, operation, shape, n, arrays, result)) {
        add_general_call(ir, operation, shape, n, arrays, result);
    }
}
