/* Running one op at once, with a graph's kernels and workers. Failures go to the graph. */
#ifndef GW_GRAPH_COMPUTE_H
#define GW_GRAPH_COMPUTE_H

#include "graph/recipe.h"
#include "graph/store.h"

/* The loop is arranged. */
bool gw_run_loop(gw_graph *graph, const gw_loop *loop);

/* `to` gets `from`, or with `add` its sum with `from`. The loop is over the shape of `to`. */
bool gw_move_elements(gw_graph *graph, const gw_source *to, const gw_source *from, bool add);

/* Runs the recipe on the call's sources, and uses it up. */
bool gw_run_recipe(gw_graph *graph, gw_recipe *recipe, const gw_call *call);

/* Any op but a leaf. A view is copied. The op can read its sources as they lie. */
gw_status gw_run_call(gw_graph *graph, const gw_call *call);

#endif
