/* Turns tensors into scalars, where a kernel's start would cost more than its work. Like scalars
 * are made one after another, which is the order that the lanes pass looks for. */
#include <string.h>

#include "compile/ir.h"

enum {
    /* Scalar operations that cost about as much as starting one tensor operation. */
    NATIVE_WORK_PER_VALUE = 600,
    INTERPRETED_WORK_PER_VALUE = 8,
    MOST_UNROLLED_WORK = 1 << 18,
    MOST_PARTIAL_SUMS = 16
};

static gw_product_plan product_of(const gw_ir *ir, const gw_ir_call *call) {
    const gw_source factors[] = {gw_ir_source(ir, call, 0), gw_ir_source(ir, call, 1)};
    return gw_plan_product(&(gw_call){&call->operation, factors, 2, NULL});
}

bool gw_unrolling_pays(const gw_ir *ir, bool native) {
    double work = 0, scalars = 0, started = 0;
    for (uint32_t value = 0; value < ir->count; value++) {
        const gw_evaluation method = gw_ir_method(ir, value);
        const double size =
            ir->values[value].shape ? (double)gw_extent_size(gw_ir_extent(ir, value)) : 1;
        started += method != GW_BY_LEAF;
        if (method == GW_BY_PRODUCT)
            work += size * (double)product_of(ir, gw_ir_call_of(ir, value)).product.k;
        else if (size == 1)
            scalars++;
        else
            work += method == GW_BY_MAP ? size : size / 4;
    }
    return work <= started * (native ? NATIVE_WORK_PER_VALUE : INTERPRETED_WORK_PER_VALUE) &&
           work <= MOST_UNROLLED_WORK + 4 * scalars;
}

typedef struct {
    const gw_ir *from;
    gw_ir *to;
    size_t *first; /* of each value's elements */
    uint32_t *elements;
} unroller;

static uint32_t *elements_of(const unroller *u, uint32_t value) {
    return u->elements + u->first[value];
}

static uint32_t scalar_op(const unroller *u, gw_primitive primitive, uint32_t a, uint32_t b,
                          uint32_t c) {
    return gw_ir_map(u->to, primitive, 0, a, b, c);
}

static void unroll_map(const unroller *u, uint32_t value, size_t size) {
    const gw_ir_value *map = &u->from->values[value];
    size_t dims[GW_MAX_RANK], strides[3][GW_MAX_RANK];
    gw_extent_dims(gw_ir_extent(u->from, value), dims);
    for (size_t k = 0; k < 3 && size > 1; k++)
        gw_extent_strides(gw_ir_extent(u->from, map->in[k]), strides[k]);
    for (size_t i = 0; i < size; i++) {
        uint32_t in[3];
        for (size_t k = 0; k < 3; k++)
            in[k] = elements_of(u, map->in[k])[u->from->values[map->in[k]].shape == map->shape
                                                   ? i
                                                   : gw_strided_offset(dims, strides[k], i)];
        elements_of(u, value)[i] = scalar_op(u, map->primitive, in[0], in[1], in[2]);
    }
}

/* A fold of `length` terms for each of `count` results: a[i] · b[i], or a[i] alone. */
typedef struct {
    gw_primitive fold;
    size_t count, length;
    const uint32_t *a, *b;
    size_t a_next, a_step, b_next, b_step;
} unrolled_fold;

static uint32_t fold_in(const unroller *u, gw_primitive fold, uint32_t total, uint32_t term) {
    const uint32_t folded = scalar_op(u, fold, total, term, 0);
    return fold == GW_DO_ADD ? folded
                             : scalar_op(u, GW_DO_WHERE, scalar_op(u, GW_DO_EQUAL, total, total, 0),
                                         folded, total);
}

static void add_term(const unroller *u, const unrolled_fold *f, size_t result, size_t i, bool first,
                     uint32_t *total) {
    const uint32_t a = f->a[result * f->a_next + i * f->a_step];
    if (!f->b)
        *total = first ? a : fold_in(u, f->fold, *total, a);
    else
        *total = scalar_op(u, first ? GW_DO_MUL : GW_DO_FMA, a,
                           f->b[result * f->b_next + i * f->b_step], first ? a : *total);
}

