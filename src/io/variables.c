/* The variables and named data of a graph, to and from a file. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <gradweave/inspect.h>

#include "base/failure.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/shape_words.h"
#include "base/text.h"
#include "base/transpose.h"
#include "io/safetensors.h"

typedef struct {
    gw_node node;
    size_t name, values; /* where they begin in the list's */
    size_t namesakes;    /* later leaves of the same name */
    bool is_data, transposed, is_wanted;
} listed_leaf;

typedef struct {
    gw_graph *graph;
    const char *path;
    gw_allocator allocator;
    gw_failure failure;
    const gw_weights *old_file; /* one that gradweave 0.1 wrote, when it is being read */
    listed_leaf *leaves;
    size_t count, capacity, unnamed;
    gw_text names; /* as in the file, each with its NUL */
    gw_hash_table by_name;
    size_t size, largest; /* in elements */
    double *values;       /* of each leaf in turn, and then room for the largest */
} leaf_list;

static gw_status leaves_lack_memory(leaf_list *list) {
    return gw_failure_set(&list->failure, GW_ERROR_MEMORY, "out of memory");
}

static const char *after_name_and_dot(const char *text, const char *name) {
    const size_t length = strlen(name);
    return text && !strncmp(text, name, length) && text[length] == '.' ? text + length + 1 : NULL;
}

/* What follows "outer.inner." in the text, for a scope `inner` within `outer`; or NULL. */
static const char *after_scope_path(const char *text, const gw_graph *graph, size_t id) {
    const gw_scope_info scope = gw_scope_at(graph, id);
    return id ? after_name_and_dot(after_scope_path(text, graph, scope.parent), scope.name) : text;
}

/* Version 0.1 named a layer's variables without the scopes around the layer, and transposed every
 * matrix NAME.weight of a scope NAME. */
static const char *name_in_old_file(const gw_weights *file, listed_leaf *leaf) {
    const gw_scope_info scope = gw_scope_at(leaf->node.graph, gw_scope_of(leaf->node));
    const char *name = gw_name_of(leaf->node);
    leaf->transposed = false;
    if (!scope.name) return name;
    const char *shorter = after_scope_path(name, leaf->node.graph, scope.parent);
    if (after_name_and_dot(shorter, scope.name) && !gw_weights_find(file, name).name)
        name = shorter;
    const char *part = after_name_and_dot(name, scope.name);
    leaf->transposed = part && !strcmp(part, "weight") && gw_shape_of(leaf->node).rank == 2;
    return name;
}

static listed_leaf *leaf_called(const leaf_list *list, const char *name) {
    gw_hash_search search = {&list->by_name, gw_hash_string(name, 0), 0};
    for (uint32_t id; (id = gw_hash_next(&search)) != GW_NONE;)
        if (!strcmp(list->names.bytes + list->leaves[id].name, name)) return &list->leaves[id];
    return NULL;
}

/* Leaves that share a name become NAME, NAME#2 ..., and those without one #1, #2 ... */
static bool add_to_leaves(leaf_list *list, listed_leaf leaf, const char *name) {
    listed_leaf *first = name ? leaf_called(list, name) : NULL;
    leaf.name = list->names.length;
    if (name) gw_text_put(&list->names, name);
    if (first || !name)
        gw_text_printf(&list->names, "#%zu", first ? 1 + ++first->namesakes : ++list->unnamed);
    gw_text_append(&list->names, "", 1);
    if (list->names.failed || !gw_hash_reserve(&list->by_name, &list->allocator) ||
        !GW_RESERVE(&list->allocator, list->leaves, list->capacity, list->count + 1))
        return false;
    gw_hash_add(&list->by_name, gw_hash_string(list->names.bytes + leaf.name, 0), list->count);
    leaf.values = list->size;
    list->size += gw_size(leaf.node);
    list->largest = gw_larger(list->largest, gw_size(leaf.node));
    list->leaves[list->count++] = leaf;
    return true;
}

static gw_status list_leaves(leaf_list *list) {
    for (size_t i = 0; i < gw_node_count(list->graph); i++) {
        const gw_node node = gw_node_at(list->graph, i);
        const gw_node_info info = gw_inspect(node);
        const char *name = gw_name_of(node);
        listed_leaf leaf = {node, .transposed = info.transposed_in_files,
                            .is_data = info.kind == GW_NODE_DATA && name && !info.is_batch};
        if (info.kind != GW_NODE_VARIABLE && !leaf.is_data) continue;
        if (list->old_file && (!name || leaf.is_data)) continue; /* 0.1 saved neither */
        if (list->old_file) name = name_in_old_file(list->old_file, &leaf);
        if (!add_to_leaves(list, leaf, name)) return leaves_lack_memory(list);
    }
    if (!list->count)
        return gw_failure_set(&list->failure, GW_ERROR_STATE,
                              "the graph has no variables that %s could hold", list->path);
    list->values = gw_allocate(&list->allocator, list->size + list->largest, sizeof *list->values);
    return list->values ? GW_OK : leaves_lack_memory(list);
}

