/* A run of letters is a name, a function, the head of a series, or several of those side by side.
 */
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "formula/parser.h"
#include "formula/spelling.h"

static bool is_word_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

static size_t prefix_length(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

static size_t prime_length(const char *text) {
    return *text == '\'' ? 1 : prefix_length(text, "′");
}

typedef struct {
    size_t length; /* 0 if there is none */
    bool adds;
    gw_indices indices;
} series_head;

/* ∑, ∑_i, Σᵢ or sum_ij at the start of the text. */
static series_head series_at(const char *text) {
    static const char *const signs[] = {"∑", "∏", "Σ", "Π", "sum", "prod"};
    size_t sign = 0;
    while (sign < GW_LENGTH(signs) && !prefix_length(text, signs[sign])) sign++;
    if (sign == GW_LENGTH(signs)) return (series_head){0};
    series_head head = {.adds = sign % 2 == 0};
    const char *at = text + strlen(signs[sign]);
    size_t count = 0;
    if (*at == '_')
        for (at++; is_word_letter(*at) && count < 3;) head.indices.letters[count++] = *at++;
    else
        for (char c; count < 3 && gw_small_character(at, &c) && is_word_letter(c); at += 3)
            head.indices.letters[count++] = c;
    /* sum_sq is a name. */
    const bool is_index =
        count && (sign < 4 || (!is_word_letter(*at) &&
                               (count == 1 || strspn(head.indices.letters, "ijklmn") == count)));
    head.length = is_index ? (size_t)(at - text) : sign < 2 ? strlen(signs[sign]) : 0;
    return head;
}

bool gw_text_has_series(const char *text) {
    for (const char *at = text; *(at += strcspn(at, "sp\xCE\xE2")); at++) {
        const series_head head = series_at(at);
        const char *rest = at + head.length + strspn(at + head.length, " ");
        if (head.length && *head.indices.letters && *rest && !strchr("=+-*/;,)", *rest))
            return true;
    }
    return false;
}

static bool follows_on_line(const gw_parser *parser, gw_token token) {
    return !token.starts_line || parser->open_brackets;
}

/* The ², ^2 or ^(2) that `*next` begins, which then moves past it. A name, as in ∑^n, gives 0. */
static size_t skip_exponent(gw_parser *parser, gw_token *next, bool allows_name) {
    gw_token value = *next, last = *next;
    if (next->kind == GW_TOKEN_POWER) {
        last = value = gw_token_after(parser, *next);
        if (value.kind == GW_TOKEN_OPEN) {
            value = gw_token_after(parser, value);
            last = gw_token_after(parser, value);
            if (allows_name && last.kind == GW_TOKEN_MINUS) /* n - 1 */
                last = gw_token_after(parser, gw_token_after(parser, last));
            if (last.kind != GW_TOKEN_CLOSE) return 0;
        }
    } else if (next->kind != GW_TOKEN_SUPERSCRIPT) {
        return 0;
    }
    const char *word = gw_parser_word(parser, value);
    const bool is_whole =
        word && strlen(word) < 6 && *word > '0' && !word[strspn(word, "0123456789")];
    const bool is_limit =
        word && allows_name && value.kind == GW_TOKEN_NAME && !strchr("ijk", *word);
    if (!is_whole && !is_limit) return 0;
    *next = gw_token_after(parser, last);
    size_t number = 0;
    for (; is_whole && *word; word++) number = 10 * number + (size_t)(*word - '0');
    return number;
}

static bool open_series(gw_parser *parser, series_head head) {
    gw_parser_end_token(parser, parser->token.begin + head.length);
    const size_t limit = skip_exponent(parser, &parser->next, true);
    if (!gw_parser_open(parser, GW_OPEN_SERIES, parser->token)) return false;
    gw_open_item *series = gw_innermost(parser);
    series->function = gw_parser_find_function(parser, head.adds ? "sum" : "prod");
    series->indices = head.indices, series->exponent = limit;
    return true;
}

/* The function of tanh or tanh″, or 0. */
static size_t primed_function(const gw_parser *parser, const char *word, uint8_t *primes) {
    enum { MOST_PRIMES = 4 };
    char stem[GW_LONGEST_WORD] = "";
    size_t length = 0;
    while (word[length] && !prime_length(word + length)) length++;
    *primes = 0;
    if (!word[length]) return gw_parser_find_function(parser, word);
    const char *at = word + length;
    for (; prime_length(at) && *primes < MOST_PRIMES; ++*primes) at += prime_length(at);
    if (*at || length >= sizeof stem || gw_find(parser->graph, word).graph) return 0;
    memcpy(stem, word, length);
    return gw_parser_find_function(parser, stem);
}

bool gw_parser_is_function_word(gw_parser *parser, gw_token token) {
    const char *word = token.kind == GW_TOKEN_NAME ? gw_parser_word(parser, token) : NULL;
    return word && !gw_find(parser->graph, word).graph &&
           (series_at(word).length || (primed_function(parser, word, &(uint8_t){0}) &&
                                       (!gw_other_greek_spelling(word) ||
                                        gw_token_after(parser, token).kind == GW_TOKEN_OPEN)));
}

/* Opens a call if the word is a function and an argument follows: f(x), f²(x), f x. */
static bool open_function(gw_parser *parser, const char *word, bool *opened) {
    gw_token next = parser->next;
    if (!follows_on_line(parser, next) ||
        (next.kind != GW_TOKEN_OPEN && gw_find(parser->graph, word).graph))
        return true;
    uint8_t primes;
    const size_t function = primed_function(parser, word, &primes);
    if (!function) return true;
    /* σ is also a value: σ²(z) is a call, and σ² (x − μ) and σ x are products. */
    const bool is_letter = gw_other_greek_spelling(word) && strcmp(word, "Σ") != 0,
               is_sigma = strcmp(word, "Σ") == 0;
    const bool raised = next.kind == GW_TOKEN_POWER || next.kind == GW_TOKEN_SUPERSCRIPT;
    const size_t exponent = skip_exponent(parser, &next, false);
    if (!gw_begins_operand(next.kind) ||
        (is_letter && (next.kind != GW_TOKEN_OPEN || (raised && next.after_space))))
        return true;
    const gw_open_item *outer = gw_innermost(parser);
    const bool is_wide =
        is_sigma && (next.kind != GW_TOKEN_OPEN || (next.after_space && !parser->has_star) ||
                     (outer && outer->token.kind == GW_TOKEN_SIDE_BY_SIDE) ||
                     gw_parser_chooses(parser, GW_READ_WIDE_SUM));
    const gw_open_kind kind = is_wide                      ? GW_OPEN_SERIES
                              : next.kind == GW_TOKEN_OPEN ? GW_OPEN_CALL
                                                           : GW_OPEN_APPLICATION;
    if (!gw_parser_open(parser, kind, parser->token)) return false;
    gw_open_item *call = gw_innermost(parser);
    call->function = function, call->primes = primes, call->exponent = exponent;
    parser->next = next;
    if (kind == GW_OPEN_CALL) gw_parser_advance(parser);
    return *opened = true;
}

/* A letter with its accents, subscript and primes: what could be a new name inside a word. */
static bool is_one_letter(const char *piece) {
    char unprimed[GW_LONGEST_WORD] = "";
    memcpy(unprimed, piece, strcspn(piece, "'"));
    const char *primes = piece + strlen(unprimed);
    gw_name_parts parts;
    uint32_t c;
    if (primes[strspn(primes, "'")] || !gw_split_name(unprimed, &parts) || !*parts.stem ||
        unprimed[strlen(unprimed) - 1] == '_')
        return false;
    const char *accent = parts.stem + gw_utf8_decode(parts.stem, strlen(parts.stem), &c);
    return c < 0x500 && (c < 0x300 || c >= 0x370) &&
           (!*accent || (*accent == '\xCC' && !accent[2]));
}

/* The best way to cut the start of a word into pieces. */
typedef struct {
    size_t first; /* the bytes of the first piece; 0 if there is no way */
    size_t names, new_names;
    bool has_tensor, ends_in_tensor, ends_in_function, has_new_latin;
} word_cut;

/* Adds the piece to the cut. `next` is the token after the word, if the piece is its last. */
static bool extend_cut(const gw_parser *parser, word_cut *cut, const char *piece,
                       const gw_token *next) {
    const bool after_tensor = cut->ends_in_tensor, after_function = cut->ends_in_function;
    if (strcmp(piece, "1") == 0) return after_tensor;
    if (prime_length(piece))
        return !piece[prime_length(piece)] &&
               (after_tensor || !parser->reading->options.make_variables);
    const gw_meaning meaning = gw_parser_meaning(parser, piece);
    const bool before_bracket = next && next->kind == GW_TOKEN_OPEN;
    cut->ends_in_tensor = cut->ends_in_function = false;
    if (meaning.kind == GW_MEANS_NUMBER && strcmp(piece, "e") == 0)
        return next && next->kind == GW_TOKEN_POWER;
    if (meaning.kind != GW_MEANS_NOTHING) {
        cut->ends_in_tensor = meaning.kind != GW_MEANS_NUMBER &&
                              (meaning.kind != GW_MEANS_NODE || gw_shape_of(meaning.node).rank);
        cut->has_tensor |= cut->ends_in_tensor;
        cut->names++;
        return !(after_function && before_bracket);
    }
    const series_head head = series_at(piece);
    if (head.length == strlen(piece)) return cut->has_tensor = true;
    const bool may_call = next ? gw_begins_operand(next->kind) || next->kind == GW_TOKEN_SUPERSCRIPT
                               : !parser->has_star;
    if (may_call && (before_bracket || !gw_other_greek_spelling(piece)) &&
        primed_function(parser, piece, &(uint8_t){0}))
        return cut->ends_in_function = true;
    cut->names++, cut->new_names++;
    cut->has_new_latin |= is_word_letter(*piece);
    return parser->reading->options.make_variables && !after_function && is_one_letter(piece);
}

/* Digits and subscripts stay with their letter, except in b1ᵀ. */
static bool may_cut_at(const gw_parser *parser, const char *word, size_t at) {
    if (strcmp(word + at, "1") == 0)
        return parser->next.kind == GW_TOKEN_TRANSPOSE ||
               strncmp(parser->text + parser->next.begin, "^T", 2) == 0;
    return word[at - 1] != '_' && (word[at] & 0xC0) != 0x80 &&
           !(word[at] && strchr("_0123456789\xCC", word[at])) &&
           !gw_small_character(word + at, &(char){0});
}

static word_cut best_cut(const gw_parser *parser, const char *word) {
    const size_t length = strlen(word);
    word_cut cuts[GW_LONGEST_WORD + 1] = {{0}};
    for (size_t from = 0; from < length; from++) {
        for (size_t to = length; (from == 0 || cuts[from].first) && to > from; to--) {
            if (!may_cut_at(parser, word, to)) continue;
            char piece[GW_LONGEST_WORD] = "";
            memcpy(piece, word + from, to - from);
            word_cut cut = cuts[from];
            if (!extend_cut(parser, &cut, piece, to == length ? &parser->next : NULL)) continue;
            if (from == 0) cut.first = to;
            const word_cut *old = &cuts[to];
            if (!old->first || cut.new_names < old->new_names ||
                (cut.new_names == old->new_names && cut.names < old->names))
                cuts[to] = cut;
        }
    }
    return cuts[length];
}

static bool is_usual_word(const char *word) {
    gw_name_parts parts;
    return *word == 'd' || strcmp(word, "lr") == 0 || prefix_length(word, "Δ") ||
           prefix_length(word, "∂") || prefix_length(word, "∇") ||
           (prefix_length(word, "δ") && gw_split_name(word, &parts)) ||
           (gw_split_name(word, &parts) && is_word_letter(*word) &&
            gw_other_greek_spelling(parts.stem));
}

/* The bytes of the first piece of a word that names nothing, if it is to be cut; or 0. Whoever
 * writes * between factors means xy as one name, unless a piece is a vector or a matrix. */
static size_t first_piece_of(gw_parser *parser, const char *word) {
    enum { MOST_NEW_LETTERS = 5 };
    const word_cut cut = best_cut(parser, word);
    const gw_parse_options *options = &parser->reading->options;
    if (cut.first == 0 || cut.first == strlen(word) || !options->make_variables) return cut.first;
    if (cut.new_names == 0 && (cut.has_tensor || !parser->has_star)) return cut.first;
    const bool short_product = cut.names <= 2 && !is_usual_word(word);
    if (short_product && cut.has_tensor && !cut.has_new_latin) return cut.first; /* λx */
    if (short_product && options->split_words && !parser->has_star)
        return gw_parser_chooses(parser, GW_READ_WORDS) ? 0 : cut.first;
    return cut.names <= MOST_NEW_LETTERS && gw_parser_chooses(parser, GW_READ_LETTERS) ? cut.first
                                                                                       : 0;
}

/* Whether (x) or (x, y) follows at once, and the token that closes it. */
static bool has_plain_arguments(const gw_parser *parser, gw_token *close) {
    if (parser->next.kind != GW_TOKEN_OPEN || parser->next.after_space) return false;
    for (*close = parser->next;;) {
        const gw_token name = gw_token_after(parser, *close);
        *close = gw_token_after(parser, name);
        if (name.kind != GW_TOKEN_NAME || close->kind != GW_TOKEN_COMMA)
            return name.kind == GW_TOKEN_NAME && close->kind == GW_TOKEN_CLOSE;
    }
}

/* After f(x) = ..., f(x) is that value. Nobody multiplies by a lone name in parentheses. */
static bool skip_own_arguments(gw_parser *parser, gw_node value) {
    gw_token close;
    if (gw_inspect(value).operands == 0 || !has_plain_arguments(parser, &close)) return true;
    const char *word = gw_parser_word(parser, gw_token_after(parser, parser->next));
    const gw_node argument = word ? gw_find(parser->graph, word) : (gw_node){0};
    if (!argument.graph && close.begin - parser->next.end > 1) return word != NULL; /* δ(Wx) */
    bool *feeds = gw_allocate_zeros(&parser->allocator, (size_t)value.index + 1, sizeof *feeds);
    if (!feeds) return gw_parser_no_memory(parser);
    gw_mark_ancestors(1, &value, feeds);
    const bool is_own = argument.graph && argument.index < value.index && feeds[argument.index];
    gw_release(&parser->allocator, feeds);
    if (!is_own)
        return gw_parser_fail(parser, parser->next.begin,
                              "%s is a value, and not a function of %s; to multiply, write *",
                              gw_name_of(value), word);
    parser->next = gw_token_after(parser, close);
    return true;
}

static bool read_whole_word(gw_parser *parser, bool *wants_operand) {
    const char *word = gw_parser_word(parser, parser->token);
    if (!word) return false;
    if ((gw_begins_operand(parser->next.kind) || parser->next.kind == GW_TOKEN_SUPERSCRIPT ||
         parser->next.kind == GW_TOKEN_POWER) &&
        !open_function(parser, word, wants_operand))
        return false;
    if (*wants_operand) return true;
    word = gw_parser_word(parser, parser->token);
    if (!word) return false;
    const gw_meaning meaning = gw_parser_meaning(parser, word);
    const bool before_bracket =
        parser->next.kind == GW_TOKEN_OPEN && follows_on_line(parser, parser->next);
    if (meaning.kind == GW_MEANS_NOTHING && before_bracket) {
        const bool is_factor =
            (strlen(word) < GW_LONGEST_WORD && is_one_letter(word)) || is_usual_word(word);
        if (!is_factor || has_plain_arguments(parser, &(gw_token){0}))
            return gw_parser_unknown_function(parser, word);
    }
    if (meaning.kind == GW_MEANS_NOTHING && parser->next.kind == GW_TOKEN_POWER &&
        !gw_other_greek_spelling(word) && gw_parser_find_function(parser, word) &&
        gw_token_after(parser, parser->next).kind != GW_TOKEN_NUMBER)
        return gw_parser_fail(
            parser, parser->next.begin,
            "a function takes only a whole power; write %s(x)^p, or its inverse by name", word);
    return gw_parser_push_name(parser, word, meaning) &&
           (!before_bracket || meaning.kind != GW_MEANS_NODE || *meaning.subscript ||
            skip_own_arguments(parser, meaning.node));
}

bool gw_parser_read_word(gw_parser *parser, bool *wants_operand) {
    *wants_operand = false;
    for (;;) {
        const char *word = gw_parser_word(parser, parser->token);
        if (!word) return false;
        if (parser->text[parser->token.begin] == '`' || parser->word.length >= GW_LONGEST_WORD ||
            gw_find(parser->graph, word).graph)
            break;
        const series_head head = series_at(word);
        const bool has_terms = head.length < strlen(word) || gw_begins_operand(parser->next.kind) ||
                               parser->next.kind == GW_TOKEN_POWER ||
                               (*word & 0x80 && parser->next.kind == GW_TOKEN_MINUS);
        if (head.length && has_terms && (parser->has_series || !*head.indices.letters))
            return *wants_operand = open_series(parser, head);
        if (primed_function(parser, word, &(uint8_t){0}) ||
            gw_parser_meaning(parser, word).kind != GW_MEANS_NOTHING)
            break;
        const size_t first = first_piece_of(parser, word);
        if (first == 0 || first == strlen(word)) break;
        gw_parser_end_token(parser, parser->token.begin + first);
    }
    return read_whole_word(parser, wants_operand);
}
