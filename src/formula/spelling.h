/* The several ways to spell one name: λ and lambda; w1, w_1 and w₁. */
#ifndef GW_FORMULA_SPELLING_H
#define GW_FORMULA_SPELLING_H

#include <gradweave/base.h>

/* Longer words are only ever themselves. */
enum { GW_LONGEST_WORD = 48 };

typedef struct {
    const char *glyph, *word;
} gw_greek_letter;

/* Ending in NULL. */
extern const gw_greek_letter gw_greek_letters[];

/* The word of a glyph or the glyph of a word, or NULL. */
const char *gw_other_greek_spelling(const char *name);

/* The bytes of the ₁ or ᵢ that the text begins with, and its ASCII; or 0. */
size_t gw_small_character(const char *text, char *ascii);

/* W_1_ij has the stem W, the subscript 1ij, the digits 1 and the letters ij. */
typedef struct {
    char stem[GW_LONGEST_WORD], subscript[GW_LONGEST_WORD];
    char digits[GW_LONGEST_WORD], letters[GW_LONGEST_WORD];
    bool lowered; /* by _ or by small characters, which w1 is not */
} gw_name_parts;

/* False for a name that is too long, or has more than those parts. */
bool gw_split_name(const char *name, gw_name_parts *parts);

#endif
