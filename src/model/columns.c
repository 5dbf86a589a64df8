/* What each column of a table is good for. Where a column could be either numbers or labels, the
 * user is asked. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/failure.h"
#include "base/fold.h"
#include "base/memory.h"
#include "base/number.h"
#include "model/coder.h"

enum { MOST_NUMBERED_CLASSES = 20, FEWEST_IDENTIFIERS = 8 };

typedef struct {
    gw_model *model;
    const gw_table *table;
    gw_table_info info;
    gw_failure *failure;
} column_survey;

static gw_status find_named_column(const column_survey *survey, const char *name, size_t *column) {
    *column = gw_table_find(survey->table, name);
    if (*column == GW_NO_COLUMN && *name && !name[strspn(name, "0123456789")])
        *column = strtoul(name, NULL, 10) - 1;
    if (*column < survey->info.columns) return GW_OK;
    return gw_no_such_column(survey->table, name, survey->failure);
}

/* What an option calls the column: its number, unless that is some column's name. */
static gw_digits column_in_option(const column_survey *survey, size_t column) {
    gw_digits word;
    gw_format(word.text, sizeof word.text, "%zu", column + 1);
    if (gw_table_find(survey->table, word.text) != GW_NO_COLUMN)
        gw_format(word.text, sizeof word.text, "%s", survey->model->columns[column].name);
    return word;
}

static gw_status apply_column_lists(const column_survey *survey, const gw_model_options *options) {
    enum { TEXT_LIST, IGNORE_LIST, LOOSE_LIST, EXACT_LIST };
    const char *const *const lists[] = {options->text, options->ignore, options->loose,
                                        options->exact};
    for (size_t list = 0; list < GW_LENGTH(lists); list++)
        for (const char *const *name = lists[list]; name && *name; name++) {
            size_t column;
            const gw_status status = find_named_column(survey, *name, &column);
            if (status != GW_OK) return status;
            gw_model_field *field = &survey->model->columns[column];
            if (list <= IGNORE_LIST)
                field->role = list == TEXT_LIST ? GW_ROLE_TEXT : GW_ROLE_IGNORED;
            else
                field->labels.folding = list == EXACT_LIST ? GW_FOLD_ENCODING : GW_FOLD_ALL;
        }
    return GW_OK;
}

