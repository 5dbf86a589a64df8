/* The rows of tests/data/hard-points.tsv, on which every engine must agree. */
#ifndef GW_TESTS_HARD_POINTS_H
#define GW_TESTS_HARD_POINTS_H

#include <gradweave.h>

enum { HARD_MAX_ROWS = 64, HARD_MAX_INPUTS = 3, HARD_MAX_ELEMENTS = 4, HARD_MAX_COPIES = 64 };

typedef struct {
    char name[16];
    gw_shape shape;
    size_t size;
    double at[HARD_MAX_ELEMENTS], gradient[HARD_MAX_ELEMENTS];
} hard_input;

typedef struct {
    char formula[128];
    double value;
    size_t input_count;
    hard_input inputs[HARD_MAX_INPUTS];
} hard_point;

/* Fills HARD_MAX_ROWS rows at most, and returns their number. */
size_t hard_points_read(hard_point *rows);

/* Whether all inputs are scalars, so that the row can also run elementwise. */
bool hard_point_is_scalar(const hard_point *row);

/* Makes the row's variables in `inputs` and returns its formula. With `copies` above 0, a scalar
 * row's inputs, and so its result, are vectors of that many equal elements. */
gw_node hard_point_build(gw_graph *graph, const hard_point *row, size_t copies, gw_node *inputs);

/* Fails the test, naming the row and the engine, unless the two agree within rounding. */
void hard_point_expect(const hard_point *row, const char *engine, double actual, double expected);

#endif
