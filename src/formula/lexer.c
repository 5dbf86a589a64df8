#include "formula/lexer.h"

#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"

/* Where one spelling begins another, the longer comes first. */
static const struct {
    gw_token_kind kind;
    const char *spellings[8]; /* ending in NULL */
} lexer_symbols[] = {
    {GW_TOKEN_PLUS, {"+"}},
    {GW_TOKEN_MINUS, {"-", "−", "–", "‐", "‑"}},
    {GW_TOKEN_POWER, {"**", "^"}},
    {GW_TOKEN_STAR, {"*", "×", "∗"}},
    {GW_TOKEN_DIVIDE, {"/", "÷", "∕", "./", "⊘"}},
    {GW_TOKEN_OPEN, {"("}},
    {GW_TOKEN_CLOSE, {")"}},
    {GW_TOKEN_OPEN_SQUARE, {"["}},
    {GW_TOKEN_CLOSE_SQUARE, {"]"}},
    {GW_TOKEN_COMMA, {","}},
    {GW_TOKEN_SEMICOLON, {";"}},
    {GW_TOKEN_MATMUL, {"@"}},
    {GW_TOKEN_EQUAL, {"=="}},
    {GW_TOKEN_ASSIGN, {"=", ":=", "≡", "≜"}},
    {GW_TOKEN_COLON, {":"}},
    {GW_TOKEN_NOT_EQUAL, {"!=", "≠"}},
    {GW_TOKEN_LESS_EQUAL, {"<=", "≤"}},
    {GW_TOKEN_GREATER_EQUAL, {">=", "≥"}},
    {GW_TOKEN_LESS, {"<"}},
    {GW_TOKEN_GREATER, {">"}},
    {GW_TOKEN_TIMES, {"⊙", "∘", "◦", ".*"}},
    {GW_TOKEN_EACH_POWER, {".^"}},
    {GW_TOKEN_TRANSPOSE, {"ᵀ", "⊤", ".T", ".'", "'", "′"}},
    {GW_TOKEN_DOT, {"·", "⋅", "∙", "•", "."}},
    {GW_TOKEN_OUTER, {"⊗"}},
    {GW_TOKEN_ROOT, {"√"}},
    {GW_TOKEN_ONES, {"𝟏", "𝟙"}},
    {GW_TOKEN_DOUBLE_BAR, {"||", "‖", "∥"}},
    {GW_TOKEN_BAR, {"|", "∣"}},
};

typedef struct {
    const char *spelling, *ascii;
} lexer_glyph;

/* Each list ends in NULL. */
static const lexer_glyph superscript_glyphs[] = {
    {"⁰", "0"}, {"¹", "1"}, {"²", "2"}, {"³", "3"}, {"⁴", "4"}, {"⁵", "5"},   {"⁶", "6"},
    {"⁷", "7"}, {"⁸", "8"}, {"⁹", "9"}, {"⁻", "-"}, {"⁺", "+"}, {NULL, NULL},
};
static const lexer_glyph number_glyphs[] = {
    {"∞", "inf"}, {"½", ".5"}, {"¼", ".25"}, {"¾", ".75"}, {NULL, NULL},
};
static const lexer_glyph sign_glyphs[] = {{"-", "-"}, {"+", "+"}, {"−", "-"}, {NULL, NULL}};

/* Past ASCII everything is a letter but these: spaces, punctuation, operators and superscripts.
 * The gaps keep µ, the joiners, primes, subscripts, ∂, ∆, ∇, ∏ and ∑. */
static const uint32_t symbol_ranges[][2] = {
    {0x0080, 0x00B4},   {0x00B6, 0x00BF}, {0x00D7, 0x00D7}, {0x00F7, 0x00F7}, {0x02B0, 0x02FF},
    {0x1D2C, 0x1D61},   {0x2000, 0x200B}, {0x200E, 0x2031}, {0x2035, 0x207F}, {0x2150, 0x2201},
    {0x2203, 0x2205},   {0x2208, 0x220E}, {0x2210, 0x2210}, {0x2212, 0x2BFF}, {0x3000, 0x3004},
    {0x3008, 0x3020},   {0xFEFF, 0xFF20}, {0xFF3B, 0xFF40}, {0xFF5B, 0xFF65}, {0xFFF0, 0xFFFF},
    {0x1D7CE, 0x1D7FF},
};

static bool is_name_character(uint32_t c, bool first) {
    if ((c >= '0' && c <= '9') || c == '\'' || (c >= 0x2032 && c <= 0x2034)) return !first;
    if (c < 0x80) return c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    for (size_t i = 0; i < GW_LENGTH(symbol_ranges); i++)
        if (c >= symbol_ranges[i][0] && c <= symbol_ranges[i][1]) return false;
    return true;
}

size_t gw_name_length(const char *text, size_t size) {
    size_t at = 0;
    while (at < size) {
        uint32_t character;
        const size_t length = gw_utf8_decode(text + at, size - at, &character);
        if (length == 0 || !is_name_character(character, at == 0)) break;
        at += length;
    }
    return at;
}

bool gw_is_number_word(const char *word, size_t length) {
    return length == 3 && (memcmp(word, "inf", 3) == 0 || memcmp(word, "nan", 3) == 0);
}

static bool begins_with_spelling(const char *text, const char *spelling) {
    return *text == *spelling && strncmp(text, spelling, strlen(spelling)) == 0;
}

