#include "graph/operation.h"

#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "graph/recipe.h"

typedef struct {
    const gw_kernels *kernels;
    const gw_workers *workers;
} call_engine;

static char *element_address(const call_engine *engine, void *array, size_t i) {
    return (char *)array + i * gw_type_width(engine->kernels->type);
}

static void run_recipe(const gw_call *call, const call_engine *engine) {
    gw_recipe recipe;
    gw_recipe_of(call->operation->op, call->operation->constant, &recipe);
    const size_t n_inputs = call->n_sources + recipe.n_numbers;
    gw_view views[GW_RECIPE_STEPS + 1];
    uint32_t slots[GW_RECIPE_SLOTS] = {0};
    for (size_t k = 0; k <= call->n_sources; k++) {
        const bool is_result = k == call->n_sources;
        gw_view *view = &views[is_result ? n_inputs : k];
        view->data = is_result ? call->result : call->sources[k].data;
        gw_extent_strides(is_result ? call->operation->shape : call->sources[k].shape,
                          view->strides);
        if (!is_result) slots[k] = (uint32_t)k;
    }
    gw_one_element numbers[GW_LENGTH(recipe.numbers)];
    for (size_t i = 0; i < recipe.n_numbers; i++) {
        gw_set_element(engine->kernels->type, &numbers[i], 0, recipe.numbers[i]);
        views[call->n_sources + i] = (gw_view){.data = &numbers[i]};
        slots[GW_RECIPE_NUMBERS + i] = (uint32_t)(call->n_sources + i);
    }
    for (size_t i = 0; i < recipe.n_steps; i++) {
        gw_instruction *step = &recipe.steps[i];
        for (size_t k = 0; k < 3; k++) step->in[k] = slots[step->in[k]];
        step->out = slots[GW_RECIPE_STEPS + i] = (uint32_t)(n_inputs + recipe.n_steps - 1 - i);
    }
    gw_map map = {{0}, n_inputs, 1, n_inputs + recipe.n_steps, recipe.n_steps, views, recipe.steps};
    gw_extent_dims(call->operation->shape, map.dims);
    gw_map_collapse(&map);
    engine->kernels->map(&map, engine->workers);
}

/* to ← from, or to ← to + from. */
static void move_elements(const call_engine *engine, const size_t dims[GW_MAX_RANK], gw_view to,
                          gw_view from, bool add) {
    gw_view views[] = {from, to, to};
    const gw_instruction step = {add ? GW_DO_ADD : GW_DO_COPY, add ? 2 : 1, {0, add, 0}};
    gw_map map = {{dims[0], dims[1], dims[2], dims[3]}, step.out, 1, step.out + 1, 1, views, &step};
    gw_map_collapse(&map);
    engine->kernels->map(&map, engine->workers);
}

void gw_swapped_strides(gw_extent operand, size_t strides[GW_MAX_RANK]) {
    gw_extent_strides(operand, strides);
    const size_t last = strides[3];
    strides[3] = strides[2];
    strides[2] = last;
}

static void run_swap(const gw_call *call, const call_engine *engine) {
    gw_view to = {.data = call->result}, from = {.data = call->sources[0].data};
    size_t dims[GW_MAX_RANK];
    gw_extent_dims(call->operation->shape, dims);
    gw_extent_strides(call->operation->shape, to.strides);
    gw_swapped_strides(call->sources[0].shape, from.strides);
    move_elements(engine, dims, to, from, false);
}

gw_runs gw_plan_runs(const gw_call *call, size_t k) {
    const gw_operation *operation = call->operation;
    const gw_source *source = &call->sources[k];
    const bool cut = gw_ops[operation->op].method == GW_BY_CUT;
    const gw_split split = gw_extent_split(cut ? source->shape : operation->shape, operation->axis);
    return (gw_runs){
        split.outer, gw_extent_size(cut ? operation->shape : source->shape) / split.outer,
        (cut ? operation->begin : source->begin) * split.inner, split.length * split.inner};
}

static void clear_result(const gw_call *call, const call_engine *engine) {
    memset(call->result, 0,
           gw_extent_size(call->operation->shape) * gw_type_width(engine->kernels->type));
}

