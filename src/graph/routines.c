/* The ops that are neither loops nor products: indexing, callbacks, checks and factoring. */
#include <string.h>

#include "base/failure.h"
#include "graph/attention.h"
#include "graph/factoring.h"
#include "graph/random.h"
#include "graph/windowed.h"
#include "kernels/sizes.h"

static gw_status check_indices(const gw_call *call, gw_type type, size_t length,
                               gw_failure *failure) {
    for (size_t k = 1; k < call->n_sources; k += 2) {
        for (size_t i = 0, count = gw_extent_size(*call->sources[k].shape); i < count; i++) {
            const double index = gw_element(type, call->sources[k].data, i);
            if (!isgreaterequal(index, 0) || index >= (double)length ||
                index != (double)(size_t)index)
                return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                                      "%s: index %g is not a whole number from 0 to %zu",
                                      call->operation->label ? call->operation->label
                                                             : gw_ops[call->operation->op].name,
                                      index, length - 1);
        }
    }
    return GW_OK;
}

static void add_entry(const gw_kernels *kernels, const gw_workers *workers, void *to, void *from,
                      size_t size) {
    static const gw_instruction add = {GW_DO_ADD, 2, {0, 1, 0}};
    if (size >= kernels->lanes) {
        gw_view views[] = {{to, {1}}, {from, {1}}, {to, {1}}};
        kernels->loop(&(gw_loop){2, {size, 1}, 2, 1, 0, 3, 1, views, .code = &add}, workers);
        return;
    }
    for (size_t i = 0; i < size; i++)
        gw_set_element(kernels->type, to, i,
                       gw_element(kernels->type, to, i) + gw_element(kernels->type, from, i));
}

/* The indices are good. With the type known, this is a load and a store for each. */
GW_ALWAYS_INLINE void gather_single_elements(const gw_call *call, gw_type type) {
    const void *table = call->sources[0].data, *indices = call->sources[1].data;
    void *result = call->result;
#pragma GCC unroll 4
    for (size_t i = 0, count = gw_extent_size(*call->shape); i < count; i++)
        gw_set_element(type, result, i,
                       gw_element(type, table, (size_t)(int64_t)gw_element(type, indices, i)));
}

/* The sources are pairs of values and indices. A scatter may have one more, to add them onto. */
static gw_status run_indexed(const gw_call *call, const gw_kernels *kernels,
                             const gw_workers *workers, gw_failure *failure) {
    const bool gather = call->operation->op == GW_OP_GATHER;
    const gw_split table = gw_extent_split(gather ? *call->sources[0].shape : *call->shape, 0);
    const size_t bytes = table.inner * gw_type_width(kernels->type);
    const bool is_checked = call->operation->constant != 0; /* by the compiler */
    const gw_status status =
        is_checked ? GW_OK : check_indices(call, kernels->type, table.length, failure);
    if (status != GW_OK) return status;
    if (gather && table.inner == 1) {
        if (kernels->type == GW_FLOAT)
            gather_single_elements(call, GW_FLOAT);
        else
            gather_single_elements(call, GW_DOUBLE);
        return GW_OK;
    }
    const void *onto = call->n_sources % 2 ? call->sources[call->n_sources - 1].data : NULL;
    if (!gather && !onto) memset(call->result, 0, table.length * bytes);
    if (onto && onto != call->result) memcpy(call->result, onto, table.length * bytes);
    for (const gw_source *pair = call->sources; pair + 1 < call->sources + call->n_sources;
         pair += 2) {
        char *result = call->result, *values = pair[0].data;
        for (size_t i = 0, count = gw_extent_size(*pair[1].shape); i < count; i++) {
            const size_t index = (size_t)gw_element(kernels->type, pair[1].data, i);
            if (gather)
                memcpy(result + i * bytes, values + index * bytes, bytes);
            else
                add_entry(kernels, workers, result + index * bytes, values + i * bytes,
                          table.inner);
        }
    }
    return GW_OK;
}

