#include "compile/bind.h"

#include "graph/factoring.h"
#include "graph/windowed.h"

size_t gw_binding_bytes(const gw_plan *plan) {
    return plan->tensors.n_arrays * sizeof(gw_bound_array) +
           plan->tensors.n_steps * sizeof(gw_product) + plan->tensors.n_operands * sizeof(gw_view);
}

gw_binding gw_binding_in(const gw_plan *plan, char *memory) {
    gw_binding binding = {plan, SIZE_MAX, .arrays = (gw_bound_array *)memory};
    binding.steps = (gw_product *)(binding.arrays + plan->tensors.n_arrays);
    binding.views = (gw_view *)(binding.steps + plan->tensors.n_steps);
    return binding;
}

static gw_extent bound_shape(const gw_binding *binding, gw_extent shape) {
    for (size_t axis = 0; shape.batch && axis < shape.rank; axis++)
        if (gw_is_batch_axis(shape, axis))
            shape.dims[axis] = gw_scaled_length(binding->plan, shape.dims[axis], binding->rows);
    return shape;
}

static bool view_follows_batch(const gw_operation *view, gw_extent from, gw_extent to) {
    switch (view->op) {
    case GW_OP_RESHAPE: return gw_extent_size(from) == gw_extent_size(to);
    case GW_OP_BROADCAST: return gw_extent_covers(to, from);
    case GW_OP_AT:
        return !gw_is_batch_axis(from, view->axis) &&
               gw_extent_equal(gw_extent_without(from, view->axis), to);
    case GW_OP_SLICE:
        return !gw_is_batch_axis(from, view->axis) && !gw_is_batch_axis(to, view->axis) &&
               gw_extent_equal(gw_extent_without(from, view->axis),
                               gw_extent_without(to, view->axis));
    default: return true;
    }
}

static const char *bind_array(const gw_binding *binding, size_t i) {
    const gw_plan_array *array = &binding->plan->tensors.arrays[i];
    gw_bound_array *bound = &binding->arrays[i];
    bound->shape = bound_shape(binding, array->shape);
    if (array->owner != i) {
        const gw_bound_array *viewed = &binding->arrays[array->viewed];
        bound->layout = viewed->layout;
        const bool follows =
            gw_view_layout(&array->view, &viewed->shape, &bound->shape, &bound->layout) &&
            view_follows_batch(&array->view, viewed->shape, bound->shape);
        return follows ? NULL : array->view.label ? array->view.label : gw_ops[array->view.op].name;
    }
    bound->layout = gw_dense_layout(&bound->shape);
    if (array->place.region == GW_IN_ROW_COUNT)
        gw_set_element(binding->plan->kernels->type, &bound->row_count, 0,
                       (double)gw_scaled_length(binding->plan, array->place.at, binding->rows));
    return NULL;
}

static gw_source bound_source(const gw_binding *binding, size_t operand) {
    static const gw_extent scalar;
    const uint32_t array = binding->plan->tensors.operands[operand];
    void *data = binding->views[operand].data;
    if (array == GW_NONE) return (gw_source){data, &scalar, NULL, 0};
    return (gw_source){data, &binding->arrays[array].shape, binding->arrays[array].layout.strides,
                       0};
}

static bool routine_follows_batch(const gw_binding *binding, const gw_step *step, gw_extent shape) {
    const gw_op op = step->operation.op;
    const gw_extent *first = bound_source(binding, step->first_operand).shape;
    bool follows = true;
    for (size_t k = 0; k < step->n_sources; k++) {
        const gw_source source = bound_source(binding, step->first_operand + k);
        follows &= gw_is_dense(source.shape, source.strides);
        follows &= gw_keeps_matrix_size(&step->operation, k, source.shape);
        if (step->operation.custom && step->operation.custom->scalar)
            follows &= gw_extent_covers(shape, *source.shape);
        if (gw_is_windowed(op))
            follows &= gw_window_follows_batch(op, k, source.shape, first) &&
                       gw_window_follows_batch(op, step->n_sources, &shape, first);
        if (gw_is_running(op)) follows &= gw_extent_equal(shape, *source.shape);
        if (op == GW_OP_SCATTER && k % 2)
            follows &= gw_extent_size(*bound_source(binding, step->first_operand + k - 1).shape) ==
                       gw_extent_size(*source.shape) * gw_extent_split(shape, 0).inner;
    }
    return follows;
}

