/* How the kernels go about a job on sliding windows. No choice depends on the threads. */
#ifndef GW_KERNELS_WINDOW_PLAN_H
#define GW_KERNELS_WINDOW_PLAN_H

#include "kernels/windows.h"

/* The kernels take the points a box at a time. A slab is a padded copy of what a box touches on
 * one side, with a plane for each channel; or for each vector of channels, if `unit` is not 1. */
typedef struct {
    size_t room[GW_WINDOW_AXES]; /* the lengths of a plane */
    size_t unit, plane, planes;  /* elements of a point and of a plane */
    size_t taps, area;           /* of a window, and of one channel of an image */
    size_t at;                   /* in a thread's scratch, in elements */
    size_t points_at, taps_at;   /* in the tables of offsets */
} gw_slab;

typedef struct {
    gw_window_job job;  /* as it is best done */
    bool flipped;       /* it was a transposed convolution, whose sides have changed places */
    bool shares_kernel; /* its groups were images */
    bool across_groups; /* the lanes of a vector are groups, and not channels of one group */
    bool threads;
    size_t box[GW_WINDOW_AXES], points;
    size_t boxes, boxes_in_image;
    size_t blocks;  /* the groups, or the vectors of them */
    size_t vectors; /* planes that a block has on the side `to` */
    size_t terms;   /* of a sum, when convolving; rows of the kernel, when correlating */
    size_t parts;   /* partial sums of a correlation, which threads do not change */
    gw_slab slabs[2];
    size_t table_bytes, packed, scratch; /* elements of a packed kernel, and of a thread's slabs */
} gw_window_plan;

/* A slab of the side `to` holds `strip` planes. */
gw_window_plan gw_plan_windows(const gw_window_job *job, size_t lanes, size_t strip);

#endif
