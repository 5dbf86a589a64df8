/* The operand stack, and the nodes for operators and lists. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formula/parser.h"

const char *gw_parser_word(gw_parser *parser, gw_token token) {
    gw_token_spell(parser->text, token, &parser->word);
    if (!parser->word.failed) return parser->word.bytes;
    gw_parser_no_memory(parser);
    return NULL;
}

static bool push_parsed(gw_parser *parser, gw_node node, size_t rank, size_t first, size_t at) {
    if (!GW_RESERVE(&parser->allocator, parser->operands, parser->operand_capacity,
                    parser->operand_count + 1))
        return gw_parser_no_memory(parser);
    /* Field by field: clearing and copying the whole struct would take a tenth of a parse. */
    gw_parsed *operand = &parser->operands[parser->operand_count++];
    operand->node = node, operand->shape = (gw_shape){rank, {0}};
    operand->first = first, operand->at = at;
    operand->contracted = operand->omitted = operand->before_colon = false;
    return true;
}

bool gw_parser_push_number(gw_parser *parser, double number, size_t at) {
    const size_t first = parser->number_count;
    if (!GW_RESERVE(&parser->allocator, parser->numbers, parser->number_capacity, first + 1))
        return gw_parser_no_memory(parser);
    parser->numbers[parser->number_count++] = number;
    return push_parsed(parser, (gw_node){0}, 0, first, at);
}

bool gw_parser_replace(gw_parser *parser, size_t base, gw_node node, size_t at) {
    if (!gw_parser_built(parser, at)) return false;
    if (base < parser->operand_count) {
        parser->number_count = parser->operands[base].first;
        at = gw_smaller(at, parser->operands[base].at);
    }
    parser->operand_count = base;
    return push_parsed(parser, node, 0, parser->number_count, at);
}

gw_node gw_parser_node(gw_parser *parser, size_t operand) {
    const gw_parsed *parsed = &parser->operands[operand];
    if (parsed->node.graph) return parsed->node;
    const double *numbers = parser->numbers ? parser->numbers + parsed->first : NULL;
    if (parsed->shape.rank == 0 && numbers) return gw_number(parser->graph, *numbers);
    return gw_const_tensor(parser->graph, NULL, parsed->shape, numbers);
}

const gw_node *gw_parser_nodes(gw_parser *parser, size_t base, size_t count) {
    if (!GW_RESERVE(&parser->allocator, parser->nodes, parser->node_capacity, count + 1)) {
        gw_parser_no_memory(parser);
        return NULL;
    }
    for (size_t k = 0; k < count; k++) parser->nodes[k] = gw_parser_node(parser, base + k);
    return parser->nodes;
}

bool gw_parser_is_number(const gw_parser *parser, size_t operand, double *number) {
    const gw_parsed *parsed = &parser->operands[operand];
    if (parsed->node.graph || parsed->shape.rank) return false;
    *number = parser->numbers[parsed->first];
    return true;
}

bool gw_parser_count(gw_parser *parser, double number, size_t at, size_t *count) {
    if (!(number >= 0 && number <= UINT32_MAX) || number != floor(number))
        return gw_parser_fail(parser, at, "expected a whole number from 0 to %u", UINT32_MAX);
    *count = (size_t)number;
    return true;
}

static gw_shape shape_of_parsed(const gw_parser *parser, size_t operand) {
    const gw_parsed *parsed = &parser->operands[operand];
    return parsed->node.graph ? gw_shape_of(parsed->node) : parsed->shape;
}

bool gw_parser_prefix(gw_parser *parser, gw_token sign) {
    const size_t top = parser->operand_count - 1;
    double number;
    if (sign.kind == GW_TOKEN_PLUS) return true;
    if (sign.kind == GW_TOKEN_MINUS && gw_parser_is_number(parser, top, &number)) {
        parser->numbers[parser->operands[top].first] = -number;
        parser->operands[top].at = sign.begin;
        return true;
    }
    const gw_node x = gw_parser_node(parser, top);
    return gw_parser_replace(parser, top, sign.kind == GW_TOKEN_ROOT ? gw_sqrt(x) : gw_neg(x),
                             sign.begin);
}

