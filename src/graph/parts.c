/* Ops that take tensors apart and put them together, each beside its rule. They come in pairs,
 * and each of a pair is the other's derivative. */
#include "graph/reductions.h"

static gw_extent with_length(gw_extent shape, size_t axis, size_t length) {
    return gw_extent_with(gw_extent_without(shape, axis), axis, length, false);
}

static gw_node append_pad(gw_node x, gw_extent shape, uint32_t axis, size_t begin, size_t step) {
    if (!gw_is_live(x) || !gw_append_link(x.graph, x.index, begin)) return gw_failed(x.graph);
    return gw_append_tensor_record(x.graph,
                                   &(gw_operation){.op = GW_OP_PAD, .axis = axis, .step = step},
                                   gw_shape_id(x.graph, GW_OP_PAD, shape), 1, 0);
}

static bool check_range(const char *caller, gw_node x, size_t begin, size_t end, size_t step,
                        size_t length) {
    if (step == 0)
        gw_fail(x.graph, GW_ERROR_ARGUMENT, "%s: for %s, the step must be 1 or more", caller,
                gw_describe(x).text);
    else if (begin >= end || end > length)
        gw_fail(x.graph, GW_ERROR_ARGUMENT,
                "%s: for %s, entries %zu up to %zu do not lie within the %zu of the axis", caller,
                gw_describe(x).text, begin, end, length);
    else
        return true;
    return false;
}

gw_node gw_slice_step(gw_node x, int axis, size_t begin, size_t end, size_t step) {
    const gw_extent shape = gw_extent_of(x);
    gw_operation slice = {.op = GW_OP_SLICE, .begin = begin};
    if (!gw_check_axis("slice", x, axis, &slice.axis) ||
        !check_range("slice", x, begin, end, step, shape.dims[slice.axis]))
        return gw_failed(x.graph);
    const size_t length = (end - begin - 1) / step + 1;
    slice.step = length > 1 ? step : 1;
    return gw_append_operation(&slice, with_length(shape, slice.axis, length), 1, &x);
}

gw_node gw_slice(gw_node x, int axis, size_t begin, size_t end) {
    return gw_slice_step(x, axis, begin, end, 1);
}

gw_node gw_slice_rule(const gw_site *at) {
    return append_pad(at->g, gw_extent_of(at->x), at->operation.axis, at->operation.begin,
                      at->operation.step);
}

gw_node gw_at_axis(gw_node x, int axis, size_t i) {
    gw_operation entry = {.op = GW_OP_AT, .begin = i};
    if (!gw_check_axis("at", x, axis, &entry.axis)) return gw_failed(x.graph);
    const gw_extent shape = gw_extent_of(x);
    if (i >= shape.dims[entry.axis])
        return gw_fail(x.graph, GW_ERROR_ARGUMENT, "at: %s has no entry %zu on axis %d",
                       gw_describe(x).text, i, axis);
    return gw_append_operation(&entry, gw_extent_without(shape, entry.axis), 1, &x);
}

gw_node gw_at(gw_node x, size_t i) { return gw_at_axis(x, 0, i); }

gw_node gw_at_rule(const gw_site *at) {
    const uint32_t axis = at->operation.axis;
    return append_pad(gw_expand(at->g, (int)axis), gw_extent_of(at->x), axis, at->operation.begin,
                      1);
}

gw_node gw_pad_step(gw_node x, int axis, size_t begin, size_t length, size_t step) {
    const gw_extent shape = gw_extent_of(x);
    uint32_t along;
    if (!gw_check_axis("pad", x, axis, &along)) return gw_failed(x.graph);
    const size_t gaps = shape.dims[along] - 1;
    const size_t end =
        gaps && step >= (SIZE_MAX - begin) / gaps ? SIZE_MAX : begin + gaps * step + 1;
    if (!check_range("pad", x, begin, end, step, length)) return gw_failed(x.graph);
    return append_pad(x, with_length(shape, along, length), along, begin, gaps ? step : 1);
}

