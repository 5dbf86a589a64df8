/* The changes that a graph declares, as the updates of a program. */
#ifndef GW_GRAPH_CHANGES_H
#define GW_GRAPH_CHANGES_H

#include <gradweave/state.h>

typedef struct {
    gw_update *items; /* a block to release */
    size_t count, capacity;
} gw_update_list;

/* Appends the updates that are declared for computing the outputs and the list's own values, except
 * those of leaves that are inputs or are listed already. It builds their nodes. */
bool gw_add_declared_updates(gw_graph *graph, size_t n_in, const gw_node *in, size_t n_out,
                             const gw_node *out, gw_update_list *list);

#endif
