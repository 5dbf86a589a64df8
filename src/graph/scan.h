/* Loops. A loop's node holds its body, which is a small graph of its own, and computes all the
 * results that have been asked of it. A gradient asks for more: the values that it needs of each
 * turn. So the loop runs once for the value and the gradient together. */
#ifndef GW_GRAPH_SCAN_H
#define GW_GRAPH_SCAN_H

#include <gradweave/scan.h>

#include "graph/build.h"

static inline bool gw_is_scan_result(gw_op op) {
    return op == GW_OP_SCAN_LAST || op == GW_OP_SCAN_EACH;
}

static inline bool gw_belongs_to_scan(gw_op op) {
    return op == GW_OP_SCAN || gw_is_scan_result(op);
}

/* How many of the turns t have t < length. */
static inline size_t gw_turns_below(double length, size_t turns) {
    return !isgreater(length, 0) ? 0 : length < (double)turns ? (size_t)ceil(length) : turns;
}

/* The result of that op and `begin`; it is appended if the loop does not have it yet. */
gw_node gw_scan_result(gw_node loop, gw_op op, size_t begin);

/* Each call gives another of its results, and GW_NO_NODE at the end. `*place` starts from 0. */
gw_node gw_next_scan_result(gw_node loop, size_t *place);

/* Appends to another graph a node like this one, on the images of the nodes that it refers to. */
typedef gw_node gw_image_function(void *context, uint32_t index);
gw_node gw_copy_node(gw_graph *to, gw_node node, gw_image_function *image, void *context);

/* Moves the body's error, if it has one, to the loop's graph. Returns that error's status. */
gw_status gw_raise_body_error(gw_graph *body, gw_graph *graph);

/* Writes the results that are not current. The operands are. */
gw_status gw_compute_scan(gw_graph *graph, size_t loop);

#endif
