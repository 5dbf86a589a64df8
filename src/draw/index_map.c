#include "draw/index_map.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"

static gw_index_slot *find_index_slot(gw_index_slot *slots, size_t capacity, uint64_t key) {
    size_t at = (size_t)gw_scramble(key) & (capacity - 1);
    while (slots[at].index != GW_NOWHERE && slots[at].key != key) at = (at + 1) & (capacity - 1);
    return &slots[at];
}

static bool grow_index_map(gw_index_map *map) {
    const size_t capacity = map->capacity ? 2 * map->capacity : 64;
    gw_index_slot *slots = gw_allocate(map->allocator, capacity, sizeof *slots);
    if (!slots) return false;
    memset(slots, 0xFF, capacity * sizeof *slots);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].index != GW_NOWHERE)
            *find_index_slot(slots, capacity, map->slots[i].key) = map->slots[i];
    gw_release(map->allocator, map->slots);
    map->slots = slots;
    map->capacity = capacity;
    return true;
}

uint32_t *gw_index_map_at(gw_index_map *map, uint64_t key) {
    if (2 * map->count >= map->capacity && !grow_index_map(map)) return NULL;
    gw_index_slot *slot = find_index_slot(map->slots, map->capacity, key);
    map->count += slot->index == GW_NOWHERE;
    slot->key = key;
    return &slot->index;
}

void gw_index_map_free(gw_index_map *map) { gw_release(map->allocator, map->slots); }

uint32_t *gw_allocate_indices(const gw_allocator *allocator, size_t count) {
    uint32_t *indices = gw_allocate(allocator, count, sizeof *indices);
    return indices ? memset(indices, 0xFF, count * sizeof *indices) : NULL;
}
