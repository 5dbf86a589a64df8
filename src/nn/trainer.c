/* The trainer: a loss, its optimizer and a feed, compiled into one step. */
#include "nn/trainer.h"

#include <math.h>
#include <stdio.h>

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

/* Inputs are left out, so that one made with gw_vector is filled and not trained. */
static gw_status make_trainer_optimizer(gw_trainer *trainer, const gw_objective *objective) {
    const gw_feed *feed = trainer->feed;
    gw_node *found = NULL;
    size_t n = objective->n_variables;
    if (n == 0) found = gw_list_variables(objective->loss, feed->n_data, feed->leaves, &n);
    if (n == 0)
        gw_fail(trainer->graph, GW_ERROR_ARGUMENT, "training: the loss depends on no variable");
    trainer->optimizer = gw_optimizer_new(objective->loss, n, found ? found : objective->variables,
                                          &trainer->options.optimizer);
    trainer->n_variables = n;
    gw_release(&trainer->allocator, found);
    return trainer->optimizer ? GW_OK : gw_nn_failed(trainer->graph);
}

static gw_status set_up_trainer(gw_trainer *trainer, const gw_objective *objective) {
    const char *problem = train_options_problem(&trainer->options);
    if (problem) return GW_REFUSE(trainer->graph, GW_ERROR_ARGUMENT, "training: %s", problem);
    if (gw_size(objective->loss) != 1)
        return GW_REFUSE(trainer->graph, GW_ERROR_SHAPE,
                         "training: the loss has %zu elements, not one; take their gw_mean",
                         gw_size(objective->loss));
    trainer->feed = gw_feed_new(objective);
    if (!trainer->feed || make_trainer_optimizer(trainer, objective) != GW_OK)
        return gw_nn_failed(trainer->graph);

    const gw_optimizer *optimizer = trainer->optimizer;
    const gw_compile_options compile = {.n_updates = optimizer->n_updates,
                                        .updates = optimizer->updates,
                                        .threads = trainer->options.threads};
    trainer->step = gw_feed_compile(trainer->feed, optimizer->rate, objective->loss, &compile);
    if (!trainer->step) return gw_nn_failed(trainer->graph);
    trainer->rate = gw_value(optimizer->rate);
    for (size_t i = 0; i < trainer->n_variables; i++)
        trainer->weight_size += gw_size(optimizer->updates[i].leaf);
    trainer->state_size = gw_program_inspect(trainer->step).state_size;
    trainer->state = gw_allocate(&trainer->allocator, trainer->state_size, sizeof(double));
    return trainer->state ? gw_error_status(trainer->graph)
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
    gw_release(&allocator, trainer->state);
    gw_release(&allocator, trainer);
}

static gw_status compile_judge(gw_trainer *trainer) {
    const size_t n = trainer->n_variables;
    gw_update *unchanged = gw_allocate(&trainer->allocator, n, sizeof *unchanged);
    if (!unchanged) return gw_nn_no_memory(trainer->graph, "training");
    for (size_t i = 0; i < n; i++)
        unchanged[i].leaf = unchanged[i].value = trainer->optimizer->updates[i].leaf;
    const gw_compile_options compile = {
        .n_updates = n, .updates = unchanged, .threads = trainer->options.threads};
    trainer->judge = gw_feed_compile(trainer->feed, (gw_node){0}, trainer->loss, &compile);
    gw_release(&trainer->allocator, unchanged);
    return trainer->judge ? GW_OK : gw_nn_failed(trainer->graph);
}

gw_status gw_trainer_judge(gw_trainer *trainer, gw_selection rows, double *loss) {
    if (!trainer->judge && compile_judge(trainer) != GW_OK) return gw_nn_failed(trainer->graph);
    gw_program_state(trainer->step, trainer->state_size, trainer->state);
    gw_program_set_state(trainer->judge, trainer->weight_size, trainer->state);
    double sum = 0;
    const gw_status status = gw_feed_run_all(trainer->feed, trainer->judge, rows, NULL, &sum);
    *loss = sum / (double)rows.count;
    return status;
}

