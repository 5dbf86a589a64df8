/* Building an MLP, its loss and its trainer. */
#include <stdio.h>

#include <gradweave/ops.h>
#include <gradweave/tensor.h>

#include "base/memory.h"
#include "nn/network.h"
#include "nn/outcome.h"
#include "nn/trainer.h"

enum { MLP_DEFAULT_BATCH = 32, MLP_LBFGS_BATCH = 1024 };

static gw_activation mlp_activation(const gw_mlp_options *options, size_t layer, bool is_output,
                                    size_t width) {
    gw_activation chosen =
        options->activations ? options->activations[layer] : GW_DEFAULT_ACTIVATION;
    if (chosen == GW_DEFAULT_ACTIVATION) chosen = is_output ? options->output : options->hidden;
    if (chosen != GW_DEFAULT_ACTIVATION || !is_output) return chosen;
    if (options->loss == GW_SQUARED_ERROR) return GW_LINEAR;
    return width == 1 ? GW_SIGMOID : GW_SOFTMAX;
}

static const char *mlp_problem(size_t n, const size_t *widths, const gw_mlp_options *options) {
    if (n < 2 || !widths) return "it needs at least two widths, those of the input and the output";
    if (n >= UINT32_MAX) return "there are more layers than a graph can hold";
    if ((unsigned)options->loss > GW_CROSS_ENTROPY) return "unknown loss";
    if (!(options->dropout >= 0 && options->dropout < 1))
        return "dropout must be at least 0 and below 1";
    const gw_activation output = mlp_activation(options, n - 2, true, widths[n - 1]);
    if (output == GW_SOFTMAX && widths[n - 1] == 1)
        return "the softmax of one unit is always 1; use sigmoid";
    if (options->loss == GW_CROSS_ENTROPY && output != GW_SOFTMAX && output != GW_SIGMOID)
        return "cross-entropy needs probabilities: an output of softmax or sigmoid";
    return NULL;
}

static void add_mlp_layers(gw_mlp *mlp, const size_t *widths, const gw_mlp_options *options) {
    gw_graph *graph = mlp->info.graph;
    for (size_t i = 0; i < mlp->info.n_layers && !gw_error(graph); i++) {
        const bool is_output = i + 1 == mlp->info.n_layers;
        const gw_layer_options layer = {.activation =
                                            mlp_activation(options, i, is_output, widths[i + 1]),
                                        .layer_norm = options->layer_norm && !is_output,
                                        .seed = options->seed};
        char name[GW_MAX_LAYER_NAME + 1]; /* one more, so that a cut name is refused */
        (void)snprintf(name, sizeof name, "%s%zu", options->name ? options->name : "layer", i + 1);
        mlp->layers[i] = gw_layer_new(graph, name, widths[i], widths[i + 1], &layer);
    }
}

gw_mlp *gw_mlp_new(gw_graph *graph, size_t n, const size_t *widths, const gw_mlp_options *options) {
    const gw_mlp_options chosen = options ? *options : (gw_mlp_options){0};
    const char *problem = mlp_problem(n, widths, &chosen);
    if (problem) gw_fail(graph, GW_ERROR_ARGUMENT, "gw_mlp_new: %s", problem);
    if (problem || gw_error_status(graph) != GW_OK) return NULL;

    const gw_allocator allocator = gw_graph_options_of(graph).allocator;
    const gw_position mark = gw_mark(graph);
    gw_mlp *mlp = gw_allocate(&allocator, 1, sizeof *mlp);
    gw_layer *layers = gw_allocate(&allocator, n - 1, sizeof *layers);
    if (mlp && layers) {
        *mlp = (gw_mlp){
            .info = {graph, widths[0], widths[n - 1], n - 1, layers, chosen.loss, chosen.dropout},
            .allocator = allocator,
            .layers = layers};
        add_mlp_layers(mlp, widths, &chosen);
        if (!gw_error(graph)) return mlp;
    }
    gw_nn_no_memory(graph, "gw_mlp_new");
    gw_rewind(mark);
    gw_release(&allocator, layers);
    gw_release(&allocator, mlp);
    return NULL;
}

void gw_mlp_free(gw_mlp *mlp) {
    if (!mlp) return;
    const gw_allocator allocator = mlp->allocator;
    gw_mlp_drop_predictors(mlp);
    gw_release(&allocator, mlp->layers);
    gw_release(&allocator, mlp);
}

gw_mlp_info gw_mlp_inspect(const gw_mlp *mlp) { return mlp ? mlp->info : (gw_mlp_info){0}; }

gw_status gw_mlp_ready(const gw_mlp *mlp, const char *caller) {
    return mlp ? gw_nn_ready(gw_mlp_last(mlp)->bias, caller) : GW_ERROR_HANDLE;
}

