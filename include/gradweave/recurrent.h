/* Recurrent layers. */
#ifndef GRADWEAVE_RECURRENT_H
#define GRADWEAVE_RECURRENT_H

#include <gradweave/graph.h>

#endif
