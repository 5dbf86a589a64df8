/* Making and setting the nodes that have no operands. */
#include <string.h>

#include "graph/build.h"
#include "graph/evaluate.h"

static gw_node name_new_leaf(gw_node leaf, const char *name) {
    if (!name || !gw_is_live(leaf)) return leaf;
    return gw_keep_unless_failed(leaf.graph, leaf.index, gw_name(leaf, name));
}

gw_node gw_tape_leaf_call(gw_graph *graph, gw_tape_op op, const char *name, double value) {
    if (!graph) return gw_failed(NULL);
    return name_new_leaf(
        gw_append_scalar(graph, (gw_record){.op = op == GW_TAPE_VAR ? GW_OP_VAR : GW_OP_CONST},
                         value),
        name);
}

gw_node gw_number(gw_graph *graph, double value) {
    return graph ? gw_append_scalar(graph, (gw_record){.op = GW_OP_NUMBER}, value)
                 : gw_failed(NULL);
}

gw_node gw_axis_length(gw_graph *graph, gw_extent shape, size_t axis) {
    const gw_record record = {.op = gw_is_batch_axis(shape, axis) ? GW_OP_ROW_COUNT : GW_OP_NUMBER};
    return gw_append_scalar(graph, record, (double)shape.dims[axis]);
}

gw_node gw_row_count(gw_node x) {
    if (!gw_check_axis("row_count", x, 0)) return gw_failed(x.graph);
    return gw_axis_length(x.graph, gw_extent_of(x), 0);
}

gw_node gw_leaf(gw_graph *graph, gw_op op, gw_extent shape, const double *values) {
    if (shape.rank == 0)
        return gw_append_scalar(graph, (gw_record){.op = (uint16_t)op}, values ? *values : 0);
    const gw_node leaf = gw_append_detailed(graph, &(gw_operation){.op = op, .shape = shape}, 0, 0);
    if (!gw_is_live(leaf)) return leaf;
    const gw_numbers numbers = gw_numbers_at(graph, leaf.index);
    if (values)
        gw_convert(numbers.type, numbers.data, GW_DOUBLE, values, numbers.size);
    else
        memset(numbers.data, 0, numbers.size * gw_type_width(numbers.type));
    return leaf;
}

static gw_node named_leaf(gw_graph *graph, gw_op op, const char *name, gw_shape shape,
                          const double *values) {
    if (!graph || !gw_check_rank(gw_ops[op].name, graph, shape.rank)) return gw_failed(graph);
    return name_new_leaf(gw_leaf(graph, op, gw_extent_from(shape), values), name);
}

gw_node gw_tensor(gw_graph *graph, const char *name, gw_shape shape, const double *values) {
    return named_leaf(graph, GW_OP_VAR, name, shape, values);
}

gw_node gw_vector(gw_graph *graph, const char *name, size_t n, const double *values) {
    return gw_tensor(graph, name, (gw_shape){1, {n}}, values);
}

gw_node gw_matrix(gw_graph *graph, const char *name, size_t rows, size_t cols,
                  const double *row_major) {
    return gw_tensor(graph, name, (gw_shape){2, {rows, cols}}, row_major);
}

gw_node gw_const_tensor(gw_graph *graph, const char *name, gw_shape shape, const double *values) {
    return named_leaf(graph, GW_OP_CONST, name, shape, values);
}

gw_node gw_batch(gw_graph *graph, const char *name, gw_shape shape) {
    if (!graph || !gw_check_outside_draft("batch", graph)) return gw_failed(graph);
    if (shape.rank == 0)
        return gw_fail(graph, GW_ERROR_SHAPE, "batch: the shape needs a first axis, for the rows");
    const gw_node leaf = gw_const_tensor(graph, name, shape, NULL);
    if (!gw_is_live(leaf)) return leaf;
    gw_detail_at(graph, leaf.index)->operation.shape.batch = 1;
    /* Nobody wants the values that follow from these zeros, so leave them to the first read. */
    graph->outdated_from = gw_smaller(graph->outdated_from, leaf.index);
    return leaf;
}

gw_node gw_mark_transposed(gw_node matrix) {
    if (!gw_check_node("mark_transposed", matrix)) return gw_failed(matrix.graph);
    if (gw_extent_of(matrix).rank != 2)
        return gw_fail(matrix.graph, GW_ERROR_SHAPE, "mark_transposed: %s is not a matrix",
                       gw_describe(matrix).text);
    gw_detail_at(matrix.graph, matrix.index)->transposed_in_files = true;
    return matrix;
}

bool gw_check_settable(const char *caller, gw_node leaf) {
    const gw_op op = gw_op_of(leaf);
    if (op == GW_OP_VAR || op == GW_OP_CONST) return gw_check_outside_draft(caller, leaf.graph);
    gw_fail(leaf.graph, GW_ERROR_ARGUMENT, "%s: %s cannot be set; only variables and data can",
            caller, gw_describe(leaf).text);
    return false;
}

static gw_status write_values(const char *caller, gw_node leaf, gw_span span, size_t n,
                              const double *values) {
    if (!gw_check_access(caller, leaf, span, n, values) || !gw_check_settable(caller, leaf))
        return gw_failed_status(leaf.graph);
    const gw_attachment *ahead = leaf.graph->ahead;
    if (ahead && ahead->changes(ahead, leaf.index)) gw_catch_up(leaf.graph);
    const gw_numbers numbers = gw_numbers_at(leaf.graph, leaf.index);
    if (span == GW_ALL_ELEMENTS && n > 1)
        gw_convert(numbers.type, numbers.data, GW_DOUBLE, values, n);
    else
        gw_set_element(numbers.type, numbers.data, span == GW_ONE_ELEMENT ? n : 0,
                       gw_rounded(leaf.graph->options.type, *values));
    gw_outdate(leaf.graph, leaf.index);
    return GW_OK;
}

gw_status gw_set(gw_node leaf, double value) {
    return write_values("set", leaf, GW_ONLY_ELEMENT, 0, &value);
}

gw_status gw_set_at(gw_node leaf, size_t i, double value) {
    return write_values("set_at", leaf, GW_ONE_ELEMENT, i, &value);
}

gw_status gw_set_values(gw_node leaf, size_t n, const double *values) {
    return write_values("set_values", leaf, GW_ALL_ELEMENTS, n, values);
}
