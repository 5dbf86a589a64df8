#include "base/failure.h"

#include <errno.h>
#include <string.h>

#include "base/number.h"
#include "base/utf8.h"

gw_status gw_failure_vset(gw_failure *failure, gw_status status, const char *format,
                          va_list values) {
    if (!failure || failure->status != GW_OK) return status;
    failure->status = status;
    gw_vformat(failure->message, sizeof failure->message, format, values);
    /* A cut may have split a character. */
    failure->message[gw_utf8_valid_length(failure->message, strlen(failure->message))] = '\0';
    return status;
}

gw_status gw_failure_set(gw_failure *failure, gw_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    gw_failure_vset(failure, status, format, values);
    va_end(values);
    return status;
}

gw_status gw_failure_errno(gw_failure *failure, const char *what, const char *path) {
    return gw_failure_set(failure, GW_ERROR_SYSTEM, "%s %s: %s", what, path, strerror(errno));
}
