/* What the trainer's single steps, its runs of epochs and its checkpoints share. */
#ifndef GW_NN_TRAINER_H
#define GW_NN_TRAINER_H

#include <math.h>

#include <gradweave/inspect.h>
#include <gradweave/solve.h>

#include "nn/feed.h"
#include "nn/journal.h"

#define GW_EMPTY_TRAIN_REPORT ((gw_train_report){.loss = NAN, .validation_loss = NAN})

/* A leaf that a step reads, and that no row fills. If steps do not change it, the programs hold it
 * as a constant until it is first written, and as state from then on. */
typedef struct {
    gw_update update;
    size_t size;
    uint64_t version;
    bool is_state;
} gw_trainer_leaf;

/* How far a run of epochs has come. */
typedef struct {
    gw_train_report report, at_best;
    size_t row;       /* how many of the current epoch are done; 0 between epochs */
    double sum;       /* of their losses */
    double best_loss; /* the watched loss of the trainer's `best` */

    double first_loss;  /* the scale that progress is measured on */
    double least_loss;  /* the watched loss when it last made progress */
    size_t idle_epochs; /* since then */
    double plateau_factor;

    gw_random first_random; /* from which the shuffles can be made again */
    uint64_t rows_digest;   /* 0 until a checkpoint may need it */
} gw_run_record;

typedef enum {
    GW_RUN_NONE,
    GW_RUN_GOING,
    GW_RUN_STOPPED, /* by the callback; its last state is the snapshot */
    GW_RUN_LOADED   /* the next fit goes on with it */
} gw_run_phase;

struct gw_trainer {
    gw_graph *graph;
    gw_allocator allocator;
    gw_train_options options;
    gw_rows validation_rows; /* the copy that the options point to */
    gw_node loss;
    gw_feed *feed;
    gw_optimizer *optimizer;
    double rate;
    gw_random random; /* for the shuffles */
    bool has_stepped;
    bool fails_quietly; /* an op of the loss can give infinity and raise no floating-point flag */
    uint64_t graph_digest, overrides_digest;

    /* First the objective's updates and the declared ones, then the variables, the optimizer's
     * state, and the leaves that no step changes. These are where the four end. */
    gw_trainer_leaf *leaves;
    size_t n_carried, n_judged, n_stepped, n_leaves, leaf_capacity;
    size_t weight_size, stepped_size; /* in elements */
    size_t computed_size;             /* of all the nodes that the loss is computed through */
    uint64_t writes_seen;             /* the graph's count after the last step */

    gw_program *step;  /* attached to the graph */
    gw_program *judge; /* the loss alone, in prediction mode; compiled when first needed */
    bool is_outdated;  /* the step holds a constant that has changed */

    /* These two are copies of the stepped leaves, in the graph's type. */
    bool in_floats;
    char *snapshot;        /* the state to go back to */
    char *best;            /* the run's best; allocated when first needed */
    gw_journal journal;    /* the steps since the snapshot */
    bool has_left_journal; /* a run has taken steps that it lacks */

    gw_run_phase phase;
    gw_run_record run;
    const gw_rows *run_rows; /* while it is going */
};

/* trainer.c */

/* Whether a leaf may have been written since the last step. */
static inline bool gw_trainer_was_bypassed(const gw_trainer *trainer) {
    return !trainer->has_stepped || gw_write_count(trainer->graph) != trainer->writes_seen;
}

/* Tells whether a leaf has changed. */
uint64_t gw_version_of_leaf(gw_node leaf);

/* Compiles the step again if a leaf that it holds as a constant has changed. */
gw_status gw_trainer_follow_graph(gw_trainer *trainer);

/* Steps over the rows at feed->rates, as gw_feed_run_all does. */
gw_status gw_trainer_run(gw_trainer *trainer, gw_selection rows, double *sum);

/* The mean loss of the current weights. */
gw_status gw_trainer_judge(gw_trainer *trainer, gw_selection rows, double *loss);

/* Records that `what` stopped being finite at that place, such as "in epoch 2". If no step had
 * changed the weights, the rows that were `tried` show whether the rate can be to blame. */
gw_status gw_trainer_diverged(gw_trainer *trainer, const gw_selection *tried, const char *what,
                              const char *place, size_t number);

/* leaves.c: lists the leaves, and makes the optimizer. The graph is in training mode. */
gw_status gw_trainer_survey(gw_trainer *trainer, const gw_objective *objective);

/* full_batch.c: gw_minimize on the trainer's loss and variables, and these rows. */
gw_status gw_trainer_minimize(gw_trainer *trainer, gw_selection rows, gw_solver_options options,
                              gw_solver_report *report);

/* snapshot.c */

static inline size_t gw_trainer_bytes(const gw_trainer *trainer, size_t elements) {
    return elements * (trainer->in_floats ? sizeof(float) : sizeof(double));
}

bool gw_trainer_is_finite(gw_trainer *trainer);

/* Makes the current state the snapshot; unless `always`, only if it is finite. Returns whether it
 * did. */
bool gw_trainer_snapshot(gw_trainer *trainer, bool always);

/* These take the snapshot or the best. */
void gw_trainer_restore(gw_trainer *trainer, const char *copy);
bool gw_trainer_holds(gw_trainer *trainer, const char *copy);

gw_status gw_trainer_allocate_best(gw_trainer *trainer);

/* checkpoint.c */

static inline uint64_t gw_digest_word(uint64_t digest, uint64_t word) {
    digest = (digest ^ word) * 0x9E3779B97F4A7C15U;
    return digest ^ digest >> 32;
}

uint64_t gw_digest_number(uint64_t digest, double number);

/* Of these rows and the validation rows. It is never 0. */
uint64_t gw_trainer_digest_rows(const gw_trainer *trainer, const gw_rows *rows);

/* gw_trainer_load. If the file holds a run, and `rows` are given, the run must have had them. */
gw_status gw_trainer_load_for(gw_trainer *trainer, const char *path, const gw_rows *rows);

/* epochs.c */

/* How many of the rows the options hold out. */
size_t gw_held_out_count(const gw_train_options *options, size_t rows);

/* Rows between two progress reports, so that they come every few milliseconds. */
size_t gw_rows_between_reports(size_t weights, size_t batch);

#endif
