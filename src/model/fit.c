/* Training a model, with defaults that suit the table. */
#include <math.h>

#include <gradweave/perceptron.h>
#include <gradweave/tensor.h>

#include "base/failure.h"
#include "base/memory.h"
#include "model/dataset.h"
#include "model/parameters.h"

enum { FEWEST_FOLDED_ROWS = 20, MOST_FOLDED_ROWS = 1000, USUAL_FOLDED_EPOCHS = 50 };

/* It trains six networks, so both their steps and their arithmetic must be cheap. */
static bool will_cross_validate(const gw_model *model, size_t rows,
                                const gw_model_training *training) {
    if (training->validation != 0 || model->trained || model->kind != GW_MODEL_MLP ||
        model->stem.count || rows < FEWEST_FOLDED_ROWS || rows > MOST_FOLDED_ROWS)
        return false;
    const gw_mlp_info network = gw_mlp_inspect(model->network);
    double weights = 0;
    for (size_t i = 0; i < network.n_layers; i++)
        weights += (double)network.layers[i].inputs * (double)network.layers[i].width;
    const double epochs = training->epochs ? (double)training->epochs : USUAL_FOLDED_EPOCHS;
    return (double)rows * epochs * fmax(weights, 4000) <= 1e9;
}

static double held_out_fraction(const gw_model *model, size_t rows,
                                const gw_model_training *training) {
    if (training->validation != 0) return fmax(training->validation, 0);
    if (model->trained && training->epochs) return 0; /* new rows are there to be learned */
    if (model->kind == GW_MODEL_PERCEPTRON || rows < 50 ||
        will_cross_validate(model, rows, training))
        return 0;
    return fmin(fmax(0.1, 10 / (double)rows), 10000 / (double)rows);
}

/* Weight decay stands for a prior, so it fades as the rows grow. Much of it would blunt a curve. */
static gw_optimizer_options suited_optimizer(const gw_model *model, gw_optimizer_options options,
                                             size_t rows) {
    if (options.weight_decay == 0 && options.method == GW_ADAM)
        options.weight_decay = fmin(gw_class_count(model) ? 0.002 : 0.0003, 2 / (double)rows);
    return options;
}

gw_objective gw_model_objective(const gw_model *model, size_t batch) {
    const gw_node x = gw_batch(model->graph, "inputs", (gw_shape){2, {batch, model->inputs}}),
                  t = gw_batch(model->graph, "targets", (gw_shape){2, {batch, model->outputs}});
    return (gw_objective){.loss = gw_mlp_loss(model->network, gw_stem_apply(model, x), t),
                          .inputs = {x, t}};
}

/* The last run is longer than the best of the folds, because its learning rate falls. The noisier
 * the target has proved, the more its weights decay. */
static gw_status plan_by_folds(gw_model *model, const gw_dataset *data,
                               const gw_model_training *training, gw_train_options *options,
                               gw_model_report *report, gw_failure *failure) {
    gw_optimizer_options *optimizer = &options->optimizer;
    if (optimizer->rate == 0 && (optimizer->method == GW_ADAM || optimizer->method == GW_ADAMW))
        optimizer->rate = 0.015;
    if (!training->batch)
        options->batch = gw_smaller(data->training < 300 ? 32 : 64, data->training);
    gw_best_round best;
    const gw_status status = gw_cross_validate(model, data, options, report, &best, failure);
    if (status != GW_OK || training->epochs) return status;
    options->schedule = GW_SCHEDULE_COSINE;
    options->epochs = 3 * best.epochs;
    if (optimizer->method == GW_ADAM && training->optimizer.weight_decay == 0)
        optimizer->weight_decay =
            fmax(optimizer->weight_decay, 6 * best.error / (double)data->training);
    return GW_OK;
}

static gw_status fit_mlp(gw_model *model, const gw_dataset *data, const gw_model_training *training,
                         gw_model_report *report, gw_failure *failure) {
    const gw_rows rows = gw_dataset_rows(model, data, 0, data->training);
    const gw_rows held = gw_dataset_rows(model, data, data->training, data->validation);
    gw_train_options options = {
        .optimizer = suited_optimizer(model, training->optimizer, rows.count),
        .schedule = training->epochs ? GW_SCHEDULE_COSINE : GW_SCHEDULE_PLATEAU,
        .batch = training->batch,
        .epochs = training->epochs,
        .validation_rows = held.count ? &held : NULL,
        .seed = training->seed,
        .threads = training->threads,
        .progress = training->progress,
        .progress_data = training->progress_data,
        .checkpoint = training->checkpoint};
    if (!options.batch) options.batch = rows.count < 10000 ? 32 : 128;
    options.batch = gw_smaller(options.batch, rows.count);
    if (will_cross_validate(model, data->training + data->validation, training)) {
        const gw_status status = plan_by_folds(model, data, training, &options, report, failure);
        if (status != GW_OK) return status;
    }
    /* Steps are cheap on a small table, and its loss can rest for long before it falls again. */
    if (!options.epochs) options.patience = gw_larger(10, 1500 / (rows.count / options.batch));
    const gw_objective objective = gw_model_objective(model, options.batch);
    gw_train(&objective, &rows, &options, &report->run);
    return gw_model_take_error(model, failure);
}

