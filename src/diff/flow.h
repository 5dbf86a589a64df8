/* Gradients as nodes: sending one back through an op, and adding up those that meet.
 *
 * What an op does not select must add nothing, even if it holds NaN. A zero would not do, as 0·NaN
 * is NaN; so a gradient carries a mask of the elements that it really reaches. The mask of a
 * `where` goes all the way. Those of relu, max, a slice and the like go only as far as a slope
 * could be infinite, and so cost nothing in an ordinary network. */
#ifndef GW_DIFF_FLOW_H
#define GW_DIFF_FLOW_H

#include "graph/build.h"
#include "graph/draft.h"

typedef struct {
    gw_node value; /* has the shape of its node */
    gw_node mask;  /* 0 or 1, a scalar or of that shape; GW_NO_NODE for everywhere */
    bool zeroed;   /* the value is already 0 outside the mask */
    bool lasting;  /* the mask goes all the way */
} gw_flow;

/* What a pass knows about a node. Nodes are held as indices plus one. */
typedef struct {
    uint32_t node;
    uint32_t value, mask, pieces;     /* the flows into it so far */
    uint32_t gradient, gradient_mask; /* of an x */
    uint32_t arrivals;                /* of plain flows, in gw_backward */
    void *sum;                        /* a buffer with those flows that are numbers already */
    bool zeroed : 1, lasting : 1, is_x : 1, is_reached : 1, depends : 1;
    bool takes_mask : 1; /* a leaf of a loop's body, which passes its mask on to the operand */
    bool studied : 1, is_risky : 1, is_nonnegative : 1, is_positive : 1; /* see risk.c */
} gw_note;

/* Start from {.graph = ...}. */
typedef struct {
    gw_graph *graph;
    gw_note *notes;
    size_t n_notes, note_capacity;
    /* Gradients of slices and gathers wait in lists and become one node, because adding n of them
     * one by one would pass over the whole tensor n times. */
    struct gw_piece {
        uint32_t value, mask, next;
        bool lasting;
    } * pieces;
    size_t n_pieces, piece_capacity;
    /* The gradients of a loop's results wait here for the loop's turn. */
    struct gw_held_flow {
        gw_node result;
        gw_flow flow;
    } * held;
    size_t n_held, held_capacity;
    bool sweeps_scalars; /* so that nothing masks them */
    bool unmasks_leaves; /* their masks will not be read */
} gw_reverse;

static inline bool gw_reverse_ok(const gw_reverse *pass) {
    return pass->graph->failure.status == GW_OK;
}
void gw_reverse_end(gw_reverse *pass);

/* NULL if the node has none. Valid until the next note is made. */
static inline gw_note *gw_known_note(const gw_reverse *pass, size_t index) {
    const gw_graph *graph = pass->graph;
    return index < graph->note_capacity && graph->notes[index]
               ? &pass->notes[graph->notes[index] - 1]
               : NULL;
}

/* Makes the note if need be. NULL when out of memory. */
gw_note *gw_note_at(gw_reverse *pass, size_t index);

static inline gw_node gw_twin_operand(gw_node y, size_t k) {
    const uint32_t operand = gw_operand_at(y.graph, y.index, k);
    return gw_handle(y.graph, y.graph->sharing ? gw_twin_of(y.graph, operand) : operand);
}

/* The value, with zeros outside the mask. */
gw_node gw_flow_value(gw_flow flow);

/* What the gradient of y sends to operand k, which the op does not block. */
gw_flow gw_flow_back(gw_reverse *pass, gw_node y, gw_flow flow, size_t k);

/* The gradient of a slice or a gather. */
bool gw_is_piece(gw_node x);

void gw_add_inflow(gw_reverse *pass, size_t index, gw_flow flow);

/* The sum of what was added, which the node then forgets. */
gw_flow gw_take_inflow(gw_reverse *pass, size_t index);

/* Whether a gradient of 0 at x could become NaN further down, or x could be infinite. */
bool gw_is_risky(gw_reverse *pass, gw_node x);
bool gw_has_risky_body(gw_node loop);

/* What y sends to operand k, rewritten where the plain rule would lose something; or GW_NO_NODE. */
gw_node gw_cancel_in_rule(gw_node y, gw_node g, size_t k);

#endif
