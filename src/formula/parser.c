/* The grammar of expressions, by operator precedence. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "formula/parser.h"
#include "formula/spelling.h"

typedef enum { WANTS_OPERAND, WANTS_OPERATOR, WANTS_NOTHING, PARSER_FAILED } parser_state;

static parser_state state_if(bool ok, parser_state state) { return ok ? state : PARSER_FAILED; }

void gw_parser_advance(gw_parser *parser) {
    parser->previous = parser->token;
    parser->token = parser->next;
    parser->next = gw_token_after(parser, parser->token);
    if (parser->skipped_at && parser->next.begin == parser->skipped_at)
        parser->next = gw_token_after(parser, parser->next);
}

void gw_parser_end_token(gw_parser *parser, size_t end) {
    parser->token.end = end;
    parser->next = gw_token_after(parser, parser->token);
}

static gw_tightness infix_binding(gw_token_kind kind) {
    if (kind >= GW_TOKEN_POWER) return GW_BINDS_POWER;
    if (kind == GW_TOKEN_SIDE_BY_SIDE) return GW_BINDS_SIDE_BY_SIDE;
    if (kind >= GW_TOKEN_DIVIDE) return GW_BINDS_PRODUCT;
    return kind >= GW_TOKEN_PLUS ? GW_BINDS_SUM : GW_BINDS_COMPARISON;
}

static gw_tightness innermost_binding(const gw_parser *parser) {
    switch (parser->open_count ? gw_innermost(parser)->kind : GW_OPEN_GROUP) {
    case GW_OPEN_INFIX: return infix_binding(gw_innermost(parser)->token.kind);
    case GW_OPEN_PREFIX: return GW_BINDS_PREFIX;
    case GW_OPEN_APPLICATION: return GW_BINDS_APPLICATION;
    case GW_OPEN_SERIES: return GW_BINDS_SERIES;
    default: return GW_BINDS_BRACKET;
    }
}

bool gw_parser_open(gw_parser *parser, gw_open_kind kind, gw_token token) {
    const bool nests = kind != GW_OPEN_INFIX || token.kind >= GW_TOKEN_POWER;
    const size_t nesting = (parser->open_count ? gw_innermost(parser)->nesting : 0) + nests;
    if (nesting > GW_MAX_NESTING) {
        gw_parser_fail(parser, token.begin,
                       "the nesting is deeper than the limit of %d; name a part in a statement",
                       GW_MAX_NESTING);
        parser->failure.status = GW_ERROR_LIMIT;
        return false;
    }
    if (!GW_RESERVE(&parser->allocator, parser->open, parser->open_capacity,
                    parser->open_count + 1))
        return gw_parser_no_memory(parser);
    parser->open[parser->open_count++] = (gw_open_item){kind, token, parser->operand_count, nesting,
                                                        .left_end = parser->previous.end};
    parser->open_brackets += kind >= GW_OPEN_GROUP;
    return true;
}

static bool open_at_token(gw_parser *parser, gw_open_kind kind) {
    return gw_parser_open(parser, kind, parser->token);
}

static void note_power(gw_parser *parser, size_t begin, size_t base_end, size_t end) {
    gw_reading *reading = parser->reading;
    if (reading->n_phrases < reading->phrase_capacity)
        reading->phrases[reading->n_phrases++] = (gw_phrase){GW_PHRASE_POWER, begin, end, base_end};
}

/* The parts of a claim where a mistake could be. */
static void note_phrases(gw_parser *parser, const gw_open_item *item) {
    const gw_tightness binding = infix_binding(item->token.kind);
    const gw_parsed *right = gw_top_operand(parser);
    const gw_phrase_kind kind = binding == GW_BINDS_SUM ? GW_PHRASE_TERM : GW_PHRASE_FACTOR;
    if (binding == GW_BINDS_POWER)
        note_power(parser, right[-1].at, item->left_end, parser->previous.end);
    if (binding == GW_BINDS_COMPARISON || binding == GW_BINDS_POWER) return;
    /* A factor's minus belongs to its term. */
    const bool signed_factor = kind == GW_PHRASE_FACTOR && parser->text[right[-1].at] == '-';
    gw_parser_note(parser, kind, right[-1].at + signed_factor, item->left_end);
    gw_parser_note(parser, kind, right->at, parser->previous.end);
    if (kind == GW_PHRASE_FACTOR && item->token.kind != GW_TOKEN_DIVIDE)
        gw_parser_note(parser, GW_PHRASE_TIMES, item->left_end, right->at);
}

