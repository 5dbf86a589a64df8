/* Where the arrays of C source lie. A device has little memory, so nothing is aligned, and buffers
 * are packed for the rows that the steps are bound to: the largest first, each at the lowest place
 * that is free for its whole life. */
#include <stdlib.h>

#include "compile/c_writer.h"

typedef struct c_buffer {
    size_t size, at;
    size_t first, last;     /* the steps that use it, counted from 1 */
    struct c_buffer *host;  /* whose memory it takes over, or NULL */
    struct c_buffer *above; /* the next that has been placed, in order of `at` */
} c_buffer;

static c_buffer *buffer_of_operand(const gw_plan *plan, c_buffer *buffers, const gw_step *step,
                                   size_t i) {
    const uint32_t owner = gw_owner_of_operand(&plan->tensors, step, i);
    return owner != GW_NONE && plan->tensors.arrays[owner].place.region == GW_IN_BUFFERS
               ? &buffers[owner]
               : NULL;
}

static void measure_buffers(const gw_binding *binding, c_buffer *buffers) {
    const gw_tensor_plan *plan = &binding->plan->tensors;
    size_t first = 0, last = 0; /* of the band, or the step */
    for (const gw_step *step = plan->steps; step < plan->steps + plan->n_steps; step++) {
        if (step->band_steps || !step->band_rows) {
            first = (size_t)(step - plan->steps) + 1;
            last = first + gw_larger(step->band_steps, 1) - 1;
        }
        for (size_t i = 0; i < gw_operand_count(step); i++) {
            c_buffer *buffer = buffer_of_operand(binding->plan, buffers, step, i);
            if (!buffer) continue;
            const gw_extent shape = binding->arrays[buffer - buffers].shape;
            const size_t rows = plan->arrays[buffer - buffers].band_rows;
            buffer->size = gw_extent_size(shape);
            if (rows && rows < shape.dims[0]) buffer->size = buffer->size / shape.dims[0] * rows;
            if (!buffer->first) buffer->first = first;
            buffer->last = last;
        }
    }
}

/* Whether the loop reads the buffer only at the point that it is about to write in operand i. */
static bool reads_where_it_writes(const gw_binding *binding, c_buffer *buffers, size_t s,
                                  const c_buffer *read, size_t i) {
    const gw_step *step = &binding->plan->tensors.steps[s];
    const uint32_t *operands = binding->plan->tensors.operands + step->first_operand;
    const gw_loop *loop = &binding->steps[s].loop;
    bool same = true;
    for (size_t k = 0; k < gw_operand_count(step); k++) {
        if (buffer_of_operand(binding->plan, buffers, step, k) != read) continue;
        same &= k < step->n_inputs && binding->arrays[operands[k]].layout.offset ==
                                          binding->arrays[operands[i]].layout.offset;
        for (size_t axis = 0; axis < loop->rank; axis++)
            same &= loop->views[k].strides[axis] == loop->views[i].strides[axis];
    }
    return same;
}

/* An elementwise step writes over an input that nothing else will read. */
static void work_in_place(const gw_binding *binding, c_buffer *buffers, size_t s) {
    const gw_step *step = &binding->plan->tensors.steps[s];
    if (step->n_sources || step->band_rows) return;
    for (size_t i = step->n_inputs; i < step->n_inputs + step->n_outputs; i++) {
        c_buffer *written = buffer_of_operand(binding->plan, buffers, step, i);
        for (size_t k = 0; written && written->first == s + 1 && k < step->n_inputs; k++) {
            c_buffer *read = buffer_of_operand(binding->plan, buffers, step, k);
            c_buffer *host = read && read->host ? read->host : read;
            if (!host || host->last != s + 1 || host->size != written->size ||
                written->last == s + 1 || !reads_where_it_writes(binding, buffers, s, read, i))
                continue;
            written->host = host;
            host->last = written->last;
            break;
        }
    }
}

