/* What the files of this folder share. */
#ifndef GW_SYSTEM_PATHS_H
#define GW_SYSTEM_PATHS_H

#include "system/system.h"

/* The path of `name` in the folder of `file`. */
bool gw_path_beside(const char *file, const char *name, char path[GW_PATH_BYTES]);

/* Beside the target, because a rename does not cross file systems. */
bool gw_name_temporary(gw_atomic_file *file, unsigned attempt);

/* N for /dev/fd/N, 0 to 2 for /dev/stdin and its like, and otherwise -1. These names work even
 * where the system has no such files. */
int gw_descriptor_named(const char *path);

#ifdef GW_ON_WINDOWS
/* The file's HANDLE, open only to ask about it, or INVALID_HANDLE_VALUE. */
void *gw_handle_of_file(const char *path);

/* Sets errno from GetLastError, and returns false. */
bool gw_fail_with_last_error(void);
#endif

#endif
