/* Training any graph on rows of data. */
#ifndef GRADWEAVE_TRAIN_H
#define GRADWEAVE_TRAIN_H

#include <gradweave/layer.h>
#include <gradweave/optimizer.h>

#define GW_MAX_INPUTS 16
#define GW_FULL_BATCH SIZE_MAX

GW_BEGIN_DECLS

/* What to minimise. With gw_batch inputs a step takes as many rows as they were built with, and
 * the loss is the mean over those rows: divide by gw_row_count. With other leaves it takes one. */
typedef struct gw_objective {
    gw_node loss;
    gw_node inputs[GW_MAX_INPUTS]; /* the leaves that rows fill, targets too; the rest zeroed */
    size_t n_variables;            /* 0 trains every variable that the loss depends on */
    const gw_node *variables;
    size_t n_updates; /* made in each step beside the optimizer's, as to carry a state along */
    const gw_update *updates;
} gw_objective;

/* An array of `count` rows for each input, all doubles or all floats. For a network they are the
 * inputs, then the targets. Arrays of the graph's own type need no conversion. */
typedef struct gw_rows {
    size_t count;
    const double *doubles[GW_MAX_INPUTS];
    const float *floats[GW_MAX_INPUTS];
} gw_rows;

typedef struct gw_progress {
    size_t epoch;    /* from 1 */
    size_t epochs;   /* the most that there will be; 0 when there is no bound */
    double fraction; /* of this epoch; exactly 1 once, at its end */
    double rate;
    double loss;            /* the mean over this epoch's steps so far */
    double validation_loss; /* the latest; NaN without validation rows */
} gw_progress;

/* Called after each epoch, and every few milliseconds within one. Return false to stop the run,
 * which is no error. It may read and write the graph, which holds the current weights. */
typedef bool gw_progress_callback(const gw_progress *progress, void *data);

typedef enum gw_schedule {
    GW_SCHEDULE_CONSTANT,
    GW_SCHEDULE_COSINE,      /* half a cosine, down to 0 over the epochs */
    GW_SCHEDULE_LINEAR,      /* a straight line, down to 0 */
    GW_SCHEDULE_EXPONENTIAL, /* down to a hundredth */
    GW_SCHEDULE_PLATEAU      /* halved after each third of the patience without progress */
} gw_schedule;

typedef struct gw_train_options {
    gw_optimizer_options optimizer;
    gw_schedule schedule;
    size_t warmup_steps; /* over which the rate first rises in a straight line */
    size_t batch;        /* an MLP's rows a step; 0 is 32. An objective's inputs fix their own */

    /* With 0 epochs the run ends once the validation loss, or else the training loss, has made no
     * progress for `patience` epochs. Any other number is run exactly, unless patience is set. */
    size_t epochs;
    size_t patience; /* 0 is 10 epochs or 500 steps, whichever is more */

    double validation;              /* the fraction of the rows to hold out */
    const gw_rows *validation_rows; /* or rows held out already */
    bool keep_last;                 /* instead of the weights with the least validation loss */

    bool in_order;  /* instead of shuffling each epoch */
    uint64_t seed;  /* for the split and the shuffles; unless it is 0, also for gw_seed */
    size_t threads; /* at most; 0 follows the graph */

    gw_progress_callback *progress;
    void *progress_data;

    /* A file that the run is saved to as it goes. If it exists, the run goes on from it. */
    const char *checkpoint;
} gw_train_options;

typedef enum gw_ending {
    GW_ENDED_AT_LAST_EPOCH,
    GW_ENDED_WITHOUT_PROGRESS,
    GW_ENDED_BY_CALLBACK
} gw_ending;

typedef struct gw_train_report {
    gw_ending ending;
    size_t epochs, steps; /* that were run; a stopped epoch counts */
    size_t kept_epoch;    /* whose weights the graph holds; 0 if none beat the first weights */
    double loss, validation_loss; /* in that epoch; NaN where there is none */
} gw_train_report;

/* Trains from the variables' current values and leaves the result in them. After an error, such
 * as GW_ERROR_DIVERGED, they hold the best weights of the epochs before. The report may be NULL. */
gw_status gw_train(const gw_objective *objective, const gw_rows *rows,
                   const gw_train_options *options, gw_train_report *report);

/* A trainer keeps the compiled step and the optimizer's state from one call to the next. The graph
 * shows each step, and each step sees what was written to the graph. The trainer's nodes stay in
 * the graph. On failure the result is NULL and the graph says why. */
typedef struct gw_trainer gw_trainer;

gw_trainer *gw_trainer_new(const gw_objective *objective, const gw_train_options *options);
void gw_trainer_free(gw_trainer *trainer);

/* One run as by gw_train, going on from the optimizer's state. */
gw_status gw_trainer_fit(gw_trainer *trainer, const gw_rows *rows, gw_train_report *report);

/* Steps over the rows once, in order and at the optimizer's own rate, and gives their mean loss
 * (`loss` may be NULL). A step that fails is undone, and those before it are kept. */
gw_status gw_trainer_steps(gw_trainer *trainer, const gw_rows *rows, double *loss);

/* The mean loss of the current weights on the rows, in prediction mode; NaN after an error. */
double gw_trainer_loss(gw_trainer *trainer, const gw_rows *rows);

/* The optimizer's rate from the next step on. A schedule multiplies it. */
gw_status gw_trainer_set_rate(gw_trainer *trainer, double rate);
double gw_trainer_rate(const gw_trainer *trainer);

/* A checkpoint holds all that the next step depends on. Saved from the progress callback, or after
 * the callback has stopped a run, it holds that run too, and the first gw_trainer_fit after loading
 * finishes it. A file that is damaged, or is of another objective or options, changes nothing. */
gw_status gw_trainer_save(gw_trainer *trainer, const char *path);
gw_status gw_trainer_load(gw_trainer *trainer, const char *path);

GW_END_DECLS

#endif
