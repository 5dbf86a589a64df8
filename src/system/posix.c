/* Programs, threads and machine code on Linux, macOS and the BSDs. */
#include "system/linux_quota.h"
#include "system/system.h"

#ifdef GW_ON_POSIX
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __APPLE__
#include <crt_externs.h>
#include <libkern/OSCacheControl.h>
#define environ (*_NSGetEnviron()) /* a shared library cannot name the variable */
#else
extern char **environ; /* NOLINT(readability-redundant-declaration): not every unistd.h has it */
#endif

/* Returns 0 or an error number. */
static int spawn_with_streams(char *const *command, FILE *const streams[3], pid_t *child) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    for (int i = 0; i < 3 && !error; i++)
        error = posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i);
    if (!error) error = posix_spawnp(child, command[0], &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

bool gw_run_program(char *const *command, FILE *const streams[3], gw_program_end *ending) {
    pid_t child = 0, waited;
    errno = spawn_with_streams(command, streams, &child);
    if (errno) return false;
    int status = 0;
    do waited = waitpid(child, &status, 0);
    while (waited < 0 && errno == EINTR);
    /* A program that ignores SIGCHLD never learns how its children ended. */
    *ending = waited < 0            ? (gw_program_end){GW_ENDED_SOMEHOW, 0}
              : WIFSIGNALED(status) ? (gw_program_end){GW_KILLED, WTERMSIG(status)}
                                    : (gw_program_end){GW_EXITED, WEXITSTATUS(status)};
    return true;
}

#ifdef __linux__
size_t gw_usable_cpus(void) {
    cpu_set_t set;
    const size_t cpus = sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
    const size_t quota = cpus > 1 ? gw_cpu_quota("") : 1;
    return cpus < quota ? cpus : quota;
}
#else
size_t gw_usable_cpus(void) {
    const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    return cpus > 1 ? (size_t)cpus : 1;
}
#endif

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} posix_monitor;
_Static_assert(sizeof(posix_monitor) <= sizeof(gw_monitor), "a monitor fits its room");
_Static_assert(sizeof(pthread_t) <= sizeof(uintptr_t), "a thread fits its handle");

static void *enter_posix_thread(void *argument) {
    gw_thread *thread = argument;
    thread->run(thread);
    return NULL;
}

/* Signals belong to the user's own threads. The stack is set, as macOS and musl give little. */
bool gw_thread_start(gw_thread *thread) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    pthread_attr_setstacksize(&attributes, GW_THREAD_STACK_BYTES);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t id;
    const bool started = pthread_create(&id, &attributes, enter_posix_thread, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    if (started) thread->handle = (uintptr_t)id;
    return started;
}

/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
void gw_thread_join(gw_thread *thread) { pthread_join((pthread_t)thread->handle, NULL); }

long gw_process_id(void) { return getpid(); }

void gw_monitor_init(gw_monitor *monitor) {
    pthread_mutex_init(&((posix_monitor *)monitor)->lock, NULL);
    pthread_cond_init(&((posix_monitor *)monitor)->changed, NULL);
}

void gw_monitor_destroy(gw_monitor *monitor) {
    pthread_cond_destroy(&((posix_monitor *)monitor)->changed);
    pthread_mutex_destroy(&((posix_monitor *)monitor)->lock);
}

void gw_monitor_wait(gw_monitor *monitor, bool (*ready)(gw_thread *), gw_thread *thread) {
    posix_monitor *own = (posix_monitor *)monitor;
    pthread_mutex_lock(&own->lock);
    while (!ready(thread)) pthread_cond_wait(&own->changed, &own->lock);
    pthread_mutex_unlock(&own->lock);
}

void gw_monitor_wake(gw_monitor *monitor) {
    posix_monitor *own = (posix_monitor *)monitor;
    pthread_mutex_lock(&own->lock);
    pthread_cond_broadcast(&own->changed);
    pthread_mutex_unlock(&own->lock);
}

size_t gw_page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

#if defined(__APPLE__) && defined(__aarch64__)
/* MAP_JIT pages keep all three rights, and each thread sees them as writable or as executable. */
char *gw_map_code(const void *data, size_t data_bytes, size_t code_at, const void *code,
                  size_t code_bytes) {
    char *pages = mmap(NULL, code_at + code_bytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                       MAP_PRIVATE | MAP_ANON | MAP_JIT, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    pthread_jit_write_protect_np(false);
    if (data_bytes) memcpy(pages, data, data_bytes);
    memcpy(pages + code_at, code, code_bytes);
    pthread_jit_write_protect_np(true);
    sys_icache_invalidate(pages + code_at, code_bytes);
    return pages;
}
#else
char *gw_map_code(const void *data, size_t data_bytes, size_t code_at, const void *code,
                  size_t code_bytes) {
    const size_t size = code_at + code_bytes;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    if (data_bytes) memcpy(pages, data, data_bytes);
    memcpy(pages + code_at, code, code_bytes);
    __builtin___clear_cache(pages + code_at, pages + size);
    if ((!code_at || mprotect(pages, code_at, PROT_READ) == 0) &&
        mprotect(pages + code_at, code_bytes, PROT_READ | PROT_EXEC) == 0)
        return pages;
    munmap(pages, size);
    return NULL;
}
#endif

void gw_unmap_code(void *pages, size_t size) { munmap(pages, size); }
#endif
