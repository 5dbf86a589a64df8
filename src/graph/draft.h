/* Drafts: nodes that the library builds for itself. They are simplified as they are built and
 * get neither memory nor a value until someone needs it, so unused ones cost little. */
#ifndef GW_GRAPH_DRAFT_H
#define GW_GRAPH_DRAFT_H

#include "graph/store.h"

/* The drafts' tensors will live in `buffers`. */
void gw_draft_begin(gw_graph *graph, gw_arena *buffers);

/* Computes a draft and the drafts that it needs. All other nodes are current. */
bool gw_draft_compute(gw_node node);

void gw_draft_discard(gw_graph *graph);

/* Ends the draft, keeping what the n results need, and renews their handles. If the graph has
 * met an error, it discards everything and makes them failed nodes. */
gw_status gw_draft_keep(gw_graph *graph, size_t n, gw_node *results);

#endif
