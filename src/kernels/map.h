/* Included per type and instruction set: runs a map's code one block at a time, so that a whole
 * chain of ops works within the first-level cache. */

/* A slot's values for the current block: element (r, i) is at[r * row + (i & along)]. */
typedef struct {
    real *at;
    size_t row, along;
    real *home; /* the array that the block is in, or goes to */
} block_slot;
_Static_assert(sizeof(block_slot) <= GW_SLOT_RECORD_BYTES, "scratch memory is reserved by this");

/* A rectangle of the last two axes. */
typedef struct {
    size_t plane[2], row, rows, col, cols;
    real *first_input; /* if set, holds input 0 for the rectangle */
    size_t first_input_row;
} map_region;

/* Wide blocks go this many lanes at a time, so a repeated number fills as many. */
#define WIDE_STEP (4 * LANES)

GW_ALWAYS_INLINE void apply_in_steps(gw_primitive primitive, const gw_instruction *instruction,
                                     const block_slot *slots, size_t rows, size_t cols,
                                     size_t step) {
    block_slot out = slots[instruction->out], a = slots[instruction->in[0]];
    block_slot b = slots[instruction->in[1]], c = slots[instruction->in[2]];
    do {
        size_t i = 0;
        do {
            const real *x = a.at + (i & a.along), *y = b.at + (i & b.along),
                       *z = c.at + (i & c.along);
            GW_UNROLL
            for (size_t j = 0; j < step; j += LANES)
                vec_store(out.at + i + j,
                          vec_apply(primitive, vec_load(x + j), vec_load(y + j), vec_load(z + j)));
        } while ((i += step) < cols);
        out.at += out.row, a.at += a.row, b.at += b.row, c.at += c.row;
    } while (--rows);
}

GW_ALWAYS_INLINE void apply_to_block(gw_primitive primitive, const gw_instruction *instruction,
                                     const block_slot *slots, size_t rows, size_t cols) {
    if (primitive < GW_DO_EXP && cols % WIDE_STEP == 0)
        apply_in_steps(primitive, instruction, slots, rows, cols, WIDE_STEP);
    else
        apply_in_steps(primitive, instruction, slots, rows, cols, LANES);
}

