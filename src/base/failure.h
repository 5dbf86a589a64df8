/* Recording the first error. */
#ifndef GW_BASE_FAILURE_H
#define GW_BASE_FAILURE_H

#include <stdarg.h>

#include <gradweave/base.h>

/* These return `status`. They leave a NULL failure, or one that holds an error, as it is. */
gw_status gw_failure_set(gw_failure *failure, gw_status status, const char *format, ...)
    GW_PRINTF(3, 4);
gw_status gw_failure_vset(gw_failure *failure, gw_status status, const char *format, va_list values)
    GW_PRINTF(3, 0);

/* "<what> <path>: <the text of errno>", as GW_ERROR_SYSTEM. */
gw_status gw_failure_errno(gw_failure *failure, const char *what, const char *path);

#endif
