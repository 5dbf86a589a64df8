/* Computes what is constant, and rewrites only where the result is the same for NaN, infinities
 * and signed zeros too. So x·0 and x + 0 stay. */
#include <string.h>

#include "compile/ir.h"
#include "graph/compute.h"

static bool is_constant(const gw_ir *ir, uint32_t value) {
    return ir->values[value].kind <= GW_IR_ARRAY;
}
static bool holds_number(const gw_ir *ir, uint32_t value) {
    return ir->values[value].kind == GW_IR_NUMBER;
}

/* The number that the value repeats, unless it follows the batch; or else the value itself. */
static uint32_t repeated_number(const gw_ir *ir, uint32_t value) {
    const bool repeats =
        gw_ir_is_call(ir, value, GW_OP_BROADCAST) && !gw_ir_extent(ir, value).batch;
    return repeats && holds_number(ir, gw_ir_operand(ir, value, 0)) ? gw_ir_operand(ir, value, 0)
                                                                    : value;
}

static gw_source constant_source(const gw_ir *ir, uint32_t value, gw_one_element *spare) {
    const gw_ir_value *v = &ir->values[value];
    if (holds_number(ir, value)) gw_set_element(ir->type, spare, 0, v->number);
    return (gw_source){holds_number(ir, value) ? spare : (void *)v->data,
                       gw_shape_at(ir->graph, v->shape), NULL, 0};
}

/* NULL on failure. */
static void *room_for_folding(gw_ir *ir, uint32_t shape) {
    const size_t size = gw_extent_size(*gw_shape_at(ir->graph, shape));
    if (!GW_IR_ROOM(ir, ir->folded, ir->n_folded, ir->folded_capacity)) return NULL;
    void *block = gw_allocate(ir->allocator, size, gw_type_width(ir->type));
    if (!block) return gw_out_of_memory(ir->graph), NULL;
    ir->folded[ir->n_folded++] = (struct gw_folded_array){block, GW_NONE};
    ir->newly_folded += size;
    return block;
}

void gw_free_folded(gw_ir *ir, const uint32_t *uses) {
    size_t kept = 0;
    for (size_t i = 0; i < ir->n_folded; i++) {
        const struct gw_folded_array array = ir->folded[i];
        if (uses && array.value != GW_NONE && uses[array.value])
            ir->folded[kept++] = array;
        else
            gw_release(ir->allocator, array.block);
    }
    ir->n_folded = kept, ir->newly_folded = 0;
}

/* Of the newest room. Equal elements become one number, so a mask that is all 0 removes what it
 * hides. */
static uint32_t folded_value(gw_ir *ir, uint32_t shape) {
    if (!gw_ir_ok(ir)) return 0;
    struct gw_folded_array *array = &ir->folded[ir->n_folded - 1];
    const char *data = array->block;
    const gw_extent extent = *gw_shape_at(ir->graph, shape);
    const size_t width = gw_type_width(ir->type);
    if (!extent.batch && memcmp(data, data + width, (gw_extent_size(extent) - 1) * width) == 0)
        return gw_ir_broadcast(ir, gw_ir_number(ir, gw_element(ir->type, data, 0)), shape);
    return array->value =
               gw_ir_append(ir, (gw_ir_value){.kind = GW_IR_ARRAY, .shape = shape, .data = data});
}

static uint32_t fold_constant_map(gw_ir *ir, const gw_ir_value *map) {
    const gw_ir_value *values = ir->values;
    if (holds_number(ir, map->in[0]) && holds_number(ir, map->in[1]) &&
        holds_number(ir, map->in[2]))
        return gw_ir_number(ir, gw_primitive_value(map->primitive, values[map->in[0]].number,
                                                   values[map->in[1]].number,
                                                   values[map->in[2]].number));
    if (map->primitive == GW_DO_COPY) return map->in[0];
    /* Only an operand of the full shape shows that folding makes nothing larger. */
    size_t widest = 0;
    while (widest < 3 && values[map->in[widest]].shape != map->shape) widest++;
    if (widest == 3) return GW_NONE;
    gw_one_element spare[3];
    gw_source sources[3];
    for (size_t k = 0; k < 3; k++) sources[k] = constant_source(ir, map->in[k], &spare[k]);
    void *result = room_for_folding(ir, map->shape);
    gw_recipe recipe = {.n_steps = 1, .used = 7, .steps = {{map->primitive, 0, {0, 1, 2}}}};
    if (result)
        gw_run_recipe(ir->graph, &recipe,
                      &(gw_call){NULL, sources[widest].shape, sources, 3, result});
    return folded_value(ir, map->shape);
}

/* The algebra of one map. Its results may have a smaller shape. */
typedef struct {
    gw_ir *ir;
    uint32_t shape;
} map_folder;

