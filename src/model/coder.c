#include "model/coder.h"

#include <math.h>
#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/number.h"

gw_status gw_no_such_column(const gw_table *table, const char *name, gw_failure *failure) {
    const gw_table_info info = gw_table_inspect(table);
    char names[300] = "";
    size_t shown = 0;
    for (size_t length = 0; shown < info.columns && length < 200; shown++)
        length += gw_format(names + length, sizeof names - length, "%s%.60s", shown ? ", " : "",
                            gw_table_column(table, shown).name);
    return gw_failure_set(failure, GW_ERROR_FORMAT, "%s has no column \"%s\"; it has %s%s",
                          info.name, name, names, shown < info.columns ? " ..." : "");
}

static bool is_needed_column(const gw_coder *coder, size_t column) {
    return column == coder->model->target ? coder->with_target
                                          : gw_is_feature(coder->model, column);
}

/* A model that knows both x and X must not take one for the other. */
static bool names_another_column(const gw_model *model, size_t column, const char *name) {
    if (!strcmp(name, model->columns[column].name)) return false;
    for (size_t i = 0; i < model->column_count; i++)
        if (!strcmp(name, model->columns[i].name)) return true;
    return false;
}

static gw_status match_by_name(const gw_coder *coder, gw_failure *failure) {
    const gw_model *model = coder->model;
    double *taken = coder->cells; /* not yet in use, and zeroed */
    for (size_t i = 0; i < model->column_count; i++) {
        if (!is_needed_column(coder, i)) continue;
        const size_t source = gw_table_find(coder->table, model->columns[i].name);
        if (source == GW_NO_COLUMN || taken[source] != 0 ||
            names_another_column(model, i, gw_table_column(coder->table, source).name))
            return gw_no_such_column(coder->table, model->columns[i].name, failure);
        coder->sources[i] = source;
        taken[source] = 1;
    }
    return GW_OK;
}

/* The table must have the columns of the training table, or those without the target, or only
 * the needed ones. */
static gw_status match_by_place(const gw_coder *coder, gw_failure *failure) {
    const gw_model *model = coder->model;
    const gw_table_info info = gw_table_inspect(coder->table);
    const bool has_all = info.columns == model->column_count;
    const bool lacks_target = !coder->with_target && info.columns + 1 == model->column_count;
    size_t next = 0;
    for (size_t i = 0; i < model->column_count; i++)
        if (has_all || (lacks_target ? i != model->target : is_needed_column(coder, i)))
            coder->sources[i] = next++;
    if (next == info.columns) return GW_OK;
    return gw_failure_set(failure, GW_ERROR_FORMAT,
                          "%s has %zu columns, and the model needs %zu. Columns are matched by "
                          "name only if both tables have a header",
                          info.name, info.columns, next);
}

gw_status gw_coder_open(gw_coder *coder, gw_model *model, const gw_table *table, bool with_target,
                        gw_failure *failure) {
    const gw_table_info info = gw_table_inspect(table);
    *coder = (gw_coder){.model = model, .table = table, .with_target = with_target};
    if (!table) return gw_failure_set(failure, GW_ERROR_ARGUMENT, "the table is NULL");
    if (info.pixels && model->pixels && info.pixels != model->pixels)
        return gw_failure_set(failure, GW_ERROR_FORMAT,
                              "%s has images of %zu pixels, and the model takes %zu", info.name,
                              info.pixels, model->pixels);
    const gw_shape *image = &model->stem.image;
    if (info.image.rank > 1 && model->stem.count && memcmp(&info.image, image, sizeof *image) != 0)
        return gw_failure_set(
            failure, GW_ERROR_FORMAT, "%s has images of another shape than the model's %zux%zu%s",
            info.name, image->dims[0], image->dims[1], image->rank > 2 ? "x..." : "");
    if (with_target && info.pixels == info.columns)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "%s holds images without labels; give them with --labels FILE",
                              info.name);
    coder->sources = gw_allocate_zeros(&model->allocator, model->column_count, sizeof(size_t));
    coder->cells = gw_allocate_zeros(&model->allocator, info.columns, sizeof(double));
    if (!coder->sources || !coder->cells) return gw_model_no_memory(failure);
    return info.has_names && model->has_names ? match_by_name(coder, failure)
                                              : match_by_place(coder, failure);
}

void gw_coder_close(gw_coder *coder) {
    gw_release(&coder->model->allocator, coder->sources);
    gw_release(&coder->model->allocator, coder->cells);
}

