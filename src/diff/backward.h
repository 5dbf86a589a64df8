/* The reverse pass that leaves numbers on the nodes. */
#ifndef GW_DIFF_BACKWARD_H
#define GW_DIFF_BACKWARD_H

#include "graph/evaluate.h"

/* Tensor ops send nothing to data unless `with_data`: it is rarely read, and often the largest. */
gw_status gw_run_backward(gw_node output, bool with_data);

/* Sweeps the nodes from `end` - 1 down to `begin`. It stops at the first tensor node that a
 * gradient has reached, and returns it; or SIZE_MAX. */
size_t gw_sweep_scalars(gw_graph *graph, size_t begin, size_t end);

/* Fails if a cross-entropy that has its gradient has data for targets that are no probabilities. */
void gw_check_loss_targets(gw_graph *graph, size_t loss);

/* ∂node/∂operand k of a plain scalar. */
double gw_scalar_slope(const gw_graph *graph, size_t index, size_t k);

/* Makes the node's gradient readable, or records why it cannot be. */
bool gw_ready_gradient(const char *caller, gw_node node);

/* Its data is NULL where the gradient is 0 throughout. */
gw_numbers gw_gradient_at(const gw_graph *graph, size_t index);

/* Whether the node has one element, as a gradient's output must. */
bool gw_check_one_element(const char *caller, gw_node output);

#endif
