/* Plots that run gradient descent, or the perceptron rule, in order to show it. */
#include <gradweave/pictures.h>

#include <math.h>

#include <gradweave/diff.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/number.h"
#include "nn/outcome.h"

enum { DESCENT_DEFAULT_STEPS = 30, DESCENT_RATES_TRIED = 40 };

/* The program gives the height and then the two slopes. */
static gw_status evaluate_heights(size_t n, const double *points, double *heights, void *program) {
    gw_status status = GW_OK;
    for (size_t i = 0; i < n && status == GW_OK; i++) {
        double out[3] = {0};
        status = gw_run(program, points + 2 * i, out);
        heights[i] = out[0];
    }
    return status;
}

typedef struct {
    double *xs, *ys;
    size_t count;
    bool fell; /* at every step */
    bool diverged;
} descent_run;

/* Goes on from xs[0] and ys[0]. A run that has got worse and strayed far ends there, or it would
 * shrink the rest of the picture to a dot. */
static descent_run walk_downhill(gw_program *program, double rate, descent_run run) {
    double first = NAN, before = INFINITY, *xs = run.xs, *ys = run.ys;
    const double reach = 1.5 * fmax(1, hypot(xs[0], ys[0]));
    run.fell = true;
    for (size_t i = 0; i + 1 < run.count; i++) {
        double out[3] = {NAN, NAN, NAN};
        gw_run(program, (double[]){xs[i], ys[i]}, out);
        if (i == 0) first = out[0];
        run.fell &= out[0] < before || (isfinite(before) && hypot(out[1], out[2]) < 1e-6);
        run.diverged = (out[0] - first) * rate > 0 && hypot(xs[i] - xs[0], ys[i] - ys[0]) > reach;
        if (run.diverged) run.count = i + 1;
        xs[i + 1] = xs[i] - rate * out[1];
        ys[i + 1] = ys[i] - rate * out[2];
        before = out[0];
    }
    return run;
}

static double step_length(descent_run run, size_t i) {
    return hypot(run.xs[i + 1] - run.xs[i], run.ys[i + 1] - run.ys[i]);
}

/* The first of 1, 0.3, 0.1, 0.03 ... at which no step rises and none runs away; or else 0.1. */
static double gentle_rate(gw_program *program, descent_run run) {
    for (int i = 0; i < DESCENT_RATES_TRIED; i++) {
        const double rate = (i % 2 ? 3 : 1) * pow(10, -ceil(i / 2.0));
        if (walk_downhill(program, rate, run).fell &&
            step_length(run, run.count - 2) <= 4 * step_length(run, 0))
            return rate;
    }
    return 0.1;
}

typedef struct {
    gw_descent_options options;
    gw_plot_function surface;
    double start[2];
    char labels[2 + GW_MAX_DESCENTS][80]; /* of the axes, and then of the paths */
} descent_lesson;

static gw_status plot_descents(descent_lesson *lesson, const char *path, gw_failure *failure) {
    const gw_descent_options *options = &lesson->options;
    const size_t count = options->steps + 1;
    double *points =
        count ? gw_allocate(&options->plot.allocator, count, sizeof(double[2][GW_MAX_DESCENTS]))
              : NULL;
    if (!points) return gw_failure_set(failure, GW_ERROR_MEMORY, "descent: out of memory");
    gw_series paths[GW_MAX_DESCENTS];
    size_t n = 0;
    do {
        descent_run run = {points + 2 * n * count, points + (2 * n + 1) * count, .count = count};
        run.xs[0] = lesson->start[0];
        run.ys[0] = lesson->start[1];
        const double rate =
            options->rates[n] != 0 ? options->rates[n] : gentle_rate(lesson->surface.data, run);
        run = walk_downhill(lesson->surface.data, rate, run);
        gw_format(lesson->labels[2 + n], sizeof lesson->labels[0], "rate %g%s", rate,
                  run.diverged ? ", which diverges" : "");
        paths[n] = (gw_series){lesson->labels[2 + n], run.count, run.xs, run.ys};
    } while (++n < GW_MAX_DESCENTS && options->rates[n] != 0);
    const gw_status status =
        gw_plot_descent(&lesson->surface, n, paths, path, &options->plot, failure);
    gw_release(&options->plot.allocator, points);
    return status;
}

