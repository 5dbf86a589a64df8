/* Numbers in cells. Every result is the double nearest to the decimal, as from strtod. */
#ifndef GW_IO_DECIMAL_H
#define GW_IO_DECIMAL_H

#include <math.h>

#include <gradweave/base.h>

static inline bool gw_is_digit(char c) { return c >= '0' && c <= '9'; }

/* digits · 10^exponent, or NaN where integer arithmetic cannot round it exactly. */
double gw_scale_long_decimal(uint64_t digits, long exponent);

static inline bool gw_scale_decimal(uint64_t digits, long exponent, double *value) {
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (digits > (uint64_t)1 << 53 || exponent < -22 || exponent > 22) {
        *value = gw_scale_long_decimal(digits, exponent);
        return !isnan(*value);
    }
    /* Both operands are exact, so there is one rounding. */
    const double exact = (double)(int64_t)digits;
    *value = exponent < 0 ? exact / tens[-exponent] : exact * tens[exponent];
    return true;
}

static inline const char *gw_scan_digits(const char *at, uint64_t *digits) {
    uint64_t sum = *digits;
    for (uint64_t digit; (digit = (unsigned char)*at - (uint64_t)'0') < 10; at++)
        sum = sum * 10 + digit;
    *digits = sum;
    return at;
}

/* The fast path, for -12.5 and 3e-7 with the given decimal mark, or whole numbers without one.
 * Returns the number's end, or NULL to leave the cell to gw_read_cell_number. */
static inline __attribute__((always_inline)) const char *gw_scan_decimal(const char *at, char mark,
                                                                         double *value) {
    const bool negative = *at == '-';
    const char *const first = at + negative;
    uint64_t digits = 0;
    at = gw_scan_digits(first, &digits);
    long count = (long)(at - first), exponent = 0;
    if (count == 0 || (count > 1 && *first == '0')) return NULL;
    if (mark && *at == mark) {
        const char *const fraction = at + 1;
        at = gw_scan_digits(fraction, &digits);
        exponent = (long)(fraction - at);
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
