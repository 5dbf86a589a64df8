/* Values are computed when something reads them, and kept until a leaf is written. */
#ifndef GW_GRAPH_EVALUATE_H
#define GW_GRAPH_EVALUATE_H

#include "graph/store.h"

static inline bool gw_is_current_at(const gw_graph *graph, size_t index) {
    return index < graph->outdated_from || graph->tape.records[index].flags == graph->epoch ||
           gw_ops[gw_op_of_index(graph, index)].method == GW_BY_LEAF;
}

/* Makes the node's value current, and checks the branches that it was recorded under. */
gw_status gw_evaluate(gw_graph *graph, size_t index);

/* Notes that a leaf has changed. */
void gw_outdate(gw_graph *graph, size_t index);

/* Brings the leaves up to date with the attachment that is ahead of them, if any. */
void gw_catch_up(gw_graph *graph);

/* A current node's elements in the graph's type. A scalar's are put into the cell. */
GW_ALWAYS_INLINE gw_source gw_source_at(const gw_graph *graph, size_t index, gw_one_element *cell) {
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    const size_t owner = tensor ? tensor->owner : index;
    gw_source source = {cell, gw_shape_at(graph, tensor ? tensor->shape : 0),
                        tensor && owner != index ? tensor->data : NULL, 0};
    if (!tensor || gw_is_scalar_at(graph, owner))
        gw_set_element(graph->options.type, cell, 0, graph->tape.values[owner]);
    else
        source.data = (char *)gw_tensor_record_at(graph, owner)->data +
                      tensor->offset * gw_type_width(graph->options.type);
    return source;
}

/* A current node's elements as a dense buffer for the caller to drop. NULL on failure. */
void *gw_dense_buffer_at(gw_graph *graph, size_t index);

/* Stored values: a leaf's, or a gradient's. */
typedef struct {
    gw_type type;
    void *data;
    size_t size;
} gw_numbers;

gw_numbers gw_numbers_at(const gw_graph *graph, size_t leaf);

/* Call this before writing a leaf's numbers, and gw_outdate after. Unless `keeps_values`, all of
 * them will be written. False when out of memory. */
bool gw_begin_write(gw_graph *graph, size_t leaf, bool keeps_values);

/* The gradients of data are computed when they are first read, from the leaves as they were then.
 * This keeps a leaf's value for that, if need be. False when out of memory. */
bool gw_keep_old_value(gw_graph *graph, size_t leaf);

/* The leaf and `held` change values. */
void gw_exchange_value(gw_graph *graph, struct gw_held *held);

/* What an access asks for. */
typedef enum { GW_ONLY_ELEMENT, GW_ONE_ELEMENT, GW_ALL_ELEMENTS } gw_span;

/* Checks the node, and that it has one element, or element n, or n elements for `array`. */
bool gw_check_access(const char *caller, gw_node node, gw_span span, size_t n, const void *array);

#endif
