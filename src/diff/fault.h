/* Where a value or a gradient stopped being finite. A NaN that goes nowhere, as in the branch
 * that `where` does not take, must not get the blame, so both searches start from the damage. */
#ifndef GW_DIFF_FAULT_H
#define GW_DIFF_FAULT_H

#include "graph/walk.h"

typedef struct {
    gw_node node; /* its graph is NULL when there is no fault */
    size_t element;
} gw_fault;

/* Where the trouble in the node's value began; no fault if the value is finite. */
gw_fault gw_origin_of_fault(gw_node node);

/* The first NaN of the walk, or else the first infinity that an op made, or else a leaf's. */
gw_fault gw_any_fault(const gw_walk *walk);

/* The last node of the walk from which gradients that are not finite lead down to a variable.
 * There must have been a backward pass. An error is left on the graph. */
gw_fault gw_gradient_fault(const gw_walk *walk);

/* The element of `operand` that broadcasting pairs with element i of an elementwise node. */
size_t gw_paired_element(gw_node node, size_t i, gw_node operand);

/* The first NaN, as an infinity may be a mask; or else the first infinity, or the node's size. */
size_t gw_worst_element(gw_node node, double (*read)(gw_node, size_t));

#endif
