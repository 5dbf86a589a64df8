#include <gradweave/perceptron.h>

#include <math.h>
#include <string.h>

#include <gradweave/ops.h>
#include <gradweave/tensor.h>

#include "base/memory.h"
#include "base/number.h"
#include "nn/network.h"
#include "nn/outcome.h"
#include "nn/perceptron.h"
#include "nn/trainer.h"

enum {
    POCKET_BATCH = 64,
    POCKET_WORK = 1 << 20, /* multiply-adds that each epoch may spend on counting errors */
    POCKET_PATIENT_ROWS = 2000000,
    POCKET_FEWEST_EPOCHS = 20,
    POCKET_MOST_EPOCHS = 1000
};

typedef struct {
    gw_feed *feed;
    gw_program *program;
} fed_program;

/* The pocket algorithm: learn as usual, and keep the weights with the fewest errors aside. */
typedef struct {
    gw_mlp *mlp;
    const gw_rows *rows;
    gw_perceptron_options options;
    gw_perceptron_report report;
    fed_program learn, count_errors;
    size_t *order;
    gw_random random;
    size_t size;
    double *weights, *pocket;
    size_t pocket_epoch;
} perceptron_run;

gw_mlp *gw_perceptron_new(gw_graph *graph, size_t inputs, size_t units) {
    const gw_mlp_options options = {.output = GW_SIGN};
    gw_mlp *mlp = gw_mlp_new(graph, 2, (const size_t[]){inputs, units}, &options);
    for (size_t i = 0; mlp && i < inputs * units; i++) gw_set_at(mlp->layers[0].weights, i, 0);
    for (size_t i = 0; mlp && i < units; i++) gw_set_at(mlp->layers[0].bias, i, 0);
    return mlp;
}

static gw_status perceptron_ready(const gw_mlp *mlp, const char *caller) {
    const gw_status status = gw_mlp_ready(mlp, caller);
    if (status != GW_OK || (mlp->info.n_layers == 1 && mlp->layers[0].activation == GW_SIGN))
        return status;
    return GW_REFUSE(mlp->info.graph, GW_ERROR_ARGUMENT,
                     "%s: a perceptron is one layer of sign; see gw_perceptron_new", caller);
}

/* +1 for a positive target, and −1 for 0 or −1. */
static gw_node perceptron_labels(gw_node targets) { return gw_sign(gw_shift(targets, -0.5)); }

static gw_node perceptron_mistakes(gw_node net, gw_node y) { return gw_not_equal(gw_sign(net), y); }

/* The gradient of −y(w·x + b) is −y·x, so a step of descent on each mistake is w ← w + η·y·x. */
gw_node gw_perceptron_criterion(gw_node net, gw_node targets) {
    const gw_node y = perceptron_labels(targets);
    return gw_neg(gw_sum(gw_mul(gw_mul(perceptron_mistakes(net, y), y), net)));
}

/* The program gives 1 for a row that caused an update. */
static gw_status compile_perceptron_rule(perceptron_run *run) {
    gw_objective rows = gw_mlp_batches(run->mlp, 1);
    const gw_node net = gw_mlp_net(run->mlp, rows.inputs[0]);
    const gw_node criterion = gw_perceptron_criterion(net, rows.inputs[1]);
    rows.loss = gw_sum(gw_max_axis(perceptron_mistakes(net, perceptron_labels(rows.inputs[1])), 1));

    const gw_optimizer_options descent = {.method = GW_SGD, .rate = run->options.rate};
    gw_optimizer *optimizer = gw_optimizer_new(criterion, 0, NULL, &descent);
    run->learn.feed = gw_feed_new(&rows);
    if (optimizer && run->learn.feed) {
        const gw_compile_options compile = {.n_updates = 2, .updates = optimizer->updates};
        run->learn.program = gw_feed_compile(run->learn.feed, optimizer->rate, rows.loss, &compile);
        for (size_t i = 0; i < GW_CHUNK_STEPS; i++) run->learn.feed->rates[i] = descent.rate;
    }
    gw_optimizer_free(optimizer);
    gw_graph *graph = run->mlp->info.graph;
    return run->learn.program ? gw_program_attach(run->learn.program, graph) : gw_nn_failed(graph);
}

/* 1 for each row whose own unit does not score above all the others. */
static gw_node outscored_rows(gw_node net, gw_node y) {
    const gw_node lowest = gw_number(net.graph, -INFINITY), is_own = gw_shift(y, 1);
    const gw_node own = gw_max_axis(gw_where(is_own, net, lowest), 1);
    return gw_less_equal(own, gw_max_axis(gw_where(is_own, lowest, net), 1));
}

