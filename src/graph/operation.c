/* The arithmetic of offsets and strides. */
#include "graph/operation.h"

gw_layout gw_dense_layout(const gw_extent *shape) {
    gw_layout layout = {0};
    for (size_t axis = shape->rank, stride = 1; axis-- > 0; stride *= shape->dims[axis])
        layout.strides[axis] = stride;
    return layout;
}

bool gw_is_dense(const gw_extent *shape, const size_t *strides) {
    for (size_t axis = shape->rank, stride = 1; axis-- > 0; stride *= shape->dims[axis])
        if (shape->dims[axis] > 1 && strides[axis] != stride) return false;
    return true;
}

/* From the last axis on, each new axis takes its length from a run of old axes that lie as one. */
static bool reshape_strides(const gw_extent *from, const size_t *old, const gw_extent *to,
                            size_t *strides) {
    size_t source = from->rank, left = 1, stride = 1;
    for (size_t axis = to->rank; axis-- > 0;) {
        const size_t length = to->dims[axis];
        while (length > 1 && left % length != 0) {
            if (source-- == 0) return false;
            if (from->dims[source] == 1) continue;
            if (left == 1) stride = old[source];
            if (old[source] != stride * left) return false;
            left *= from->dims[source];
        }
        strides[axis] = stride;
        if (length > 1) stride *= length, left /= length;
    }
    return true;
}

bool gw_view_layout(const gw_operation *view, const gw_extent *from, const gw_extent *to,
                    gw_layout *layout) {
    const gw_layout old = *layout;
    switch (view->op) {
    case GW_OP_RESHAPE: return reshape_strides(from, old.strides, to, layout->strides);
    case GW_OP_BROADCAST:
        for (size_t axis = 0, added = to->rank - from->rank; axis < to->rank; axis++)
            layout->strides[axis] =
                axis < added || from->dims[axis - added] == 1 ? 0 : old.strides[axis - added];
        break;
    case GW_OP_TRANSPOSE:
    case GW_OP_PERMUTE:
        for (size_t axis = 0; axis < to->rank; axis++)
            layout->strides[axis] = old.strides[view->order[axis]];
        break;
    case GW_OP_AT:
        layout->offset += view->begin * old.strides[view->axis];
        for (size_t axis = view->axis; axis < to->rank; axis++)
            layout->strides[axis] = old.strides[axis + 1];
        break;
    case GW_OP_SLICE:
        layout->offset += view->begin * old.strides[view->axis];
        layout->strides[view->axis] *= view->step;
        break;
    default: break;
    }
    return true;
}

gw_operation gw_place_of_part(const gw_operation *place, size_t begin) {
    return (gw_operation){.op = place->op == GW_OP_STACK ? GW_OP_AT : GW_OP_SLICE,
                          .axis = place->axis,
                          .begin = begin,
                          .step = place->step};
}

bool gw_reads_strides(gw_op op, const gw_extent *shape, const size_t *strides) {
    if (gw_ops[op].method == GW_BY_ROUTINE) return gw_is_dense(shape, strides);
    if (gw_ops[op].method != GW_BY_PRODUCT) return true;
    /* A matrix needs stride 1 along one of its axes. */
    bool has_length = false, has_unit_stride = false;
    for (size_t axis = shape->rank > 2 ? shape->rank - 2 : 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] == 1) continue;
        if (strides[axis] == 0) return false;
        has_length = true;
        has_unit_stride |= strides[axis] == 1;
    }
    return has_unit_stride || !has_length;
}

void gw_loop_over(gw_loop *loop, const gw_extent *shape) {
    loop->rank = shape->rank;
    for (size_t axis = 0; axis < shape->rank; axis++)
        loop->dims[axis] = shape->dims[shape->rank - 1 - axis];
}

void gw_view_of(gw_view *view, const gw_source *source, size_t rank) {
    const gw_extent *shape = source->shape;
    view->data = source->data;
    size_t i = 0;
    for (size_t axis = shape->rank, dense = 1; axis-- > 0; dense *= shape->dims[axis])
        view->strides[i++] = shape->dims[axis] == 1 ? 0
                             : source->strides      ? source->strides[axis]
                                                    : dense;
    while (i < rank) view->strides[i++] = 0;
}

bool gw_set_factors(gw_product *product, gw_op op, const gw_source factors[2]) {
    const size_t rank = product->loop.rank;
    size_t k[2] = {1, 1};
    bool fits = true;
    for (size_t side = 0; side < 2; side++) {
        const gw_extent *shape = factors[side].shape;
        gw_view own, *view = &gw_product_views(product)[side];
        gw_view_of(&own, &factors[side], 0);
        *view = (gw_view){own.data, {0}};
        /* Axes count from the last. A factor has k in place of the other factor's free axis. */
        const size_t k_axis = op == GW_OP_OUTER ? SIZE_MAX : side == 1 && shape->rank > 1;
        const size_t other_free = op == GW_OP_OUTER || factors[!side].shape->rank > 1;
        product->k_strides[side] = 1;
        for (size_t axis = 0; axis < shape->rank; axis++) {
            const size_t length = shape->dims[shape->rank - 1 - axis];
            if (axis == k_axis) {
                k[side] = length;
                if (length > 1) product->k_strides[side] = own.strides[axis];
                continue;
            }
            const size_t to = op == GW_OP_OUTER ? !side : axis == 0 ? 0 : axis - 1 + other_free;
            view->strides[to] = own.strides[axis];
            fits &= to < rank && (length == 1 || length == product->loop.dims[to]);
        }
    }
    product->k = k[0];
    return fits && k[0] == k[1];
}
