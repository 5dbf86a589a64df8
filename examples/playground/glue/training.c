/* A run of training, one point at a time and in order, so that each step is the Δw = η δ x that the
 * picture of the network showed before it. */
#include <math.h>
#include <string.h>

#include "glue.h"
#include "reply.h"

enum { MOST_POINTS = 500, MOST_EPOCHS = 20000, MOST_DEPTH = 4, FEW_EPOCHS = 10 };

typedef struct {
    gw_graph *graph;
    gw_mlp *network;
    gw_trainer *trainer; /* NULL for a perceptron */
    double rate;
    size_t count;
    double points[MOST_POINTS][2], targets[MOST_POINTS];
    size_t classes[MOST_POINTS];
    size_t samples;                                          /* seen so far */
    double epochs[MOST_EPOCHS + 1], losses[MOST_EPOCHS + 1]; /* from epoch 0 */
} training_run;

static training_run run;

static gw_rows rows_from(size_t first, size_t count) {
    return (gw_rows){.count = count, .doubles = {run.points[first], run.targets + first}};
}

static size_t count_wrong(void) {
    double outputs[MOST_POINTS] = {0};
    size_t wrong = 0;
    gw_mlp_predict(run.network, run.count, run.points[0], outputs);
    for (size_t i = 0; i < run.count; i++) wrong += (outputs[i] >= 0.5) != (run.classes[i] == 1);
    return wrong;
}

static double current_loss(void) {
    const gw_rows all = rows_from(0, run.count);
    return run.trainer ? gw_trainer_loss(run.trainer, &all) : (double)count_wrong();
}

static void record_loss(void) {
    const size_t epoch = run.samples / run.count;
    run.epochs[epoch] = (double)epoch;
    run.losses[epoch] = current_loss();
}

static void make_network(size_t depth, size_t width, const gw_mlp_options *options) {
    size_t widths[MOST_DEPTH + 2] = {2};
    for (size_t i = 1; i <= depth; i++) widths[i] = width;
    widths[depth + 1] = 1;
    run.network = gw_mlp_new(run.graph, depth + 2, widths, options);
    run.trainer = gw_mlp_trainer(
        run.network, &(gw_train_options){.optimizer = {GW_SGD, .rate = run.rate}, .batch = 1});
}

void begin_training(size_t n, const double *labelled, size_t depth, size_t width,
                    const char *activation, bool cross_entropy, double rate, size_t seed) {
    gw_trainer_free(run.trainer);
    gw_mlp_free(run.network);
    gw_graph_free(run.graph);
    memset(&run, 0, sizeof run);
    run.graph = gw_graph_new();
    run.rate = rate;
    const gw_mlp_options options = {.hidden = gw_activation_named(activation),
                                    .output = GW_SIGMOID,
                                    .loss = cross_entropy ? GW_CROSS_ENTROPY : GW_SQUARED_ERROR,
                                    .seed = seed};
    if (n > MOST_POINTS || depth > MOST_DEPTH)
        gw_fail(run.graph, GW_ERROR_LIMIT, "the most is %d points and %d hidden layers",
                MOST_POINTS, MOST_DEPTH);
    else if (options.hidden == GW_SIGN)
        run.network = gw_perceptron_new(run.graph, 2, 1);
    else
        make_network(depth, width, &options);
    for (; run.count < n && !gw_error(run.graph); run.count++, labelled += 3) {
        memcpy(run.points[run.count], labelled, sizeof run.points[0]);
        run.classes[run.count] = labelled[2] > 0;
        run.targets[run.count] = labelled[2] > 0 ? 1 : run.trainer ? 0 : -1;
    }
    if (run.count) record_loss();
    reply_begin();
    reply_end(run.graph);
}

static bool keep_line(const gw_mlp *perceptron, size_t epoch, size_t row, void *line) {
    (void)epoch, (void)row;
    return gw_perceptron_boundary(perceptron, 0, 3, line) == GW_OK;
}

