#include "diff/aside.h"

#include "graph/evaluate.h"
#include "graph/handles.h"

bool gw_set_gradients_aside(gw_aside *aside, gw_graph *graph) {
    gw_catch_up(graph);
    const void **of_details =
        gw_allocate(gw_allocator_of(graph), graph->n_details, sizeof *of_details);
    if (!of_details) return gw_out_of_memory(graph);
    for (size_t i = 0; i < graph->n_details; i++) of_details[i] = graph->details[i].gradient;
    *aside = (gw_aside){graph, graph->gradients, of_details, graph->n_details};
    graph->gradients = (gw_gradients){.output = GW_NO_INDEX};
    gw_set_gradient_state(graph, GW_GRADIENTS_NONE);
    return true;
}

void gw_restore_gradients(const gw_aside *aside) {
    gw_graph *graph = aside->graph;
    if (!graph) return;
    gw_release(gw_allocator_of(graph), graph->gradients.adjoints);
    gw_arena_free(&graph->gradients.buffers, gw_allocator_of(graph));
    graph->gradients = aside->gradients;
    gw_set_gradient_state(graph, aside->gradients.state);
    for (size_t i = 0; i < aside->n_details; i++) graph->details[i].gradient = aside->of_details[i];
    gw_release(gw_allocator_of(graph), aside->of_details);
}
