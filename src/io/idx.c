/* IDX, the format of MNIST: two zero bytes, a type, a rank, the sizes, then the elements, all
 * big-endian. The elements stay as they are in the file, so a pixel takes one byte. */
#include <math.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/number.h"
#include "io/table.h"

enum { IDX_UINT8 = 8, IDX_INT8, IDX_INT16 = 11, IDX_INT32, IDX_FLOAT, IDX_DOUBLE };

static size_t idx_width(unsigned char type) {
    static const size_t widths[] = {[IDX_UINT8] = 1, [IDX_INT8] = 1,  [IDX_INT16] = 2,
                                    [IDX_INT32] = 4, [IDX_FLOAT] = 4, [IDX_DOUBLE] = 8};
    return type < GW_LENGTH(widths) ? widths[type] : 0;
}

static uint64_t big_endian(const char *bytes, size_t width) {
    uint64_t bits = 0;
    for (size_t i = 0; i < width; i++) bits = bits << 8 | (unsigned char)bytes[i];
    return bits;
}

static double idx_element(const gw_idx *idx, size_t i) {
    const uint64_t bits = big_endian(gw_input_next(&idx->input) + i * idx->width, idx->width);
    const union {
        uint32_t bits;
        float value;
    } single = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } twice = {bits};
    switch (idx->type) {
    case IDX_INT8: return (int8_t)bits;
    case IDX_INT16: return (int16_t)bits;
    case IDX_INT32: return (int32_t)bits;
    case IDX_FLOAT: return single.value;
    case IDX_DOUBLE: return twice.value;
    default: return (double)bits;
    }
}

bool gw_is_idx(const gw_input *input) {
    const char *bytes = gw_input_next(input);
    return gw_input_unread(input) >= 4 && !bytes[0] && !bytes[1] &&
           idx_width((unsigned char)bytes[2]) && bytes[3];
}

static gw_status idx_fault(const gw_idx *idx, const char *fault, gw_failure *failure) {
    return gw_failure_set(failure, GW_ERROR_FORMAT, "%s %s", idx->input.name, fault);
}

static gw_status idx_truncated(const gw_idx *idx, gw_failure *failure) {
    return gw_failure_set(failure, GW_ERROR_FORMAT,
                          "%s is truncated: it declares %zu items of %zu bytes, and holds fewer",
                          idx->input.name, idx->items, idx->item_size * idx->width);
}

static gw_status read_idx_header(gw_idx *idx, gw_failure *failure) {
    if (!gw_is_idx(&idx->input))
        return idx_fault(idx, "is not an IDX file; if it is compressed, unpack it first", failure);
    const char *bytes = gw_input_next(&idx->input);
    const size_t rank = (unsigned char)bytes[3];
    if (gw_input_unread(&idx->input) < 4 + 4 * rank)
        return idx_fault(idx, "is truncated within its IDX header", failure);
    idx->type = (unsigned char)bytes[2];
    idx->width = idx_width(idx->type);
    idx->items = (size_t)big_endian(bytes + 4, 4);
    uint64_t size = 1;
    for (size_t axis = 1; axis < rank && size < GW_MAX_COLUMNS; axis++)
        size *= big_endian(bytes + 4 + 4 * axis, 4);
    if (size >= GW_MAX_COLUMNS)
        return gw_failure_set(failure, GW_ERROR_LIMIT, "%s declares images of %d or more pixels",
                              idx->input.name, GW_MAX_COLUMNS);
    if (size == 0) return idx_fault(idx, "declares images without pixels", failure);
    idx->item_size = (size_t)size;
    for (size_t axis = 1; axis < rank && rank <= GW_MAX_RANK; axis++)
        idx->item_shape.dims[idx->item_shape.rank++] = (size_t)big_endian(bytes + 4 + 4 * axis, 4);
    idx->input.at += 4 + 4 * rank;
    return idx->items * size * idx->width > gw_input_most_left(&idx->input)
               ? idx_truncated(idx, failure)
               : GW_OK;
}