const char *gw_bind_step(const gw_binding *binding, size_t s) {
    const gw_tensor_plan *plan = &binding->plan->tensors;
    const gw_step *step = &plan->steps[s];
    const gw_extent shape = bound_shape(binding, step->shape);
    gw_product *bound = &binding->steps[s];
    gw_view *views = binding->views + step->first_operand;
    *bound = (gw_product){{0,
                           {0},
                           step->n_inputs,
                           step->n_outputs,
                           step->n_reductions,
                           step->n_slots,
                           step->n_code,
                           views + step->n_sources,
                           step->n_code ? plan->code + step->first_code : NULL,
                           step->n_reductions ? plan->reductions + step->first_reduction : NULL,
                           false,
                           step->has_passes ? plan->passes + step->first_code : NULL},
                          .subtract = step->subtract};
    gw_loop_over(&bound->loop, &shape);
    if (gw_is_routine(step))
        return routine_follows_batch(binding, step, shape) ? NULL : gw_ops[step->operation.op].name;
    const char *culprit = NULL;
    if (step->n_sources) {
        const gw_source factors[] = {bound_source(binding, step->first_operand),
                                     bound_source(binding, step->first_operand + 1)};
        bool fits = gw_set_factors(bound, step->operation.op, factors);
        for (size_t k = 0; k < 2; k++)
            fits &= gw_reads_strides(step->operation.op, factors[k].shape, factors[k].strides);
        if (!fits) culprit = gw_ops[step->operation.op].name;
    }
    for (size_t i = step->n_sources ? GW_ADDEND : 0; i < gw_operand_count(step); i++) {
        const gw_source source = bound_source(binding, step->first_operand + i);
        gw_view_of(&views[i], &source, shape.rank);
        if (culprit || gw_extent_covers(shape, *source.shape)) continue;
        culprit = step->n_sources && i < step->n_sources ? "add" : gw_ops[step->operation.op].name;
        for (const gw_instruction *next = bound->loop.code + step->n_code;
             step->n_code && next-- > bound->loop.code;)
            for (size_t k = 0; k < 3; k++)
                if (next->in[k] == i - step->n_sources)
                    culprit = gw_primitives[next->primitive].name;
    }
    return culprit;
}

const char *gw_bind(gw_binding *binding, size_t rows) {
    const gw_plan *plan = binding->plan;
    const char *culprit = plan->fixed_rows;
    binding->rows = rows;
    for (size_t i = 0; i < plan->tensors.n_arrays + plan->tensors.n_steps; i++) {
        const char *found = i < plan->tensors.n_arrays
                                ? bind_array(binding, i)
                                : gw_bind_step(binding, i - plan->tensors.n_arrays);
        if (!culprit) culprit = found;
    }
    return rows == plan->rows ? NULL : culprit;
}

void gw_arrange_step(const gw_binding *binding, size_t s) {
    const gw_step *step = &binding->plan->tensors.steps[s];
    if (gw_is_product(step))
        gw_arrange_product(&binding->steps[s]);
    else if (!step->n_sources)
        gw_arrange_loop(&binding->steps[s].loop);
}

size_t gw_stride_along(const gw_binding *binding, size_t s, size_t i, size_t axis) {
    if (axis == GW_ALONG_K) return i < 2 ? binding->steps[s].k_strides[i] : 0;
    return binding->views[binding->plan->tensors.steps[s].first_operand + i].strides[axis];
}

void gw_bind_band(const gw_binding *binding, size_t s, size_t first,
                  void (*each)(void *context, size_t operand, size_t stride), void *context) {
    const gw_tensor_plan *plan = &binding->plan->tensors;
    const gw_step *step = &plan->steps[s];
    gw_product *bound = &binding->steps[s];
    gw_bind_step(binding, s);
    for (size_t i = 0; each && i < gw_operand_count(step); i++) {
        const uint32_t owner = gw_owner_of_operand(plan, step, i);
        const bool moves = owner != GW_NONE && !plan->arrays[owner].band_rows;
        each(context, step->first_operand + i,
             moves ? gw_stride_along(binding, s, i, step->band_axis) : 0);
    }
    size_t *length = gw_band_length(binding, s);
    *length = gw_smaller(*length - first, step->band_rows);
    /* What is summed over the rows goes on from the bands before. */
    if (first > 0 && step->band_axis == GW_ALONG_K)
        gw_product_views(bound)[GW_ADDEND] = bound->loop.views[0];
    bound->loop.continues = first > 0 && (step->band_axis == GW_ALONG_K ||
                                          gw_is_reduced(&bound->loop, step->band_axis));
    gw_arrange_step(binding, s);
}
