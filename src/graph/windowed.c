#include "graph/windowed.h"

gw_window_role gw_role_in_window(gw_op op, size_t k) {
    static const gw_window_role roles[][4] = {
        {GW_AS_WIDE, GW_AS_KERNEL, GW_AS_NARROW},                               /* conv */
        {GW_AS_NARROW, GW_AS_KERNEL, GW_AS_WIDE},                               /* conv_transpose */
        {GW_AS_WIDE, GW_AS_NARROW, GW_AS_KERNEL},                               /* conv_kernel */
        {GW_AS_WIDE, GW_AS_NARROW},                                             /* mean_pool */
        {GW_AS_NARROW, GW_AS_WIDE},                                             /* mean_unpool */
        {GW_AS_WIDE, GW_AS_NARROW},                                             /* max_pool */
        {GW_AS_NARROW, GW_AS_COMPARED_WIDE, GW_AS_COMPARED_NARROW, GW_AS_WIDE}, /* max_unpool */
        {GW_AS_WIDE, GW_AS_COMPARED_WIDE, GW_AS_COMPARED_NARROW, GW_AS_NARROW}  /* max_pick */
    };
    return roles[op - GW_OP_CONV][k];
}

static gw_window_form form_of_windowed(gw_op op) {
    if (op == GW_OP_CONV || op == GW_OP_CONV_TRANSPOSE) return GW_CONVOLVE;
    if (op == GW_OP_MEAN_POOL || op == GW_OP_MEAN_UNPOOL) return GW_SHARE_EVENLY;
    if (op == GW_OP_CONV_KERNEL) return GW_CORRELATE;
    return op == GW_OP_MAX_POOL ? GW_TAKE_MAXIMUM : GW_SHARE_AMONG_WINNERS;
}

/* To a pool, every channel of every image is a group of its own. */
static void shape_side(gw_window_job *job, gw_side_id id, const gw_operation *operation,
                       const gw_extent *shape) {
    const bool pools = operation->op >= GW_OP_MEAN_POOL;
    gw_side *side = &job->sides[id];
    job->groups = pools ? shape->dims[0] * shape->dims[1] : operation->step;
    side->channels = pools ? 1 : shape->dims[1] / job->groups;
    for (size_t i = 0; i < GW_WINDOW_AXES; i++) side->axes[i] = (gw_side_axis){1, 1, 1, 0, 1};
    if (!pools) side->axes[0].length = shape->dims[0];
    for (size_t i = 0, n = shape->rank - 2; i < n; i++) {
        gw_side_axis *axis = &side->axes[GW_WINDOW_AXES - n + i];
        if (id == GW_WIDE) *axis = gw_axis_of_window(operation, i, 0);
        axis->length = shape->dims[2 + i];
    }
}

gw_window_job gw_window_job_of(const gw_call *call) {
    const gw_op op = call->operation->op;
    gw_window_job job = {.form = form_of_windowed(op),
                         .to = gw_role_in_window(op, call->n_sources) == GW_AS_WIDE ? GW_WIDE
                                                                                    : GW_NARROW};
    for (size_t k = 0; k <= call->n_sources; k++) {
        const gw_source array = k < call->n_sources
                                    ? call->sources[k]
                                    : (gw_source){call->result, call->shape, NULL, 0};
        const gw_window_role role = gw_role_in_window(op, k);
        if (role == GW_AS_KERNEL) {
            job.kernel = array.data;
        } else if (role > GW_AS_KERNEL) {
            job.sides[role - GW_AS_COMPARED_WIDE].compared = array.data;
        } else {
            job.sides[role].data = array.data;
            shape_side(&job, (gw_side_id)role, call->operation, array.shape);
        }
    }
    return job;
}

gw_needs gw_windowed_needs(const gw_call *call, gw_type type) {
    const gw_window_job job = gw_window_job_of(call);
    return gw_window_needs(&job, type);
}

gw_status gw_run_windowed(const gw_call *call, const gw_kernels *kernels,
                          const gw_workers *workers) {
    const gw_window_job job = gw_window_job_of(call);
    kernels->windows(&job, workers);
    return GW_OK;
}

bool gw_windows_may_skip(const gw_operation *operation, gw_extent from, gw_extent to) {
    if (operation->op != GW_OP_CONV && operation->op != GW_OP_MEAN_POOL) return false;
    for (size_t i = 2; i < from.rank; i++) {
        const gw_side_axis axis = gw_axis_of_window(operation, i - 2, from.dims[i]);
        if (gw_span_of(axis, to.dims[i]) < axis.padding + axis.length ||
            axis.stride > (axis.dilation == 1 ? axis.taps : 1) || to.dims[i] < axis.dilation)
            return true;
    }
    return false;
}

bool gw_window_follows_batch(gw_op op, size_t k, const gw_extent *shape, const gw_extent *first) {
    if (gw_role_in_window(op, k) == GW_AS_KERNEL) return shape->batch == 0;
    return shape->batch <= 1 && shape->dims[0] == first->dims[0];
}
