#include "io/decimal.h"

#include <math.h>
#include <string.h>

#include "base/fold.h"
#include "base/number.h"
#include "base/utf8.h"

enum { LONGEST_NUMBER = 400 };

#ifdef __SIZEOF_INT128__
/* digits / 10^places, by a division wide enough that the remainder only breaks ties. */
static double divide_decimal(uint64_t digits, long places) {
    uint64_t divisor = 1;
    for (uint64_t five = 5, left = (uint64_t)places; left; left >>= 1, five *= five)
        if (left & 1) divisor *= five;
    const int up = __builtin_clzll(digits), down = __builtin_clzll(divisor);
    const __uint128_t wide = (__uint128_t)(digits << up) << 62;
    divisor <<= down;
    const uint64_t quotient = (uint64_t)(wide / divisor);
    const bool inexact = (__uint128_t)quotient * divisor != wide;
    const uint64_t bits = (uint64_t)(1023 + down - up - 62 - places) << 52;
    double power_of_two;
    memcpy(&power_of_two, &bits, sizeof bits);
    return (double)(int64_t)(quotient | inexact) * power_of_two;
}

double gw_scale_long_decimal(uint64_t digits, long exponent) {
    /* 5^27 fits in 64 bits. */
    return digits && exponent <= 0 && exponent >= -27 ? divide_decimal(digits, -exponent) : NAN;
}
#else
double gw_scale_long_decimal(uint64_t digits, long exponent) {
    (void)digits;
    (void)exponent;
    return NAN;
}
#endif

/* False when the text holds a character that no number does. */
static bool number_to_ascii(const char *text, size_t length, char *ascii) {
    if (length == 0 || length > LONGEST_NUMBER || (*text > '9' && *text <= '~')) return false;
    for (size_t at = 0, size; at < length; at += size) {
        uint32_t c;
        size = gw_utf8_decode(text + at, length - at, &c);
        c = c >= 0x80 && gw_is_space(c) ? ' ' : gw_plain_character(c);
        if (!size || !c || c >= 0x80 || !strchr("0123456789+-.,eE' ", (int)c)) return false;
        *ascii++ = (char)c;
    }
    *ascii = '\0';
    return true;
}

static size_t digits_at(const char *text) { return strspn(text, "0123456789"); }

/* Copies the whole part without the marks between its thousands, and returns what follows. */
static const char *ungroup_digits(const char *in, char mark, char **out) {
    const size_t leading = digits_at(in);
    const char group = in[leading];
    const bool grouped = leading >= 1 && leading <= 3 && *in != '0' && group && group != mark &&
                         strchr(".,' ", group);
    *out = (char *)memcpy(*out, in, leading) + leading;
    for (in += leading; grouped && *in == group && digits_at(in + 1) == 3; in += 4)
        *out = (char *)memcpy(*out, in + 1, 3) + 3;
    return in;
}

static double read_with_mark(const char *in, char mark) {
    char plain[LONGEST_NUMBER + sizeof "e-2"], *out = plain;
    if (*in == '-') *out++ = '-';
    if (*in == '-' || *in == '+') in++;
    if (!gw_is_digit(*in) && *in != mark) return NAN;
    in = ungroup_digits(in, mark, &out);
    if (*in == mark) {
        *out++ = '.';
        in++;
    }
    if (strpbrk(in, ".,' ")) return NAN;
    memcpy(out, in, strlen(in) + 1);
    double value;
    const char *scanned = gw_scan_decimal(plain, '.', &value);
    if (scanned && !*scanned) return value;
    value = gw_read_number(plain, &out);
    return *out || isinf(value) ? NAN : value;
}

gw_readings gw_read_cell_number(const char *text, size_t length) {
    char ascii[LONGEST_NUMBER + sizeof "e-2"];
    const bool is_percent = length && text[length - 1] == '%';
    if (!number_to_ascii(text, length - is_percent, ascii)) return (gw_readings){NAN, NAN};
    if (is_percent) {
        char *end = strchr(ascii, '\0');
        memcpy(end - (end[-1] == ' '), "e-2", sizeof "e-2");
    }
    const double point = read_with_mark(ascii, '.');
    return (gw_readings){point, strpbrk(ascii, ".,") ? read_with_mark(ascii, ',') : point};
}
