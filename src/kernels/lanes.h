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

/* Reads `rows` rows of `read` lanes, with zeros for the rest; writes `cols` rows of `written`. */
GW_ALWAYS_INLINE void transpose_square(real *to, size_t to_row, const real *from, size_t from_row,
                                       size_t rows, size_t read, size_t cols, size_t written) {
    vec v[LANES];
    GW_UNROLL
    for (size_t i = 0; i < LANES; i++)
        v[i] = i < rows ? load_lanes(from + i * from_row, read) : vec_splat(0);
    vec_transpose(v);
    GW_UNROLL
    for (size_t i = 0; i < LANES; i++)
        if (i < cols) store_lanes(to + i * to_row, written, v[i]);
}

/* `to` has room for its rows in whole vectors. */
static void transpose_into(real *to, size_t to_row, const real *from, size_t from_row, size_t rows,
                           size_t cols) {
    for (size_t r = 0; r < rows; r += LANES) {
        for (size_t c = 0; c < cols; c += LANES) {
            real *target = to + c * to_row + r;
            const real *source = from + r * from_row + c;
            const size_t width = gw_smaller(cols - c, LANES);
            if (r + LANES <= rows && width == LANES)
                transpose_square(target, to_row, source, from_row, LANES, LANES, LANES, LANES);
            else
                transpose_square(target, to_row, source, from_row, rows - r, width, width, LANES);
        }
    }
}
