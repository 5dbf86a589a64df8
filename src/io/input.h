/* A window on a file or pipe. It grows only as bytes arrive, whatever size the file declares. */
#ifndef GW_IO_INPUT_H
#define GW_IO_INPUT_H

#include <stdio.h>

#include <gradweave/base.h>

typedef struct {
    const gw_allocator *allocator;
    char *name;
    FILE *stream;
    bool owns_stream, ended;
    char *bytes; /* those from `at` to `end` are unread, and a NUL follows them */
    size_t at, end, capacity;
} gw_input;

/* Opens `path` unless a stream is given. Close it after a failure too. */
gw_status gw_input_open(gw_input *input, const char *path, FILE *stream,
                        const gw_allocator *allocator, gw_failure *failure);
void gw_input_close(gw_input *input);

/* Reads until `wanted` bytes are unread or the file has ended. The bytes may move. */
gw_status gw_input_fill(gw_input *input, size_t wanted, gw_failure *failure);

/* The most bytes that can still come: exact for a file, UINT64_MAX for an open pipe. */
uint64_t gw_input_most_left(const gw_input *input);

gw_status gw_input_no_memory(const gw_input *input, gw_failure *failure);

static inline char *gw_input_next(const gw_input *input) { return input->bytes + input->at; }
static inline size_t gw_input_unread(const gw_input *input) { return input->end - input->at; }

#endif