static const lexer_glyph *glyph_at(const char *text, const lexer_glyph *glyphs) {
    for (; glyphs->spelling; glyphs++)
        if (begins_with_spelling(text, glyphs->spelling)) return glyphs;
    return NULL;
}

static size_t glyph_length(const char *text, const lexer_glyph *glyphs) {
    const lexer_glyph *glyph = glyph_at(text, glyphs);
    return glyph ? strlen(glyph->spelling) : 0;
}

static size_t digit_run(const char *text) {
    size_t length = 0;
    while (text[length] >= '0' && text[length] <= '9') length++;
    return length;
}

static size_t numeral_length(const char *text) {
    size_t length = digit_run(text);
    const bool is_sign = text[length] == '.' && text[length + 1] && strchr("^T'", text[length + 1]);
    if (text[length] == '.' && ((length && !is_sign) || digit_run(text + 1)))
        length += 1 + digit_run(text + length + 1);
    if (length == 0) return glyph_length(text, number_glyphs);
    if (text[length] != 'e' && text[length] != 'E') return length;
    const size_t exponent = length + 1 + glyph_length(text + length + 1, sign_glyphs);
    return digit_run(text + exponent) ? exponent + digit_run(text + exponent) : length;
}

static size_t superscript_length(const char *text) {
    size_t length = 0;
    while (glyph_at(text + length, superscript_glyphs))
        length += glyph_length(text + length, superscript_glyphs);
    return length;
}

/* Of `any text`, where two backquotes stand for one. 0 when it is empty or never closed. */
static size_t quoted_name_length(const char *text) {
    const char *end = strchr(text + 1, '`');
    while (end && end[1] == '`') end = strchr(end + 2, '`');
    return end && end > text + 1 ? (size_t)(end - text) + 1 : 0;
}

static bool is_formula_space(uint32_t c) {
    return c == ' ' || (c >= '\t' && c <= '\r') || c == 0xA0 || (c >= 0x2000 && c <= 0x200B) ||
           c == 0x202F || c == 0x205F || c == 0x3000 || c == 0xFEFF;
}

/* These stand for a call and a product, and part two names without a space. */
static bool is_invisible_sign(uint32_t c) { return c == 0x2061 || c == 0x2062; }

static gw_token skip_formula_space(const char *text, size_t size, size_t at) {
    gw_token token = {0};
    while (at < size) {
        uint32_t character;
        const size_t length = gw_utf8_decode(text + at, size - at, &character);
        if (character != '#' && !is_formula_space(character) && !is_invisible_sign(character))
            break;
        token.after_space |= !is_invisible_sign(character);
        token.starts_line |= character == '\n' || character == '\r';
        at += character == '#' ? strcspn(text + at, "\r\n") : length;
    }
    token.begin = token.end = at;
    return token;
}

static gw_token sized_token(gw_token token, gw_token_kind kind, size_t length) {
    token.kind = kind;
    token.end = token.begin + length;
    return token;
}

gw_token gw_token_at(const char *text, size_t size, size_t at) {
    const gw_token token = skip_formula_space(text, size, at);
    const char *rest = text + token.begin;
    if (!*rest) return token;
    size_t length =
        *rest == '`' ? quoted_name_length(rest) : gw_name_length(rest, size - token.begin);
    if (gw_is_number_word(rest, length)) return sized_token(token, GW_TOKEN_NUMBER, length);
    if (length) return sized_token(token, GW_TOKEN_NAME, length);
    length = numeral_length(rest);
    if (length) return sized_token(token, GW_TOKEN_NUMBER, length);
    for (size_t i = 0; i < GW_LENGTH(lexer_symbols); i++)
        for (const char *const *spelling = lexer_symbols[i].spellings; *spelling; spelling++)
            if (begins_with_spelling(rest, *spelling))
                return sized_token(token, lexer_symbols[i].kind, strlen(*spelling));
    length = superscript_length(rest);
    if (length) return sized_token(token, GW_TOKEN_SUPERSCRIPT, length);
    uint32_t character;
    return sized_token(token, GW_TOKEN_BAD, gw_utf8_decode(rest, size - token.begin, &character));
}

static void spell_name(const char *at, const char *end, gw_text *word) {
    if (*at != '`') {
        gw_text_append(word, at, (size_t)(end - at));
        return;
    }
    for (at++; at < end - 1; at += *at == '`' ? 2 : 1) gw_text_append(word, at, 1);
}

static void spell_number(const char *at, const char *end, gw_text *word) {
    while (at < end) {
        const lexer_glyph *glyph = NULL;
        if (*at & 0x80) glyph = glyph_at(at, superscript_glyphs);
        if (*at & 0x80 && !glyph) glyph = glyph_at(at, number_glyphs);
        if (!glyph) glyph = glyph_at(at, sign_glyphs);
        gw_text_append(word, glyph ? glyph->ascii : at, glyph ? strlen(glyph->ascii) : 1);
        at += glyph ? strlen(glyph->spelling) : 1;
    }
}

void gw_token_spell(const char *text, gw_token token, gw_text *word) {
    word->length = 0;
    if (token.kind == GW_TOKEN_NAME)
        spell_name(text + token.begin, text + token.end, word);
    else
        spell_number(text + token.begin, text + token.end, word);
}
