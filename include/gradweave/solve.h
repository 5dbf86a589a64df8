/* Solvers that move a graph's variables to a minimum: least squares, and any smooth function. */
#ifndef GRADWEAVE_SOLVE_H
#define GRADWEAVE_SOLVE_H

#include <gradweave/graph.h>

GW_BEGIN_DECLS

/* Called after each step, when the variables hold the new point. Return false to stop. */
typedef bool gw_solver_callback(size_t step, double value, void *data);

/* The unknowns are the elements of the variables, one variable after another. */
typedef struct gw_solver_options {
    size_t n_variables; /* default: all that the node depends on, oldest first, except inputs */
    const gw_node *variables;
    const double *lower, *upper; /* for each unknown, or NULL; equal bounds hold it fixed */

    /* To fit data, build the node for one row, and list its input leaves here. The solver fills
     * them from `data`, row by row. */
    size_t n_inputs, rows;
    const gw_node *inputs;
    const double *const *data; /* an array of all the rows for each input */

    size_t max_steps; /* default 5,000 for least squares, and 20,000 for gw_minimize */
    double tolerance; /* stop below this relative change; default 4e-10, or 7e-5 in float */

    /* For least squares: also try other starting points. Set an unknown to NaN if you have no guess
     * for it. */
    bool search;
    /* For least squares, these receive the standard errors and the covariance matrix. */
    double *errors, *covariance;
    bool known_deviation; /* you have divided each residual by its known standard deviation */

    gw_solver_callback *progress;
    void *progress_data;
} gw_solver_options;

typedef enum gw_stop {
    GW_STOP_ERROR, /* bad arguments, or no memory */
    GW_STOP_CONVERGED,
    GW_STOP_RANK_DEFICIENT, /* the residuals do not determine every unknown */
    GW_STOP_STALLED,        /* no step helps, but this is not a smooth minimum */
    GW_STOP_STEP_LIMIT,
    GW_STOP_BAD_START, /* the value or its derivative is not finite there */
    GW_STOP_CALLBACK
} gw_stop;

typedef struct gw_solver_report {
    gw_stop stop;
    size_t steps, evaluations;
    double value; /* of the function, or the sum of the squared residuals */

    /* For least squares. */
    size_t degrees_of_freedom; /* residuals minus unknowns, not counting those on a bound */
    double deviation;          /* √(value / degrees_of_freedom) */
    bool left_start;           /* the answer comes from a start that the search found */
} gw_solver_report;

/* Both start from the variables' values, and leave the best point in them. They return GW_OK only
 * after converging. For any other stop the graph holds the reason, as GW_ERROR_DIVERGED unless the
 * stop is GW_STOP_ERROR. The options and the report may be NULL. */

/* Minimizes the sum of the squares of the node's elements, by Levenberg-Marquardt. */
gw_status gw_least_squares(gw_node residuals, const gw_solver_options *options,
                           gw_solver_report *report);

/* Minimizes a node of one element by L-BFGS. With inputs, it minimizes the mean over the rows. If
 * they are gw_batch nodes, f must be the mean over one batch. */
gw_status gw_minimize(gw_node f, const gw_solver_options *options, gw_solver_report *report);

GW_END_DECLS

#endif
