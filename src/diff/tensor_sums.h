/* The gradients of tensors as arrays, in gw_backward. Most flows need no drafts: they are added
 * straight to the sum in their node's note. */
#ifndef GW_DIFF_TENSOR_SUMS_H
#define GW_DIFF_TENSOR_SUMS_H

#include "diff/flow.h"

/* Computes a flow that has no mask, and adds it. */
bool gw_add_to_sum(gw_note *note, gw_node flow);

/* Makes the sum an inflow like the others. */
void gw_draft_sum(gw_reverse *pass, gw_node y);

/* Takes over the buffer as the tensor's finished gradient. */
void gw_keep_gradient(gw_graph *graph, size_t index, void *buffer);

/* Gives a plain elementwise tensor its turn, with one loop for each operand. False for others. */
bool gw_sweep_tensor(gw_reverse *pass, size_t index, bool with_data);

#endif
