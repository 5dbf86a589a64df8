#include "graph/store.h"

#include <string.h>

#include "graph/draft.h"
#include "graph/evaluate.h"
#include "graph/handles.h"

void gw_update_inline_limit(gw_graph *graph) {
    const bool plain = graph->options.type == GW_DOUBLE && graph->draft_from == SIZE_MAX &&
                       !graph->has_other_header;
    graph->tape.limit = plain ? (uint32_t)graph->capacity : 0;
}

static bool grow_records(gw_graph *graph) {
    gw_tape *tape = &graph->tape;
    if (tape->count >= GW_NO_INDEX - 1) {
        gw_fail(graph, GW_ERROR_LIMIT, "a graph holds at most %zu nodes", (size_t)tape->count);
        return false;
    }
    /* Small graphs double; large ones waste at most a quarter. */
    const size_t more = gw_larger(gw_smaller((size_t)tape->count + 64, 1 << 18), tape->count / 4);
    const size_t capacity = gw_smaller(tape->count + more, GW_NO_INDEX - 1);
    gw_record *records =
        gw_reallocate(gw_allocator_of(graph), tape->records, capacity, sizeof *records);
    if (records) tape->records = records;
    double *values =
        records ? gw_reallocate(gw_allocator_of(graph), tape->values, capacity, sizeof *values)
                : NULL;
    if (!values) return gw_out_of_memory(graph);
    tape->values = values;
    graph->capacity = capacity;
    gw_update_inline_limit(graph);
    return true;
}

/* There is room. */
static gw_node append_record(gw_graph *graph, gw_record record, double value) {
    const size_t index = graph->tape.count++;
    graph->tape.records[index] = record;
    graph->tape.values[index] = gw_rounded(graph->options.type, value);
    if (record.flags == GW_UNCOMPUTED)
        graph->outdated_from = gw_smaller(graph->outdated_from, index);
    return (gw_node){graph, (uint32_t)index,
                     index >= graph->draft_from ? GW_STAMP_DRAFT : graph->tape.stamp};
}

gw_node gw_append_scalar(gw_graph *graph, gw_record record, double value) {
    if (graph->tape.count == graph->capacity && !grow_records(graph)) return gw_failed(graph);
    const gw_node node = append_record(graph, record, value);
    return graph->sharing ? gw_share_draft(node) : node;
}

static size_t links_in_use(const gw_graph *graph) {
    if (graph->n_tensors == 0) return 0;
    const gw_tensor_record *last = &graph->tensors[graph->n_tensors - 1];
    return last->first_link + last->n_links;
}

bool gw_append_link(gw_graph *graph, uint32_t node, size_t begin) {
    if (!GW_RESERVE(gw_allocator_of(graph), graph->links, graph->link_capacity,
                    graph->n_links + 1)) {
        graph->n_links = links_in_use(graph);
        return gw_out_of_memory(graph);
    }
    graph->links[graph->n_links++] = (gw_link){.node = node, .begin = begin};
    return true;
}

static bool check_size(gw_graph *graph, gw_op op, const gw_extent *shape) {
    size_t size = 1;
    for (size_t axis = 0; axis < shape->rank; axis++) {
        const size_t length = shape->dims[axis];
        if (length && !__builtin_mul_overflow(size, length, &size) && size <= GW_MAX_ELEMENTS)
            continue;
        gw_fail(graph, length ? GW_ERROR_LIMIT : GW_ERROR_SHAPE,
                length ? "%s: the shape %s has more than 2^%d elements"
                       : "%s: the shape %s is empty",
                gw_ops[op].name, gw_extent_print(*shape).text, GW_ELEMENT_BITS);
        return false;
    }
    return true;
}

uint32_t gw_shape_id(gw_graph *graph, gw_op op, gw_extent shape) {
    if (shape.rank == 0) return 0;
    uint64_t mixed = shape.batch;
    for (size_t axis = 0; axis < shape.rank; axis++)
        mixed = (mixed + shape.dims[axis] + 1) * 0x9E3779B97F4A7C15U;
    gw_hash_search search = {.table = &graph->shape_ids, .hash = (uint32_t)(mixed >> 32)};
    for (uint32_t id; (id = gw_hash_next(&search)) != GW_NONE;)
        if (gw_extent_identical(*gw_shape_at(graph, id), shape)) return id;
    if (!check_size(graph, op, &shape)) return GW_NONE;
    if (!gw_hash_reserve(&graph->shape_ids, gw_allocator_of(graph)) ||
        !GW_RESERVE(gw_allocator_of(graph), graph->shapes, graph->shape_capacity,
                    graph->n_shapes + 1))
        return gw_out_of_memory(graph), GW_NONE;
    graph->shapes[graph->n_shapes++] = shape;
    gw_hash_add(&graph->shape_ids, search.hash, graph->n_shapes);
    return (uint32_t)graph->n_shapes;
}

void *gw_take_elements(gw_graph *graph, size_t count) {
    void *data = gw_take_buffer(&graph->buffers, gw_allocator_of(graph), count,
                                gw_type_width(graph->options.type));
    if (!data) gw_out_of_memory(graph);
    return data;
}