bool gw_parser_reduce_one(gw_parser *parser) {
    const gw_open_item *item = &parser->open[--parser->open_count];
    if (item->kind == GW_OPEN_PREFIX) return gw_parser_prefix(parser, item->token);
    if (item->kind == GW_OPEN_APPLICATION) return gw_parser_call(parser, *item);
    if (item->kind == GW_OPEN_SERIES) return gw_parser_series(parser, *item);
    if (!parser->reading->phrase_capacity) return gw_parser_infix(parser, item->token);
    note_phrases(parser, item);
    const size_t left = parser->operand_count - 2;
    if (gw_parser_infix(parser, item->token) || parser->failure.status != GW_ERROR_SHAPE)
        return parser->failure.status == GW_OK;
    /* The phrases after a misfit are wanted too. */
    parser->failure = (gw_failure){0};
    gw_error_clear(parser->graph);
    return gw_parser_replace(parser, left, gw_number(parser->graph, 1), item->token.begin);
}

bool gw_parser_reduce(gw_parser *parser, gw_tightness least) {
    while (innermost_binding(parser) >= least)
        if (!gw_parser_reduce_one(parser)) return false;
    return true;
}

static bool push_numeral(gw_parser *parser) {
    const char *word = gw_parser_word(parser, parser->token);
    if (!word) return false;
    char *end;
    const double number = gw_read_number(word, &end);
    if (*end) return gw_parser_expected(parser, "a number");
    if (isinf(number) && *word != 'i')
        return gw_parser_fail(parser, parser->token.begin, "this number is too large; write inf");
    return gw_parser_push_number(parser, number, parser->token.begin);
}

static bool close_bracket(gw_parser *parser) {
    const gw_open_item *open = gw_innermost(parser);
    if (!open) return gw_parser_fail(parser, parser->token.begin, "this bracket was never opened");
    const gw_open_item item = *open;
    const bool round = item.kind == GW_OPEN_GROUP || item.kind == GW_OPEN_CALL;
    if (item.kind == GW_OPEN_BARS) return gw_parser_expected(parser, "a closing bar");
    if (round != (parser->token.kind == GW_TOKEN_CLOSE))
        return gw_parser_expected(parser, round ? ")" : "]");
    parser->open_count--;
    parser->open_brackets--;
    if (item.kind == GW_OPEN_CALL) return gw_parser_call(parser, item);
    if (item.kind == GW_OPEN_INDEX) return gw_parser_index(parser, item);
    if (item.kind == GW_OPEN_LIST && !gw_parser_is_grouping(parser, item))
        return gw_parser_list(parser, item);
    gw_parsed *inside = &parser->operands[item.base];
    inside->role.is_compound = inside->role.is_outer = inside->role.contracted = false;
    inside->at = item.token.begin;
    return true;
}

static bool read_colon(gw_parser *parser) {
    if (!gw_innermost_is(parser, GW_OPEN_INDEX))
        return gw_parser_fail(parser, parser->token.begin,
                              "a colon belongs in a slice, such as v[1:3]");
    parser->operands[parser->operand_count - 1].before_colon = true;
    return true;
}

