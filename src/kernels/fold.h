/* Included per type and instruction set: folds a block of a loop into its totals. */

/* The maximum and the minimum pass NaN on. */
GW_ALWAYS_INLINE vec fold_pair(gw_primitive fold, vec a, vec b) {
    const vec folded = vec_apply(fold, a, b, b);
    if (fold == GW_DO_ADD || fold == GW_DO_MUL) return folded;
    return vec_select((vec_bits)(a != a), a, folded); /* NOLINT(misc-redundant-expression) */
}

GW_ALWAYS_INLINE vec fold_identity(gw_primitive fold) {
    return vec_splat((real)gw_fold_identity(fold));
}

/* Lane i gets the fold of the lanes of vectors[i]. Each round halves the vectors. */
GW_ALWAYS_INLINE vec fold_each(gw_primitive fold, vec vectors[LANES]) {
    GW_UNROLL
    for (size_t half = LANES / 2; half > 0; half /= 2) {
        GW_UNROLL
        for (size_t i = 0; i < half; i++)
            vectors[i] = fold_pair(fold, vec_zip(vectors[i], vectors[i + half], 0),
                                   vec_zip(vectors[i], vectors[i + half], 1));
    }
    return vectors[0];
}

/* Folds `count` > 0 vectors of `width` lanes that lie `stride` apart. */
GW_ALWAYS_INLINE vec fold_vectors(gw_primitive fold, const real *from, size_t count, size_t stride,
                                  size_t width) {
    vec total = load_lanes(from, width);
    size_t i = 1;
    if (count >= 4) {
        vec ways[4] = {total};
        GW_UNROLL
        for (size_t w = 1; w < 4; w++) ways[w] = load_lanes(from + w * stride, width);
        for (i = 4; i + 4 <= count; i += 4) {
            GW_UNROLL
            for (size_t w = 0; w < 4; w++)
                ways[w] = fold_pair(fold, ways[w], load_lanes(from + (i + w) * stride, width));
        }
        total =
            fold_pair(fold, fold_pair(fold, ways[0], ways[1]), fold_pair(fold, ways[2], ways[3]));
    }
    for (; i < count; i++) total = fold_pair(fold, total, load_lanes(from + i * stride, width));
    return total;
}

/* A vector whose lanes fold to the fold of the row. */
GW_ALWAYS_INLINE vec fold_row(gw_primitive fold, const real *from, size_t along, size_t cols) {
    const size_t rest = cols % LANES;
    vec total = fold_identity(fold);
    if (rest)
        total = vec_select(lanes_below(rest), vec_load_part(from + ((cols - rest) & along), rest),
                           total);
    if (cols < LANES) return total;
    const vec whole_vectors = fold_vectors(fold, from, cols / LANES, LANES & along, LANES);
    return rest ? fold_pair(fold, total, whole_vectors) : whole_vectors;
}

/* What is left of a block when its reduced axes are gone: `rows` rows, `row` apart. Where the
 * columns are reduced, the one row holds a total for each row of the block. */
typedef struct {
    size_t rows, cols, row;
    bool across_cols, across_rows;
} fold_tile;

GW_ALWAYS_INLINE void fold_into(gw_primitive fold, real *totals, bool first, vec v) {
    vec_store(totals, first ? v : fold_pair(fold, vec_load(totals), v));
}

GW_ALWAYS_INLINE void fold_block(gw_primitive fold, block_slot from, size_t rows, size_t cols,
                                 const fold_tile *tile, real *totals, bool first) {
    if (!tile->across_cols) {
        const size_t count = tile->across_rows ? rows : 1, rest = cols % LANES;
        for (size_t r = 0; r < tile->rows; r++, from.at += from.row, totals += tile->row) {
            size_t i = 0;
            for (; i + LANES <= cols; i += LANES)
                fold_into(fold, totals + i, first,
                          fold_vectors(fold, from.at + (i & from.along), count, from.row, LANES));
            if (rest)
                fold_into(fold, totals + i, first,
                          fold_vectors(fold, from.at + (i & from.along), count, from.row, rest));
        }
        return;
    }
    vec of_rows[LANES];
    for (size_t r = 0; r < rows; r += LANES) {
        const size_t count = gw_smaller(rows - r, LANES);
        for (size_t i = 0; i < count; i++, from.at += from.row)
            of_rows[i] = fold_row(fold, from.at, from.along, cols);
        for (size_t i = count; i < LANES; i++) of_rows[i] = fold_identity(fold);
        vec folded = fold_each(fold, of_rows);
        GW_UNROLL
        for (size_t width = LANES; width > 1; width /= 2)
            if (tile->across_rows)
                folded = fold_pair(fold, vec_zip(folded, folded, 0), vec_zip(folded, folded, 1));
        fold_into(fold, totals + (tile->across_rows ? 0 : r),
                  first && (r == 0 || !tile->across_rows), folded);
    }
}

static void fold_slot(gw_primitive fold, const block_slot *from, size_t rows, size_t cols,
                      const fold_tile *tile, real *totals, bool first) {
    switch (fold) {
    case GW_DO_ADD: fold_block(GW_DO_ADD, *from, rows, cols, tile, totals, first); break;
    case GW_DO_MUL: fold_block(GW_DO_MUL, *from, rows, cols, tile, totals, first); break;
    case GW_DO_MAX: fold_block(GW_DO_MAX, *from, rows, cols, tile, totals, first); break;
    default: fold_block(GW_DO_MIN, *from, rows, cols, tile, totals, first);
    }
}

/* totals ← totals ∘ more, or just `more` if `first`. */
static void fold_totals(gw_primitive fold, const fold_tile *tile, real *totals, real *more,
                        bool first) {
    fold_slot(fold, &(block_slot){more, tile->row, SIZE_MAX, NULL}, tile->rows, tile->cols,
              &(fold_tile){tile->rows, tile->cols, tile->row, false, false}, totals, first);
}
