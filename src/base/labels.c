#include "base/labels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fold.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"

typedef struct {
    const char *text;
    size_t length;
    double number;
    uint64_t hash;
} label_key;

static label_key key_of_number(double number) {
    label_key key = {.text = "", .number = number + 0.0}; /* −0 is 0 */
    memcpy(&key.hash, &key.number, sizeof key.hash);
    key.hash = gw_scramble(key.hash);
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

static label_key key_of_text(const char *text, size_t length) {
    const double number = number_in_label(text, length);
    const uint64_t hash = isnan(number) ? gw_fold_hash(text, length) : key_of_number(number).hash;
    return (label_key){text, length, number, hash};
}

static bool is_spelled(const gw_labels *labels, size_t label, const label_key *key) {
    return labels->items[label].length == key->length &&
           !memcmp(gw_labels_text(labels, label), key->text, key->length);
}

static size_t find_label(const gw_labels *labels, const label_key *key) {
    if (!labels->slot_count) return GW_NO_LABEL;
    const size_t mask = labels->slot_count - 1;
    for (size_t slot = key->hash & mask; labels->slots[slot]; slot = (slot + 1) & mask) {
        const size_t label = labels->slots[slot] - 1;
        const gw_label *item = &labels->items[label];
        if (item->hash != key->hash) continue;
        if (item->number == key->number || is_spelled(labels, label, key) ||
            gw_fold_equal(gw_labels_text(labels, label), item->length, key->text, key->length))
            return label;
    }
    return GW_NO_LABEL;
}

static void place_label(gw_labels *labels, size_t label) {
    const size_t mask = labels->slot_count - 1;
    size_t slot = labels->items[label].hash & mask;
    while (labels->slots[slot]) slot = (slot + 1) & mask;
    labels->slots[slot] = label + 1;
}

static void place_all_labels(gw_labels *labels) {
    memset(labels->slots, 0, labels->slot_count * sizeof *labels->slots);
    for (size_t label = 0; label < labels->count; label++) place_label(labels, label);
}

static bool make_room_for_label(gw_labels *labels) {
    const gw_allocator *allocator = labels->pool.allocator;
    if (!GW_RESERVE(allocator, labels->items, labels->capacity, labels->count + 1)) return false;
    if (2 * labels->count < labels->slot_count) return true;
    const size_t slot_count = gw_larger(8, 2 * labels->slot_count);
    size_t *slots = gw_reallocate(allocator, labels->slots, slot_count, sizeof *slots);
    if (!slots) return false;
    labels->slots = slots;
    labels->slot_count = slot_count;
    place_all_labels(labels);
    return true;
}

static bool spell_label(gw_labels *labels, size_t label, const label_key *key) {
    const size_t offset = labels->pool.length;
    gw_text_append(&labels->pool, key->text, key->length);
    gw_text_append(&labels->pool, "", 1);
    if (labels->pool.failed) return false;
    labels->items[label] = (gw_label){offset, key->length, 1, key->hash, key->number};
    return true;
}

size_t gw_labels_add(gw_labels *labels, const char *text, size_t length) {
    const label_key key = key_of_text(text, length);
    const size_t label = find_label(labels, &key);
    if (label == GW_NO_LABEL) {
        if (!make_room_for_label(labels) || !spell_label(labels, labels->count, &key))
            return GW_NO_LABEL;
        place_label(labels, labels->count);
        return labels->count++;
    }
    if (is_spelled(labels, label, &key)) {
        labels->items[label].lead++;
        return label;
    }
    labels->respelled = true;
    if (labels->items[label].lead == 0)
        return spell_label(labels, label, &key) ? label : GW_NO_LABEL;
    labels->items[label].lead--;
    return label;
}

size_t gw_labels_find(const gw_labels *labels, const char *text, size_t length) {
    const label_key key = key_of_text(text, length);
    return find_label(labels, &key);
}

size_t gw_labels_find_number(const gw_labels *labels, double number) {
    const label_key key = key_of_number(number);
    return find_label(labels, &key);
}

static int compare_labels(const void *first, const void *second, void *pool) {
    const gw_label *a = first, *b = second;
    const bool a_is_word = isnan(a->number), b_is_word = isnan(b->number);
    if (a_is_word != b_is_word) return a_is_word - b_is_word;
    if (!a_is_word) return (a->number > b->number) - (a->number < b->number);
    return strcmp((const char *)pool + a->offset, (const char *)pool + b->offset);
}

void gw_labels_sort(gw_labels *labels) {
    if (!labels->count) return;
    qsort_r(labels->items, labels->count, sizeof *labels->items, compare_labels,
            labels->pool.bytes);
    place_all_labels(labels);
}

void gw_labels_free(gw_labels *labels) {
    const gw_allocator *allocator = labels->pool.allocator;
    gw_release(allocator, labels->items);
    gw_release(allocator, labels->slots);
    gw_text_free(&labels->pool);
    *labels = (gw_labels){.pool.allocator = allocator};
}
