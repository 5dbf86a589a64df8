/* What the targets for files share. */
#ifndef GW_FUZZ_H
#define GW_FUZZ_H

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <gradweave.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A file in memory, for readers that take a path. Close its descriptor. */
typedef struct {
    int descriptor;
    char path[32];
} fuzz_file;

static inline void fuzz_require(bool well) {
    if (!well) abort();
}

static inline fuzz_file fuzz_file_of(const void *data, size_t size) {
    fuzz_file file = {.descriptor = memfd_create("input", 0)};
    fuzz_require(write(file.descriptor, data, size) == (ssize_t)size);
    (void)snprintf(file.path, sizeof file.path, "/dev/fd/%d", file.descriptor);
    return file;
}

/* Read whole or in pieces, the table must have the same numbers, or fail both ways. Returns the
 * whole table, or NULL. */
static inline gw_table *fuzz_read_table(const char *path, const gw_table_options *options) {
    gw_failure failure = {0};
    gw_table *whole = gw_table_read(path, options, &failure);
    fuzz_require(!whole == (failure.message[0] != '\0'));
    gw_table *pieces = gw_table_open(path, options, NULL);
    size_t row = 0;
    gw_status status;
    while ((status = gw_table_next(pieces, 1, NULL)) == GW_OK && gw_table_inspect(pieces).rows) {
        for (size_t i = 0; i < gw_table_inspect(whole).columns; i++) {
            const gw_cell a = gw_table_cell(whole, row, i), b = gw_table_cell(pieces, 0, i);
            fuzz_require(a.kind == b.kind && isfinite(a.number) == (a.kind == GW_CELL_NUMBER));
            fuzz_require(a.kind != GW_CELL_NUMBER || a.number == b.number);
        }
        row++;
    }
    fuzz_require(whole ? status == GW_OK && row == gw_table_inspect(whole).rows : status != GW_OK);
    gw_table_free(pieces);
    return whole;
}

#endif
