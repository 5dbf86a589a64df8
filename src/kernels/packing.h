/* Included per type and instruction set: copies a strip of a product's b into one piece. */

/* A copy of b's strip in one piece pays when enough rows of a will stream past it. */
static bool should_pack_b(const matrix_product *p, size_t rows) {
    if (p->m == 1) return false;
    if (p->b.col != 1) return true;
    const bool aligned = ((uintptr_t)p->b.data | p->b.row * sizeof(real)) % VEC_BYTES == 0;
    const bool crowds_cache = p->b.row * sizeof(real) % 2048 == 0;
    return rows > (size_t)(aligned && !crowds_cache ? 20 : 4) * TILE_ROWS && p->k > 8 &&
           (p->b.row > STRIP || !aligned);
}

/* Copies the strip's b, and points the strip to the copy. */
static void pack_strip(tile *strip, real *to) {
    const size_t cols = strip->cols, width = gw_round_up(cols, LANES), stride = strip->b_row,
                 step = strip->b_col, k = strip->k;
    const real *from = strip->b;
    strip->b = to, strip->b_row = width, strip->b_col = 1;
    if (step != 1) {
        transpose_into(to, width, from, step, cols, k);
        return;
    }
    for (size_t row = 0; row < k; row++)
        memcpy(to + row * width, from + row * stride, cols * sizeof(real));
}
