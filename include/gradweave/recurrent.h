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
    size_t layers; /* 0 is 1 */
    bool bidirectional;
    bool batch_first; /* sequences are [batch][steps][...], as those from gw_batch must be */
    bool no_bias;
    double dropout;           /* between the layers, in training */
    gw_recurrent_state first; /* a zeroed node is zeros */
    gw_recurrent_state *last; /* gets the state after the last step */
} gw_nn_recurrent_options;

/* From [steps][batch][inputs] to the last layer's h at each step, [steps][batch][directions ·
 * width]. x may lack the batch axis, and then the states do too. As in layer.h, the variables come
 * from gw_parameter: NAME.weight_ih_l0, NAME.bias_hh_l1_reverse and so on. */
gw_node gw_nn_lstm(gw_node x, const char *name, size_t width,
                   const gw_nn_recurrent_options *options);
gw_node gw_nn_gru(gw_node x, const char *name, size_t width,
                  const gw_nn_recurrent_options *options);

GW_END_DECLS

#endif
