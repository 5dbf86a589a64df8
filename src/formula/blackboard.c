/* The grammar that handwriting leaves to the eye: factors side by side, ^T, bars, and square
 * brackets that only group. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formula/parser.h"

static bool is_infix_of(const gw_open_item *item, gw_token_kind kind) {
    return item && item->kind == GW_OPEN_INFIX && item->token.kind == kind;
}

static size_t start_of_right_side(const gw_parser *parser, const gw_open_item *item) {
    return gw_token_after(parser, item->token).begin;
}

/* e^2x and e^-wx. In x^2y the exponent plainly ends. */
static bool exponent_may_go_on(gw_parser *parser) {
    const gw_open_item *power = gw_innermost(parser);
    if (power && power->kind == GW_OPEN_PREFIX && power > parser->open) power--;
    double base;
    if (!is_infix_of(power, GW_TOKEN_POWER) ||
        !gw_parser_is_number(parser, power->base - 1, &base) || base != M_E ||
        parser->token.kind != GW_TOKEN_NAME || parser->token.after_space ||
        parser->previous.kind == GW_TOKEN_CLOSE ||
        gw_parser_is_function_word(parser, parser->token))
        return false;
    return !gw_parser_two_readings(parser, parser->operands[power->base - 1].at,
                                   start_of_right_side(parser, power));
}

/* sin 2x takes in the x, and sin x cos x does not take in the cosine. */
static bool end_applications(gw_parser *parser) {
    while (gw_innermost_is(parser, GW_OPEN_APPLICATION)) {
        const bool is_name = parser->token.kind == GW_TOKEN_NAME &&
                             !gw_parser_is_function_word(parser, parser->token);
        const bool closed = parser->previous.kind == GW_TOKEN_CLOSE ||
                            parser->previous.kind == GW_TOKEN_CLOSE_SQUARE ||
                            gw_is_bar(parser->previous.kind);
        if (is_name && !closed) {
            if (!parser->token.after_space) return true;
            const gw_open_item *call = gw_innermost(parser);
            return gw_parser_two_readings(parser, call->token.begin, gw_top_operand(parser)->at);
        }
        if (!gw_parser_reduce_one(parser) || !gw_parser_reduce(parser, GW_BINDS_SIDE_BY_SIDE))
            return false;
    }
    return true;
}

/* 1/2x has two readings. In 1/2 x, 1/n∑x and 1/2‖x‖ the fraction stands apart. */
static bool end_fraction(gw_parser *parser) {
    const gw_open_item *slash = gw_innermost(parser);
    if (!is_infix_of(slash, GW_TOKEN_DIVIDE)) return true;
    const gw_parsed *numerator = &parser->operands[slash->base - 1];
    const bool tight =
        !slash->token.after_space && !gw_token_after(parser, slash->token).after_space;
    const char *next = parser->text + parser->token.begin;
    const bool apart = parser->token.after_space || parser->token.kind == GW_TOKEN_DOUBLE_BAR ||
                       strncmp(next, "∑", 3) == 0 || strncmp(next, "Σ", 2) == 0 ||
                       strncmp(next, "sum", 3) == 0;
    const bool bracketed = parser->previous.kind == GW_TOKEN_CLOSE;
    if (apart && ((tight && !numerator->role.is_compound) || bracketed))
        return gw_parser_reduce_one(parser);
    return gw_parser_two_readings(parser, numerator->at, start_of_right_side(parser, slash));
}

bool gw_parser_side_by_side(gw_parser *parser) {
    const gw_token token = parser->token;
    if (parser->next.kind == GW_TOKEN_ASSIGN && !parser->open_brackets)
        return gw_parser_fail(parser, token.begin, "a ; is missing before this statement");
    if (token.kind == GW_TOKEN_NUMBER && parser->previous.kind == GW_TOKEN_NUMBER &&
        !is_infix_of(gw_innermost(parser), GW_TOKEN_POWER))
        return gw_parser_fail(parser, token.begin, "%s is missing",
                              parser->open_brackets ? "a comma or an operator" : "an operator");
    return !exponent_may_go_on(parser) && gw_parser_reduce(parser, GW_BINDS_SIDE_BY_SIDE) &&
           end_applications(parser) && end_fraction(parser) &&
           gw_parser_open(
               parser, GW_OPEN_INFIX,
               (gw_token){GW_TOKEN_SIDE_BY_SIDE, .begin = token.begin, .end = token.begin});
}

