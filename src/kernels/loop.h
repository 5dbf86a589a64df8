/* Included per type and instruction set: cuts a loop into blocks, and shares them among threads.
 * The blocks that reduce into one tile of totals come one after another. */

typedef struct {
    const gw_loop *loop;
    const gw_workers *workers;
    size_t cols, rows;         /* of a full block */
    size_t order[GW_MAX_RANK]; /* of the axes, the reduced ones first */
    size_t tiles, run;         /* a tile has `run` blocks */
    size_t tasks, parts;       /* a run is cut into parts if tiles are few */
} loop_job;

GW_ALWAYS_INLINE size_t block_room(const gw_loop *loop) {
    return gw_block_bytes(loop->n_slots) / sizeof(real);
}

/* Staging may write a little past the end of a flat block. */
GW_ALWAYS_INLINE size_t rows_that_fit(size_t room, size_t cols) {
    return gw_larger(
        (room - (is_narrow(cols) ? LANES : 0)) / gw_round_up(cols, is_narrow(cols) ? 1 : LANES), 1);
}

static void choose_block(loop_job *job) {
    const gw_loop *loop = job->loop;
    const size_t room = block_room(loop);
    const bool across_cols = gw_is_reduced(loop, 0), across_rows = gw_is_reduced(loop, 1);
    bool in_place = loop->n_code == 0, transposes = false;
    for (size_t v = 0; v < loop->n_inputs + loop->n_outputs; v++) {
        in_place &= loop->views[v].strides[0] == 1;
        transposes |= loop->views[v].strides[0] > 1 && loop->views[v].strides[1] == 1;
    }
    job->cols =
        gw_smaller(loop->dims[0],
                   transposes && room > LANES * LANES ? room / LANES / 2 / LANES * LANES : room);
    job->cols = gw_larger(job->cols, gw_smaller(loop->dims[0], LANES));
    job->rows = rows_that_fit(room, job->cols);
    /* A reduction of an array as it lies needs no room but for its totals. */
    if (in_place && loop->dims[0] >= 2 * LANES && (across_cols || across_rows)) {
        job->cols = gw_smaller(loop->dims[0], across_cols ? 512 * LANES : room);
        job->rows = gw_smaller(room, 32);
    }
    if (loop->n_reductions && !across_cols && !across_rows)
        job->rows = gw_smaller(job->rows, room / gw_round_up(job->cols, LANES));
    if (job->rows > LANES) job->rows -= job->rows % LANES;
}

GW_ALWAYS_INLINE size_t block_step(const loop_job *job, size_t axis) {
    return axis == 0 ? job->cols : axis == 1 ? job->rows : 1;
}

GW_ALWAYS_INLINE size_t blocks_along(const loop_job *job, size_t axis) {
    const size_t step = block_step(job, axis), length = job->loop->dims[axis];
    return step >= length ? 1 : gw_divide_up(length, step);
}

GW_ALWAYS_INLINE void measure_block(const loop_job *job, loop_block *block) {
    block->cols = gw_smaller(job->loop->dims[0] - block->at[0], job->cols);
    block->rows = gw_smaller(job->loop->dims[1] - block->at[1], job->rows);
    block->flat = is_narrow(block->cols);
}

static loop_block block_number(const loop_job *job, size_t number) {
    loop_block block = {.first_input = NULL};
    for (size_t i = 0; number > 0; i++) {
        const size_t axis = job->order[i], count = blocks_along(job, axis);
        block.at[axis] = number % count * block_step(job, axis);
        number /= count;
    }
    measure_block(job, &block);
    return block;
}

GW_ALWAYS_INLINE void next_block(const loop_job *job, loop_block *block) {
    for (size_t i = 0; i < job->loop->rank; i++) {
        const size_t axis = job->order[i];
        if ((block->at[axis] += block_step(job, axis)) < job->loop->dims[axis]) break;
        block->at[axis] = 0;
    }
    measure_block(job, block);
}

