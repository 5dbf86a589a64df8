/* Training by hand: a step for each sample, a step for each batch, and a local minimum. */
#include "lesson.h"

enum { ROWS = 8, EPOCHS = 12, BATCHES = 80, MOST_STEPS = 100 };

/* A model of two weights, its error on one row, and the rows. */
typedef struct {
    gw_node w, b, x, t, E;
    double xs[ROWS], ts[ROWS];
} problem;

typedef struct {
    size_t count;
    double ws[MOST_STEPS], bs[MOST_STEPS];
} trail;

static void remember(const problem *p, trail *path) {
    path->ws[path->count] = gw_value(p->w);
    path->bs[path->count++] = gw_value(p->b);
}

static void start_at(const problem *p, double w, double b, trail *path) {
    gw_set(p->w, w);
    gw_set(p->b, b);
    remember(p, path);
}

static void epoch_per_sample(const problem *p, double eta, trail *path) {
    for (size_t row = 0; row < ROWS; row++) {
        gw_set(p->x, p->xs[row]);
        gw_set(p->t, p->ts[row]);
        gw_backward(p->E);
        gw_set(p->w, gw_value(p->w) - eta * gw_grad(p->w));
        gw_set(p->b, gw_value(p->b) - eta * gw_grad(p->b));
        remember(p, path);
    }
}

static void epoch_in_one_batch(const problem *p, double eta, trail *path) {
    double w_slope = 0, b_slope = 0;
    for (size_t row = 0; row < ROWS; row++) {
        gw_set(p->x, p->xs[row]);
        gw_set(p->t, p->ts[row]);
        gw_backward(p->E);
        w_slope += gw_grad(p->w) / ROWS;
        b_slope += gw_grad(p->b) / ROWS;
    }
    gw_set(p->w, gw_value(p->w) - eta * w_slope);
    gw_set(p->b, gw_value(p->b) - eta * b_slope);
    remember(p, path);
}

static gw_status mean_errors(size_t n, const double *weights, double *errors, void *data) {
    const problem *p = data;
    for (size_t i = 0; i < n; i++) {
        gw_set(p->w, weights[2 * i]);
        gw_set(p->b, weights[2 * i + 1]);
        errors[i] = 0;
        for (size_t row = 0; row < ROWS; row++) {
            gw_set(p->x, p->xs[row]);
            gw_set(p->t, p->ts[row]);
            errors[i] += gw_value(p->E) / ROWS;
        }
    }
    return gw_error_status(p->E.graph);
}

static double error_at(problem *p, const trail *path, size_t step) {
    double error;
    mean_errors(1, (double[]){path->ws[step], path->bs[step]}, &error, p);
    return error;
}

static void plot(problem *p, const trail paths[2], const char *const labels[2], const char *file,
                 gw_plot_options options) {
    const gw_series lines[] = {{labels[0], paths[0].count, paths[0].ws, paths[0].bs},
                               {labels[1], paths[1].count, paths[1].ws, paths[1].bs}};
    options.x_label = "w";
    options.y_label = "b";
    gw_failure failure = {0};
    gw_plot_descent(&(gw_plot_function){mean_errors, p, "mean E"}, 2, lines, file, &options,
                    &failure);
    stop_on_failure(&failure);
}

static problem problem_of(gw_graph *g, const char *formula) {
    problem p = {.w = gw_var(g, "w", 0),
                 .b = gw_var(g, "b", 0),
                 .x = gw_name(gw_const(g, 0), "x"),
                 .t = gw_name(gw_const(g, 0), "t")};
    p.E = gw_parse(g, formula, NULL);
    stop_on(gw_error(g));
    for (size_t row = 0; row < ROWS; row++) p.xs[row] = (double)(row * 3 % ROWS) / 2 - 1.5;
    return p;
}

static void samples_against_batches(gw_graph *g) {
    problem line = problem_of(g, "o = w*x + b; E = (t - o)^2 / 2");
    uint64_t seed = 1;
    for (size_t row = 0; row < ROWS; row++) line.ts[row] = 2 * line.xs[row] - 1 + noise(&seed);

    trail paths[2] = {{0}};
    start_at(&line, -1, 1.5, &paths[0]);
    for (size_t epoch = 0; epoch < EPOCHS; epoch++) epoch_per_sample(&line, 0.1, &paths[0]);
    start_at(&line, -1, 1.5, &paths[1]);
    for (size_t epoch = 0; epoch < BATCHES; epoch++) epoch_in_one_batch(&line, 0.1, &paths[1]);

    claim(error_at(&line, &paths[0], ROWS) < error_at(&line, &paths[1], 1) / 3,
          "after one epoch, a step for each sample is far ahead");
    claim(error_at(&line, &paths[1], BATCHES) < error_at(&line, &paths[0], paths[0].count - 1),
          "in the end the batch settles lower");
    plot(&line, paths, (const char *[]){"per sample", "batch"}, "sample_and_batch.svg",
         (gw_plot_options){.title = "Fitting a line, at the rate 0.1"});
}

static void local_minimum(gw_graph *g) {
    problem wave = problem_of(g, "o = sin(w*x + b); E = (t - o)^2 / 2");
    for (size_t row = 0; row < ROWS; row++) wave.ts[row] = sin(4 * wave.xs[row]);

    trail paths[2] = {{0}};
    for (size_t run = 0; run < 2; run++) {
        start_at(&wave, run ? 0.5 : 2.9, run ? -0.6 : 1, &paths[run]);
        while (paths[run].count < MOST_STEPS) epoch_in_one_batch(&wave, 0.5, &paths[run]);
    }
    const trail *stuck = &paths[1];
    const double error = error_at(&wave, stuck, MOST_STEPS - 1);
    claim(error_at(&wave, &paths[0], MOST_STEPS - 1) < 1e-9, "one start finds w = 4 and b = 0");
    claim(error > 0.2 && error_at(&wave, stuck, MOST_STEPS - 2) - error < 1e-4,
          "the other comes to rest with a large error");
    plot(&wave, paths, (const char *[]){"from w = 2.9", "from w = 0.5"}, "local_minimum.svg",
         (gw_plot_options){"Fitting a wave", .x_min = -1, 5.5, -2.2, 2.2});
}

int main(void) {
    gw_graph *g = gw_graph_new();
    samples_against_batches(g);
    local_minimum(g);
    gw_graph_free(g);
    return 0;
}
