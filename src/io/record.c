#include "io/record.h"

#include <math.h>
#include <string.h>

#include <gradweave/table.h>

#include "base/fold.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "io/decimal.h"

static bool ends_field(const gw_scanner *scanner, const char *at) {
    return *at == scanner->separator || *at == '\n' || *at == '\r' || at == scanner->end;
}

static const char *skip_padding(const gw_scanner *scanner, const char *at) {
    while ((*at == ' ' || *at == '\t') && *at != scanner->separator) at++;
    return at;
}

/* The bytes of the first character if it is a space of any kind, else 0. */
static size_t space_length(const char *text, size_t size) {
    uint32_t c;
    const size_t length = gw_utf8_decode(text, size, &c);
    return length && gw_is_space(c) ? length : 0;
}

static gw_field trimmed_field(const char *text, const char *end, bool quoted) {
    for (size_t size; text < end && (size = space_length(text, (size_t)(end - text)));)
        text += size;
    while (text < end) {
        const char *last = end - 1;
        while (last > text && (*last & 0xC0) == 0x80) last--;
        if (space_length(last, (size_t)(end - last)) != (size_t)(end - last)) break;
        end = last;
    }
    return (gw_field){text, (size_t)(end - text), NAN, quoted};
}

static gw_split_result split_quoted(gw_scanner *scanner, gw_field *field) {
    const char *const text = scanner->at + 1, *at = text;
    for (; *at != '"' || at[1] == '"'; at += *at == '"' ? 2 : 1) {
        if (at == scanner->end) return scanner->ended ? GW_SPLIT_OPEN_QUOTE : GW_SPLIT_NEEDS_MORE;
        scanner->line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    }
    *field = (gw_field){text, (size_t)(at - text), NAN, true};
    if (gw_scan_decimal(text, scanner->decimal, &field->number) != at)
        *field = trimmed_field(text, at, true);
    scanner->at = skip_padding(scanner, at + 1);
    return ends_field(scanner, scanner->at) ? GW_SPLIT_RECORD : GW_SPLIT_AFTER_QUOTE;
}

static gw_split_result split_field(gw_scanner *scanner, char mark, gw_field *field) {
    const char *const text = skip_padding(scanner, scanner->at);
    double number;
    const char *at = gw_scan_decimal(text, mark, &number);
    if (at) {
        *field = (gw_field){text, (size_t)(at - text), number, false};
        scanner->at = skip_padding(scanner, at);
        if (ends_field(scanner, scanner->at)) return GW_SPLIT_RECORD;
    }
    scanner->at = text;
    if (*text == '"') return split_quoted(scanner, field);
    while (!ends_field(scanner, scanner->at)) scanner->at++;
    *field = trimmed_field(text, scanner->at, false);
    return GW_SPLIT_RECORD;
}

/* The common case in a loop of its own: bare numbers, each with the separator after it. It leaves
 * room for one more field below `room`. */
static const char *split_bare_numbers(const char *at, char separator, char mark, gw_fields *fields,
                                      size_t room) {
    gw_field *field = fields->items + fields->count;
    for (const gw_field *last = fields->items + room - 1; field < last; field++) {
        double number;
        const char *end = gw_scan_decimal(at, mark, &number);
        if (!end || *end != separator) break;
        *field = (gw_field){at, (size_t)(end - at), number, false};
        at = end + 1;
    }
    fields->count = (size_t)(field - fields->items);
    return at;
}

gw_split_result gw_split_record(gw_scanner *scanner, gw_fields *fields) {
    gw_scanner next = *scanner;
    if (next.at == next.end) return next.ended ? GW_SPLIT_END : GW_SPLIT_NEEDS_MORE;
    /* A decimal comma that is also the separator can only stand between quotes. */
    char mark = next.decimal;
    if (mark == next.separator) mark = '\0';
    for (const size_t limit = fields->count + GW_MAX_COLUMNS;; next.at++) {
        if (fields->count == limit) return GW_SPLIT_TOO_WIDE;
        if (!GW_RESERVE(fields->allocator, fields->items, fields->capacity, fields->count + 1))
            return GW_SPLIT_NO_MEMORY;
        if (next.separator != '\n')
            next.at = split_bare_numbers(next.at, next.separator, mark, fields,
                                         gw_smaller(fields->capacity, limit));
        const gw_split_result result = split_field(&next, mark, &fields->items[fields->count++]);
        if (result != GW_SPLIT_RECORD) return result;
        if (*next.at != next.separator || *next.at == '\n') break;
    }
    /* The field may go on, or a CR be half of a CR LF. */
    if (!next.ended && next.at + (*next.at == '\r') == next.end) return GW_SPLIT_NEEDS_MORE;
    next.at += *next.at == '\r';
    next.at += *next.at == '\n';
    next.line++;
    *scanner = next;
    return GW_SPLIT_RECORD;
}

size_t gw_filled_width(const gw_field *fields, size_t count) {
    while (count && !fields[count - 1].length) count--;
    return count;
}

bool gw_means_missing(const char *text, size_t length) {
    static const char *const words[] = {"?",       "NA",     "N/A",   "NaN",   "-nan",
                                        "null",    "<NA>",   "\\N",   "#N/A",  "#DIV/0!",
                                        "#VALUE!", "#NAME?", "#NUM!", "#REF!", "#NULL!"};
    if (length == 0) return true;
    for (size_t i = 0; length <= 7 && i < GW_LENGTH(words); i++)
        if (gw_folded_equal(GW_FOLD_ALL, text, length, words[i], strlen(words[i]))) return true;
    return false;
}
