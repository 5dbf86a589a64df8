#include "compile/targets.h"

#include <string.h>

#include "kernels/elements.h"
#include "kernels/primitives.h"

enum { SCANNED_TOGETHER = 32 };

/* Skips runs whose numbers all lie from +0 to `most`. Those are ordered as their bits are, so a
 * number is outside if it or its distance below `most` has the top bit. This loop vectorizes. */
#define SKIP_GOOD_TARGETS(real, bits)                                                              \
    for (bits limit, x, outside = 0; i + SCANNED_TOGETHER <= count; i += SCANNED_TOGETHER) {       \
        memcpy(&limit, &(real){(real)most}, sizeof limit);                                         \
        for (size_t j = 0; j < SCANNED_TOGETHER; j++) {                                            \
            memcpy(&x, (const real *)targets + i + j, sizeof x);                                   \
            outside |= x | (limit - x);                                                            \
        }                                                                                          \
        if (outside >> (8 * sizeof x - 1)) break;                                                  \
    }

size_t gw_first_bad_target(gw_op loss, gw_type type, const void *targets, size_t count) {
    const double most = loss == GW_OP_BCE_LOGITS ? 1 : INFINITY;
    size_t i = 0;
    if (type == GW_FLOAT) {
        SKIP_GOOD_TARGETS(float, uint32_t)
    } else {
        SKIP_GOOD_TARGETS(double, uint64_t)
    }
    for (; i < count; i++) {
        const double target = gw_element(type, targets, i);
        if (isless(target, 0) || isgreater(target, most)) break;
    }
    return i;
}

const char *gw_target_rule(gw_op loss) {
    return loss == GW_OP_BCE_LOGITS ? "the targets of bce_logits must lie from 0 to 1"
                                    : "the targets of cross_entropy must not be negative";
}
