#include "diff/directions.h"

#include <gradweave/linalg.h>

#include "graph/ancestors.h"
#include "graph/build.h"
#include "graph/evaluate.h"

enum {
    MOST_WIDENED_ELEMENTS = 1 << 17, /* of a tensor, so that it stays in the cache */
    SCALARS_FOR_A_TENSOR = 4         /* with more, the pass is better off as scalar code */
};

static bool follows_direction(const gw_directions *d, gw_node x) {
    return x.index >= d->leaf.index && d->images[x.index - d->leaf.index].graph;
}

static gw_extent widened_shape(const gw_directions *d, gw_extent shape) {
    return gw_extent_with(shape, 0, d->width, false);
}

static gw_node image_or_itself(const gw_directions *d, gw_node x) {
    return follows_direction(d, x) ? d->images[x.index - d->leaf.index] : x;
}

/* With the new axis, even if it is the same in all directions. */
static gw_node widened_node(const gw_directions *d, gw_node x) {
    return gw_broadcast_to(image_or_itself(d, x), widened_shape(d, gw_extent_of(x)));
}

/* Axes of 1 go behind the new one, so that x broadcasts against a node of that rank as it did. */
static gw_node lined_up(const gw_directions *d, gw_node x, size_t rank) {
    gw_node image = image_or_itself(d, x);
    for (size_t own = gw_rank_of(x); follows_direction(d, x) && own < rank; own++)
        image = gw_expand(image, 1);
    return image;
}

static gw_node widen_elementwise(const gw_directions *d, gw_op op, size_t n, const gw_node *x,
                                 gw_node y) {
    const gw_extent shape = widened_shape(d, gw_extent_of(y));
    gw_node images[3] = {{0}};
    bool has_shape = false;
    for (size_t k = 0; k < n; k++) {
        images[k] = lined_up(d, x[k], shape.rank - 1);
        has_shape |= gw_extent_equal(gw_extent_of(images[k]), shape);
    }
    if (!has_shape) images[0] = gw_broadcast_to(images[0], shape);
    return gw_elementwise(op, images, gw_constant_at(y.graph, y.index));
}

static gw_node widen_product(const gw_directions *d, const gw_node x[2], gw_node y) {
    const gw_extent shape = widened_shape(d, gw_extent_of(y));
    gw_node a = image_or_itself(d, x[0]), b = image_or_itself(d, x[1]);
    if (gw_op_of(y) == GW_OP_OUTER)
        return gw_mul(gw_broadcast_to(gw_expand(a, -1), shape), gw_expand(b, -2));
    /* Vectors become the rows of one matrix. */
    if (gw_rank_of(x[0]) == 1 && !follows_direction(d, x[1])) return gw_matmul(a, b);
    if (gw_rank_of(x[1]) == 1 && !follows_direction(d, x[0])) return gw_matmul(b, gw_transpose(a));
    const size_t rank = gw_larger(shape.rank - 1, 2);
    a = gw_rank_of(x[0]) == 1 ? gw_expand(a, -2) : lined_up(d, x[0], rank);
    b = gw_rank_of(x[1]) == 1 ? gw_expand(b, -1) : lined_up(d, x[1], rank);
    if (rank > 2 && gw_is_live(a)) {
        const gw_extent left = gw_extent_of(a);
        gw_extent stacked = shape;
        stacked.rank--, stacked.batch &= (1U << stacked.rank) - 1;
        a = gw_broadcast_to(a, gw_extent_append(stacked, left, left.rank - 1));
    }
    return gw_reshape_to(gw_matmul(a, b), shape);
}

/* Moves the first axis to the end, `times` times. */
static gw_node rotate_axes(gw_node x, size_t times) {
    uint8_t order[GW_MAX_RANK] = {0};
    for (size_t axis = 0, rank = gw_rank_of(x); axis < rank; axis++)
        order[axis] = (uint8_t)((axis + times) % rank);
    return gw_reorder(x, order);
}

/* Indices pick along the first axis, so there the directions go last. */
static gw_node widened_operand(const gw_directions *d, gw_node y, size_t k) {
    const gw_op op = gw_op_of(y);
    const gw_node x = gw_operand_of(y, k);
    if (op == GW_OP_GATHER || op == GW_OP_SCATTER)
        return k % 2 ? x : rotate_axes(widened_node(d, x), 1);
    return op == GW_OP_STACK ? gw_expand(widened_node(d, x), 1) : widened_node(d, x);
}

/* The same op, one axis further on. */
static gw_node widen_along_axis(const gw_directions *d, gw_node y) {
    gw_graph *graph = y.graph;
    gw_operation operation = gw_tensor_record_at(graph, y.index)->operation;
    const bool is_indexed = operation.op == GW_OP_GATHER || operation.op == GW_OP_SCATTER;
    const size_t n = gw_operand_count_at(graph, y.index), rank = gw_rank_of(y);
    gw_node *x = gw_allocate(gw_allocator_of(graph), n, sizeof *x);
    if (!x) return gw_out_of_memory(graph), gw_failed(graph);
    for (size_t k = 0; k < n; k++) x[k] = widened_operand(d, y, k);
    const gw_extent shape = gw_extent_with(gw_extent_of(y), is_indexed ? rank : 0, d->width, false);
    if (operation.op == GW_OP_STACK) operation = (gw_operation){.op = GW_OP_CONCAT, .step = 1};
    operation.axis += !is_indexed;
    bool linked = gw_graph_ok(graph);
    for (size_t k = 0; linked && k < n; k++)
        linked =
            gw_append_link(graph, x[k].index,
                           graph->links[gw_tensor_record_at(graph, y.index)->first_link + k].begin);
    gw_release(gw_allocator_of(graph), x);
    if (!linked) return gw_failed(graph);
    const gw_node image =
        gw_append_tensor_record(graph, &operation, gw_shape_id(graph, operation.op, shape), n, 0);
    return is_indexed ? rotate_axes(image, rank) : image;
}

