/* Computes what is constant, and rewrites only where the result is the same for NaN, infinities
 * and signed zeros too. So x·0 and x + 0 stay. */
#include "compile/ir.h"

static bool is_constant(const gw_ir *ir, uint32_t value) {
    return ir->values[value].kind <= GW_IR_ARRAY;
}
static bool is_number(const gw_ir *ir, uint32_t value) {
    return ir->values[value].kind == GW_IR_NUMBER;
}

static void *constant_data(const gw_ir *ir, uint32_t value, gw_one_element *spare) {
    if (!is_number(ir, value)) return (void *)ir->values[value].data;
    gw_set_element(ir->type, spare, 0, ir->values[value].number);
    return spare;
}

/* Memory for a folded result, with the graph's workers ready. NULL on failure. */
static void *begin_folding(gw_ir *ir, gw_extent shape, gw_needs needs) {
    void *data =
        gw_arena_take(&ir->folded, ir->allocator, gw_extent_size(shape), gw_type_width(ir->type));
    if (data &&
        gw_workers_reserve(&ir->graph->workers, ir->allocator, needs, ir->graph->options.threads))
        return data;
    gw_out_of_memory(ir->graph);
    return NULL;
}

static uint32_t folded_value(gw_ir *ir, gw_extent shape, const void *data) {
    if (shape.rank == 0) return gw_ir_number(ir, gw_element(ir->type, data, 0));
    return gw_ir_append(
        ir, (gw_ir_value){.kind = GW_IR_ARRAY, .shape = gw_ir_shape(ir, shape), .data = data});
}

static uint32_t fold_constant_map(gw_ir *ir, const gw_ir_value *map) {
    const gw_ir_value *values = ir->values;
    if (is_number(ir, map->in[0]) && is_number(ir, map->in[1]) && is_number(ir, map->in[2])) {
        if (map->primitive == GW_DO_COPY && map->shape) return GW_NONE;
        return gw_ir_number(ir, gw_primitive_value(map->primitive, values[map->in[0]].number,
                                                   values[map->in[1]].number,
                                                   values[map->in[2]].number));
    }
    /* Only an operand of the full shape shows that folding makes nothing larger. */
    size_t widest = 0;
    while (widest < 3 && values[map->in[widest]].shape != map->shape) widest++;
    if (widest == 3) return GW_NONE;
    const gw_extent shape = gw_ir_extent(ir, map->in[widest]);
    gw_one_element spare[3];
    gw_view views[4];
    for (size_t k = 0; k < 3; k++) {
        views[k].data = constant_data(ir, map->in[k], &spare[k]);
        gw_extent_strides(gw_ir_extent(ir, map->in[k]), views[k].strides);
    }
    const gw_instruction step = {map->primitive, 3, {0, 1, 2}};
    gw_map run = {{0}, 3, 1, 4, 1, views, &step};
    gw_extent_dims(shape, run.dims);
    views[3] = views[widest];
    views[3].data = begin_folding(ir, shape, gw_map_needs(&run));
    if (!views[3].data) return 0;
    ir->graph->kernels->map(&run, &ir->graph->workers);
    return folded_value(ir, shape, views[3].data);
}

/* The algebra of one map. Its results may have a smaller shape. */
typedef struct {
    gw_ir *ir;
    uint32_t shape;
} folder;

static uint32_t fold_to(folder f, gw_primitive primitive, uint32_t a, uint32_t b) {
    return gw_ir_map(f.ir, primitive, f.shape, a, b, a);
}
static uint32_t negation(folder f, uint32_t a) { return fold_to(f, GW_DO_NEG, a, a); }
static bool is_negation(folder f, uint32_t a) {
    return gw_ir_is(f.ir, a, GW_DO_NEG) && f.ir->values[a].shape == f.shape;
}
static uint32_t negated(folder f, uint32_t a) { return f.ir->values[a].in[0]; }
static double number_or_nan(folder f, uint32_t a) {
    return is_number(f.ir, a) ? f.ir->values[a].number : NAN;
}

/* Signs move outward, until a sum or a number absorbs them. */
static uint32_t fold_product(folder f, gw_primitive primitive, uint32_t a, uint32_t b) {
    const double factor = number_or_nan(f, b);
    int exponent;
    if (primitive == GW_DO_MUL && is_number(f.ir, a)) return fold_to(f, primitive, b, a);
    if (fabs(factor) == 1) return factor == 1 ? a : negation(f, a);
    if (primitive == GW_DO_DIV && fabs(frexp(factor, &exponent)) == 0.5 &&
        isnormal(gw_rounded(f.ir->type, 1 / factor)))
        return fold_to(f, GW_DO_MUL, a, gw_ir_number(f.ir, 1 / factor));
    if (is_negation(f, a) && is_number(f.ir, b))
        return fold_to(f, primitive, negated(f, a), gw_ir_number(f.ir, -factor));
    if (is_negation(f, a)) return negation(f, fold_to(f, primitive, negated(f, a), b));
    if (is_negation(f, b)) return negation(f, fold_to(f, primitive, a, negated(f, b)));
    return GW_NONE;
}

