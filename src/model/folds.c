/* Cross-validation. A copy of the network trains without each fold, all in step, so that the rows
 * that they have not seen can tell how long to train, and how well the model will do. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <gradweave/tensor.h>

#include "base/memory.h"
#include "base/random.h"
#include "model/dataset.h"

enum { FOLD_COUNT = 5, STEPS_IN_A_ROUND = 8, MOST_FOLD_STEPS = 4000 };

typedef struct {
    gw_model model; /* borrows the columns */
    gw_trainer *trainer;
    size_t first, count; /* its own rows; it trains on the others, which follow them */
    gw_node outputs;     /* for its own rows */
} model_fold;

typedef struct {
    gw_model *model;
    gw_failure *failure;
    size_t count, taken; /* the rows in all, and those that each fold trains on */
    gw_dataset rows;     /* fold by fold, and then all once more */
    model_fold folds[FOLD_COUNT];
    double *outputs; /* for each row, and then room for a fold's inputs */
} cross_validation;

typedef struct {
    double truth;
    uint64_t lot;
    size_t row;
} dealt_row;

static int compare_dealt_rows(const void *first, const void *second) {
    const dealt_row *a = first, *b = second;
    if (a->truth != b->truth) return a->truth > b->truth ? 1 : -1;
    return (a->lot > b->lot) - (a->lot < b->lot);
}

/* Deals the rows like cards, class by class, so that each fold has its share of every class. */
static bool deal_rows(cross_validation *cv, const gw_dataset *data, uint64_t seed) {
    const gw_model *model = cv->model;
    const size_t n = cv->count, in = model->inputs, out = model->outputs;
    dealt_row *order = gw_allocate(&model->allocator, n, sizeof *order);
    if (!order) return false;
    gw_random random = {seed};
    for (size_t i = 0; i < n; i++)
        order[i] =
            (dealt_row){gw_class_count(model) ? data->truths[i] : 0, gw_random_bits(&random), i};
    qsort(order, n, sizeof *order, compare_dealt_rows);
    for (size_t k = 0, place = 0; k < 2 * (size_t)FOLD_COUNT; k++) {
        model_fold *fold = &cv->folds[k % FOLD_COUNT];
        fold->first = k < FOLD_COUNT ? place : fold->first;
        fold->count = 0;
        for (size_t i = k % FOLD_COUNT; i < n; i += FOLD_COUNT, place++, fold->count++) {
            const size_t row = order[i].row;
            memcpy(cv->rows.inputs + place * in, data->inputs + row * in, in * sizeof(float));
            memcpy(cv->rows.targets + place * out, data->targets + row * out, out * sizeof(float));
            cv->rows.truths[place] = data->truths[row];
        }
    }
    gw_release(&model->allocator, order);
    return true;
}

static gw_status open_fold(cross_validation *cv, model_fold *fold,
                           const gw_train_options *options) {
    const gw_mlp_info network = gw_mlp_inspect(cv->model->network);
    size_t hidden[GW_MAX_HIDDEN_LAYERS + 1];
    for (size_t i = 0; i < network.n_layers; i++) hidden[i] = network.layers[i].width;
    gw_model *model = &fold->model;
    *model = *cv->model;
    model->graph = NULL;
    model->network = NULL;
    const gw_architecture architecture = {hidden, network.n_layers - 1, model->activation,
                                          network.loss == GW_SQUARED_ERROR, options->seed};
    const gw_status status = gw_model_build(model, &architecture, cv->failure);
    if (status != GW_OK) return status;
    double *inputs = cv->outputs + cv->count * model->outputs;
    for (size_t i = 0; i < fold->count * model->inputs; i++)
        inputs[i] = cv->rows.inputs[fold->first * model->inputs + i];
    fold->outputs =
        gw_model_apply(model, gw_const_tensor(model->graph, NULL,
                                              (gw_shape){2, {fold->count, model->inputs}}, inputs));
    const gw_objective objective = gw_model_objective(model, options->batch);
    fold->trainer = gw_trainer_new(&objective, options);
    return gw_model_take_error(model, cv->failure);
}

static gw_status train_fold(cross_validation *cv, const model_fold *fold) {
    const gw_model *model = &fold->model;
    const gw_rows rows = gw_dataset_rows(model, &cv->rows, fold->first + fold->count, cv->taken);
    if (gw_trainer_fit(fold->trainer, &rows, NULL) == GW_OK)
        gw_values(fold->outputs, fold->count * model->outputs,
                  cv->outputs + fold->first * model->outputs);
    return gw_model_take_error(model, cv->failure);
}

/* For classes too, since a few sure mistakes would rule the cross-entropy of so few rows. */
static double squared_error_of_folds(const cross_validation *cv) {
    double sum = 0;
    for (size_t i = 0; i < cv->count * cv->model->outputs; i++)
        sum += (cv->outputs[i] - cv->rows.targets[i]) * (cv->outputs[i] - cv->rows.targets[i]);
    return sum / (double)cv->count;
}

