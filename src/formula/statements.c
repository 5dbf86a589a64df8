/* A formula is its statements. This reads them all, or leaves the graph as it was. */
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "formula/parser.h"

/* The = after "name" or "f(x, y)", if the statement begins so. */
static gw_token assignment_sign(const gw_parser *parser) {
    gw_token token = parser->next;
    if (parser->token.kind != GW_TOKEN_NAME) return parser->token;
    if (token.kind != GW_TOKEN_OPEN) return token;
    do token = gw_token_after(parser, token);
    while (token.kind == GW_TOKEN_NAME || token.kind == GW_TOKEN_COMMA ||
           token.kind == GW_TOKEN_SEMICOLON);
    return token.kind == GW_TOKEN_CLOSE ? gw_token_after(parser, token) : parser->next;
}

static bool read_statement(gw_parser *parser) {
    const gw_token first = parser->token, sign = assignment_sign(parser);
    const bool has_head = first.kind == GW_TOKEN_NAME && sign.kind == GW_TOKEN_ASSIGN;
    /* σ(z) = 1/(1 + e^-z) leaves σ the function that it is. */
    const bool named = has_head && (sign.begin == parser->next.begin ||
                                    !gw_parser_is_function_word(parser, first));
    const size_t older_nodes = gw_node_count(parser->graph);
    parser->operand_count = parser->number_count = 0;
    if (has_head) {
        parser->next = sign;
        gw_parser_advance(parser);
        gw_parser_advance(parser);
    }
    const size_t begin = parser->token.begin;
    if (!gw_parser_expression(parser, has_head)) return false;
    gw_parser_note(parser, GW_PHRASE_TERM, begin, parser->previous.end);
    gw_parser_note(parser, GW_PHRASE_FACTOR, begin, parser->previous.end);
    while (parser->token.kind == GW_TOKEN_SEMICOLON || parser->token.kind == GW_TOKEN_COMMA)
        gw_parser_advance(parser);
    if (named) return gw_parser_define(parser, first, older_nodes);
    if (!has_head && parser->token.kind != GW_TOKEN_END &&
        parser->previous.kind != GW_TOKEN_SEMICOLON)
        return gw_parser_fail(
            parser, parser->token.begin,
            "the line before defines no name and does not end in ; so an operator may be missing");
    return true;
}

static bool read_statements(gw_parser *parser) {
    parser->size = strlen(parser->text);
    const size_t valid = gw_utf8_valid_length(parser->text, parser->size);
    if (valid < parser->size)
        return gw_parser_fail(parser, valid, "this is not UTF-8; save the formula as UTF-8");
    parser->has_star = strchr(parser->text, '*') != NULL;
    parser->has_series = gw_text_has_series(parser->text);
    parser->next = gw_token_at(parser->text, parser->size, 0);
    gw_parser_advance(parser);
    if (parser->token.kind == GW_TOKEN_END)
        return gw_parser_fail(parser, 0, "the formula is empty");
    while (parser->token.kind != GW_TOKEN_END)
        if (!read_statement(parser)) return false;
    parser->reading->is_row = parser->operands[0].role.is_row;
    parser->reading->indices = gw_parser_drop_indices(parser, parser->reading->indices.letters);
    return gw_parser_replace(parser, 0, gw_parser_node(parser, 0), parser->operands[0].at);
}

static void release_parser(gw_parser *parser) {
    gw_text_free(&parser->word);
    gw_release(&parser->allocator, parser->operands);
    gw_release(&parser->allocator, parser->numbers);
    gw_release(&parser->allocator, parser->open);
    gw_release(&parser->allocator, parser->nodes);
}

/* A size gives up its name to an input or a statement. */
static void unname_hidden_sizes(gw_graph *graph, const gw_reading *reading) {
    for (size_t i = 0; i < reading->n_sizes; i++)
        if (!gw_same(gw_find(graph, gw_name_of(reading->sizes[i])), reading->sizes[i]))
            gw_name(reading->sizes[i], NULL);
}

gw_node gw_read_formula(gw_graph *graph, const char *text, gw_reading *reading) {
    /* An earlier error stays, and would hide those of this formula's ops. */
    if (!graph || !text || gw_error(graph))
        return gw_fail(graph, GW_ERROR_ARGUMENT, "parse: the text is NULL");
    const gw_position start = gw_mark(graph);
    const size_t first_node = gw_node_count(graph);
    reading->n_sizes = reading->n_phrases = 0;
    if (reading->options.n_inputs && !gw_make_inputs(graph, reading))
        return gw_fail(graph, gw_rewind(start), "parse: the inputs failed");
    gw_parser parser = {.graph = graph,
                        .allocator = gw_graph_options_of(graph).allocator,
                        .reading = reading,
                        .first_node = gw_node_count(graph),
                        .last_size = 1};
    gw_plain_formula plain = {.text.allocator = parser.word.allocator = &parser.allocator};
    parser.text = gw_make_plain(&plain, text);
    gw_node result;
    if (parser.text ? read_statements(&parser) : gw_parser_no_memory(&parser)) {
        result = parser.operands[0].node;
        unname_hidden_sizes(graph, reading);
        if (reading->options.number_namesakes && !gw_number_namesakes(graph, reading, first_node))
            result = gw_fail(graph, gw_rewind(start), "parse: the names failed");
    } else {
        gw_error_clear(graph);
        gw_rewind(start);
        const bool rewritten = parser.text && parser.text != text;
        result = gw_parser_report(&parser, text,
                                  rewritten ? plain.origins[parser.error_at] : parser.error_at);
    }
    gw_plain_free(&plain);
    release_parser(&parser);
    return result;
}

/* Where the shapes do not fit, * may be MATLAB's, or the vectors may be rows. If that does not help
 * either, the error is that of the first reading. */
gw_node gw_parse(gw_graph *graph, const char *text, const gw_parse_options *options) {
    static const unsigned retries[] = {GW_READ_STAR_AS_PRODUCT, GW_READ_ROWS,
                                       GW_READ_STAR_AS_PRODUCT | GW_READ_ROWS, 0};
    gw_reading reading;
    reading.options = options ? *options : (gw_parse_options){0};
    reading.choices = reading.doubts = 0;
    reading.usual_size = reading.phrase_capacity = 0;
    reading.indices = (gw_indices){""};
    reading.inputs = NULL;
    const bool was_sound = !gw_error(graph);
    gw_node result = gw_read_formula(graph, text, &reading);
    if (!was_sound || gw_error_status(graph) != GW_ERROR_SHAPE || !reading.doubts) return result;
    for (size_t i = 0;
         i < GW_LENGTH(retries) && gw_error(graph) && gw_error_status(graph) != GW_ERROR_MEMORY;
         i++) {
        gw_error_clear(graph);
        reading.choices = retries[i];
        result = gw_read_formula(graph, text, &reading);
    }
    return result;
}
