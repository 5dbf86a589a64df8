/* An MLP as plots and the network view want it. */
#include <gradweave/diff.h>
#include <gradweave/ops.h>

#include "base/memory.h"
#include "nn/network.h"
#include "nn/outcome.h"
#include "nn/perceptron.h"

static gw_status evaluate_mlp_for_plot(size_t n, const double *points, double *values, void *data) {
    gw_mlp *mlp = data;
    const bool decides = mlp && gw_mlp_last(mlp)->activation == GW_SIGN;
    return (decides ? gw_mlp_scores : gw_mlp_predict)(mlp, n, points, values);
}

gw_plot_function gw_mlp_function(gw_mlp *mlp, const char *label) {
    return (gw_plot_function){evaluate_mlp_for_plot, mlp, label};
}

/* Copies the node's values to *next, and moves that past them. */
static const double *take_values(gw_node node, double **next) {
    double *values = *next;
    gw_values(node, gw_size(node), values);
    *next += gw_size(node);
    return values;
}

/* A bias adds to its unit's net, so it has the same gradient, which is −δ. */
static void run_sample(const gw_mlp *mlp, gw_sample_view *sample, double *next) {
    const gw_mlp_info *info = &mlp->info;
    const gw_position mark = gw_mark(info->graph);
    const gw_node x =
        gw_const_tensor(info->graph, NULL, (gw_shape){1, {info->inputs}}, sample->inputs);
    sample->outputs = next;
    gw_node output = x;
    for (size_t i = 0; i < info->n_layers; i++) {
        output = gw_layer_apply(&mlp->layers[i], output);
        take_values(output, &next);
    }
    sample->deltas = sample->targets ? next : NULL;
    if (sample->targets) {
        const gw_node t =
            gw_const_tensor(info->graph, NULL, (gw_shape){1, {info->outputs}}, sample->targets);
        const gw_node error = gw_mlp_last(mlp)->activation == GW_SIGN
                                  ? gw_perceptron_criterion(gw_mlp_net(mlp, x), t)
                                  : gw_mlp_loss(mlp, x, t);
        for (size_t i = 0; i < info->n_layers; i++)
            take_values(gw_neg(gw_derive(error, mlp->layers[i].bias)), &next);
    }
    gw_nn_drop_since(mark);
}

gw_status gw_mlp_draw(const gw_mlp *mlp, const char *const *input_labels,
                      const char *const *output_labels, const char *path,
                      const gw_network_view_options *options) {
    const gw_status status = gw_mlp_ready(mlp, "gw_mlp_draw");
    if (status != GW_OK) return status;
    const size_t n = mlp->info.n_layers;
    size_t size = 0; /* each unit has weights, a bias, an output and a δ */
    for (size_t i = 0; i < n; i++) size += (mlp->layers[i].inputs + 3) * mlp->layers[i].width;
    double *values = gw_allocate(&mlp->allocator, size, sizeof *values), *next = values;
    gw_layer_view *views = gw_allocate(&mlp->allocator, n, sizeof *views);
    gw_failure failure = {GW_ERROR_MEMORY, "gw_mlp_draw: out of memory"};
    if (values && views) {
        for (size_t i = 0; i < n; i++) {
            const gw_layer *layer = &mlp->layers[i];
            views[i].width = layer->width;
            views[i].weights = take_values(layer->weights, &next);
            views[i].biases = take_values(layer->bias, &next);
            views[i].activation = gw_activation_name(layer->activation);
        }
        gw_network_view_options chosen = options ? *options : (gw_network_view_options){0};
        if (!chosen.allocator.resize) chosen.allocator = mlp->allocator;
        const gw_network_view view = {mlp->info.inputs, n, views, input_labels, output_labels};
        gw_sample_view sample = chosen.sample ? *chosen.sample : (gw_sample_view){0};
        if (sample.inputs) run_sample(mlp, &sample, next);
        if (chosen.sample) chosen.sample = &sample;
        failure = (gw_failure){0};
        if (!gw_error(mlp->info.graph)) gw_draw_network(&view, path, &chosen, &failure);
    }
    gw_release(&mlp->allocator, values);
    gw_release(&mlp->allocator, views);
    if (failure.status == GW_OK) return gw_error_status(mlp->info.graph);
    return GW_REFUSE(mlp->info.graph, failure.status, "%s", failure.message);
}
