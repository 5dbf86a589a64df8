/* The operand stack, and lists. */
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

bool gw_parser_token_is(const gw_parser *parser, gw_token token, const char *spelling) {
    return token.end - token.begin == strlen(spelling) &&
           memcmp(parser->text + token.begin, spelling, token.end - token.begin) == 0;
}

static bool push_parsed(gw_parser *parser, gw_node node, size_t rank, size_t first, size_t at) {
    if (!GW_RESERVE(&parser->allocator, parser->operands, parser->operand_capacity,
                    parser->operand_count + 1))
        return gw_parser_no_memory(parser);
    /* Field by field: clearing and copying the whole struct would take a tenth of a parse. */
    gw_parsed *operand = &parser->operands[parser->operand_count++];
    operand->node = node, operand->shape = (gw_shape){rank, {0}};
    operand->first = first, operand->at = at;
    operand->role = (gw_notation_role){0};
    operand->omitted = operand->before_colon = false;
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

bool gw_parser_replace_as(gw_parser *parser, size_t base, gw_node node, size_t at,
                          gw_notation_role role) {
    if (!gw_parser_replace(parser, base, node, at)) return false;
    parser->operands[base].role = role;
    return true;
}

static gw_node node_of_parsed(const gw_parser *parser, const gw_parsed *parsed) {
    if (parsed->node.graph) return parsed->node;
    const double *numbers = parser->numbers ? parser->numbers + parsed->first : NULL;
    if (parsed->shape.rank == 0 && numbers) return gw_number(parser->graph, *numbers);
    return gw_const_tensor(parser->graph, NULL, parsed->shape, numbers);
}

void gw_parser_give_size(gw_parser *parser, size_t operand, size_t size) {
    gw_parsed *parsed = &parser->operands[operand];
    const gw_unsized kind = parsed->role.unsized;
    if (kind == GW_SIZED) return;
    if (!size) size = parser->reading->usual_size ? parser->reading->usual_size : parser->last_size;
    parsed->role.unsized = GW_SIZED;
    if (kind != GW_ANY_IDENTITY) {
        parsed->node = gw_broadcast(node_of_parsed(parser, parsed),
                                    (gw_shape){kind == GW_ANY_ONES ? 1 : 2, {size, size}});
        return;
    }
    const gw_node identity = gw_identity(parser->graph, size);
    const bool bare = !parsed->node.graph && parser->numbers[parsed->first] == 1;
    parsed->node = bare ? identity : gw_mul(node_of_parsed(parser, parsed), identity);
}

gw_node gw_parser_node(gw_parser *parser, size_t operand) {
    if (parser->operands[operand].role.unsized) gw_parser_give_size(parser, operand, 0);
    return node_of_parsed(parser, &parser->operands[operand]);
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
    if (parsed->node.graph || parsed->shape.rank || parsed->role.unsized) return false;
    *number = parser->numbers[parsed->first];
    return true;
}

bool gw_parser_count(gw_parser *parser, double number, size_t at, size_t *count) {
    if (!(number >= 0 && number <= UINT32_MAX) || number != floor(number))
        return gw_parser_fail(parser, at, "expected a whole number from 0 to %u", UINT32_MAX);
    *count = (size_t)number;
    return true;
}

gw_shape gw_parser_own_shape(const gw_parser *parser, size_t operand) {
    const gw_parsed *parsed = &parser->operands[operand];
    gw_shape shape = parsed->node.graph ? gw_shape_of(parsed->node) : parsed->shape;
    const size_t indexed = gw_smaller(strlen(parsed->role.indices.letters), shape.rank);
    shape.rank -= indexed;
    memmove(shape.dims, shape.dims + indexed, shape.rank * sizeof(size_t));
    return shape;
}

void gw_parser_note(gw_parser *parser, gw_phrase_kind kind, size_t begin, size_t end) {
    gw_reading *reading = parser->reading;
    if (reading->n_phrases < reading->phrase_capacity)
        reading->phrases[reading->n_phrases++] = (gw_phrase){kind, begin, end, end};
}

bool gw_parser_list(gw_parser *parser, gw_open_item list) {
    const size_t count = parser->operand_count - list.base, at = list.token.begin;
    if (count == 0) /* the shape of a scalar */
        return push_parsed(parser, (gw_node){0}, 1, parser->number_count, at);
    const gw_shape entry = gw_parser_own_shape(parser, list.base);
    if (entry.rank == GW_MAX_RANK)
        return gw_parser_fail(parser, at, "a list has %d axes at most", GW_MAX_RANK);
    bool literal = true;
    for (size_t i = list.base; i < parser->operand_count; i++) {
        const gw_shape shape = gw_parser_own_shape(parser, i);
        if (shape.rank != entry.rank ||
            memcmp(shape.dims, entry.dims, entry.rank * sizeof(size_t)) != 0)
            return gw_parser_fail(parser, parser->operands[i].at,
                                  "this entry differs in length from the first of its list");
        if (*parser->operands[i].role.indices.letters)
            return gw_parser_fail(parser, parser->operands[i].at,
                                  "a list cannot hold a subscript such as i");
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
    whole->role = (gw_notation_role){0};
    parser->operand_count = list.base + 1;
    return true;
}
