#include "model/dataset.h"

#include <math.h>
#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/random.h"

static bool ends_in_totals(const gw_table *table) {
    const gw_table_info info = gw_table_inspect(table);
    const size_t last = info.rows - 1;
    const gw_cell title = gw_table_cell(table, last, 0);
    if (last < 3 || title.kind != GW_CELL_TEXT) return false;
    for (size_t row = 0; row < last; row++)
        if (gw_table_cell(table, row, 0).text == title.text) return false;
    size_t totals = 0;
    for (size_t column = 1; column < info.columns; column++) {
        const double total = gw_table_cell(table, last, column).number;
        if (isnan(total)) continue;
        double sum = 0;
        for (size_t row = 0; row < last; row++) {
            const double number = gw_table_cell(table, row, column).number;
            if (!isnan(number)) sum += number;
        }
        if (fabs(sum - total) > 1e-6 * fabs(total)) return false;
        totals += total != 0;
    }
    return totals > 0;
}

gw_status gw_check_training_rows(const gw_table *table, gw_failure *failure) {
    const gw_table_info info = gw_table_inspect(table);
    if (!info.rows) return gw_failure_set(failure, GW_ERROR_FORMAT, "%s has no rows", info.name);
    if (!ends_in_totals(table)) return GW_OK;
    return gw_table_fail(table, info.rows - 1, 0, failure,
                         "this row holds the totals of those above it; remove it");
}

typedef enum { ROW_TRAINS, ROW_VALIDATES, ROW_IS_SKIPPED } row_use;

size_t gw_count_rows_with_target(const gw_coder *coder) {
    size_t count = 0;
    for (size_t row = gw_table_inspect(coder->table).rows; row > 0; row--)
        count += gw_has_target(coder, row - 1);
    return count;
}

typedef struct {
    size_t *order;  /* the rows with a target, shuffled */
    size_t *quotas; /* the rows still to hold out, of each class */
    bool *seen;     /* for each label of each text column, whether a training row has it */
} row_split;

static size_t stratum_of(const gw_coder *coder, size_t row) {
    const gw_model *model = coder->model;
    const gw_cell cell = gw_table_cell(coder->table, row, coder->sources[model->target]);
    const size_t label = gw_label_of_cell(&model->columns[model->target], cell);
    return label == GW_NO_LABEL ? 0 : label;
}

static bool brings_new_label(const gw_coder *coder, size_t row, bool *seen) {
    bool is_new = false;
    for (size_t i = 0; i < coder->model->column_count; i++) {
        const gw_model_field *field = &coder->model->columns[i];
        if (field->role != GW_ROLE_TEXT) continue;
        const size_t label =
            gw_label_of_cell(field, gw_table_cell(coder->table, row, coder->sources[i]));
        if (label != GW_NO_LABEL && !seen[label]) is_new = seen[label] = true;
        seen += field->labels.count;
    }
    return is_new;
}

/* Each class gives its share, and every label keeps a row among the training rows. */
static size_t hold_out_rows(const gw_coder *coder, const row_split *split, double fraction,
                            uint64_t seed, row_use *uses) {
    const size_t all = gw_table_inspect(coder->table).rows;
    size_t rows = 0;
    gw_random random = {gw_scramble(seed)};
    for (size_t row = 0; row < all; row++) {
        if (uses[row] == ROW_IS_SKIPPED) continue;
        const size_t place = gw_random_below(&random, rows + 1);
        split->order[rows++] = split->order[place];
        split->order[place] = row;
        split->quotas[stratum_of(coder, row)]++;
    }
    size_t count = 0, wanted = 0;
    for (size_t i = 0, before = 0; i <= gw_class_count(coder->model); i++) {
        before += split->quotas[i];
        split->quotas[i] = (size_t)(fraction * (double)before + 0.5) - wanted;
        wanted += split->quotas[i];
    }
    for (size_t i = 0; i < rows && count < wanted; i++) {
        const size_t row = split->order[i];
        size_t *quota = &split->quotas[stratum_of(coder, row)];
        if (brings_new_label(coder, row, split->seen) || i == 0 || *quota == 0) continue;
        uses[row] = ROW_VALIDATES;
        --*quota;
        count++;
    }
    return count;
}

