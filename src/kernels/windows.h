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

static inline size_t gw_span_of(gw_side_axis axis, size_t points) {
    return (points - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
}

#endif
