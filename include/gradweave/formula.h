/* Formulas in and out: from text to nodes, and from nodes to text or LaTeX. */
#ifndef GRADWEAVE_FORMULA_H
#define GRADWEAVE_FORMULA_H

#include <stdio.h>

#include <gradweave/custom.h>

/* How many brackets, signs and powers may be open at one place in a formula. */
#define GW_MAX_NESTING 10000

GW_BEGIN_DECLS

typedef struct gw_parse_options {
    bool make_variables;            /* an unknown name becomes a scalar variable of value 0 */
    const gw_custom_op *const *ops; /* further functions, ending in NULL */
    size_t *error_offset;           /* after an error, receives its place in the text, in bytes */
} gw_parse_options;

/* Builds the formula's nodes and returns the last statement's. A name means the graph's newest
 * node of that name, and `name = ...;` names a new node. */
gw_node gw_parse(gw_graph *graph, const char *text, const gw_parse_options *options);

typedef struct gw_formula_options {
    bool latex;
    bool definitions; /* also write what the named nodes stand for, down to the leaves */
    bool values;      /* also write the leaves' values, so that the text stands alone */
} gw_formula_options;

/* The node as a formula over the named nodes. The string is cut to fit as by snprintf, and the
 * result is its whole length, or 0 after an error. */
size_t gw_formula_to_string(gw_node node, char *buffer, size_t size,
                            const gw_formula_options *options);
gw_status gw_formula_to_stream(gw_node node, FILE *stream, const gw_formula_options *options);

GW_END_DECLS

#endif
