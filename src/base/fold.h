/* Comparing text as people mean it. Case is known for Latin, Greek and Cyrillic letters. */
#ifndef GW_BASE_FOLD_H
#define GW_BASE_FOLD_H

#include <gradweave/base.h>

bool gw_is_space(uint32_t character);

/* The ASCII form of a full-width character, typographic minus or apostrophe; else itself. */
uint32_t gw_plain_character(uint32_t character);

enum { GW_FOLD_CAPITAL = 1 << 24 };

/* The small, plain letter, plus GW_FOLD_CAPITAL if it was a capital. `accent` gets its accent as a
 * combining character, or 0. */
uint32_t gw_fold_character(uint32_t character, uint32_t *accent);

/* The differences that do not count. Each kind includes those below it. */
typedef enum {
    GW_FOLD_ALL,     /* all case and all spaces */
    GW_FOLD_WORDS,   /* the case of ordinary words, extra spaces, and a closing period */
    GW_FOLD_ENCODING /* width, the kind of a space, and the way that an accent is stored */
} gw_folding;

uint64_t gw_folded_hash(gw_folding folding, const char *text, size_t length);
bool gw_folded_equal(gw_folding folding, const char *a, size_t a_length, const char *b,
                     size_t b_length);

/* For names, where underscores and hyphens stand for spaces. */
bool gw_fold_equal_names(const char *a, const char *b);

/* Whether the text stands for no value: nothing, NA, null, ? or a spreadsheet's error. */
bool gw_means_missing(const char *text, size_t length);

/* For exported C: those texts, and the words of two letters whose case does not count. Each is NULL
 * past the last. */
const char *gw_missing_word(size_t i);
const uint32_t *gw_two_letter_word(size_t i);

#endif
