/* Looking for a good start. The unknowns in which the residuals are linear need none, as they can
 * be solved for. The others are drawn at the scales of the data. Each round runs the solver from
 * the best of many draws, on a sample of the rows. */
#include <string.h>

#include <gradweave/inspect.h>

#include "base/memory.h"
#include "base/random.h"
#include "solve/marquardt.h"

enum { SEARCH_ROWS = 512, SEARCH_DRAWS = 32, SEARCH_STEPS = 60, SEARCH_PROOFS = 4 };
enum { ROUNDS_AN_UNKNOWN = 48, SEARCH_MOST_ROUNDS = 400 };

typedef enum {
    DRAW_PLACE, /* a value of the data, as the centre of a peak is */
    DRAW_WIDTH, /* a distance between two */
    DRAW_RATE,  /* its reciprocal, as a frequency is */
    DRAW_POWER, /* a power of a value, as a polynomial's coefficient is */
    DRAW_PLAIN, /* near 1, as an exponent is */
    DRAW_ANY,   /* of any size */
    DRAW_NEAR,  /* within a few decades of the unknown's own start, or else between its bounds */
    DRAW_KINDS
} draw_kind;

typedef struct {
    draw_kind kind;
    size_t input;
} draw_style;

typedef struct {
    double *x;
    double cost, blur; /* costs that differ by less are equal */
    bool converged;
} search_point;

typedef struct {
    gw_marquardt *solver;
    gw_problem *problem;
    gw_random random;
    size_t *sought, n_sought; /* the nonlinear unknowns that are drawn */
    const double **sample;    /* of the rows, or all of them */
    double *numbers;          /* the sample's, and the two points' */
    search_point best, drawn; /* of all rounds, and of this round's draws */
} start_search;

static double draw_decades(start_search *search, double from, double to) {
    return pow(10, gw_random_between(&search->random, from, to));
}

static draw_style draw_a_style(start_search *search) {
    const draw_kind kind = (draw_kind)gw_random_below(&search->random, DRAW_KINDS);
    const gw_problem *problem = search->problem;
    size_t input = gw_random_below(&search->random, problem->options.n_inputs);
    for (size_t tries = 0; tries < 4 * problem->options.n_inputs && !problem->shapes_slopes[input];
         tries++)
        input = gw_random_below(&search->random, problem->options.n_inputs);
    return (draw_style){kind, input};
}

static double draw_datum(start_search *search, size_t input) {
    const gw_solver_options *options = &search->problem->options;
    if (options->n_inputs == 0) return draw_decades(search, -2, 2);
    const size_t count = options->rows * gw_size(options->inputs[input]);
    return options->data[input][gw_random_below(&search->random, count)];
}

static double draw_value(start_search *search, size_t j, draw_style style) {
    const gw_problem *problem = search->problem;
    const double datum = draw_datum(search, style.input);
    const double distance = fabs(datum - draw_datum(search, style.input));
    const double sign = gw_random_below(&search->random, 4) ? 1 : -1;
    const double power = (double)gw_random_below(&search->random, 6) - 3;
    switch (style.kind) {
    case DRAW_PLACE: return datum;
    case DRAW_WIDTH: return sign * distance * draw_decades(search, -2, 1);
    case DRAW_RATE: return sign / distance * draw_decades(search, -1, 2.3);
    case DRAW_POWER: return sign * pow(datum, power) * draw_decades(search, -1, 1);
    case DRAW_PLAIN: return sign * draw_decades(search, -1, 0.7);
    case DRAW_ANY: return sign * draw_decades(search, -8, 8);
    default:
        if (fabs(problem->start[j]) > 0)
            return sign * problem->start[j] * draw_decades(search, -2, 2);
        return gw_random_between(&search->random, problem->lower[j], problem->upper[j]);
    }
}

/* Half the unknowns share a style, as the rates in a sum of exponentials do. */
static double draw_unknown(start_search *search, size_t j, draw_style shared) {
    double value = 0;
    for (size_t tries = 0; tries < 2 * (size_t)DRAW_KINDS; tries++) {
        const bool shares = tries == 0 && gw_random_below(&search->random, 2);
        value = draw_value(search, j, shares ? shared : draw_a_style(search));
        if (isfinite(value) && value == gw_problem_clamp(search->problem, j, value)) break;
    }
    return gw_problem_clamp(search->problem, j, value);
}

static bool draw_finite_point(start_search *search) {
    gw_linearization *at = &search->solver->at;
    for (size_t tries = 0; tries < SEARCH_DRAWS; tries++) {
        const draw_style style = draw_a_style(search);
        for (size_t j = 0; j < search->problem->n; j++) at->x[j] = draw_unknown(search, j, style);
        if (gw_linearize(search->solver, at)) return true;
    }
    return false;
}

/* Whether moving unknown j changes the cost as J foretells, and leaves alone its column of J and
 * those of the linear unknowns before it. A point where it has no effect shows nothing. */
