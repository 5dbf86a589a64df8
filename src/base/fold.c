#include "base/fold.h"

#include <string.h>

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

typedef struct {
    const char *at, *end;
    bool is_name;
    uint32_t accent; /* of the letter just given */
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

/* The next character that counts, or 0 at the end. */
static uint32_t next_folded(fold_cursor *cursor) {
    uint32_t c = cursor->accent;
    cursor->accent = 0;
    if (c) return c;
    do {
        if (cursor->at == cursor->end) return 0;
        c = (unsigned char)*cursor->at;
        const size_t length =
            c < 0x80 ? 1 : gw_utf8_decode(cursor->at, (size_t)(cursor->end - cursor->at), &c);
        cursor->at += length ? length : 1;
        c = gw_plain_character(c);
    } while (gw_is_space(c) || (cursor->is_name && (c == '_' || c == '-')));
    if (c < 0xC0 || c > 0x17F || accented_letters[c - 0xC0] == ' ') return small_letter(c);
    cursor->accent = 0x300 + (uint32_t)(letter_accents[c - 0xC0] - '0');
    return (uint32_t)accented_letters[c - 0xC0];
}

static bool fold_alike(fold_cursor a, fold_cursor b) {
    for (;;) {
        const uint32_t c = next_folded(&a);
        if (c != next_folded(&b)) return false;
        if (!c) return true;
    }
}

static fold_cursor label_cursor(const char *text, size_t length) {
    const bool ends_sentence = length > 1 && text[length - 1] == '.' && text[length - 2] != '.';
    return (fold_cursor){.at = text, .end = text + length - ends_sentence};
}

uint64_t gw_fold_hash(const char *text, size_t length) {
    fold_cursor cursor = label_cursor(text, length);
    uint64_t hash = 0;
    for (uint32_t c; (c = next_folded(&cursor));) hash = (hash ^ c) * 0x100000001B3U;
    return gw_scramble(hash);
}

bool gw_fold_equal(const char *a, size_t a_length, const char *b, size_t b_length) {
    return fold_alike(label_cursor(a, a_length), label_cursor(b, b_length));
}

bool gw_fold_equal_names(const char *a, const char *b) {
    return fold_alike((fold_cursor){.at = a, .end = a + strlen(a), .is_name = true},
                      (fold_cursor){.at = b, .end = b + strlen(b), .is_name = true});
}
