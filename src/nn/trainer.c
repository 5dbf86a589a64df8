/* The trainer: a loss, its optimizer and a feed, compiled into one step. */
#include "nn/trainer.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "nn/ancestry.h"
#include "nn/outcome.h"

static const char *train_options_problem(const gw_train_options *options) {
    if ((unsigned)options->schedule > GW_SCHEDULE_PLATEAU) return "unknown schedule";
    if (!(options->validation >= 0 && options->validation < 1))
        return "the validation fraction must be at least 0 and below 1";
    if (options->validation > 0 && options->validation_rows)
        return "give a validation fraction or validation rows, not both";
    return NULL;
}

/* Tells whether a leaf has changed: a scalar's revision would follow every leaf of the graph. */
static uint64_t version_of_leaf(gw_node leaf) {
    if (gw_shape_of(leaf).rank > 0) return gw_revision(leaf);
    uint64_t bits;
    memcpy(&bits, &(double){gw_value(leaf)}, sizeof bits);
    return bits;
}

/* Inputs are left out, so that one made with gw_vector is filled and not trained. */
static gw_status make_trainer_optimizer(gw_trainer *trainer, const gw_objective *objective) {
    const gw_feed *feed = trainer->feed;
    const gw_node loss = objective->loss, *variables = objective->variables;
    gw_node *found = NULL;
    size_t n = objective->n_variables;
    if (n == 0) variables = found = gw_list_variables(loss, feed->n_data, feed->leaves, &n);
    if (n == 0)
        gw_fail(trainer->graph, GW_ERROR_ARGUMENT, "training: the loss depends on no variable");
    trainer->optimizer = gw_optimizer_new(loss, n, variables, &trainer->options.optimizer);
    trainer->n_variables = n;
    gw_release(&trainer->allocator, found);
    return trainer->optimizer ? GW_OK : gw_nn_failed(trainer->graph);
}

static bool op_fails_quietly(gw_node_info info) {
    return info.id == GW_OP_CUSTOM || info.id == GW_OP_POW ||
           (info.id == GW_OP_POWER && info.constant < 1);
}

/* Finds the untrained leaves, and whether the loss fails quietly. */
static gw_status survey_loss(gw_trainer *trainer) {
    const gw_feed *feed = trainer->feed;
    const gw_optimizer *optimizer = trainer->optimizer;
    bool *marks = gw_ancestors_except(trainer->loss, feed->n_data + feed->n_masks, feed->leaves);
    if (!marks) return gw_nn_failed(trainer->graph);
    for (size_t i = 0; i < trainer->n_variables; i++)
        marks[optimizer->updates[i].leaf.index] = false;
    gw_status status = GW_OK;
    for (size_t i = 0, capacity = 0; i <= trainer->loss.index && status == GW_OK; i++) {
        const gw_node leaf = gw_node_at(trainer->graph, i);
        const gw_node_info info = marks[i] ? gw_inspect(leaf) : (gw_node_info){0};
        trainer->fails_quietly |= op_fails_quietly(info);
        if (info.kind != GW_NODE_VARIABLE && info.kind != GW_NODE_DATA) continue;
        if (GW_RESERVE(&trainer->allocator, trainer->untrained, capacity, trainer->n_untrained + 1))
            trainer->untrained[trainer->n_untrained++] =
                (gw_untrained_leaf){leaf, version_of_leaf(leaf), false};
        else
            status = gw_nn_no_memory(trainer->graph, "training");
    }
    gw_release(&trainer->allocator, marks);
    return status;
}

/* The step, or else the judge, whose state is the weights and the leaves that have changed. */
static gw_program *compile_for_trainer(gw_trainer *trainer, bool is_step) {
    const gw_optimizer *optimizer = trainer->optimizer;
    size_t n = is_step ? optimizer->n_updates : trainer->n_variables;
    gw_update *updates =
        gw_allocate(&trainer->allocator, n + trainer->n_untrained, sizeof *updates);
    if (!updates) {
        gw_nn_no_memory(trainer->graph, "training");
        return NULL;
    }
    memcpy(updates, optimizer->updates, n * sizeof *updates);
    for (size_t i = 0; !is_step && i < n; i++) updates[i].value = updates[i].leaf;
    for (size_t i = 0; i < trainer->n_untrained; i++) {
        const gw_untrained_leaf *each = &trainer->untrained[i];
        if (each->has_changed) updates[n++] = (gw_update){each->leaf, each->leaf};
    }
    const gw_compile_options compile = {
        .n_updates = n, .updates = updates, .threads = trainer->options.threads};
    gw_program *program = gw_feed_compile(trainer->feed, is_step ? optimizer->rate : (gw_node){0},
                                          trainer->loss, &compile);
    gw_release(&trainer->allocator, updates);
    return program;
}

static bool resize_state_copy(gw_trainer *trainer, double **copy, size_t size) {
    double *resized = gw_reallocate(&trainer->allocator, *copy, size, sizeof *resized);
    if (resized) *copy = resized;
    return resized != NULL;
}

