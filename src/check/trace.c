/* Where a value or a gradient stopped being finite. A NaN that goes nowhere, as in the branch
 * that `where` does not take, must not get the blame, so both searches start from the damage. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "check/probe.h"

enum { MOST_OPERANDS_SHOWN = 4 };

/* The first element that is not finite, or the node's size. */
static size_t first_not_finite(gw_node node, double (*read)(gw_node, size_t)) {
    size_t i = 0;
    for (const size_t size = gw_size(node); i < size && isfinite(read(node, i));) i++;
    return i;
}

/* The element of operand k that matters to element i of the node; past its size if none does. */
static size_t element_behind(gw_node node, size_t i, size_t k) {
    const gw_node_info info = gw_inspect(node);
    const gw_node operand = gw_operand(node, k);
    if (info.kind != GW_NODE_ELEMENTWISE) {
        /* A NaN is the likelier cause: an infinity may be a mask. */
        for (size_t j = 0; j < gw_size(operand); j++)
            if (isnan(gw_value_at(operand, j))) return j;
        return first_not_finite(operand, gw_value_at);
    }
    if (strcmp(info.op, "where") == 0) {
        const gw_node condition = gw_operand(node, 0);
        const bool holds = gw_value_at(condition, gw_paired_element(node, i, condition)) != 0;
        if (k != (holds ? 1 : 2)) return SIZE_MAX;
    }
    return gw_paired_element(node, i, operand);
}

static bool step_to_cause(gw_trace_report *report) {
    const gw_node node = report->node;
    const size_t operands = gw_inspect(node).operands;
    for (size_t k = 0; k < operands; k++) {
        const gw_node operand = gw_operand(node, k);
        const size_t element = element_behind(node, report->element, k);
        if (element >= gw_size(operand) || isfinite(gw_value_at(operand, element))) continue;
        report->node = operand;
        report->element = element;
        return true;
    }
    return false;
}

static void say_number(gw_report_message message, double value) {
    gw_report_say(message, "%g", isnan(value) ? NAN : value);
}

/* "div(a = 1, exp(...) = 0)" */
static void say_op(gw_report_message message, gw_node node, size_t i) {
    const gw_node_info info = gw_inspect(node);
    gw_report_say(message, "%s(", info.op);
    for (size_t k = 0; k < gw_smaller(info.operands, MOST_OPERANDS_SHOWN); k++) {
        const gw_node operand = gw_operand(node, k);
        size_t element = info.kind == GW_NODE_ELEMENTWISE ? gw_paired_element(node, i, operand)
                                                          : element_behind(node, i, k);
        if (gw_size(operand) == 1) element = 0;
        const bool shown = element < gw_size(operand);
        if (k) gw_report_say(message, ", ");
        if (gw_name_of(operand) || gw_inspect(operand).kind != GW_NODE_NUMBER || !shown)
            gw_report_say(message, "%s%s", gw_label_element(operand, element).text,
                          shown ? " = " : "");
        if (shown) say_number(message, gw_value_at(operand, element));
    }
    if (info.has_constant) gw_report_say(message, ", %g", info.constant);
    gw_report_say(message, info.operands > MOST_OPERANDS_SHOWN ? ", ...)" : ")");
}

static gw_trace_report report_value(gw_trace_kind kind, gw_node node, size_t element) {
    gw_trace_report report = {.kind = kind, .node = node, .element = element};
    while (step_to_cause(&report)) continue;
    report.source = node = report.node;
    const bool computed = gw_inspect(node).operands > 0;
    if (gw_name_of(node) || !computed)
        gw_report_say(report.message, "%s%s", gw_label_element(node, report.element).text,
                      computed ? " = " : "");
    if (computed) say_op(report.message, node, report.element);
    gw_report_say(report.message, " is ");
    say_number(report.message, gw_value_at(node, report.element));
    if (kind == GW_TRACE_HIDDEN)
        gw_report_say(report.message, ", but that does not reach the results");
    return report;
}

