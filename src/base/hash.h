/* The one hash table. It holds numbers under hashes; its user keeps the keys, and compares them. */
#ifndef GW_BASE_HASH_H
#define GW_BASE_HASH_H

#include "base/memory.h"

#define GW_NONE UINT32_MAX

/* The zero value is empty. */
typedef struct {
    struct gw_bucket {
        uint32_t hash, id; /* GW_NONE in an empty bucket */
    } * buckets;
    size_t count, capacity;
} gw_hash_table;

/* A search, which starts from {table, hash}. */
typedef struct {
    const gw_hash_table *table;
    uint32_t hash;
    size_t steps;
} gw_hash_search;

/* The next id that was added under the hash, or GW_NONE. */
static inline uint32_t gw_hash_next(gw_hash_search *search) {
    const gw_hash_table *table = search->table;
    if (!table->capacity) return GW_NONE;
    for (;;) {
        const struct gw_bucket bucket =
            table->buckets[(search->hash + search->steps++) & (table->capacity - 1)];
        if (bucket.id == GW_NONE || bucket.hash == search->hash) return bucket.id;
    }
}

bool gw_hash_grow(gw_hash_table *table, const gw_allocator *allocator);

/* Makes room for one more id. False when out of memory. */
static inline bool gw_hash_reserve(gw_hash_table *table, const gw_allocator *allocator) {
    return 2 * table->count < table->capacity || gw_hash_grow(table, allocator);
}

/* There must be room. */
static inline void gw_hash_add(gw_hash_table *table, uint32_t hash, size_t id) {
    size_t at = hash & (table->capacity - 1);
    while (table->buckets[at].id != GW_NONE) at = (at + 1) & (table->capacity - 1);
    table->buckets[at] = (struct gw_bucket){hash, (uint32_t)id};
    table->count++;
}

/* The id must be there. This leaves room for one more. */
void gw_hash_remove(gw_hash_table *table, uint32_t hash, size_t id);

/* Empties the table, and keeps its room. */
void gw_hash_clear(gw_hash_table *table);
void gw_hash_free(gw_hash_table *table, const gw_allocator *allocator);

uint32_t gw_hash_string(const char *string, uint64_t seed);

/* An array of GW_NONE, or NULL. */
uint32_t *gw_allocate_indices(const gw_allocator *allocator, size_t count);

#endif
