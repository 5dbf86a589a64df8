/* Included per type and instruction set: the arithmetic on slabs. A convolution and its two
 * gradients are one product, whose left factor is read through tables of offsets. */

/* A tile of one vector needs more rows to keep the units busy, and each row takes a register. */
#define WINDOW_TILE_ROWS 9
/* So many rows of b stay in the first-level cache. */
#define MOST_WINDOW_TERMS (16384 / (TILE_VECS * VEC_BYTES))

/* c[c_rows[r] + c_cols[v]] += Σₖ a[a_rows[r] + a_terms[k]] · b[v · b_col + k · LANES]. Those of
 * b and c are vectors, and so are those of a if the lanes are groups. */
typedef struct {
    const real *a, *b;
    real *c;
    const size_t *a_rows, *a_terms, *c_rows, *c_cols;
    size_t rows, terms, cols, b_col;
} window_product;

/* Only the first `used` of its rows count. */
GW_ALWAYS_INLINE void add_window_tile(const window_product *p, size_t row, size_t rows, size_t used,
                                      size_t vecs, bool across_groups) {
    vec sums[WINDOW_TILE_ROWS][TILE_VECS], row_of_b[TILE_VECS];
    const real *a[WINDOW_TILE_ROWS], *b = p->b;
    const size_t *a_rows = p->a_rows + row, *c_rows = p->c_rows + row;
    const size_t b_col = p->b_col, *term = p->a_terms, *end = term + p->terms;
    GW_UNROLL
    for (size_t r = 0; r < rows; r++) {
        a[r] = p->a + a_rows[r < used ? r : 0];
        /* Otherwise the compiler adds the two offsets for every term. */
        __asm__("" : "+r"(a[r]));
    }
    GW_UNROLL
    for (size_t i = 0; i < rows * vecs; i++) sums[i / vecs][i % vecs] = vec_splat(0);
    do {
        GW_UNROLL
        for (size_t v = 0; v < vecs; v++) row_of_b[v] = vec_load(b + v * b_col);
        GW_UNROLL
        for (size_t r = 0; r < rows; r++) {
            const vec factor = across_groups ? vec_load(a[r] + *term) : vec_splat(a[r][*term]);
            GW_UNROLL
            for (size_t v = 0; v < vecs; v++) sums[r][v] = vec_fma(factor, row_of_b[v], sums[r][v]);
        }
        b += LANES;
    } while (++term < end);
    real *c[TILE_VECS];
    GW_UNROLL
    for (size_t v = 0; v < vecs; v++) c[v] = p->c + p->c_cols[v];
    GW_UNROLL
    for (size_t r = 0; r < rows; r++) {
        if (r >= used) break;
        const size_t at = c_rows[r];
        GW_UNROLL
        for (size_t v = 0; v < vecs; v++) vec_store(c[v] + at, vec_load(c[v] + at) + sums[r][v]);
    }
}

GW_ALWAYS_INLINE void add_window_tiles(const window_product *p, size_t vecs, bool across_groups) {
    const size_t rows = vecs == 1 ? WINDOW_TILE_ROWS : TILE_ROWS;
    size_t row = 0;
    for (; row + rows <= p->rows; row += rows)
        add_window_tile(p, row, rows, rows, vecs, across_groups);
    if (row < p->rows) add_window_tile(p, row, rows, p->rows - row, vecs, across_groups);
}

#define X(across_groups, vecs)                                                                     \
    static void window_tiles_##across_groups##_##vecs(const window_product *p) {                   \
        add_window_tiles(p, vecs, across_groups);                                                  \
    }
EACH_WIDTH(X, 0)
EACH_WIDTH(X, 1)
#undef X

static void add_window_band(const window_product *all, bool across_groups) {
#define X(across_groups, vecs) window_tiles_##across_groups##_##vecs,
    static void (*const by_width[][TILE_VECS])(const window_product *) = {{EACH_WIDTH(X, 0)},
                                                                          {EACH_WIDTH(X, 1)}};
#undef X
    const size_t most_terms = gw_divide_up(all->terms, gw_divide_up(all->terms, MOST_WINDOW_TERMS));
    window_product p = *all;
    for (size_t col = 0; col < all->cols; col += p.cols) {
        p.cols = gw_smaller(all->cols - col, TILE_VECS);
        p.c_cols = all->c_cols + col;
        for (size_t k = 0; k < all->terms; k += p.terms) {
            p.terms = gw_smaller(all->terms - k, most_terms);
            p.a_terms = all->a_terms + k, p.b = all->b + col * p.b_col + k * LANES;
            by_width[across_groups][p.cols - 1](&p);
        }
    }
}

