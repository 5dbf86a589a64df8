/* Programs, threads, machine code, the clock and the locale on Windows. */
#include "system/paths.h"

#ifdef GW_ON_WINDOWS
#include <errno.h>
#include <io.h>
#include <locale.h>
#include <math.h>
#include <process.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

/* CreateProcess alone would look in the current folder first, which may hold anyone's files. */
static bool find_program(const char *name, wchar_t path[MAX_PATH]) {
    const wchar_t *folders = _wgetenv(L"PATH");
    wchar_t wide[MAX_PATH];
    const DWORD length = folders && MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, MAX_PATH)
                             ? SearchPathW(folders, wide, L".exe", MAX_PATH, path, NULL)
                             : 0;
    if (length == 0 || length >= MAX_PATH) errno = ENOENT;
    return length > 0 && length < MAX_PATH;
}

bool gw_run_program(char *const *command, FILE *const streams[3], gw_program_end *ending) {
    wchar_t program[MAX_PATH], line[GW_PATH_BYTES], *end = line;
    if (!find_program(command[0], program)) return false;
    for (; *command; command++) {
        end +=
            MultiByteToWideChar(CP_UTF8, 0, *command, -1, end, (int)(line + GW_PATH_BYTES - end));
        if (command[1]) end[-1] = L' ';
    }
    HANDLE handles[3];
    for (int i = 0; i < 3; i++) {
        handles[i] = (HANDLE)_get_osfhandle(_fileno(streams[i]));
        SetHandleInformation(handles[i], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    }
    STARTUPINFOW start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = handles[0],
                          .hStdOutput = handles[1],
                          .hStdError = handles[2]};
    PROCESS_INFORMATION child;
    if (!CreateProcessW(program, line, NULL, NULL, TRUE, DETACHED_PROCESS, NULL, NULL, &start,
                        &child))
        return gw_fail_with_last_error();
    DWORD status = 0;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    *ending = (gw_program_end){GW_EXITED, (int)status};
    return true;
}

size_t gw_usable_cpus(void) {
    DWORD_PTR own = 0, all;
    GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
    return own ? (size_t)__builtin_popcountll(own) : 1;
}

static unsigned __stdcall enter_windows_thread(void *argument) {
    gw_thread *thread = argument;
    thread->run(thread);
    return 0;
}

bool gw_thread_start(gw_thread *thread) {
    thread->handle = _beginthreadex(NULL, GW_THREAD_STACK_BYTES, enter_windows_thread, thread,
                                    STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle != 0;
}

void gw_thread_join(gw_thread *thread) {
    WaitForSingleObject((HANDLE)thread->handle, INFINITE);
    CloseHandle((HANDLE)thread->handle);
}

long gw_process_id(void) { return _getpid(); }

typedef struct {
    SRWLOCK lock;
    CONDITION_VARIABLE changed;
} windows_monitor;

void gw_monitor_init(gw_monitor *monitor) {
    InitializeSRWLock(&((windows_monitor *)monitor)->lock);
    InitializeConditionVariable(&((windows_monitor *)monitor)->changed);
}

void gw_monitor_destroy(gw_monitor *monitor) { (void)monitor; }

void gw_monitor_wait(gw_monitor *monitor, bool (*ready)(gw_thread *), gw_thread *thread) {
    windows_monitor *own = (windows_monitor *)monitor;
    AcquireSRWLockExclusive(&own->lock);
    while (!ready(thread)) SleepConditionVariableSRW(&own->changed, &own->lock, INFINITE, 0);
    ReleaseSRWLockExclusive(&own->lock);
}

void gw_monitor_wake(gw_monitor *monitor) {
    windows_monitor *own = (windows_monitor *)monitor;
    AcquireSRWLockExclusive(&own->lock);
    WakeAllConditionVariable(&own->changed);
    ReleaseSRWLockExclusive(&own->lock);
}

size_t gw_page_size(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

char *gw_map_code(const void *data, size_t data_bytes, size_t code_at, const void *code,
                  size_t code_bytes) {
    char *pages =
        VirtualAlloc(NULL, code_at + code_bytes, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
    if (!pages) return NULL;
    if (data_bytes) memcpy(pages, data, data_bytes);
    memcpy(pages + code_at, code, code_bytes);
    DWORD before;
    if ((!code_at || VirtualProtect(pages, code_at, PAGE_READONLY, &before)) &&
        VirtualProtect(pages + code_at, code_bytes, PAGE_EXECUTE_READ, &before) &&
        FlushInstructionCache(GetCurrentProcess(), pages + code_at, code_bytes))
        return pages;
    VirtualFree(pages, 0, MEM_RELEASE);
    return NULL;
}

void gw_unmap_code(void *pages, size_t size) {
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}

double gw_clock_seconds(void) {
    LARGE_INTEGER ticks, each_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&each_second);
    return (double)ticks.QuadPart / (double)each_second.QuadPart;
}

/* msvcrt.dll has one locale for all threads, so our own take turns with it. */
static struct {
    SRWLOCK lock;
    int thread_mode;
    char name[256];
} callers_locale = {.lock = SRWLOCK_INIT};

void *gw_enter_c_locale(void) {
    AcquireSRWLockExclusive(&callers_locale.lock);
    if (!strcmp(localeconv()->decimal_point, ".")) return NULL;
    callers_locale.thread_mode = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    (void)snprintf(callers_locale.name, sizeof callers_locale.name, "%s",
                   setlocale(LC_NUMERIC, NULL));
    (void)setlocale(LC_NUMERIC, "C");
    return callers_locale.name;
}

void gw_leave_c_locale(void *previous) {
    if (previous) (void)setlocale(LC_NUMERIC, previous);
    if (previous && callers_locale.thread_mode > 0) _configthreadlocale(callers_locale.thread_mode);
    ReleaseSRWLockExclusive(&callers_locale.lock);
}

/* mingw's lgamma loses digits near 1 and 2. */
double gw_log_gamma(double x) { return (double)lgammal(x); }
#endif
