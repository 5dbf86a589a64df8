/* gw_backward: the reverse pass with numbers on the nodes. Plain elementwise nodes are swept. Any
 * other node applies its rule to drafts, which are computed as needed and then dropped. */
#include "diff/backward.h"

#include <string.h>

#include "diff/reverse.h"
#include "diff/tensor_sums.h"
#include "graph/ancestors.h"

typedef struct {
    gw_reverse pass;
    bool with_data;
    size_t begin, end; /* the run of nodes that is being swept */
    size_t unvisited;  /* of the listed ones, before that run */
    size_t rule_from;  /* the drafts of the rule that is being applied */
    size_t found;      /* a tensor node that the sweep has stopped at, or SIZE_MAX */
} number_pass;

GW_ALWAYS_INLINE size_t sweep_to_tensor(gw_graph *graph, number_pass *numbers) {
    const uint32_t *listed = graph->gradients.visited.nodes;
    for (;;) {
        const size_t index = gw_sweep_scalars(graph, numbers->begin, numbers->end);
        if (index != SIZE_MAX) return numbers->end = index;
        if (numbers->unvisited == 0) return SIZE_MAX;
        numbers->begin = numbers->end = (size_t)listed[numbers->unvisited - 1] + 1;
        while (numbers->unvisited && (size_t)listed[numbers->unvisited - 1] + 1 == numbers->begin)
            numbers->unvisited--, numbers->begin--;
    }
}

static gw_node next_tensor(gw_reverse *pass) {
    number_pass *numbers = (number_pass *)pass;
    size_t index =
        numbers->found != SIZE_MAX ? numbers->found : sweep_to_tensor(pass->graph, numbers);
    numbers->found = SIZE_MAX;
    while (index != SIZE_MAX && gw_sweep_tensor(pass, index, numbers->with_data))
        index = gw_reverse_ok(pass) ? sweep_to_tensor(pass->graph, numbers) : SIZE_MAX;
    return index == SIZE_MAX ? GW_NO_NODE : gw_handle(pass->graph, index);
}

static bool compute_draft(gw_node x) {
    return gw_is_live(x) && gw_evaluate(x.graph, x.index) == GW_OK;
}

static gw_flow total_as_numbers(gw_reverse *pass, gw_node y) {
    gw_flow flow = {0};
    if (y.stamp & GW_STAMP_TENSOR) {
        gw_draft_sum(pass, y);
        flow = gw_take_inflow(pass, y.index);
        flow.value = gw_flow_value(flow), flow.zeroed = true;
        if (compute_draft(flow.value))
            gw_keep_gradient(y.graph, y.index, gw_dense_buffer_at(y.graph, flow.value.index));
    } else {
        flow.value = gw_number(y.graph, y.graph->gradients.adjoints[y.index]);
    }
    const gw_op op = gw_op_of(y);
    if ((op == GW_OP_BCE_LOGITS || op == GW_OP_CROSS_ENTROPY) && gw_reverse_ok(pass))
        gw_check_loss_targets(y.graph, y.index);
    return flow;
}

static bool wants_number(gw_reverse *pass, gw_node x) {
    const bool wanted = ((number_pass *)pass)->with_data || gw_varies_at(x.graph, x.index);
    x.graph->gradients.skipped_data |= !wanted;
    ((number_pass *)pass)->rule_from = x.graph->tape.count;
    return wanted;
}

/* A tensor with many users, such as a weight in a loop, sums their flows in one array. */
static void add_to_tensor(number_pass *numbers, gw_node x, gw_flow flow) {
    gw_graph *graph = x.graph;
    gw_note *note = gw_note_at(&numbers->pass, x.index);
    if (!note || !gw_reverse_ok(&numbers->pass)) return;
    if (!gw_operand_count_at(graph, x.index))
        flow = (gw_flow){.value = gw_flow_value(flow), .zeroed = true};
    const bool is_plain = !flow.mask.graph && !gw_is_piece(flow.value);
    if (!is_plain || (!note->sum && ++note->arrivals < 3))
        gw_add_inflow(&numbers->pass, x.index, flow);
    else if (gw_add_to_sum(note, flow.value))
        gw_truncate(graph, numbers->rule_from);
}

static void add_as_numbers(gw_reverse *pass, gw_node x, gw_flow flow) {
    gw_graph *graph = pass->graph;
    if (flow.mask.graph && !(flow.mask.stamp & GW_STAMP_TENSOR)) {
        if (!compute_draft(flow.mask) || gw_tape_value(flow.mask) == 0) return;
        flow.mask = GW_NO_NODE;
    }
    graph->gradients.marks[x.index] = GW_HAS_GRADIENT;
    if (x.stamp & GW_STAMP_TENSOR)
        add_to_tensor((number_pass *)pass, x, flow);
    else if (compute_draft(flow.value))
        graph->gradients.adjoints[x.index] += gw_tape_value(flow.value);
}

__attribute__((noinline)) static void pass_over_tensors(gw_graph *graph, number_pass *numbers) {
    static const gw_reverse_mode mode = {next_tensor, total_as_numbers, wants_number,
                                         add_as_numbers};
    const gw_node output = gw_handle(graph, graph->gradients.output);
    numbers->pass = (gw_reverse){.graph = graph, .sweeps_scalars = true};
    gw_draft_begin(graph);
    if (output.stamp & GW_STAMP_TENSOR)
        gw_add_inflow(&numbers->pass, output.index,
                      (gw_flow){.value = gw_filled(graph, 1, gw_extent_of(output))});
    gw_reverse_pass(&numbers->pass, &mode);
    gw_reverse_end(&numbers->pass);
    gw_draft_discard(graph);
}