/* gw_perceptron_train ends on the best weights that it saw, and a lesson wants the last. */
static void apply_perceptron_rule(const gw_rows *rows) {
    double line[3];
    gw_perceptron_boundary(run.network, 0, 3, line);
    const gw_perceptron_options options = {.rate = run.rate,
                                           .epochs = 1,
                                           .in_order = true,
                                           .progress_data = line,
                                           .on_update = keep_line};
    gw_perceptron_train(run.network, rows, &options, NULL);
    gw_perceptron_set_boundary(run.network, 0, 3, line);
}

static bool has_converged(void) {
    return run.count && !run.trainer && run.losses[run.samples / run.count] == 0;
}

static bool is_at_limit(void) { return run.samples >= MOST_EPOCHS * run.count; }

static void learn_until(size_t samples) {
    while (run.samples < samples && !is_at_limit() && !has_converged() && !gw_error(run.graph)) {
        const size_t first = run.samples % run.count, wanted = samples - run.samples;
        const gw_rows rows =
            rows_from(first, wanted < run.count - first ? wanted : run.count - first);
        if (run.trainer)
            gw_trainer_steps(run.trainer, &rows, NULL);
        else
            apply_perceptron_rule(&rows);
        run.samples += rows.count;
        if (run.samples % run.count == 0) record_loss();
    }
}

static void plot_boundary(const gw_plot_options *options, gw_failure *failure) {
    double lines[GW_MAX_PLOTTED_LINES][3];
    const gw_mlp_info info = gw_mlp_inspect(run.network);
    const gw_boundary_view view = {.count = run.count,
                                   .points = run.points[0],
                                   .classes = run.classes,
                                   .scores = gw_mlp_function(run.network, NULL),
                                   .threshold = run.trainer ? 0.5 : 0,
                                   .hide_confidence = !run.trainer,
                                   .n_lines = info.n_layers > 1 ? info.layers[0].width : 0,
                                   .lines = lines[0]};
    for (size_t unit = 0; unit < view.n_lines && unit < GW_MAX_PLOTTED_LINES; unit++)
        gw_perceptron_boundary(run.network, unit, 3, lines[unit]);
    gw_plot_boundary(&view, "boundary.svg", options, failure);
}

static void plot_losses(gw_failure *failure) {
    const gw_series losses = {NULL, run.count ? run.samples / run.count + 1 : 0, run.epochs,
                              run.losses};
    gw_plot_options options = {.x_label = "epoch",
                               .y_label = run.trainer ? "mean loss" : "wrong points"};
    /* Axes that fit the first few epochs would make the smallest change look large. */
    for (size_t i = 0; i < losses.count && losses.count <= FEW_EPOCHS; i++) {
        options.x_max = FEW_EPOCHS;
        options.y_max = fmax(options.y_max, 1.2 * run.losses[i]);
    }
    gw_plot_loss(1, &losses, "loss.svg", &options, failure);
}

static void draw_next_sample(void) {
    const size_t next = run.count ? run.samples % run.count : 0;
    const gw_sample_view sample = {run.points[next], run.targets + next, .rate = run.rate};
    gw_mlp_draw(
        run.network, NULL, NULL, "network.dot",
        &(gw_network_view_options){.hide_legend = true, .sample = run.count ? &sample : NULL});
}

void train_until(size_t samples, double x_min, double x_max, double y_min, double y_max) {
    reply_begin();
    learn_until(samples);
    if (!gw_error(run.graph)) {
        gw_failure failure = {0};
        plot_boundary(&(gw_plot_options){NULL, "x₁", "x₂", x_min, x_max, y_min, .y_max = y_max},
                      &failure);
        plot_losses(&failure);
        draw_next_sample();
        if (failure.status != GW_OK) gw_fail(run.graph, failure.status, "%s", failure.message);
    }
    if (!gw_error(run.graph) && run.count) {
        reply_number("samples", (double)run.samples);
        reply_number("loss", current_loss());
        reply_number("wrong", (double)count_wrong());
        reply_text("ending", has_converged() ? "converged" : is_at_limit() ? "limit" : "");
    }
    reply_end(run.graph);
}
