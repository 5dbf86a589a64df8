/* A shape for a message: "(3,2)". */
#ifndef GW_BASE_SHAPE_WORDS_H
#define GW_BASE_SHAPE_WORDS_H

#include "base/memory.h"
#include "base/number.h"

typedef struct {
    char text[GW_MAX_RANK * 21 + 8];
} gw_shape_words;

static inline gw_shape_words gw_words_for_shape(gw_shape shape) {
    gw_shape_words words = {"("};
    size_t length = 1;
    for (size_t axis = 0; axis < gw_smaller(shape.rank, GW_MAX_RANK); axis++)
        length += gw_format(words.text + length, sizeof words.text - length, "%s%zu",
                            axis ? "," : "", shape.dims[axis]);
    gw_format(words.text + length, sizeof words.text - length, "%s)",
              shape.rank > GW_MAX_RANK ? ",..." : "");
    return words;
}

#endif
