/* The routines beneath convolution and pooling. In their operation, `step` counts the groups. */
#ifndef GW_GRAPH_WINDOWED_H
#define GW_GRAPH_WINDOWED_H

#include "graph/operation.h"

/* What an operand or a result is to the kernels. Those that are compared come after the others. */
typedef enum {
    GW_AS_WIDE = GW_WIDE,
    GW_AS_NARROW = GW_NARROW,
    GW_AS_KERNEL,
    GW_AS_COMPARED_WIDE,
    GW_AS_COMPARED_NARROW
} gw_window_role;

/* Of source k; of the result if k is the number of sources. */
gw_window_role gw_role_in_window(gw_op op, size_t k);

/* Spatial axis i of the wide side. */
static inline gw_side_axis gw_axis_of_window(const gw_operation *operation, size_t i,
                                             size_t length) {
    const gw_window_axis own = operation->window[i];
    return (gw_side_axis){length, own.taps, own.stride, own.padding, own.dilation};
}

gw_window_job gw_window_job_of(const gw_call *call);
gw_needs gw_windowed_needs(const gw_call *call, gw_type type);
gw_status gw_run_windowed(const gw_call *call, const gw_kernels *kernels,
                          const gw_workers *workers);

/* Whether the windows of a convolution or a mean may pass over some of the input. */
bool gw_windows_may_skip(const gw_operation *operation, gw_extent from, gw_extent to);

/* Whether source k, or the result, still fits the first source when a batch is shorter. */
bool gw_window_follows_batch(gw_op op, size_t k, const gw_extent *shape, const gw_extent *first);

#endif
