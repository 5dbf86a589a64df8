/* What a careful person would see in a column: dates, row numbers, or the target in disguise. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fold.h"
#include "base/memory.h"
#include "base/random.h"
#include "model/coder.h"
#include "model/survey.h"

enum { FEWEST_ROW_NUMBERS = 8, FEWEST_TO_JUDGE = 20, MOST_TO_JUDGE = 1000 };

/* A cycle is of use once the dates span it and fall on different parts of it. Dates that are whole
 * months apart fall on any day of the week, which then means nothing. */
static void choose_cycles(const gw_table_survey *survey, size_t column) {
    gw_model_field *field = &survey->model->columns[column];
    double first = NAN, low = NAN, high = NAN;
    bool is_monthly = true, varies[GW_CYCLE_COUNT] = {0};
    for (size_t i = 0; i < survey->count; i++) {
        const double date =
            gw_number_of_cell(field, survey->table, gw_survey_cell(survey, i, column));
        if (isnan(date)) continue;
        if (isnan(first)) first = date;
        low = fmin(low, date), high = fmax(high, date);
        is_monthly &= fabs(remainder((date - first) / GW_DAY_SECONDS, 365.2425 / 12)) < 4;
        for (size_t k = 0; k < GW_CYCLE_COUNT; k++) {
            const gw_cycle cycle = gw_cycle_at(k);
            const double turn = gw_cycle_phase(cycle, date) - gw_cycle_phase(cycle, first);
            varies[k] |= fabs(remainder(turn, 1)) > 0.05;
        }
    }
    for (size_t k = 0; k < GW_CYCLE_COUNT; k++) {
        const gw_cycle cycle = gw_cycle_at(k);
        field->has[k] = varies[k] && high - low > 0.9 * cycle.step * cycle.period &&
                        !(is_monthly && cycle.period == 7);
    }
    field->role = low < high ? GW_ROLE_DATE : GW_ROLE_CONSTANT;
}

/* A few cells that are not dates are mistakes, which coding will name. */
gw_status gw_survey_dates(const gw_table_survey *survey, size_t column, gw_column cells) {
    gw_model_field *field = &survey->model->columns[column];
    size_t others = 0, day_first = 0, month_first = 0, unsettled = SIZE_MAX;
    for (size_t i = 0; i < survey->count; i++) {
        const gw_cell cell = gw_survey_cell(survey, i, column);
        if (cell.kind == GW_CELL_MISSING) continue;
        const char *text = cell.kind == GW_CELL_TEXT ? cell.text : "";
        const double a = gw_read_date(text, GW_DAY_FIRST), b = gw_read_date(text, GW_MONTH_FIRST);
        others += isnan(a) && isnan(b);
        if (10 * others > cells.texts) return GW_OK;
        day_first += isnan(b) && !isnan(a);
        month_first += isnan(a) && !isnan(b);
        if (fabs(a - b) > 0) unsettled = gw_smaller(unsettled, survey->rows[i]);
    }
    field->order = survey->info.dates;
    if (!field->order && day_first + month_first)
        field->order = day_first > month_first ? GW_DAY_FIRST : GW_MONTH_FIRST;
    if (!field->order && unsettled != SIZE_MAX)
        return gw_refuse_date(field, survey->table, unsettled, column, survey->failure);
    field->role = GW_ROLE_DATE;
    choose_cycles(survey, column);
    return GW_OK;
}

static bool is_among_names(const char *name, const char *const *names) {
    while (*names && !gw_fold_equal_names(name, *names)) names++;
    return *names != NULL;
}

/* The B of "a_b", "A B", "a.b" or "aB", or else the whole name. */
static const char *last_word_of(const char *name) {
    const char *word = name;
    for (const char *at = name; *at && at[1]; at++)
        if (strchr(" _-.", *at) || (*at >= 'a' && *at <= 'z' && at[1] >= 'A' && at[1] <= 'Z'))
            word = at + 1;
    return word;
}

typedef struct {
    gw_hash_table seen; /* the first row with each number */
    double low, high;
    bool out_of_memory;
} whole_numbers;

/* False if a cell is no whole number, or if more than `most_repeats` have come before. */
static bool collect_whole_numbers(const gw_table_survey *survey, size_t column, size_t most_repeats,
                                  whole_numbers *all) {
    for (size_t i = 0, repeats = 0; i < survey->count; i++) {
        const double number = gw_survey_cell(survey, i, column).number;
        all->out_of_memory = !gw_hash_reserve(&all->seen, &survey->model->allocator);
        if (number != floor(number) || all->out_of_memory) return false;
        all->low = fmin(all->low, number), all->high = fmax(all->high, number);
        gw_hash_search search = {.table = &all->seen,
                                 .hash = (uint32_t)gw_scramble((uint64_t)fabs(fmod(number, 1e18)))};
        uint32_t other = gw_hash_next(&search);
        while (other != GW_NONE && gw_survey_cell(survey, other, column).number != number)
            other = gw_hash_next(&search);
        if (other == GW_NONE) gw_hash_add(&all->seen, search.hash, i);
        if (other != GW_NONE && ++repeats > most_repeats) return false;
    }
    return true;
}

