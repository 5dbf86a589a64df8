/* The node store. Creation order is topological order. A plain scalar is one record and one
 * value; any node that involves a tensor also has a tensor record, which plain scalars never touch.
 */
#ifndef GW_GRAPH_STORE_H
#define GW_GRAPH_STORE_H

#include <gradweave/diff.h>
#include <gradweave/inspect.h>
#include <gradweave/ops.h>
#include <gradweave/tensor.h>

#include "base/buffers.h"
#include "base/hash.h"
#include "graph/operation.h"

#define GW_NO_INDEX UINT32_MAX
#define GW_NO_NODE ((gw_node){NULL, 0, 0})

/* Stamps of eras are even and above these. A tensor's handle adds GW_STAMP_TENSOR, which keeps
 * it off the inline path. */
enum { GW_STAMP_FAILED = 0, GW_STAMP_TENSOR = 1, GW_STAMP_DRAFT = 2, GW_STAMP_FIRST = 4 };

/* A record's flags. With 0, a scalar has the value that it got when it was built. From
 * GW_FIRST_EPOCH on, they are the last epoch in which the value was current. */
enum { GW_UNCOMPUTED = 1, GW_FIRST_EPOCH = 2 };

/* A run of nodes built with no rewind between them. */
typedef struct {
    uint32_t stamp, begin;
} gw_era;

typedef struct {
    uint32_t node;
    size_t begin;  /* of a part that is placed */
    uint64_t seen; /* its revision, or a scalar's bits, when its user was last computed */
} gw_link;

typedef struct {
    gw_operation operation;
    uint32_t node, shape;
    uint32_t owner; /* of its memory: itself, unless it is a view */
    uint32_t body;  /* of GW_BY_BODY */
    size_t first_link;
    uint32_t n_links;
    uint32_t readers, pending, unread; /* of a derivative's inner tensor; see evaluate.c */
    bool varies;                       /* it may depend on a variable */
    bool transposed_in_files;
    size_t offset; /* of a view */
    /* A buffer, or NULL: a tensor's elements, the strides of a view that is not dense, or a label.
     * A value of rank 0 is on the tape. */
    void *data;
    uint64_t revision;
} gw_tensor_record;

/* Node indices, oldest first. The zero value is empty, and one list serves many walks. */
typedef struct {
    uint32_t *nodes;
    size_t count, capacity;
} gw_node_list;

typedef struct {
    char *name;
    size_t parent, depth, begin, end;
} gw_scope;

typedef enum { GW_GRADIENTS_NONE, GW_GRADIENTS_CURRENT, GW_GRADIENTS_OUTDATED } gw_gradient_state;

enum { GW_HAS_GRADIENT = 1, GW_HAS_OLD_VALUE = 2 };

/* Values that are kept for some nodes. */
typedef struct {
    struct gw_held {
        uint32_t node;
        double scalar;
        void *buffer;
    } * items;
    size_t count, capacity;
} gw_held_list;

/* Of the last backward pass. The zero value has had none. */
typedef struct {
    gw_gradient_state state;
    uint32_t output;   /* GW_NO_INDEX once dropped */
    size_t count;      /* later nodes have gradient 0 */
    bool skipped_data; /* tensor ops sent nothing to nodes that depend on no variable */
    double *adjoints;  /* a scalar's gradient, or a tensor's place in `tensors` */
    uint8_t *marks;
    size_t capacity;
    gw_node_list visited; /* if not empty, all other adjoints and marks are 0 */
    gw_held_list tensors;
    gw_held_list old; /* the leaves that were written since, as they were */
} gw_gradients;

/* Something that keeps its own copy of some leaves, such as a program. */
typedef struct gw_attachment gw_attachment;
struct gw_attachment {
    gw_graph *graph; /* NULL once either side is gone */
    gw_attachment *next;
    bool (*changes)(const gw_attachment *self, size_t leaf);
    void (*store)(gw_attachment *self);
    uint64_t seen_writes;
};

/* A run of nodes that C code built with the same answers from gw_branch. It ends at the first
 * write after a branch. */
typedef struct {
    uint32_t end, branches_end;
} gw_recording;

/* See gw_declare_change. It goes when any of the nodes that were there before it goes. */
typedef struct {
    uint32_t cause, leaf, add, nodes_before;
    double keep;
    bool in_prediction;
} gw_declared_change;

