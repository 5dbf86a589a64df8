#include "compile/pace.h"

#include "base/memory.h"

/* Longer than the system's time slices, so that a spell shows what waiting for a core costs. */
#define SPELL_SECONDS 0.01

enum {
    FEWEST_SPELL_STEPS = 2,
    RUN_BEFORE_TRIAL = 10, /* times as long as the first spell alone could take */
    MOST_PATIENCE = 31
};

static bool should_run_alone(gw_pace *pace, size_t threads) {
    if (pace->alone_cost == 0)
        return pace->spells >=
               RUN_BEFORE_TRIAL * gw_divide_up(FEWEST_SPELL_STEPS * threads, pace->steps);
    const bool threads_lose = pace->shared_cost > pace->alone_cost;
    if (pace->is_alone) return threads_lose && pace->spells < pace->patience;
    pace->patience = threads_lose ? gw_smaller(2 * pace->patience + 1, MOST_PATIENCE) : 0;
    return threads_lose;
}

void gw_pace_step(gw_pace *pace, double seconds, size_t rows, size_t threads) {
    pace->seconds += seconds, pace->rows += (double)gw_larger(rows, 1);
    if (++pace->steps < FEWEST_SPELL_STEPS || pace->seconds < SPELL_SECONDS) return;
    *(pace->is_alone ? &pace->alone_cost : &pace->shared_cost) = pace->seconds / pace->rows;
    pace->spells++;
    if (should_run_alone(pace, threads) != pace->is_alone)
        pace->is_alone = !pace->is_alone, pace->spells = 0;
    pace->seconds = pace->rows = 0, pace->steps = 0;
}
