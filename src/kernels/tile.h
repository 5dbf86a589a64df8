/* Included per type and instruction set: the pieces of a matrix product that stay in registers. */

#define STRIP ((size_t)GW_STRIP_BYTES / sizeof(real))
#define TILE_COLS (TILE_VECS * LANES)
/* Half as wide a tile has registers for more rows, and needs them to keep the units busy. */
#define NARROW_TILE_ROWS 8

/* One of the two strides is 1. */
typedef struct {
    const real *data;
    size_t row, col;
} matrix_factor;

/* One product of a stack: c = scale · a·b + addend, where a is (m,k) and b is (k,n). */
typedef struct {
    size_t m, n, k;
    matrix_factor a, b;
    real *c;
    real scale;
    const real *addend; /* or NULL */
    size_t addend_row;
    const real *revise_k, *revise_n;
    const gw_loop *then; /* if set, takes the result while it is hot, in place of c */
    const size_t *at;    /* the place in the stack, from axis 2 on */
} matrix_product;

/* The arrays that an epilogue will stream, from the same corner as the rows being multiplied. Their
 * rows are too short for the processor to foresee, so each tile asks for its own share. */
#define MOST_STREAMS 8
typedef struct {
    size_t count;
    const real *at[MOST_STREAMS];
    size_t row[MOST_STREAMS];
} epilogue_streams;

/* c = scale · a·b + addend, for at most TILE_VECS vectors of columns. */
typedef struct {
    const real *a, *b, *addend, *revise_k, *revise_n;
    real *c;
    size_t a_row, a_col, b_row, b_col, addend_row, c_row;
    size_t k, cols;
    real scale;
    const epilogue_streams *streams; /* or NULL */
} tile;

GW_ALWAYS_INLINE vec finished_sum(const tile *t, size_t row, size_t col, size_t width, vec sum) {
    const vec scale = vec_splat(t->scale);
    return t->addend ? vec_fma(sum, scale, load_lanes(t->addend + row * t->addend_row + col, width))
                     : sum * scale;
}

GW_ALWAYS_INLINE size_t width_of_vector(size_t v, size_t vecs, size_t last_width) {
    return v + 1 == vecs ? last_width : LANES;
}

GW_ALWAYS_INLINE void finish_tile(const tile *t, vec (*sums)[TILE_VECS], size_t rows, size_t vecs,
                                  size_t last_width) {
    /* All loads come first: one that overlaps a masked store must wait for it to finish. */
    GW_UNROLL
    for (size_t i = 0; i < rows * vecs; i++)
        sums[i / vecs][i % vecs] =
            finished_sum(t, i / vecs, i % vecs * LANES, width_of_vector(i % vecs, vecs, last_width),
                         sums[i / vecs][i % vecs]);
    real *const c = t->c;
    const size_t c_row = t->c_row;
    GW_UNROLL
    for (size_t i = 0; i < rows * vecs; i++)
        store_lanes(c + i / vecs * c_row + i % vecs * LANES,
                    width_of_vector(i % vecs, vecs, last_width), sums[i / vecs][i % vecs]);
}

/* sums[r] += a[r] · one row of b */
GW_ALWAYS_INLINE void add_term(vec (*sums)[TILE_VECS], const real *a, size_t a_row, const real *b,
                               size_t rows, size_t vecs, size_t last_width) {
    vec row_of_b[TILE_VECS];
    GW_UNROLL
    for (size_t v = 0; v < vecs; v++)
        row_of_b[v] = load_lanes(b + v * LANES, width_of_vector(v, vecs, last_width));
    GW_UNROLL
    for (size_t r = 0; r < rows; r++) {
        const vec factor = vec_splat(a[r * a_row]);
        GW_UNROLL
        for (size_t v = 0; v < vecs; v++) sums[r][v] = vec_fma(factor, row_of_b[v], sums[r][v]);
    }
}

GW_ALWAYS_INLINE void multiply_tile(const tile *t, size_t rows, size_t vecs, size_t last_width) {
    const size_t a_row = t->a_row, a_col = t->a_col, b_row = t->b_row;
    const real *a = t->a, *b = t->b;
    size_t k = t->k;
    vec sums[NARROW_TILE_ROWS][TILE_VECS];
    GW_UNROLL
    for (size_t i = 0; i < rows * vecs; i++) sums[i / vecs][i % vecs] = vec_splat(0);
    _Pragma("GCC unroll 4") for (; k > 0; k--, a += a_col, b += b_row)
        add_term(sums, a, a_row, b, rows, vecs, last_width);
    finish_tile(t, sums, rows, vecs, last_width);
}

#if TILE_VECS == 4
#define EACH_WIDTH(X, form) X(form, 1) X(form, 2) X(form, 3) X(form, 4)
#define EACH_NARROW_TILE(X) X(8, 1) X(8, 2)
#else
#define EACH_WIDTH(X, form) X(form, 1) X(form, 2)
#define EACH_NARROW_TILE(X) X(8, 1)
#endif
#define EACH_TILE(X)                                                                               \
    EACH_WIDTH(X, 1)                                                                               \
    EACH_WIDTH(X, 2)                                                                               \
    EACH_WIDTH(X, 3) EACH_WIDTH(X, 4) EACH_WIDTH(X, 5) EACH_WIDTH(X, 6) EACH_NARROW_TILE(X)

#define X(rows, vecs)                                                                              \
    static void full_##rows##_by_##vecs(const tile *t) { multiply_tile(t, rows, vecs, LANES); }    \
    static void ragged_##rows##_by_##vecs(const tile *t) {                                         \
        multiply_tile(t, rows, vecs, t->cols % LANES);                                             \
    }
EACH_TILE(X)
#undef X

static void (*const tile_functions[TILE_VECS][NARROW_TILE_ROWS][2])(const tile *) = {
#define X(rows, vecs) [(vecs)-1][(rows)-1] = {full_##rows##_by_##vecs, ragged_##rows##_by_##vecs},
    EACH_TILE(X)
#undef X
};

static void run_tile(const tile *t, size_t rows) {
    tile_functions[(t->cols - 1) / LANES][rows - 1][t->cols % LANES != 0](t);
}
