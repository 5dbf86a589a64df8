#include "base/json.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"

static char json_peek(gw_json *json) {
    if (json->failed) return '\0';
    json->at += strspn(json->at, " \t\r\n");
    return *json->at;
}

static bool json_take(gw_json *json, char token) {
    if (json_peek(json) != token) return false;
    json->at++;
    return true;
}

static bool json_expect(gw_json *json, char token) {
    if (!json_take(json, token)) json->failed = true;
    return !json->failed;
}

void gw_json_open(gw_json *json, char bracket) { json->opened = json_expect(json, bracket); }

static bool json_continues(gw_json *json, char closing) {
    const bool first = json->opened;
    json->opened = false;
    return !json_take(json, closing) && (first || json_expect(json, ','));
}

bool gw_json_item(gw_json *json) { return json_continues(json, ']'); }

const char *gw_json_key(gw_json *json) {
    if (!json_continues(json, '}')) return NULL;
    const char *key = gw_json_string(json);
    return json_expect(json, ':') ? key : NULL;
}

enum { JSON_NO_CHARACTER = 0x110000, JSON_DEEPEST = 128 };

/* The value of \uXXXX. */
static uint32_t json_code_unit(gw_json *json) {
    char digits[5] = {0};
    if (strncmp(json->at, "\\u", 2) != 0 || strnlen(json->at, 6) < 6) return JSON_NO_CHARACTER;
    memcpy(digits, json->at + 2, 4);
    if (strspn(digits, "0123456789abcdefABCDEF") != 4) return JSON_NO_CHARACTER;
    json->at += 6;
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* The character that an escape stands for. */
static uint32_t json_escape(gw_json *json) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = json->at[1] ? strchr(letters, json->at[1]) : NULL;
    if (letter) {
        json->at += 2;
        return (uint32_t)meanings[letter - letters];
    }
    const uint32_t high = json_code_unit(json);
    if (high < 0xD800 || high > 0xDFFF) return high ? high : 0xFFFD;
    const uint32_t low = json_code_unit(json);
    if (high > 0xDBFF || low < 0xDC00 || low > 0xDFFF) return JSON_NO_CHARACTER;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

static char *json_put_utf8(char *out, uint32_t c) {
    static const uint32_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int tails = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    *out++ = (char)(leads[tails] | c >> 6 * tails);
    while (tails--) *out++ = (char)(0x80 | (c >> 6 * tails & 0x3F));
    return out;
}

char *gw_json_string(gw_json *json) {
    json_expect(json, '"');
    char *const string = json->at, *out = string;
    while (!json->failed && *json->at != '"') {
        if (*json->at == '\\') {
            const uint32_t c = json_escape(json);
            json->failed = c == JSON_NO_CHARACTER;
            if (!json->failed) out = json_put_utf8(out, c);
        } else if ((unsigned char)*json->at < ' ') {
            json->failed = true;
        } else {
            *out++ = *json->at++;
        }
    }
    if (json->failed) return strchr(json->at, '\0');
    json->at++;
    *out = '\0';
    return string;
}

static char *json_digits(gw_json *json, char *at) {
    const size_t count = strspn(at, "0123456789");
    json->failed |= count == 0;
    return at + count;
}

static char *json_whole_part(gw_json *json, char *at) {
    return *at == '0' ? at + 1 : json_digits(json, at);
}

double gw_json_number(gw_json *json) {
    const bool negative = json_peek(json) == '-';
    char *end = json_whole_part(json, json->at + negative);
    if (*end == '.') end = json_digits(json, end + 1);
    if (*end == 'e' || *end == 'E')
        end = json_digits(json, end + 1 + (end[1] == '+' || end[1] == '-'));
    const double number = gw_read_number(json->at, &json->at);
    json->failed |= json->at != end || !isfinite(number);
    return json->failed ? 0 : number;
}

size_t gw_json_count(gw_json *json) {
    json_peek(json);
    const char *end = json_whole_part(json, json->at);
    errno = 0;
    const unsigned long long count = strtoull(json->at, &json->at, 10);
    json->failed |= json->at != end || errno;
    return json->failed ? 0 : count == (size_t)count ? (size_t)count : SIZE_MAX;
}

static bool json_take_word(gw_json *json, const char *word) {
    if (!json_peek(json) || strncmp(json->at, word, strlen(word)) != 0) return false;
    json->at += strlen(word);
    return true;
}

bool gw_json_null(gw_json *json) { return json_take_word(json, "null"); }

void gw_json_skip(gw_json *json) {
    bool in_object[JSON_DEEPEST];
    size_t depth = 0;
    do {
        const char next = json_peek(json);
        if ((next == '{' || next == '[') && depth < JSON_DEEPEST) {
            in_object[depth++] = next == '{';
            gw_json_open(json, next);
        } else if (next == '"') {
            gw_json_string(json);
        } else if (!gw_json_null(json) && !json_take_word(json, "true") &&
                   !json_take_word(json, "false")) {
            gw_json_number(json);
        }
        while (depth && !(in_object[depth - 1] ? gw_json_key(json) != NULL : gw_json_item(json)))
            depth--;
    } while (depth);
}

bool gw_json_finish(gw_json *json) { return !json_peek(json) && !json->failed; }

void gw_json_put_string(gw_text *text, const char *string) {
    gw_text_put(text, "\"");
    for (; *string; string++) {
        if (*string == '"' || *string == '\\') gw_text_put(text, "\\");
        if ((unsigned char)*string < ' ')
            gw_text_printf(text, "\\u%04x", (unsigned)*string);
        else
            gw_text_append(text, string, 1);
    }
    gw_text_put(text, "\"");
}
