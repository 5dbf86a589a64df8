/* One sweep from the output down. Plain scalars apply their rules to numbers. Any other node
 * applies the same rules to drafts, which are computed as needed and then dropped. */
#include "diff/backward.h"

#include <string.h>

#include "diff/flow.h"
#include "graph/draft.h"
#include "graph/number_rules.h"

typedef struct {
    const gw_record *records;
    const double *values;
    double *adjoints;
    bool *reached;
} scalar_sweep;

GW_ALWAYS_INLINE scalar_sweep scalar_sweep_of(const gw_graph *graph) {
    return (scalar_sweep){graph->tape.records, graph->tape.values, graph->gradients.adjoints,
                          graph->gradients.reached};
}

/* Adds to operand k's gradient, and returns the sum. */
GW_ALWAYS_INLINE double send_to_operand(gw_op op, scalar_sweep sweep, size_t operand,
                                        const double x[3], double y, double g, size_t k) {
    sweep.reached[operand] = true;
    return sweep.adjoints[operand] += rule_grad(op, x[0], x[1], x[2], y, g, k);
}

/* Sends the gradient g of a node to its operands. One of them is usually the node just before;
 * then this returns true with that node's gradient in g, which spares it a trip through memory. */
GW_ALWAYS_INLINE bool send_to_operands(gw_op op, gw_form form, gw_trait trait, scalar_sweep sweep,
                                       size_t index, double *g) {
    if (gw_trait_blocks(trait)) return false;
    const gw_record *record = &sweep.records[index];
    const size_t n = gw_form_operands(form);
    const size_t operands[3] = {record->first, n > 1 ? record->rest.others[0] : 0,
                                n > 2 ? record->rest.others[1] : 0};
    const double y = sweep.values[index], own = *g;
    double x[3];
    read_operands(form, record, sweep.values, x);
    if (trait == GW_TRAIT_CHOOSES || trait == GW_TRAIT_SELECTS) {
        for (size_t k = 0; k < n; k++)
            if (trait == GW_TRAIT_CHOOSES ? k == (x[0] != 0 ? 1U : 2U)
                                          : rule_grad(op, x[0], x[1], x[2], y, 1, k) != 0)
                send_to_operand(op, sweep, operands[k], x, y, own, k);
        return false;
    }
    const double first = send_to_operand(op, sweep, operands[0], x, y, own, 0);
    if (n == 2) {
        *g = send_to_operand(op, sweep, operands[1], x, y, own, 1);
        if (operands[1] + 1 == index) return true;
    }
    *g = first;
    return operands[0] + 1 == index;
}

typedef struct {
    double g;
    bool follows;
} sent_gradient;

