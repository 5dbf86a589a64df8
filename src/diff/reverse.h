/* The reverse pass that builds nodes. It works inside a draft. */
#ifndef GW_DIFF_REVERSE_H
#define GW_DIFF_REVERSE_H

#include "diff/flow.h"

/* Serves any number of passes towards the same xs. */
typedef struct {
    gw_graph *graph;
    size_t low, end; /* the nodes that can lie between an x and an output */
    bool *depends;   /* on some x */
    gw_inflow *inflows;
    size_t seeded_end;
    gw_pieces pieces;
    size_t n;
    const gw_node *xs;
} gw_reverse;

/* Outputs will lie below `end`. False, with the error recorded, when there is no memory. */
bool gw_reverse_begin(gw_reverse *pass, size_t n, const gw_node *xs, size_t end);
void gw_reverse_end(gw_reverse *pass);

void gw_reverse_seed(gw_reverse *pass, gw_node output, gw_flow flow);

/* Sends the seeds down to the xs, whose gradients are zeros where nothing arrives. */
void gw_reverse_run(gw_reverse *pass, gw_node *gradients);

/* All of the above for one output. On failure the gradients are failed nodes. */
void gw_pull_back(gw_node y, gw_node seed, size_t n, const gw_node *xs, gw_node *gradients);

#endif
