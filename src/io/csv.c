/* Delimited text to cells. A cell that is not a number is kept as a label, for the user of the
 * table to judge, since only that knows which columns matter. */
#include <math.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/utf8.h"
#include "io/decimal.h"
#include "io/layout.h"
#include "io/table.h"

enum {
    CSV_SAMPLE_BYTES = 1 << 18,
    CSV_SAMPLE_LINES = 16,
    CSV_LONGEST_ROW = 1 << 24,
    CSV_MOST_CODES = UINT16_MAX - GW_FIRST_CODE
};

static gw_status check_utf8(const gw_table *table, const char *text, size_t length, size_t line,
                            gw_failure *failure) {
    const size_t valid = gw_utf8_valid_length(text, strnlen(text, length));
    if (valid == length) return GW_OK;
    for (size_t i = 0; i < valid; i++)
        line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    return gw_failure_set(failure, GW_ERROR_FORMAT,
                          "%s, line %zu: byte 0x%02X is not UTF-8 text; save the file as UTF-8",
                          table->name, line, (unsigned char)text[valid]);
}

/* Splits the next record into csv.fields, which is left empty at the end of the file. */
static gw_status next_record(gw_table *table, gw_failure *failure) {
    gw_csv *csv = &table->csv;
    gw_input *input = &table->input;
    for (;;) {
        csv->fields.count = 0;
        const gw_split_result result = gw_split_record(&csv->scanner, &csv->fields);
        if (result == GW_SPLIT_RECORD || result == GW_SPLIT_END) return GW_OK;
        input->at = (size_t)(csv->scanner.at - input->bytes);
        const size_t unread = gw_input_unread(input);
        if (result != GW_SPLIT_NEEDS_MORE || unread >= CSV_LONGEST_ROW)
            return gw_split_failure(input, result, csv->scanner.line, csv->fields.count, failure);
        const gw_status status =
            gw_input_fill(input, gw_smaller(2 * unread + 1, CSV_LONGEST_ROW), failure);
        if (status != GW_OK) return status;
        csv->scanner.at = gw_input_next(input);
        csv->scanner.end = input->bytes + input->end;
        csv->scanner.ended = input->ended;
    }
}

/* Checks the field's text and undoubles its quotes. It lasts until the next call. */
static gw_status decode_field(gw_table *table, gw_field *field, size_t line, gw_failure *failure) {
    const gw_status status = check_utf8(table, field->text, field->length, line, failure);
    if (status != GW_OK || !field->quoted || !memchr(field->text, '"', field->length))
        return status;
    gw_text *unquoted = &table->csv.unquoted;
    unquoted->length = 0;
    for (const char *at = field->text; at < field->text + field->length; at++) {
        at += *at == '"' || (field->escaped && *at == '\\' && at[1] == '"');
        gw_text_append(unquoted, at, 1);
    }
    field->text = unquoted->bytes;
    field->length = unquoted->length;
    return unquoted->failed ? gw_input_no_memory(&table->input, failure) : GW_OK;
}

/* NaN when the cell is no number in the file's notation. The first cell that needs a decimal mark
 * settles it for the file. */
static double number_in_notation(gw_scanner *scanner, const gw_field *field) {
    const gw_readings readings = gw_read_cell_number(field->text, field->length);
    if (!scanner->decimal && readings.point != readings.comma) {
        if (isnan(readings.point)) {
            if (!isnan(readings.comma)) scanner->decimal = ',';
        } else if (isnan(readings.comma) ||
                   (scanner->separator != ';' && !memchr(field->text, ',', field->length))) {
            scanner->decimal = '.';
        } else {
            return NAN;
        }
    }
    return scanner->decimal == ',' ? readings.comma : readings.point;
}

static bool is_code(const gw_field *field) {
    if (field->text[field->length - 1] == '%') return true;
    if (field->length < 2 || (*field->text != '+' && *field->text != '0')) return false;
    for (size_t i = 1; i < field->length; i++)
        if (!gw_is_digit(field->text[i])) return false;
    return true;
}

