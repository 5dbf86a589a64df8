/* The linker's --wrap sends here the calls that cannot work under node. The test then skips. */
#include "support.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "system/system.h"

#ifdef __wasm__

FILE *__wrap_popen(const char *command, const char *mode) { skip_test("there are no pipes"); }

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    skip_test("there are no threads");
}

bool __wrap_gw_run_program(char *const *command, FILE *const streams[3], gw_program_end *end) {
    skip_test("the library cannot run Graphviz");
}

/* Check tries to make a timer, only to choose its clock. */
int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer) { return -1; }
int timer_delete(timer_t timer) { return -1; }
#endif
