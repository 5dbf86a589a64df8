#include "io/input.h"

#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "system/system.h"

enum { INPUT_LEAST_READ = 1 << 16 };

gw_status gw_input_no_memory(const gw_input *input, gw_failure *failure) {
    return gw_failure_set(failure, GW_ERROR_MEMORY, "out of memory while reading %s",
                          input->name ? input->name : "a file");
}

gw_status gw_input_open(gw_input *input, const char *path, FILE *stream,
                        const gw_allocator *allocator, gw_failure *failure) {
    *input = (gw_input){.allocator = allocator, .stream = stream, .owns_stream = !stream};
    if (!path && !stream)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT, "the path to read is NULL");
    input->name = gw_copy_string(allocator, path ? path : "the stream");
    if (!input->name) return gw_input_no_memory(input, failure);
    if (!stream) input->stream = gw_open_to_read(path);
    if (!input->stream) return gw_failure_errno(failure, "cannot read", path);
    return gw_input_fill(input, 1, failure);
}

void gw_input_close(gw_input *input) {
    if (input->owns_stream && input->stream) (void)fclose(input->stream);
    gw_release(input->allocator, input->bytes);
    gw_release(input->allocator, input->name);
}

gw_status gw_input_fill(gw_input *input, size_t wanted, gw_failure *failure) {
    while (gw_input_unread(input) < wanted && !input->ended) {
        const size_t unread = gw_input_unread(input);
        if (input->at) memmove(input->bytes, gw_input_next(input), unread);
        input->at = 0;
        input->end = unread;
        const size_t more = gw_larger(INPUT_LEAST_READ, gw_smaller(wanted - unread, unread / 2));
        if (!GW_RESERVE(input->allocator, input->bytes, input->capacity, unread + more + 1))
            return gw_input_no_memory(input, failure);
        input->end += fread(input->bytes + unread, 1, more, input->stream);
        input->bytes[input->end] = '\0';
        if (ferror(input->stream)) return gw_failure_errno(failure, "cannot read", input->name);
        input->ended = input->end < unread + more;
    }
    return GW_OK;
}

uint64_t gw_input_most_left(const gw_input *input) {
    if (input->ended) return gw_input_unread(input);
    const uint64_t left = gw_bytes_left(input->stream);
    return left == UINT64_MAX ? left : left + gw_input_unread(input);
}
