/* The walk from the outputs to the inputs, and what the batch may not meet on the way. */
#include "graph/ancestors.h"
#include "graph/evaluate.h"
#include "graph/scan.h"
#include "io/onnx_ops.h"

/* In place of a node's value, which is 0 until the node is known to be needed. */
enum { ONNX_NEEDED = INT32_MAX };

/* Whether the operand has a fixed length where the result has the batch. Their axes are matched
 * from the end, past the last `skipped`. */
static bool meets_batch(gw_extent operand, gw_extent result, size_t skipped) {
    for (size_t i = skipped + 1; i <= gw_smaller(operand.rank, result.rank); i++)
        if (gw_is_batch_axis(result, result.rank - i) && operand.dims[operand.rank - i] > 1 &&
            !gw_is_batch_axis(operand, operand.rank - i))
            return true;
    return false;
}

static bool operand_fixes_batch(gw_node node, size_t k) {
    const gw_op op = gw_op_of(node);
    const gw_extent y = gw_extent_of(node), x = gw_extent_of(gw_operand_of(node, k));
    const size_t axis = gw_inspect(node).axis;
    switch (op) {
    case GW_OP_RESHAPE: return __builtin_popcount(x.batch) != __builtin_popcount(y.batch);
    case GW_OP_AT:
    case GW_OP_SLICE: return gw_is_batch_axis(x, axis);
    case GW_OP_PAD:
    case GW_OP_CONCAT:
        return gw_is_batch_axis(x, axis) || gw_is_batch_axis(y, axis) || meets_batch(x, y, 0);
    case GW_OP_DOT:
    case GW_OP_MATMUL: {
        const gw_extent a = gw_extent_of(gw_operand_of(node, 0)),
                        b = gw_extent_of(gw_operand_of(node, 1));
        return gw_is_batch_axis(a, a.rank - 1) != gw_is_batch_axis(b, gw_larger(b.rank, 2) - 2) ||
               meets_batch(x, y, 2);
    }
    default:
        return (gw_ops[op].method == GW_BY_MAP || op == GW_OP_BROADCAST || op == GW_OP_STACK ||
                gw_is_running(op)) &&
               meets_batch(x, y, 0);
    }
}

static void check_free_batch(const gw_onnx_file *file, gw_node node) {
    for (size_t k = 0; file->rows && k < gw_operand_count_at(node.graph, node.index); k++)
        if (operand_fixes_batch(node, k))
            gw_fail(file->graph, GW_ERROR_SHAPE,
                    "write_onnx: the batch size cannot vary, because the op %s on %s fixes it; set "
                    "fixed_batch to keep it at %zu rows",
                    gw_inspect(node).op, gw_describe(gw_operand_of(node, k)).text, file->rows);
}

static const char *onnx_name_or(gw_node node, const char *otherwise) {
    const char *name = gw_name_of(node);
    return name && *name ? name : otherwise;
}

static gw_onnx_value put_onnx_leaf(gw_onnx_file *file, gw_node leaf) {
    const gw_extent shape = gw_extent_of(leaf);
    const gw_numbers numbers = gw_numbers_at(leaf.graph, leaf.index);
    if (file->rows && gw_op_of(leaf) == GW_OP_ROW_COUNT) {
        const gw_extent line = {1, 1, {(size_t)gw_element(numbers.type, numbers.data, 0)}};
        return gw_onnx_put(file, "Real(Squeeze(#%u))", gw_onnx_shape(file, line));
    }
    if (file->rows && shape.batch)
        gw_fail(file->graph, GW_ERROR_ARGUMENT, "write_onnx: the batch %s is not among the inputs",
                gw_describe(leaf).text);
    return gw_onnx_weight(file, onnx_name_or(leaf, "constant"), file->real, shape, numbers.type,
                          numbers.data);
}

/* The node that has the same value and is written in its place, or GW_NO_INDEX. */
static uint32_t onnx_stand_in(const gw_onnx_file *file, gw_node node, const gw_onnx_value *values) {
    const gw_op op = gw_op_of(node);
    if (op == GW_OP_WHERE && file->mode && values[gw_operand_of(node, 0).index] == file->mode)
        return gw_operand_of(node, 2).index;
    if (op == GW_OP_FUSED) return gw_operand_of(node, 0).index;
    return gw_onnx_uses_body(node) ? gw_viewed_at(node.graph, node.index) : GW_NO_INDEX;
}

static void need_onnx_value(gw_onnx_value *value) {
    if (!*value) *value = ONNX_NEEDED;
}

