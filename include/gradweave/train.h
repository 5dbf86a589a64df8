/* Training any graph on rows of data. */
#ifndef GRADWEAVE_TRAIN_H
#define GRADWEAVE_TRAIN_H

#include <gradweave/layer.h>
#include <gradweave/optimizer.h>

#define GW_MAX_INPUTS 16
#define GW_FULL_BATCH SIZE_MAX

GW_BEGIN_DECLS

/* What to minimise. With gw_batch inputs, each step takes as many rows as they were built with, and
 * the loss must be the mean over those rows: divide by gw_row_count. With other leaves, each step
 * takes one row. */
typedef struct gw_objective {
    gw_node loss;
    gw_node inputs[GW_MAX_INPUTS]; /* the leaves that receive the data, targets included */
    size_t n_variables;            /* 0 trains every variable that the loss depends on */
    const gw_node *variables;
    size_t n_updates; /* further updates for each step, such as a running mean */
    const gw_update *updates;
} gw_objective;

/* The data: an array of `count` rows for each input, either all doubles or all floats. For an MLP,
 * the arrays are the inputs and then the targets. The graph's own type is fastest. */
typedef struct gw_rows {
    size_t count;
    const double *doubles[GW_MAX_INPUTS];
    const float *floats[GW_MAX_INPUTS];
} gw_rows;

typedef struct gw_progress {
    size_t epoch;    /* from 1 */
    size_t epochs;   /* the most that the run can take; 0 if there is no limit */
    double fraction; /* how much of this epoch is done; exactly 1 at its end */
    double rate;
    double loss;            /* the mean over this epoch's steps so far */
    double validation_loss; /* the latest; NaN without validation rows */
} gw_progress;

/* Called after each epoch, and every few milliseconds during one. Return false to stop the run
 * without an error. It may read and write the graph, which holds the current weights. */
typedef bool gw_progress_callback(const gw_progress *progress, void *data);

typedef enum gw_schedule {
    GW_SCHEDULE_CONSTANT,
    GW_SCHEDULE_COSINE,      /* half a cosine, down to 0 over the epochs */
    GW_SCHEDULE_LINEAR,      /* a straight line, down to 0 */
    GW_SCHEDULE_EXPONENTIAL, /* down to a hundredth */
    GW_SCHEDULE_PLATEAU      /* halved after patience / 3 epochs without improvement */
} gw_schedule;

typedef struct gw_train_options {
    gw_optimizer_options optimizer;
    gw_schedule schedule;
    size_t warmup_steps; /* raises the rate linearly over this many steps first */
    size_t batch;        /* the batch size, for an MLP only; default 32 */

    /* Training stops early when the loss has not improved for `patience` epochs. That means the
     * validation loss, if there is one. If you set only `epochs`, exactly that many are run. */
    size_t epochs;
    size_t patience; /* default: 10 epochs, or 500 steps if that is longer */

    double validation;              /* the fraction of the rows to hold out */
    const gw_rows *validation_rows; /* or validation rows of your own */
    bool keep_last;                 /* keeps the last weights instead of the best */

    bool in_order;  /* instead of shuffling each epoch */
    uint64_t seed;  /* for shuffling and validation; passed to gw_seed unless it is 0 */
    size_t threads; /* the most to use; default: the graph's */

    gw_progress_callback *progress;
    void *progress_data;

    /* A file that the run is saved to as it goes. If it exists, training resumes from it. */
    const char *checkpoint;
} gw_train_options;

typedef enum gw_ending {
    GW_ENDED_AT_LAST_EPOCH,
    GW_ENDED_WITHOUT_PROGRESS,
    GW_ENDED_BY_CALLBACK
} gw_ending;

typedef struct gw_train_report {
    gw_ending ending;
    size_t epochs, steps;         /* that were run; a stopped epoch counts */
    size_t kept_epoch;            /* whose weights were kept; 0 for the initial weights */
    double loss, validation_loss; /* in that epoch; NaN where there is none */
} gw_train_report;

/* Trains the variables, starting from their current values. After an error, such as
 * GW_ERROR_DIVERGED, they hold the best weights of the earlier epochs. The report may be NULL. */
gw_status gw_train(const gw_objective *objective, const gw_rows *rows,
                   const gw_train_options *options, gw_train_report *report);

/* A trainer keeps the compiled step and the optimizer's state between calls. The graph always shows
 * the latest weights, and each step sees the leaves that you have set. The trainer's nodes stay in
 * the graph. On failure gw_trainer_new returns NULL, and the graph holds the error. */
typedef struct gw_trainer gw_trainer;

gw_trainer *gw_trainer_new(const gw_objective *objective, const gw_train_options *options);
void gw_trainer_free(gw_trainer *trainer);

/* Trains as gw_train does, but continues from the optimizer's current state. */
gw_status gw_trainer_fit(gw_trainer *trainer, const gw_rows *rows, gw_train_report *report);

/* Makes one pass over the rows, in order and without a schedule. `loss` receives their mean loss,
 * and may be NULL. A step that fails is undone, and the earlier ones are kept. */
gw_status gw_trainer_steps(gw_trainer *trainer, const gw_rows *rows, double *loss);

/* The mean loss of the current weights on the rows, in prediction mode; NaN after an error. */
double gw_trainer_loss(gw_trainer *trainer, const gw_rows *rows);

/* The learning rate from the next step on. A schedule scales it. */
gw_status gw_trainer_set_rate(gw_trainer *trainer, double rate);
double gw_trainer_rate(const gw_trainer *trainer);

/* A checkpoint holds everything needed to resume training. If you save it in the progress callback,
 * or after the callback has stopped a run, the first gw_trainer_fit after loading finishes that
 * run. Loading fails and changes nothing if the file is damaged, or was saved with another
 * objective or other options. */
gw_status gw_trainer_save(gw_trainer *trainer, const char *path);
gw_status gw_trainer_load(gw_trainer *trainer, const char *path);

GW_END_DECLS

#endif
