/* Attention, and the loss of a classifier or a language model. */
#ifndef GRADWEAVE_ATTENTION_H
#define GRADWEAVE_ATTENTION_H

#include <gradweave/graph.h>

GW_BEGIN_DECLS

/* The mask and the bias are optional. They are broadcast to the scores, [...][T][S]. */
typedef struct gw_attention_options {
    bool causal;    /* query i sees keys 0 to i */
    gw_node mask;   /* a query sees the keys where this is not 0 */
    gw_node bias;   /* added to the scaled scores; −∞ hides a key */
    double scale;   /* default 1/√D */
    double dropout; /* the probability of dropping a weight during training */
} gw_attention_options;

/* softmax(scale · q·kᵀ) · v, for q [...][T][D], k [...][S][D] and v [...][S][E]. The leading axes
 * of k and v are broadcast to those of q. A query that sees no key gives zeros. */
gw_node gw_attention(gw_node q, gw_node k, gw_node v, const gw_attention_options *options);

/* −Σ log_softmax(logits)[class], for logits [...][C] and classes [...] from 0 to C − 1. */
gw_node gw_class_loss(gw_node logits, gw_node classes);

GW_END_DECLS

#endif
