/* Numbers to and from text, with a decimal point in every locale. */
#ifndef GW_BASE_NUMBER_H
#define GW_BASE_NUMBER_H

#include <stdarg.h>

#include <gradweave/base.h>

/* As vsnprintf, snprintf and strtod in the "C" locale. */
size_t gw_vformat(char *buffer, size_t size, const char *format, va_list values) GW_PRINTF(3, 0);
size_t gw_format(char *buffer, size_t size, const char *format, ...) GW_PRINTF(3, 4);
double gw_read_number(const char *text, char **end);

double gw_round_to_digits(double value, int digits); /* significant ones */

typedef struct {
    char text[32];
} gw_digits;

/* Few digits that read back as the same number of that type; or "nan", "inf", "-inf". */
gw_digits gw_digits_of(double value, gw_type type);

#endif
