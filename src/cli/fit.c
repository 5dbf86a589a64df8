/* gradweave fit: a formula's parameters, by least squares on a table's rows. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/fit.h"
#include "cli/formulas.h"
#include "cli/tables.h"

/* Filling a gap with the mean would bend the curve, so there is no --fill. */
enum { FIT_WEIGHTS = CLI_FILL, FIT_SIGMA, FIT_BOUND, FIT_LOCAL, FIT_STEPS, FIT_PLOT, FIT_JSON };

static bool read_bound_end(const char *text, char last, double *end) {
    char *after = (char *)text;
    if (*text != last) *end = strtod(text, &after);
    return *after == last && !isnan(*end);
}

static bool read_bound(cli_fit_job *job, const char *text) {
    const cli_equation *equation = &job->equation;
    const size_t length = strcspn(text, "=");
    const char *colon = strchr(text + length, ':');
    double lower = -INFINITY, upper = INFINITY;
    if (!colon || !read_bound_end(text + length + 1, ':', &lower) ||
        !read_bound_end(colon + 1, '\0', &upper) || lower > upper)
        return CLI_REFUSE("--bound is NAME=LOW:HIGH, such as k=0:1 or k=0:, and not \"%s\"", text);
    for (size_t j = 0; j < equation->n_parameters; j++) {
        const char *name = gw_name_of(equation->parameters[j]);
        if (strncmp(name, text, length) != 0 || name[length]) continue;
        job->lower[j] = fmax(job->lower[j], lower);
        job->upper[j] = fmin(job->upper[j], upper);
        return true;
    }
    return CLI_REFUSE("--bound %s: %.*s is not a parameter of the formula", text, (int)length,
                      text);
}

static bool read_bounds(cli_fit_job *job, const cli_call *call) {
    const size_t n = job->equation.n_parameters;
    job->lower = cli_allocate(n + 3, n * sizeof(double));
    job->upper = job->lower + n;
    job->errors = job->upper + n;
    job->covariance = job->errors + n;
    for (size_t j = 0; j < n; j++) job->lower[j] = -INFINITY, job->upper[j] = INFINITY;
    for (size_t i = 0; i < call->setting_count; i++)
        if (call->settings[i].option == FIT_BOUND && !read_bound(job, call->settings[i].value))
            return false;
    return true;
}

/* Prints a complaint that begins with the place of the kept row's cell in that input. */
static bool refuse_row(const cli_fit_job *job, size_t kept, gw_node node, const char *complaint) {
    const cli_equation *equation = &job->equation;
    size_t row = 0, input = 0;
    for (;; row++) {
        bool is_whole = true;
        for (size_t i = 0; i < equation->n_inputs; i++)
            is_whole &= gw_table_cell(job->table, row, equation->columns[i]).kind == GW_CELL_NUMBER;
        if (is_whole && kept-- == 0) break;
    }
    while (input + 1 < equation->n_inputs && !cli_depends_on(node, equation->inputs[input]))
        input++;
    gw_failure failure = {0};
    gw_table_fail(job->table, row, equation->columns[input], &failure, "%s", complaint);
    return CLI_REFUSE("%s", failure.message);
}

/* A row with a gap says nothing of the formula, so it is left out. */
static bool read_fit_rows(cli_fit_job *job) {
    const cli_equation *equation = &job->equation;
    const gw_table_info info = gw_table_inspect(job->table);
    gw_failure first_gap = {0}, failure = {0};
    job->data = (double **)cli_allocate(equation->n_inputs, sizeof(double *));
    for (size_t i = 0; i < equation->n_inputs; i++)
        job->data[i] = cli_allocate(info.rows, sizeof(double));
    for (size_t row = 0; row < info.rows && failure.status == GW_OK; row++) {
        bool is_whole = true;
        for (size_t i = 0; i < equation->n_inputs; i++) {
            const gw_cell cell = gw_table_cell(job->table, row, equation->columns[i]);
            job->data[i][job->rows] = cell.number;
            if (cell.kind == GW_CELL_NUMBER) continue;
            is_whole = false;
            gw_table_fail(job->table, row, equation->columns[i],
                          cell.kind == GW_CELL_MISSING ? &first_gap : &failure, NULL);
        }
        job->rows += is_whole;
    }
    if (failure.status != GW_OK) return CLI_REFUSE("%s", failure.message);
    if (job->rows < info.rows)
        (void)fprintf(stderr, "Left out %zu row%s with a gap; the first is %s\n",
                      info.rows - job->rows, info.rows - job->rows == 1 ? "" : "s",
                      first_gap.message);
    size_t moving = 0;
    for (size_t j = 0; j < equation->n_parameters; j++) moving += job->lower[j] < job->upper[j];
    return (job->rows > 0 && job->rows >= moving) ||
           CLI_REFUSE("%s has too few rows: %zu, for %zu parameters", info.name, job->rows, moving);
}

