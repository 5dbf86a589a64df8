#include "base/utf8.h"

size_t gw_utf8_decode(const char *text, size_t size, uint32_t *character) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    uint32_t code = *character = bytes[0];
    if (code < 0x80) return 1;
    const size_t length = code >= 0xF0 ? 4 : code >= 0xE0 ? 3 : 2;
    if (code < 0xC0 || code >= 0xF8 || length > size) return 0;
    code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    *character = code;
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < least[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

size_t gw_utf8_valid_length(const char *text, size_t size) {
    size_t at = 0;
    while (at < size) {
        uint32_t character;
        const size_t length = gw_utf8_decode(text + at, size - at, &character);
        if (length == 0) break;
        at += length;
    }
    return at;
}
