/* A table's rows, split and coded for training. */
#ifndef GW_MODEL_DATASET_H
#define GW_MODEL_DATASET_H

#include "model/coder.h"

/* Each array holds the training rows, then the validation rows. */
typedef struct {
    size_t training, validation;
    float *inputs, *targets;
    double *truths; /* as from gw_code_truth */
} gw_dataset;

/* An untrained model takes its scaling from the training rows here. Free it after a failure too. */
gw_status gw_dataset_make(gw_dataset *data, gw_model *model, const gw_table *table, double held_out,
                          uint64_t seed, gw_failure *failure);
void gw_dataset_free(gw_dataset *data, const gw_model *model);

/* From a number or a class to what the network should give. The targets are zeros so far. */
void gw_code_targets(const gw_model *model, double truth, float *targets);

#endif
