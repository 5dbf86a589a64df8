/* The limit that Linux puts on the CPU time of a container. */
#ifndef GW_SYSTEM_LINUX_QUOTA_H
#define GW_SYSTEM_LINUX_QUOTA_H

#include "system/system.h"

/* The CPUs' worth of time that the process is allowed, rounded up; SIZE_MAX without a limit.
 * `root` is the folder that holds proc and sys: "" for the system's own. */
size_t gw_cpu_quota(const char *root);

#endif
