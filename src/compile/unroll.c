/* Runs the tensor steps on scalar values in place of numbers, where a kernel's start would cost
 * more than its work. Like scalars are made one after another, which is the order that the lanes
 * pass looks for. */
#include <string.h>

#include "compile/bind.h"

enum {
    /* Scalar operations that cost about as much as starting one tensor operation. */
    NATIVE_WORK_PER_VALUE = 600,
    INTERPRETED_WORK_PER_VALUE = 8,
    MOST_UNROLLED_WORK = 1 << 18,
    MOST_PARTIAL_SUMS = 16,
    PARTIAL_SUM_BYTES = 256 /* of all results together; more would not stay in registers */
};

bool gw_unrolling_pays(const gw_ir *ir, bool native) {
    double work = 0, scalars = 0, started = 0;
    for (uint32_t value = 0; value < ir->count; value++) {
        const gw_evaluation method = gw_ir_method(ir, value);
        const double size =
            ir->values[value].shape ? (double)gw_extent_size(gw_ir_extent(ir, value)) : 1;
        started += method != GW_BY_LEAF && method != GW_BY_VIEW;
        const gw_extent first =
            gw_ir_extent(ir, gw_ir_call_of(ir, value) ? gw_ir_operand(ir, value, 0) : value);
        if (method == GW_BY_PRODUCT)
            work +=
                size *
                (double)(gw_ir_is_call(ir, value, GW_OP_OUTER) ? 1 : first.dims[first.rank - 1]);
        else if (method == GW_BY_REDUCE)
            work += (double)gw_extent_size(first) / 4;
        else if (size == 1)
            scalars++;
        else
            work += method == GW_BY_MAP ? size : size / 4;
    }
    return work <= started * (native ? NATIVE_WORK_PER_VALUE : INTERPRETED_WORK_PER_VALUE) &&
           work <= MOST_UNROLLED_WORK + 4 * scalars;
}

typedef struct {
    const gw_binding *binding;
    gw_ir *to;
    size_t *first; /* of each owner's elements */
    uint32_t *elements;
} unroller;

/* NULL for an operand that is absent. */
static uint32_t *elements_of(const unroller *u, const gw_step *step, size_t i) {
    const gw_tensor_plan *plan = &u->binding->plan->tensors;
    const uint32_t array = plan->operands[step->first_operand + i];
    if (array == GW_NONE) return NULL;
    return u->elements + u->first[plan->arrays[array].owner] +
           u->binding->arrays[array].layout.offset;
}

static uint32_t unrolled_op(const unroller *u, gw_primitive primitive, uint32_t a, uint32_t b,
                            uint32_t c) {
    return gw_ir_map(u->to, primitive, 0, a, b, c);
}

/* A reduction of `length` terms for each of `count` results: a[i] · b[i], or a[i] alone. */
typedef struct {
    gw_primitive reduction;
    size_t count, length;
    const uint32_t *a, *b;
    size_t a_next, a_step, b_next, b_step;
} unrolled_reduction;

static uint32_t reduce_in(const unroller *u, gw_primitive reduction, uint32_t total,
                          uint32_t term) {
    const uint32_t reduced = unrolled_op(u, reduction, total, term, 0);
    return reduction == GW_DO_ADD || reduction == GW_DO_MUL
               ? reduced
               : unrolled_op(u, GW_DO_WHERE, unrolled_op(u, GW_DO_EQUAL, total, total, 0), reduced,
                             total);
}

static void add_term(const unroller *u, const unrolled_reduction *f, size_t result, size_t i,
                     bool first, uint32_t *total) {
    const uint32_t a = f->a[result * f->a_next + i * f->a_step];
    if (!f->b)
        *total = first ? a : reduce_in(u, f->reduction, *total, a);
    else
        *total = unrolled_op(u, first ? GW_DO_MUL : GW_DO_FMA, a,
                             f->b[result * f->b_next + i * f->b_step], first ? a : *total);
}

/* Reduces in `ways` partial sums, which shorten the chain. They are made side by side with what is
 * adjacent in memory: the results, or else the terms. The totals end up `ways` apart. */
static void reduce_in_ways(const unroller *u, const unrolled_reduction *f, bool across_results,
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
            *sum = reduce_in(u, f->reduction, sum[0], sum[half]);
        }
    }
}

/* Terms that lie side by side are taken in runs of a power of two, so that all partial sums of a
 * run are alike and fill whole vectors. */
