/* The grammar: statements, and expressions by operator precedence. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/utf8.h"
#include "formula/parser.h"

typedef enum {
    BINDS_BRACKET,
    BINDS_COMPARISON,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_PREFIX,
    BINDS_POWER
} parser_binding;

typedef enum { WANTS_OPERAND, WANTS_OPERATOR, WANTS_NOTHING, PARSER_FAILED } parser_state;

static parser_state state_if(bool ok, parser_state state) { return ok ? state : PARSER_FAILED; }

static void advance_token(gw_parser *parser) {
    parser->previous = parser->token;
    parser->token = parser->next;
    parser->next = gw_token_at(parser->text, parser->size, parser->token.end);
}

static parser_binding infix_binding(gw_token_kind kind) {
    if (kind == GW_TOKEN_POWER) return BINDS_POWER;
    if (kind >= GW_TOKEN_TIMES) return BINDS_PRODUCT;
    return kind >= GW_TOKEN_PLUS ? BINDS_SUM : BINDS_COMPARISON;
}

static gw_open_item *innermost(const gw_parser *parser) {
    return parser->open_count ? &parser->open[parser->open_count - 1] : NULL;
}

static bool innermost_is(const gw_parser *parser, gw_open_kind kind) {
    return parser->open_count && innermost(parser)->kind == kind;
}

static parser_binding innermost_binding(const gw_parser *parser) {
    if (innermost_is(parser, GW_OPEN_INFIX)) return infix_binding(innermost(parser)->token.kind);
    return innermost_is(parser, GW_OPEN_PREFIX) ? BINDS_PREFIX : BINDS_BRACKET;
}

static bool open_at_token(gw_parser *parser, gw_open_kind kind, size_t function) {
    const bool nests = kind != GW_OPEN_INFIX || parser->token.kind == GW_TOKEN_POWER;
    const size_t nesting = (parser->open_count ? innermost(parser)->nesting : 0) + nests;
    if (nesting > GW_MAX_NESTING) {
        gw_parser_fail(parser, parser->token.begin,
                       "the nesting is deeper than the limit of %d; name a part in a statement",
                       GW_MAX_NESTING);
        parser->failure.status = GW_ERROR_LIMIT;
        return false;
    }
    if (!GW_RESERVE(&parser->allocator, parser->open, parser->open_capacity,
                    parser->open_count + 1))
        return gw_parser_no_memory(parser);
    parser->open[parser->open_count++] =
        (gw_open_item){kind, parser->token, parser->operand_count, function, nesting};
    parser->open_brackets += kind >= GW_OPEN_GROUP;
    return true;
}

/* Builds the waiting operators that bind at least this tightly. */
static bool reduce_operators(gw_parser *parser, parser_binding least) {
    while (innermost_binding(parser) >= least) {
        const gw_open_item item = parser->open[--parser->open_count];
        if (!(item.kind == GW_OPEN_INFIX ? gw_parser_infix : gw_parser_prefix)(parser, item.token))
            return false;
    }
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
    const gw_open_item *open = innermost(parser);
    if (!open) return gw_parser_fail(parser, parser->token.begin, "this bracket closes nothing");
    const gw_open_item item = *open;
    const bool round = item.kind == GW_OPEN_GROUP || item.kind == GW_OPEN_CALL;
    if (round != (parser->token.kind == GW_TOKEN_CLOSE))
        return gw_parser_expected(parser, round ? ")" : "]");
    parser->open_count--;
    parser->open_brackets--;
    if (item.kind == GW_OPEN_CALL) return gw_parser_call(parser, item);
    if (item.kind == GW_OPEN_LIST) return gw_parser_list(parser, item);
    if (item.kind != GW_OPEN_GROUP) return gw_parser_index(parser, item);
    parser->operands[item.base].contracted = false;
    parser->operands[item.base].at = item.token.begin;
    return true;
}

