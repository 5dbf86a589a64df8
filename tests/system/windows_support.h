/* Stand-ins for the POSIX calls that the tests use and Windows lacks. Some skip the test. */
#ifndef GW_TESTS_SYSTEM_WINDOWS_SUPPORT_H
#define GW_TESTS_SYSTEM_WINDOWS_SUPPORT_H

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* write takes an unsigned size here, and Check declares a dialect of printf without %j and %z. */
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wformat-extra-args"

char *windows_mkdtemp(char *name);
int windows_mkstemp(char *name);
int windows_fclose(FILE *stream);
FILE *windows_tmpfile(void);
struct dirent *windows_readdir(_WDIR *folder);
int windows_remove(const char *path);
FILE *fmemopen(void *bytes, size_t size, const char *mode);
FILE *open_memstream(char **text, size_t *size);
char *strsep(char **rest, const char *separators);
void *memmem(const void *bytes, size_t size, const void *part, size_t length);

#undef popen
#define mkdtemp windows_mkdtemp
#define mkstemp windows_mkstemp
#define mkstemps(name, kept)                                                                       \
    (memcpy((name) + strlen(name) - (kept)-6, "_named", 6), creat(name, 0600))
#define fclose windows_fclose
#define tmpfile windows_tmpfile
#define DIR _WDIR
#define opendir(literal) _wopendir(L"" literal)
#define readdir windows_readdir
#define closedir _wclosedir
#define remove windows_remove
#define mkdir(path, mode) mkdir(path)
#define stpcpy(to, from) strchr(strcpy(to, from), '\0')
#define setenv(name, value, replaces) _putenv_s(name, value)
#define unsetenv(name) _putenv_s(name, "")
#define symlink(target, link) ((void)(target), (void)(link), skip_test("there are no links"), -1)
#define SIGCHLD (skip_test("there are no such signals"), 0)
#define system(command) ((void)(command), skip_test("there is no shell"), -1)
#define popen(command, mode) ((void)(command), skip_test("there is no shell"), stdin)

#endif
