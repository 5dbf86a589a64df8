/* Each step s minimizes ‖r + Js‖ within a trust region ‖Ds‖ ≤ radius. All of it is computed from
 * the R of [J r], so JᵀJ, whose condition is the square of J's, is never formed. */
#include "solve/marquardt.h"

#include <string.h>

#include "base/memory.h"
#include "solve/triangle.h"

bool gw_marquardt_open(gw_marquardt *solver, gw_problem *problem) {
    const size_t order = problem->n + 1;
    double **const vectors[] = {&solver->at.x,        &solver->at.norms, &solver->trial.x,
                                &solver->trial.norms, &solver->scales,   &solver->step,
                                &solver->spare};
    double **const triangles[] = {&solver->at.triangle, &solver->trial.triangle, &solver->damped};
    const size_t rows = GW_LENGTH(vectors) + GW_LENGTH(triangles) * order + GW_ABSORBED_ROWS;
    solver->problem = problem;
    solver->held = gw_problem_allocate(problem, order, 2 * sizeof(bool));
    double *next = solver->memory = gw_problem_allocate(problem, rows, order * sizeof(double));
    if (!next || !solver->held) return false;
    for (size_t i = 0; i < GW_LENGTH(vectors); i++, next += order) *vectors[i] = next;
    for (size_t i = 0; i < GW_LENGTH(triangles); i++, next += order * order) *triangles[i] = next;
    solver->panel = next;
    solver->linear = solver->held + order;
    return true;
}

void gw_marquardt_close(gw_marquardt *solver) {
    if (!solver->problem) return;
    gw_release(&solver->problem->allocator, solver->held);
    gw_release(&solver->problem->allocator, solver->memory);
}

/* A fixed unknown may have any derivative, such as that of xᵖ by p for a negative x. */
static void fill_panel_from_block(const gw_marquardt *solver, size_t first, size_t rows) {
    const gw_problem *problem = solver->problem;
    double *column = solver->panel;
    for (size_t i = 0, j = 0; i < problem->n_parts; i++) {
        const gw_jacobian_part part = problem->parts[i];
        for (size_t k = 0; k < part.width; k++, j++, column += GW_ABSORBED_ROWS) {
            const double *from = part.slopes + first * part.width + k;
            if (problem->lower[j] == problem->upper[j])
                memset(column, 0, rows * sizeof *column);
            else if (part.width == 1)
                memcpy(column, from, rows * sizeof *column);
            else
                for (size_t row = 0; row < rows; row++) column[row] = from[row * part.width];
        }
    }
    memcpy(column, problem->values + first, rows * sizeof *column);
}

bool gw_linearize(gw_marquardt *solver, gw_linearization *point) {
    gw_problem *problem = solver->problem;
    const size_t n = problem->n, order = n + 1;
    point->cost = INFINITY;
    for (size_t j = 0; j < n; j++)
        if (!isfinite(point->x[j])) return false;
    memset(point->triangle, 0, order * order * sizeof(double));
    for (size_t first = 0, rows; first < problem->options.rows; first += rows) {
        rows = gw_problem_run(problem, point->x, first);
        for (size_t at = 0; at < rows * problem->size; at += GW_ABSORBED_ROWS) {
            const size_t count = gw_smaller(GW_ABSORBED_ROWS, rows * problem->size - at);
            fill_panel_from_block(solver, at, count);
            gw_triangle_absorb(order, point->triangle, solver->panel, count);
        }
        if (rows == 0 || !isfinite(point->triangle[order * order - 1])) return false;
    }
    double squares = 0;
    for (size_t j = 0; j < order; j++) {
        squares = 0;
        for (size_t i = 0; i <= j; i++)
            squares += point->triangle[i * order + j] * point->triangle[i * order + j];
        if (!isfinite(squares)) return false;
        point->norms[j] = sqrt(squares);
    }
    point->cost = squares;
    return true;
}

static double scaled_length(size_t n, const double *scales, const double *v) {
    double length = 0;
    for (size_t j = 0; j < n; j++) length = hypot(length, scales[j] * v[j]);
    return length;
}

