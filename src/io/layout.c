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

typedef struct {
    gw_scanner scanner;
    size_t rows;  /* that agree */
    size_t words; /* in the later rows, as titles come first */
    bool has_only_words;
} separator_trial;

static separator_trial try_separator(gw_sample *sample, gw_scanner scanner, char separator,
                                     bool aligned, bool *out_of_memory) {
    scanner.separator = separator;
    scanner.aligned = aligned;
    gw_sample_take(sample, scanner);
    *out_of_memory |= sample->stop == GW_SPLIT_NO_MEMORY;
    return (separator_trial){scanner, agreeing_rows(sample) + (sample->stop == GW_SPLIT_TOO_WIDE),
                             gw_sample_words(sample, sample->count / 2),
                             gw_sample_words(sample, 0) == sample->fields.count};
}

/* A name without a comma over lines such as 1,5 is one column, with decimal commas. */
static bool is_one_number_column(gw_sample *sample, gw_scanner scanner, bool *out_of_memory) {
    try_separator(sample, scanner, ',', false, out_of_memory);
    if (sample->count < 2 || sample->rows[0].width > 1) return false;
    try_separator(sample, scanner, '\n', false, out_of_memory);
    for (size_t row = 1; row < sample->count; row++) {
        const gw_field *field = gw_sample_fields(sample, row);
        if (isnan(gw_read_cell_number(field->text, field->length).comma)) return false;
    }
    return sample->stop != GW_SPLIT_AFTER_QUOTE && isnan(gw_sample_fields(sample, 0)->number);
}

/* A run of spaces is one separator, unless the rows agree only when it holds empty cells. */
static separator_trial try_spaces(gw_sample *sample, gw_scanner scanner, bool *out_of_memory) {
    const separator_trial single = try_separator(sample, scanner, ' ', false, out_of_memory),
                          aligned = try_separator(sample, scanner, ' ', true, out_of_memory);
    return *scanner.at != '#' && single.rows > aligned.rows && single.rows + 1 >= sample->count
               ? single
               : aligned;
}

/* Spaces also occur within cells, so they must do clearly better than any other separator. The
 * sample is the one that they split. */
static bool spaces_win(const gw_sample *sample, separator_trial spaces, separator_trial other) {
    if (spaces.rows <= other.rows) return spaces.rows == other.rows && spaces.words < other.words;
    if (spaces.rows <= 2 * other.rows)
        return spaces.words <= other.words || (other.has_only_words && !spaces.has_only_words);
    const bool is_list_of_names = sample->count && sample->rows[0].width == 1 &&
                                  spaces.has_only_words && !gw_sample_lacks_corner(sample, 0);
    return !is_list_of_names;
}

/* Commas come last and so lose ties, because they also occur within numbers and titles. */
static gw_scanner detect_separator(gw_sample *sample, gw_scanner scanner, bool *out_of_memory) {
    separator_trial best = {.scanner = scanner};
    best.scanner.separator = ',';
    for (const char *separator = "\t;|,"; *separator; separator++) {
        const separator_trial trial =
            try_separator(sample, scanner, *separator, false, out_of_memory);
        if (trial.rows > best.rows) best = trial;
    }
    if (best.scanner.separator == ',' && is_one_number_column(sample, scanner, out_of_memory)) {
        scanner.separator = '\n';
        return scanner;
    }
    const separator_trial spaces = try_spaces(sample, scanner, out_of_memory);
    return spaces_win(sample, spaces, best) ? spaces.scanner : best.scanner;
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
    layout->lacks_corner = header != GW_HEADER_ABSENT && gw_sample_lacks_corner(sample, first);
    const gw_first_row kind =
        layout->lacks_corner ? GW_FIRST_IS_HEADER : gw_sample_judge(sample, first);
    layout->start = sample->rows[first].start;
    layout->columns = count_columns(sample, first + layout->lacks_corner);
    layout->has_header = header ? header == GW_HEADER_PRESENT : kind == GW_FIRST_IS_HEADER;
    if (!header && kind == GW_FIRST_IS_UNCLEAR)
        return gw_failure_set(failure, GW_ERROR_FORMAT,
                              "%s, line %zu: this could be a header with numbers as names, or a "
                              "row of data. Say which with --header yes or --header no, or "
                              "fix the row if it has a word in place of a number",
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
    if (!scanner.separator)
        scanner = detect_separator(sample, scanner, &out_of_memory);
    else if (scanner.separator == ' ')
        scanner = try_spaces(sample, scanner, &out_of_memory).scanner;
    gw_sample_take(sample, scanner);
    if (out_of_memory || sample->stop == GW_SPLIT_NO_MEMORY)
        return gw_input_no_memory(input, failure);
    if (!sample->count)
        return gw_split_failure(input, sample->stop, sample->stop_line, sample->stop_column,
                                failure);
    const gw_status status = find_header(input, sample, options->header, layout, failure);
    if (status != GW_OK) return status;
    layout->start.decimal = options->decimal;
    if (!options->decimal)
        layout->start.decimal = detect_decimal(&sample->fields, layout->start, &out_of_memory);
    return out_of_memory ? gw_input_no_memory(input, failure) : GW_OK;
}

gw_status gw_detect_layout(const gw_input *input, const gw_table_options *options,
                           gw_table_layout *layout, gw_failure *failure) {
    gw_sample sample = {.fields.allocator = input->allocator};
    const gw_status status = detect_with_sample(input, options, &sample, layout, failure);
    gw_release(input->allocator, sample.fields.items);
    return status;
}