static gw_named_array leaf_in_file(const leaf_list *list, const listed_leaf *leaf) {
    gw_shape shape = gw_shape_of(leaf->node);
    if (leaf->transposed) shape = (gw_shape){2, {shape.dims[1], shape.dims[0]}};
    return (gw_named_array){list->names.bytes + leaf->name, shape, list->values + leaf->values};
}

/* From `shape` to its transpose, if the file and the graph differ so. */
static void change_layout(const leaf_list *list, const listed_leaf *leaf, gw_shape shape) {
    if (!leaf->transposed) return;
    double *values = list->values + leaf->values, *scratch = list->values + list->size;
    memcpy(scratch, values, gw_size(leaf->node) * sizeof *values);
    gw_transpose_array(values, scratch, shape.dims[0], shape.dims[1]);
}

/* Data may be infinite, as the masks of attention are. */
static gw_status copy_leaf_to_save(leaf_list *list, const listed_leaf *leaf) {
    double *values = list->values + leaf->values;
    const size_t size = gw_size(leaf->node);
    const gw_status status = gw_values(leaf->node, size, values);
    if (status != GW_OK) return status;
    for (size_t i = 0; i < size; i++)
        if (leaf->is_data ? isnan(values[i]) : !isfinite(values[i]))
            return gw_failure_set(&list->failure, GW_ERROR_DIVERGED,
                                  "element %zu of \"%s\" is %s, so %s was not written%s", i,
                                  leaf_in_file(list, leaf).name,
                                  gw_digits_of(values[i], GW_DOUBLE).text, list->path,
                                  leaf->is_data ? ". Data without a name is not saved" : "");
    change_layout(list, leaf, gw_shape_of(leaf->node));
    return GW_OK;
}

static gw_status save_leaves(leaf_list *list) {
    gw_status status = list_leaves(list);
    if (status != GW_OK) return status;
    gw_named_array *arrays = gw_allocate(&list->allocator, list->count, sizeof *arrays);
    gw_metadata *data = gw_allocate(&list->allocator, list->count, sizeof *data);
    gw_weights_options options = {gw_graph_options_of(list->graph).type, 0, data, list->allocator};
    if (!arrays || !data) status = leaves_lack_memory(list);
    for (size_t i = 0; arrays && data && i < list->count && status == GW_OK; i++) {
        arrays[i] = leaf_in_file(list, &list->leaves[i]);
        if (list->leaves[i].is_data)
            data[options.n_metadata++] = (gw_metadata){arrays[i].name, "data"};
        status = copy_leaf_to_save(list, &list->leaves[i]);
    }
    if (status == GW_OK)
        status = gw_weights_write(list->path, list->count, arrays, &options, &list->failure);
    gw_release(&list->allocator, arrays);
    gw_release(&list->allocator, data);
    return status;
}

static gw_status read_leaf(leaf_list *list, const gw_weights *file, const listed_leaf *leaf) {
    const gw_named_array wanted = leaf_in_file(list, leaf);
    const gw_tensor_info found = gw_weights_find(file, wanted.name);
    const gw_shape_words has = gw_words_for_shape(found.shape),
                         needs = gw_words_for_shape(wanted.shape);
    if (found.name && strcmp(has.text, needs.text) != 0)
        return gw_failure_set(&list->failure, GW_ERROR_SHAPE, "%s: \"%s\" has the shape %s, not %s",
                              list->path, wanted.name, has.text, needs.text);
    const gw_status status = gw_weights_values(file, wanted.name, gw_size(leaf->node),
                                               list->values + leaf->values, &list->failure);
    if (status == GW_OK) change_layout(list, leaf, wanted.shape);
    return status;
}

