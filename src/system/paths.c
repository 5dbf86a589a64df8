/* The spelling of paths, on every system. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "system/paths.h"

#ifdef GW_ON_WINDOWS
static const char folder_endings[] = "/\\:";
#else
static const char folder_endings[] = "/";
#endif

const char *gw_file_name(const char *path) {
    for (const char *end; (end = strpbrk(path, folder_endings));) path = end + 1;
    return path;
}

bool gw_path_beside(const char *file, const char *name, char path[GW_PATH_BYTES]) {
    const int folder = *name == '/' ? 0 : (int)(gw_file_name(file) - file);
    if (snprintf(path, GW_PATH_BYTES, "%.*s%s", folder, file, name) < GW_PATH_BYTES) return true;
    errno = ENAMETOOLONG;
    return false;
}

bool gw_name_temporary(gw_atomic_file *file, unsigned attempt) {
    char name[64];
    (void)snprintf(name, sizeof name, ".gradweave-%ld-%u.tmp", gw_process_id(), attempt);
    if (gw_path_beside(file->target, name, file->temporary)) return true;
    *file->temporary = '\0';
    return false;
}

int gw_descriptor_named(const char *path) {
    static const char *const streams[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    static const char folder[] = "/dev/fd/";
    for (int i = 0; i < 3; i++)
        if (!strcmp(path, streams[i])) return i;
    if (strncmp(path, folder, strlen(folder)) != 0) return -1;
    const char *number = path + strlen(folder);
    const size_t digits = strspn(number, "0123456789");
    return digits > 0 && digits < 10 && !number[digits] ? (int)strtol(number, NULL, 10) : -1;
}
