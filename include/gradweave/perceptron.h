/* The perceptron, o = sign(w·x + b). It is an MLP of one layer with its own learning rule, so use
 * the gw_mlp functions to run, draw and free it. */
#ifndef GRADWEAVE_PERCEPTRON_H
#define GRADWEAVE_PERCEPTRON_H

#include <gradweave/mlp.h>

GW_BEGIN_DECLS

/* Makes a perceptron with all weights 0. One unit separates two classes. For more classes, use one
 * unit for each; the unit with the highest of gw_mlp_scores wins. */
gw_mlp *gw_perceptron_new(gw_graph *graph, size_t inputs, size_t units);

/* Called after each update. Epochs count from 1 and rows from 0. Return false to stop the run. */
typedef bool gw_update_callback(const gw_mlp *perceptron, size_t epoch, size_t row, void *data);

typedef struct gw_perceptron_options {
    double rate;   /* default 1 */
    size_t epochs; /* the most to run; default: until the errors stop improving */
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

/* Takes one row at a time, and after each mistake sets w ← w + rate·y·x and b ← b + rate·y. The
 * target y is +1 for a unit's class, and −1 or 0 otherwise. If it does not converge, it keeps the
 * weights with the fewest errors. */
gw_status gw_perceptron_train(gw_mlp *perceptron, const gw_rows *rows,
                              const gw_perceptron_options *options, gw_perceptron_report *report);

/* These read and set a unit's boundary c₀ + c₁x₁ + c₂x₂ + ... = 0. n is the number of inputs plus
 * one. They also work on the first layer of any MLP. */
gw_status gw_perceptron_boundary(const gw_mlp *perceptron, size_t unit, size_t n, double *c);
gw_status gw_perceptron_set_boundary(gw_mlp *perceptron, size_t unit, size_t n, const double *c);

GW_END_DECLS

#endif
