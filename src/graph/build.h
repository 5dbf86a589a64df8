/* What the constructors and the derivative rules share. All of these pass a failed node on. */
#ifndef GW_GRAPH_BUILD_H
#define GW_GRAPH_BUILD_H

#include "graph/handles.h"

/* Any elementwise op. In a draft the result is simplified. */
gw_node gw_elementwise(gw_op op, const gw_node *operands, double constant);

/* A simpler node with the same value, or GW_NO_NODE. */
gw_node gw_simplify(gw_op op, const gw_node *operands, double constant, uint32_t shape);

/* Whether a live node is a draft with that op. Only those may be looked into and bypassed. */
static inline bool gw_is_drafted(gw_node x, gw_op op) {
    return x.index >= x.graph->draft_from && gw_op_of(x) == op;
}

gw_node gw_leaf(gw_graph *graph, gw_op op, gw_extent shape, const double *values);
gw_node gw_axis_length(gw_graph *graph, gw_extent shape, size_t axis);

/* These keep the batch axes of `shape`, and return x itself if it has that shape. */
gw_node gw_reshape_to(gw_node x, gw_extent shape);
gw_node gw_broadcast_to(gw_node x, gw_extent shape);
gw_node gw_sum_to(gw_node x, gw_extent shape); /* undoes a broadcast */

/* A permutation that is known to be one. */
gw_node gw_reorder(gw_node x, const uint8_t *order);

/* Repeats a reduction of an array with that shape along the axis that it lost. */
gw_node gw_spread(gw_node reduced, gw_extent shape, int axis);

static inline gw_node gw_filled(gw_graph *graph, double value, gw_extent shape) {
    return gw_broadcast_to(gw_number(graph, value), shape);
}

/* 1 where x is not 0, else 0. */
static inline gw_node gw_nonzero(gw_node x) {
    const bool compares = gw_is_live(x) && gw_ops[gw_op_of(x)].trait == GW_TRAIT_COMPARES;
    return compares ? x : gw_not_equal(x, gw_number(x.graph, 0));
}

/* x where the mask is set, else 0: a `where` that a derivative made, and that later derivatives can
 * tell from a user's by a mark on its 0. See diff/flow.h. */
static inline gw_node gw_selected(gw_node mask, gw_node x) {
    return gw_where(mask, x,
                    gw_append_scalar(x.graph, (gw_record){.op = GW_OP_NUMBER, .first = 1}, 0));
}

static inline bool gw_is_selection(gw_node where) {
    for (size_t k = 1; k < 3; k++) {
        const gw_record *operand =
            &where.graph->tape.records[gw_operand_at(where.graph, where.index, k)];
        if (operand->op == GW_OP_NUMBER && operand->first) return true;
    }
    return false;
}

/* A constructor that builds several nodes ends with this, so that a failure changes nothing. */
static inline gw_node gw_keep_unless_failed(gw_graph *graph, size_t count_before, gw_node result) {
    if (gw_is_live(result)) return result;
    gw_truncate(graph, count_before);
    return gw_failed(graph);
}

/* A negative axis counts from the end; `found` gets it counted from the start. */
bool gw_check_axis(const char *caller, gw_node x, int axis, uint32_t *found);
bool gw_check_rank(const char *caller, gw_graph *graph, size_t rank);
bool gw_check_entries(const char *caller, gw_graph *graph, size_t entries); /* to be indexed */
bool gw_check_settable(const char *caller, gw_node leaf);
bool gw_check_joint_shape(const char *caller, size_t n, const gw_node *operands, gw_extent *shape);

/* Where a tensor op's rule applies: what does the gradient g of y send to operand k? */
typedef struct {
    gw_operation operation;
    gw_node y, g;
    size_t k;
    gw_node x;     /* operand k */
    gw_node other; /* its partner, where operands come in pairs */
} gw_site;

#define X(NAME, name, method, trait) gw_node gw_##name##_rule(const gw_site *at);
GW_TENSOR_OPS(X)
#undef X

#endif
