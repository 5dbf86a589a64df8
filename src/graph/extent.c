#include "graph/extent.h"

gw_extent gw_extent_from(gw_shape shape) {
    gw_extent extent = {.rank = (uint32_t)shape.rank};
    for (size_t axis = 0; axis < shape.rank; axis++) extent.dims[axis] = shape.dims[axis];
    return extent;
}

gw_shape gw_extent_shape(gw_extent extent) {
    gw_shape shape = {.rank = extent.rank};
    for (size_t axis = 0; axis < extent.rank; axis++) shape.dims[axis] = extent.dims[axis];
    return shape;
}

gw_extent_text gw_extent_print(gw_extent extent) {
    return gw_words_for_shape(gw_extent_shape(extent));
}

gw_split gw_extent_split(gw_extent extent, size_t axis) {
    gw_split split = {1, 1, 1};
    for (size_t i = 0; i < extent.rank; i++)
        *(i == axis || axis == GW_ALL_AXES ? &split.length
          : i < axis                       ? &split.outer
                                           : &split.inner) *= extent.dims[i];
    return split;
}

static gw_extent append_axis(gw_extent extent, size_t length, bool batch) {
    extent.batch |= (uint32_t)batch << extent.rank;
    extent.dims[extent.rank++] = length;
    return extent;
}

gw_extent gw_extent_append(gw_extent extent, gw_extent from, size_t axis) {
    return append_axis(extent, from.dims[axis], gw_is_batch_axis(from, axis));
}

gw_extent gw_extent_without(gw_extent extent, size_t axis) {
    gw_extent rest = {0};
    for (size_t i = 0; i < extent.rank && axis != GW_ALL_AXES; i++)
        if (i != axis) rest = gw_extent_append(rest, extent, i);
    return rest;
}

gw_extent gw_extent_with(gw_extent extent, size_t axis, size_t length, bool batch) {
    gw_extent wider = {0};
    for (size_t i = 0; i <= extent.rank; i++)
        wider = i == axis ? append_axis(wider, length, batch)
                          : gw_extent_append(wider, extent, i - (i > axis));
    return wider;
}

gw_extent gw_extent_reduced(gw_extent extent, size_t axis) {
    return axis == GW_ALL_AXES ? (gw_extent){0}
                               : gw_extent_with(gw_extent_without(extent, axis), axis, 1, false);
}

bool gw_extent_covers(gw_extent large, gw_extent small) {
    bool covers = small.rank <= large.rank;
    for (size_t axis = 0; covers && axis < small.rank; axis++)
        covers =
            small.dims[axis] == 1 || small.dims[axis] == large.dims[axis + large.rank - small.rank];
    return covers;
}

uint32_t gw_extent_batch_in(gw_extent large, gw_extent small) {
    uint32_t batch = 0;
    for (size_t axis = 0, at = large.rank - small.rank; axis < small.rank; axis++, at++)
        if (gw_is_batch_axis(small, axis) && small.dims[axis] == large.dims[at]) batch |= 1U << at;
    return batch;
}

bool gw_extent_joint(size_t n, const gw_extent *extents, gw_extent *joint) {
    *joint = extents[0];
    for (size_t i = 1; i < n; i++)
        if (gw_extent_covers(extents[i], *joint)) *joint = extents[i];
    for (size_t i = 0; i < n; i++) {
        if (!gw_extent_covers(*joint, extents[i])) return false;
        joint->batch |= gw_extent_batch_in(*joint, extents[i]);
    }
    return true;
}