static uint32_t fold_to(map_folder f, gw_primitive primitive, uint32_t a, uint32_t b) {
    return gw_ir_map(f.ir, primitive, f.shape, a, b, a);
}
static uint32_t negation(map_folder f, uint32_t a) { return fold_to(f, GW_DO_NEG, a, a); }
static bool is_negation(map_folder f, uint32_t a) {
    return gw_ir_is(f.ir, a, GW_DO_NEG) && f.ir->values[a].shape == f.shape;
}
static uint32_t negated(map_folder f, uint32_t a) { return f.ir->values[a].in[0]; }
static double number_or_nan(map_folder f, uint32_t a) {
    return holds_number(f.ir, a) ? f.ir->values[a].number : NAN;
}

/* a · (b · 2) is (a · 2) · b, which is less work where a is the smaller. */
static uint32_t fold_doubling(map_folder f, uint32_t a, uint32_t b) {
    const gw_ir_value doubled = f.ir->values[b];
    int exponent;
    if (f.ir->values[a].shape == f.shape || holds_number(f.ir, a) ||
        !gw_ir_is(f.ir, b, GW_DO_MUL) || doubled.shape != f.shape ||
        frexp(number_or_nan(f, doubled.in[1]), &exponent) != 0.5 || exponent != 2)
        return GW_NONE;
    const uint32_t small =
        fold_to((map_folder){f.ir, f.ir->values[a].shape}, GW_DO_MUL, a, doubled.in[1]);
    return fold_to(f, GW_DO_MUL, small, doubled.in[0]);
}

/* Signs move outward, until a sum or a number absorbs them. */
static uint32_t fold_product(map_folder f, gw_primitive primitive, uint32_t a, uint32_t b) {
    const double factor = number_or_nan(f, b);
    int exponent;
    if (primitive == GW_DO_MUL && holds_number(f.ir, a)) return fold_to(f, primitive, b, a);
    if (fabs(factor) == 1) return factor == 1 ? a : negation(f, a);
    if (primitive == GW_DO_DIV && fabs(frexp(factor, &exponent)) == 0.5 &&
        isnormal(gw_rounded(f.ir->type, 1 / factor)))
        return fold_to(f, GW_DO_MUL, a, gw_ir_number(f.ir, 1 / factor));
    if (is_negation(f, a) && holds_number(f.ir, b))
        return fold_to(f, primitive, negated(f, a), gw_ir_number(f.ir, -factor));
    if (is_negation(f, a)) return negation(f, fold_to(f, primitive, negated(f, a), b));
    if (is_negation(f, b)) return negation(f, fold_to(f, primitive, a, negated(f, b)));
    return primitive == GW_DO_MUL ? fold_doubling(f, a, b) : GW_NONE;
}

static uint32_t fold_power(map_folder f, uint32_t a, double exponent) {
    if (exponent == 1) return a;
    if (exponent == -1) return fold_to(f, GW_DO_DIV, gw_ir_number(f.ir, 1), a);
    if (exponent != 2 && exponent != 3 && exponent != 4) return GW_NONE;
    const uint32_t square = fold_to(f, GW_DO_MUL, a, a);
    return exponent == 2 ? square : fold_to(f, GW_DO_MUL, square, exponent == 3 ? a : square);
}

/* state ± s · scatter(x) touches only the entries that x goes to, as an embedding's update should.
 */
static uint32_t fold_sparse_update(map_folder f, gw_primitive primitive, uint32_t state,
                                   uint32_t change) {
    gw_ir *ir = f.ir;
    uint32_t scale = GW_NONE;
    if (ir->values[state].kind != GW_IR_STATE || ir->values[state].shape != f.shape) return GW_NONE;
    if (gw_ir_is(ir, change, GW_DO_MUL)) {
        const uint32_t *in = ir->values[change].in, which = ir->values[in[1]].shape == 0;
        if (ir->values[in[which]].shape == 0) scale = in[which], change = in[!which];
    }
    if (!gw_ir_is_call(ir, change, GW_OP_SCATTER) || ir->values[change].shape != f.shape ||
        gw_ir_operand_count(ir, change) % 2)
        return GW_NONE;
    const gw_ir_call scatter = *gw_ir_call_of(ir, change);
    const size_t first = ir->n_links;
    for (size_t k = 0; k < scatter.n_links; k++)
        gw_ir_add_link(ir, ir->links[scatter.first_link + k]);
    gw_ir_add_link(ir, (gw_ir_link){state, 0});
    for (size_t k = 0; k < scatter.n_links && gw_ir_ok(ir); k += 2) {
        uint32_t x = ir->links[first + k].value;
        const map_folder entries = {ir, ir->values[x].shape};
        if (scale != GW_NONE) x = fold_to(entries, GW_DO_MUL, x, scale);
        if (primitive == GW_DO_SUB) x = negation(entries, x);
        ir->links[first + k].value = x;
    }
    for (size_t k = 0; k <= scatter.n_links && gw_ir_ok(ir); k++)
        gw_ir_add_link(ir, ir->links[first + k]);
    return gw_ir_add_call(ir, &scatter.operation, f.shape, scatter.n_links + 1);
}

