/* Inside an MLP. */
#ifndef GW_NN_NETWORK_H
#define GW_NN_NETWORK_H

#include <gradweave/mlp.h>

struct gw_mlp {
    gw_mlp_info info;
    gw_allocator allocator;
    gw_layer *layers;

    /* Compiled when first needed, as [for scores][for many rows], and good for one revision. */
    gw_program *predictors[2][2];
    uint64_t revision;
};

static inline const gw_layer *gw_mlp_last(const gw_mlp *mlp) {
    return &mlp->layers[mlp->info.n_layers - 1];
}

/* GW_OK for a network whose variables are live, in a graph that holds no error. */
gw_status gw_mlp_ready(const gw_mlp *mlp, const char *caller);

void gw_mlp_drop_predictors(gw_mlp *mlp);

/* An objective that has the batches of inputs and targets, and no loss yet. */
gw_objective gw_mlp_batches(const gw_mlp *mlp, size_t rows);

#endif
