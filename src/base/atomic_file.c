#include "base/atomic_file.h"

#include "base/failure.h"

gw_status gw_atomic_open(gw_atomic_file *file, const char *path, gw_failure *failure) {
    *file = (gw_atomic_file){.path = path};
    if (!path) return gw_failure_set(failure, GW_ERROR_ARGUMENT, "the path to write is NULL");
    if (gw_begin_replacement(file)) return GW_OK;
    const gw_status status =
        file->loses_owner
            ? gw_failure_set(failure, GW_ERROR_SYSTEM,
                             "cannot write %s: a new file could not keep its owner and group; "
                             "remove it first, or choose another name",
                             path)
            : gw_failure_errno(failure, "cannot write", path);
    gw_atomic_abandon(file);
    return status;
}

gw_status gw_atomic_commit(gw_atomic_file *file, gw_failure *failure) {
    if (gw_finish_replacement(file)) return GW_OK;
    const gw_status status = gw_failure_errno(failure, "cannot write", file->path);
    gw_atomic_abandon(file);
    return status;
}

void gw_atomic_abandon(gw_atomic_file *file) {
    if (file->stream) (void)fclose(file->stream);
    file->stream = NULL;
    if (*file->temporary) gw_remove_file(file->temporary);
}
