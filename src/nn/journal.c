#include "nn/journal.h"

#include <string.h>

#include "base/memory.h"

enum { JOURNAL_FEWEST_ELEMENTS = 4096, JOURNAL_FEWEST_CALLS = 4 };

bool gw_journal_allocate(gw_journal *journal, const gw_feed *feed, size_t state_size) {
    const size_t elements = 2 * state_size + JOURNAL_FEWEST_ELEMENTS;
    journal->memory = gw_allocate(&feed->allocator, elements, sizeof(double));
    journal->capacity = elements * sizeof(double);
    return journal->memory != NULL;
}

bool gw_journal_add(gw_journal *journal, const gw_feed *feed, const gw_rows *rows) {
    const bool floats = !rows->doubles[0];
    const size_t element = floats ? sizeof(float) : sizeof(double);
    size_t row_bytes = 0;
    for (size_t i = 0; i < feed->n_data; i++) row_bytes += feed->lanes[i].width * element;
    const size_t most_rows = journal->capacity / gw_larger(row_bytes, 1);
    if (journal->calls == 0) journal->rows.count = 0;
    if (journal->calls == GW_JOURNAL_CALLS || rows->count > most_rows / JOURNAL_FEWEST_CALLS ||
        rows->count > most_rows - journal->rows.count ||
        (journal->calls > 0 && floats != !journal->rows.doubles[0]))
        return false;

    char *array = journal->memory;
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
    journal->counts[journal->calls++] = rows->count;
    return true;
}