static gw_status open_idx_labels(gw_table *table, const char *path, gw_failure *failure) {
    gw_idx *labels = &table->labels;
    gw_status status = gw_input_open(&labels->input, path, NULL, &table->allocator, failure);
    if (status == GW_OK) status = read_idx_header(labels, failure);
    if (status != GW_OK) return status;
    if (labels->item_size != 1) return idx_fault(labels, "holds images, not labels", failure);
    if (labels->items == table->images.items) return GW_OK;
    return gw_failure_set(failure, GW_ERROR_FORMAT, "%s has %zu images, but %s has %zu labels",
                          table->name, table->images.items, path, labels->items);
}

gw_status gw_idx_open(gw_table *table, const char *labels_path, gw_failure *failure) {
    table->is_idx = table->has_names = true;
    table->images.input = table->input;
    table->input = (gw_input){0};
    gw_status status = read_idx_header(&table->images, failure);
    if (status == GW_OK && labels_path) status = open_idx_labels(table, labels_path, failure);
    if (status != GW_OK) return status;
    const size_t pixels = table->images.item_size;
    bool named = gw_table_add_columns(table, pixels + table->labels.item_size);
    for (size_t i = 0; named && i < table->column_count; i++) {
        char name[32] = "label";
        if (i < pixels) gw_format(name, sizeof name, "pixel%zu", i + 1);
        table->columns[i].name = gw_copy_string(&table->allocator, name);
        named = table->columns[i].has_name = table->columns[i].name != NULL;
    }
    return named ? GW_OK : gw_input_no_memory(&table->images.input, failure);
}

static gw_status load_idx_rows(const gw_table *table, gw_idx *idx, size_t rows,
                               gw_failure *failure) {
    const size_t stride = idx->item_size * idx->width;
    size_t bytes;
    if (__builtin_mul_overflow(rows, stride, &bytes)) return idx_truncated(idx, failure);
    idx->input.at += table->rows * stride;
    const gw_status status = gw_input_fill(&idx->input, bytes + 1, failure);
    if (status != GW_OK) return status;
    if (gw_input_unread(&idx->input) < bytes) return idx_truncated(idx, failure);
    if (table->earlier_rows + rows == idx->items && gw_input_unread(&idx->input) > bytes)
        return idx_fault(idx, "holds more bytes than its IDX header declares", failure);
    for (size_t i = 0; idx->type >= IDX_FLOAT && i < rows * idx->item_size; i++)
        if (!isfinite(idx_element(idx, i)))
            return gw_failure_set(failure, GW_ERROR_FORMAT,
                                  "%s, item %zu: a value is not a finite number", idx->input.name,
                                  table->earlier_rows + i / idx->item_size + 1);
    return GW_OK;
}

gw_status gw_idx_next(gw_table *table, size_t rows, gw_failure *failure) {
    rows = gw_smaller(rows, table->images.items - table->earlier_rows);
    gw_status status = load_idx_rows(table, &table->images, rows, failure);
    if (status == GW_OK && table->labels.item_size)
        status = load_idx_rows(table, &table->labels, rows, failure);
    table->rows = rows;
    return status;
}

double gw_idx_cell(const gw_table *table, size_t row, size_t column) {
    const size_t pixels = table->images.item_size;
    return column < pixels ? idx_element(&table->images, row * pixels + column)
                           : idx_element(&table->labels, row);
}

void gw_idx_row(const gw_table *table, size_t row, double *numbers) {
    const gw_idx *images = &table->images;
    size_t column = 0;
    if (images->type == IDX_UINT8) {
        const char *pixels = gw_input_next(&images->input) + row * images->item_size;
        for (; column < images->item_size; column++)
            numbers[column] = (unsigned char)pixels[column];
    }
    for (; column < table->column_count; column++)
        numbers[column] = gw_idx_cell(table, row, column);
}
