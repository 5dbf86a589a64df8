/* Included per type and instruction set: products with one row or one term. These are bound by
 * their pass over the matrix, so an update of the matrix can share the pass that reads it. */

/* A narrow row splits k up to this many ways, so that enough sums are under way. More sums than
 * that only upset the hardware's prefetching. */
#define ROW_WAYS 4

/* Adds x·y to the matrix at `at`, and returns what is then there. */
GW_ALWAYS_INLINE vec revise_lanes(const real *at, size_t width, vec x, vec y) {
    const vec revised = vec_fma(x, y, load_lanes(at, width));
    store_lanes((real *)at, width, revised);
    return revised;
}

/* c += scale · a·b, where k is 1. */
static void add_outer_product(const matrix_product *p) {
    const real scale = p->scale, *a = p->a.data, *b = p->b.data;
    const size_t m = p->m, n = p->n, rest = n % LANES;
    const vec last = vec_load_part(b + n - rest, rest);
    real *const c = p->c;
    /* A load that overlaps a masked store must wait for it, so neighbouring rows take turns. */
    const size_t apart = !rest ? 1 : n < LANES / 2 ? 8 : 2;
    for (size_t turn = 0; turn < apart; turn++) {
        for (size_t i = turn; i < m; i += apart) {
            real *row = c + i * n;
            const vec factor = vec_splat(a[i] * scale);
            for (size_t j = 0; j < n - rest; j += LANES)
                revise_lanes(row + j, LANES, factor, vec_load(b + j));
            if (rest) revise_lanes(row + n - rest, rest, factor, last);
        }
    }
}

/* c = scale · a·b, where m and k are 1. */
static void scale_row(const matrix_product *p) {
    const vec factor = vec_splat(*p->a.data), scale = vec_splat(p->scale);
    const real *b = p->b.data;
    real *c = p->c;
    for (size_t j = 0, n = p->n; j < n; j += LANES) {
        const size_t width = gw_smaller(n - j, LANES);
        store_lanes(c + j, width, vec_fma(factor, load_lanes(b + j, width), vec_splat(0)) * scale);
    }
}

GW_ALWAYS_INLINE void add_row_of_b(const tile *t, size_t p, vec *sums, const vec *revision,
                                   size_t vecs, size_t last_width) {
    const vec factor = vec_splat(t->a[p]);
    const real *row = t->b + p * t->b_row;
    const vec gain = revision ? vec_splat(t->revise_k[p]) : factor;
    GW_UNROLL
    for (size_t v = 0; v < vecs; v++) {
        const size_t width = width_of_vector(v, vecs, last_width);
        sums[v] = vec_fma(factor,
                          revision ? revise_lanes(row + v * LANES, width, gain, revision[v])
                                   : load_lanes(row + v * LANES, width),
                          sums[v]);
    }
}

GW_ALWAYS_INLINE void sum_rows_of_b(const tile *given, bool revises, size_t vecs,
                                    size_t last_width) {
    const tile t = *given;
    vec sums[ROW_WAYS][TILE_VECS], revision[TILE_VECS];
    GW_UNROLL
    for (size_t v = 0; v < vecs; v++) {
        sums[0][v] = sums[1][v] = sums[2][v] = sums[3][v] = vec_splat(0);
        if (revises)
            revision[v] = load_lanes(t.revise_n + v * LANES, width_of_vector(v, vecs, last_width));
    }
    const size_t ways = (ROW_WAYS + vecs - 1) / vecs;
    size_t p = 0;
    for (; p + ways <= t.k; p += ways) {
        GW_UNROLL
        for (size_t way = 0; way < ways; way++)
            add_row_of_b(&t, p + way, sums[way], revises ? revision : NULL, vecs, last_width);
    }
    for (; p < t.k; p++) add_row_of_b(&t, p, sums[0], revises ? revision : NULL, vecs, last_width);
    GW_UNROLL
    for (size_t v = 0; v < vecs; v++)
        sums[0][v] = (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]);
    finish_tile(given, sums, 1, vecs, last_width);
}

#define X(revises, vecs)                                                                           \
    static void full_row_##revises##_##vecs(const tile *t) {                                       \
        sum_rows_of_b(t, revises, vecs, LANES);                                                    \
    }                                                                                              \
    static void ragged_row_##revises##_##vecs(const tile *t) {                                     \
        sum_rows_of_b(t, revises, vecs, t->cols % LANES);                                          \
    }
EACH_WIDTH(X, 0)
EACH_WIDTH(X, 1)
#undef X