/* (x + A) + B is x + (A + B) to the last bit, if one of the two constants is 0 at each place. */
static uint32_t fold_disjoint_terms(map_folder f, uint32_t sum, uint32_t b) {
    const gw_ir *ir = f.ir;
    const uint32_t *in = ir->values[sum].in, a = in[!is_constant(ir, in[0])], x = in[a == in[0]];
    if (ir->values[a].kind != GW_IR_ARRAY || ir->values[a].shape != f.shape ||
        ir->values[b].shape != f.shape)
        return GW_NONE;
    for (size_t i = 0, n = gw_extent_size(gw_ir_extent(ir, a)); i < n; i++)
        if (gw_element(ir->type, ir->values[a].data, i) != 0 &&
            gw_element(ir->type, ir->values[b].data, i) != 0)
            return GW_NONE;
    return fold_to(f, GW_DO_ADD, x, fold_to(f, GW_DO_ADD, a, b));
}

static uint32_t fold_algebra(map_folder f, gw_primitive primitive, uint32_t a, uint32_t b,
                             uint32_t c) {
    switch (primitive) {
    case GW_DO_COPY: return a;
    case GW_DO_NEG: return is_negation(f, a) ? negated(f, a) : GW_NONE;
    case GW_DO_ADD:
        if (gw_ir_is(f.ir, a, GW_DO_ADD) && is_constant(f.ir, b))
            return fold_disjoint_terms(f, a, b);
        if (gw_ir_is(f.ir, b, GW_DO_ADD) && is_constant(f.ir, a))
            return fold_disjoint_terms(f, b, a);
        if (is_negation(f, b)) return fold_to(f, GW_DO_SUB, a, negated(f, b));
        return is_negation(f, a) ? fold_to(f, GW_DO_SUB, b, negated(f, a))
                                 : fold_sparse_update(f, primitive, a, b);
    case GW_DO_SUB:
        return is_negation(f, b) ? fold_to(f, GW_DO_ADD, a, negated(f, b))
                                 : fold_sparse_update(f, primitive, a, b);
    case GW_DO_MUL:
    case GW_DO_DIV: return fold_product(f, primitive, a, b);
    case GW_DO_POW: return fold_power(f, a, number_or_nan(f, b));
    case GW_DO_WHERE:
        if (holds_number(f.ir, a)) return number_or_nan(f, a) != 0 ? b : c;
        return b == c ? b : GW_NONE;
    default: return GW_NONE;
    }
}

uint32_t gw_fold_map(gw_ir *ir, const gw_ir_value *map) {
    uint32_t in[3];
    bool constant = true, bypassed = false;
    for (size_t k = 0; k < 3; k++) {
        /* A map broadcasts by itself. */
        const bool skips = gw_ir_is_call(ir, map->in[k], GW_OP_BROADCAST);
        in[k] = skips ? gw_ir_operand(ir, map->in[k], 0) : map->in[k];
        bypassed |= skips;
        constant &= is_constant(ir, in[k]);
    }
    if (bypassed) return gw_ir_map(ir, map->primitive, map->shape, in[0], in[1], in[2]);
    const uint32_t folded =
        constant ? fold_constant_map(ir, map)
                 : fold_algebra((map_folder){ir, map->shape}, map->primitive, in[0], in[1], in[2]);
    return folded == GW_NONE ? GW_NONE : gw_ir_broadcast(ir, folded, map->shape);
}

/* A routine or a product reads dense arrays, so a number that repeats is written out. */
static gw_source dense_constant(gw_ir *ir, uint32_t value, gw_one_element *spare) {
    const uint32_t number = repeated_number(ir, value);
    gw_source source = constant_source(ir, number, spare);
    if (number == value) return source;
    const gw_source all = {room_for_folding(ir, ir->values[value].shape),
                           gw_shape_at(ir->graph, ir->values[value].shape), NULL, 0};
    if (all.data) gw_move_elements(ir->graph, &all, &source, false);
    return all;
}

