/* The parser's state. It keeps its own two stacks, of operands and of what is still open, so no
 * formula makes it recurse. Functions that return bool give false after recording an error. */
#ifndef GW_FORMULA_PARSER_H
#define GW_FORMULA_PARSER_H

#include <gradweave.h>

#include "formula/lexer.h"
#include "formula/reading.h"

/* I, 1 and 11ᵀ take their size from what they meet. Until then the operand is their coefficient. */
typedef enum { GW_SIZED, GW_ANY_IDENTITY, GW_ANY_ONES, GW_ANY_SQUARE_OF_ONES } gw_unsized;

/* What notation knows of an operand, and its node does not. */
typedef struct {
    uint8_t unsized;    /* a gw_unsized */
    gw_indices indices; /* of its first axes. The other axes are its own */
    bool is_row;
    bool is_compound; /* made by an operator, outside parentheses; so are the next two */
    bool is_outer;    /* u vᵀ */
    bool contracted;  /* u·v of two vectors */
} gw_notation_role;

/* A node, or a literal that is not one yet: it may become an op's constant, an axis, a shape or
 * a row of a larger literal. The literals' numbers lie side by side, in stack order. */
typedef struct {
    gw_node node;   /* its graph is NULL in a literal */
    gw_shape shape; /* of a literal */
    size_t first;   /* how many numbers belong to the operands below */
    size_t at;      /* where its text begins */
    gw_notation_role role;
    bool omitted; /* it is a part of a slice that was left out */
    bool before_colon;
} gw_parsed;

typedef enum {
    GW_OPEN_INFIX,
    GW_OPEN_PREFIX,
    GW_OPEN_APPLICATION, /* a function without brackets */
    GW_OPEN_SERIES,      /* ∑ or ∏ */
    GW_OPEN_GROUP,       /* this and the rest wait for a closing bracket */
    GW_OPEN_CALL,
    GW_OPEN_LIST,
    GW_OPEN_INDEX,
    GW_OPEN_BARS
} gw_open_kind;

typedef struct {
    gw_open_kind kind;
    gw_token token; /* the operator, the bracket, or the function's name */
    size_t base;    /* the operands from here up are inside the brackets */
    size_t nesting;
    size_t left_end; /* where the text before it ends */
    size_t function;
    size_t exponent; /* of tanh²(x), or the upper limit of a series; 0 for none */
    uint8_t primes;
    gw_indices indices;          /* of a series */
    bool names_axis, keeps_axis; /* axis=, keepdims=True */
} gw_open_item;

typedef struct {
    gw_graph *graph;
    gw_allocator allocator;
    gw_reading *reading;
    gw_failure failure;
    size_t error_at;

    const char *text;
    size_t size;
    gw_token previous, token, next;
    size_t skipped_at; /* a token that has been read ahead, or 0 */
    gw_text word;
    size_t first_node;         /* of those that this text makes */
    size_t last_size;          /* of a tensor's first axis */
    bool has_star, has_series; /* anywhere in the text */
    size_t index_lengths[64];  /* by letter, as last seen */

    gw_parsed *operands;
    size_t operand_count, operand_capacity;
    double *numbers;
    size_t number_count, number_capacity;
    gw_open_item *open;
    size_t open_count, open_capacity, open_brackets;
    gw_node *nodes; /* the arguments of one call */
    size_t node_capacity;
} gw_parser;

/* Whether the reading takes that choice, which from now on counts as open to doubt. */
static inline bool gw_parser_chooses(gw_parser *parser, gw_reading_choice choice) {
    parser->reading->doubts |= choice;
    return parser->reading->choices & choice;
}

static inline gw_token gw_token_after(const gw_parser *parser, gw_token token) {
    return gw_token_at(parser->text, parser->size, token.end);
}

static inline gw_parsed *gw_top_operand(const gw_parser *parser) {
    return &parser->operands[parser->operand_count - 1];
}

static inline gw_open_item *gw_innermost(const gw_parser *parser) {
    return parser->open_count ? &parser->open[parser->open_count - 1] : NULL;
}

static inline bool gw_innermost_is(const gw_parser *parser, gw_open_kind kind) {
    return parser->open_count && gw_innermost(parser)->kind == kind;
}

/* errors.c */
bool gw_parser_fail(gw_parser *parser, size_t at, const char *format, ...) GW_PRINTF(3, 4);
bool gw_parser_misfit(gw_parser *parser); /* makes the error just recorded one of shapes */
bool gw_parser_no_memory(gw_parser *parser);
bool gw_parser_built(gw_parser *parser, size_t at);           /* takes over an error of the graph */
bool gw_parser_expected(gw_parser *parser, const char *what); /* in place of the current token */
/* The text from `begin` up to the current token may end there, or go on inside from `inner`. */
bool gw_parser_two_readings(gw_parser *parser, size_t begin, size_t inner);
gw_node gw_parser_report(const gw_parser *parser, const char *typed, size_t at);

