#include "picture/markup.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"

enum { REPLACEMENT_CHARACTER = 0xFFFD, FIRST_WIDE_CHARACTER = 0x2E80, LONGEST_CHARACTER = 4 };

/* Steps over one character, or one byte that is not UTF-8. */
static uint32_t take_markup_character(const char **text) {
    uint32_t character;
    const size_t length = gw_utf8_decode(*text, strnlen(*text, LONGEST_CHARACTER), &character);
    *text += length ? length : 1;
    return length ? character : REPLACEMENT_CHARACTER;
}

/* Rounded up from DejaVu Sans, the widest of the usual sans-serif fonts. */
static double character_width(uint32_t character) {
    if (character >= FIRST_WIDE_CHARACTER) return 1.1;
    if (character < ' ' || character > '~') return 0.9;
    if (strchr(" .,:;'!|ijlI", (int)character)) return 0.34;
    if (strchr("-()[]/\\frt", (int)character)) return 0.42;
    if (strchr("mMW@%", (int)character)) return 1.0;
    if (strchr("w+=<>&#^~", (int)character)) return 0.84;
    return character >= 'A' && character <= 'Z' ? 0.78 : 0.64;
}

static gw_text_line take_wrapped_line(const char **text, double ems) {
    const char *start = *text, *at = start, *after_space = NULL;
    double used = 0;
    while (*at && *at != '\n' && *at != '\r') {
        const char *next = at;
        const uint32_t character = take_markup_character(&next);
        used += character_width(character);
        if (character == ' ' && at > start) after_space = next;
        if (used > ems && at > start) {
            *text = after_space ? after_space : at;
            return (gw_text_line){start, (size_t)(*text - start) - (after_space != NULL)};
        }
        at = next;
    }
    *text = at + (at[0] == '\r' && at[1] == '\n' ? 2 : *at != '\0');
    return (gw_text_line){start, (size_t)(at - start)};
}

gw_paragraph gw_wrap(const char *text, double ems, size_t most_lines) {
    gw_paragraph paragraph = {0};
    while (gw_has_text(text) && paragraph.count < gw_smaller(most_lines, GW_TEXT_LINES))
        paragraph.lines[paragraph.count++] = take_wrapped_line(&text, ems);
    paragraph.cut = gw_has_text(text);
    return paragraph;
}

double gw_paragraph_width(const gw_paragraph *paragraph) {
    double widest = 0;
    for (size_t i = 0; i < paragraph->count; i++) {
        const gw_text_line line = paragraph->lines[i];
        double width = paragraph->cut && i + 1 == paragraph->count ? 1 : 0;
        for (const char *at = line.bytes; at < line.bytes + line.length;)
            width += character_width(take_markup_character(&at));
        widest = fmax(widest, width);
    }
    return widest;
}

double gw_text_width(const char *text) {
    const gw_paragraph paragraph = gw_wrap(text, INFINITY, GW_TEXT_LINES);
    return gw_paragraph_width(&paragraph);
}

/* What to write for a character that cannot stand for itself, or NULL. */
static const char *escape_of(uint32_t character, bool for_dot) {
    switch (character) {
    case '&': return "&amp;";
    case '<': return "&lt;";
    case '>': return "&gt;";
    case '"': return "&quot;";
    case '\t': return " ";
    case '\\': return for_dot ? "\\\\" : NULL; /* dot expands \N and \G in HTML-like labels too */
    case REPLACEMENT_CHARACTER:
    case 0xFFFE: /* these two are not XML */
    case 0xFFFF: return "\xEF\xBF\xBD";
    default: return NULL;
    }
}

void gw_put_escaped_line(gw_text *out, const gw_paragraph *paragraph, size_t i, bool for_dot) {
    const gw_text_line line = paragraph->lines[i];
    for (const char *at = line.bytes; at < line.bytes + line.length;) {
        const char *start = at;
        const uint32_t character = take_markup_character(&at);
        const char *escape = escape_of(character, for_dot);
        if (escape)
            gw_text_put(out, escape);
        else if (character < ' ') /* its symbol is U+2400 plus its code */
            gw_text_printf(out, "\xE2\x90%c", 0x80 + (int)character);
        else
            gw_text_append(out, start, (size_t)(at - start));
    }
    if (paragraph->cut && i + 1 == paragraph->count) gw_text_put(out, "…");
}

void gw_put_dot_paragraph(gw_text *out, const gw_paragraph *paragraph) {
    for (size_t i = 0; i < paragraph->count; i++) {
        if (i > 0) gw_text_put(out, "<br/>");
        /* dot refuses an element with nothing in it. */
        if (paragraph->lines[i].length == 0) gw_text_put(out, " ");
        gw_put_escaped_line(out, paragraph, i, true);
    }
}

void gw_put_dot_text(gw_text *out, const char *text) {
    const gw_paragraph paragraph =
        gw_wrap(gw_has_text(text) ? text : " ", GW_TEXT_EMS, GW_TEXT_LINES);
    gw_put_dot_paragraph(out, &paragraph);
}

gw_digits gw_shown(double value, size_t digits) {
    if (isnan(value)) return (gw_digits){"NaN"};
    if (isinf(value)) return value > 0 ? (gw_digits){"∞"} : (gw_digits){"-∞"};
    gw_digits rounded;
    gw_format(rounded.text, sizeof rounded.text, "%.*g", (int)gw_smaller(digits, DBL_DECIMAL_DIG),
              value == 0 ? 0 : value);
    return rounded;
}

gw_digits gw_counted(size_t count) {
    gw_digits plain, grouped = {""};
    const size_t length = gw_format(plain.text, sizeof plain.text, "%zu", count);
    for (size_t i = 0, at = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) grouped.text[at++] = ',';
        grouped.text[at++] = plain.text[i];
    }
    return grouped;
}

gw_digits gw_subscript(size_t count) {
    gw_digits plain, lowered = {""};
    const size_t length = gw_format(plain.text, sizeof plain.text, "%zu", count);
    for (size_t i = 0; i < length && 3 * i + 3 < sizeof lowered.text; i++) /* from U+2080 */
        gw_format(lowered.text + 3 * i, 4, "\xE2\x82%c", 0x80 + plain.text[i] - '0');
    return lowered;
}