static void unroll_reduction(const unroller *u, const unrolled_reduction *f, uint32_t *results) {
    const bool across_results = f->count > 1 && (f->b ? f->b_next : f->a_next) == 1;
    uint32_t *partial = gw_ir_allocate(u->to, f->count * MOST_PARTIAL_SUMS, sizeof *partial);
    /* Summing the lanes of many short rows would cost more than their scalar work. */
    const bool stays_scalar = f->count >= 8 && f->length < MOST_PARTIAL_SUMS;
    const size_t most_ways =
        across_results ? gw_smaller(PARTIAL_SUM_BYTES / gw_type_width(u->to->type) / f->count, 4)
        : stays_scalar ? 1
                       : MOST_PARTIAL_SUMS;
    unrolled_reduction run = *f;
    for (size_t done = 0; partial && done < f->length; done += run.length) {
        const size_t left = f->length - done;
        size_t ways = 1;
        while (ways * (across_results ? 4 : 2) <= left && 2 * ways <= most_ways) ways *= 2;
        run.length = across_results ? left : left - left % ways;
        run.a = f->a + done * f->a_step;
        run.b = f->b ? f->b + done * f->b_step : NULL;
        reduce_in_ways(u, &run, across_results, ways, partial);
        for (size_t i = 0; i < f->count; i++)
            results[i] = done ? reduce_in(u, f->reduction, results[i], partial[i * ways])
                              : partial[i * ways];
    }
    gw_release(u->to->allocator, partial);
}

/* Each row of the sums, with its scale and addend. */
static void unroll_product(const unroller *u, const gw_step *step, const gw_product *p,
                           uint32_t *sums) {
    const gw_loop *loop = &p->loop;
    const gw_view *views = gw_product_views(p);
    const size_t a = p->swapped, b = !p->swapped, n = loop->dims[0];
    const uint32_t *scale = elements_of(u, step, GW_SCALE),
                   *addend = elements_of(u, step, GW_ADDEND);
    /* An outer product scales its row once, and each element is then one operation. */
    if (p->k == 1 && scale && addend) {
        for (size_t i = 0, size = gw_loop_points(loop); i < size; i++) {
            const uint32_t row = elements_of(u, step, b)[gw_offset_of_point(loop, &views[b], i)];
            sums[i] = unrolled_op(u, p->subtract ? GW_DO_FNMA : GW_DO_FMA,
                                  elements_of(u, step, a)[gw_offset_of_point(loop, &views[a], i)],
                                  unrolled_op(u, GW_DO_MUL, *scale, row, 0),
                                  addend[gw_offset_of_point(loop, &views[GW_ADDEND], i)]);
        }
        return;
    }
    for (size_t row = 0, size = gw_loop_points(loop); row < size; row += n)
        unroll_reduction(u,
                         &(unrolled_reduction){
                             GW_DO_ADD, n, p->k,
                             elements_of(u, step, a) + gw_offset_of_point(loop, &views[a], row),
                             elements_of(u, step, b) + gw_offset_of_point(loop, &views[b], row), 0,
                             p->k_strides[a], views[b].strides[0], p->k_strides[b]},
                         sums + row);
    for (size_t i = 0, size = gw_loop_points(loop); addend && i < size; i++) {
        const uint32_t term = addend[gw_offset_of_point(loop, &views[GW_ADDEND], i)];
        sums[i] = scale
                      ? unrolled_op(u, p->subtract ? GW_DO_FNMA : GW_DO_FMA, *scale, sums[i], term)
                      : unrolled_op(u, p->subtract ? GW_DO_SUB : GW_DO_ADD, term, sums[i], 0);
    }
}

/* The axes are not arranged, so the reduced ones are neighbours. */
static void unroll_reductions(const unroller *u, const gw_step *step, const gw_loop *loop,
                              const uint32_t *slots) {
    const size_t size = gw_loop_points(loop);
    size_t inner = 1, length = 1;
    for (size_t axis = 0; axis < loop->rank; axis++) {
        if (gw_is_reduced(loop, axis))
            length *= loop->dims[axis];
        else if (length == 1)
            inner *= loop->dims[axis];
    }
    for (size_t f = 0; f < loop->n_reductions; f++)
        for (size_t at = 0, result = 0; at < size; at += length * inner, result += inner)
            unroll_reduction(u,
                             &(unrolled_reduction){loop->reductions[f].primitive, inner, length,
                                                   slots + loop->reductions[f].slot * size + at,
                                                   NULL, 1, inner, 0, 0},
                             elements_of(u, step, gw_operand_count(step) - loop->n_reductions + f) +
                                 result);
}

