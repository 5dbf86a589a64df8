/* The parts of networks. They take a vector, or a matrix with a row for each sample. */
#ifndef GRADWEAVE_LAYER_H
#define GRADWEAVE_LAYER_H

#include <gradweave/graph.h>

#define GW_LAYER_NORM_EPSILON 1e-5
#define GW_MAX_LAYER_NAME 64

GW_BEGIN_DECLS

typedef enum gw_activation {
    GW_DEFAULT_ACTIVATION, /* tanh; for an MLP's output, what its loss calls for */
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

/* A leaf that holds ones, and that a trainer fills with 0 or 1 / (1 − probability). */
typedef struct gw_mask {
    gw_node leaf;
    double probability; /* of dropping an element */
} gw_mask;

/* x · mask. Hand the mask to the trainer in a gw_objective. */
gw_node gw_dropout(gw_node x, double probability, gw_mask *mask);

typedef struct gw_layer_options {
    gw_activation activation;
    bool layer_norm; /* before the activation */
    uint64_t seed;   /* layers of different names or scopes draw different weights from it */
} gw_layer_options;

/* A dense layer is its variables, so there is nothing to free. They are named NAME.weight,
 * NAME.bias, NAME.norm.weight and NAME.norm.bias, after the names of the open scopes and a dot. */
typedef struct gw_layer {
    char name[GW_MAX_LAYER_NAME];
    size_t inputs, width;
    gw_activation activation;
    gw_node weights;     /* [inputs][width] */
    gw_node bias;        /* [width] */
    gw_node gain, shift; /* [width]; their graph is NULL without layer normalisation */
} gw_layer;

/* Random weights, scaled to suit the activation, and random biases. */
gw_layer gw_layer_new(gw_graph *graph, const char *name, size_t inputs, size_t width,
                      const gw_layer_options *options);

gw_node gw_layer_net(const gw_layer *layer, gw_node x);   /* x·W + b, normalised if asked for */
gw_node gw_layer_apply(const gw_layer *layer, gw_node x); /* the activation of that */

GW_END_DECLS

#endif
