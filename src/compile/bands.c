/* Steps that work through the same rows, with large arrays between them, run together on one band
 * of rows after another. Those arrays then hold only a band, and stay in the cache. */
#include <string.h>

#include "compile/bind.h"

enum {
    LEAST_BYTES_SAVED = 1 << 24,
    BAND_BYTES = 1 << 20,
    FEWEST_BAND_ROWS = 48, /* with fewer, a product spends its time packing */
    MOST_STEPS_SEARCHED = 256
};

/* Where a step goes, and so where the arrays that it writes are ready. */
typedef enum { BEFORE_BAND, IN_BAND, AFTER_BAND } band_side;

typedef struct {
    const gw_binding *binding;
    gw_tensor_plan *plan;
    size_t rows;
    uint8_t *array_sides; /* IN_BAND if written a row at a time; a sum over rows is AFTER_BAND */
    uint8_t *step_sides;
    size_t *axes;
    uint32_t *last_reader;
} band_search;

static size_t length_along(const gw_product *bound, size_t axis) {
    return axis == GW_ALONG_K ? bound->k : bound->loop.dims[axis];
}

/* Whether point r on the step's axis touches row r of the operand's owner, and no other. */
static bool follows_rows(const band_search *b, size_t s, size_t i, size_t axis) {
    const gw_step *step = &b->plan->steps[s];
    const gw_product *bound = &b->binding->steps[s];
    const gw_extent *whole = &b->plan->arrays[gw_owner_of_operand(b->plan, step, i)].shape;
    const size_t row = gw_extent_size(*whole) / b->rows;
    size_t reach = b->binding->arrays[b->plan->operands[step->first_operand + i]].layout.offset;
    for (size_t other = 0; other <= GW_ALONG_K; other++)
        if (other != axis && (other == GW_ALONG_K ? gw_is_product(step) : other < bound->loop.rank))
            reach += (length_along(bound, other) - 1) * gw_stride_along(b->binding, s, i, other);
    return whole->rank > 0 && whole->dims[0] == b->rows &&
           gw_stride_along(b->binding, s, i, axis) == row && reach < row;
}

static bool can_join_along(const band_search *b, size_t s, size_t axis) {
    const gw_step *step = &b->plan->steps[s];
    const uint32_t *operands = b->plan->operands + step->first_operand;
    if (length_along(&b->binding->steps[s], axis) != b->rows) return false;
    if (axis == GW_ALONG_K && (step->n_code || operands[GW_ADDEND] != GW_NONE)) return false;
    for (size_t i = 0; i < gw_operand_count(step); i++) {
        const uint32_t owner = gw_owner_of_operand(b->plan, step, i);
        if (owner == GW_NONE) continue;
        const bool written = i >= gw_first_written(step);
        if (written ? b->plan->arrays[owner].place.region != GW_IN_NOTHING
                    : b->array_sides[owner] == IN_BAND && !follows_rows(b, s, i, axis))
            return false;
    }
    return true;
}

/* The first step joins along its outermost axis. */
static band_side side_of_step(band_search *b, size_t s, bool is_first) {
    const gw_step *step = &b->plan->steps[s];
    band_side side = is_first ? IN_BAND : BEFORE_BAND;
    for (size_t i = 0; i < gw_operand_count(step); i++) {
        const uint32_t owner = gw_owner_of_operand(b->plan, step, i);
        if (owner != GW_NONE && b->array_sides[owner] > side) side = b->array_sides[owner];
    }
    const bool writes_part = gw_ops[step->operation.op].method == GW_BY_PLACE;
    if (side == AFTER_BAND || (side == BEFORE_BAND && !step->is_last)) return side;
    for (size_t axis = step->shape.rank;
         side == IN_BAND && !gw_is_routine(step) && !writes_part && axis-- > 0;) {
        if (can_join_along(b, s, b->axes[s] = axis)) return IN_BAND;
        if (is_first) return AFTER_BAND;
    }
    return side == IN_BAND && gw_is_product(step) && can_join_along(b, s, b->axes[s] = GW_ALONG_K)
               ? IN_BAND
               : AFTER_BAND;
}

/* Sorts the steps from `first` up to `end` onto the three sides. */
static void sort_onto_sides(band_search *b, size_t first, size_t end) {
    for (size_t s = first; s < end; s++) {
        const gw_step *step = &b->plan->steps[s];
        const band_side side = side_of_step(b, s, s == first);
        b->step_sides[s] = (uint8_t)side;
        for (size_t i = gw_first_written(step); i < gw_operand_count(step); i++)
            b->array_sides[gw_owner_of_operand(b->plan, step, i)] =
                (uint8_t)(side == IN_BAND && !follows_rows(b, s, i, b->axes[s]) ? AFTER_BAND
                                                                                : side);
    }
    /* An array that something outside reads must be whole. */
    for (size_t s = first; s < end; s++) {
        const gw_step *step = &b->plan->steps[s];
        for (size_t i = 0; i < gw_operand_count(step); i++) {
            const uint32_t owner = gw_owner_of_operand(b->plan, step, i);
            if (owner != GW_NONE && (b->step_sides[s] != IN_BAND || b->last_reader[owner] >= end))
                b->array_sides[owner] = BEFORE_BAND;
        }
    }
}

