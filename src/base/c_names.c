#include "base/c_names.h"

#include <string.h>

#include "base/failure.h"
#include "base/number.h"
#include "system/system.h"

static bool is_c_prefix(const char *name, size_t size) {
    return strspn(name, GW_C_LETTERS) && !name[strspn(name, GW_C_NAME_CHARACTERS)] &&
           strlen(name) < size;
}

gw_status gw_c_prefix(const char *name, const char *path, char *prefix, size_t size,
                      gw_failure *failure) {
    if (name && !is_c_prefix(name, size))
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "\"%s\" is no name for C: use a letter, then up to %zu letters, "
                              "digits and underscores",
                              name, size - 2);
    const char *stem = name ? name : gw_file_name(path);
    gw_format(prefix, size, "%.*s", (int)strcspn(stem, "."), stem);
    for (char *c = prefix; *c; c++)
        if (!strchr(GW_C_NAME_CHARACTERS, *c)) *c = '_';
    if (!is_c_prefix(prefix, size)) gw_format(prefix, size, "model");
    return GW_OK;
}
