#include <sched.h>

#include "base/memory.h"
#include "kernels/pool.h"

size_t gw_usable_threads(size_t at_most) {
    cpu_set_t set;
    const size_t cpus = sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
    return gw_smaller(gw_smaller(cpus, GW_MAX_THREADS), at_most ? at_most : SIZE_MAX);
}