static bool acts_linearly(start_search *search, size_t j) {
    gw_marquardt *solver = search->solver;
    const gw_linearization *at = &solver->at, *trial = &solver->trial;
    const size_t n = search->problem->n;
    const double blur = 1e3 * search->problem->epsilon;
    size_t proofs = 0;
    for (size_t tries = 0; tries < SEARCH_DRAWS && proofs < SEARCH_PROOFS; tries++) {
        if (!draw_finite_point(search) || at->norms[j] == 0) continue;
        memcpy(trial->x, at->x, n * sizeof(double));
        trial->x[j] = draw_unknown(search, j, draw_a_style(search));
        if (!gw_linearize(solver, &solver->trial)) continue;
        for (size_t i = 0; i < n; i++) solver->step[i] = trial->x[i] - at->x[i];
        const double foretold = at->cost - gw_linear_fall(n, at, solver->step);
        if (fabs(foretold - trial->cost) > sqrt(blur) * (at->cost + trial->cost)) return false;
        for (size_t i = 0; i <= j; i++)
            if ((i == j || solver->linear[i]) &&
                fabs(trial->norms[i] - at->norms[i]) > blur * at->norms[i])
                return false;
        proofs++;
    }
    return proofs > 0;
}

static void keep_search_point(const start_search *search, search_point *kept, double cost) {
    memcpy(kept->x, search->solver->at.x, search->problem->n * sizeof(double));
    kept->cost = cost;
}

/* Draws `count` of the sought unknowns anew, from place `first` on, and takes the others from
 * `base`. The result is kept if it is the round's best. */
static void try_draw(start_search *search, const double *base, size_t first, size_t count) {
    gw_marquardt *solver = search->solver;
    double *x = solver->at.x;
    for (size_t j = 0; j < search->problem->n; j++)
        x[j] = solver->linear[j] ? gw_problem_clamp(search->problem, j, 0) : base[j];
    const draw_style style = draw_a_style(search);
    for (size_t k = first; k < first + count; k++) {
        const size_t j = search->sought[k % search->n_sought];
        x[j] = draw_unknown(search, j, style);
    }
    if (!gw_linearize(solver, &solver->at)) return;
    const double cost = gw_solve_linear_unknowns(solver, &solver->at);
    if (cost < search->drawn.cost) keep_search_point(search, &search->drawn, cost);
}

/* Of equal fits, the one nearest the given start is best. Without one it is the small and positive
 * one: a frequency, and not its alias. */
static double strangeness(const gw_problem *problem, const double *x) {
    double sum = 0;
    for (size_t j = 0; j < problem->n; j++) {
        const double ratio = x[j] / problem->start[j];
        if (x[j] == 0) continue;
        sum += isfinite(ratio) ? fabs(log(fabs(ratio))) + 5 * (ratio < 0)
                               : log(fabs(x[j])) + 2 * (x[j] < 0);
    }
    return sum;
}

static void run_from_draw(start_search *search) {
    gw_marquardt *solver = search->solver;
    const gw_problem *problem = search->problem;
    search_point *best = &search->best;
    memcpy(solver->at.x, search->drawn.x, problem->n * sizeof(double));
    gw_marquardt_run(solver, SEARCH_STEPS);
    const double cost = solver->at.cost, rounding = gw_rounding_cost(solver, &solver->at);
    const double blur = 1e-7 * cost + 100 * sqrt((cost + rounding) * rounding);
    const bool converged = problem->report.stop == GW_STOP_CONVERGED;
    bool wins = cost < best->cost;
    if (fabs(cost - best->cost) <= fmin(blur, best->blur))
        wins = converged != best->converged
                   ? converged
                   : strangeness(problem, solver->at.x) < strangeness(problem, best->x);
    if (!wins) return;
    keep_search_point(search, best, cost);
    best->converged = converged;
    best->blur = blur;
}

/* Rounds take turns: a fresh point that is then improved an unknown at a time, and the best so far
 * with a few unknowns drawn anew. */
static void search_round(start_search *search, size_t round) {
    const size_t all = search->n_sought, first = gw_random_below(&search->random, all);
    const size_t few = gw_smaller(1 + gw_random_below(&search->random, 3), all);
    search->drawn.cost = INFINITY;
    for (size_t draw = 0; draw < (all ? SEARCH_DRAWS : 1); draw++) {
        if (round % 2 && isfinite(search->best.cost))
            try_draw(search, search->best.x, first, few);
        else if (draw < SEARCH_DRAWS / 2 || isinf(search->drawn.cost))
            try_draw(search, search->problem->start, first, all);
        else
            try_draw(search, search->drawn.x, first + draw, 1);
    }
    if (isfinite(search->drawn.cost)) run_from_draw(search);
}

