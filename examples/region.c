/* Two hidden layers mark out a region of separate pieces with sharp edges: the first draws lines,
 * the second joins lines into pieces, and the output joins the pieces. */
#include "lesson.h"

enum { TRAINING = 1500, TESTING = 500, ROWS = TRAINING + TESTING };

/* A square and a triangle. */
static bool is_inside(double x, double y) {
    return (x > -1.6 && x < -0.2 && y > 0.2 && y < 1.6) || (x < 1.6 && y > -1.6 && y < x - 1);
}

int main(void) {
    static double points[ROWS][2], targets[ROWS], outputs[TESTING];
    static size_t classes[ROWS];
    uint64_t seed = 1;
    for (size_t i = 0; i < ROWS; i++) {
        points[i][0] = 2 * noise(&seed);
        points[i][1] = 2 * noise(&seed);
        classes[i] = is_inside(points[i][0], points[i][1]);
        targets[i] = (double)classes[i];
    }

    gw_graph *g = gw_graph_new();
    const gw_mlp_options design = {.loss = GW_CROSS_ENTROPY};
    const gw_train_options options = {
        .optimizer = {.rate = 0.02}, .schedule = GW_SCHEDULE_COSINE, .epochs = 200};
    gw_mlp *mlp = gw_mlp_new(g, 4, (size_t[]){2, 16, 8, 1}, &design);
    gw_mlp_train(mlp, &(gw_rows){.count = TRAINING, .doubles = {points[0], targets}}, &options,
                 NULL);
    gw_mlp_predict(mlp, TESTING, points[TRAINING], outputs);
    stop_on(gw_error(g));

    size_t right = 0;
    for (size_t i = 0; i < TESTING; i++) right += (outputs[i] > 0.5) == classes[TRAINING + i];
    printf("  right on %zu of %d new points\n", right, TESTING);
    claim(100 * right >= (size_t)97 * TESTING, "two hidden layers learn the region");

    const gw_boundary_view view = {.count = TESTING,
                                   .points = points[TRAINING],
                                   .classes = &classes[TRAINING],
                                   .class_names = (const char *[]){"outside", "inside"},
                                   .scores = gw_mlp_function(mlp, NULL),
                                   .threshold = 0.5};
    const gw_plot_options look = {.title = "Two hidden layers", .x_label = "x", .y_label = "y"};
    gw_failure failure = {0};
    gw_plot_boundary(&view, "region.svg", &look, &failure);
    stop_on_failure(&failure);
    gw_mlp_free(mlp);
    gw_graph_free(g);
    return 0;
}
