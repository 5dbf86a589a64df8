/* Copies of the rows of recent calls, so that their steps can be taken again. For a short call,
 * that costs far less than a copy of the weights. */
#ifndef GW_NN_JOURNAL_H
#define GW_NN_JOURNAL_H

#include "nn/feed.h"

typedef struct {
    size_t rows;
    double rate;
} gw_journal_entry;

typedef struct {
    gw_journal_entry *entries; /* one for each call; the rows follow them in the same block */
    size_t calls, most_calls;
    size_t capacity; /* for rows, in bytes */
    gw_rows rows;    /* of every call, in order */
} gw_journal;

/* The room grows with the state, so that the share of each call in the next copy of the state does
 * not. False when out of memory. */
bool gw_journal_allocate(gw_journal *journal, const gw_feed *feed, size_t state_bytes);

/* Adds the rows of a call, unless they are many, do not fit, or are not all finite. */
bool gw_journal_add(gw_journal *journal, const gw_feed *feed, const gw_rows *rows, double rate);

#endif
