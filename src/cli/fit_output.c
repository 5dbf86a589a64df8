/* A fit as text, as JSON and as a plot. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/fit.h"
#include "cli/formulas.h"
#include "cli/tables.h"

double *cli_fit_values(const cli_fit_job *job, gw_node node) {
    const cli_equation *equation = &job->equation;
    double *values = cli_allocate(job->rows, sizeof *values);
    gw_program *program = gw_compile(equation->n_inputs, equation->inputs, 1, &node);
    const bool ran =
        cli_graph_ok(equation->graph) &&
        (gw_run_rows(program, job->rows, (const double *const *)job->data, &values) == GW_OK ||
         CLI_REFUSE("%s", gw_program_error(program)));
    gw_program_free(program);
    if (!ran) free(values);
    return ran ? values : NULL;
}

static bool is_on_bound(const cli_fit_job *job, size_t j) {
    const double value = gw_value(job->equation.parameters[j]);
    return (value == job->lower[j] || value == job->upper[j]) && !(job->errors[j] > 0);
}

/* Nine, or more where the error would otherwise be lost in the last of them. */
static int digits_to_show(double value, double error) {
    const double known = log10(fabs(value) / error);
    return known > 6 && known < 13 ? (int)known + 3 : 9;
}

static void print_reading(const cli_fit_job *job) {
    const cli_equation *equation = &job->equation;
    char *left = cli_formula_text(equation->observed, false),
         *right = cli_formula_text(equation->fitted, false);
    printf("Read as: %s = %s\nData:    %zu row%s of", left, right, job->rows,
           job->rows == 1 ? "" : "s");
    free(left);
    free(right);
    for (size_t i = 0; i < equation->n_inputs; i++) {
        const char *name = gw_name_of(equation->inputs[i]);
        const char *column = gw_table_column(job->table, equation->columns[i]).name;
        printf("%s ", i ? "," : "");
        cli_put_label(column);
        if (strcmp(name, column) != 0) printf(" as %s", name);
    }
    printf("\n\n");
}

void cli_fit_print(const cli_fit_job *job) {
    const cli_equation *equation = &job->equation;
    const bool converged = job->report.stop == GW_STOP_CONVERGED;
    const size_t freedom = job->report.degrees_of_freedom;
    size_t width = strlen("parameter");
    for (size_t j = 0; j < equation->n_parameters; j++)
        if (cli_width(gw_name_of(equation->parameters[j])) > width)
            width = cli_width(gw_name_of(equation->parameters[j]));
    print_reading(job);
    if (!converged) puts("The fit has failed. This is only where it stopped:\n");
    printf("%-*s  %20s%s\n", (int)width, "parameter", "value", converged ? "  standard error" : "");
    for (size_t j = 0; j < equation->n_parameters; j++) {
        const char *name = gw_name_of(equation->parameters[j]);
        const double value = gw_value(equation->parameters[j]);
        printf("%s%*s  %20.*g", name, (int)(width - cli_width(name)), "",
               digits_to_show(value, job->errors[j]), value);
        if (is_on_bound(job, j))
            printf("  %14s", job->lower[j] == job->upper[j] ? "fixed" : "on its bound");
        else if (!isfinite(job->errors[j]))
            printf("%s", isinf(job->errors[j]) ? "  not determined"
                         : converged           ? "         unknown"
                                               : "");
        else
            printf("  %14.5g", job->errors[j]);
        putchar('\n');
    }
    putchar('\n');
    if (job->has_sigma) printf("χ²: %.6g\n", job->report.value);
    if (freedom)
        printf("Residual deviation: %.6g, with %zu degree%s of freedom\n", job->report.deviation,
               freedom, freedom == 1 ? "" : "s");
    else
        puts("There are no more rows than parameters, so the scatter is unknown.");
    if (!isnan(job->r2)) printf("R²: %.6f\n", job->r2);
}

/* What is not known is null. */
static void json_figure(const char *before, double value) {
    printf("%s%s", before, isfinite(value) ? "" : "null");
    if (isfinite(value)) cli_json_number(stdout, value + 0.0); /* never -0 */
}