gw_status gw_plot_gradient_descent(gw_node height, size_t n, const gw_node *leaves,
                                   const char *path, const gw_descent_options *options) {
    gw_graph *graph = height.graph;
    if (gw_nn_ready(height, __func__) != GW_OK) return gw_nn_failed(graph);
    if (!leaves || n < 1 || n > 2 || gw_size(leaves[0]) * n != 2 || gw_size(leaves[n - 1]) * n != 2)
        return GW_REFUSE(graph, GW_ERROR_ARGUMENT,
                         "a plot of descent needs two scalars or one vector of two");
    descent_lesson lesson = {.surface = {evaluate_heights, NULL, gw_name_of(height)}};
    if (options) lesson.options = *options;
    if (lesson.options.steps == 0) lesson.options.steps = DESCENT_DEFAULT_STEPS;
    gw_plot_options *plot = &lesson.options.plot;
    if (!plot->allocator.resize) plot->allocator = gw_graph_options_of(graph).allocator;
    for (size_t i = 0; i < 2; i++) {
        const char *name = gw_name_of(leaves[i % n]), **label = i ? &plot->y_label : &plot->x_label;
        lesson.start[i] = gw_value_at(leaves[i % n], i / n);
        gw_format(lesson.labels[i], sizeof lesson.labels[i], "%.70s[%zu]", name ? name : "", i);
        if (!*label) *label = n == 1 ? lesson.labels[i] : name;
    }
    const gw_position mark = gw_mark(graph);
    gw_node outputs[3] = {height};
    gw_derive_all(height, n, leaves, outputs + 1);
    gw_program *program = lesson.surface.data = gw_compile(n, leaves, n + 1, outputs);
    gw_nn_drop_since(mark);
    gw_failure failure = {0};
    if (program && plot_descents(&lesson, path, &failure) != GW_OK)
        gw_fail(graph, failure.status, "%s",
                gw_program_error(program) ? gw_program_error(program) : failure.message);
    gw_program_free(program);
    return gw_error_status(graph);
}

typedef struct {
    size_t count;
    gw_line_update updates[GW_MAX_PLOTTED_UPDATES + 1];
} update_record;

static bool record_update(const gw_mlp *perceptron, size_t epoch, size_t row, void *data) {
    update_record *record = data;
    gw_line_update *update = &record->updates[record->count++];
    *update = (gw_line_update){.epoch = epoch, .row = row};
    gw_perceptron_boundary(perceptron, 0, 3, update->line);
    return record->count < GW_LENGTH(record->updates);
}

gw_status gw_plot_perceptron(const gw_boundary_view *points, const char *path,
                             const gw_perceptron_lesson *lesson, gw_failure *failure) {
    if (!points || !points->classes)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "gw_plot_perceptron: the points or their classes are NULL");
    gw_perceptron_lesson chosen = lesson ? *lesson : (gw_perceptron_lesson){0};
    if (!chosen.plot.x_label) chosen.plot.x_label = "x₁";
    if (!chosen.plot.y_label) chosen.plot.y_label = "x₂";
    gw_graph *graph = gw_graph_new_with(&(gw_graph_options){.allocator = chosen.plot.allocator});
    gw_mlp *perceptron = gw_perceptron_new(graph, 2, 1);
    double *targets = gw_allocate(&chosen.plot.allocator, points->count, sizeof *targets);
    for (size_t i = 0; targets && i < points->count; i++) targets[i] = points->classes[i] > 0;
    update_record record = {0};
    gw_status status = GW_ERROR_MEMORY;
    if (targets && perceptron) {
        gw_perceptron_set_boundary(perceptron, 0, 3, chosen.start);
        record_update(perceptron, 0, 0, &record);
        const gw_perceptron_options options = {.rate = chosen.rate,
                                               .epochs = chosen.epochs ? chosen.epochs
                                                                       : GW_MAX_PLOTTED_UPDATES,
                                               .in_order = true,
                                               .progress_data = &record,
                                               .on_update = record_update};
        const gw_rows rows = {.count = points->count, .doubles = {points->points, targets}};
        status = gw_perceptron_train(perceptron, &rows, &options, NULL);
    }
    if (status == GW_OK)
        status = gw_plot_updates(points, record.count, record.updates, path, &chosen.plot, failure);
    else
        gw_failure_set(failure, status, "%s",
                       status == GW_ERROR_MEMORY ? "gw_plot_perceptron: out of memory"
                                                 : gw_error(graph));
    gw_release(&chosen.plot.allocator, targets);
    gw_mlp_free(perceptron);
    gw_graph_free(graph);
    return status;
}