/* Scratch memory for gw_list_ancestors. */
typedef struct {
    uint64_t *bits, *words; /* a bit for each node, and for each word of those; all 0 at rest */
    size_t capacity;
    uint32_t *stack;
    size_t stack_capacity;
} gw_ancestor_bits;

struct gw_graph {
    gw_tape tape;
    size_t capacity;
    gw_graph_options options;
    gw_failure failure;

    gw_era *eras; /* before the present one, which begins at tape.kept_count */
    size_t n_eras, era_capacity;

    gw_tensor_record *tensors;
    size_t n_tensors, tensor_capacity;
    gw_link *links;
    size_t n_links, link_capacity;
    gw_extent *shapes; /* shape i is shapes[i - 1], and shape 0 is a scalar */
    size_t n_shapes, shape_capacity;
    gw_hash_table shape_ids;

    struct gw_node_name **name_pages;
    gw_hash_table newest_by_name;
    size_t n_name_pages, name_page_capacity, named_below;
    gw_scope *scopes; /* scope i is scopes[i - 1] */
    size_t n_scopes, scope_capacity, open_scope;

    uint32_t *branches;
    size_t n_branches, branch_capacity;
    gw_recording *recordings; /* those that have ended */
    size_t n_recordings, recording_capacity;
    gw_ancestor_bits walk;
    gw_node_list listed; /* what an evaluation is computing */
    gw_node_list slopes; /* the derivatives of one scalar by another */
    uint32_t *notes;     /* for a reverse pass: one for each node; all 0 at rest */
    size_t note_capacity;

    uint32_t mode, counter; /* these leaves' indices plus one; 0 until they are asked for */
    uint64_t seed;
    size_t random_nodes; /* that were ever built */
    gw_declared_change *changes;
    size_t n_changes, change_capacity;

    gw_attachment *attachments;
    gw_attachment *ahead; /* the one whose copies are newer than the leaves, or NULL */
    uint64_t writes;
    size_t outdated_from;  /* no node below this is outdated; SIZE_MAX when none is */
    size_t unchecked_from; /* the nodes built since the last write or evaluation */
    uint16_t epoch;        /* a new one begins when a write follows an evaluation */
    bool epoch_is_used, has_derivatives, has_other_header;
    size_t draft_from; /* see draft.h; SIZE_MAX outside a draft */
    struct gw_sharing *sharing;
    gw_gradients gradients;

    const gw_kernels *kernels;
    gw_workers workers;
    gw_source *sources;
    size_t source_capacity;
    gw_buffers buffers;
};

static inline const gw_allocator *gw_allocator_of(const gw_graph *graph) {
    return &graph->options.allocator;
}

/* Also tells inline code which gradients it may read: floats need rounding first. */
static inline void gw_set_gradient_state(gw_graph *graph, gw_gradient_state state) {
    const bool plain = state != GW_GRADIENTS_NONE && !graph->gradients.skipped_data &&
                       graph->options.type == GW_DOUBLE;
    graph->gradients.state = state;
    graph->tape.gradients = graph->gradients.adjoints;
    graph->tape.n_gradients = plain ? (uint32_t)graph->gradients.count : 0;
}

/* NULL for a plain scalar. Valid until the next node is built. */
static inline gw_tensor_record *gw_tensor_record_at(const gw_graph *graph, size_t index) {
    const gw_record *record = &graph->tape.records[index];
    return record->op == GW_OP_TENSOR ? &graph->tensors[record->first] : NULL;
}

static inline gw_op gw_op_of_index(const gw_graph *graph, size_t index) {
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    return tensor ? tensor->operation.op : (gw_op)graph->tape.records[index].op;
}

/* Valid until the next new shape. */
static inline const gw_extent *gw_shape_at(const gw_graph *graph, uint32_t id) {
    static const gw_extent scalar;
    return id ? &graph->shapes[id - 1] : &scalar;
}

static inline uint32_t gw_shape_id_at(const gw_graph *graph, size_t index) {
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    return tensor ? tensor->shape : 0;
}

static inline bool gw_is_scalar_at(const gw_graph *graph, size_t index) {
    return gw_shape_id_at(graph, index) == 0;
}

