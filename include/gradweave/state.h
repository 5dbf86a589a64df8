/* A network's state besides its weights: its mode, and the leaves that change with each step. */
#ifndef GRADWEAVE_STATE_H
#define GRADWEAVE_STATE_H

#include <gradweave/program.h>

GW_BEGIN_DECLS

/* The graph's mode, a scalar leaf. It starts at 0, for prediction; set it to 1 for training. Test
 * it with gw_where. A program stays in the mode that it was compiled in. A trainer chooses the mode
 * by itself. */
gw_node gw_training(gw_graph *graph);

/* leaf ← keep · leaf + add. Several changes to one leaf apply in the order of declaration. */
typedef struct gw_change {
    gw_node leaf;
    double keep; /* with 0, `add` replaces the leaf */
    gw_node add;
    bool in_prediction; /* as well as in training */
} gw_change;

/* Makes every step that computes x end with the change, and returns x. Programs and trainers apply
 * such changes by themselves. */
gw_node gw_declare_change(gw_node x, gw_change change);

/* Returns the number of leaves that change in a step that computes the n roots, in the current
 * mode, or 0 after an error. If they all fit in `capacity`, it also builds their updates, in the
 * order of declaration. */
size_t gw_declared_updates(size_t n, const gw_node *roots, size_t capacity, gw_update *updates);

/* Ends a step of a training loop of your own: it advances the random nodes, and applies the other
 * changes that were declared for `root` and the nodes that it depends on. */
gw_status gw_advance(gw_node root);

GW_END_DECLS

#endif
