#include "check/probe.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/utf8.h"

bool gw_probe_ok(const gw_probe *probe) { return probe->graph && !gw_error(probe->graph); }

const char *gw_probe_error(gw_node root) {
    return root.graph && gw_error(root.graph) ? gw_error(root.graph) : "the node has no graph";
}

bool gw_probe_begin(gw_probe *probe, gw_node root, const char *caller) {
    *probe = (gw_probe){.caller = caller};
    if (gw_validate(root, caller) != GW_OK || gw_error(root.graph)) return false;
    const gw_graph_options options = gw_graph_options_of(root.graph);
    probe->graph = root.graph;
    probe->allocator = options.allocator;
    probe->type = options.type;
    probe->epsilon = options.type == GW_FLOAT ? FLT_EPSILON : DBL_EPSILON;
    probe->tiny = options.type == GW_FLOAT ? FLT_MIN : DBL_MIN;
    probe->start = gw_mark(root.graph);
    gw_set_gradients_aside(&probe->gradients, root.graph);
    return true;
}

bool gw_probe_needs_scalar(const gw_probe *probe, gw_node node) {
    if (gw_size(node) == 1) return true;
    gw_fail(probe->graph, GW_ERROR_SHAPE, "%s: the output has %zu elements, not 1; sum them first",
            probe->caller, gw_size(node));
    return false;
}

bool gw_probe_tolerance(const gw_probe *probe, double asked, double usual, double *tolerance) {
    *tolerance = asked > 0 ? asked : usual;
    if (asked >= 0 && asked < 1) return true;
    gw_fail(probe->graph, GW_ERROR_ARGUMENT, "%s: the tolerance must be between 0 and 1, not %g",
            probe->caller, asked);
    return false;
}

void *gw_probe_zeros(const gw_probe *probe, size_t count, size_t width) {
    void *block = gw_allocate_zeros(&probe->allocator, count, width);
    if (!block) gw_fail(probe->graph, GW_ERROR_MEMORY, "%s: out of memory", probe->caller);
    return block;
}

bool gw_probe_walk(const gw_probe *probe, gw_walk *walk, gw_node root) {
    if (gw_probe_ok(probe) && !gw_walk_from(walk, root, NULL))
        gw_fail(probe->graph, GW_ERROR_MEMORY, "%s: out of memory", probe->caller);
    return gw_probe_ok(probe);
}

static bool find_probe_variables(gw_probe *probe, gw_node root) {
    const size_t count = gw_variables(root, 0, NULL);
    probe->leaves = gw_probe_zeros(probe, count, sizeof(gw_node));
    if (probe->leaves && gw_probe_ok(probe))
        probe->n_leaves = gw_variables(root, count, probe->leaves);
    return gw_probe_ok(probe);
}

static bool copy_probe_leaves(gw_probe *probe, const gw_node *leaves, size_t count) {
    probe->leaves = gw_probe_zeros(probe, count, sizeof(gw_node));
    for (size_t k = 0; probe->leaves && k < count; k++) {
        if (!gw_probe_owns(probe, leaves[k])) return false;
        const gw_node_kind kind = gw_inspect(leaves[k]).kind;
        if (kind != GW_NODE_VARIABLE && kind != GW_NODE_DATA) {
            gw_fail(probe->graph, GW_ERROR_ARGUMENT, "%s: leaf %zu is not a variable or data",
                    probe->caller, k);
            return false;
        }
        probe->leaves[probe->n_leaves++] = leaves[k];
    }
    return probe->leaves;
}

bool gw_probe_owns(const gw_probe *probe, gw_node node) {
    if (node.graph == probe->graph) return gw_validate(node, probe->caller) == GW_OK;
    gw_fail(probe->graph, GW_ERROR_HANDLE, "%s: a node is zeroed, or of another graph",
            probe->caller);
    return false;
}

