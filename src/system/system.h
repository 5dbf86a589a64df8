/* All that the library needs beyond standard C. Each system has its own files in this folder, which
 * are empty on the others. Calls that fail leave the reason in errno. Paths are UTF-8. */
#ifndef GW_SYSTEM_SYSTEM_H
#define GW_SYSTEM_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "system/target.h"

/* Files */

enum { GW_PATH_BYTES = 4096 };

/* A symbolic link to a plain file is GW_OTHER_FILE. */
typedef enum { GW_NO_FILE, GW_PLAIN_FILE, GW_WRITABLE_PIPE, GW_OTHER_FILE } gw_file_kind;
gw_file_kind gw_file_kind_at(const char *path);

/* The stream is binary. /dev/stdin is standard input on every system. */
FILE *gw_open_to_read(const char *path);
bool gw_remove_file(const char *path);

/* The part of a path after its folders. */
const char *gw_file_name(const char *path);

/* The bytes after the stream's position, or UINT64_MAX where it is no plain file. */
uint64_t gw_bytes_left(FILE *stream);

/* A file to write and read, which is gone once it is closed. `folder` says where it was tried. */
FILE *gw_open_scratch_file(char folder[GW_PATH_BYTES]);

/* A file that takes the place of another in one step. base/atomic_file.h is the way to use it. */
typedef struct {
    FILE *stream;
    const char *path; /* the caller's */
    char target[GW_PATH_BYTES];
    char temporary[GW_PATH_BYTES]; /* empty for a device, pipe or open descriptor, which is written
                                      directly */
    bool loses_owner;              /* why it could not begin, if errno does not say */
} gw_atomic_file;

/* `file` is zeroed but for its path. After a failure of either, the caller closes the stream and
 * removes the temporary file, if they are left. */
bool gw_begin_replacement(gw_atomic_file *file);
bool gw_finish_replacement(gw_atomic_file *file);

/* Other programs */

typedef struct {
    enum { GW_EXITED, GW_KILLED, GW_ENDED_SOMEHOW } how;
    int number; /* the exit status, or the signal */
} gw_program_end;

/* Runs a program from the PATH, with three files as its standard streams, and waits for it.
 * `command` ends with NULL, and its words hold no spaces or quotes. */
bool gw_run_program(char *const *command, FILE *const streams[3], gw_program_end *ending);

/* Threads */

enum { GW_THREAD_STACK_BYTES = 8 << 20 };

typedef struct gw_thread {
    void (*run)(struct gw_thread *);
    uintptr_t handle;
} gw_thread;

/* The CPUs that the process may use: at least 1. */
size_t gw_usable_cpus(void);

/* The new thread takes no signals. False if the system has no thread to give. */
bool gw_thread_start(gw_thread *thread);
void gw_thread_join(gw_thread *thread);

/* Differs in the child of a fork, which has none of its parent's threads. */
long gw_process_id(void);

/* A lock with a condition variable. */
typedef union {
    max_align_t alignment;
    char room[128];
} gw_monitor;

void gw_monitor_init(gw_monitor *monitor);
void gw_monitor_destroy(gw_monitor *monitor);

/* Sleeps until `ready`, which is asked under the lock, at first and after each wake. */
void gw_monitor_wait(gw_monitor *monitor, bool (*ready)(gw_thread *), gw_thread *thread);
void gw_monitor_wake(gw_monitor *monitor);

/* Machine code */

size_t gw_page_size(void);

/* New pages that no thread can write: `data` at their start, and `code`, ready to run, at
 * `code_at`, a multiple of the page size. NULL if the system refuses. Their size is
 * `code_at + code_bytes`. */
char *gw_map_code(const void *data, size_t data_bytes, size_t code_at, const void *code,
                  size_t code_bytes);
void gw_unmap_code(void *pages, size_t size);

/* The rest */

/* On a clock that never goes back. */
double gw_clock_seconds(void);

/* Between the two, the calling thread reads and writes numbers with a point. */
void *gw_enter_c_locale(void);
void gw_leave_c_locale(void *previous);

/* lgamma, without its write to the global signgam. */
double gw_log_gamma(double x);

#endif
