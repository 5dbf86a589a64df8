/* The routines beneath linear algebra. In their operation, `step` is the matrices' size, `begin`
 * the op that errors name, and `constant` the option of a gw_matrix_job. */
#ifndef GW_GRAPH_FACTORING_H
#define GW_GRAPH_FACTORING_H

#include "graph/operation.h"
#include "kernels/panel_sizes.h"

/* In the order of kernels->factoring. */
static inline bool gw_is_factoring(gw_op op) { return op >= GW_OP_CHOLESKY && op <= GW_OP_LU_DET; }

/* As real_lu in kernels/factoring.h writes them. */
enum { GW_LU_FACTORS, GW_LU_SWAPS, GW_LU_SCALES, GW_LU_PANEL, GW_LU_SUMMARY, GW_LU_RESULTS };

static inline bool gw_shape_of_lu_result(size_t n, size_t k, gw_extent *shape) {
    const size_t panel = gw_smaller(n, GW_PANEL_WIDTH);
    const gw_extent shapes[GW_LU_RESULTS] = {
        {2, 0, {n, n}}, {1, 0, {n}}, {2, 0, {2, n}}, {2, 0, {panel, n}}, {1, 0, {4}}};
    if (k < GW_LU_RESULTS) *shape = shapes[k];
    return k < GW_LU_RESULTS;
}

/* False if a short batch has changed the size of the matrices in source k. */
static inline bool gw_keeps_matrix_size(const gw_operation *operation, size_t k,
                                        const gw_extent *shape) {
    const bool is_square = operation->op == GW_OP_CHOLESKY || operation->op == GW_OP_LU;
    if (!is_square && (operation->op != GW_OP_LU_SOLVE || k == 0)) return true;
    return shape->dims[shape->rank - 2] == operation->step &&
           (!is_square || shape->dims[shape->rank - 1] == operation->step);
}

/* A call as one job for each matrix. Its arrays a, b and y move on by `steps` elements. */
typedef struct {
    gw_matrix_job first;
    size_t count, steps[3];
} gw_matrix_stack;

gw_matrix_stack gw_matrix_stack_of(const gw_call *call);
gw_needs gw_factoring_needs(const gw_call *call, gw_type type);
gw_status gw_run_factoring(const gw_call *call, const gw_kernels *kernels,
                           const gw_workers *workers, gw_failure *failure);

#endif