static reduction_tile tile_of_block(const gw_loop *loop, const loop_block *block) {
    reduction_tile tile = {.across_cols = gw_is_reduced(loop, 0),
                           .across_rows = gw_is_reduced(loop, 1)};
    const size_t rows = tile.across_rows ? 1 : block->rows;
    tile.rows = tile.across_cols ? 1 : rows;
    tile.cols = tile.across_cols ? rows : block->cols;
    tile.row = gw_round_up(tile.cols, LANES);
    return tile;
}

GW_ALWAYS_INLINE real *totals_of(const gw_loop *loop, char *scratch, size_t reduction,
                                 size_t level) {
    return scratch_block(loop, scratch, loop->n_slots + reduction * GW_REDUCTION_LEVELS + level);
}

/* Runs `count` blocks of one tile. Each level of totals takes a few from the level below, as the
 * digits of a counter do, which keeps the rounding error of a long sum small. Returns the level
 * that ends up with all. */
static size_t reduce_run(const loop_job *job, loop_block *block, size_t count,
                         const reduction_tile *tile, char *scratch) {
    const gw_loop *loop = job->loop;
    size_t terms[GW_REDUCTION_LEVELS] = {0}, level = 0;
    for (size_t left = count; left-- > 0; next_block(job, block)) {
        run_block(loop, block, scratch);
        for (size_t f = 0; f < loop->n_reductions; f++)
            reduce_slot(loop->reductions[f].primitive,
                        (block_slot *)scratch + loop->reductions[f].slot, block->rows, block->cols,
                        tile, totals_of(loop, scratch, f, 0), !terms[0]);
        terms[0]++;
        for (level = 0; level + 1 < GW_REDUCTION_LEVELS &&
                        (left ? terms[level] == GW_REDUCTION_TERMS : count > GW_REDUCTION_TERMS);
             level++) {
            for (size_t f = 0; f < loop->n_reductions; f++)
                reduce_totals(loop->reductions[f].primitive, tile,
                              totals_of(loop, scratch, f, level + 1),
                              totals_of(loop, scratch, f, level), !terms[level + 1]);
            terms[level] = 0;
            terms[level + 1]++;
        }
    }
    return level;
}

static void write_totals(const gw_loop *loop, size_t reduction, const size_t *at,
                         const reduction_tile *tile, real *totals, char *scratch) {
    const gw_view *view = &loop->views[loop->n_inputs + loop->n_outputs + reduction];
    const size_t strides[] = {view->strides[tile->across_cols], view->strides[1]};
    real *home = home_of_block(loop, view, at);
    if (loop->continues) {
        real *earlier = scratch_block(loop, scratch, 0);
        stage_rows(earlier, tile->row, home, strides, tile->rows, tile->cols);
        reduce_totals(loop->reductions[reduction].primitive, tile, totals, earlier, false);
    }
    unstage_rows(home, strides, totals, tile->row, tile->rows, tile->cols);
}

GW_ALWAYS_INLINE real *totals_of_part(const loop_job *job, size_t task, size_t reduction) {
    return (real *)job->workers->shared +
           (task * job->loop->n_reductions + reduction) * block_room(job->loop);
}

static void run_loop_task(const void *argument, size_t task, size_t thread) {
    const loop_job *job = argument;
    const gw_loop *loop = job->loop;
    char *scratch = gw_scratch_of(job->workers, thread);
    size_t first = 0, count = job->run, tiles = job->tiles;
    if (job->parts > 1) {
        const size_t part = task % job->parts, skipped = job->run * part / job->parts;
        first = task / job->parts * job->run + skipped;
        count = job->run * (part + 1) / job->parts - skipped, tiles = 1;
    } else if (job->tasks > 1) {
        const size_t skipped = job->tiles * task / job->tasks;
        first = skipped * job->run, tiles = job->tiles * (task + 1) / job->tasks - skipped;
    }
    loop_block block = block_number(job, first);
    for (; tiles > 0 && !loop->n_reductions; tiles--, next_block(job, &block))
        run_block(loop, &block, scratch);
    for (; tiles > 0; tiles--) {
        const loop_block start = block;
        const reduction_tile tile = tile_of_block(loop, &start);
        const size_t level = reduce_run(job, &block, count, &tile, scratch);
        for (size_t f = 0; f < loop->n_reductions; f++) {
            real *totals = totals_of(loop, scratch, f, level);
            if (job->parts > 1)
                reduce_totals(loop->reductions[f].primitive, &tile, totals_of_part(job, task, f),
                              totals, true);
            else
                write_totals(loop, f, start.at, &tile, totals, scratch);
        }
    }
}

