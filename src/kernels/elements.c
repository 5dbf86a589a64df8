#include "kernels/elements.h"

#include <string.h>

typedef float four_floats __attribute__((vector_size(16), aligned(4), may_alias));
typedef double four_doubles __attribute__((vector_size(32), aligned(8), may_alias));

void gw_convert(gw_type to_type, void *to, gw_type from_type, const void *from, size_t n) {
    if (to_type == from_type) {
        memcpy(to, from, n * gw_type_width(to_type));
        return;
    }
    for (size_t i = 0; i < n / 4; i++) {
        if (to_type == GW_FLOAT)
            ((four_floats *)to)[i] =
                __builtin_convertvector(((const four_doubles *)from)[i], four_floats);
        else
            ((four_doubles *)to)[i] =
                __builtin_convertvector(((const four_floats *)from)[i], four_doubles);
    }
    for (size_t i = n - n % 4; i < n; i++)
        gw_set_element(to_type, to, i, gw_element(from_type, from, i));
}
