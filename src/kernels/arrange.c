/* Puts a loop's axes into the form that the kernels take. */
#include "base/memory.h"
#include "kernels/kernels.h"

typedef struct {
    gw_loop *loop;
    gw_view *views;
    size_t n_views;
} loop_axes;

static void swap_axes(loop_axes axes, size_t a, size_t b) {
    for (size_t v = 0; v <= axes.n_views; v++) {
        size_t *numbers = v < axes.n_views ? axes.views[v].strides : axes.loop->dims;
        const size_t first = numbers[a];
        numbers[a] = numbers[b], numbers[b] = first;
    }
}

static void insert_unit_axis(loop_axes axes, size_t at) {
    const size_t last = axes.loop->rank++;
    axes.loop->dims[last] = 1;
    for (size_t v = 0; v < axes.n_views; v++) axes.views[v].strides[last] = 0;
    for (size_t axis = last; axis > at; axis--) swap_axes(axes, axis, axis - 1);
}

/* Drops the axes of length 1, and joins neighbours that every view walks as one. */
static void merge_axes(loop_axes axes) {
    size_t *dims = axes.loop->dims, kept = 0;
    for (size_t axis = 0; axis < axes.loop->rank; axis++) {
        if (dims[axis] == 1) continue;
        bool joins = kept > 0;
        for (size_t v = 0; joins && v < axes.n_views; v++)
            joins = axes.views[v].strides[axis] == axes.views[v].strides[kept - 1] * dims[kept - 1];
        if (joins)
            dims[kept - 1] *= dims[axis];
        else if (kept++ != axis)
            swap_axes(axes, kept - 1, axis);
    }
    axes.loop->rank = kept;
}

/* Whether most arrays have the shorter stride on axis a. Writing counts twice. */
static bool belongs_inside(loop_axes axes, size_t a, size_t b) {
    int votes = 0;
    for (size_t v = 0; v < axes.n_views; v++) {
        const size_t *strides = axes.views[v].strides;
        const bool written = v - axes.loop->n_inputs < axes.loop->n_outputs;
        if (strides[a] && strides[b]) votes += (strides[a] < strides[b] ? 1 : -1) * (1 + written);
    }
    return votes > 0;
}

void gw_arrange_loop(gw_loop *loop) {
    enum { FEWEST_POINTS_IN_BLOCK = 32 };
    const loop_axes axes = {loop, loop->views, gw_loop_views(loop)};
    merge_axes(axes);
    for (size_t axis = 1; axis < loop->rank; axis++)
        for (size_t at = axis; at > 0 && belongs_inside(axes, at, at - 1); at--)
            swap_axes(axes, at, at - 1);
    if (loop->rank > 1) merge_axes(axes);
    for (size_t axis = 2; axis < loop->rank; axis++)
        if (loop->dims[0] * loop->dims[1] < FEWEST_POINTS_IN_BLOCK &&
            loop->dims[axis] > loop->dims[1])
            swap_axes(axes, 1, axis);
    while (loop->rank < 2) insert_unit_axis(axes, loop->rank);
}

void gw_arrange_product(gw_product *product) {
    gw_loop *loop = &product->loop;
    gw_view *views = gw_product_views(product);
    const loop_axes axes = {loop, views, GW_PRODUCT_VIEWS + gw_loop_views(loop)};
    merge_axes(axes);
    if (loop->rank == 0 || (views[GW_FACTOR_A].strides[0] && views[GW_FACTOR_B].strides[0]))
        insert_unit_axis(axes, 0);
    product->swapped = views[GW_FACTOR_A].strides[0] != 0;
    if (loop->rank == 1 || views[!product->swapped].strides[1]) insert_unit_axis(axes, 1);
}
