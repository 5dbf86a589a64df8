/* Safetensors files: the variables of a graph, or any named arrays. */
#ifndef GRADWEAVE_WEIGHTS_H
#define GRADWEAVE_WEIGHTS_H

#include <gradweave/graph.h>

GW_BEGIN_DECLS

/* Saves every variable, and all named data except gw_batch nodes, in the graph's type. It fails if
 * a variable is NaN or infinite, or if data is NaN. The file is replaced atomically. */
gw_status gw_save(gw_graph *graph, const char *path);

/* Loads what gw_save saves, matching leaves to tensors by name. The file must hold exactly the
 * graph's variables. After an error, nothing has been set. */
gw_status gw_load(gw_graph *graph, const char *path);

/* Loads the n leaves, or all of them if n is 0. The file may hold other tensors too. */
gw_status gw_load_part(gw_graph *graph, const char *path, size_t n, const gw_node *leaves);

/* A file in memory. */
typedef struct gw_weights gw_weights;

typedef struct gw_tensor_info {
    const char *name;  /* NULL past the last tensor */
    const char *dtype; /* as the file spells it: "F32", "BF16", "I64" ... */
    gw_shape shape;    /* only the first GW_MAX_RANK axes are given */
    size_t size;       /* in elements */
    bool is_readable;  /* its type is F64, F32, F16 or BF16 */
} gw_tensor_info;

/* The allocator may be NULL. The result is NULL on failure. */
gw_weights *gw_weights_read(const char *path, const gw_allocator *allocator, gw_failure *failure);
void gw_weights_free(gw_weights *weights);

/* The tensors in order of name, for i = 0, 1, ... */
gw_tensor_info gw_weights_at(const gw_weights *weights, size_t i);
gw_tensor_info gw_weights_find(const gw_weights *weights, const char *name);

/* Reads the n elements of a tensor. It must be readable, or hold I64, as a counter does. */
gw_status gw_weights_values(const gw_weights *weights, const char *name, size_t n, double *values,
                            gw_failure *failure);

/* NULL when the file has no such key. */
const char *gw_weights_metadata(const gw_weights *weights, const char *key);

typedef struct gw_named_array {
    const char *name;
    gw_shape shape;
    const double *values;
} gw_named_array;

typedef struct gw_metadata {
    const char *key, *value;
} gw_metadata;

typedef struct gw_weights_options {
    gw_type type; /* F64 or F32 */
    size_t n_metadata;
    const gw_metadata *metadata;
    gw_allocator allocator;
} gw_weights_options;

/* Replaces the file atomically. */
gw_status gw_weights_write(const char *path, size_t n, const gw_named_array *arrays,
                           const gw_weights_options *options, gw_failure *failure);

GW_END_DECLS

#endif
