/* Ops that users add. */
#ifndef GRADWEAVE_CUSTOM_H
#define GRADWEAVE_CUSTOM_H

#include <gradweave/graph.h>

#define GW_MAX_CUSTOM_OPERANDS 8

GW_BEGIN_DECLS

typedef struct gw_array {
    gw_shape shape;
    const double *values;
} gw_array;

/* Set `scalar` for an elementwise op, or `tensor` for any other. Their results must depend on their
 * arguments alone. The struct must outlive the graphs and programs that use it. */
typedef struct gw_custom_op {
    const char *name;
    size_t operands;

    /* One element of the result, from one element of each operand. */
    double (*scalar)(const double *x, void *data);

    /* The whole result, and its shape. Without `shape`, it has the shape of the first operand. */
    void (*tensor)(const gw_array *x, double *y, void *data);
    gw_shape (*shape)(const gw_shape *x, void *data);

    /* Builds grad · ∂y/∂x[wrt] from nodes. For a scalar op that is an elementwise formula. For a
     * tensor op it must have the shape of x[wrt]. Do not keep the nodes after the call. Without
     * this callback, differentiating through the op is an error. */
    gw_node (*derivative)(const gw_node *x, gw_node y, gw_node grad, size_t wrt, void *data);

    /* For export as C: the body of `double f(const double *x)` for a scalar op, or of
     * `void f(const double *const *x, const size_t *sizes, double *y)` for a tensor op. Without it,
     * the source declares such a function with the op's name, and you must supply it. */
    const char *c_body;

    void *data;
} gw_custom_op;

/* Applies the op to op->operands nodes. */
gw_node gw_custom(const gw_custom_op *op, const gw_node *operands);

GW_END_DECLS

#endif
