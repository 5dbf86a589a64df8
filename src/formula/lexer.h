/* From the text of a formula to its tokens. */
#ifndef GW_FORMULA_LEXER_H
#define GW_FORMULA_LEXER_H

#include "base/text.h"

typedef enum {
    GW_TOKEN_END,
    GW_TOKEN_BAD,
    GW_TOKEN_NUMBER,
    GW_TOKEN_NAME,
    GW_TOKEN_SUPERSCRIPT, /* a whole exponent, such as ⁻¹² */
    GW_TOKEN_TRANSPOSE,
    GW_TOKEN_ROOT,
    GW_TOKEN_ONES,
    GW_TOKEN_BAR,
    GW_TOKEN_DOUBLE_BAR,
    GW_TOKEN_OPEN,
    GW_TOKEN_CLOSE,
    GW_TOKEN_OPEN_SQUARE,
    GW_TOKEN_CLOSE_SQUARE,
    GW_TOKEN_COMMA,
    GW_TOKEN_COLON,
    GW_TOKEN_SEMICOLON,
    GW_TOKEN_ASSIGN,
    GW_TOKEN_LESS, /* this and the rest stand between two operands */
    GW_TOKEN_LESS_EQUAL,
    GW_TOKEN_GREATER,
    GW_TOKEN_GREATER_EQUAL,
    GW_TOKEN_EQUAL,
    GW_TOKEN_NOT_EQUAL,
    GW_TOKEN_PLUS,
    GW_TOKEN_MINUS,
    GW_TOKEN_DIVIDE,
    GW_TOKEN_TIMES, /* ⊙ */
    GW_TOKEN_STAR,
    GW_TOKEN_DOT,
    GW_TOKEN_MATMUL,
    GW_TOKEN_OUTER,
    GW_TOKEN_SIDE_BY_SIDE, /* the parser's, for no sign at all */
    GW_TOKEN_POWER,
    GW_TOKEN_EACH_POWER
} gw_token_kind;

typedef struct {
    gw_token_kind kind;
    bool starts_line, after_space;
    size_t begin, end; /* bytes of the text */
} gw_token;

static inline bool gw_is_bar(gw_token_kind kind) {
    return kind == GW_TOKEN_BAR || kind == GW_TOKEN_DOUBLE_BAR;
}

static inline bool gw_begins_operand(gw_token_kind kind) {
    return kind == GW_TOKEN_NUMBER || kind == GW_TOKEN_NAME || kind == GW_TOKEN_ROOT ||
           kind == GW_TOKEN_ONES || kind == GW_TOKEN_OPEN || kind == GW_TOKEN_OPEN_SQUARE ||
           gw_is_bar(kind);
}

/* The bytes of the name that `text` begins with, in any script; 0 if it begins with none. */
size_t gw_name_length(const char *text, size_t size);

/* Whether the word is "inf" or "nan", which formulas read as numbers. */
bool gw_is_number_word(const char *word, size_t length);

/* Whether a built-in function has the name. In functions.c. */
bool gw_is_function_name(const char *name);

/* The first token from byte `at` on. The text is valid UTF-8, and ends in NUL at `size`. */
gw_token gw_token_at(const char *text, size_t size, size_t at);

/* Replaces `word` with a name without its quotes, or with a number or superscript in ASCII. */
void gw_token_spell(const char *text, gw_token token, gw_text *word);

#endif
