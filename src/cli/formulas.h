/* What grad and check share: a formula with its inputs, and printing what comes of it. */
#ifndef GW_CLI_FORMULAS_H
#define GW_CLI_FORMULAS_H

#include "cli/cli.h"

typedef struct {
    const char *what; /* its file, or "the formula" */
    const char *text; /* NULL where it may be absent */
    const char *const *inputs;
    size_t n_inputs;
    char *contents; /* of the file, for the caller to free */
} cli_formula;

/* The formula is in `file` or, without one, is the first argument. The rest are its inputs. */
bool cli_formula_read(cli_formula *formula, const cli_call *call, const char *file);

/* For the caller to free; NULL after an error. */
char *cli_read_text(const char *path);

/* Prints the graph's error, and marks its place in the text. */
void cli_report_text_error(const gw_graph *graph, const char *what, const char *text,
                           size_t offset);
bool cli_graph_ok(const gw_graph *graph);

static inline bool cli_is_input(gw_node node) { return gw_inspect(node).kind == GW_NODE_VARIABLE; }

/* These two are for the caller to free. The first is the node as it was read, with its statements,
 * or nothing for a huge one.
 */
char *cli_formula_text(gw_node node, bool with_statements);
char *cli_derivative_text(gw_node y, gw_node x, bool latex);

/* The steps as one JSON string. */
void cli_json_steps(gw_node y, size_t n, const gw_node *xs, gw_formula_options options);

/* "∂E/∂x = ...", and below it the parts that it names. */
void cli_print_derivative(gw_node y, gw_node x, bool latex);

typedef struct {
    char text[GW_MAX_RANK * 24];
} cli_place;

/* "[1,2]" for an element of a matrix, and "" for a scalar. */
cli_place cli_place_of(gw_node node, size_t element);

/* A number or nested lists, as formulas and JSON both read them. */
void cli_print_elements(gw_node node, double (*read)(gw_node, size_t),
                        void (*write)(FILE *, double));

#endif