gw_digits gw_digits_of_cell(gw_cell cell) {
    gw_digits digits = gw_digits_of(cell.number, GW_DOUBLE);
    const size_t length = strlen(digits.text);
    gw_format(digits.text + length, sizeof digits.text - length, "%.*d", (int)cell.zeros, 0);
    return digits;
}

size_t gw_label_of_cell(const gw_model_field *field, gw_cell cell) {
    if (cell.text) {
        const size_t label = gw_labels_find(&field->labels, cell.text, strlen(cell.text));
        if (label != GW_NO_LABEL || cell.kind != GW_CELL_NUMBER || *cell.text == '0') return label;
    }
    if (!cell.zeros) return gw_labels_find_number(&field->labels, cell.number);
    const gw_digits digits = gw_digits_of_cell(cell);
    return gw_labels_find(&field->labels, digits.text, strlen(digits.text));
}

double gw_number_of_cell(const gw_model_field *field, const gw_table *table, gw_cell cell) {
    if (field->role == GW_ROLE_NUMBER) return cell.number;
    if (field->role == GW_ROLE_TEXT) {
        const size_t label = gw_label_of_cell(field, cell);
        return label == GW_NO_LABEL ? NAN : (double)label;
    }
    const gw_date_order asked = gw_table_inspect(table).dates;
    return cell.kind == GW_CELL_TEXT ? gw_read_date(cell.text, asked ? asked : field->order) : NAN;
}

gw_status gw_refuse_date(const gw_model_field *field, const gw_table *table, size_t row,
                         size_t column, gw_failure *failure) {
    const gw_cell cell = gw_table_cell(table, row, column);
    const gw_digits digits = gw_digits_of_cell(cell);
    const char *text = cell.text ? cell.text : digits.text;
    const bool day_first = !isnan(gw_read_date(text, GW_DAY_FIRST)),
               month_first = !isnan(gw_read_date(text, GW_MONTH_FIRST));
    if (day_first && month_first && cell.kind == GW_CELL_TEXT)
        return gw_table_fail(table, row, column, failure,
                             "in \"%.60s\" either the day or the month could come first; say which "
                             "with --dates day-first or --dates month-first",
                             text);
    if (day_first != month_first && cell.kind == GW_CELL_TEXT)
        return gw_table_fail(table, row, column, failure,
                             "\"%.60s\" has the %s first, but the dates in \"%.60s\" are read with "
                             "the %s first. Fix it, or give --dates %s-first",
                             text, day_first ? "day" : "month", field->name,
                             day_first ? "month" : "day", day_first ? "day" : "month");
    return gw_table_fail(table, row, column, failure, "\"%.60s\" is not a date", text);
}

gw_status gw_refuse_empty_target(const gw_model *model, const gw_table *table,
                                 gw_failure *failure) {
    return gw_failure_set(failure, GW_ERROR_FORMAT, "%s: the target \"%s\" is missing in every row",
                          gw_table_inspect(table).name, model->columns[model->target].name);
}

/* Says why a cell does not suit the model's column. */
static gw_status refuse_cell(const gw_coder *coder, size_t row, size_t column,
                             gw_failure *failure) {
    const size_t source = coder->sources[column];
    const gw_cell cell = gw_table_cell(coder->table, row, source);
    const gw_model_field *field = &coder->model->columns[column];
    if (field->role == GW_ROLE_DATE && cell.kind != GW_CELL_MISSING)
        return gw_refuse_date(field, coder->table, row, source, failure);
    const bool is_text = field->role == GW_ROLE_TEXT;
    const gw_digits digits = gw_digits_of_cell(cell);
    const char *text = cell.text ? cell.text : digits.text;
    gw_failure cause = {0};
    const char *lookalike = gw_labels_lookalike(&field->labels, text);
    if (lookalike)
        return gw_table_fail(coder->table, row, source, failure,
                             "\"%.60s\" differs from the model's label \"%.60s\" in case, "
                             "spaces or zeros; fix it, or train with --loose if they mean the same",
                             text, lookalike);
    if (is_text && cell.kind != GW_CELL_MISSING)
        gw_table_fail(coder->table, row, source, &cause,
                      "\"%.60s\" is not among the labels that the model was trained on", text);
    else if (cell.kind == GW_CELL_NUMBER)
        gw_table_fail(coder->table, row, source, &cause, "%s is too large to compute with",
                      digits.text);
    else
        gw_table_fail(coder->table, row, source, &cause, NULL);
    const char *advice = "";
    if (column != coder->model->target && (is_text || cell.kind == GW_CELL_MISSING))
        advice = is_text ? "; fix it, or give --fill to take it as no label"
                         : ", and the column had no gaps in training; give --fill to use its mean";
    return gw_failure_set(failure, GW_ERROR_FORMAT, "%s%s", cause.message, advice);
}

