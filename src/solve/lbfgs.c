/* L-BFGS. The last few steps s, and the changes y of the gradient along them, stand for the inverse
 * Hessian. Under bounds it works on the unknowns that are free, and its path bends along the walls.
 */
#include <string.h>

#include <gradweave/inspect.h>

#include "base/memory.h"
#include "base/random.h"
#include "solve/problem.h"
#include "solve/triangle.h"

enum { LBFGS_PAIRS = 20, LBFGS_STEPS = 20000, LINE_TRIALS = 60, LBFGS_QUIET_STEPS = 10 };
enum { LBFGS_TRIAL_STEPS = 200 };

typedef struct {
    double *x, *gradient;
    double f; /* infinity where it or the gradient is not finite */
} lbfgs_point;

typedef struct {
    gw_problem *problem;
    lbfgs_point at, trial;
    double *direction;
    double *is_free;   /* 1 or 0 for each unknown */
    double *weights;   /* the diagonal that the inverse Hessian starts from */
    double *s, *y;     /* rings of LBFGS_PAIRS rows */
    size_t pairs;      /* since the last restart */
    double start_size; /* the largest unknown at the start */
    double *rest;      /* the last point at which the steps ended */
    double to_beat;    /* its value, or infinity. A point that is not lower is no step */
    double *memory;
} lbfgs_solver;

static double largest_size(size_t n, const double *v) {
    double largest = 0;
    for (size_t j = 0; j < n; j++) largest = fabs(v[j]) > largest ? fabs(v[j]) : largest;
    return largest;
}

static void add_step_of_block(const gw_problem *problem, size_t step, double weight,
                              lbfgs_point *point) {
    double *to = point->gradient;
    point->f += weight * problem->values[step];
    for (size_t i = 0; i < problem->n_parts; to += problem->parts[i++].width) {
        const gw_jacobian_part part = problem->parts[i];
        gw_add_multiple(part.width, to, weight, part.slopes + step * part.width);
    }
}

static bool evaluate_mean(gw_problem *problem, lbfgs_point *point) {
    const size_t total = problem->options.rows;
    point->f = 0;
    memset(point->gradient, 0, problem->n * sizeof(double));
    for (size_t first = 0, rows; first < total && isfinite(point->f); first += rows) {
        rows = gw_problem_run(problem, point->x, first);
        if (rows == 0) point->f = INFINITY;
        for (size_t row = 0; row < rows; row += problem->batch)
            add_step_of_block(problem, row / problem->batch,
                              (double)gw_smaller(problem->batch, rows - row) / (double)total,
                              point);
    }
    for (size_t j = 0; j < problem->n; j++)
        if (problem->lower[j] == problem->upper[j]) point->gradient[j] = 0;
    if (!isfinite(point->f + gw_dot_of_arrays(problem->n, point->gradient, point->gradient)))
        point->f = INFINITY;
    return isfinite(point->f);
}

/* Over the free unknowns; `is_free` is NULL if all are. */
static double free_dot(size_t n, const double *is_free, const double *a, const double *b) {
    if (!is_free) return gw_dot_of_arrays(n, a, b);
    double sum = 0;
    for (size_t j = 0; j < n; j++) sum += is_free[j] * a[j] * b[j];
    return sum;
}

static double weighted_square(const lbfgs_solver *solver, const double *v) {
    double sum = 0;
    for (size_t j = 0; j < solver->problem->n; j++)
        sum += solver->is_free[j] * solver->weights[j] * v[j] * v[j];
    return sum;
}

/* Multiplies the direction by the inverse Hessian. A pair without positive curvature is left out.
 */
