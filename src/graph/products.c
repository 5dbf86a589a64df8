/* Dot, outer and matrix products, each beside its rule. */
#include "graph/build.h"

static gw_node append_product(gw_op op, gw_node a, gw_node b, gw_extent shape) {
    return gw_append_operation(&(gw_operation){.op = op}, shape, 2, (gw_node[]){a, b});
}

gw_node gw_dot(gw_node a, gw_node b) {
    gw_graph *graph = NULL;
    if (!gw_check_nodes("dot", 2, (gw_node[]){a, b}, &graph)) return gw_failed(graph);
    if (gw_extent_of(a).rank != 1 || !gw_extent_equal(gw_extent_of(a), gw_extent_of(b)))
        return gw_fail_shapes("dot", a, b,
                              "are not two vectors of one length; for matrices use gw_matmul");
    return append_product(GW_OP_DOT, a, b, (gw_extent){0});
}

gw_node gw_dot_rule(const gw_site *at) { return gw_mul(at->g, at->other); }

gw_node gw_outer(gw_node a, gw_node b) {
    gw_graph *graph = NULL;
    if (!gw_check_nodes("outer", 2, (gw_node[]){a, b}, &graph)) return gw_failed(graph);
    if (gw_extent_of(a).rank != 1 || gw_extent_of(b).rank != 1)
        return gw_fail_shapes("outer", a, b, "are not both vectors");
    return append_product(GW_OP_OUTER, a, b, gw_extent_append(gw_extent_of(a), gw_extent_of(b), 0));
}

gw_node gw_outer_rule(const gw_site *at) {
    return at->k == 0 ? gw_matmul(at->g, at->other) : gw_matmul(at->other, at->g);
}

/* The axes before the last two. */
static gw_extent stack_axes(gw_extent shape) {
    gw_extent stack = {0};
    for (size_t axis = 0; axis + 2 < shape.rank; axis++)
        stack = gw_extent_append(stack, shape, axis);
    return stack;
}

/* Beside a stack of matrices, a vector becomes a matrix for the length of the product. */
static gw_node multiply_stack_and_vector(gw_node a, gw_node b) {
    const bool left = gw_extent_of(a).rank == 1;
    const gw_node product = left ? gw_matmul(gw_expand(a, 0), b) : gw_matmul(a, gw_expand(b, 1));
    const gw_extent shape = gw_extent_of(product);
    return gw_reshape_to(product, gw_extent_without(shape, shape.rank - (left ? 2U : 1U)));
}

gw_node gw_matmul(gw_node a, gw_node b) {
    gw_graph *graph = NULL;
    if (!gw_check_nodes("matmul", 2, (gw_node[]){a, b}, &graph)) return gw_failed(graph);
    const gw_extent left = gw_extent_of(a), right = gw_extent_of(b);
    if (left.rank == 0 || right.rank == 0)
        return gw_fail_shapes("matmul", a, b, "include a scalar; use gw_mul");
    if (left.dims[left.rank - 1] != right.dims[right.rank == 1 ? 0 : right.rank - 2])
        return gw_fail_shapes("matmul", a, b,
                              "do not fit: the first needs as many columns as the second has rows");
    gw_extent shape;
    if (!gw_extent_joint(2, (gw_extent[]){stack_axes(left), stack_axes(right)}, &shape))
        return gw_fail_shapes("matmul", a, b,
                              "do not fit: the axes before the last two must broadcast one way");

    const size_t count = graph->tape.count;
    if (shape.rank > 0 && (left.rank == 1 || right.rank == 1))
        return gw_keep_unless_failed(graph, count, multiply_stack_and_vector(a, b));
    if (left.rank > 1) shape = gw_extent_append(shape, left, left.rank - 2);
    if (right.rank > 1) shape = gw_extent_append(shape, right, right.rank - 1);
    return append_product(GW_OP_MATMUL, a, b, shape);
}

/* Gives x `rank` axes, and then makes the `shared` ones part of its matrices' rows. */
static gw_node merge_into_rows(gw_node x, size_t rank, unsigned shared) {
    while (gw_is_live(x) && gw_rank_of(x) < rank) x = gw_expand(x, 0);
    if (!gw_is_live(x)) return x;
    const gw_extent from = gw_extent_of(x);
    gw_extent merged = {0};
    uint8_t order[GW_MAX_RANK] = {0};
    shared |= 1U << (rank - 2);
    for (size_t axis = 0; axis + 1 < rank; axis++) {
        if (shared >> axis & 1) continue;
        order[merged.rank] = (uint8_t)axis;
        merged = gw_extent_append(merged, from, axis);
    }
    size_t rows = 1, placed = merged.rank;
    for (size_t axis = 0; axis + 1 < rank; axis++)
        if (shared >> axis & 1) order[placed++] = (uint8_t)axis, rows *= from.dims[axis];
    order[placed] = (uint8_t)placed;
    merged = gw_extent_with(merged, merged.rank, rows, (from.batch & shared) != 0);
    return gw_reshape_to(gw_reorder(x, order), gw_extent_append(merged, from, rank - 1));
}

gw_node gw_matmul_rule(const gw_site *at) {
    const bool left = at->k == 0, is_vector = gw_extent_of(at->x).rank == 1;
    const gw_node g = at->g, other = at->other;
    if (gw_extent_of(other).rank == 1) {
        if (is_vector) return gw_dot_rule(at);
        return left ? gw_outer(g, other) : gw_outer(other, g);
    }
    if (is_vector) return left ? gw_matmul(other, g) : gw_matmul(g, other);
    /* A matrix that serves several products of a stack sums them as part of one longer product. */
    const gw_extent own = gw_extent_of(at->x), whole = gw_extent_of(at->y);
    unsigned shared = 0;
    for (size_t axis = 0, lacking = whole.rank - own.rank; axis + 2 < whole.rank; axis++)
        if (axis < lacking || own.dims[axis - lacking] < whole.dims[axis]) shared |= 1U << axis;
    if (!shared)
        return left ? gw_matmul(g, gw_transpose(other)) : gw_matmul(gw_transpose(other), g);
    const gw_node rows = merge_into_rows(left ? gw_transpose(g) : other, whole.rank, shared);
    return gw_matmul(gw_transpose(rows),
                     merge_into_rows(left ? gw_transpose(other) : g, whole.rank, shared));
}
