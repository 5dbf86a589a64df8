#include "nn/feed.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "nn/ancestry.h"
#include "nn/outcome.h"

/* Copied rows should still be in the second-level cache when the program reads them. */
enum { FEED_BUFFER_ELEMENTS = 32768, FEED_PREFETCH_ROWS = 4, FEED_PREFETCH_BYTES = 4096 };

static gw_status measure_lane(gw_feed *feed, size_t i) {
    const gw_node leaf = feed->leaves[i];
    if (leaf.graph != feed->graph || gw_validate(leaf, "training") != GW_OK)
        return GW_REFUSE(feed->graph, GW_ERROR_HANDLE,
                         "training: input %zu is not in the same graph as the loss", i);
    const size_t batch = gw_inspect(leaf).is_batch ? gw_shape_of(leaf).dims[0] : 1;
    if (i == 0) feed->batch = batch;
    if (batch != feed->batch || gw_inspect(leaf).is_batch != gw_inspect(feed->leaves[0]).is_batch)
        return GW_REFUSE(feed->graph, GW_ERROR_SHAPE,
                         "training: input %zu does not match input 0; either make every input a "
                         "gw_batch with the same number of rows, or make none of them one",
                         i);
    feed->lanes[i].width = gw_size(leaf) / batch;
    return GW_OK;
}

static size_t lane_buffer_bytes(const gw_feed *feed, size_t i) {
    const size_t elements = feed->buffer_steps * feed->batch * feed->lanes[i].width;
    return gw_round_up(elements * sizeof(double), GW_ALIGNMENT);
}

static gw_status place_lane_buffers(gw_feed *feed) {
    const size_t n = feed->n_data;
    size_t step_elements = 0, bytes = GW_ALIGNMENT;
    for (size_t i = 0; i < n; i++) step_elements += feed->batch * feed->lanes[i].width;
    const size_t fitting = FEED_BUFFER_ELEMENTS / gw_larger(step_elements, 1);
    feed->buffer_steps = gw_smaller(gw_larger(fitting, 1), GW_CHUNK_STEPS);
    for (size_t i = 0; i < n; i++) bytes += lane_buffer_bytes(feed, i);
    feed->memory = gw_allocate(&feed->allocator, bytes, 1);
    if (!feed->memory) return gw_nn_no_memory(feed->graph, "training");
    char *next = gw_align(feed->memory);
    for (size_t i = 0; i < n; i++) {
        feed->lanes[i].buffer = next;
        next += lane_buffer_bytes(feed, i);
    }
    return GW_OK;
}

static gw_status set_up_feed(gw_feed *feed, const gw_objective *objective) {
    while (feed->n_data < GW_MAX_INPUTS && objective->inputs[feed->n_data].graph) feed->n_data++;
    if (feed->n_data == 0)
        return GW_REFUSE(feed->graph, GW_ERROR_ARGUMENT, "training: the objective has no inputs");
    const size_t n = feed->n_data;
    feed->doubles[n] = feed->rates;
    feed->floats[n] = feed->float_rates;

    memcpy(feed->leaves, objective->inputs, feed->n_data * sizeof *feed->leaves);
    gw_status status = GW_OK;
    for (size_t i = 0; i < n && status == GW_OK; i++) status = measure_lane(feed, i);
    if (status == GW_OK)
        status = gw_find_probability_targets(objective->loss, feed->n_data, feed->leaves,
                                             feed->holds_probabilities);
    return status == GW_OK ? place_lane_buffers(feed) : status;
}

gw_feed *gw_feed_new(const gw_objective *objective) {
    if (gw_nn_ready(objective->loss, "training") != GW_OK) return NULL;
    gw_graph *graph = objective->loss.graph;
    const gw_allocator allocator = gw_graph_options_of(graph).allocator;
    gw_feed *feed = gw_allocate_zeros(&allocator, 1, sizeof *feed);
    if (!feed) {
        gw_nn_no_memory(graph, "training");
        return NULL;
    }
    feed->graph = graph;
    feed->allocator = allocator;
    if (set_up_feed(feed, objective) == GW_OK) return feed;
    gw_feed_free(feed);
    return NULL;
}

void gw_feed_free(gw_feed *feed) {
    if (!feed) return;
    const gw_allocator allocator = feed->allocator;
    gw_release(&allocator, feed->memory);
    gw_release(&allocator, feed);
}

gw_program *gw_feed_compile(gw_feed *feed, gw_node rate, gw_node loss,
                            const gw_compile_options *options) {
    const size_t n = feed->n_data;
    feed->leaves[n] = rate;
    return gw_compile_with(rate.graph ? n + 1 : n, feed->leaves, 1, &loss, options);
}

