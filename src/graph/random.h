/* Running a random node. */
#ifndef GW_GRAPH_RANDOM_H
#define GW_GRAPH_RANDOM_H

#include "graph/operation.h"

/* The key is a hash of each element of each source. They are whole numbers. */
void gw_run_random(const gw_call *call, const gw_kernels *kernels);

#endif