gw_node gw_pad(gw_node x, int axis, size_t begin, size_t length) {
    return gw_pad_step(x, axis, begin, length, 1);
}

gw_node gw_pad_rule(const gw_site *at) {
    const gw_operation slice = gw_place_of_part(&at->operation, gw_operand_begin(at->y, at->k));
    return gw_append_operation(&slice, gw_extent_of(at->x), 1, &at->g);
}

/* With a matrix's elements in one row, its diagonal is a slice. */
static gw_node diag_body(gw_node x) {
    const gw_extent shape = gw_extent_of(x);
    const size_t rows = shape.dims[0], cols = shape.dims[shape.rank - 1];
    if (shape.rank == 2)
        return gw_slice_step(gw_reshape_to(x, (gw_extent){1, 0, {rows * cols}}), 0, 0,
                             gw_smaller(rows, cols) * cols, cols + 1);
    const gw_extent square = {2, 0, {rows, rows}};
    if (gw_shape_id(x.graph, GW_OP_DIAG, square) == GW_NONE) return gw_failed(x.graph);
    return gw_reshape_to(gw_pad_step(x, 0, 0, rows * rows, rows + 1), square);
}

gw_node gw_diag(gw_node x) {
    if (!gw_check_node("diag", x)) return gw_failed(x.graph);
    if (gw_rank_of(x) != 1 && gw_rank_of(x) != 2)
        return gw_fail(x.graph, GW_ERROR_SHAPE, "diag: %s is neither a vector nor a matrix",
                       gw_describe(x).text);
    const size_t count = x.graph->tape.count;
    return gw_wrap_body(&(gw_operation){.op = GW_OP_DIAG}, 1, &x, diag_body(x), count);
}

gw_node gw_diag_rule(const gw_site *at) {
    const gw_extent shape = gw_extent_of(at->x);
    const gw_node sent = gw_diag(at->g);
    if (shape.rank == 1 || shape.dims[0] == shape.dims[1]) return sent;
    return append_pad(sent, shape, shape.dims[1] > shape.dims[0], 0, 1);
}

gw_node gw_identity(gw_graph *graph, size_t n) {
    if (!graph) return gw_failed(graph);
    if (n == 0) return gw_fail(graph, GW_ERROR_SHAPE, "identity: the size must be 1 or more");
    const size_t count = graph->tape.count;
    return gw_keep_unless_failed(graph, count,
                                 gw_diag(gw_filled(graph, 1, (gw_extent){1, 0, {n}})));
}

gw_node gw_tr(gw_node matrix) {
    if (!gw_check_node("tr", matrix)) return gw_failed(matrix.graph);
    const gw_extent shape = gw_extent_of(matrix);
    if (shape.rank != 2 || shape.dims[0] != shape.dims[1])
        return gw_fail(matrix.graph, GW_ERROR_SHAPE, "tr: %s is not a square matrix",
                       gw_describe(matrix).text);
    const size_t count = matrix.graph->tape.count;
    return gw_keep_unless_failed(matrix.graph, count, gw_sum(gw_diag(matrix)));
}

