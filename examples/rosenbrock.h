/* Rosenbrock's valley, 100 (y − x²)² + (1 − x)², which is lowest at (1, 1). */
#ifndef ROSENBROCK_H
#define ROSENBROCK_H

#include <gradweave.h>

static inline gw_node rosenbrock(gw_node point) {
    gw_node x = gw_at(point, 0), y = gw_at(point, 1);
    return gw_add(gw_scale(gw_square(gw_sub(y, gw_square(x))), 100), gw_square(gw_shift(x, -1)));
}

#endif
