/* One tensor op on arrays in memory. Graphs and programs both compute through this. */
#ifndef GW_GRAPH_OPERATION_H
#define GW_GRAPH_OPERATION_H

#include <gradweave/custom.h>

#include "graph/extent.h"
#include "graph/op_table.h"
#include "kernels/kernels.h"

typedef struct {
    gw_op op;
    gw_extent shape; /* of the result */
    double constant;
    size_t axis, begin;
    const gw_custom_op *custom;
    const char *label; /* of a branch: its comparison in words */
} gw_operation;

typedef struct {
    void *data;
    gw_extent shape; /* as stored */
    size_t begin;    /* of a part that is placed */
    bool transposed; /* a product reads it with the last two axes swapped */
} gw_source;

/* An operation with its arrays. */
typedef struct {
    const gw_operation *operation;
    const gw_source *sources;
    size_t n_sources;
    void *result;
} gw_call;

/* A product of `stacked` pairs of matrices, which lie one after another. */
typedef struct {
    gw_product product;
    size_t stacked;
    bool swapped; /* the result is a column, computed as a row with the factors exchanged */
} gw_product_plan;

gw_product_plan gw_plan_product(const gw_call *call);
gw_reduction gw_plan_reduction(const gw_call *call);

/* Where the elements of part k of a PLACE, or of the result of a CUT, lie in the larger array:
 * `runs` runs of `length` elements that begin at `first` and lie `stride` apart. */
typedef struct {
    size_t runs, length, first, stride;
} gw_runs;

gw_runs gw_plan_runs(const gw_call *call, size_t k);

/* The view that reads a transpose's operand in the order of the result. */
void gw_swapped_strides(gw_extent operand, size_t strides[GW_MAX_RANK]);

gw_needs gw_call_needs(const gw_call *call, gw_type type);

/* The workers meet the call's needs. A bad index is a failure, and makes the result NaN. */
gw_status gw_call_run(const gw_call *call, const gw_kernels *kernels, const gw_workers *workers,
                      gw_failure *failure);

#endif