static void run_cut_or_place(const gw_call *call, const call_engine *engine) {
    const bool cut = gw_ops[call->operation->op].method == GW_BY_CUT;
    const bool add = call->operation->op == GW_OP_PAD;
    if (add) clear_result(call, engine);
    for (size_t k = 0; k < call->n_sources; k++) {
        const gw_runs runs = gw_plan_runs(call, k);
        void *source = call->sources[k].data;
        const gw_view part = {cut ? call->result : source, {0, 0, runs.length, 1}};
        const gw_view whole = {element_address(engine, cut ? source : call->result, runs.first),
                               {0, 0, runs.stride, 1}};
        move_elements(engine, (size_t[]){1, 1, runs.runs, runs.length}, cut ? part : whole,
                      cut ? whole : part, add);
    }
}

static gw_status run_indexed(const gw_call *call, const call_engine *engine, gw_failure *failure) {
    const gw_type type = engine->kernels->type;
    const bool gather = call->operation->op == GW_OP_GATHER;
    const gw_split table =
        gw_extent_split(gather ? call->sources[0].shape : call->operation->shape, 0);
    if (!gather) clear_result(call, engine);
    for (const gw_source *pair = call->sources; pair < call->sources + call->n_sources; pair += 2) {
        for (size_t i = 0, count = gw_extent_size(pair[1].shape); i < count; i++) {
            const double index = gw_element(type, pair[1].data, i);
            if (!(index >= 0 && index < (double)table.length && index == floor(index))) {
                for (size_t j = gw_extent_size(call->operation->shape); j-- > 0;)
                    gw_set_element(type, call->result, j, NAN);
                return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                                      "%s: index %g is not a whole number from 0 to %zu",
                                      gw_ops[call->operation->op].name, index, table.length - 1);
            }
            char *to =
                element_address(engine, call->result, (gather ? i : (size_t)index) * table.inner);
            char *from =
                element_address(engine, pair[0].data, (gather ? (size_t)index : i) * table.inner);
            if (gather)
                gw_convert(type, to, type, from, table.inner);
            else
                move_elements(engine, (size_t[]){1, 1, 1, table.inner}, (gw_view){to, {0, 0, 0, 1}},
                              (gw_view){from, {0, 0, 0, 1}}, true);
        }
    }
    return GW_OK;
}

static void run_scalar_callback(const gw_call *call, gw_type type) {
    const gw_custom_op *custom = call->operation->custom;
    size_t dims[GW_MAX_RANK], strides[GW_MAX_CUSTOM_OPERANDS][GW_MAX_RANK];
    gw_extent_dims(call->operation->shape, dims);
    for (size_t k = 0; k < call->n_sources; k++)
        gw_extent_strides(call->sources[k].shape, strides[k]);
    for (size_t i = 0, size = gw_extent_size(call->operation->shape); i < size; i++) {
        double x[GW_MAX_CUSTOM_OPERANDS];
        for (size_t k = 0; k < call->n_sources; k++)
            x[k] = gw_element(type, call->sources[k].data, gw_strided_offset(dims, strides[k], i));
        gw_set_element(type, call->result, i, custom->scalar(x, custom->data));
    }
}

/* Callbacks work in double, so a float graph's arrays pass through scratch memory. */
static void run_tensor_callback(const gw_call *call, const call_engine *engine) {
    const bool convert = engine->kernels->type == GW_FLOAT;
    double *spare = (double *)engine->workers->shared;
    gw_array x[GW_MAX_CUSTOM_OPERANDS];
    for (size_t k = 0; k < call->n_sources; k++) {
        const gw_source *source = &call->sources[k];
        x[k] = (gw_array){gw_extent_shape(source->shape), convert ? spare : source->data};
        if (!convert) continue;
        gw_convert(GW_DOUBLE, spare, GW_FLOAT, source->data, gw_extent_size(source->shape));
        spare += gw_extent_size(source->shape);
    }
    call->operation->custom->tensor(x, convert ? spare : call->result,
                                    call->operation->custom->data);
    if (convert)
        gw_convert(GW_FLOAT, call->result, GW_DOUBLE, spare,
                   gw_extent_size(call->operation->shape));
}

/* The factor as a (rows, cols) matrix. A vector lies along k, but in an outer product across. */
static gw_factor factor_of(const gw_source *source, bool vector_is_row, size_t *rows,
                           size_t *cols) {
    size_t dims[GW_MAX_RANK];
    gw_extent_dims(source->shape, dims);
    const bool swap = source->shape.rank == 1 ? !vector_is_row : source->transposed;
    *rows = dims[swap ? 3 : 2];
    *cols = dims[swap ? 2 : 3];
    if (*cols == 1) return (gw_factor){source->data, 1, 1};
    return swap && *rows > 1 ? (gw_factor){source->data, 1, *rows}
                             : (gw_factor){source->data, *cols, 1};
}

