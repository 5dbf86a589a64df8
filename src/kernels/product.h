/* Included per type and instruction set: cuts a matrix product into strips of columns, and
 * those into tiles. A tile runs over the whole of k, so each element of c is written once. */

typedef struct {
    matrix_product product;
    const gw_workers *workers;
    size_t strips, bands; /* tasks go through one band of rows after another */
} product_job;

static void find_streams(epilogue_streams *streams, const gw_loop *loop, const size_t *at) {
    streams->count = 0;
    for (size_t v = 1; v < loop->n_inputs + loop->n_outputs && streams->count < MOST_STREAMS; v++) {
        const gw_view *view = &loop->views[v];
        const real *home = home_of_block(loop, view, at);
        bool is_new = view->strides[0] == 1 && view->strides[1] != 0;
        for (size_t i = 0; i < streams->count; i++) is_new &= streams->at[i] != home;
        if (is_new)
            streams->at[streams->count] = home, streams->row[streams->count++] = view->strides[1];
    }
}

GW_ALWAYS_INLINE void prefetch_streams(const epilogue_streams *streams, size_t row, size_t rows,
                                       size_t col) {
    for (size_t i = 0; i < streams->count; i++) {
        const char *line = (const char *)(streams->at[i] + row * streams->row[i] + col);
        for (size_t r = 0; r < rows; r++, line += streams->row[i] * sizeof(real))
            for (size_t byte = 0; byte < TILE_COLS * sizeof(real); byte += GW_ALIGNMENT)
                __builtin_prefetch(line + byte, 0, 2);
    }
}

/* `rows` rows of a strip, from where `strip` points. */
static void multiply_rows(const tile *strip, size_t rows) {
    tile t = *strip;
    real panel[GW_PRODUCT_RUN * NARROW_TILE_ROWS];
    const bool packs_a = should_pack_panels(strip, rows);
    for (size_t row = 0, count; row < rows; row += count) {
        /* Two middling tiles beat a full one and a sliver. */
        const size_t left = rows - row;
        count = left <= TILE_ROWS ? left : left < TILE_ROWS + 3 ? left / 2 : TILE_ROWS;
        if (2 * strip->cols <= TILE_COLS &&
            (left == NARROW_TILE_ROWS || left > NARROW_TILE_ROWS + 2))
            count = NARROW_TILE_ROWS;

        t.a = strip->a + row * t.a_row, t.a_col = strip->a_col;
        if (packs_a) pack_panel(&t, left, panel);
        for (size_t col = 0; col < strip->cols; col += TILE_COLS) {
            t.cols = gw_smaller(strip->cols - col, TILE_COLS);
            t.b = strip->b + col;
            t.c = strip->c + row * t.c_row + col;
            if (t.addend) t.addend = strip->addend + row * t.addend_row + col;
            if (t.streams) prefetch_streams(t.streams, row, count, col);
            run_tile(&t, count);
        }
    }
}

GW_ALWAYS_INLINE size_t strip_width(const matrix_product *p) {
    return p->m == 1 && p->b.col == 1 ? LONE_ROW_STRIP : STRIP;
}

GW_ALWAYS_INLINE bool has_long_k(const matrix_product *p) {
    return p->m > TILE_ROWS && p->k >= (size_t)4 * GW_PRODUCT_RUN;
}

/* Rows that wait for an epilogue take a long k a run at a time too. */
static void multiply_rows_in_runs(tile t, size_t rows) {
    for (size_t left = t.k; left > 0; left -= t.k, t.addend = t.c, t.addend_row = t.c_row) {
        t.k = gw_smaller(left, GW_PRODUCT_RUN);
        multiply_rows(&t, rows);
        t.streams = NULL;
        if (left > t.k) t.a += t.k * t.a_col, t.b += t.k * t.b_row;
    }
}

