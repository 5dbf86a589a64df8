/* Formulas as a book prints them. The new nodes are there to be printed and then rewound. */
#ifndef GW_FORMULA_SIMPLIFY_H
#define GW_FORMULA_SIMPLIFY_H

#include <gradweave/graph.h>

/* A node that equals the root, or broadcasts to it, wherever the root has no kink; the root itself
 * if it is too large. It may use the names that `context` is computed from, which may be zeroed. */
gw_node gw_simplified(gw_node root, gw_node context);

/* dy/dx in that form. A vector y and a vector x give the Jacobian. */
gw_node gw_simplified_derivative(gw_node y, gw_node x);

/* The node's op on other operands, which must have the same values as its own. */
gw_node gw_rebuilt(gw_node node, const gw_node *operands);

#endif
