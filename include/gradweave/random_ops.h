/* Rows of op_list.h. */
#ifndef GRADWEAVE_RANDOM_OPS_H
#define GRADWEAVE_RANDOM_OPS_H

/* clang-format off */
#define GW_RANDOM_OPS(X)                                                  \
    X(RANDOM_UNIFORM,        random_uniform,        ROUTINE,  BLOCKS)     \
    X(CLASS_LOSS,            class_loss,            BODY,     MIXES)      \
    X(ATTENTION,             attention,             ROUTINE,  MIXES)      \
    X(ATTENTION_GRADIENTS,   attention_gradients,   ROUTINE,  BLOCKS)     \
    X(FUSED,                 fused,                 BODY,     MOVES)
/* clang-format on */

#endif
