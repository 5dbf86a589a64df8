/* What the names in a formula mean. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "formula/parser.h"
#include "formula/spelling.h"
#include "graph/handles.h"

enum { USUAL_INDEX_LENGTH = 3 };

/* A node of the same name comes first. */
static const struct {
    const char *name;
    double value;
} formula_constants[] = {
    {"pi", M_PI}, {"π", M_PI}, {"e", M_E}, {"Inf", INFINITY}, {"Infinity", INFINITY}, {"NaN", NAN},
};

static bool is_made_by_parser(const gw_parser *parser, gw_node node) {
    return node.index >= parser->first_node && gw_op_of(node) == GW_OP_VAR && gw_rank_of(node) == 0;
}

/* The node of that stem and subscript, however it is spelled. Scalars that this text has made are
 * only found as they were spelled, so w1 + w_1 has two. */
static gw_node find_respelled(const gw_parser *parser, const char *stem, const char *subscript) {
    char small[3 * GW_LONGEST_WORD] = "", name[5 * GW_LONGEST_WORD];
    for (size_t i = 0; subscript[i] >= '0' && subscript[i] <= '9'; i++)
        memcpy(small + 3 * i, (char[]){'\xE2', '\x82', (char)(0x80 + subscript[i] - '0')}, 3);
    const char *const stems[] = {stem, gw_other_greek_spelling(stem)};
    for (size_t i = 0; i < 2 && stems[i]; i++) {
        for (size_t form = 0; form < (!*subscript                              ? 1
                                      : strlen(small) == 3 * strlen(subscript) ? 3
                                                                               : 2);
             form++) {
            gw_format(name, sizeof name, "%s%s%s", stems[i], form == 1 ? "_" : "",
                      form == 2 ? small : subscript);
            const gw_node node = gw_find(parser->graph, name);
            if (node.graph && !is_made_by_parser(parser, node)) return node;
        }
    }
    return (gw_node){0};
}

/* As w_ij and x_i may be an entry of W and a row of X. */
static gw_node find_indexed(const gw_parser *parser, const char *stem, const char *digits,
                            size_t indices) {
    gw_node node = find_respelled(parser, stem, digits);
    if (!node.graph && *stem >= 'a' && *stem <= 'z' && !stem[1])
        node = find_respelled(parser, (char[]){(char)(*stem - 'a' + 'A'), '\0'}, digits);
    return node.graph && gw_rank_of(node) >= indices ? node : (gw_node){0};
}

static gw_meaning subscripted_meaning(const gw_parser *parser, const gw_name_parts *parts) {
    const bool by_letters = *parts->letters, may_make = parser->reading->options.make_variables;
    const char *subscript = by_letters ? parts->letters : parts->digits;
    const size_t count = strlen(subscript);
    gw_meaning meaning = {0};
    if (!parts->lowered || !*parts->stem || count == 0 || count > GW_MOST_INDICES ||
        strpbrk(parts->digits, "+-"))
        return meaning;
    /* Where a name can be new, W_h and w_0 are names. */
    const bool usual = count == strspn(subscript, by_letters ? "ijklmn" : "123456789");
    if (may_make && !usual && !(by_letters && parser->has_series)) return meaning;
    memcpy(meaning.subscript, subscript, count);
    meaning.node = find_indexed(parser, parts->stem, by_letters ? parts->digits : "", count);
    const bool is_delta = strcmp(parts->stem, "δ") == 0 || strcmp(parts->stem, "delta") == 0;
    if (meaning.node.graph)
        meaning.kind = GW_MEANS_NODE;
    else if (by_letters && count == 2 && is_delta && !*parts->digits && parser->graph->n_tensors)
        meaning.kind = GW_MEANS_KRONECKER;
    else if (by_letters && usual && may_make && parser->has_series &&
             !find_respelled(parser, parts->stem, parts->digits).graph)
        meaning.kind = GW_MEANS_NEW_TENSOR;
    return meaning;
}

gw_meaning gw_parser_meaning(const gw_parser *parser, const char *name) {
    gw_node node = gw_find(parser->graph, name);
    if (node.graph) return (gw_meaning){GW_MEANS_NODE, .node = node};
    gw_name_parts parts;
    const bool has_parts = gw_split_name(name, &parts);
    if (has_parts) node = find_respelled(parser, parts.stem, parts.subscript);
    if (node.graph) return (gw_meaning){GW_MEANS_NODE, .node = node};
    for (size_t i = 0; i < GW_LENGTH(formula_constants); i++)
        if (strcmp(name, formula_constants[i].name) == 0)
            return (gw_meaning){GW_MEANS_NUMBER, .number = formula_constants[i].value};
    if (!has_parts) return (gw_meaning){0};
    /* Among scalars alone, I is one of them. */
    if (strcmp(parts.stem, "I") == 0 && strlen(parts.subscript) == parts.lowered &&
        parser->graph->n_tensors)
        return (gw_meaning){.kind = GW_MEANS_IDENTITY};
    return subscripted_meaning(parser, &parts);
}

