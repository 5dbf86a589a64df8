/* The trainer: a loss, its optimizer and a feed, compiled into one step. */
#include "nn/trainer.h"

#include <math.h>
#include <string.h>

#include <gradweave/random.h>

#include "base/memory.h"
#include "base/number.h"
#include "nn/outcome.h"

static const char *train_options_problem(const gw_train_options *options) {
    if ((unsigned)options->schedule > GW_SCHEDULE_PLATEAU) return "unknown schedule";
    if (!(options->validation >= 0 && options->validation < 1))
        return "the validation fraction must be at least 0 and below 1";
    if (options->validation > 0 && options->validation_rows)
        return "give a validation fraction or validation rows, not both";
    return NULL;
}

/* A scalar's revision would follow every leaf of the graph. */
uint64_t gw_version_of_leaf(gw_node leaf) {
    if (gw_shape_of(leaf).rank > 0) return gw_revision(leaf);
    uint64_t bits;
    memcpy(&bits, &(double){gw_value(leaf)}, sizeof bits);
    return bits;
}

/* Returns the mode before, for the caller to put back. */
static double switch_mode(gw_graph *graph, double mode) {
    const gw_node leaf = gw_training(graph);
    const double before = gw_value(leaf);
    if (before != mode) gw_set(leaf, mode);
    return before;
}

static bool is_in_program(const gw_trainer *trainer, size_t i, bool is_step) {
    return trainer->leaves[i].is_state &&
           (is_step || i < trainer->n_judged || i >= trainer->n_stepped);
}

/* The judge changes only what is declared for prediction too, and only in its own copy. */
static void add_changes_of_prediction(const gw_trainer *trainer, gw_update *updates,
                                      gw_update *declared) {
    const size_t n = gw_declared_updates(1, &trainer->loss, trainer->n_carried, declared);
    for (size_t k = 0; n <= trainer->n_carried && k < n; k++)
        for (size_t i = 0; i < trainer->n_carried; i++)
            if (gw_same(updates[i].leaf, declared[k].leaf)) updates[i] = declared[k];
}

/* The step, or else the judge. */
static gw_program *compile_for_trainer(gw_trainer *trainer, bool is_step) {
    gw_update *updates =
        gw_allocate(&trainer->allocator, trainer->n_leaves + trainer->n_carried, sizeof *updates);
    if (!updates) {
        gw_nn_no_memory(trainer->graph, "training");
        return NULL;
    }
    size_t n = 0;
    for (size_t i = 0; i < trainer->n_leaves; i++) {
        const gw_update update = trainer->leaves[i].update;
        if (is_in_program(trainer, i, is_step))
            updates[n++] = (gw_update){update.leaf, is_step ? update.value : update.leaf};
    }
    const double mode = switch_mode(trainer->graph, is_step);
    const gw_position mark = gw_mark(trainer->graph);
    if (!is_step && trainer->n_carried) add_changes_of_prediction(trainer, updates, updates + n);
    const gw_compile_options compile = {
        .n_updates = n, .updates = updates, .threads = trainer->options.threads};
    gw_program *program = gw_feed_compile(
        trainer->feed, is_step ? trainer->optimizer->rate : (gw_node){0}, trainer->loss, &compile);
    gw_nn_drop_since(mark);
    switch_mode(trainer->graph, mode);
    gw_release(&trainer->allocator, updates);
    return program;
}

/* The optimizer's state is in leaves too, so it passes through the graph to the new step. */
static gw_status renew_trainer_step(gw_trainer *trainer) {
    gw_program *step = compile_for_trainer(trainer, true);
    if (!step) return gw_nn_failed(trainer->graph);
    const gw_status status = gw_program_attach(step, trainer->graph);
    gw_program_free(status == GW_OK ? trainer->step : step);
    if (status != GW_OK) return status;
    gw_program_free(trainer->judge);
    trainer->judge = NULL;
    trainer->step = step;
    trainer->is_outdated = false;
    return GW_OK;
}

gw_status gw_trainer_follow_graph(gw_trainer *trainer) {
    const gw_status status = gw_validate(trainer->optimizer->rate, "training");
    if (status != GW_OK || !gw_trainer_was_bypassed(trainer)) return status;
    for (size_t i = trainer->n_stepped; i < trainer->n_leaves; i++) {
        gw_trainer_leaf *each = &trainer->leaves[i];
        if (!each->is_state && gw_version_of_leaf(each->update.leaf) != each->version)
            each->is_state = trainer->is_outdated = true;
    }
    return trainer->is_outdated ? renew_trainer_step(trainer) : GW_OK;
}

static gw_status set_up_trainer(gw_trainer *trainer, const gw_objective *objective) {
    const char *problem = train_options_problem(&trainer->options);
    if (problem) return GW_REFUSE(trainer->graph, GW_ERROR_ARGUMENT, "training: %s", problem);
    if (gw_size(objective->loss) != 1)
        return GW_REFUSE(trainer->graph, GW_ERROR_SHAPE,
                         "training: the loss has %zu elements, not one; take their gw_mean",
                         gw_size(objective->loss));
    trainer->feed = gw_feed_new(objective);
    if (!trainer->feed) return gw_nn_failed(trainer->graph);
    const double mode = switch_mode(trainer->graph, 1);
    gw_status status = gw_error_status(trainer->graph);
    if (status == GW_OK) status = gw_trainer_survey(trainer, objective);
    if (status == GW_OK) status = renew_trainer_step(trainer);
    switch_mode(trainer->graph, mode);
    if (status != GW_OK) return status;
    trainer->rate = gw_value(trainer->optimizer->rate);
    trainer->in_floats = gw_graph_options_of(trainer->graph).type == GW_FLOAT;
    const size_t bytes = gw_trainer_bytes(trainer, trainer->stepped_size);
    trainer->snapshot = gw_allocate(&trainer->allocator, bytes, 1);
    if (!trainer->snapshot || !gw_journal_allocate(&trainer->journal, trainer->feed, bytes))
        return gw_nn_no_memory(trainer->graph, "training");
    if (trainer->options.seed) gw_seed(trainer->graph, trainer->options.seed);
    return gw_error_status(trainer->graph);
}

