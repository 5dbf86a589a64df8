/* Included per type and instruction set: the two updates in which factorizations spend their time.
 * compile/c_factoring.c has them as plain loops. */

typedef gw_matrix_job real_job;
enum { real_block = GW_FACTORING_BLOCK };

/* y −= factor · x */
GW_ALWAYS_INLINE void real_subtract_row(real *y, real factor, const real *x, size_t n) {
    for (size_t j = 0; j < n; j += LANES)
        revise_lanes(y + j, gw_smaller(n - j, LANES), vec_splat(-factor),
                     load_lanes(x + j, gw_smaller(n - j, LANES)));
}

typedef struct {
    tile whole;
    size_t rows;
    bool upper;
} panel_update;

static void update_strip(const void *argument, size_t strip, size_t thread) {
    (void)thread;
    const panel_update *update = argument;
    const size_t col = strip * STRIP;
    tile t = update->whole;
    t.cols = gw_smaller(t.cols - col, STRIP), t.b += col * t.b_col, t.addend = t.c += col;
    const size_t rows = update->upper ? gw_smaller(update->rows, col + t.cols) : update->rows;
    if (rows == 1 && t.a_col == 1) {
        multiply_lone_row(&t);
        return;
    }
    _Alignas(GW_ALIGNMENT) real packed[real_block * STRIP];
    if (rows > 4 * TILE_ROWS) pack_strip(&t, packed);
    multiply_rows(&t, rows);
}

/* c −= a·b, where a is (m,k) with k ≤ real_block, and the rows of b and c lie `row` apart. With
 * `upper`, what is below c's diagonal may be left out. */
static void real_subtract_product(const real_job *job, size_t m, size_t n, size_t k, const real *a,
                                  size_t a_row, size_t a_col, const real *b, real *c, size_t row,
                                  int upper) {
    if (m == 0 || n == 0 || k == 0) return;
    panel_update update = {{a, b, .c = c, a_row, a_col, row, 1, row, row, k, n, -1}, m, upper};
    /* A vector is quicker as a row. */
    if (row == 1)
        update = (panel_update){{b, a, .c = c, 0, 1, a_col, a_row, 0, 0, k, m, -1}, 1, false};
    const size_t strips = (update.whole.cols + STRIP - 1) / STRIP;
    if (job->workers->pool && gw_product_wants_threads(m * n, k))
        gw_pool_run(job->workers->pool, strips, update_strip, &update);
    else
        for (size_t strip = 0; strip < strips; strip++) update_strip(&update, strip, 0);
}

#define FACTORING_CODE(...) __VA_ARGS__
#include "kernels/factoring.h"
#undef FACTORING_CODE
