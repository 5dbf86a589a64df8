#include "base/hash.h"

#include <string.h>

#include "base/random.h"

void gw_hash_clear(gw_hash_table *table) {
    if (table->buckets) memset(table->buckets, 0xFF, table->capacity * sizeof *table->buckets);
    table->count = 0;
}

bool gw_hash_grow(gw_hash_table *table, const gw_allocator *allocator) {
    if (table->count > GW_NONE / 2) return false;
    gw_hash_table grown = {.capacity = gw_larger(32, 2 * table->capacity)};
    grown.buckets = gw_allocate(allocator, grown.capacity, sizeof *grown.buckets);
    if (!grown.buckets) return false;
    gw_hash_clear(&grown);
    for (size_t i = 0; i < table->capacity; i++) {
        const struct gw_bucket bucket = table->buckets[i];
        if (bucket.id != GW_NONE) gw_hash_add(&grown, bucket.hash, bucket.id);
    }
    gw_release(allocator, table->buckets);
    *table = grown;
    return true;
}

/* A search ends at a gap, so later ids that would lie beyond it move back. */
void gw_hash_remove(gw_hash_table *table, uint32_t hash, size_t id) {
    struct gw_bucket *buckets = table->buckets;
    const size_t mask = table->capacity - 1;
    size_t gap = hash & mask;
    while (buckets[gap].id != id) gap = (gap + 1) & mask;
    for (size_t at = (gap + 1) & mask; buckets[at].id != GW_NONE; at = (at + 1) & mask) {
        if (((at - buckets[at].hash) & mask) < ((at - gap) & mask)) continue;
        buckets[gap] = buckets[at];
        gap = at;
    }
    buckets[gap].id = GW_NONE;
    table->count--;
}

void gw_hash_free(gw_hash_table *table, const gw_allocator *allocator) {
    gw_release(allocator, table->buckets);
    *table = (gw_hash_table){0};
}

uint32_t gw_hash_string(const char *string, uint64_t seed) {
    uint64_t hash = gw_scramble(seed);
    for (; *string; string++) hash = gw_scramble(hash + (unsigned char)*string);
    return (uint32_t)hash;
}

uint32_t *gw_allocate_indices(const gw_allocator *allocator, size_t count) {
    uint32_t *indices = gw_allocate(allocator, count, sizeof *indices);
    return indices ? memset(indices, 0xFF, count * sizeof *indices) : NULL;
}
