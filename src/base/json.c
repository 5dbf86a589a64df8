#include "base/json.h"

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

/* The value of \uXXXX, or 0. */
static uint32_t json_code_unit(gw_json *json) {
    if (strncmp(json->at, "\\u", 2) != 0 || strnlen(json->at, 6) < 6) return 0;
    char digits[5] = {0};
    memcpy(digits, json->at + 2, 4);
    if (strspn(digits, "0123456789abcdefABCDEF") != 4) return 0;
    json->at += 6;
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* The character that an escape stands for, or 0. */
static uint32_t json_escape(gw_json *json) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = json->at[1] ? strchr(letters, json->at[1]) : NULL;
    if (letter) {
        json->at += 2;
        return (uint32_t)meanings[letter - letters];
    }
    const uint32_t high = json_code_unit(json);
    if (high < 0xD800 || high > 0xDFFF) return high;
    const uint32_t low = json_code_unit(json);
    if (high > 0xDBFF || low < 0xDC00 || low > 0xDFFF) return 0;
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
            if (c) out = json_put_utf8(out, c);
            json->failed = !c;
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

double gw_json_number(gw_json *json) {
    if (json_peek(json)) {
        char *const start = json->at;
        const double number = gw_read_number(start, &json->at);
        if (json->at > start && json->at == start + strspn(start, "0123456789+-.eE") &&
            isfinite(number))
            return number;
    }
    json->failed = true;
    return 0;
}

size_t gw_json_count(gw_json *json) {
    const double number = gw_json_number(json);
    if (number >= 0 && number < (double)SIZE_MAX && number == floor(number)) return (size_t)number;
    json->failed = true;
    return 0;
}

static bool json_take_word(gw_json *json, const char *word) {
    if (!json_peek(json) || strncmp(json->at, word, strlen(word)) != 0) return false;
    json->at += strlen(word);
    return true;
}

bool gw_json_null(gw_json *json) { return json_take_word(json, "null"); }

void gw_json_skip(gw_json *json) {
    size_t depth = 0;
    do {
        if (json_take(json, '{') || json_take(json, '['))
            depth++;
        else if (depth && (json_take(json, '}') || json_take(json, ']')))
            depth--;
        else if (depth && (json_take(json, ',') || json_take(json, ':')))
            continue;
        else if (json_peek(json) == '"')
            gw_json_string(json);
        else if (!gw_json_null(json) && !json_take_word(json, "true") &&
                 !json_take_word(json, "false"))
            gw_json_number(json);
    } while (depth && !json->failed);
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
