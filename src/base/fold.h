/* Comparing text as people mean it: whatever its letter case, spaces, width, closing period or
 * way of storing an accent. Case is known for the Latin, Greek and Cyrillic alphabets. */
#ifndef GW_BASE_FOLD_H
#define GW_BASE_FOLD_H

#include <gradweave/base.h>

bool gw_is_space(uint32_t character);

/* The ASCII form of a full-width character, typographic minus or apostrophe; else itself. */
uint32_t gw_plain_character(uint32_t character);

uint64_t gw_fold_hash(const char *text, size_t length);
bool gw_fold_equal(const char *a, size_t a_length, const char *b, size_t b_length);

/* For names, where underscores and hyphens stand for spaces. */
bool gw_fold_equal_names(const char *a, const char *b);

#endif
