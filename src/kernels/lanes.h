/* Included per type and instruction set: moves some lanes of vectors, and transposes. */

GW_ALWAYS_INLINE vec_bits lanes_below(size_t n) {
    return (vec_bits)(vec_lane_numbers() < (whole)n);
}

GW_ALWAYS_INLINE vec load_lanes(const real *from, size_t n) {
    return n == LANES ? vec_load(from) : vec_load_part(from, n);
}

GW_ALWAYS_INLINE void store_lanes(real *to, size_t n, vec v) {
    if (n == LANES)
        vec_store(to, v);
    else
        vec_store_part(to, n, v);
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
