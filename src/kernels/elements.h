/* Arrays whose element type is known only at run time. */
#ifndef GW_KERNELS_ELEMENTS_H
#define GW_KERNELS_ELEMENTS_H

#include <gradweave/base.h>

/* Room for one element of either type. */
typedef union {
    double as_double;
    float as_float;
} gw_one_element;

static inline size_t gw_type_width(gw_type type) {
    return type == GW_FLOAT ? sizeof(float) : sizeof(double);
}

static inline double gw_rounded(gw_type type, double value) {
    return type == GW_FLOAT ? (float)value : value;
}

static inline double gw_element(gw_type type, const void *array, size_t i) {
    return type == GW_FLOAT ? ((const float *)array)[i] : ((const double *)array)[i];
}

static inline void gw_set_element(gw_type type, void *array, size_t i, double value) {
    if (type == GW_FLOAT)
        ((float *)array)[i] = (float)value;
    else
        ((double *)array)[i] = value;
}

void gw_convert(gw_type to_type, void *to, gw_type from_type, const void *from, size_t n);

#endif