static void join_parts(const loop_job *job) {
    const gw_loop *loop = job->loop;
    for (size_t task = 0; task < job->tasks; task += job->parts) {
        const loop_block start = block_number(job, task / job->parts * job->run);
        const reduction_tile tile = tile_of_block(loop, &start);
        for (size_t f = 0; f < loop->n_reductions; f++) {
            real *totals = totals_of_part(job, task, f);
            for (size_t part = 1; part < job->parts; part++)
                reduce_totals(loop->reductions[f].primitive, &tile, totals,
                              totals_of_part(job, task + part, f), false);
            write_totals(loop, f, start.at, &tile, totals, gw_scratch_of(job->workers, 0));
        }
    }
}

static void run_blocks(const gw_loop *loop, const gw_workers *workers) {
    loop_job job = {loop, workers, .tiles = 1, .run = 1, .tasks = 1, .parts = 1};
    choose_block(&job);
    size_t placed = 0;
    for (int reduced = 1; reduced >= 0; reduced--) {
        for (size_t axis = 0; axis < loop->rank; axis++) {
            if (gw_is_reduced(loop, axis) != reduced) continue;
            job.order[placed++] = axis;
            *(reduced ? &job.run : &job.tiles) *= blocks_along(&job, axis);
        }
    }
    if (job.tiles * job.run > 1 && gw_loop_wants_threads(loop)) {
        /* The parts of a reduction do not depend on the threads, and so neither do its bits. */
        if (job.tiles <= GW_REDUCTION_PARTS / 2)
            job.parts = gw_smaller(GW_REDUCTION_PARTS / job.tiles, job.run);
        if (job.parts > 1 || workers->pool)
            job.tasks = job.parts > 1 ? job.tiles * job.parts
                                      : gw_smaller(job.tiles, 4 * gw_pool_threads(workers->pool));
    }
    gw_pool_run(workers->pool, job.tasks, run_loop_task, &job);
    if (job.parts > 1) join_parts(&job);
}

static void run_loop(const gw_loop *loop, const gw_workers *workers) {
    const size_t cols = loop->dims[0];
    if (loop->n_reductions || loop->dims[1] > 1 || cols > block_room(loop)) {
        run_blocks(loop, workers);
        return;
    }
    loop_block block;
    block.at[0] = block.at[1] = 0, block.cols = cols, block.rows = 1;
    block.first_input = NULL, block.flat = cols < LANES;
    run_block(loop, &block, workers->each);
}

/* Runs the body on a rectangle that is no wider than a block, with input 0 given. */
static void run_rectangle(const gw_loop *loop, loop_block block, char *scratch) {
    bool end_to_end = block.first_input_row == block.cols;
    for (size_t v = 1; end_to_end && v < loop->n_inputs + loop->n_outputs; v++)
        end_to_end = loop->views[v].strides[1] == loop->views[v].strides[0] * block.cols;
    block.flat = end_to_end || is_narrow(block.cols);
    const size_t most = block.rows == 1 ? 1 : rows_that_fit(block_room(loop), block.cols);
    for (size_t left = block.rows; left > 0; left -= block.rows) {
        block.rows = gw_smaller(left, most);
        run_block(loop, &block, scratch);
        block.at[1] += block.rows;
        block.first_input += block.rows * block.first_input_row;
    }
}
