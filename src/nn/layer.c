#include <gradweave/layer.h>

#include <limits.h>
#include <math.h>
#include <string.h>

#include <gradweave/ops.h>
#include <gradweave/tensor.h>

#include "base/memory.h"
#include "nn/outcome.h"
#include "nn/parameter.h"

static gw_node activate_linear(gw_node x) { return x; }
static gw_node activate_leaky_relu(gw_node x) { return gw_leaky_relu(x, 0.01); }

static const struct {
    const char *name;
    gw_node (*apply)(gw_node);
    bool halves_variance; /* it silences about half of the units */
} activation_table[] = {
    [GW_DEFAULT_ACTIVATION] = {NULL, gw_tanh, false},
    [GW_LINEAR] = {"linear", activate_linear, false},
    [GW_SIGMOID] = {"sigmoid", gw_sigmoid, false},
    [GW_TANH] = {"tanh", gw_tanh, false},
    [GW_RELU] = {"relu", gw_relu, true},
    [GW_LEAKY_RELU] = {"leaky_relu", activate_leaky_relu, true},
    [GW_GELU] = {"gelu", gw_gelu, true},
    [GW_SOFTPLUS] = {"softplus", gw_softplus, true},
    [GW_SOFTMAX] = {"softmax", gw_softmax, false},
    [GW_SIGN] = {"sign", gw_sign, false},
};

static bool activation_exists(gw_activation activation) {
    return (size_t)activation < GW_LENGTH(activation_table);
}

const char *gw_activation_name(gw_activation activation) {
    return activation_exists(activation) ? activation_table[activation].name : NULL;
}

gw_activation gw_activation_named(const char *name) {
    for (size_t i = GW_LINEAR; name && i < GW_LENGTH(activation_table); i++)
        if (strcmp(name, activation_table[i].name) == 0) return (gw_activation)i;
    return GW_DEFAULT_ACTIVATION;
}

gw_node gw_activate(gw_node x, gw_activation activation) {
    if (!activation_exists(activation))
        return gw_fail(x.graph, GW_ERROR_ARGUMENT, "gw_activate: there is no activation %d",
                       (int)activation);
    return activation_table[activation].apply(x);
}

static void add_layer_variables(gw_graph *graph, gw_layer *layer, const gw_layer_options *options) {
    const gw_shape matrix = {2, {layer->inputs, layer->width}}, row = {1, {layer->width}};
    const gw_node weights = gw_mark_transposed(gw_scoped_variable(graph, "weight", matrix));
    const size_t around = gw_scope_at(graph, gw_scope_of(weights)).parent;
    const uint64_t seed = gw_scramble(options->seed + gw_scramble(gw_seed_of(graph)));
    gw_random random = gw_random_for_name(seed + (around << CHAR_BIT), layer->name);

    /* Glorot's range keeps the variance of values and of gradients level across the layer. */
    const double spread = activation_table[layer->activation].halves_variance ? 12 : 6;
    const double bound = sqrt(spread / ((double)layer->inputs + (double)layer->width));
    layer->weights = gw_fill_leaf(weights, GW_INIT_UNIFORM, bound, &random);

    /* With biases of 0, all units would draw their lines through the origin. */
    const double offset = 1 / sqrt((double)layer->inputs);
    if (!options->no_bias)
        layer->bias =
            gw_fill_leaf(gw_scoped_variable(graph, "bias", row), GW_INIT_UNIFORM, offset, &random);
    if (!options->layer_norm) return;
    layer->gain =
        gw_fill_leaf(gw_scoped_variable(graph, "norm.weight", row), GW_INIT_CONSTANT, 1, NULL);
    layer->shift = gw_scoped_variable(graph, "norm.bias", row);
}

static gw_layer failed_layer(gw_graph *graph, const char *problem) {
    const gw_node failed = gw_fail(graph, GW_ERROR_ARGUMENT, "gw_layer_new: %s", problem);
    return (gw_layer){.weights = failed, .bias = failed};
}

gw_layer gw_layer_new(gw_graph *graph, const char *name, size_t inputs, size_t width,
                      const gw_layer_options *options) {
    const gw_layer_options chosen = options ? *options : (gw_layer_options){0};
    gw_layer layer = {.inputs = inputs, .width = width, .activation = chosen.activation};
    if (!name || !*name || strlen(name) >= sizeof layer.name)
        return failed_layer(graph, "a layer needs a name, of at most 63 bytes");
    if (inputs == 0 || width == 0) return failed_layer(graph, "a width must be at least 1");
    if (!activation_exists(layer.activation)) return failed_layer(graph, "unknown activation");
    if (layer.activation == GW_DEFAULT_ACTIVATION) layer.activation = GW_TANH;
    memcpy(layer.name, name, strlen(name) + 1);

    const gw_position mark = gw_mark(graph);
    if (gw_error_status(graph) == GW_OK && gw_scope_begin(graph, name) == GW_OK) {
        add_layer_variables(graph, &layer, &chosen);
        gw_scope_end(graph);
    }
    if (gw_error_status(graph) == GW_OK) return layer;
    gw_rewind(mark);
    return failed_layer(graph, "its variables could not be made");
}

static gw_node layer_output(const gw_layer *layer, gw_node x, gw_activation activation) {
    const gw_position mark = gw_mark(x.graph);
    if (!layer->weights.graph || gw_scope_begin(x.graph, layer->name) != GW_OK)
        return gw_fail(x.graph, GW_ERROR_HANDLE, "layer: it was not made by gw_layer_new");
    gw_node net = gw_matmul(x, layer->weights);
    if (layer->bias.graph) net = gw_add(net, layer->bias);
    if (layer->gain.graph) net = gw_layer_norm(net, layer->gain, layer->shift);
    const gw_node output = gw_activate(net, activation);
    gw_scope_end(x.graph);
    return gw_nn_whole(mark, output);
}

gw_node gw_layer_net(const gw_layer *layer, gw_node x) {
    if (!layer) return gw_fail(x.graph, GW_ERROR_ARGUMENT, "gw_layer_net: the layer is NULL");
    return layer_output(layer, x, GW_LINEAR);
}

gw_node gw_layer_apply(const gw_layer *layer, gw_node x) {
    if (!layer) return gw_fail(x.graph, GW_ERROR_ARGUMENT, "gw_layer_apply: the layer is NULL");
    return layer_output(layer, x, layer->activation);
}
