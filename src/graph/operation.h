/* One tensor op on arrays in memory. Graphs and programs both compute through this. */
#ifndef GW_GRAPH_OPERATION_H
#define GW_GRAPH_OPERATION_H

#include <gradweave/conv.h>
#include <gradweave/custom.h>

#include "graph/extent.h"
#include "graph/op_table.h"
#include "kernels/kernels.h"

typedef struct {
    uint32_t taps, stride, padding, dilation;
} gw_window_axis;

/* An op and its attributes. Those that it does not have are 0. */
typedef struct {
    gw_op op;
    uint32_t axis;              /* or GW_ALL_AXES */
    uint8_t order[GW_MAX_RANK]; /* result axis i is the operand's axis order[i] */
    size_t begin, step;
    gw_window_axis window[GW_MAX_SPATIAL_AXES];
    double constant;
    const gw_custom_op *custom;
    const char *label; /* for errors: a branch's comparison in words, or a gather's caller */
} gw_operation;

/* How a GW_BY_REDUCE op combines two elements. */
static inline gw_primitive gw_reduction_of(gw_op op) {
    if (op == GW_OP_PROD || op == GW_OP_PROD_AXIS) return GW_DO_MUL;
    return op == GW_OP_MAX_AXIS ? GW_DO_MAX : op == GW_OP_MIN_AXIS ? GW_DO_MIN : GW_DO_ADD;
}

/* Cumulative sums and recurrences, which carry a number along an axis. */
static inline bool gw_runs_backward(gw_op op) {
    return op == GW_OP_REVERSE_CUMSUM || op == GW_OP_REVERSE_RECURRENCE;
}
static inline bool gw_is_running(gw_op op) {
    return op == GW_OP_CUMSUM || op == GW_OP_RECURRENCE || gw_runs_backward(op);
}

/* Where a tensor's elements lie in the memory of the tensor that owns them. */
typedef struct {
    size_t offset, strides[GW_MAX_RANK];
} gw_layout;

gw_layout gw_dense_layout(const gw_extent *shape);
bool gw_is_dense(const gw_extent *shape, const size_t *strides);

/* Turns the layout of a view's operand into the view's own. False, with the layout spoiled, for a
 * reshape that has to copy. */
bool gw_view_layout(const gw_operation *view, const gw_extent *from, const gw_extent *to,
                    gw_layout *layout);

/* The slice of a stack, concatenation or pad that a part beginning at `begin` goes to. */
gw_operation gw_place_of_part(const gw_operation *place, size_t begin);

/* Whether the op can read an operand with these strides. If not, it needs a dense copy. */
bool gw_reads_strides(gw_op op, const gw_extent *shape, const size_t *strides);

typedef struct {
    void *data; /* its first element */
    const gw_extent *shape;
    const size_t *strides; /* NULL if it is dense */
    size_t begin;          /* of a part that is placed */
} gw_source;

/* Gives the loop the axes of the shape, the last one first. */
void gw_loop_over(gw_loop *loop, const gw_extent *shape);

/* The source as such a loop sees it: lined up at the last axis, and repeated along the rest. */
void gw_view_of(gw_view *view, const gw_source *source, size_t rank);

/* Fills in k and the factors' views, in a product whose loop is over its result. False if the
 * shapes do not fit. */
bool gw_set_factors(gw_product *product, gw_op op, const gw_source factors[2]);

/* An operation with its arrays. The result is dense. */
typedef struct {
    const gw_operation *operation;
    const gw_extent *shape;
    const gw_source *sources;
    size_t n_sources;
    void *result;
} gw_call;

/* Routines are the ops that are neither loops nor products. Their sources are dense, and the
 * workers meet their needs. Only a factoring may have written some of its result when it fails. */
gw_needs gw_routine_needs(const gw_call *call, gw_type type);
gw_status gw_run_running(const gw_call *call, gw_type type);
gw_status gw_run_routine(const gw_call *call, const gw_kernels *kernels, const gw_workers *workers,
                         gw_failure *failure);

#endif
