/* Names in formulas: how they are spelled, and a table of them. */
#ifndef GW_BASE_NAMES_H
#define GW_BASE_NAMES_H

#include "base/hash.h"
#include "base/text.h"

/* The bytes of the name that `text` begins with, in any script; 0 if it begins with none. */
size_t gw_name_length(const char *text, size_t size);

/* Whether the word is "inf" or "nan", which formulas read as numbers. */
bool gw_is_number_word(const char *word, size_t length);

/* Start from {.keys.allocator = ...}. */
typedef struct {
    gw_text keys;
    struct gw_name_entry {
        size_t key, value; /* the key is where the name begins in `keys` */
    } * entries;
    size_t capacity;
    gw_hash_table index;
} gw_name_table;

/* The name's value; 0 when it has none. */
size_t gw_name_table_get(const gw_name_table *table, const char *name);
/* Copies the name. False when out of memory. */
bool gw_name_table_set(gw_name_table *table, const char *name, size_t value);
void gw_name_table_free(gw_name_table *table);

#endif