static bool read_colon(gw_parser *parser) {
    if (!innermost_is(parser, GW_OPEN_INDEX))
        return gw_parser_fail(parser, parser->token.begin,
                              "a colon belongs in a slice, such as v[1:3]");
    parser->operands[parser->operand_count - 1].before_colon = true;
    return true;
}

static parser_state read_name(gw_parser *parser) {
    const gw_token next = parser->next;
    if (next.kind != GW_TOKEN_OPEN || (next.starts_line && !parser->open_brackets))
        return state_if(gw_parser_push_name(parser), WANTS_OPERATOR);
    size_t function;
    if (!gw_parser_callee(parser, &function) || !open_at_token(parser, GW_OPEN_CALL, function))
        return PARSER_FAILED;
    advance_token(parser);
    return WANTS_OPERAND;
}

static parser_state read_delimiter(gw_parser *parser);

/* An operand may be left out in [], [1, 2,], f(), and on either side of a slice's colon. */
static parser_state read_missing_operand(gw_parser *parser) {
    const gw_token token = parser->token;
    const bool ends_index = token.kind == GW_TOKEN_COMMA || token.kind == GW_TOKEN_CLOSE_SQUARE;
    if (innermost_is(parser, GW_OPEN_INDEX) &&
        (token.kind == GW_TOKEN_COLON || (ends_index && parser->previous.kind == GW_TOKEN_COLON))) {
        if (!gw_parser_push_number(parser, 0, token.begin)) return PARSER_FAILED;
        parser->operands[parser->operand_count - 1].omitted = true;
        return read_delimiter(parser);
    }
    if ((token.kind == GW_TOKEN_CLOSE_SQUARE && innermost_is(parser, GW_OPEN_LIST)) ||
        (token.kind == GW_TOKEN_CLOSE && innermost_is(parser, GW_OPEN_CALL)))
        return state_if(close_bracket(parser), WANTS_OPERATOR);
    gw_parser_expected(parser, "a number, a name or a bracket");
    return PARSER_FAILED;
}

static parser_state read_operand(gw_parser *parser) {
    switch (parser->token.kind) {
    case GW_TOKEN_NUMBER: return state_if(push_numeral(parser), WANTS_OPERATOR);
    case GW_TOKEN_NAME: return read_name(parser);
    case GW_TOKEN_PLUS:
    case GW_TOKEN_MINUS:
    case GW_TOKEN_ROOT: return state_if(open_at_token(parser, GW_OPEN_PREFIX, 0), WANTS_OPERAND);
    case GW_TOKEN_OPEN: return state_if(open_at_token(parser, GW_OPEN_GROUP, 0), WANTS_OPERAND);
    case GW_TOKEN_OPEN_SQUARE:
        return state_if(open_at_token(parser, GW_OPEN_LIST, 0), WANTS_OPERAND);
    default: return read_missing_operand(parser);
    }
}

static bool read_infix(gw_parser *parser) {
    const parser_binding binding = infix_binding(parser->token.kind);
    /* Powers group to the right, and comparisons not at all. */
    if (binding != BINDS_POWER &&
        !reduce_operators(parser, binding == BINDS_COMPARISON ? BINDS_SUM : binding))
        return false;
    if (binding == BINDS_COMPARISON && innermost_binding(parser) == BINDS_COMPARISON)
        return gw_parser_fail(parser, parser->token.begin,
                              "comparisons do not chain; write (a < b) * (b < c)");
    return open_at_token(parser, GW_OPEN_INFIX, 0);
}

static bool read_postfix(gw_parser *parser) {
    const size_t top = parser->operand_count - 1, at = parser->token.begin;
    if (parser->token.kind == GW_TOKEN_TRANSPOSE)
        return gw_parser_replace(parser, top, gw_transpose(gw_parser_node(parser, top)), at);
    return push_numeral(parser) &&
           gw_parser_infix(parser, (gw_token){.kind = GW_TOKEN_POWER, .begin = at});
}

