/* The factorizations in C source out: the kernels' own text, on plain loops. */
#include "compile/c_writer.h"
#include "kernels/panel_sizes.h"

_Static_assert(GW_PANEL_WIDTH == 8, "real_block must match the room in a factorization");

#define FACTORING_CODE(...) #__VA_ARGS__,

/* clang-format off */
const char *const gw_factoring_texts[] = {
FACTORING_CODE(
typedef struct { size_t n, k; int option; const real *a, *b; real *y; } real_job;
typedef real real_vec;
enum { real_lanes = 1, real_block = 8 };

static inline real real_load(const real *from, size_t left) { return (void)left, *from; }
static inline void real_store(real *to, size_t left, real x) { (void)left, *to = x; }
static inline real real_sizes(real x) { return fabs(x); }
static inline real real_maxima(real x, real y) { return x > y ? x : y; }
static inline real real_lane(real x, size_t i) { return (void)i, x; }

static inline void real_transpose(real *to, size_t to_row, const real *from, size_t from_row,
                                  size_t rows, size_t cols) {
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < cols; j++) to[j * to_row + i] = from[i * from_row + j];
}

static inline void real_reduce_row(real *y, size_t n, size_t count, const real *factors,
                                   size_t step, const real *x, size_t row, real divisor) {
    for (size_t p = 0; p < count; p++)
        for (size_t j = 0; j < n; j++) y[j] -= factors[p * step] * x[p * row + j];
    for (size_t j = 0; divisor != 1 && j < n; j++) y[j] /= divisor;
}
)
#include "kernels/factoring.h"
FACTORING_CODE(
static void real_subtract_product(const real_job *job, const real_update *u) {
    (void)job;
    for (size_t i = 0; i < u->m; i++) {
        const size_t j = u->upper ? i : 0;
        real_reduce_row(u->c + i * u->row + j, u->n - j, u->k, u->a + i * u->a_row, u->a_col,
                        u->b + j, u->row, 1);
    }
}
)
NULL};
/* clang-format on */

#undef FACTORING_CODE