static int compare_largest_first(const void *left, const void *right) {
    const c_buffer *a = *(c_buffer *const *)left, *b = *(c_buffer *const *)right;
    if (a->size != b->size) return a->size > b->size ? -1 : 1;
    return (a > b) - (a < b);
}

static void pack_buffers(gw_c_writer *w, size_t n, c_buffer **order) {
    qsort((void *)order, n, sizeof(c_buffer *), compare_largest_first);
    c_buffer *lowest = NULL;
    for (size_t i = 0; i < n; i++) {
        c_buffer *own = order[i], **link = &lowest;
        for (const c_buffer *other = lowest; other && other->at < own->at + own->size;
             other = other->above)
            if (other->first <= own->last && own->first <= other->last)
                own->at = gw_larger(own->at, other->at + other->size);
        while (*link && (*link)->at < own->at) link = &(*link)->above;
        own->above = *link, *link = own;
        for (size_t s = own->first - 1; s < own->last; s++)
            w->tops[s] = gw_larger(w->tops[s], own->at + own->size);
        w->work = gw_larger(w->work, own->at + own->size);
    }
}

static int compare_port_offset(const void *offset, const void *port) {
    const size_t wanted = *(const size_t *)offset, own = ((const gw_port *)port)->offset;
    return (wanted > own) - (wanted < own);
}

/* `starts` says where each port begins in its C array. */
static size_t home_of_array(const gw_plan *plan, gw_place place, const size_t *starts, size_t rows,
                            const c_buffer *buffer) {
    switch (place.region) {
    case GW_IN_INPUT: return starts[place.at];
    case GW_IN_OUTPUT: return starts[plan->n_inputs + place.at];
    case GW_IN_STATE:
        return starts[(const gw_port *)bsearch(&place.at, gw_state_ports(plan), plan->n_states,
                                               sizeof(gw_port), compare_port_offset) -
                      plan->ports];
    case GW_IN_BUFFERS: return (buffer->host ? buffer->host : buffer)->at;
    case GW_IN_ROW_COUNT: return gw_scaled_length(plan, place.at, rows);
    default: return place.at;
    }
}

bool gw_c_lay_out(gw_c_writer *w) {
    const gw_plan *plan = w->program->plan;
    const gw_binding *binding = &w->program->binding;
    const size_t n = plan->tensors.n_arrays, first_state = plan->n_inputs + plan->n_outputs;
    c_buffer *buffers = gw_allocate_zeros(&plan->allocator, n, sizeof *buffers);
    c_buffer **order = (c_buffer **)gw_allocate(&plan->allocator, n, sizeof(c_buffer *));
    w->tops = gw_allocate_zeros(&plan->allocator, plan->tensors.n_steps, sizeof *w->tops);
    w->homes =
        gw_allocate_zeros(&plan->allocator, n + first_state + plan->n_states, sizeof(size_t));
    const bool ready = buffers && order && w->tops && w->homes;
    if (ready) {
        measure_buffers(binding, buffers);
        for (size_t s = 0; s < plan->tensors.n_steps; s++) work_in_place(binding, buffers, s);
        size_t count = 0, *starts = w->homes + n;
        for (size_t a = 0; a < n; a++)
            if (buffers[a].first && !buffers[a].host) order[count++] = &buffers[a];
        pack_buffers(w, count, order);
        for (size_t i = plan->is_body ? first_state + 1 : 1; i < first_state + plan->n_states; i++)
            if (i != plan->n_inputs && i != first_state)
                starts[i] = starts[i - 1] + gw_port_size(plan, i - 1, binding->rows);
        for (size_t a = 0; a < n; a++)
            w->homes[a] = home_of_array(plan, plan->tensors.arrays[a].place, starts, binding->rows,
                                        &buffers[a]);
    }
    gw_release(&plan->allocator, buffers);
    gw_release(&plan->allocator, (void *)order);
    return ready;
}

size_t gw_c_scratch(gw_c_writer *w, size_t count) {
    size_t *top = &w->tops[w->step - w->program->plan->tensors.steps];
    *top += count;
    w->work = gw_larger(w->work, *top);
    return *top - count;
}
