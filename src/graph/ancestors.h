/* The one walk from some nodes to all that they are computed from. It takes time in proportion
 * to what it finds, however large the graph is. While a draft shares, it goes to a node's twin. */
#ifndef GW_GRAPH_ANCESTORS_H
#define GW_GRAPH_ANCESTORS_H

#include "graph/store.h"

typedef enum {
    GW_FOLLOW_OPERANDS,
    GW_FOLLOW_BODIES, /* in place of the operands, where there is one */
    GW_FOLLOW_INPUTS  /* what computing a node reads, which skips views too */
} gw_following;

typedef struct {
    gw_following follows;
    bool with_branches; /* adds the branches that the nodes were recorded under */
    size_t most;        /* gives up past this many nodes; 0 is no limit */
    /* Such a node is left out, and so is what only it leads to. May be NULL. */
    bool (*leaves_out)(const gw_graph *graph, size_t index, const void *context);
    const void *context;
} gw_walk_options;

/* False if it gave up, or if memory ran out, which it records. */
bool gw_list_ancestors(gw_graph *graph, size_t n, const gw_node *roots,
                       const gw_walk_options *options, gw_node_list *list);

#endif