/* For the cells that the fast path has left. */
static gw_status store_cell(gw_table *table, gw_column_store *column, gw_field field, size_t line,
                            double *cell, size_t *spelling, gw_failure *failure) {
    const gw_status status = decode_field(table, &field, line, failure);
    if (status != GW_OK) return status;
    size_t label = 0;
    *cell = number_in_notation(&table->csv.scanner, &field);
    if (isnan(*cell)) {
        const bool missing = gw_means_missing(field.text, field.length);
        label = gw_labels_add(&column->labels, field.text, field.length);
        *cell = gw_box_label(label, missing);
        ++*(missing ? &column->missing : &column->texts);
    } else if (is_code(&field) && column->codes.count < CSV_MOST_CODES) {
        label = gw_labels_add(&column->codes, field.text, field.length);
        *spelling = GW_FIRST_CODE + label;
    }
    return label == GW_NO_LABEL ? gw_input_no_memory(&table->input, failure) : GW_OK;
}

static bool note_line(gw_table *table, size_t line) {
    gw_csv *csv = &table->csv;
    if (csv->run_count) {
        const gw_line_run last = csv->runs[csv->run_count - 1];
        if (line - last.line == table->rows - last.row) return true;
    }
    if (!GW_RESERVE(&table->allocator, csv->runs, csv->run_capacity, csv->run_count + 1))
        return false;
    csv->runs[csv->run_count++] = (gw_line_run){table->rows, line};
    return true;
}

size_t gw_csv_line(const gw_csv *csv, size_t row) {
    size_t run = csv->run_count - 1;
    while (csv->runs[run].row > row) run--;
    return csv->runs[run].line + row - csv->runs[run].row;
}

static gw_status wrong_width(const gw_table *table, size_t width, size_t line,
                             gw_failure *failure) {
    const char *advice = table->csv.scanner.aligned ? "; between spaces, write NA for a gap" : "";
    if (width > table->column_count) advice = "; a cell that holds the separator needs quotes";
    return gw_failure_set(failure, GW_ERROR_FORMAT,
                          "%s, line %zu, column %zu: the line has %zu cell%s, and the table has "
                          "%zu column%s%s",
                          table->name, line, gw_smaller(width, table->column_count) + 1, width,
                          width == 1 ? "" : "s", table->column_count,
                          table->column_count == 1 ? "" : "s", advice);
}

static bool note_spelling(gw_table *table, size_t cell, size_t spelling) {
    gw_csv *csv = &table->csv;
    if (!GW_RESERVE(&table->allocator, csv->spellings, csv->spelling_capacity, cell + 1))
        return false;
    memset(csv->spellings + csv->spelling_count, 0,
           (cell - csv->spelling_count) * sizeof *csv->spellings);
    csv->spellings[cell] = (uint16_t)spelling;
    csv->spelling_count = cell + 1;
    return true;
}

static gw_status store_row(gw_table *table, size_t line, gw_failure *failure) {
    gw_csv *csv = &table->csv;
    const gw_field *fields = csv->fields.items;
    const size_t columns = table->column_count, filled = gw_filled_width(fields, csv->fields.count);
    if (!filled) return GW_OK;
    if (filled > columns || csv->fields.count < columns)
        return wrong_width(table, filled > columns ? filled : csv->fields.count, line, failure);
    if (!GW_RESERVE(&table->allocator, csv->cells, csv->cell_capacity,
                    (table->rows + 1) * columns) ||
        !note_line(table, line))
        return gw_input_no_memory(&table->input, failure);
    double *cells = csv->cells + table->rows * columns;
    for (size_t i = 0; i < columns; i++) {
        size_t spelling = 0;
        cells[i] = fields[i].number;
        if (isnan(cells[i])) {
            size_t code = 0;
            const gw_status status =
                store_cell(table, &table->columns[i], fields[i], line, &cells[i], &code, failure);
            if (status != GW_OK) return status;
            spelling = code;
        }
        if (!spelling) spelling = gw_trailing_zeros(fields[i].text, fields[i].length, cells[i]);
        if (spelling && !note_spelling(table, table->rows * columns + i, spelling))
            return gw_input_no_memory(&table->input, failure);
    }
    table->rows++;
    return GW_OK;
}

