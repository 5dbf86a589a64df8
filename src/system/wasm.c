/* WebAssembly has no other programs, no threads and no machine code. */
#include "system/system.h"

#ifdef GW_ON_WASM
#include <errno.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

bool gw_run_program(char *const *command, FILE *const streams[3], gw_program_end *ending) {
    errno = ENOSYS;
    return false;
}

size_t gw_usable_cpus(void) { return 1; }
bool gw_thread_start(gw_thread *thread) { return false; }
void gw_thread_join(gw_thread *thread) {}
long gw_process_id(void) { return 1; }

void gw_monitor_init(gw_monitor *monitor) {}
void gw_monitor_destroy(gw_monitor *monitor) {}
void gw_monitor_wait(gw_monitor *monitor, bool (*ready)(gw_thread *), gw_thread *thread) {}
void gw_monitor_wake(gw_monitor *monitor) {}

size_t gw_page_size(void) { return 1 << 16; }
void gw_unmap_code(void *pages, size_t size) {}
char *gw_map_code(const void *data, size_t data_bytes, size_t code_at, const void *code,
                  size_t code_bytes) {
    return NULL;
}

#pragma GCC diagnostic pop
#endif
