/* Opening a table of either kind, and looking at its cells. */
#include "io/table.h"

#include <math.h>
#include <stdlib.h>

#include "base/failure.h"
#include "base/fold.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/utf8.h"
#include "io/decimal.h"

bool gw_table_add_columns(gw_table *table, size_t count) {
    table->columns = gw_allocate_zeros(&table->allocator, count, sizeof *table->columns);
    table->by_name =
        (gw_column_store **)gw_allocate(&table->allocator, count, sizeof(gw_column_store *));
    if (!table->columns || !table->by_name) return false;
    table->column_count = count;
    for (size_t i = 0; i < count; i++) {
        table->columns[i].labels.pool.allocator = &table->allocator;
        table->columns[i].labels.folding = GW_FOLD_ENCODING;
        table->columns[i].codes = table->columns[i].labels;
        table->by_name[i] = &table->columns[i];
    }
    return true;
}

static int compare_column_names(const void *first, const void *second) {
    return strcmp((*(gw_column_store *const *)first)->name,
                  (*(gw_column_store *const *)second)->name);
}

static gw_status index_column_names(gw_table *table, gw_failure *failure) {
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].name) continue;
        char name[32];
        gw_format(name, sizeof name, "column %zu", i + 1);
        table->columns[i].name = gw_copy_string(&table->allocator, name);
        if (!table->columns[i].name) return gw_input_no_memory(&table->input, failure);
    }
    gw_column_store **order = table->by_name;
    qsort((void *)order, table->column_count, sizeof(gw_column_store *), compare_column_names);
    for (size_t i = 1; i < table->column_count; i++) {
        if (strcmp(order[i - 1]->name, order[i]->name) != 0) continue;
        const size_t a = (size_t)(order[i - 1] - table->columns),
                     b = (size_t)(order[i] - table->columns);
        return gw_failure_set(failure, GW_ERROR_FORMAT,
                              "%s: columns %zu and %zu are both named \"%s\"; rename one, or "
                              "give --header no if the first row is data",
                              table->name, gw_smaller(a, b) + 1, gw_larger(a, b) + 1,
                              order[i]->name);
    }
    return GW_OK;
}

static gw_status refuse_other_formats(const gw_table *table, gw_failure *failure) {
    static const struct {
        const char *start, *advice;
    } formats[] = {
        {"\x1F\x8B", "is compressed; unpack it with gunzip, or pipe it through zcat"},
        {"PK\x03\x04", "is a workbook or a zip archive; save the sheet as CSV in UTF-8"},
        {"\xD0\xCF\x11\xE0", "is a workbook; save the sheet as CSV in UTF-8"},
        {"\xFF\xFE", "is UTF-16 from line 1 on; save it as UTF-8"},
        {"\xFE\xFF", "is UTF-16 from line 1 on; save it as UTF-8"},
    };
    for (size_t i = 0; i < GW_LENGTH(formats); i++)
        if (!strncmp(table->input.bytes, formats[i].start, strlen(formats[i].start)))
            return gw_failure_set(failure, GW_ERROR_FORMAT, "%s %s", table->name,
                                  formats[i].advice);
    return GW_OK;
}

static gw_status open_table(gw_table *table, const char *path, const gw_table_options *options,
                            gw_failure *failure) {
    if (!strchr(",;\t| ", options->separator) || !strchr(".,", options->decimal) ||
        (unsigned)options->header > GW_HEADER_ABSENT || (unsigned)options->dates > GW_MONTH_FIRST)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "the table's options have an unknown separator, decimal, header or "
                              "order of dates");
    table->dates = options->dates;
    gw_status status =
        gw_input_open(&table->input, path, options->stream, &table->allocator, failure);
    table->name = table->input.name;
    if (status == GW_OK) status = refuse_other_formats(table, failure);
    if (status != GW_OK) return status;
    status = options->labels || gw_is_idx(&table->input)
                 ? gw_idx_open(table, options->labels, failure)
                 : gw_csv_open(table, options, failure);
    return status == GW_OK ? index_column_names(table, failure) : status;
}

