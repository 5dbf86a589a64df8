#include "base/labels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/random.h"

typedef struct {
    const char *text;
    size_t length;
    double number;
    uint32_t hash;
} label_key;

static label_key key_of_number(double number) {
    label_key key = {.text = "", .number = number + 0.0}; /* −0 is 0 */
    uint64_t bits;
    memcpy(&bits, &key.number, sizeof bits);
    key.hash = (uint32_t)gw_scramble(bits);
    return key;
}

static double number_in_label(const char *text, size_t length) {
    char copy[sizeof(gw_digits)];
    if (length == 0 || length >= sizeof copy || (unsigned char)text[0] > '9') return NAN;
    memcpy(copy, text, length);
    copy[length] = '\0';
    if (strspn(copy, "0123456789+-.eE") != length) return NAN;
    char *end;
    const double number = gw_read_number(copy, &end);
    return *end || isinf(number) ? NAN : number;
}

static inline label_key key_of_text(const gw_labels *labels, const char *text, size_t length) {
    const double number = number_in_label(text, length);
    const uint32_t hash = isnan(number) ? (uint32_t)gw_folded_hash(labels->folding, text, length)
                                        : key_of_number(number).hash;
    return (label_key){text, length, number, hash};
}

static bool is_spelled(const gw_labels *labels, size_t label, const label_key *key) {
    return labels->items[label].length == key->length &&
           !memcmp(gw_labels_text(labels, label), key->text, key->length);
}

/* 2 for 007, and none for 0 or 0.5. */
static size_t padding_zeros(const char *text, size_t length) {
    size_t zeros = 0;
    while (zeros + 1 < length && text[zeros] == '0' && text[zeros + 1] >= '0' &&
           text[zeros + 1] <= '9')
        zeros++;
    return zeros;
}

static bool is_padded_alike(const gw_labels *labels, size_t label, const label_key *key) {
    return padding_zeros(gw_labels_text(labels, label), labels->items[label].length) ==
           padding_zeros(key->text, key->length);
}

static bool is_that_number(const gw_labels *labels, size_t label, const label_key *key) {
    const gw_label *item = &labels->items[label];
    return item->number == key->number &&
           (labels->folding != GW_FOLD_ENCODING || is_padded_alike(labels, label, key)) &&
           (labels->folding == GW_FOLD_ALL ||
            gw_trailing_zeros(gw_labels_text(labels, label), item->length, item->number) ==
                gw_trailing_zeros(key->text, key->length, key->number));
}

static inline size_t find_label(const gw_labels *labels, const label_key *key) {
    gw_hash_search search = {.table = &labels->index, .hash = key->hash};
    for (uint32_t label; (label = gw_hash_next(&search)) != GW_NONE;) {
        const gw_label *item = &labels->items[label];
        if (is_that_number(labels, label, key) || is_spelled(labels, label, key) ||
            gw_folded_equal(labels->folding, gw_labels_text(labels, label), item->length, key->text,
                            key->length))
            return label;
    }
    return GW_NO_LABEL;
}

static bool spell_label(gw_labels *labels, size_t label, size_t uses, const label_key *key) {
    const size_t offset = labels->pool.length;
    gw_text_append(&labels->pool, key->text, key->length);
    gw_text_append(&labels->pool, "", 1);
    if (labels->pool.failed) return false;
    labels->items[label] = (gw_label){{offset}, key->length, uses, 1, key->number};
    return true;
}

size_t gw_labels_add(gw_labels *labels, const char *text, size_t length) {
    const label_key key = key_of_text(labels, text, length);
    const size_t label = find_label(labels, &key);
    if (label == GW_NO_LABEL) {
        const gw_allocator *allocator = labels->pool.allocator;
        if (!GW_RESERVE(allocator, labels->items, labels->capacity, labels->count + 1) ||
            !gw_hash_reserve(&labels->index, allocator) ||
            !spell_label(labels, labels->count, 1, &key))
            return GW_NO_LABEL;
        gw_hash_add(&labels->index, key.hash, labels->count);
        return labels->count++;
    }
    const size_t uses = ++labels->items[label].uses;
    if (is_spelled(labels, label, &key)) {
        labels->items[label].lead++;
        return label;
    }
    labels->respelled = true;
    labels->repadded |= !is_padded_alike(labels, label, &key);
    if (labels->items[label].lead == 0)
        return spell_label(labels, label, uses, &key) ? label : GW_NO_LABEL;
    labels->items[label].lead--;
    return label;
}

size_t gw_labels_find(const gw_labels *labels, const char *text, size_t length) {
    const label_key key = key_of_text(labels, text, length);
    return find_label(labels, &key);
}

size_t gw_labels_find_number(const gw_labels *labels, double number) {
    const label_key key = key_of_number(number);
    return find_label(labels, &key);
}

const char *gw_labels_lookalike(const gw_labels *labels, const char *text) {
    const size_t length = strlen(text);
    const double number = number_in_label(text, length);
    for (size_t label = 0; label < labels->count; label++) {
        const char *other = gw_labels_text(labels, label);
        if (labels->items[label].number == number ||
            gw_folded_equal(GW_FOLD_ALL, other, labels->items[label].length, text, length))
            return other;
    }
    return NULL;
}

static int compare_labels(const void *first, const void *second) {
    const gw_label *a = first, *b = second;
    const bool a_is_word = isnan(a->number), b_is_word = isnan(b->number);
    if (a_is_word != b_is_word) return a_is_word - b_is_word;
    if (!a_is_word && a->number != b->number) return a->number > b->number ? 1 : -1;
    return strcmp(a->while_sorted, b->while_sorted);
}

void gw_labels_sort(gw_labels *labels) {
    if (!labels->count) return;
    gw_label *items = labels->items;
    const char *pool = labels->pool.bytes;
    for (size_t i = 0; i < labels->count; i++) items[i].while_sorted = pool + items[i].offset;
    qsort(items, labels->count, sizeof *items, compare_labels);
    for (size_t i = 0; i < labels->count; i++)
        items[i].offset = (size_t)(items[i].while_sorted - pool);
    gw_labels_refold(labels, labels->folding);
}

void gw_labels_drop_rare(gw_labels *labels, size_t least) {
    size_t kept = 0;
    for (size_t i = 0; i < labels->count; i++)
        if (labels->items[i].uses >= least) labels->items[kept++] = labels->items[i];
    if (labels->count) gw_hash_clear(&labels->index);
    labels->count = kept;
    gw_labels_refold(labels, labels->folding);
}

bool gw_labels_refold(gw_labels *labels, gw_folding folding) {
    bool are_distinct = true;
    labels->folding = folding;
    if (labels->count) gw_hash_clear(&labels->index);
    for (size_t label = 0; label < labels->count; label++) {
        const label_key key =
            key_of_text(labels, gw_labels_text(labels, label), labels->items[label].length);
        are_distinct = are_distinct && find_label(labels, &key) == GW_NO_LABEL;
        gw_hash_add(&labels->index, key.hash, label);
    }
    return are_distinct;
}

void gw_labels_free(gw_labels *labels) {
    const gw_allocator *allocator = labels->pool.allocator;
    gw_release(allocator, labels->items);
    gw_hash_free(&labels->index, allocator);
    gw_text_free(&labels->pool);
    *labels = (gw_labels){.pool.allocator = allocator, .folding = labels->folding};
}
