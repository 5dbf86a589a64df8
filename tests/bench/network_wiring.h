/* A problem's network, wired by hand from public nodes. */
#ifndef GW_BENCH_NETWORK_WIRING_H
#define GW_BENCH_NETWORK_WIRING_H

#include <gradweave.h>

#include "network_problem.h"

typedef struct {
    problem p;
    bool columns; /* W·x on one vector, and not X·W on a batch of rows */
    gw_graph *graph;
    gw_node parameters[MOST_PARAMETERS];
    gw_node data[2]; /* a step's inputs and targets */
} network;

static gw_node data_leaf(const network *net, size_t cols) {
    if (net->columns) return gw_const_tensor(net->graph, NULL, (gw_shape){1, {cols}}, NULL);
    return gw_batch(net->graph, NULL, (gw_shape){2, {net->p.batch, cols}});
}

static gw_node parameter_leaf(const network *net, size_t k) {
    const numbers *first = &net->p.parameters[k];
    if (k % 2) return gw_vector(net->graph, NULL, first->cols, first->doubles);
    const gw_node weights = gw_matrix(net->graph, NULL, first->rows, first->cols, first->doubles);
    if (!net->columns) return weights;
    const size_t n = first->rows * first->cols;
    double *values = bench_array(n, sizeof *values);
    gw_values(gw_transpose(weights), n, values);
    const gw_node transposed = gw_matrix(net->graph, NULL, first->cols, first->rows, values);
    free(values);
    return transposed;
}

static gw_node weigh(const network *net, gw_node x, size_t k) {
    return net->columns ? gw_matmul(net->parameters[k], x) : gw_matmul(x, net->parameters[k]);
}

static gw_node dense(const network *net, gw_node x, size_t layer) {
    return gw_add(weigh(net, x, 2 * layer), net->parameters[2 * layer + 1]);
}

static gw_node last_state(const network *net) {
    const size_t n = net->p.widths[0], axis = net->columns ? 0 : 1;
    gw_node state = gw_tanh(dense(net, gw_slice(net->data[0], (int)axis, 0, n), 0));
    for (size_t t = 1; t < net->p.sequence; t++) {
        const gw_node x = gw_slice(net->data[0], (int)axis, t * n, (t + 1) * n);
        state = gw_tanh(gw_add(dense(net, x, 0), weigh(net, state, 2 * net->p.layers)));
    }
    return state;
}

static gw_node wired_scores(const network *net) {
    const problem *p = &net->p;
    gw_node x = p->recurrent ? last_state(net) : net->data[0];
    for (size_t layer = p->recurrent ? 1 : 0; layer + 1 < p->layers; layer++)
        x = (p->adam ? gw_relu : gw_sigmoid)(dense(net, x, layer));
    return dense(net, x, p->layers - 1);
}

static gw_node wired_outputs(const network *net) {
    return (net->p.adam ? gw_softmax : gw_sigmoid)(wired_scores(net));
}

/* The mean over a step's rows. */
static gw_node wired_loss(const network *net) {
    const gw_node sum = net->p.adam ? gw_cross_entropy(wired_scores(net), net->data[1])
                                    : gw_squared_error(wired_outputs(net), net->data[1]);
    return gw_scale(sum, 1 / (double)net->p.batch);
}

static void load_step(const network *net, size_t step) {
    const numbers *arrays[] = {&net->p.inputs, &net->p.targets};
    for (size_t i = 0; i < 2; i++) {
        const size_t n = net->p.batch * arrays[i]->cols;
        gw_set_values(net->data[i], n, arrays[i]->doubles + step * n);
    }
}

/* Checks the loss on the first rows, and how far each parameter has moved. */
static void check_training(const network *net) {
    load_step(net, 0);
    bench_check(gw_value(wired_loss(net)));
    for (size_t k = 0; k < net->p.n_parameters; k++) {
        const size_t n = net->p.parameters[k].rows * net->p.parameters[k].cols;
        double *trained = bench_array(n, sizeof *trained);
        gw_values(net->columns ? gw_transpose(net->parameters[k]) : net->parameters[k], n, trained);
        check_distance(&net->p, k, trained);
        free(trained);
    }
}

#endif