double gw_rounding_cost(const gw_marquardt *solver, const gw_linearization *point) {
    const double size = scaled_length(solver->problem->n, point->norms, point->x);
    return pow(solver->problem->epsilon * (size + sqrt(point->cost)), 2);
}

/* The step that minimizes ‖r + Js‖² + λ‖Ds‖². Even for λ = 0 there is damping at the level of
 * rounding, so that a singular J has a step too. Returns how far that sum falls. */
static double find_damped_step(gw_marquardt *solver, const gw_linearization *point, double lambda) {
    const size_t n = solver->problem->n, order = n + 1;
    memset(solver->damped, 0, order * order * sizeof(double));
    for (size_t j = 0; j < n; j++)
        solver->damped[j * order + j] =
            point->norms[j] == 0
                ? 1
                : sqrt(lambda) * solver->scales[j] + solver->problem->epsilon * point->norms[j];
    for (size_t first = 0; first < n; first += GW_ABSORBED_ROWS) {
        const size_t rows = gw_smaller(GW_ABSORBED_ROWS, n - first);
        for (size_t j = 0; j < order; j++)
            for (size_t i = 0; i < rows; i++)
                solver->panel[j * GW_ABSORBED_ROWS + i] =
                    solver->held[j] ? 0 : point->triangle[(first + i) * order + j];
        gw_triangle_absorb(order, solver->damped, solver->panel, rows);
    }
    for (size_t j = 0; j < n; j++) solver->step[j] = -solver->damped[j * order + n];
    const double fall = gw_dot_of_arrays(n, solver->step, solver->step);
    gw_triangle_solve(order, solver->damped, solver->step);
    return fall;
}

/* 1/‖Ds‖ is concave in λ and nearly straight, so Newton's method climbs to its root from λ = 0. */
static void find_step_within(gw_marquardt *solver, double radius) {
    const size_t n = solver->problem->n, most_turns = 30;
    double lambda = 0;
    for (size_t turn = 0; turn < most_turns; turn++) {
        find_damped_step(solver, &solver->at, lambda);
        const double length = scaled_length(n, solver->scales, solver->step);
        if (!(length > 1.1 * radius)) return;
        for (size_t j = 0; j < n; j++)
            solver->spare[j] = solver->scales[j] * (solver->scales[j] * solver->step[j] / length);
        gw_triangle_solve_transposed(n + 1, solver->damped, solver->spare);
        lambda += (length / radius - 1) / gw_dot_of_arrays(n, solver->spare, solver->spare);
    }
}

double gw_linear_fall(size_t n, const gw_linearization *point, const double *step) {
    double fall = 0;
    for (size_t i = 0; i < n; i++) {
        const double *row = point->triangle + i * (n + 1);
        const double change = gw_dot_of_arrays(n - i, row + i, step + i);
        fall -= change * (2 * row[n] + change);
    }
    return fall;
}

/* Moves `to` by the step from the point, within the bounds. Returns the fall that J foretells. */
static double take_marquardt_step(gw_marquardt *solver, const gw_linearization *point, double *to) {
    for (size_t j = 0; j < solver->problem->n; j++) {
        const double from = point->x[j];
        to[j] = gw_problem_clamp(solver->problem, j, from + solver->step[j]);
        solver->step[j] = to[j] - from;
    }
    return gw_linear_fall(solver->problem->n, point, solver->step);
}

double gw_solve_linear_unknowns(gw_marquardt *solver, gw_linearization *point) {
    for (size_t j = 0; j < solver->problem->n; j++) solver->held[j] = !solver->linear[j];
    find_damped_step(solver, point, 0);
    return point->cost - take_marquardt_step(solver, point, point->x);
}

/* Holds the unknowns that the slope presses against a bound, and finds the Gauss-Newton step of the
 * others. Returns the fall in cost that it promises. */
