/* Every op, one row each. An elementwise op also has its block in rules.h and its prototype in
 * gradweave/ops.h; a tensor op has its constructor and its rule beside each other. */
#ifndef GW_GRAPH_OP_TABLE_H
#define GW_GRAPH_OP_TABLE_H

#include <gradweave/tape.h>

#include "graph/elementwise_ops.h"

/* clang-format off */

/* X(NAME, name, method, trait) */
#define GW_TENSOR_OPS(X)                                                  \
    X(DOT,                   dot,                   PRODUCT,  BILINEAR)   \
    X(OUTER,                 outer,                 PRODUCT,  BILINEAR)   \
    X(MATMUL,                matmul,                PRODUCT,  BILINEAR)   \
    X(SUM,                   sum,                   REDUCE,   MOVES)      \
    X(SUM_AXIS,              sum_axis,              REDUCE,   MOVES)      \
    X(MAX_AXIS,              max_axis,              REDUCE,   ALONG_AXIS) \
    X(MEAN,                  mean,                  BODY,     MOVES)      \
    X(MEAN_AXIS,             mean_axis,             BODY,     MOVES)      \
    X(NORM,                  norm,                  BODY,     MIXES)      \
    X(SOFTMAX,               softmax,               BODY,     ALONG_AXIS) \
    X(LOG_SOFTMAX,           log_softmax,           BODY,     ALONG_AXIS) \
    X(LOGSUMEXP,             logsumexp,             BODY,     ALONG_AXIS) \
    X(CROSS_ENTROPY,         cross_entropy,         BODY,     MIXES)      \
    X(SQUARED_ERROR,         squared_error,         BODY,     MIXES)      \
    X(TRANSPOSE,             transpose,             SWAP,     MOVES)      \
    X(RESHAPE,               reshape,               ALIAS,    MOVES)      \
    X(BROADCAST,             broadcast,             MAP,      MOVES)      \
    X(STACK,                 stack,                 PLACE,    MOVES)      \
    X(CONCAT,                concat,                PLACE,    MOVES)      \
    X(PAD,                   pad,                   PLACE,    MOVES)      \
    X(AT,                    at,                    CUT,      MOVES)      \
    X(SLICE,                 slice,                 CUT,      MOVES)      \
    X(GATHER,                gather,                GATHER,   MOVES)      \
    X(SCATTER,               scatter,               SCATTER,  MOVES)      \
    X(CUSTOM,                custom,                CALLBACK, MIXES)

/* clang-format on */

typedef enum {
    GW_OP_VAR,
    GW_OP_CONST,
    GW_OP_NUMBER,
    GW_OP_ROW_COUNT,
    GW_OP_DETAILED, /* in a record: the op is in the side table */
#define X(NAME, name, form, trait) GW_OP_##NAME,
    GW_ELEMENTWISE_OPS(X) GW_TENSOR_OPS(X)
#undef X
        GW_OP_COUNT
} gw_op;

/* The operands of an elementwise op. CONSTANT is one operand and a number. */
typedef enum {
    GW_FORM_NONE,
    GW_FORM_UNARY,
    GW_FORM_BINARY,
    GW_FORM_TERNARY,
    GW_FORM_CONSTANT
} gw_form;

/* How the value is computed. */
typedef enum {
    GW_BY_LEAF,
    GW_BY_MAP,
    GW_BY_PRODUCT,
    GW_BY_REDUCE,
    GW_BY_BODY,  /* it is that of other nodes, built just before */
    GW_BY_ALIAS, /* it is the operand's memory */
    GW_BY_SWAP,
    GW_BY_PLACE,
    GW_BY_CUT,
    GW_BY_GATHER,
    GW_BY_SCATTER,
    GW_BY_CALLBACK
} gw_evaluation;

/* Which elements of the operands a gradient reaches. */
typedef enum {
    GW_TRAIT_PLAIN,      /* the element at the same place */
    GW_TRAIT_LOSS,       /* the same; and only a scalar target is broadcast */
    GW_TRAIT_BLOCKS,     /* none */
    GW_TRAIT_COMPARES,   /* none; and the value is 0 or 1 */
    GW_TRAIT_CHOOSES,    /* the branch taken */
    GW_TRAIT_MOVES,      /* those that were moved or summed there */
    GW_TRAIT_ALONG_AXIS, /* the whole line along the axis */
    GW_TRAIT_BILINEAR,   /* a row of one factor and a column of the other */
    GW_TRAIT_MIXES       /* all */
} gw_trait;

typedef struct {
    const char *name;
    gw_form form;
    gw_evaluation method;
    gw_trait trait;
} gw_op_row;

extern const gw_op_row gw_ops[GW_OP_COUNT];

static inline size_t gw_form_operands(gw_form form) {
    return form == GW_FORM_CONSTANT ? 1 : (size_t)form;
}

static inline bool gw_trait_blocks(gw_trait trait) {
    return trait == GW_TRAIT_BLOCKS || trait == GW_TRAIT_COMPARES;
}

/* Whether operand k never gets a gradient: conditions and indices are among these. */
static inline bool gw_op_blocks(gw_op op, size_t k) {
    const gw_op_row *row = &gw_ops[op];
    const bool indexed = row->method == GW_BY_GATHER || row->method == GW_BY_SCATTER;
    return gw_trait_blocks(row->trait) || (row->trait == GW_TRAIT_CHOOSES && k == 0) ||
           (indexed && k % 2 == 1);
}

#endif