#define X(NAME, name, operands, value)                                                             \
    static void name##_block(const gw_instruction *instruction, const block_slot *slots,           \
                             size_t rows, size_t cols) {                                           \
        apply_to_block(GW_DO_##NAME, instruction, slots, rows, cols);                              \
    }
GW_PRIMITIVES(X)
#undef X

static void (*const block_functions[])(const gw_instruction *, const block_slot *, size_t,
                                       size_t) = {
#define X(NAME, name, operands, value) name##_block,
    GW_PRIMITIVES(X)
#undef X
};

/* Brings an input that cannot be read in place into its slot's block. */
static void stage_input(block_slot *slot, size_t row, size_t step, size_t rows, size_t cols) {
    if (row == 0) rows = 1;
    if (step == 0) slot->along = 0, slot->row = cols % WIDE_STEP ? LANES : WIDE_STEP;
    for (size_t r = 0; r < rows; r++) {
        const real *from = slot->home + r * row;
        real *to = slot->at + r * slot->row;
        if (step == 0) {
            const vec repeated = vec_splat(*from);
            for (size_t i = 0; i < slot->row; i += LANES) vec_store(to + i, repeated);
        } else if (step == 1) {
            vec_store(to, vec_load_part(from, cols));
        } else {
            if (cols < LANES) vec_store(to, vec_splat(0));
            for (size_t i = 0; i < cols; i++) to[i] = from[i * step];
        }
    }
    if (row == 0) slot->row = 0;
}

static void unstage_output(const block_slot *slot, size_t row, size_t step, size_t rows,
                           size_t cols) {
    for (size_t r = 0; r < rows; r++) {
        const real *from = slot->at + r * slot->row;
        real *to = slot->home + r * row;
        if (step == 1)
            vec_store_part(to, cols, vec_load(from));
        else
            for (size_t i = 0; i < cols; i++) to[i * step] = from[i];
    }
}

/* The block is whole vectors wide, or less than one. */
static void map_block(const gw_map *map, const map_region *block, char *scratch) {
    const size_t n_views = map->n_inputs + map->n_outputs, rows = block->rows, cols = block->cols;
    const size_t spacing = gw_block_spacing(map->n_slots) / sizeof(real);
    block_slot *slots = (block_slot *)scratch;
    real *blocks = (real *)(scratch + gw_slot_table_bytes(map->n_slots));
    for (size_t s = 0; s < map->n_slots; s++)
        slots[s] = (block_slot){blocks + s * spacing, gw_larger(cols, LANES), SIZE_MAX, NULL};

    if (block->first_input) slots[0].at = block->first_input, slots[0].row = block->first_input_row;
    for (size_t v = block->first_input != NULL; v < n_views; v++) {
        const size_t *strides = map->views[v].strides;
        slots[v].home = (real *)map->views[v].data + block->plane[0] * strides[0] +
                        block->plane[1] * strides[1] + block->row * strides[2] +
                        block->col * strides[3];
        if (strides[3] == 1 && cols >= LANES)
            slots[v].at = slots[v].home, slots[v].row = strides[2];
        else if (v < map->n_inputs)
            stage_input(&slots[v], strides[2], strides[3], rows, cols);
    }

    for (const gw_instruction *next = map->code; next < map->code + map->n_code; next++)
        block_functions[next->primitive](next, slots, rows, cols);

    for (size_t v = map->n_inputs; v < n_views; v++)
        if (slots[v].at != slots[v].home)
            unstage_output(&slots[v], map->views[v].strides[2], map->views[v].strides[3], rows,
                           cols);
}

static void map_rectangle(const gw_map *map, const map_region *region, char *scratch) {
    const size_t block_size = gw_block_bytes(map->n_slots) / sizeof(real);
    map_region block = *region;
    for (size_t col = 0; col < region->cols; col += block.cols) {
        const size_t left = region->cols - col;
        block.cols = left < LANES ? left : gw_smaller(left - left % LANES, block_size);
        block.col = region->col + col;
        const size_t most_rows = region->rows == 1 ? 1 : block_size / gw_larger(block.cols, LANES);
        for (size_t row = 0; row < region->rows; row += most_rows) {
            block.rows = gw_smaller(region->rows - row, most_rows);
            block.row = region->row + row;
            if (region->first_input)
                block.first_input = region->first_input + row * region->first_input_row + col;
            map_block(map, &block, scratch);
        }
    }
}

typedef struct {
    const gw_map *map;
    const gw_workers *workers;
    size_t parts;
} map_job;

/* Parts are bands of rows, or of columns where rows are few. */
static void map_part(const void *argument, size_t part, size_t thread) {
    const map_job *job = argument;
    const size_t *dims = job->map->dims;
    map_region region = {.rows = dims[2], .cols = dims[3]};
    if (job->parts > 1 && dims[2] >= job->parts) {
        region.row = dims[2] * part / job->parts;
        region.rows = dims[2] * (part + 1) / job->parts - region.row;
    } else if (job->parts > 1) {
        const size_t band = gw_round_up(dims[3] / job->parts + 1, GW_STRIP_BYTES / sizeof(real));
        region.col = gw_smaller(band * part, dims[3]);
        region.cols = gw_smaller(band, dims[3] - region.col);
    }
    for (region.plane[0] = 0; region.plane[0] < dims[0]; region.plane[0]++)
        for (region.plane[1] = 0; region.plane[1] < dims[1]; region.plane[1]++)
            map_rectangle(job->map, &region, gw_scratch_of(job->workers, thread));
}

static void run_map(const gw_map *map, const gw_workers *workers) {
    map_job job = {map, workers, 1};
    if (workers->pool && gw_map_wants_threads(map)) job.parts = 4 * gw_pool_threads(workers->pool);
    gw_pool_run(workers->pool, job.parts, map_part, &job);
}

/* The same code on slots of one number each. */
static void run_scalars(const gw_instruction *code, size_t n_code, void *memory) {
    real *slots = memory;
    for (const gw_instruction *end = code + n_code; code < end; code++) {
        switch (code->primitive) {
#define X(NAME, name, operands, value)                                                             \
    case GW_DO_##NAME:                                                                             \
        slots[code->out] = (real)gw_primitive_value(GW_DO_##NAME, slots[code->in[0]],              \
                                                    slots[code->in[1]], slots[code->in[2]]);       \
        break;
            GW_PRIMITIVES(X)
#undef X
        default: __builtin_unreachable();
        }
    }
}
