/* A container sees all the machine's CPUs, and is stopped once it has used its quota of their
 * time. The quota belongs to a control group, or to any group above it. */
#include "system/linux_quota.h"

#ifdef __linux__
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t lesser_quota(size_t a, size_t b) { return a < b ? a : b; }

/* The text is empty when there is no such file. */
static char *read_kernel_file(const char *folder, const char *name, char *text, size_t size) {
    char path[GW_PATH_BYTES];
    const bool fits = snprintf(path, sizeof path, "%s/%s", folder, name) < GW_PATH_BYTES;
    const int descriptor = fits ? open(path, O_RDONLY | O_CLOEXEC) : -1;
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
    char folder[GW_PATH_BYTES];
    const size_t top = (size_t)snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s", root,
                                        is_version_2 ? "" : "/cpu");
    (void)snprintf(folder + top, sizeof folder - top, "%s", group);
    for (size_t least = SIZE_MAX;;) {
        least = lesser_quota(least, quota_of_group(folder, is_version_2));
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
    char text[2 * GW_PATH_BYTES];
    size_t least = SIZE_MAX;
    /* Each line is NUMBER:CONTROLLERS:GROUP, and that of version 2 lists no controllers. */
    for (char *rest = read_kernel_file(root, "proc/self/cgroup", text, sizeof text); rest;) {
        char *group = strsep(&rest, "\n");
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group) continue;
        const bool is_version_2 = !*controllers;
        if (is_version_2 || lists_cpu_controller(controllers))
            least = lesser_quota(least, least_quota_from(root, group, is_version_2));
    }
    return least;
}
#endif
