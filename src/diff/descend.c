/* One step of gradient descent, for all the leaves or for none. */
#include "diff/backward.h"
#include "graph/build.h"
#include "graph/compute.h"

static bool refuse_step(gw_node leaf, double gradient, double rate) {
    gw_fail(leaf.graph, GW_ERROR_DIVERGED,
            "descend: %s would become NaN or infinite, with a gradient of %g at a rate of %g. "
            "Nothing was changed. Lower the rate, or look for the cause with gw_trace",
            gw_describe(leaf).text, isnan(gradient) ? NAN : gradient, rate);
    return false;
}

static double stepped_scalar(const gw_graph *graph, size_t index, double rate) {
    return gw_rounded(graph->options.type,
                      graph->tape.values[index] - rate * graph->gradients.adjoints[index]);
}

/* Fills `stepped` with the tensor's new values. Their sum shows at no cost that all are finite. */
static bool step_tensor(gw_node leaf, double rate, void *stepped) {
    gw_graph *graph = leaf.graph;
    const gw_numbers old = gw_numbers_at(graph, leaf.index),
                     gradient = gw_gradient_at(graph, leaf.index);
    gw_one_element factor, sum;
    gw_set_element(old.type, &factor, 0, rate);
    gw_view views[] = {
        {&factor, {0}}, {gradient.data, {1}}, {old.data, {1}}, {stepped, {1}}, {&sum, {0}}};
    const gw_instruction code = {GW_DO_FNMA, 3, {0, 1, 2}};
    if (!gw_run_loop(graph, &(gw_loop){2,
                                       {old.size, 1},
                                       3,
                                       1,
                                       1,
                                       4,
                                       1,
                                       views,
                                       &code,
                                       .reductions = &(gw_reduction){GW_DO_ADD, 3}}))
        return false;
    for (size_t i = isfinite(gw_element(old.type, &sum, 0)) ? old.size : 0; i < old.size; i++)
        if (!isfinite(gw_element(old.type, stepped, i)) &&
            gw_element(old.type, stepped, i) != gw_element(old.type, old.data, i))
            return refuse_step(leaf, gw_element(old.type, gradient.data, i), rate);
    return true;
}

/* Lists the new value of each leaf that moves. All come from the old values, so a leaf that is
 * given twice moves once. */
static bool plan_step(gw_node leaf, double rate, struct gw_held *step) {
    gw_graph *graph = leaf.graph;
    *step = (struct gw_held){GW_NO_INDEX, 0, NULL};
    if (!gw_gradient_at(graph, leaf.index).data) return true;
    step->node = leaf.index;
    if (!gw_keep_old_value(graph, leaf.index)) return false;
    if (leaf.stamp & GW_STAMP_TENSOR)
        return (step->buffer = gw_take_elements(graph, gw_size_at(graph, leaf.index))) &&
               step_tensor(leaf, rate, step->buffer);
    step->scalar = stepped_scalar(graph, leaf.index, rate);
    return isfinite(step->scalar) || step->scalar == graph->tape.values[leaf.index] ||
           refuse_step(leaf, graph->gradients.adjoints[leaf.index], rate);
}

gw_status gw_descend(size_t n, const gw_node *leaves, double rate) {
    gw_graph *graph = NULL;
    if (n == 0) return GW_OK;
    if (!gw_check_nodes("descend", n, leaves, &graph) || graph->failure.status != GW_OK)
        return gw_failed_status(graph);
    for (size_t i = 0; i < n; i++)
        if (!gw_check_settable("descend", leaves[i]) || !gw_ready_gradient("descend", leaves[i]))
            return gw_failed_status(graph);
    gw_catch_up(graph);
    struct gw_held *steps =
        gw_take_buffer(&graph->buffers, gw_allocator_of(graph), n, sizeof *steps);
    if (!steps) return gw_out_of_memory(graph), GW_ERROR_MEMORY;
    bool ok = true;
    size_t planned = 0;
    for (; ok && planned < n; planned++) ok = plan_step(leaves[planned], rate, &steps[planned]);
    for (struct gw_held *step = steps; planned-- > 0; step++) {
        if (ok && step->node != GW_NO_INDEX) gw_exchange_value(graph, step);
        gw_drop_buffer(&graph->buffers, step->buffer);
    }
    gw_drop_buffer(&graph->buffers, steps);
    return graph->failure.status;
}
