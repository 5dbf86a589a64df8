/* Random nodes and initial weights. */
#ifndef GRADWEAVE_RANDOM_H
#define GRADWEAVE_RANDOM_H

#include <gradweave/graph.h>

#endif