static void put_onnx_nodes(gw_onnx_file *file, gw_graph *graph, gw_onnx_value *values);

/* The next result of the loop that is wanted for each turn, or GW_NO_NODE. */
static gw_node next_onnx_collected(gw_node loop, const gw_onnx_value *values, size_t *place) {
    gw_node result;
    do result = gw_next_scan_result(loop, place);
    while (result.graph && (gw_op_of(result) != GW_OP_SCAN_EACH || !values[result.index]));
    return result;
}

static void put_onnx_body_output(gw_onnx_file *file, gw_node node, const gw_onnx_value *values) {
    gw_onnx_port(file, GW_ONNX_OUTPUT, gw_onnx_put(file, "Identity(#%u)", values[node.index]),
                 file->real, gw_extent_of(node));
}

/* A Loop's body takes the turn, a condition and the carries. It gives the condition, the carries
 * and what it collects. */
static void put_onnx_body(gw_onnx_file *file, gw_node loop, gw_onnx_value count,
                          const gw_onnx_value *outside, gw_onnx_value *values) {
    const gw_scan_info info = gw_scan_inspect(loop);
    gw_onnx_value turn = gw_onnx_name(file, "turn"), goes_on = gw_onnx_name(file, "goes_on");
    gw_onnx_port(file, GW_ONNX_INPUT, turn, GW_ONNX_INT64, (gw_extent){0});
    gw_onnx_port(file, GW_ONNX_INPUT, goes_on, GW_ONNX_BOOL, (gw_extent){0});
    if (info.reverse) turn = gw_onnx_put(file, "Sub(Sub(#%u,$1),#%u)", count, turn);
    for (size_t i = 0; i < info.n_leaves; i++) {
        gw_onnx_value *value = &values[info.leaves[i].index];
        *value = outside[gw_operand_of(loop, i).index];
        if (i < info.n_carries) {
            *value = gw_onnx_name(file, onnx_name_or(info.leaves[i], "state"));
            gw_onnx_port(file, GW_ONNX_INPUT, *value, file->real, gw_extent_of(info.leaves[i]));
        } else if (i < info.n_carries + info.n_sequences) {
            *value = gw_onnx_put(file, "Gather(#%u,#%u)", *value, turn);
        } else if (*value != file->mode) {
            /* Runtimes warn of a weight that nothing reads, as one for training alone would be. */
            *value = gw_onnx_put(file, "Identity(#%u)", *value);
        }
    }
    gw_node result;
    for (size_t i = 0; i < info.n_carries; i++) need_onnx_value(&values[info.nexts[i].index]);
    for (size_t place = 0; (result = next_onnx_collected(loop, outside, &place)).graph;)
        need_onnx_value(&values[gw_inspect(result).begin]);
    if (info.until.graph) need_onnx_value(&values[info.until.index]);
    put_onnx_nodes(file, info.body, values);
    goes_on = info.until.graph ? gw_onnx_put(file, "Equal(#%u,0)", values[info.until.index])
                               : gw_onnx_put(file, "Identity(#%u)", goes_on);
    gw_onnx_port(file, GW_ONNX_OUTPUT, goes_on, GW_ONNX_BOOL, (gw_extent){0});
    for (size_t i = 0; i < info.n_carries; i++) put_onnx_body_output(file, info.nexts[i], values);
    for (size_t place = 0; (result = next_onnx_collected(loop, outside, &place)).graph;)
        put_onnx_body_output(file, gw_handle(info.body, gw_inspect(result).begin), values);
}

/* A Loop collects only the turns that ran, in the order that they ran. */
static gw_onnx_value arrange_onnx_turns(gw_onnx_file *file, gw_node result, gw_onnx_value turns) {
    const gw_node loop = gw_operand_of(result, 0);
    const gw_scan_info info = gw_scan_inspect(loop);
    const gw_node length = gw_operand_of(loop, info.n_leaves);
    if (info.reverse)
        turns = gw_onnx_put(file, "Slice(#%u,[-1],[-%zu],[0],[-1])", turns, info.turns + 1);
    if (!info.until.graph && gw_op_of(length) == GW_OP_NUMBER &&
        gw_tape_value(length) >= (double)info.turns)
        return turns;
    return gw_onnx_put(file,
                       "s=#%u;x=Reshape(#%u,[-1]);"
                       "Reshape(Concat(x,Expand(0,Sub(ReduceProd(s),Shape(x))),axis=0),s)",
                       gw_onnx_shape(file, gw_extent_of(result)), turns);
}

