/* What the trainer's single steps and its runs of epochs share. */
#ifndef GW_NN_TRAINER_H
#define GW_NN_TRAINER_H

#include <math.h>

#include <gradweave/inspect.h>

#include "nn/feed.h"
#include "nn/journal.h"

#define GW_EMPTY_TRAIN_REPORT ((gw_train_report){.loss = NAN, .validation_loss = NAN})

/* A leaf that the loss reads, and that is neither fed nor trained. The programs hold it as a
 * constant until it first changes, and as state from then on. */
typedef struct {
    gw_node leaf;
    uint64_t version;
    bool has_changed;
} gw_untrained_leaf;

struct gw_trainer {
    gw_graph *graph;
    gw_allocator allocator;
    gw_train_options options;
    gw_rows validation_rows; /* the copy that the options point to */
    gw_node loss;
    gw_feed *feed;
    gw_optimizer *optimizer;
    size_t n_variables;
    double rate;
    gw_random random;
    bool has_stepped;
    bool fails_quietly; /* an op of the loss can give infinity and raise no floating-point flag */

    gw_untrained_leaf *untrained;
    size_t n_untrained;
    uint64_t writes_seen; /* the graph's count after the last step */

    gw_program *step;  /* attached to the graph */
    gw_program *judge; /* the loss alone; compiled when first needed */

    /* The state is the weights, the optimizer's own, and the untrained leaves that have changed.
     * These are where the three end, in elements. */
    size_t weight_size, trained_size, state_size;
    double *state;      /* room for a copy */
    double *checkpoint; /* the state to go back to */
    gw_journal journal; /* the steps since then */
};

/* Whether a leaf may have been written since the last step. */
static inline bool gw_trainer_was_bypassed(const gw_trainer *trainer) {
    return !trainer->has_stepped || gw_write_count(trainer->graph) != trainer->writes_seen;
}

/* Compiles the step again if a leaf that it holds as a constant has changed. */
gw_status gw_trainer_follow_graph(gw_trainer *trainer);

/* Steps over the rows at feed->rates, as gw_feed_run_all does. */
gw_status gw_trainer_run(gw_trainer *trainer, gw_selection rows, double *sum);

/* The mean loss of the current weights. */
gw_status gw_trainer_judge(gw_trainer *trainer, gw_selection rows, double *loss);

/* Makes the current state the checkpoint; unless `always`, only if it is finite. Returns whether
 * it is. */
bool gw_trainer_checkpoint(gw_trainer *trainer, bool always);

/* Sets the weights and the optimizer's state from a copy of the checkpoint. */
void gw_trainer_restore(gw_trainer *trainer, const double *checkpoint);

/* Records that `what` stopped being finite at that place, such as "in epoch 2". If no step had
 * changed the weights, the rows that were `tried` show whether the rate can be to blame. */
gw_status gw_trainer_diverged(gw_trainer *trainer, const gw_selection *tried, const char *what,
                              const char *place, size_t number);

/* How many of the rows the options hold out. */
size_t gw_held_out_count(const gw_train_options *options, size_t rows);

/* Rows between two progress reports, so that they come every few milliseconds. */
size_t gw_rows_between_reports(size_t weights, size_t batch);

#endif
