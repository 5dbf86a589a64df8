/* Numbers distinct keys 0, 1, 2 ... in order of first sight. A key is a fixed count of words. */
#ifndef GW_BASE_INTERNER_H
#define GW_BASE_INTERNER_H

#include "base/hash.h"

/* Start from {allocator, words}. Each key has one more word, its note, which starts as GW_NONE. */
typedef struct {
    const gw_allocator *allocator;
    size_t words;
    uint32_t *entries;
    gw_hash_table hashed;
    uint32_t (*near)[4]; /* for each anchor, a few ids */
    size_t count, capacity, n_anchors, anchor_capacity;
} gw_interner;

/* GW_NONE when out of memory. */
uint32_t gw_intern(gw_interner *interner, const uint32_t *key);
/* The same, for a key that always comes with this small number. The first keys of an anchor are
 * kept beside it, so while anchors rise steadily most lookups never leave the cache. */
uint32_t gw_intern_near(gw_interner *interner, const uint32_t *key, size_t anchor);
void gw_interner_free(gw_interner *interner);

static inline uint32_t *gw_interned(const gw_interner *interner, size_t id) {
    return interner->entries + id * (interner->words + 1);
}
static inline uint32_t *gw_note_of(const gw_interner *interner, size_t id) {
    return gw_interned(interner, id) + interner->words;
}

#endif
