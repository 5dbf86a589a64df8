#include "base/text.h"

#include <string.h>

#include "base/memory.h"
#include "base/number.h"

static bool make_room(gw_text *text, size_t length) {
    const size_t needed = text->length + length + 1;
    if (!text->failed && !GW_RESERVE(text->allocator, text->bytes, text->capacity, needed))
        text->failed = true;
    return !text->failed;
}

void gw_text_append(gw_text *text, const char *bytes, size_t length) {
    if (!make_room(text, length)) return;
    if (length) memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void gw_text_put(gw_text *text, const char *string) {
    gw_text_append(text, string, strlen(string));
}

void gw_text_printf(gw_text *text, const char *format, ...) {
    /* Most pieces fit the first guess; the second try knows the length. */
    for (size_t length = 128; make_room(text, length);) {
        const size_t room = text->capacity - text->length;
        va_list values;
        va_start(values, format);
        length = gw_vformat(text->bytes + text->length, room, format, values);
        va_end(values);
        if (length < room) {
            text->length += length;
            return;
        }
    }
}

void gw_text_free(gw_text *text) {
    gw_release(text->allocator, text->bytes);
    *text = (gw_text){.allocator = text->allocator};
}
