/* Tables from text files such as CSV, and from IDX files, whole or a piece at a time. */
#ifndef GRADWEAVE_TABLE_H
#define GRADWEAVE_TABLE_H

#include <stdio.h>

#include <gradweave/base.h>

#define GW_MAX_COLUMNS 200000
#define GW_NO_COLUMN SIZE_MAX

GW_BEGIN_DECLS

typedef struct gw_table gw_table;

typedef enum gw_header { GW_HEADER_DETECT, GW_HEADER_PRESENT, GW_HEADER_ABSENT } gw_header;

/* How a model reads a date such as 01/02/2024. */
typedef enum gw_date_order { GW_DATES_DETECT, GW_DAY_FIRST, GW_MONTH_FIRST } gw_date_order;

typedef struct gw_table_options {
    FILE *stream;       /* read this, and leave it open; the path then only names it in messages */
    const char *labels; /* the path of the IDX labels that go with IDX images */
    char separator;     /* ',', ';', '\t', '|' or ' '; 0 detects it */
    char decimal;       /* '.' or ','; 0 detects it */
    gw_header header;
    gw_allocator allocator;
    gw_date_order dates;
} gw_table_options;

/* Reads every row. NULL on failure. */
gw_table *gw_table_read(const char *path, const gw_table_options *options, gw_failure *failure);

/* Reads the columns' names and no rows. Each gw_table_next then replaces the rows with up to
 * `rows` further ones; at the end of the file it leaves none. */
gw_table *gw_table_open(const char *path, const gw_table_options *options, gw_failure *failure);
gw_status gw_table_next(gw_table *table, size_t rows, gw_failure *failure);

void gw_table_free(gw_table *table);

typedef struct gw_table_info {
    const char *name;
    size_t rows, columns;
    size_t pixels;  /* in each IDX image, which fills the first columns; else 0 */
    bool has_names; /* otherwise the columns are "column 1", "column 2" and so on */
    gw_shape image; /* of each IDX image, as in the file; rank 0 for CSV, or for too many axes */
    gw_date_order dates; /* as in the options */
} gw_table_info;

gw_table_info gw_table_inspect(const gw_table *table);

typedef struct gw_column {
    const char *name; /* NULL past the last column */
    bool has_name;
    size_t numbers, texts, missing; /* cells of each kind */
} gw_column;

gw_column gw_table_column(const gw_table *table, size_t column);

/* The column with exactly that name, or else the only one whose name differs just in case,
 * spaces, underscores and hyphens. GW_NO_COLUMN when there is none. */
size_t gw_table_find(const gw_table *table, const char *name);

typedef enum gw_cell_kind { GW_CELL_MISSING, GW_CELL_NUMBER, GW_CELL_TEXT } gw_cell_kind;

typedef struct gw_cell {
    gw_cell_kind kind;
    double number;    /* finite, or NaN for the other kinds */
    const char *text; /* NULL for a number, unless it is spelled like +1, 007 or 35% */
    size_t zeros;     /* trailing zeros of a short decimal fraction: 1 for 1.10 */
} gw_cell;

/* Its text keeps its case and spaces, and lasts as long as the rows do. A cell outside the table is
 * missing. */
gw_cell gw_table_cell(const gw_table *table, size_t row, size_t column);

/* Copies a row as numbers, with NaN for any other cell. */
gw_status gw_table_row(const gw_table *table, size_t row, double *numbers);

/* Copies a column as numbers. Any other cell is an error that names its line, column and cause. */
gw_status gw_table_numbers(const gw_table *table, size_t column, double *numbers,
                           gw_failure *failure);

/* Records a GW_ERROR_FORMAT that begins with the cell's file, line and column. A NULL format says
 * why the cell is not a number. */
gw_status gw_table_fail(const gw_table *table, size_t row, size_t column, gw_failure *failure,
                        const char *format, ...) GW_PRINTF(5, 6);

GW_END_DECLS

#endif