static gw_status choose_target(const column_survey *survey, const char *name) {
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

static size_t first_row_of_kind(const column_survey *survey, size_t column, gw_cell_kind kind) {
    size_t row = 0;
    while (row + 1 < survey->info.rows && gw_table_cell(survey->table, row, column).kind != kind)
        row++;
    return row;
}

/* Stops once there are more than `most`. Markers such as NA count only in declared text. */
static gw_status collect_labels(const column_survey *survey, size_t column, size_t most) {
    gw_model_field *field = &survey->model->columns[column];
    for (size_t row = 0; row < survey->info.rows && field->labels.count <= most; row++) {
        const gw_cell cell = gw_table_cell(survey->table, row, column);
        if (cell.kind == GW_CELL_MISSING && (field->role != GW_ROLE_TEXT || !*cell.text)) continue;
        const bool is_number = cell.kind == GW_CELL_NUMBER;
        if (is_number && gw_label_of_cell(field, cell) != GW_NO_LABEL) continue;
        const gw_digits digits = gw_digits_of_cell(cell);
        const char *text = cell.text ? cell.text : digits.text;
        if (gw_labels_add(&field->labels, text, strlen(text)) == GW_NO_LABEL)
            return gw_model_no_memory(survey->failure);
    }
    gw_labels_sort(&field->labels);
    return GW_OK;
}

/* As in "5.1 cm", "$12", "(3)" or "1,234": one number, with no letter before it. */
static bool is_dressed_number(const char *text, const char **unit) {
    static const char *const currencies[] = {"€", "£", "¥", "₹"};
    for (size_t i = 0; i < GW_LENGTH(currencies); i++)
        if (!strncmp(text, currencies[i], strlen(currencies[i]))) text += strlen(currencies[i]);
    text += strspn(text, "$(+- ");
    const size_t length = strspn(text, "0123456789.,' ");
    *unit = text + length;
    return strspn(text, "0123456789") && !strpbrk(*unit, "0123456789");
}

static bool holds_dressed_numbers(const gw_labels *labels) {
    const char *first = NULL, *unit;
    for (size_t i = 0; i < labels->count; i++) {
        if (!is_dressed_number(gw_labels_text(labels, i), &unit)) return false;
        if (!first) first = unit;
        if (!gw_fold_equal_names(first, unit)) return false;
    }
    return labels->count > 1;
}

static gw_status refuse_words_among_numbers(const column_survey *survey, size_t column) {
    const gw_column cells = gw_table_column(survey->table, column);
    gw_failure cause = {0};
    if (cells.numbers && cells.numbers < cells.texts)
        gw_table_fail(
            survey->table, first_row_of_kind(survey, column, GW_CELL_NUMBER), column, &cause,
            "a number stands among words, such as \"%.60s\"",
            gw_table_cell(survey->table, first_row_of_kind(survey, column, GW_CELL_TEXT), column)
                .text);
    else
        gw_table_fail(survey->table, first_row_of_kind(survey, column, GW_CELL_TEXT), column,
                      &cause, NULL);
    return gw_failure_set(survey->failure, GW_ERROR_FORMAT,
                          "%s. If the column holds labels, give --text %s; to leave it out, "
                          "--ignore %s",
                          cause.message, column_in_option(survey, column).text,
                          column_in_option(survey, column).text);
}

static gw_status refuse_many_labels(const column_survey *survey, size_t column) {
    return gw_failure_set(survey->failure, GW_ERROR_LIMIT,
                          "%s: \"%s\" has more than %d different labels; give --ignore %s",
                          survey->info.name, survey->model->columns[column].name, GW_MAX_LABELS,
                          column_in_option(survey, column).text);
}

/* Points at the first row by which both spellings of some label have come. */
static gw_status refuse_lookalikes(const column_survey *survey, size_t column) {
    const gw_model_field *field = &survey->model->columns[column];
    const gw_digits name = column_in_option(survey, column);
    gw_labels seen = {.pool.allocator = &survey->model->allocator, .folding = GW_FOLD_ALL};
    size_t firsts[GW_MAX_LABELS]; /* for each label of `seen`, the field's label */
    gw_status status = GW_OK;
    for (size_t row = 0; status == GW_OK && row < survey->info.rows; row++) {
        const gw_cell cell = gw_table_cell(survey->table, row, column);
        const size_t label = gw_label_of_cell(field, cell), count = seen.count;
        if (label == GW_NO_LABEL) continue;
        const char *text = gw_labels_text(&field->labels, label);
        const size_t group = gw_labels_add(&seen, text, strlen(text));
        if (group == GW_NO_LABEL)
            status = gw_model_no_memory(survey->failure);
        else if (group == count)
            firsts[group] = label;
        else if (firsts[group] != label)
            status = gw_table_fail(
                survey->table, row, column, survey->failure,
                "\"%.60s\" differs from \"%.60s\" only in case, spaces or zeros; "
                "give --exact %s to keep them apart, or --loose %s to take them as one",
                cell.text ? cell.text : text, gw_labels_text(&field->labels, firsts[group]),
                name.text, name.text);
    }
    gw_labels_free(&seen);
    return status;
}

static gw_status check_for_lookalikes(const column_survey *survey, size_t column) {
    gw_model_field *field = &survey->model->columns[column];
    if (field->labels.folding != GW_FOLD_WORDS) return GW_OK;
    const bool are_distinct = gw_labels_refold(&field->labels, GW_FOLD_ALL);
    gw_labels_refold(&field->labels, GW_FOLD_WORDS);
    return are_distinct ? GW_OK : refuse_lookalikes(survey, column);
}

static bool hardly_repeats(const column_survey *survey, size_t column) {
    const size_t labels = survey->model->columns[column].labels.count, rows = survey->info.rows;
    return labels == rows ? rows >= FEWEST_IDENTIFIERS : labels > 20 && labels > rows / 2;
}

static gw_status survey_labels(const column_survey *survey, size_t column) {
    gw_model_field *field = &survey->model->columns[column];
    const bool declared = field->role == GW_ROLE_TEXT;
    if (!declared && gw_table_column(survey->table, column).numbers)
        return refuse_words_among_numbers(survey, column);
    const gw_status status =
        collect_labels(survey, column, gw_larger(GW_MAX_LABELS, survey->info.rows / 2));
    if (status != GW_OK) return status;
    if (!declared && holds_dressed_numbers(&field->labels))
        return refuse_words_among_numbers(survey, column);
    field->role = !declared && hardly_repeats(survey, column) ? GW_ROLE_IDENTIFIER : GW_ROLE_TEXT;
    if (field->role != GW_ROLE_TEXT) return GW_OK;
    if (field->labels.count > GW_MAX_LABELS) return refuse_many_labels(survey, column);
    return check_for_lookalikes(survey, column);
}

static bool is_constant_column(const column_survey *survey, size_t column) {
    double first = NAN;
    for (size_t row = 0; row < survey->info.rows; row++) {
        const double number = gw_table_cell(survey->table, row, column).number;
        if (isnan(first)) first = number;
        if (!isnan(number) && number != first) return false;
    }
    return true;
}

/* A row number would give away the class in a sorted table. */
static bool is_row_number(const column_survey *survey, size_t column) {
    static const char *const names[] = {"id", "index", "row", "row id", "#", "Unnamed: 0"};
    const gw_column cells = gw_table_column(survey->table, column);
    bool so_named = survey->info.has_names && !cells.has_name && column == 0;
    for (size_t i = 0; i < GW_LENGTH(names); i++)
        so_named |= gw_fold_equal_names(cells.name, names[i]);
    if (!so_named || survey->info.rows < FEWEST_IDENTIFIERS) return false;
    for (size_t row = 0; row < survey->info.rows; row++) {
        const double number = gw_table_cell(survey->table, row, column).number;
        if (number != floor(number)) return false;
    }
    return true;
}

static gw_status survey_feature(const column_survey *survey, size_t column) {
    gw_model_field *field = &survey->model->columns[column];
    const gw_column cells = gw_table_column(survey->table, column);
    const bool is_pixel = column < survey->info.pixels && field->role == GW_ROLE_NUMBER;
    if (field->role == GW_ROLE_IGNORED || is_pixel) return GW_OK;
    if (!cells.numbers && !cells.texts) {
        field->role = GW_ROLE_EMPTY;
    } else if (cells.texts || field->role == GW_ROLE_TEXT) {
        const gw_status status = survey_labels(survey, column);
        if (status != GW_OK) return status;
        if (field->labels.count == 1 && !cells.missing) field->role = GW_ROLE_CONSTANT;
        if (field->role != GW_ROLE_TEXT) gw_labels_free(&field->labels);
    } else if (!cells.missing && is_constant_column(survey, column)) {
        field->role = GW_ROLE_CONSTANT;
    } else if (is_row_number(survey, column)) {
        field->role = GW_ROLE_IDENTIFIER;
    }
    return GW_OK;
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

static gw_status survey_numeric_target(const column_survey *survey, gw_task task) {
    const size_t column = survey->model->target;
    gw_model_field *field = &survey->model->columns[column];
    const bool classes = task == GW_TASK_CLASSES;
    const gw_status status =
        collect_labels(survey, column, classes ? GW_MAX_LABELS : MOST_NUMBERED_CLASSES);
    if (status != GW_OK) return status;
    if (field->labels.count > GW_MAX_LABELS) return refuse_many_labels(survey, column);
    if (classes || (!task && numbers_look_like_classes(&field->labels, survey->info.rows)))
        field->role = GW_ROLE_TEXT;
    else
        gw_labels_free(&field->labels);
    return check_for_lookalikes(survey, column);
}

static gw_status survey_target(const column_survey *survey, gw_task task) {
    const size_t column = survey->model->target;
    gw_model_field *field = &survey->model->columns[column];
    const gw_column cells = gw_table_column(survey->table, column);
    if (cells.missing && field->role != GW_ROLE_TEXT)
        return gw_table_fail(survey->table, first_row_of_kind(survey, column, GW_CELL_MISSING),
                             column, survey->failure, NULL);
    if (task == GW_TASK_NUMBER) {
        field->role = GW_ROLE_NUMBER;
        if (cells.texts) return refuse_words_among_numbers(survey, column);
    }
    if (!task && survey->info.pixels) task = GW_TASK_CLASSES;
    const gw_status status = cells.texts || field->role == GW_ROLE_TEXT
                                 ? survey_labels(survey, column)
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

static gw_status copy_column_names(const column_survey *survey) {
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

gw_status gw_model_choose_columns(gw_model *model, const gw_table *table,
                                  const gw_model_options *options, gw_failure *failure) {
    const column_survey survey = {model, table, gw_table_inspect(table), failure};
    gw_status status = gw_check_training_rows(table, failure);
    if (status == GW_OK) status = copy_column_names(&survey);
    if (status == GW_OK) status = apply_column_lists(&survey, options);
    if (status == GW_OK) status = choose_target(&survey, options->target);
    if (status == GW_OK && model->column_count == 1)
        return gw_failure_set(
            failure, GW_ERROR_FORMAT,
            "%s has only one column; separate cells by commas, semicolons or tabs",
            survey.info.name);
    size_t features = 0;
    for (size_t i = 0; status == GW_OK && i < model->column_count; i++) {
        status =
            i == model->target ? survey_target(&survey, options->task) : survey_feature(&survey, i);
        features += gw_is_feature(model, i);
    }
    if (status != GW_OK || features) return status;
    return gw_failure_set(failure, GW_ERROR_FORMAT,
                          "%s has no column to learn from: the others are ignored, empty, constant "
                          "or never repeat",
                          survey.info.name);
}
