/* Making the nodes that have no operands. */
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
    uint32_t first;
    if (!gw_check_axis("row_count", x, 0, &first)) return gw_failed(x.graph);
    return gw_axis_length(x.graph, gw_extent_of(x), 0);
}

gw_node gw_leaf(gw_graph *graph, gw_op op, gw_extent shape, const double *values) {
    if (shape.rank == 0)
        return gw_append_scalar(graph, (gw_record){.op = (uint16_t)op}, values ? *values : 0);
    const gw_node leaf = gw_append_tensor_record(graph, &(gw_operation){.op = op},
                                                 gw_shape_id(graph, op, shape), 0, 0);
    if (!gw_is_live(leaf)) return leaf;
    if (!(gw_tensor_record_at(graph, leaf.index)->data =
              gw_take_elements(graph, gw_extent_size(shape))))
        return gw_keep_unless_failed(graph, leaf.index, gw_failed(graph));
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
    if (!gw_check_rank("batch", graph, shape.rank)) return gw_failed(graph);
    gw_extent extent = gw_extent_from(shape);
    extent.batch = 1;
    return name_new_leaf(gw_leaf(graph, GW_OP_CONST, extent, NULL), name);
}

gw_node gw_mark_transposed(gw_node matrix) {
    if (!gw_check_node("mark_transposed", matrix)) return gw_failed(matrix.graph);
    if (gw_extent_of(matrix).rank != 2)
        return gw_fail(matrix.graph, GW_ERROR_SHAPE, "mark_transposed: %s is not a matrix",
                       gw_describe(matrix).text);
    gw_tensor_record_at(matrix.graph, matrix.index)->transposed_in_files = true;
    return matrix;
}
