#include "diff/reverse.h"

#include <string.h>

static bool passes_to_an_x(const gw_reverse *pass, size_t index, size_t k) {
    const uint32_t operand = gw_operand_at(pass->graph, index, k);
    return operand >= pass->low && pass->depends[operand - pass->low] &&
           !gw_op_blocks(gw_op_of_index(pass->graph, index), k);
}

bool gw_reverse_begin(gw_reverse *pass, size_t n, const gw_node *xs, size_t end) {
    gw_graph *graph = xs[0].graph;
    *pass = (gw_reverse){
        .graph = graph, .low = end, .end = end, .pieces.graph = graph, .n = n, .xs = xs};
    if (graph->failure.status != GW_OK) return false;
    for (size_t i = 0; i < n; i++) pass->low = gw_smaller(pass->low, xs[i].index);
    pass->inflows = gw_allocate_zeros(gw_allocator_of(graph), end - pass->low,
                                      sizeof(gw_inflow) + sizeof(bool));
    if (!pass->inflows) return gw_out_of_memory(graph);
    pass->depends = (bool *)(pass->inflows + (end - pass->low));
    for (size_t i = 0; i < n; i++)
        if (xs[i].index < end) pass->depends[xs[i].index - pass->low] = true;
    for (size_t index = pass->low; index < end; index++)
        for (size_t k = gw_operand_count_at(graph, index); k-- > 0;)
            pass->depends[index - pass->low] |= passes_to_an_x(pass, index, k);
    return true;
}

void gw_reverse_end(gw_reverse *pass) {
    gw_release(gw_allocator_of(pass->graph), pass->inflows);
    gw_release(gw_allocator_of(pass->graph), pass->pieces.items);
}

void gw_reverse_seed(gw_reverse *pass, gw_node output, gw_flow flow) {
    if (!pass->depends || output.index < pass->low || output.index >= pass->end ||
        !pass->depends[output.index - pass->low])
        return;
    gw_inflow_add(&pass->inflows[output.index - pass->low], flow, &pass->pieces);
    pass->seeded_end = gw_larger(pass->seeded_end, (size_t)output.index + 1);
}

void gw_reverse_run(gw_reverse *pass, gw_node *gradients) {
    gw_graph *graph = pass->graph;
    for (size_t index = pass->seeded_end; index-- > pass->low && graph->failure.status == GW_OK;) {
        gw_inflow *inflow = &pass->inflows[index - pass->low];
        if (!inflow->reached) continue;
        const gw_flow flow = gw_inflow_total(inflow, &pass->pieces);
        if (inflow->pieces) inflow->value = flow.value.index + 1, inflow->pieces = 0;
        const gw_node y = gw_handle(graph, index);
        for (size_t k = 0, n = gw_operand_count_at(graph, index);
             k < n && graph->failure.status == GW_OK; k++)
            if (passes_to_an_x(pass, index, k))
                gw_inflow_add(&pass->inflows[gw_operand_at(graph, index, k) - pass->low],
                              gw_flow_back(y, flow, k), &pass->pieces);
    }
    gw_node zero = GW_NO_NODE;
    for (size_t i = 0; i < pass->n; i++) {
        const gw_node x = pass->xs[i];
        if (graph->failure.status != GW_OK) {
            gradients[i] = gw_failed(graph);
        } else if (x.index < pass->end && pass->inflows[x.index - pass->low].reached) {
            gradients[i] =
                gw_flow_value(gw_inflow_total(&pass->inflows[x.index - pass->low], &pass->pieces));
        } else {
            if (!zero.graph) zero = gw_number(graph, 0);
            gradients[i] = gw_broadcast_to(zero, gw_extent_of(x));
        }
    }
    if (pass->seeded_end > pass->low)
        memset(pass->inflows, 0, (pass->seeded_end - pass->low) * sizeof(gw_inflow));
    pass->seeded_end = pass->pieces.count = 0;
}

void gw_pull_back(gw_node y, gw_node seed, size_t n, const gw_node *xs, gw_node *gradients) {
    gw_reverse pass;
    if (gw_reverse_begin(&pass, n, xs, (size_t)y.index + 1))
        gw_reverse_seed(&pass, y, (gw_flow){.value = seed});
    gw_reverse_run(&pass, gradients);
    gw_reverse_end(&pass);
}
