/* The clock, the locale and lgamma on POSIX systems and WebAssembly. */
#include "system/system.h"

#ifndef GW_ON_WINDOWS
#include <locale.h>
#include <math.h>
#include <time.h>
#ifdef __APPLE__
#include <xlocale.h>
double lgamma_r(double x, int *sign); /* math.h has it only under _REENTRANT */
#endif

double gw_clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Some systems allocate even the C locale, which can fail. */
void *gw_enter_c_locale(void) {
    const locale_t c = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return c ? uselocale(c) : NULL;
}

void gw_leave_c_locale(void *previous) {
    if (previous) freelocale(uselocale(previous));
}

double gw_log_gamma(double x) { return lgamma_r(x, &(int){0}); }
#endif
