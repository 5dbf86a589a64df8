/* Solves the Moré-Garbow-Hillstrom problems from 1, 10 and 100 times their starts, and prints a
 * line for each run. Usage: mgh [lbfgs]. With WITH_MINPACK, the solver is cminpack's lmder1, on the
 * same compiled residuals and exact Jacobian. */
#include "bench.h"
#include "mgh_problems.h"

typedef struct {
    double cost;
    size_t evaluations;
    int stop;
} mgh_outcome;

#ifdef WITH_MINPACK
#include <cminpack.h>

typedef struct {
    gw_program *program;
    size_t evaluations;
} minpack_job;

static int evaluate_for_minpack(void *data, int m, int n, const double *x, double *residuals,
                                double *jacobian, int stride, int wanted) {
    minpack_job *job = data;
    double out[MGH_MOST * (MGH_MOST + 1)];
    gw_run(job->program, x, out);
    job->evaluations += wanted == 1;
    for (int i = 0; i < m; i++) {
        if (wanted == 1) residuals[i] = out[i];
        for (int j = 0; wanted == 2 && j < n; j++) jacobian[i + j * stride] = out[m + i * n + j];
    }
    return 0;
}

static mgh_outcome solve(gw_node residuals, bool by_lbfgs) {
    (void)by_lbfgs;
    const gw_node x = gw_find(residuals.graph, "x");
    const int m = (int)gw_size(residuals), n = (int)gw_size(x);
    minpack_job job = {gw_compile(1, &x, 2, (gw_node[]){residuals, gw_jacobian(residuals, 1, &x)}),
                       0};
    bench_require(job.program, gw_error(x.graph));
    double point[MGH_MOST], values[MGH_MOST], jacobian[MGH_MOST * MGH_MOST], work[6 * MGH_MOST];
    int pivots[MGH_MOST];
    gw_values(x, gw_size(x), point);
    const int stop = lmder1(evaluate_for_minpack, &job, m, n, point, values, jacobian, m,
                            sqrt(DBL_EPSILON), pivots, work, 6 * MGH_MOST);
    gw_program_free(job.program);
    return (mgh_outcome){pow(enorm(m, values), 2), job.evaluations, stop};
}
#else
static mgh_outcome solve(gw_node residuals, bool by_lbfgs) {
    gw_solver_report report;
    if (by_lbfgs)
        gw_minimize(gw_sum(gw_square(residuals)), NULL, &report);
    else
        gw_least_squares(residuals, NULL, &report);
    bench_require(report.stop != GW_STOP_ERROR, gw_error(residuals.graph));
    return (mgh_outcome){report.value, report.evaluations, (int)report.stop};
}
#endif

int main(int argc, char **argv) {
    for (const mgh_problem *each = mgh_problems; each < mgh_problems + MGH_PROBLEMS; each++) {
        for (int factor = 1; factor <= 100; factor *= 10) {
            gw_graph *graph = gw_graph_new();
            const gw_node residuals = mgh_build(graph, each, factor);
            bench_require(gw_size(residuals) == each->m, gw_error(graph));
            const mgh_outcome outcome = solve(residuals, argc > 1 && bench_asked(argv, "lbfgs"));
            printf("%s (n = %zu, m = %zu)\t%d\t%.10g\t%zu\t%d\n", each->name, each->n, each->m,
                   factor, outcome.cost, outcome.evaluations, outcome.stop);
            gw_graph_free(graph);
        }
    }
    return 0;
}
