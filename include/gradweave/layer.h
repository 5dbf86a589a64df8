/* The layers of networks. Leading axes that a layer does not work on are batch axes. */
#ifndef GRADWEAVE_LAYER_H
#define GRADWEAVE_LAYER_H

#include <gradweave/attention.h>
#include <gradweave/conv.h>
#include <gradweave/random.h>

#define GW_LAYER_NORM_EPSILON 1e-5
#define GW_MAX_LAYER_NAME 64

GW_BEGIN_DECLS

typedef enum gw_activation {
    GW_DEFAULT_ACTIVATION, /* tanh; for an MLP's output, it depends on the loss */
    GW_LINEAR,
    GW_SIGMOID,
    GW_TANH,
    GW_RELU,
    GW_LEAKY_RELU, /* with slope 0.01 */
    GW_GELU,
    GW_SOFTPLUS,
    GW_SOFTMAX,
    GW_SIGN
} gw_activation;

/* "linear", "sigmoid", "leaky_relu" and so on. An unknown activation has the name NULL, and an
 * unknown name gives GW_DEFAULT_ACTIVATION. */
const char *gw_activation_name(gw_activation activation);
gw_activation gw_activation_named(const char *name);

gw_node gw_activate(gw_node x, gw_activation activation);

/* gain · (x − mean) / √(variance + GW_LAYER_NORM_EPSILON) + shift, along the last axis. */
gw_node gw_layer_norm(gw_node x, gw_node gain, gw_node shift);

typedef struct gw_layer_options {
    gw_activation activation;
    bool layer_norm; /* before the activation */
    uint64_t seed;   /* layers with different names or scopes get different weights */
    bool no_bias;
} gw_layer_options;

/* A dense layer. It only refers to its variables, so there is nothing to free. They are named
 * NAME.weight, NAME.bias, NAME.norm.weight and NAME.norm.bias, with any open scopes in front. */
typedef struct gw_layer {
    char name[GW_MAX_LAYER_NAME];
    size_t inputs, width;
    gw_activation activation;
    gw_node weights;     /* [inputs][width] */
    gw_node bias;        /* [width]; its graph is NULL without one */
    gw_node gain, shift; /* [width]; their graph is NULL without layer normalisation */
} gw_layer;

/* Random weights, scaled to suit the activation, and random biases. */
gw_layer gw_layer_new(gw_graph *graph, const char *name, size_t inputs, size_t width,
                      const gw_layer_options *options);

gw_node gw_layer_net(const gw_layer *layer, gw_node x);   /* x·W + b, normalised if asked for */
gw_node gw_layer_apply(const gw_layer *layer, gw_node x); /* the activation of that */

/* Layers that match those of torch.nn. Each works out its input's size from x, and creates its
 * variables in a scope `name`, with PyTorch's names. A second call with the same name reuses the
 * same variables. */

typedef struct gw_nn_linear_options {
    bool no_bias;
    gw_init init; /* of the weights */
} gw_nn_linear_options;

/* x·W + b, from [...][inputs] to [...][width]. */
gw_node gw_nn_linear(gw_node x, const char *name, size_t width,
                     const gw_nn_linear_options *options);

/* Each number applies to every spatial axis. For axes that differ, use `kernel` and `axes`. */
typedef struct gw_nn_conv_options {
    size_t stride, padding, dilation, groups; /* default 1, but 0 for padding */
    size_t output_padding;                    /* of a transposed convolution */
    bool no_bias;
    gw_init init;                /* of the weights */
    size_t kernel[3];            /* the size on each axis; default: the argument */
    const gw_conv_options *axes; /* replaces the five numbers above */
} gw_nn_conv_options;

/* From [batch][inputs][...] to [batch][channels][...], on 1 to 3 spatial axes. */
gw_node gw_nn_conv(gw_node x, const char *name, size_t channels, size_t kernel,
                   const gw_nn_conv_options *options);
gw_node gw_nn_conv_transpose(gw_node x, const char *name, size_t channels, size_t kernel,
                             const gw_nn_conv_options *options);

/* From [batch][...] to [batch][the rest]. */
gw_node gw_nn_flatten(gw_node x);

/* From whole numbers [...], each from 0 to count − 1, to [...][width]. */
gw_node gw_nn_embedding(gw_node indices, const char *name, size_t count, size_t width);

typedef struct gw_nn_norm_options {
    double epsilon;  /* added to the variance; default 1e-5 */
    double momentum; /* how much a batch counts in the running averages; default 0.1 */
    bool no_bias, no_weight;
} gw_nn_norm_options;

/* Along the last axis. */
gw_node gw_nn_layer_norm(gw_node x, const char *name, const gw_nn_norm_options *options);

/* Normalises each channel of [batch][channels][...]. It uses the batch's mean and variance in
 * training, and their running averages in prediction. */
gw_node gw_nn_batch_norm(gw_node x, const char *name, const gw_nn_norm_options *options);

typedef struct gw_nn_attention_options {
    bool causal;
    gw_node mask, bias; /* as for gw_attention, on scores [...][heads][T][S] */
    double dropout;
    gw_node memory; /* [...][S][width], the source of keys and values; default x */
    bool no_bias;   /* in the projections */
} gw_nn_attention_options;

/* Multi-head attention, from [...][T][width] to the same shape. */
gw_node gw_nn_attention(gw_node x, const char *name, size_t heads,
                        const gw_nn_attention_options *options);

GW_END_DECLS

#endif
