/* Rows of op_list.h. */
#ifndef GRADWEAVE_SCAN_OPS_H
#define GRADWEAVE_SCAN_OPS_H

/* clang-format off */
#define GW_SCAN_OPS(X)                      \
    X(SCAN,      scan,      ROUTINE, MIXES) \
    X(SCAN_LAST, scan_last, ROUTINE, MIXES) \
    X(SCAN_EACH, scan_each, ROUTINE, MIXES)
/* clang-format on */

#endif