/* Fails at the first row whose value is not finite and above `least`. */
static bool values_are_sound(const cli_fit_job *job, gw_node node, const double *values,
                             double least, const char *complaint) {
    for (size_t row = 0; values && row < job->rows; row++)
        if (!(values[row] > least && values[row] < INFINITY))
            return refuse_row(job, row, node, complaint);
    return values != NULL;
}

static bool read_known_sides(cli_fit_job *job, bool has_weights) {
    const cli_equation *equation = &job->equation;
    if (has_weights) {
        job->weights = cli_fit_values(job, equation->weight);
        if (!values_are_sound(job, equation->weight, job->weights, 0,
                              job->has_sigma ? "--sigma must be above 0"
                                             : "a weight must be above 0"))
            return false;
        for (size_t row = 0; job->has_sigma && row < job->rows; row++)
            job->weights[row] = 1 / (job->weights[row] * job->weights[row]);
    }
    if (equation->is_implicit) return true;
    job->observed = cli_fit_values(job, equation->observed);
    return values_are_sound(job, equation->observed, job->observed, -INFINITY,
                            "the side without parameters is not finite in this row");
}

/* NaN where nothing is observed that varies. */
static double explained_share(const cli_fit_job *job) {
    if (!job->observed) return NAN;
    double total = 0, sum = 0, squares = 0;
    for (size_t row = 0; row < job->rows; row++) {
        const double weight = job->weights ? job->weights[row] : 1;
        total += weight;
        sum += weight * (job->observed[row] - job->observed[0]);
    }
    const double mean = job->observed[0] + sum / total;
    for (size_t row = 0; row < job->rows; row++)
        squares += (job->weights ? job->weights[row] : 1) * (job->observed[row] - mean) *
                   (job->observed[row] - mean);
    return squares > 0 ? 1 - job->report.value / squares : NAN;
}

static void explain_bad_start(const cli_fit_job *job, gw_node residual) {
    const cli_equation *equation = &job->equation;
    for (size_t j = 0; j < equation->n_parameters; j++) {
        if (!isnan(gw_value(equation->parameters[j]))) continue;
        cli_fail(
            "none of the starts tried gives a finite value and slope in every row. Give starts, "
            "such as %s=1, and check that the data lie in the formula's domain",
            gw_name_of(equation->parameters[j]));
        return;
    }
    double *values = cli_fit_values(job, residual);
    if (values_are_sound(
            job, equation->fitted, values, -INFINITY,
            "the start lies outside the formula's domain, or overflows, in this row; give another"))
        cli_fail("the start lies on the edge of the formula's domain, or overflows; give another");
    free(values);
}

static bool both_sides_vanish(const cli_fit_job *job) {
    if (!job->equation.is_implicit || job->report.value != 0) return false;
    double *values = cli_fit_values(job, job->equation.observed);
    bool vanishes = values != NULL;
    for (size_t row = 0; vanishes && row < job->rows; row++) vanishes = values[row] == 0;
    free(values);
    return vanishes;
}

static cli_status solve_and_report(cli_fit_job *job, const cli_call *call, size_t steps) {
    const cli_equation *equation = &job->equation;
    gw_node residual = gw_sub(equation->observed, equation->fitted);
    if (job->weights)
        residual = job->has_sigma ? gw_div(residual, equation->weight)
                                  : gw_mul(residual, gw_sqrt(equation->weight));
    const gw_solver_options options = {.n_variables = equation->n_parameters,
                                       .variables = equation->parameters,
                                       .lower = job->lower,
                                       .upper = job->upper,
                                       .n_inputs = equation->n_inputs,
                                       .rows = job->rows,
                                       .inputs = equation->inputs,
                                       .data = (const double *const *)job->data,
                                       .max_steps = steps,
                                       .search = !cli_given(call, FIT_LOCAL),
                                       .known_deviation = job->has_sigma,
                                       .errors = job->errors,
                                       .covariance = job->covariance};
    gw_failure failure = {gw_least_squares(residual, &options, &job->report), ""};
    if (failure.status != GW_OK)
        (void)snprintf(failure.message, sizeof failure.message, "%s", gw_error(equation->graph));
    if (job->report.stop == GW_STOP_ERROR) return cli_fail("%s", failure.message);
    gw_error_clear(equation->graph);
    if (job->report.stop == GW_STOP_BAD_START) return explain_bad_start(job, residual), CLI_FAILURE;
    if (both_sides_vanish(job))
        return cli_fail("the parameters can make both sides 0, which fits any data. Replace one of "
                        "them by a number, as in y = b*x for a*y = b*x");

    job->r2 = explained_share(job);
    if (job->report.left_start)
        (void)fputs("The given start led to a worse fit, so this comes from another; --local keeps "
                    "to yours.\n",
                    stderr);
    (cli_given(call, FIT_JSON) ? cli_fit_json : cli_fit_print)(job);
    (void)fflush(stdout);
    const char *plot = cli_text(call, FIT_PLOT);
    if (plot && !cli_fit_plot(job, call->arguments[0], plot)) return CLI_FAILURE;
    return failure.status == GW_OK ? CLI_SUCCESS : cli_fail("%s", failure.message);
}