/* parser.c */
typedef enum {
    GW_BINDS_BRACKET,
    GW_BINDS_COMPARISON,
    GW_BINDS_SUM,
    GW_BINDS_SERIES,
    GW_BINDS_PRODUCT,
    GW_BINDS_APPLICATION,
    GW_BINDS_SIDE_BY_SIDE,
    GW_BINDS_PREFIX,
    GW_BINDS_POWER
} gw_tightness;

void gw_parser_advance(gw_parser *parser);
void gw_parser_end_token(gw_parser *parser, size_t end); /* cuts or stretches the current one */
bool gw_parser_open(gw_parser *parser, gw_open_kind kind, gw_token token);
bool gw_parser_reduce_one(gw_parser *parser);
bool gw_parser_reduce(gw_parser *parser,
                      gw_tightness least); /* the operators at least that tight */
bool gw_parser_expression(gw_parser *parser, bool named);

/* blackboard.c. Each reads from the current token. */
bool gw_parser_side_by_side(gw_parser *parser);
bool gw_parser_raised_t(gw_parser *parser, bool *found); /* ^T or ^-T */
bool gw_parser_close_bars(gw_parser *parser, bool *closed);
bool gw_parser_square_bracket(gw_parser *parser); /* after an operand */
bool gw_parser_is_grouping(const gw_parser *parser, gw_open_item list);

/* operands.c. Each builder replaces its operands, on top of the stack, with its result. */
const char *gw_parser_word(gw_parser *parser, gw_token token); /* NULL when out of memory */
bool gw_parser_token_is(const gw_parser *parser, gw_token token, const char *spelling);
bool gw_parser_push_number(gw_parser *parser, double number, size_t at);
bool gw_parser_replace(gw_parser *parser, size_t base, gw_node node, size_t at);
bool gw_parser_replace_as(gw_parser *parser, size_t base, gw_node node, size_t at,
                          gw_notation_role role);
gw_node gw_parser_node(gw_parser *parser, size_t operand);
const gw_node *gw_parser_nodes(gw_parser *parser, size_t base, size_t count); /* or NULL */
void gw_parser_give_size(gw_parser *parser, size_t operand, size_t size);     /* 0 is the usual */
gw_shape gw_parser_own_shape(const gw_parser *parser, size_t operand);
bool gw_parser_is_number(const gw_parser *parser, size_t operand, double *number);
bool gw_parser_count(gw_parser *parser, double number, size_t at, size_t *count);
void gw_parser_note(gw_parser *parser, gw_phrase_kind kind, size_t begin, size_t end);
bool gw_parser_list(gw_parser *parser, gw_open_item list);

/* operators.c */
bool gw_parser_prefix(gw_parser *parser, gw_token sign);
bool gw_parser_infix(gw_parser *parser, gw_token sign);
bool gw_parser_transpose(gw_parser *parser, size_t at);
/* Lines up the operands from `base` for an elementwise op, and gives the role of its result. */
bool gw_parser_line_up(gw_parser *parser, size_t base, gw_notation_role *role);

/* index.c */
bool gw_parser_index(gw_parser *parser, gw_open_item index);

/* subscripts.c */
bool gw_parser_subscript(gw_parser *parser, const char *subscript, size_t at); /* of the top */
/* Gives the operands from `base` the same indices, and at least `own_rank` axes of their own. */
bool gw_parser_join_indices(gw_parser *parser, size_t base, size_t own_rank, gw_indices *joint);
bool gw_parser_series(gw_parser *parser, gw_open_item series);
/* Makes the top's indices its own axes: those of `last` at the end, after the others in order. */
gw_indices gw_parser_drop_indices(gw_parser *parser, const char *last);

/* words.c. `wants_operand` says that the word was a function. */
bool gw_parser_read_word(gw_parser *parser, bool *wants_operand);
bool gw_parser_is_function_word(gw_parser *parser, gw_token token);
bool gw_text_has_series(const char *text);

/* scope.c */
typedef enum {
    GW_MEANS_NOTHING,
    GW_MEANS_NODE, /* perhaps with a subscript */
    GW_MEANS_NUMBER,
    GW_MEANS_IDENTITY,
    GW_MEANS_KRONECKER,
    GW_MEANS_NEW_TENSOR
} gw_meaning_kind;

typedef struct {
    gw_meaning_kind kind;
    gw_node node;
    double number;
    char subscript[GW_MOST_INDICES + 1];
} gw_meaning;

gw_meaning gw_parser_meaning(const gw_parser *parser, const char *name);
bool gw_parser_push_name(gw_parser *parser, const char *name, gw_meaning meaning);
bool gw_parser_define(gw_parser *parser, gw_token name, size_t older_nodes);

/* functions.c */
size_t gw_parser_find_function(const gw_parser *parser, const char *name); /* or 0 */
bool gw_parser_unknown_function(gw_parser *parser, const char *name);
bool gw_parser_call(gw_parser *parser, gw_open_item call);

#endif
