/* How calls that build many nodes end: whole, or with nothing changed. */
#ifndef GW_NN_OUTCOME_H
#define GW_NN_OUTCOME_H

#include <gradweave/inspect.h>

/* Records an error and gives the graph's status, for calls that return one. */
#define GW_REFUSE(graph, ...) (gw_fail(graph, __VA_ARGS__), gw_nn_failed(graph))

/* The status of a graph that is known to hold an error. */
static inline gw_status gw_nn_failed(const gw_graph *graph) {
    const gw_status status = gw_error_status(graph);
    return status == GW_OK ? GW_ERROR_HANDLE : status;
}

static inline gw_status gw_nn_no_memory(gw_graph *graph, const char *caller) {
    return GW_REFUSE(graph, GW_ERROR_MEMORY, "%s: out of memory", caller);
}

/* GW_OK for a live node of a graph that holds no error. */
static inline gw_status gw_nn_ready(gw_node node, const char *caller) {
    const gw_status status = gw_validate(node, caller);
    return status == GW_OK ? gw_error_status(node.graph) : status;
}

/* Returns `result`, and drops the nodes since the mark if it failed. */
static inline gw_node gw_nn_whole(gw_position mark, gw_node result) {
    if (gw_inspect(result).kind == GW_NODE_INVALID) gw_rewind(mark);
    return result;
}

/* Drops the nodes that a call needed only while it ran. If there is no memory even for that, they
 * stay, which does no harm: the call's own outcome stands. */
static inline void gw_nn_drop_since(gw_position mark) {
    const bool was_well = gw_error_status(mark.last.graph) == GW_OK;
    if (gw_rewind(mark) == GW_ERROR_MEMORY && was_well) gw_error_clear(mark.last.graph);
}

#endif