double gw_trainer_loss(gw_trainer *trainer, const gw_rows *rows) {
    if (!trainer || gw_feed_check(trainer->feed, rows, "given") != GW_OK) return NAN;
    double loss;
    const gw_selection all = {.rows = rows, .count = rows->count};
    return gw_trainer_judge(trainer, all, &loss) == GW_OK ? loss : NAN;
}

bool gw_trainer_is_finite(gw_trainer *trainer) {
    gw_program_state(trainer->step, trainer->state_size, trainer->state);
    for (size_t i = 0; i < trainer->state_size; i++)
        if (!isfinite(trainer->state[i])) return false;
    return true;
}

/* Whether the loss is not finite even before the first step, when no rate can be to blame. */
static bool fails_untrained(gw_trainer *trainer, const gw_rows *rows) {
    double loss;
    const gw_selection all = {.rows = rows, .count = rows->count};
    return gw_trainer_judge(trainer, all, &loss) == GW_OK && !isfinite(loss);
}

gw_status gw_trainer_diverged(gw_trainer *trainer, const gw_rows *rows, const char *what,
                              size_t epoch) {
    gw_graph *graph = trainer->graph;
    const gw_rows *held_out = trainer->options.validation_rows;
    if (gw_trainer_fetch(trainer) != GW_OK ||
        (rows && gw_feed_check_finite(trainer->feed, rows, "training") != GW_OK) ||
        (epoch && held_out && gw_feed_check_finite(trainer->feed, held_out, "validation") != GW_OK))
        return gw_nn_failed(graph);
    if (rows && fails_untrained(trainer, rows))
        return GW_REFUSE(graph, GW_ERROR_DIVERGED,
                         "training: the loss is not finite even at the first weights. Scale the "
                         "data, and look for a log, root or division outside its domain");
    char when[40] = "";
    if (epoch > 0) (void)snprintf(when, sizeof when, " in epoch %zu", epoch);
    return GW_REFUSE(graph, GW_ERROR_DIVERGED,
                     "training diverged%s: %s stopped being finite at a rate of %s. Lower the "
                     "rate, scale the data or clip the gradient",
                     when, what, gw_digits_of(trainer->rate, GW_FLOAT).text);
}

gw_status gw_trainer_steps(gw_trainer *trainer, const gw_rows *rows, double *loss) {
    if (!trainer) return GW_ERROR_HANDLE;
    gw_feed *feed = trainer->feed;
    gw_status status = gw_feed_check(feed, rows, "training");
    if (status != GW_OK) return status;
    const size_t steps = gw_smaller(gw_feed_steps(feed, rows->count), GW_CHUNK_STEPS);
    for (size_t step = 0; step < steps; step++) feed->rates[step] = trainer->rate;

    double sum = 0;
    const gw_selection all = {.rows = rows, .count = rows->count};
    status = gw_feed_run_all(feed, trainer->step, all, &trainer->random, &sum);
    if (status != GW_OK) return status;
    if (!isfinite(sum)) return gw_trainer_diverged(trainer, rows, "the loss", 0);
    if (loss) *loss = sum / (double)rows->count;
    return GW_OK;
}

static gw_status pass_on_program_status(gw_trainer *trainer, gw_status status) {
    if (status == GW_OK) return GW_OK;
    return GW_REFUSE(trainer->graph, status, "training: %s", gw_program_error(trainer->step));
}

gw_status gw_trainer_store(gw_trainer *trainer) {
    if (!trainer) return GW_ERROR_HANDLE;
    if (!gw_trainer_is_finite(trainer)) return gw_trainer_diverged(trainer, NULL, "the weights", 0);
    return pass_on_program_status(trainer, gw_program_store(trainer->step, trainer->graph));
}

gw_status gw_trainer_fetch(gw_trainer *trainer) {
    if (!trainer) return GW_ERROR_HANDLE;
    return pass_on_program_status(trainer, gw_program_fetch(trainer->step, trainer->graph));
}
