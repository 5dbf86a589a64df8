/* Reading the values of nodes, and writing those of leaves. */
#include <string.h>

#include "graph/build.h"
#include "graph/evaluate.h"

gw_numbers gw_numbers_at(const gw_graph *graph, size_t leaf) {
    if (gw_is_scalar_at(graph, leaf)) return (gw_numbers){GW_DOUBLE, &graph->tape.values[leaf], 1};
    return (gw_numbers){graph->options.type, gw_tensor_record_at(graph, leaf)->data,
                        gw_size_at(graph, leaf)};
}

bool gw_check_access(const char *caller, gw_node node, gw_span span, size_t n, const void *array) {
    if (!gw_check_node(caller, node)) return false;
    gw_graph *graph = node.graph;
    const size_t size = gw_size_at(graph, node.index);
    if (span == GW_ONLY_ELEMENT && size != 1)
        gw_fail(graph, GW_ERROR_SHAPE, "%s: %s is not a scalar; use gw_%s_at", caller,
                gw_describe(node).text, caller);
    else if (span == GW_ONE_ELEMENT && n >= size)
        gw_fail(graph, GW_ERROR_ARGUMENT, "%s: %s has no element %zu", caller,
                gw_describe(node).text, n);
    else if (span == GW_ALL_ELEMENTS && n != size)
        gw_fail(graph, GW_ERROR_SHAPE, "%s: %s has %zu elements, not %zu", caller,
                gw_describe(node).text, size, n);
    else if (span == GW_ALL_ELEMENTS && !array)
        gw_fail(graph, GW_ERROR_ARGUMENT, "%s: the array is NULL", caller);
    else
        return true;
    return false;
}

static gw_status read_values(const char *caller, gw_node node, gw_span span, size_t n, gw_type type,
                             void *values) {
    gw_graph *graph = node.graph;
    if (!gw_check_access(caller, node, span, n, values)) return gw_failed_status(graph);
    if (node.index >= graph->draft_from && gw_ops[gw_op_of(node)].method != GW_BY_LEAF &&
        !gw_check_outside_draft(caller, graph))
        return GW_ERROR_STATE;
    const gw_status status = gw_evaluate(graph, node.index);
    if (status != GW_OK) return status;
    gw_one_element cell;
    const gw_source source = gw_source_at(graph, node.index, &cell);
    if (span == GW_ALL_ELEMENTS) {
        void *copy = source.strides ? gw_dense_buffer_at(graph, node.index) : NULL;
        if (source.strides && !copy) return GW_ERROR_MEMORY;
        gw_convert(type, values, graph->options.type, copy ? copy : source.data, n);
        gw_drop_buffer(&graph->buffers, copy);
        return GW_OK;
    }
    size_t at = source.strides ? 0 : n;
    for (size_t axis = source.shape->rank; source.strides && axis-- > 0;
         n /= source.shape->dims[axis])
        at += n % source.shape->dims[axis] * source.strides[axis];
    gw_set_element(type, values, 0, gw_element(graph->options.type, source.data, at));
    return GW_OK;
}

__attribute__((noinline)) static double read_one_value(const char *caller, gw_node node,
                                                       gw_span span, size_t i) {
    double value = NAN;
    read_values(caller, node, span, i, GW_DOUBLE, &value);
    return value;
}

double gw_value(gw_node node) {
    const gw_graph *graph = node.graph;
    const size_t index = gw_tape_index(node);
    const bool current =
        gw_tape_takes(node, node) && !graph->ahead &&
        (index < graph->outdated_from || graph->tape.records[index].op <= GW_OP_CONST);
    return current ? gw_tape_value(node) : read_one_value("value", node, GW_ONLY_ELEMENT, 0);
}

double gw_value_at(gw_node node, size_t i) {
    const gw_graph *graph = node.graph;
    const gw_tensor_record *dense =
        gw_shape_id_of(node) && !graph->ahead ? gw_tensor_record_at(graph, node.index) : NULL;
    const bool at_hand = dense && dense->owner == node.index &&
                         gw_is_current_at(graph, node.index) && i < gw_size_at(graph, node.index);
    return at_hand ? gw_element(graph->options.type, dense->data, i)
                   : read_one_value("value_at", node, GW_ONE_ELEMENT, i);
}

gw_status gw_values(gw_node node, size_t n, double *values) {
    return read_values("values", node, GW_ALL_ELEMENTS, n, GW_DOUBLE, values);
}

gw_status gw_values_float(gw_node node, size_t n, float *values) {
    return read_values("values_float", node, GW_ALL_ELEMENTS, n, GW_FLOAT, values);
}

bool gw_check_settable(const char *caller, gw_node leaf) {
    const gw_op op = gw_op_of(leaf);
    if (op == GW_OP_VAR || op == GW_OP_CONST) return gw_check_outside_draft(caller, leaf.graph);
    gw_fail(leaf.graph, GW_ERROR_ARGUMENT, "%s: %s cannot be set; only variables and data can",
            caller, gw_describe(leaf).text);
    return false;
}

void gw_exchange_value(gw_graph *graph, struct gw_held *held) {
    gw_tensor_record *tensor = gw_tensor_record_at(graph, held->node);
    const struct gw_held was = {held->node, graph->tape.values[held->node],
                                tensor ? tensor->data : NULL};
    if (tensor)
        tensor->data = held->buffer;
    else
        graph->tape.values[held->node] = held->scalar;
    *held = was;
    gw_outdate(graph, held->node);
}