static bool read_comma(gw_parser *parser) {
    if (parser->open_count && !innermost_is(parser, GW_OPEN_GROUP)) return true;
    const bool decimal = parser->previous.kind == GW_TOKEN_NUMBER &&
                         parser->next.kind == GW_TOKEN_NUMBER &&
                         parser->next.begin == parser->token.end;
    return gw_parser_fail(parser, parser->token.begin, "%s",
                          decimal ? "numbers have a decimal point, and lists are written [1, 2]"
                                  : "a comma belongs in a call or a list; statements end in ;");
}

static bool end_expression(gw_parser *parser) {
    const gw_open_item *open = innermost(parser);
    if (!open) return true;
    if (open->kind == GW_OPEN_LIST && parser->token.kind == GW_TOKEN_SEMICOLON)
        return gw_parser_expected(parser, "] as in [[1, 2], [3, 4]]");
    const gw_token bracket = open->kind == GW_OPEN_CALL
                                 ? gw_token_at(parser->text, parser->size, open->token.end)
                                 : open->token;
    return gw_parser_fail(parser, bracket.begin, "this bracket is never closed");
}

static parser_state read_delimiter(gw_parser *parser) {
    switch (parser->token.kind) {
    case GW_TOKEN_CLOSE:
    case GW_TOKEN_CLOSE_SQUARE: return state_if(close_bracket(parser), WANTS_OPERATOR);
    case GW_TOKEN_COMMA: return state_if(read_comma(parser), WANTS_OPERAND);
    case GW_TOKEN_COLON: return state_if(read_colon(parser), WANTS_OPERAND);
    case GW_TOKEN_ASSIGN:
        gw_parser_fail(parser, parser->token.begin,
                       "only a single name can stand before =; to compare, write ==");
        return PARSER_FAILED;
    default: return state_if(end_expression(parser), WANTS_NOTHING);
    }
}

static bool refuse_adjacent_operands(gw_parser *parser) {
    const char *cause = "an operator is missing";
    if (parser->next.kind == GW_TOKEN_ASSIGN && parser->open_brackets)
        return reduce_operators(parser, BINDS_COMPARISON) && end_expression(parser);
    if (parser->next.kind == GW_TOKEN_ASSIGN)
        return gw_parser_fail(parser, parser->token.begin, "a ; is missing before this statement");
    if (innermost_is(parser, GW_OPEN_LIST) || innermost_is(parser, GW_OPEN_CALL))
        cause = "a comma or an operator is missing";
    return gw_parser_missing_times(parser, cause, parser->previous, parser->token);
}

static parser_state read_operator(gw_parser *parser) {
    const gw_token token = parser->token;
    if (token.kind >= GW_TOKEN_LESS) return state_if(read_infix(parser), WANTS_OPERAND);
    if (token.kind == GW_TOKEN_SUPERSCRIPT || token.kind == GW_TOKEN_TRANSPOSE)
        return state_if(read_postfix(parser), WANTS_OPERATOR);
    if (token.kind == GW_TOKEN_BAD)
        return state_if(gw_parser_expected(parser, "an operator"), PARSER_FAILED);
    if (gw_begins_operand(token.kind) && (!token.starts_line || parser->open_brackets)) {
        if (token.kind == GW_TOKEN_OPEN_SQUARE)
            return state_if(open_at_token(parser, GW_OPEN_INDEX, 0), WANTS_OPERAND);
        return state_if(refuse_adjacent_operands(parser), PARSER_FAILED);
    }
    return reduce_operators(parser, BINDS_COMPARISON) ? read_delimiter(parser) : PARSER_FAILED;
}

