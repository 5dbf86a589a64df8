/* The limit behind gw_usable_threads. */
#ifndef GW_KERNELS_USABLE_THREADS_H
#define GW_KERNELS_USABLE_THREADS_H

#include <gradweave/base.h>

/* The CPUs' worth of time that the process is allowed, rounded up; SIZE_MAX without a limit.
 * `root` is the folder that holds proc and sys: "" for the system's own. */
size_t gw_cpu_quota(const char *root);

#endif