/* axis=0, and keepdims=True as the last. */
static parser_state read_keyword(gw_parser *parser) {
    gw_open_item *call = gw_innermost(parser);
    const gw_token name = parser->token;
    gw_parser_advance(parser);
    if (gw_parser_token_is(parser, name, "axis") || gw_parser_token_is(parser, name, "dim")) {
        call->names_axis = true;
        return WANTS_OPERAND;
    }
    gw_parser_advance(parser);
    call->keeps_axis = gw_parser_token_is(parser, parser->token, "True");
    if ((gw_parser_token_is(parser, name, "keepdims") ||
         gw_parser_token_is(parser, name, "keepdim")) &&
        parser->next.kind == GW_TOKEN_CLOSE)
        return WANTS_OPERATOR;
    gw_parser_fail(parser, name.begin, "only axis=N and then keepdims=True can be named in a call");
    return PARSER_FAILED;
}

static parser_state read_name(gw_parser *parser) {
    if (parser->next.kind == GW_TOKEN_ASSIGN && parser->previous.kind == GW_TOKEN_COMMA &&
        gw_innermost_is(parser, GW_OPEN_CALL))
        return read_keyword(parser);
    bool wants_operand;
    if (!gw_parser_read_word(parser, &wants_operand)) return PARSER_FAILED;
    return wants_operand ? WANTS_OPERAND : WANTS_OPERATOR;
}

/* The vector of ones. A subscript such as the n of 1_n only repeats its size. */
static bool push_ones(gw_parser *parser) {
    if (!gw_parser_push_number(parser, 1, parser->token.begin)) return false;
    gw_top_operand(parser)->role.unsized = GW_ANY_ONES;
    if (parser->text[parser->token.end] == '_') gw_parser_advance(parser);
    return true;
}

static parser_state read_delimiter(gw_parser *parser);

/* An operand may be left out in [], [1, 2,], f(), and on either side of a slice's colon. */
static parser_state read_missing_operand(gw_parser *parser) {
    const gw_token token = parser->token;
    const bool ends_index = token.kind == GW_TOKEN_COMMA || token.kind == GW_TOKEN_CLOSE_SQUARE;
    if (gw_innermost_is(parser, GW_OPEN_INDEX) &&
        (token.kind == GW_TOKEN_COLON || (ends_index && parser->previous.kind == GW_TOKEN_COLON))) {
        if (!gw_parser_push_number(parser, 0, token.begin)) return PARSER_FAILED;
        parser->operands[parser->operand_count - 1].omitted = true;
        return read_delimiter(parser);
    }
    if ((token.kind == GW_TOKEN_CLOSE_SQUARE && gw_innermost_is(parser, GW_OPEN_LIST)) ||
        (token.kind == GW_TOKEN_CLOSE && gw_innermost_is(parser, GW_OPEN_CALL)))
        return state_if(close_bracket(parser), WANTS_OPERATOR);
    gw_parser_expected(parser, "a number, a name or a bracket");
    return PARSER_FAILED;
}

static parser_state read_operand(gw_parser *parser) {
    switch (parser->token.kind) {
    case GW_TOKEN_NUMBER: return state_if(push_numeral(parser), WANTS_OPERATOR);
    case GW_TOKEN_ONES: return state_if(push_ones(parser), WANTS_OPERATOR);
    case GW_TOKEN_BAR:
    case GW_TOKEN_DOUBLE_BAR: return state_if(open_at_token(parser, GW_OPEN_BARS), WANTS_OPERAND);
    case GW_TOKEN_NAME: return read_name(parser);
    case GW_TOKEN_PLUS:
    case GW_TOKEN_MINUS:
    case GW_TOKEN_ROOT: return state_if(open_at_token(parser, GW_OPEN_PREFIX), WANTS_OPERAND);
    case GW_TOKEN_OPEN: return state_if(open_at_token(parser, GW_OPEN_GROUP), WANTS_OPERAND);
    case GW_TOKEN_OPEN_SQUARE: return state_if(open_at_token(parser, GW_OPEN_LIST), WANTS_OPERAND);
    default: return read_missing_operand(parser);
    }
}

