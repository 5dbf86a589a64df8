/* Least squares from the first start to the standard errors. */
#include <string.h>

#include "solve/marquardt.h"

enum { LEAST_SQUARES_STEPS = 5000 };

static void clear_errors(const gw_problem *problem) {
    const gw_solver_options *options = &problem->options;
    for (size_t j = 0; options->errors && j < problem->n; j++) options->errors[j] = NAN;
    for (size_t i = 0; options->covariance && i < problem->n * problem->n; i++)
        options->covariance[i] = NAN;
}

static void estimate_errors(gw_marquardt *solver) {
    const gw_problem *problem = solver->problem;
    const gw_solver_options *options = &problem->options;
    const double deviation = options->known_deviation ? 1 : problem->report.deviation;
    for (size_t j = 0; j < problem->n && (options->errors || options->covariance); j++) {
        gw_covariance_column(solver, j);
        if (options->errors) options->errors[j] = deviation * sqrt(solver->spare[j]);
        for (size_t i = 0; options->covariance && i < problem->n; i++)
            options->covariance[j * problem->n + i] = deviation * deviation * solver->spare[i];
    }
}

static void blame_undetermined(gw_marquardt *solver) {
    const gw_problem *problem = solver->problem;
    gw_text names = {.allocator = &problem->allocator};
    for (size_t j = 0; j < problem->n; j++) {
        if (gw_covariance_column(solver, j)) continue;
        if (problem->options.errors) problem->options.errors[j] = INFINITY;
        gw_text_put(&names, names.length ? ", " : "");
        gw_problem_name(problem, j, &names);
    }
    if (names.failed)
        gw_fail(problem->graph, GW_ERROR_MEMORY, "%s: out of memory", problem->caller);
    gw_fail(problem->graph, GW_ERROR_DIVERGED,
            "%s: the fit is rank-deficient: other values fit just as well for %s", problem->caller,
            names.length ? names.bytes : "");
    gw_text_free(&names);
}

/* A limit or a start that the caller has set is not worked around. */
static bool wants_other_starts(const gw_problem *problem) {
    const gw_stop stop = problem->report.stop;
    bool lacks_start = false;
    for (size_t j = 0; j < problem->n; j++) lacks_start |= isnan(problem->start[j]);
    return problem->options.search && stop != GW_STOP_CALLBACK &&
           (stop != GW_STOP_BAD_START || lacks_start) &&
           (stop != GW_STOP_STEP_LIMIT || !problem->options.max_steps);
}

static void fit_least_squares(gw_marquardt *solver) {
    gw_problem *problem = solver->problem;
    gw_solver_report *report = &problem->report;
    const size_t steps =
        problem->options.max_steps ? problem->options.max_steps : LEAST_SQUARES_STEPS;
    clear_errors(problem);
    memcpy(solver->at.x, problem->start, problem->n * sizeof(double));
    gw_marquardt_run(solver, steps);
    if (wants_other_starts(problem)) gw_search_starts(solver, steps);
    if (report->degrees_of_freedom)
        report->deviation = sqrt(report->value / (double)report->degrees_of_freedom);
    if (report->stop == GW_STOP_CONVERGED) estimate_errors(solver);
    if (report->stop == GW_STOP_RANK_DEFICIENT) blame_undetermined(solver);
}

gw_status gw_least_squares(gw_node residuals, const gw_solver_options *options,
                           gw_solver_report *report) {
    gw_problem problem;
    gw_marquardt solver = {0};
    const bool is_open = gw_problem_open(&problem, "least squares", residuals, options);
    if (is_open && problem.batch > 1)
        gw_fail(problem.graph, GW_ERROR_SHAPE,
                "least squares: an input holds one row, so it cannot be a batch");
    else if (is_open && gw_marquardt_open(&solver, &problem))
        fit_least_squares(&solver);
    const bool has_point = problem.report.stop != GW_STOP_ERROR;
    const gw_status status = gw_problem_close(&problem, has_point ? solver.at.x : NULL, report);
    gw_marquardt_close(&solver);
    return status;
}
