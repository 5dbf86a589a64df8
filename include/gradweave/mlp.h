/* Multilayer perceptrons: dense layers in a row. Errors go to the network's graph. */
#ifndef GRADWEAVE_MLP_H
#define GRADWEAVE_MLP_H

#include <gradweave/draw.h>
#include <gradweave/plot.h>
#include <gradweave/train.h>

GW_BEGIN_DECLS

typedef struct gw_mlp gw_mlp;

typedef enum gw_loss {
    GW_SQUARED_ERROR, /* ½ Σ (t − o)²; the default output is linear */
    GW_CROSS_ENTROPY  /* the output is softmax by default, or sigmoid for one unit */
} gw_loss;

typedef struct gw_mlp_options {
    gw_activation hidden, output;
    const gw_activation *activations; /* or one for each layer */
    gw_loss loss;
    bool layer_norm; /* in each hidden layer */
    double dropout;  /* the probability, after each hidden layer and only in training */
    uint64_t seed;
    const char *name; /* the layers are NAME1, NAME2 ...; default "layer" */
} gw_mlp_options;

/* The n widths are those of the input, each hidden layer and the output. On failure the result is
 * NULL and the graph says why. Freeing a network leaves its variables in the graph. */
gw_mlp *gw_mlp_new(gw_graph *graph, size_t n, const size_t *widths, const gw_mlp_options *options);
void gw_mlp_free(gw_mlp *mlp);

typedef struct gw_mlp_info {
    gw_graph *graph;
    size_t inputs, outputs;
    size_t n_layers;
    const gw_layer *layers; /* read and write their variables as any others */
    gw_loss loss;
    double dropout;
} gw_mlp_info;

gw_mlp_info gw_mlp_inspect(const gw_mlp *mlp);

/* These build the network as nodes. x is one sample, or a matrix with a sample in each row. Dropout
 * acts only in training mode. */
gw_node gw_mlp_apply(const gw_mlp *mlp, gw_node x);
gw_node gw_mlp_net(const gw_mlp *mlp, gw_node x); /* the scores before the last activation */
gw_node gw_mlp_loss(const gw_mlp *mlp, gw_node x, gw_node targets); /* the mean over the rows */

/* gw_train and gw_trainer_new for an MLP. The rows hold the inputs, then the targets. */
gw_status gw_mlp_train(gw_mlp *mlp, const gw_rows *rows, const gw_train_options *options,
                       gw_train_report *report);
gw_trainer *gw_mlp_trainer(gw_mlp *mlp, const gw_train_options *options);

/* These compute outputs[rows][outputs] from inputs[rows][inputs], with the current weights. The
 * scores are the outputs before the last activation. */
gw_status gw_mlp_predict(gw_mlp *mlp, size_t rows, const double *inputs, double *outputs);
gw_status gw_mlp_predict_float(gw_mlp *mlp, size_t rows, const float *inputs, float *outputs);
gw_status gw_mlp_scores(gw_mlp *mlp, size_t rows, const double *inputs, double *scores);

/* The network as a function to plot. If the last activation is sign, it gives the scores. */
gw_plot_function gw_mlp_function(gw_mlp *mlp, const char *label);

/* Draws the network. Either list of labels may be NULL. */
gw_status gw_mlp_draw(const gw_mlp *mlp, const char *const *input_labels,
                      const char *const *output_labels, const char *path,
                      const gw_network_view_options *options);

GW_END_DECLS

#endif