/* Counters and saved data, such as the targets of training, need no place in the graph. */
static gw_status check_file_is_used_up(leaf_list *list, const gw_weights *file) {
    gw_tensor_info tensor;
    for (size_t i = 0; (tensor = gw_weights_at(file, i)).name; i++) {
        const char *kind = gw_weights_metadata(file, tensor.name);
        if (tensor.is_readable && !leaf_called(list, tensor.name) &&
            !(kind && !strcmp(kind, "data")))
            return gw_failure_set(&list->failure, GW_ERROR_FORMAT,
                                  "%s also holds \"%s\", which the graph lacks. To leave it out, "
                                  "use gw_load_part",
                                  list->path, tensor.name);
    }
    return GW_OK;
}

/* Data that the file lacks is an input of this graph, and stays as it is. */
static void want_all_leaves(leaf_list *list, const gw_weights *file) {
    for (listed_leaf *leaf = list->leaves; leaf < list->leaves + list->count; leaf++)
        leaf->is_wanted =
            !leaf->is_data || gw_weights_find(file, leaf_in_file(list, leaf).name).name;
}

static int compare_node_with_leaf(const void *node, const void *leaf) {
    const uint32_t a = ((const gw_node *)node)->index, b = ((const listed_leaf *)leaf)->node.index;
    return (a > b) - (a < b);
}

static gw_status want_chosen_leaves(leaf_list *list, size_t n, const gw_node *chosen) {
    for (size_t i = 0; i < n; i++) {
        const bool is_live = chosen && chosen[i].graph == list->graph &&
                             gw_validate(chosen[i], "gw_load_part") == GW_OK;
        listed_leaf *leaf = is_live ? bsearch(&chosen[i], list->leaves, list->count, sizeof *leaf,
                                              compare_node_with_leaf)
                                    : NULL;
        if (!leaf)
            return gw_failure_set(&list->failure, GW_ERROR_ARGUMENT,
                                  "node %zu is not a leaf of this graph that %s could hold", i,
                                  list->path);
        leaf->is_wanted = true;
    }
    return GW_OK;
}

/* Reads all before it sets any. */
static gw_status load_leaves(leaf_list *list, bool whole_file, size_t n, const gw_node *chosen) {
    gw_weights *file = gw_weights_read(list->path, &list->allocator, &list->failure);
    if (!file) return list->failure.status;
    if (gw_weights_has_empty_metadata(file)) list->old_file = file;
    gw_status status = list_leaves(list);
    if (status == GW_OK && n == 0) want_all_leaves(list, file);
    if (status == GW_OK) status = want_chosen_leaves(list, n, chosen);
    for (size_t i = 0; status == GW_OK && i < list->count; i++)
        if (list->leaves[i].is_wanted) status = read_leaf(list, file, &list->leaves[i]);
    if (status == GW_OK && whole_file) status = check_file_is_used_up(list, file);
    for (size_t i = 0; status == GW_OK && i < list->count; i++) {
        const listed_leaf *leaf = &list->leaves[i];
        if (leaf->is_wanted)
            status = gw_set_values(leaf->node, gw_size(leaf->node), list->values + leaf->values);
    }
    gw_weights_free(file);
    return status;
}

static gw_status open_leaf_list(leaf_list *list, gw_graph *graph, const char *path) {
    *list = (leaf_list){graph, path, .allocator = gw_graph_options_of(graph).allocator};
    list->names.allocator = &list->allocator;
    if (!path) return gw_failure_set(&list->failure, GW_ERROR_ARGUMENT, "the path is NULL");
    return gw_error_status(graph);
}

static gw_status close_leaf_list(leaf_list *list, const char *caller, gw_status status) {
    if (list->failure.status != GW_OK)
        gw_fail(list->graph, status, "%s: %s", caller, list->failure.message);
    gw_release(&list->allocator, list->leaves);
    gw_release(&list->allocator, list->values);
    gw_text_free(&list->names);
    gw_hash_free(&list->by_name, &list->allocator);
    return status;
}

gw_status gw_save(gw_graph *graph, const char *path) {
    leaf_list list;
    const gw_status status = open_leaf_list(&list, graph, path);
    return close_leaf_list(&list, "gw_save", status == GW_OK ? save_leaves(&list) : status);
}

gw_status gw_load(gw_graph *graph, const char *path) {
    leaf_list list;
    gw_status status = open_leaf_list(&list, graph, path);
    if (status == GW_OK) status = load_leaves(&list, true, 0, NULL);
    return close_leaf_list(&list, "gw_load", status);
}

gw_status gw_load_part(gw_graph *graph, const char *path, size_t n, const gw_node *leaves) {
    leaf_list list;
    gw_status status = open_leaf_list(&list, graph, path);
    if (status == GW_OK) status = load_leaves(&list, false, n, leaves);
    return close_leaf_list(&list, "gw_load_part", status);
}
