/* The names in exported C, and of its files. */
#ifndef GW_BASE_C_NAMES_H
#define GW_BASE_C_NAMES_H

#include <gradweave/base.h>

#define GW_C_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define GW_C_NAME_CHARACTERS GW_C_LETTERS "0123456789_"

/* Copies the name to `prefix`, which holds `size` bytes. A NULL name is made from the path. */
gw_status gw_c_prefix(const char *name, const char *path, char *prefix, size_t size,
                      gw_failure *failure);

#endif
