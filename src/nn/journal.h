/* Copies of the rows of recent calls, so that their steps can be taken again. For a short call,
 * that costs far less than a copy of the weights. */
#ifndef GW_NN_JOURNAL_H
#define GW_NN_JOURNAL_H

#include "nn/feed.h"

enum { GW_JOURNAL_CALLS = 1024 };

typedef struct {
    char *memory;
    size_t capacity; /* in bytes */
    gw_rows rows;    /* of every call, in order */
    size_t calls, counts[GW_JOURNAL_CALLS];
    gw_random random; /* before the first call */
} gw_journal;

/* Room for rows of about twice the size of the state. False when out of memory. */
bool gw_journal_allocate(gw_journal *journal, const gw_feed *feed, size_t state_size);

/* Adds the rows of a call, unless they are many, do not fit, or are not all finite. */
bool gw_journal_add(gw_journal *journal, const gw_feed *feed, const gw_rows *rows);

#endif
