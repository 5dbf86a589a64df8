/* What grad and check share: a formula with its inputs, and printing what comes of it. */
#ifndef GW_CLI_FORMULAS_H
#define GW_CLI_FORMULAS_H

#include "cli/cli.h"

typedef struct {
    gw_graph *graph;
    gw_node result;
    gw_node *named; /* the inputs in the order given, then the formula's other names */
    size_t named_count, given_count;
} cli_formula;

/* The formula is in `file` or, without one, is the first argument. The rest are NAME=VALUE.
 * With `open_inputs`, any other name is a scalar input. Free the formula even after a failure. */
bool cli_formula_read(cli_formula *formula, const cli_call *call, const char *file,
                      bool open_inputs);
void cli_formula_free(cli_formula *formula);

/* After an error, these print it; `what` names the text. */
bool cli_parse(gw_graph *graph, const char *what, const char *text, bool open_inputs,
               gw_node *node);
bool cli_graph_ok(const gw_graph *graph);

static inline bool cli_is_input(gw_node node) { return gw_inspect(node).kind == GW_NODE_VARIABLE; }

/* The node's formula, for the caller to free. */
char *cli_formula_text(gw_node node, bool latex);

/* "∂E/∂x = ...", and below it the parts that it names. */
void cli_print_derivative(gw_node y, gw_node x, gw_node derivative, bool latex);

typedef struct {
    char text[GW_MAX_RANK * 24];
} cli_place;

/* "[1,2]" for an element of a matrix, and "" for a scalar. */
cli_place cli_place_of(gw_node node, size_t element);

/* A number or nested lists, as formulas and JSON both read them. */
void cli_print_elements(gw_node node, double (*read)(gw_node, size_t),
                        void (*write)(FILE *, double));

#endif
