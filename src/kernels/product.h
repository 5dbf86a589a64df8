/* Included per type and instruction set: cuts a matrix product into strips of columns, and
 * those into tiles. A tile runs over the whole of k, so each element of c is written once. */

typedef struct {
    gw_product product;
    const gw_workers *workers;
    size_t strips, bands; /* tasks go through one band of rows after another */
} product_job;

/* A copy of b's strip in one piece pays when enough rows of a will stream past it. */
static bool should_pack_b(const gw_product *p, size_t rows) {
    if (p->m == 1) return false;
    if (p->b.col != 1) return true;
    const bool aligned = ((uintptr_t)p->b.data | p->b.row * sizeof(real)) % VEC_BYTES == 0;
    const bool crowds_cache = p->b.row * sizeof(real) % 2048 == 0;
    return rows > (size_t)(aligned && !crowds_cache ? 20 : 4) * TILE_ROWS && p->k > 8 &&
           (p->b.row > STRIP || !aligned);
}

static void pack_b(tile *t, real *packed) {
    const size_t width = gw_round_up(t->cols, LANES);
    if (t->b_col != 1) {
        transpose_into(packed, width, t->b, t->b_col, t->cols, t->k);
    } else {
        const size_t k = t->k, cols = t->cols, stride = t->b_row, ahead = 8;
        for (size_t p = 0; p < k; p++) {
            const real *row = t->b + p * stride;
            for (size_t i = 0; i < cols; i += LANES) {
                if (p + ahead < k) __builtin_prefetch(row + ahead * stride + i, 0, 2);
                vec_store(packed + p * width + i, load_lanes(row + i, gw_smaller(cols - i, LANES)));
            }
        }
    }
    t->b = packed, t->b_row = width, t->b_col = 1;
}

/* `rows` rows of a strip, from where `strip` points. */
static void multiply_rows(const tile *strip, size_t rows, lookahead *ahead) {
    tile t = *strip;
    t.fetches = ahead->pieces;
    for (size_t row = 0, count; row < rows; row += count) {
        /* Two middling tiles beat a full one and a sliver. */
        const size_t left = rows - row;
        count = left <= TILE_ROWS ? left : left < TILE_ROWS + 3 ? left / 2 : TILE_ROWS;
        if (2 * strip->cols <= TILE_COLS &&
            (left == NARROW_TILE_ROWS || left > NARROW_TILE_ROWS + 2))
            count = NARROW_TILE_ROWS;

        t.a = strip->a + row * t.a_row;
        for (size_t col = 0; col < strip->cols; col += TILE_COLS) {
            t.cols = gw_smaller(strip->cols - col, TILE_COLS);
            t.b = strip->b + col;
            t.c = strip->c + row * t.c_row + col;
            if (t.addend) t.addend = strip->addend + row * t.addend_row + col;
            t.n_fetches = ahead->count ? next_fetches(ahead, t.k / FETCH_LINES) : 0;
            run_tile(&t, count);
        }
    }
}

static void multiply_band(const void *argument, size_t task, size_t thread) {
    const product_job *job = argument;
    const gw_product *p = &job->product;
    size_t col = task * STRIP, row = 0, end = p->m;
    if (job->bands > 1) {
        const size_t band = gw_round_up((p->m + job->bands - 1) / job->bands, TILE_ROWS);
        col = task % job->strips * STRIP;
        row = task / job->strips * band;
        end = gw_smaller(row + band, p->m);
        if (row >= end) return;
    }
    /* A map that is one run of memory takes whole rows, and wastes no lanes on narrow ones. */
    const bool flat = p->then && p->m > 1 && p->then->dims[2] == 1;
    const size_t most_staged = flat ? STRIP / p->n * GW_STAGED_ROWS : GW_STAGED_ROWS;
    real *staged = (real *)gw_scratch_of(job->workers, thread);
    char *map_scratch = (char *)(staged + GW_STAGED_ROWS * STRIP);
    tile t = {.b = (const real *)p->b.data + col * p->b.col,
              .a_row = p->a.row,
              .a_col = p->a.col,
              .b_row = p->b.row,
              .b_col = p->b.col,
              .revise_k = p->revise_k,
              .revise_n = p->revise_k ? (const real *)p->revise_n + col : NULL,
              .addend_row = p->addend_row,
              .c_row = p->then && !flat ? STRIP : p->n,
              .k = p->k,
              .cols = gw_smaller(p->n - col, STRIP),
              .scale = scale_of(p)};
    if (should_pack_b(p, end - row))
        pack_b(&t, (real *)(map_scratch + (p->then ? gw_map_scratch_bytes(p->then) : 0)));

    lookahead ahead;
    plan_lookahead(&ahead, p, row, end - row, col, t.cols);
    for (size_t rows; row < end; row += rows) {
        rows = p->then ? gw_smaller(end - row, most_staged) : end - row;
        t.a = (const real *)p->a.data + row * t.a_row;
        t.c = p->then ? staged : (real *)p->c + row * p->n + col;
        if (p->addend) t.addend = (const real *)p->addend + row * t.addend_row + col;
        if (p->m == 1)
            multiply_lone_row(&t);
        else
            multiply_rows(&t, rows, &ahead);
        if (flat)
            map_rectangle(p->then, &(map_region){{0, 0}, 0, 1, row * p->n, rows * p->n, staged, 0},
                          map_scratch);
        else if (p->then)
            map_rectangle(p->then, &(map_region){{0, 0}, row, rows, col, t.cols, staged, STRIP},
                          map_scratch);
    }
}

/* A line more than k needs, so that rows do not all fall into the same cache sets. */
static size_t packed_a_row(const gw_product *p) {
    return (gw_round_up(p->k * sizeof(real), GW_ALIGNMENT) + GW_ALIGNMENT) / sizeof(real);
}

static void pack_a_band(const void *argument, size_t task, size_t thread) {
    (void)thread;
    const product_job *job = argument;
    const gw_product *p = &job->product;
    const size_t row = task * STRIP;
    transpose_into((real *)job->workers->shared + row * packed_a_row(p), packed_a_row(p),
                   (const real *)p->a.data + row, p->a.col, p->k, gw_smaller(p->m - row, STRIP));
}

static void run_product(const gw_product *product, const gw_workers *workers) {
    if (product->k == 1 && !product->then && product->addend == product->c && product->addend_row) {
        add_outer_product(product);
        return;
    }
    if (product->k == 1 && !product->then && !product->addend && product->m == 1) {
        scale_row(product);
        return;
    }
    const size_t strips = (product->n + STRIP - 1) / STRIP;
    product_job job = {*product, workers, strips, 1};
    gw_product *p = &job.product;
    gw_pool *pool = workers->pool && gw_product_wants_threads(p) ? workers->pool : NULL;

    if (p->a.col != 1 && p->m > 1 && strips > 4 && p->k > 64) {
        gw_pool_run(pool, (p->m + STRIP - 1) / STRIP, pack_a_band, &job);
        p->a = (gw_factor){workers->shared, packed_a_row(p), 1};
    }
    if (pool) {
        const size_t threads = gw_pool_threads(pool);
        /* Where several arrays stream past a map, whole rows keep each core's prefetcher out of
         * the others' cache lines. */
        const bool streams = p->then && p->then->n_outputs > 1 && p->m > 4 * p->k;
        if (streams || (strips % threads != 0 && strips < 4 * threads))
            job.bands = gw_smaller(threads, p->m);
    }
    gw_pool_run(pool, strips * job.bands, multiply_band, &job);
}