/* Whether the bits of each number under the mask, read as unsigned, are at most those of `most`.
 * A greater one carries into the sign. For floats, both halves of mask and most are alike. */
static bool bits_are_at_most(const char *values, size_t bytes, uint64_t mask, uint64_t most,
                             bool floats) {
    typedef uint64_t word_pair __attribute__((vector_size(16)));
    const uint64_t signs = floats ? 0x8000000080000000U : 0x8000000000000000U, gap = ~signs - most;
    word_pair carries = {0}, words = {0};
    size_t at = 0;
#pragma GCC unroll 4
    for (; at + sizeof words <= bytes; at += sizeof words) {
        memcpy(&words, values + at, sizeof words);
        carries |= (words & mask) | ((words & mask) + gap);
    }
    word_pair rest = {0};
    memcpy(&rest, values + at, bytes - at);
    carries |= (rest & mask) | ((rest & mask) + gap);
    return !((carries[0] | carries[1]) & signs);
}

bool gw_are_finite(const void *values, size_t n, bool floats) {
    return floats
               ? bits_are_at_most(values, 4 * n, 0x7F8000007F800000U, 0x7F7FFFFF7F7FFFFFU, true)
               : bits_are_at_most(values, 8 * n, 0x7FF0000000000000U, 0x7FEFFFFFFFFFFFFFU, false);
}

static bool are_from_0_to_1(const gw_rows *rows, size_t input, size_t n) {
    const char *floats = (const char *)rows->floats[input],
               *doubles = (const char *)rows->doubles[input];
    return floats ? bits_are_at_most(floats, 4 * n, UINT64_MAX, 0x3F8000003F800000U, true)
                  : bits_are_at_most(doubles, 8 * n, UINT64_MAX, 0x3FF0000000000000U, false);
}

static gw_status refuse_element(const gw_feed *feed, const gw_rows *rows, const char *what,
                                size_t input, size_t i, const char *reason) {
    const size_t width = feed->lanes[input].width;
    const char *name = gw_name_of(feed->leaves[input]);
    const gw_digits value =
        gw_digits_of(gw_rows_at(rows, input, i), rows->doubles[input] ? GW_DOUBLE : GW_FLOAT);
    return GW_REFUSE(feed->graph, GW_ERROR_ARGUMENT,
                     "training: the %s rows hold %s at row %zu, column %zu of array %zu (%s), "
                     "counting from 0%s",
                     what, value.text, i / width, i % width, input, name ? name : "unnamed",
                     reason);
}

/* Outside this range the loss may have no least value. The slack is for rounding. */
static gw_status check_probabilities(const gw_feed *feed, const gw_rows *rows, const char *what) {
    const double slack = 1e-6;
    for (size_t input = 0; input < feed->n_data; input++) {
        const size_t size = rows->count * feed->lanes[input].width;
        if (!feed->holds_probabilities[input] || are_from_0_to_1(rows, input, size)) continue;
        for (size_t i = 0; i < size; i++)
            if (isgreater(fabs(gw_rows_at(rows, input, i) - 0.5), 0.5 + slack))
                return refuse_element(feed, rows, what, input, i,
                                      ". A target of cross-entropy is a probability: 1 for the "
                                      "row's class, and 0 for the others");
    }
    return GW_OK;
}

gw_status gw_feed_check(const gw_feed *feed, const gw_rows *rows, const char *what) {
    if (gw_error(feed->graph)) return gw_nn_failed(feed->graph);
    if (!rows || rows->count == 0)
        return GW_REFUSE(feed->graph, GW_ERROR_ARGUMENT, "training: there are no %s rows", what);
    const bool floats = !rows->doubles[0];
    for (size_t i = 0; i < feed->n_data; i++) {
        if (floats ? !rows->floats[i] || rows->doubles[i] : !rows->doubles[i] || rows->floats[i])
            return GW_REFUSE(feed->graph, GW_ERROR_ARGUMENT,
                             "training: the %s rows need %zu arrays, all doubles or all floats",
                             what, feed->n_data);
        if (rows->count > PTRDIFF_MAX / sizeof(double) / feed->lanes[i].width)
            return GW_REFUSE(feed->graph, GW_ERROR_LIMIT,
                             "training: %zu rows are more than memory can hold", rows->count);
    }
    return check_probabilities(feed, rows, what);
}

