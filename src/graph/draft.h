/* Drafts: nodes that the library builds for itself. They are simplified as they are built, and
 * only those that a result needs are kept. */
#ifndef GW_GRAPH_DRAFT_H
#define GW_GRAPH_DRAFT_H

#include "graph/store.h"

/* While `graph->sharing` points to one of these, equal expressions are one node. Start from zero.
 */
typedef struct gw_sharing {
    gw_hash_table known, twins;
} gw_sharing;

void gw_draft_begin(gw_graph *graph);
void gw_draft_discard(gw_graph *graph);

/* Ends the draft, keeping what the n results need, and renews their handles. Each is a new node of
 * its own. If the graph has met an error, it discards everything and makes them failed nodes. */
gw_status gw_draft_keep(gw_graph *graph, size_t n, gw_node *results);

/* What a node refers to: its operands, then its body if it has one. NULL past the last. */
uint32_t *gw_reference_at(const gw_graph *graph, size_t index, size_t k);

/* Offers a node from before the draft for sharing. Its operands have been offered. */
void gw_share_node(gw_graph *graph, size_t index);

/* The first node that was found equal to this one; it may be the node itself. */
uint32_t gw_twin_of(const gw_graph *graph, uint32_t index);

/* The newest node, or an equal older one in its place. */
gw_node gw_share_draft(gw_node node);

#endif
