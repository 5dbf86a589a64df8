/* Reading and using the gradients of the last backward pass. */
#include "diff/backward.h"
#include "diff/flow.h"
#include "graph/draft.h"

/* An error from some other call must not keep a gradient from being read. */
static bool rerun_backward(gw_graph *graph, bool with_data) {
    const gw_failure earlier = graph->failure;
    graph->failure.status = GW_OK;
    const gw_status status = gw_run_backward(graph, graph->gradients.output, with_data);
    if (earlier.status != GW_OK) graph->failure = earlier;
    return status == GW_OK;
}

bool gw_ready_gradient(const char *caller, gw_node node) {
    gw_graph *graph = node.graph;
    const gw_gradients *gradients = &graph->gradients;
    if (!gw_check_outside_draft(caller, graph)) return false;
    if (gradients->state == GW_GRADIENTS_NONE) {
        gw_fail(graph, GW_ERROR_STATE, "%s: %s has no gradient yet; call gw_backward first", caller,
                gw_describe(node).text);
        return false;
    }
    const bool is_data = !gw_varies_at(graph, node.index);
    if (!(is_data && gradients->skipped_data && node.index < gradients->count)) return true;
    if (gradients->output != GW_NO_INDEX) return rerun_backward(graph, is_data);
    gw_fail(graph, GW_ERROR_STATE,
            "%s: the gradient of %s needs another backward pass, but a rewind dropped the output; "
            "read gradients before rewinding or setting",
            caller, gw_describe(node).text);
    return false;
}

gw_numbers gw_gradient_at(const gw_graph *graph, size_t index) {
    gw_numbers numbers = gw_numbers_at(graph, index);
    const gw_gradients *gradients = &graph->gradients;
    if (index >= gradients->count || !gradients->reached[index])
        numbers.data = NULL;
    else
        numbers.data = gw_is_scalar_at(graph, index) ? &gradients->adjoints[index]
                                                     : (void *)gw_detail_at(graph, index)->gradient;
    return numbers;
}

static gw_status read_gradient(const char *caller, gw_node node, gw_span span, size_t n,
                               double *grads) {
    if (!gw_check_access(caller, node, span, n, grads) || !gw_ready_gradient(caller, node))
        return gw_failed_status(node.graph);
    const gw_numbers numbers = gw_gradient_at(node.graph, node.index);
    const size_t first = span == GW_ONE_ELEMENT ? n : 0, count = span == GW_ALL_ELEMENTS ? n : 1;
    /* Adding 0 turns −0 into 0, as the scalar sweep's sums do. */
    for (size_t i = 0; i < count; i++)
        grads[i] = numbers.data ? gw_rounded(node.graph->options.type,
                                             gw_element(numbers.type, numbers.data, first + i)) +
                                      0.0
                                : 0;
    return GW_OK;
}

extern inline double gw_tape_grad(gw_node node);
extern inline double gw_grad(gw_node node);

double gw_tape_grad_call(gw_node node) {
    double grad = NAN;
    read_gradient("grad", node, GW_ONLY_ELEMENT, 0, &grad);
    return grad;
}

double gw_grad_at(gw_node node, size_t i) {
    double grad = NAN;
    read_gradient("grad_at", node, GW_ONE_ELEMENT, i, &grad);
    return grad;
}

gw_status gw_grads(gw_node node, size_t n, double *grads) {
    return read_gradient("grads", node, GW_ALL_ELEMENTS, n, grads);
}

bool gw_gradients_are_current(const gw_graph *graph) {
    return graph && graph->gradients.state == GW_GRADIENTS_CURRENT && !graph->ahead;
}

gw_node gw_backward_output(gw_graph *graph) {
    return graph && graph->gradients.output != GW_NO_INDEX
               ? gw_handle(graph, graph->gradients.output)
               : GW_NO_NODE;
}