/* The squared error of the best constant answer. */
static double variance_of_targets(const cross_validation *cv) {
    double variance = 0;
    for (size_t k = 0; k < cv->model->outputs; k++) {
        double mean = 0;
        for (size_t row = 0; row < cv->count; row++) {
            const double target = cv->rows.targets[row * cv->model->outputs + k];
            mean += target / (double)cv->count;
            variance += target * target / (double)cv->count;
        }
        variance -= mean * mean;
    }
    return variance;
}

static void score_folds(const cross_validation *cv, gw_model_report *report) {
    const gw_model *model = cv->model;
    const gw_model_field *target = &model->columns[model->target];
    gw_score own[FOLD_COUNT] = {0};
    report->score = (gw_score){0};
    for (size_t k = 0; k < FOLD_COUNT; k++)
        for (size_t row = cv->folds[k].first; own[k].rows < cv->folds[k].count; row++) {
            double *outputs = cv->outputs + row * model->outputs;
            *outputs = *outputs * target->scale + target->mean;
            gw_model_score_row(model, outputs, cv->rows.truths[row], &own[k]);
            gw_model_score_row(model, outputs, cv->rows.truths[row], &report->score);
        }
    /* A fold's R² is measured against the variance of all the rows, as its own is unsteady. */
    const gw_score *all = &report->score;
    double squares = 0;
    for (size_t k = 0; k < FOLD_COUNT; k++) {
        const double excess = own[k].rmse * own[k].rmse - all->rmse * all->rmse;
        squares += pow(gw_class_count(model) ? own[k].accuracy - all->accuracy
                                             : excess * (double)all->rows / all->spread,
                       2);
    }
    report->folds = FOLD_COUNT;
    report->fold_deviation = sqrt(squares / (FOLD_COUNT - 1));
}

typedef struct {
    double trivial; /* the error of the best constant answer */
    double least;
    double mark, marked_steps; /* at the last gain that counted */
} fold_search;

/* An error that is high but not rising may be resting before it falls, as it does for XOR. */
static bool search_is_over(fold_search *search, double error, double steps) {
    if (error < 0.99 * search->mark - 0.008 * search->trivial) {
        search->mark = error;
        search->marked_steps = steps;
    }
    const bool may_be_resting =
        search->least > 0.6 * search->trivial && error < 1.04 * search->least;
    const double patience = (may_be_resting ? 300 : 24) + 0.4 * search->marked_steps;
    return steps - search->marked_steps >= patience || steps >= MOST_FOLD_STEPS;
}

/* With fixed epochs there is only one round. */
static gw_status run_folds(cross_validation *cv, const gw_train_options *options,
                           gw_model_report *report, gw_best_round *best) {
    /* Batches of one size are faster, and leave out less than a row for each step. */
    const size_t others = cv->count - gw_divide_up(cv->count, FOLD_COUNT),
                 steps = (others - 1) / options->batch + 1;
    cv->taken = others - others % steps;
    const gw_train_options round = {
        .optimizer = options->optimizer,
        .schedule = options->epochs ? options->schedule : GW_SCHEDULE_CONSTANT,
        .batch = others / steps,
        .epochs = options->epochs ? options->epochs : gw_divide_up(STEPS_IN_A_ROUND, steps),
        .seed = options->seed,
        .threads = 1};
    gw_status status = GW_OK;
    for (size_t k = 0; k < FOLD_COUNT && status == GW_OK; k++)
        status = open_fold(cv, &cv->folds[k], &round);
    fold_search search = {variance_of_targets(cv), INFINITY, INFINITY, 0};
    for (size_t epochs = round.epochs;; epochs += round.epochs) {
        for (size_t k = 0; k < FOLD_COUNT && status == GW_OK; k++)
            status = train_fold(cv, &cv->folds[k]);
        if (status != GW_OK) return status;
        const double error = squared_error_of_folds(cv);
        if (error < search.least || !report->folds) {
            *best = (gw_best_round){epochs, search.least = error};
            score_folds(cv, report);
        }
        if (options->epochs || search_is_over(&search, error, (double)(epochs * steps)))
            return GW_OK;
    }
}

gw_status gw_cross_validate(gw_model *model, const gw_dataset *data,
                            const gw_train_options *options, gw_model_report *report,
                            gw_best_round *best, gw_failure *failure) {
    const size_t n = data->training;
    cross_validation cv = {model, failure, n, .rows.training = 2 * n};
    cv.outputs =
        gw_allocate(&model->allocator, n, (model->outputs + model->inputs) * sizeof(double));
    const gw_status status =
        gw_dataset_allocate(&cv.rows, model) && cv.outputs && deal_rows(&cv, data, options->seed)
            ? run_folds(&cv, options, report, best)
            : gw_model_no_memory(failure);
    for (model_fold *fold = cv.folds; fold < cv.folds + FOLD_COUNT; fold++) {
        gw_trainer_free(fold->trainer);
        gw_mlp_free(fold->model.network);
        gw_graph_free(fold->model.graph);
    }
    gw_dataset_free(&cv.rows, model);
    gw_release(&model->allocator, cv.outputs);
    return status;
}
