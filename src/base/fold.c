#include "base/fold.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/utf8.h"

/* U+00C0 to U+017F taken apart: the small letter, and its accent as '0' + (accent − U+0300). */
static const char accented_letters[] =
    "aaaaaa ceeeeiiii nooooo  uuuuy  aaaaaa ceeeeiiii nooooo  uuuuy y"
    "aaaaaaccccccccdd  eeeeeeeeeegggggggghh  iiiiiiiii   jjkk llllll "
    "   nnnnnn   oooooo  rrrrrrsssssssstttt  uuuuuuuuuuuuwwyyyzzzzzz ";
static const char letter_accents[] =
    "01238: W01280128 301238  01281  01238: W01280128 301238  01281 8"
    "4466XX112277<<<<  446677XX<<226677WW22  334466XX7   22WW 11WW<< "
    "   11WW<<   4466;;  11WW<<1122WW<<WW<<  334466::;;XX222281177<< ";

/* A mark on a character, above the bits of Unicode. */
enum { FOLD_AFTER_SPACE = 1 << 25 };

typedef struct {
    const char *at, *end;
    gw_folding folding;
    bool is_name;
    uint32_t accent;          /* of the letter just given */
    bool in_word, keeps_case; /* of the character just given */
} fold_cursor;

bool gw_is_space(uint32_t c) {
    if (c < 0x80) return c == ' ' || (c >= '\t' && c <= '\r');
    return c == 0xA0 || (c >= 0x2000 && c <= 0x200B) || c == 0x202F || c == 0x3000 || c == 0xFEFF;
}

uint32_t gw_plain_character(uint32_t c) {
    if (c >= 0xFF01 && c <= 0xFF5E) return c - 0xFF01 + '!';
    if (c == 0x2212 || c == 0x2013) return '-';
    return c == 0x2019 ? '\'' : c;
}

static uint32_t small_letter(uint32_t c) {
    if (c < 0x80) return c >= 'A' && c <= 'Z' ? c + 0x20 : c;
    if (c == 0x3C2) return 0x3C3; /* final sigma */
    if ((c >= 0xC0 && c <= 0xDE && c != 0xD7) || (c >= 0x391 && c <= 0x3AB) ||
        (c >= 0x410 && c <= 0x42F))
        return c + 0x20;
    if (c >= 0x400 && c <= 0x40F) return c + 0x50;
    return c == 0x110 || c == 0x126 || c == 0x141 || c == 0x152 ? c + 1 : c;
}

/* From U+0100 on, each capital stands just before its small letter. */
static bool is_accented_capital(uint32_t c) {
    if (c < 0x100) return c < 0xDF;
    return c % 2 == ((c > 0x138 && c < 0x149) || c > 0x178);
}

static inline uint32_t fold_character(uint32_t c, uint32_t *accent) {
    c = gw_is_space(c) ? ' ' : gw_plain_character(c);
    if (c < 0xC0 || c > 0x17F || accented_letters[c - 0xC0] == ' ')
        return small_letter(c) | (small_letter(c) != c && c != 0x3C2 ? GW_FOLD_CAPITAL : 0);
    *accent = 0x300 + (uint32_t)(letter_accents[c - 0xC0] - '0');
    return (uint32_t)accented_letters[c - 0xC0] | (is_accented_capital(c) ? GW_FOLD_CAPITAL : 0);
}

uint32_t gw_fold_character(uint32_t character, uint32_t *accent) {
    *accent = 0;
    return fold_character(character, accent);
}

/* A small letter, marked if it was a capital, and next its accent. 0 at the end. */
static uint32_t next_fold_character(fold_cursor *cursor) {
    uint32_t c = cursor->accent;
    cursor->accent = 0;
    if (c || cursor->at == cursor->end) return c;
    c = (unsigned char)*cursor->at;
    const size_t length =
        c < 0x80 ? 1 : gw_utf8_decode(cursor->at, (size_t)(cursor->end - cursor->at), &c);
    cursor->at += length ? length : 1;
    return fold_character(c, &cursor->accent);
}

static uint32_t without_case(uint32_t c) { return c & ~(uint32_t)GW_FOLD_CAPITAL; }

static bool is_word_character(uint32_t c) {
    c = without_case(c);
    if (c < 0x80) return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    return c < 0x2000 || c > 0x2BFF; /* between lie punctuation and symbols */
}