/* Folds in `ways` partial sums, which shorten the chain. They are made side by side with what is
 * adjacent in memory: the results, or else the terms. The totals end up `ways` apart. */
static void fold_in_ways(const unroller *u, const unrolled_fold *f, bool across_results,
                         size_t ways, uint32_t *partial) {
    for (size_t n = 0; n < f->count * f->length; n++) {
        const size_t result = across_results ? n % f->count : n / f->length,
                     i = across_results ? n / f->count : n % f->length;
        add_term(u, f, result, i, i < ways, &partial[result * ways + i % ways]);
    }
    for (size_t half = ways / 2; half > 0; half /= 2) {
        for (size_t n = 0; n < f->count * half; n++) {
            uint32_t *sum = &partial[across_results ? n % f->count * ways + n / f->count
                                                    : n / half * ways + n % half];
            *sum = fold_in(u, f->fold, sum[0], sum[half]);
        }
    }
}

/* Terms that lie side by side are taken in runs of a power of two, so that all partial sums of a
 * run are alike and fill whole vectors. */
static void unroll_fold(const unroller *u, const unrolled_fold *f, uint32_t *results) {
    const bool across_results = f->count > 1 && (f->b ? f->b_next : f->a_next) == 1;
    uint32_t *partial = gw_ir_allocate(u->to, f->count * MOST_PARTIAL_SUMS, sizeof *partial);
    unrolled_fold run = *f;
    for (size_t done = 0; partial && done < f->length; done += run.length) {
        const size_t left = f->length - done;
        size_t ways = 1;
        while (ways * (across_results ? 4 : 2) <= left &&
               ways < (across_results ? 4 : MOST_PARTIAL_SUMS))
            ways *= 2;
        run.length = across_results ? left : left - left % ways;
        run.a = f->a + done * f->a_step;
        run.b = f->b ? f->b + done * f->b_step : NULL;
        fold_in_ways(u, &run, across_results, ways, partial);
        for (size_t i = 0; i < f->count; i++)
            results[i] =
                done ? fold_in(u, f->fold, results[i], partial[i * ways]) : partial[i * ways];
    }
    gw_release(u->to->allocator, partial);
}

static void unroll_product(const unroller *u, uint32_t value) {
    const gw_product_plan plan = product_of(u->from, gw_ir_call_of(u->from, value));
    const gw_product *p = &plan.product;
    for (size_t row = 0; row < plan.stacked * p->m; row++) {
        const size_t matrix = row / p->m;
        const uint32_t *a =
            elements_of(u, gw_ir_operand(u->from, value, plan.swapped)) + matrix * p->m * p->k;
        const uint32_t *b =
            elements_of(u, gw_ir_operand(u->from, value, !plan.swapped)) + matrix * p->k * p->n;
        unroll_fold(u,
                    &(unrolled_fold){GW_DO_ADD, p->n, p->k, a + row % p->m * p->a.row, b, 0,
                                     p->a.col, p->b.col, p->b.row},
                    elements_of(u, value) + row * p->n);
    }
}

static void unroll_reduction(const unroller *u, uint32_t value, const gw_call *call) {
    const gw_reduction r = gw_plan_reduction(call);
    const uint32_t *from = elements_of(u, gw_ir_operand(u->from, value, 0));
    for (size_t o = 0; o < r.outer; o++)
        unroll_fold(u,
                    &(unrolled_fold){r.fold, r.inner, r.length, from + o * r.length * r.inner, NULL,
                                     1, r.inner, 0, 0},
                    elements_of(u, value) + o * r.inner);
}

/* One operand of an op that only moves elements. Places that nothing fills hold GW_NONE. */
static void unroll_move(const unroller *u, uint32_t value, const gw_call *call,
                        const uint32_t *from) {
    const gw_evaluation method = gw_ir_method(u->from, value);
    uint32_t *to = elements_of(u, value);
    if (method == GW_BY_CUT || method == GW_BY_PLACE) {
        const gw_runs runs = gw_plan_runs(call, 0);
        for (size_t i = 0; i < runs.runs * runs.length; i++) {
            const size_t at = runs.first + i / runs.length * runs.stride + i % runs.length;
            if (method == GW_BY_CUT)
                to[i] = from[at];
            else
                to[at] = to[at] == GW_NONE ? from[i] : scalar_op(u, GW_DO_ADD, to[at], from[i], 0);
        }
        return;
    }
    size_t dims[GW_MAX_RANK], strides[GW_MAX_RANK];
    gw_extent_dims(call->operation->shape, dims);
    gw_swapped_strides(call->sources->shape, strides);
    for (size_t i = gw_extent_size(call->operation->shape); i-- > 0;)
        to[i] = from[method == GW_BY_SWAP ? gw_strided_offset(dims, strides, i) : i];
}

