/* Graphs, their leaves, and reading and writing values. */
#ifndef GRADWEAVE_GRAPH_H
#define GRADWEAVE_GRAPH_H

#include <gradweave/base.h>

GW_BEGIN_DECLS

typedef struct gw_graph gw_graph;

/* A handle, passed by value. `index` counts nodes in order of creation, operands first. */
typedef struct gw_node {
    gw_graph *graph;
    uint32_t index;
    uint32_t stamp;
} gw_node;

typedef struct gw_graph_options {
    gw_type type;
    gw_allocator allocator;
    size_t threads; /* at most; 0 is the CPUs that the process may use */
} gw_graph_options;

/* A place to rewind to. */
typedef struct gw_position {
    gw_node last;
    size_t scopes;
} gw_position;

/* Not for direct use. Inline code writes into the graph, so the header says which one it is. */
gw_graph *gw_tape_new_graph(const gw_graph_options *options, int binary_interface);

/* Both return NULL when out of memory; later calls take that NULL as an error. The graph holds an
 * error if the program was built with the headers of another version of the library. */
GW_INLINE gw_graph *gw_graph_new_with(const gw_graph_options *options) {
    return gw_tape_new_graph(options, GW_BINARY_INTERFACE);
}
GW_INLINE gw_graph *gw_graph_new(void) { return gw_graph_new_with(NULL); }

void gw_graph_free(gw_graph *graph);
gw_graph_options gw_graph_options_of(const gw_graph *graph);
size_t gw_node_count(const gw_graph *graph);

/* Drops every node and the error, and keeps the memory. */
void gw_graph_reset(gw_graph *graph);

/* Rewinding drops the nodes built since the mark. Older nodes keep their current values. */
gw_position gw_mark(gw_graph *graph);
gw_status gw_rewind(gw_position mark);

/* The first error since the last clearing; NULL and GW_OK while all is well. */
const char *gw_error(const gw_graph *graph);
gw_status gw_error_status(const gw_graph *graph);
void gw_error_clear(gw_graph *graph);

/* Records an error, for code that builds on the library, and returns a failed node. */
gw_node gw_fail(gw_graph *graph, gw_status status, const char *format, ...) GW_PRINTF(3, 4);

/* GW_OK for a live node. Otherwise the reason, recorded on the graph in the name of `caller`. */
gw_status gw_validate(gw_node node, const char *caller);

/* Variables. Names may be NULL, and NULL values mean zeros. gw_var is in ops.h. */
gw_node gw_vector(gw_graph *graph, const char *name, size_t n, const double *values);
gw_node gw_matrix(gw_graph *graph, const char *name, size_t rows, size_t cols,
                  const double *row_major);
gw_node gw_tensor(gw_graph *graph, const char *name, gw_shape shape, const double *values);

/* Data, such as inputs and targets: it can be set, and training leaves it alone. */
gw_node gw_const_tensor(gw_graph *graph, const char *name, gw_shape shape, const double *values);

/* Data whose first axis counts rows, zero at first. Programs also run it with fewer or more. */
gw_node gw_batch(gw_graph *graph, const char *name, gw_shape shape);

/* The length of x's first axis as a scalar, which follows the batch in a program. */
gw_node gw_row_count(gw_node x);

/* A scalar that can never be set, so derivatives may simplify around it. */
gw_node gw_number(gw_graph *graph, double value);

/* Copies the name and returns the node. NULL removes the name. */
gw_node gw_name(gw_node node, const char *name);

/* Declares that files hold this matrix transposed, as PyTorch holds a dense layer's weights. */
gw_node gw_mark_transposed(gw_node matrix);

/* Nodes built between the two belong to the scope, which drawings show as a cluster. */
gw_status gw_scope_begin(gw_graph *graph, const char *name);
gw_status gw_scope_end(gw_graph *graph);

/* A read computes the value, if the node is new or a write has outdated it. */
double gw_value(gw_node node);
double gw_value_at(gw_node node, size_t i);
gw_status gw_values(gw_node node, size_t n, double *values); /* n is the node's size */
gw_status gw_values_float(gw_node node, size_t n, float *values);

/* Whether a scalar comparison holds, for C's `if` and `while`. The graph records the answer. If
 * it later comes out otherwise, reads and programs fail with GW_ERROR_BRANCH. */
bool gw_branch(gw_node comparison);

gw_status gw_set(gw_node leaf, double value);
gw_status gw_set_at(gw_node leaf, size_t i, double value);
gw_status gw_set_values(gw_node leaf, size_t n, const double *values);

/* The same from other types, with no copy in double on the way. */
gw_status gw_set_floats(gw_node leaf, size_t n, const float *values);
gw_status gw_set_ints(gw_node leaf, size_t n, const int32_t *values);
gw_status gw_set_bytes(gw_node leaf, size_t n, const uint8_t *values);

GW_END_DECLS

#endif
