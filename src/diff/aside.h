/* Backward passes that leave no trace, for pictures and checkers. */
#ifndef GW_DIFF_ASIDE_H
#define GW_DIFF_ASIDE_H

#include "graph/store.h"

/* The zero value holds nothing, and restoring it does nothing. */
typedef struct {
    gw_graph *graph;
    gw_gradients gradients;
} gw_aside;

/* Takes the gradients off the graph. */
void gw_set_gradients_aside(gw_aside *aside, gw_graph *graph);

/* The graph must have the nodes and values again that it had when they were taken. */
void gw_restore_gradients(const gw_aside *aside);

#endif
