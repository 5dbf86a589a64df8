/* Temporary files, and tables made from text. */
#ifndef GW_TESTS_SCRATCH_H
#define GW_TESTS_SCRATCH_H

#include <stdlib.h>
#include <unistd.h>

#include "support.h"

typedef struct {
    char path[64];
} scratch_file;

/* The caller unlinks it. */
static inline scratch_file scratch_with(const void *bytes, size_t size) {
    scratch_file file = {"/tmp/gradweave-test-XXXXXX"};
    const int descriptor = mkstemp(file.path);
    ck_assert_int_ge(descriptor, 0);
    ck_assert_int_eq(write(descriptor, bytes, size), (ssize_t)size);
    close(descriptor);
    return file;
}

/* Returns the size. */
static inline size_t scratch_contents(const char *path, char *bytes, size_t room) {
    FILE *stream = fopen(path, "rb");
    ck_assert_ptr_nonnull(stream);
    const size_t size = fread(bytes, 1, room, stream);
    ck_assert_uint_lt(size, room);
    (void)fclose(stream);
    bytes[size] = '\0';
    return size;
}

static inline gw_table *table_from_bytes(const char *bytes, size_t size, gw_table_options options,
                                         gw_failure *failure) {
    const scratch_file file = scratch_with(bytes, size);
    options.stream = fopen(file.path, "rb");
    unlink(file.path);
    gw_table *table = gw_table_read("t.csv", &options, failure);
    (void)fclose(options.stream);
    return table;
}

static inline gw_table *table_from(const char *text) {
    gw_failure failure = {0};
    gw_table *table = table_from_bytes(text, strlen(text), (gw_table_options){0}, &failure);
    ck_assert_msg(table, "%s", failure.message);
    return table;
}

/* Asserts that the failure's message holds `part`, and clears it. */
#define ASSERT_FAILURE(failure, part)                                                              \
    do {                                                                                           \
        ASSERT_CONTAINS((failure).message, part);                                                  \
        (failure) = (gw_failure){0};                                                               \
    } while (0)

#endif
