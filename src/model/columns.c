/* What each column of a table is good for. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/number.h"
#include "model/coder.h"
#include "model/survey.h"

enum { MOST_NUMBERED_CLASSES = 20, FEWEST_MARKED_GAPS = 5 };

static gw_status find_named_column(const gw_table_survey *survey, const char *name,
                                   size_t *column) {
    *column = gw_table_find(survey->table, name);
    if (*column == GW_NO_COLUMN && *name && !name[strspn(name, "0123456789")])
        *column = strtoul(name, NULL, 10) - 1;
    if (*column < survey->info.columns) return GW_OK;
    return gw_no_such_column(survey->table, name, survey->failure);
}

/* Its number, unless that is some column's name. */
gw_digits gw_column_in_option(const gw_table_survey *survey, size_t column) {
    gw_digits word;
    gw_format(word.text, sizeof word.text, "%zu", column + 1);
    if (gw_table_find(survey->table, word.text) != GW_NO_COLUMN)
        gw_format(word.text, sizeof word.text, "%s", survey->model->columns[column].name);
    return word;
}

static gw_status apply_column_lists(const gw_table_survey *survey,
                                    const gw_model_options *options) {
    enum { TEXT_LIST, IGNORE_LIST, KEEP_LIST, LOOSE_LIST, EXACT_LIST };
    const char *const *const lists[] = {options->text, options->ignore, options->keep,
                                        options->loose, options->exact};
    for (size_t list = 0; list < GW_LENGTH(lists); list++)
        for (const char *const *name = lists[list]; name && *name; name++) {
            size_t column;
            const gw_status status = find_named_column(survey, *name, &column);
            if (status != GW_OK) return status;
            gw_model_field *field = &survey->model->columns[column];
            if (list <= IGNORE_LIST)
                field->role = list == TEXT_LIST ? GW_ROLE_TEXT : GW_ROLE_IGNORED;
            else if (list == KEEP_LIST)
                field->is_kept = true;
            else
                field->labels.folding = list == EXACT_LIST ? GW_FOLD_ENCODING : GW_FOLD_ALL;
        }
    return GW_OK;
}

static gw_status choose_target(const gw_table_survey *survey, const char *name) {
    gw_model *model = survey->model;
    if (name) {
        const gw_status status = find_named_column(survey, name, &model->target);
        if (status != GW_OK) return status;
    } else if (survey->info.pixels == survey->info.columns) {
        return gw_failure_set(survey->failure, GW_ERROR_ARGUMENT,
                              "%s holds images without labels; give them with --labels FILE",
                              survey->info.name);
    } else {
        model->target = model->column_count - 1;
        while (model->target && model->columns[model->target].role == GW_ROLE_IGNORED)
            model->target--;
    }
    if (model->columns[model->target].role != GW_ROLE_IGNORED) return GW_OK;
    return gw_failure_set(survey->failure, GW_ERROR_ARGUMENT, "the target \"%s\" is also ignored",
                          model->columns[model->target].name);
}

/* Puts the rows that have a target first. In declared text, NA is a label like any other. */
static gw_status find_rows_with_target(gw_table_survey *survey) {
    const gw_model *model = survey->model;
    const size_t rows = survey->info.rows;
    const gw_model_field *target = &model->columns[model->target];
    survey->rows = gw_allocate(&model->allocator, rows, sizeof *survey->rows);
    if (!survey->rows) return gw_model_no_memory(survey->failure);
    for (size_t row = 0, last = rows; row < rows; row++) {
        const gw_cell cell = gw_table_cell(survey->table, row, model->target);
        const bool lacks =
            cell.kind == GW_CELL_MISSING && (target->role != GW_ROLE_TEXT || !*cell.text);
        survey->rows[lacks ? --last : survey->count++] = row;
    }
    return survey->count ? GW_OK : gw_refuse_empty_target(model, survey->table, survey->failure);
}

