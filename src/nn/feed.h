/* Handing rows of data to a program, a chunk of many steps at a time. */
#ifndef GW_NN_FEED_H
#define GW_NN_FEED_H

#include <gradweave/train.h>

#include "base/random.h"

enum { GW_CHUNK_STEPS = 1024 }; /* at most */

/* Rows first to first + count, counted through `order` unless that is NULL. */
typedef struct {
    const gw_rows *rows;
    const size_t *order;
    size_t first, count;
} gw_selection;

typedef struct {
    size_t width; /* elements in a row */
    char *buffer; /* a chunk of copied rows */
} gw_lane;

/* It serves programs that take the data and perhaps a rate, and give a loss. */
typedef struct {
    gw_graph *graph;
    gw_allocator allocator;
    size_t n_data;
    bool holds_probabilities[GW_MAX_INPUTS]; /* the targets of a cross-entropy */
    gw_lane lanes[GW_MAX_INPUTS];
    gw_node leaves[GW_MAX_INPUTS + 1]; /* the data, and a place for the rate */
    const double *doubles[GW_MAX_INPUTS + 1];
    const float *floats[GW_MAX_INPUTS + 1];
    char *memory;
    size_t batch;        /* rows in a step */
    size_t buffer_steps; /* steps in a chunk that goes through the buffers */
    double rates[GW_CHUNK_STEPS], losses[GW_CHUNK_STEPS];
    float float_rates[GW_CHUNK_STEPS], float_losses[GW_CHUNK_STEPS];
} gw_feed;

/* Checks the objective's inputs. NULL after an error. */
gw_feed *gw_feed_new(const gw_objective *objective);
void gw_feed_free(gw_feed *feed);

/* The program for one step; with a rate, or a zeroed node for none. */
gw_program *gw_feed_compile(gw_feed *feed, gw_node rate, gw_node loss,
                            const gw_compile_options *options);

/* Fails unless there are rows, an array of one type for each input, and fitting targets. */
gw_status gw_feed_check(const gw_feed *feed, const gw_rows *rows, const char *what);

/* Fails at the first number that is not finite in the graph's type, and names its place. The
 * selection has no order. */
gw_status gw_feed_check_finite(const gw_feed *feed, gw_selection rows, const char *what);

/* A quick test of many floats or doubles. */
bool gw_are_finite(const void *values, size_t n, bool floats);

/* Takes the next chunk, of at most `most_steps` steps, off the front of `rest`. */
gw_selection gw_feed_next(const gw_feed *feed, gw_selection *rest, size_t most_steps);

/* Runs a chunk at feed->rates, and adds each step's loss times its rows to `sum`. */
gw_status gw_feed_run(gw_feed *feed, gw_program *program, gw_selection chunk, double *sum);

/* The same for any number of rows, stopping once the sum is not finite. */
gw_status gw_feed_run_all(gw_feed *feed, gw_program *program, gw_selection rows, double *sum);

static inline size_t gw_feed_steps(const gw_feed *feed, size_t rows) {
    return rows / feed->batch + (rows % feed->batch != 0);
}

static inline double gw_rows_at(const gw_rows *rows, size_t input, size_t i) {
    return rows->doubles[input] ? rows->doubles[input][i] : rows->floats[input][i];
}

static inline gw_selection gw_all_of(const gw_rows *rows) {
    return (gw_selection){.rows = rows, .count = rows->count};
}

/* 0, 1, 2 ... in a block to release, or NULL. */
size_t *gw_order_new(const gw_allocator *allocator, size_t count);
void gw_order_shuffle(size_t *order, size_t count, gw_random *random);

#endif