/* Most of these call libm, which would make the sweep keep its pointers in memory. */
__attribute__((noinline)) static sent_gradient send_through_called_op(const gw_graph *graph,
                                                                      size_t index, double g) {
    const scalar_sweep sweep = scalar_sweep_of(graph);
    bool follows = false;
    switch ((gw_op)sweep.records[index].op) {
#define X(NAME, name, form, trait)                                                                 \
    case GW_OP_##NAME:                                                                             \
        follows =                                                                                  \
            send_to_operands(GW_OP_##NAME, GW_FORM_##form, GW_TRAIT_##trait, sweep, index, &g);    \
        break;
        GW_CALLED_OPS(X)
#undef X
    default: break;
    }
    return (sent_gradient){g, follows};
}

/* Sweeps the nodes below `end`. Returns the first detailed node that it reaches, or SIZE_MAX. */
static size_t sweep_scalars(const gw_graph *graph, size_t end) {
    const scalar_sweep sweep = scalar_sweep_of(graph);
    for (size_t index = end; index-- > 0;) {
        if (!sweep.reached[index]) continue;
        for (double g = sweep.adjoints[index];; index--) {
            const unsigned op = sweep.records[index].op;
#define X(NAME, name, form, trait)                                                                 \
    if (op == GW_OP_##NAME) {                                                                      \
        if (send_to_operands(GW_OP_##NAME, GW_FORM_##form, GW_TRAIT_##trait, sweep, index, &g))    \
            continue;                                                                              \
        break;                                                                                     \
    }
            GW_INLINE_OPS(X)
#undef X
            if (op == GW_OP_DETAILED) return index;
            if (op < GW_OP_DETAILED) break;
            const sent_gradient sent = send_through_called_op(graph, index, g);
            if (!sent.follows) break;
            g = sent.g;
        }
    }
    return SIZE_MAX;
}

double gw_scalar_slope(const gw_graph *graph, size_t index, size_t k) {
    const gw_record *record = &graph->tape.records[index];
    double x[3];
    read_operands(gw_ops[record->op].form, record, graph->tape.values, x);
    return rule_grad((gw_op)record->op, x[0], x[1], x[2], graph->tape.values[index], 1, k);
}

typedef struct {
    gw_graph *graph;
    bool with_data;
    gw_inflow *inflows; /* one for each detail */
    gw_pieces pieces;
} tensor_sweep;

static void receive_flow(tensor_sweep *sweep, uint32_t index, gw_flow flow) {
    gw_graph *graph = sweep->graph;
    if (flow.mask.graph && gw_extent_of(flow.mask).rank == 0) {
        if (!gw_draft_compute(flow.mask) || gw_tape_value(flow.mask) == 0) return;
        flow.mask = GW_NO_NODE;
    }
    graph->gradients.reached[index] = true;
    if (!gw_is_scalar_at(graph, index))
        gw_inflow_add(&sweep->inflows[graph->tape.records[index].first], flow, &sweep->pieces);
    else if (gw_draft_compute(flow.value))
        graph->gradients.adjoints[index] += gw_tape_value(flow.value);
}

static void keep_tensor_gradient(gw_graph *graph, size_t index, gw_node gradient) {
    if (!gw_draft_compute(gradient)) return;
    gw_numbers numbers = gw_numbers_at(graph, gradient.index);
    size_t owner = gradient.index;
    while (owner >= graph->draft_from && gw_input_count_at(graph, owner) > 0 &&
           gw_numbers_at(graph, gw_input_at(graph, owner, 0)).data == numbers.data)
        owner = gw_input_at(graph, owner, 0);
    /* A gradient that is some node's value must outlast that node. */
    if (owner < graph->draft_from) {
        void *copy = gw_arena_take(&graph->gradients.buffers, gw_allocator_of(graph), numbers.size,
                                   gw_type_width(numbers.type));
        if (!copy && !gw_out_of_memory(graph)) return;
        gw_convert(numbers.type, copy, numbers.type, numbers.data, numbers.size);
        numbers.data = copy;
    }
    gw_detail_at(graph, index)->gradient = numbers.data;
}

static void sweep_detailed(tensor_sweep *sweep, size_t index) {
    gw_graph *graph = sweep->graph;
    gw_flow flow = {0};
    if (gw_is_scalar_at(graph, index)) {
        flow.value = gw_number(graph, graph->gradients.adjoints[index]);
    } else {
        flow = gw_inflow_total(&sweep->inflows[graph->tape.records[index].first], &sweep->pieces);
        flow = (gw_flow){gw_flow_value(flow), flow.mask, true};
        keep_tensor_gradient(graph, index, flow.value);
    }
    for (size_t k = 0; k < gw_operand_count_at(graph, index) && graph->failure.status == GW_OK;
         k++) {
        const uint32_t operand = gw_operand_at(graph, index, k);
        if (gw_op_blocks(gw_op_of_index(graph, index), k)) continue;
        if (sweep->with_data || gw_varies_at(graph, operand))
            receive_flow(sweep, operand, gw_flow_back(gw_handle(graph, index), flow, k));
        else
            graph->gradients.skipped_data = true;
    }
}

__attribute__((noinline)) static void sweep_from_detailed(gw_graph *graph, size_t index,
                                                          bool with_data) {
    const gw_allocator *allocator = gw_allocator_of(graph);
    const size_t n_details = graph->tape.records[index].first + 1;
    tensor_sweep sweep = {graph,
                          with_data,
                          gw_allocate_zeros(allocator, n_details, sizeof(gw_inflow)),
                          {.graph = graph}};
    if (!sweep.inflows && !gw_out_of_memory(graph)) return;
    graph->gradients.buffers.top = (gw_arena_position){0};
    gw_draft_begin(graph, &graph->gradients.buffers);
    if (!gw_is_scalar_at(graph, index)) /* the output, a tensor of one element */
        receive_flow(&sweep, (uint32_t)index,
                     (gw_flow){.value = gw_filled(graph, 1, gw_extent_at(graph, index))});
    for (; index != SIZE_MAX && graph->failure.status == GW_OK; index = sweep_scalars(graph, index))
        sweep_detailed(&sweep, index);
    gw_draft_discard(graph);
    gw_release(allocator, sweep.inflows);
    gw_release(allocator, sweep.pieces.items);
}

static bool reserve_adjoints(gw_graph *graph, size_t count) {
    gw_gradients *gradients = &graph->gradients;
    if (count <= gradients->capacity) return true;
    const size_t capacity = count + gradients->capacity / 8;
    double *block = gw_reallocate(gw_allocator_of(graph), gradients->adjoints, capacity,
                                  sizeof(double) + sizeof(bool));
    if (!block) return gw_out_of_memory(graph);
    gradients->adjoints = block;
    gradients->capacity = capacity;
    return true;
}

gw_status gw_run_backward(gw_graph *graph, uint32_t output, bool with_data) {
    gw_gradients *gradients = &graph->gradients;
    const size_t count = (size_t)output + 1;
    if (graph->failure.status != GW_OK ||
        ((graph->outdated_from != SIZE_MAX || graph->ahead) && gw_refresh(graph) != GW_OK) ||
        !reserve_adjoints(graph, count))
        return graph->failure.status;
    gradients->reached = (bool *)(gradients->adjoints + count);
    memset(gradients->adjoints, 0, count * (sizeof(double) + sizeof(bool)));
    gradients->adjoints[output] = 1;
    gradients->reached[output] = true;
    gradients->output = output;
    gradients->count = count;
    gradients->skipped_data = false;
    graph->tape.n_gradients = 0;
    const size_t detailed = sweep_scalars(graph, count);
    if (detailed != SIZE_MAX) sweep_from_detailed(graph, detailed, with_data);
    gw_set_gradient_state(graph, graph->failure.status == GW_OK ? GW_GRADIENTS_CURRENT
                                                                : GW_GRADIENTS_NONE);
    return graph->failure.status;
}

bool gw_check_one_element(const char *caller, gw_node output) {
    if (!gw_check_node(caller, output) || !gw_check_outside_draft(caller, output.graph))
        return false;
    if (gw_extent_size(gw_extent_of(output)) == 1) return true;
    gw_fail(output.graph, GW_ERROR_SHAPE,
            "%s: %s is not a scalar; take its gw_sum, or use gw_jacobian", caller,
            gw_describe(output).text);
    return false;
}

gw_status gw_backward(gw_node output) {
    if (!gw_tape_takes(output, output) && !gw_check_one_element("backward", output))
        return gw_failed_status(output.graph);
    return gw_run_backward(output.graph, output.index, false);
}
