/* Checking the text that users give to nodes and scopes. */
#ifndef GW_GRAPH_NAMES_H
#define GW_GRAPH_NAMES_H

#include "graph/store.h"

/* A copy of the name, or NULL with the error recorded. */
char *gw_copy_name(const char *caller, gw_graph *graph, const char *name);

#endif
