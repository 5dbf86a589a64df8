/* Random nodes and initial weights. */
#ifndef GRADWEAVE_RANDOM_H
#define GRADWEAVE_RANDOM_H

#include <gradweave/state.h>

GW_BEGIN_DECLS

/* Sets the seed for variables that are initialised from now on, and restarts the random nodes. A
 * new graph has the seed 0. */
gw_status gw_seed(gw_graph *graph, uint64_t seed);
uint64_t gw_seed_of(const gw_graph *graph);

/* The counter that all random nodes are computed from. gw_seed sets it, and each step advances
 * it. */
gw_node gw_random_counter(gw_graph *graph);

/* Each node draws its own numbers, in the shape of its argument. No gradient passes. */
gw_node gw_random_uniform(gw_node like);          /* between 0 and 1, excluding both */
gw_node gw_random_normal(gw_node like);           /* mean 0, variance 1 */
gw_node gw_random_bernoulli(gw_node probability); /* 1 with that probability, else 0 */

/* In training, 0 with the probability and else x / (1 − probability). In prediction, x. */
gw_node gw_dropout(gw_node x, double probability);

/* s is the scale, m the layer's number of inputs (fan-in), and n its number of outputs. */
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
    double scale;    /* default 1 */
    bool transposed; /* the leaf is [inputs][outputs], as in x·W, not [outputs][inputs] */
} gw_init;

/* Fills the leaf and returns it. The numbers depend on the graph's seed and the leaf's index. A
 * matrix marked by gw_mark_transposed counts as transposed. */
gw_node gw_initialize(gw_node leaf, gw_init init);

/* Creates a variable, or finds it if it exists. Its name has the open scopes in front, as in
 * "encoder.fc.weight". Its initial values depend only on the seed and that name. With
 * `init.transposed`, files hold it transposed. */
gw_node gw_parameter(gw_graph *graph, const char *name, gw_shape shape, gw_init init);

/* The same for data that is saved but not trained, such as a running mean. */
gw_node gw_buffer(gw_graph *graph, const char *name, gw_shape shape, gw_init init);

GW_END_DECLS

#endif