static gw_status split_rows(const gw_coder *coder, double fraction, uint64_t seed, row_use *uses,
                            gw_dataset *data, gw_failure *failure) {
    const gw_model *model = coder->model;
    const size_t rows = gw_table_inspect(coder->table).rows, classes = gw_class_count(model);
    const row_split split = {
        gw_allocate_zeros(&model->allocator, rows, sizeof(size_t)),
        gw_allocate_zeros(&model->allocator, classes + 1, sizeof(size_t)),
        gw_allocate_zeros(&model->allocator, model->inputs + classes, sizeof(bool))};
    const bool has_memory = split.order && split.quotas && split.seen;
    for (size_t row = 0; row < rows; row++) {
        uses[row] = gw_has_target(coder, row) ? ROW_TRAINS : ROW_IS_SKIPPED;
        data->training += uses[row] == ROW_TRAINS;
    }
    if (has_memory && fraction > 0)
        data->validation = hold_out_rows(coder, &split, fraction, seed, uses);
    data->training -= data->validation;
    gw_release(&model->allocator, split.order);
    gw_release(&model->allocator, split.quotas);
    gw_release(&model->allocator, split.seen);
    return has_memory ? GW_OK : gw_model_no_memory(failure);
}

static bool is_scaled(const gw_model_field *field) {
    return field->role == GW_ROLE_NUMBER || field->role == GW_ROLE_DATE;
}

static void gather_moments(const gw_coder *coder, const row_use *uses, gw_moments *moments) {
    const size_t rows = gw_table_inspect(coder->table).rows, columns = coder->model->column_count;
    for (size_t row = 0; row < rows; row++) {
        if (uses[row] != ROW_TRAINS) continue;
        gw_coder_read_row(coder, row);
        for (size_t i = 0; i < columns; i++) {
            const double number = coder->cells[coder->sources[i]];
            gw_moments *sums = &moments[i];
            if (isnan(number)) continue;
            if (sums->count++ == 0) sums->origin = sums->low = sums->high = number;
            sums->sum += number - sums->origin;
            sums->squares += (number - sums->origin) * (number - sums->origin);
            sums->low = number < sums->low ? number : sums->low;
            sums->high = number > sums->high ? number : sums->high;
        }
    }
}

void gw_dataset_note_ranges(const gw_dataset *data, gw_model *model) {
    for (size_t i = model->pixels; i < model->column_count; i++) {
        gw_model_field *field = &model->columns[i];
        /* A file of format 1 does not say what the model has seen before. */
        if (!is_scaled(field) || data->moments[i].count == 0 ||
            (model->trained && isnan(field->low)))
            continue;
        field->low = fmin(field->low, data->moments[i].low);
        field->high = fmax(field->high, data->moments[i].high);
    }
}

/* Scaled alone, a pixel that is nearly always blank would become huge when it is not. */
static void share_pixel_scaling(gw_model *model) {
    const double count = (double)model->pixels;
    double mean = 0, variance = 0;
    for (size_t i = 0; i < model->pixels; i++) mean += model->columns[i].mean / count;
    for (const gw_model_field *pixel = model->columns; pixel < model->columns + model->pixels;
         pixel++)
        variance += (pixel->scale * pixel->scale + pow(pixel->mean - mean, 2)) / count;
    for (size_t i = 0; i < model->pixels; i++) {
        model->columns[i].mean = mean;
        model->columns[i].scale = sqrt(variance);
    }
}

