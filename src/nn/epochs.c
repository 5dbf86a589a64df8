/* A run of epochs: the split, the schedule, progress, and when to stop. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "nn/outcome.h"
#include "nn/trainer.h"

enum { CHECKPOINT_ROWS = 4096 };

/* Small tables have few steps in an epoch, so the automatic limits count both. */
enum { PATIENT_EPOCHS = 10, PATIENT_STEPS = 500, LONGEST_EPOCHS = 200, LONGEST_STEPS = 50000 };

typedef struct {
    gw_trainer *trainer;
    const gw_train_options *options;
    gw_selection training, validation;
    size_t *order;
    size_t epoch_steps, patience, report_rows;
    gw_progress progress;
    gw_train_report report;

    double *best; /* the checkpoint with the least watched loss */
    double best_loss;
    gw_train_report at_best, at_checkpoint;
    size_t rows_since_checkpoint;
    const char *not_finite; /* what stopped the run */

    double first_loss;  /* the scale that progress is measured on */
    double record;      /* the watched loss when it last made progress */
    size_t idle_epochs; /* since then */
    double plateau_factor;
} training_run;

size_t gw_held_out_count(const gw_train_options *options, size_t rows) {
    if (!(options->validation > 0 && options->validation < 1) || rows < 2) return 0;
    const size_t share = (size_t)round(options->validation * (double)rows);
    return gw_smaller(gw_larger(share, 1), rows - 1);
}

size_t gw_rows_between_reports(size_t weights, size_t batch) {
    const size_t weights_touched = (size_t)1 << 27, most_steps = 16384;
    const size_t steps = weights_touched / gw_larger(weights, 1) / (batch + 8);
    return gw_smaller(gw_larger(steps, 1), most_steps) * batch;
}

/* The held-out rows depend on the seed alone, so that further runs never train on them. */
static gw_status hold_rows_out(training_run *run, const gw_rows *rows) {
    gw_trainer *trainer = run->trainer;
    const gw_train_options *options = run->options;
    const size_t held_out = gw_held_out_count(options, rows->count);
    if (options->validation > 0 && held_out == 0)
        return GW_REFUSE(trainer->graph, GW_ERROR_ARGUMENT,
                         "training: one row cannot be split for validation");
    const size_t kept = rows->count - held_out;
    if (!options->in_order && (held_out > 0 || kept > trainer->feed->batch)) {
        run->order = gw_order_new(&trainer->allocator, rows->count);
        if (!run->order) return gw_nn_no_memory(trainer->graph, "training");
        if (held_out > 0) gw_order_shuffle(run->order, rows->count, &(gw_random){options->seed});
    }
    run->training = (gw_selection){rows, run->order, 0, kept};
    run->validation = (gw_selection){rows, run->order, kept, held_out};
    const gw_rows *given = options->validation_rows;
    if (!given) return GW_OK;
    run->validation = gw_all_of(given);
    return gw_feed_check(trainer->feed, given, "validation");
}

static void plan_epochs(training_run *run) {
    const gw_trainer *trainer = run->trainer;
    const gw_train_options *options = run->options;
    const size_t steps = gw_feed_steps(trainer->feed, run->training.count);
    run->epoch_steps = steps;
    run->progress.epochs =
        options->epochs ? options->epochs : gw_larger(LONGEST_EPOCHS, LONGEST_STEPS / steps);
    run->patience =
        options->patience ? options->patience : gw_larger(PATIENT_EPOCHS, PATIENT_STEPS / steps);
    run->report_rows = gw_rows_between_reports(trainer->weight_size, trainer->feed->batch);
}

static double scheduled_rate(const training_run *run, size_t step) {
    const gw_train_options *options = run->options;
    const double rate = run->trainer->rate * run->plateau_factor;
    if (step < options->warmup_steps)
        return rate * (double)(step + 1) / (double)options->warmup_steps;
    if (options->schedule == GW_SCHEDULE_CONSTANT) return rate;
    const double total = (double)run->progress.epochs * (double)run->epoch_steps;
    const double warmup = (double)options->warmup_steps;
    const double done = ((double)step - warmup) / (total - warmup);
    switch (options->schedule) {
    case GW_SCHEDULE_COSINE: return rate * (1 + cos(M_PI * done)) / 2;
    case GW_SCHEDULE_LINEAR: return rate * (1 - done);
    case GW_SCHEDULE_EXPONENTIAL: return rate * pow(0.01, done);
    default: return rate;
    }
}

/* The callback may write to the graph. */
static gw_status report_training_progress(training_run *run) {
    const gw_train_options *options = run->options;
    if (!options->progress) return GW_OK;
    if (!options->progress(&run->progress, options->progress_data))
        run->report.ending = GW_ENDED_BY_CALLBACK;
    return gw_trainer_follow_graph(run->trainer);
}

