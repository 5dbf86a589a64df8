/* Writing a node as a formula. A plan first decides which nodes get a statement and a name;
 * then each statement is written from its ops' patterns. */
#ifndef GW_FORMULA_PRINT_H
#define GW_FORMULA_PRINT_H

#include <gradweave.h>

#include "base/text.h"
#include "graph/walk.h"

/* How tightly a piece of a formula holds together. The digits appear in patterns. */
typedef enum {
    GW_HOLDS_LOOSELY = 0,
    GW_HOLDS_AS_COMPARISON = 1,
    GW_HOLDS_AS_SUM = 2,
    GW_HOLDS_AS_PRODUCT = 3,
    GW_HOLDS_AS_SIGN = 4, /* or as factors side by side */
    GW_HOLDS_AS_POWER = 5,
    GW_HOLDS_AS_ATOM = 6
} gw_cohesion;

/* In a pattern:
 *   $0d $1d $2d  an operand, in parentheses unless its cohesion is at least the digit d
 *   $<...$|...$> the first part, in which $kd is the next operand, for as long as they last, and
 *                the second part in between
 *   $c $m        the op's constant, and its negative
 *   $f $a $b     the op's name, axis and beginning
 *   $e $t $i     the end and the step of a slice, and a colon for each axis before its own
 *   $l $s $o     the length of the axis, the shape, and the order of a permutation
 *   $r0 $r1      an operand as a row, where $u is the frame's own node
 *   $gd          the operand of the operand
 *   $j $p        what parts two factors side by side, and the constant as a superscript */
typedef struct {
    const char *pattern;
    gw_cohesion cohesion;
} gw_notation;

gw_notation gw_notation_of(gw_node node, const gw_node_info *info, gw_formula_options options);

/* Its pattern is NULL for an op that a book writes in the usual way. */
gw_notation gw_book_notation_of(gw_node node, const gw_node_info *info, bool latex);
const char *gw_row_pattern_of(gw_node node); /* of a vector */

/* A repeated part of up to this many nodes is written out each time, and gets no statement. */
typedef enum { GW_NO_REPEATS = 0, GW_SHORT_REPEATS = 12, GW_ONE_LINE = 250 } gw_repeats;

/* Appends the node as it is, which `pretty` does not simplify here. */
void gw_write_formula(gw_text *text, gw_node node, gw_formula_options options, gw_repeats repeats);

/* Writes and frees the text, unless `status` is an error already. */
gw_status gw_send_formula(gw_graph *graph, gw_text *text, gw_status status, FILE *stream);

typedef struct {
    gw_node node;
    size_t name;          /* where it begins in the plan's `spellings` */
    uint8_t uses;         /* counted up to 2 */
    uint8_t depth;        /* of the nesting where it is used */
    uint8_t weight;       /* the nodes written in its place, counted up to 255 */
    uint8_t cohesion;     /* of its op's form */
    bool expanded;        /* its operands are part of the formula */
    bool named;           /* it is used by name, not written in place */
    bool has_tensor_name; /* it is a named tensor, or is computed from one */
    bool statement;       /* the formula defines that name */
} gw_term;

typedef struct {
    gw_allocator allocator;
    gw_formula_options options;
    gw_node root;
    gw_repeats repeats;
    gw_walk walk;
    gw_term *terms;    /* by place in the walk */
    gw_text spellings; /* the names, each ending in NUL */
} gw_formula_plan;

static inline gw_term *gw_term_of(const gw_formula_plan *plan, gw_node node) {
    return &plan->terms[plan->walk.place_of[node.index]];
}

/* Start from the first four fields. False when out of memory. */
bool gw_formula_plan_make(gw_formula_plan *plan);
void gw_formula_plan_free(gw_formula_plan *plan);

void gw_write_formula_name(gw_text *text, const char *name, bool latex);
void gw_write_formula_function(gw_text *text, const char *name, bool latex);
void gw_write_formula_number(gw_text *text, double value, gw_type type, bool latex);
void gw_write_formula_values(gw_text *text, gw_node leaf, bool latex);
void gw_write_formula_shape(gw_text *text, gw_shape shape);

#endif
