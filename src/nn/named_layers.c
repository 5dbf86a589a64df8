/* The layers of torch.nn. Each is a scope, the variables in it, and a few ops. */
#include <math.h>

#include <gradweave/layer.h>
#include <gradweave/ops.h>
#include <gradweave/tensor.h>

#include "base/shape_words.h"
#include "nn/outcome.h"

#define BATCH_NORM_MOMENTUM 0.1

typedef struct {
    const char *caller, *name;
    gw_node x;
    gw_shape shape; /* of x */
    gw_position mark;
    bool is_open; /* its scope is; if not, the graph holds the reason */
} layer_call;

static gw_node end_layer(const layer_call *call, gw_node y) {
    if (call->is_open) gw_scope_end(call->x.graph);
    return gw_nn_whole(call->mark, y);
}

static gw_node refuse_layer(const layer_call *call, gw_status status, const char *problem) {
    return end_layer(call, gw_fail(call->x.graph, status, "%s '%s' on %s: %s", call->caller,
                                   call->name ? call->name : "",
                                   gw_words_for_shape(call->shape).text, problem));
}

static layer_call begin_layer(const char *caller, gw_node x, const char *name) {
    layer_call call = {caller, name, x, .mark = gw_mark(x.graph)};
    if (gw_validate(x, caller) != GW_OK) return call;
    call.shape = gw_shape_of(x);
    call.is_open = name && *name && gw_scope_begin(x.graph, name) == GW_OK;
    return call;
}

static gw_node refuse_closed_layer(const layer_call *call) {
    return refuse_layer(call, GW_ERROR_ARGUMENT, "a layer needs a name");
}

static size_t last_length(gw_shape shape) { return shape.rank ? shape.dims[shape.rank - 1] : 1; }

static gw_node vector_parameter(gw_graph *graph, const char *name, size_t n, gw_init init) {
    return gw_parameter(graph, name, (gw_shape){1, {n}}, init);
}

static gw_init bias_init(size_t inputs) {
    return (gw_init){GW_INIT_UNIFORM, 1 / sqrt((double)inputs), false};
}

static gw_node linear_layer(gw_node x, const char *name, size_t width, gw_nn_linear_options options,
                            bool zero_bias) {
    const layer_call call = begin_layer("gw_nn_linear", x, name);
    if (!call.is_open) return refuse_closed_layer(&call);
    if (call.shape.rank == 0 || width == 0)
        return refuse_layer(&call, GW_ERROR_SHAPE,
                            "x needs at least one axis, and the width must be at least 1");
    const size_t inputs = last_length(call.shape);
    options.init.transposed = true;
    const gw_node y =
        gw_matmul(x, gw_parameter(x.graph, "weight", (gw_shape){2, {inputs, width}}, options.init));
    if (options.no_bias) return end_layer(&call, y);
    const gw_init init = zero_bias ? (gw_init){.kind = GW_INIT_ZEROS} : bias_init(inputs);
    return end_layer(&call, gw_add(y, vector_parameter(x.graph, "bias", width, init)));
}

gw_node gw_nn_linear(gw_node x, const char *name, size_t width,
                     const gw_nn_linear_options *options) {
    return linear_layer(x, name, width, options ? *options : (gw_nn_linear_options){0}, false);
}

/* [channels][1]..., to broadcast against a tensor of that rank. */
static gw_node for_each_channel(gw_node vector, size_t rank) {
    gw_shape shape = {rank - 1, {gw_size(vector)}};
    for (size_t axis = 1; axis < shape.rank; axis++) shape.dims[axis] = 1;
    return gw_reshape(vector, shape);
}

static gw_conv_options conv_axes_of(const gw_nn_conv_options *options) {
    if (options->axes) return *options->axes;
    gw_conv_options axes = {.groups = options->groups};
    for (size_t i = 0; i < GW_MAX_SPATIAL_AXES; i++) {
        axes.stride[i] = options->stride, axes.padding[i] = options->padding;
        axes.dilation[i] = options->dilation, axes.output_padding[i] = options->output_padding;
    }
    return axes;
}

