/* What a node is computed from, and whether gradients get there. */
#ifndef GW_NN_ANCESTRY_H
#define GW_NN_ANCESTRY_H

#include <gradweave/graph.h>

/* Sets is_target[i] if input i is the target of a cross-entropy that always counts in the loss. A
 * term that the graph may mask can have any target. */
gw_status gw_find_probability_targets(gw_node loss, size_t n, const gw_node *inputs,
                                      bool *is_target);

/* Fails when sign hides one of the variables from the loss, or when no gradient reaches any. */
gw_status gw_check_trainable(gw_node loss, size_t n, const gw_node *variables);

/* The variables below `root`, in a block to release. After an error there are none. */
gw_node *gw_list_variables(gw_node root, size_t *count);

#endif
