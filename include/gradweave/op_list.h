/* Every op, one row each. A tensor op also has its constructor and its rule, side by side. */
#ifndef GRADWEAVE_OP_LIST_H
#define GRADWEAVE_OP_LIST_H

#include <gradweave/elementwise_ops.h>

/* clang-format off */

/* X(NAME, name, method, trait); src/graph/op_table.h explains the last two. The reductions stand
 * together, from SUM to LOGSUMEXP. */
#define GW_TENSOR_OPS(X)                                                  \
    X(DOT,                   dot,                   PRODUCT,  BILINEAR)   \
    X(OUTER,                 outer,                 PRODUCT,  BILINEAR)   \
    X(MATMUL,                matmul,                PRODUCT,  BILINEAR)   \
    X(SUM,                   sum,                   REDUCE,   MOVES)      \
    X(SUM_AXIS,              sum_axis,              REDUCE,   MOVES)      \
    X(MAX_AXIS,              max_axis,              REDUCE,   SELECTS)    \
    X(MIN_AXIS,              min_axis,              REDUCE,   SELECTS)    \
    X(PROD,                  prod,                  REDUCE,   MIXES)      \
    X(PROD_AXIS,             prod_axis,             REDUCE,   ALONG_AXIS) \
    X(MEAN,                  mean,                  BODY,     MOVES)      \
    X(MEAN_AXIS,             mean_axis,             BODY,     MOVES)      \
    X(NORM,                  norm,                  BODY,     MIXES)      \
    X(VARIANCE,              variance,              BODY,     MIXES)      \
    X(VARIANCE_AXIS,         variance_axis,         BODY,     ALONG_AXIS) \
    X(SAMPLE_VARIANCE,       sample_variance,       BODY,     MIXES)      \
    X(SAMPLE_VARIANCE_AXIS,  sample_variance_axis,  BODY,     ALONG_AXIS) \
    X(STD,                   std,                   BODY,     MIXES)      \
    X(STD_AXIS,              std_axis,              BODY,     ALONG_AXIS) \
    X(SAMPLE_STD,            sample_std,            BODY,     MIXES)      \
    X(SAMPLE_STD_AXIS,       sample_std_axis,       BODY,     ALONG_AXIS) \
    X(ARGMAX,                argmax,                BODY,     BLOCKS)     \
    X(ARGMIN,                argmin,                BODY,     BLOCKS)     \
    X(LOGSUMEXP,             logsumexp,             BODY,     ALONG_AXIS) \
    X(SOFTMAX,               softmax,               BODY,     ALONG_AXIS) \
    X(LOG_SOFTMAX,           log_softmax,           BODY,     ALONG_AXIS) \
    X(CROSS_ENTROPY,         cross_entropy,         BODY,     MIXES)      \
    X(SQUARED_ERROR,         squared_error,         BODY,     MIXES)      \
    X(TRANSPOSE,             transpose,             VIEW,     MOVES)      \
    X(PERMUTE,               permute,               VIEW,     MOVES)      \
    X(RESHAPE,               reshape,               VIEW,     MOVES)      \
    X(BROADCAST,             broadcast,             VIEW,     MOVES)      \
    X(STACK,                 stack,                 PLACE,    MOVES)      \
    X(CONCAT,                concat,                PLACE,    MOVES)      \
    X(PAD,                   pad,                   PLACE,    MOVES)      \
    X(AT,                    at,                    VIEW,     MOVES)      \
    X(SLICE,                 slice,                 VIEW,     MOVES)      \
    X(GATHER,                gather,                ROUTINE,  MOVES)      \
    X(SCATTER,               scatter,               ROUTINE,  MOVES)      \
    X(ONE_HOT,               one_hot,               BODY,     BLOCKS)     \
    X(DIAG,                  diag,                  BODY,     SELECTS)    \
    X(CUMSUM,                cumsum,                ROUTINE,  MOVES)      \
    X(REVERSE_CUMSUM,        reverse_cumsum,        ROUTINE,  MOVES)      \
    X(RECURRENCE,            recurrence,            ROUTINE,  ALONG_AXIS) \
    X(REVERSE_RECURRENCE,    reverse_recurrence,    ROUTINE,  ALONG_AXIS) \
    X(CUSTOM,                custom,                ROUTINE,  MIXES)      \
    X(BRANCH,                branch,                ROUTINE,  BLOCKS)     \
    X(SOLVE,                 solve,                 BODY,     MIXES)      \
    X(INV,                   inv,                   BODY,     MIXES)      \
    X(DET,                   det,                   BODY,     MIXES)      \
    X(LOGDET,                logdet,                BODY,     MIXES)      \
    X(CHOLESKY,              cholesky,              ROUTINE,  MIXES)      \
    X(LU,                    lu,                    ROUTINE,  MIXES)      \
    X(LU_SOLVE,              lu_solve,              ROUTINE,  MIXES)      \
    X(LU_DET,                lu_det,                ROUTINE,  MIXES)      \
    X(CONV,                  conv,                  ROUTINE,  BILINEAR)   \
    X(CONV_TRANSPOSE,        conv_transpose,        ROUTINE,  BILINEAR)   \
    X(CONV_KERNEL,           conv_kernel,           ROUTINE,  BILINEAR)   \
    X(MEAN_POOL,             mean_pool,             ROUTINE,  MOVES)      \
    X(MEAN_UNPOOL,           mean_unpool,           ROUTINE,  MOVES)      \
    X(MAX_POOL,              max_pool,              ROUTINE,  SELECTS)    \
    X(MAX_UNPOOL,            max_unpool,            ROUTINE,  SELECTS)    \
    X(MAX_PICK,              max_pick,              ROUTINE,  SELECTS)    \
    X(SCAN,                  scan,                  ROUTINE,  MIXES)      \
    X(SCAN_LAST,             scan_last,             ROUTINE,  MIXES)      \
    X(SCAN_EACH,             scan_each,             ROUTINE,  MIXES)      \
    X(RANDOM_UNIFORM,        random_uniform,        ROUTINE,  BLOCKS)     \
    X(CLASS_LOSS,            class_loss,            BODY,     MIXES)      \
    X(ATTENTION,             attention,             ROUTINE,  MIXES)      \
    X(ATTENTION_GRADIENTS,   attention_gradients,   ROUTINE,  BLOCKS)     \
    X(ROOT,                  root,                  BODY,     MIXES)      \
    X(FUSED,                 fused,                 BODY,     MOVES)      \
    X(RESULT,                result,                BODY,     MOVES)

/* clang-format on */

/* GW_OP_ADD is the op of gw_add, and so on. The numbers may change between versions. */
typedef enum gw_op {
    GW_OP_VAR,
    GW_OP_CONST,
    GW_OP_NUMBER,
    GW_OP_ROW_COUNT,
    GW_OP_TENSOR, /* used inside the library only */
#define GW_OP_NAME(NAME, name, form, trait) GW_OP_##NAME,
    GW_ELEMENTWISE_OPS(GW_OP_NAME) GW_TENSOR_OPS(GW_OP_NAME)
#undef GW_OP_NAME
        GW_OP_COUNT
} gw_op;

#endif
