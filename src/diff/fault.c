#include "diff/fault.h"

#include <math.h>

#include "graph/scan.h"

size_t gw_paired_element(gw_node node, size_t i, gw_node operand) {
    const gw_shape whole = gw_shape_of(node), part = gw_shape_of(operand);
    size_t element = 0, stride = 1;
    for (size_t back = 1; back <= part.rank && back <= whole.rank; back++) {
        const size_t length = whole.dims[whole.rank - back], own = part.dims[part.rank - back];
        element += i % length % own * stride;
        stride *= own;
        i /= length;
    }
    return element;
}

size_t gw_worst_element(gw_node node, double (*read)(gw_node, size_t)) {
    const size_t size = gw_size(node);
    size_t infinite = size;
    for (size_t i = 0; i < size; i++) {
        const double number = read(node, i);
        if (isnan(number)) return i;
        if (isinf(number) && infinite == size) infinite = i;
    }
    return infinite;
}

/* The element of operand k that matters to the fault; past its size if none does. */
static size_t element_behind(gw_fault fault, size_t k) {
    const gw_node_info info = gw_inspect(fault.node);
    const gw_node operand = gw_operand(fault.node, k);
    if (info.kind != GW_NODE_ELEMENTWISE) return gw_worst_element(operand, gw_value_at);
    if (info.id == GW_OP_WHERE) {
        const gw_node condition = gw_operand(fault.node, 0);
        const bool holds =
            gw_value_at(condition, gw_paired_element(fault.node, fault.element, condition)) != 0;
        if (k != (holds ? 1 : 2)) return SIZE_MAX;
    }
    return gw_paired_element(fault.node, fault.element, operand);
}

/* Moves to an operand that is not finite either. A NaN is a likelier cause than an infinity. */
static bool step_to_cause(gw_fault *fault) {
    gw_fault cause = {0};
    const gw_fault user = gw_is_scan_result(gw_op_of(fault->node))
                              ? (gw_fault){gw_operand(fault->node, 0), 0}
                              : *fault;
    for (size_t k = 0, operands = gw_inspect(user.node).operands; k < operands; k++) {
        const gw_fault operand = {gw_operand(user.node, k), element_behind(user, k)};
        if (operand.element >= gw_size(operand.node)) continue;
        const double value = gw_value_at(operand.node, operand.element);
        if (isnan(value) || (isinf(value) && !cause.node.graph)) cause = operand;
        if (isnan(value)) break;
    }
    if (cause.node.graph) *fault = cause;
    return cause.node.graph != NULL;
}

gw_fault gw_origin_of_fault(gw_node node) {
    gw_fault fault = {node, gw_worst_element(node, gw_value_at)};
    if (fault.element == gw_size(node)) return (gw_fault){0};
    while (step_to_cause(&fault)) continue;
    return fault;
}

gw_fault gw_any_fault(const gw_walk *walk) {
    gw_fault infinite = {0};
    for (size_t place = 0; place < walk->count; place++) {
        const gw_node node = gw_walk_node(walk, place);
        const gw_fault fault = {node, gw_worst_element(node, gw_value_at)};
        if (fault.element == gw_size(node)) continue;
        if (isnan(gw_value_at(node, fault.element))) return fault;
        if (!infinite.node.graph ||
            (gw_inspect(node).operands && !gw_inspect(infinite.node).operands))
            infinite = fault;
    }
    return infinite;
}

gw_fault gw_gradient_fault(const gw_walk *walk) {
    gw_fault last = {0};
    bool *spoiled = gw_allocate_zeros(gw_allocator_of(walk->graph), walk->count, sizeof *spoiled);
    if (!spoiled) gw_out_of_memory(walk->graph);
    for (size_t place = 0; spoiled && place < walk->count; place++) {
        const gw_node node = gw_walk_node(walk, place);
        const gw_node_info info = gw_inspect(node);
        bool leads = info.kind == GW_NODE_VARIABLE;
        for (size_t k = 0; k < info.operands && !info.blocks_gradient; k++)
            leads |= spoiled[gw_walk_operand(walk, place, k)];
        const size_t element = leads ? gw_worst_element(node, gw_grad_at) : SIZE_MAX;
        spoiled[place] = element < gw_size(node);
        if (spoiled[place]) last = (gw_fault){node, element};
        /* A loop's gradients are those of its results. */
        spoiled[place] |= leads && info.id == GW_OP_SCAN;
    }
    gw_release(gw_allocator_of(walk->graph), spoiled);
    return last;
}