static gw_status compile_error_count(perceptron_run *run) {
    const gw_layer *layer = &run->mlp->layers[0];
    gw_objective rows = gw_mlp_batches(run->mlp, gw_smaller(POCKET_BATCH, run->rows->count));
    const gw_node net = gw_mlp_net(run->mlp, rows.inputs[0]);
    const gw_node y = perceptron_labels(rows.inputs[1]);
    const gw_node wrong = layer->width == 1 ? perceptron_mistakes(net, y) : outscored_rows(net, y);
    const gw_node count = gw_sum(wrong);
    rows.loss = gw_div(count, gw_row_count(rows.inputs[0]));

    const gw_update unchanged[] = {{layer->weights, layer->weights}, {layer->bias, layer->bias}};
    const gw_compile_options compile = {.n_updates = 2, .updates = unchanged};
    fed_program *errors = &run->count_errors;
    errors->feed = gw_feed_new(&rows);
    if (errors->feed)
        errors->program = gw_feed_compile(errors->feed, (gw_node){0}, rows.loss, &compile);
    return errors->program ? GW_OK : gw_nn_failed(run->mlp->info.graph);
}

static gw_status check_perceptron_targets(const gw_mlp *mlp, const gw_rows *rows) {
    const size_t units = mlp->info.outputs;
    for (size_t row = 0; row < rows->count; row++) {
        size_t classes = 0;
        for (size_t unit = 0; unit < units; unit++) {
            const double target = gw_rows_at(rows, 1, row * units + unit);
            classes += target == 1;
            if (target != 1 && target != 0 && target != -1)
                return GW_REFUSE(
                    mlp->info.graph, GW_ERROR_ARGUMENT,
                    "gw_perceptron_train: row %zu has the target %s; a target must be +1, -1 or 0",
                    row, gw_digits_of(target, GW_DOUBLE).text);
        }
        if (units > 1 && classes != 1)
            return GW_REFUSE(
                mlp->info.graph, GW_ERROR_ARGUMENT,
                "gw_perceptron_train: row %zu has %zu targets of +1, but needs exactly one", row,
                classes);
    }
    return GW_OK;
}

static gw_status set_up_perceptron_run(perceptron_run *run) {
    gw_mlp *mlp = run->mlp;
    if (compile_perceptron_rule(run) != GW_OK ||
        gw_feed_check(run->learn.feed, run->rows, "training") != GW_OK ||
        gw_feed_check_finite(run->learn.feed, gw_all_of(run->rows), "training") != GW_OK ||
        check_perceptron_targets(mlp, run->rows) != GW_OK || compile_error_count(run) != GW_OK)
        return gw_nn_failed(mlp->info.graph);
    run->size = (mlp->info.inputs + 1) * mlp->info.outputs;
    run->weights = gw_allocate(&mlp->allocator, run->size, sizeof *run->weights);
    run->pocket = gw_allocate(&mlp->allocator, run->size, sizeof *run->pocket);
    if (!run->options.in_order) run->order = gw_order_new(&mlp->allocator, run->rows->count);
    if (run->weights && run->pocket && (run->order || run->options.in_order)) return GW_OK;
    return gw_nn_no_memory(mlp->info.graph, "gw_perceptron_train");
}

static gw_status pocket_if_best(perceptron_run *run) {
    gw_program_state(run->learn.program, run->size, run->weights);
    if (!gw_are_finite(run->weights, run->size, false))
        return GW_REFUSE(run->mlp->info.graph, GW_ERROR_DIVERGED,
                         "gw_perceptron_train: the weights are not finite; scale the data");
    gw_program_set_state(run->count_errors.program, run->size, run->weights);
    double sum = 0;
    const gw_selection all = gw_all_of(run->rows);
    const gw_status status =
        gw_feed_run_all(run->count_errors.feed, run->count_errors.program, all, &sum);
    const size_t errors = (size_t)round(sum);
    if (status == GW_OK && (errors < run->report.errors || run->report.converged)) {
        memcpy(run->pocket, run->weights, run->size * sizeof *run->pocket);
        run->report.errors = errors;
        run->pocket_epoch = run->report.epochs;
    }
    return status;
}

static void report_perceptron_progress(perceptron_run *run, size_t rows_done, double updates) {
    const gw_perceptron_options *options = &run->options;
    const gw_progress progress = {.epoch = run->report.epochs,
                                  .epochs = options->epochs,
                                  .fraction = (double)rows_done / (double)run->rows->count,
                                  .rate = options->rate,
                                  .loss = updates / (double)rows_done,
                                  .validation_loss = NAN};
    if (options->progress && !options->progress(&progress, options->progress_data))
        run->report.stopped = true;
}

static gw_status learn_next_rows(perceptron_run *run, gw_selection *rest, size_t most,
                                 double *updates) {
    const gw_perceptron_options *options = &run->options;
    const size_t row = run->order ? run->order[rest->first] : rest->first;
    const double before = *updates;
    const gw_selection chunk = gw_feed_next(run->learn.feed, rest, options->on_update ? 1 : most);
    const gw_status status = gw_feed_run(run->learn.feed, run->learn.program, chunk, updates);
    if (options->on_update && *updates > before)
        run->report.stopped =
            !options->on_update(run->mlp, run->report.epochs, row, options->progress_data);
    return status;
}

/* Counting errors takes a pass over all rows. Small data affords one after every update, and
 * large data one after each epoch. */
