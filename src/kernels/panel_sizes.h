/* The pieces into which a factorization cuts its products, and the scratch memory for one. */
#ifndef GW_KERNELS_PANEL_SIZES_H
#define GW_KERNELS_PANEL_SIZES_H

#include "kernels/sizes.h"

enum {
    GW_PANEL_WIDTH = 8,  /* rows or columns that are eliminated one by one */
    GW_PANEL_ROWS = 192, /* a piece's part of a stays in the second-level cache */
    GW_PANEL_COLS = 256,
    GW_PANEL_TERMS = 128 /* a strip of b stays in the first-level cache */
};

/* A strip of b, and then a piece of a. */
static inline size_t gw_panel_scratch_bytes(size_t n, gw_type type) {
    const size_t terms = gw_round_up(gw_smaller(n, GW_PANEL_TERMS), GW_ALIGNMENT / sizeof(float));
    return terms * (GW_STRIP_BYTES + gw_smaller(n, GW_PANEL_ROWS) * gw_type_width(type));
}

#endif