static double find_newton_step(gw_marquardt *solver, const gw_linearization *point) {
    gw_problem *problem = solver->problem;
    const size_t n = problem->n, m = problem->options.rows * problem->size;
    size_t moving = 0;
    for (size_t j = 0; j < n; j++) {
        double slope = 0;
        for (const double *row = point->triangle; row <= point->triangle + j * (n + 1);
             row += n + 1)
            slope += row[j] * row[n];
        solver->held[j] = gw_problem_blocks(problem, j, point->x[j], -slope);
        moving += !solver->held[j];
    }
    problem->report.degrees_of_freedom = m - gw_smaller(moving, m);
    return find_damped_step(solver, point, 0);
}

/* Where the step would leave the bounds at once, it is found again without those unknowns. */
static double propose_trial(gw_marquardt *solver, double radius) {
    const size_t n = solver->problem->n;
    for (bool again = true; again;) {
        find_step_within(solver, radius);
        again = false;
        for (size_t j = 0; j < n; j++)
            if (!solver->held[j] &&
                gw_problem_blocks(solver->problem, j, solver->at.x[j], solver->step[j]))
                solver->held[j] = again = true;
    }
    return take_marquardt_step(solver, &solver->at, solver->trial.x);
}

typedef struct {
    double promise;  /* of the Gauss-Newton step */
    bool is_settled; /* that step is a thousandth of the standard errors at most, or is lost in x */
    bool is_done;
} newton_verdict;

static newton_verdict judge_point(gw_marquardt *solver) {
    const gw_problem *problem = solver->problem;
    const gw_linearization *at = &solver->at;
    newton_verdict verdict = {.promise = find_newton_step(solver, at)};
    const double freedom = (double)gw_larger(problem->report.degrees_of_freedom, 1);
    const double rounding = gw_rounding_cost(solver, at);
    verdict.is_done = verdict.is_settled =
        verdict.promise <= fmax(1e-6 / freedom, 10 * problem->epsilon) * at->cost;
    for (size_t j = 0; j < problem->n; j++)
        verdict.is_done &= fabs(solver->step[j]) <= problem->options.tolerance * fabs(at->x[j]);
    verdict.is_done |= verdict.promise <= rounding;
    verdict.is_settled |=
        pow(scaled_length(problem->n, at->norms, solver->step), 2) <= rounding / problem->epsilon;
    return verdict;
}

/* In a curved valley a step mostly spoils the linear unknowns, which are easily put right. */
static void evaluate_trial(gw_marquardt *solver, double wanted_fall) {
    gw_linearization *trial = &solver->trial;
    if (gw_linearize(solver, trial) && solver->at.cost - trial->cost < wanted_fall &&
        memchr(solver->linear, true, solver->problem->n)) {
        if (gw_solve_linear_unknowns(solver, trial) < solver->at.cost)
            gw_linearize(solver, trial);
        else
            trial->cost = INFINITY;
    }
}

/* Shrinks the radius until a trial is better. Near the minimum rounding may hide that in the cost,
 * but the promise of the next step shows it. */
static bool find_better_trial(gw_marquardt *solver, newton_verdict verdict, double *radius) {
    const gw_problem *problem = solver->problem;
    const double cost = solver->at.cost;
    const double blur = 100 * sqrt(cost * gw_rounding_cost(solver, &solver->at));
    const double variance = cost / (double)gw_larger(problem->report.degrees_of_freedom, 1);
    const bool is_near = verdict.is_settled || verdict.promise < 0.1 * variance;
    for (;;) {
        const double expected = propose_trial(solver, *radius);
        const double length =
            fmin(scaled_length(problem->n, solver->scales, solver->step), *radius);
        solver->trial.cost = INFINITY;
        if (expected > 0) evaluate_trial(solver, is_near ? -INFINITY : 0.75 * expected);
        const double fall = cost - solver->trial.cost;
        const double wanted = verdict.promise * (fabs(fall) <= blur ? 0.9 : 0.1);
        if (is_near && -fall <= fmax(blur, 0.1 * variance) &&
            find_newton_step(solver, &solver->trial) < wanted)
            return true;
        const double gain = fall > problem->epsilon * cost ? fall / expected : 0;
        if (gain < 0.25) *radius = length / (fall > -cost ? 2 : 4);
        if (gain > 0.75) *radius = fmax(*radius, 2 * length);
        if (gain > 1e-4) return true;
        if (!(fabs(expected) > problem->epsilon * cost)) return false;
        find_newton_step(solver, &solver->at); /* which holds the right unknowns again */
    }
}

