#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "system/system.h"

size_t gw_vformat(char *buffer, size_t size, const char *format, va_list values) {
    void *previous = gw_enter_c_locale();
    const int length = vsnprintf(buffer, size, format, values);
    gw_leave_c_locale(previous);
    return length < 0 ? 0 : (size_t)length;
}

size_t gw_format(char *buffer, size_t size, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const size_t length = gw_vformat(buffer, size, format, values);
    va_end(values);
    return length;
}

double gw_read_number(const char *text, char **end) {
    void *previous = gw_enter_c_locale();
    const double value = strtod(text, end);
    gw_leave_c_locale(previous);
    return value;
}

gw_digits gw_digits_of(double value, gw_type type) {
    gw_digits digits = {"nan"};
    if (isnan(value)) return digits;
    for (int count = type == GW_FLOAT ? FLT_DIG : DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
        gw_format(digits.text, sizeof digits.text, "%.*g", count, value);
        const double back = gw_read_number(digits.text, NULL);
        if (type == GW_FLOAT ? (float)back == (float)value : back == value) break;
    }
    return digits;
}

double gw_round_to_digits(double value, int digits) {
    char text[32];
    gw_format(text, sizeof text, "%.*g", digits, value);
    return gw_read_number(text, NULL);
}