gw_table *gw_table_open(const char *path, const gw_table_options *options, gw_failure *failure) {
    const gw_table_options chosen = options ? *options : (gw_table_options){0};
    gw_table *table = gw_allocate_zeros(&chosen.allocator, 1, sizeof *table);
    if (!table) {
        gw_input_no_memory(&(gw_input){0}, failure);
        return NULL;
    }
    table->allocator = chosen.allocator;
    if (open_table(table, path, &chosen, failure) == GW_OK) return table;
    gw_table_free(table);
    return NULL;
}

static void forget_column_cells(gw_table *table) {
    for (size_t i = 0; i < table->column_count; i++) {
        gw_column_store *column = &table->columns[i];
        column->texts = column->missing = 0;
        gw_labels_free(&column->labels);
        gw_labels_free(&column->codes);
    }
}

gw_status gw_table_next(gw_table *table, size_t rows, gw_failure *failure) {
    if (!table || !rows)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "gw_table_next needs a table and at least one row");
    if (table->broken)
        return gw_failure_set(failure, GW_ERROR_STATE, "%s cannot be read on after an error",
                              table->name);
    forget_column_cells(table);
    table->earlier_rows += table->rows;
    const gw_status status =
        table->is_idx ? gw_idx_next(table, rows, failure) : gw_csv_next(table, rows, failure);
    if (status == GW_OK) return GW_OK;
    table->broken = true;
    table->rows = 0;
    forget_column_cells(table);
    return status;
}

gw_table *gw_table_read(const char *path, const gw_table_options *options, gw_failure *failure) {
    gw_table *table = gw_table_open(path, options, failure);
    if (!table || gw_table_next(table, SIZE_MAX, failure) == GW_OK) return table;
    gw_table_free(table);
    return NULL;
}

void gw_table_free(gw_table *table) {
    if (!table) return;
    const gw_allocator allocator = table->allocator;
    forget_column_cells(table);
    for (size_t i = 0; i < table->column_count; i++) gw_release(&allocator, table->columns[i].name);
    gw_release(&allocator, table->columns);
    gw_release(&allocator, (void *)table->by_name);
    gw_csv_free(table);
    gw_input_close(&table->input);
    gw_input_close(&table->images.input);
    gw_input_close(&table->labels.input);
    gw_release(&allocator, table);
}

gw_table_info gw_table_inspect(const gw_table *table) {
    if (!table) return (gw_table_info){0};
    return (gw_table_info){table->name,         table->rows,
                           table->column_count, table->images.item_size,
                           table->has_names,    table->images.item_shape,
                           table->dates};
}

gw_column gw_table_column(const gw_table *table, size_t column) {
    if (!table || column >= table->column_count) return (gw_column){0};
    const gw_column_store *store = &table->columns[column];
    return (gw_column){.name = store->name,
                       .has_name = store->has_name,
                       .numbers = table->rows - store->texts - store->missing,
                       .texts = store->texts,
                       .missing = store->missing};
}