/* T is an exponent after a scalar, or where it is known as a scalar, unless a factor follows. */
static bool t_transposes(gw_parser *parser, gw_token after, bool negative) {
    const size_t top = parser->operand_count - 1;
    const gw_node t = gw_find(parser->graph, "T");
    const bool before_factor = (gw_begins_operand(after.kind) && !after.starts_line) ||
                               after.kind == GW_TOKEN_MATMUL || after.kind == GW_TOKEN_DOT;
    const bool is_scalar = t.graph && gw_shape_of(t).rank == 0;
    double number = 0;
    if (gw_parser_is_number(parser, top, &number))
        return !negative && !t.graph && (number == 1 || number == 11);
    if (gw_parser_own_shape(parser, top).rank || parser->operands[top].role.unsized)
        return !is_scalar || before_factor || gw_parser_chooses(parser, GW_READ_OTHER_T);
    if (t.graph || negative) return false;
    return before_factor || !parser->reading->options.make_variables ||
           gw_parser_chooses(parser, GW_READ_OTHER_T);
}

bool gw_parser_raised_t(gw_parser *parser, bool *found) {
    const size_t at = parser->token.begin;
    gw_token t = parser->next;
    const bool grouped = t.kind == GW_TOKEN_OPEN;
    if (grouped) t = gw_token_after(parser, t);
    const bool negative = t.kind == GW_TOKEN_MINUS;
    if (negative) t = gw_token_after(parser, t);
    const bool is_letter = t.kind == GW_TOKEN_NAME && parser->text[t.begin] == 'T';
    *found = false;
    if (!is_letter && t.kind != GW_TOKEN_TRANSPOSE) return true;
    if (is_letter && t.end > t.begin + 1) { /* w^Tx, but not x^Temp */
        const char *word = gw_parser_word(parser, t);
        if (!word) return false;
        if (gw_find(parser->graph, word).graph ||
            (!gw_parser_own_shape(parser, parser->operand_count - 1).rank && strlen(word) > 2))
            return true;
        t.end = t.begin + 1;
    }
    const gw_token last = grouped ? gw_token_after(parser, t) : t;
    if ((grouped && last.kind != GW_TOKEN_CLOSE) ||
        (is_letter && !t_transposes(parser, gw_token_after(parser, last), negative)))
        return true;
    *found = true;
    gw_parser_end_token(parser, last.end);
    parser->token.kind = GW_TOKEN_TRANSPOSE;
    if (negative && !(gw_parser_push_number(parser, -1, at) &&
                      gw_parser_infix(parser, (gw_token){.kind = GW_TOKEN_POWER, .begin = at})))
        return false;
    return gw_parser_transpose(parser, at);
}

/* The 1 of ‖x‖₁ or ‖x‖_1, which may stand after a square. The F and the 2 give 2. */
static int take_norm_order(gw_parser *parser) {
    static const char *const orders[] = {"_1", "₁", "_2", "₂", "_F"};
    gw_token token = parser->next;
    if (token.kind == GW_TOKEN_POWER) {
        token = gw_token_after(parser, token);
        if (token.kind == GW_TOKEN_OPEN)
            token = gw_token_after(parser, gw_token_after(parser, token));
    }
    if (token.begin != parser->next.begin || token.kind == GW_TOKEN_SUPERSCRIPT)
        token = gw_token_after(parser, token);
    for (size_t i = 0; i < GW_LENGTH(orders) && !token.after_space; i++) {
        if (!gw_parser_token_is(parser, token, orders[i])) continue;
        if (token.begin == parser->next.begin)
            parser->next = gw_token_after(parser, token);
        else
            parser->skipped_at = token.begin;
        return i < 2 ? 1 : 2;
    }
    return 0;
}

/* |X| of a square matrix is its determinant, unless it is being summed. */
static bool bars_mean_determinant(gw_parser *parser) {
    const gw_open_item *outer = gw_innermost(parser);
    const bool summed = outer && outer->function &&
                        (outer->function == gw_parser_find_function(parser, "sum") ||
                         outer->function == gw_parser_find_function(parser, "mean"));
    return summed == gw_parser_chooses(parser, GW_READ_OTHER_BARS);
}

