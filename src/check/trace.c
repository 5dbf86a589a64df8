/* The NaN trace: a fault in words. */
#include <math.h>

#include "base/memory.h"
#include "check/stable.h"
#include "diff/fault.h"

enum { MOST_OPERANDS_SHOWN = 4 };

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
                                                          : gw_worst_element(operand, gw_value_at);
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

static gw_trace_report report_value(gw_trace_kind kind, gw_fault fault) {
    const gw_node node = fault.node;
    gw_trace_report report = {.kind = kind, .node = node, .element = fault.element, .source = node};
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
static gw_node find_sender(const gw_walk *walk, gw_node node) {
    gw_node sender = node;
    for (size_t place = walk->count - 1; place > walk->place_of[node.index]; place--) {
        const gw_node user = gw_walk_node(walk, place);
        for (size_t k = gw_inspect(user).operands; k-- > 0;) {
            if (!gw_same(gw_operand(user, k), node)) continue;
            sender = user;
            if (!isfinite(gw_edge_of(user, k).flow)) return user;
        }
    }
    return sender;
}

static gw_trace_report report_gradient(const gw_walk *walk, gw_fault fault) {
    const gw_node node = fault.node;
    gw_trace_report report = {.kind = GW_TRACE_GRADIENT,
                              .node = node,
                              .element = fault.element,
                              .source = find_sender(walk, node)};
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

static gw_trace_report find_trouble(const gw_walk *walk, gw_node output) {
    gw_fault fault = gw_origin_of_fault(output);
    if (fault.node.graph) return report_value(GW_TRACE_VALUE, fault);
    if (gw_size(output) == 1 && gw_backward(output) == GW_OK) fault = gw_gradient_fault(walk);
    if (fault.node.graph) return report_gradient(walk, fault);
    fault = gw_any_fault(walk);
    if (fault.node.graph) return report_value(GW_TRACE_HIDDEN, gw_origin_of_fault(fault.node));
    return (gw_trace_report){.message = "every value and gradient is finite"};
}

static void advise_stable_op(const gw_probe *probe, const gw_walk *walk, gw_trace_report *report) {
    const gw_op op = gw_inspect(report->source).id;
    /* The log of a negative number is no matter of range. */
    if ((op == GW_OP_LOG || op == GW_OP_LOG1P) && isnan(gw_value_at(report->node, report->element)))
        return;
    const gw_stable_op stable = gw_stable_op_for(probe, walk, report->source);
    report->stable_op = stable.op;
    if (stable.op) gw_report_say(report->message, "; use the op %s %s", stable.op, stable.advice);
}

gw_trace_report gw_trace(gw_node output) {
    gw_probe probe;
    gw_walk walk = {0};
    gw_trace_report report = {0};
    if (gw_probe_begin(&probe, output, "trace") && gw_probe_walk(&probe, &walk, output))
        report = find_trouble(&walk, output);
    if (report.kind != GW_TRACE_NONE) advise_stable_op(&probe, &walk, &report);
    gw_walk_free(&walk);
    if (gw_probe_end(&probe)) return report;
    report = (gw_trace_report){0};
    gw_report_say(report.message, "%s", gw_probe_error(output));
    return report;
}