static void code_date(const gw_model_field *field, double seconds, float *inputs) {
    *inputs++ = (float)fmin(fmax(gw_standardise(field, seconds), -GW_TREND_LIMIT), GW_TREND_LIMIT);
    for (size_t k = 0; k < GW_CYCLE_COUNT; k++) {
        const gw_cycle cycle = gw_cycle_at(k);
        const double angle = 2 * M_PI * gw_cycle_phase(cycle, seconds);
        for (size_t harmonic = 1; field->has[k] && harmonic <= cycle.harmonics; harmonic++) {
            *inputs++ = (float)sin((double)harmonic * angle);
            *inputs++ = (float)cos((double)harmonic * angle);
        }
    }
}

/* For labels, and for cells that are neither numbers nor dates. The inputs are zeros so far. */
static gw_status code_other_cell(const gw_coder *coder, size_t row, size_t column, float *inputs,
                                 gw_failure *failure) {
    gw_model_field *field = &coder->model->columns[column];
    const gw_cell cell = gw_table_cell(coder->table, row, coder->sources[column]);
    const bool is_text = field->role == GW_ROLE_TEXT, is_gap = cell.kind == GW_CELL_MISSING;
    const size_t label = is_text ? gw_label_of_cell(field, cell) : GW_NO_LABEL;
    if (label != GW_NO_LABEL) {
        inputs[label] = 1;
        return GW_OK;
    }
    if (!(field->fills || coder->model->fills_gaps) || !(is_text || is_gap))
        return refuse_cell(coder, row, column, failure);
    ++*(is_gap ? &field->filled : &field->pooled);
    if (is_gap && field->has[GW_EXTRA_GAP])
        inputs[field->width - 1] = 1;
    else if (field->has[GW_EXTRA_RARE])
        inputs[field->labels.count] = 1;
    return GW_OK;
}

void gw_coder_read_row(const gw_coder *coder, size_t row) {
    const gw_model *model = coder->model;
    gw_table_row(coder->table, row, coder->cells);
    for (size_t i = model->pixels; i < model->column_count; i++)
        if (model->columns[i].role == GW_ROLE_DATE)
            coder->cells[coder->sources[i]] =
                gw_number_of_cell(&model->columns[i], coder->table,
                                  gw_table_cell(coder->table, row, coder->sources[i]));
}

gw_status gw_code_inputs(const gw_coder *coder, size_t row, float *inputs, gw_failure *failure) {
    const gw_model *model = coder->model;
    gw_coder_read_row(coder, row);
    memset(inputs, 0, model->inputs * sizeof *inputs);
    for (size_t i = 0; i < model->column_count; i++) {
        gw_model_field *field = &model->columns[i];
        if (!field->width) continue;
        const double number = coder->cells[coder->sources[i]];
        const float scaled = gw_standardise(field, number);
        if (field->role != GW_ROLE_TEXT && isfinite(scaled)) {
            *inputs = scaled;
            if (field->role == GW_ROLE_DATE) code_date(field, number, inputs);
            field->outside +=
                fabs(number - (field->low + field->high) / 2) > field->high - field->low;
        } else {
            const gw_status status = code_other_cell(coder, row, i, inputs, failure);
            if (status != GW_OK) return status;
        }
        inputs += field->width;
    }
    return GW_OK;
}

bool gw_has_target(const gw_coder *coder, size_t row) {
    const size_t target = coder->model->target;
    const gw_cell cell = gw_table_cell(coder->table, row, coder->sources[target]);
    return cell.kind != GW_CELL_MISSING ||
           gw_label_of_cell(&coder->model->columns[target], cell) != GW_NO_LABEL;
}

gw_status gw_code_truth(const gw_coder *coder, size_t row, double *truth, gw_failure *failure) {
    const size_t target = coder->model->target;
    const gw_model_field *field = &coder->model->columns[target];
    const gw_cell cell = gw_table_cell(coder->table, row, coder->sources[target]);
    if (field->role == GW_ROLE_TEXT) {
        const size_t label = gw_label_of_cell(field, cell);
        *truth = (double)label;
        if (label != GW_NO_LABEL) return GW_OK;
    } else {
        *truth = cell.number;
        if (isfinite(gw_standardise(field, cell.number))) return GW_OK;
    }
    return refuse_cell(coder, row, target, failure);
}