static parser_state read_infix(gw_parser *parser) {
    const gw_tightness binding = infix_binding(parser->token.kind);
    bool transposed = false;
    if (parser->token.kind == GW_TOKEN_POWER && !gw_parser_raised_t(parser, &transposed))
        return PARSER_FAILED;
    if (transposed) return WANTS_OPERATOR;
    /* Powers group to the right, and comparisons not at all. */
    if (binding != GW_BINDS_POWER &&
        !gw_parser_reduce(parser, binding == GW_BINDS_COMPARISON ? GW_BINDS_SUM : binding))
        return PARSER_FAILED;
    if (binding == GW_BINDS_COMPARISON && innermost_binding(parser) == GW_BINDS_COMPARISON)
        return state_if(gw_parser_fail(parser, parser->token.begin,
                                       "comparisons do not chain; write (a < b) * (b < c)"),
                        PARSER_FAILED);
    return state_if(open_at_token(parser, GW_OPEN_INFIX), WANTS_OPERAND);
}

static bool read_postfix(gw_parser *parser) {
    const size_t at = parser->token.begin;
    if (parser->token.kind == GW_TOKEN_TRANSPOSE) {
        /* In X^-1' the transpose is not the exponent's. */
        return (parser->previous.kind != GW_TOKEN_NUMBER ||
                innermost_binding(parser) < GW_BINDS_PREFIX ||
                gw_parser_reduce(parser, GW_BINDS_PREFIX)) &&
               gw_parser_transpose(parser, at);
    }
    note_power(parser, gw_top_operand(parser)->at, at, parser->token.end);
    const bool before_transpose =
        parser->next.kind == GW_TOKEN_TRANSPOSE && gw_parser_token_is(parser, parser->token, "⁻");
    return (before_transpose ? gw_parser_push_number(parser, -1, at) : push_numeral(parser)) &&
           gw_parser_infix(parser, (gw_token){.kind = GW_TOKEN_POWER, .begin = at});
}

/* The subscript of (Wx)_i, or the n of 1_n. */
static bool read_subscript(gw_parser *parser, bool *found) {
    const char *word = gw_parser_word(parser, parser->token);
    gw_name_parts parts;
    *found = word && !parser->token.after_space && gw_split_name(word, &parts) && !*parts.stem &&
             parts.lowered;
    if (!*found) return word != NULL;
    if (!gw_parser_token_is(parser, parser->previous, "1"))
        return gw_parser_subscript(parser, parts.subscript, parser->token.begin);
    gw_top_operand(parser)->role.unsized = GW_ANY_ONES;
    return true;
}

static bool read_comma(gw_parser *parser) {
    if (parser->open_count && !gw_innermost_is(parser, GW_OPEN_GROUP) &&
        !gw_innermost_is(parser, GW_OPEN_BARS))
        return true;
    const bool decimal = parser->previous.kind == GW_TOKEN_NUMBER &&
                         parser->next.kind == GW_TOKEN_NUMBER &&
                         parser->next.begin == parser->token.end;
    return gw_parser_fail(parser, parser->token.begin, "%s",
                          decimal ? "numbers have a decimal point, and lists are written [1, 2]"
                                  : "a comma belongs in a call or a list; statements end in ;");
}

static bool end_expression(gw_parser *parser) {
    const gw_open_item *open = gw_innermost(parser);
    if (!open) return true;
    if (open->kind == GW_OPEN_LIST && parser->token.kind == GW_TOKEN_SEMICOLON)
        return gw_parser_expected(parser, "] as in [[1, 2], [3, 4]]");
    const gw_token bracket =
        open->kind == GW_OPEN_CALL ? gw_token_after(parser, open->token) : open->token;
    return gw_parser_fail(parser, bracket.begin, "this bracket is never closed");
}

