#ifndef GW_NN_PERCEPTRON_H
#define GW_NN_PERCEPTRON_H

#include <gradweave/graph.h>

/* The error whose descent is the perceptron rule. */
gw_node gw_perceptron_criterion(gw_node net, gw_node targets);

#endif
