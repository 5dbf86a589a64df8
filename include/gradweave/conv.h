/* Convolution and pooling. */
#ifndef GRADWEAVE_CONV_H
#define GRADWEAVE_CONV_H

#include <gradweave/graph.h>

#endif
