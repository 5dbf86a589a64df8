/* The inside of a table, shared by its two readers. */
#ifndef GW_IO_TABLE_H
#define GW_IO_TABLE_H

#include <string.h>

#include <gradweave/table.h>

#include "base/labels.h"
#include "io/input.h"
#include "io/record.h"

typedef struct {
    char *name;
    bool has_name;
    size_t texts, missing;
    gw_labels labels; /* every cell that is not a number */
    gw_labels codes;  /* numbers with a spelling of their own, such as +1, 007 and 35% */
} gw_column_store;

/* A number's spelling below this counts its last zeros; from here on, it is one of the codes. */
enum { GW_FIRST_CODE = 8 };

/* From `row` on, rows stand on consecutive lines. */
typedef struct {
    size_t row, line;
} gw_line_run;

typedef struct {
    gw_scanner scanner;
    gw_fields fields;
    gw_text unquoted;
    double *cells; /* [rows][columns]; see gw_box_label */
    size_t cell_capacity;
    uint16_t *spellings; /* of each cell, up to the last that is not 0; see GW_FIRST_CODE */
    size_t spelling_count, spelling_capacity;
    gw_line_run *runs;
    size_t run_count, run_capacity;
} gw_csv;

typedef struct {
    gw_input input;
    unsigned char type;
    size_t width; /* of an element, in bytes */
    size_t items, item_size;
    gw_shape item_shape;
} gw_idx;

struct gw_table {
    gw_allocator allocator;
    gw_input input; /* of CSV; IDX moves it to `images` */
    const char *name;
    gw_column_store *columns;
    gw_column_store **by_name; /* the columns in the order of their names */
    size_t rows, column_count;
    size_t earlier_rows; /* those that gw_table_next has replaced */
    gw_date_order dates;
    bool has_names, is_idx, broken;
    gw_csv csv;
    gw_idx images, labels; /* the rows are the first unread bytes of their inputs */
};

/* A cell that is not a number is a NaN that carries its label, so each cell takes 8 bytes. */
#define GW_BOX_BITS UINT64_C(0x7FF8000000000000)
#define GW_BOX_MISSING UINT64_C(0x0004000000000000)

static inline double gw_box_label(size_t label, bool missing) {
    const uint64_t bits = GW_BOX_BITS | (missing ? GW_BOX_MISSING : 0) | label;
    double cell;
    memcpy(&cell, &bits, sizeof cell);
    return cell;
}

static inline size_t gw_unbox_label(double cell, bool *missing) {
    uint64_t bits;
    memcpy(&bits, &cell, sizeof bits);
    *missing = bits & GW_BOX_MISSING;
    return (size_t)(bits & (GW_BOX_MISSING - 1));
}

/* table.c: the readers add the columns, then name each. */
bool gw_table_add_columns(gw_table *table, size_t count);

/* csv.c */
gw_status gw_csv_open(gw_table *table, const gw_table_options *options, gw_failure *failure);
gw_status gw_csv_next(gw_table *table, size_t rows, gw_failure *failure);
size_t gw_csv_line(const gw_csv *csv, size_t row);
void gw_csv_free(gw_table *table);

/* idx.c */
bool gw_is_idx(const gw_input *input);
gw_status gw_idx_open(gw_table *table, const char *labels_path, gw_failure *failure);
gw_status gw_idx_next(gw_table *table, size_t rows, gw_failure *failure);
double gw_idx_cell(const gw_table *table, size_t row, size_t column);
void gw_idx_row(const gw_table *table, size_t row, double *numbers);

#endif
