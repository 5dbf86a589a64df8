/* Running an MLP on arrays, through programs that are kept while its weights stay the same. */
#include "nn/network.h"
#include "nn/outcome.h"

enum { PREDICTION_BATCH = 128 };

void gw_mlp_drop_predictors(gw_mlp *mlp) {
    for (size_t scores = 0; scores < 2; scores++)
        for (size_t many = 0; many < 2; many++) {
            gw_program_free(mlp->predictors[scores][many]);
            mlp->predictors[scores][many] = NULL;
        }
}

/* Revisions only grow, so their sum changes whenever one does. */
static uint64_t mlp_revision(const gw_mlp *mlp) {
    uint64_t sum = 0;
    for (size_t i = 0; i < mlp->info.n_layers; i++) {
        const gw_layer *layer = &mlp->layers[i];
        sum += gw_revision(layer->weights) + gw_revision(layer->bias);
        if (layer->gain.graph) sum += gw_revision(layer->gain) + gw_revision(layer->shift);
    }
    return sum;
}

static gw_program *compile_predictor(const gw_mlp *mlp, bool scores, size_t batch) {
    const gw_position mark = gw_mark(mlp->info.graph);
    const gw_node x = gw_batch(mlp->info.graph, NULL, (gw_shape){2, {batch, mlp->info.inputs}});
    gw_mlp undropped = *mlp; /* whatever the graph's mode */
    undropped.info.dropout = 0;
    const gw_node y = scores ? gw_mlp_net(&undropped, x) : gw_mlp_apply(&undropped, x);
    gw_program *program = gw_compile(1, &x, 1, &y);
    gw_nn_drop_since(mark);
    return program;
}

/* NULL after an error. */
static gw_program *mlp_predictor(gw_mlp *mlp, bool scores, size_t rows, bool has_arrays) {
    if (gw_mlp_ready(mlp, "prediction") != GW_OK) return NULL;
    if (!has_arrays && rows > 0) {
        gw_fail(mlp->info.graph, GW_ERROR_ARGUMENT, "prediction: an array is NULL");
        return NULL;
    }
    const uint64_t revision = mlp_revision(mlp);
    if (revision != mlp->revision) gw_mlp_drop_predictors(mlp);
    mlp->revision = revision;
    gw_program **kept = &mlp->predictors[scores][rows > 1];
    if (!*kept) *kept = compile_predictor(mlp, scores, rows > 1 ? PREDICTION_BATCH : 1);
    return *kept;
}

static gw_status prediction_outcome(gw_mlp *mlp, const gw_program *program, gw_status status) {
    if (status == GW_OK) return GW_OK;
    if (!mlp) return GW_ERROR_HANDLE;
    if (!program) return gw_nn_failed(mlp->info.graph);
    return GW_REFUSE(mlp->info.graph, status, "prediction: %s", gw_program_error(program));
}

static gw_status predict_doubles(gw_mlp *mlp, bool scores, size_t rows, const double *inputs,
                                 double *outputs) {
    gw_program *program = mlp_predictor(mlp, scores, rows, inputs && outputs);
    if (program && rows == 0) return GW_OK;
    return prediction_outcome(mlp, program, gw_run_rows(program, rows, &inputs, &outputs));
}

gw_status gw_mlp_predict(gw_mlp *mlp, size_t rows, const double *inputs, double *outputs) {
    return predict_doubles(mlp, false, rows, inputs, outputs);
}

gw_status gw_mlp_scores(gw_mlp *mlp, size_t rows, const double *inputs, double *scores) {
    return predict_doubles(mlp, true, rows, inputs, scores);
}

gw_status gw_mlp_predict_float(gw_mlp *mlp, size_t rows, const float *inputs, float *outputs) {
    gw_program *program = mlp_predictor(mlp, false, rows, inputs && outputs);
    if (program && rows == 0) return GW_OK;
    return prediction_outcome(mlp, program, gw_run_rows_float(program, rows, &inputs, &outputs));
}