/* Rows `row` up to `end` of the strip at `col`. */
static void multiply_strip(const matrix_product *p, size_t row, size_t end, size_t col,
                           real *staged) {
    const size_t staged_row = gw_smaller(p->n, strip_width(p)),
                 most_staged = p->m > GW_STAGED_ROWS ? STRIP / staged_row * GW_STAGED_ROWS : p->m;
    char *loop_scratch = (char *)(staged + GW_STAGED_ROWS * STRIP);
    tile t = {.b = p->b.data + col * p->b.col,
              .a_row = p->a.row,
              .a_col = p->a.col,
              .b_row = p->b.row,
              .b_col = p->b.col,
              .revise_k = p->revise_k,
              .revise_n = p->revise_k ? p->revise_n + col : NULL,
              .addend_row = p->addend_row,
              .c_row = p->then ? staged_row : p->n,
              .k = p->k,
              .cols = gw_smaller(p->n - col, strip_width(p)),
              .scale = p->scale};
    if (should_pack_b(p, end - row))
        pack_strip(&t, (real *)(loop_scratch + (p->then ? gw_loop_scratch_bytes(p->then) : 0)));
    epilogue_streams streams;
    if (p->then && p->m > 1 && p->m * p->n * sizeof(real) >= GW_STREAMED_BYTES)
        t.streams = &streams;
    for (size_t rows; row < end; row += rows) {
        rows = p->then ? gw_smaller(end - row, most_staged) : end - row;
        t.a = p->a.data + row * t.a_row;
        t.c = p->then ? staged : p->c + row * p->n + col;
        if (p->addend) t.addend = p->addend + row * t.addend_row + col;
        loop_block hot = {{col, row}, .rows = rows, .first_input_row = staged_row};
        for (size_t axis = 2; p->then && axis < p->then->rank; axis++) hot.at[axis] = p->at[axis];
        if (t.streams) find_streams(&streams, p->then, hot.at);
        if (p->m == 1)
            multiply_lone_row(&t);
        else if (has_long_k(p))
            multiply_rows_in_runs(t, rows);
        else
            multiply_rows(&t, rows);
        for (size_t done = 0; p->then && done < t.cols; done += STRIP) {
            hot.at[0] = col + done, hot.cols = gw_smaller(t.cols - done, STRIP),
            hot.first_input = staged + done;
            run_rectangle(p->then, hot, loop_scratch);
        }
    }
}

/* Over a long k, neither factor of a strip would stay in the cache from one tile to the next. So
 * c takes the terms a run at a time. */
static void multiply_strip_in_runs(const matrix_product *p, size_t row, size_t end, size_t col,
                                   real *staged) {
    matrix_product run = *p;
    for (size_t done = 0; done < p->k; done += run.k) {
        run.k = gw_smaller(p->k - done, GW_PRODUCT_RUN);
        run.a.data = p->a.data + done * p->a.col, run.b.data = p->b.data + done * p->b.row;
        multiply_strip(&run, row, end, col, staged);
        run.addend = p->c, run.addend_row = p->n;
    }
}

static void multiply_band(const void *argument, size_t task, size_t thread) {
    const product_job *job = argument;
    const matrix_product *p = &job->product;
    size_t strip = task, row = 0, end = p->m;
    if (job->bands > 1) {
        const size_t band = gw_round_up(gw_divide_up(p->m, job->bands), TILE_ROWS);
        strip = task % job->strips;
        row = task / job->strips * band;
        end = gw_smaller(row + band, p->m);
        if (row >= end) return;
    }
    (!p->then && has_long_k(p) ? multiply_strip_in_runs : multiply_strip)(
        p, row, end, strip * strip_width(p), (real *)gw_scratch_of(job->workers, thread));
}

/* A line more than k needs, so that rows do not all fall into the same cache sets. */
static size_t packed_a_row(const matrix_product *p) {
    return (gw_round_up(p->k * sizeof(real), GW_ALIGNMENT) + GW_ALIGNMENT) / sizeof(real);
}

static void pack_a_band(const void *argument, size_t task, size_t thread) {
    (void)thread;
    const product_job *job = argument;
    const matrix_product *p = &job->product;
    const size_t row = task * STRIP;
    transpose_into((real *)job->workers->shared + row * packed_a_row(p), packed_a_row(p),
                   p->a.data + row, p->a.col, p->k, gw_smaller(p->m - row, STRIP));
}

