/* Recurrent layers, with the equations, names and layouts of PyTorch's nn.LSTM and nn.GRU. */
#ifndef GRADWEAVE_RECURRENT_H
#define GRADWEAVE_RECURRENT_H

#include <gradweave/graph.h>

GW_BEGIN_DECLS

/* Both are [layers · directions][batch][width]. A GRU has no c. */
typedef struct gw_recurrent_state {
    gw_node h, c;
} gw_recurrent_state;

typedef struct gw_nn_recurrent_options {
    size_t layers; /* default 1 */
    bool bidirectional;
    bool batch_first; /* sequences are [batch][steps][...], as those from gw_batch must be */
    bool no_bias;
    double dropout;           /* between the layers, in training */
    gw_recurrent_state first; /* the initial state; default zeros */
    gw_recurrent_state *last; /* gets the state after the last step */
} gw_nn_recurrent_options;

/* x is [steps][batch][inputs]. The result is the last layer's h at each step, with the shape
 * [steps][batch][directions·width]. If x has no batch axis, neither do the states. As in layer.h,
 * the variables have PyTorch's names, such as NAME.weight_ih_l0. */
gw_node gw_nn_lstm(gw_node x, const char *name, size_t width,
                   const gw_nn_recurrent_options *options);
gw_node gw_nn_gru(gw_node x, const char *name, size_t width,
                  const gw_nn_recurrent_options *options);

GW_END_DECLS

#endif
