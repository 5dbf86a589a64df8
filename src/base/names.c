#include "base/names.h"

#include <string.h>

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

static struct gw_name_entry *find_name_entry(const gw_name_table *table, const char *name) {
    gw_hash_search search = {.table = &table->index, .hash = gw_hash_string(name, 0)};
    for (uint32_t id; (id = gw_hash_next(&search)) != GW_NONE;)
        if (strcmp(table->keys.bytes + table->entries[id].key, name) == 0)
            return &table->entries[id];
    return NULL;
}

size_t gw_name_table_get(const gw_name_table *table, const char *name) {
    const struct gw_name_entry *entry = find_name_entry(table, name);
    return entry ? entry->value : 0;
}

bool gw_name_table_set(gw_name_table *table, const char *name, size_t value) {
    struct gw_name_entry *entry = find_name_entry(table, name);
    if (!entry) {
        const size_t id = table->index.count, key = table->keys.length;
        gw_text_append(&table->keys, name, strlen(name) + 1);
        if (table->keys.failed || !gw_hash_reserve(&table->index, table->keys.allocator) ||
            !GW_RESERVE(table->keys.allocator, table->entries, table->capacity, id + 1))
            return false;
        gw_hash_add(&table->index, gw_hash_string(name, 0), id);
        entry = &table->entries[id];
        entry->key = key;
    }
    entry->value = value;
    return true;
}

void gw_name_table_free(gw_name_table *table) {
    gw_release(table->keys.allocator, table->entries);
    gw_hash_free(&table->index, table->keys.allocator);
    gw_text_free(&table->keys);
    *table = (gw_name_table){.keys = table->keys};
}
