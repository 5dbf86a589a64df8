/* Newton's method for −Δu = λ·exp u on the unit square, with u = 0 on its edge. gradweave computes
 * the residual and its sparse Jacobian, and GSL solves each linear system. */
#include <gsl/gsl_blas.h>
#include <gsl/gsl_splinalg.h>

#include "lesson.h"

enum { SIDE = 31, POINTS = SIDE * SIDE, MOST_STEPS = 10 };
static const double LAMBDA = 6, SPACING = 1.0 / (SIDE + 1);

static gw_node residual(gw_node u) {
    gw_node r = gw_sub(gw_scale(u, 4), gw_scale(gw_exp(u), LAMBDA * SPACING * SPACING));
    for (int axis = 0; axis < 2; axis++) {
        gw_node wide = gw_pad(u, axis, 1, SIDE + 2);
        r = gw_sub(r, gw_add(gw_slice(wide, axis, 0, SIDE), gw_slice(wide, axis, 2, SIDE + 2)));
    }
    return r;
}

/* GSL has the same compressed rows, with int for size_t. */
static gsl_spmatrix *matrix_with_pattern(const gw_sparse *J) {
    gsl_spmatrix *matrix = gsl_spmatrix_alloc_nzmax(J->rows, J->cols, J->count, GSL_SPMATRIX_CSR);
    for (size_t row = 0; row <= J->rows; row++) matrix->p[row] = (int)J->starts[row];
    for (size_t e = 0; e < J->count; e++) matrix->i[e] = (int)J->columns[e];
    matrix->nz = J->count;
    return matrix;
}

static void solve(const gsl_spmatrix *matrix, const gsl_vector *b, gsl_vector *x) {
    gsl_splinalg_itersolve *gmres =
        gsl_splinalg_itersolve_alloc(gsl_splinalg_itersolve_gmres, POINTS, 40);
    gsl_vector_set_zero(x);
    int status = GSL_CONTINUE;
    for (int round = 0; round < 100 && status == GSL_CONTINUE; round++)
        status = gsl_splinalg_itersolve_iterate(matrix, b, 1e-8, x, gmres);
    gsl_splinalg_itersolve_free(gmres);
    stop_on(status == GSL_SUCCESS ? NULL : "GMRES did not converge");
}

int main(void) {
    gw_graph *g = gw_graph_new();
    gw_node u = gw_matrix(g, "u", SIDE, SIDE, NULL);
    gw_node r = residual(u);
    gw_sparse *J = gw_sparse_jacobian(r, 1, &u);
    stop_on(gw_error(g));
    gw_program *program = gw_compile(1, &u, 2, (gw_node[]){r, J->values});
    stop_on(gw_error(g));
    printf("  %zu unknowns, %zu entries, %zu colours\n", J->cols, J->count,
           J->forward_colours + J->reverse_colours);

    gsl_spmatrix *matrix = matrix_with_pattern(J);
    gsl_vector *point = gsl_vector_calloc(POINTS), *error = gsl_vector_alloc(POINTS),
               *step = gsl_vector_alloc(POINTS);
    int steps = 0;
    for (; steps < MOST_STEPS; steps++) {
        /* The program writes straight into GSL's arrays. */
        gw_run_rows(program, 1, (const double *[]){point->data},
                    (double *[]){error->data, matrix->data});
        stop_on(gw_program_error(program));
        printf("  step %d: the residual is %.1e\n", steps, gsl_blas_dnrm2(error));
        if (gsl_blas_dnrm2(error) < 1e-12) break;
        solve(matrix, error, step);
        gsl_vector_sub(point, step);
    }
    printf("  u is %.4f at the centre\n", gsl_vector_get(point, POINTS / 2));
    claim(J->count == 5 * POINTS - 4 * SIDE, "each point depends on itself and its neighbours");
    claim(steps <= 6, "Newton's method converges in a few steps");

    gsl_vector_free(point), gsl_vector_free(error), gsl_vector_free(step);
    gsl_spmatrix_free(matrix);
    gw_program_free(program);
    gw_sparse_free(J);
    gw_graph_free(g);
    return 0;
}
