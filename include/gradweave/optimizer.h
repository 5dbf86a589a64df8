/* Optimizers. Each builds its step as nodes, which a program runs as its updates. */
#ifndef GRADWEAVE_OPTIMIZER_H
#define GRADWEAVE_OPTIMIZER_H

#include <float.h>

#include <gradweave/program.h>

/* An option left at 0 has its default. For a real 0, write .momentum = GW_ZERO, for example. */
#define GW_ZERO DBL_MIN

GW_BEGIN_DECLS

typedef enum gw_method {
    GW_ADAM,  /* w ← w − η m̂ / (√v̂ + ε), with m and v the running means of g and g² */
    GW_ADAMW, /* Adam, with weight decay applied to w directly */
    GW_SGD,   /* w ← w − η g */
    GW_MOMENTUM, /* v ← μ v + g, then w ← w − η v */
    GW_NESTEROV, /* the same v, then w ← w − η (g + μ v) */
    GW_RMSPROP,  /* w ← w − η g / (√v + ε), with v the running mean of g² */
    GW_LBFGS     /* for a trainer's runs only: each epoch is one step of gw_minimize on all rows */
} gw_method;

/* Separate settings for some variables. If two overrides set the same thing, the later one wins. */
typedef struct gw_override {
    gw_node variable;
    const char *names;   /* or all whose names match this pattern, such as "*.bias" */
    double rate;         /* a schedule scales it as it does the optimizer's */
    double weight_decay; /* for both: 0 means the optimizer's, GW_ZERO means 0 */
    bool frozen;         /* no gradient and no update */
} gw_override;

typedef struct gw_optimizer_options {
    gw_method method;
    double rate;         /* η; default 0.001, but 0.1 for SGD, 0.01 for momentum and Nesterov */
    double momentum;     /* μ, or Adam's β₁; default 0.9, but 0 for RMSprop */
    double beta2;        /* default 0.999, but 0.99 for RMSprop */
    double epsilon;      /* default 1e-8 */
    double weight_decay; /* λ in g + λw; default 0, but 0.01 for AdamW */
    double clip_norm;    /* scales the gradient down to this norm if it is larger */
    size_t n_overrides;
    const gw_override *overrides;
} gw_optimizer_options;

typedef struct gw_optimizer {
    size_t n_updates;
    const gw_update *updates; /* for gw_compile_with: the variables, then the optimizer's state */
    gw_node rate;             /* a leaf; make it an input of the program to vary it */
    size_t n_variables;       /* that are not frozen */
} gw_optimizer;

/* Builds the step that minimises `loss` over the n variables. With n = 0 it takes all that the loss
 * depends on. A variable that affects the loss only through sign is an error. On failure the result
 * is NULL and the graph holds the error. */
gw_optimizer *gw_optimizer_new(gw_node loss, size_t n, const gw_node *variables,
                               const gw_optimizer_options *options);

/* The same with gradients that you supply, such as leaves that other processes fill. */
gw_optimizer *gw_optimizer_from_gradients(size_t n, const gw_node *variables,
                                          const gw_node *gradients,
                                          const gw_optimizer_options *options);

/* Its nodes stay in the graph, and programs compiled from it keep working. */
void gw_optimizer_free(gw_optimizer *optimizer);

GW_END_DECLS

#endif