static gw_node conv_layer(const layer_call *call, size_t channels, size_t kernel,
                          const gw_nn_conv_options *given, bool transposed) {
    const gw_nn_conv_options options = given ? *given : (gw_nn_conv_options){0};
    const gw_conv_options axes = conv_axes_of(&options);
    const size_t rank = call->shape.rank, inputs = call->shape.dims[1];
    const size_t groups = gw_larger(axes.groups, 1);
    if (!call->is_open) return refuse_closed_layer(call);
    if (rank < 3 || rank > 2 + GW_MAX_SPATIAL_AXES)
        return refuse_layer(call, GW_ERROR_SHAPE,
                            "it needs [batch][channels] and 1 to 3 more axes");
    if (inputs % groups || channels % groups)
        return refuse_layer(call, GW_ERROR_SHAPE, "the groups must divide the channels in and out");
    gw_shape shape = {rank,
                      {transposed ? inputs : channels, (transposed ? channels : inputs) / groups}};
    for (size_t axis = 2; axis < rank; axis++)
        shape.dims[axis] = options.kernel[axis - 2] ? options.kernel[axis - 2] : kernel;
    gw_graph *graph = call->x.graph;
    const gw_node weight = gw_parameter(graph, "weight", shape, options.init);
    const gw_node y = (transposed ? gw_conv_transpose : gw_conv)(call->x, weight, &axes);
    if (options.no_bias || !gw_size(y)) return end_layer(call, y);
    const gw_node bias =
        vector_parameter(graph, "bias", channels, bias_init(gw_size(weight) / shape.dims[0]));
    return end_layer(call, gw_add(y, for_each_channel(bias, rank)));
}

gw_node gw_nn_conv(gw_node x, const char *name, size_t channels, size_t kernel,
                   const gw_nn_conv_options *options) {
    const layer_call call = begin_layer("gw_nn_conv", x, name);
    return conv_layer(&call, channels, kernel, options, false);
}

gw_node gw_nn_conv_transpose(gw_node x, const char *name, size_t channels, size_t kernel,
                             const gw_nn_conv_options *options) {
    const layer_call call = begin_layer("gw_nn_conv_transpose", x, name);
    return conv_layer(&call, channels, kernel, options, true);
}

gw_node gw_nn_flatten(gw_node x) {
    const gw_shape shape = gw_shape_of(x);
    if (shape.rank == 0) return gw_fail(x.graph, GW_ERROR_SHAPE, "gw_nn_flatten: x has no axes");
    return gw_reshape(x, (gw_shape){2, {shape.dims[0], gw_size(x) / shape.dims[0]}});
}

gw_node gw_nn_embedding(gw_node indices, const char *name, size_t count, size_t width) {
    const layer_call call = begin_layer("gw_nn_embedding", indices, name);
    if (!call.is_open) return refuse_closed_layer(&call);
    const gw_node table = gw_parameter(indices.graph, "weight", (gw_shape){2, {count, width}},
                                       (gw_init){.kind = GW_INIT_NORMAL});
    return end_layer(&call, gw_gather(table, indices));
}

static gw_node inverse_deviation(gw_node variance, double epsilon) {
    return gw_div(gw_number(variance.graph, 1), gw_sqrt(gw_shift(variance, epsilon)));
}

static gw_node normalize_rows(gw_node x, double epsilon) {
    const gw_node centred = gw_sub(x, gw_keep_axis(gw_mean_axis(x, -1)));
    const gw_node variance = gw_keep_axis(gw_mean_axis(gw_square(centred), -1));
    return gw_mul(centred, inverse_deviation(variance, epsilon));
}

gw_node gw_layer_norm(gw_node x, gw_node gain, gw_node shift) {
    const gw_position mark = gw_mark(x.graph);
    const gw_node normal =
        gw_shape_of(x).rank ? normalize_rows(x, GW_LAYER_NORM_EPSILON) : gw_sub(x, x);
    return gw_nn_whole(mark, gw_add(gw_mul(normal, gain), shift));
}

