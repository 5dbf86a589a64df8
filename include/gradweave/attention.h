/* Attention. */
#ifndef GRADWEAVE_ATTENTION_H
#define GRADWEAVE_ATTENTION_H

#include <gradweave/graph.h>

#endif
