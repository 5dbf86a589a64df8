/* Dates and times, from their usual spellings to inputs that follow the calendar. */
#ifndef GW_MODEL_DATES_H
#define GW_MODEL_DATES_H

#include <gradweave/table.h>

enum { GW_DAY_SECONDS = 86400, GW_CYCLE_COUNT = 3 };

/* The trend of a date stops this many standard deviations from the mean, which is about a quarter
 * of the training span past its end. */
#define GW_TREND_LIMIT 2.5

/* Seconds from the start of 1970 to the time as it is written, whatever its zone. NaN unless the
 * text is a date, a time or both. 01/02/2024 has two readings; without an order it is NaN. */
double gw_read_date(const char *text, gw_date_order order);

/* A cycle gives two inputs for each harmonic: the sine and cosine of its phase. */
typedef struct {
    const char *name;
    double step;   /* in seconds; the time is rounded down to it */
    double period; /* in steps */
    size_t harmonics;
} gw_cycle;

gw_cycle gw_cycle_at(size_t i);
double gw_cycle_phase(gw_cycle cycle, double seconds); /* in turns, from 0 to 1 */

#endif