static uint32_t fold_power(folder f, uint32_t a, double exponent) {
    if (exponent == 1) return a;
    if (exponent == -1) return fold_to(f, GW_DO_DIV, gw_ir_number(f.ir, 1), a);
    if (exponent != 2 && exponent != 3 && exponent != 4) return GW_NONE;
    const uint32_t square = fold_to(f, GW_DO_MUL, a, a);
    return exponent == 2 ? square : fold_to(f, GW_DO_MUL, square, exponent == 3 ? a : square);
}

static uint32_t fold_algebra(folder f, gw_primitive primitive, uint32_t a, uint32_t b, uint32_t c) {
    switch (primitive) {
    case GW_DO_COPY: return f.ir->values[a].shape == f.shape ? a : GW_NONE;
    case GW_DO_NEG: return is_negation(f, a) ? negated(f, a) : GW_NONE;
    case GW_DO_ADD:
        if (is_negation(f, b)) return fold_to(f, GW_DO_SUB, a, negated(f, b));
        return is_negation(f, a) ? fold_to(f, GW_DO_SUB, b, negated(f, a)) : GW_NONE;
    case GW_DO_SUB: return is_negation(f, b) ? fold_to(f, GW_DO_ADD, a, negated(f, b)) : GW_NONE;
    case GW_DO_MUL:
    case GW_DO_DIV: return fold_product(f, primitive, a, b);
    case GW_DO_POW: return fold_power(f, a, number_or_nan(f, b));
    case GW_DO_WHERE:
        if (is_number(f.ir, a)) return number_or_nan(f, a) != 0 ? b : c;
        return b == c ? b : GW_NONE;
    default: return GW_NONE;
    }
}

uint32_t gw_fold_map(gw_ir *ir, const gw_ir_value *map) {
    uint32_t in[3];
    bool constant = true, bypassed = false;
    for (size_t k = 0; k < 3; k++) {
        /* A map broadcasts by itself, so it can skip a copy. */
        const bool copy = gw_ir_is(ir, map->in[k], GW_DO_COPY);
        in[k] = copy ? ir->values[map->in[k]].in[0] : map->in[k];
        bypassed |= copy;
        constant &= is_constant(ir, in[k]);
    }
    if (bypassed) return gw_ir_map(ir, map->primitive, map->shape, in[0], in[1], in[2]);
    const uint32_t folded =
        constant ? fold_constant_map(ir, map)
                 : fold_algebra((folder){ir, map->shape}, map->primitive, in[0], in[1], in[2]);
    if (folded == GW_NONE || ir->values[folded].shape == map->shape) return folded;
    return gw_ir_map(ir, GW_DO_COPY, map->shape, folded, folded, folded);
}

static uint32_t fold_constant_call(gw_ir *ir, const gw_ir_call *call) {
    gw_source *sources =
        gw_ir_allocate(ir, call->n_links, sizeof(gw_source) + sizeof(gw_one_element));
    if (!sources) return 0;
    gw_one_element *spare = (gw_one_element *)(sources + call->n_links);
    for (size_t k = 0; k < call->n_links; k++) {
        sources[k] = gw_ir_source(ir, call, k);
        sources[k].data = constant_data(ir, ir->links[call->first_link + k].value, &spare[k]);
    }
    gw_call run = {&call->operation, sources, call->n_links, NULL};
    run.result = begin_folding(ir, call->operation.shape, gw_call_needs(&run, ir->type));
    if (run.result) gw_call_run(&run, ir->graph->kernels, &ir->graph->workers, &ir->graph->failure);
    gw_release(ir->allocator, sources);
    return run.result ? folded_value(ir, call->operation.shape, run.result) : 0;
}

uint32_t gw_fold_call(gw_ir *ir, const gw_ir_call *call) {
    gw_ir_link *links = &ir->links[call->first_link];
    if (call->operation.op == GW_OP_RESHAPE) {
        if (gw_ir_method(ir, links->value) == GW_BY_ALIAS)
            links->value = gw_ir_operand(ir, links->value, 0);
        if (gw_extent_identical(gw_ir_extent(ir, links->value), call->operation.shape))
            return links->value;
    }
    for (size_t k = 0; k < call->n_links; k++)
        if (!is_constant(ir, links[k].value)) return GW_NONE;
    return fold_constant_call(ir, call);
}
