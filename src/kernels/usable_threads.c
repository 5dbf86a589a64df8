/* A container sees all the machine's CPUs, and is stopped once it has used its quota of their
 * time. The quota belongs to a control group, or to any group above it. */
#include "kernels/usable_threads.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/number.h"
#include "kernels/pool.h"

/* The text is empty when there is no such file. */
static char *read_kernel_file(const char *folder, const char *name, char *text, size_t size) {
    char path[PATH_MAX];
    gw_format(path, sizeof path, "%s/%s", folder, name);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, size - 1);
    if (descriptor >= 0) close(descriptor);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

/* Version 2 has the quota and its period in one file, and version 1 a file for each. No limit is
 * "max" or -1. */
static size_t quota_of_group(const char *folder, bool is_version_2) {
    char text[64], *rest;
    read_kernel_file(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", text, sizeof text);
    const long long quota = strtoll(text, &rest, 10);
    if (quota <= 0) return SIZE_MAX;
    if (!is_version_2) rest = read_kernel_file(folder, "cpu.cfs_period_us", text, sizeof text);
    const long long period = strtoll(rest, NULL, 10);
    return period > 0 ? (size_t)((quota - 1) / period + 1) : SIZE_MAX;
}

/* A container may have its own group mounted as the top, so that the levels below are missing. */
static size_t least_quota_from(const char *root, const char *group, bool is_version_2) {
    char folder[PATH_MAX];
    const size_t top =
        gw_format(folder, sizeof folder, "%s/sys/fs/cgroup%s", root, is_version_2 ? "" : "/cpu");
    gw_format(folder + top, sizeof folder - top, "%s", group);
    for (size_t least = SIZE_MAX;;) {
        least = gw_smaller(least, quota_of_group(folder, is_version_2));
        char *slash = strrchr(folder + top, '/');
        if (!slash) return least;
        *slash = '\0';
    }
}

static bool lists_cpu_controller(char *controllers) {
    while (controllers)
        if (!strcmp(strsep(&controllers, ","), "cpu")) return true;
    return false;
}

size_t gw_cpu_quota(const char *root) {
    char text[2 * PATH_MAX];
    size_t least = SIZE_MAX;
    /* Each line is NUMBER:CONTROLLERS:GROUP, and that of version 2 lists no controllers. */
    for (char *rest = read_kernel_file(root, "proc/self/cgroup", text, sizeof text); rest;) {
        char *group = strsep(&rest, "\n");
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group) continue;
        const bool is_version_2 = !*controllers;
        if (is_version_2 || lists_cpu_controller(controllers))
            least = gw_smaller(least, least_quota_from(root, group, is_version_2));
    }
    return least;
}

size_t gw_usable_threads(size_t at_most) {
    cpu_set_t set;
    const size_t cpus = sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
    const size_t wanted =
        gw_smaller(gw_smaller(cpus, GW_MAX_THREADS), at_most ? at_most : SIZE_MAX);
    return wanted > 1 ? gw_smaller(wanted, gw_cpu_quota("")) : wanted;
}
