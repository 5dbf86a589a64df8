/* Loops. */
#ifndef GRADWEAVE_SCAN_H
#define GRADWEAVE_SCAN_H

#include <gradweave/graph.h>

#endif