static bool prepare_fit(cli_fit_job *job, const cli_call *call) {
    const char *plot = cli_text(call, FIT_PLOT);
    const char *weight = cli_text(call, job->has_sigma ? FIT_SIGMA : FIT_WEIGHTS);
    if (job->has_sigma && cli_given(call, FIT_WEIGHTS))
        return CLI_REFUSE("give --weights or --sigma, not both");
    if (plot && !cli_may_write(plot, CLI_PICTURE, 1, call->arguments + 1)) return false;
    job->table = cli_open_table(call, call->arguments[1]);
    if (!job->table || !cli_equation_read(&job->equation, job->table, call, weight) ||
        !read_bounds(job, call))
        return false;
    for (size_t j = 0; cli_given(call, FIT_LOCAL) && j < job->equation.n_parameters; j++)
        if (isnan(gw_value(job->equation.parameters[j])) && job->lower[j] < job->upper[j])
            return CLI_REFUSE("--local needs a start for %s",
                              gw_name_of(job->equation.parameters[j]));
    gw_failure failure = {0};
    if (gw_table_next(job->table, SIZE_MAX, &failure) != GW_OK)
        return CLI_REFUSE("%s", failure.message);
    return read_fit_rows(job) && read_known_sides(job, weight != NULL);
}

static cli_status run_fit(const cli_call *call) {
    cli_fit_job job = {.has_sigma = cli_given(call, FIT_SIGMA)};
    size_t steps = 0;
    const bool is_ready = cli_count(call, FIT_STEPS, 1, &steps) && prepare_fit(&job, call);
    const cli_status status = is_ready ? solve_and_report(&job, call, steps) : CLI_FAILURE;
    for (size_t i = 0; job.data && i < job.equation.n_inputs; i++) free(job.data[i]);
    free((void *)job.data);
    free(job.observed);
    free(job.weights);
    free(job.lower);
    cli_equation_free(&job.equation);
    gw_table_free(job.table);
    return status;
}

const cli_command cli_fit = {
    .name = "fit",
    .arguments = "FORMULA TABLE [NAME=START...]",
    .least_arguments = 2,
    .most_arguments = SIZE_MAX,
    .summary = "Fit a formula's parameters to a table, by least squares",
    .details =
        "Names that are columns are data, and the others are parameters. Either side may be a\n"
        "formula. Parameters without a start are searched for. The status is 0 only if the fit\n"
        "has converged and the data determine every parameter.\n\n"
        "  gradweave fit 'y = a*(1 - exp(-k*t))' data.csv\n"
        "  gradweave fit 'log(y) = a + b*x' data.csv --plot fit.svg\n"
        "  gradweave fit 'v = Vmax*S/(Km + S)' rates.csv Km=0.5 --bound Km=0: --sigma error\n",
    .options =
        {
            CLI_READING_OPTIONS,
            [FIT_WEIGHTS] = {"weights", "FORMULA", "each row's weight, such as a column or 1/y^2"},
            [FIT_SIGMA] = {"sigma", "FORMULA", "each row's known standard deviation"},
            [FIT_BOUND] = {"bound", "NAME=LOW:HIGH",
                           "keep a parameter there; either end may be left out"},
            [FIT_LOCAL] = {"local", NULL, "go only from the given starts, and try no others"},
            [FIT_STEPS] = {"steps", "N", "give up after N steps (default: 5000)"},
            [FIT_PLOT] = {"plot", "FILE.svg", "draw the data, the curve and the residuals"},
            [FIT_JSON] = {"json", NULL, "print the results as JSON"},
        },
    .run = run_fit,
};