/* Counts the elements of the band's own arrays. With `rows`, it also cuts them down to that. */
static size_t visit_own_arrays(band_search *b, size_t first, size_t end, size_t rows,
                               bool forgets) {
    size_t elements = 0;
    for (size_t s = first; s < end; s++) {
        const gw_step *step = &b->plan->steps[s];
        for (size_t i = gw_first_written(step); i < gw_operand_count(step); i++) {
            const uint32_t owner = gw_owner_of_operand(b->plan, step, i);
            if (b->array_sides[owner] == IN_BAND) {
                elements += gw_extent_size(b->plan->arrays[owner].shape);
                b->plan->arrays[owner].band_rows = rows;
            }
            if (forgets) b->array_sides[owner] = BEFORE_BAND;
        }
    }
    return elements;
}

/* Returns the step after the band. */
static size_t reorder_steps(const gw_ir *ir, band_search *b, size_t first, size_t end,
                            size_t rows) {
    gw_step *steps = b->plan->steps, *old = gw_ir_allocate(ir, end - first, sizeof *old);
    if (!old) return end;
    memcpy(old, steps + first, (end - first) * sizeof *old);
    size_t next = first, ends[3];
    for (band_side side = BEFORE_BAND; side <= AFTER_BAND; ends[side++] = next) {
        for (size_t s = first; s < end; s++) {
            if (b->step_sides[s] != side) continue;
            steps[next] = old[s - first];
            if (side == IN_BAND) steps[next].band_rows = rows, steps[next].band_axis = b->axes[s];
            gw_bind_step(b->binding, next++);
        }
    }
    steps[ends[BEFORE_BAND]].band_steps = ends[IN_BAND] - ends[BEFORE_BAND];
    gw_release(ir->allocator, old);
    return ends[IN_BAND];
}

static void find_last_readers(band_search *b) {
    for (size_t s = 0; s < b->plan->n_steps; s++)
        for (size_t i = 0; i < gw_operand_count(&b->plan->steps[s]); i++)
            if (gw_owner_of_operand(b->plan, &b->plan->steps[s], i) != GW_NONE)
                b->last_reader[gw_owner_of_operand(b->plan, &b->plan->steps[s], i)] = (uint32_t)s;
}

void gw_form_bands(const gw_ir *ir, const gw_binding *binding, gw_tensor_plan *plan) {
    const size_t width = gw_type_width(ir->type);
    band_search b = {binding,
                     plan,
                     0,
                     gw_ir_allocate(ir, plan->n_arrays, sizeof *b.array_sides),
                     gw_ir_allocate(ir, plan->n_steps, sizeof *b.step_sides),
                     gw_ir_allocate(ir, plan->n_steps, sizeof *b.axes),
                     gw_ir_allocate(ir, plan->n_arrays, sizeof *b.last_reader)};
    if (gw_ir_ok(ir)) find_last_readers(&b);
    for (size_t first = 0; first < plan->n_steps && gw_ir_ok(ir);) {
        const gw_step *step = &plan->steps[first];
        const gw_extent written =
            plan->arrays[gw_owner_of_operand(plan, step, gw_first_written(step))].shape;
        const size_t end = gw_smaller(first + MOST_STEPS_SEARCHED, plan->n_steps);
        b.rows = step->shape.rank ? step->shape.dims[0] : 1;
        size_t rows = 0;
        if (gw_extent_size(written) * width >= LEAST_BYTES_SAVED / 4 &&
            b.rows >= (size_t)4 * FEWEST_BAND_ROWS) {
            sort_onto_sides(&b, first, end);
            const size_t bytes = visit_own_arrays(&b, first, end, 0, false) * width;
            if (bytes >= LEAST_BYTES_SAVED)
                rows = gw_round_up(BAND_BYTES / (bytes / b.rows) + 1, FEWEST_BAND_ROWS);
            visit_own_arrays(&b, first, end, rows, true);
        }
        first = rows ? reorder_steps(ir, &b, first, end, rows) : first + 1;
        if (rows) find_last_readers(&b);
    }
    void *const blocks[] = {b.array_sides, b.step_sides, b.axes, b.last_reader};
    for (size_t i = 0; i < GW_LENGTH(blocks); i++) gw_release(ir->allocator, blocks[i]);
}
