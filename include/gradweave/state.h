/* What a network carries besides its weights: its mode, and the leaves that a step changes. */
#ifndef GRADWEAVE_STATE_H
#define GRADWEAVE_STATE_H

#include <gradweave/program.h>

GW_BEGIN_DECLS

/* The graph's mode: scalar data that is 0 in prediction, as at first, and 1 in training. Set it
 * with gw_set, and choose by it with gw_where. A program keeps the mode that it was compiled in,
 * and nothing of the other. A trainer sets the mode for its own programs. */
gw_node gw_training(gw_graph *graph);

/* leaf ← keep · leaf + add. Several changes to one leaf apply in the order of declaration. */
typedef struct gw_change {
    gw_node leaf;
    double keep; /* with 0, `add` replaces the leaf */
    gw_node add;
    bool in_prediction; /* as well as in training */
} gw_change;

/* Declares that each step that computes x ends with the change, and returns x. Programs and
 * trainers find such changes by themselves. */
gw_node gw_declare_change(gw_node x, gw_change change);

/* Counts the leaves that a step which computes the n roots changes, in the current mode. If all
 * fit in `capacity`, it builds their updates, in the order of declaration. 0 after an error. */
size_t gw_declared_updates(size_t n, const gw_node *roots, size_t capacity, gw_update *updates);

/* Ends a step of a loop that has no program: makes the changes declared for computing `root`. */
gw_status gw_advance(gw_node root);

GW_END_DECLS

#endif