static void apply_inverse_hessian(lbfgs_solver *solver, const double *is_free) {
    const size_t n = solver->problem->n, count = gw_smaller(solver->pairs, LBFGS_PAIRS);
    double *d = solver->direction, curvatures[LBFGS_PAIRS], shares[LBFGS_PAIRS] = {0}, scale = 0;
    for (size_t k = 0; k < count; k++) {
        const size_t at = (solver->pairs - 1 - k) % LBFGS_PAIRS * n;
        const double *s = solver->s + at, *y = solver->y + at;
        curvatures[k] = free_dot(n, is_free, s, y);
        if (!(curvatures[k] > 0)) continue;
        if (scale == 0) scale = curvatures[k] / weighted_square(solver, y);
        shares[k] = free_dot(n, is_free, s, d) / curvatures[k];
        gw_add_multiple(n, d, -shares[k], y);
    }
    if (scale == 0) /* nothing is known of the curvature, so the step has length 1 */
        scale = 1 / sqrt(weighted_square(solver, d));
    for (size_t j = 0; j < n; j++) d[j] *= scale * solver->weights[j];
    for (size_t k = count; k-- > 0;) {
        const size_t at = (solver->pairs - 1 - k) % LBFGS_PAIRS * n;
        if (curvatures[k] > 0)
            gw_add_multiple(n, d,
                            shares[k] - free_dot(n, is_free, solver->y + at, d) / curvatures[k],
                            solver->s + at);
    }
}

/* False where the gradient of the free unknowns is 0. */
static bool find_lbfgs_direction(lbfgs_solver *solver) {
    const gw_problem *problem = solver->problem;
    const double *x = solver->at.x, *gradient = solver->at.gradient;
    double *d = solver->direction;
    bool are_all_free = true;
    for (size_t j = 0; j < problem->n; j++) {
        const bool is_free = !gw_problem_blocks(problem, j, x[j], -gradient[j]);
        are_all_free &= is_free;
        solver->is_free[j] = is_free;
        d[j] = is_free ? -gradient[j] : 0;
    }
    if (largest_size(problem->n, d) == 0) return false;
    apply_inverse_hessian(solver, are_all_free ? NULL : solver->is_free);
    for (size_t j = 0; j < problem->n; j++)
        if (solver->is_free[j] == 0 || gw_problem_blocks(problem, j, x[j], d[j])) d[j] = 0;
    return true;
}

typedef struct {
    double length, f, slope;
    double promise; /* the change of f that the first gradient foretells */
} line_point;

static line_point try_length(lbfgs_solver *solver, double length) {
    gw_problem *problem = solver->problem;
    const double *x = solver->at.x, *d = solver->direction;
    lbfgs_point *trial = &solver->trial;
    for (size_t j = 0; j < problem->n; j++)
        trial->x[j] = gw_problem_clamp(problem, j, x[j] + length * d[j]);
    evaluate_mean(problem, trial);
    line_point point = {.length = length, .f = trial->f};
    for (size_t j = 0; j < problem->n; j++) {
        point.promise += solver->at.gradient[j] * (trial->x[j] - x[j]);
        if (!gw_problem_blocks(problem, j, trial->x[j], d[j]))
            point.slope += trial->gradient[j] * d[j];
    }
    return point;
}

/* The minimum of the parabola with the value and slope of `low` and the value of `high`, but well
 * inside the two. Where `high` is not finite, that is the shortest such step. */
static double length_between(line_point low, line_point high) {
    const double span = high.length - low.length;
    const double share = -low.slope * span / (2 * (high.f - low.f - low.slope * span));
    return low.length + span * fmin(fmax(share, 0.1), 0.7);
}

/* Leaves in `trial` a point that meets the Wolfe conditions: f has fallen enough, and the slope has
 * flattened. Where rounding hides the fall, the slope alone must show it. Failing that, it takes
 * any point that is lower. */