static gw_status diverged_in_run(training_run *run, const char *what) {
    run->not_finite = what;
    return GW_ERROR_DIVERGED;
}

/* The steps of one epoch, unless the callback stops it. */
static gw_status step_through_epoch(training_run *run) {
    gw_trainer *trainer = run->trainer;
    gw_feed *feed = trainer->feed;
    if (run->order) gw_order_shuffle(run->order, run->training.count, &trainer->random);
    gw_selection rest = run->training;
    double sum = 0;
    size_t reported = 0;
    while (rest.count > 0 && run->report.ending != GW_ENDED_BY_CALLBACK) {
        const gw_selection chunk = gw_feed_next(feed, &rest, run->report_rows / feed->batch);
        const size_t steps = gw_feed_steps(feed, chunk.count);
        for (size_t i = 0; i < steps; i++)
            feed->rates[i] = run->progress.rate = scheduled_rate(run, run->report.steps++);
        gw_status status = gw_trainer_run(trainer, chunk, &sum);
        if (status != GW_OK) return status;
        if (!isfinite(sum)) return diverged_in_run(run, "the loss");

        run->progress.loss = sum / (double)rest.first;
        run->progress.fraction = (double)rest.first / (double)run->training.count;
        if (rest.count > 0 && rest.first - reported >= run->report_rows) {
            reported = rest.first;
            status = report_training_progress(run);
            if (status != GW_OK) return status;
        }
    }
    return GW_OK;
}

static void keep_checkpoint_as_best(training_run *run, double loss) {
    memcpy(run->best, run->trainer->checkpoint, run->trainer->trained_size * sizeof *run->best);
    run->best_loss = loss;
    run->at_best = run->at_checkpoint;
}

static gw_status checkpoint_run(training_run *run) {
    if (!gw_trainer_checkpoint(run->trainer, false)) return diverged_in_run(run, "the weights");
    run->at_checkpoint = run->report;
    run->rows_since_checkpoint = 0;
    return GW_OK;
}

/* Without validation rows, a checkpoint has the loss of the epoch that starts from it. Epochs that
 * cost less than a copy of the state share one. */
static gw_status weigh_by_training_loss(training_run *run) {
    if (run->progress.epoch == 0) return GW_OK;
    if (run->rows_since_checkpoint == 0 && run->progress.loss < run->best_loss)
        keep_checkpoint_as_best(run, run->progress.loss);
    run->rows_since_checkpoint += run->training.count;
    const size_t due = gw_smaller(run->trainer->trained_size / 4, CHECKPOINT_ROWS);
    return run->rows_since_checkpoint >= due ? checkpoint_run(run) : GW_OK;
}

/* Measures the validation loss, and keeps the weights aside if they are the best so far. */
static gw_status weigh_epoch(training_run *run) {
    gw_progress *now = &run->progress;
    run->report.kept_epoch = now->epoch;
    run->report.loss = now->loss;
    if (run->validation.count == 0) return weigh_by_training_loss(run);
    gw_status status = gw_trainer_judge(run->trainer, run->validation, &now->validation_loss);
    if (status != GW_OK) return status;
    if (!isfinite(now->validation_loss)) return diverged_in_run(run, "the validation loss");
    run->report.validation_loss = now->validation_loss;
    if (now->validation_loss >= run->best_loss) return GW_OK;
    status = checkpoint_run(run);
    if (status == GW_OK) keep_checkpoint_as_best(run, now->validation_loss);
    return status;
}

/* Progress is a thousandth of the record. A loss that heads for 0 would make that for ever, so it
 * must also be a hundred-thousandth of the first loss. */
static bool patience_has_run_out(training_run *run) {
    const gw_progress *now = &run->progress;
    const double loss = run->validation.count > 0 ? now->validation_loss : now->loss;
    if (now->epoch == 1) run->first_loss = fabs(loss);
    const double enough = fmax(1e-3 * fabs(run->record), 1e-5 * run->first_loss);
    if (now->epoch == 1 || loss < run->record - enough) {
        run->record = loss;
        run->idle_epochs = 0;
        return false;
    }
    run->idle_epochs++;
    if (run->options->schedule == GW_SCHEDULE_PLATEAU &&
        run->idle_epochs % gw_larger(run->patience / 3, 1) == 0)
        run->plateau_factor /= 2;
    const bool exact = run->options->epochs > 0 && run->options->patience == 0;
    return !exact && run->idle_epochs >= run->patience;
}

