/* Included per type and instruction set: runs a loop's body on one block of its two inner axes,
 * so that a whole chain of ops works within the first-level cache. No lane ever computes on a
 * number that is not the user's, which could raise a false floating-point flag. */

/* A slot's values for the current block: element (r, i) is at[r * row + (i & along)]. */
typedef struct {
    real *at;
    size_t row, along;
    real *home; /* the array that the block is in, or goes to */
} block_slot;
_Static_assert(sizeof(block_slot) <= GW_SLOT_RECORD_BYTES, "scratch memory is reserved by this");

typedef struct {
    size_t at[GW_MAX_RANK], cols, rows;
    real *first_input; /* if set, holds input 0 for the block */
    size_t first_input_row;
    bool flat; /* its rows lie end to end in every slot, and run as one */
} loop_block;

/* Wide blocks go this many lanes at a time, so a repeated number fills as many. */
#define WIDE_STEP (4 * LANES)

GW_ALWAYS_INLINE vec load_slot(block_slot slot, size_t i) {
    return vec_load(slot.at + (i & slot.along));
}

GW_ALWAYS_INLINE void apply_in_wide_steps(gw_primitive primitive, real *out, block_slot a,
                                          block_slot b, block_slot c, size_t cols) {
    size_t i = 0;
    do {
        const real *x = a.at + (i & a.along), *y = b.at + (i & b.along), *z = c.at + (i & c.along);
        GW_UNROLL
        for (size_t j = 0; j < WIDE_STEP; j += LANES)
            vec_store(out + i + j,
                      vec_apply(primitive, vec_load(x + j), vec_load(y + j), vec_load(z + j)));
    } while ((i += WIDE_STEP) < cols);
}

/* A row that is not whole vectors ends with one that overlaps the one before. So each vector's
 * operands are read before the previous result is written, as it may go to the same memory. */
GW_ALWAYS_INLINE void apply_to_row(gw_primitive primitive, real *out, block_slot a, block_slot b,
                                   block_slot c, size_t cols) {
    size_t i =
        primitive < GW_DO_EXP ? (cols % LANES ? cols - LANES : cols) / WIDE_STEP * WIDE_STEP : 0;
    if (i) apply_in_wide_steps(primitive, out, a, b, c, i);
    if (i == cols) return;
    vec x = load_slot(a, i), y = load_slot(b, i), z = load_slot(c, i);
    for (const size_t last = cols - LANES;;) {
        const vec result = vec_apply(primitive, x, y, z);
        const size_t next = gw_smaller(i + LANES, last);
        x = load_slot(a, next), y = load_slot(b, next), z = load_slot(c, next);
        vec_store(out + i, result);
        if (i == last) return;
        i = next;
    }
}

/* Rows of whole vectors need no care at their ends, which on a short row costs more than a cheap
 * primitive does. */
GW_ALWAYS_INLINE void apply_to_rows(gw_primitive primitive, block_slot out, block_slot a,
                                    block_slot b, block_slot c, size_t rows, size_t cols) {
    if (primitive < GW_DO_EXP && cols % WIDE_STEP == 0)
        for (; rows--; out.at += out.row, a.at += a.row, b.at += b.row, c.at += c.row)
            apply_in_wide_steps(primitive, out.at, a, b, c, cols);
    else
        for (; rows--; out.at += out.row, a.at += a.row, b.at += b.row, c.at += c.row)
            apply_to_row(primitive, out.at, a, b, c, cols);
}

#define X(NAME, name, operands, value)                                                             \
    static void name##_block(const gw_instruction *instruction, const block_slot *slots,           \
                             size_t rows, size_t cols) {                                           \
        apply_to_rows(GW_DO_##NAME, slots[instruction->out], slots[instruction->in[0]],            \
                      slots[instruction->in[1]], slots[instruction->in[2]], rows, cols);           \
    }
GW_PRIMITIVES(X)
#undef X

static void (*const block_functions[])(const gw_instruction *, const block_slot *, size_t,
                                       size_t) = {
#define X(NAME, name, operands, value) name##_block,
    GW_PRIMITIVES(X)
#undef X
};

