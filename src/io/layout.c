#include "io/layout.h"

#include <math.h>

#include "base/failure.h"
#include "base/memory.h"
#include "io/decimal.h"
#include "io/sample.h"

gw_status gw_split_failure(const gw_input *input, gw_split_result result, size_t line,
                           size_t column, gw_failure *failure) {
    if (result == GW_SPLIT_NO_MEMORY) return gw_input_no_memory(input, failure);
    if (result == GW_SPLIT_END)
        return gw_failure_set(failure, GW_ERROR_FORMAT, "%s is empty", input->name);
    if (result == GW_SPLIT_TOO_WIDE)
        return gw_failure_set(failure, GW_ERROR_LIMIT, "%s, line %zu: more than %d columns",
                              input->name, line, GW_MAX_COLUMNS);
    if (result == GW_SPLIT_NEEDS_MORE)
        return gw_failure_set(failure, GW_ERROR_LIMIT,
                              "%s, line %zu: the row is too long; is a quote left open?",
                              input->name, line);
    return gw_failure_set(failure, GW_ERROR_FORMAT, "%s, line %zu, column %zu: %s", input->name,
                          line, column,
                          result == GW_SPLIT_OPEN_QUOTE
                              ? "a quote is opened and never closed"
                              : "text follows the closing quote; write a quote within quotes as "
                                "\"\"");
}

/* The most rows that agree on a width above 1. */
static size_t agreeing_rows(const gw_sample *sample) {
    size_t most = 0;
    for (size_t row = 0; row < sample->count; row++) {
        const size_t width = sample->rows[row].width;
        size_t count = 0;
        for (size_t other = row; width > 1 && other < sample->count; other++)
            count += sample->rows[other].width == width;
        most = gw_larger(most, count);
    }
    return most;
}

/* A name without a comma over lines such as 1,5 is one column, with decimal commas. */
static bool is_one_number_column(gw_sample *sample, gw_scanner scanner) {
    scanner.separator = ',';
    gw_sample_take(sample, scanner);
    if (sample->count < 2 || sample->rows[0].width > 1) return false;
    scanner.separator = '\n';
    gw_sample_take(sample, scanner);
    for (size_t row = 1; row < sample->count; row++) {
        const gw_field *field = gw_sample_fields(sample, row);
        if (isnan(gw_read_cell_number(field->text, field->length).comma)) return false;
    }
    return sample->stop != GW_SPLIT_AFTER_QUOTE && isnan(gw_sample_fields(sample, 0)->number);
}

/* Commas come last and so lose ties, because they also occur within numbers and titles. */
static char detect_separator(gw_sample *sample, gw_scanner scanner, bool *out_of_memory) {
    char best = ',';
    size_t best_score = 0;
    for (const char *separator = "\t;|,"; *separator; separator++) {
        scanner.separator = *separator;
        gw_sample_take(sample, scanner);
        *out_of_memory |= sample->stop == GW_SPLIT_NO_MEMORY;
        const size_t score = agreeing_rows(sample) + (sample->stop == GW_SPLIT_TOO_WIDE);
        if (score <= best_score) continue;
        best = *separator;
        best_score = score;
    }
    if (best == ',' && !*out_of_memory && is_one_number_column(sample, scanner)) best = '\n';
    *out_of_memory |= sample->stop == GW_SPLIT_NO_MEMORY;
    return best;
}

/* The mark that most cells leave no doubt about, or 0. It looks further than the sample does. */
static char detect_decimal(gw_fields *fields, gw_scanner scanner, bool *out_of_memory) {
    size_t points = 0, commas = 0;
    gw_split_result result = GW_SPLIT_RECORD;
    while (points + commas < 1000) {
        fields->count = 0;
        result = gw_split_record(&scanner, fields);
        if (result != GW_SPLIT_RECORD) break;
        for (const gw_field *field = fields->items; field < fields->items + fields->count;
             field++) {
            if (!isnan(field->number)) continue;
            const gw_readings readings = gw_read_cell_number(field->text, field->length);
            points += !isnan(readings.point) && isnan(readings.comma);
            commas += isnan(readings.point) && !isnan(readings.comma);
        }
    }
    *out_of_memory |= result == GW_SPLIT_NO_MEMORY;
    if (commas > points) return ',';
    return points ? '.' : '\0';
}

/* Empty columns at the right are not counted. */
static size_t count_columns(const gw_sample *sample, size_t first) {
    size_t columns = 0;
    for (size_t row = first; row < sample->count; row++)
        columns = gw_larger(
            columns, gw_filled_width(gw_sample_fields(sample, row), sample->rows[row].width));
    return gw_smaller(columns, sample->rows[first].width);
}

static gw_status find_header(const gw_input *input, const gw_sample *sample, gw_header header,
                             gw_table_layout *layout, gw_failure *failure) {
    const size_t first = gw_sample_table_start(sample);
    const gw_first_row kind = gw_sample_judge(sample, first);
    layout->start = sample->rows[first].start;
    layout->columns = count_columns(sample, first);
    layout->has_header = header ? header == GW_HEADER_PRESENT : kind == GW_FIRST_IS_HEADER;
    if (!header && kind == GW_FIRST_IS_UNCLEAR)
        return gw_failure_set(failure, GW_ERROR_FORMAT,
                              "%s, line %zu: this could be a header with numbers as names, or a "
                              "row of data; mend the row if a word stands where a number belongs, "
                              "or say which with --header yes or --header no",
                              input->name, layout->start.line);
    const bool plain_header = layout->has_header && kind != GW_FIRST_IS_DATA;
    for (size_t row = 0; row < first && !plain_header; row++) {
        if (gw_sample_is_title(sample, row)) continue;
        /* Read from there, so that the fault is reported and no row is lost. */
        layout->start = sample->rows[row].start;
        if (!header) layout->has_header = gw_sample_judge(sample, row) == GW_FIRST_IS_HEADER;
        break;
    }
    return GW_OK;
}

static gw_status detect_with_sample(const gw_input *input, const gw_table_options *options,
                                    gw_sample *sample, gw_table_layout *layout,
                                    gw_failure *failure) {
    gw_scanner scanner = {.at = gw_input_next(input),
                          .end = input->bytes + input->end,
                          .ended = input->ended,
                          .line = 1,
                          .separator = options->separator};
    bool out_of_memory = false;
    if (!scanner.separator) scanner.separator = detect_separator(sample, scanner, &out_of_memory);
    gw_sample_take(sample, scanner);
    if (out_of_memory || sample->stop == GW_SPLIT_NO_MEMORY)
        return gw_input_no_memory(input, failure);
    if (!sample->count)
        return gw_split_failure(input, sample->stop, sample->stop_line, sample->stop_column,
                                failure);
    const gw_status status = find_header(input, sample, options->header, layout, failure);
    if (status != GW_OK) return status;
    char decimal = options->decimal;
    if (!decimal) decimal = detect_decimal(&sample->fields, layout->start, &out_of_memory);
    layout->start.decimal = decimal;
    return out_of_memory ? gw_input_no_memory(input, failure) : GW_OK;
}

gw_status gw_detect_layout(const gw_input *input, const gw_table_options *options,
                           gw_table_layout *layout, gw_failure *failure) {
    gw_sample sample = {.fields.allocator = input->allocator};
    const gw_status status = detect_with_sample(input, options, &sample, layout, failure);
    gw_release(input->allocator, sample.fields.items);
    return status;
}