static void run_scalar_callback(const gw_call *call, gw_type type) {
    const gw_custom_op *custom = call->operation->custom;
    gw_loop loop;
    gw_view views[GW_MAX_CUSTOM_OPERANDS];
    gw_loop_over(&loop, call->shape);
    for (size_t k = 0; k < call->n_sources; k++)
        gw_view_of(&views[k], &call->sources[k], loop.rank);
    for (size_t i = 0, size = gw_extent_size(*call->shape); i < size; i++) {
        double x[GW_MAX_CUSTOM_OPERANDS];
        for (size_t k = 0; k < call->n_sources; k++)
            x[k] = gw_element(type, views[k].data, gw_offset_of_point(&loop, &views[k], i));
        gw_set_element(type, call->result, i, custom->scalar(x, custom->data));
    }
}

/* Callbacks work in double, so a float graph's arrays pass through scratch memory. */
static void run_tensor_callback(const gw_call *call, gw_type type, const gw_workers *workers) {
    const bool convert = type == GW_FLOAT;
    double *spare = (double *)workers->shared;
    gw_array x[GW_MAX_CUSTOM_OPERANDS];
    for (size_t k = 0; k < call->n_sources; k++) {
        const gw_source *source = &call->sources[k];
        x[k] = (gw_array){gw_extent_shape(*source->shape), convert ? spare : source->data};
        if (!convert) continue;
        gw_convert(GW_DOUBLE, spare, GW_FLOAT, source->data, gw_extent_size(*source->shape));
        spare += gw_extent_size(*source->shape);
    }
    call->operation->custom->tensor(x, convert ? spare : call->result,
                                    call->operation->custom->data);
    if (convert) gw_convert(GW_FLOAT, call->result, GW_DOUBLE, spare, gw_extent_size(*call->shape));
}

static gw_status check_branch(const gw_call *call, gw_type type, gw_failure *failure) {
    const bool holds = gw_element(type, call->sources[0].data, 0) != 0;
    if (holds != (call->operation->constant != 0))
        return gw_failure_set(failure, GW_ERROR_BRANCH,
                              "branch: %s was %s when the graph was built, and is %s now. Build "
                              "the graph again at this point, or choose with gw_where",
                              call->operation->label, holds ? "false" : "true",
                              holds ? "true" : "false");
    gw_set_element(type, call->result, 0, holds);
    return GW_OK;
}

gw_needs gw_routine_needs(const gw_call *call, gw_type type) {
    const gw_custom_op *custom = call->operation->custom;
    if (call->operation->op == GW_OP_SCATTER) return gw_loop_needs(&(gw_loop){.n_slots = 3});
    if (gw_is_factoring(call->operation->op)) return gw_factoring_needs(call, type);
    if (gw_is_windowed(call->operation->op)) return gw_windowed_needs(call, type);
    if (gw_is_attention(call->operation->op)) return gw_attention_needs(call);
    if (!custom || !custom->tensor || type != GW_FLOAT) return (gw_needs){0};
    size_t total = gw_extent_size(*call->shape);
    for (size_t k = 0; k < call->n_sources; k++) total += gw_extent_size(*call->sources[k].shape);
    return (gw_needs){.shared = gw_round_up(total * sizeof(double), GW_ALIGNMENT)};
}

gw_status gw_run_routine(const gw_call *call, const gw_kernels *kernels, const gw_workers *workers,
                         gw_failure *failure) {
    if (gw_is_factoring(call->operation->op))
        return gw_run_factoring(call, kernels, workers, failure);
    if (gw_is_running(call->operation->op)) return gw_run_running(call, kernels->type);
    if (gw_is_windowed(call->operation->op)) return gw_run_windowed(call, kernels, workers);
    switch (call->operation->op) {
    case GW_OP_GATHER:
    case GW_OP_SCATTER: return run_indexed(call, kernels, workers, failure);
    case GW_OP_ATTENTION:
    case GW_OP_ATTENTION_GRADIENTS: return gw_run_attention(call, kernels, workers), GW_OK;
    case GW_OP_RANDOM_UNIFORM: return gw_run_random(call, kernels), GW_OK;
    case GW_OP_BRANCH: return check_branch(call, kernels->type, failure);
    default:
        if (call->operation->custom->scalar)
            run_scalar_callback(call, kernels->type);
        else
            run_tensor_callback(call, kernels->type, workers);
        return GW_OK;
    }
}
