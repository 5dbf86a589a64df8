/* Ops on tensors. Axes count from 0, and negative axes from the end. Ops that only select or
 * rearrange elements return views, which copy nothing. */
#ifndef GRADWEAVE_TENSOR_H
#define GRADWEAVE_TENSOR_H

#include <gradweave/graph.h>

GW_BEGIN_DECLS

gw_node gw_dot(gw_node a, gw_node b);   /* Σ aᵢbᵢ of two vectors of one length */
gw_node gw_outer(gw_node a, gw_node b); /* the matrix aᵢbⱼ of two vectors */

/* The matrix product (m,k)·(k,n). A vector counts as a row on the left and as a column on the
 * right. With more axes, it multiplies stacks of matrices, and broadcasts one stack to the
 * other. */
gw_node gw_matmul(gw_node a, gw_node b);

/* Swaps the last two axes. A scalar or vector comes back as it is. */
gw_node gw_transpose(gw_node x);
/* Axis i of the result is axis order[i] of x. */
gw_node gw_permute(gw_node x, const size_t *order);

/* Over all elements. */
gw_node gw_sum(gw_node x);
gw_node gw_mean(gw_node x);
gw_node gw_prod(gw_node x);
gw_node gw_norm(gw_node x);            /* √(Σ xᵢ²), without overflow */
gw_node gw_variance(gw_node x);        /* Σ (xᵢ − mean)² / n */
gw_node gw_sample_variance(gw_node x); /* Σ (xᵢ − mean)² / (n − 1) */
gw_node gw_std(gw_node x);             /* √variance */
gw_node gw_sample_std(gw_node x);      /* √sample_variance */

/* Along one axis, which is removed. Elements that tie for a max or min share its gradient. */
gw_node gw_sum_axis(gw_node x, int axis);
gw_node gw_mean_axis(gw_node x, int axis);
gw_node gw_prod_axis(gw_node x, int axis);
gw_node gw_max_axis(gw_node x, int axis);
gw_node gw_min_axis(gw_node x, int axis);
gw_node gw_variance_axis(gw_node x, int axis);
gw_node gw_sample_variance_axis(gw_node x, int axis);
gw_node gw_std_axis(gw_node x, int axis);
gw_node gw_sample_std_axis(gw_node x, int axis);
/* The index of the first largest or smallest element, or of the first NaN. No gradient passes. */
gw_node gw_argmax(gw_node x, int axis);
gw_node gw_argmin(gw_node x, int axis);

/* Puts the axes that a reduction removed back at length 1, as NumPy's keepdims does. The result
 * then broadcasts against the operand: gw_sub(x, gw_keep_axis(gw_mean_axis(x, -1))). */
gw_node gw_keep_axis(gw_node reduced);

/* Running sums along one axis. The reverse versions start from its end. */
gw_node gw_cumsum(gw_node x, int axis); /* yᵢ = x₀ + … + xᵢ */
gw_node gw_reverse_cumsum(gw_node x, int axis);
/* y₀ = first, and yᵢ₊₁ = aᵢyᵢ + bᵢ. a and b have one shape. */
gw_node gw_recurrence(gw_node a, gw_node b, int axis, double first);
gw_node gw_reverse_recurrence(gw_node a, gw_node b, int axis, double last);

/* Along the last axis. */
gw_node gw_softmax(gw_node x);     /* exp xᵢ / Σ exp xⱼ */
gw_node gw_log_softmax(gw_node x); /* xᵢ − logsumexp x */
gw_node gw_logsumexp(gw_node x);   /* ln Σ exp xⱼ; the axis is removed */

/* Losses, summed over all rows. Both arguments must have the same shape. */
gw_node gw_cross_entropy(gw_node logits, gw_node targets);  /* −Σ t · log_softmax z */
gw_node gw_squared_error(gw_node outputs, gw_node targets); /* ½ Σ (t − o)² */

gw_node gw_reshape(gw_node x, gw_shape shape);   /* the same elements in the same order */
gw_node gw_broadcast(gw_node x, gw_shape shape); /* repeats x along new axes and axes of 1 */
gw_node gw_expand(gw_node x, int axis);          /* inserts an axis of length 1 */

/* Joins n nodes of the same shape along a new first axis, such as scalars into a vector. */
gw_node gw_stack(size_t n, const gw_node *parts);
/* Entry i of the first axis: a scalar of a vector, a row of a matrix. */
gw_node gw_at(gw_node x, size_t i);
gw_node gw_at_axis(gw_node x, int axis, size_t i); /* the same on any axis */

gw_node gw_concat(size_t n, const gw_node *parts, int axis);
gw_node gw_slice(gw_node x, int axis, size_t begin, size_t end); /* begin ≤ i < end */
/* Pads x with zeros to `length` along the axis, with x at `begin`. It is the reverse of
 * gw_slice. */
gw_node gw_pad(gw_node x, int axis, size_t begin, size_t length);
/* The same two for the entries begin, begin + step, begin + 2·step … */
gw_node gw_slice_step(gw_node x, int axis, size_t begin, size_t end, size_t step);
gw_node gw_pad_step(gw_node x, int axis, size_t begin, size_t length, size_t step);

gw_node gw_diag(gw_node x);    /* a vector's diagonal matrix, or a matrix's diagonal */
gw_node gw_tr(gw_node matrix); /* the trace: the sum of a square matrix's diagonal */
gw_node gw_identity(gw_graph *graph, size_t n);

/* The table's rows at the given indices, as in an embedding. Indices must be whole numbers. */
gw_node gw_gather(gw_node table, gw_node indices);
/* A table of `length` rows of zeros, with x's rows added at the indices: the reverse of
 * gw_gather. */
gw_node gw_scatter(gw_node x, gw_node indices, size_t length);
/* Adds a last axis of length n, with 1 at the class and 0 elsewhere. Classes are 0 to n − 1. */
gw_node gw_one_hot(gw_node classes, size_t n);

GW_END_DECLS

#endif
