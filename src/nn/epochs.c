/* A run of epochs: the split, the schedule, progress, and when to stop. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "nn/outcome.h"
#include "nn/trainer.h"
#include "system/system.h"

enum { SNAPSHOT_ROWS = 4096, WORK_AN_ELEMENT = 32 };

/* Small tables have few steps in an epoch, so the automatic limits count both. */
enum { PATIENT_EPOCHS = 10, PATIENT_STEPS = 500, LONGEST_EPOCHS = 200, LONGEST_STEPS = 50000 };

typedef struct {
    gw_trainer *trainer;
    const gw_train_options *options;
    gw_selection training, validation;
    size_t *order;
    size_t epoch_steps, patience, report_rows;
    gw_progress progress;
    gw_run_record *record; /* the trainer's */
    bool is_stopped;       /* by the callback */
    double next_save;      /* in seconds */
    gw_train_report outcome;

    gw_train_report at_snapshot;
    size_t rows_since_snapshot;
    const char *not_finite; /* what ended the run */

    /* For L-BFGS, which calls back at the end of each epoch. */
    gw_status epoch_status;
    double mode;
    bool cannot_improve;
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
    const size_t steps = options->optimizer.method == GW_LBFGS
                             ? 1
                             : gw_feed_steps(trainer->feed, run->training.count);
    run->epoch_steps = steps;
    run->progress.epochs =
        options->epochs ? options->epochs : gw_larger(LONGEST_EPOCHS, LONGEST_STEPS / steps);
    run->patience =
        options->patience ? options->patience : gw_larger(PATIENT_EPOCHS, PATIENT_STEPS / steps);
    /* A network that shares its weights, as convolution does, works far more than they suggest. */
    const size_t batch = trainer->feed->batch,
                 work = trainer->computed_size / batch * WORK_AN_ELEMENT;
    run->report_rows = gw_rows_between_reports(gw_larger(trainer->weight_size, work), batch);
}