static parser_state read_delimiter(gw_parser *parser) {
    switch (parser->token.kind) {
    case GW_TOKEN_CLOSE:
    case GW_TOKEN_CLOSE_SQUARE: return state_if(close_bracket(parser), WANTS_OPERATOR);
    case GW_TOKEN_COMMA:
        if (!parser->open_count && parser->next.kind == GW_TOKEN_NAME &&
            gw_token_after(parser, parser->next).kind == GW_TOKEN_ASSIGN)
            return WANTS_NOTHING;
        return state_if(read_comma(parser), WANTS_OPERAND);
    case GW_TOKEN_COLON: return state_if(read_colon(parser), WANTS_OPERAND);
    case GW_TOKEN_ASSIGN:
        gw_parser_fail(parser, parser->token.begin,
                       "only a single name can come before =; to compare, write ==");
        return PARSER_FAILED;
    default: return state_if(end_expression(parser), WANTS_NOTHING);
    }
}

static parser_state read_adjacent_operand(gw_parser *parser) {
    if (parser->token.kind == GW_TOKEN_OPEN_SQUARE)
        return state_if(gw_parser_square_bracket(parser), WANTS_OPERAND);
    if (parser->next.kind == GW_TOKEN_ASSIGN && parser->open_brackets)
        return state_if(gw_parser_reduce(parser, GW_BINDS_COMPARISON) && end_expression(parser),
                        PARSER_FAILED);
    bool subscripted = false;
    if (parser->token.kind == GW_TOKEN_NAME && !read_subscript(parser, &subscripted))
        return PARSER_FAILED;
    if (subscripted) return WANTS_OPERATOR;
    /* No number follows its factor, so the 1 of X 1 is a vector. */
    if (gw_parser_token_is(parser, parser->token, "1") &&
        parser->previous.kind != GW_TOKEN_NUMBER && parser->next.kind != GW_TOKEN_DIVIDE &&
        gw_parser_own_shape(parser, parser->operand_count - 1).rank)
        parser->token.kind = GW_TOKEN_ONES;
    return gw_parser_side_by_side(parser) ? read_operand(parser) : PARSER_FAILED;
}

static parser_state read_operator(gw_parser *parser) {
    const gw_token token = parser->token;
    if (token.kind >= GW_TOKEN_LESS) return read_infix(parser);
    if (token.kind == GW_TOKEN_SUPERSCRIPT || token.kind == GW_TOKEN_TRANSPOSE)
        return state_if(read_postfix(parser), WANTS_OPERATOR);
    if (token.kind == GW_TOKEN_BAD)
        return state_if(gw_parser_expected(parser, "an operator"), PARSER_FAILED);
    bool closed = false;
    if (gw_is_bar(token.kind) && !gw_parser_close_bars(parser, &closed)) return PARSER_FAILED;
    if (closed) return WANTS_OPERATOR;
    if (gw_begins_operand(token.kind) && (!token.starts_line || parser->open_brackets))
        return read_adjacent_operand(parser);
    return gw_parser_reduce(parser, GW_BINDS_COMPARISON) ? read_delimiter(parser) : PARSER_FAILED;
}

/* Leaves one operand, and stops at the token after the expression. */
bool gw_parser_expression(gw_parser *parser, bool named) {
    /* After "a = b", a line "-c" might be the rest of it or the result. */
    bool could_end = named;
    for (parser_state state = WANTS_OPERAND;; gw_parser_advance(parser)) {
        if (state == WANTS_OPERATOR && parser->token.starts_line && !parser->open_brackets) {
            if (could_end && parser->token.kind == GW_TOKEN_MINUS)
                return gw_parser_fail(parser, parser->token.begin,
                                      "this minus could continue the line before, or begin a new "
                                      "statement; move it up, or end that line with ;");
            could_end = false;
        }
        state = state == WANTS_OPERAND ? read_operand(parser) : read_operator(parser);
        if (state >= WANTS_NOTHING) return state == WANTS_NOTHING;
    }
}