const uint32_t *gw_two_letter_word(size_t i) {
    static const uint32_t words[][2] = {{'n', 'o'}, {'o', 'k'}, {'o', 'n'},    {'o', 'f'},
                                        {'u', 'p'}, {'j', 'a'}, {0x434, 0x430}};
    return i < GW_LENGTH(words) ? words[i] : NULL;
}

static bool is_two_letter_word(uint32_t first, uint32_t second) {
    for (size_t i = 0; gw_two_letter_word(i); i++)
        if (gw_two_letter_word(i)[0] == first && gw_two_letter_word(i)[1] == second) return true;
    return false;
}

/* As yes, Yes and YES are. Case is meaning in symbols and codes: those of one or two letters
 * (Co, CO), with a digit (Brca1), of mixed case (mPa), or of doubled letters (Aabb, AAA). */
static bool is_ordinary_word(fold_cursor cursor) {
    size_t letters = 0, capitals = 0, repeats = 0;
    uint32_t first = 0, last = 0;
    for (uint32_t c; is_word_character(c = next_fold_character(&cursor));) {
        if (c >= 0x300 && c < 0x370) continue; /* an accent */
        if (c <= '9') return false;
        if (!letters++) first = c;
        capitals += c != without_case(c);
        repeats += without_case(c) == last;
        last = without_case(c);
    }
    if (capitals != letters && capitals != (first != without_case(first))) return false;
    return letters > 2 ? 2 * repeats < letters : is_two_letter_word(without_case(first), last);
}

/* The next character that counts, or 0 at the end. */
static uint32_t next_folded(fold_cursor *cursor) {
    if (cursor->folding == GW_FOLD_ENCODING) return next_fold_character(cursor);
    const char *const start = cursor->at, *at;
    uint32_t c;
    do {
        at = cursor->at;
        c = next_fold_character(cursor);
    } while (c == ' ' || (cursor->is_name && (c == '_' || c == '-')));
    if (cursor->folding == GW_FOLD_ALL) return without_case(c);
    const bool follows_word = cursor->in_word, follows_space = at != start;
    cursor->in_word = is_word_character(c);
    if (!cursor->in_word) return c;
    if (follows_space || !follows_word)
        cursor->keeps_case = !is_ordinary_word((fold_cursor){.at = at, .end = cursor->end});
    return (cursor->keeps_case ? c : without_case(c)) |
           (follows_word && follows_space ? FOLD_AFTER_SPACE : 0);
}

static bool fold_alike(fold_cursor a, fold_cursor b) {
    for (;;) {
        const uint32_t c = next_folded(&a);
        if (c != next_folded(&b)) return false;
        if (!c) return true;
    }
}

static fold_cursor label_cursor(gw_folding folding, const char *text, size_t length) {
    const bool ends_sentence = folding != GW_FOLD_ENCODING && length > 1 &&
                               text[length - 1] == '.' && text[length - 2] != '.';
    return (fold_cursor){.at = text, .end = text + length - ends_sentence, .folding = folding};
}

uint64_t gw_folded_hash(gw_folding folding, const char *text, size_t length) {
    fold_cursor cursor = label_cursor(folding, text, length);
    uint64_t hash = 0;
    for (uint32_t c; (c = next_folded(&cursor));) hash = (hash ^ c) * 0x100000001B3U;
    return gw_scramble(hash);
}

bool gw_folded_equal(gw_folding folding, const char *a, size_t a_length, const char *b,
                     size_t b_length) {
    return fold_alike(label_cursor(folding, a, a_length), label_cursor(folding, b, b_length));
}

bool gw_fold_equal_names(const char *a, const char *b) {
    return fold_alike((fold_cursor){.at = a, .end = a + strlen(a), .is_name = true},
                      (fold_cursor){.at = b, .end = b + strlen(b), .is_name = true});
}

const char *gw_missing_word(size_t i) {
    static const char *const words[] = {"?",       "NA",     "N/A",   "NaN",   "-nan",
                                        "null",    "<NA>",   "\\N",   "#N/A",  "#DIV/0!",
                                        "#VALUE!", "#NAME?", "#NUM!", "#REF!", "#NULL!"};
    return i < GW_LENGTH(words) ? words[i] : NULL;
}

bool gw_means_missing(const char *text, size_t length) {
    if (length == 0) return true;
    const uint32_t first = small_letter((unsigned char)*text);
    if (length > 7 || (first >= 'a' && first <= 'z' && first != 'n')) return false;
    for (size_t i = 0; gw_missing_word(i); i++)
        if (gw_folded_equal(GW_FOLD_ALL, text, length, gw_missing_word(i),
                            strlen(gw_missing_word(i))))
            return true;
    return false;
}
