/* The first records of a table, split with one separator. */
#ifndef GW_IO_SAMPLE_H
#define GW_IO_SAMPLE_H

#include "io/record.h"

enum { GW_SAMPLE_ROWS = 200 };

typedef struct {
    gw_scanner start;
    size_t first, width; /* its fields */
} gw_sample_row;

/* Start from {.fields.allocator = ...}, and release fields.items. */
typedef struct {
    gw_fields fields;
    gw_sample_row rows[GW_SAMPLE_ROWS]; /* none is empty */
    size_t count;
    gw_split_result stop; /* what came after the last row */
    size_t stop_line, stop_column;
} gw_sample;

typedef enum { GW_FIRST_IS_DATA, GW_FIRST_IS_HEADER, GW_FIRST_IS_UNCLEAR } gw_first_row;

/* Replaces the rows. Fields that are numbers in any notation get a `number`. */
void gw_sample_take(gw_sample *sample, gw_scanner scanner);

static inline const gw_field *gw_sample_fields(const gw_sample *sample, size_t row) {
    return sample->fields.items + sample->rows[row].first;
}

/* The cells in the rows from `row` on that are neither numbers nor missing. */
size_t gw_sample_words(const gw_sample *sample, size_t row);

/* Whether the row is a header as R writes it, with no cell above the column of row names. */
bool gw_sample_lacks_corner(const gw_sample *sample, size_t row);

/* The first row that is not a title or comment. */
size_t gw_sample_table_start(const gw_sample *sample);

/* Whether a row above a table without a header is a title, and cannot be a damaged row. */
bool gw_sample_is_title(const gw_sample *sample, size_t row);

gw_first_row gw_sample_judge(const gw_sample *sample, size_t row);

#endif
