/* Implicit functions. */
#ifndef GRADWEAVE_ROOT_H
#define GRADWEAVE_ROOT_H

#include <gradweave/graph.h>

GW_BEGIN_DECLS

typedef struct gw_root_options {
    size_t iterations; /* the most that Newton's method takes; default 200 */
    double tolerance;  /* for the residual and the step; default 1.5e-8, or 3.5e-4 in float */
} gw_root_options;

/* Solves f = 0 for x. The result is a function of the other nodes that f depends on. x is a leaf
 * with the shape of f; the search begins at `start`, which broadcasts to it. Where it finds no
 * root, the result and its derivatives are NaN. */
gw_node gw_root(gw_node f, gw_node x, gw_node start, const gw_root_options *options);

GW_END_DECLS

#endif
