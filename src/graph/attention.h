/* Running attention and its gradients. */
#ifndef GW_GRAPH_ATTENTION_H
#define GW_GRAPH_ATTENTION_H

#include "graph/operation.h"

/* The operands of attention are q, k, v and perhaps a bias. Its gradients have g after those. The
 * operation's constant is the scale, and its `begin` says whether it is causal. */
enum { GW_QUERIES, GW_KEYS, GW_VALUES, GW_SCORE_BIAS };

static inline bool gw_is_attention(gw_op op) {
    return op == GW_OP_ATTENTION || op == GW_OP_ATTENTION_GRADIENTS;
}

gw_attention_job gw_attention_job_of(const gw_call *call);
gw_needs gw_attention_needs(const gw_call *call);
void gw_run_attention(const gw_call *call, const gw_kernels *kernels, const gw_workers *workers);

#endif
