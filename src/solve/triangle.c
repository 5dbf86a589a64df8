#include "solve/triangle.h"

#include <math.h>

/* Loops of this fixed length become vector instructions. */
enum { TRIANGLE_LANES = 8 };

double gw_dot_of_arrays(size_t n, const double *a, const double *b) {
    double sums[TRIANGLE_LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + TRIANGLE_LANES <= n; i += TRIANGLE_LANES)
#pragma GCC unroll 8
        for (size_t k = 0; k < TRIANGLE_LANES; k++) sums[k] += a[i + k] * b[i + k];
    for (; i < n; i++) sum += a[i] * b[i];
    for (size_t k = 0; k < TRIANGLE_LANES; k++) sum += sums[k];
    return sum;
}

void gw_add_multiple(size_t n, double *restrict y, double factor, const double *restrict x) {
    size_t i = 0;
    for (; i + TRIANGLE_LANES <= n; i += TRIANGLE_LANES)
#pragma GCC unroll 8
        for (size_t k = 0; k < TRIANGLE_LANES; k++) y[i + k] += factor * x[i + k];
    for (; i < n; i++) y[i] += factor * x[i];
}

/* For each column, a Householder reflection moves the panel's part of it onto the diagonal. */
void gw_triangle_absorb(size_t order, double *r, double *panel, size_t rows) {
    const double underflowing = 1e-290;
    for (size_t k = 0; k < order; k++) {
        double *row = r + k * order;
        const double *v = panel + k * GW_ABSORBED_ROWS, below = gw_dot_of_arrays(rows, v, v);
        if (below < underflowing) continue;
        const double length = copysign(sqrt(row[k] * row[k] + below), row[k]);
        const double head = row[k] + length;
        row[k] = -length;
        for (size_t j = k + 1; j < order; j++) {
            double *column = panel + j * GW_ABSORBED_ROWS;
            const double share = (row[j] + gw_dot_of_arrays(rows, v, column) / head) / length;
            row[j] -= share * head;
            gw_add_multiple(rows, column, -share, v);
        }
    }
}

void gw_triangle_solve(size_t order, const double *r, double *x) {
    for (size_t k = order - 1; k-- > 0;) {
        const double *diagonal = r + k * order + k;
        x[k] = (x[k] - gw_dot_of_arrays(order - 2 - k, diagonal + 1, x + k + 1)) / *diagonal;
    }
}

void gw_triangle_solve_transposed(size_t order, const double *r, double *x) {
    for (size_t k = 0; k + 1 < order; k++) {
        const double *diagonal = r + k * order + k;
        x[k] /= *diagonal;
        gw_add_multiple(order - 2 - k, x + k + 1, -x[k], diagonal + 1);
    }
}
