/* Ops that take tensors apart and put them together, each beside its rule. They come in pairs,
 * and each of a pair is the other's derivative. */
#include "graph/build.h"

static gw_extent with_length(gw_extent shape, size_t axis, size_t length) {
    return gw_extent_with(gw_extent_without(shape, axis), axis, length, false);
}

static gw_node append_pad(gw_node x, gw_extent shape, uint32_t axis, size_t begin, size_t step) {
    if (!gw_is_live(x) || !gw_append_link(x.graph, x.index, begin)) return gw_failed(x.graph);
    return gw_append_detailed(x.graph, &(gw_operation){.op = GW_OP_PAD, .axis = axis, .step = step},
                              gw_shape_id(x.graph, GW_OP_PAD, shape), 1, 0);
}

static bool check_range(const char *caller, gw_node x, size_t begin, size_t end, size_t length) {
    if (begin < end && end <= length) return true;
    gw_fail(x.graph, GW_ERROR_ARGUMENT,
            "%s: for %s, entries %zu up to %zu do not lie within the %zu of the axis", caller,
            gw_describe(x).text, begin, end, length);
    return false;
}

gw_node gw_slice(gw_node x, int axis, size_t begin, size_t end) {
    const gw_extent shape = gw_extent_of(x);
    gw_operation slice = {.op = GW_OP_SLICE, .begin = begin, .step = 1};
    if (!gw_check_axis("slice", x, axis, &slice.axis) ||
        !check_range("slice", x, begin, end, shape.dims[slice.axis]))
        return gw_failed(x.graph);
    return gw_append_operation(&slice, with_length(shape, slice.axis, end - begin), 1, &x);
}

gw_node gw_slice_rule(const gw_site *at) {
    return append_pad(at->g, gw_extent_of(at->x), at->operation.axis, at->operation.begin,
                      at->operation.step);
}

gw_node gw_at(gw_node x, size_t i) {
    gw_operation entry = {.op = GW_OP_AT, .begin = i};
    if (!gw_check_axis("at", x, 0, &entry.axis)) return gw_failed(x.graph);
    const gw_extent shape = gw_extent_of(x);
    if (i >= shape.dims[entry.axis])
        return gw_fail(x.graph, GW_ERROR_ARGUMENT, "at: %s has no entry %zu", gw_describe(x).text,
                       i);
    return gw_append_operation(&entry, gw_extent_without(shape, entry.axis), 1, &x);
}

gw_node gw_at_rule(const gw_site *at) {
    const uint32_t axis = at->operation.axis;
    return append_pad(gw_expand(at->g, (int)axis), gw_extent_of(at->x), axis, at->operation.begin,
                      1);
}

gw_node gw_pad(gw_node x, int axis, size_t begin, size_t length) {
    const gw_extent shape = gw_extent_of(x);
    uint32_t along;
    if (!gw_check_axis("pad", x, axis, &along) ||
        !check_range("pad", x, begin, begin + shape.dims[along], length))
        return gw_failed(x.graph);
    return append_pad(x, with_length(shape, along, length), along, begin, 1);
}

gw_node gw_pad_rule(const gw_site *at) {
    const gw_operation slice = gw_place_of_part(&at->operation, gw_operand_begin(at->y, at->k));
    return gw_append_operation(&slice, gw_extent_of(at->x), 1, &at->g);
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
                                  stack ? "differ in shape" : "differ beside the axis");
        rest.batch |= own.batch;
    }
    if (!gw_check_rank(name, graph, rest.rank + 1U)) return gw_failed(graph);
    size_t length = 0;
    for (size_t k = 0; k < n; k++) {
        if (!gw_append_link(graph, parts[k].index, length)) return gw_failed(graph);
        length += stack ? 1 : gw_extent_of(parts[k]).dims[axis];
    }
    return gw_append_detailed(graph, &(gw_operation){.op = op, .axis = axis, .step = !stack},
                              gw_shape_id(graph, op, gw_extent_with(rest, axis, length, false)), n,
                              0);
}

gw_node gw_stack(size_t n, const gw_node *parts) { return join_parts(GW_OP_STACK, n, parts, 0); }

gw_node gw_stack_rule(const gw_site *at) { return gw_pad_rule(at); }

gw_node gw_concat(size_t n, const gw_node *parts, int axis) {
    return join_parts(GW_OP_CONCAT, n, parts, axis);
}

gw_node gw_concat_rule(const gw_site *at) { return gw_pad_rule(at); }

static gw_node append_indexed(gw_op op, gw_node x, gw_node indices, gw_extent shape,
                              size_t entries) {
    if (!gw_is_live(x)) return x;
    if (x.graph->options.type == GW_FLOAT && entries > 1 << 24)
        return gw_fail(x.graph, GW_ERROR_LIMIT, "%s: floats cannot index more than 2^24 entries",
                       gw_ops[op].name);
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