gw_product_plan gw_plan_product(const gw_call *call) {
    const bool outer = call->operation->op == GW_OP_OUTER;
    gw_product p = {.c = call->result};
    p.a = factor_of(&call->sources[0], !outer, &p.m, &p.k);
    p.b = factor_of(&call->sources[1], outer, &p.k, &p.n);
    const size_t stacked = gw_extent_size(call->operation->shape) / (p.m * p.n);
    if (p.n > 1) return (gw_product_plan){p, stacked, false};
    const gw_factor row = {p.b.data, p.k, 1};
    const gw_factor columns = {p.a.data, p.a.col, p.m == 1 ? p.k : p.a.row};
    return (gw_product_plan){{1, p.m, p.k, row, columns, .c = p.c}, stacked, true};
}

static void run_products(const gw_call *call, const call_engine *engine) {
    gw_product_plan plan = gw_plan_product(call);
    gw_product *p = &plan.product;
    const size_t width = gw_type_width(engine->kernels->type);
    for (size_t i = 0; i < plan.stacked; i++) {
        engine->kernels->product(p, engine->workers);
        p->a.data = (const char *)p->a.data + p->m * p->k * width;
        p->b.data = (const char *)p->b.data + p->k * p->n * width;
        p->c = (char *)p->c + p->m * p->n * width;
    }
}

gw_reduction gw_plan_reduction(const gw_call *call) {
    const gw_split split = gw_extent_split(call->sources[0].shape, call->operation->axis);
    return (gw_reduction){call->operation->op == GW_OP_MAX_AXIS ? GW_DO_MAX : GW_DO_ADD,
                          split.outer,
                          split.length,
                          split.inner,
                          call->sources[0].data,
                          call->result};
}

gw_needs gw_call_needs(const gw_call *call, gw_type type) {
    const gw_evaluation method = gw_ops[call->operation->op].method;
    const size_t size = gw_extent_size(call->operation->shape);
    if (method == GW_BY_PRODUCT) {
        const gw_product_plan plan = gw_plan_product(call);
        return gw_product_needs(&plan.product, type);
    }
    if (method == GW_BY_CALLBACK && call->operation->custom->tensor && type == GW_FLOAT) {
        size_t total = size;
        for (size_t k = 0; k < call->n_sources; k++)
            total += gw_extent_size(call->sources[k].shape);
        return (gw_needs){.shared = gw_round_up(total * sizeof(double), GW_ALIGNMENT)};
    }
    /* The map that needs most, of those that a recipe or a move can make. */
    return gw_map_needs(&(gw_map){{1, 1, 1, size}, .n_slots = 16, .n_code = 1});
}

gw_status gw_call_run(const gw_call *call, const gw_kernels *kernels, const gw_workers *workers,
                      gw_failure *failure) {
    const call_engine engine = {kernels, workers};
    switch (gw_ops[call->operation->op].method) {
    case GW_BY_MAP: run_recipe(call, &engine); break;
    case GW_BY_PRODUCT: run_products(call, &engine); break;
    case GW_BY_SWAP: run_swap(call, &engine); break;
    case GW_BY_PLACE:
    case GW_BY_CUT: run_cut_or_place(call, &engine); break;
    case GW_BY_GATHER:
    case GW_BY_SCATTER: return run_indexed(call, &engine, failure);
    case GW_BY_REDUCE: {
        const gw_reduction reduction = gw_plan_reduction(call);
        kernels->reduce(&reduction);
        break;
    }
    case GW_BY_CHECK: {
        const bool holds = gw_element(kernels->type, call->sources[0].data, 0) != 0;
        gw_set_element(kernels->type, call->result, 0, holds);
        if (holds == (call->operation->constant != 0)) break;
        return gw_failure_set(failure, GW_ERROR_BRANCH,
                              "branch: %s was %s when the graph was built, and is %s now. Build "
                              "the graph again at this point, or choose with gw_where",
                              call->operation->label, holds ? "false" : "true",
                              holds ? "true" : "false");
    }
    case GW_BY_CALLBACK:
        if (call->operation->custom->scalar)
            run_scalar_callback(call, kernels->type);
        else
            run_tensor_callback(call, &engine);
        break;
    default:
        gw_convert(kernels->type, call->result, kernels->type, call->sources[0].data,
                   gw_extent_size(call->operation->shape));
    }
    return GW_OK;
}
