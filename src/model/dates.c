#include "model/dates.h"

#include <math.h>
#include <string.h>

#include "base/fold.h"

typedef struct {
    int value, digits; /* the name of a month has no digits */
} date_part;

typedef struct {
    const char *at;
    date_part parts[3];
    size_t count;
    double time; /* of day, in seconds; NaN until one is read */
} date_reader;

static size_t letters_at(const char *at) {
    size_t length = 0;
    while ((at[length] | 0x20) >= 'a' && (at[length] | 0x20) <= 'z') length++;
    return length;
}

/* Takes one of the words, or its first three letters or more. Returns its place from 1, or 0. */
static int take_date_word(date_reader *reader, const char *words) {
    const size_t length = letters_at(reader->at);
    for (int place = 1; length && *words; place++) {
        const size_t whole = letters_at(words);
        if ((length == whole || (length >= 3 && length < whole)) &&
            gw_folded_equal(GW_FOLD_ALL, reader->at, length, words, length)) {
            reader->at += length;
            return place;
        }
        words += whole + (words[whole] == ' ');
    }
    return 0;
}

static date_part take_date_digits(date_reader *reader) {
    date_part part = {0, 0};
    for (; part.digits < 5 && *reader->at >= '0' && *reader->at <= '9'; part.digits++)
        part.value = 10 * part.value + *reader->at++ - '0';
    return part;
}

/* From the colon after the hour to the end of the zone. */
static bool take_time_of_day(date_reader *reader, int hour) {
    int seconds = 0;
    for (int unit = 60; unit && *reader->at == ':'; unit /= 60) {
        reader->at++;
        const date_part part = take_date_digits(reader);
        if (part.digits != 2 || part.value > 59 + (unit == 1)) return false;
        seconds += unit * part.value;
    }
    if (*reader->at == '.' || *reader->at == ',') reader->at += strspn(reader->at, ".,0123456789");
    reader->at += strspn(reader->at, " ");
    const int half = take_date_word(reader, "am pm");
    if (!isnan(reader->time) || hour > (half ? 12 : 24)) return false;
    reader->time = 3600.0 * (half ? hour % 12 + 12 * (half - 1) : hour) + seconds;
    reader->at += strspn(reader->at, " ");
    if (reader->count > 1 && letters_at(reader->at) <= 4) reader->at += letters_at(reader->at);
    if (reader->count > 1 && (*reader->at == '+' || *reader->at == '-'))
        reader->at += strspn(reader->at, "+-:0123456789");
    return true;
}

static bool take_date_part(date_reader *reader) {
    if (take_date_word(reader, "monday tuesday wednesday thursday friday saturday sunday") ||
        (reader->count && take_date_word(reader, "t st nd rd th at")))
        return true;
    date_part part = {take_date_word(reader, "january february march april may june july august "
                                             "september october november december"),
                      0};
    if (!part.value) part = take_date_digits(reader);
    if (part.digits && *reader->at == ':') return take_time_of_day(reader, part.value);
    if ((!part.value && !part.digits) || reader->count == 3) return false;
    reader->parts[reader->count++] = part;
    return true;
}

/* The year is counted from March here, so that a leap day is its last. */
static int days_since_1970(int year, int month, int day) {
    year -= month < 3;
    const int since_march = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    return 365 * year + year / 4 - year / 100 + year / 400 + since_march - 719468;
}

static double days_of_parts(date_part year, date_part month, date_part day) {
    if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;
    if ((year.digits != 2 && year.digits != 4) || year.value < 1000 || year.value > 2999 ||
        month.value < 1 || month.value > 12 || month.digits > 2 || !day.digits || day.value < 1)
        return NAN;
    const int days = days_since_1970(year.value, month.value, day.value),
              next = days_since_1970(year.value + month.value / 12, month.value % 12 + 1, 1);
    return days < next ? (double)days : NAN;
}

static double days_of_date(const date_reader *reader, gw_date_order order) {
    const date_part a = reader->parts[0], b = reader->parts[1], c = reader->parts[2],
                    first = {1, 1};
    if (reader->count == 2 && a.digits == 4 && b.digits != 1) return days_of_parts(a, b, first);
    if (reader->count == 2 && (b.digits == 4 || !a.digits)) return days_of_parts(b, a, first);
    if (reader->count != 3) return reader->count || isnan(reader->time) ? NAN : 0;
    if (a.digits == 4) return days_of_parts(a, b, c);
    const double day_first = days_of_parts(c, b, a), month_first = days_of_parts(c, a, b);
    if (order && a.digits && b.digits) return order == GW_DAY_FIRST ? day_first : month_first;
    return fabs(day_first - month_first) > 0 ? NAN : fmax(day_first, month_first);
}

double gw_read_date(const char *text, gw_date_order order) {
    date_reader reader = {.at = text, .time = NAN};
    do {
        if (!take_date_part(&reader)) return NAN;
        reader.at += strspn(reader.at, " ,-/.");
    } while (*reader.at);
    return GW_DAY_SECONDS * days_of_date(&reader, order) + fmax(reader.time, 0);
}

gw_cycle gw_cycle_at(size_t i) {
    static const gw_cycle cycles[GW_CYCLE_COUNT] = {{"year", GW_DAY_SECONDS, 365.2425, 2},
                                                    {"week", GW_DAY_SECONDS, 7, 3},
                                                    {"day", 1, GW_DAY_SECONDS, 4}};
    return cycles[i];
}

double gw_cycle_phase(gw_cycle cycle, double seconds) {
    const double turns = floor(seconds / cycle.step) / cycle.period;
    return turns - floor(turns);
}