/* Counts the column's cells in the rows that have a target. */
static gw_column count_cells(const gw_table_survey *survey, size_t column) {
    gw_column cells = gw_table_column(survey->table, column);
    for (size_t i = survey->count; i < survey->info.rows; i++) {
        const gw_cell_kind kind = gw_survey_cell(survey, i, column).kind;
        --*(kind == GW_CELL_NUMBER ? &cells.numbers
            : kind == GW_CELL_TEXT ? &cells.texts
                                   : &cells.missing);
    }
    return cells;
}

static bool is_constant_column(const gw_table_survey *survey, size_t column) {
    for (size_t i = 1; i < survey->count; i++)
        if (gw_survey_cell(survey, i, column).number != gw_survey_cell(survey, 0, column).number)
            return false;
    return true;
}

/* That a value is missing may itself tell something, once it happens often enough to learn from.
 * The rows without a target count too, so that the model can predict them. */
static void plan_for_gaps(const gw_table_survey *survey, size_t column) {
    gw_model_field *field = &survey->model->columns[column];
    const bool is_text = field->role == GW_ROLE_TEXT;
    size_t gaps = 0;
    const bool has_none = !is_text && !gw_table_column(survey->table, column).missing;
    for (size_t i = 0; !has_none && i < survey->info.rows; i++) {
        const gw_cell cell = gw_survey_cell(survey, i, column);
        if (is_text ? gw_label_of_cell(field, cell) != GW_NO_LABEL : cell.kind != GW_CELL_MISSING)
            continue;
        field->fills = true;
        gaps += i < survey->count && cell.kind == GW_CELL_MISSING;
    }
    field->has[GW_EXTRA_GAP] = gaps >= FEWEST_MARKED_GAPS;
    field->has[GW_EXTRA_RARE] |= is_text && gaps && !field->has[GW_EXTRA_GAP];
}

static gw_status survey_feature(const gw_table_survey *survey, size_t column) {
    gw_model_field *field = &survey->model->columns[column];
    const bool is_pixel = column < survey->info.pixels && field->role == GW_ROLE_NUMBER;
    if (field->role == GW_ROLE_IGNORED || is_pixel) return GW_OK;
    const gw_column cells = count_cells(survey, column);
    gw_status status = GW_OK;
    if (!cells.numbers && !cells.texts)
        field->role = GW_ROLE_EMPTY;
    else if (field->role == GW_ROLE_NUMBER && cells.texts)
        status = gw_survey_dates(survey, column, cells);
    else if (field->role == GW_ROLE_NUMBER && is_constant_column(survey, column))
        field->role = GW_ROLE_CONSTANT;
    if (status == GW_OK &&
        (field->role == GW_ROLE_TEXT || (field->role == GW_ROLE_NUMBER && cells.texts)))
        status = gw_survey_labels(survey, column, cells);
    if (status == GW_OK && gw_is_feature(survey->model, column)) plan_for_gaps(survey, column);
    if (field->role == GW_ROLE_TEXT && gw_field_width(field) == 1) field->role = GW_ROLE_CONSTANT;
    if (field->role != GW_ROLE_TEXT) gw_labels_free(&field->labels);
    return status;
}

/* Two whole numbers, or single digits, or a few whole numbers that each recur. */
static bool numbers_look_like_classes(const gw_labels *labels, size_t rows) {
    bool digits = true;
    for (size_t i = 0; i < labels->count; i++) {
        const double number = labels->items[i].number;
        if (number != floor(number)) return false;
        digits &= number >= -1 && number <= 9;
    }
    return labels->count <= 2 || digits ||
           (labels->count <= MOST_NUMBERED_CLASSES && rows >= 3 * labels->count);
}

static gw_status survey_numeric_target(const gw_table_survey *survey, gw_task task) {
    const size_t column = survey->model->target;
    gw_model_field *field = &survey->model->columns[column];
    const bool classes = task == GW_TASK_CLASSES;
    const gw_status status =
        gw_collect_labels(survey, column, classes ? GW_MAX_LABELS : MOST_NUMBERED_CLASSES);
    if (status != GW_OK) return status;
    if (classes || (!task && numbers_look_like_classes(&field->labels, survey->count)))
        field->role = GW_ROLE_TEXT;
    else
        gw_labels_free(&field->labels);
    return gw_check_labels(survey, column);
}

