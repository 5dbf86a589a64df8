/* What the names in a formula mean. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formula/parser.h"

/* A node of the same name comes first. */
static const struct {
    const char *name;
    double value;
} formula_constants[] = {
    {"pi", M_PI}, {"π", M_PI}, {"e", M_E}, {"Inf", INFINITY}, {"Infinity", INFINITY}, {"NaN", NAN},
};

/* As in "sin x" and "sin²(x)". */
static bool argument_follows(const gw_parser *parser) {
    const gw_token next = parser->next;
    if (next.starts_line) return false;
    if (next.kind == GW_TOKEN_SUPERSCRIPT)
        return gw_token_at(parser->text, parser->size, next.end).kind == GW_TOKEN_OPEN;
    return next.kind == GW_TOKEN_NAME || next.kind == GW_TOKEN_NUMBER;
}

static bool push_unknown_name(gw_parser *parser, const char *name) {
    const size_t at = parser->token.begin;
    for (size_t i = 0; i < GW_LENGTH(formula_constants); i++)
        if (strcmp(name, formula_constants[i].name) == 0)
            return gw_parser_push_number(parser, formula_constants[i].value, at);
    if (gw_parser_find_function(parser, name) && argument_follows(parser))
        return gw_parser_fail(parser, at, "%s is a function: write %s(...)", name, name);
    if (!parser->options.make_variables) return gw_parser_fail(parser, at, "%s has no value", name);
    const gw_node variable = gw_var(parser->graph, name, 0);
    return gw_parser_replace(parser, parser->operand_count, variable, at);
}

bool gw_parser_push_name(gw_parser *parser) {
    const char *name = gw_parser_word(parser, parser->token);
    if (!name) return false;
    const gw_node node = gw_find(parser->graph, name);
    if (!node.graph) return push_unknown_name(parser, name);
    return gw_parser_replace(parser, parser->operand_count, node, parser->token.begin);
}

/* Names the statement's value. It gets a node of its own, so that it has its own gradient. */
bool gw_parser_define(gw_parser *parser, gw_token name, size_t older_nodes) {
    const char *word = gw_parser_word(parser, name);
    if (!word) return false;
    double number;
    gw_node node = gw_parser_is_number(parser, 0, &number) ? gw_const(parser->graph, number)
                                                           : gw_parser_node(parser, 0);
    if (!gw_parser_built(parser, name.begin)) return false;
    if (node.index < older_nodes || gw_name_of(node)) node = gw_scale(node, 1);
    return gw_parser_replace(parser, 0, gw_name(node, word), name.begin) &&
           (gw_name_of(node) ||
            gw_parser_fail(parser, name.begin, "nodes cannot be named inside a derivative rule"));
}
