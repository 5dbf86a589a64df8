#include "nn/journal.h"

#include <string.h>

#include "base/memory.h"

enum { JOURNAL_FEWEST_BYTES = 32768, JOURNAL_BYTES_A_CALL = 64, JOURNAL_FEWEST_CALLS = 4 };

bool gw_journal_allocate(gw_journal *journal, const gw_feed *feed, size_t state_bytes) {
    journal->capacity = state_bytes + JOURNAL_FEWEST_BYTES;
    journal->most_calls = journal->capacity / JOURNAL_BYTES_A_CALL;
    journal->entries = gw_allocate(
        &feed->allocator, journal->most_calls * sizeof *journal->entries + journal->capacity, 1);
    return journal->entries != NULL;
}

bool gw_journal_add(gw_journal *journal, const gw_feed *feed, const gw_rows *rows, double rate) {
    const bool floats = !rows->doubles[0];
    const size_t element = floats ? sizeof(float) : sizeof(double);
    size_t row_bytes = 0;
    for (size_t i = 0; i < feed->n_data; i++) row_bytes += feed->lanes[i].width * element;
    const size_t most_rows = journal->capacity / gw_larger(row_bytes, 1);
    if (journal->calls == 0) journal->rows.count = 0;
    if (journal->calls == journal->most_calls || rows->count > most_rows / JOURNAL_FEWEST_CALLS ||
        rows->count > most_rows - journal->rows.count ||
        (journal->calls > 0 && floats != !journal->rows.doubles[0]))
        return false;

    char *array = (char *)(journal->entries + journal->most_calls);
    for (size_t i = 0; i < feed->n_data; i++) {
        const size_t bytes = feed->lanes[i].width * element;
        const void *from = floats ? (const void *)rows->floats[i] : rows->doubles[i];
        if (!gw_are_finite(from, rows->count * feed->lanes[i].width, floats)) return false;
        memcpy(array + journal->rows.count * bytes, from, rows->count * bytes);
        journal->rows.floats[i] = floats ? (void *)array : NULL;
        journal->rows.doubles[i] = floats ? NULL : (void *)array;
        array += most_rows * bytes;
    }
    journal->rows.count += rows->count;
    journal->entries[journal->calls++] = (gw_journal_entry){rows->count, rate};
    return true;
}
