#include <gradweave/layer.h>

#include <limits.h>
#include <math.h>
#include <string.h>

#include <gradweave/ops.h>
#include <gradweave/tensor.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "nn/feed.h"
#include "nn/outcome.h"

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

/* Keeps the last axis with a length of 1, so that the mean broadcasts back. */
static gw_node mean_of_each_row(gw_node x) {
    return gw_shape_of(x).rank < 2 ? gw_mean(x) : gw_expand(gw_mean_axis(x, -1), -1);
}

gw_node gw_layer_norm(gw_node x, gw_node gain, gw_node shift) {
    const gw_position mark = gw_mark(x.graph);
    const gw_node centred = gw_sub(x, mean_of_each_row(x));
    const gw_node variance = mean_of_each_row(gw_square(centred));
    const gw_node normal = gw_div(centred, gw_sqrt(gw_shift(variance, GW_LAYER_NORM_EPSILON)));
    return gw_nn_whole(mark, gw_add(gw_mul(normal, gain), shift));
}

/* Returns the leaf filled with numbers from low to high, or a failed node. */
static gw_node fill_leaf(gw_node leaf, double low, double high, gw_random *random) {
    const gw_allocator allocator = gw_graph_options_of(leaf.graph).allocator;
    const size_t size = gw_size(leaf);
    double *values = gw_allocate(&allocator, size, sizeof *values);
    for (size_t i = 0; values && i < size; i++) values[i] = gw_random_between(random, low, high);
    const bool filled = values && gw_set_values(leaf, size, values) == GW_OK;
    gw_release(&allocator, values);
    return filled ? leaf : gw_fail(leaf.graph, GW_ERROR_MEMORY, "layer: out of memory");
}

static gw_node leaf_of_ones(gw_node leaf) { return fill_leaf(leaf, 1, 1, &(gw_random){0}); }

/* The length of any other first axis is a plain number. */
static bool follows_batch(gw_node x) {
    return gw_shape_of(x).rank > 0 && gw_inspect(gw_row_count(x)).id == GW_OP_ROW_COUNT;
}

/* It has no name, or it would be saved. */
static gw_node mask_of_one_row(gw_graph *graph, gw_shape shape) {
    const gw_status status = gw_scope_begin(graph, GW_MASK_SCOPE);
    if (status != GW_OK) return gw_fail(graph, status, "gw_dropout: its mask could not be made");
    const gw_node leaf = gw_const_tensor(graph, NULL, shape, NULL);
    gw_scope_end(graph);
    return leaf;
}

gw_node gw_dropout(gw_node x, double probability, gw_mask *mask) {
    if (!mask) return gw_fail(x.graph, GW_ERROR_ARGUMENT, "gw_dropout: the mask is NULL");
    if (!(probability >= 0 && probability < 1))
        return gw_fail(x.graph, GW_ERROR_ARGUMENT,
                       "gw_dropout: the probability must be at least 0 and below 1");
    const gw_position mark = gw_mark(x.graph);
    const gw_shape shape = gw_shape_of(x);
    mask->probability = probability;
    mask->leaf = leaf_of_ones(follows_batch(x) ? gw_batch(x.graph, "mask", shape)
                                               : mask_of_one_row(x.graph, shape));
    return gw_nn_whole(mark, gw_mul(x, mask->leaf));
}

static void put_scope_path(gw_text *text, const gw_graph *graph, size_t id) {
    if (id == 0) return;
    const gw_scope_info scope = gw_scope_at(graph, id);
    put_scope_path(text, graph, scope.parent);
    gw_text_printf(text, "%s.", scope.name);
}

/* It is named as in PyTorch, after the scopes that are open: "encoder.fc.weight". */
static gw_node layer_variable(gw_graph *graph, const char *part, gw_shape shape) {
    const gw_allocator allocator = gw_graph_options_of(graph).allocator;
    gw_node variable = gw_tensor(graph, NULL, shape, NULL);
    gw_text name = {.allocator = &allocator};
    put_scope_path(&name, graph, gw_scope_of(variable));
    gw_text_put(&name, part);
    variable = name.failed ? gw_fail(graph, GW_ERROR_MEMORY, "layer: out of memory")
                           : gw_name(variable, name.bytes);
    gw_text_free(&name);
    return variable;
}

static void add_layer_variables(gw_graph *graph, gw_layer *layer, const gw_layer_options *options) {
    const gw_shape matrix = {2, {layer->inputs, layer->width}}, row = {1, {layer->width}};
    const gw_node weights = gw_mark_transposed(layer_variable(graph, "weight", matrix));
    const size_t around = gw_scope_at(graph, gw_scope_of(weights)).parent;
    gw_random random = {gw_scramble(options->seed) + (around << CHAR_BIT)};
    for (const char *c = layer->name; *c; c++)
        random.state = gw_scramble(random.state + (unsigned char)*c);

    /* Glorot's range keeps the variance of values and of gradients level across the layer. */
    const double spread = activation_table[layer->activation].halves_variance ? 12 : 6;
    const double bound = sqrt(spread / ((double)layer->inputs + (double)layer->width));
    layer->weights = fill_leaf(weights, -bound, bound, &random);

    /* With biases of 0, all units would draw their lines through the origin. */
    const double offset = 1 / sqrt((double)layer->inputs);
    layer->bias = fill_leaf(layer_variable(graph, "bias", row), -offset, offset, &random);
    if (!options->layer_norm) return;
    layer->gain = leaf_of_ones(layer_variable(graph, "norm.weight", row));
    layer->shift = layer_variable(graph, "norm.bias", row);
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
    gw_node net = gw_add(gw_matmul(x, layer->weights), layer->bias);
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