static void unroll_loop(const unroller *u, const gw_step *step, const gw_product *bound) {
    const gw_loop *loop = &bound->loop;
    const size_t size = gw_loop_points(loop),
                 first_written = gw_first_written(step) - step->n_sources;
    uint32_t *slots = gw_ir_allocate(u->to, loop->n_slots, size * sizeof *slots);
    if (!slots) return;
    if (step->n_sources) unroll_product(u, step, bound, slots);
    for (size_t v = step->n_sources > 0; v < loop->n_inputs; v++) {
        const uint32_t *from = elements_of(u, step, step->n_sources + v);
        for (size_t i = 0; i < size; i++)
            slots[v * size + i] = from[gw_offset_of_point(loop, &loop->views[v], i)];
    }
    for (size_t c = 0; c < loop->n_code; c++) {
        const gw_instruction *next = &loop->code[c];
        for (uint32_t *point = slots; point < slots + size; point++)
            point[next->out * size] =
                next->primitive == GW_DO_COPY
                    ? point[next->in[0] * size]
                    : unrolled_op(u, next->primitive, point[next->in[0] * size],
                                  point[next->in[1] * size], point[next->in[2] * size]);
    }
    for (size_t v = first_written; v < loop->n_inputs + loop->n_outputs; v++) {
        uint32_t *to = elements_of(u, step, step->n_sources + v);
        for (size_t i = 0; i < size; i++)
            to[gw_offset_of_point(loop, &loop->views[v], i)] = slots[v * size + i];
    }
    if (loop->n_reductions) unroll_reductions(u, step, loop, slots);
    gw_release(u->to->allocator, slots);
}

static void unroll_routine(const unroller *u, const gw_step *step) {
    const gw_tensor_plan *plan = &u->binding->plan->tensors;
    gw_scalar_array *arrays = gw_ir_allocate(u->to, step->n_sources, sizeof *arrays);
    if (!arrays) return;
    for (size_t k = 0; k < step->n_sources; k++)
        arrays[k] = (gw_scalar_array){plan->arrays[plan->operands[step->first_operand + k]].shape,
                                      elements_of(u, step, k)};
    gw_call_on_scalars(u->to, &step->operation, step->shape, step->n_sources, arrays,
                       elements_of(u, step, step->n_sources));
    gw_release(u->to->allocator, arrays);
}

static uint32_t unroll_leaf(const unroller *u, gw_ir_value leaf, size_t i) {
    if (leaf.kind == GW_IR_NUMBER || leaf.kind == GW_IR_ROWS)
        return gw_ir_number(u->to, leaf.number);
    if (leaf.kind == GW_IR_ARRAY) return gw_ir_number(u->to, gw_element(u->to->type, leaf.data, i));
    return gw_ir_append(u->to, (gw_ir_value){.kind = leaf.kind, .offset = leaf.offset + i});
}

/* The arrays of the results are the last ones that have a place, in the results' order. */
static void list_unrolled_results(const gw_ir *ir, const unroller *u) {
    const gw_tensor_plan *plan = &u->binding->plan->tensors;
    size_t a = plan->n_arrays;
    for (size_t found = 0; found < ir->n_results;)
        found += plan->arrays[--a].place.region != GW_IN_NOTHING;
    for (const gw_ir_result *result = ir->results; result < ir->results + ir->n_results;
         result++, a++) {
        while (plan->arrays[a].place.region == GW_IN_NOTHING) a++;
        for (size_t i = 0; i < u->first[a + 1] - u->first[a]; i++)
            gw_ir_add_result(u->to, (gw_ir_result){u->elements[u->first[a] + i], result->is_state,
                                                   result->port, result->offset + i});
    }
}

void gw_unroll(const gw_ir *ir, const gw_binding *binding, gw_ir *scalars) {
    const gw_tensor_plan *plan = &binding->plan->tensors;
    unroller u = {binding, scalars, gw_ir_allocate(ir, plan->n_arrays + 1, sizeof(size_t)), NULL};
    if (!u.first) return;
    for (size_t a = 0; a < plan->n_arrays; a++)
        u.first[a + 1] =
            u.first[a] + (plan->arrays[a].owner == a ? gw_extent_size(plan->arrays[a].shape) : 0);
    u.elements = gw_ir_allocate(ir, u.first[plan->n_arrays], sizeof *u.elements);
    for (size_t a = 0, next = 0; u.elements && a < plan->n_arrays; a++) {
        const uint32_t value = plan->arrays[a].value;
        if (value == GW_NONE || value < next) continue; /* the results repeat earlier values */
        next = value + 1;
        for (size_t i = 0; gw_ir_method(ir, value) == GW_BY_LEAF && i < u.first[a + 1] - u.first[a];
             i++)
            u.elements[u.first[a] + i] = unroll_leaf(&u, ir->values[value], i);
    }
    for (size_t s = 0; u.elements && s < plan->n_steps && gw_ir_ok(ir); s++) {
        const gw_step *step = &plan->steps[s];
        if (gw_is_product(step)) gw_arrange_step(binding, s);
        if (gw_is_routine(step))
            unroll_routine(&u, step);
        else
            unroll_loop(&u, step, &binding->steps[s]);
    }
    if (u.elements && gw_ir_ok(ir)) list_unrolled_results(ir, &u);
    gw_release(ir->allocator, u.first);
    gw_release(ir->allocator, u.elements);
}
