/* A set of labels, numbered in order of arrival. Labels that fold alike are one, and so are
 * spellings of one number, such as 1, +1 and 1.0. Only GW_FOLD_ALL joins 1.1 and 1.10, which may be
 * two versions, and only GW_FOLD_ENCODING parts 007 from 7. */
#ifndef GW_BASE_LABELS_H
#define GW_BASE_LABELS_H

#include <math.h>

#include "base/fold.h"
#include "base/hash.h"
#include "base/text.h"

#define GW_NO_LABEL SIZE_MAX

typedef struct {
    union {
        size_t offset; /* of its spelling in the pool */
        const char *while_sorted;
    };
    size_t length;
    size_t uses;   /* how often it was added */
    size_t lead;   /* of that spelling over the others, so that a majority wins */
    double number; /* NaN for a word */
} gw_label;

/* Start from {.pool.allocator = ..., .folding = ...}. */
typedef struct {
    gw_text pool;
    gw_label *items;
    size_t count, capacity;
    gw_hash_table index;
    gw_folding folding;
    bool respelled; /* some label came in two spellings */
    bool repadded;  /* some number came with more or fewer zeros before it, as 007 and 7 */
} gw_labels;

/* The label's number; GW_NO_LABEL when out of memory. */
size_t gw_labels_add(gw_labels *labels, const char *text, size_t length);

/* GW_NO_LABEL when there is none. */
size_t gw_labels_find(const gw_labels *labels, const char *text, size_t length);
size_t gw_labels_find_number(const gw_labels *labels, double number); /* without trailing zeros */

/* The zeros that end the decimals of a number that is not whole: 1 for 1.10. A long number is a
 * measurement and no name, so it has none. */
static inline size_t gw_trailing_zeros(const char *text, size_t length, double number) {
    if (length < 4 || length > 7 || text[length - 1] != '0' || number == floor(number)) return 0;
    size_t end = length, first = length;
    while (first > 0 && text[first - 1] >= '0' && text[first - 1] <= '9') first--;
    if (first < 2 || (text[first - 1] != '.' && text[first - 1] != ',') || text[first - 2] < '0')
        return 0;
    while (text[end - 1] == '0') end--;
    return length - end;
}

/* A label that differs from the text only in case, spaces or zeros, or NULL. It looks at them all.
 */
const char *gw_labels_lookalike(const gw_labels *labels, const char *text);

/* It lasts until the next addition. */
static inline const char *gw_labels_text(const gw_labels *labels, size_t label) {
    return labels->pool.bytes + labels->items[label].offset;
}

/* Numbers them anew: numbers by value, then words by their bytes. */
void gw_labels_sort(gw_labels *labels);

/* Takes out those whose `uses` are below `least`. */
void gw_labels_drop_rare(gw_labels *labels, size_t least);

/* Changes how labels are compared, and keeps them all. False if two of them are now alike. */
bool gw_labels_refold(gw_labels *labels, gw_folding folding);

/* Leaves an empty set that can be used again. */
void gw_labels_free(gw_labels *labels);

#endif
