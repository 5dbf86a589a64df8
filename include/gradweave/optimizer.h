/* Optimizers. Each is a few nodes for every variable, and runs inside a program as its updates. */
#ifndef GRADWEAVE_OPTIMIZER_H
#define GRADWEAVE_OPTIMIZER_H

#include <float.h>

#include <gradweave/program.h>

/* An option left at 0 has its default. This asks for 0 itself, as in .momentum = GW_ZERO. */
#define GW_ZERO DBL_MIN

GW_BEGIN_DECLS

typedef enum gw_method {
    GW_ADAM,  /* w ← w − η m̂ / (√v̂ + ε), with m and v the running means of g and g² */
    GW_ADAMW, /* Adam, with the decay taken from w and kept out of m and v */
    GW_SGD,   /* w ← w − η g */
    GW_MOMENTUM, /* v ← μ v + g, then w ← w − η v */
    GW_NESTEROV, /* the same v, then w ← w − η (g + μ v) */
    GW_RMSPROP,  /* w ← w − η g / (√v + ε), with v the running mean of g² */
    GW_LBFGS     /* for a trainer's runs only: each epoch is one step of gw_minimize on all rows */
} gw_method;

/* Sets some variables apart from the others. A later override replaces what an earlier one set. */
typedef struct gw_override {
    gw_node variable;
    const char *names;   /* or all whose names match this pattern, such as "*.bias" */
    double rate;         /* it follows each change of the optimizer's rate, in proportion */
    double weight_decay; /* for either, 0 keeps the optimizer's, and GW_ZERO is 0 */
    bool frozen;         /* no gradient and no update */
} gw_override;

typedef struct gw_optimizer_options {
    gw_method method;
    double rate;         /* η; 0 is 0.1 for SGD, 0.01 for momentum and Nesterov, else 0.001 */
    double momentum;     /* μ, and Adam's β₁; 0 is 0.9, but none for RMSprop */
    double beta2;        /* 0 is 0.999, but 0.99 for RMSprop */
    double epsilon;      /* 0 is 1e-8 */
    double weight_decay; /* λ in g + λw; 0 is none, but 0.01 for AdamW */
    double clip_norm;    /* scales a longer gradient down to this length; 0 is no limit */
    size_t n_overrides;
    const gw_override *overrides;
} gw_optimizer_options;

typedef struct gw_optimizer {
    size_t n_updates;
    const gw_update *updates; /* for gw_compile_with: the variables, then the optimizer's state */
    gw_node rate;             /* a leaf; make it an input of the program to vary it */
    size_t n_variables;       /* that are not frozen */
} gw_optimizer;

/* Descends `loss` in the n variables; n = 0 is all that it depends on. Variables that reach the
 * loss only through sign are an error. On failure the result is NULL and the graph says why. */
gw_optimizer *gw_optimizer_new(gw_node loss, size_t n, const gw_node *variables,
                               const gw_optimizer_options *options);

/* The same for gradients from elsewhere, such as leaves that other machines fill. */
gw_optimizer *gw_optimizer_from_gradients(size_t n, const gw_node *variables,
                                          const gw_node *gradients,
                                          const gw_optimizer_options *options);

/* Its nodes stay in the graph, and programs compiled from it go on working. */
void gw_optimizer_free(gw_optimizer *optimizer);

GW_END_DECLS

#endif