gw_status gw_csv_next(gw_table *table, size_t rows, gw_failure *failure) {
    gw_status status = GW_OK;
    table->rows = table->csv.run_count = table->csv.spelling_count = 0;
    while (status == GW_OK && table->rows < rows) {
        const size_t line = table->csv.scanner.line;
        status = next_record(table, failure);
        if (status != GW_OK || !table->csv.fields.count) break;
        if (!table->csv.fields.is_comment) status = store_row(table, line, failure);
    }
    return status;
}

static gw_status read_names(gw_table *table, size_t unnamed, gw_failure *failure) {
    gw_csv *csv = &table->csv;
    const size_t line = csv->scanner.line;
    gw_status status = next_record(table, failure);
    if (status != GW_OK) return status;
    if (csv->fields.count + unnamed < table->column_count)
        return wrong_width(table, csv->fields.count, line, failure);
    gw_field *first = csv->fields.items;
    const size_t mark = csv->scanner.aligned ? 1 : 2; /* NumPy writes # before a header */
    if (first->length > mark && !strncmp(first->text, "# ", mark)) {
        first->text += mark;
        first->length -= mark;
    }
    for (size_t i = unnamed; i < table->column_count; i++) {
        gw_field field = csv->fields.items[i - unnamed];
        status = decode_field(table, &field, line, failure);
        if (status != GW_OK) return status;
        if (!field.length) continue;
        char *name = gw_allocate_zeros(&table->allocator, field.length + 1, 1);
        if (!name) return gw_input_no_memory(&table->input, failure);
        table->columns[i].name = memcpy(name, field.text, field.length);
        table->columns[i].has_name = true;
    }
    return GW_OK;
}

static size_t count_line_ends(const gw_input *input) {
    size_t count = 0;
    for (size_t i = input->at; i < input->end && count < CSV_SAMPLE_LINES; i++)
        count += input->bytes[i] == '\n' || input->bytes[i] == '\r';
    return count;
}

static gw_status fill_sample(gw_input *input, gw_failure *failure) {
    for (size_t wanted = CSV_SAMPLE_BYTES;; wanted *= 2) {
        const gw_status status = gw_input_fill(input, wanted, failure);
        if (status != GW_OK || input->ended || wanted >= CSV_LONGEST_ROW ||
            count_line_ends(input) == CSV_SAMPLE_LINES)
            return status;
    }
}

gw_status gw_csv_open(gw_table *table, const gw_table_options *options, gw_failure *failure) {
    gw_input *input = &table->input;
    table->csv.fields.allocator = table->csv.unquoted.allocator = &table->allocator;
    gw_status status = fill_sample(input, failure);
    if (status != GW_OK) return status;
    if (!strncmp(input->bytes, "\xEF\xBB\xBF", 3)) input->at = 3;

    /* Other encodings are named before they can confuse the layout. */
    size_t whole = gw_input_unread(input);
    const char *const text = gw_input_next(input);
    while (!input->ended && whole && (text[whole - 1] & 0x80)) whole--;
    status = check_utf8(table, text, whole, 1, failure);

    gw_table_layout layout;
    if (status == GW_OK) status = gw_detect_layout(input, options, &layout, failure);
    if (status != GW_OK) return status;
    table->csv.scanner = layout.start;
    table->has_names = layout.has_header;
    if (!gw_table_add_columns(table, layout.columns)) return gw_input_no_memory(input, failure);
    return layout.has_header ? read_names(table, layout.lacks_corner, failure) : GW_OK;
}

void gw_csv_free(gw_table *table) {
    gw_release(&table->allocator, table->csv.fields.items);
    gw_release(&table->allocator, table->csv.cells);
    gw_release(&table->allocator, table->csv.spellings);
    gw_release(&table->allocator, table->csv.runs);
    gw_text_free(&table->csv.unquoted);
}
