/* Running a model on rows, and scoring it. */
#include <math.h>
#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "model/coder.h"

gw_node gw_model_apply(const gw_model *model, gw_node x) {
    x = gw_stem_apply(model, x);
    return (model->kind == GW_MODEL_PERCEPTRON ? gw_mlp_net : gw_mlp_apply)(model->network, x);
}

gw_program *gw_model_compile(const gw_model *model, size_t batch, gw_failure *failure) {
    const gw_position mark = gw_mark(model->graph);
    const gw_node x =
        batch ? gw_batch(model->graph, "x", (gw_shape){2, {batch, model->inputs}})
              : gw_const_tensor(model->graph, "x", (gw_shape){1, {model->inputs}}, NULL);
    const gw_node y = gw_model_apply(model, x);
    gw_program *program = gw_compile(1, &x, 1, &y);
    gw_model_take_error(model, failure);
    gw_rewind(mark);
    return program;
}

gw_status gw_model_run(gw_model *model, size_t rows, const float *inputs, double *outputs,
                       gw_failure *failure) {
    gw_failure cause = {0};
    if (!model->predictor) model->predictor = gw_model_compile(model, GW_MODEL_BLOCK, &cause);
    if (!model->predictor) return gw_failure_set(failure, cause.status, "%s", cause.message);
    float *raw = gw_allocate(&model->allocator, rows, model->outputs * sizeof *raw);
    if (!raw) return gw_model_no_memory(failure);
    const gw_status status = gw_run_rows_float(model->predictor, rows, &inputs, &raw);
    /* Classes have a mean of 0 and a scale of 1. */
    const gw_model_field *target = &model->columns[model->target];
    for (size_t i = 0; status == GW_OK && i < rows * model->outputs; i++)
        outputs[i] = raw[i] * target->scale + target->mean;
    gw_release(&model->allocator, raw);
    if (status == GW_OK) return GW_OK;
    return gw_failure_set(failure, status, "%s", gw_program_error(model->predictor));
}

size_t gw_model_class_of(const gw_model *model, const double *outputs) {
    if (model->outputs == 1) return gw_class_count(model) && outputs[0] >= 0;
    size_t best = 0;
    for (size_t i = 1; i < model->outputs; i++)
        if (outputs[i] > outputs[best]) best = i;
    return best;
}

void gw_model_score_row(const gw_model *model, const double *outputs, double truth,
                        gw_score *score) {
    const double rows = (double)++score->rows;
    if (gw_class_count(model)) {
        const size_t actual = (size_t)truth, predicted = gw_model_class_of(model, outputs);
        score->correct += actual == predicted;
        score->accuracy = (double)score->correct / rows;
        if (score->confusion) score->confusion[actual * gw_class_count(model) + predicted]++;
        return;
    }
    const double distance = truth - score->mean;
    score->mean += distance / rows;
    score->spread += distance * (truth - score->mean);
    score->squared_error += (truth - *outputs) * (truth - *outputs);
    score->rmse = sqrt(score->squared_error / rows);
    score->r2 = score->spread > 0 ? 1 - score->squared_error / score->spread : NAN;
}

static gw_status predict_block(const gw_coder *coder, size_t first, size_t rows, float *inputs,
                               double *outputs, gw_failure *failure) {
    gw_model *model = coder->model;
    gw_status status = GW_OK;
    for (size_t i = 0; i < rows && status == GW_OK; i++)
        if (!coder->with_target || gw_has_target(coder, first + i))
            status = gw_code_inputs(coder, first + i, inputs + i * model->inputs, failure);
    if (status == GW_OK) status = gw_model_run(model, rows, inputs, outputs, failure);
    for (size_t i = 0; i < rows * model->outputs && status == GW_OK; i++)
        if (!isfinite(outputs[i]))
            status = gw_table_fail(coder->table, first + i / model->outputs, 0, failure,
                                   "the row's numbers are too large to compute with");
    return status;
}

/* Fills `outputs` for all the table's rows; in a test, only for those that have a target. */
static gw_status predict_table(const gw_coder *coder, double *outputs, gw_failure *failure) {
    const gw_model *model = coder->model;
    const size_t rows = gw_table_inspect(coder->table).rows;
    float *inputs = gw_allocate_zeros(&model->allocator, gw_smaller(rows, GW_MODEL_BLOCK),
                                      model->inputs * sizeof *inputs);
    gw_status status = inputs && outputs ? GW_OK : gw_model_no_memory(failure);
    for (size_t first = 0; first < rows && status == GW_OK; first += GW_MODEL_BLOCK)
        status = predict_block(coder, first, gw_smaller(rows - first, GW_MODEL_BLOCK), inputs,
                               outputs + first * model->outputs, failure);
    gw_release(&model->allocator, inputs);
    return status;
}

gw_status gw_model_predict(gw_model *model, const gw_table *table, double *outputs, size_t *classes,
                           gw_failure *failure) {
    gw_status status = gw_model_check(model, "gw_model_predict", failure);
    if (status != GW_OK) return status;
    const size_t rows = gw_table_inspect(table).rows;
    double *own =
        outputs ? NULL : gw_allocate(&model->allocator, rows, model->outputs * sizeof *own);
    if (own) outputs = own;
    gw_coder coder;
    status = gw_coder_open(&coder, model, table, false, failure);
    if (status == GW_OK) status = predict_table(&coder, outputs, failure);
    for (size_t row = 0; status == GW_OK && classes && row < rows; row++)
        classes[row] = gw_model_class_of(model, outputs + row * model->outputs);
    gw_coder_close(&coder);
    gw_release(&model->allocator, own);
    return status;
}

gw_status gw_model_test(gw_model *model, const gw_table *table, gw_score *score,
                        gw_failure *failure) {
    gw_status status = gw_model_check(model, "gw_model_test", failure);
    if (status != GW_OK) return status;
    if (!score) return gw_failure_set(failure, GW_ERROR_ARGUMENT, "gw_model_test: score is NULL");
    const size_t rows = gw_table_inspect(table).rows;
    double *outputs = gw_allocate(&model->allocator, rows, (model->outputs + 1) * sizeof *outputs);
    if (!outputs) return gw_model_no_memory(failure);
    double *truths = outputs + rows * model->outputs;
    gw_coder coder;
    status = gw_coder_open(&coder, model, table, true, failure);
    if (status == GW_OK) status = predict_table(&coder, outputs, failure);
    for (size_t row = 0; status == GW_OK && row < rows; row++) {
        truths[row] = NAN;
        if (gw_has_target(&coder, row)) status = gw_code_truth(&coder, row, &truths[row], failure);
    }
    for (size_t row = 0; status == GW_OK && row < rows; row++) {
        if (isnan(truths[row]))
            score->skipped++;
        else
            gw_model_score_row(model, outputs + row * model->outputs, truths[row], score);
    }
    gw_coder_close(&coder);
    gw_release(&model->allocator, outputs);
    return status;
}
