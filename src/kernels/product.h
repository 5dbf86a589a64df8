/* Included per type and instruction set: cuts a matrix product into strips of columns, and
 * those into tiles. A tile runs over the whole of k, so each element of c is written once. */

typedef struct {
    gw_product product;
    const gw_workers *workers;
    size_t strips_a_task, runs, bands; /* tasks go through one band of rows after another */
} product_job;

/* `rows` rows of a strip, from where `strip` points. Meanwhile the next strip is packed: one
 * tile fetches some of it, which is then copied from the cache. */
static void multiply_rows(const tile *strip, size_t rows, lookahead *ahead, packing *next) {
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
            const size_t room =
                gw_smaller(t.k / FETCH_LINES, GW_LENGTH(ahead->pieces)) - t.n_fetches;
            const size_t to_pack = pieces_to_pack(next, ahead->pieces + t.n_fetches, room);
            t.n_fetches += to_pack;
            run_tile(&t, count);
            if (to_pack) pack_rows(next, to_pack);
        }
    }
}

/* Rows `row` up to `end` of the strip at `col`. `packed` is NULL if b is read in place. */
static void multiply_strip(const gw_product *p, size_t row, size_t end, size_t col,
                           const packing *packed, packing *next, real *staged) {
    /* A map that is one run of memory takes whole rows, and wastes no lanes on narrow ones. */
    const bool flat = p->then && p->m > 1 && p->then->dims[2] == 1;
    const size_t most_staged = flat ? STRIP / p->n * GW_STAGED_ROWS : GW_STAGED_ROWS;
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
    if (packed) t.b = packed->to, t.b_row = packed_row(packed), t.b_col = 1;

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
            multiply_rows(&t, rows, &ahead, next);
        if (flat)
            map_rectangle(p->then, &(map_region){{0, 0}, 0, 1, row * p->n, rows * p->n, staged, 0},
                          map_scratch);
        else if (p->then)
            map_rectangle(p->then, &(map_region){{0, 0}, row, rows, col, t.cols, staged, STRIP},
                          map_scratch);
    }
}

static void multiply_band(const void *argument, size_t task, size_t thread) {
    const product_job *job = argument;
    const gw_product *p = &job->product;
    size_t run = task, row = 0, end = p->m;
    if (job->bands > 1) {
        const size_t band = gw_round_up((p->m + job->bands - 1) / job->bands, TILE_ROWS);
        run = task % job->runs;
        row = task / job->runs * band;
        end = gw_smaller(row + band, p->m);
        if (row >= end) return;
    }
    const size_t first = run * job->strips_a_task * STRIP,
                 last = gw_smaller(first + job->strips_a_task * STRIP, p->n);
    real *staged = (real *)gw_scratch_of(job->workers, thread);
    real *room = staged + GW_STAGED_ROWS * STRIP +
                 (p->then ? gw_map_scratch_bytes(p->then) / sizeof(real) : 0);
    const bool packs = should_pack_b(p, end - row);
    packing next = packs ? packing_of(p, first, room) : (packing){0};
    for (size_t col = first; col < last; col += STRIP) {
        if (packs) pack_rows(&next, p->k);
        const packing packed = next;
        if (packs && col + STRIP < last)
            next = packing_of(p, col + STRIP, packed.to == room ? room + p->k * STRIP : room);
        multiply_strip(p, row, end, col, packs ? &packed : NULL, &next, staged);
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
    product_job job = {*product, workers, 1, strips, 1};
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
    /* Long strips go in runs, so that each is packed beside the work on the one before. */
    if (p->k >= 8 * STRIP && p->m > 20 * TILE_ROWS) {
        const size_t tasks = pool ? 2 * gw_pool_threads(pool) : 1;
        job.strips_a_task = strips % tasks == 0 ? strips / tasks : 1;
        job.runs = strips / job.strips_a_task;
    }
    gw_pool_run(pool, job.runs * job.bands, multiply_band, &job);
}