/* Also gives the loop's results their values. */
static void put_onnx_loop(gw_onnx_file *file, gw_node loop, gw_onnx_value *values) {
    const gw_scan_info info = gw_scan_inspect(loop);
    gw_text text = {.allocator = gw_allocator_of(file->graph)};
    gw_onnx_value *inside =
        gw_allocate_zeros(text.allocator, info.body->tape.count, sizeof *inside);
    if (!inside) {
        gw_out_of_memory(file->graph);
        return;
    }
    const gw_onnx_value count =
        gw_onnx_put(file, "Cast(Clip(Ceil(#%u),0,%zu),to=7)",
                    values[gw_operand_of(loop, info.n_leaves).index], info.turns);
    const gw_text outer = gw_onnx_begin_graph(file);
    put_onnx_body(file, loop, count, values, inside);
    gw_onnx_end_graph(file, outer);
    gw_text_printf(&text, "Loop(body=@,#%u,Less(0,1)", count);
    for (size_t i = 0; i < info.n_carries; i++)
        gw_text_printf(&text, ",#%u,>%u", values[gw_operand_of(loop, i).index],
                       inside[i] = gw_onnx_name(file, "last"));
    gw_node result;
    for (size_t place = 0; (result = next_onnx_collected(loop, values, &place)).graph;)
        gw_text_printf(&text, ",>%u", values[result.index] = gw_onnx_name(file, "turns"));
    gw_text_put(&text, ")");
    gw_onnx_put_text(file, &text);
    for (size_t place = 0; (result = gw_next_scan_result(loop, &place)).graph;) {
        gw_onnx_value *value = &values[result.index];
        if (*value)
            *value = gw_op_of(result) == GW_OP_SCAN_LAST ? inside[gw_inspect(result).begin]
                                                         : arrange_onnx_turns(file, result, *value);
    }
    gw_release(text.allocator, inside);
}

/* `values` has an entry for each node. It holds those that are given, and marks those wanted. */
static void put_onnx_nodes(gw_onnx_file *file, gw_graph *graph, gw_onnx_value *values) {
    for (size_t i = graph->tape.count; i-- > 0;) {
        if (values[i] != ONNX_NEEDED || gw_op_of_index(graph, i) == GW_OP_RANDOM_UNIFORM) continue;
        const uint32_t other = onnx_stand_in(file, gw_handle(graph, i), values);
        if (other != GW_NO_INDEX) need_onnx_value(&values[other]);
        for (size_t k = 0; other == GW_NO_INDEX && k < gw_operand_count_at(graph, i); k++)
            need_onnx_value(&values[gw_operand_at(graph, i, k)]);
    }
    for (size_t i = 0; i < graph->tape.count && gw_onnx_ok(file); i++) {
        if (values[i] != ONNX_NEEDED) continue;
        const gw_node node = gw_handle(graph, i);
        const uint32_t other = onnx_stand_in(file, node, values);
        if (other != GW_NO_INDEX) {
            values[i] = values[other];
        } else if (gw_op_of(node) == GW_OP_SCAN) {
            put_onnx_loop(file, node, values);
        } else if (gw_ops[gw_op_of(node)].method == GW_BY_LEAF) {
            values[i] = put_onnx_leaf(file, node);
        } else {
            values[i] = gw_onnx_put_op(file, node, values);
            check_free_batch(file, node);
        }
    }
}

static bool has_onnx_value(const gw_graph *graph, size_t index, const void *values) {
    (void)graph;
    return ((const gw_onnx_value *)values)[index] != 0;
}

/* What was built on one side of a gw_branch is wrong on the other, and a file could not say so. */
static void refuse_onnx_branches(gw_graph *graph, size_t n, const gw_node *roots,
                                 const gw_onnx_value *values) {
    gw_node_list list = {0};
    gw_list_ancestors(
        graph, n, roots,
        &(gw_walk_options){.with_branches = true, .leaves_out = has_onnx_value, .context = values},
        &list);
    for (size_t i = 0; i < list.count; i++)
        if (gw_op_of_index(graph, list.nodes[i]) == GW_OP_BRANCH)
            gw_fail(graph, GW_ERROR_ARGUMENT,
                    "write_onnx: ONNX cannot express the op branch; use gw_where");
    gw_release(gw_allocator_of(graph), list.nodes);
}

