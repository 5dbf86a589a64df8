/* What the calls that build derivatives share. */
#ifndef GW_DIFF_DERIVE_H
#define GW_DIFF_DERIVE_H

#include "graph/draft.h"

/* Checks the arguments, and begins the draft. `vs` may be absent. */
bool gw_begin_deriving(const char *caller, gw_sharing *sharing, gw_node y, size_t n,
                       const gw_node *xs, const gw_node *const *vs);

/* A y without a graph is reported on the graph of the xs. */
bool gw_check_scalar_output(const char *caller, gw_node y, size_t n, const gw_node *xs);

/* Σ vᵢᵀ·∂ysᵢ/∂x for each x. */
void gw_pull_back(size_t n_ys, const gw_node *ys, const gw_node *vs, size_t n, const gw_node *xs,
                  gw_node *products);

/* The u of uᵀJ. Its value is never needed, so it takes no memory. */
gw_node gw_placeholder_like(gw_node y);

#endif
