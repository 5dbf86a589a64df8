/* Making, checking and describing handles. */
#ifndef GW_GRAPH_HANDLES_H
#define GW_GRAPH_HANDLES_H

#include "graph/store.h"

static inline gw_node gw_failed(gw_graph *graph) {
    return (gw_node){graph, GW_NO_INDEX, GW_STAMP_FAILED};
}

uint32_t gw_old_stamp_at(const gw_graph *graph, size_t index);

static inline gw_node gw_handle(gw_graph *graph, size_t index) {
    const uint32_t stamp = index >= graph->draft_from        ? GW_STAMP_DRAFT
                           : index >= graph->tape.kept_count ? graph->tape.stamp
                                                             : gw_old_stamp_at(graph, index);
    return (gw_node){graph, (uint32_t)index,
                     stamp | (gw_is_scalar_at(graph, index) ? 0 : GW_STAMP_TENSOR)};
}

static inline bool gw_is_live(gw_node node) {
    return node.graph && node.index < node.graph->tape.count &&
           node.stamp == gw_handle(node.graph, node.index).stamp;
}

/* Whether all n are live nodes of one graph; otherwise records why, in the name of `caller`.
 * `*graph` is the graph that they must belong to, or NULL to learn it from them. */
bool gw_check_nodes(const char *caller, size_t n, const gw_node *nodes, gw_graph **graph);
bool gw_check_node(const char *caller, gw_node node);

/* For calls that change or walk the whole graph, which a derivative callback must not make. */
bool gw_check_outside_draft(const char *caller, gw_graph *graph);

/* Records the error and returns false. */
bool gw_out_of_memory(gw_graph *graph);

/* The status to return after a failed check. */
static inline gw_status gw_failed_status(const gw_graph *graph) {
    return graph && graph->failure.status ? graph->failure.status : GW_ERROR_HANDLE;
}

/* Of a node that may have failed, which counts as a scalar. */
static inline uint32_t gw_shape_id_of(gw_node node) {
    return node.stamp & GW_STAMP_TENSOR && gw_is_live(node) ? gw_shape_id_at(node.graph, node.index)
                                                            : 0;
}
static inline gw_extent gw_extent_of(gw_node node) {
    return *gw_shape_at(node.graph, gw_shape_id_of(node));
}
static inline size_t gw_rank_of(gw_node node) {
    return gw_shape_at(node.graph, gw_shape_id_of(node))->rank;
}

static inline gw_op gw_op_of(gw_node node) { return gw_op_of_index(node.graph, node.index); }

static inline gw_node gw_operand_of(gw_node node, size_t k) {
    return gw_handle(node.graph, gw_operand_at(node.graph, node.index, k));
}

typedef struct {
    char text[256];
} gw_description;

/* For messages: "'w' (3,2)", or "an unnamed sigmoid (3)". */
gw_description gw_describe(gw_node node);

/* "<op>: <a> and <b> <problem>", as GW_ERROR_SHAPE. */
gw_node gw_fail_shapes(const char *op, gw_node a, gw_node b, const char *problem);

#endif
