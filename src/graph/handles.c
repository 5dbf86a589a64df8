#include "graph/handles.h"

#include <string.h>

#include "base/failure.h"
#include "base/number.h"
#include "base/utf8.h"

uint32_t gw_old_stamp_at(const gw_graph *graph, size_t index) {
    size_t low = 0, high = graph->n_eras;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(graph->eras[middle].begin <= index ? &low : &high) = middle;
    }
    return graph->eras[low].stamp;
}

static bool refuse_node(const char *caller, gw_graph *graph, gw_node node) {
    const char *problem = "was dropped by gw_rewind or gw_graph_reset";
    if (!node.graph)
        problem = "is a zeroed handle";
    else if (node.graph != graph)
        problem = "belongs to another graph";
    else if (node.stamp == GW_STAMP_FAILED)
        problem = "comes from a call that failed";
    gw_fail(graph, GW_ERROR_HANDLE, "%s: a node %s", caller, problem);
    /* The user may ask either graph. */
    gw_fail(node.graph, GW_ERROR_HANDLE, "%s: a node %s", caller, problem);
    return false;
}

bool gw_check_nodes(const char *caller, size_t n, const gw_node *nodes, gw_graph **graph) {
    if (n > 0 && (!nodes || n >= GW_NO_INDEX)) {
        gw_fail(*graph, GW_ERROR_ARGUMENT, "%s: the list of nodes is %s", caller,
                nodes ? "too long" : "NULL");
        return false;
    }
    for (size_t i = 0; i < n && !*graph; i++) *graph = nodes[i].graph;
    for (size_t i = 0; i < n; i++)
        if (nodes[i].graph != *graph || !gw_is_live(nodes[i]))
            return refuse_node(caller, *graph, nodes[i]);
    return *graph != NULL;
}

bool gw_check_node(const char *caller, gw_node node) {
    return gw_is_live(node) || refuse_node(caller, node.graph, node);
}

bool gw_check_outside_draft(const char *caller, gw_graph *graph) {
    if (graph->draft_from == SIZE_MAX) return true;
    gw_fail(graph, GW_ERROR_STATE, "%s: a derivative callback may only build nodes", caller);
    return false;
}

gw_status gw_validate(gw_node node, const char *caller) {
    return gw_check_node(caller ? caller : "validate", node) ? GW_OK : gw_failed_status(node.graph);
}

gw_node gw_fail(gw_graph *graph, gw_status status, const char *format, ...) {
    if (!graph) return gw_failed(NULL);
    va_list values;
    va_start(values, format);
    gw_failure_vset(&graph->failure, status == GW_OK ? GW_ERROR_ARGUMENT : status,
                    format ? format : "failed", values);
    va_end(values);
    return gw_failed(graph);
}

bool gw_out_of_memory(gw_graph *graph) {
    gw_fail(graph, GW_ERROR_MEMORY, "out of memory");
    return false;
}

gw_description gw_describe(gw_node node) {
    gw_description out;
    const gw_extent_text shape = gw_extent_print(gw_extent_of(node));
    const char *name = gw_name_of(node);
    if (name)
        gw_format(out.text, sizeof out.text, "'%.*s' %s",
                  (int)gw_utf8_valid_length(name, strnlen(name, 64)), name, shape.text);
    else
        gw_format(out.text, sizeof out.text, "an unnamed %s %s", gw_ops[gw_op_of(node)].name,
                  shape.text);
    return out;
}

gw_node gw_fail_shapes(const char *op, gw_node a, gw_node b, const char *problem) {
    return gw_fail(a.graph, GW_ERROR_SHAPE, "%s: %s and %s %s", op, gw_describe(a).text,
                   gw_describe(b).text, problem);
}
