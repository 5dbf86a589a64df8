#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/number.h"

enum { MOST_LINKS_FOLLOWED = 40, LARGEST_ACCESS_LIST = 4096 };

static const char *target_name(const gw_atomic_file *file) {
    const char *slash = strrchr(file->target, '/');
    return slash ? slash + 1 : file->target;
}

/* The path of `name` in the target's folder. */
static bool beside_target(const gw_atomic_file *file, const char *name, char *path) {
    const int folder = *name == '/' ? 0 : (int)(target_name(file) - file->target);
    if (gw_format(path, PATH_MAX, "%.*s%s", folder, file->target, name) < PATH_MAX) return true;
    errno = ENAMETOOLONG;
    return false;
}

static bool target_is_descriptor(const gw_atomic_file *file) {
    char path[PATH_MAX];
    struct stat folder, descriptors;
    return beside_target(file, ".", path) && stat(path, &folder) == 0 &&
           stat("/dev/fd", &descriptors) == 0 && folder.st_dev == descriptors.st_dev &&
           folder.st_ino == descriptors.st_ino;
}

/* realpath would fail at a link to a file that is yet to be made, and would pass through
 * /dev/stdout to the file that the shell has opened. */
static bool find_target(gw_atomic_file *file) {
    char link[PATH_MAX], next[PATH_MAX];
    if (!beside_target(file, file->path, next)) return false;
    for (int links = 0; links <= MOST_LINKS_FOLLOWED; links++) {
        memcpy(file->target, next, strlen(next) + 1);
        const ssize_t length = readlink(file->target, link, sizeof link - 1);
        if (length < 0 || target_is_descriptor(file)) return true;
        link[length] = '\0';
        if (!beside_target(file, link, next)) return false;
    }
    errno = ELOOP;
    return false;
}

/* Beside the target, because a rename does not cross file systems. mkstemp would ignore the
 * umask. */
static int create_temporary(gw_atomic_file *file, mode_t mode) {
    for (unsigned attempt = 0;; attempt++) {
        char name[64];
        gw_format(name, sizeof name, ".gradweave-%ld-%u.tmp", (long)getpid(), attempt);
        if (!beside_target(file, name, file->temporary)) return -1;
        const int descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST) return descriptor;
    }
}

/* False when the new file would belong to someone else, or give rights to another group. */
static bool inherit_access(int descriptor, const char *path, const struct stat *old) {
    static const char list_name[] = "system.posix_acl_access";
    struct stat made;
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0) {
        const bool group_matters = (old->st_mode >> 3 & 7) != (old->st_mode & 7);
        if (fstat(descriptor, &made) != 0 || made.st_uid != old->st_uid ||
            (made.st_gid != old->st_gid && group_matters))
            return false;
    }
    char list[LARGEST_ACCESS_LIST];
    const ssize_t size = getxattr(path, list_name, list, sizeof list);
    if (size > 0) return fsetxattr(descriptor, list_name, list, (size_t)size, 0) == 0;
    (void)fremovexattr(descriptor, list_name); /* one that the folder has handed down */
    (void)fchmod(descriptor, old->st_mode & 0777);
    return true;
}

/* `old` is left zeroed for a new file. */
static int open_replacement(gw_atomic_file *file, struct stat *old) {
    const bool exists = stat(file->path, old) == 0;
    if ((!exists && (errno != ENOENT || !*file->path)) || !find_target(file)) return -1;
    if (!exists) return create_temporary(file, 0666);
    if (!S_ISDIR(old->st_mode) && target_is_descriptor(file))
        return fcntl((int)strtol(target_name(file), NULL, 10), F_DUPFD_CLOEXEC, 0);
    if (!S_ISREG(old->st_mode)) return open(file->path, O_WRONLY | O_CLOEXEC);
    return access(file->path, W_OK) == 0 ? create_temporary(file, 0600) : -1;
}

gw_status gw_atomic_open(gw_atomic_file *file, const char *path, gw_failure *failure) {
    *file = (gw_atomic_file){.path = path};
    if (!path) return gw_failure_set(failure, GW_ERROR_ARGUMENT, "the path to write is NULL");
    struct stat old = {0};
    const int descriptor = open_replacement(file, &old);
    if (descriptor < 0) return gw_failure_errno(failure, "cannot write", path);
    if (*file->temporary && old.st_mode && !inherit_access(descriptor, path, &old))
        gw_failure_set(failure, GW_ERROR_SYSTEM,
                       "cannot write %s: a new file could not keep its owner and group; remove it "
                       "first, or choose another name",
                       path);
    else if ((file->stream = fdopen(descriptor, "wb")))
        return GW_OK;
    gw_failure_errno(failure, "cannot write", path);
    close(descriptor);
    gw_atomic_abandon(file);
    return GW_ERROR_SYSTEM;
}

/* A rename is on disk only once its folder is. Not every folder can be read, or synced. */
static bool sync_target_folder(const gw_atomic_file *file) {
    char path[PATH_MAX];
    const int folder = beside_target(file, ".", path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (folder < 0) return true;
    const bool synced = fsync(folder) == 0 || errno == EINVAL;
    close(folder);
    return synced;
}

static bool finish_replacement(gw_atomic_file *file) {
    if (fflush(file->stream) != 0 || ferror(file->stream)) return false;
    if (*file->temporary && fsync(fileno(file->stream)) != 0) return false;
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0) return false;
    if (!*file->temporary) return true;
    if (rename(file->temporary, file->target) != 0) return false;
    *file->temporary = '\0';
    return sync_target_folder(file);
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
