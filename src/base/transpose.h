/* For moving weights between layouts. Arithmetic has its own kernels. */
#ifndef GW_BASE_TRANSPOSE_H
#define GW_BASE_TRANSPOSE_H

#include <stddef.h>

/* From [rows][cols] to [cols][rows]. */
static inline void gw_transpose_array(double *to, const double *from, size_t rows, size_t cols) {
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < cols; j++) to[j * rows + i] = from[i * cols + j];
}

#endif