bool gw_probe_take_leaves(gw_probe *probe, gw_node root, const gw_node *leaves, size_t n_leaves) {
    if (leaves ? !copy_probe_leaves(probe, leaves, n_leaves) : !find_probe_variables(probe, root))
        return false;
    for (size_t k = 0; k < probe->n_leaves; k++) probe->element_count += gw_size(probe->leaves[k]);
    probe->saved = gw_probe_zeros(probe, probe->element_count, sizeof(double));
    for (size_t k = 0, at = 0; probe->saved && k < probe->n_leaves; k++) {
        gw_values(probe->leaves[k], gw_size(probe->leaves[k]), probe->saved + at);
        at += gw_size(probe->leaves[k]);
    }
    return gw_probe_ok(probe);
}

void gw_probe_set(const gw_probe *probe, const double *elements) {
    for (size_t k = 0; k < probe->n_leaves; k++) {
        const size_t size = gw_size(probe->leaves[k]);
        gw_set_values(probe->leaves[k], size, elements);
        elements += size;
    }
}

double gw_probe_value(const gw_probe *probe, gw_node node, size_t i) {
    const bool sound = gw_probe_ok(probe);
    const double value = gw_value_at(node, i);
    if (sound && gw_error_status(probe->graph) == GW_ERROR_BRANCH) gw_error_clear(probe->graph);
    return value;
}

bool gw_probe_end(gw_probe *probe) {
    if (!probe->graph) return false;
    if (probe->saved) gw_probe_set(probe, probe->saved);
    gw_rewind(probe->start);
    gw_restore_gradients(&probe->gradients);
    gw_release(&probe->allocator, probe->saved);
    gw_release(&probe->allocator, probe->leaves);
    return gw_probe_ok(probe);
}

double gw_probe_rounding(const gw_probe *probe, const gw_walk *walk) {
    if (gw_backward(gw_walk_node(walk, walk->count - 1)) != GW_OK) return NAN;
    double bound = probe->tiny;
    for (size_t place = 0; place < walk->count; place++) {
        const gw_node node = gw_walk_node(walk, place);
        for (size_t i = gw_size(node); i-- > 0;) {
            const double value = gw_value_at(node, i), gradient = gw_grad_at(node, i);
            /* What is not finite is no matter of rounding, and the callers look for it. */
            if (isfinite(value) && isfinite(gradient))
                bound += (probe->epsilon * fabs(value) + probe->tiny) * fabs(gradient);
        }
    }
    return bound;
}

static void cut_at_character(char *text) { text[gw_utf8_valid_length(text, strlen(text))] = '\0'; }

gw_element_label gw_label_element(gw_node node, size_t element) {
    const gw_shape shape = gw_shape_of(node);
    char place[GW_MAX_RANK * 24] = "";
    size_t length = 0, stride = gw_size(node);
    for (size_t axis = 0; axis < shape.rank && element < gw_size(node); axis++) {
        stride /= shape.dims[axis];
        length += gw_format(place + length, sizeof place - length, "%s%zu%s", axis ? ", " : "[",
                            element / stride % shape.dims[axis], axis + 1 == shape.rank ? "]" : "");
    }
    char name[48];
    const gw_node_info info = gw_inspect(node);
    if (gw_name_of(node))
        gw_format(name, sizeof name, "%s", gw_name_of(node));
    else if (info.operands)
        gw_format(name, sizeof name, "%s(...)", info.op);
    else
        gw_format(name, sizeof name, "(unnamed %s)", info.op);
    cut_at_character(name);
    gw_element_label label;
    gw_format(label.text, sizeof label.text, "%s%s", name, place);
    return label;
}

void gw_report_say(gw_report_message message, const char *format, ...) {
    const size_t length = strlen(message);
    va_list values;
    va_start(values, format);
    gw_vformat(message + length, sizeof(gw_report_message) - length, format, values);
    va_end(values);
    cut_at_character(message);
}