/* Measurements repeat, or else leave wide gaps. Row numbers do neither, even in a share of the
 * rows, but nor do years or the steps of an experiment. */
static bool count_rows(const char *name, size_t n, const whole_numbers *all) {
    static const char *const counts[] = {"no",  "nr", "number",  "index",
                                         "row", "#",  "instant", NULL};
    static const char *const steps[] = {"t",    "time", "year", "month", "week",   "day",    "hour",
                                        "step", "age",  "n",    "size",  "height", "period", NULL};
    const double spacing = (all->high - all->low) / (double)n;
    if (is_among_names(last_word_of(name), counts) || !strcmp(name, "X")) return spacing < 20;
    const bool are_years = all->low >= 1600 && all->high <= 2200;
    return n >= FEWEST_TO_JUDGE && spacing < 3 && !are_years && strcmp(name, "x") != 0 &&
           !is_among_names(last_word_of(name), steps);
}

gw_status gw_survey_row_numbers(const gw_table_survey *survey, size_t column, bool is_only_input) {
    static const char *const keys[] = {"id", "key", "uid", "idx", "rownames", NULL};
    gw_model_field *field = &survey->model->columns[column];
    const size_t n = survey->count;
    const bool is_unnamed =
        !strncmp(field->name, "Unnamed: ", 9) ||
        (survey->info.has_names && column == 0 && !gw_table_column(survey->table, column).has_name);
    const bool is_key = is_unnamed || is_among_names(last_word_of(field->name), keys);
    if (n < FEWEST_ROW_NUMBERS || (is_only_input && !is_key)) return GW_OK;
    /* A customer may come twice, but store_id, with a few values, says something about a row. */
    size_t most_repeats = is_key ? n / 2 : 0;
    if (is_unnamed || gw_fold_equal_names(field->name, "id")) most_repeats = n;
    whole_numbers all = {.low = NAN, .high = NAN};
    if (collect_whole_numbers(survey, column, most_repeats, &all) &&
        (is_key || count_rows(field->name, n, &all)))
        field->role = GW_ROLE_IDENTIFIER;
    gw_hash_free(&all.seen, &survey->model->allocator);
    return all.out_of_memory ? gw_model_no_memory(survey->failure) : GW_OK;
}

typedef struct {
    double value; /* a number, or a label */
    double target;
    uint64_t lot; /* breaks ties, since the table may be sorted by its target */
} giveaway_row;

static int compare_giveaway_rows(const void *first, const void *second) {
    const giveaway_row *a = first, *b = second;
    if (a->value != b->value) return a->value > b->value ? 1 : -1;
    return (a->lot > b->lot) - (a->lot < b->lot);
}

static double target_distance(const gw_model *model, const giveaway_row *a, const giveaway_row *b) {
    const double difference = a->target - b->target;
    return gw_class_count(model) ? difference != 0 : difference * difference;
}

/* Whether rows that are neighbours in the column have nearly the same target, as others do not. */
static bool neighbours_agree(const gw_model *model, bool is_text, size_t n, giveaway_row *rows) {
    gw_random random = {0};
    double far = 0, near = 0, pairs = 0, differing = 0;
    for (size_t i = 0; i < n; i++) {
        const double distance =
            target_distance(model, &rows[i], &rows[gw_random_below(&random, n)]);
        far += distance / (double)n;
        differing += distance > 0;
    }
    qsort(rows, n, sizeof *rows, compare_giveaway_rows);
    for (size_t i = 1; i < n; i++) {
        if (is_text && rows[i].value != rows[i - 1].value) continue;
        near += target_distance(model, &rows[i], &rows[i - 1]);
        pairs++;
    }
    /* Along a number, the class must change at least this often. */
    if (!is_text && gw_class_count(model)) near -= (double)gw_class_count(model) - 1;
    return 2 * pairs > (double)n && differing >= 10 &&
           near < (gw_class_count(model) ? 0.05 : 0.02) * far * pairs;
}

gw_status gw_survey_giveaway(const gw_table_survey *survey, size_t column) {
    gw_model *model = survey->model;
    gw_model_field *field = &model->columns[column];
    const size_t n = gw_smaller(survey->count, MOST_TO_JUDGE);
    if (n < FEWEST_TO_JUDGE) return GW_OK;
    giveaway_row *rows = gw_allocate(&model->allocator, n, sizeof *rows);
    if (!rows) return gw_model_no_memory(survey->failure);
    for (size_t i = 0; i < n; i++) {
        const size_t row = (size_t)((uint64_t)i * survey->count / n);
        const double value =
            gw_number_of_cell(field, survey->table, gw_survey_cell(survey, row, column));
        rows[i] = (giveaway_row){isnan(value) ? -HUGE_VAL : value,
                                 gw_number_of_cell(&model->columns[model->target], survey->table,
                                                   gw_survey_cell(survey, row, model->target)),
                                 gw_scramble(i + 1)};
    }
    field->gives_away = neighbours_agree(model, field->role == GW_ROLE_TEXT, n, rows);
    gw_release(&model->allocator, rows);
    return GW_OK;
}
