/* A table's rows, split and coded for training. */
#ifndef GW_MODEL_DATASET_H
#define GW_MODEL_DATASET_H

#include "model/coder.h"

/* Of a column's numbers. The sums are about the first, so that a large offset costs no digits. */
typedef struct {
    double origin, count, sum, squares;
    double low, high;
} gw_moments;

/* Each array holds the training rows, then the validation rows. */
typedef struct {
    size_t training, validation;
    float *inputs, *targets;
    double *truths;      /* as from gw_code_truth */
    gw_moments *moments; /* for each of the model's columns */
} gw_dataset;

size_t gw_count_rows_with_target(const gw_coder *coder);

/* An untrained model takes its scaling from the training rows here. Free it after a failure too. */
gw_status gw_dataset_make(gw_dataset *data, const gw_coder *coder, double held_out, uint64_t seed,
                          gw_failure *failure);
bool gw_dataset_allocate(gw_dataset *data, const gw_model *model); /* the rows that it counts */
void gw_dataset_free(gw_dataset *data, const gw_model *model);

/* Widens the model's range of each column to that of the rows. */
void gw_dataset_note_ranges(const gw_dataset *data, gw_model *model);

static inline gw_rows gw_dataset_rows(const gw_model *model, const gw_dataset *data, size_t first,
                                      size_t count) {
    return (gw_rows){
        .count = count,
        .floats = {data->inputs + first * model->inputs, data->targets + first * model->outputs}};
}

/* From a number or a class to what the network should give. The targets are zeros so far. */
void gw_code_targets(const gw_model *model, double truth, float *targets);

/* fit.c: the loss on a batch of rows, as new nodes. */
gw_objective gw_model_objective(const gw_model *model, size_t batch);

/* folds.c: puts the score of the best round into the report. */
typedef struct {
    size_t epochs;
    double error; /* the mean squared error of a row's outputs, as the network gives them */
} gw_best_round;

gw_status gw_cross_validate(gw_model *model, const gw_dataset *data,
                            const gw_train_options *options, gw_model_report *report,
                            gw_best_round *best, gw_failure *failure);

#endif
