/* Recognising a function that is spelled out, though an op computes it without overflow. */
#ifndef GW_CHECK_STABLE_H
#define GW_CHECK_STABLE_H

#include "check/probe.h"

typedef struct {
    const char *op, *advice; /* NULL when there is none */
} gw_stable_op;

/* For the spelled-out function that `source`, a node of the walk, is a part of. */
gw_stable_op gw_stable_op_for(const gw_probe *probe, const gw_walk *walk, gw_node source);

#endif
