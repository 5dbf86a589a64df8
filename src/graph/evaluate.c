#include "graph/evaluate.h"

#include "graph/ancestors.h"
#include "graph/compute.h"
#include "graph/handles.h"
#include "graph/number_rules.h"
#include "graph/scan.h"

void *gw_dense_buffer_at(gw_graph *graph, size_t index) {
    gw_one_element cell;
    const gw_source source = gw_source_at(graph, index, &cell);
    const gw_tensor_record *owner = gw_tensor_record_at(graph, gw_owner_at(graph, index));
    if (owner && source.data == owner->data && !source.strides) return gw_hold_buffer(owner->data);
    void *copy = gw_take_elements(graph, gw_extent_size(*source.shape));
    if (copy && gw_move_elements(graph, &(gw_source){copy, source.shape, NULL, 0}, &source, false))
        return copy;
    gw_drop_buffer(&graph->buffers, copy);
    return NULL;
}

/* Notes what each input holds now, and says whether any has changed since the last time. */
static bool note_inputs(const gw_graph *graph, const gw_tensor_record *tensor) {
    bool changed = false;
    for (gw_link *link = &graph->links[tensor->first_link], *end = link + tensor->n_links;
         link < end; link++) {
        const uint32_t input = gw_owner_at(graph, link->node);
        const uint64_t now = gw_is_scalar_at(graph, input)
                                 ? gw_tape_bits(graph->tape.values[input])
                                 : gw_tensor_record_at(graph, input)->revision;
        changed |= now != link->seen;
        link->seen = now;
    }
    return changed;
}

static gw_status run_tensor_node(gw_graph *graph, const gw_tensor_record *tensor, void *result) {
    const size_t n = tensor->n_links;
    /* After the sources come their cells. */
    if (!GW_RESERVE(gw_allocator_of(graph), graph->sources, graph->source_capacity, n + n / 2 + 1))
        return gw_out_of_memory(graph), GW_ERROR_MEMORY;
    gw_source *sources = graph->sources;
    gw_one_element *cells = (gw_one_element *)(sources + n);
    const gw_link *links = &graph->links[tensor->first_link];
    bool copied = false, ready = true;
    for (size_t k = 0; k < n; k++) {
        sources[k] = gw_source_at(graph, links[k].node, &cells[k]);
        sources[k].begin = links[k].begin;
        if (!sources[k].strides ||
            gw_reads_strides(tensor->operation.op, sources[k].shape, sources[k].strides))
            continue;
        sources[k].data = gw_dense_buffer_at(graph, links[k].node), sources[k].strides = NULL;
        copied = true, ready &= sources[k].data != NULL;
    }
    const gw_call call = {&tensor->operation, gw_shape_at(graph, tensor->shape), sources, n,
                          result};
    const gw_status status = ready ? gw_run_call(graph, &call) : GW_ERROR_MEMORY;
    for (size_t k = 0; copied && k < n; k++)
        if (gw_source_at(graph, links[k].node, &cells[k]).strides != sources[k].strides)
            gw_drop_buffer(&graph->buffers, sources[k].data);
    return status;
}

static gw_status compute_tensor_node(gw_graph *graph, gw_tensor_record *tensor) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a tensor node has a record */
    const gw_evaluation method = gw_ops[tensor->operation.op].method;
    gw_record *record = &graph->tape.records[tensor->node];
    gw_one_element cell = {0};
    if (!tensor->shape && (method == GW_BY_VIEW || method == GW_BY_BODY)) {
        const uint32_t owner = gw_input_at(graph, tensor->node, 0);
        graph->tape.values[tensor->node] =
            gw_element(graph->options.type, gw_source_at(graph, owner, &cell).data, tensor->offset);
        return GW_OK;
    }
    /* A loop writes its results. */
    if (gw_is_scan_result(tensor->operation.op)) return GW_OK;
    if (!note_inputs(graph, tensor) && record->flags != GW_UNCOMPUTED) return GW_OK;
    record->flags = GW_UNCOMPUTED;
    if (tensor->operation.op == GW_OP_SCAN) return gw_compute_scan(graph, tensor->node);
    /* A gradient may share the old buffer. */
    if (tensor->shape && (!tensor->data || gw_head_of(tensor->data)->holders > 1)) {
        gw_drop_buffer(&graph->buffers, tensor->data);
        tensor->data = gw_take_elements(graph, gw_extent_size(*gw_shape_at(graph, tensor->shape)));
        if (!tensor->data) return GW_ERROR_MEMORY;
    }
    tensor->revision++;
    const gw_status status = run_tensor_node(graph, tensor, tensor->shape ? tensor->data : &cell);
    if (!tensor->shape && status == GW_OK)
        graph->tape.values[tensor->node] = gw_element(graph->options.type, &cell, 0);
    return status;
}

/* Its inputs are current. */
GW_ALWAYS_INLINE gw_status compute_node(gw_graph *graph, size_t index) {
    gw_record *record = &graph->tape.records[index];
    if (record->op == GW_OP_TENSOR) {
        const gw_status status = compute_tensor_node(graph, &graph->tensors[record->first]);
        if (status != GW_OK) return status;
    } else if (record->op > GW_OP_TENSOR) {
        double x[3];
        read_operands(gw_ops[record->op].form, record, graph->tape.values, x);
        graph->tape.values[index] =
            gw_rounded(graph->options.type, rule_value((gw_op)record->op, x[0], x[1], x[2]));
    }
    record->flags = graph->epoch;
    return GW_OK;
}

