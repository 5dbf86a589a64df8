/* Gradient ascent on F(x, y) = sin(½x² − ¼y² + 3) · cos(2x + 1 − eʸ). Each leg follows the
 * gradient for as long as F rises, so the next turns by a right angle: the path zig-zags. */
#include "lesson.h"

enum { LEGS = 14 };

static gw_node landscape(gw_node x, gw_node y) {
    gw_node bowl = gw_sub(gw_scale(gw_square(x), 0.5), gw_scale(gw_square(y), 0.25));
    gw_node ripple = gw_sub(gw_shift(gw_scale(x, 2), 1), gw_exp(y));
    return gw_mul(gw_sin(gw_shift(bowl, 3)), gw_cos(ripple));
}

/* Moves the point p along `direction` until F stops rising. */
static void climb(gw_node F, gw_node p, const double *direction) {
    const double stride = 1e-5 / hypot(direction[0], direction[1]);
    double height = -INFINITY;
    while (gw_value(F) > height) {
        height = gw_value(F);
        for (size_t i = 0; i < 2; i++) gw_set_at(p, i, gw_value_at(p, i) + stride * direction[i]);
    }
}

static void plot(gw_node F, gw_node p, const gw_series *path) {
    gw_program *program = gw_compile(1, &p, 1, &F);
    const gw_plot_function surface = {run_at_points, program, "F"};
    const gw_plot_options options = {.title = "Gradient ascent", .x_label = "x", .y_label = "y"};
    gw_failure failure = {0};
    gw_plot_descent(&surface, 1, path, "gradient_ascent.svg", &options, &failure);
    stop_on_failure(&failure);
    gw_program_free(program);
}

int main(void) {
    gw_graph *g = gw_graph_new();
    gw_node p = gw_vector(g, "p", 2, (double[]){0.1, 0.3});
    gw_node F = landscape(gw_at(p, 0), gw_at(p, 1));
    const double start = gw_value(F);

    double xs[LEGS], ys[LEGS], last[2] = {0, 0}, worst_cosine = 0;
    for (size_t leg = 0; leg < LEGS; leg++) {
        xs[leg] = gw_value_at(p, 0);
        ys[leg] = gw_value_at(p, 1);
        double gradient[2] = {0};
        gw_backward(F);
        gw_grads(p, 2, gradient);
        climb(F, p, gradient);

        const double length = hypot(gradient[0], gradient[1]);
        const double cosine = (gradient[0] * last[0] + gradient[1] * last[1]) / length;
        worst_cosine = fmax(worst_cosine, fabs(cosine));
        last[0] = gradient[0] / length;
        last[1] = gradient[1] / length;
    }
    stop_on(gw_error(g));

    printf("  F rises from %.6f to %.6f\n", start, gw_value(F));
    claim(gw_value(F) > 0.207, "the path climbs to the peak");
    claim(worst_cosine < 0.02, "each turn is a right angle");
    plot(F, p, &(gw_series){"path", LEGS, xs, ys});
    gw_graph_free(g);
    return 0;
}
