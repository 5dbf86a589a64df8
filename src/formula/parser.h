/* The parser's state. It keeps its own two stacks, of operands and of what is still open, so no
 * formula makes it recurse. Functions that return bool give false after recording an error. */
#ifndef GW_FORMULA_PARSER_H
#define GW_FORMULA_PARSER_H

#include <gradweave.h>

#include "formula/lexer.h"

/* A node, or a literal that is not one yet: it may become an op's constant, an axis, a shape or
 * a row of a larger literal. The literals' numbers lie side by side, in stack order. */
typedef struct {
    gw_node node;    /* its graph is NULL in a literal */
    gw_shape shape;  /* of a literal */
    size_t first;    /* how many numbers belong to the operands below */
    size_t at;       /* where its text begins */
    bool contracted; /* it is u·v of two vectors, outside parentheses */
    bool omitted;    /* it is a part of a slice that was left out */
    bool before_colon;
} gw_parsed;

typedef enum {
    GW_OPEN_INFIX,
    GW_OPEN_PREFIX,
    GW_OPEN_GROUP, /* this and the rest wait for a closing bracket */
    GW_OPEN_CALL,
    GW_OPEN_LIST,
    GW_OPEN_INDEX
} gw_open_kind;

typedef struct {
    gw_open_kind kind;
    gw_token token;  /* the operator, the bracket, or the function's name */
    size_t base;     /* the operands from here up are inside the brackets */
    size_t function; /* of a call */
    size_t nesting;
} gw_open_item;

typedef struct {
    gw_graph *graph;
    gw_allocator allocator;
    gw_parse_options options;
    gw_failure failure;
    size_t error_at;

    const char *text;
    size_t size;
    gw_token previous, token, next;
    gw_text word;

    gw_parsed *operands;
    size_t operand_count, operand_capacity;
    double *numbers;
    size_t number_count, number_capacity;
    gw_open_item *open;
    size_t open_count, open_capacity, open_brackets;
    gw_node *nodes; /* the arguments of one call */
    size_t node_capacity;
} gw_parser;

/* errors.c */
bool gw_parser_fail(gw_parser *parser, size_t at, const char *format, ...) GW_PRINTF(3, 4);
bool gw_parser_no_memory(gw_parser *parser);
bool gw_parser_built(gw_parser *parser, size_t at);           /* takes over an error of the graph */
bool gw_parser_expected(gw_parser *parser, const char *what); /* in place of the current token */
bool gw_parser_missing_times(gw_parser *parser, const char *cause, gw_token left, gw_token right);
gw_node
gw_parser_report(const gw_parser *parser); /* puts the error, with its place, on the graph */

/* operands.c. Each builder replaces its operands, on top of the stack, with its result. */
const char *gw_parser_word(gw_parser *parser, gw_token token); /* NULL when out of memory */
bool gw_parser_push_number(gw_parser *parser, double number, size_t at);
bool gw_parser_replace(gw_parser *parser, size_t base, gw_node node, size_t at);
gw_node gw_parser_node(gw_parser *parser, size_t operand);
const gw_node *gw_parser_nodes(gw_parser *parser, size_t base, size_t count); /* or NULL */
bool gw_parser_is_number(const gw_parser *parser, size_t operand, double *number);
bool gw_parser_count(gw_parser *parser, double number, size_t at, size_t *count);
bool gw_parser_prefix(gw_parser *parser, gw_token sign);
bool gw_parser_infix(gw_parser *parser, gw_token sign);
bool gw_parser_list(gw_parser *parser, gw_open_item list);

/* index.c */
bool gw_parser_index(gw_parser *parser, gw_open_item index);

/* scope.c */
bool gw_parser_push_name(gw_parser *parser);
bool gw_parser_define(gw_parser *parser, gw_token name, size_t older_nodes);

/* functions.c */
size_t gw_parser_find_function(const gw_parser *parser, const char *name); /* or 0 */
bool gw_parser_callee(gw_parser *parser, size_t *function); /* that the current token names */
bool gw_parser_call(gw_parser *parser, gw_open_item call);

#endif