static bool search_line(lbfgs_solver *solver) {
    const double f = solver->at.f, blur = 10 * solver->problem->epsilon * fabs(f);
    const double slope =
        gw_dot_of_arrays(solver->problem->n, solver->at.gradient, solver->direction);
    line_point low = {.f = f, .slope = slope}, high = {.length = INFINITY};
    double length = 1;
    for (size_t trials = 0; trials < LINE_TRIALS && slope < 0; trials++) {
        const line_point point = try_length(solver, length);
        const bool falls = point.f < f + 1e-4 * fmin(point.promise, 0) ||
                           (point.f <= f + blur && point.slope < -0.8 * slope);
        if (falls && point.slope >= 0.9 * slope) return true;
        *(falls ? &low : &high) = point;
        if (high.length - low.length < 1e-3 * low.length ||
            (point.promise == 0 && isfinite(high.length)))
            break;
        length = isfinite(high.length) ? length_between(low, high) : 4 * length;
    }
    return low.f < f && try_length(solver, low.length).f < f;
}

/* What counts as small beside an unknown, also if it is 0. */
static double lbfgs_floor(const lbfgs_solver *solver) {
    const gw_problem *problem = solver->problem;
    return 1e-6 * largest_size(problem->n, solver->at.x) +
           problem->options.tolerance * solver->start_size;
}

/* Moves to the trial, and tells whether that changed next to nothing. */
static bool accept_lbfgs_trial(lbfgs_solver *solver) {
    const gw_problem *problem = solver->problem;
    const lbfgs_point from = solver->at, to = solver->trial;
    const size_t at = solver->pairs++ % LBFGS_PAIRS * problem->n;
    const double least = lbfgs_floor(solver);
    bool is_small = true;
    for (size_t j = 0; j < problem->n; j++) {
        solver->s[at + j] = to.x[j] - from.x[j];
        solver->y[at + j] = to.gradient[j] - from.gradient[j];
        is_small &= fabs(solver->s[at + j]) <= problem->options.tolerance * (fabs(to.x[j]) + least);
    }
    solver->at = to;
    solver->trial = from;
    return is_small || from.f - to.f <= 10 * problem->epsilon * fabs(to.f);
}

/* At a smooth minimum, the slope a little way downhill points back, and is far steeper than here.
 * That holds whatever the scale of f, and not at a kink or on a slope that flattens for ever. */
static bool is_at_smooth_minimum(lbfgs_solver *solver) {
    const gw_problem *problem = solver->problem;
    const double *x = solver->at.x, *gradient = solver->at.gradient, least = lbfgs_floor(solver);
    for (size_t j = 0; j < problem->n; j++)
        solver->direction[j] = gw_problem_blocks(problem, j, x[j], -gradient[j])
                                   ? 0
                                   : -copysign(fabs(x[j]) + least, gradient[j]);
    const double slope = gw_dot_of_arrays(problem->n, gradient, solver->direction);
    const line_point beyond = try_length(solver, 1000 * problem->options.tolerance);
    return isfinite(beyond.f) && beyond.slope > -10 * slope;
}

/* Forgets the pairs. Steps are then measured plainly, or else relative to each unknown. */
static void restart_lbfgs(lbfgs_solver *solver, bool is_relative) {
    const double *x = solver->at.x, plain = fmax(0.1 * largest_size(solver->problem->n, x), 1);
    for (size_t j = 0; j < solver->problem->n; j++)
        solver->weights[j] = is_relative ? x[j] * x[j] : plain * plain;
    solver->pairs = 0;
}

/* Steps also dwindle where the unknowns differ greatly in scale. So the run ends only when a
 * restart with the other measure gets no further. */
static gw_stop descend_by_lbfgs(lbfgs_solver *solver) {
    gw_problem *problem = solver->problem;
    const size_t max_steps = problem->options.max_steps ? problem->options.max_steps : LBFGS_STEPS;
    const size_t patience = gw_smaller(problem->n + 2, LBFGS_QUIET_STEPS);
    if (!evaluate_mean(problem, &solver->at)) return GW_STOP_BAD_START;
    for (size_t restarts = 0, trials = 0;; restarts++) {
        bool has_moved = restarts == 0;
        restart_lbfgs(solver, restarts % 2);
        for (size_t quiet = 0; quiet < patience;) {
            if (!find_lbfgs_direction(solver)) return GW_STOP_CONVERGED;
            if (problem->report.steps == max_steps) return GW_STOP_STEP_LIMIT;
            if (!search_line(solver)) break;
            quiet = accept_lbfgs_trial(solver) ? quiet + 1 : 0;
            has_moved |= quiet == 0;
            if (solver->at.f >= solver->to_beat) {
                if (++trials == LBFGS_TRIAL_STEPS) return GW_STOP_STEP_LIMIT;
            } else if (!gw_problem_step(problem, solver->at.x, solver->at.f)) {
                return GW_STOP_CALLBACK;
            }
        }
        if (!has_moved) return is_at_smooth_minimum(solver) ? GW_STOP_CONVERGED : GW_STOP_STALLED;
    }
}

