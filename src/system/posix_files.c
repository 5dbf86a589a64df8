/* Files on POSIX systems, and on WebAssembly, whose C library imitates them. */
#include "system/paths.h"

#ifndef GW_ON_WINDOWS
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

enum { MOST_LINKS_FOLLOWED = 40, LARGEST_ACCESS_LIST = 4096 };

gw_file_kind gw_file_kind_at(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) return GW_NO_FILE;
    if (S_ISFIFO(file.st_mode) && access(path, W_OK) == 0) return GW_WRITABLE_PIPE;
    return lstat(path, &file) == 0 && S_ISREG(file.st_mode) ? GW_PLAIN_FILE : GW_OTHER_FILE;
}

FILE *gw_open_to_read(const char *path) { return fopen(path, "rbe"); }
bool gw_remove_file(const char *path) { return unlink(path) == 0; }

uint64_t gw_bytes_left(FILE *stream) {
    struct stat file;
    const off_t position = ftello(stream);
    if (position < 0 || fstat(fileno(stream), &file) != 0 || !S_ISREG(file.st_mode) ||
        file.st_size < position)
        return UINT64_MAX;
    return (uint64_t)(file.st_size - position);
}

/* Closes the descriptor if it fails. */
static FILE *stream_of_descriptor(int descriptor, const char *mode) {
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, mode);
    if (!stream && descriptor >= 0) close(descriptor);
    return stream;
}

/* tmpfile would ignore TMPDIR. */
FILE *gw_open_scratch_file(char folder[GW_PATH_BYTES]) {
    const char *chosen = getenv("TMPDIR");
    (void)snprintf(folder, GW_PATH_BYTES, "%s", chosen && *chosen ? chosen : "/tmp");
    char name[GW_PATH_BYTES + sizeof "/gradweave-XXXXXX"];
    (void)snprintf(name, sizeof name, "%s/gradweave-XXXXXX", folder);
    const int descriptor = mkstemp(name);
    if (descriptor >= 0) unlink(name);
    return stream_of_descriptor(descriptor, "w+");
}

static bool target_is_descriptor(const gw_atomic_file *file) {
    char path[GW_PATH_BYTES];
    struct stat folder, descriptors;
    return gw_path_beside(file->target, ".", path) && stat(path, &folder) == 0 &&
           stat("/dev/fd", &descriptors) == 0 && folder.st_dev == descriptors.st_dev &&
           folder.st_ino == descriptors.st_ino;
}

/* realpath would fail at a link to a file that is yet to be made, and would pass through
 * /dev/stdout to the file that the shell has opened. */
static bool find_target(gw_atomic_file *file) {
    char link[GW_PATH_BYTES], next[GW_PATH_BYTES];
    if (!gw_path_beside(file->target, file->path, next)) return false;
    for (int links = 0; links <= MOST_LINKS_FOLLOWED; links++) {
        memcpy(file->target, next, strlen(next) + 1);
        const ssize_t length = readlink(file->target, link, sizeof link - 1);
        if (length < 0 || target_is_descriptor(file)) return true;
        link[length] = '\0';
        if (!gw_path_beside(file->target, link, next)) return false;
    }
    errno = ELOOP;
    return false;
}

/* mkstemp would ignore the umask. */
static int create_temporary(gw_atomic_file *file, mode_t mode) {
    for (unsigned attempt = 0; gw_name_temporary(file, attempt); attempt++) {
        const int descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0) return descriptor;
        *file->temporary = '\0';
        if (errno != EEXIST) break;
    }
    return -1;
}

/* False when the new file would belong to someone else, or give rights to another group. */
static bool inherit_access(const gw_atomic_file *file, const struct stat *old) {
    const int descriptor = fileno(file->stream);
    struct stat made;
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0) {
        const bool group_matters = (old->st_mode >> 3 & 7) != (old->st_mode & 7);
        if (fstat(descriptor, &made) != 0 || made.st_uid != old->st_uid ||
            (made.st_gid != old->st_gid && group_matters))
            return false;
    }
#ifdef __linux__
    static const char list_name[] = "system.posix_acl_access";
    char list[LARGEST_ACCESS_LIST];
    const ssize_t size = getxattr(file->path, list_name, list, sizeof list);
    if (size > 0) return fsetxattr(descriptor, list_name, list, (size_t)size, 0) == 0;
    (void)fremovexattr(descriptor, list_name); /* one that the folder has handed down */
#endif
    (void)fchmod(descriptor, old->st_mode & 0777);
    return true;
}

/* `old` is left zeroed for a new file. */
static int open_replacement(gw_atomic_file *file, struct stat *old) {
    const int named = gw_descriptor_named(file->path);
    if (named >= 0) return fcntl(named, F_DUPFD_CLOEXEC, 0);
    const bool exists = stat(file->path, old) == 0;
    if ((!exists && (errno != ENOENT || !*file->path)) || !find_target(file)) return -1;
    if (!exists) return create_temporary(file, 0666);
    if (!S_ISDIR(old->st_mode) && target_is_descriptor(file))
        return fcntl((int)strtol(gw_file_name(file->target), NULL, 10), F_DUPFD_CLOEXEC, 0);
    if (!S_ISREG(old->st_mode)) return open(file->path, O_WRONLY | O_CLOEXEC);
    return access(file->path, W_OK) == 0 ? create_temporary(file, 0600) : -1;
}

bool gw_begin_replacement(gw_atomic_file *file) {
    struct stat old = {0};
    file->stream = stream_of_descriptor(open_replacement(file, &old), "wb");
    if (!file->stream) return false;
    file->loses_owner = *file->temporary && old.st_mode && !inherit_access(file, &old);
    return !file->loses_owner;
}

/* A rename is on disk only once its folder is. Not every folder can be read, or synced. */
static bool sync_target_folder(const gw_atomic_file *file) {
    char path[GW_PATH_BYTES];
    const int folder =
        gw_path_beside(file->target, ".", path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (folder < 0) return true;
    const bool synced = fsync(folder) == 0 || errno == EINVAL;
    close(folder);
    return synced;
}

bool gw_finish_replacement(gw_atomic_file *file) {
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
#endif
