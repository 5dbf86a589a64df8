/* The factorizations in C source out: the kernels' own text, on plain loops. */
#include "compile/c_writer.h"

#define FACTORING_CODE(...) #__VA_ARGS__,

/* clang-format off */
const char *const gw_factoring_texts[] = {
FACTORING_CODE(
typedef struct { size_t n, k; int option; const real *a, *b; real *y; } real_job;
enum { real_block = 32 };

static inline void real_subtract_row(real *y, real factor, const real *x, size_t n) {
    for (size_t j = 0; j < n; j++) y[j] -= factor * x[j];
}

static inline void real_subtract_product(const real_job *job, size_t m, size_t n, size_t k,
                                         const real *a, size_t a_row, size_t a_col, const real *b,
                                         real *c, size_t row, int upper) {
    (void)job;
    for (size_t i = 0; i < m; i++) {
        const size_t j = upper ? i : 0;
        for (size_t p = 0; p < k; p++)
            real_subtract_row(c + i * row + j, a[i * a_row + p * a_col], b + p * row + j, n - j);
    }
}
)
#include "kernels/factoring.h"
NULL};
/* clang-format on */

#undef FACTORING_CODE