static size_t known_index_length(const gw_parser *parser, char letter, size_t otherwise) {
    const size_t length = parser->index_lengths[(size_t)letter % GW_LENGTH(parser->index_lengths)];
    return length ? length : otherwise;
}

static gw_node make_indexed_variable(const gw_parser *parser, const char *name,
                                     const char *letters) {
    gw_name_parts parts;
    gw_split_name(name, &parts);
    char whole[2 * GW_LONGEST_WORD];
    gw_format(whole, sizeof whole, "%s%s", parts.stem, parts.digits);
    gw_shape shape = {0};
    for (; *letters; letters++)
        shape.dims[shape.rank++] = known_index_length(parser, *letters, USUAL_INDEX_LENGTH);
    return gw_tensor(parser->graph, whole, shape, NULL);
}

/* A statement's value is a row if its node is the transpose of a vector, which changes nothing. */
gw_node gw_mark_as_row(gw_node vector) {
    return gw_append_operation(&(gw_operation){.op = GW_OP_TRANSPOSE}, gw_extent_of(vector), 1,
                               &vector);
}

static bool is_marked_as_row(gw_node node) { return gw_op_of(node) == GW_OP_TRANSPOSE; }

bool gw_parser_push_name(gw_parser *parser, const char *name, gw_meaning meaning) {
    const size_t at = parser->token.begin, top = parser->operand_count;
    gw_node node = meaning.node;
    if (meaning.kind == GW_MEANS_NUMBER || meaning.kind == GW_MEANS_IDENTITY) {
        const bool is_identity = meaning.kind == GW_MEANS_IDENTITY;
        if (!gw_parser_push_number(parser, is_identity ? 1 : meaning.number, at)) return false;
        parser->operands[top].role.unsized = is_identity ? GW_ANY_IDENTITY : GW_SIZED;
        return true;
    }
    if (meaning.kind == GW_MEANS_KRONECKER) {
        const size_t usual =
            parser->reading->usual_size ? parser->reading->usual_size : parser->last_size;
        node = gw_identity(
            parser->graph,
            known_index_length(parser, meaning.subscript[0],
                               known_index_length(parser, meaning.subscript[1], usual)));
    } else if (meaning.kind == GW_MEANS_NEW_TENSOR) {
        node = make_indexed_variable(parser, name, meaning.subscript);
    } else if (meaning.kind == GW_MEANS_NOTHING) {
        if (!parser->reading->options.make_variables)
            return gw_parser_fail(parser, at, "%s has no value", name);
        return gw_parser_replace(parser, top, gw_var(parser->graph, name, 0), at);
    }
    gw_parser_note(parser, GW_PHRASE_NAME, at, parser->token.end);
    if (!gw_parser_replace(parser, top, node, at)) return false;
    if (!(node.stamp & GW_STAMP_TENSOR)) return true;
    parser->last_size = gw_extent_of(node).dims[0];
    if (*meaning.subscript) return gw_parser_subscript(parser, meaning.subscript, at);
    parser->operands[top].role.is_row =
        gw_rank_of(node) == 1 &&
        is_marked_as_row(node) != ((parser->reading->choices & GW_READ_ROWS) != 0);
    return true;
}

/* Names the statement's value. It gets a node of its own, so that it has its own gradient. */
bool gw_parser_define(gw_parser *parser, gw_token name, size_t older_nodes) {
    const char *word = gw_parser_word(parser, name);
    if (!word) return false;
    gw_name_parts parts;
    char whole[2 * GW_LONGEST_WORD];
    if (*parser->operands[0].role.indices.letters) { /* z_i = ... defines z */
        const bool indexed = gw_split_name(word, &parts) && *parts.letters &&
                             strspn(parts.letters, parser->operands[0].role.indices.letters) ==
                                 strlen(parts.letters);
        gw_parser_drop_indices(parser, indexed ? parts.letters : parser->reading->indices.letters);
        if (indexed) gw_format(whole, sizeof whole, "%s%s", parts.stem, parts.digits);
        if (indexed) word = whole;
    }
    double number;
    gw_node node = gw_parser_is_number(parser, 0, &number) ? gw_const(parser->graph, number)
                                                           : gw_parser_node(parser, 0);
    if (!gw_parser_built(parser, name.begin)) return false;
    const gw_notation_role role = {.is_row = parser->operands[0].role.is_row};
    if (gw_rank_of(node) == 1 && role.is_row != ((parser->reading->choices & GW_READ_ROWS) != 0))
        node = gw_mark_as_row(node);
    else if (node.index < older_nodes || gw_name_of(node))
        node = gw_scale(node, 1);
    return gw_parser_replace_as(parser, 0, gw_name(node, word), name.begin, role) &&
           (gw_name_of(node) ||
            gw_parser_fail(parser, name.begin, "nodes cannot be named inside a derivative rule"));
}
