#include "compile/interner.h"

#include <string.h>

static bool double_buckets(gw_interner *interner) {
    const size_t count = gw_larger(64, 2 * interner->n_buckets);
    struct gw_bucket *buckets = gw_allocate_zeros(interner->allocator, count, sizeof *buckets);
    if (!buckets) return false;
    for (size_t i = 0; i < interner->n_buckets; i++) {
        if (!interner->buckets[i].id) continue;
        size_t at = interner->buckets[i].hash & (count - 1);
        while (buckets[at].id) at = (at + 1) & (count - 1);
        buckets[at] = interner->buckets[i];
    }
    gw_release(interner->allocator, interner->buckets);
    interner->buckets = buckets;
    interner->n_buckets = count;
    return true;
}

static bool holds_key(const gw_interner *interner, uint32_t id, const uint32_t *key) {
    const uint32_t *entry = gw_interned(interner, id);
    for (size_t i = 0; i < interner->words; i++)
        if (entry[i] != key[i]) return false;
    return true;
}

/* `place` gets the new id plus one. */
static uint32_t add_key(gw_interner *interner, const uint32_t *key, uint32_t *place) {
    const size_t words = interner->words;
    if (!GW_RESERVE(interner->allocator, interner->entries, interner->capacity,
                    (interner->count + 1) * (words + 1)))
        return GW_NONE;
    uint32_t *entry = gw_interned(interner, interner->count);
    for (size_t i = 0; i < words; i++) entry[i] = key[i];
    entry[words] = GW_NONE;
    *place = (uint32_t)++interner->count;
    return *place - 1;
}

uint32_t gw_intern(gw_interner *interner, const uint32_t *key) {
    if (2 * interner->n_hashed >= interner->n_buckets && !double_buckets(interner)) return GW_NONE;
    uint64_t mixed = 0;
    for (size_t i = 0; i < interner->words; i++)
        mixed = ((mixed << 23 | mixed >> 41) ^ key[i]) * 0x9E3779B97F4A7C15U;
    const uint32_t hash = (uint32_t)(mixed >> 32);
    size_t at = hash & (interner->n_buckets - 1);
    for (; interner->buckets[at].id; at = (at + 1) & (interner->n_buckets - 1)) {
        const struct gw_bucket bucket = interner->buckets[at];
        if (bucket.hash == hash && holds_key(interner, bucket.id - 1, key)) return bucket.id - 1;
    }
    interner->n_hashed++;
    interner->buckets[at].hash = hash;
    return add_key(interner, key, &interner->buckets[at].id);
}

uint32_t gw_intern_near(gw_interner *interner, const uint32_t *key, size_t anchor) {
    if (!GW_RESERVE(interner->allocator, interner->near, interner->anchor_capacity, anchor + 1))
        return GW_NONE;
    for (; interner->n_anchors <= anchor; interner->n_anchors++)
        memset(interner->near[interner->n_anchors], 0, sizeof *interner->near);
    for (size_t i = 0; i < GW_LENGTH(*interner->near); i++) {
        uint32_t *place = &interner->near[anchor][i];
        if (!*place) return add_key(interner, key, place);
        if (holds_key(interner, *place - 1, key)) return *place - 1;
    }
    return gw_intern(interner, key);
}

void gw_interner_free(gw_interner *interner) {
    gw_release(interner->allocator, interner->entries);
    gw_release(interner->allocator, interner->near);
    gw_release(interner->allocator, interner->buckets);
    *interner = (gw_interner){.allocator = interner->allocator, .words = interner->words};
}
