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

/* A copy under way. The zero value has nothing left to do. */
typedef struct {
    const real *from;
    real *to;
    size_t row, col, cols, done, k;
} packing;

static packing packing_of(const matrix_product *p, size_t col, real *to) {
    return (packing){p->b.data + col * p->b.col,    to, p->b.row, p->b.col,
                     gw_smaller(p->n - col, STRIP), 0,  p->k};
}

static size_t packed_row(const packing *pack) { return gw_round_up(pack->cols, LANES); }

/* Copies up to `count` more of the strip's k rows. */
static void pack_rows(packing *pack, size_t count) {
    const size_t rows = gw_smaller(count, pack->k - pack->done), width = packed_row(pack),
                 cols = pack->cols, stride = pack->row;
    const real *from = pack->from + pack->done * stride;
    real *to = pack->to + pack->done * width;
    pack->done += rows;
    if (pack->col != 1) {
        transpose_into(to, width, from, pack->col, cols, rows);
        return;
    }
    for (size_t p = 0; p < rows; p++)
        for (size_t i = 0; i < cols; i += LANES)
            vec_store(to + p * width + i,
                      load_lanes(from + p * stride + i, gw_smaller(cols - i, LANES)));
}

/* Lists the pieces that the next STRIP rows come from, if a tile can fetch that many. */
static size_t pieces_to_pack(const packing *pack, const char **pieces, size_t room) {
    if (room < STRIP || pack->done + STRIP > pack->k || pack->cols < STRIP) return 0;
    const real *from = pack->from + pack->done * pack->row;
    for (size_t i = 0; i < STRIP; i++)
        pieces[i] = (const char *)(from + i * gw_larger(pack->row, pack->col));
    return STRIP;
}
