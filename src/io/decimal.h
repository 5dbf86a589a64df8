/* Numbers in cells. Every result is the double nearest to the decimal, as from strtod. */
#ifndef GW_IO_DECIMAL_H
#define GW_IO_DECIMAL_H

#include <gradweave/base.h>

static inline bool gw_is_digit(char c) { return c >= '0' && c <= '9'; }

/* digits · 10^exponent. False where integer arithmetic cannot round it exactly. */
bool gw_scale_decimal(uint64_t digits, long exponent, double *value);

static inline const char *gw_scan_digits(const char *at, uint64_t *digits) {
    uint64_t sum = *digits;
    for (unsigned digit; (digit = (unsigned char)*at - (unsigned)'0') < 10; at++)
        sum = sum * 10 + digit;
    *digits = sum;
    return at;
}

/* The fast path, for -12.5 and 3e-7 with the given decimal mark, or whole numbers without one.
 * Returns the number's end, or NULL to leave the cell to gw_read_cell_number. */
static inline const char *gw_scan_decimal(const char *at, char mark, double *value) {
    const bool negative = *at == '-';
    const char *const first = at + negative;
    uint64_t digits = 0;
    at = gw_scan_digits(first, &digits);
    long count = at - first, exponent = 0;
    if (count == 0 || (count > 1 && *first == '0')) return NULL;
    if (mark && *at == mark) {
        const char *const fraction = at + 1;
        at = gw_scan_digits(fraction, &digits);
        exponent = fraction - at;
        count -= exponent;
    }
    /* 19 digits fit in 64 bits, and zeros before them add nothing. */
    for (const char *zero = first; count > 19 && (*zero == '0' || *zero == mark); zero++)
        count -= *zero == '0';
    if (count > 19) return NULL;
    if ((*at | 0x20) == 'e') {
        const char *const power = at + 1 + (at[1] == '-' || at[1] == '+');
        const long sign = at[1] == '-' ? -1 : 1;
        uint64_t size = 0;
        at = gw_scan_digits(power, &size);
        if (at == power || at - power > 3) return NULL;
        exponent += sign * (long)size;
    }
    if (!gw_scale_decimal(digits, exponent, value)) return NULL;
    *value *= 1 - 2 * negative;
    return at;
}

/* The cell read with a decimal point, and with a decimal comma; NaN where it is no such number.
 * They differ for 1,234 and 1.234, because the other mark may group thousands. */
typedef struct {
    double point, comma;
} gw_readings;

gw_readings gw_read_cell_number(const char *text, size_t length);

#endif
