/* What both solvers work on: a node and its derivatives, compiled as a function of the unknowns. */
#ifndef GW_SOLVE_PROBLEM_H
#define GW_SOLVE_PROBLEM_H

#include <math.h>

#include <gradweave/program.h>
#include <gradweave/solve.h>

#include "base/text.h"

/* Some columns of the Jacobian, row-major. */
typedef struct {
    const double *slopes;
    size_t width;
} gw_jacobian_part;

typedef struct {
    const char *caller;
    gw_graph *graph;
    gw_allocator allocator;
    gw_solver_options
        options; /* with the tolerance filled in, and one row if there are no inputs */
    gw_solver_report report;
    double epsilon; /* of the graph's type */

    size_t n; /* unknowns */
    double *start, *lower, *upper;

    size_t n_variables;
    gw_node *leaves;     /* the variables, then the inputs */
    bool *shapes_slopes; /* for each input, whether the Jacobian depends on it */
    gw_program *program;
    size_t batch; /* rows in a step of the program */
    size_t block; /* steps in a run */
    size_t size;  /* of the node */
    const double **in;
    double **out;
    double *copies; /* of the point, one for each step of a run */

    /* What a run gives: `size` values and rows of the Jacobian for each step. */
    double *values;
    gw_jacobian_part *parts;
    size_t n_parts;
} gw_problem;

/* False after an error. Either way gw_problem_close follows. */
bool gw_problem_open(gw_problem *problem, const char *caller, gw_node node,
                     const gw_solver_options *options);

/* Leaves x in the variables unless it is NULL, and records any stop but convergence as an error. */
gw_status gw_problem_close(gw_problem *problem, const double *x, gw_solver_report *report);

/* Zeros, for the caller to release. NULL after an error. */
void *gw_problem_allocate(gw_problem *problem, size_t count, size_t width);

/* Runs a block of rows from `first` on, and counts them. An evaluation begins at row 0. The result
 * is 0 where the program fails, as on a recorded branch. */
size_t gw_problem_run(gw_problem *problem, const double *x, size_t first);

/* Counts a step and tells the callback. False if that ends the run, which the report then says. */
bool gw_problem_step(gw_problem *problem, const double *x, double value);

/* Appends "k" or "w[2]". */
void gw_problem_name(const gw_problem *problem, size_t unknown, gw_text *text);

static inline double gw_problem_clamp(const gw_problem *problem, size_t j, double value) {
    const double lower = problem->lower[j], upper = problem->upper[j];
    return value < lower ? lower : value > upper ? upper : value;
}

/* Whether a bound keeps unknown j from moving that way. */
static inline bool gw_problem_blocks(const gw_problem *problem, size_t j, double value,
                                     double way) {
    return (value <= problem->lower[j] && way <= 0) || (value >= problem->upper[j] && way >= 0) ||
           problem->lower[j] == problem->upper[j];
}

#endif
