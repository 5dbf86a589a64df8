#include "support.h"

#ifdef _WIN32
#include <windows.h>

#include "system/system.h"

#undef fclose

/* Before any test, since they write text and read it back byte for byte. */
__attribute__((constructor)) static void prepare_for_tests(void) {
    _fmode = _O_BINARY;
    mkdir("/tmp", 0777);
}

/* mingw's gives every process the same names, so tests that run together would share files. */
int windows_mkstemp(char *name) {
    static unsigned count;
    for (unsigned tries = 0; tries < 4096; tries++) {
        sprintf(name + strlen(name) - 6, "%03lx%03x", GetCurrentProcessId() / 4 % 4096,
                count++ % 4096);
        const int made = open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
        if (made >= 0) return made;
    }
    return -1;
}

char *windows_mkdtemp(char *name) {
    const int made = mkstemp(name);
    return made < 0 || close(made) != 0 || unlink(name) != 0 || mkdir(name, 0700) != 0 ? NULL
                                                                                       : name;
}

FILE *windows_tmpfile(void) {
    char folder[GW_PATH_BYTES];
    return gw_open_scratch_file(folder);
}

/* These two have their names in UTF-8, as the library does. */
struct dirent *windows_readdir(_WDIR *folder) {
    static struct dirent entry;
    const struct _wdirent *wide = _wreaddir(folder);
    if (!wide) return NULL;
    WideCharToMultiByte(CP_UTF8, 0, wide->d_name, -1, entry.d_name, sizeof entry.d_name, 0, 0);
    return &entry;
}

int windows_remove(const char *path) { return gw_remove_file(path) ? 0 : -1; }

/* The one stream whose text goes to memory when it is closed. */
static struct {
    FILE *stream;
    char *buffer, **text;
    size_t room, *size;
} collector;

FILE *fmemopen(void *bytes, size_t size, const char *mode) {
    if (*mode == 'r') skip_test("there are no streams in memory");
    collector = (__typeof__(collector)){windows_tmpfile(), .buffer = bytes, .room = size};
    return collector.stream;
}

FILE *open_memstream(char **text, size_t *size) {
    collector = (__typeof__(collector)){windows_tmpfile(), .text = text, .size = size};
    return collector.stream;
}

int windows_fclose(FILE *stream) {
    if (stream != collector.stream) return fclose(stream);
    collector.stream = NULL;
    if (collector.text) {
        *collector.size = (size_t)ftell(stream);
        collector.room = *collector.size + 1;
        collector.buffer = *collector.text = malloc(collector.room);
    }
    rewind(stream);
    collector.buffer[fread(collector.buffer, 1, collector.room - 1, stream)] = '\0';
    return fclose(stream);
}

char *strsep(char **rest, const char *separators) {
    char *first = *rest;
    if (first && (*rest = strpbrk(first, separators))) *(*rest)++ = '\0';
    return first;
}

void *memmem(const void *bytes, size_t size, const void *part, size_t length) {
    for (size_t at = 0; at + length <= size; at++)
        if (!memcmp((const char *)bytes + at, part, length)) return (char *)bytes + at;
    return NULL;
}
#endif
