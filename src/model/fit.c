/* Training a model, with defaults that suit the table. */
#include <math.h>

#include <gradweave/perceptron.h>
#include <gradweave/tensor.h>

#include "base/failure.h"
#include "base/memory.h"
#include "model/dataset.h"
#include "model/parameters.h"

static double held_out_fraction(const gw_model *model, size_t rows,
                                const gw_model_training *training) {
    if (training->validation != 0) return fmax(training->validation, 0);
    if (model->trained && training->epochs) return 0; /* new rows are there to be learned */
    if (model->kind == GW_MODEL_PERCEPTRON || rows < 50) return 0;
    return fmin(fmax(0.1, 10 / (double)rows), 10000 / (double)rows);
}

/* Weight decay stands for a prior, so it fades as the rows grow. Much of it would blunt a curve. */
static gw_optimizer_options suited_optimizer(const gw_model *model, gw_optimizer_options options,
                                             size_t rows) {
    if (options.weight_decay == 0 && options.method == GW_ADAM)
        options.weight_decay = fmin(gw_class_count(model) ? 0.002 : 0.0003, 2 / (double)rows);
    return options;
}

static gw_rows dataset_rows(const gw_model *model, const gw_dataset *data, size_t first,
                            size_t count) {
    return (gw_rows){
        .count = count,
        .floats = {data->inputs + first * model->inputs, data->targets + first * model->outputs}};
}

static void fit_mlp(gw_model *model, const gw_dataset *data, const gw_model_training *training,
                    gw_model_report *report) {
    const gw_rows rows = dataset_rows(model, data, 0, data->training);
    const gw_rows held = dataset_rows(model, data, data->training, data->validation);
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
    /* Steps are cheap on a small table, and its loss can rest for long before it falls again. */
    if (!options.epochs) options.patience = gw_larger(10, 1500 / (rows.count / options.batch));
    const gw_node x = gw_batch(model->graph, "inputs",
                               (gw_shape){2, {options.batch, model->inputs}}),
                  t = gw_batch(model->graph, "targets",
                               (gw_shape){2, {options.batch, model->outputs}});
    const gw_objective objective = {.loss = gw_mlp_loss(model->network, gw_stem_apply(model, x), t),
                                    .inputs = {x, t}};
    gw_train(&objective, &rows, &options, &report->run);
}

static void fit_perceptron(gw_model *model, const gw_dataset *data,
                           const gw_model_training *training, gw_model_report *report) {
    const gw_rows rows = dataset_rows(model, data, 0, data->training);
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

static gw_status fit_and_score(gw_model *model, const gw_dataset *data,
                               const gw_model_training *training, gw_model_report *report,
                               gw_failure *failure) {
    *report =
        (gw_model_report){.training_rows = data->training, .validation_rows = data->validation};
    gw_program_free(model->predictor);
    model->predictor = NULL;
    const gw_position mark = gw_mark(model->graph);
    (model->kind == GW_MODEL_PERCEPTRON ? fit_perceptron : fit_mlp)(model, data, training, report);
    const gw_status status = gw_model_take_error(model, failure);
    gw_rewind(mark);
    return status == GW_OK ? score_dataset(model, data, &report->score, failure) : status;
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
    const double held_out = held_out_fraction(model, info.rows, &chosen);
    gw_dataset data;
    gw_model_report unused;
    gw_status status = gw_dataset_make(&data, model, table, held_out, chosen.seed, failure);
    if (status == GW_OK && chosen.validation > 0 && !data.validation)
        status = gw_failure_set(failure, GW_ERROR_ARGUMENT,
                                "%s has too few rows to hold out %g of them; give --validation 0",
                                info.name, chosen.validation);
    if (status == GW_OK)
        status = fit_or_restore(model, &data, &chosen, report ? report : &unused, failure);
    gw_dataset_free(&data, model);
    return status;
}