static gw_status fit_scaling(const gw_coder *coder, const gw_moments *moments,
                             gw_failure *failure) {
    gw_model *model = coder->model;
    const gw_table_info info = gw_table_inspect(coder->table);
    for (size_t i = 0; i < model->column_count; i++) {
        if (!is_scaled(&model->columns[i])) continue;
        const gw_moments sums = moments[i];
        const double count = fmax(sums.count, 1), shift = sums.sum / count;
        model->columns[i].mean = sums.origin + shift;
        model->columns[i].scale = sqrt(fabs(sums.squares / count - shift * shift));
    }
    share_pixel_scaling(model);
    for (gw_model_field *field = model->columns; field < model->columns + model->column_count;
         field++) {
        if (field->scale == 0) field->scale = 1;
        if (!isfinite(field->scale))
            return gw_failure_set(failure, GW_ERROR_FORMAT,
                                  "%s: the numbers in \"%s\" are too large to compute with",
                                  info.name, field->name);
    }
    return GW_OK;
}

void gw_code_targets(const gw_model *model, double truth, float *targets) {
    if (!gw_class_count(model))
        *targets = gw_standardise(&model->columns[model->target], truth);
    else if (model->outputs == 1)
        *targets = (float)truth;
    else
        targets[(size_t)truth] = 1;
}

bool gw_dataset_allocate(gw_dataset *data, const gw_model *model) {
    const size_t rows = data->training + data->validation;
    data->inputs = gw_allocate(&model->allocator, rows, model->inputs * sizeof(float));
    data->targets = gw_allocate_zeros(&model->allocator, rows, model->outputs * sizeof(float));
    data->truths = gw_allocate(&model->allocator, rows, sizeof(double));
    return data->inputs && data->targets && data->truths;
}

static gw_status code_dataset(const gw_coder *coder, const row_use *uses, gw_dataset *data,
                              gw_failure *failure) {
    const gw_model *model = coder->model;
    const size_t rows = gw_table_inspect(coder->table).rows;
    if (!gw_dataset_allocate(data, model)) return gw_model_no_memory(failure);
    size_t next[] = {[ROW_TRAINS] = 0, [ROW_VALIDATES] = data->training};
    for (size_t row = 0; row < rows; row++) {
        if (uses[row] == ROW_IS_SKIPPED) continue;
        const size_t place = next[uses[row]]++;
        gw_status status =
            gw_code_inputs(coder, row, data->inputs + place * model->inputs, failure);
        if (status == GW_OK) status = gw_code_truth(coder, row, &data->truths[place], failure);
        if (status != GW_OK) return status;
        gw_code_targets(model, data->truths[place], data->targets + place * model->outputs);
    }
    return GW_OK;
}

gw_status gw_dataset_make(gw_dataset *data, const gw_coder *coder, double held_out, uint64_t seed,
                          gw_failure *failure) {
    const gw_model *model = coder->model;
    data->moments =
        gw_allocate_zeros(&model->allocator, model->column_count, sizeof *data->moments);
    if (!data->moments) return gw_model_no_memory(failure);
    row_use *uses =
        gw_allocate_zeros(&model->allocator, gw_table_inspect(coder->table).rows, sizeof *uses);
    if (!uses) return gw_model_no_memory(failure);
    gw_status status = split_rows(coder, held_out, seed, uses, data, failure);
    if (status == GW_OK && !data->training)
        status = gw_refuse_empty_target(model, coder->table, failure);
    if (status == GW_OK) gather_moments(coder, uses, data->moments);
    if (status == GW_OK && !model->trained) status = fit_scaling(coder, data->moments, failure);
    if (status == GW_OK) status = code_dataset(coder, uses, data, failure);
    gw_release(&model->allocator, uses);
    return status;
}

void gw_dataset_free(gw_dataset *data, const gw_model *model) {
    gw_release(&model->allocator, data->inputs);
    gw_release(&model->allocator, data->targets);
    gw_release(&model->allocator, data->truths);
    gw_release(&model->allocator, data->moments);
}
