/* Included per type and instruction set: the pieces of a matrix product that stay in registers. */

/* c = scale · a·b + addend, for at most TILE_VECS vectors of columns. */
typedef struct {
    const real *a, *b, *addend;
    real *c;
    size_t a_row, a_col, b_row, b_col, addend_row, c_row;
    size_t k, cols;
    real scale;
} tile;

GW_ALWAYS_INLINE void finish_vector(const tile *t, size_t row, size_t col, size_t width, vec sum) {
    const vec scale = vec_splat(t->scale);
    if (t->addend)
        sum = vec_fma(sum, scale, load_lanes(t->addend + row * t->addend_row + col, width));
    else
        sum *= scale;
    store_lanes(t->c + row * t->c_row + col, width, sum);
}

/* sums[r] += a[r] · one row of b */
GW_ALWAYS_INLINE void add_outer_product(vec (*sums)[TILE_VECS], const real *a, size_t a_row,
                                        const real *b, size_t rows, size_t vecs,
                                        size_t last_width) {
    vec row_of_b[TILE_VECS];
    GW_UNROLL
    for (size_t v = 0; v < vecs; v++)
        row_of_b[v] = load_lanes(b + v * LANES, v + 1 == vecs ? last_width : LANES);
    GW_UNROLL
    for (size_t r = 0; r < rows; r++) {
        const vec factor = vec_splat(a[r * a_row]);
        GW_UNROLL
        for (size_t v = 0; v < vecs; v++) sums[r][v] = vec_fma(factor, row_of_b[v], sums[r][v]);
    }
}

/* `rows` = 0 is a lone row, which splits k four ways so that enough sums are under way. */
GW_ALWAYS_INLINE void multiply_tile(const tile *given, size_t rows, size_t vecs, bool ragged) {
    const size_t last_width = ragged ? given->cols % LANES : LANES;
    const size_t a_row = given->a_row, a_col = given->a_col, b_row = given->b_row;
    const real *a = given->a, *b = given->b;
    size_t k = given->k;
    vec sums[TILE_ROWS][TILE_VECS];
    GW_UNROLL
    for (size_t i = 0; i < TILE_ROWS * vecs; i++) sums[i / vecs][i % vecs] = vec_splat(0);
    if (rows == 0) {
        for (; k >= 4; k -= 4) {
            GW_UNROLL
            for (size_t way = 0; way < 4; way++, a += a_col, b += b_row)
                add_outer_product(sums + way, a, 0, b, 1, vecs, last_width);
        }
        GW_UNROLL
        for (size_t v = 0; v < vecs; v++)
            sums[0][v] = (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]);
        rows = 1;
    }
    for (; k > 0; k--, a += a_col, b += b_row)
        add_outer_product(sums, a, a_row, b, rows, vecs, last_width);

    const tile t = *given; /* stores cannot alias a copy */
    GW_UNROLL
    for (size_t i = 0; i < rows * vecs; i++)
        finish_vector(&t, i / vecs, i % vecs * LANES, i % vecs + 1 == vecs ? last_width : LANES,
                      sums[i / vecs][i % vecs]);
}

#define EACH_ROW_COUNT(X, vecs)                                                                    \
    X(0, vecs) X(1, vecs) X(2, vecs) X(3, vecs) X(4, vecs) X(5, vecs) X(6, vecs)
#if TILE_VECS == 4
#define EACH_TILE(X)                                                                               \
    EACH_ROW_COUNT(X, 1) EACH_ROW_COUNT(X, 2) EACH_ROW_COUNT(X, 3) EACH_ROW_COUNT(X, 4)
#else
#define EACH_TILE(X) EACH_ROW_COUNT(X, 1) EACH_ROW_COUNT(X, 2)
#endif

#define X(rows, vecs)                                                                              \
    static void full_##rows##_by_##vecs(const tile *t) { multiply_tile(t, rows, vecs, false); }    \
    static void ragged_##rows##_by_##vecs(const tile *t) { multiply_tile(t, rows, vecs, true); }
EACH_TILE(X)
#undef X

static void (*const tile_functions[TILE_VECS][TILE_ROWS + 1][2])(const tile *) = {
#define X(rows, vecs) [(vecs)-1][rows] = {full_##rows##_by_##vecs, ragged_##rows##_by_##vecs},
    EACH_TILE(X)
#undef X
};

