/* Computing values, and keeping them current. */
#ifndef GW_GRAPH_EVALUATE_H
#define GW_GRAPH_EVALUATE_H

#include "graph/store.h"

/* Computes one node from its inputs, which are current. */
gw_status gw_compute(gw_graph *graph, size_t index);

/* Recomputes whatever is outdated, drafts aside. */
gw_status gw_refresh(gw_graph *graph);

/* Brings the leaves up to date with the attachment that is ahead of them, if any. */
void gw_catch_up(gw_graph *graph);

/* Notes that a leaf has changed. */
void gw_outdate(gw_graph *graph, size_t index);

/* A node's stored values. */
typedef struct {
    gw_type type;
    void *data;
    size_t size;
} gw_numbers;

gw_numbers gw_numbers_at(const gw_graph *graph, size_t index);

/* What an access asks for. */
typedef enum { GW_ONLY_ELEMENT, GW_ONE_ELEMENT, GW_ALL_ELEMENTS } gw_span;

/* Checks the node, and that it has one element, or element n, or n elements for `array`. */
bool gw_check_access(const char *caller, gw_node node, gw_span span, size_t n, const double *array);

#endif
