/* A hash table from 64-bit keys to indices. */
#ifndef GW_DRAW_INDEX_MAP_H
#define GW_DRAW_INDEX_MAP_H

#include <gradweave/base.h>

#define GW_NOWHERE UINT32_MAX

typedef struct {
    uint64_t key;
    uint32_t index;
} gw_index_slot;

/* Start from {.allocator = ...}. */
typedef struct {
    const gw_allocator *allocator;
    gw_index_slot *slots;
    size_t count, capacity;
} gw_index_map;

/* The place of the key's index, until the next call; NULL when out of memory. For a new key it
 * holds GW_NOWHERE, which the caller replaces. */
uint32_t *gw_index_map_at(gw_index_map *map, uint64_t key);
void gw_index_map_free(gw_index_map *map);

/* An array of GW_NOWHERE, or NULL. */
uint32_t *gw_allocate_indices(const gw_allocator *allocator, size_t count);

#endif
