/* The compiler's form of a computation: values in topological order, each a primitive applied
 * elementwise or a tensor op. It knows nothing of differentiation. Adding a value folds and shares
 * it. After a failure the graph holds the error and additions return value 0, so check once. */
#ifndef GW_COMPILE_IR_H
#define GW_COMPILE_IR_H

#include <gradweave/program.h>

#include "base/interner.h"
#include "graph/attention.h"
#include "graph/handles.h"

typedef enum {
    GW_IR_NUMBER,
    GW_IR_ARRAY, /* a constant tensor */
    GW_IR_INPUT,
    GW_IR_STATE,
    GW_IR_ROWS, /* what is left in this step of a batch axis whose full length is `number` */
    GW_IR_MAP,
    GW_IR_CALL,
    GW_IR_ELEMENT /* of the result of a call on scalars */
} gw_ir_kind;

typedef struct {
    uint8_t kind, primitive;
    uint32_t shape; /* one of the graph's; 0 is a scalar */
    /* MAP: operands, the unused equal to the first. CALL: which. INPUT: the port. ELEMENT: the
     * call's value. */
    uint32_t in[3];
    union {
        double number;
        const void *data;
        size_t offset; /* among the elements of the inputs, the state, or all calls' results */
    };
} gw_ir_value;

typedef struct {
    uint32_t value;
    size_t begin;
} gw_ir_link;

typedef struct {
    gw_operation operation;
    uint32_t shape; /* of the result */
    size_t first_link, n_links;
    /* Of a view: the value whose memory it shows, and its layouts there at the full batch and at
     * twice that. What holds at both holds for any number of rows. */
    uint32_t owner;
    gw_layout layouts[2];
    size_t first_array, n_arrays; /* of a call on scalars, whose links are their elements */
} gw_ir_call;

/* Where a value goes: among the outputs' or the state's elements. */
typedef struct {
    uint32_t value;
    bool is_state;
    uint32_t port;
    size_t offset;
} gw_ir_result;

typedef struct {
    gw_graph *graph;
    const gw_allocator *allocator;
    gw_type type;
    unsigned without;
    size_t rows; /* of a full batch */

    gw_ir_value *values;
    size_t count, capacity;
    gw_ir_call *calls;
    size_t n_calls, call_capacity;
    gw_ir_link *links;
    size_t n_links, link_capacity;
    gw_ir_result *results;
    size_t n_results, result_capacity;
    uint32_t *checks; /* values that every step computes, as it may fail on them */
    size_t n_checks, check_capacity;
    gw_extent *arrays;
    size_t n_arrays, array_capacity, n_elements;
    bool has_tensors;
    gw_interner attributes, shared;
    struct gw_folded_array {
        void *block;
        uint32_t value; /* GW_NONE if it was only needed on the way */
    } * folded;
    size_t n_folded, folded_capacity;
    size_t newly_folded; /* elements, since unused arrays were last freed */
} gw_ir;

void gw_ir_begin(gw_ir *ir, gw_graph *graph, unsigned without, size_t rows);
void gw_ir_free(gw_ir *ir);

static inline bool gw_ir_ok(const gw_ir *ir) { return ir->graph->failure.status == GW_OK; }
static inline bool gw_ir_wants(const gw_ir *ir, gw_pass pass) { return !(ir->without & pass); }

/* Zeroed memory, or NULL with the error recorded. */
void *gw_ir_allocate(const gw_ir *ir, size_t count, size_t width);

/* Makes room for one more item in a growing array, or records the error. */
#define GW_IR_ROOM(ir, items, count, capacity)                                                     \
    (GW_RESERVE((ir)->allocator, items, capacity, (count) + 1) || gw_out_of_memory((ir)->graph))

uint32_t gw_ir_shape(gw_ir *ir, gw_extent extent);
static inline gw_extent gw_ir_extent(const gw_ir *ir, uint32_t value) {
    return *gw_shape_at(ir->graph, ir->values[value].shape);
}

uint32_t gw_ir_append(gw_ir *ir, gw_ir_value value);
uint32_t gw_ir_number(gw_ir *ir, double number);
uint32_t gw_ir_map(gw_ir *ir, gw_primitive primitive, uint32_t shape, uint32_t a, uint32_t b,
                   uint32_t c);
