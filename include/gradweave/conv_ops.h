/* Rows of op_list.h. */
#ifndef GRADWEAVE_CONV_OPS_H
#define GRADWEAVE_CONV_OPS_H

/* clang-format off */

/* They stand together, from CONV to MAX_PICK. Those without a function occur in derivatives. */
#define GW_CONV_OPS(X)                                                    \
    X(CONV,                  conv,                  ROUTINE,  BILINEAR)   \
    X(CONV_TRANSPOSE,        conv_transpose,        ROUTINE,  BILINEAR)   \
    X(CONV_KERNEL,           conv_kernel,           ROUTINE,  BILINEAR)   \
    X(MEAN_POOL,             mean_pool,             ROUTINE,  MOVES)      \
    X(MEAN_UNPOOL,           mean_unpool,           ROUTINE,  MOVES)      \
    X(MAX_POOL,              max_pool,              ROUTINE,  SELECTS)    \
    X(MAX_UNPOOL,            max_unpool,            ROUTINE,  SELECTS)    \
    X(MAX_PICK,              max_pick,              ROUTINE,  SELECTS)

/* clang-format on */

#endif
