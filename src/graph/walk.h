/* The nodes that a root depends on, in an order that the formula alone decides. Their indices do
 * not give one, since C may build the arguments of a call in any order. */
#ifndef GW_GRAPH_WALK_H
#define GW_GRAPH_WALK_H

#include <gradweave/inspect.h>

/* Operands come before their users, first operands first, and the root is last. */
typedef struct {
    gw_graph *graph;
    uint32_t *order;    /* node indices */
    uint32_t *place_of; /* in that order, by node index up to the root's; or GW_NONE */
    size_t count;
} gw_walk;

/* It does not go below a node, other than the root, at which `stops` is true; NULL never stops.
 * False when out of memory, which it leaves to the caller to report. Free the walk either way. */
bool gw_walk_from(gw_walk *walk, gw_node root, bool (*stops)(gw_node));
void gw_walk_free(gw_walk *walk);

static inline gw_node gw_walk_node(const gw_walk *walk, size_t place) {
    return gw_node_at(walk->graph, walk->order[place]);
}

static inline uint32_t gw_walk_operand(const gw_walk *walk, size_t place, size_t k) {
    return walk->place_of[gw_operand(gw_walk_node(walk, place), k).index];
}

#endif
