/* Where the results of a node that has several lie along its last axis. */
#ifndef GW_GRAPH_RESULTS_H
#define GW_GRAPH_RESULTS_H

#include "graph/operation.h"

/* Without the node's leading axes. False past the last result, and for an op that has just one.
 * This is all that a new op with several results has to answer. */
bool gw_shape_of_result(const gw_operation *operation, size_t k, gw_extent *shape);

size_t gw_result_count(const gw_operation *operation);
size_t gw_result_begin(const gw_operation *operation, size_t k); /* k may be the count */

#endif
