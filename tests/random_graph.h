/* Seeded random graphs whose values stay moderate, inside every op's domain and off its kinks. */
#ifndef GW_TESTS_RANDOM_GRAPH_H
#define GW_TESTS_RANDOM_GRAPH_H

#include <gradweave.h>

enum {
    RANDOM_INPUTS = 4,
    RANDOM_MOST_ELEMENTS = 160, /* of the inputs together */
    RANDOM_LARGEST_NODE = 420,
    RANDOM_MOST_RANK = GW_MAX_RANK < 5 ? GW_MAX_RANK : 5,
    RANDOM_MOST_ROWS = 7
};

typedef struct {
    gw_node inputs[RANDOM_INPUTS]; /* variables named a, b, c and d; a is a scalar */
    size_t input_size;             /* their elements together */
    gw_node output;                /* a scalar that depends on every step */
    gw_node batch, per_row;        /* with rows: the gw_batch leaf, and a result that keeps them */
} random_graph;

/* It leaves out the ops whose gradient is not their derivative, such as stop_gradient. */
random_graph random_graph_new(gw_graph *graph, uint64_t seed, size_t steps, bool tensors);

/* A tensor graph that also reads a batch of 1 to RANDOM_MOST_ROWS rows. A seed gives the same
 * function for every count of rows, and a shorter batch holds the first rows of a longer one. */
random_graph random_batch_graph_new(gw_graph *graph, uint64_t seed, size_t steps, size_t rows);

/* The inputs' values or gradients, one after another. */
void read_flat(gw_status (*read)(gw_node, size_t, double *), size_t n, const gw_node *nodes,
               double *flat);

#endif
