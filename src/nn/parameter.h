/* What the layers share. */
#ifndef GW_NN_PARAMETER_H
#define GW_NN_PARAMETER_H

#include <gradweave/random.h>

#include "base/random.h"

/* A new variable of zeros, named as by gw_parameter, even if that name is taken. */
gw_node gw_scoped_variable(gw_graph *graph, const char *name, gw_shape shape);

/* Numbers of their own for each name. */
gw_random gw_random_for_name(uint64_t start, const char *name);

/* Returns the leaf, filled by the next numbers for a kind that does not depend on the shape. */
gw_node gw_fill_leaf(gw_node leaf, gw_init_kind kind, double scale, gw_random *random);

#endif
