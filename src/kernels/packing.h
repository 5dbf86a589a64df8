/* Included per type and instruction set: copies parts of a product's factors into one piece. */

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

/* A transposed a has a cache line for each term. At such a stride they crowd into a few cache sets,
 * and would be fetched again for each tile across the strip. */
GW_ALWAYS_INLINE bool should_pack_panels(const tile *strip, size_t rows) {
    return strip->a_row == 1 && strip->a_col * sizeof(real) % 256 == 0 && strip->k >= 32 &&
           strip->k <= GW_PRODUCT_RUN && strip->cols > 2 * TILE_COLS && rows >= NARROW_TILE_ROWS;
}

/* Copies a tile's part of a transposed a, and points the tile to the copy. The copy has a fixed
 * width, so near the last of the `left` rows it begins before the tile. */
GW_ALWAYS_INLINE void pack_panel(tile *t, size_t left, real *to) {
    const size_t before = NARROW_TILE_ROWS - gw_smaller(left, NARROW_TILE_ROWS), step = t->a_col;
    const real *from = t->a - before;
    for (size_t i = 0, k = t->k; i < k; i++, from += step) {
        memcpy(to + i * NARROW_TILE_ROWS, from, NARROW_TILE_ROWS * sizeof(real));
        __builtin_prefetch((const char *)from + GW_ALIGNMENT, 0, 2);
    }
    t->a = to + before, t->a_col = NARROW_TILE_ROWS;
}