/* Leaves one operand, and stops at the token after the expression. */
static bool read_expression(gw_parser *parser, bool named) {
    /* After "a = b", a line "-c" might be the rest of it or the result. */
    bool could_end = named;
    for (parser_state state = WANTS_OPERAND;; advance_token(parser)) {
        if (state == WANTS_OPERATOR && parser->token.starts_line && !parser->open_brackets) {
            if (could_end && parser->token.kind == GW_TOKEN_MINUS)
                return gw_parser_fail(parser, parser->token.begin,
                                      "this minus could go on from the line before, or begin a "
                                      "statement; move it up, or end that line with ;");
            could_end = false;
        }
        state = state == WANTS_OPERAND ? read_operand(parser) : read_operator(parser);
        if (state >= WANTS_NOTHING) return state == WANTS_NOTHING;
    }
}

/* As in "f(x, y) = ...". */
static bool defines_function(const gw_parser *parser) {
    if (parser->token.kind != GW_TOKEN_NAME || parser->next.kind != GW_TOKEN_OPEN) return false;
    gw_token token = parser->next;
    do token = gw_token_at(parser->text, parser->size, token.end);
    while (token.kind == GW_TOKEN_NAME || token.kind == GW_TOKEN_COMMA);
    return token.kind == GW_TOKEN_CLOSE &&
           gw_token_at(parser->text, parser->size, token.end).kind == GW_TOKEN_ASSIGN;
}

static bool read_statement(gw_parser *parser) {
    const gw_token first = parser->token;
    if (defines_function(parser))
        return gw_parser_fail(
            parser, parser->next.begin,
            "a statement names a value, not a function; leave out these parentheses");
    const bool named = first.kind == GW_TOKEN_NAME && parser->next.kind == GW_TOKEN_ASSIGN;
    const size_t older_nodes = gw_node_count(parser->graph);
    parser->operand_count = parser->number_count = 0;
    if (named) {
        advance_token(parser);
        advance_token(parser);
    }
    if (!read_expression(parser, named)) return false;
    while (parser->token.kind == GW_TOKEN_SEMICOLON) advance_token(parser);
    if (named) return gw_parser_define(parser, first, older_nodes);
    if (parser->token.kind != GW_TOKEN_END && parser->previous.kind != GW_TOKEN_SEMICOLON)
        return gw_parser_fail(parser, parser->token.begin,
                              "the line before has no name and no ; so an operator may be missing");
    return true;
}

static bool read_formula(gw_parser *parser) {
    const size_t valid = gw_utf8_valid_length(parser->text, parser->size);
    if (valid < parser->size)
        return gw_parser_fail(parser, valid, "this is not UTF-8; save the formula as UTF-8");
    parser->next = gw_token_at(parser->text, parser->size, 0);
    advance_token(parser);
    if (parser->token.kind == GW_TOKEN_END)
        return gw_parser_fail(parser, 0, "the formula is empty");
    while (parser->token.kind != GW_TOKEN_END)
        if (!read_statement(parser)) return false;
    return gw_parser_replace(parser, 0, gw_parser_node(parser, 0), parser->operands[0].at);
}

static void release_parser(gw_parser *parser) {
    gw_text_free(&parser->word);
    gw_release(&parser->allocator, parser->operands);
    gw_release(&parser->allocator, parser->numbers);
    gw_release(&parser->allocator, parser->open);
    gw_release(&parser->allocator, parser->nodes);
}

gw_node gw_parse(gw_graph *graph, const char *text, const gw_parse_options *options) {
    /* An earlier error stays, and would hide those of this formula's ops. */
    if (!graph || !text || gw_error(graph))
        return gw_fail(graph, GW_ERROR_ARGUMENT, "parse: the text is NULL");
    gw_parser parser = {.graph = graph,
                        .allocator = gw_graph_options_of(graph).allocator,
                        .options = options ? *options : (gw_parse_options){0},
                        .text = text,
                        .size = strlen(text)};
    parser.word.allocator = &parser.allocator;
    const gw_position start = gw_mark(graph);
    gw_node result;
    if (read_formula(&parser)) {
        result = parser.operands[0].node;
    } else {
        gw_error_clear(graph);
        gw_rewind(start);
        result = gw_parser_report(&parser);
    }
    release_parser(&parser);
    return result;
}