gw_layout gw_layout_at(const gw_graph *graph, size_t index) {
    const gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    if (!tensor || !tensor->shape) return (gw_layout){0};
    gw_layout layout = gw_dense_layout(gw_shape_at(graph, tensor->shape));
    layout.offset = tensor->offset;
    if (tensor->owner != index && tensor->data)
        memcpy(layout.strides, tensor->data, sizeof layout.strides);
    return layout;
}

/* A view of rank 0 stays its own owner, and takes its one element from the offset. */
static bool lay_out_view(gw_graph *graph, gw_tensor_record *tensor, uint32_t viewed) {
    const gw_extent *shape = gw_shape_at(graph, tensor->shape);
    gw_layout layout = gw_layout_at(graph, viewed);
    if (!gw_view_layout(&tensor->operation, gw_shape_at(graph, gw_shape_id_at(graph, viewed)),
                        shape, &layout))
        return true;
    tensor->offset = layout.offset;
    if (shape->rank == 0) return true;
    tensor->owner = gw_owner_at(graph, viewed);
    if (gw_is_dense(shape, layout.strides)) return true;
    tensor->data =
        gw_take_buffer(&graph->buffers, gw_allocator_of(graph), 1, sizeof layout.strides);
    if (tensor->data) memcpy(tensor->data, layout.strides, sizeof layout.strides);
    return tensor->data || gw_out_of_memory(graph);
}

gw_node gw_append_tensor_record(gw_graph *graph, const gw_operation *operation, uint32_t shape,
                                size_t n_links, uint32_t body) {
    const uint32_t index = graph->tape.count;
    const bool fits = shape != GW_NONE && (index < graph->capacity || grow_records(graph)) &&
                      (GW_RESERVE(gw_allocator_of(graph), graph->tensors, graph->tensor_capacity,
                                  graph->n_tensors + 1) ||
                       gw_out_of_memory(graph));
    if (!fits) {
        graph->n_links -= n_links;
        return gw_failed(graph);
    }
    const gw_evaluation method = gw_ops[operation->op].method;
    const gw_record record = {
        GW_OP_TENSOR, method == GW_BY_LEAF ? 0 : GW_UNCOMPUTED, (uint32_t)graph->n_tensors, {{0}}};
    gw_node node = append_record(graph, record, NAN);
    node.stamp |= shape ? GW_STAMP_TENSOR : 0;
    gw_tensor_record *tensor = &graph->tensors[graph->n_tensors++];
    tensor->operation = *operation;
    tensor->node = tensor->owner = index, tensor->shape = shape, tensor->body = body;
    tensor->first_link = graph->n_links - n_links, tensor->n_links = (uint32_t)n_links;
    tensor->offset = 0, tensor->data = NULL, tensor->revision = 0;
    tensor->readers = tensor->pending = tensor->unread = 0;
    tensor->transposed_in_files = false, tensor->varies = operation->op == GW_OP_VAR;
    for (size_t k = 0; k < n_links; k++)
        tensor->varies |= !gw_op_blocks(operation->op, k) &&
                          gw_varies_at(graph, graph->links[tensor->first_link + k].node);
    if (method == GW_BY_VIEW || method == GW_BY_BODY) {
        if (!lay_out_view(graph, tensor, gw_viewed_at(graph, index))) {
            gw_truncate(graph, index);
            return gw_failed(graph);
        }
    }
    return graph->sharing ? gw_share_draft(node) : node;
}

gw_node gw_append_operation(const gw_operation *operation, gw_extent shape, size_t n,
                            const gw_node *operands) {
    gw_graph *graph = operands[0].graph;
    for (size_t k = 0; k < n; k++)
        if (!gw_is_live(operands[k])) return gw_failed(graph);
    for (size_t k = 0; k < n; k++)
        if (!gw_append_link(graph, operands[k].index, 0)) return gw_failed(graph);
    return gw_append_tensor_record(graph, operation, gw_shape_id(graph, operation->op, shape), n,
                                   0);
}

void gw_truncate(gw_graph *graph, size_t count) {
    graph->tape.count = (uint32_t)count;
    while (graph->n_tensors > 0 && graph->tensors[graph->n_tensors - 1].node >= count)
        gw_drop_buffer(&graph->buffers, graph->tensors[--graph->n_tensors].data);
    graph->n_links = links_in_use(graph);
    while (graph->slopes.count && graph->slopes.nodes[graph->slopes.count - 1] >= count)
        graph->slopes.count--;
    while (graph->n_changes && graph->changes[graph->n_changes - 1].nodes_before > count)
        graph->n_changes--;
    if (graph->mode > count) graph->mode = 0;
    if (graph->counter > count) graph->counter = 0;
    if (graph->n_branches) gw_drop_branches(graph, count);
    if (graph->named_below > count) gw_drop_names(graph, count);
    if (graph->outdated_from >= count) graph->outdated_from = SIZE_MAX;
    graph->unchecked_from = gw_smaller(graph->unchecked_from, count);
    gw_gradients *gradients = &graph->gradients;
    gradients->count = gw_smaller(gradients->count, count);
    graph->tape.n_gradients = (uint32_t)gw_smaller(graph->tape.n_gradients, count);
    if (gradients->output >= count) gradients->output = GW_NO_INDEX;
}
