#include "base/pattern.h"

#include <string.h>

#include "base/utf8.h"

static uint32_t pattern_character(const char **text) {
    uint32_t character;
    const size_t length = gw_utf8_decode(*text, strnlen(*text, 4), &character);
    if (!length) return (unsigned char)*(*text)++;
    *text += length;
    return character;
}

/* Whether the pattern's next item, which is no star, stands for the character. */
static bool take_pattern_item(const char **pattern, uint32_t character) {
    const uint32_t item = pattern_character(pattern);
    if (item == '\\' && **pattern) return pattern_character(pattern) == character;
    const bool negated = **pattern == '!' || **pattern == '^';
    const char *set = *pattern + negated, *end = item == '[' && *set ? strchr(set + 1, ']') : NULL;
    if (!end) return item == '?' || item == character;
    bool found = false;
    while (set < end) {
        const uint32_t first = pattern_character(&set);
        const bool is_range = *set == '-' && set + 1 < end;
        set += is_range;
        const uint32_t last = is_range ? pattern_character(&set) : first;
        found |= first <= character && character <= last;
    }
    *pattern = end + 1;
    return found != negated;
}

bool gw_matches_pattern(const char *pattern, const char *text) {
    const char *after_star = NULL, *star_end = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if (!*pattern || !take_pattern_item(&pattern, pattern_character(&text))) {
            if (!after_star) return false;
            pattern_character(&star_end);
            pattern = after_star;
            text = star_end;
        }
    }
    return !pattern[strspn(pattern, "*")];
}