static double nudge_size(const gw_problem *problem, double x, double least) {
    return sqrt(problem->options.tolerance) * (fabs(x) > least ? fabs(x) : 1);
}

/* The steps also end on a saddle, a peak or a ledge. So it starts again a little way off, and has
 * converged only if that leads to nothing lower elsewhere. */
static gw_stop descend_and_confirm(lbfgs_solver *solver) {
    gw_problem *problem = solver->problem;
    const size_t n = problem->n;
    gw_random random = {0};
    solver->to_beat = INFINITY;
    gw_stop stop = descend_by_lbfgs(solver);
    while (stop == GW_STOP_CONVERGED) {
        const double f = solver->at.f, least = lbfgs_floor(solver), *rest = solver->rest;
        memcpy(solver->rest, solver->at.x, n * sizeof(double));
        for (size_t j = 0; j < n; j++) {
            const double nudge = nudge_size(problem, rest[j], least);
            solver->at.x[j] =
                gw_problem_clamp(problem, j, rest[j] + gw_random_between(&random, -nudge, nudge));
        }
        solver->to_beat = f - 1000 * problem->epsilon * fabs(f);
        stop = descend_by_lbfgs(solver);
        bool has_left = false;
        for (size_t j = 0; j < n; j++)
            has_left |= fabs(solver->at.x[j] - rest[j]) > 10 * nudge_size(problem, rest[j], least);
        if (stop == GW_STOP_CALLBACK || (has_left && solver->at.f < solver->to_beat)) continue;
        memcpy(solver->at.x, rest, n * sizeof(double));
        solver->at.f = f;
        return GW_STOP_CONVERGED;
    }
    return stop;
}

static bool open_lbfgs(lbfgs_solver *solver) {
    gw_problem *problem = solver->problem;
    const size_t n = problem->n;
    double **const vectors[] = {&solver->at.x,           &solver->at.gradient, &solver->trial.x,
                                &solver->trial.gradient, &solver->direction,   &solver->is_free,
                                &solver->weights,        &solver->rest};
    double *next = solver->memory = gw_problem_allocate(
        problem, n, (GW_LENGTH(vectors) + 2 * (size_t)LBFGS_PAIRS) * sizeof(double));
    if (!next) return false;
    for (size_t i = 0; i < GW_LENGTH(vectors); i++, next += n) *vectors[i] = next;
    solver->s = next;
    solver->y = next + LBFGS_PAIRS * n;
    memcpy(solver->at.x, problem->start, n * sizeof(double));
    solver->start_size = fmin(largest_size(n, problem->start), 1);
    return true;
}

gw_status gw_minimize(gw_node f, const gw_solver_options *options, gw_solver_report *report) {
    gw_problem problem;
    lbfgs_solver solver = {.problem = &problem};
    if (gw_size(f) > 1)
        gw_fail(f.graph, GW_ERROR_SHAPE, "minimize: the function has %zu elements, not one",
                gw_size(f));
    if (gw_problem_open(&problem, "minimize", f, options) && open_lbfgs(&solver)) {
        problem.report.stop = descend_and_confirm(&solver);
        problem.report.value = isfinite(solver.at.f) ? solver.at.f : NAN;
    }
    const gw_status status = gw_problem_close(&problem, solver.at.x, report);
    gw_release(&problem.allocator, solver.memory);
    return status;
}