static void fit_perceptron(gw_model *model, const gw_dataset *data,
                           const gw_model_training *training, gw_model_report *report) {
    const gw_rows rows = gw_dataset_rows(model, data, 0, data->training);
    const gw_perceptron_options options = {.rate = training->optimizer.rate,
                                           .epochs = training->epochs,
                                           .seed = training->seed,
                                           .progress = training->progress,
                                           .progress_data = training->progress_data};
    gw_perceptron_report result = {0};
    gw_perceptron_train(model->network, &rows, &options, &result);
    report->updates = result.updates;
    report->converged = result.converged;
    report->run = (gw_train_report){.ending = GW_ENDED_WITHOUT_PROGRESS,
                                    .epochs = result.epochs,
                                    .steps = result.epochs * rows.count,
                                    .kept_epoch = result.epochs,
                                    .loss = (double)result.errors / (double)rows.count,
                                    .validation_loss = NAN};
    if (result.epochs == training->epochs) report->run.ending = GW_ENDED_AT_LAST_EPOCH;
    if (result.stopped) report->run.ending = GW_ENDED_BY_CALLBACK;
}

static gw_status score_dataset(gw_model *model, const gw_dataset *data, gw_score *score,
                               gw_failure *failure) {
    const size_t first = data->validation ? data->training : 0;
    const size_t rows = data->training + data->validation - first;
    double *outputs = gw_allocate(&model->allocator, rows, model->outputs * sizeof *outputs);
    if (!outputs) return gw_model_no_memory(failure);
    const gw_status status =
        gw_model_run(model, rows, data->inputs + first * model->inputs, outputs, failure);
    for (size_t i = 0; status == GW_OK && i < rows; i++)
        gw_model_score_row(model, outputs + i * model->outputs, data->truths[first + i], score);
    gw_release(&model->allocator, outputs);
    return status;
}

/* The score of the best constant answer, on the rows that were scored. */
static double trivial_score(const gw_model *model, const gw_dataset *data, const gw_score *score) {
    if (!gw_class_count(model)) return sqrt(score->spread / (double)score->rows);
    size_t counts[GW_MAX_LABELS] = {0}, most = 0;
    const double *truths = data->truths + data->training + data->validation - score->rows;
    for (size_t i = 0; i < score->rows; i++) most = gw_larger(most, ++counts[(size_t)truths[i]]);
    return (double)most / (double)score->rows;
}

static gw_status fit_and_score(gw_model *model, const gw_dataset *data,
                               const gw_model_training *training, gw_model_report *report,
                               gw_failure *failure) {
    *report =
        (gw_model_report){.training_rows = data->training, .validation_rows = data->validation};
    gw_program_free(model->predictor);
    model->predictor = NULL;
    const gw_position mark = gw_mark(model->graph);
    if (model->kind == GW_MODEL_PERCEPTRON) fit_perceptron(model, data, training, report);
    gw_status status = model->kind == GW_MODEL_MLP ? fit_mlp(model, data, training, report, failure)
                                                   : gw_model_take_error(model, failure);
    gw_rewind(mark);
    if (status == GW_OK && !report->folds)
        status = score_dataset(model, data, &report->score, failure);
    if (status == GW_OK) report->baseline = trivial_score(model, data, &report->score);
    return status;
}

static gw_status fit_or_restore(gw_model *model, const gw_dataset *data,
                                const gw_model_training *training, gw_model_report *report,
                                gw_failure *failure) {
    gw_parameters before;
    gw_status status = gw_parameters_get(&before, model, failure);
    if (status == GW_OK) {
        status = fit_and_score(model, data, training, report, failure);
        if (status != GW_OK) gw_parameters_set(&before, model, NULL);
    }
    gw_release(&model->allocator, before.values);
    if (status == GW_OK) gw_dataset_note_ranges(data, model);
    model->trained |= status == GW_OK;
    return status;
}

gw_status gw_model_train(gw_model *model, const gw_table *table, const gw_model_training *training,
                         gw_model_report *report, gw_failure *failure) {
    const gw_model_training chosen = training ? *training : (gw_model_training){0};
    if (!model) return gw_model_check(model, "gw_model_train", failure);
    if (!(chosen.validation >= 0 && chosen.validation < 1) && chosen.validation != GW_NO_VALIDATION)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "the validation fraction must be at least 0 and below 1");
    if (chosen.checkpoint && model->kind == GW_MODEL_PERCEPTRON)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT, "a perceptron has no checkpoints");
    const gw_table_info info = gw_table_inspect(table);
    gw_dataset data = {0};
    gw_model_report unused;
    if (!report) report = &unused;
    gw_coder coder;
    gw_status status = gw_coder_open(&coder, model, table, true, failure);
    if (status == GW_OK) status = gw_check_training_rows(table, failure);
    const size_t rows = status == GW_OK ? gw_count_rows_with_target(&coder) : 0;
    if (status == GW_OK)
        status = gw_dataset_make(&data, &coder, held_out_fraction(model, rows, &chosen),
                                 chosen.seed, failure);
    gw_coder_close(&coder);
    if (status == GW_OK && chosen.validation > 0 && !data.validation)
        status = gw_failure_set(failure, GW_ERROR_ARGUMENT,
                                "%s has too few rows to hold out %g of them; give --validation 0",
                                info.name, chosen.validation);
    if (status == GW_OK) status = fit_or_restore(model, &data, &chosen, report, failure);
    if (status == GW_OK) report->score.skipped = info.rows - rows;
    gw_dataset_free(&data, model);
    return status;
}