static void json_by_parameter(const cli_fit_job *job, bool errors) {
    printf(",\n \"%s\": {", errors ? "errors" : "parameters");
    for (size_t j = 0; j < job->equation.n_parameters; j++) {
        const gw_node parameter = job->equation.parameters[j];
        printf("%s", j ? ", " : "");
        cli_json_string(stdout, gw_name_of(parameter));
        json_figure(": ", !errors               ? gw_value(parameter)
                          : is_on_bound(job, j) ? NAN
                                                : job->errors[j]);
    }
    putchar('}');
}

void cli_fit_json(const cli_fit_job *job) {
    static const char *const stops[] = {[GW_STOP_CONVERGED] = "converged",
                                        [GW_STOP_RANK_DEFICIENT] = "rank-deficient",
                                        [GW_STOP_STALLED] = "stalled",
                                        [GW_STOP_STEP_LIMIT] = "step limit"};
    const gw_solver_report *report = &job->report;
    const size_t n = job->equation.n_parameters;
    printf("{\"converged\": %s, \"stop\": \"%s\", \"rows\": %zu, "
           "\"rows_left_out\": %zu",
           report->stop == GW_STOP_CONVERGED ? "true" : "false", stops[report->stop], job->rows,
           gw_table_inspect(job->table).rows - job->rows);
    json_by_parameter(job, false);
    json_by_parameter(job, true);
    for (size_t i = 0; i < n * n; i++)
        json_figure(i == 0 ? ",\n \"covariance\": [[" : i % n ? ", " : "], [", job->covariance[i]);
    json_figure("]],\n \"sum_of_squares\": ", report->value);
    json_figure(", \"residual_deviation\": ", report->deviation);
    json_figure(", \"r2\": ", job->r2);
    printf(", \"degrees_of_freedom\": %zu}\n", report->degrees_of_freedom);
}

/* Without a program, the curve is y = x. */
static gw_status trace_fitted_curve(size_t n, const double *points, double *values, void *program) {
    if (!program) memcpy(values, points, n * sizeof *values);
    return program ? gw_run_rows(program, n, &points, &values) : GW_OK;
}

/* For the caller to free. A column is called by its own name, which may hold a unit. */
static char *label_of_side(const cli_fit_job *job, gw_node side) {
    for (size_t i = 0; i < job->equation.n_inputs; i++) {
        const char *name = gw_table_column(job->table, job->equation.columns[i]).name;
        if (gw_same(side, job->equation.inputs[i]))
            return memcpy(cli_allocate(strlen(name) + 1, 1), name, strlen(name));
    }
    return cli_formula_text(side, false);
}

/* A function of one column is drawn against it. Otherwise one side is drawn against the other. */
bool cli_fit_plot(const cli_fit_job *job, const char *title, const char *path) {
    const cli_equation *equation = &job->equation;
    gw_node across = equation->fitted;
    size_t count = 0;
    for (size_t i = 0; i < equation->n_inputs; i++)
        if (cli_depends_on(equation->fitted, equation->inputs[i]))
            across = equation->inputs[i], count++;
    if (count != 1) across = equation->fitted;
    gw_program *curve = count == 1 ? gw_compile(1, &across, 1, &equation->fitted) : NULL;
    double *x = cli_fit_values(job, across),
           *y = x ? cli_fit_values(job, equation->observed) : NULL;
    char *x_label = label_of_side(job, across), *y_label = label_of_side(job, equation->observed);
    const gw_plot_options options = {
        .title = title, .x_label = x_label, .y_label = y_label, .residuals = true};
    const char *label = job->report.stop == GW_STOP_CONVERGED ? "fit" : "failed fit";
    gw_failure failure = {0};
    if (y && gw_plot_fit(&(gw_series){"data", job->rows, x, y}, 1,
                         &(gw_plot_function){trace_fitted_curve, curve, label}, path, &options,
                         &failure) != GW_OK)
        cli_fail("%s", failure.message);
    const bool is_drawn = y && failure.status == GW_OK;
    free(x);
    free(y);
    free(x_label);
    free(y_label);
    gw_program_free(curve);
    return is_drawn;
}
