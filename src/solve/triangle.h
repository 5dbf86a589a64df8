/* The R of a QR factorization, which takes a matrix in a few rows at a time and never holds it. */
#ifndef GW_SOLVE_TRIANGLE_H
#define GW_SOLVE_TRIANGLE_H

#include <gradweave/base.h>

/* A panel holds new rows column by column, each column with room for this many. */
enum { GW_ABSORBED_ROWS = 256 };

/* Makes the upper triangle r, of that order, the R of itself with the panel's rows below it. The
 * panel is used up. */
void gw_triangle_absorb(size_t order, double *r, double *panel, size_t rows);

/* x ← R⁻¹x and x ← R⁻ᵀx, where R is r without its last row and column. */
void gw_triangle_solve(size_t order, const double *r, double *x);
void gw_triangle_solve_transposed(size_t order, const double *r, double *x);

double gw_dot_of_arrays(size_t n, const double *a, const double *b);

/* y ← y + factor·x */
void gw_add_multiple(size_t n, double *restrict y, double factor, const double *restrict x);

#endif
