/* Linear algebra. A is a square matrix, or a stack of them along leading axes. A matrix that is not
 * finite, or is singular to working precision, is an error when the value is computed. */
#ifndef GRADWEAVE_LINALG_H
#define GRADWEAVE_LINALG_H

#include <gradweave/graph.h>

GW_BEGIN_DECLS

/* The x for which gw_matmul(A, x) is b, a vector or a matrix. Stacks broadcast one way. */
gw_node gw_solve(gw_node A, gw_node b);
gw_node gw_inv(gw_node A);    /* A⁻¹ */
gw_node gw_det(gw_node A);    /* of a singular matrix it is 0, and only its gradient is an error */
gw_node gw_logdet(gw_node A); /* ln |det A|, without overflow */

/* The lower triangular L with L·Lᵀ = A, for a symmetric positive definite A. */
gw_node gw_cholesky(gw_node A);

GW_END_DECLS

#endif
