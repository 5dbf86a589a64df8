/* A set of labels, numbered in order of arrival. Labels that fold alike are one, and so are
 * spellings of one number, such as 1, +1 and 1.0. */
#ifndef GW_BASE_LABELS_H
#define GW_BASE_LABELS_H

#include "base/fold.h"
#include "base/hash.h"
#include "base/text.h"

#define GW_NO_LABEL SIZE_MAX

typedef struct {
    size_t offset, length; /* of its spelling in the pool */
    size_t lead;           /* of that spelling over the others, so that a majority wins */
    double number;         /* NaN for a word */
} gw_label;

/* Start from {.pool.allocator = ..., .folding = ...}. */
typedef struct {
    gw_text pool;
    gw_label *items;
    size_t count, capacity;
    gw_hash_table index;
    gw_folding folding;
    bool respelled; /* some label came in two spellings */
} gw_labels;

/* The label's number; GW_NO_LABEL when out of memory. */
size_t gw_labels_add(gw_labels *labels, const char *text, size_t length);

/* GW_NO_LABEL when there is none. */
size_t gw_labels_find(const gw_labels *labels, const char *text, size_t length);
size_t gw_labels_find_number(const gw_labels *labels, double number);

/* A label that differs from the text only in case or spaces, or NULL. It looks at every label. */
const char *gw_labels_lookalike(const gw_labels *labels, const char *text);

/* It lasts until the next addition. */
static inline const char *gw_labels_text(const gw_labels *labels, size_t label) {
    return labels->pool.bytes + labels->items[label].offset;
}

/* Numbers them anew: numbers by value, then words by their bytes. */
void gw_labels_sort(gw_labels *labels);

/* Changes how labels are compared, and keeps them all. False if two of them are now alike. */
bool gw_labels_refold(gw_labels *labels, gw_folding folding);

/* Leaves an empty set that can be used again. */
void gw_labels_free(gw_labels *labels);

#endif