static gw_status run_training_epochs(training_run *run) {
    gw_train_report *report = &run->report;
    gw_status status = weigh_epoch(run); /* the first weights compete too */
    while (status == GW_OK && report->ending == GW_ENDED_AT_LAST_EPOCH &&
           report->epochs < run->progress.epochs) {
        run->progress.epoch = ++report->epochs;
        status = step_through_epoch(run);
        if (status == GW_OK) status = weigh_epoch(run);
        if (status != GW_OK || report->ending == GW_ENDED_BY_CALLBACK) break;
        if (patience_has_run_out(run)) report->ending = GW_ENDED_WITHOUT_PROGRESS;
        status = report_training_progress(run);
    }
    return status;
}

static void end_with_weights(training_run *run, const double *state, const gw_train_report *then) {
    gw_trainer_restore(run->trainer, state);
    run->report.kept_epoch = then->kept_epoch;
    run->report.loss = then->loss;
    run->report.validation_loss = then->validation_loss;
}

/* Infinite when it cannot be had. */
static double training_loss_at(training_run *run, const double *state) {
    double loss;
    gw_trainer_restore(run->trainer, state);
    gw_trainer_judge(run->trainer, run->training, &loss);
    return isfinite(loss) ? loss : INFINITY;
}

/* The last checkpoint may be better than any before, or already on the way to infinity. */
static void end_with_best_weights(training_run *run) {
    const double *last = run->trainer->checkpoint;
    if (run->validation.count == 0 && run->at_checkpoint.kept_epoch != run->at_best.kept_epoch &&
        training_loss_at(run, last) <= training_loss_at(run, run->best))
        end_with_weights(run, last, &run->at_checkpoint);
    else
        end_with_weights(run, run->best, &run->at_best);
}

/* A NaN that has done no harm by the second epoch is one that the graph masks. */
static gw_status explain_divergence(training_run *run) {
    gw_trainer *trainer = run->trainer;
    const size_t epoch = gw_larger(run->progress.epoch, 1);
    const gw_rows *held_out = run->options->validation_rows;
    if (epoch <= 2 &&
        (gw_feed_check_finite(trainer->feed, gw_all_of(run->training.rows), "training") != GW_OK ||
         (held_out &&
          gw_feed_check_finite(trainer->feed, gw_all_of(held_out), "validation") != GW_OK)))
        return gw_nn_failed(trainer->graph);
    return gw_trainer_diverged(trainer, run->report.kept_epoch == 0 ? &run->training : NULL,
                               run->not_finite, "in epoch", epoch);
}

static gw_status train_and_keep_best(training_run *run) {
    gw_trainer *trainer = run->trainer;
    run->best = gw_allocate(&trainer->allocator, trainer->trained_size, sizeof *run->best);
    if (!run->best) return gw_nn_no_memory(trainer->graph, "training");
    gw_trainer_checkpoint(trainer, true);
    keep_checkpoint_as_best(run, INFINITY);
    plan_epochs(run);
    gw_status status = run_training_epochs(run);
    const bool keeps_last = run->validation.count == 0 || run->options->keep_last;
    if (status == GW_OK && keeps_last) status = checkpoint_run(run);
    if (status != GW_OK || !keeps_last) end_with_best_weights(run);
    return run->not_finite ? explain_divergence(run) : status;
}

gw_status gw_trainer_fit(gw_trainer *trainer, const gw_rows *rows, gw_train_report *report) {
    if (!trainer) return GW_ERROR_HANDLE;
    training_run run = {.trainer = trainer,
                        .options = &trainer->options,
                        .progress = {.loss = NAN, .validation_loss = NAN},
                        .report = GW_EMPTY_TRAIN_REPORT,
                        .at_checkpoint = GW_EMPTY_TRAIN_REPORT,
                        .plateau_factor = 1};
    gw_status status = gw_feed_check(trainer->feed, rows, "training");
    if (status == GW_OK) status = hold_rows_out(&run, rows);
    if (status == GW_OK) status = gw_trainer_follow_graph(trainer);
    if (status == GW_OK) status = train_and_keep_best(&run);
    if (report) *report = run.report;
    gw_release(&trainer->allocator, run.order);
    gw_release(&trainer->allocator, run.best);
    return status;
}

gw_status gw_train(const gw_objective *objective, const gw_rows *rows,
                   const gw_train_options *options, gw_train_report *report) {
    if (report) *report = GW_EMPTY_TRAIN_REPORT;
    if (!objective) return GW_ERROR_HANDLE;
    const gw_position mark = gw_mark(objective->loss.graph);
    gw_trainer *trainer = gw_trainer_new(objective, options);
    if (!trainer) return gw_nn_failed(objective->loss.graph);
    const gw_status status = gw_trainer_fit(trainer, rows, report);
    gw_trainer_free(trainer);
    gw_nn_drop_since(mark);
    return status;
}
