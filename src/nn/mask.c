#include <gradweave/ops.h>

#include "nn/feed.h"
#include "nn/outcome.h"
#include "nn/parameter.h"

/* The length of any other first axis is a plain number. */
static bool follows_batch(gw_node x) {
    return gw_shape_of(x).rank > 0 && gw_inspect(gw_row_count(x)).id == GW_OP_ROW_COUNT;
}

/* It has no name, or it would be saved. */
static gw_node mask_of_one_row(gw_graph *graph, gw_shape shape) {
    const gw_status status = gw_scope_begin(graph, GW_MASK_SCOPE);
    if (status != GW_OK) return gw_fail(graph, status, "gw_dropout: its mask could not be made");
    const gw_node leaf = gw_const_tensor(graph, NULL, shape, NULL);
    gw_scope_end(graph);
    return leaf;
}

gw_node gw_masked_dropout(gw_node x, double probability, gw_mask *mask) {
    if (!mask) return gw_fail(x.graph, GW_ERROR_ARGUMENT, "gw_dropout: the mask is NULL");
    if (!(probability >= 0 && probability < 1))
        return gw_fail(x.graph, GW_ERROR_ARGUMENT,
                       "gw_dropout: the probability must be at least 0 and below 1");
    const gw_position mark = gw_mark(x.graph);
    const gw_shape shape = gw_shape_of(x);
    mask->probability = probability;
    mask->leaf = gw_fill_leaf(follows_batch(x) ? gw_batch(x.graph, "mask", shape)
                                               : mask_of_one_row(x.graph, shape), GW_INIT_CONSTANT, 1, NULL);
    return gw_nn_whole(mark, gw_mul(x, mask->leaf));
}

