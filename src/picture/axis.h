/* The range of a plot's axis, and its ticks. */
#ifndef GW_PICTURE_AXIS_H
#define GW_PICTURE_AXIS_H

#include "base/number.h"

enum { GW_MOST_TICKS = 24 };

/* The least and greatest of some finite numbers. The zero value holds none. */
typedef struct {
    double low, high;
    bool found;
} gw_bounds;

void gw_bounds_add(gw_bounds *bounds, double value);

typedef struct {
    double low, high; /* low < high, and 0 < low when logarithmic */
    bool logarithmic;
    bool whole;    /* ticks fall on whole numbers, as for epochs */
    bool reversed; /* gw_axis_share counts from the high end, as for the rows of a matrix */
} gw_axis;

typedef struct {
    size_t count;
    double values[GW_MOST_TICKS];
    gw_digits labels[GW_MOST_TICKS];
} gw_ticks;

/* Spans the bounds, and `margin` times its length more at each end. It never has length 0. */
gw_axis gw_axis_around(gw_bounds bounds, double margin, bool logarithmic);

/* From a value to its share of the way along the axis, and back. */
double gw_axis_share(const gw_axis *axis, double value);
double gw_axis_value(const gw_axis *axis, double share);

/* Round numbers on the axis, about `wanted` of them, with labels that tell them apart. */
gw_ticks gw_axis_ticks(const gw_axis *axis, size_t wanted);

#endif
