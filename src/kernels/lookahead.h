/* Included per type and instruction set: what a product's tiles fetch into the cache while they
 * compute. That is the rows that they will finish with: weights, and an optimizer's state. */

/* `rows` pieces of GW_STRIP_BYTES, `stride` bytes apart. */
typedef struct {
    const char *at;
    size_t stride, rows, rows_a_tile;
} fetched_array;

typedef struct {
    fetched_array arrays[6];
    size_t count;
    const char *pieces[128];
} lookahead;

static void look_ahead(lookahead *ahead, const real *at, size_t stride, size_t rows,
                       size_t rows_a_tile) {
    for (size_t i = 0; i < ahead->count; i++)
        if (ahead->arrays[i].at == (const char *)at) return;
    if (ahead->count < GW_LENGTH(ahead->arrays))
        ahead->arrays[ahead->count++] =
            (fetched_array){(const char *)at, stride * sizeof(real), rows, rows_a_tile};
}

/* Lists the next tile's pieces, and counts them. */
static size_t next_fetches(lookahead *ahead, size_t most) {
    size_t count = 0;
    most = gw_smaller(most, GW_LENGTH(ahead->pieces));
    for (fetched_array *array = ahead->arrays; array < ahead->arrays + ahead->count; array++) {
        const size_t rows = gw_smaller(array->rows, array->rows_a_tile),
                     listed = gw_smaller(rows, most - count);
        for (size_t r = 0; r < listed; r++) ahead->pieces[count++] = array->at + r * array->stride;
        array->rows -= rows;
        array->at += rows * array->stride;
    }
    return count;
}

static void plan_lookahead(lookahead *ahead, const matrix_product *p, size_t row, size_t rows,
                           size_t col, size_t cols) {
    ahead->count = 0;
    if (rows < TILE_ROWS || cols < STRIP || (p->then && p->n == STRIP) ||
        p->m * p->n * sizeof(real) * (p->then ? p->then->n_inputs : 1) < GW_CACHED_BYTES)
        return;
    const size_t across = STRIP / TILE_COLS, rows_a_tile = (TILE_ROWS + across - 1) / across,
                 first = row * p->n + col;
    if (p->addend_row) look_ahead(ahead, p->addend + first, p->n, rows, rows_a_tile);
    if (!p->then) look_ahead(ahead, p->c + first, p->n, rows, rows_a_tile);
    for (size_t v = 1; p->then && v < p->then->n_inputs + p->then->n_outputs; v++)
        if (p->then->views[v].strides[1] == p->n)
            look_ahead(ahead, home_of_block(p->then, &p->then->views[v], p->at) + first, p->n, rows,
                       rows_a_tile);
}