static gw_status run_perceptron_epoch(perceptron_run *run) {
    const size_t count = run->rows->count;
    const size_t stride = gw_larger(count / gw_larger(POCKET_WORK / run->size / count, 1), 1);
    const size_t report_rows = gw_rows_between_reports(run->size, 1);
    if (run->order) gw_order_shuffle(run->order, count, &run->random);
    gw_selection rest = {run->rows, run->order, 0, count};
    double updates = 0, updates_counted = 0;
    size_t reported = 0;
    gw_status status = GW_OK;
    while (rest.count > 0 && status == GW_OK && !run->report.stopped) {
        const size_t steps = gw_smaller(stride - rest.first % stride, report_rows);
        status = learn_next_rows(run, &rest, steps, &updates);
        if (rest.count == 0 || rest.first - reported >= report_rows) {
            reported = rest.first;
            report_perceptron_progress(run, rest.first, updates);
        }
        run->report.converged = rest.count == 0 && updates == 0;
        const bool due = rest.first % stride == 0 || rest.count == 0 || run->report.stopped;
        if (status == GW_OK && due && (updates > updates_counted || run->report.converged)) {
            updates_counted = updates;
            status = pocket_if_best(run);
        }
    }
    run->report.updates += (size_t)updates;
    return status;
}

static bool perceptron_is_done(const perceptron_run *run) {
    const gw_perceptron_report *report = &run->report;
    if (report->converged || report->stopped) return true;
    if (run->options.epochs > 0) return report->epochs == run->options.epochs;
    const size_t patience = gw_smaller(POCKET_PATIENT_ROWS / run->rows->count, POCKET_MOST_EPOCHS);
    return report->epochs - run->pocket_epoch >= gw_larger(patience, POCKET_FEWEST_EPOCHS);
}

static gw_status learn_perceptron(perceptron_run *run) {
    run->report.errors = SIZE_MAX;
    gw_status status = pocket_if_best(run);
    if (status != GW_OK) return status;
    while (status == GW_OK && !perceptron_is_done(run)) {
        run->report.epochs++;
        status = run_perceptron_epoch(run);
    }
    run->report.converged |= run->mlp->info.outputs == 1 && run->report.errors == 0;
    gw_program_set_state(run->learn.program, run->size, run->pocket);
    return status;
}

gw_status gw_perceptron_train(gw_mlp *perceptron, const gw_rows *rows,
                              const gw_perceptron_options *options, gw_perceptron_report *report) {
    perceptron_run run = {.mlp = perceptron, .rows = rows};
    if (report) *report = run.report;
    gw_status status = perceptron_ready(perceptron, "gw_perceptron_train");
    if (status != GW_OK) return status;
    if (options) run.options = *options;
    if (run.options.rate == 0) run.options.rate = 1;
    run.random.state = run.options.seed;

    const gw_position mark = gw_mark(perceptron->info.graph);
    status = set_up_perceptron_run(&run);
    if (status == GW_OK) status = learn_perceptron(&run);
    if (status == GW_OK && report) *report = run.report;
    gw_program_free(run.learn.program);
    gw_program_free(run.count_errors.program);
    gw_feed_free(run.learn.feed);
    gw_feed_free(run.count_errors.feed);
    gw_release(&perceptron->allocator, run.order);
    gw_release(&perceptron->allocator, run.weights);
    gw_release(&perceptron->allocator, run.pocket);
    gw_nn_drop_since(mark);
    return status;
}

static gw_status check_boundary_call(const gw_mlp *mlp, size_t unit, size_t n, bool has_array) {
    const gw_status status = gw_mlp_ready(mlp, "boundary");
    if (status != GW_OK || (has_array && unit < mlp->layers[0].width && n == mlp->info.inputs + 1))
        return status;
    return GW_REFUSE(mlp->info.graph, GW_ERROR_ARGUMENT,
                     "boundary: it takes a unit below %zu and an array of %zu numbers",
                     mlp->layers[0].width, mlp->info.inputs + 1);
}

gw_status gw_perceptron_boundary(const gw_mlp *perceptron, size_t unit, size_t n, double *c) {
    const gw_status status = check_boundary_call(perceptron, unit, n, c != NULL);
    if (status != GW_OK) return status;
    const gw_layer *layer = &perceptron->layers[0];
    c[0] = gw_value_at(layer->bias, unit);
    for (size_t i = 1; i < n; i++)
        c[i] = gw_value_at(layer->weights, (i - 1) * layer->width + unit);
    return GW_OK;
}

gw_status gw_perceptron_set_boundary(gw_mlp *perceptron, size_t unit, size_t n, const double *c) {
    const gw_status status = check_boundary_call(perceptron, unit, n, c != NULL);
    if (status != GW_OK) return status;
    const gw_layer *layer = &perceptron->layers[0];
    gw_set_at(layer->bias, unit, c[0]);
    for (size_t i = 1; i < n; i++) gw_set_at(layer->weights, (i - 1) * layer->width + unit, c[i]);
    return gw_error_status(perceptron->info.graph);
}
