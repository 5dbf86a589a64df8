/* Many directions in one pass. The pass is drafted once, from a scalar leaf that numbers the
 * direction. What depends on that leaf is then built again with a new first axis. */
#ifndef GW_DIFF_DIRECTIONS_H
#define GW_DIFF_DIRECTIONS_H

#include "diff/scratch.h"

typedef struct {
    gw_node leaf;
    size_t n_results;
    const gw_node *results;
    size_t end;      /* of the pass's nodes */
    gw_node *images; /* for each node from the leaf on; zeroed where it does not depend on it */
    size_t width;    /* of the present images */
} gw_directions;

/* Takes the first three fields, and returns how many directions should go together. It is below 2
 * where separate passes are better, or an op cannot take the new axis. */
size_t gw_study_directions(gw_directions *directions, gw_arena *arena);

/* The results for `width` directions from `first` on, each with the new axis. */
void gw_widen_pass(gw_directions *directions, size_t first, size_t width, gw_node *results);

#endif
