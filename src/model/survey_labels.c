/* The labels of a column. Where it could hold either numbers or labels, the user is asked. */
#include <math.h>
#include <string.h>

#include "base/failure.h"
#include "base/fold.h"
#include "base/memory.h"
#include "model/coder.h"
#include "model/survey.h"

enum { FEWEST_IDENTIFIERS = 8, FEW_LABELS = 20, USUAL_LEAST_USES = 5 };

/* Markers such as NA count only in declared text. */
static bool add_cell_label(gw_model_field *field, gw_cell cell) {
    if (cell.kind == GW_CELL_MISSING && (field->role != GW_ROLE_TEXT || !*cell.text)) return true;
    if (cell.text)
        return gw_labels_add(&field->labels, cell.text, strlen(cell.text)) != GW_NO_LABEL;
    /* Writing a number is slow, and needless unless it is new or may be spelled in a new way. */
    const size_t label = gw_label_of_cell(field, cell);
    if (label != GW_NO_LABEL && (field->labels.repadded || cell.number == 0 ||
                                 *gw_labels_text(&field->labels, label) != '0'))
        return ++field->labels.items[label].uses;
    const gw_digits digits = gw_digits_of_cell(cell);
    return gw_labels_add(&field->labels, digits.text, strlen(digits.text)) != GW_NO_LABEL;
}

gw_status gw_collect_labels(const gw_table_survey *survey, size_t column, size_t most) {
    gw_model_field *field = &survey->model->columns[column];
    size_t i = 0;
    while (i < survey->count && field->labels.count <= most) {
        if (!add_cell_label(field, gw_survey_cell(survey, i++, column)))
            return gw_model_no_memory(survey->failure);
        if (!field->labels.repadded || field->labels.folding != GW_FOLD_WORDS) continue;
        /* A column that has both 007 and 7 holds codes, so it is read again, exactly. */
        gw_labels_free(&field->labels);
        field->labels.folding = GW_FOLD_ENCODING;
        i = 0;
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

/* Whether the words, which follow the numbers in order, are `least` or more of that kind. */
static bool holds_dressed_numbers(const gw_labels *labels, size_t numbers, size_t least) {
    const char *first = NULL, *unit;
    for (size_t i = numbers; i < labels->count; i++) {
        if (!is_dressed_number(gw_labels_text(labels, i), &unit)) return false;
        if (!first) first = unit;
        if (!gw_fold_equal_names(first, unit)) return false;
    }
    return labels->count >= numbers + least;
}

/* Words may be mistakes among numbers, or numbers with a unit. They are labels if there are few
 * values that each recur, as in 1, 2, 3+, or many different words, as among ticket numbers. */
static bool words_are_labels(const gw_labels *labels, gw_column cells, bool is_target) {
    size_t numbers = 0;
    while (numbers < labels->count && !isnan(labels->items[numbers].number)) numbers++;
    const size_t filled = cells.texts + cells.numbers;
    const bool are_stray =
        cells.numbers && (cells.texts < USUAL_LEAST_USES || 50 * cells.texts < filled);
    if (labels->count <= FEW_LABELS / 2 && filled >= USUAL_LEAST_USES * labels->count)
        return !(are_stray && is_target);
    if (are_stray || holds_dressed_numbers(labels, numbers, 2)) return false;
    return cells.numbers < cells.texts ? numbers <= FEW_LABELS || labels->count > 2 * numbers
                                       : labels->count - numbers > FEW_LABELS;
}

static size_t first_row_of_kind(const gw_table_survey *survey, size_t column, gw_cell_kind kind) {
    size_t i = 0;
    while (i + 1 < survey->count && gw_survey_cell(survey, i, column).kind != kind) i++;
    return survey->rows[i];
}

gw_status gw_refuse_words_among_numbers(const gw_table_survey *survey, size_t column,
                                        gw_column cells) {
    const size_t word = first_row_of_kind(survey, column, GW_CELL_TEXT);
    const gw_digits name = gw_column_in_option(survey, column);
    gw_failure cause = {0};
    if (cells.numbers && cells.numbers < cells.texts)
        gw_table_fail(survey->table, first_row_of_kind(survey, column, GW_CELL_NUMBER), column,
                      &cause, "a number stands among words, such as \"%.60s\"",
                      gw_table_cell(survey->table, word, column).text);
    else
        gw_table_fail(survey->table, word, column, &cause, NULL);
    return gw_failure_set(survey->failure, GW_ERROR_FORMAT,
                          "%s. If the column holds labels, give --text %s; to leave it out, give "
                          "--ignore %s",
                          cause.message, name.text, name.text);
}

/* Points at the first row by which both spellings of some label have come. */
static gw_status refuse_lookalikes(const gw_table_survey *survey, size_t column) {
    const gw_model_field *field = &survey->model->columns[column];
    const gw_digits name = gw_column_in_option(survey, column);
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

gw_status gw_check_labels(const gw_table_survey *survey, size_t column) {
    gw_model_field *field = &survey->model->columns[column];
    if (field->labels.count > GW_MAX_LABELS)
        return gw_failure_set(survey->failure, GW_ERROR_LIMIT,
                              "%s: \"%s\" has more than %d different labels; to leave it out, give "
                              "--ignore %s",
                              survey->info.name, field->name, GW_MAX_LABELS,
                              gw_column_in_option(survey, column).text);
    if (field->labels.folding != GW_FOLD_WORDS) return GW_OK;
    const bool are_distinct = gw_labels_refold(&field->labels, GW_FOLD_ALL);
    gw_labels_refold(&field->labels, GW_FOLD_WORDS);
    return are_distinct ? GW_OK : refuse_lookalikes(survey, column);
}

/* Nothing can be learned about a label from a few rows, but much about rare labels as a kind. In a
 * tiny table every row counts. False if all the labels are rare. */
static bool pool_rare_labels(gw_model_field *field, size_t rows) {
    if (rows < FEW_LABELS) return true;
    gw_labels *labels = &field->labels;
    const size_t before = labels->count;
    size_t least = gw_smaller(gw_larger(rows / 100, 2), USUAL_LEAST_USES), most = 0;
    for (size_t i = 0; i < labels->count; i++) most = gw_larger(most, labels->items[i].uses);
    if (most < least) return false;
    do {
        gw_labels_drop_rare(labels, least);
        least *= 2;
    } while (labels->count > GW_MAX_LABELS && least <= most);
    field->has[GW_EXTRA_RARE] = labels->count < before;
    return true;
}

gw_status gw_survey_labels(const gw_table_survey *survey, size_t column, gw_column cells) {
    gw_model_field *field = &survey->model->columns[column];
    const bool declared = field->role == GW_ROLE_TEXT;
    const size_t rows = survey->count;
    const gw_status status =
        gw_collect_labels(survey, column, declared ? rows : gw_larger(GW_MAX_LABELS, rows / 2));
    if (status != GW_OK) return status;
    if (!declared && !words_are_labels(&field->labels, cells, column == survey->model->target))
        return gw_refuse_words_among_numbers(survey, column, cells);
    const size_t labels = field->labels.count;
    bool repeats =
        labels == rows ? rows < FEWEST_IDENTIFIERS : labels <= FEW_LABELS || labels <= rows / 2;
    if (column != survey->model->target) repeats &= pool_rare_labels(field, rows);
    field->role = repeats || declared || field->is_kept ? GW_ROLE_TEXT : GW_ROLE_IDENTIFIER;
    return field->role == GW_ROLE_TEXT ? gw_check_labels(survey, column) : GW_OK;
}
