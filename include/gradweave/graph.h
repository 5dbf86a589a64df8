/* Graphs, their leaves, and reading and writing values. */
#ifndef GRADWEAVE_GRAPH_H
#define GRADWEAVE_GRAPH_H

#include <gradweave/base.h>

GW_BEGIN_DECLS

typedef struct gw_graph gw_graph;

/* A handle to a node; pass it by value. Nodes are numbered by `index` as they are built. */
typedef struct gw_node {
    gw_graph *graph;
    uint32_t index;
    uint32_t stamp;
} gw_node;

typedef struct gw_graph_options {
    gw_type type;
    gw_allocator allocator;
    size_t threads; /* the most to use; default: the CPUs that the process may use */
} gw_graph_options;

/* A place to rewind to. */
typedef struct gw_position {
    gw_node last;
    size_t scopes;
} gw_position;

/* Do not call this. It checks that the inline code in these headers matches the library. */
gw_graph *gw_tape_new_graph(const gw_graph_options *options, int binary_interface);

/* Both return NULL when out of memory, and later calls then fail without crashing. If the program
 * was built with the headers of another version, the new graph holds an error. */
GW_INLINE gw_graph *gw_graph_new_with(const gw_graph_options *options) {
    return gw_tape_new_graph(options, GW_BINARY_INTERFACE);
}
GW_INLINE gw_graph *gw_graph_new(void) { return gw_graph_new_with(NULL); }

void gw_graph_free(gw_graph *graph);
gw_graph_options gw_graph_options_of(const gw_graph *graph);
size_t gw_node_count(const gw_graph *graph);

/* Removes every node and the error, and keeps the memory for reuse. */
void gw_graph_reset(gw_graph *graph);

/* gw_rewind removes the nodes built since the mark. Older nodes keep their current values. */
gw_position gw_mark(gw_graph *graph);
gw_status gw_rewind(gw_position mark);

/* The first error since gw_error_clear. Without one, they return NULL and GW_OK. */
const char *gw_error(const gw_graph *graph);
gw_status gw_error_status(const gw_graph *graph);
void gw_error_clear(gw_graph *graph);

/* Records an error of your own on the graph, and returns a failed node. */
gw_node gw_fail(gw_graph *graph, gw_status status, const char *format, ...) GW_PRINTF(3, 4);

/* Returns GW_OK if the node can be used. Otherwise it records an error that names `caller`. */
gw_status gw_validate(gw_node node, const char *caller);

/* Variables: the leaves that training changes. The name may be NULL, and NULL values mean zeros.
 * For a scalar, see gw_var in ops.h. */
gw_node gw_vector(gw_graph *graph, const char *name, size_t n, const double *values);
gw_node gw_matrix(gw_graph *graph, const char *name, size_t rows, size_t cols,
                  const double *row_major);
gw_node gw_tensor(gw_graph *graph, const char *name, gw_shape shape, const double *values);

/* Data, such as inputs and targets: it can be set, and training leaves it alone. */
gw_node gw_const_tensor(gw_graph *graph, const char *name, gw_shape shape, const double *values);

/* Data with a row for each sample, filled with zeros. A program can run it with any number of
 * rows. */
gw_node gw_batch(gw_graph *graph, const char *name, gw_shape shape);

/* The length of x's first axis, as a scalar. In a program it is the current batch's rows. */
gw_node gw_row_count(gw_node x);

/* A scalar that can never be set, which lets derivatives be simplified. */
gw_node gw_number(gw_graph *graph, double value);

/* Names the node and returns it. The name is copied; NULL removes it. */
gw_node gw_name(gw_node node, const char *name);

/* Makes gw_save and gw_load transpose this matrix, to match PyTorch's dense layers. */
gw_node gw_mark_transposed(gw_node matrix);

/* Nodes built between the two calls belong to the scope. Pictures draw a frame around them. */
gw_status gw_scope_begin(gw_graph *graph, const char *name);
gw_status gw_scope_end(gw_graph *graph);

/* These read a value. It is first recomputed if a leaf that it depends on has been set. */
double gw_value(gw_node node);
double gw_value_at(gw_node node, size_t i);
gw_status gw_values(gw_node node, size_t n, double *values); /* n is the node's size */
gw_status gw_values_float(gw_node node, size_t n, float *values);

/* Returns a scalar comparison as a bool, for C's `if` and `while`. The graph records the answer. If
 * new values change it, reads and programs fail with GW_ERROR_BRANCH. */
bool gw_branch(gw_node comparison);

gw_status gw_set(gw_node leaf, double value);
gw_status gw_set_at(gw_node leaf, size_t i, double value);
gw_status gw_set_values(gw_node leaf, size_t n, const double *values);

/* gw_set_values for arrays of other types. */
gw_status gw_set_floats(gw_node leaf, size_t n, const float *values);
gw_status gw_set_ints(gw_node leaf, size_t n, const int32_t *values);
gw_status gw_set_bytes(gw_node leaf, size_t n, const uint8_t *values);

GW_END_DECLS

#endif