/* NULL if the options are sound, with their defaults filled in. */
static const char *norm_problem(const gw_nn_norm_options *given, gw_nn_norm_options *options) {
    *options = given ? *given : (gw_nn_norm_options){0};
    if (options->epsilon == 0) options->epsilon = GW_LAYER_NORM_EPSILON;
    if (options->momentum == 0) options->momentum = BATCH_NORM_MOMENTUM;
    if (!(options->epsilon > 0 && isfinite(options->epsilon))) return "epsilon must be above 0";
    return options->momentum > 0 && options->momentum <= 1 ? NULL
                                                           : "the momentum must be from 0 to 1";
}

static const gw_init init_with_ones = {.kind = GW_INIT_CONSTANT},
                     init_with_zeros = {.kind = GW_INIT_ZEROS};

gw_node gw_nn_layer_norm(gw_node x, const char *name, const gw_nn_norm_options *options) {
    const layer_call call = begin_layer("gw_nn_layer_norm", x, name);
    gw_nn_norm_options chosen;
    const char *problem = norm_problem(options, &chosen);
    if (!call.is_open) return refuse_closed_layer(&call);
    if (problem) return refuse_layer(&call, GW_ERROR_ARGUMENT, problem);
    if (call.shape.rank == 0) return refuse_layer(&call, GW_ERROR_SHAPE, "it needs an axis");
    const size_t n = last_length(call.shape);
    gw_node y = normalize_rows(x, chosen.epsilon);
    if (!chosen.no_weight) y = gw_mul(y, vector_parameter(x.graph, "weight", n, init_with_ones));
    if (!chosen.no_bias) y = gw_add(y, vector_parameter(x.graph, "bias", n, init_with_zeros));
    return end_layer(&call, y);
}

static gw_node mean_of_channels(gw_node x, gw_node count) {
    while (gw_shape_of(x).rank > 2) x = gw_sum_axis(x, -1);
    return gw_div(gw_sum_axis(x, 0), count);
}

static gw_node with_running_mean(gw_node x, gw_node mean, gw_node latest, double momentum) {
    return gw_declare_change(x, (gw_change){mean, 1 - momentum, gw_scale(latest, momentum), false});
}

/* The running variance is that of a sample. One value alone has none, and counts as 0. */
static gw_node unbiased_variance(gw_node variance, gw_node count) {
    return gw_mul(variance, gw_div(count, gw_max(gw_shift(count, -1), gw_number(count.graph, 1))));
}

gw_node gw_nn_batch_norm(gw_node x, const char *name, const gw_nn_norm_options *options) {
    gw_graph *graph = x.graph;
    const layer_call call = begin_layer("gw_nn_batch_norm", x, name);
    gw_nn_norm_options chosen;
    const char *problem = norm_problem(options, &chosen);
    if (!call.is_open) return refuse_closed_layer(&call);
    if (problem) return refuse_layer(&call, GW_ERROR_ARGUMENT, problem);
    if (call.shape.rank < 2)
        return refuse_layer(&call, GW_ERROR_SHAPE, "it needs [batch][channels] as its first axes");
    const gw_shape each = {1, {call.shape.dims[1]}};
    const gw_node old_mean = gw_buffer(graph, "running_mean", each, init_with_zeros);
    const gw_node old_variance = gw_buffer(graph, "running_var", each, init_with_ones);
    const gw_node batches = gw_buffer(graph, "num_batches_tracked", (gw_shape){0}, init_with_zeros);
    const size_t rank = call.shape.rank, places = gw_size(x) / call.shape.dims[0] / each.dims[0];
    const gw_node count = gw_scale(gw_row_count(x), (double)places);
    const gw_node training = gw_training(graph), mean = mean_of_channels(x, count);
    const gw_node centred = gw_sub(x, for_each_channel(gw_where(training, mean, old_mean), rank));
    const gw_node variance = mean_of_channels(gw_square(centred), count);

    /* abs shows the reverse pass that the root has no infinite slope. */
    const gw_node by_batch = inverse_deviation(variance, chosen.epsilon);
    gw_node scale =
        gw_where(training, by_batch, inverse_deviation(gw_abs(old_variance), chosen.epsilon));
    if (!chosen.no_weight)
        scale = gw_mul(scale, gw_parameter(graph, "weight", each, init_with_ones));
    gw_node y = gw_mul(centred, for_each_channel(scale, rank));
    if (!chosen.no_bias)
        y = gw_add(y, for_each_channel(gw_parameter(graph, "bias", each, init_with_zeros), rank));
    y = with_running_mean(y, old_mean, mean, chosen.momentum);
    y = with_running_mean(y, old_variance, unbiased_variance(variance, count), chosen.momentum);
    return end_layer(&call,
                     gw_declare_change(y, (gw_change){batches, 1, gw_number(graph, 1), false}));
}

