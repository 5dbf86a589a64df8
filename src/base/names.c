#include "base/names.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/utf8.h"

/* Past ASCII everything is a letter but these: spaces, punctuation, operators and superscripts.
 * The gaps keep µ, the joiners, primes, subscripts, ∂, ∆ and ∇. */
static const uint32_t symbol_ranges[][2] = {
    {0x0080, 0x00B4}, {0x00B6, 0x00BF}, {0x00D7, 0x00D7}, {0x00F7, 0x00F7}, {0x02B0, 0x02FF},
    {0x1D2C, 0x1D61}, {0x2000, 0x200B}, {0x200E, 0x2031}, {0x2035, 0x207F}, {0x2150, 0x2201},
    {0x2203, 0x2205}, {0x2208, 0x2BFF}, {0x3000, 0x3004}, {0x3008, 0x3020}, {0xFEFF, 0xFF20},
    {0xFF3B, 0xFF40}, {0xFF5B, 0xFF65}, {0xFFF0, 0xFFFF},
};

static bool is_name_character(uint32_t c, bool first) {
    if ((c >= '0' && c <= '9') || c == '\'' || (c >= 0x2032 && c <= 0x2034)) return !first;
    if (c < 0x80) return c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    for (size_t i = 0; i < GW_LENGTH(symbol_ranges); i++)
        if (c >= symbol_ranges[i][0] && c <= symbol_ranges[i][1]) return false;
    return true;
}

size_t gw_name_length(const char *text, size_t size) {
    size_t at = 0;
    while (at < size) {
        uint32_t character;
        const size_t length = gw_utf8_decode(text + at, size - at, &character);
        if (length == 0 || !is_name_character(character, at == 0)) break;
        at += length;
    }
    return at;
}

bool gw_is_number_word(const char *word, size_t length) {
    return length == 3 && (memcmp(word, "inf", 3) == 0 || memcmp(word, "nan", 3) == 0);
}

static uint64_t hash_of_name(const char *name) {
    uint64_t hash = 0;
    for (; *name; name++) hash = gw_scramble(hash + (unsigned char)*name);
    return hash;
}

/* The slot that holds the name, or the empty one where it belongs. */
static gw_name_slot *slot_for_name(const gw_name_table *table, const char *name, uint64_t hash) {
    for (size_t i = (size_t)hash;; i++) {
        gw_name_slot *slot = &table->slots[i & (table->capacity - 1)];
        if (!slot->key) return slot;
        if (slot->hash == hash && strcmp(table->keys.bytes + slot->key - 1, name) == 0) return slot;
    }
}

static bool grow_name_table(gw_name_table *table) {
    gw_name_table grown = *table;
    grown.capacity = gw_larger(2 * table->capacity, 32);
    grown.slots = gw_allocate_zeros(table->keys.allocator, grown.capacity, sizeof *grown.slots);
    if (!grown.slots) return false;
    for (size_t i = 0; i < table->capacity; i++) {
        const gw_name_slot slot = table->slots[i];
        if (slot.key) *slot_for_name(&grown, table->keys.bytes + slot.key - 1, slot.hash) = slot;
    }
    gw_release(table->keys.allocator, table->slots);
    *table = grown;
    return true;
}

size_t gw_name_table_get(const gw_name_table *table, const char *name) {
    return table->count ? slot_for_name(table, name, hash_of_name(name))->value : 0;
}

bool gw_name_table_set(gw_name_table *table, const char *name, size_t value) {
    if (2 * table->count >= table->capacity && !grow_name_table(table)) return false;
    const uint64_t hash = hash_of_name(name);
    gw_name_slot *slot = slot_for_name(table, name, hash);
    if (!slot->key) {
        const size_t begin = table->keys.length;
        gw_text_append(&table->keys, name, strlen(name) + 1);
        if (table->keys.failed) return false;
        *slot = (gw_name_slot){.hash = hash, .key = begin + 1};
        table->count++;
    }
    slot->value = value;
    return true;
}

void gw_name_table_free(gw_name_table *table) {
    gw_release(table->keys.allocator, table->slots);
    gw_text_free(&table->keys);
    *table = (gw_name_table){.keys = table->keys};
}