bool gw_keep_old_value(gw_graph *graph, size_t leaf) {
    gw_gradients *gradients = &graph->gradients;
    if (!gradients->skipped_data || gradients->output == GW_NO_INDEX || leaf >= gradients->count ||
        gradients->marks[leaf] & GW_HAS_OLD_VALUE)
        return true;
    if (!GW_RESERVE(gw_allocator_of(graph), gradients->old.items, gradients->old.capacity,
                    gradients->old.count + 1))
        return gw_out_of_memory(graph);
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, leaf);
    gradients->old.items[gradients->old.count++] = (struct gw_held){
        (uint32_t)leaf, graph->tape.values[leaf], tensor ? gw_hold_buffer(tensor->data) : NULL};
    gradients->marks[leaf] |= GW_HAS_OLD_VALUE;
    return true;
}

bool gw_begin_write(gw_graph *graph, size_t leaf, bool keeps_values) {
    if (graph->ahead && graph->ahead->changes(graph->ahead, leaf)) gw_catch_up(graph);
    if (!gw_keep_old_value(graph, leaf)) return false;
    gw_tensor_record *tensor = gw_tensor_record_at(graph, leaf);
    if (!tensor || gw_head_of(tensor->data)->holders == 1) return true;
    const gw_numbers shared = gw_numbers_at(graph, leaf);
    void *own = gw_take_elements(graph, shared.size);
    if (!own) return false;
    if (keeps_values) gw_convert(shared.type, own, shared.type, shared.data, shared.size);
    gw_drop_buffer(&graph->buffers, shared.data);
    tensor->data = own;
    return true;
}

/* Readies a checked leaf for writing. The data is NULL on failure. */
static gw_numbers open_leaf(const char *caller, gw_node leaf, gw_span span, size_t n,
                            const void *values) {
    const bool ready = gw_check_access(caller, leaf, span, n, values) &&
                       gw_check_settable(caller, leaf) &&
                       gw_begin_write(leaf.graph, leaf.index, span == GW_ONE_ELEMENT);
    if (ready) gw_outdate(leaf.graph, leaf.index);
    return ready ? gw_numbers_at(leaf.graph, leaf.index) : (gw_numbers){0};
}

static gw_status write_values(const char *caller, gw_node leaf, gw_span span, size_t n,
                              gw_type type, const void *values) {
    const gw_numbers numbers = open_leaf(caller, leaf, span, n, values);
    if (!numbers.data) return gw_failed_status(leaf.graph);
    if (span == GW_ALL_ELEMENTS && n > 1)
        gw_convert(numbers.type, numbers.data, type, values, n);
    else
        gw_set_element(numbers.type, numbers.data, span == GW_ONE_ELEMENT ? n : 0,
                       gw_rounded(leaf.graph->options.type, gw_element(type, values, 0)));
    return GW_OK;
}

gw_status gw_set(gw_node leaf, double value) {
    gw_graph *graph = leaf.graph;
    if (!gw_tape_takes(leaf, leaf) || graph->tape.records[leaf.index].op > GW_OP_CONST ||
        graph->ahead || graph->gradients.skipped_data)
        return write_values("set", leaf, GW_ONLY_ELEMENT, 0, GW_DOUBLE, &value);
    graph->tape.values[leaf.index] = value;
    gw_outdate(graph, leaf.index);
    return GW_OK;
}

gw_status gw_set_at(gw_node leaf, size_t i, double value) {
    return write_values("set_at", leaf, GW_ONE_ELEMENT, i, GW_DOUBLE, &value);
}

gw_status gw_set_values(gw_node leaf, size_t n, const double *values) {
    return write_values("set_values", leaf, GW_ALL_ELEMENTS, n, GW_DOUBLE, values);
}

gw_status gw_set_floats(gw_node leaf, size_t n, const float *values) {
    return write_values("set_floats", leaf, GW_ALL_ELEMENTS, n, GW_FLOAT, values);
}

static gw_status write_whole_numbers(const char *caller, gw_node leaf, size_t n,
                                     const int32_t *ints, const uint8_t *bytes) {
    if (!gw_check_access(caller, leaf, GW_ALL_ELEMENTS, n, ints ? (const void *)ints : bytes))
        return gw_failed_status(leaf.graph);
    const bool is_float = leaf.graph->options.type == GW_FLOAT;
    for (size_t i = 0; ints && is_float && i < n; i++)
        if ((int64_t)(float)ints[i] != ints[i])
            return gw_failed_status(gw_fail(leaf.graph, GW_ERROR_LIMIT,
                                            "%s: a float cannot hold %ld exactly", caller,
                                            (long)ints[i])
                                        .graph);
    const gw_numbers numbers = open_leaf(caller, leaf, GW_ALL_ELEMENTS, n, &n);
    if (!numbers.data) return gw_failed_status(leaf.graph);
    for (size_t i = 0; i < n; i++) {
        const int32_t whole = ints ? ints[i] : bytes[i];
        if (numbers.type == GW_FLOAT)
            ((float *)numbers.data)[i] = (float)whole;
        else
            ((double *)numbers.data)[i] = whole;
    }
    return GW_OK;
}

gw_status gw_set_ints(gw_node leaf, size_t n, const int32_t *values) {
    return write_whole_numbers("set_ints", leaf, n, values, NULL);
}

gw_status gw_set_bytes(gw_node leaf, size_t n, const uint8_t *values) {
    return write_whole_numbers("set_bytes", leaf, n, NULL, values);
}