/* A row at random from each stretch, as even steps would alias a wave. */
static bool open_search(start_search *search) {
    gw_problem *problem = search->problem;
    const gw_solver_options *options = &problem->options;
    const size_t n = problem->n, rows = gw_smaller(options->rows, SEARCH_ROWS);
    size_t count = 2 * n;
    for (size_t i = 0; i < options->n_inputs; i++) count += rows * gw_size(options->inputs[i]);
    search->sought = gw_problem_allocate(problem, n, sizeof *search->sought);
    search->sample =
        (const double **)gw_problem_allocate(problem, options->n_inputs, sizeof(double *));
    search->numbers = gw_problem_allocate(problem, count, sizeof(double));
    if (gw_error(problem->graph) || !gw_marquardt_open(search->solver, problem)) return false;
    search->best.x = search->numbers;
    search->drawn.x = search->numbers + n;
    double *next = search->numbers + 2 * n;
    for (size_t i = 0; i < options->n_inputs; i++) {
        const size_t width = gw_size(options->inputs[i]);
        gw_random random = {0};
        search->sample[i] = next;
        for (uint64_t row = 0; row < rows; row++, next += width) {
            const size_t begin = (size_t)(row * options->rows / rows);
            const size_t end = (size_t)((row + 1) * options->rows / rows);
            const size_t picked = begin + gw_random_below(&random, end - begin);
            memcpy(next, options->data[i] + picked * width, width * sizeof *next);
        }
    }
    return true;
}

/* Whether the sample shows a start that may cost less than `share` of what the fit so far does. */
static bool search_sample(start_search *search, const gw_marquardt *fit, double share, bool anew) {
    gw_marquardt *solver = search->solver;
    const gw_problem *problem = search->problem;
    const bool has_answer = problem->report.stop == GW_STOP_CONVERGED;
    for (size_t j = 0; !anew && j < problem->n; j++)
        solver->linear[j] = problem->lower[j] < problem->upper[j] && acts_linearly(search, j);
    search->n_sought = 0;
    for (size_t j = 0; j < problem->n; j++)
        if (!solver->linear[j] && problem->lower[j] < problem->upper[j] &&
            (anew || isnan(problem->start[j])))
            search->sought[search->n_sought++] = j;
    const size_t rounds = gw_smaller(search->n_sought * ROUNDS_AN_UNKNOWN, SEARCH_MOST_ROUNDS);
    search->best = (search_point){.x = search->best.x, .cost = INFINITY};
    for (size_t round = 0; round <= rounds / (has_answer ? 4 : 1); round++)
        search_round(search, round);
    memcpy(solver->at.x, fit->at.x, problem->n * sizeof(double));
    gw_linearize(solver, &solver->at);
    return search->best.cost < (has_answer ? share * solver->at.cost : INFINITY);
}

/* First only the unknowns without a start are drawn, and then, `anew`, all of them. An answer from
 * the caller's own start gives way only to one that fits twice as well. */
static void improve_fit(start_search *search, gw_marquardt *fit, size_t max_steps, bool anew) {
    gw_problem *problem = search->problem;
    gw_marquardt *solver = search->solver;
    const gw_solver_options options = problem->options;
    gw_solver_report outcome = problem->report;
    const double share = outcome.stop == GW_STOP_CONVERGED ? 0.5 : 1;
    problem->options.rows = gw_smaller(options.rows, SEARCH_ROWS);
    problem->options.data = search->sample;
    problem->options.progress = NULL;
    const bool is_promising = search_sample(search, fit, share, anew);
    problem->options = options;
    problem->report.steps = outcome.steps;
    if (is_promising) {
        memcpy(solver->at.x, search->best.x, problem->n * sizeof(double));
        gw_marquardt_run(solver, max_steps);
        const double rounding = isfinite(fit->at.cost) ? 1e4 * gw_rounding_cost(fit, &fit->at) : 0;
        const double margin = 1e-7 * solver->at.cost + rounding;
        const bool wins_ties = share == 1 && problem->report.stop == GW_STOP_CONVERGED;
        if (solver->at.cost + (wins_ties ? -margin : margin) < share * fit->at.cost) {
            const gw_marquardt beaten = *fit;
            *fit = *solver;
            *solver = beaten;
            memcpy(solver->linear, fit->linear, problem->n * sizeof(bool));
            outcome = problem->report;
            outcome.left_start = anew;
        }
        if (problem->report.stop == GW_STOP_CALLBACK) outcome.stop = GW_STOP_CALLBACK;
    }
    outcome.evaluations = problem->report.evaluations;
    problem->report = outcome;
}

void gw_search_starts(gw_marquardt *solver, size_t max_steps) {
    gw_problem *problem = solver->problem;
    gw_marquardt second = {0};
    start_search search = {.solver = &second, .problem = problem};
    if (open_search(&search)) {
        improve_fit(&search, solver, max_steps, false);
        bool has_start = false;
        for (size_t j = 0; j < problem->n; j++)
            has_start |= !second.linear[j] && problem->lower[j] < problem->upper[j] &&
                         !isnan(problem->start[j]);
        const gw_stop stop = problem->report.stop;
        if (has_start && stop != GW_STOP_BAD_START && stop != GW_STOP_CALLBACK)
            improve_fit(&search, solver, max_steps, true);
    }
    gw_marquardt_close(&second);
    gw_release(&problem->allocator, search.sought);
    gw_release(&problem->allocator, (void *)search.sample);
    gw_release(&problem->allocator, search.numbers);
}
