/* A loop's values, without a program: each turn sets the body's leaves and reads its nodes. */
#include <string.h>

#include "graph/evaluate.h"
#include "graph/scan.h"

typedef struct {
    gw_node loop;
    gw_scan_info info;
    gw_node_list results; /* that are to be written */
    char **operands;      /* dense buffers; those of the carries change with each turn */
} eager_scan;

static size_t bytes_of_node(gw_node node) {
    return gw_size(node) * gw_type_width(node.graph->options.type);
}

static void store_elements(gw_node node, const void *data) {
    if (gw_rank_of(node) == 0)
        node.graph->tape.values[node.index] = gw_element(node.graph->options.type, data, 0);
    else
        memcpy(gw_tensor_record_at(node.graph, node.index)->data, data, bytes_of_node(node));
}

static bool set_body_leaf(gw_node leaf, const void *data) {
    if (!gw_begin_write(leaf.graph, leaf.index, false)) return false;
    gw_outdate(leaf.graph, leaf.index);
    store_elements(leaf, data);
    return true;
}

/* NULL on failure. */
static char *read_body_node(gw_graph *body, size_t index) {
    return gw_evaluate(body, index) == GW_OK ? gw_dense_buffer_at(body, index) : NULL;
}

static bool ready_eager_scan(eager_scan *s) {
    gw_graph *graph = s->loop.graph;
    gw_node_list *results = &s->results;
    size_t place = 0;
    for (gw_node result; (result = gw_next_scan_result(s->loop, &place)).graph;) {
        if (gw_is_current_at(graph, result.index)) continue;
        if (!GW_RESERVE(gw_allocator_of(graph), results->nodes, results->capacity,
                        results->count + 1))
            return gw_out_of_memory(graph);
        results->nodes[results->count++] = result.index;
        gw_tensor_record *tensor = &graph->tensors[place];
        tensor->revision++;
        if (!tensor->shape) continue;
        gw_drop_buffer(&graph->buffers, tensor->data);
        if (!(tensor->data = gw_take_elements(graph, gw_size(result)))) return false;
        memset(tensor->data, 0, bytes_of_node(result));
    }
    s->operands = gw_allocate_zeros(gw_allocator_of(graph), s->info.n_leaves, sizeof(char *));
    if (!s->operands) return gw_out_of_memory(graph);
    for (size_t k = 0; k < s->info.n_leaves; k++)
        if (!(s->operands[k] = gw_dense_buffer_at(graph, gw_operand_of(s->loop, k).index)) ||
            !set_body_leaf(s->info.leaves[k], s->operands[k]))
            return false;
    return true;
}

static bool collect_eager_turn(const eager_scan *s, size_t t) {
    gw_graph *body = s->info.body;
    for (size_t i = 0; i < s->results.count; i++) {
        const gw_tensor_record *result = gw_tensor_record_at(s->loop.graph, s->results.nodes[i]);
        if (result->operation.op != GW_OP_SCAN_EACH) continue;
        const size_t bytes = bytes_of_node(gw_handle(body, result->operation.begin));
        char *values = read_body_node(body, result->operation.begin);
        if (!values) return false;
        memcpy((char *)result->data + t * bytes, values, bytes);
        gw_drop_buffer(&body->buffers, values);
    }
    return true;
}

static bool take_eager_turn(const eager_scan *s, size_t t) {
    const gw_scan_info *info = &s->info;
    for (size_t k = 0; k < info->n_carries + info->n_sequences; k++) {
        const size_t offset = k < info->n_carries ? 0 : t * bytes_of_node(info->leaves[k]);
        if (!set_body_leaf(info->leaves[k], s->operands[k] + offset)) return false;
    }
    for (size_t k = 0; k < info->n_carries; k++) {
        gw_drop_buffer(&info->body->buffers, s->operands[k]);
        if (!(s->operands[k] = read_body_node(info->body, info->nexts[k].index))) return false;
    }
    return collect_eager_turn(s, t) &&
           (!info->until.graph || gw_evaluate(info->body, info->until.index) == GW_OK);
}

static bool take_eager_turns(const eager_scan *s) {
    const gw_scan_info *info = &s->info;
    gw_graph *graph = s->loop.graph;
    const size_t count =
        gw_turns_below(gw_tape_value(gw_operand_of(s->loop, info->n_leaves)), info->turns);
    /* The body borrows the threads. */
    const gw_workers own = info->body->workers;
    info->body->workers = graph->workers;
    bool ran = true;
    size_t taken = 0;
    for (bool ends = false; ran && !ends && taken < count; taken++) {
        ran = take_eager_turn(s, info->reverse ? count - 1 - taken : taken);
        ends = info->until.graph && gw_tape_value(info->until) != 0;
    }
    graph->tape.values[s->loop.index] = (double)taken;
    graph->workers = info->body->workers, info->body->workers = own;
    return ran;
}

gw_status gw_compute_scan(gw_graph *graph, size_t loop) {
    eager_scan s = {gw_handle(graph, loop), .info = gw_scan_inspect(gw_handle(graph, loop))};
    const bool ran = ready_eager_scan(&s) && take_eager_turns(&s);
    for (size_t i = 0; ran && i < s.results.count; i++) {
        const gw_tensor_record *result = gw_tensor_record_at(graph, s.results.nodes[i]);
        if (result->operation.op == GW_OP_SCAN_LAST)
            store_elements(gw_handle(graph, result->node), s.operands[result->operation.begin]);
    }
    for (size_t k = 0; s.operands && k < s.info.n_leaves; k++)
        gw_drop_buffer(&graph->buffers, s.operands[k]);
    gw_release(gw_allocator_of(graph), s.operands);
    gw_release(gw_allocator_of(graph), s.results.nodes);
    const gw_status status = gw_raise_body_error(s.info.body, graph);
    return ran || status != GW_OK ? status : GW_ERROR_MEMORY;
}
