/* A compiled gradient as the callback of GSL's BFGS minimiser. */
#include <gsl/gsl_multimin.h>

#include "lesson.h"
#include "rosenbrock.h"

static void value_and_gradient(const gsl_vector *point, void *program, double *f, gsl_vector *df) {
    const double in[2] = {gsl_vector_get(point, 0), gsl_vector_get(point, 1)};
    double out[3] = {NAN, NAN, NAN};
    gw_run(program, in, out);
    if (f) *f = out[0];
    for (size_t i = 0; df && i < 2; i++) gsl_vector_set(df, i, out[1 + i]);
}

static double value(const gsl_vector *point, void *program) {
    double f;
    value_and_gradient(point, program, &f, NULL);
    return f;
}

static void gradient(const gsl_vector *point, void *program, gsl_vector *df) {
    value_and_gradient(point, program, NULL, df);
}

int main(void) {
    gw_graph *g = gw_graph_new();
    gw_node p = gw_vector(g, "p", 2, NULL);
    gw_node f = rosenbrock(p);
    gw_program *program = gw_compile(1, &p, 2, (gw_node[]){f, gw_derive(f, p)});
    stop_on(gw_error(g));
    gw_graph_free(g); /* a program outlives its graph */

    double start[] = {-1.2, 1};
    gsl_vector_view from = gsl_vector_view_array(start, 2);
    gsl_multimin_function_fdf function = {value, gradient, value_and_gradient, 2, program};
    gsl_multimin_fdfminimizer *bfgs =
        gsl_multimin_fdfminimizer_alloc(gsl_multimin_fdfminimizer_vector_bfgs2, 2);
    gsl_multimin_fdfminimizer_set(bfgs, &function, &from.vector, 0.01, 0.1);
    int steps = 0;
    while (steps < 200 && gsl_multimin_test_gradient(bfgs->gradient, 1e-8) == GSL_CONTINUE &&
           gsl_multimin_fdfminimizer_iterate(bfgs) == GSL_SUCCESS)
        steps++;

    const double x = gsl_vector_get(bfgs->x, 0), y = gsl_vector_get(bfgs->x, 1);
    printf("  %d steps reach (%.8f, %.8f)\n", steps, x, y);
    claim(hypot(x - 1, y - 1) < 1e-6, "GSL finds the minimum");
    gsl_multimin_fdfminimizer_free(bfgs);
    gw_program_free(program);
    return 0;
}
