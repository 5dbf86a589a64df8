/* What the library knows about each op. */
#ifndef GW_GRAPH_OP_TABLE_H
#define GW_GRAPH_OP_TABLE_H

#include <gradweave/op_list.h>
#include <gradweave/tape.h>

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
    GW_BY_BODY,   /* it is that of other nodes, built just before */
    GW_BY_VIEW,   /* it is the operand's memory, seen in another way */
    GW_BY_PLACE,  /* the operands go to slices of it */
    GW_BY_ROUTINE /* a function on dense arrays */
} gw_evaluation;

/* Which elements of the operands a gradient reaches. */
typedef enum {
    GW_TRAIT_PLAIN,      /* the element at the same place */
    GW_TRAIT_STEEP,      /* the same; and a finite operand can give an infinite slope */
    GW_TRAIT_SELECTS,    /* only those where the slope is not 0 */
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

/* Convolution and pooling. */
static inline bool gw_is_windowed(gw_op op) { return op >= GW_OP_CONV && op <= GW_OP_MAX_PICK; }

/* Whether operand k never gets a gradient: conditions and indices are among these. */
static inline bool gw_op_blocks(gw_op op, size_t k) {
    const gw_op_row *row = &gw_ops[op];
    const bool indexed = op == GW_OP_GATHER || op == GW_OP_SCATTER;
    return gw_trait_blocks(row->trait) ||
           ((row->trait == GW_TRAIT_CHOOSES || op == GW_OP_ROOT) && k == 0) ||
           (indexed && k % 2 == 1) || ((op == GW_OP_MAX_UNPOOL || op == GW_OP_MAX_PICK) && k > 0);
}

#endif
