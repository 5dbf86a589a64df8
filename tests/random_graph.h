/* Seeded random graphs whose values stay moderate and inside every op's domain. */
#ifndef GW_TESTS_RANDOM_GRAPH_H
#define GW_TESTS_RANDOM_GRAPH_H

#include <gradweave.h>

enum { RANDOM_INPUTS = 4, RANDOM_MOST_ELEMENTS = 24 };

typedef struct {
    gw_node inputs[RANDOM_INPUTS]; /* variables named a, b, c and d */
    size_t input_size;             /* their elements together, at most RANDOM_MOST_ELEMENTS */
    gw_node output;                /* a scalar that depends on every step */
} random_graph;

/* It leaves out the ops whose gradient is not their derivative, such as stop_gradient. */
random_graph random_graph_new(gw_graph *graph, uint64_t seed, size_t steps, bool tensors);

/* The inputs' values or gradients, one after another. */
void read_flat(gw_status (*read)(gw_node, size_t, double *), size_t n, const gw_node *nodes,
               double *flat);

#endif
