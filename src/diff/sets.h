/* Sets of columns. A union is only noted, so that a sum of n terms costs n and not n². It is
 * written out when finding its members would take longer than reading them. */
#ifndef GW_DIFF_SETS_H
#define GW_DIFF_SETS_H

#include "diff/scratch.h"

/* 0 is the empty set, and j + 1 holds column j alone. */
typedef uint32_t gw_set_id;

typedef struct {
    gw_graph *graph;
    struct gw_set_item {
        uint32_t a, b;  /* two sets; or, at depth 0, where the members lie and how many they are */
        uint32_t depth; /* of unions, down to what is written out */
        uint32_t least; /* it has so many members or more */
        uint32_t seen;
    } * items;
    size_t n_columns, count, capacity;
    gw_node_list members, stack;
    gw_node_list found; /* the columns that gw_list_set found, in no order */
    uint32_t walks;
} gw_sets;

/* Failures are recorded on the graph. End it either way. */
bool gw_sets_begin(gw_sets *sets, gw_graph *graph, size_t n_columns);
void gw_sets_end(gw_sets *sets);

gw_set_id gw_unite(gw_sets *sets, gw_set_id a, gw_set_id b);
void gw_list_set(gw_sets *sets, gw_set_id set);

#endif
