/* Putting numbers into a graph, and taking them out of its engines. */
#ifndef GW_TESTS_NUMBERS_H
#define GW_TESTS_NUMBERS_H

#include "support.h"

/* Fills the leaf with numbers from −1 to 1. */
gw_node waved(gw_node leaf, double phase);

/* The nodes' elements, end to end. The caller frees them. */
double *values_of(size_t n, const gw_node *nodes);

/* Writes a program of doubles as C, and builds and runs that. */
void expect_c_source_gives(gw_program *program, const double *in, const double *expected);

#endif