static uint32_t fold_constant_call(gw_ir *ir, const gw_ir_call *call) {
    gw_source *sources =
        gw_ir_allocate(ir, call->n_links, sizeof(gw_source) + sizeof(gw_one_element));
    if (!sources) return 0;
    gw_one_element *spare = (gw_one_element *)(sources + call->n_links);
    const gw_op op = call->operation.op;
    const size_t n = call->n_links - (op == GW_OP_PAD);
    for (size_t k = 0; k < n; k++) {
        sources[k] = dense_constant(ir, ir->links[call->first_link + k].value, &spare[k]);
        sources[k].begin = ir->links[call->first_link + k].begin;
    }
    const gw_call run = {&call->operation, gw_shape_at(ir->graph, call->shape), sources, n,
                         room_for_folding(ir, call->shape)};
    gw_layout layout = gw_dense_layout(sources->shape);
    if (gw_ops[op].method == GW_BY_VIEW && gw_ir_ok(ir)) {
        gw_view_layout(&call->operation, sources->shape, run.shape, &layout);
        *sources = (gw_source){(char *)sources->data + layout.offset * gw_type_width(ir->type),
                               run.shape, layout.strides, 0};
    }
    if (gw_ir_ok(ir)) gw_run_call(ir->graph, &run);
    gw_release(ir->allocator, sources);
    return folded_value(ir, call->shape);
}

/* Sums over neighbouring axes become one, so that its loop can join them. Its `step` counts the
 * axes after the first. A scalar is left alone, as its terms are often results too. */
static uint32_t fold_nested_sum(gw_ir *ir, const gw_ir_call *call, uint32_t inner) {
    if (!call->shape || call->operation.step || !gw_ir_is_call(ir, inner, GW_OP_SUM_AXIS))
        return GW_NONE;
    gw_operation both = gw_ir_call_of(ir, inner)->operation;
    const uint32_t axis = call->operation.axis, terms = gw_ir_operand(ir, inner, 0);
    if ((axis != both.axis && axis + 1 != both.axis) || is_constant(ir, terms)) return GW_NONE;
    both.axis = axis, both.step++;
    gw_ir_add_link(ir, (gw_ir_link){terms, 0});
    return gw_ir_add_call(ir, &both, call->shape, 1);
}

/* A gather whose indices are constant and good is marked, and then spares itself the check. */
static uint32_t fold_index_check(gw_ir *ir, const gw_ir_call *call) {
    const uint32_t table = ir->links[call->first_link].value,
                   indices = ir->links[call->first_link + 1].value;
    const gw_extent shape = gw_ir_extent(ir, table);
    if (ir->values[indices].kind != GW_IR_ARRAY || shape.batch) return GW_NONE;
    for (size_t i = 0, n = gw_extent_size(gw_ir_extent(ir, indices)); i < n; i++) {
        const double index = gw_element(ir->type, ir->values[indices].data, i);
        if (!isgreaterequal(index, 0) || index >= (double)shape.dims[0] ||
            index != (double)(size_t)index)
            return GW_NONE;
    }
    gw_operation checked = call->operation;
    checked.constant = true;
    gw_ir_add_link(ir, (gw_ir_link){table, 0});
    gw_ir_add_link(ir, (gw_ir_link){indices, 0});
    return gw_ir_add_call(ir, &checked, call->shape, 2);
}

uint32_t gw_fold_call(gw_ir *ir, const gw_ir_call *call) {
    gw_ir_link *links = &ir->links[call->first_link];
    const gw_op op = call->operation.op;
    if (op == GW_OP_RESHAPE || op == GW_OP_BROADCAST) {
        if (gw_ir_is_call(ir, links->value, op)) links->value = gw_ir_operand(ir, links->value, 0);
        if (ir->values[links->value].shape == call->shape) return links->value;
    }
    const uint32_t shape = ir->values[links->value].shape;
    if ((op == GW_OP_SUM || op == GW_OP_SUM_AXIS) &&
        is_negation((map_folder){ir, shape}, links->value)) {
        gw_ir_add_link(ir, (gw_ir_link){gw_ir_operand(ir, links->value, 0), 0});
        return negation((map_folder){ir, call->shape},
                        gw_ir_add_call(ir, &call->operation, call->shape, 1));
    }
    if (op == GW_OP_SUM_AXIS && gw_ir_method(ir, links->value) == GW_BY_REDUCE)
        return fold_nested_sum(ir, call, links->value);
    /* Folding would make a broadcast larger, and fix the length of a batch. */
    if (op == GW_OP_BROADCAST || gw_shape_at(ir->graph, call->shape)->batch) return GW_NONE;
    const uint32_t first = repeated_number(ir, links->value);
    if (gw_ops[op].method == GW_BY_VIEW && holds_number(ir, first))
        return gw_ir_broadcast(ir, first, call->shape);
    for (size_t k = 0; k < call->n_links; k++)
        if (!is_constant(ir, repeated_number(ir, links[k].value)))
            return op == GW_OP_GATHER && call->operation.constant == 0 ? fold_index_check(ir, call)
                                                                       : GW_NONE;
    return fold_constant_call(ir, call);
}
