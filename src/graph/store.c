#include "graph/store.h"

#include "graph/evaluate.h"
#include "graph/handles.h"

size_t gw_input_count_at(const gw_graph *graph, size_t index) {
    return gw_ops[gw_op_of_index(graph, index)].method == GW_BY_BODY
               ? 1
               : gw_operand_count_at(graph, index);
}

uint32_t gw_input_at(const gw_graph *graph, size_t index, size_t k) {
    const gw_evaluation method = gw_ops[gw_op_of_index(graph, index)].method;
    if (method == GW_BY_BODY) return gw_detail_at(graph, index)->body;
    const uint32_t operand = gw_operand_at(graph, index, k);
    const bool through =
        method == GW_BY_PRODUCT && gw_op_of_index(graph, operand) == GW_OP_TRANSPOSE;
    return through ? gw_operand_at(graph, operand, 0) : operand;
}

bool gw_varies_at(const gw_graph *graph, size_t index) {
    const gw_detail *detail = gw_detail_at(graph, index);
    const gw_op op = gw_op_of_index(graph, index);
    return detail ? detail->varies : op == GW_OP_VAR || gw_ops[op].method != GW_BY_LEAF;
}

void gw_update_inline_limit(gw_graph *graph) {
    const bool plain = graph->options.type == GW_DOUBLE && graph->draft_from == SIZE_MAX;
    graph->tape.limit = plain ? (uint32_t)graph->capacity : 0;
}

static bool reserve_record(gw_graph *graph) {
    gw_tape *tape = &graph->tape;
    if (tape->count < graph->capacity) return true;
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

gw_node gw_append_scalar(gw_graph *graph, gw_record record, double value) {
    if (!reserve_record(graph)) return gw_failed(graph);
    const size_t index = graph->tape.count++;
    graph->tape.records[index] = record;
    graph->tape.values[index] = gw_rounded(graph->options.type, value);
    return (gw_node){graph, (uint32_t)index,
                     index >= graph->draft_from ? GW_STAMP_DRAFT : graph->tape.stamp};
}

static size_t links_in_use(const gw_graph *graph) {
    if (graph->n_details == 0) return 0;
    const gw_detail *last = &graph->details[graph->n_details - 1];
    return last->first_link + last->n_links;
}

bool gw_append_link(gw_graph *graph, uint32_t node, size_t begin) {
    if (!GW_RESERVE(gw_allocator_of(graph), graph->links, graph->link_capacity,
                    graph->n_links + 1)) {
        graph->n_links = links_in_use(graph);
        return gw_out_of_memory(graph);
    }
    graph->links[graph->n_links++] = (gw_link){node, begin};
    return true;
}

bool gw_give_memory(gw_graph *graph, gw_detail *detail) {
    const gw_extent shape = detail->operation.shape;
    const gw_evaluation method = gw_ops[detail->operation.op].method;
    if (shape.rank == 0 || detail->data) return true;
    if (method == GW_BY_BODY || method == GW_BY_ALIAS) {
        const gw_detail *owner = gw_detail_at(graph, gw_input_at(graph, detail->node, 0));
        if (owner && owner->data) {
            detail->data = owner->data;
            return true;
        }
    }
    gw_arena *arena = detail->node >= graph->draft_from ? graph->draft_buffers : &graph->buffers;
    detail->data = gw_arena_take(arena, gw_allocator_of(graph), gw_extent_size(shape),
                                 gw_type_width(graph->options.type));
    return detail->data || gw_out_of_memory(graph);
}

static bool check_size(gw_graph *graph, const gw_operation *operation) {
    uint64_t size = 1;
    for (size_t axis = 0; axis < operation->shape.rank; axis++) {
        const size_t length = operation->shape.dims[axis];
        if (length == 0 || length > gw_smaller(GW_MAX_ELEMENTS, SIZE_MAX) / size) {
            gw_fail(graph, length ? GW_ERROR_LIMIT : GW_ERROR_SHAPE, "%s: the shape %s %s",
                    gw_ops[operation->op].name, gw_extent_print(operation->shape).text,
                    length ? "has more than 2^40 elements" : "is empty");
            return false;
        }
        size *= length;
    }
    return true;
}

gw_node gw_append_detailed(gw_graph *graph, const gw_operation *operation, size_t n_links,
                           uint32_t body) {
    const size_t index = graph->tape.count;
    const bool fits = check_size(graph, operation) && reserve_record(graph) &&
                      (GW_RESERVE(gw_allocator_of(graph), graph->details, graph->detail_capacity,
                                  graph->n_details + 1) ||
                       gw_out_of_memory(graph));
    if (!fits) {
        graph->n_links -= n_links;
        return gw_failed(graph);
    }
    gw_node node = gw_append_scalar(
        graph, (gw_record){.op = GW_OP_DETAILED, .first = (uint32_t)graph->n_details}, 0);
    node.stamp |= operation->shape.rank ? GW_STAMP_TENSOR : 0;
    gw_detail *detail = &graph->details[graph->n_details++];
    *detail = (gw_detail){*operation,
                          node.index,
                          body,
                          graph->n_links - n_links,
                          n_links,
                          .varies = operation->op == GW_OP_VAR,
                          .before = graph->buffers.top};
    for (size_t k = 0; k < n_links; k++)
        detail->varies |=
            !gw_op_blocks(operation->op, k) && gw_varies_at(graph, gw_operand_at(graph, index, k));

    const bool leaf = gw_ops[operation->op].method == GW_BY_LEAF,
               draft = index >= graph->draft_from;
    const bool later = !leaf && (draft || graph->outdated_from != SIZE_MAX);
    if (later) graph->tape.records[index].flags = GW_OUTDATED;
    if (later && draft) return node;
    if (gw_give_memory(graph, detail) && (later || gw_compute(graph, index) == GW_OK)) return node;
    gw_truncate(graph, index);
    return gw_failed(graph);
}

gw_node gw_append_operation(const gw_operation *operation, size_t n, const gw_node *operands,
                            uint32_t body) {
    gw_graph *graph = operands[0].graph;
    for (size_t k = 0; k < n; k++)
        if (!gw_append_link(graph, operands[k].index, 0)) return gw_failed(graph);
    return gw_append_detailed(graph, operation, n, body);
}

void gw_truncate(gw_graph *graph, size_t count) {
    graph->tape.count = (uint32_t)count;
    while (graph->n_details > 0 && graph->details[graph->n_details - 1].node >= count)
        graph->buffers.top = graph->details[--graph->n_details].before;
    graph->n_links = links_in_use(graph);
    if (graph->n_branches) gw_drop_branches(graph, count);
    if (graph->named_below > count) gw_drop_names(graph, count);
    if (graph->outdated_from >= count) graph->outdated_from = SIZE_MAX;
    gw_gradients *gradients = &graph->gradients;
    gradients->count = gw_smaller(gradients->count, count);
    graph->tape.n_gradients = (uint32_t)gw_smaller(graph->tape.n_gradients, count);
    if (gradients->output >= count) gradients->output = GW_NO_INDEX;
}