gw_status gw_feed_check_finite(const gw_feed *feed, gw_selection rows, const char *what) {
    const bool narrow = gw_graph_options_of(feed->graph).type == GW_FLOAT;
    for (size_t input = 0; input < feed->n_data; input++) {
        const size_t width = feed->lanes[input].width;
        for (size_t i = rows.first * width; i < (rows.first + rows.count) * width; i++) {
            const double value = gw_rows_at(rows.rows, input, i);
            if (!isfinite(narrow ? (float)value : value))
                return refuse_element(feed, rows.rows, what, input, i,
                                      isfinite(value) ? ". That is too large for a float" : "");
        }
    }
    return GW_OK;
}

gw_selection gw_feed_next(const gw_feed *feed, gw_selection *rest, size_t most_steps) {
    const size_t steps = gw_smaller(most_steps, rest->order ? feed->buffer_steps : GW_CHUNK_STEPS);
    gw_selection chunk = *rest;
    chunk.count = gw_smaller(rest->count, steps * feed->batch);
    rest->first += chunk.count;
    rest->count -= chunk.count;
    return chunk;
}

/* Shuffled rows defeat the processor's own prefetching, so ask for each a little ahead. */
static void gather_rows(char *to, const char *from, size_t row_bytes, const size_t *order,
                        size_t count) {
    const size_t prefetched = gw_smaller(row_bytes, FEED_PREFETCH_BYTES);
    for (size_t row = 0; row < count; row++) {
        const char *ahead =
            from + order[gw_smaller(row + FEED_PREFETCH_ROWS, count - 1)] * row_bytes;
        for (size_t at = 0; at < prefetched; at += GW_ALIGNMENT) __builtin_prefetch(ahead + at);
        memcpy(to + row * row_bytes, from + order[row] * row_bytes, row_bytes);
    }
}

static const void *rows_of_chunk(const gw_lane *lane, size_t input, gw_selection chunk) {
    const gw_rows *rows = chunk.rows;
    const bool floats = !rows->doubles[input];
    const char *from =
        floats ? (const char *)rows->floats[input] : (const char *)rows->doubles[input];
    const size_t row_bytes = lane->width * (floats ? sizeof(float) : sizeof(double));
    if (!chunk.order) return from + chunk.first * row_bytes;
    gather_rows(lane->buffer, from, row_bytes, chunk.order + chunk.first, chunk.count);
    return lane->buffer;
}

static gw_status run_float_chunk(gw_feed *feed, gw_program *program, size_t rows) {
    const size_t steps = gw_feed_steps(feed, rows);
    float *losses = feed->float_losses;
    for (size_t step = 0; step < steps; step++) feed->float_rates[step] = (float)feed->rates[step];
    const gw_status status = gw_run_rows_float(program, rows, feed->floats, &losses);
    for (size_t step = 0; step < steps; step++) feed->losses[step] = losses[step];
    return status;
}

gw_status gw_feed_run(gw_feed *feed, gw_program *program, gw_selection chunk, double *sum) {
    const bool floats = !chunk.rows->doubles[0];
    for (size_t i = 0; i < feed->n_data; i++) {
        const void *array = rows_of_chunk(&feed->lanes[i], i, chunk);
        if (floats)
            feed->floats[i] = array;
        else
            feed->doubles[i] = array;
    }
    double *losses = feed->losses;
    const gw_status status = floats ? run_float_chunk(feed, program, chunk.count)
                                    : gw_run_rows(program, chunk.count, feed->doubles, &losses);
    if (status != GW_OK)
        return GW_REFUSE(feed->graph, status, "training: %s", gw_program_error(program));

    const size_t whole = chunk.count / feed->batch, rest = chunk.count % feed->batch;
    double total = 0;
    for (size_t step = 0; step < whole; step++) total += losses[step];
    *sum += total * (double)feed->batch + (rest > 0 ? losses[whole] * (double)rest : 0);
    return GW_OK;
}

gw_status gw_feed_run_all(gw_feed *feed, gw_program *program, gw_selection rows, double *sum) {
    gw_status status = GW_OK;
    while (rows.count > 0 && status == GW_OK && isfinite(*sum))
        status = gw_feed_run(feed, program, gw_feed_next(feed, &rows, SIZE_MAX), sum);
    return status;
}

size_t *gw_order_new(const gw_allocator *allocator, size_t count) {
    size_t *order = gw_allocate(allocator, count, sizeof *order);
    for (size_t i = 0; order && i < count; i++) order[i] = i;
    return order;
}

void gw_order_shuffle(size_t *order, size_t count, gw_random *random) {
    for (size_t i = count; i > 1; i--) {
        const size_t j = gw_random_below(random, i), last = order[i - 1];
        order[i - 1] = order[j];
        order[j] = last;
    }
}
