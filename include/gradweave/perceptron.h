/* The perceptron, o = sign(w·x + b): a network of one layer, with its own way to learn. The
 * gw_mlp functions read, run, draw and free it. */
#ifndef GRADWEAVE_PERCEPTRON_H
#define GRADWEAVE_PERCEPTRON_H

#include <gradweave/mlp.h>

GW_BEGIN_DECLS

/* Weights of 0. One unit tells two classes apart. For more, give each class a unit, which learns
 * it against the rest; the highest of gw_mlp_scores then wins. */
gw_mlp *gw_perceptron_new(gw_graph *graph, size_t inputs, size_t units);

/* Called after each update, with the epoch from 1 and the row from 0. False stops the run. */
typedef bool gw_update_callback(const gw_mlp *perceptron, size_t epoch, size_t row, void *data);

typedef struct gw_perceptron_options {
    double rate;   /* 0 is 1 */
    size_t epochs; /* at most; 0 goes on until the best weights have long stayed the best */
    bool in_order; /* instead of shuffling each epoch */
    uint64_t seed;
    gw_progress_callback *progress; /* its loss is the fraction of rows that caused an update */
    void *progress_data;            /* for both callbacks */
    gw_update_callback *on_update;
} gw_perceptron_options;

typedef struct gw_perceptron_report {
    bool converged; /* every unit is right on every row */
    bool stopped;   /* by the callback */
    size_t epochs, updates;
    size_t errors; /* rows that the kept weights put in the wrong class */
} gw_perceptron_report;

/* Row by row, on each mistake, w ← w + rate·y·x and b ← b + rate·y. Targets are +1 for a unit's
 * class, and −1 or 0 for the rest. Short of convergence it keeps the best weights that it saw. */
gw_status gw_perceptron_train(gw_mlp *perceptron, const gw_rows *rows,
                              const gw_perceptron_options *options, gw_perceptron_report *report);

/* A unit's boundary c₀ + c₁x₁ + c₂x₂ + ... = 0, read and written; n is the inputs plus one.
 * They also serve the first layer of any MLP. */
gw_status gw_perceptron_boundary(const gw_mlp *perceptron, size_t unit, size_t n, double *c);
gw_status gw_perceptron_set_boundary(gw_mlp *perceptron, size_t unit, size_t n, const double *c);

GW_END_DECLS

#endif