static void (*const row_functions[TILE_VECS][2][2])(const tile *) = {
#define X(revises, vecs)                                                                           \
    [(vecs)-1][revises] = {full_row_##revises##_##vecs, ragged_row_##revises##_##vecs},
    EACH_WIDTH(X, 0) EACH_WIDTH(X, 1)
#undef X
};

GW_ALWAYS_INLINE vec add_to_dot(const tile *t, bool revises, size_t col, size_t p, size_t width,
                                vec sum) {
    const real *at = t->b + col * t->b_col + p;
    const vec b = revises ? revise_lanes(at, width, vec_splat(t->revise_n[col]),
                                         load_lanes(t->revise_k + p, width))
                          : load_lanes(at, width);
    /* A revision may leave NaN in the lanes that are not there. */
    const vec present =
        revises && width < LANES ? vec_select(lanes_below(width), b, vec_splat(0)) : b;
    return vec_fma(load_lanes(t->a + p, width), present, sum);
}

/* The dot products of a with `count` columns of b, which lie along k in memory. */
GW_ALWAYS_INLINE void dot_columns(const tile *t, bool revises, size_t first, size_t count,
                                  vec *dots) {
    const size_t ways = count == 1 ? 4 : 2;
    vec sums[4][4] = {{{0}}};
    size_t p = 0;
    for (; p + ways * LANES <= t->k; p += ways * LANES) {
        GW_UNROLL
        for (size_t i = 0; i < count * ways; i++)
            sums[i % count][i / count] =
                add_to_dot(t, revises, first + i % count, p + i / count * LANES, LANES,
                           sums[i % count][i / count]);
    }
    for (; p < t->k; p += LANES) {
        GW_UNROLL
        for (size_t col = 0; col < count; col++)
            sums[col][0] =
                add_to_dot(t, revises, first + col, p, gw_smaller(t->k - p, LANES), sums[col][0]);
    }
    GW_UNROLL
    for (size_t col = 0; col < count; col++) {
        dots[col] = sums[col][0] + sums[col][1];
        if (ways == 4) dots[col] += sums[col][2] + sums[col][3];
    }
}

/* Where k fits one vector, the dots of LANES columns never leave the registers. */
GW_ALWAYS_INLINE vec short_dots(const tile *t, size_t first) {
    const vec a = vec_load_part(t->a, t->k);
    vec dots[LANES];
    GW_UNROLL
    for (size_t col = 0; col < LANES; col++)
        dots[col] = vec_fma(a, vec_load_part(t->b + (first + col) * t->b_col, t->k), vec_splat(0));
    return reduce_each(GW_DO_ADD, dots);
}

GW_ALWAYS_INLINE vec long_dots(const tile *t, bool revises, size_t first, size_t width) {
    vec dots[LANES + 3];
    size_t col = 0;
    for (; col + 4 <= width; col += 4) dot_columns(t, revises, first + col, 4, dots + col);
    for (; col < width; col++) dot_columns(t, revises, first + col, 1, dots + col);
    for (; col < LANES; col++) dots[col] = vec_splat(0);
    return reduce_each(GW_DO_ADD, dots);
}

GW_ALWAYS_INLINE void dot_with_columns(const tile *given, bool revises) {
    const tile t = *given;
    for (size_t first = 0; first < t.cols; first += LANES) {
        const size_t width = gw_smaller(t.cols - first, LANES);
        const vec dots = !revises && t.k <= LANES && width == LANES
                             ? short_dots(&t, first)
                             : long_dots(&t, revises, first, width);
        store_lanes(t.c + first, width, finished_sum(&t, 0, first, width, dots));
    }
}

/* A wide matrix is read as it lies, a few rows at a time, while the sums wait in c. */
#define LONE_ROW_STRIP (24 * STRIP)
_Static_assert(LONE_ROW_STRIP <= GW_STAGED_ROWS * STRIP, "an epilogue's row must fit its room");

GW_ALWAYS_INLINE void stream_rows(const tile *t, bool revises, size_t first, size_t count,
                                  size_t cols) {
    vec factors[4], gains[4];
    const real *b = t->b + first * t->b_row;
    GW_UNROLL
    for (size_t r = 0; r < count; r++) {
        factors[r] = vec_splat(t->a[first + r] * t->scale);
        if (revises) gains[r] = vec_splat(t->revise_k[first + r]);
    }
    for (size_t col = 0; col < cols; col += LANES) {
        vec sum = vec_load(t->c + col);
        const vec revision = revises ? vec_load(t->revise_n + col) : sum;
        vec rows[4];
        GW_UNROLL
        for (size_t r = 0; r < count; r++) {
            rows[r] = vec_load(b + r * t->b_row + col);
            if (revises) rows[r] = vec_fma(gains[r], revision, rows[r]);
            sum = vec_fma(factors[r], rows[r], sum);
        }
        GW_UNROLL
        for (size_t r = 0; r < count; r++)
            if (revises) vec_store((real *)b + r * t->b_row + col, rows[r]);
        vec_store(t->c + col, sum);
    }
}

GW_ALWAYS_INLINE void stream_matrix(const tile *given, bool revises, size_t cols) {
    const tile t = *given;
    for (size_t col = 0; col < cols; col += LANES)
        vec_store(t.c + col, t.addend ? vec_load(t.addend + col) : vec_splat(0));
    size_t p = 0;
    for (; p + 4 <= t.k; p += 4) stream_rows(&t, revises, p, 4, cols);
    for (; p < t.k; p++) stream_rows(&t, revises, p, 1, cols);
}

static void multiply_lone_row(const tile *strip) {
    if (strip->b_col != 1) {
        if (strip->revise_k)
            dot_with_columns(strip, true);
        else
            dot_with_columns(strip, false);
        return;
    }
    const size_t streamed = strip->cols >= 8 * LANES ? strip->cols / LANES * LANES : 0;
    if (streamed && strip->revise_k) stream_matrix(strip, true, streamed);
    if (streamed && !strip->revise_k) stream_matrix(strip, false, streamed);
    tile t = *strip;
    for (size_t col = streamed; col < strip->cols; col += TILE_VECS * LANES) {
        t.cols = gw_smaller(strip->cols - col, TILE_VECS * LANES);
        t.b = strip->b + col;
        t.c = strip->c + col;
        if (t.addend) t.addend = strip->addend + col;
        if (t.revise_k) t.revise_n = strip->revise_n + col;
        row_functions[(t.cols - 1) / LANES][t.revise_k != NULL][t.cols % LANES != 0](&t);
    }
}