/* What the last layer takes in. */
static gw_node mlp_features(const gw_mlp *mlp, gw_node x) {
    for (size_t i = 0; i + 1 < mlp->info.n_layers; i++) {
        x = gw_layer_apply(&mlp->layers[i], x);
        if (mlp->info.dropout > 0) x = gw_dropout(x, mlp->info.dropout);
    }
    return x;
}

static gw_node refuse_null_mlp(gw_node x) {
    return gw_fail(x.graph, GW_ERROR_HANDLE, "the network is NULL");
}

gw_node gw_mlp_apply(const gw_mlp *mlp, gw_node x) {
    if (!mlp) return refuse_null_mlp(x);
    const gw_position mark = gw_mark(x.graph);
    return gw_nn_whole(mark, gw_layer_apply(gw_mlp_last(mlp), mlp_features(mlp, x)));
}

gw_node gw_mlp_net(const gw_mlp *mlp, gw_node x) {
    if (!mlp) return refuse_null_mlp(x);
    const gw_position mark = gw_mark(x.graph);
    return gw_nn_whole(mark, gw_layer_net(gw_mlp_last(mlp), mlp_features(mlp, x)));
}

/* Cross-entropy works from the scores, where it cannot take the log of 0. */
static gw_node mlp_summed_loss(const gw_mlp *mlp, gw_node features, gw_node targets) {
    const gw_layer *last = gw_mlp_last(mlp);
    if (mlp->info.loss == GW_SQUARED_ERROR)
        return gw_squared_error(gw_layer_apply(last, features), targets);
    const gw_node scores = gw_layer_net(last, features);
    return last->activation == GW_SOFTMAX ? gw_cross_entropy(scores, targets)
                                          : gw_sum(gw_bce_logits(scores, targets));
}

gw_node gw_mlp_loss(const gw_mlp *mlp, gw_node x, gw_node targets) {
    if (!mlp) return refuse_null_mlp(x);
    const gw_position mark = gw_mark(x.graph);
    const gw_node sum = mlp_summed_loss(mlp, mlp_features(mlp, x), targets);
    return gw_nn_whole(mark, gw_shape_of(x).rank < 2 ? sum : gw_div(sum, gw_row_count(x)));
}

gw_objective gw_mlp_batches(const gw_mlp *mlp, size_t rows) {
    const gw_mlp_info *info = &mlp->info;
    const gw_node x = gw_batch(info->graph, "inputs", (gw_shape){2, {rows, info->inputs}});
    const gw_node t = gw_batch(info->graph, "targets", (gw_shape){2, {rows, info->outputs}});
    return (gw_objective){.inputs = {x, t}};
}

static gw_trainer *mlp_trainer_for_batch(gw_mlp *mlp, size_t batch,
                                         const gw_train_options *options) {
    const gw_position mark = gw_mark(mlp->info.graph);
    gw_objective objective = gw_mlp_batches(mlp, batch);
    objective.loss = gw_mlp_loss(mlp, objective.inputs[0], objective.inputs[1]);
    gw_trainer *trainer = gw_trainer_new(&objective, options);
    if (!trainer) gw_rewind(mark);
    return trainer;
}

static size_t mlp_batch(const gw_train_options *options) {
    if (options && options->batch) return options->batch;
    return options && options->optimizer.method == GW_LBFGS ? MLP_LBFGS_BATCH : MLP_DEFAULT_BATCH;
}

gw_trainer *gw_mlp_trainer(gw_mlp *mlp, const gw_train_options *options) {
    if (gw_mlp_ready(mlp, "gw_mlp_trainer") != GW_OK) return NULL;
    if (mlp_batch(options) != GW_FULL_BATCH)
        return mlp_trainer_for_batch(mlp, mlp_batch(options), options);
    gw_fail(mlp->info.graph, GW_ERROR_ARGUMENT,
            "gw_mlp_trainer: GW_FULL_BATCH does not work here; set batch to the number of rows");
    return NULL;
}

gw_status gw_mlp_train(gw_mlp *mlp, const gw_rows *rows, const gw_train_options *options,
                       gw_train_report *report) {
    gw_status status = gw_mlp_ready(mlp, "gw_mlp_train");
    if (report) *report = GW_EMPTY_TRAIN_REPORT;
    if (status != GW_OK) return status;
    size_t count = rows ? gw_larger(rows->count, 1) : 1;
    if (options) count -= gw_held_out_count(options, count);

    const gw_position mark = gw_mark(mlp->info.graph);
    gw_trainer *trainer =
        mlp_trainer_for_batch(mlp, gw_smaller(mlp_batch(options), count), options);
    status = trainer ? gw_trainer_fit(trainer, rows, report) : gw_nn_failed(mlp->info.graph);
    gw_trainer_free(trainer);
    gw_nn_drop_since(mark);
    return status;
}