void gw_ir_add_link(gw_ir *ir, gw_ir_link link);
/* Its links are the last added. Where the op cannot read one as it lies, it gets a copy. */
uint32_t gw_ir_add_call(gw_ir *ir, const gw_operation *operation, uint32_t shape, size_t n_links);
/* The value, or its broadcast. */
uint32_t gw_ir_broadcast(gw_ir *ir, uint32_t value, uint32_t shape);
void gw_ir_add_result(gw_ir *ir, gw_ir_result result);
void gw_ir_add_check(gw_ir *ir, uint32_t value);

/* A dense array whose elements are scalar values. */
typedef struct {
    gw_extent shape;
    const uint32_t *elements;
} gw_scalar_array;

/* Applies an op that scalar code lacks, and lists the elements of its result. A branch becomes a
 * check: a call whose value's primitive, LESS or LESS_EQUAL, compares its two links. */
void gw_call_on_scalars(gw_ir *ir, const gw_operation *operation, gw_extent shape, size_t n,
                        const gw_scalar_array *arrays, uint32_t *result);

static inline bool gw_can_fail(gw_op op) {
    return gw_ops[op].method == GW_BY_ROUTINE && op != GW_OP_CUSTOM && !gw_is_running(op) &&
           !gw_is_windowed(op) && !gw_is_attention(op) && op != GW_OP_RANDOM_UNIFORM;
}

static inline const gw_ir_call *gw_ir_call_of(const gw_ir *ir, uint32_t value) {
    return ir->values[value].kind == GW_IR_CALL ? &ir->calls[ir->values[value].in[0]] : NULL;
}

static inline gw_evaluation gw_ir_method(const gw_ir *ir, uint32_t value) {
    const gw_ir_call *call = gw_ir_call_of(ir, value);
    return call                                  ? gw_ops[call->operation.op].method
           : ir->values[value].kind == GW_IR_MAP ? GW_BY_MAP
                                                 : GW_BY_LEAF;
}

static inline bool gw_ir_is(const gw_ir *ir, uint32_t value, gw_primitive primitive) {
    return ir->values[value].kind == GW_IR_MAP && ir->values[value].primitive == primitive;
}

static inline size_t gw_ir_operand_count(const gw_ir *ir, uint32_t value) {
    const gw_ir_value *v = &ir->values[value];
    return v->kind == GW_IR_MAP    ? gw_primitives[v->primitive].operands
           : v->kind == GW_IR_CALL ? ir->calls[v->in[0]].n_links
                                   : v->kind == GW_IR_ELEMENT;
}

static inline uint32_t gw_ir_operand(const gw_ir *ir, uint32_t value, size_t k) {
    const gw_ir_call *call = gw_ir_call_of(ir, value);
    return call ? ir->links[call->first_link + k].value : ir->values[value].in[k];
}

static inline bool gw_ir_is_call(const gw_ir *ir, uint32_t value, gw_op op) {
    return gw_ir_call_of(ir, value) && gw_ir_call_of(ir, value)->operation.op == op;
}

static inline uint32_t gw_ir_owner(const gw_ir *ir, uint32_t value) {
    return gw_ir_method(ir, value) == GW_BY_VIEW ? gw_ir_call_of(ir, value)->owner : value;
}

/* How often each value is an operand, a result or a check. NULL on failure. */
uint32_t *gw_ir_count_uses(const gw_ir *ir);
/* The same, added to the uses that the caller has counted. */
void gw_ir_add_uses(const gw_ir *ir, uint32_t *uses);

/* The passes, in order. */

/* `state_offsets` says where each update's leaf lies in the state. `losses` gets, for each input
 * that is data, the loss that takes it as its target. */
void gw_lower(gw_ir *ir, size_t n_in, const gw_node *in, size_t n_out, const gw_node *out,
              const gw_compile_options *options, const size_t *state_offsets, gw_op *losses);

/* A simpler value that is equal at every point, hard or not; or GW_NONE. */
uint32_t gw_fold_map(gw_ir *ir, const gw_ir_value *map);
uint32_t gw_fold_call(gw_ir *ir, const gw_ir_call *call);
/* Frees the arrays that folding made for values without uses; all of them, if `uses` is NULL. */
void gw_free_folded(gw_ir *ir, const uint32_t *uses);

/* An equal value that exists already; otherwise the value, appended. */
uint32_t gw_share(gw_ir *ir, gw_ir_value value);

void gw_prune(gw_ir *ir);

bool gw_unrolling_pays(const gw_ir *ir, bool native);

void gw_contract(gw_ir *ir);

#endif