size_t gw_table_find(const gw_table *table, const char *name) {
    if (!table || !name) return GW_NO_COLUMN;
    for (size_t low = 0, high = table->column_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const int order = strcmp(name, table->by_name[middle]->name);
        if (order == 0) return (size_t)(table->by_name[middle] - table->columns);
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    size_t found = GW_NO_COLUMN;
    for (size_t i = 0; i < table->column_count; i++) {
        if (!gw_fold_equal_names(name, table->columns[i].name)) continue;
        if (found != GW_NO_COLUMN) return GW_NO_COLUMN;
        found = i;
    }
    return found;
}

static bool has_cell(const gw_table *table, size_t row, size_t column) {
    return table && row < table->rows && column < table->column_count;
}

gw_cell gw_table_cell(const gw_table *table, size_t row, size_t column) {
    if (!has_cell(table, row, column)) return (gw_cell){GW_CELL_MISSING, NAN, "", 0};
    if (table->is_idx) return (gw_cell){GW_CELL_NUMBER, gw_idx_cell(table, row, column), NULL, 0};
    const gw_column_store *store = &table->columns[column];
    const size_t place = row * table->column_count + column;
    const double cell = table->csv.cells[place];
    if (isnan(cell)) {
        bool missing;
        const char *text = gw_labels_text(&store->labels, gw_unbox_label(cell, &missing));
        return (gw_cell){missing ? GW_CELL_MISSING : GW_CELL_TEXT, NAN, text, 0};
    }
    const size_t spelling = place < table->csv.spelling_count ? table->csv.spellings[place] : 0;
    if (spelling < GW_FIRST_CODE) return (gw_cell){GW_CELL_NUMBER, cell, NULL, spelling};
    return (gw_cell){GW_CELL_NUMBER, cell, gw_labels_text(&store->codes, spelling - GW_FIRST_CODE),
                     0};
}

gw_status gw_table_row(const gw_table *table, size_t row, double *numbers) {
    if (!has_cell(table, row, 0) || !numbers) return GW_ERROR_ARGUMENT;
    const size_t columns = table->column_count;
    if (table->is_idx)
        gw_idx_row(table, row, numbers);
    else
        memcpy(numbers, table->csv.cells + row * columns, columns * sizeof *numbers);
    return GW_OK;
}

gw_status gw_table_numbers(const gw_table *table, size_t column, double *numbers,
                           gw_failure *failure) {
    if (!table || column >= table->column_count || !numbers)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "gw_table_numbers needs a table, one of its columns, and an array");
    for (size_t row = 0; row < table->rows; row++) {
        numbers[row] = gw_table_cell(table, row, column).number;
        if (isnan(numbers[row])) return gw_table_fail(table, row, column, failure, NULL);
    }
    return GW_OK;
}

/* At most 60 bytes, in whole characters. */
static int shown_length(const char *text) {
    return (int)gw_utf8_valid_length(text, strnlen(text, 60));
}

static void explain_cell(const gw_table *table, gw_cell cell, char *cause, size_t size) {
    const char *text = cell.text ? cell.text : "";
    const gw_readings readings = gw_read_cell_number(text, strlen(text));
    const char *fault = "is not a number";
    if (cell.kind == GW_CELL_MISSING)
        fault = "marks a missing value";
    else if (!isnan(readings.point) && !isnan(readings.comma))
        fault = "could hold decimals or thousands; say which with --decimal point or --decimal "
                "comma";
    else if (!isnan(readings.point) || !isnan(readings.comma))
        fault = table->csv.scanner.decimal == ','
                    ? "is not a number in a table that has decimal commas"
                    : "is not a number in a table that has decimal points";
    if (*text)
        gw_format(cause, size, "\"%.*s\" %s", shown_length(text), text, fault);
    else
        gw_format(cause, size, "the value is missing");
}

gw_status gw_table_fail(const gw_table *table, size_t row, size_t column, gw_failure *failure,
                        const char *format, ...) {
    if (!has_cell(table, row, column))
        return gw_failure_set(failure, GW_ERROR_ARGUMENT, "gw_table_fail: there is no such cell");
    char cause[sizeof failure->message];
    va_list values;
    va_start(values, format);
    if (format)
        gw_vformat(cause, sizeof cause, format, values);
    else
        explain_cell(table, gw_table_cell(table, row, column), cause, sizeof cause);
    va_end(values);
    for (char *c = cause; *c; c++) /* a cell may hold line ends, or codes for the terminal */
        if ((unsigned char)*c < ' ') *c = ' ';
    const gw_column_store *store = &table->columns[column];
    char name[72] = "";
    if (store->has_name)
        gw_format(name, sizeof name, " (%.*s)", shown_length(store->name), store->name);
    return gw_failure_set(failure, GW_ERROR_FORMAT, "%s, %s %zu, column %zu%s: %s", table->name,
                          table->is_idx ? "image" : "line",
                          table->is_idx ? table->earlier_rows + row + 1
                                        : gw_csv_line(&table->csv, row),
                          column + 1, name, cause);
}
