/* Gradients as nodes: sending one back through an op, and adding up those that meet.
 *
 * The branch that `where` does not take must add nothing, even if it holds NaN. A zero would not
 * do, as 0·NaN is NaN; so a gradient carries a mask of the elements that it really reaches. */
#ifndef GW_DIFF_FLOW_H
#define GW_DIFF_FLOW_H

#include "graph/build.h"

typedef struct {
    gw_node value; /* has the shape of its node; GW_NO_NODE if nothing flows */
    gw_node mask;  /* 0 or 1, a scalar or of that shape; GW_NO_NODE for everywhere */
    bool zeroed;   /* the value is already 0 outside the mask */
} gw_flow;

/* The value, with zeros outside the mask. */
gw_node gw_flow_value(gw_flow flow);

/* What the gradient of y sends to operand k, which the op does not block. */
gw_flow gw_flow_back(gw_node y, gw_flow flow, size_t k);

/* The flows into one node so far, as indices plus one. The zero value has none. */
typedef struct {
    uint32_t value, mask, pieces;
    bool zeroed, reached;
} gw_inflow;

/* Gradients of slices and gathers wait in lists and become one node, because adding n of them
 * one by one would pass over the whole tensor n times. Start from {.graph = ...}. */
typedef struct {
    gw_graph *graph;
    struct gw_piece {
        uint32_t node, next;
    } * items;
    size_t count, capacity;
} gw_pieces;

void gw_inflow_add(gw_inflow *inflow, gw_flow flow, gw_pieces *pieces);
gw_flow gw_inflow_total(const gw_inflow *inflow, const gw_pieces *pieces);

#endif