static void unroll_as_call(const unroller *u, uint32_t value) {
    const gw_ir_call *call = gw_ir_call_of(u->from, value);
    gw_scalar_array *arrays = gw_ir_allocate(u->to, call->n_links, sizeof *arrays);
    if (!arrays) return;
    for (size_t k = 0; k < call->n_links; k++)
        arrays[k] = (gw_scalar_array){gw_ir_source(u->from, call, k),
                                      elements_of(u, gw_ir_operand(u->from, value, k))};
    gw_call_on_scalars(u->to, &call->operation, call->n_links, arrays, elements_of(u, value));
    gw_release(u->to->allocator, arrays);
}

static void unroll_call(const unroller *u, uint32_t value, size_t size) {
    const gw_ir_call *call = gw_ir_call_of(u->from, value);
    const gw_evaluation method = gw_ir_method(u->from, value);
    if (method == GW_BY_PRODUCT) {
        unroll_product(u, value);
        return;
    }
    if (gw_can_fail(method) || method == GW_BY_CALLBACK) {
        unroll_as_call(u, value);
        return;
    }
    uint32_t *to = elements_of(u, value);
    for (size_t i = 0; i < size; i++) to[i] = GW_NONE;
    for (size_t k = 0; k < call->n_links; k++) {
        const gw_source source = gw_ir_source(u->from, call, k);
        const gw_call one = {&call->operation, &source, 1, NULL};
        if (method == GW_BY_REDUCE)
            unroll_reduction(u, value, &one);
        else
            unroll_move(u, value, &one, elements_of(u, gw_ir_operand(u->from, value, k)));
    }
    for (size_t i = 0; i < size; i++)
        if (to[i] == GW_NONE) to[i] = gw_ir_number(u->to, 0);
}

static uint32_t unroll_leaf(const unroller *u, gw_ir_value leaf, size_t i) {
    if (leaf.kind == GW_IR_NUMBER) return gw_ir_number(u->to, leaf.number);
    if (leaf.kind == GW_IR_ROWS) return gw_ir_number(u->to, (double)u->from->rows);
    if (leaf.kind == GW_IR_ARRAY)
        return gw_ir_number(u->to, gw_element(u->from->type, leaf.data, i));
    return gw_ir_append(u->to, (gw_ir_value){.kind = leaf.kind, .offset = leaf.offset + i});
}

void gw_unroll(const gw_ir *ir, gw_ir *scalars) {
    unroller u = {ir, scalars, gw_ir_allocate(ir, ir->count + 1, sizeof(size_t)), NULL};
    if (!u.first) return;
    for (uint32_t value = 0; value < ir->count; value++)
        u.first[value + 1] = u.first[value] + gw_extent_size(gw_ir_extent(ir, value));
    u.elements = gw_ir_allocate(ir, u.first[ir->count], sizeof *u.elements);
    for (uint32_t value = 0; u.elements && value < ir->count && gw_ir_ok(ir); value++) {
        const size_t size = u.first[value + 1] - u.first[value];
        if (ir->values[value].kind == GW_IR_MAP)
            unroll_map(&u, value, size);
        else if (ir->values[value].kind == GW_IR_CALL)
            unroll_call(&u, value, size);
        else
            for (size_t i = 0; i < size; i++)
                elements_of(&u, value)[i] = unroll_leaf(&u, ir->values[value], i);
    }
    for (const gw_ir_result *result = ir->results;
         u.elements && result < ir->results + ir->n_results; result++)
        for (size_t i = 0; i < u.first[result->value + 1] - u.first[result->value]; i++)
            gw_ir_add_result(scalars,
                             (gw_ir_result){elements_of(&u, result->value)[i], result->is_state,
                                            result->port, result->offset + i});
    gw_release(ir->allocator, u.first);
    gw_release(ir->allocator, u.elements);
}