/* 0 if the port has none. */
static gw_onnx_value put_onnx_origins(gw_onnx_file *file, const gw_onnx_options *options,
                                      size_t port, gw_extent shape) {
    if (!options->origins || !options->origins[port]) return 0;
    const gw_extent line = shape.rank ? (gw_extent){1, 0, {shape.dims[shape.rank - 1]}} : shape;
    return gw_onnx_weight(file, "origins", GW_ONNX_DOUBLE, line, GW_DOUBLE, options->origins[port]);
}

static void put_onnx_inputs(gw_onnx_file *file, size_t n, const gw_node *in,
                            const gw_onnx_value *names, const gw_onnx_options *options,
                            gw_onnx_value *values) {
    for (size_t i = 0; i < n; i++) {
        const gw_extent shape = gw_extent_of(in[i]);
        const gw_op op = gw_op_of(in[i]);
        if (values[in[i].index] || op == GW_OP_NUMBER || op == GW_OP_ROW_COUNT)
            gw_fail(file->graph, GW_ERROR_ARGUMENT, "write_onnx: input %zu is %s", i,
                    values[in[i].index] ? "listed twice" : "a fixed number; make it with gw_const");
        if (shape.batch && !file->rows && !options->fixed_batch) {
            file->rows_axis = (size_t)__builtin_ctz(shape.batch);
            file->rows = shape.dims[file->rows_axis], file->rows_input = names[i];
        }
        const gw_onnx_value origins = put_onnx_origins(file, options, i, shape);
        gw_onnx_port(file, GW_ONNX_INPUT, names[i], origins ? GW_ONNX_DOUBLE : file->real, shape);
        values[in[i].index] =
            origins ? gw_onnx_put(file, "Real(Sub(#%u,#%u))", names[i], origins) : names[i];
    }
}

gw_status gw_write_onnx(size_t n_in, const gw_node *in, size_t n_out, const gw_node *out,
                        const char *path, const gw_onnx_options *options) {
    gw_graph *graph = n_in && in ? in->graph : NULL;
    if (!gw_check_nodes("write_onnx", n_out, out, &graph) ||
        !gw_check_nodes("write_onnx", n_in, in, &graph) ||
        !gw_check_outside_draft("write_onnx", graph))
        return gw_failed_status(graph);
    if (!path || !n_out)
        gw_fail(graph, GW_ERROR_ARGUMENT, "write_onnx: a file needs a path and an output");
    const gw_onnx_options chosen = options ? *options : (gw_onnx_options){0};
    gw_catch_up(graph);
    gw_onnx_file file;
    gw_onnx_begin(&file, graph, chosen.as_float ? GW_FLOAT : graph->options.type);
    gw_onnx_value *values =
        gw_allocate_zeros(gw_allocator_of(graph), graph->tape.count + n_in + n_out, sizeof *values);
    if (!values) gw_out_of_memory(graph);
    if (values && gw_onnx_ok(&file)) {
        /* The ports are named first, so that they get the names that they ask for. */
        gw_onnx_value *names = values + graph->tape.count;
        for (size_t i = 0; i < n_in + n_out; i++)
            names[i] = gw_onnx_name(&file, i < n_in ? onnx_name_or(in[i], "input")
                                                    : onnx_name_or(out[i - n_in], "output"));
        put_onnx_inputs(&file, n_in, in, names, &chosen, values);
        if (graph->mode && !values[graph->mode - 1])
            values[graph->mode - 1] = file.mode = gw_onnx_put(&file, "Identity(0)");
        refuse_onnx_branches(graph, n_out, out, values);
        for (size_t i = 0; i < n_out; i++) need_onnx_value(&values[out[i].index]);
        put_onnx_nodes(&file, graph, values);
        for (size_t i = 0; i < n_out; i++) {
            const gw_extent shape = gw_extent_of(out[i]);
            const gw_onnx_value origins = put_onnx_origins(&file, &chosen, n_in + i, shape);
            if (origins)
                gw_onnx_put(&file, "Add(Cast(#%u,to=11),#%u,>%u)", values[out[i].index], origins,
                            names[n_in + i]);
            else
                gw_onnx_put(&file, "Identity(#%u,>%u)", values[out[i].index], names[n_in + i]);
            gw_onnx_port(&file, GW_ONNX_OUTPUT, names[n_in + i],
                         origins ? GW_ONNX_DOUBLE : file.real, shape);
        }
    }
    gw_release(gw_allocator_of(graph), values);
    return gw_onnx_finish(&file, path, &chosen);
}
