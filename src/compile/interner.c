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

uint32_t gw_intern(gw_interner *interner, const uint32_t *key) {
    const size_t words = interner->words;
    if (2 * interner->count >= interner->n_buckets && !double_buckets(interner)) return GW_NONE;
    uint64_t mixed = 0;
    for (size_t i = 0; i < words; i++)
        mixed = ((mixed << 23 | mixed >> 41) ^ key[i]) * 0x9E3779B97F4A7C15U;
    const uint32_t hash = (uint32_t)(mixed >> 32);
    size_t at = hash & (interner->n_buckets - 1);
    for (; interner->buckets[at].id; at = (at + 1) & (interner->n_buckets - 1)) {
        const struct gw_bucket bucket = interner->buckets[at];
        if (bucket.hash == hash &&
            memcmp(gw_interned(interner, bucket.id - 1), key, words * sizeof *key) == 0)
            return bucket.id - 1;
    }
    if (!GW_RESERVE(interner->allocator, interner->entries, interner->capacity,
                    (interner->count + 1) * (words + 1)))
        return GW_NONE;
    uint32_t *entry = gw_interned(interner, interner->count);
    for (size_t i = 0; i < words; i++) entry[i] = key[i];
    entry[words] = GW_NONE;
    interner->buckets[at] = (struct gw_bucket){hash, (uint32_t)++interner->count};
    return (uint32_t)interner->count - 1;
}

void gw_interner_free(gw_interner *interner) {
    gw_release(interner->allocator, interner->entries);
    gw_release(interner->allocator, interner->buckets);
    *interner = (gw_interner){.allocator = interner->allocator, .words = interner->words};
}