/* Swaps the two axes before the last: those of the steps and of the heads. */
static gw_node swap_steps_and_heads(gw_node x) {
    const size_t rank = gw_shape_of(x).rank;
    size_t order[GW_MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++)
        order[axis] = axis + 3 == rank ? axis + 1 : axis + 2 == rank ? axis - 1 : axis;
    return gw_permute(x, order);
}

/* Part 0, 1 or 2 of the projection: the queries, keys or values, as [...][heads][steps][depth]. */
static gw_node project_to_heads(gw_node x, gw_node weight, gw_node bias, size_t part,
                                size_t heads) {
    gw_shape shape = gw_shape_of(x);
    const size_t width = last_length(shape), begin = part * width;
    gw_node y = gw_matmul(x, gw_slice(weight, 1, begin, begin + width));
    if (bias.graph) y = gw_add(y, gw_slice(bias, 0, begin, begin + width));
    shape.dims[shape.rank - 1] = heads;
    shape.dims[shape.rank++] = width / heads;
    return swap_steps_and_heads(gw_reshape(y, shape));
}

gw_node gw_nn_attention(gw_node x, const char *name, size_t heads,
                        const gw_nn_attention_options *options) {
    const gw_nn_attention_options chosen = options ? *options : (gw_nn_attention_options){0};
    const layer_call call = begin_layer("gw_nn_attention", x, name);
    if (!call.is_open) return refuse_closed_layer(&call);
    const gw_node memory = chosen.memory.graph ? chosen.memory : x;
    const size_t width = last_length(call.shape), rank = call.shape.rank;
    if (rank < 2 || rank == GW_MAX_RANK)
        return refuse_layer(&call, GW_ERROR_SHAPE, "it needs [...][steps][width], in 2 to 7 axes");
    if (heads == 0 || width % heads)
        return refuse_layer(&call, GW_ERROR_SHAPE, "the heads must divide the width");
    if (gw_shape_of(memory).rank != rank || last_length(gw_shape_of(memory)) != width)
        return refuse_layer(&call, GW_ERROR_SHAPE, "the memory needs the rank and width of x");

    const gw_node weight =
        gw_parameter(x.graph, "in_proj_weight", (gw_shape){2, {width, 3 * width}},
                     (gw_init){GW_INIT_GLOROT, 1, true});
    const gw_node bias =
        chosen.no_bias ? (gw_node){0}
                       : vector_parameter(x.graph, "in_proj_bias", 3 * width, init_with_zeros);
    gw_node parts[3];
    for (size_t k = 0; k < 3; k++)
        parts[k] = project_to_heads(k ? memory : x, weight, bias, k, heads);
    const gw_node mixed = gw_attention(
        parts[0], parts[1], parts[2],
        &(gw_attention_options){chosen.causal, chosen.mask, chosen.bias, 0, chosen.dropout});
    const gw_node joined = gw_reshape(swap_steps_and_heads(mixed), call.shape);
    const gw_nn_linear_options out = {.no_bias = chosen.no_bias};
    return end_layer(&call, linear_layer(joined, "out_proj", width, out, true));
}
