/* Looking a table over, to settle what each of its columns is good for. */
#ifndef GW_MODEL_SURVEY_H
#define GW_MODEL_SURVEY_H

#include "model/model.h"

typedef struct {
    gw_model *model;
    const gw_table *table;
    gw_table_info info;
    gw_failure *failure;
    size_t *rows; /* the `count` that have a target, and then the others */
    size_t count;
} gw_table_survey;

static inline gw_cell gw_survey_cell(const gw_table_survey *survey, size_t i, size_t column) {
    return gw_table_cell(survey->table, survey->rows[i], column);
}

/* columns.c: what an option calls the column. */
gw_digits gw_column_in_option(const gw_table_survey *survey, size_t column);

/* survey_labels.c */

/* Stops once there are more than `most`. */
gw_status gw_collect_labels(const gw_table_survey *survey, size_t column, size_t most);

/* Refuses too many labels, and two that may or may not be the same. */
gw_status gw_check_labels(const gw_table_survey *survey, size_t column);
gw_status gw_refuse_words_among_numbers(const gw_table_survey *survey, size_t column,
                                        gw_column cells);

/* For a column that has words or was declared as text. It becomes a text or an identifier. */
gw_status gw_survey_labels(const gw_table_survey *survey, size_t column, gw_column cells);

/* survey_values.c. Each changes the column's role if it is of that kind. */
gw_status gw_survey_dates(const gw_table_survey *survey, size_t column, gw_column cells);
gw_status gw_survey_row_numbers(const gw_table_survey *survey, size_t column, bool is_only_input);

/* Notes whether the column alone all but settles the target. */
gw_status gw_survey_giveaway(const gw_table_survey *survey, size_t column);

#endif
