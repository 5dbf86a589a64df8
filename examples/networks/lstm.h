/* A recurrent language model: after each token, the scores of the next one. */
#ifndef LSTM_H
#define LSTM_H

#include "network.h"

typedef struct {
    size_t batch, steps, alphabet, width;
    bool gru; /* in place of the LSTM */
} lstm_sizes;

static inline network lstm(gw_graph *g, lstm_sizes n) {
    const gw_node text = gw_batch(g, "text", (gw_shape){2, {n.batch, n.steps}});
    const gw_nn_recurrent_options options = {.batch_first = true};
    gw_node x = gw_nn_embedding(text, "tokens", n.alphabet, 32);
    x = (n.gru ? gw_nn_gru : gw_nn_lstm)(x, "memory", n.width, &options);
    return classifier(text, gw_nn_linear(x, "head", n.alphabet, NULL));
}

#endif
