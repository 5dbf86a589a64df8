/* Threads can lose to one core: when other programs keep the rest busy, or the cores share no
 * cache. So a program times its steps, and takes the faster way. Its results are the same. */
#ifndef GW_COMPILE_PACE_H
#define GW_COMPILE_PACE_H

#include <stdbool.h>
#include <stddef.h>

/* Steps are timed in spells. The zero value begins with threads. */
typedef struct {
    bool is_alone;
    double seconds, rows; /* of this spell so far */
    size_t steps;
    double shared_cost, alone_cost; /* seconds a row, in the last such spell; 0 before the first */
    size_t spells;                  /* since the way last changed */
    size_t patience;                /* spells alone, before threads are tried again */
} gw_pace;

/* Takes note of a step, and sets `is_alone` for the next. */
void gw_pace_step(gw_pace *pace, double seconds, size_t rows, size_t threads);

#endif
