/* A growing string. After a failed allocation it ignores appends, so check `failed` once. */
#ifndef GW_BASE_TEXT_H
#define GW_BASE_TEXT_H

#include <gradweave/base.h>

/* Start from {.allocator = ...}. `bytes` is NULL until the first append, then ends in NUL. */
typedef struct {
    const gw_allocator *allocator;
    char *bytes;
    size_t length, capacity;
    bool failed;
} gw_text;

void gw_text_append(gw_text *text, const char *bytes, size_t length);
void gw_text_put(gw_text *text, const char *string);
void gw_text_printf(gw_text *text, const char *format, ...) GW_PRINTF(2, 3); /* "C" locale */
void gw_text_free(gw_text *text);

#endif