gw_trainer *gw_trainer_new(const gw_objective *objective, const gw_train_options *options) {
    if (!objective || gw_nn_ready(objective->loss, "training") != GW_OK) return NULL;
    gw_graph *graph = objective->loss.graph;
    const gw_allocator allocator = gw_graph_options_of(graph).allocator;
    gw_trainer *trainer = gw_allocate(&allocator, 1, sizeof *trainer);
    if (!trainer) {
        gw_nn_no_memory(graph, "training");
        return NULL;
    }
    *trainer = (gw_trainer){.graph = graph, .allocator = allocator, .loss = objective->loss};
    if (options) trainer->options = *options;
    if (trainer->options.validation_rows) {
        trainer->validation_rows = *trainer->options.validation_rows;
        trainer->options.validation_rows = &trainer->validation_rows;
    }
    trainer->random.state = gw_scramble(~trainer->options.seed);

    const gw_position mark = gw_mark(graph);
    if (set_up_trainer(trainer, objective) == GW_OK) return trainer;
    gw_trainer_free(trainer);
    gw_rewind(mark);
    return NULL;
}

void gw_trainer_free(gw_trainer *trainer) {
    if (!trainer) return;
    const gw_allocator allocator = trainer->allocator;
    gw_program_free(trainer->step);
    gw_program_free(trainer->judge);
    gw_optimizer_free(trainer->optimizer);
    gw_feed_free(trainer->feed);
    gw_release(&allocator, trainer->leaves);
    gw_release(&allocator, trainer->snapshot);
    gw_release(&allocator, trainer->best);
    gw_release(&allocator, trainer->journal.entries);
    gw_release(&allocator, trainer);
}

gw_status gw_trainer_set_rate(gw_trainer *trainer, double rate) {
    if (!trainer) return GW_ERROR_HANDLE;
    if (!(rate >= 0 && rate < INFINITY))
        return GW_REFUSE(trainer->graph, GW_ERROR_ARGUMENT,
                         "gw_trainer_set_rate: the rate must be finite and not negative");
    trainer->rate = rate == GW_ZERO ? 0 : rate;
    return GW_OK;
}

double gw_trainer_rate(const gw_trainer *trainer) { return trainer ? trainer->rate : NAN; }

gw_status gw_trainer_run(gw_trainer *trainer, gw_selection rows, double *sum) {
    const gw_status status = gw_feed_run_all(trainer->feed, trainer->step, rows, sum);
    trainer->writes_seen = gw_write_count(trainer->graph);
    trainer->has_stepped = true;
    return status;
}

gw_status gw_trainer_judge(gw_trainer *trainer, gw_selection rows, double *loss) {
    *loss = NAN;
    if (!trainer->judge) trainer->judge = compile_for_trainer(trainer, false);
    if (!trainer->judge) return gw_nn_failed(trainer->graph);
    for (size_t i = 0, from = 0, to = 0; i < trainer->n_leaves; i++) {
        if (is_in_program(trainer, i, false))
            memcpy(gw_program_elements(trainer->judge, to++, true),
                   gw_program_elements(trainer->step, from, false),
                   gw_trainer_bytes(trainer, trainer->leaves[i].size));
        from += is_in_program(trainer, i, true);
    }
    double sum = 0;
    const gw_status status = gw_feed_run_all(trainer->feed, trainer->judge, rows, &sum);
    if (status == GW_OK) *loss = sum / (double)rows.count;
    return status;
}

double gw_trainer_loss(gw_trainer *trainer, const gw_rows *rows) {
    double loss = NAN;
    if (trainer && gw_feed_check(trainer->feed, rows, "given") == GW_OK &&
        gw_trainer_follow_graph(trainer) == GW_OK)
        gw_trainer_judge(trainer, gw_all_of(rows), &loss);
    return loss;
}

gw_status gw_trainer_diverged(gw_trainer *trainer, const gw_selection *tried, const char *what,
                              const char *place, size_t number) {
    double loss;
    if (!gw_trainer_is_finite(trainer) ||
        (tried && gw_trainer_judge(trainer, *tried, &loss) == GW_OK && !isfinite(loss)))
        return GW_REFUSE(
            trainer->graph, GW_ERROR_DIVERGED,
            "training: the loss is not finite even with the initial weights. Check those, scale "
            "the data, and look for a log, root or division outside its domain");
    return GW_REFUSE(trainer->graph, GW_ERROR_DIVERGED,
                     "training diverged %s %zu: %s stopped being finite at a rate of %s. Lower the "
                     "rate, scale the data or clip the gradient",
                     place, number, what, gw_digits_of(trainer->rate, GW_FLOAT).text);
}