static inline size_t gw_size_at(const gw_graph *graph, size_t index) {
    return gw_extent_size(*gw_shape_at(graph, gw_shape_id_at(graph, index)));
}

static inline uint32_t gw_owner_at(const gw_graph *graph, size_t index) {
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    return tensor ? tensor->owner : (uint32_t)index;
}

gw_layout gw_layout_at(const gw_graph *graph, size_t index);

static inline double gw_constant_at(const gw_graph *graph, size_t index) {
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    if (tensor) return tensor->operation.constant;
    const gw_record *record = &graph->tape.records[index];
    return gw_ops[record->op].form == GW_FORM_CONSTANT ? record->rest.constant : 0;
}

static inline size_t gw_operand_count_at(const gw_graph *graph, size_t index) {
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    return tensor ? tensor->n_links : gw_form_operands(gw_ops[graph->tape.records[index].op].form);
}

static inline uint32_t *gw_operand_place(const gw_graph *graph, size_t index, size_t k) {
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    if (tensor) return &graph->links[tensor->first_link + k].node;
    gw_record *record = &graph->tape.records[index];
    return k == 0 ? &record->first : &record->rest.others[k - 1];
}

static inline uint32_t gw_operand_at(const gw_graph *graph, size_t index, size_t k) {
    return *gw_operand_place(graph, index, k);
}

/* What a view shows: its operand, or its body. */
static inline uint32_t gw_viewed_at(const gw_graph *graph, size_t index) {
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    return gw_ops[tensor->operation.op].method == GW_BY_BODY
               ? tensor->body
               : graph->links[tensor->first_link].node;
}

/* Inputs are what computing a tensor node reads: the owners of its operands, or of its body. */
static inline size_t gw_input_count_at(const gw_graph *graph, size_t index) {
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    return gw_ops[tensor->operation.op].method == GW_BY_BODY ? 1 : tensor->n_links;
}

static inline uint32_t gw_input_at(const gw_graph *graph, size_t index, size_t k) {
    return gw_owner_at(graph, k ? gw_operand_at(graph, index, k) : gw_viewed_at(graph, index));
}

/* Plain scalar ops count as varying: finding out would cost more than it saves. */
static inline bool gw_varies_at(const gw_graph *graph, size_t index) {
    const gw_record *record = &graph->tape.records[index];
    return record->op == GW_OP_TENSOR ? graph->tensors[record->first].varies
                                      : record->op == GW_OP_VAR || record->op > GW_OP_TENSOR;
}

/* Equal shapes have one number. GW_NONE, with the error recorded in the op's name, on failure. */
uint32_t gw_shape_id(gw_graph *graph, gw_op op, gw_extent shape);

/* A buffer for elements of the graph's type; or NULL, with the error recorded. */
void *gw_take_elements(gw_graph *graph, size_t count);

/* These three append, or record an error and return a failed node. */
gw_node gw_append_scalar(gw_graph *graph, gw_record record, double value);

/* Its operands are the last `n_links` that gw_append_link added. It has no value yet. */
gw_node gw_append_tensor_record(gw_graph *graph, const gw_operation *operation, uint32_t shape,
                                size_t n_links, uint32_t body);
bool gw_append_link(gw_graph *graph, uint32_t node, size_t begin);

/* The two above, for operands that are not placed. A failed operand is passed on. */
gw_node gw_append_operation(const gw_operation *operation, gw_extent shape, size_t n,
                            const gw_node *operands);

/* Drops what the gradients hold. */
void gw_drop_held(gw_graph *graph, gw_held_list *list);
void gw_free_gradients(gw_graph *graph, gw_gradients *gradients);

/* Drops the nodes from `count` on. Handles to them must not have reached the user. */
void gw_truncate(gw_graph *graph, size_t count);
void gw_update_inline_limit(gw_graph *graph);

/* A derivative of y holds only where the branches of y do, so it gets copies of them. */
bool gw_repeat_branches(gw_node y);
void gw_end_recording(gw_graph *graph);
void gw_drop_branches(gw_graph *graph, size_t from);
void gw_drop_names(gw_graph *graph, size_t from);
void gw_free_names(gw_graph *graph);
void gw_drop_scopes(gw_graph *graph, size_t n_scopes, size_t n_nodes);

#endif
