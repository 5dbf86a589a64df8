/* A Gaussian process learns its height, length scale and noise by maximum likelihood. It then
 * predicts a curve, and says how sure it is. */
#include "lesson.h"

enum { POINTS = 80, TESTS = 41 };
#define NOISE 0.2

typedef struct {
    gw_node height, length, noise;
} scales;

static gw_node covariance(scales s, gw_node distances) {
    const gw_node nearness = gw_exp(gw_scale(gw_square(gw_div(distances, s.length)), -0.5));
    return gw_mul(gw_square(s.height), nearness);
}

static gw_node covariance_of_data(scales s, gw_node x) {
    const gw_node rows = gw_broadcast(x, (gw_shape){2, {POINTS, POINTS}});
    return gw_add(covariance(s, gw_sub(rows, gw_transpose(rows))),
                  gw_mul(gw_square(s.noise), gw_identity(x.graph, POINTS)));
}

/* The negative log-likelihood, less its constant. */
static gw_node surprise(gw_node K, gw_node y) {
    return gw_scale(gw_add(gw_dot(y, gw_solve(K, y)), gw_logdet(K)), 0.5);
}

/* A program from a point to the mean there, plus so many standard deviations. */
static gw_program *predictor(scales s, gw_node K, gw_node x, gw_node y, double deviations) {
    const gw_node point = gw_const(x.graph, 0), k = covariance(s, gw_sub(x, point));
    const gw_node weights = gw_solve(K, k);
    const gw_node variance = gw_sub(gw_square(s.height), gw_dot(weights, k));
    const gw_node value = gw_add(gw_dot(weights, y), gw_scale(gw_sqrt(variance), deviations));
    return gw_compile(1, &point, 1, &value);
}

static double truth(double x) { return sin(2 * x) + 0.5 * cos(0.7 * x); }

int main(void) {
    double xs[POINTS], ys[POINTS];
    uint64_t seed = 1;
    for (size_t i = 0; i < POINTS; i++) { /* no point lies between −1 and 1 */
        xs[i] = (i % 2 ? 3 : -3) + 2 * noise(&seed);
        ys[i] = truth(xs[i]) + NOISE * (noise(&seed) + noise(&seed) + noise(&seed));
    }

    /* The variables are logarithms, so that the scales stay positive. */
    gw_graph *g = gw_graph_new();
    const scales s = {gw_exp(gw_var(g, "log_height", 0)), gw_exp(gw_var(g, "log_length", 0)),
                      gw_exp(gw_var(g, "log_noise", 0))};
    const gw_node x = gw_const_tensor(g, "x", (gw_shape){1, {POINTS}}, xs);
    const gw_node y = gw_const_tensor(g, "y", (gw_shape){1, {POINTS}}, ys);
    const gw_node K = covariance_of_data(s, x);
    gw_minimize(surprise(K, y), NULL, NULL);
    const gw_plot_function lines[] = {{run_at_points, predictor(s, K, x, y, 0), "mean"},
                                      {run_at_points, predictor(s, K, x, y, 2), "mean + 2σ"},
                                      {run_at_points, predictor(s, K, x, y, -2), "mean − 2σ"}};
    stop_on(gw_error(g));
    printf("  height %.3f, length %.3f, noise %.3f\n", gw_value(s.height), gw_value(s.length),
           gw_value(s.noise));
    claim(fabs(gw_value(s.noise) - NOISE) < 0.2 * NOISE, "it has found the noise in the data");

    size_t inside = 0;
    double widths[TESTS];
    for (size_t i = 0; i < TESTS; i++) {
        const double point = 10 * (double)i / (TESTS - 1) - 5;
        double high, low;
        gw_run(lines[1].data, &point, &high);
        gw_run(lines[2].data, &point, &low);
        inside += low < truth(point) && truth(point) < high;
        widths[i] = high - low;
    }
    printf("  %zu of %d true values lie within two deviations\n", inside, TESTS);
    claim(inside > TESTS * 3 / 4, "the band holds most of the true curve");
    claim(widths[TESTS / 2] > 3 * widths[TESTS / 4], "it is less sure where it has no data");

    gw_failure failure = {0};
    gw_plot_fit(&(gw_series){"data", POINTS, xs, ys}, LENGTH(lines), lines, "gaussian_process.svg",
                &(gw_plot_options){"A Gaussian process", .x_label = "x", .y_label = "y"}, &failure);
    stop_on_failure(&failure);
    for (size_t i = 0; i < LENGTH(lines); i++) gw_program_free(lines[i].data);
    gw_graph_free(g);
    return 0;
}
