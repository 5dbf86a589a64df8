/* The passes that give a Jacobian's rows, or its columns: one direction for each colour. */
#ifndef GW_DIFF_PASSES_H
#define GW_DIFF_PASSES_H

#include "diff/pattern.h"

typedef struct {
    gw_elements targets; /* a pass gives an element for each of theirs */
    size_t n_blocks;
    size_t width;     /* the colours in a block, but the last. Above 1 they are a first axis */
    gw_node *results; /* [n_blocks][targets.count] */
} gw_passes;

/* Works inside a draft. Without `colours`, each line has one of its own. False on failure. */
bool gw_run_passes(gw_arena *arena, gw_elements ys, gw_elements xs, gw_matrix_side side,
                   const uint32_t *colours, size_t n_colours, gw_passes *passes);

#endif
