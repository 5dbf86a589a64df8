/* The node store. Creation order is topological order. A plain scalar is one record and one
 * value; any node that involves a tensor also has a detail, which plain scalars never touch. */
#ifndef GW_GRAPH_STORE_H
#define GW_GRAPH_STORE_H

#include <gradweave/diff.h>
#include <gradweave/inspect.h>
#include <gradweave/ops.h>
#include <gradweave/tensor.h>

#include "base/arena.h"
#include "base/hash.h"
#include "graph/operation.h"

#define GW_NO_INDEX UINT32_MAX
#define GW_NO_NODE ((gw_node){NULL, 0, 0})

/* Stamps of eras are even and above these. A tensor's handle adds GW_STAMP_TENSOR, which keeps
 * it off the inline path. */
enum { GW_STAMP_FAILED = 0, GW_STAMP_TENSOR = 1, GW_STAMP_DRAFT = 2, GW_STAMP_FIRST = 4 };

/* A record's flag: a leaf that was set, or a node that must be computed. */
enum { GW_OUTDATED = 1 };

/* A run of nodes built with no rewind between them. */
typedef struct {
    uint32_t stamp, begin;
} gw_era;

typedef struct {
    uint32_t node;
    size_t begin; /* of a part that is placed */
} gw_link;

typedef struct {
    gw_operation operation;
    uint32_t node;
    uint32_t body; /* of GW_BY_BODY */
    size_t first_link, n_links;
    bool varies; /* it may depend on a variable */
    bool transposed_in_files;
    void *data; /* NULL for rank 0, whose value is on the tape */
    const void *gradient;
    uint64_t revision;
    gw_arena_position before;
} gw_detail;

typedef struct {
    char *name;
    size_t parent, depth, begin, end;
} gw_scope;

typedef enum { GW_GRADIENTS_NONE, GW_GRADIENTS_CURRENT, GW_GRADIENTS_OUTDATED } gw_gradient_state;

/* Of the last backward pass. */
typedef struct {
    gw_gradient_state state;
    uint32_t output;   /* GW_NO_INDEX once dropped */
    size_t count;      /* later nodes have gradient 0 */
    bool skipped_data; /* tensor ops sent nothing to nodes that depend on no variable */
    double *adjoints;  /* of scalars */
    bool *reached;
    size_t capacity;
    gw_arena buffers;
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

    gw_detail *details;
    size_t n_details, detail_capacity;
    gw_link *links;
    size_t n_links, link_capacity;
    gw_arena buffers;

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

    gw_attachment *attachments;
    gw_attachment *ahead; /* the one whose copies are newer than the leaves, or NULL */
    uint64_t writes;
    size_t outdated_from; /* no node below this is outdated; SIZE_MAX when none is */
    size_t draft_from;    /* see draft.h; SIZE_MAX outside a draft */
    gw_arena *draft_buffers;
    gw_gradients gradients;

    const gw_kernels *kernels;
    gw_workers workers;
    gw_source *sources;
    size_t source_capacity;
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
static inline gw_detail *gw_detail_at(const gw_graph *graph, size_t index) {
    const gw_record *record = &graph->tape.records[index];
    return record->op == GW_OP_DETAILED ? &graph->details[record->first] : NULL;
}

static inline gw_op gw_op_of_index(const gw_graph *graph, size_t index) {
    const gw_detail *detail = gw_detail_at(graph, index);
    return detail ? detail->operation.op : (gw_op)graph->tape.records[index].op;
}

static inline gw_extent gw_extent_at(const gw_graph *graph, size_t index) {
    const gw_detail *detail = gw_detail_at(graph, index);
    return detail ? detail->operation.shape : (gw_extent){0};
}

static inline bool gw_is_scalar_at(const gw_graph *graph, size_t index) {
    const gw_detail *detail = gw_detail_at(graph, index);
    return !detail || detail->operation.shape.rank == 0;
}

static inline double gw_constant_at(const gw_graph *graph, size_t index) {
    const gw_detail *detail = gw_detail_at(graph, index);
    if (detail) return detail->operation.constant;
    const gw_record *record = &graph->tape.records[index];
    return gw_ops[record->op].form == GW_FORM_CONSTANT ? record->rest.constant : 0;
}

static inline size_t gw_operand_count_at(const gw_graph *graph, size_t index) {
    const gw_detail *detail = gw_detail_at(graph, index);
    return detail ? detail->n_links : gw_form_operands(gw_ops[graph->tape.records[index].op].form);
}

static inline uint32_t *gw_operand_place(const gw_graph *graph, size_t index, size_t k) {
    const gw_detail *detail = gw_detail_at(graph, index);
    if (detail) return &graph->links[detail->first_link + k].node;
    gw_record *record = &graph->tape.records[index];
    return k == 0 ? &record->first : &record->rest.others[k - 1];
}

static inline uint32_t gw_operand_at(const gw_graph *graph, size_t index, size_t k) {
    return *gw_operand_place(graph, index, k);
}

/* Inputs are what computing a node reads. They are its operands, except that a body stands in
 * for them, and that a product reads through a transpose. */
size_t gw_input_count_at(const gw_graph *graph, size_t index);
uint32_t gw_input_at(const gw_graph *graph, size_t index, size_t k);

/* Plain scalar ops count as varying: finding out would cost more than it saves. */
bool gw_varies_at(const gw_graph *graph, size_t index);

/* These two append, or record an error and return a failed node. */
gw_node gw_append_scalar(gw_graph *graph, gw_record record, double value);

/* Its operands are the last `n_links` that gw_append_link added. Outside a draft the node gets
 * its memory and, unless the graph is outdated anyway, its value. */
gw_node gw_append_detailed(gw_graph *graph, const gw_operation *operation, size_t n_links,
                           uint32_t body);
bool gw_append_link(gw_graph *graph, uint32_t node, size_t begin);

/* The two above, for operands that are not placed. */
gw_node gw_append_operation(const gw_operation *operation, size_t n, const gw_node *operands,
                            uint32_t body);

bool gw_give_memory(gw_graph *graph, gw_detail *detail);

/* Drops the nodes from `count` on. Handles to them must not have reached the user. */
void gw_truncate(gw_graph *graph, size_t count);
void gw_update_inline_limit(gw_graph *graph);

void gw_end_recording(gw_graph *graph);
void gw_drop_branches(gw_graph *graph, size_t from);
void gw_drop_names(gw_graph *graph, size_t from);
void gw_free_names(gw_graph *graph);
void gw_drop_scopes(gw_graph *graph, size_t n_scopes, size_t n_nodes);

#endif