/* The optimizer's state is in leaves too, so it passes through the graph to the new step. */
static gw_status renew_trainer_step(gw_trainer *trainer) {
    gw_program *step = compile_for_trainer(trainer, true);
    if (!step) return gw_nn_failed(trainer->graph);
    const size_t size = gw_program_inspect(step).state_size;
    const gw_status status = resize_state_copy(trainer, &trainer->state, size) &&
                                     resize_state_copy(trainer, &trainer->checkpoint, size)
                                 ? gw_program_attach(step, trainer->graph)
                                 : gw_nn_no_memory(trainer->graph, "training");
    gw_program_free(status == GW_OK ? trainer->step : step);
    if (status != GW_OK) return status;
    gw_program_free(trainer->judge);
    trainer->judge = NULL;
    trainer->step = step;
    trainer->state_size = size;
    return GW_OK;
}

gw_status gw_trainer_follow_graph(gw_trainer *trainer) {
    const gw_status status = gw_validate(trainer->optimizer->rate, "training");
    if (status != GW_OK || !gw_trainer_was_bypassed(trainer)) return status;
    size_t size = trainer->trained_size;
    for (size_t i = 0; i < trainer->n_untrained; i++) {
        gw_untrained_leaf *each = &trainer->untrained[i];
        each->has_changed = each->has_changed || version_of_leaf(each->leaf) != each->version;
        if (each->has_changed) size += gw_size(each->leaf);
    }
    return size == trainer->state_size ? GW_OK : renew_trainer_step(trainer);
}

static gw_status set_up_trainer(gw_trainer *trainer, const gw_objective *objective) {
    const char *problem = train_options_problem(&trainer->options);
    if (problem) return GW_REFUSE(trainer->graph, GW_ERROR_ARGUMENT, "training: %s", problem);
    if (gw_size(objective->loss) != 1)
        return GW_REFUSE(trainer->graph, GW_ERROR_SHAPE,
                         "training: the loss has %zu elements, not one; take their gw_mean",
                         gw_size(objective->loss));
    trainer->feed = gw_feed_new(objective);
    if (!trainer->feed || make_trainer_optimizer(trainer, objective) != GW_OK ||
        survey_loss(trainer) != GW_OK || renew_trainer_step(trainer) != GW_OK)
        return gw_nn_failed(trainer->graph);
    trainer->rate = gw_value(trainer->optimizer->rate);
    for (size_t i = 0; i < trainer->n_variables; i++)
        trainer->weight_size += gw_size(trainer->optimizer->updates[i].leaf);
    trainer->trained_size = trainer->state_size;
    return gw_journal_allocate(&trainer->journal, trainer->feed, trainer->state_size)
               ? gw_error_status(trainer->graph)
               : gw_nn_no_memory(trainer->graph, "training");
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
    gw_release(&allocator, trainer->untrained);
    gw_release(&allocator, trainer->state);
    gw_release(&allocator, trainer->checkpoint);
    gw_release(&allocator, trainer->journal.memory);
    gw_release(&allocator, trainer);
}

gw_status gw_trainer_run(gw_trainer *trainer, gw_selection rows, double *sum) {
    trainer->feed->random = &trainer->random;
    const gw_status status = gw_feed_run_all(trainer->feed, trainer->step, rows, sum);
    trainer->feed->random = NULL;
    trainer->writes_seen = gw_write_count(trainer->graph);
    trainer->has_stepped = true;
    return status;
}

gw_status gw_trainer_judge(gw_trainer *trainer, gw_selection rows, double *loss) {
    *loss = NAN;
    if (!trainer->judge) trainer->judge = compile_for_trainer(trainer, false);
    if (!trainer->judge) return gw_nn_failed(trainer->graph);
    double *state = trainer->state, sum = 0;
    const size_t changed = trainer->state_size - trainer->trained_size;
    gw_program_state(trainer->step, trainer->state_size, state);
    memmove(state + trainer->weight_size, state + trainer->trained_size, changed * sizeof *state);
    gw_program_set_state(trainer->judge, trainer->weight_size + changed, state);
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

bool gw_trainer_checkpoint(gw_trainer *trainer, bool always) {
    double *copy = trainer->state;
    gw_program_state(trainer->step, trainer->state_size, copy);
    const bool finite = gw_are_finite(copy, trainer->trained_size, false);
    if (!finite && !always) return false;
    trainer->state = trainer->checkpoint;
    trainer->checkpoint = copy;
    trainer->journal.calls = 0;
    return finite;
}

void gw_trainer_restore(gw_trainer *trainer, const double *checkpoint) {
    if (trainer->state_size > trainer->trained_size)
        gw_program_state(trainer->step, trainer->state_size, trainer->state);
    memcpy(trainer->state, checkpoint, trainer->trained_size * sizeof *checkpoint);
    gw_program_set_state(trainer->step, trainer->state_size, trainer->state);
}

gw_status gw_trainer_diverged(gw_trainer *trainer, const gw_selection *tried, const char *what,
                              const char *place, size_t number) {
    double loss;
    if (!gw_trainer_checkpoint(trainer, false) ||
        (tried && gw_trainer_judge(trainer, *tried, &loss) == GW_OK && !isfinite(loss)))
        return GW_REFUSE(trainer->graph, GW_ERROR_DIVERGED,
                         "training: the loss is not finite even at the first weights. Check those, "
                         "scale the data, and look for a log, root or division outside its domain");
    return GW_REFUSE(trainer->graph, GW_ERROR_DIVERGED,
                     "training diverged %s %zu: %s stopped being finite at a rate of %s. Lower the "
                     "rate, scale the data or clip the gradient",
                     place, number, what, gw_digits_of(trainer->rate, GW_FLOAT).text);
}