/* On one short row of whole wide steps, a call would cost as much as a cheap primitive. */
static void run_on_wide_row(const gw_loop *loop, const block_slot *slots, size_t cols) {
    const gw_instruction *step = loop->code;
    for (size_t left = loop->n_code; left > 0; left--, step++) {
        switch (step->primitive) {
#define X(NAME, name, operands, value)                                                             \
    case GW_DO_##NAME:                                                                             \
        if (GW_DO_##NAME < GW_DO_EXP)                                                              \
            apply_in_wide_steps(GW_DO_##NAME, slots[step->out].at, slots[step->in[0]],             \
                                slots[step->in[1]], slots[step->in[2]], cols);                     \
        else                                                                                       \
            name##_block(step, slots, 1, cols);                                                    \
        break;
            GW_PRIMITIVES(X)
#undef X
        default: __builtin_unreachable();
        }
    }
}

/* The rows are whole vectors. */
static void run_passes(const gw_loop *loop, char *scratch, size_t rows, size_t cols) {
    const block_slot *slots = (block_slot *)scratch;
    gw_pass_frame frame;
    for (size_t i = 0; i < loop->n_code; i++) {
        const gw_loop_pass *pass = &loop->passes[i];
        if (!pass->run) {
            block_functions[loop->code[i].primitive](&loop->code[i], slots, rows, cols);
            continue;
        }
        frame.rows = rows, frame.vectors = cols / LANES;
        for (size_t k = 0; k < pass->n_arrays; k++) {
            const block_slot *slot = &slots[pass->slots[k]];
            frame.arrays[k].at = slot->at;
            frame.arrays[k].step = VEC_BYTES & slot->along;
            frame.arrays[k].skip = (slot->row - (cols & slot->along)) * sizeof(real);
        }
        pass->run(&frame, scratch, pass->constants);
        i += pass->n_code - 1;
    }
}

/* Such rows would waste most of their lanes. */
GW_ALWAYS_INLINE bool is_narrow(size_t cols) { return cols < 2 * LANES && cols % LANES != 0; }

/* Rows lie `to_row` apart, and whole vectors may be written past the end of each. */
static void stage_rows(real *to, size_t to_row, const real *from, const size_t *strides,
                       size_t rows, size_t cols) {
    const size_t step = strides[0], row = strides[1];
    if (step > 1 && row == 1 && rows > 2 && to_row % LANES == 0) {
        transpose_into(to, to_row, from, step, cols, rows);
    } else if (step == 0) {
        for (size_t r = 0; r < rows; r++, to += to_row)
            for (size_t i = 0; i < cols; i += LANES) vec_store(to + i, vec_splat(from[r * row]));
    } else if (step == 1) {
        for (size_t r = 0; r < rows; r++, to += to_row, from += row)
            for (size_t i = 0; i < cols; i += LANES)
                vec_store(to + i, load_lanes(from + i, gw_smaller(cols - i, LANES)));
    } else {
        for (size_t r = 0; r < rows; r++, to += to_row, from += row)
            for (size_t i = 0; i < cols; i++) to[i] = from[i * step];
    }
}

/* Brings an input that cannot be read in place into its slot's block. */
GW_ALWAYS_INLINE void stage_input(block_slot *slot, const size_t *strides,
                                  const loop_block *block) {
    const size_t size = block->rows * block->cols;
    const bool same_rows = strides[1] == 0 || block->rows == 1;
    if (same_rows && (strides[0] == 0 || block->cols == 1)) {
        GW_UNROLL
        for (size_t i = 0; i < WIDE_STEP; i += LANES)
            vec_store(slot->at + i, vec_splat(*slot->home));
        slot->along = slot->row = 0;
    } else if (block->flat) {
        stage_rows(slot->at, block->cols, slot->home, strides, block->rows, block->cols);
        if (size < LANES)
            vec_store(slot->at,
                      vec_select(lanes_below(size), vec_load(slot->at), vec_splat(*slot->home)));
    } else {
        size_t cols = block->cols;
        if (strides[0] == 0)
            slot->along = 0, slot->row = cols = cols < WIDE_STEP ? LANES : WIDE_STEP;
        stage_rows(slot->at, slot->row, slot->home, strides, same_rows ? 1 : block->rows, cols);
        if (same_rows) slot->row = 0;
    }
}

static void unstage_rows(real *to, const size_t *strides, const real *from, size_t from_row,
                         size_t rows, size_t cols) {
    for (size_t r = 0; r < rows; r++, to += strides[1], from += from_row) {
        size_t i = 0;
        for (; strides[0] == 1 && i + LANES <= cols; i += LANES)
            vec_store(to + i, vec_load(from + i));
        for (; i < cols; i++) to[i * strides[0]] = from[i];
    }
}

GW_ALWAYS_INLINE real *home_of_block(const gw_loop *loop, const gw_view *view, const size_t *at) {
    real *home = (real *)view->data + at[0] * view->strides[0] + at[1] * view->strides[1];
    for (size_t axis = 2; axis < loop->rank; axis++) home += at[axis] * view->strides[axis];
    return home;
}

/* Block i of the scratch memory, which begins with the slots. */
GW_ALWAYS_INLINE real *scratch_block(const gw_loop *loop, char *scratch, size_t i) {
    return (real *)(scratch + gw_block_offset(loop->n_slots, i));
}

static void run_block(const gw_loop *loop, const loop_block *block, char *scratch) {
    const size_t n_views = loop->n_inputs + loop->n_outputs, rows = block->rows, cols = block->cols;
    const size_t spacing = gw_block_spacing(loop->n_slots) / sizeof(real);
    const size_t row = block->flat ? cols : gw_round_up(cols, LANES);
    block_slot *slots = (block_slot *)scratch;
    real *room = scratch_block(loop, scratch, 0);
    for (size_t s = 0; s < loop->n_slots; s++, room += spacing) {
        block_slot *slot = &slots[s];
        *slot = (block_slot){room, row, SIZE_MAX, NULL};
        if (s >= n_views) continue;
        const bool given = s == 0 && block->first_input;
        const size_t *strides =
            given ? (size_t[]){1, block->first_input_row} : loop->views[s].strides;
        slot->home = given ? block->first_input : home_of_block(loop, &loop->views[s], block->at);
        if (strides[0] == 1 &&
            (!block->flat || (rows * cols >= LANES && (rows == 1 || strides[1] == cols))))
            slot->at = slot->home, slot->row = strides[1];
        else if (s < loop->n_inputs)
            stage_input(slot, strides, block);
    }

    const size_t run_rows = block->flat ? 1 : rows,
                 run_cols = block->flat ? gw_larger(rows * cols, LANES) : cols;
    if (loop->passes && run_cols % LANES == 0)
        run_passes(loop, scratch, run_rows, run_cols);
    else if (run_rows == 1 && run_cols % WIDE_STEP == 0)
        run_on_wide_row(loop, slots, run_cols);
    else
        for (size_t i = 0, n = loop->n_code; i < n; i++)
            block_functions[loop->code[i].primitive](&loop->code[i], slots, run_rows, run_cols);

    for (size_t v = loop->n_inputs; v < n_views; v++)
        if (slots[v].at != slots[v].home)
            unstage_rows(slots[v].home, loop->views[v].strides, slots[v].at, row, rows, cols);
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
