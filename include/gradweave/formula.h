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

    /* Variables to make first: "x=3", "W:3x2", "W:mxn". An error in one has the offset SIZE_MAX. */
    size_t n_inputs;
    const char *const *inputs;
    bool split_words; /* in a formula without *, two new letters such as wx are two variables */
    /* If a name is defined more than once, renames the nodes h#1, h#2 and so on. The input keeps
     * the plain name, or else the last definition does. */
    bool number_namesakes;
} gw_parse_options;

/* Builds the formula's nodes and returns its last statement. A name refers to the graph's newest
 * node with that name, and `name = ...;` names a new node. */
gw_node gw_parse(gw_graph *graph, const char *text, const gw_parse_options *options);

typedef struct gw_formula_options {
    bool latex;
    bool definitions; /* also write what the named nodes stand for, down to the leaves */
    bool values;      /* also write the leaves' values, so that the text stands alone */
    bool pretty;      /* as a book prints it: simplified, with Wᵀδ and x² */
    bool as_typed;    /* with `pretty`: in that notation, but not simplified */
} gw_formula_options;

/* Writes the node as a formula, in terms of the named nodes. As with snprintf, the text is cut to
 * fit and the result is its full length. The result is 0 after an error. */
size_t gw_formula_to_string(gw_node node, char *buffer, size_t size,
                            const gw_formula_options *options);
gw_status gw_formula_to_stream(gw_node node, FILE *stream, const gw_formula_options *options);

/* Writes dy/dx as a book prints it. For a vector y that is the Jacobian, with a row for each
 * element of y. The only option that applies is `latex`. */
gw_status gw_derivative_to_stream(gw_node y, gw_node x, FILE *stream,
                                  const gw_formula_options *options);

/* Writes the chain rule from the scalar y back to each of the n xs, with a line for each named node
 * on the way. With `values`, the forward pass comes first and each line ends with its value. */
gw_status gw_steps_to_stream(gw_node y, size_t n, const gw_node *xs, FILE *stream,
                             const gw_formula_options *options);

GW_END_DECLS

#endif
