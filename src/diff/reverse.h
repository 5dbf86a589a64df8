/* The reverse pass. It builds each gradient as nodes, inside a draft. */
#ifndef GW_DIFF_REVERSE_H
#define GW_DIFF_REVERSE_H

#include "diff/flow.h"

/* What differs between gw_derive, which keeps the nodes, and gw_backward, which wants numbers. */
typedef struct {
    /* The newest node that a gradient has reached and that has not had its turn, if any. */
    gw_node (*next)(gw_reverse *pass);
    gw_flow (*total)(gw_reverse *pass, gw_node y);
    bool (*wants)(gw_reverse *pass, gw_node x);
    void (*add)(gw_reverse *pass, gw_node x, gw_flow flow);
} gw_reverse_mode;

void gw_reverse_pass(gw_reverse *pass, const gw_reverse_mode *mode);

/* The turn of a loop, or of one of its results. */
void gw_reverse_scan(gw_reverse *pass, const gw_reverse_mode *mode, gw_node y, gw_flow gradient);

/* The mode of gw_derive. It serves any number of passes from some of the ys to the xs. */
typedef struct {
    gw_reverse pass;
    size_t n_xs;
    const gw_node *xs;
    size_t n_nodes;    /* the ys' ancestors, which are the first notes, in order */
    uint64_t *waiting; /* a bit for each of those */
    size_t waiting_words;
} gw_deriver;

/* False, with the error recorded, on failure. End it either way. */
bool gw_deriver_begin(gw_deriver *deriver, size_t n_ys, const gw_node *ys, size_t n_xs,
                      const gw_node *xs);
void gw_deriver_end(gw_deriver *deriver);

/* Gives one of the ys its gradient. */
void gw_deriver_seed(gw_deriver *deriver, gw_node y, gw_node gradient);
void gw_deriver_seed_flow(gw_deriver *deriver, gw_node y, gw_flow flow);

/* Sends the seeds down to the xs. They get zeros where nothing arrives, or failed nodes. */
void gw_deriver_run(gw_deriver *deriver, gw_node *gradients);

#endif
