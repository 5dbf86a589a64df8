/* Files on Windows, whose calls take names in UTF-16. */
#include "system/paths.h"

#ifdef GW_ON_WINDOWS
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <windows.h>

/* A virus scanner or the indexer may hold a file for a moment after it was written. */
enum { RENAME_ATTEMPTS = 20, MILLISECONDS_BETWEEN_ATTEMPTS = 25 };

typedef struct {
    wchar_t text[GW_PATH_BYTES];
} wide_path;

/* What is not UTF-8 is in the system's code page, as the arguments of main are. A path that is too
 * long comes out empty, and so names no file. */
static wide_path widen_path(const char *path) {
    wide_path wide;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide.text, GW_PATH_BYTES) &&
        !MultiByteToWideChar(CP_ACP, 0, path, -1, wide.text, GW_PATH_BYTES))
        *wide.text = L'\0';
    return wide;
}

static bool narrow_path(const wchar_t *wide, char path[GW_PATH_BYTES]) {
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, GW_PATH_BYTES, NULL, NULL) > 0;
}

bool gw_fail_with_last_error(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND: errno = ENOENT; break;
    case ERROR_ACCESS_DENIED: errno = EACCES; break;
    case ERROR_SHARING_VIOLATION: errno = EBUSY; break;
    case ERROR_DISK_FULL: errno = ENOSPC; break;
    case ERROR_BAD_EXE_FORMAT: errno = ENOEXEC; break;
    default: errno = EIO;
    }
    return false;
}

void *gw_handle_of_file(const char *path) {
    return CreateFileW(widen_path(path).text, 0,
                       FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING,
                       FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

static bool is_pipe_name(const char *path) { return _strnicmp(path, "\\\\.\\pipe\\", 9) == 0; }

gw_file_kind gw_file_kind_at(const char *path) {
    if (is_pipe_name(path)) return GW_WRITABLE_PIPE; /* even to ask would connect to it */
    const DWORD attributes = GetFileAttributesW(widen_path(path).text);
    if (attributes == INVALID_FILE_ATTRIBUTES) return GW_NO_FILE;
    return attributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT) ? GW_OTHER_FILE
                                                                                  : GW_PLAIN_FILE;
}

/* Closes the descriptor if it fails. */
static FILE *stream_of_descriptor(int descriptor, const char *mode) {
    if (descriptor < 0) return NULL;
    _setmode(descriptor, _O_BINARY);
    FILE *stream = _fdopen(descriptor, mode);
    if (!stream) _close(descriptor);
    return stream;
}

static int open_wide(const char *path, int flags) {
    const wide_path wide = widen_path(path);
    const int descriptor =
        _wopen(wide.text, flags | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE);
    if (descriptor >= 0 || errno != EACCES) return descriptor;
    const DWORD attributes = GetFileAttributesW(wide.text);
    if (attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY)
        errno = EISDIR;
    return -1;
}

FILE *gw_open_to_read(const char *path) {
    const int named = gw_descriptor_named(path);
    return stream_of_descriptor(named < 0 ? open_wide(path, _O_RDONLY) : _dup(named), "rb");
}

bool gw_remove_file(const char *path) { return _wunlink(widen_path(path).text) == 0; }

static bool is_on_disk(int descriptor) {
    return GetFileType((HANDLE)_get_osfhandle(descriptor)) == FILE_TYPE_DISK;
}

uint64_t gw_bytes_left(FILE *stream) {
    if (!is_on_disk(_fileno(stream))) return UINT64_MAX;
    const int64_t position = _ftelli64(stream), size = _filelengthi64(_fileno(stream));
    return position < 0 || size < position ? UINT64_MAX : (uint64_t)(size - position);
}

/* tmpfile would want to write at the root of the drive. */
FILE *gw_open_scratch_file(char folder[GW_PATH_BYTES]) {
    wchar_t wide_folder[MAX_PATH + 1] = L"", name[MAX_PATH];
    GetTempPathW(MAX_PATH + 1, wide_folder);
    narrow_path(wide_folder, folder);
    if (!GetTempFileNameW(wide_folder, L"gw", 0, name)) return gw_fail_with_last_error(), NULL;
    const int flags = _O_RDWR | _O_BINARY | _O_NOINHERIT | _O_TEMPORARY | _O_SHORT_LIVED;
    return stream_of_descriptor(_wopen(name, flags), "w+b");
}

/* The target is the file itself, after any links. A device or a pipe is written directly. */
static int open_replacement(gw_atomic_file *file) {
    const int named = gw_descriptor_named(file->path);
    if (named >= 0) return _dup(named);
    const int old = open_wide(file->path, _O_WRONLY);
    if (old < 0 ? errno != ENOENT || !*file->path : !is_on_disk(old)) return old;
    wchar_t final[GW_PATH_BYTES];
    const DWORD length =
        old < 0 ? 0
                : GetFinalPathNameByHandleW((HANDLE)_get_osfhandle(old), final, GW_PATH_BYTES, 0);
    if (old >= 0) _close(old);
    const bool resolved = length > 0 && length < GW_PATH_BYTES && narrow_path(final, file->target);
    if (!resolved && !gw_path_beside("", file->path, file->target)) return -1;
    for (unsigned attempt = 0; gw_name_temporary(file, attempt); attempt++) {
        const int descriptor = open_wide(file->temporary, _O_WRONLY | _O_CREAT | _O_EXCL);
        if (descriptor >= 0) return descriptor;
        *file->temporary = '\0';
        if (errno != EEXIST) break;
    }
    return -1;
}

bool gw_begin_replacement(gw_atomic_file *file) {
    return (file->stream = stream_of_descriptor(open_replacement(file), "wb")) != NULL;
}

/* Who may use the old file may use the new one, and nobody else. */
static bool inherit_access(const wchar_t *old, const wchar_t *made) {
    DWORD rights[1 << 14], size; /* an access list has at most 64 KB */
    return !GetFileSecurityW(old, DACL_SECURITY_INFORMATION, rights, sizeof rights, &size) ||
           SetFileSecurityW(made, DACL_SECURITY_INFORMATION, rights);
}

bool gw_finish_replacement(gw_atomic_file *file) {
    if (fflush(file->stream) != 0 || ferror(file->stream)) return false;
    if (*file->temporary && _commit(_fileno(file->stream)) != 0) return false;
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0) return false;
    if (!*file->temporary) return true;
    const wide_path made = widen_path(file->temporary), target = widen_path(file->target);
    if (!inherit_access(target.text, made.text)) return gw_fail_with_last_error();
    const DWORD manner = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
    for (int attempt = 1; !MoveFileExW(made.text, target.text, manner); attempt++) {
        if (attempt == RENAME_ATTEMPTS) return gw_fail_with_last_error();
        Sleep(MILLISECONDS_BETWEEN_ATTEMPTS);
    }
    *file->temporary = '\0';
    return true;
}
#endif
