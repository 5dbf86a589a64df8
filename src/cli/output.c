/* Errors, numbers and JSON. */
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "system/command.h"

cli_status cli_fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)fputs("gradweave: ", stderr);
    (void)vfprintf(stderr, format, values);
    (void)fputc('\n', stderr);
    va_end(values);
    return CLI_FAILURE;
}

void *cli_allocate(size_t count, size_t width) {
    void *block = calloc(count ? count : 1, width);
    if (!block) exit((int)cli_fail("out of memory"));
    return block;
}

size_t cli_width(const char *text) { return gw_text_columns(text); }

void cli_write_number(FILE *out, double value) {
    char digits[32] = "nan";
    for (int count = DBL_DIG; count <= DBL_DECIMAL_DIG && !isnan(value); count++) {
        (void)snprintf(digits, sizeof digits, "%.*g", count, value);
        if (strtod(digits, NULL) == value) break;
    }
    (void)fputs(digits, out);
}

void cli_json_number(FILE *out, double value) {
    if (!isfinite(value)) (void)fputc('"', out);
    cli_write_number(out, value);
    if (!isfinite(value)) (void)fputc('"', out);
}

void cli_json_string(FILE *out, const char *text) {
    (void)fputc('"', out);
    for (; *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        if (byte < ' ')
            (void)fprintf(out, "\\u%04x", byte);
        else if (byte == '"' || byte == '\\')
            (void)fprintf(out, "\\%c", byte);
        else
            (void)fputc(byte, out);
    }
    (void)fputc('"', out);
}
