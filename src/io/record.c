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
    return (gw_field){text, (size_t)(end - text), NAN, quoted, false};
}

static bool ends_aligned_field(const gw_scanner *scanner, const char *at) {
    return ends_field(scanner, at) || (scanner->aligned && *at == '\t');
}

static gw_split_result split_quoted_as(gw_scanner *scanner, bool escaped, gw_field *field) {
    const char *const text = scanner->at + 1, *at = text;
    size_t line = scanner->line;
    for (; *at != '"' || at[1] == '"'; at++) {
        if (at == scanner->end) return scanner->ended ? GW_SPLIT_OPEN_QUOTE : GW_SPLIT_NEEDS_MORE;
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
        if (*at == '"' || (*at == '\\' && escaped && at[1] == '"')) at++;
    }
    *field = (gw_field){text, (size_t)(at - text), NAN, true, false};
    if (gw_scan_decimal(text, scanner->decimal, &field->number) != at)
        *field = trimmed_field(text, at, true);
    field->escaped = escaped;
    at = scanner->aligned ? at + 1 : skip_padding(scanner, at + 1);
    if (!ends_aligned_field(scanner, at)) return GW_SPLIT_AFTER_QUOTE;
    scanner->at = at;
    scanner->line = line;
    return GW_SPLIT_RECORD;
}

/* Between spaces, \" is usually a quote; in CSV, it is usually the end of a path. */
static gw_split_result split_quoted(gw_scanner *scanner, gw_field *field) {
    const bool usually_escaped = scanner->separator == ' ';
    const gw_split_result result = split_quoted_as(scanner, usually_escaped, field);
    if (result == GW_SPLIT_RECORD || result == GW_SPLIT_NEEDS_MORE) return result;
    const gw_split_result other = split_quoted_as(scanner, !usually_escaped, field);
    return other == GW_SPLIT_RECORD || other == GW_SPLIT_NEEDS_MORE ? other : result;
}

static gw_split_result split_field(gw_scanner *scanner, char mark, gw_field *field) {
    const char *const text = skip_padding(scanner, scanner->at);
    double number;
    const char *at = gw_scan_decimal(text, mark, &number);
    if (at) {
        *field = (gw_field){text, (size_t)(at - text), number, false, false};
        scanner->at = skip_padding(scanner, at);
        if (ends_field(scanner, scanner->at)) return GW_SPLIT_RECORD;
    }
    scanner->at = text;
    if (*text == '"') return split_quoted(scanner, field);
    while (!ends_field(scanner, scanner->at)) scanner->at++;
    *field = trimmed_field(text, scanner->at, false);
    return GW_SPLIT_RECORD;
}

/* The common case in a loop of its own: bare numbers. True if they reach the end of the line.
 * Otherwise it leaves room for one more field below `room`. */
static bool split_bare_numbers(gw_scanner *scanner, char mark, gw_fields *fields, size_t room) {
    const char *at = scanner->at, separator = scanner->separator;
    gw_field *field = fields->items + fields->count;
    bool is_done = false;
    for (const gw_field *last = fields->items + room - 1; field < last && !is_done; field++) {
        double number;
        const char *end = gw_scan_decimal(at, mark, &number);
        if (!end) break;
        is_done = *end == '\n' || *end == '\r';
        if (!is_done && *end != separator) break;
        *field = (gw_field){at, (size_t)(end - at), number, false, false};
        at = end + !is_done;
    }
    fields->count = (size_t)(field - fields->items);
    scanner->at = at;
    return is_done;
}

static const char *skip_blanks(const char *at) {
    while (*at == ' ' || *at == '\t') at++;
    return at;
}

/* Leaves the scanner at the next field, or at the end of the line. */
static gw_split_result split_aligned_field(gw_scanner *scanner, gw_field *field) {
    const char *const text = scanner->at = skip_blanks(scanner->at);
    gw_split_result result = GW_SPLIT_RECORD;
    if (*text == '"') {
        result = split_quoted(scanner, field);
    } else {
        double number = NAN;
        const char *const scanned = gw_scan_decimal(text, scanner->decimal, &number);
        const char *end = scanned ? scanned : text;
        while (!ends_aligned_field(scanner, end)) end++;
        *field = (gw_field){text, (size_t)(end - text), .number = end == scanned ? number : NAN};
        scanner->at = end;
    }
    scanner->at = skip_blanks(scanner->at);
    return result;
}

static gw_split_result add_field(gw_fields *fields, size_t limit) {
    if (fields->count == limit) return GW_SPLIT_TOO_WIDE;
    return GW_RESERVE(fields->allocator, fields->items, fields->capacity, fields->count + 1)
               ? GW_SPLIT_RECORD
               : GW_SPLIT_NO_MEMORY;
}

static gw_split_result split_aligned(gw_scanner *scanner, gw_fields *fields) {
    const char *const first = skip_blanks(scanner->at), *const after = first + strspn(first, "#");
    fields->is_comment = after > first && ends_aligned_field(scanner, after);
    if (fields->is_comment) scanner->at = after;
    const size_t limit = fields->count + GW_MAX_COLUMNS;
    gw_split_result result;
    do {
        result = add_field(fields, limit);
        if (result == GW_SPLIT_RECORD)
            result = split_aligned_field(scanner, &fields->items[fields->count++]);
    } while (result == GW_SPLIT_RECORD && !ends_field(scanner, scanner->at));
    return result;
}

static gw_split_result split_separated(gw_scanner *scanner, gw_fields *fields) {
    /* A decimal comma that is also the separator can only stand between quotes. */
    char mark = scanner->decimal;
    if (mark == scanner->separator) mark = '\0';
    for (const size_t limit = fields->count + GW_MAX_COLUMNS;; scanner->at++) {
        gw_split_result result = add_field(fields, limit);
        if (result != GW_SPLIT_RECORD) return result;
        if (split_bare_numbers(scanner, mark, fields, gw_smaller(fields->capacity, limit)))
            return GW_SPLIT_RECORD;
        result = split_field(scanner, mark, &fields->items[fields->count++]);
        if (result != GW_SPLIT_RECORD || *scanner->at != scanner->separator || *scanner->at == '\n')
            return result;
    }
}

gw_split_result gw_split_record(gw_scanner *scanner, gw_fields *fields) {
    gw_scanner next = *scanner;
    if (next.at == next.end) return next.ended ? GW_SPLIT_END : GW_SPLIT_NEEDS_MORE;
    const gw_split_result result =
        next.aligned ? split_aligned(&next, fields) : split_separated(&next, fields);
    if (result != GW_SPLIT_RECORD) return result;
    /* The field may go on, or a CR be half of a CR LF. */
    if (!next.ended && next.at + (*next.at == '\r') == next.end) return GW_SPLIT_NEEDS_MORE;
    next.at += *next.at == '\r';
    scanner->at = next.at + (*next.at == '\n');
    scanner->line = next.line + 1;
    return GW_SPLIT_RECORD;
}

size_t gw_filled_width(const gw_field *fields, size_t count) {
    while (count && !fields[count - 1].length) count--;
    return count;
}