static void descend_leaf(gw_graph *graph, size_t index, double rate) {
    const gw_numbers values = gw_numbers_at(graph, index), gradient = gw_gradient_at(graph, index);
    if (!gradient.data) return;
    if (gw_is_scalar_at(graph, index)) {
        graph->tape.values[index] =
            gw_rounded(graph->options.type,
                       graph->tape.values[index] - rate * graph->gradients.adjoints[index]);
        return;
    }
    gw_one_element step;
    gw_set_element(values.type, &step, 0, rate);
    const gw_view leaf = {values.data, {0, 0, 0, 1}};
    gw_view views[] = {{&step, {0}}, {gradient.data, {0, 0, 0, 1}}, leaf, leaf};
    /* The backward pass that made this gradient has reserved the scratch memory for a map. */
    graph->kernels->map(
        &(gw_map){
            {1, 1, 1, values.size}, 3, 1, 4, 1, views, &(gw_instruction){GW_DO_FNMA, 3, {0, 1, 2}}},
        &graph->workers);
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
    /* A shared weight may be listed twice, and must move once. */
    for (size_t i = 0; i < n; i++) graph->tape.records[leaves[i].index].flags |= 2;
    for (size_t i = 0; i < n; i++) {
        if (graph->tape.records[leaves[i].index].flags & 2)
            descend_leaf(graph, leaves[i].index, rate);
        gw_outdate(graph, leaves[i].index);
    }
    return GW_OK;
}

static void measure_tensor_edge(gw_node node, size_t k, gw_edge *edge) {
    gw_graph *graph = node.graph;
    const gw_numbers gradient = gw_gradient_at(graph, node.index);
    const gw_numbers received = gw_gradient_at(graph, gw_operand_at(graph, node.index, k));
    const gw_arena_position top = graph->gradients.buffers.top;
    gw_draft_begin(graph, &graph->gradients.buffers);
    const gw_node g =
        gw_leaf(graph, GW_OP_CONST, gw_extent_of(node), edge->scalar ? &(double){1} : NULL);
    if (gw_is_live(g) && gradient.data && !edge->scalar) {
        const gw_numbers copy = gw_numbers_at(graph, g.index);
        gw_convert(copy.type, copy.data, gradient.type, gradient.data, copy.size);
    }
    const gw_node sent =
        gw_is_live(g) ? gw_flow_value(gw_flow_back(node, (gw_flow){.value = g}, k)) : g;
    if (gw_draft_compute(sent)) {
        const gw_numbers numbers = gw_numbers_at(graph, sent.index);
        if (edge->scalar) edge->slope = gw_tape_value(sent);
        /* Where the operand's gradient is a number, a NaN here lay in a branch not taken. */
        for (size_t i = 0; i < numbers.size && received.data; i++) {
            const double part = gw_element(numbers.type, numbers.data, i);
            if (!isnan(part) || isnan(gw_element(received.type, received.data, i)))
                edge->flow = gw_extent_of(sent).rank ? hypot(edge->flow, part) : part;
        }
    }
    gw_draft_discard(graph);
    graph->gradients.buffers.top = top;
}

gw_edge gw_edge_of(gw_node node, size_t k) {
    gw_graph *graph = node.graph;
    const gw_node operand = gw_operand(node, k);
    if (!gw_is_live(operand) || !gw_ready_gradient("edge_of", operand) ||
        !gw_ready_gradient("edge_of", node) || gw_refresh(graph) != GW_OK)
        return (gw_edge){.slope = NAN, .flow = NAN};
    const gw_op op = gw_op_of(node);
    gw_edge edge = {gw_op_blocks(op, k), !((node.stamp | operand.stamp) & GW_STAMP_TENSOR), NAN, 0};
    if (gw_ops[op].trait == GW_TRAIT_CHOOSES && k > 0) {
        const gw_numbers condition = gw_numbers_at(graph, gw_operand_at(graph, node.index, 0));
        edge.blocked = true;
        for (size_t i = 0; i < condition.size; i++)
            edge.blocked &= (gw_element(condition.type, condition.data, i) != 0) != (k == 1);
    }
    if (edge.blocked) return (gw_edge){true, edge.scalar, edge.scalar ? 0 : NAN, 0};
    if (gw_detail_at(graph, node.index))
        measure_tensor_edge(node, k, &edge);
    else
        edge.slope = gw_scalar_slope(graph, node.index, k);
    const double *gradient = gw_gradient_at(graph, node.index).data;
    if (!gradient)
        edge.flow = 0;
    else if (edge.scalar)
        edge.flow = *gradient * edge.slope;
    return edge;
}