static void run_tile(const tile *t, size_t rows) {
    tile_functions[(t->cols - 1) / LANES][rows][t->cols % LANES != 0](t);
}

/* The dot products of a with `count` columns of b, which lie along k in memory. */
GW_ALWAYS_INLINE void dot_columns(const tile *t, const real *b, size_t count, vec *dots) {
    const size_t ways = count == 1 ? 4 : 2;
    vec sums[4][4] = {{{0}}};
    size_t p = 0;
    for (; p + ways * LANES <= t->k; p += ways * LANES) {
        GW_UNROLL
        for (size_t i = 0; i < count * ways; i++) {
            const size_t col = i % count, way = i / count, at = p + way * LANES;
            sums[col][way] =
                vec_fma(vec_load(t->a + at), vec_load(b + col * t->b_col + at), sums[col][way]);
        }
    }
    for (; p < t->k; p += LANES) {
        const size_t width = gw_smaller(t->k - p, LANES);
        GW_UNROLL
        for (size_t col = 0; col < count; col++)
            sums[col][0] = vec_fma(vec_load_part(t->a + p, width),
                                   vec_load_part(b + col * t->b_col + p, width), sums[col][0]);
    }
    GW_UNROLL
    for (size_t col = 0; col < count; col++) {
        dots[col] = sums[col][0] + sums[col][1];
        if (ways == 4) dots[col] += sums[col][2] + sums[col][3];
    }
}

/* A lone row times a transposed b. */
static void run_dots(const tile *t) {
    for (size_t first = 0; first < t->cols; first += LANES) {
        const size_t width = gw_smaller(t->cols - first, LANES);
        vec dots[LANES + 3];
        size_t col = 0;
        for (; col + 4 <= width; col += 4)
            dot_columns(t, t->b + (first + col) * t->b_col, 4, dots + col);
        for (; col < width; col++) dot_columns(t, t->b + (first + col) * t->b_col, 1, dots + col);
        for (; col < LANES; col++) dots[col] = vec_splat(0);
        /* Each round halves the vectors, until lane i holds the sum of dots[i]. */
        GW_UNROLL
        for (size_t half = LANES / 2; half > 0; half /= 2) {
            GW_UNROLL
            for (size_t i = 0; i < half; i++)
                dots[i] = vec_zip(dots[i], dots[i + half], 0) + vec_zip(dots[i], dots[i + half], 1);
        }
        finish_vector(t, 0, first, width, dots[0]);
    }
}

/* Writes whole vectors: `cols` of them, from the first `rows` rows and zeros. */
GW_ALWAYS_INLINE void transpose_square(real *to, size_t to_row, const real *from, size_t from_row,
                                       size_t rows, size_t cols) {
    vec v[LANES], zipped[LANES];
    GW_UNROLL
    for (size_t i = 0; i < LANES; i++)
        v[i] = i < rows ? load_lanes(from + i * from_row, cols) : vec_splat(0);
    GW_UNROLL
    for (size_t round = LANES; round > 1; round /= 2) {
        GW_UNROLL
        for (size_t i = 0; i < LANES; i++)
            zipped[i] = vec_zip(v[i / 2], v[i / 2 + LANES / 2], (int)(i % 2));
        GW_UNROLL
        for (size_t i = 0; i < LANES; i++) v[i] = zipped[i];
    }
    GW_UNROLL
    for (size_t i = 0; i < LANES; i++)
        if (i < cols) vec_store(to + i * to_row, v[i]);
}

/* `to` has room for its rows in whole vectors. */
static void transpose_into(real *to, size_t to_row, const real *from, size_t from_row, size_t rows,
                           size_t cols) {
    for (size_t r = 0; r < rows; r += LANES) {
        for (size_t c = 0; c < cols; c += LANES) {
            real *target = to + c * to_row + r;
            const real *source = from + r * from_row + c;
            if (r + LANES <= rows && c + LANES <= cols)
                transpose_square(target, to_row, source, from_row, LANES, LANES);
            else
                transpose_square(target, to_row, source, from_row, rows - r,
                                 gw_smaller(cols - c, LANES));
        }
    }
}