static gw_node widen_node(const gw_directions *d, gw_node y) {
    const gw_op op = gw_op_of(y);
    const size_t n = gw_operand_count_at(y.graph, y.index);
    gw_node x[3] = {{0}};
    for (size_t k = 0; k < n && k < GW_LENGTH(x); k++) x[k] = gw_operand_of(y, k);
    if (gw_ops[op].method == GW_BY_MAP) return widen_elementwise(d, op, n, x, y);
    if (gw_ops[op].method == GW_BY_PRODUCT) return widen_product(d, x, y);
    const gw_extent shape = widened_shape(d, gw_extent_of(y));
    gw_node image = image_or_itself(d, x[0]);
    uint8_t order[GW_MAX_RANK] = {0};
    switch (op) {
    case GW_OP_RESHAPE: return gw_reshape_to(image, shape);
    case GW_OP_BROADCAST: return gw_broadcast_to(lined_up(d, x[0], shape.rank - 1), shape);
    case GW_OP_SOLVE: return gw_transpose(gw_solve(x[0], gw_transpose(image_or_itself(d, x[1]))));
    case GW_OP_SUM:
        while (gw_rank_of(image) > 1) image = gw_sum_axis(image, -1);
        return image;
    case GW_OP_TRANSPOSE:
    case GW_OP_PERMUTE:
        for (size_t axis = 1; axis < shape.rank; axis++)
            order[axis] =
                (uint8_t)(gw_tensor_record_at(y.graph, y.index)->operation.order[axis - 1] + 1);
        return gw_reorder(image, order);
    default: return widen_along_axis(d, y);
    }
}

/* With the direction in operand k. */
static bool can_widen(gw_node y, size_t k) {
    const gw_op op = gw_op_of(y);
    if (gw_rank_of(y) + 1 >= GW_MAX_RANK || gw_rank_of(gw_operand_of(y, k)) + 1 >= GW_MAX_RANK)
        return false;
    if (op == GW_OP_GATHER || op == GW_OP_SCATTER) return k % 2 == 0;
    if (op == GW_OP_SOLVE) return k == 1 && gw_rank_of(y) == 1;
    if (gw_ops[op].trait == GW_TRAIT_LOSS || op == GW_OP_PROD) return false;
    return gw_is_running(op) ||
           (gw_ops[op].method != GW_BY_ROUTINE && gw_ops[op].method != GW_BY_BODY);
}

static bool is_before_leaf(const gw_graph *graph, size_t index, const void *leaf) {
    (void)graph;
    return index <= ((const gw_node *)leaf)->index;
}

size_t gw_study_directions(gw_directions *d, gw_arena *arena) {
    gw_graph *graph = d->leaf.graph;
    d->end = graph->tape.count;
    d->images = gw_graph_ok(graph)
                    ? gw_scratch(graph, arena, d->end - d->leaf.index, sizeof *d->images)
                    : NULL;
    const gw_walk_options options = {.leaves_out = is_before_leaf, .context = &d->leaf};
    if (!d->images || !gw_list_ancestors(graph, d->n_results, d->results, &options, &graph->listed))
        return 0;
    d->images[0] = d->leaf;
    size_t largest = 1, scalars = 0, tensors = 0;
    for (size_t i = 0; i < graph->listed.count; i++) {
        const gw_node y = gw_handle(graph, graph->listed.nodes[i]);
        for (size_t k = gw_operand_count_at(graph, y.index); k-- > 0;) {
            if (!follows_direction(d, gw_operand_of(y, k))) continue;
            if (!can_widen(y, k)) return 0;
            d->images[y.index - d->leaf.index] = y;
        }
        if (!follows_direction(d, y)) continue;
        largest = gw_larger(largest, gw_size(y));
        ++*(gw_size(y) == 1 ? &scalars : &tensors);
    }
    return scalars > SCALARS_FOR_A_TENSOR * tensors ? 0 : MOST_WIDENED_ELEMENTS / largest;
}

void gw_widen_pass(gw_directions *d, size_t first, size_t width, gw_node *results) {
    gw_graph *graph = d->leaf.graph;
    d->width = width;
    d->images[0] = gw_leaf(graph, GW_OP_CONST, (gw_extent){1, 0, {width}}, NULL);
    for (size_t i = 0; i < width && gw_graph_ok(graph); i++)
        gw_set_element(graph->options.type, gw_numbers_at(graph, d->images[0].index).data, i,
                       (double)(first + i));
    for (size_t i = d->leaf.index + 1; i < d->end && gw_graph_ok(graph); i++)
        if (follows_direction(d, gw_handle(graph, i)))
            d->images[i - d->leaf.index] = widen_node(d, gw_handle(graph, i));
    for (size_t i = 0; i < d->n_results; i++) results[i] = widened_node(d, d->results[i]);
}
