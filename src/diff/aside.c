#include "diff/aside.h"

#include "graph/evaluate.h"

void gw_set_gradients_aside(gw_aside *aside, gw_graph *graph) {
    gw_catch_up(graph);
    *aside = (gw_aside){graph, graph->gradients};
    graph->gradients = (gw_gradients){.output = GW_NO_INDEX};
    gw_set_gradient_state(graph, GW_GRADIENTS_NONE);
}

void gw_restore_gradients(const gw_aside *aside) {
    gw_graph *graph = aside->graph;
    if (!graph) return;
    gw_free_gradients(graph, &graph->gradients);
    graph->gradients = aside->gradients;
    gw_set_gradient_state(graph, aside->gradients.state);
}
