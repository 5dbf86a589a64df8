/* What the ops that work along an axis share. An axis here may be GW_ALL_AXES. */
#ifndef GW_GRAPH_REDUCTIONS_H
#define GW_GRAPH_REDUCTIONS_H

#include "graph/build.h"

typedef gw_node gw_body_builder(const gw_node *operands, int axis);

/* The op on live operands, with the value of `body`. A failure drops the nodes from `count` on. */
gw_node gw_wrap_body(const gw_operation *operation, size_t n, const gw_node *operands, gw_node body,
                     size_t count);

/* These check their arguments. An op that has a kernel needs no builder. */
gw_node gw_over_all(gw_op op, gw_node x, gw_body_builder *build);
gw_node gw_along_axis(gw_op op, gw_node x, int axis, gw_body_builder *build);

/* Puts the lost axis back where it is needed for the result to broadcast against the operand. */
gw_node gw_with_axis(gw_node reduced, int axis);

gw_node gw_nonzero_or_one(gw_node x);

/* 0, 1, 2 … along the first axis of `line`. */
gw_node gw_positions_along(gw_op op, gw_graph *graph, gw_extent line);

/* gw_one_hot, whose error for a bad class begins with the label. The label must outlive it. */
gw_node gw_one_hot_for(const char *label, gw_node classes, size_t n);

#endif
