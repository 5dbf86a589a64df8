/* What the trainer's single steps and its runs of epochs share. */
#ifndef GW_NN_TRAINER_H
#define GW_NN_TRAINER_H

#include <math.h>

#include "nn/feed.h"

#define GW_EMPTY_TRAIN_REPORT ((gw_train_report){.loss = NAN, .validation_loss = NAN})

struct gw_trainer {
    gw_graph *graph;
    gw_allocator allocator;
    gw_train_options options;
    gw_rows validation_rows; /* the copy that the options point to */
    gw_node loss;
    gw_feed *feed;
    gw_optimizer *optimizer;
    gw_program *step;
    gw_program *judge; /* the loss alone; compiled when first needed */
    size_t n_variables;
    size_t weight_size, state_size; /* in elements; the weights lead the state */
    double *state;                  /* room for a copy */
    double rate;
    gw_random random;
};

/* The mean loss of the current weights. It leaves the current state in trainer->state. */
gw_status gw_trainer_judge(gw_trainer *trainer, gw_selection rows, double *loss);

/* Whether the current state, which it leaves in trainer->state, is finite. */
bool gw_trainer_is_finite(gw_trainer *trainer);

/* Records why `what` is no longer finite, and goes back to the graph's weights. `rows` may be
 * NULL, and `epoch` 0. */
gw_status gw_trainer_diverged(gw_trainer *trainer, const gw_rows *rows, const char *what,
                              size_t epoch);

/* How many of the rows the options hold out. */
size_t gw_held_out_count(const gw_train_options *options, size_t rows);

/* Rows between two progress reports, so that they come every few milliseconds. */
size_t gw_rows_between_reports(size_t weights, size_t batch);

#endif