void gw_check_loss_targets(gw_graph *graph, size_t loss) {
    const gw_op op = gw_op_of_index(graph, loss);
    const gw_node targets = gw_handle(graph, gw_operand_at(graph, loss, 1));
    if (gw_op_of(targets) != GW_OP_CONST && gw_op_of(targets) != GW_OP_NUMBER) return;
    const gw_numbers numbers = gw_numbers_at(graph, targets.index),
                     gradient = gw_gradient_at(graph, loss);
    for (size_t i = 0; i < gw_larger(numbers.size, gradient.size); i++) {
        const double target = gw_element(numbers.type, numbers.data, numbers.size > 1 ? i : 0);
        if (!isless(target, 0) && (op == GW_OP_CROSS_ENTROPY || !isgreater(target, 1))) continue;
        /* A term that the graph masks may have any target. */
        if (gw_element(gradient.type, gradient.data, gradient.size > 1 ? i : 0) == 0) continue;
        gw_fail(
            graph, GW_ERROR_ARGUMENT,
            "%s: the targets must lie between 0 and 1, but %s holds %g. For targets of -1 and 1, "
            "use (t + 1) / 2",
            gw_ops[op].name, gw_describe(targets).text, target);
        return;
    }
}

/* Sets every adjoint and mark to 0. In a graph that is much larger than what the output needs, as
 * in a loop that never rewinds, it lists that part, and then only that part is touched. */
GW_ALWAYS_INLINE bool clear_gradients(gw_graph *graph, gw_node output) {
    gw_gradients *gradients = &graph->gradients;
    const size_t count = (size_t)output.index + 1, width = sizeof(double) + sizeof(uint8_t);
    const bool may_be_few = count > 256 && gradients->count > count - count / 16;
    bool is_clear = may_be_few && gradients->visited.count > 0;
    for (size_t i = 0; is_clear && i < gradients->visited.count; i++)
        gradients->adjoints[gradients->visited.nodes[i]] =
            gradients->marks[gradients->visited.nodes[i]] = 0;
    for (size_t i = 0; i < gradients->old.count; i++)
        gradients->marks[gradients->old.items[i].node] = 0;
    if (gradients->old.count) gw_drop_held(graph, &gradients->old);
    if (gradients->tensors.count) gw_drop_held(graph, &gradients->tensors);
    gradients->visited.count = 0;
    if (count > gradients->capacity) {
        const size_t capacity = count + gradients->capacity / 4;
        double *block = gw_reallocate(gw_allocator_of(graph), gradients->adjoints, capacity, width);
        if (!block) return gw_out_of_memory(graph);
        gradients->adjoints = block, gradients->capacity = capacity, is_clear = false;
    }
    const bool few =
        may_be_few && gw_list_ancestors(graph, 1, &output, &(gw_walk_options){.most = count / 16},
                                        &gradients->visited);
    const size_t room = few ? gradients->capacity : count;
    gradients->marks = (uint8_t *)(gradients->adjoints + room);
    if (!few || !is_clear) memset(gradients->adjoints, 0, room * width);
    return graph->failure.status == GW_OK;
}

gw_status gw_run_backward(gw_node output, bool with_data) {
    gw_graph *graph = output.graph;
    gw_gradients *gradients = &graph->gradients;
    if (graph->failure.status != GW_OK || ((graph->outdated_from != SIZE_MAX || graph->ahead) &&
                                           gw_evaluate(graph, output.index) != GW_OK))
        return graph->failure.status;
    gradients->skipped_data = false;
    if (clear_gradients(graph, output)) {
        gradients->adjoints[output.index] = 1;
        gradients->marks[output.index] = GW_HAS_GRADIENT;
        gradients->output = output.index;
        gradients->count = (size_t)output.index + 1;
        number_pass numbers;
        numbers.with_data = with_data, numbers.unvisited = gradients->visited.count;
        numbers.begin = 0, numbers.end = numbers.unvisited ? 0 : gradients->count;
        numbers.found = sweep_to_tensor(graph, &numbers);
        if (numbers.found != SIZE_MAX) pass_over_tensors(graph, &numbers);
    }
    const gw_status status = graph->failure.status;
    gradients->skipped_data &= status == GW_OK;
    gw_set_gradient_state(graph, status == GW_OK ? GW_GRADIENTS_CURRENT : GW_GRADIENTS_NONE);
    return status;
}

bool gw_check_one_element(const char *caller, gw_node output) {
    if (!gw_check_node(caller, output) || !gw_check_outside_draft(caller, output.graph))
        return false;
    if (gw_size_at(output.graph, output.index) == 1) return true;
    gw_fail(output.graph, GW_ERROR_SHAPE,
            "%s: %s is not a scalar; take its gw_sum, or use gw_jacobian", caller,
            gw_describe(output).text);
    return false;
}

gw_status gw_backward(gw_node output) {
    if (!gw_tape_takes(output, output) && !gw_check_one_element("backward", output))
        return gw_failed_status(output.graph);
    return gw_run_backward(output, false);
}
