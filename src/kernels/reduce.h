/* Included per type and instruction set: reduces a block of a loop into its totals. */

/* The maximum and the minimum pass NaN on. */
GW_ALWAYS_INLINE vec reduce_pair(gw_primitive reduction, vec a, vec b) {
    const vec reduced = vec_apply(reduction, a, b, b);
    if (reduction == GW_DO_ADD || reduction == GW_DO_MUL) return reduced;
    return vec_select((vec_bits)(a != a), a, reduced); /* NOLINT(misc-redundant-expression) */
}

GW_ALWAYS_INLINE vec reduction_identity(gw_primitive reduction) {
    return vec_splat((real)gw_reduction_identity(reduction));
}

/* Lane i gets the reduction of the lanes of vectors[i]. Each round halves the vectors. */
GW_ALWAYS_INLINE vec reduce_each(gw_primitive reduction, vec vectors[LANES]) {
    GW_UNROLL
    for (size_t half = LANES / 2; half > 0; half /= 2) {
        GW_UNROLL
        for (size_t i = 0; i < half; i++)
            vectors[i] = reduce_pair(reduction, vec_zip(vectors[i], vectors[i + half], 0),
                                     vec_zip(vectors[i], vectors[i + half], 1));
    }
    return vectors[0];
}

/* Reduces `count` > 0 vectors of `width` lanes that lie `stride` apart. */
GW_ALWAYS_INLINE vec reduce_vectors(gw_primitive reduction, const real *from, size_t count,
                                    size_t stride, size_t width) {
    vec total = load_lanes(from, width);
    size_t i = 1;
    if (count >= 4) {
        vec ways[4] = {total};
        GW_UNROLL
        for (size_t w = 1; w < 4; w++) ways[w] = load_lanes(from + w * stride, width);
        for (i = 4; i + 4 <= count; i += 4) {
            GW_UNROLL
            for (size_t w = 0; w < 4; w++)
                ways[w] =
                    reduce_pair(reduction, ways[w], load_lanes(from + (i + w) * stride, width));
        }
        total = reduce_pair(reduction, reduce_pair(reduction, ways[0], ways[1]),
                            reduce_pair(reduction, ways[2], ways[3]));
    }
    for (; i < count; i++)
        total = reduce_pair(reduction, total, load_lanes(from + i * stride, width));
    return total;
}

/* A vector whose lanes reduce to the reduction of the row. */
GW_ALWAYS_INLINE vec reduce_row(gw_primitive reduction, const real *from, size_t along,
                                size_t cols) {
    const size_t rest = cols % LANES;
    vec total = reduction_identity(reduction);
    if (rest)
        total = vec_select(lanes_below(rest), vec_load_part(from + ((cols - rest) & along), rest),
                           total);
    if (cols < LANES) return total;
    const vec whole_vectors = reduce_vectors(reduction, from, cols / LANES, LANES & along, LANES);
    return rest ? reduce_pair(reduction, total, whole_vectors) : whole_vectors;
}

/* What is left of a block when its reduced axes are gone: `rows` rows, `row` apart. Where the
 * columns are reduced, the one row holds a total for each row of the block. */
typedef struct {
    size_t rows, cols, row;
    bool across_cols, across_rows;
} reduction_tile;

GW_ALWAYS_INLINE void reduce_into(gw_primitive reduction, real *totals, bool first, vec v) {
    vec_store(totals, first ? v : reduce_pair(reduction, vec_load(totals), v));
}

GW_ALWAYS_INLINE void reduce_block(gw_primitive reduction, block_slot from, size_t rows,
                                   size_t cols, const reduction_tile *tile, real *totals,
                                   bool first) {
    if (!tile->across_cols) {
        const size_t count = tile->across_rows ? rows : 1, rest = cols % LANES;
        for (size_t r = 0; r < tile->rows; r++, from.at += from.row, totals += tile->row) {
            size_t i = 0;
            for (; i + LANES <= cols; i += LANES)
                reduce_into(
                    reduction, totals + i, first,
                    reduce_vectors(reduction, from.at + (i & from.along), count, from.row, LANES));
            if (rest)
                reduce_into(
                    reduction, totals + i, first,
                    reduce_vectors(reduction, from.at + (i & from.along), count, from.row, rest));
        }
        return;
    }
    vec of_rows[LANES];
    for (size_t r = 0; r < rows; r += LANES) {
        const size_t count = gw_smaller(rows - r, LANES);
        for (size_t i = 0; i < count; i++, from.at += from.row)
            of_rows[i] = reduce_row(reduction, from.at, from.along, cols);
        for (size_t i = count; i < LANES; i++) of_rows[i] = reduction_identity(reduction);
        vec reduced = reduce_each(reduction, of_rows);
        GW_UNROLL
        for (size_t width = LANES; width > 1; width /= 2)
            if (tile->across_rows)
                reduced = reduce_pair(reduction, vec_zip(reduced, reduced, 0),
                                      vec_zip(reduced, reduced, 1));
        reduce_into(reduction, totals + (tile->across_rows ? 0 : r),
                    first && (r == 0 || !tile->across_rows), reduced);
    }
}

static void reduce_slot(gw_primitive reduction, const block_slot *from, size_t rows, size_t cols,
                        const reduction_tile *tile, real *totals, bool first) {
    switch (reduction) {
    case GW_DO_ADD: reduce_block(GW_DO_ADD, *from, rows, cols, tile, totals, first); break;
    case GW_DO_MUL: reduce_block(GW_DO_MUL, *from, rows, cols, tile, totals, first); break;
    case GW_DO_MAX: reduce_block(GW_DO_MAX, *from, rows, cols, tile, totals, first); break;
    default: reduce_block(GW_DO_MIN, *from, rows, cols, tile, totals, first);
    }
}

/* totals ← totals ∘ more, or just `more` if `first`. */
static void reduce_totals(gw_primitive reduction, const reduction_tile *tile, real *totals,
                          real *more, bool first) {
    reduce_slot(reduction, &(block_slot){more, tile->row, SIZE_MAX, NULL}, tile->rows, tile->cols,
                &(reduction_tile){tile->rows, tile->cols, tile->row, false, false}, totals, first);
}
