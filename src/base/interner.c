#include "base/interner.h"

#include <string.h>

static bool holds_key(const gw_interner *interner, uint32_t id, const uint32_t *key) {
    const uint32_t *entry = gw_interned(interner, id);
    for (size_t i = 0; i < interner->words; i++)
        if (entry[i] != key[i]) return false;
    return true;
}

static inline uint32_t add_key(gw_interner *interner, const uint32_t *key) {
    const size_t words = interner->words;
    if (!GW_RESERVE(interner->allocator, interner->entries, interner->capacity,
                    (interner->count + 1) * (words + 1)))
        return GW_NONE;
    uint32_t *entry = gw_interned(interner, interner->count);
    for (size_t i = 0; i < words; i++) entry[i] = key[i];
    entry[words] = GW_NONE;
    return (uint32_t)interner->count++;
}

uint32_t gw_intern(gw_interner *interner, const uint32_t *key) {
    if (!gw_hash_reserve(&interner->hashed, interner->allocator)) return GW_NONE;
    uint64_t mixed = 0;
    for (size_t i = 0; i < interner->words; i++)
        mixed = ((mixed << 23 | mixed >> 41) ^ key[i]) * 0x9E3779B97F4A7C15U;
    gw_hash_search search = {.table = &interner->hashed, .hash = (uint32_t)(mixed >> 32)};
    uint32_t id;
    while ((id = gw_hash_next(&search)) != GW_NONE)
        if (holds_key(interner, id, key)) return id;
    id = add_key(interner, key);
    if (id != GW_NONE) gw_hash_add(&interner->hashed, search.hash, id);
    return id;
}

uint32_t gw_intern_near(gw_interner *interner, const uint32_t *key, size_t anchor) {
    if (!GW_RESERVE(interner->allocator, interner->near, interner->anchor_capacity, anchor + 1))
        return GW_NONE;
    for (; interner->n_anchors <= anchor; interner->n_anchors++)
        memset(interner->near[interner->n_anchors], 0xFF, sizeof *interner->near);
    for (size_t i = 0; i < GW_LENGTH(*interner->near); i++) {
        uint32_t *place = &interner->near[anchor][i];
        if (*place == GW_NONE) return *place = add_key(interner, key);
        if (holds_key(interner, *place, key)) return *place;
    }
    return gw_intern(interner, key);
}

void gw_interner_free(gw_interner *interner) {
    gw_release(interner->allocator, interner->entries);
    gw_release(interner->allocator, interner->near);
    gw_hash_free(&interner->hashed, interner->allocator);
    *interner = (gw_interner){.allocator = interner->allocator, .words = interner->words};
}
