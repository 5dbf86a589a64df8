/* What the parts of gradweave fit share. Those that fail print why. */
#ifndef GW_CLI_FIT_H
#define GW_CLI_FIT_H

#include "cli/cli.h"

#define CLI_REFUSE(...) (cli_fail(__VA_ARGS__), false)

/* A name under which a formula may use a column. */
typedef struct {
    char *name;
    size_t column;
    gw_node leaf;
} cli_column_name;

/* The formula for one row of the table. */
typedef struct {
    gw_graph *graph;
    gw_node observed, fitted; /* the sides; where only one has parameters, it is `fitted` */
    gw_node weight;           /* as the option gives it, or 1 */
    bool is_implicit;         /* both sides have parameters */
    size_t n_parameters, n_inputs;
    gw_node *parameters; /* NaN without a start */
    gw_node *inputs;
    size_t *columns; /* of the inputs */
    size_t n_names;
    cli_column_name *names;
} cli_equation;

typedef struct {
    gw_table *table;
    cli_equation equation;
    size_t rows;                /* without a gap */
    double **data;              /* those rows, for each input */
    double *observed, *weights; /* in each row; NULL for an implicit fit, and without weights */
    bool has_sigma;
    double *lower, *upper, *errors, *covariance;
    gw_solver_report report;
    double r2;
} cli_fit_job;

/* fit_formula.c. `weight` may be NULL. Either way cli_equation_free follows. */
bool cli_equation_read(cli_equation *equation, const gw_table *table, const cli_call *call,
                       const char *weight);
void cli_equation_free(cli_equation *equation);
bool cli_depends_on(gw_node node, gw_node leaf);

/* fit_output.c */

/* The node's value in each row, for the caller to free. NULL after an error. */
double *cli_fit_values(const cli_fit_job *job, gw_node node);

void cli_fit_print(const cli_fit_job *job);
void cli_fit_json(const cli_fit_job *job);
bool cli_fit_plot(const cli_fit_job *job, const char *title, const char *path);

#endif