/* A number beside an operator becomes the op's constant, which keeps derivatives short. */
static gw_node build_infix(gw_parser *parser, gw_token_kind kind, size_t left) {
    static gw_node (*const builders[])(gw_node, gw_node) = {
        [GW_TOKEN_LESS] = gw_less,       [GW_TOKEN_LESS_EQUAL] = gw_less_equal,
        [GW_TOKEN_GREATER] = gw_greater, [GW_TOKEN_GREATER_EQUAL] = gw_greater_equal,
        [GW_TOKEN_EQUAL] = gw_equal,     [GW_TOKEN_NOT_EQUAL] = gw_not_equal,
        [GW_TOKEN_PLUS] = gw_add,        [GW_TOKEN_MINUS] = gw_sub,
        [GW_TOKEN_TIMES] = gw_mul,       [GW_TOKEN_DIVIDE] = gw_div,
        [GW_TOKEN_MATMUL] = gw_matmul,   [GW_TOKEN_POWER] = gw_pow,
        [GW_TOKEN_DOT] = gw_dot,
    };
    double c;
    if (gw_parser_is_number(parser, left, &c)) {
        if (kind == GW_TOKEN_PLUS) return gw_shift(gw_parser_node(parser, left + 1), c);
        if (kind == GW_TOKEN_TIMES) return gw_scale(gw_parser_node(parser, left + 1), c);
        if (kind == GW_TOKEN_POWER && c == M_E) return gw_exp(gw_parser_node(parser, left + 1));
    }
    const gw_node a = gw_parser_node(parser, left);
    if (gw_parser_is_number(parser, left + 1, &c)) {
        if (kind == GW_TOKEN_PLUS) return gw_shift(a, c);
        if (kind == GW_TOKEN_MINUS) return gw_shift(a, -c);
        if (kind == GW_TOKEN_TIMES) return gw_scale(a, c);
        if (kind == GW_TOKEN_POWER) return c == 2 ? gw_square(a) : gw_power(a, c);
    }
    return builders[kind](a, gw_parser_node(parser, left + 1));
}

bool gw_parser_infix(gw_parser *parser, gw_token sign) {
    const size_t left = parser->operand_count - 2;
    gw_token_kind kind = sign.kind;
    if (kind == GW_TOKEN_DOT) {
        /* As on paper: the dot product of vectors, the product of matrices, or else times. */
        const size_t a = shape_of_parsed(parser, left).rank,
                     b = shape_of_parsed(parser, left + 1).rank;
        if (b && parser->operands[left].contracted)
            return gw_parser_fail(parser, sign.begin,
                                  "· between three vectors is ambiguous; write * to multiply "
                                  "element by element, or dot(a, b)");
        if (a == 0 || b == 0) kind = GW_TOKEN_TIMES;
        if (a && b && a + b > 2) kind = GW_TOKEN_MATMUL;
    }
    if (!gw_parser_replace(parser, left, build_infix(parser, kind, left), sign.begin)) return false;
    parser->operands[left].contracted = kind == GW_TOKEN_DOT;
    return true;
}

bool gw_parser_list(gw_parser *parser, gw_open_item list) {
    const size_t count = parser->operand_count - list.base, at = list.token.begin;
    if (count == 0) /* the shape of a scalar */
        return push_parsed(parser, (gw_node){0}, 1, parser->number_count, at);
    const gw_shape entry = shape_of_parsed(parser, list.base);
    if (entry.rank == GW_MAX_RANK)
        return gw_parser_fail(parser, at, "a list has %d axes at most", GW_MAX_RANK);
    bool literal = true;
    for (size_t i = list.base; i < parser->operand_count; i++) {
        const gw_shape shape = shape_of_parsed(parser, i);
        if (shape.rank != entry.rank ||
            memcmp(shape.dims, entry.dims, entry.rank * sizeof(size_t)) != 0)
            return gw_parser_fail(parser, parser->operands[i].at,
                                  "this entry differs in length from the first of its list");
        literal &= !parser->operands[i].node.graph;
    }
    if (!literal) {
        const gw_node *parts = gw_parser_nodes(parser, list.base, count);
        return parts && gw_parser_replace(parser, list.base, gw_stack(count, parts), at);
    }
    gw_parsed *whole = &parser->operands[list.base];
    whole->shape = (gw_shape){entry.rank + 1, {count}};
    memcpy(whole->shape.dims + 1, entry.dims, entry.rank * sizeof(size_t));
    whole->at = at;
    parser->operand_count = list.base + 1;
    return true;
}
