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
