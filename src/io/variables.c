/* The named variables of a graph, to and from a file. */
#include <string.h>

#include <gradweave/inspect.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/transpose.h"
#include "io/safetensors.h"

typedef struct {
    gw_allocator allocator;
    size_t count;
    gw_node *nodes;
    gw_named_array *arrays; /* as the file holds them */
    double *values;         /* of each variable in turn */
    double *scratch;        /* room for the largest */
} variable_list;

static bool is_named_variable(gw_node node) {
    return gw_inspect(node).kind == GW_NODE_VARIABLE && gw_name_of(node);
}

/* A layer makes the matrix NAME.weight within the scope NAME, and holds it [inputs][outputs]. */
static bool is_layer_weight(gw_node node) {
    const size_t scope = gw_scope_of(node);
    const char *layer = scope ? gw_scope_at(node.graph, scope).name : NULL;
    const char *name = gw_name_of(node);
    return layer && gw_shape_of(node).rank == 2 && !strncmp(name, layer, strlen(layer)) &&
           !strcmp(name + strlen(layer), ".weight");
}

static gw_shape shape_in_file(gw_node node) {
    const gw_shape shape = gw_shape_of(node);
    return is_layer_weight(node) ? (gw_shape){2, {shape.dims[1], shape.dims[0]}} : shape;
}

static void transpose_values(double *values, gw_shape shape, double *scratch) {
    const size_t rows = shape.dims[0], cols = shape.dims[1];
    memcpy(scratch, values, rows * cols * sizeof *values);
    gw_transpose_array(values, scratch, rows, cols);
}

static gw_status list_variables(gw_graph *graph, variable_list *list, gw_failure *failure) {
    size_t count = 0, total = 0, largest = 0;
    for (size_t i = 0; i < gw_node_count(graph); i++) {
        const gw_node node = gw_node_at(graph, i);
        if (!is_named_variable(node)) continue;
        count++;
        total += gw_size(node);
        largest = gw_larger(largest, gw_size(node));
    }
    if (!count)
        return gw_failure_set(failure, GW_ERROR_STATE, "the graph has no variable with a name");
    list->nodes = gw_allocate(&list->allocator, count, sizeof *list->nodes);
    list->arrays = gw_allocate(&list->allocator, count, sizeof *list->arrays);
    list->values = gw_allocate(&list->allocator, total + largest, sizeof *list->values);
    if (!list->nodes || !list->arrays || !list->values)
        return gw_failure_set(failure, GW_ERROR_MEMORY, "out of memory");
    list->scratch = list->values;
    for (size_t i = 0; list->count < count; i++) {
        const gw_node node = gw_node_at(graph, i);
        if (!is_named_variable(node)) continue;
        list->nodes[list->count] = node;
        list->arrays[list->count++] =
            (gw_named_array){gw_name_of(node), shape_in_file(node), list->scratch};
        list->scratch += gw_size(node);
    }
    return GW_OK;
}

static double *listed_values(const variable_list *list, size_t i) {
    return list->values + (list->arrays[i].values - list->values);
}

static gw_status save_variables(gw_graph *graph, variable_list *list, const char *path,
                                gw_failure *failure) {
    for (size_t i = 0; i < list->count; i++) {
        const gw_node node = list->nodes[i];
        const gw_status status = gw_values(node, gw_size(node), listed_values(list, i));
        if (status != GW_OK) return status;
        if (is_layer_weight(node))
            transpose_values(listed_values(list, i), gw_shape_of(node), list->scratch);
    }
    const gw_weights_options options = {.type = gw_graph_options_of(graph).type,
                                        .allocator = list->allocator};
    return gw_weights_write(path, list->count, list->arrays, &options, failure);
}

typedef struct {
    char text[128];
} shape_words;

static shape_words words_for_shape(gw_shape shape) {
    shape_words words = {"("};
    size_t length = 1;
    for (size_t axis = 0; axis < gw_smaller(shape.rank, GW_MAX_RANK); axis++)
        length += gw_format(words.text + length, sizeof words.text - length, "%s%zu",
                            axis ? "," : "", shape.dims[axis]);
    gw_format(words.text + length, sizeof words.text - length, "%s)",
              shape.rank > GW_MAX_RANK ? ",..." : "");
    return words;
}

static gw_status fetch_variable(const gw_weights *file, const char *path, const variable_list *list,
                                size_t i, gw_failure *failure) {
    const gw_named_array *wanted = &list->arrays[i];
    const gw_tensor_info found = gw_weights_find(file, wanted->name);
    const shape_words has = words_for_shape(found.shape), needs = words_for_shape(wanted->shape);
    if (found.name && strcmp(has.text, needs.text) != 0)
        return gw_failure_set(failure, GW_ERROR_SHAPE, "%s: \"%s\" has the shape %s, not %s", path,
                              wanted->name, has.text, needs.text);
    const gw_status status = gw_weights_values(file, wanted->name, gw_size(list->nodes[i]),
                                               listed_values(list, i), failure);
    if (status == GW_OK && is_layer_weight(list->nodes[i]))
        transpose_values(listed_values(list, i), wanted->shape, list->scratch);
    return status;
}

static gw_status load_variables(gw_graph *graph, variable_list *list, const char *path,
                                gw_failure *failure) {
    (void)graph;
    gw_weights *file = gw_weights_read(path, &list->allocator, failure);
    gw_status status = failure->status;
    for (size_t i = 0; i < list->count && status == GW_OK; i++)
        status = fetch_variable(file, path, list, i, failure);
    for (size_t i = 0; i < list->count && status == GW_OK; i++)
        status = gw_set_values(list->nodes[i], gw_size(list->nodes[i]), list->arrays[i].values);
    gw_weights_free(file);
    return status;
}

typedef gw_status variable_transfer(gw_graph *graph, variable_list *list, const char *path,
                                    gw_failure *failure);

static gw_status transfer_variables(gw_graph *graph, const char *path, const char *caller,
                                    variable_transfer *transfer) {
    if (!graph) return GW_ERROR_HANDLE;
    if (gw_error(graph)) return gw_error_status(graph);
    gw_failure failure = {0};
    variable_list list = {.allocator = gw_graph_options_of(graph).allocator};
    gw_status status = list_variables(graph, &list, &failure);
    if (status == GW_OK) status = transfer(graph, &list, path, &failure);
    if (failure.status != GW_OK) gw_fail(graph, status, "%s: %s", caller, failure.message);
    gw_release(&list.allocator, list.nodes);
    gw_release(&list.allocator, list.arrays);
    gw_release(&list.allocator, list.values);
    return status;
}

gw_status gw_save(gw_graph *graph, const char *path) {
    return transfer_variables(graph, path, "gw_save", save_variables);
}

gw_status gw_load(gw_graph *graph, const char *path) {
    return transfer_variables(graph, path, "gw_load", load_variables);
}
