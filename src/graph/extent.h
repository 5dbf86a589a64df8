/* Shapes that know which of their axes count the rows of a batch. */
#ifndef GW_GRAPH_EXTENT_H
#define GW_GRAPH_EXTENT_H

#include "base/shape_words.h"

/* Of a tensor, and of all that a program holds. Their bytes always fit a size_t. */
#define GW_ELEMENT_BITS (SIZE_MAX > UINT32_MAX ? 40 : 28)
#define GW_MAX_ELEMENTS ((size_t)1 << GW_ELEMENT_BITS)

enum { GW_ALL_AXES = GW_MAX_RANK };

/* The zero value is a scalar. */
typedef struct {
    uint32_t rank;
    uint32_t batch; /* a bit for each axis */
    size_t dims[GW_MAX_RANK];
} gw_extent;

/* The elements before, on and after an axis. */
typedef struct {
    size_t outer, length, inner;
} gw_split;

typedef gw_shape_words gw_extent_text;

gw_extent gw_extent_from(gw_shape shape); /* of rank GW_MAX_RANK at most */
gw_shape gw_extent_shape(gw_extent extent);
gw_extent_text gw_extent_print(gw_extent extent); /* "(3,2)" or "()" */

static inline size_t gw_extent_size(gw_extent extent) {
    size_t size = 1;
    for (size_t axis = 0; axis < extent.rank; axis++) size *= extent.dims[axis];
    return size;
}

static inline bool gw_is_batch_axis(gw_extent extent, size_t axis) {
    return extent.batch >> axis & 1;
}

/* In their lengths. */
static inline bool gw_extent_equal(gw_extent a, gw_extent b) {
    bool equal = a.rank == b.rank;
    for (size_t axis = 0; equal && axis < a.rank; axis++) equal = a.dims[axis] == b.dims[axis];
    return equal;
}

/* In their batch axes too. */
static inline bool gw_extent_identical(gw_extent a, gw_extent b) {
    return a.batch == b.batch && gw_extent_equal(a, b);
}

gw_split gw_extent_split(gw_extent extent, size_t axis);
gw_extent gw_extent_without(gw_extent extent, size_t axis);
gw_extent gw_extent_reduced(gw_extent extent, size_t axis); /* 1 on that axis */

/* The rank is below GW_MAX_RANK. */
gw_extent gw_extent_with(gw_extent extent, size_t axis, size_t length, bool batch);

/* The same axis of `from` added at the end. */
gw_extent gw_extent_append(gw_extent extent, gw_extent from, size_t axis);

/* Whether `small` broadcasts to `large`, and the batch axes that it then gives it. */
bool gw_extent_covers(gw_extent large, gw_extent small);
uint32_t gw_extent_batch_in(gw_extent large, gw_extent small);

/* The one of the n that covers the rest. False if there is none. */
bool gw_extent_joint(size_t n, const gw_extent *extents, gw_extent *joint);

#endif
