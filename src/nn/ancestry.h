/* What a node is computed from, and whether gradients get there. */
#ifndef GW_NN_ANCESTRY_H
#define GW_NN_ANCESTRY_H

#include <gradweave/graph.h>

bool gw_is_batch(gw_node node);

/* Finds a gw_batch below `root` that is not among the n `known`. Its graph is NULL if none is. */
gw_status gw_find_batch(gw_node root, size_t n, const gw_node *known, gw_node *found);

/* Fails when sign hides one of the variables from the loss, or when no gradient reaches any. */
gw_status gw_check_trainable(gw_node loss, size_t n, const gw_node *variables);

/* The variables below `root` that are not among the n `excluded`, in a block to release. NULL
 * after an error. */
gw_node *gw_list_variables(gw_node root, size_t n, const gw_node *excluded, size_t *count);

#endif
