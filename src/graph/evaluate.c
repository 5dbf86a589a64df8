#include "graph/evaluate.h"

#include "graph/handles.h"
#include "graph/number_rules.h"

gw_numbers gw_numbers_at(const gw_graph *graph, size_t index) {
    if (gw_is_scalar_at(graph, index))
        return (gw_numbers){GW_DOUBLE, &graph->tape.values[index], 1};
    const gw_detail *detail = gw_detail_at(graph, index);
    return (gw_numbers){graph->options.type, detail->data, gw_extent_size(detail->operation.shape)};
}

static gw_status compute_detailed(gw_graph *graph, size_t index) {
    const gw_detail *detail = gw_detail_at(graph, index);
    const gw_type type = graph->options.type;
    const size_t n = gw_input_count_at(graph, index);
    /* After the sources comes room for each scalar, and for the result, in the graph's type. */
    if (!GW_RESERVE(gw_allocator_of(graph), graph->sources, graph->source_capacity, n + n / 4 + 1))
        return gw_out_of_memory(graph), GW_ERROR_MEMORY;
    char *scalars = (char *)(graph->sources + n);
    const bool product = gw_ops[detail->operation.op].method == GW_BY_PRODUCT;
    for (size_t k = 0; k < n; k++) {
        const uint32_t input = gw_input_at(graph, index, k);
        const gw_link link = graph->links[detail->first_link + k];
        void *data = gw_numbers_at(graph, input).data;
        if (gw_is_scalar_at(graph, input)) {
            data = scalars + (k + 1) * sizeof(double);
            gw_set_element(type, data, 0, graph->tape.values[input]);
        }
        graph->sources[k] = (gw_source){data, gw_extent_at(graph, input), link.begin,
                                        product && input != link.node};
    }
    if (detail->data == graph->sources[0].data) return GW_OK;

    const gw_call call = {&detail->operation, graph->sources, n,
                          detail->data ? detail->data : scalars};
    if (!gw_workers_reserve(&graph->workers, gw_allocator_of(graph), gw_call_needs(&call, type),
                            graph->options.threads))
        return gw_out_of_memory(graph), GW_ERROR_MEMORY;
    const gw_status status = gw_call_run(&call, graph->kernels, &graph->workers, &graph->failure);
    if (!detail->data) graph->tape.values[index] = gw_element(type, scalars, 0);
    return status;
}

gw_status gw_compute(gw_graph *graph, size_t index) {
    const gw_op op = gw_op_of_index(graph, index);
    if (gw_ops[op].method == GW_BY_LEAF) return GW_OK;
    if (gw_detail_at(graph, index)) return compute_detailed(graph, index);
    double x[3];
    read_operands(gw_ops[op].form, &graph->tape.records[index], graph->tape.values, x);
    graph->tape.values[index] = gw_rounded(graph->options.type, rule_value(op, x[0], x[1], x[2]));
    return GW_OK;
}

static bool has_outdated_input(const gw_graph *graph, size_t index) {
    const bool detailed = gw_detail_at(graph, index) != NULL;
    for (size_t k = detailed ? gw_input_count_at(graph, index) : gw_operand_count_at(graph, index);
         k-- > 0;)
        if (graph->tape
                .records[detailed ? gw_input_at(graph, index, k) : gw_operand_at(graph, index, k)]
                .flags)
            return true;
    return false;
}

void gw_catch_up(gw_graph *graph) {
    gw_attachment *ahead = graph->ahead;
    graph->ahead = NULL;
    if (ahead) ahead->store(ahead);
}

gw_status gw_refresh(gw_graph *graph) {
    gw_catch_up(graph);
    gw_record *records = graph->tape.records;
    const size_t end = gw_smaller(graph->tape.count, graph->draft_from);
    gw_status status = GW_OK;
    for (size_t i = graph->outdated_from; i < end; i++) {
        if (!records[i].flags && !has_outdated_input(graph, i)) continue;
        records[i].flags = GW_OUTDATED;
        const gw_status computed = gw_compute(graph, i);
        if (computed == GW_ERROR_MEMORY) return computed;
        if (status == GW_OK) status = computed;
    }
    for (size_t i = graph->outdated_from; i < end; i++) records[i].flags = 0;
    graph->outdated_from = SIZE_MAX;
    return status;
}

void gw_outdate(gw_graph *graph, size_t index) {
    graph->tape.records[index].flags = GW_OUTDATED;
    graph->outdated_from = gw_smaller(graph->outdated_from, index);
    gw_detail *detail = gw_detail_at(graph, index);
    graph->writes++;
    if (graph->n_branches) gw_end_recording(graph);
    if (detail) detail->revision = graph->writes;
    if (graph->gradients.state == GW_GRADIENTS_CURRENT)
        gw_set_gradient_state(graph, GW_GRADIENTS_OUTDATED);
}

bool gw_check_access(const char *caller, gw_node node, gw_span span, size_t n,
                     const double *array) {
    if (!gw_check_node(caller, node)) return false;
    gw_graph *graph = node.graph;
    const size_t size = gw_numbers_at(graph, node.index).size;
    if (span == GW_ONLY_ELEMENT && size != 1)
        gw_fail(graph, GW_ERROR_SHAPE, "%s: %s is not a scalar; use gw_%s_at", caller,
                gw_describe(node).text, caller);
    else if (span == GW_ONE_ELEMENT && n >= size)
        gw_fail(graph, GW_ERROR_ARGUMENT, "%s: %s has no element %zu", caller,
                gw_describe(node).text, n);
    else if (span == GW_ALL_ELEMENTS && n != size)
        gw_fail(graph, GW_ERROR_SHAPE, "%s: %s has %zu elements, not %zu", caller,
                gw_describe(node).text, size, n);
    else if (span == GW_ALL_ELEMENTS && !array)
        gw_fail(graph, GW_ERROR_ARGUMENT, "%s: the array is NULL", caller);
    else
        return true;
    return false;
}

static gw_status read_values(const char *caller, gw_node node, gw_span span, size_t n,
                             double *values) {
    gw_graph *graph = node.graph;
    if (!gw_check_access(caller, node, span, n, values)) return gw_failed_status(graph);
    gw_catch_up(graph);
    if (gw_ops[gw_op_of(node)].method != GW_BY_LEAF) {
        if (node.index >= graph->draft_from && !gw_check_outside_draft(caller, graph))
            return GW_ERROR_STATE;
        const gw_status status = node.index >= graph->outdated_from ? gw_refresh(graph) : GW_OK;
        if (status != GW_OK) return status;
    }
    const gw_numbers numbers = gw_numbers_at(graph, node.index);
    if (span == GW_ALL_ELEMENTS)
        gw_convert(GW_DOUBLE, values, numbers.type, numbers.data, n);
    else
        *values = gw_element(numbers.type, numbers.data, n);
    return GW_OK;
}

__attribute__((noinline)) static double read_only_value(gw_node node) {
    double value = NAN;
    read_values("value", node, GW_ONLY_ELEMENT, 0, &value);
    return value;
}

double gw_value(gw_node node) {
    const bool current = gw_tape_takes(node, node) &&
                         gw_tape_index(node) < node.graph->outdated_from && !node.graph->ahead;
    return current ? gw_tape_value(node) : read_only_value(node);
}

double gw_value_at(gw_node node, size_t i) {
    double value = NAN;
    read_values("value_at", node, GW_ONE_ELEMENT, i, &value);
    return value;
}

gw_status gw_values(gw_node node, size_t n, double *values) {
    return read_values("values", node, GW_ALL_ELEMENTS, n, values);
}