/* A stack gives each part one entry of a new first axis; a concatenation lays them along one. */
static gw_node join_parts(gw_op op, size_t n, const gw_node *parts, int along) {
    uint32_t axis = 0;
    const char *name = gw_ops[op].name;
    const bool stack = op == GW_OP_STACK;
    gw_graph *graph = NULL;
    if (!gw_check_nodes(name, n, parts, &graph)) return gw_failed(graph);
    gw_extent rest = {0};
    for (size_t k = 0; k < n; k++) {
        if (!stack && !gw_check_axis(name, parts[k], along, &axis)) return gw_failed(graph);
        const gw_extent own =
            stack ? gw_extent_of(parts[k]) : gw_extent_without(gw_extent_of(parts[k]), axis);
        if (k == 0) rest = own;
        if (!gw_extent_equal(rest, own))
            return gw_fail_shapes(name, parts[0], parts[k],
                                  stack ? "differ in shape"
                                        : "differ on an axis other than the one being joined");
        rest.batch |= own.batch;
    }
    if (!gw_check_rank(name, graph, rest.rank + 1U)) return gw_failed(graph);
    size_t length = 0;
    for (size_t k = 0; k < n; k++) {
        if (!gw_append_link(graph, parts[k].index, length)) return gw_failed(graph);
        length += stack ? 1 : gw_extent_of(parts[k]).dims[axis];
    }
    return gw_append_tensor_record(
        graph, &(gw_operation){.op = op, .axis = axis, .step = !stack},
        gw_shape_id(graph, op, gw_extent_with(rest, axis, length, false)), n, 0);
}

gw_node gw_stack(size_t n, const gw_node *parts) { return join_parts(GW_OP_STACK, n, parts, 0); }

gw_node gw_stack_rule(const gw_site *at) { return gw_pad_rule(at); }

gw_node gw_concat(size_t n, const gw_node *parts, int axis) {
    return join_parts(GW_OP_CONCAT, n, parts, axis);
}

gw_node gw_concat_rule(const gw_site *at) { return gw_pad_rule(at); }

bool gw_check_entries(const char *caller, gw_graph *graph, size_t entries) {
    if (graph->options.type != GW_FLOAT || entries <= 1 << 24) return true;
    gw_fail(graph, GW_ERROR_LIMIT, "%s: floats cannot index more than 2^24 entries", caller);
    return false;
}

static gw_node append_indexed(gw_op op, gw_node x, gw_node indices, gw_extent shape,
                              size_t entries) {
    if (!gw_is_live(x)) return x;
    if (!gw_check_entries(gw_ops[op].name, x.graph, entries)) return gw_failed(x.graph);
    return gw_append_operation(&(gw_operation){.op = op}, shape, 2, (gw_node[]){x, indices});
}

gw_node gw_gather(gw_node table, gw_node indices) {
    gw_graph *graph = NULL;
    if (!gw_check_nodes("gather", 2, (gw_node[]){table, indices}, &graph) ||
        !gw_check_axis("gather", table, 0, &(uint32_t){0}))
        return gw_failed(graph);
    const gw_extent entries = gw_extent_of(table);
    gw_extent shape = gw_extent_of(indices);
    if (!gw_check_rank("gather", graph, shape.rank + entries.rank - 1U)) return gw_failed(graph);
    for (size_t axis = 1; axis < entries.rank; axis++)
        shape = gw_extent_append(shape, entries, axis);
    return append_indexed(GW_OP_GATHER, table, indices, shape, entries.dims[0]);
}

gw_node gw_gather_rule(const gw_site *at) {
    const gw_extent table = gw_extent_of(at->x);
    return append_indexed(GW_OP_SCATTER, at->g, at->other, table, table.dims[0]);
}

gw_node gw_scatter(gw_node x, gw_node indices, size_t length) {
    gw_graph *graph = NULL;
    if (!gw_check_nodes("scatter", 2, (gw_node[]){x, indices}, &graph)) return gw_failed(graph);
    const gw_extent picks = gw_extent_of(indices);
    gw_extent entry = gw_extent_of(x);
    for (size_t axis = 0; axis < picks.rank; axis++) {
        if (entry.rank == 0 || entry.dims[0] != picks.dims[axis])
            return gw_fail_shapes("scatter", x, indices,
                                  "do not fit: the first shape must begin with the second");
        entry = gw_extent_without(entry, 0);
    }
    if (!gw_check_rank("scatter", graph, entry.rank + 1U)) return gw_failed(graph);
    return append_indexed(GW_OP_SCATTER, x, indices, gw_extent_with(entry, 0, length, false),
                          length);
}

gw_node gw_scatter_rule(const gw_site *at) { return gw_gather(at->g, at->other); }
