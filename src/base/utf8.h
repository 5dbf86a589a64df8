/* Reading UTF-8, whatever the locale. */
#ifndef GW_BASE_UTF8_H
#define GW_BASE_UTF8_H

#include <gradweave/base.h>

/* The bytes in the first character, or 0 if it is not UTF-8. `size` is at least 1. */
size_t gw_utf8_decode(const char *text, size_t size, uint32_t *character);

/* The bytes before the first that is not UTF-8. */
size_t gw_utf8_valid_length(const char *text, size_t size);

#endif