static double scheduled_rate(const training_run *run, size_t step) {
    const gw_train_options *options = run->options;
    const double rate = run->trainer->rate * run->record->plateau_factor;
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

static gw_status diverged_in_run(training_run *run, const char *what) {
    run->not_finite = what;
    return GW_ERROR_DIVERGED;
}

/* Unless `always`, saves are a second or more apart, and take a hundredth of the time at most. */
static gw_status save_run(training_run *run, bool always) {
    if (!run->options->checkpoint) return GW_OK;
    const double start = gw_clock_seconds();
    if (!always && start < run->next_save) return GW_OK;
    if (!gw_trainer_is_finite(run->trainer)) return diverged_in_run(run, "the weights");
    const gw_status status = gw_trainer_save(run->trainer, run->options->checkpoint);
    run->next_save = start + fmax(1, 100 * (gw_clock_seconds() - start));
    return status;
}

/* The callback may write to the graph. */
static gw_status report_training_progress(training_run *run) {
    const gw_train_options *options = run->options;
    if (!options->progress) return save_run(run, false);
    run->is_stopped = !options->progress(&run->progress, options->progress_data);
    const gw_status status = gw_trainer_follow_graph(run->trainer);
    return status == GW_OK && !run->is_stopped ? save_run(run, false) : status;
}

/* The steps that are left of this epoch, unless the callback stops them. */
static gw_status step_through_epoch(training_run *run) {
    gw_trainer *trainer = run->trainer;
    gw_feed *feed = trainer->feed;
    gw_run_record *record = run->record;
    gw_selection rest = {run->training.rows, run->order, record->row,
                         run->training.count - record->row};
    for (size_t reported = rest.first; rest.count > 0 && !run->is_stopped;) {
        const gw_selection chunk = gw_feed_next(feed, &rest, run->report_rows / feed->batch);
        const size_t steps = gw_feed_steps(feed, chunk.count);
        for (size_t i = 0; i < steps; i++)
            feed->rates[i] = run->progress.rate = scheduled_rate(run, record->report.steps++);
        trainer->has_left_journal = true;
        gw_status status = gw_trainer_run(trainer, chunk, &record->sum);
        if (status != GW_OK) return status;
        if (!isfinite(record->sum)) return diverged_in_run(run, "the loss");

        record->row = rest.count > 0 ? rest.first : 0;
        run->progress.loss = record->sum / (double)rest.first;
        run->progress.fraction = (double)rest.first / (double)run->training.count;
        if (rest.count > 0 && rest.first - reported >= run->report_rows) {
            reported = rest.first;
            status = report_training_progress(run);
            if (status != GW_OK) return status;
        }
    }
    return GW_OK;
}

static void keep_snapshot_as_best(training_run *run, double loss) {
    gw_trainer *trainer = run->trainer;
    memcpy(trainer->best, trainer->snapshot, gw_trainer_bytes(trainer, trainer->stepped_size));
    run->record->best_loss = loss;
    run->record->at_best = run->at_snapshot;
}

static gw_status snapshot_run(training_run *run, const gw_train_report *report) {
    if (!gw_trainer_snapshot(run->trainer, false)) return diverged_in_run(run, "the weights");
    run->at_snapshot = *report;
    run->rows_since_snapshot = 0;
    return GW_OK;
}

/* Without validation rows, a snapshot has the loss of the epoch that starts from it. Epochs that
 * cost less than a copy of the state share one. */
static gw_status weigh_by_training_loss(training_run *run) {
    if (run->progress.epoch == 0) return GW_OK;
    if (run->rows_since_snapshot == 0 && run->progress.loss < run->record->best_loss)
        keep_snapshot_as_best(run, run->progress.loss);
    run->rows_since_snapshot += run->training.count;
    const size_t due = gw_smaller(run->trainer->stepped_size / 4, SNAPSHOT_ROWS);
    return run->rows_since_snapshot >= due ? snapshot_run(run, &run->record->report) : GW_OK;
}

/* Puts the losses of the current weights into the report. */
static gw_status measure_epoch(training_run *run, gw_train_report *report) {
    gw_progress *now = &run->progress;
    report->kept_epoch = now->epoch;
    report->loss = now->loss;
    if (run->validation.count == 0) return GW_OK;
    const gw_status status = gw_trainer_judge(run->trainer, run->validation, &now->validation_loss);
    if (status != GW_OK) return status;
    if (!isfinite(now->validation_loss)) return diverged_in_run(run, "the validation loss");
    report->validation_loss = now->validation_loss;
    return GW_OK;
}

/* Keeps the weights aside if they are the best so far. */
static gw_status weigh_epoch(training_run *run) {
    gw_train_report *report = &run->record->report;
    gw_status status = measure_epoch(run, report);
    if (status != GW_OK || report->validation_loss >= run->record->best_loss) return status;
    if (run->validation.count == 0) return weigh_by_training_loss(run);
    status = snapshot_run(run, report);
    if (status == GW_OK) keep_snapshot_as_best(run, report->validation_loss);
    return status;
}

/* Progress is a thousandth of the least loss. A loss that heads for 0 would make that for ever, so
 * it must also be a hundred-thousandth of the first loss. */
static void count_idle_epochs(training_run *run) {
    const gw_progress *now = &run->progress;
    gw_run_record *record = run->record;
    const double loss = run->validation.count > 0 ? now->validation_loss : now->loss;
    if (now->epoch == 1) record->first_loss = fabs(loss);
    const double enough = fmax(1e-3 * fabs(record->least_loss), 1e-5 * record->first_loss);
    if (now->epoch == 1 || loss < record->least_loss - enough) {
        record->least_loss = loss;
        record->idle_epochs = 0;
        return;
    }
    record->idle_epochs++;
    if (run->options->schedule == GW_SCHEDULE_PLATEAU &&
        record->idle_epochs % gw_larger(run->patience / 3, 1) == 0)
        record->plateau_factor /= 2;
}

static bool patience_has_run_out(const training_run *run) {
    const bool exact = run->options->epochs > 0 && run->options->patience == 0;
    return run->cannot_improve || (!exact && run->record->idle_epochs >= run->patience);
}

static bool has_epochs_left(const training_run *run) {
    return run->record->report.epochs < run->progress.epochs && !patience_has_run_out(run);
}

static gw_status end_epoch(training_run *run) {
    const gw_status status = weigh_epoch(run);
    if (status != GW_OK) return status;
    count_idle_epochs(run);
    return report_training_progress(run);
}

static bool end_lbfgs_epoch(size_t step, double loss, void *data) {
    training_run *run = data;
    if (step == 1) gw_set(gw_training(run->trainer->graph), run->mode);
    run->progress.epoch = run->record->report.steps = ++run->record->report.epochs;
    run->progress.loss = loss;
    run->progress.fraction = 1;
    run->epoch_status = end_epoch(run);
    return run->epoch_status == GW_OK && !run->is_stopped && has_epochs_left(run);
}

/* Training needs no exact minimum, so a stall ends the run as convergence does. */
static gw_status run_lbfgs_epochs(training_run *run) {
    gw_graph *graph = run->trainer->graph;
    const gw_solver_options options = {
        .max_steps = SIZE_MAX, .progress = end_lbfgs_epoch, .progress_data = run};
    gw_solver_report report = {.stop = GW_STOP_ERROR};
    run->mode = gw_value(gw_training(graph));
    gw_set(gw_training(graph), 1);
    const gw_status status = gw_trainer_minimize(run->trainer, run->training, options, &report);
    if (status == GW_ERROR_DIVERGED) gw_error_clear(graph);
    if (report.steps == 0) gw_set(gw_training(graph), run->mode);
    run->cannot_improve = report.stop != GW_STOP_CALLBACK;
    if (report.stop == GW_STOP_BAD_START) return diverged_in_run(run, "the loss");
    return report.stop == GW_STOP_ERROR ? status : run->epoch_status;
}

static gw_status run_training_epochs(training_run *run) {
    gw_run_record *record = run->record;
    gw_status status = save_run(run, true); /* so that a bad path shows at once */
    if (status == GW_OK && run->options->optimizer.method == GW_LBFGS && has_epochs_left(run))
        status = run_lbfgs_epochs(run);
    while (status == GW_OK && !run->is_stopped) {
        if (record->row == 0) {
            if (!has_epochs_left(run)) break;
            run->progress.epoch = ++record->report.epochs;
            record->sum = 0;
            if (run->order)
                gw_order_shuffle(run->order, run->training.count, &run->trainer->random);
        }
        status = step_through_epoch(run);
        if (status == GW_OK && !run->is_stopped) status = end_epoch(run);
    }
    return status == GW_OK ? save_run(run, true) : status;
}

static void end_with_weights(training_run *run, const char *state, const gw_train_report *then) {
    gw_trainer_restore(run->trainer, state);
    run->outcome.kept_epoch = then->kept_epoch;
    run->outcome.loss = then->loss;
    run->outcome.validation_loss = then->validation_loss;
}

/* Infinite when it cannot be had. */
static double training_loss_at(training_run *run, const char *state) {
    double loss;
    gw_trainer_restore(run->trainer, state);
    gw_trainer_judge(run->trainer, run->training, &loss);
    return isfinite(loss) ? loss : INFINITY;
}

/* The last snapshot may be better than any before, or already on the way to infinity. */
static void end_with_best_weights(training_run *run) {
    const gw_trainer *trainer = run->trainer;
    const gw_train_report *at_best = &run->record->at_best;
    if (run->validation.count == 0 && run->at_snapshot.kept_epoch != at_best->kept_epoch &&
        training_loss_at(run, trainer->snapshot) <= training_loss_at(run, trainer->best))
        end_with_weights(run, trainer->snapshot, &run->at_snapshot);
    else
        end_with_weights(run, trainer->best, at_best);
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
    return gw_trainer_diverged(trainer, run->outcome.kept_epoch == 0 ? &run->training : NULL,
                               run->not_finite, "in epoch", epoch);
}

/* The first weights compete too. */
static gw_status begin_new_run(training_run *run) {
    *run->record = (gw_run_record){
        .report = GW_EMPTY_TRAIN_REPORT, .plateau_factor = 1, .first_random = run->trainer->random};
    run->at_snapshot = run->record->report;
    keep_snapshot_as_best(run, INFINITY);
    return weigh_epoch(run);
}

/* Each epoch shuffles the order of the one before. */
static void resume_loaded_run(training_run *run) {
    const gw_run_record *record = run->record;
    gw_random random = record->first_random;
    for (size_t epoch = 0; run->order && epoch < record->report.epochs; epoch++)
        gw_order_shuffle(run->order, run->training.count, &random);
    run->progress.epoch = record->report.epochs;
    run->progress.validation_loss = record->report.validation_loss;
    run->at_snapshot = record->report;
    run->rows_since_snapshot = record->row;
}

/* The part of an epoch before a stop competes too, but leaves the record as a checkpoint needs it.
 */
static gw_status choose_final_weights(training_run *run, gw_status status) {
    const gw_run_record *record = run->record;
    bool keeps_last = run->validation.count == 0 || run->options->keep_last;
    run->outcome = record->report;
    run->outcome.ending = run->is_stopped             ? GW_ENDED_BY_CALLBACK
                          : patience_has_run_out(run) ? GW_ENDED_WITHOUT_PROGRESS
                                                      : GW_ENDED_AT_LAST_EPOCH;
    if (status == GW_OK && record->row > 0) {
        status = measure_epoch(run, &run->outcome);
        keeps_last |= run->outcome.validation_loss < record->best_loss;
    }
    if (status == GW_OK && (keeps_last || run->is_stopped))
        status = snapshot_run(run, &run->outcome);
    if (status != GW_OK || !keeps_last) end_with_best_weights(run);
    return run->not_finite ? explain_divergence(run) : status;
}

static gw_status train_and_keep_best(training_run *run) {
    gw_trainer *trainer = run->trainer;
    const bool resumes = trainer->phase == GW_RUN_LOADED;
    trainer->phase = GW_RUN_GOING;
    trainer->run_rows = run->training.rows;
    plan_epochs(run);
    gw_trainer_snapshot(trainer, true);
    if (resumes) resume_loaded_run(run);
    gw_status status = resumes ? GW_OK : begin_new_run(run);
    if (status == GW_OK) status = run_training_epochs(run);
    status = choose_final_weights(run, status);
    trainer->phase = status == GW_OK && run->is_stopped ? GW_RUN_STOPPED : GW_RUN_NONE;
    if (trainer->phase == GW_RUN_STOPPED && !run->record->rows_digest)
        run->record->rows_digest = gw_trainer_digest_rows(trainer, run->training.rows);
    return status;
}

static gw_status find_run_to_resume(const training_run *run) {
    gw_trainer *trainer = run->trainer;
    const char *path = run->options->checkpoint;
    gw_status status = GW_OK;
    if (trainer->phase == GW_RUN_GOING)
        return GW_REFUSE(trainer->graph, GW_ERROR_STATE, "training: a run is already in progress");
    bool has_other_rows = false;
    if (trainer->phase == GW_RUN_LOADED)
        has_other_rows =
            run->record->rows_digest != gw_trainer_digest_rows(trainer, run->training.rows);
    else if (path && gw_file_kind_at(path) != GW_NO_FILE)
        status = gw_trainer_load_for(trainer, path, run->training.rows);
    if (trainer->phase == GW_RUN_LOADED &&
        (has_other_rows || run->record->row >= run->training.count))
        return GW_REFUSE(trainer->graph, GW_ERROR_ARGUMENT,
                         "training: the run in the loaded checkpoint was trained on other rows");
    return status;
}

gw_status gw_trainer_fit(gw_trainer *trainer, const gw_rows *rows, gw_train_report *report) {
    if (!trainer) return GW_ERROR_HANDLE;
    training_run run = {.trainer = trainer,
                        .options = &trainer->options,
                        .progress = {.loss = NAN, .validation_loss = NAN},
                        .record = &trainer->run,
                        .outcome = GW_EMPTY_TRAIN_REPORT};
    gw_status status = gw_feed_check(trainer->feed, rows, "training");
    if (status == GW_OK) status = hold_rows_out(&run, rows);
    if (status == GW_OK) status = gw_trainer_follow_graph(trainer);
    if (status == GW_OK) status = gw_trainer_allocate_best(trainer);
    if (status == GW_OK) status = find_run_to_resume(&run);
    if (status == GW_OK) status = train_and_keep_best(&run);
    if (report) *report = run.outcome;
    gw_release(&trainer->allocator, run.order);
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
