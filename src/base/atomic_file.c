#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/number.h"

/* Beside the target, because a rename does not cross file systems. mkstemp would ignore the
 * umask. */
static int create_temporary(gw_atomic_file *file) {
    const char *slash = strrchr(file->target, '/');
    const int folder = slash ? (int)(slash + 1 - file->target) : 0;
    for (unsigned attempt = 0;; attempt++) {
        if (gw_format(file->temporary, PATH_MAX, "%.*s.gradweave-%ld-%u.tmp", folder, file->target,
                      (long)getpid(), attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        const int descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST) return descriptor;
    }
}

static int open_replacement(gw_atomic_file *file) {
    struct stat old;
    if (stat(file->path, &old) != 0) {
        if (errno != ENOENT || !*file->path) return -1;
        gw_format(file->target, PATH_MAX, "%s", file->path);
        return create_temporary(file);
    }
    if (!S_ISREG(old.st_mode)) return open(file->path, O_WRONLY | O_CLOEXEC);
    if (access(file->path, W_OK) != 0 || !realpath(file->path, file->target)) return -1;
    const int descriptor = create_temporary(file);
    if (descriptor >= 0) (void)fchmod(descriptor, old.st_mode & 0777);
    return descriptor;
}

gw_status gw_atomic_open(gw_atomic_file *file, const char *path, gw_failure *failure) {
    *file = (gw_atomic_file){.path = path};
    if (!path) return gw_failure_set(failure, GW_ERROR_ARGUMENT, "the path to write is NULL");
    const int descriptor = open_replacement(file);
    if (descriptor >= 0) file->stream = fdopen(descriptor, "wb");
    if (file->stream) return GW_OK;
    const gw_status status = gw_failure_errno(failure, "cannot write", path);
    if (descriptor >= 0) {
        close(descriptor);
        gw_atomic_abandon(file);
    }
    return status;
}

static bool finish_replacement(gw_atomic_file *file) {
    if (fflush(file->stream) != 0 || ferror(file->stream)) return false;
    if (*file->temporary && fsync(fileno(file->stream)) != 0) return false;
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0) return false;
    return !*file->temporary || rename(file->temporary, file->target) == 0;
}

gw_status gw_atomic_commit(gw_atomic_file *file, gw_failure *failure) {
    if (finish_replacement(file)) return GW_OK;
    const gw_status status = gw_failure_errno(failure, "cannot write", file->path);
    gw_atomic_abandon(file);
    return status;
}

void gw_atomic_abandon(gw_atomic_file *file) {
    if (file->stream) (void)fclose(file->stream);
    file->stream = NULL;
    if (*file->temporary) unlink(file->temporary);
}
