/* Safetensors files: the variables of a graph, or any named arrays. */
#ifndef GRADWEAVE_WEIGHTS_H
#define GRADWEAVE_WEIGHTS_H

#include <gradweave/graph.h>

GW_BEGIN_DECLS

/* Saves every variable, and all data that has a name and is no gw_batch, in the graph's type. A
 * variable that is not finite, or data that is NaN, is an error. The file is replaced atomically.
 */
gw_status gw_save(gw_graph *graph, const char *path);

/* Sets those leaves from the tensors of their names. The file must hold every variable of the
 * graph and no others. After an error nothing is set. */
gw_status gw_load(gw_graph *graph, const char *path);

/* Sets the n leaves, or all when n is 0, from a file that may hold more. */
gw_status gw_load_part(gw_graph *graph, const char *path, size_t n, const gw_node *leaves);

/* A file in memory. */
typedef struct gw_weights gw_weights;

typedef struct gw_tensor_info {
    const char *name;  /* NULL past the last tensor */
    const char *dtype; /* as the file spells it: "F32", "BF16", "I64" ... */
    gw_shape shape;    /* a rank above GW_MAX_RANK has only its first sizes */
    size_t size;       /* in elements */
    bool is_readable;  /* its type is F64, F32, F16 or BF16 */
} gw_tensor_info;

/* The allocator may be NULL. The result is NULL on failure. */
gw_weights *gw_weights_read(const char *path, const gw_allocator *allocator, gw_failure *failure);
void gw_weights_free(gw_weights *weights);

/* The tensors in order of name, for i = 0, 1, ... */
gw_tensor_info gw_weights_at(const gw_weights *weights, size_t i);
gw_tensor_info gw_weights_find(const gw_weights *weights, const char *name);

/* The n elements of a readable tensor, or of one of I64, such as a counter. */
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
