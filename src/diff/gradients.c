/* Reading the gradients of the last backward pass. */
#include "diff/backward.h"
#include "diff/flow.h"
#include "graph/draft.h"

static void exchange_old_values(gw_graph *graph, const gw_held_list *old) {
    for (size_t i = 0; i < old->count; i++) gw_exchange_value(graph, &old->items[i]);
}

/* Runs the last pass again, with data, on the leaves as they were then. An error from some other
 * call must not keep a gradient from being read. */
static bool add_gradients_of_data(gw_graph *graph) {
    gw_gradients *gradients = &graph->gradients;
    const gw_failure earlier = graph->failure;
    graph->failure.status = GW_OK;
    gw_catch_up(graph);
    gw_held_list old = gradients->old;
    gradients->old = (gw_held_list){0};
    for (size_t i = 0; i < old.count; i++) gradients->marks[old.items[i].node] = 0;
    exchange_old_values(graph, &old);
    const bool was_current = gradients->state == GW_GRADIENTS_CURRENT;
    const gw_status status = gw_run_backward(gw_handle(graph, gradients->output), true);
    if (status == GW_OK && !was_current) gradients->state = GW_GRADIENTS_OUTDATED;
    if (status != GW_OK) gw_set_gradient_state(graph, GW_GRADIENTS_NONE);
    exchange_old_values(graph, &old);
    gw_drop_held(graph, &old);
    gw_release(gw_allocator_of(graph), old.items);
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
    if (gradients->output != GW_NO_INDEX) return add_gradients_of_data(graph);
    gw_fail(graph, GW_ERROR_STATE,
            "%s: %s is data, so its gradient is computed only when you read it, and a rewind has "
            "dropped the output. Read it before rewinding, or make it a variable",
            caller, gw_describe(node).text);
    return false;
}

gw_numbers gw_gradient_at(const gw_graph *graph, size_t index) {
    const gw_gradients *gradients = &graph->gradients;
    const bool scalar = gw_is_scalar_at(graph, index);
    gw_numbers numbers = {scalar ? GW_DOUBLE : graph->options.type, NULL, gw_size_at(graph, index)};
    if (index < gradients->count && gradients->marks[index] & GW_HAS_GRADIENT)
        numbers.data = scalar ? &gradients->adjoints[index]
                              : gradients->tensors.items[(size_t)gradients->adjoints[index]].buffer;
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
    const gw_graph *graph = node.graph;
    if (gw_shape_id_of(node) && graph->gradients.state != GW_GRADIENTS_NONE &&
        gw_varies_at(graph, node.index) && graph->draft_from == SIZE_MAX) {
        const gw_numbers numbers = gw_gradient_at(graph, node.index);
        if (numbers.data && i < numbers.size)
            return gw_element(numbers.type, numbers.data, i) + 0.0;
    }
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

static void measure_tensor_edge(gw_node node, size_t k, gw_edge *edge) {
    gw_graph *graph = node.graph;
    const gw_numbers gradient = gw_gradient_at(graph, node.index);
    const gw_numbers received = gw_gradient_at(graph, gw_operand_at(graph, node.index, k));
    gw_reverse pass = {.graph = graph, .sweeps_scalars = true};
    gw_draft_begin(graph);
    const gw_node g =
        gw_leaf(graph, GW_OP_CONST, gw_extent_of(node), edge->scalar ? &(double){1} : NULL);
    if (gw_is_live(g) && gradient.data && !edge->scalar) {
        const gw_numbers copy = gw_numbers_at(graph, g.index);
        gw_convert(copy.type, copy.data, gradient.type, gradient.data, copy.size);
    }
    const gw_node sent =
        gw_is_live(g) ? gw_flow_value(gw_flow_back(&pass, node, (gw_flow){.value = g}, k)) : g;
    void *parts = gw_is_live(sent) && gw_evaluate(graph, sent.index) == GW_OK
                      ? gw_dense_buffer_at(graph, sent.index)
                      : NULL;
    if (parts) {
        const gw_numbers numbers = {graph->options.type, parts, gw_size(sent)};
        if (edge->scalar) edge->slope = gw_tape_value(sent);
        /* Where the operand's gradient is a number, a NaN here lay in a branch not taken. */
        for (size_t i = 0; i < numbers.size && received.data; i++) {
            const double part = gw_element(numbers.type, numbers.data, i);
            if (!isnan(part) || isnan(gw_element(received.type, received.data, i)))
                edge->flow = gw_extent_of(sent).rank ? hypot(edge->flow, part) : part;
        }
    }
    gw_drop_buffer(&graph->buffers, parts);
    gw_reverse_end(&pass);
    gw_draft_discard(graph);
}

gw_edge gw_edge_of(gw_node node, size_t k) {
    gw_graph *graph = node.graph;
    const gw_node operand = gw_operand(node, k);
    if (!gw_is_live(operand) || !gw_ready_gradient("edge_of", operand) ||
        !gw_ready_gradient("edge_of", node) || gw_evaluate(graph, node.index) != GW_OK)
        return (gw_edge){.slope = NAN, .flow = NAN};
    if (!gw_gradients_are_current(graph)) {
        gw_fail(graph, GW_ERROR_STATE,
                "edge_of: a leaf was written since the last gw_backward; call it again");
        return (gw_edge){.slope = NAN, .flow = NAN};
    }
    const gw_op op = gw_op_of(node);
    gw_edge edge = {gw_op_blocks(op, k), !((node.stamp | operand.stamp) & GW_STAMP_TENSOR), NAN, 0};
    if (gw_ops[op].trait == GW_TRAIT_CHOOSES && k > 0) {
        const gw_node condition = gw_operand_of(node, 0);
        edge.blocked = true;
        for (size_t i = 0; i < gw_size(condition); i++)
            edge.blocked &= (gw_value_at(condition, i) != 0) != (k == 1);
    }
    if (edge.blocked) return (gw_edge){true, edge.scalar, edge.scalar ? 0 : NAN, 0};
    if (gw_tensor_record_at(graph, node.index))
        measure_tensor_edge(node, k, &edge);
    else
        edge.slope = gw_scalar_slope(graph, node.index, k);
    const double *gradient = gw_gradient_at(graph, node.index).data;
    if (!gradient)
        edge.flow = 0;
    else if (edge.scalar)
        edge.flow =
            edge.slope == 0 && gw_ops[op].trait == GW_TRAIT_SELECTS ? 0 : *gradient * edge.slope;
    return edge;
}