/* Every column reads all of a. Where a is vectors, that would outrun the second-level cache, so the
 * columns take a band of rows at a time. */
static void add_window_product(const window_product *all, bool across_groups) {
    const size_t fitting = gw_divide_up((size_t)MOST_WINDOW_TERMS * TILE_VECS, all->terms),
                 most_rows = across_groups && all->cols > TILE_VECS
                                 ? gw_round_up(fitting, (size_t)2 * WINDOW_TILE_ROWS)
                                 : all->rows;
    window_product band = *all;
    for (size_t row = 0; row < all->rows; row += band.rows) {
        band.rows = gw_smaller(all->rows - row, most_rows);
        band.a_rows = all->a_rows + row, band.c_rows = all->c_rows + row;
        add_window_band(&band, across_groups);
    }
}

/* One plane of each side. What is compared lies a plane further on. */
typedef struct {
    real *wide, *narrow;
    const size_t *points, *taps;
    size_t n_points, n_taps, wide_plane, narrow_plane;
} pooled_planes;

GW_ALWAYS_INLINE void take_maxima(pooled_planes p) {
    for (size_t i = 0; i < p.n_points; i++) {
        const real *window = p.wide + p.points[i];
        vec most = vec_load(window);
        _Pragma("GCC unroll 4") for (size_t t = 1; t < p.n_taps; t++) most =
            reduce_pair(GW_DO_MAX, most, vec_load(window + p.taps[t]));
        vec_store(p.narrow + i * LANES, most);
    }
}

GW_ALWAYS_INLINE vec_bits winners_at(pooled_planes p, const real *tap, vec most, bool compares) {
    return compares ? (vec_bits)(vec_load(tap + p.wide_plane) == most) : ~(vec_bits){0};
}

GW_ALWAYS_INLINE void share_in_windows(pooled_planes p, bool compares, bool spreads) {
    for (size_t i = 0; i < p.n_points; i++) {
        real *window = p.wide + p.points[i], *point = p.narrow + i * LANES;
        const vec most = compares ? vec_load(point + p.narrow_plane) : vec_splat(0);
        vec sum = spreads ? vec_load(point) : vec_splat(0), count = vec_splat(0);
        _Pragma("GCC unroll 4") for (size_t t = 0; t < p.n_taps; t++) {
            const vec_bits wins = winners_at(p, window + p.taps[t], most, compares);
            count += (vec)(wins & (vec_bits)vec_splat(1));
            if (!spreads) sum += (vec)(wins & (vec_bits)vec_load(window + p.taps[t]));
        }
        const vec share =
            sum / (compares ? vec_max(count, vec_splat(1)) : vec_splat((real)p.n_taps));
        if (!spreads) {
            vec_store(point, share);
            continue;
        }
        _Pragma("GCC unroll 4") for (size_t t = 0; t < p.n_taps; t++) {
            real *tap = window + p.taps[t];
            vec_store(tap,
                      vec_load(tap) + (vec)(winners_at(p, tap, most, compares) & (vec_bits)share));
        }
    }
}

GW_ALWAYS_INLINE void pool_in_form(pooled_planes p, gw_window_form form, bool spreads) {
    if (form == GW_TAKE_MAXIMUM)
        take_maxima(p);
    else if (form == GW_SHARE_EVENLY)
        spreads ? share_in_windows(p, false, true) : share_in_windows(p, false, false);
    else
        spreads ? share_in_windows(p, true, true) : share_in_windows(p, true, false);
}

/* The usual window of four taps stays in registers. */
static void pool_planes(pooled_planes p, gw_window_form form, bool spreads) {
    if (p.n_taps != 4) {
        pool_in_form(p, form, spreads);
        return;
    }
    const size_t taps[] = {0, p.taps[1], p.taps[2], p.taps[3]};
    p.taps = taps;
    pool_in_form(p, form, spreads);
}
