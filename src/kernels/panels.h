/* Included per type and instruction set: the vector operations and the updates in which
 * factorizations spend their time. compile/c_factoring.c has them as plain loops. */

#include "kernels/panel_sizes.h"

typedef gw_matrix_job real_job;
typedef vec real_vec;
enum { real_lanes = LANES, real_block = GW_PANEL_WIDTH };

/* These two touch at most the `left` elements that remain of a row. */
GW_ALWAYS_INLINE vec real_load(const real *from, size_t left) {
    return left >= LANES ? vec_load(from) : vec_load_part(from, left);
}
GW_ALWAYS_INLINE void real_store(real *to, size_t left, vec v) {
    store_lanes(to, gw_smaller(left, LANES), v);
}
GW_ALWAYS_INLINE vec real_sizes(vec v) { return vec_abs(v); }
GW_ALWAYS_INLINE vec real_maxima(vec a, vec b) { return vec_max(a, b); }
GW_ALWAYS_INLINE real real_lane(vec v, size_t i) { return v[i]; }

static void real_transpose(real *to, size_t to_row, const real *from, size_t from_row, size_t rows,
                           size_t cols) {
    const size_t whole_rows = rows / LANES * LANES;
    transpose_into(to, to_row, from, from_row, whole_rows, cols);
    for (size_t i = whole_rows; i < rows; i++)
        for (size_t j = 0; j < cols; j++) to[j * to_row + i] = from[i * from_row + j];
}

GW_ALWAYS_INLINE void real_reduce_vectors(real *y, size_t vecs, size_t width, size_t count,
                                          const real *factors, size_t step, const real *x,
                                          size_t row, real divisor) {
    vec v[4];
    GW_UNROLL
    for (size_t i = 0; i < vecs; i++) v[i] = load_lanes(y + i * LANES, width);
    for (size_t p = 0; p < count; p++) {
        const vec factor = vec_splat(factors[p * step]);
        GW_UNROLL
        for (size_t i = 0; i < vecs; i++)
            v[i] = vec_fma(-factor, load_lanes(x + p * row + i * LANES, width), v[i]);
    }
    GW_UNROLL
    for (size_t i = 0; i < vecs; i++)
        store_lanes(y + i * LANES, width, divisor == 1 ? v[i] : v[i] / divisor);
}

/* y ← (y − Σ factors[p·step] · row p of x) / divisor, over p < count and n elements. */
static void real_reduce_row(real *y, size_t n, size_t count, const real *factors, size_t step,
                            const real *x, size_t row, real divisor) {
    size_t j = 0;
    for (; j + 4 * LANES <= n; j += 4 * LANES)
        real_reduce_vectors(y + j, 4, LANES, count, factors, step, x + j, row, divisor);
    for (; j + LANES <= n; j += LANES)
        real_reduce_vectors(y + j, 1, LANES, count, factors, step, x + j, row, divisor);
    if (j < n) real_reduce_vectors(y + j, 1, n - j, count, factors, step, x + j, row, divisor);
}

#define FACTORING_CODE(...) __VA_ARGS__
#include "kernels/factoring.h"
#undef FACTORING_CODE

typedef struct {
    const real_update *update;
    const gw_workers *workers;
    size_t across; /* pieces side by side */
} panel_update;

/* Takes the terms from `term` on, as t counts them, for the strip at (row, col). */
static void real_update_strip(const real_update *u, tile t, size_t row, size_t rows, size_t col,
                              size_t term, real *scratch) {
    const size_t zeros = col >= u->reach + term ? col + 1 - u->reach - term : 0;
    if (zeros >= t.k) return;
    t.k -= zeros, t.a += zeros * t.a_col, t.b = u->b + (term + zeros) * u->row + col;
    t.addend = t.c = u->c + row * u->row + col;
    if (u->upper) rows = gw_smaller(rows, col + t.cols - row);
    if (rows > 4 * TILE_ROWS) pack_strip(&t, scratch);
    multiply_rows(&t, rows);
}

static void real_update_piece(const void *argument, size_t piece, size_t thread) {
    const panel_update *job = argument;
    const real_update *u = job->update;
    const size_t row = piece / job->across * GW_PANEL_ROWS,
                 rows = gw_smaller(u->m - row, GW_PANEL_ROWS),
                 left = piece % job->across * GW_PANEL_COLS,
                 first = u->upper ? gw_larger(left, row) : left,
                 end = gw_smaller(left + GW_PANEL_COLS, u->n);
    real *scratch = (real *)gw_scratch_of(job->workers, thread);
    for (size_t term = 0; first < end && term < u->k; term += GW_PANEL_TERMS) {
        tile t = {.a = u->a + row * u->a_row + term * u->a_col,
                  .a_row = u->a_row,
                  .a_col = u->a_col,
                  .b_row = u->row,
                  .b_col = 1,
                  .addend_row = u->row,
                  .c_row = u->row,
                  .k = gw_smaller(u->k - term, GW_PANEL_TERMS),
                  .scale = -1};
        if (t.a_col != 1 && end - first > 2 * STRIP) {
            real *packed = scratch + t.k * STRIP;
            t.a_row = gw_round_up(t.k, LANES), t.a_col = 1;
            transpose_into(packed, t.a_row, t.a, u->a_col, t.k, rows);
            t.a = packed;
        }
        for (size_t col = first; col < end; col += STRIP) {
            t.cols = gw_smaller(end - col, STRIP);
            real_update_strip(u, t, row, rows, col, term, scratch);
        }
    }
}

static void real_subtract_product(const real_job *job, const real_update *u) {
    if (u->m == 0) return;
    if (u->row == 1) { /* a vector is quicker as a row */
        multiply_lone_row(&(tile){.a = u->b,
                                  .b = u->a,
                                  .addend = u->c,
                                  .c = u->c,
                                  .a_col = 1,
                                  .b_row = u->a_col,
                                  .b_col = u->a_row,
                                  .k = u->k,
                                  .cols = u->m,
                                  .scale = -1});
        return;
    }
    const panel_update update = {u, job->workers, gw_divide_up(u->n, GW_PANEL_COLS)};
    gw_pool_run(gw_product_wants_threads(u->m * u->n, u->k) ? job->workers->pool : NULL,
                gw_divide_up(u->m, GW_PANEL_ROWS) * update.across, real_update_piece, &update);
}
