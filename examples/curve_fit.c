/* One hidden layer fits a continuous curve, and fits it better as it grows wider. */
#include "lesson.h"

enum { ROWS = 64, NETWORKS = 3 };

int main(void) {
    double xs[ROWS], ys[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        xs[i] = 6.0 * (double)i / (ROWS - 1) - 3;
        ys[i] = sin(3 * xs[i]) * exp(-xs[i] * xs[i] / 8) + 0.3 * xs[i];
    }

    gw_graph *g = gw_graph_new();
    const size_t widths[NETWORKS] = {1, 3, 16};
    const char *labels[NETWORKS] = {"1 hidden unit", "3 hidden units", "16 hidden units"};
    const gw_rows rows = {.count = ROWS, .doubles = {xs, ys}};
    const gw_train_options options = {
        .optimizer = {.rate = 0.03}, .schedule = GW_SCHEDULE_COSINE, .epochs = 3000};
    gw_mlp *networks[NETWORKS];
    gw_plot_function curves[NETWORKS];
    double errors[NETWORKS];
    for (size_t i = 0; i < NETWORKS; i++) {
        gw_train_report report;
        networks[i] = gw_mlp_new(g, 3, (size_t[]){1, widths[i], 1}, NULL);
        gw_mlp_train(networks[i], &rows, &options, &report);
        stop_on(gw_error(g));
        curves[i] = gw_mlp_function(networks[i], labels[i]);
        errors[i] = sqrt(2 * report.loss);
        printf("  %s: root mean square error %.4f\n", labels[i], errors[i]);
    }
    claim(errors[0] > errors[1] && errors[1] > errors[2], "the error falls with width");
    claim(errors[2] < 0.03, "16 units follow the curve");

    gw_failure failure = {0};
    const gw_plot_options look = {.title = "One hidden layer", .x_label = "x", .y_label = "y"};
    gw_plot_fit(&(gw_series){"data", ROWS, xs, ys}, NETWORKS, curves, "curve_fit.svg", &look,
                &failure);
    stop_on_failure(&failure);
    for (size_t i = 0; i < NETWORKS; i++) gw_mlp_free(networks[i]);
    gw_graph_free(g);
    return 0;
}