static gw_status survey_target(const gw_table_survey *survey, gw_task task) {
    const size_t column = survey->model->target;
    gw_model_field *field = &survey->model->columns[column];
    const gw_column cells = count_cells(survey, column);
    if (task == GW_TASK_NUMBER) {
        field->role = GW_ROLE_NUMBER;
        if (cells.texts) return gw_refuse_words_among_numbers(survey, column, cells);
    }
    if (!task && survey->info.pixels) task = GW_TASK_CLASSES;
    const gw_status status = cells.texts || field->role == GW_ROLE_TEXT
                                 ? gw_survey_labels(survey, column, cells)
                                 : survey_numeric_target(survey, task);
    if (status != GW_OK) return status;
    const bool has_one_value = field->role == GW_ROLE_NUMBER ? is_constant_column(survey, column)
                                                             : field->labels.count < 2;
    if (!has_one_value && field->role != GW_ROLE_IDENTIFIER) return GW_OK;
    return gw_failure_set(survey->failure, GW_ERROR_FORMAT,
                          "%s: the target \"%s\" %s, so there is nothing to learn; name another "
                          "with --target",
                          survey->info.name, field->name,
                          has_one_value ? "is the same in every row" : "hardly ever repeats");
}

static gw_status copy_column_names(const gw_table_survey *survey) {
    gw_model *model = survey->model;
    model->has_names = survey->info.has_names;
    model->pixels = survey->info.pixels;
    for (size_t i = 0; i < survey->info.columns; i++) {
        gw_model_field *field = gw_model_add_column(model);
        if (field)
            field->name = gw_copy_string(&model->allocator, gw_table_column(survey->table, i).name);
        if (!field || !field->name) return gw_model_no_memory(survey->failure);
    }
    return GW_OK;
}

/* A row number would give away the class in a sorted table, so it goes before the rest are judged.
 */
static gw_status judge_features(const gw_table_survey *survey) {
    const gw_model *model = survey->model;
    size_t features = 0;
    for (size_t i = 0; i < model->column_count; i++) features += gw_is_feature(model, i);
    gw_status status = GW_OK;
    for (size_t i = model->pixels; status == GW_OK && i < model->column_count; i++) {
        const gw_model_field *field = &model->columns[i];
        if (i == model->target || field->role != GW_ROLE_NUMBER || field->is_kept) continue;
        status = gw_survey_row_numbers(survey, i, features == 1);
        features -= field->role == GW_ROLE_IDENTIFIER;
    }
    for (size_t i = model->pixels; status == GW_OK && features > 1 && i < model->column_count; i++)
        if (gw_is_feature(model, i)) status = gw_survey_giveaway(survey, i);
    if (status != GW_OK || features) return status;
    return gw_failure_set(survey->failure, GW_ERROR_FORMAT,
                          "%s has no column to learn from: the others are ignored, empty, constant "
                          "or identifiers. To use an identifier, give --keep COLUMN",
                          survey->info.name);
}

gw_status gw_model_choose_columns(gw_model *model, const gw_table *table,
                                  const gw_model_options *options, gw_failure *failure) {
    gw_table_survey survey = {model, table, gw_table_inspect(table), .failure = failure};
    gw_status status = gw_check_training_rows(table, failure);
    if (status == GW_OK) status = copy_column_names(&survey);
    if (status == GW_OK) status = apply_column_lists(&survey, options);
    if (status == GW_OK) status = choose_target(&survey, options->target);
    if (status == GW_OK && model->column_count == 1)
        return gw_failure_set(failure, GW_ERROR_FORMAT,
                              "%s has only one column; separate the cells by commas, semicolons, "
                              "tabs or spaces",
                              survey.info.name);
    if (status == GW_OK) status = find_rows_with_target(&survey);
    for (size_t i = 0; status == GW_OK && i < model->column_count; i++)
        status =
            i == model->target ? survey_target(&survey, options->task) : survey_feature(&survey, i);
    if (status == GW_OK) status = judge_features(&survey);
    gw_release(&model->allocator, survey.rows);
    return status;
}
