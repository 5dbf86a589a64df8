/* Work on sliding windows: convolution, pooling and their derivatives. A window lies on the wide
 * side, and belongs to one point of the narrow side. Both sides are dense, as
 * [image][group][channel][three axes], and a kernel is [group][narrow channel][wide channel][taps].
 */
#ifndef GW_KERNELS_WINDOWS_H
#define GW_KERNELS_WINDOWS_H

#include <gradweave/base.h>

/* The images count as axis 0. Absent axes come first, with length 1. */
enum { GW_WINDOW_AXES = 4 };

typedef enum { GW_WIDE, GW_NARROW } gw_side_id;

typedef enum {
    GW_CONVOLVE,           /* one side gets the other times the kernel */
    GW_CORRELATE,          /* the kernel gets the product of the sides */
    GW_TAKE_MAXIMUM,       /* the narrow side gets each window's largest element */
    GW_SHARE_EVENLY,       /* between a point and all of its window, in either direction */
    GW_SHARE_AMONG_WINNERS /* the same, but only where the `compared` arrays are equal */
} gw_window_form;

/* Tap t of the window of point p lies at p · stride + t · dilation − padding. */
typedef struct {
    size_t length, taps, stride, padding, dilation;
} gw_side_axis;

/* The narrow side has windows too, of one tap. */
typedef struct {
    void *data, *compared;
    size_t channels; /* in a group */
    gw_side_axis axes[GW_WINDOW_AXES];
} gw_side;

typedef struct {
    gw_window_form form;
    gw_side_id to; /* the side that is written; GW_NARROW to correlate */
    size_t groups;
    gw_side sides[2];
    void *kernel;
} gw_window_job;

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

/* A slab of the side `to` holds `strip` planes. No size shrinks when `lanes` or `strip` grows. */
gw_window_plan gw_plan_windows(const gw_window_job *job, size_t lanes, size_t strip);

static inline size_t gw_span_of(gw_side_axis axis, size_t points) {
    return (points - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
}

#endif
