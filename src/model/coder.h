/* From a table's rows to a network's inputs and targets. */
#ifndef GW_MODEL_CODER_H
#define GW_MODEL_CODER_H

#include "model/model.h"

typedef struct {
    gw_model *model;
    const gw_table *table;
    bool with_target;
    size_t *sources; /* the table's column for each of the model's that is needed */
    double *cells;   /* the numbers of the row last coded */
} gw_coder;

/* Matches the columns. Close it after a failure too. */
gw_status gw_coder_open(gw_coder *coder, gw_model *model, const gw_table *table, bool with_target,
                        gw_failure *failure);
void gw_coder_close(gw_coder *coder);

/* Fills the coder's cells with the row's numbers and dates, and NaN for the rest. */
void gw_coder_read_row(const gw_coder *coder, size_t row);

bool gw_has_target(const gw_coder *coder, size_t row);
gw_status gw_code_inputs(const gw_coder *coder, size_t row, float *inputs, gw_failure *failure);

/* The row's number as it is, or its class. */
gw_status gw_code_truth(const gw_coder *coder, size_t row, double *truth, gw_failure *failure);

static inline float gw_standardise(const gw_model_field *field, double number) {
    return (float)((number - field->mean) / field->scale);
}

/* GW_NO_LABEL when the column has no such label. */
size_t gw_label_of_cell(const gw_model_field *field, gw_cell cell);

/* The number, the date or the label that the cell is in that column, or else NaN. */
double gw_number_of_cell(const gw_model_field *field, const gw_table *table, gw_cell cell);

gw_status gw_refuse_date(const gw_model_field *field, const gw_table *table, size_t row,
                         size_t column, gw_failure *failure);
gw_status gw_refuse_empty_target(const gw_model *model, const gw_table *table, gw_failure *failure);
gw_status gw_no_such_column(const gw_table *table, const char *name, gw_failure *failure);

/* dataset.c: refuses a table without rows, or one that ends in a row of totals. */
gw_status gw_check_training_rows(const gw_table *table, gw_failure *failure);

#endif