/* A scalar gets a value when it is built. That value holds if its operands' did. */
static void adopt_new_scalars(gw_graph *graph) {
    gw_record *records = graph->tape.records;
    for (size_t i = gw_larger(graph->unchecked_from, graph->outdated_from); i < graph->tape.count;
         i++) {
        gw_record *record = &records[i];
        if (record->flags || record->op <= GW_OP_TENSOR) continue;
        const gw_form form = gw_ops[record->op].form;
        if (gw_is_current_at(graph, record->first) &&
            (form == GW_FORM_UNARY || form == GW_FORM_CONSTANT ||
             (gw_is_current_at(graph, record->rest.others[0]) &&
              (form == GW_FORM_BINARY || gw_is_current_at(graph, record->rest.others[1])))))
            record->flags = graph->epoch;
    }
    graph->unchecked_from = graph->tape.count;
}

static void begin_epoch(gw_graph *graph) {
    graph->unchecked_from = graph->tape.count;
    if (!graph->epoch_is_used) return;
    graph->epoch_is_used = false;
    if (++graph->epoch) return;
    graph->epoch = GW_FIRST_EPOCH;
    for (gw_record *record = graph->tape.records + graph->tape.count;
         record-- > graph->tape.records;)
        if (record->flags >= GW_FIRST_EPOCH) record->flags = 0;
}

void gw_outdate(gw_graph *graph, size_t index) {
    gw_tensor_record *tensor = gw_tensor_record_at(graph, index);
    graph->writes++;
    if (tensor) tensor->revision = graph->writes;
    /* What a branch chose may not depend on the leaf in any other way. */
    graph->outdated_from = graph->n_branches ? 0 : gw_smaller(graph->outdated_from, index);
    if (graph->n_branches) gw_end_recording(graph);
    begin_epoch(graph);
    if (graph->gradients.state == GW_GRADIENTS_CURRENT)
        graph->gradients.state = GW_GRADIENTS_OUTDATED;
}

void gw_catch_up(gw_graph *graph) {
    gw_attachment *ahead = graph->ahead;
    graph->ahead = NULL;
    if (ahead) ahead->store(ahead);
}

/* A number is never outdated, but a branch may have chosen it. */
static bool needs_no_work(const gw_graph *graph, size_t index, const void *context) {
    (void)context;
    return gw_is_current_at(graph, index) &&
           !(graph->n_recordings && graph->tape.records[index].op == GW_OP_NUMBER);
}

/* A derivative's inner tensors give their memory back as soon as all their readers have run. */
static void count_readers(const gw_graph *graph, const gw_tensor_record *tensor) {
    for (size_t k = gw_input_count_at(graph, tensor->node); k-- > 0;) {
        gw_tensor_record *input = gw_tensor_record_at(graph, gw_input_at(graph, tensor->node, k));
        if (input && input->readers && !gw_is_current_at(graph, input->node)) input->pending++;
    }
}

static void release_inputs(gw_graph *graph, gw_tensor_record *tensor) {
    tensor->unread = tensor->pending >= tensor->readers ? tensor->pending : 0;
    for (size_t k = gw_input_count_at(graph, tensor->node); k-- > 0;) {
        gw_tensor_record *input = gw_tensor_record_at(graph, gw_input_at(graph, tensor->node, k));
        if (!input || !input->unread || --input->unread) continue;
        gw_drop_buffer(&graph->buffers, input->data);
        input->data = NULL;
        graph->tape.records[input->node].flags = GW_UNCOMPUTED;
    }
}

static gw_status compute_listed(gw_graph *graph, const gw_node_list *list, size_t root) {
    const bool releases = graph->has_derivatives && graph->n_tensors && root < graph->draft_from;
    const uint32_t *end = list->nodes + list->count;
    for (const uint32_t *node = list->nodes; releases && node < end; node++)
        if (gw_tensor_record_at(graph, *node))
            count_readers(graph, gw_tensor_record_at(graph, *node));
    if (releases && gw_tensor_record_at(graph, root)) gw_tensor_record_at(graph, root)->pending = 0;
    gw_status status = GW_OK;
    for (const uint32_t *node = list->nodes; status == GW_OK && node < end; node++) {
        status = compute_node(graph, *node);
        if (releases && status == GW_OK && gw_tensor_record_at(graph, *node))
            release_inputs(graph, gw_tensor_record_at(graph, *node));
    }
    for (const uint32_t *node = list->nodes; releases && node < end; node++) {
        gw_tensor_record *tensor = gw_tensor_record_at(graph, *node);
        if (tensor) tensor->pending = tensor->unread = 0;
    }
    /* What was computed before a branch failed must fail at its next read too. */
    if (status != GW_OK) begin_epoch(graph);
    return status;
}

gw_status gw_evaluate(gw_graph *graph, size_t index) {
    if (graph->ahead) gw_catch_up(graph);
    if (graph->outdated_from == SIZE_MAX) return GW_OK;
    const size_t root = gw_owner_at(graph, index);
    graph->epoch_is_used = true;
    adopt_new_scalars(graph);
    if (needs_no_work(graph, root, NULL)) return GW_OK;
    /* Where a good part of a graph of scalars is needed, one pass over all of it is quicker. */
    const bool may_pass = !graph->n_tensors;
    const gw_walk_options options = {GW_FOLLOW_INPUTS, root < graph->draft_from,
                                     may_pass ? 8 + (root - graph->outdated_from) / 16 : 0,
                                     needs_no_work, NULL};
    const gw_node handle = {graph, (uint32_t)root, 0};
    if (gw_list_ancestors(graph, 1, &handle, &options, &graph->listed))
        return compute_listed(graph, &graph->listed, root);
    if (!may_pass) return GW_ERROR_MEMORY;
    for (size_t i = graph->outdated_from; i <= root; i++)
        if (graph->tape.records[i].flags != graph->epoch) compute_node(graph, i);
    return GW_OK;
}