/* Returns the first radius: as far as the point is from 0. */
static double reset_scales(gw_marquardt *solver) {
    const gw_linearization *at = &solver->at;
    memcpy(solver->scales, at->norms, solver->problem->n * sizeof(double));
    const double size = scaled_length(solver->problem->n, at->norms, at->x);
    return fmax(size, (size > 0 ? 1e-3 : 1) * sqrt(at->cost));
}

static gw_stop descend_by_marquardt(gw_marquardt *solver, size_t max_steps) {
    gw_problem *problem = solver->problem;
    double radius = reset_scales(solver), cost_at_reset = solver->at.cost;
    for (size_t steps = 0;;) {
        const newton_verdict verdict = judge_point(solver);
        if (verdict.is_done) return GW_STOP_CONVERGED;
        if (steps == max_steps) return GW_STOP_STEP_LIMIT;
        if (find_better_trial(solver, verdict, &radius)) {
            const gw_linearization before = solver->at;
            solver->at = solver->trial;
            solver->trial = before;
            for (size_t j = 0; j < problem->n; j++)
                solver->scales[j] = fmax(0.9 * solver->scales[j], solver->at.norms[j]);
            steps++;
            if (!gw_problem_step(problem, solver->at.x, solver->at.cost)) return GW_STOP_CALLBACK;
        } else if (verdict.is_settled) {
            return GW_STOP_CONVERGED;
        } else if (solver->at.cost < (1 - 1e-6) * cost_at_reset) {
            radius = reset_scales(solver); /* those of a far start may have frozen an unknown */
            cost_at_reset = solver->at.cost;
        } else {
            return GW_STOP_STALLED;
        }
    }
}

/* How many times the other columns inflate the unknown's error. It is infinite if rounding hides
 * the unknown's whole effect, as it does the rate of a term whose factor is 0. */
static double error_inflation(gw_marquardt *solver, size_t j) {
    const size_t n = solver->problem->n;
    memset(solver->spare, 0, n * sizeof(double));
    if (solver->held[j]) return 1;
    solver->spare[j] = 1;
    gw_triangle_solve_transposed(n + 1, solver->damped, solver->spare);
    const double error = sqrt(gw_dot_of_arrays(n, solver->spare, solver->spare));
    const double blur = error * sqrt(gw_rounding_cost(solver, &solver->at));
    const bool has_effect = solver->at.norms[j] > 0 && blur <= fmax(fabs(solver->at.x[j]), 1);
    return has_effect ? error * solver->at.norms[j] : INFINITY;
}

/* A column counts as dependent at 10⁻¹² of its length. A minimum at which columns merge is only
 * found to half the digits, so after a stall it does at 10⁻⁶. */
static double inflation_limit(const gw_marquardt *solver, bool converged) {
    return pow(solver->problem->epsilon, converged ? -0.77 : -0.38);
}

bool gw_covariance_column(gw_marquardt *solver, size_t j) {
    const double inflation = error_inflation(solver, j);
    gw_triangle_solve(solver->problem->n + 1, solver->damped, solver->spare);
    return inflation < inflation_limit(solver, solver->problem->report.stop == GW_STOP_CONVERGED);
}

void gw_marquardt_run(gw_marquardt *solver, size_t max_steps) {
    gw_solver_report *report = &solver->problem->report;
    const bool is_finite = gw_linearize(solver, &solver->at);
    report->stop = is_finite ? descend_by_marquardt(solver, max_steps) : GW_STOP_BAD_START;
    report->value = is_finite ? solver->at.cost : NAN;
    if (report->stop != GW_STOP_CONVERGED && report->stop != GW_STOP_STALLED) return;
    find_newton_step(solver, &solver->at);
    const double limit = inflation_limit(solver, report->stop == GW_STOP_CONVERGED);
    for (size_t j = 0; j < solver->problem->n; j++)
        if (!(error_inflation(solver, j) < limit)) report->stop = GW_STOP_RANK_DEFICIENT;
}