/* The user that sent the node a gradient that is not finite. If all were finite and only their
 * sum overflowed, it is the last to add to it. */
static gw_node find_sender(gw_node output, gw_node node, const bool *cone) {
    gw_node sender = node;
    for (size_t index = output.index; index > node.index; index--) {
        if (!cone[index]) continue;
        const gw_node user = gw_node_at(output.graph, index);
        for (size_t k = gw_inspect(user).operands; k-- > 0;) {
            if (!gw_same(gw_operand(user, k), node)) continue;
            sender = user;
            if (!isfinite(gw_edge_of(user, k).flow)) return user;
        }
    }
    return sender;
}

static gw_trace_report report_gradient(gw_node output, gw_node node, const bool *cone) {
    gw_trace_report report = {GW_TRACE_GRADIENT, node, first_not_finite(node, gw_grad_at),
                              find_sender(output, node, cone), ""};
    gw_report_say(report.message, "the gradient of %s is ",
                  gw_label_element(node, report.element).text);
    say_number(report.message, gw_grad_at(node, report.element));
    gw_report_say(report.message, ", from the derivative of ");
    size_t i = 0;
    if (gw_inspect(report.source).kind == GW_NODE_ELEMENTWISE)
        while (i + 1 < gw_size(report.source) &&
               gw_paired_element(report.source, i, node) != report.element)
            i++;
    say_op(report.message, report.source, i);
    return report;
}

/* The newest node from which gradients that are not finite lead down to a variable. */
static gw_node first_spoiled_gradient(gw_node output, const bool *cone, bool *spoiled) {
    gw_node newest = {0};
    for (size_t index = 0; index <= output.index; index++) {
        if (!cone[index]) continue;
        const gw_node node = gw_node_at(output.graph, index);
        const gw_node_info info = gw_inspect(node);
        bool leads = info.kind == GW_NODE_VARIABLE;
        for (size_t k = 0; k < info.operands && !info.blocks_gradient; k++)
            leads |= spoiled[gw_operand(node, k).index];
        spoiled[index] = leads && first_not_finite(node, gw_grad_at) < gw_size(node);
        if (spoiled[index]) newest = node;
    }
    return newest;
}

static gw_trace_report trace_finite_output(const gw_probe *probe, gw_node output,
                                           const bool *cone) {
    if (gw_size(output) == 1 && gw_backward(output) == GW_OK) {
        bool *spoiled = gw_probe_zeros(probe, (size_t)output.index + 1, sizeof *spoiled);
        const gw_node node = spoiled ? first_spoiled_gradient(output, cone, spoiled) : (gw_node){0};
        gw_release(&probe->allocator, spoiled);
        if (node.graph) return report_gradient(output, node, cone);
    }
    for (size_t index = 0; index < output.index; index++) {
        const gw_node node = gw_node_at(probe->graph, index);
        const size_t element = cone[index] ? first_not_finite(node, gw_value_at) : SIZE_MAX;
        if (element < gw_size(node)) return report_value(GW_TRACE_HIDDEN, node, element);
    }
    return (gw_trace_report){.message = "every value and gradient is finite"};
}

gw_trace_report gw_trace(gw_node output) {
    gw_probe probe;
    gw_trace_report report = {0};
    if (gw_probe_begin(&probe, output, "trace")) {
        const size_t element = first_not_finite(output, gw_value_at);
        bool *cone = gw_probe_cone(&probe, &output, 1);
        if (element < gw_size(output))
            report = report_value(GW_TRACE_VALUE, output, element);
        else if (cone)
            report = trace_finite_output(&probe, output, cone);
        gw_release(&probe.allocator, cone);
    }
    if (gw_probe_end(&probe)) return report;
    report = (gw_trace_report){0};
    gw_report_say(report.message, "%s", gw_probe_error(output));
    return report;
}