static bool build_bars(gw_parser *parser, gw_open_item bars) {
    const gw_shape own = gw_parser_own_shape(parser, bars.base);
    const gw_node x = gw_parser_node(parser, bars.base);
    const gw_notation_role role = {.indices = parser->operands[bars.base].role.indices};
    const int order = take_norm_order(parser);
    const size_t at = bars.token.begin;
    if (bars.token.kind == GW_TOKEN_BAR && own.rank == 2 && own.dims[0] == own.dims[1] && !order &&
        bars_mean_determinant(parser))
        return gw_parser_replace_as(parser, bars.base, gw_det(x), at, role);
    const bool is_norm = bars.token.kind == GW_TOKEN_DOUBLE_BAR || order ||
                         (own.rank == 1 && gw_parser_chooses(parser, GW_READ_OTHER_BARS));
    if (!is_norm || own.rank == 0)
        return gw_parser_replace_as(
            parser, bars.base, gw_abs(x), at,
            (gw_notation_role){.indices = role.indices,
                               .is_row = parser->operands[bars.base].role.is_row});
    if (!*role.indices.letters)
        return gw_parser_replace(parser, bars.base, order == 1 ? gw_sum(gw_abs(x)) : gw_norm(x),
                                 at);
    gw_node total = order == 1 ? gw_abs(x) : gw_square(x);
    for (size_t axis = 0; axis < own.rank; axis++) total = gw_sum_axis(total, -1);
    return gw_parser_replace_as(parser, bars.base, order == 1 ? total : gw_sqrt(total), at, role);
}

bool gw_parser_close_bars(gw_parser *parser, bool *closed) {
    const gw_open_item *open = gw_innermost(parser);
    while (open && open->kind < GW_OPEN_GROUP) open = open > parser->open ? open - 1 : NULL;
    *closed = false;
    if (!open || open->kind != GW_OPEN_BARS) return true;
    /* Two plain bars may be two brackets, as in |x − |y|| and ||x| − 1|. */
    if (open->token.kind == GW_TOKEN_BAR && gw_parser_token_is(parser, parser->token, "||")) {
        gw_parser_end_token(parser, parser->token.begin + 1);
        parser->token.kind = GW_TOKEN_BAR;
    }
    const bool halves =
        parser->token.kind == GW_TOKEN_BAR && gw_parser_token_is(parser, open->token, "||");
    if (open->token.kind != parser->token.kind && !halves) return true;
    if (!gw_parser_reduce(parser, GW_BINDS_COMPARISON)) return false;
    gw_open_item *bars = gw_innermost(parser);
    bars->token.kind = parser->token.kind;
    if (halves)
        bars->token.end--;
    else
        parser->open_count--, parser->open_brackets--;
    *closed = true;
    return build_bars(parser, *bars);
}

bool gw_parser_square_bracket(gw_parser *parser) {
    const gw_token first = parser->next, second = gw_token_after(parser, first);
    const bool plainly_entry =
        first.kind == GW_TOKEN_COLON || second.kind == GW_TOKEN_COLON ||
        second.kind == GW_TOKEN_COMMA ||
        (first.kind == GW_TOKEN_NUMBER && second.kind == GW_TOKEN_CLOSE_SQUARE);
    const bool attached = !parser->token.after_space &&
                          parser->previous.kind != GW_TOKEN_TRANSPOSE &&
                          gw_parser_own_shape(parser, parser->operand_count - 1).rank > 0;
    if (plainly_entry || attached) return gw_parser_open(parser, GW_OPEN_INDEX, parser->token);
    return gw_parser_side_by_side(parser) && gw_parser_open(parser, GW_OPEN_LIST, parser->token);
}

bool gw_parser_is_grouping(const gw_parser *parser, gw_open_item list) {
    if (parser->operand_count != list.base + 1 || parser->previous.kind == GW_TOKEN_COMMA)
        return false;
    const gw_open_item *outer = gw_innermost(parser);
    const gw_notation_role role = parser->operands[list.base].role;
    if (*role.indices.letters || is_infix_of(outer, GW_TOKEN_SIDE_BY_SIDE) ||
        (outer && (outer->kind == GW_OPEN_APPLICATION || outer->kind == GW_OPEN_SERIES)))
        return true;
    const bool is_argument =
        outer && outer->kind >= GW_OPEN_CALL && outer->kind != GW_OPEN_BARS &&
        (parser->next.kind == GW_TOKEN_COMMA || parser->next.kind == GW_TOKEN_CLOSE ||
         parser->next.kind == GW_TOKEN_CLOSE_SQUARE);
    return role.is_compound && !is_argument && !is_infix_of(outer, GW_TOKEN_MATMUL) &&
           parser->next.kind != GW_TOKEN_MATMUL &&
           !(parser->next.kind == GW_TOKEN_OPEN_SQUARE &&
             gw_token_after(parser, gw_token_after(parser, parser->next)).kind ==
                 GW_TOKEN_CLOSE_SQUARE);
}
