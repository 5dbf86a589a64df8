/* Writing a file so that its old contents stay whole until the new ones are on disk. */
#ifndef GW_BASE_ATOMIC_FILE_H
#define GW_BASE_ATOMIC_FILE_H

#include <gradweave/base.h>

#include "system/system.h"

/* After success, write to `stream`, then call exactly one of the two below.
 * `path` must last until then. A replaced file keeps its owner, its permissions and symbolic
 * links to it. /dev/stdout and /dev/fd/N are written where they stand, so >> appends. */
gw_status gw_atomic_open(gw_atomic_file *file, const char *path, gw_failure *failure);

/* Reports any earlier failed write too, so the writes need no checks of their own. */
gw_status gw_atomic_commit(gw_atomic_file *file, gw_failure *failure);
void gw_atomic_abandon(gw_atomic_file *file);

#endif
