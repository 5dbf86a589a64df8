/* Newton's method, p ← p − H⁻¹ ∇f. The gradient and the Hessian are nodes, so they follow p. */
#include "lesson.h"
#include "rosenbrock.h"

enum { STEPS = 7 };

int main(void) {
    gw_graph *g = gw_graph_new();
    gw_node p = gw_vector(g, "p", 2, (double[]){-1.2, 1});
    gw_node f = rosenbrock(p);
    gw_node gradient = gw_derive(f, p), hessian = gw_hessian(f, 1, &p);
    stop_on(gw_error(g));

    double xs[STEPS + 1] = {gw_value_at(p, 0)}, ys[STEPS + 1] = {gw_value_at(p, 1)};
    for (size_t i = 1; i <= STEPS; i++) {
        double d[2], H[4];
        gw_values(gradient, 2, d);
        gw_values(hessian, 4, H);
        const double determinant = H[0] * H[3] - H[1] * H[2];
        xs[i] = xs[i - 1] - (H[3] * d[0] - H[1] * d[1]) / determinant;
        ys[i] = ys[i - 1] - (H[0] * d[1] - H[2] * d[0]) / determinant;
        gw_set_values(p, 2, (double[]){xs[i], ys[i]});
        printf("  step %zu: f(%9.6f, %9.6f) = %.3g\n", i, xs[i], ys[i], gw_value(f));
    }
    claim(hypot(xs[STEPS] - 1, ys[STEPS] - 1) < 1e-12, "seven steps reach the minimum");

    gw_node height = gw_log1p(f); /* spreads the contours over the valley's floor */
    gw_program *program = gw_compile(1, &p, 1, &height);
    const gw_plot_options look = {.title = "Newton's method", .x_label = "x", .y_label = "y"};
    gw_failure failure = {0};
    gw_plot_descent(&(gw_plot_function){run_at_points, program, "ln(1 + f)"}, 1,
                    &(gw_series){"path", STEPS + 1, xs, ys}, "newton.svg", &look, &failure);
    stop_on_failure(&failure);
    gw_program_free(program);
    gw_graph_free(g);
    return 0;
}
