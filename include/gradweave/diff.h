/* Gradients as numbers, and derivatives as nodes. */
#ifndef GRADWEAVE_DIFF_H
#define GRADWEAVE_DIFF_H

#include <gradweave/tape.h>

GW_BEGIN_DECLS

/* Computes ∂output/∂node for every node, and overwrites the old gradients. `output` must have one
 * element. It fails if the graph holds an error, so one check here covers all the earlier calls. */
gw_status gw_backward(gw_node output);

/* ∂output/∂node, as of the last gw_backward. Setting a leaf does not change it. */
GW_INLINE double gw_grad(gw_node node) { return gw_tape_grad(node); }
double gw_grad_at(gw_node node, size_t i);
gw_status gw_grads(gw_node node, size_t n, double *grads); /* n is the node's size */

/* Whether gw_backward has run, and no leaf has been set since. */
bool gw_gradients_are_current(const gw_graph *graph);

/* The output of the last backward pass. Its graph is NULL when there is none. */
gw_node gw_backward_output(gw_graph *graph);

/* A step of gradient descent: leaf ← leaf − rate · gradient. A negative rate climbs. If any leaf
 * would become NaN or infinite, the call fails and changes none. */
gw_status gw_descend(size_t n, const gw_node *leaves, double rate);

/* What the last backward pass sent from a node to its operand k. */
typedef struct gw_edge {
    bool blocked; /* nothing passes: sign, stop_gradient, a condition, a branch not taken */
    bool scalar;  /* both ends are scalars */
    double slope; /* ∂node/∂operand when both are scalars, else NaN */
    double flow;  /* the gradient that passes; for a tensor its norm */
} gw_edge;

gw_edge gw_edge_of(gw_node node, size_t k);

/* dy/dx as a node with the shape of x. y has one element; x is any node. */
gw_node gw_derive(gw_node y, gw_node x);
gw_status gw_derive_all(gw_node y, size_t n, const gw_node *xs, gw_node *dydxs);

/* Reverse mode: uᵀ·∂y/∂x for each x, where u has the shape of y. */
gw_status gw_vjp(gw_node y, gw_node u, size_t n, const gw_node *xs, gw_node *products);

/* Forward mode: Σ ∂y/∂xᵢ·vᵢ, where each v has the shape of its x. It has the shape of y. */
gw_node gw_jvp(gw_node y, size_t n, const gw_node *xs, const gw_node *vs);

/* A row for each element of y, and a column for each element of the xs in turn. */
gw_node gw_jacobian(gw_node y, size_t n, const gw_node *xs);
gw_node gw_hessian(gw_node y, size_t n, const gw_node *xs);

/* The Hessian times v, without forming it: one product for each x. */
gw_status gw_hvp(gw_node y, size_t n, const gw_node *xs, const gw_node *vs, gw_node *products);

GW_END_DECLS

#endif
