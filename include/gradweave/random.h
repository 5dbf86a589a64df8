/* Random nodes and initial weights. */
#ifndef GRADWEAVE_RANDOM_H
#define GRADWEAVE_RANDOM_H

#include <gradweave/state.h>

GW_BEGIN_DECLS

/* Seeds the variables that are initialised from now on, and starts the random nodes again. A new
 * graph has the seed 0. */
gw_status gw_seed(gw_graph *graph, uint64_t seed);
uint64_t gw_seed_of(const gw_graph *graph);

/* The data that all random nodes are computed from. The seed sets it, and each step advances it. */
gw_node gw_random_counter(gw_graph *graph);

/* Each node draws numbers of its own, in the shape of its argument. They pass no gradient. */
gw_node gw_random_uniform(gw_node like);          /* between 0 and 1, and never either */
gw_node gw_random_normal(gw_node like);           /* mean 0, variance 1 */
gw_node gw_random_bernoulli(gw_node probability); /* 1 with that probability, else 0 */

/* In training, 0 with the probability and else x / (1 − probability). In prediction, x. */
gw_node gw_dropout(gw_node x, double probability);

/* With s the scale, and m and n the inputs and outputs that each weight lies between: */
typedef enum gw_init_kind {
    GW_INIT_DEFAULT,   /* uniform within ±s/√m, as in PyTorch's layers */
    GW_INIT_ZEROS,     /* 0 */
    GW_INIT_CONSTANT,  /* s */
    GW_INIT_UNIFORM,   /* within ±s */
    GW_INIT_NORMAL,    /* with standard deviation s */
    GW_INIT_GLOROT,    /* uniform within ±s·√(6/(m + n)) */
    GW_INIT_HE,        /* normal with standard deviation s·√(2/m) */
    GW_INIT_ORTHOGONAL /* s times orthonormal rows, or columns if those are fewer */
} gw_init_kind;

typedef struct gw_init {
    gw_init_kind kind;
    double scale;    /* 0 is 1 */
    bool transposed; /* the leaf is [inputs][outputs], as in x·W, and not [outputs][inputs]... */
} gw_init;

/* Fills the leaf from the graph's seed and the leaf's index, and returns it. A matrix that
 * gw_mark_transposed has marked counts as transposed. */
gw_node gw_initialize(gw_node leaf, gw_init init);

/* The variable NAME, after the names of the open scopes and a dot: "encoder.fc.weight". The first
 * call makes it and fills it from the seed and that name, and later calls find it. Files hold a
 * transposed one transposed. */
gw_node gw_parameter(gw_graph *graph, const char *name, gw_shape shape, gw_init init);

/* The same for data that is saved but not trained, such as a running mean. */
gw_node gw_buffer(gw_graph *graph, const char *name, gw_shape shape, gw_init init);

GW_END_DECLS

#endif