/* Within a stack that threads share, `alone` is the thread; otherwise it is SIZE_MAX. */
static void multiply_matrices(const matrix_product *product, const gw_workers *workers,
                              size_t alone) {
    const bool is_outer = product->k == 1 && !product->then && product->b.col == 1;
    if (is_outer && product->addend == product->c && product->addend_row && product->a.row == 1) {
        add_outer_product(product);
        return;
    }
    if (is_outer && !product->addend && product->m == 1) {
        scale_row(product);
        return;
    }
    const size_t strips = gw_divide_up(product->n, strip_width(product));
    product_job job = {*product, workers, strips, 1};
    matrix_product *p = &job.product;
    gw_pool *pool =
        workers->pool && gw_product_wants_threads(p->m * p->n, p->k) ? workers->pool : NULL;

    if (alone == SIZE_MAX && p->a.col != 1 && p->m > 1 && strips > 4 && p->k > 64) {
        gw_pool_run(pool, gw_divide_up(p->m, STRIP), pack_a_band, &job);
        p->a = (matrix_factor){(real *)workers->shared, packed_a_row(p), 1};
    }
    if (pool) {
        const size_t threads = gw_pool_threads(pool);
        /* Where several arrays stream past an epilogue, whole rows keep each core's prefetcher out
         * of the others' cache lines. */
        const bool streams = p->then && p->then->n_outputs > 1 && p->m > 4 * p->k;
        if (streams || (strips % threads != 0 && strips < 4 * threads))
            job.bands = gw_smaller(threads, p->m);
    }
    if (pool) gw_pool_run(pool, strips * job.bands, multiply_band, &job);
    for (size_t strip = 0; !pool && strip < strips; strip++)
        multiply_band(&job, strip, alone == SIZE_MAX ? 0 : alone);
}

GW_ALWAYS_INLINE void multiply_at(const gw_product *product, const size_t *at,
                                  const gw_workers *workers, size_t alone) {
    const gw_loop *loop = &product->loop;
    const gw_view *views = gw_product_views(product), *a = &views[product->swapped],
                  *b = &views[!product->swapped], *addend = &views[GW_ADDEND];
    const real *scale = views[GW_SCALE].data;
    const size_t n = loop->dims[0];
    const matrix_product p = {
        loop->dims[1],
        n,
        product->k,
        {home_of_block(loop, a, at), a->strides[1], product->k_strides[product->swapped]},
        {home_of_block(loop, b, at), product->k_strides[!product->swapped],
         n > 1 ? b->strides[0] : product->k},
        loop->n_code ? NULL : home_of_block(loop, loop->views, at),
        (scale ? *scale : 1) * (product->subtract ? -1.0F : 1.0F),
        addend->data ? home_of_block(loop, addend, at) : NULL,
        addend->strides[1],
        product->revise_k,
        product->revise_n,
        loop->n_code ? loop : NULL,
        at};
    multiply_matrices(&p, workers, alone);
}

typedef struct {
    const gw_product *product;
    const gw_workers *workers;
    size_t count, tasks;
} stack_job;

static void multiply_part_of_stack(const void *argument, size_t task, size_t thread) {
    const stack_job *job = argument;
    const gw_loop *loop = &job->product->loop;
    size_t at[GW_MAX_RANK] = {0};
    const size_t first = job->count * task / job->tasks;
    for (size_t axis = 2, rest = first; axis < loop->rank; rest /= loop->dims[axis++])
        at[axis] = rest % loop->dims[axis];
    for (size_t left = job->count * (task + 1) / job->tasks - first; left > 0; left--) {
        multiply_at(job->product, at, job->workers, job->tasks > 1 ? thread : SIZE_MAX);
        for (size_t axis = 2; axis < loop->rank && ++at[axis] == loop->dims[axis]; axis++)
            at[axis] = 0;
    }
}

static void run_product(const gw_product *product, const gw_workers *workers) {
    static const size_t origin[GW_MAX_RANK];
    if (product->loop.rank == 2) {
        multiply_at(product, origin, workers, SIZE_MAX);
        return;
    }
    const size_t each = product->loop.dims[0] * product->loop.dims[1],
                 all = gw_loop_points(&product->loop);
    stack_job job = {product, workers, all / each, 1};
    if (workers->pool && gw_product_wants_threads(all, product->k) &&
        !gw_product_wants_threads(each, product->k))
        job.tasks = gw_smaller(job.count, 4 * gw_pool_threads(workers->pool));
    gw_pool_run(workers->pool, job.tasks, multiply_part_of_stack, &job);
}
