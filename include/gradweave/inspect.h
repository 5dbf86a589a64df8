/* Looking at the structure of a graph. None of these computes a value. */
#ifndef GRADWEAVE_INSPECT_H
#define GRADWEAVE_INSPECT_H

#include <gradweave/graph.h>
#include <gradweave/op_list.h>

GW_BEGIN_DECLS

typedef enum gw_node_kind {
    GW_NODE_INVALID,
    GW_NODE_VARIABLE, /* gw_var, gw_vector, gw_matrix, gw_tensor */
    GW_NODE_DATA,     /* gw_const, gw_const_tensor, gw_batch */
    GW_NODE_NUMBER,   /* gw_number, gw_row_count, and the numbers in derivatives */
    GW_NODE_ELEMENTWISE,
    GW_NODE_TENSOR_OP,
    GW_NODE_CUSTOM
} gw_node_kind;

typedef struct gw_node_info {
    gw_node_kind kind;
    gw_op id;
    const char *op; /* the name of the function that builds it, without "gw_"; or a custom name */
    size_t operands;
    size_t results;    /* 1, except for a factorization; see gw_result */
    bool has_constant; /* as for scale, shift, power and leaky_relu */
    double constant;
    size_t axis;                /* of an op that takes one, counted from 0 */
    size_t begin;               /* of slice; the entry of at; the k of result */
    size_t step;                /* of slice and pad */
    uint8_t order[GW_MAX_RANK]; /* of permute and transpose */
    gw_node body; /* the simpler nodes that give an op such as softmax its value; or zeroed */
    bool blocks_gradient;     /* as sign, the comparisons and stop_gradient do */
    bool is_batch;            /* made by gw_batch */
    bool transposed_in_files; /* see gw_mark_transposed */
} gw_node_info;

gw_node_info gw_inspect(gw_node node);
gw_node gw_operand(gw_node node, size_t k);

/* Result k of a node that has several, as a view. A node with one result is its own result 0. */
gw_node gw_result(gw_node node, size_t k);

/* The position of operand k in the result of a pad. In a derivative, a pad may add up several
 * operands. */
size_t gw_operand_begin(gw_node node, size_t k);

gw_shape gw_shape_of(gw_node node);
size_t gw_size(gw_node node);         /* its number of elements; 0 for a failed node */
const char *gw_name_of(gw_node node); /* NULL when it has none */
bool gw_same(gw_node a, gw_node b);

/* A number that changes whenever the leaf is set. Use it to tell whether a cache is stale. */
uint64_t gw_revision(gw_node leaf);

/* The same for all leaves together. It does not count the steps of an attached program. */
uint64_t gw_write_count(const gw_graph *graph);

/* The newest node with that name. If there is none, the result's graph is NULL, with no error. */
gw_node gw_find(gw_graph *graph, const char *name);

/* Node `index`, for 0 ≤ index < gw_node_count. This includes the inner nodes of ops such as
 * softmax. */
gw_node gw_node_at(gw_graph *graph, size_t index);

/* Sets marks[i] for each of the n roots, and for each node i that a root depends on. Other marks
 * are left alone. `marks` needs an entry for each node up to the newest root. */
gw_status gw_mark_ancestors(size_t n, const gw_node *roots, bool *marks);

/* Returns the number of variables that `root` depends on. It lists up to `capacity` of them, oldest
 * first. */
size_t gw_variables(gw_node root, size_t capacity, gw_node *variables);

/* Scopes are numbered from 1 as they are opened. 0 means no scope. */
typedef struct gw_scope_info {
    const char *name;
    size_t parent;
} gw_scope_info;

size_t gw_scope_of(gw_node node); /* the innermost */
size_t gw_open_scope(const gw_graph *graph);
gw_scope_info gw_scope_at(const gw_graph *graph, size_t scope);

GW_END_DECLS

#endif
