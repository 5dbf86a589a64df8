/* Building a loop. What depends on a state or an entry is copied into the body. All else stays
 * outside and is computed once, and so does a product of an entry, for all turns together. */
#include "graph/scan.h"

#include <gradweave/random.h>

#include "graph/draft.h"

typedef enum { SCAN_STATE, SCAN_ENTRY, SCAN_FIXED } scan_leaf_kind;

typedef struct {
    gw_graph *graph, *body;
    size_t turns;
    gw_scan_options options;
    gw_carry *carries; /* the user's, then perhaps one that counts */
    size_t n_carries;
    size_t first, end; /* the nodes that may vary */
    struct scan_part {
        gw_node all; /* if the node is an entry of it */
        bool is_needed, is_needed_first, varies;
    } * parts;
    struct scan_leaf {
        gw_node operand, leaf;
        scan_leaf_kind kind;
    } * leaves;
    size_t n_leaves, leaf_capacity;
    gw_hash_table images; /* the body's node for each node */
} scan_builder;

/* The loop's `data`. */
typedef struct {
    gw_scan_info info;
    gw_node nodes[];
} scan_body;

gw_node gw_state_like(gw_node x) {
    if (!gw_check_node("state_like", x)) return gw_failed(x.graph);
    return gw_leaf(x.graph, GW_OP_CONST, gw_extent_of(x), NULL);
}

gw_node gw_entry_like(gw_node all) {
    if (!gw_check_axis("entry_like", all, 0, &(uint32_t){0})) return gw_failed(all.graph);
    return gw_leaf(all.graph, GW_OP_CONST, gw_extent_without(gw_extent_of(all), 0), NULL);
}

gw_scan_info gw_scan_inspect(gw_node loop) {
    if (!gw_check_node("scan_inspect", loop) || gw_op_of(loop) != GW_OP_SCAN)
        return (gw_scan_info){0};
    return ((const scan_body *)gw_tensor_record_at(loop.graph, loop.index)->data)->info;
}

gw_status gw_raise_body_error(gw_graph *body, gw_graph *graph) {
    const gw_status status = body->failure.status;
    if (status != GW_OK) gw_fail(graph, status, "%s", body->failure.message);
    gw_error_clear(body);
    return status;
}

gw_node gw_next_scan_result(gw_node loop, size_t *place) {
    gw_graph *graph = loop.graph;
    *place = gw_larger(*place, graph->tape.records[loop.index].first);
    while (++*place < graph->n_tensors) {
        const gw_tensor_record *tensor = &graph->tensors[*place];
        if (gw_is_scan_result(tensor->operation.op) &&
            graph->links[tensor->first_link].node == loop.index)
            return gw_handle(graph, tensor->node);
    }
    return GW_NO_NODE;
}

gw_node gw_scan_result(gw_node loop, gw_op op, size_t begin) {
    if (!gw_is_live(loop)) return loop;
    gw_graph *graph = loop.graph;
    size_t place = 0;
    for (gw_node known; (known = gw_next_scan_result(loop, &place)).graph;)
        if (gw_op_of(known) == op && graph->tensors[place].operation.begin == begin) return known;
    const gw_scan_info info = gw_scan_inspect(loop);
    gw_extent shape =
        gw_extent_of(op == GW_OP_SCAN_LAST ? info.leaves[begin] : gw_handle(info.body, begin));
    if (op == GW_OP_SCAN_EACH) {
        if (!gw_check_rank("scan", graph, shape.rank + 1U)) return gw_failed(graph);
        shape = gw_extent_with(shape, 0, info.turns, false);
    }
    graph->tape.records[loop.index].flags = GW_UNCOMPUTED;
    return gw_append_operation(&(gw_operation){.op = op, .begin = begin}, shape, 1, &loop);
}

/* The reverse pass takes a loop as a whole (diff/scan_gradient.c), so one edge has no share. */
gw_node gw_scan_rule(const gw_site *at) { return gw_filled(at->x.graph, NAN, gw_extent_of(at->x)); }
gw_node gw_scan_last_rule(const gw_site *at) { return gw_scan_rule(at); }
gw_node gw_scan_each_rule(const gw_site *at) { return gw_scan_rule(at); }

gw_node gw_copy_node(gw_graph *to, gw_node node, gw_image_function *image, void *context) {
    const gw_graph *from = node.graph;
    const uint32_t *reference;
    for (size_t k = 0; (reference = gw_reference_at(from, node.index, k)); k++)
        if (!gw_is_live(image(context, *reference))) return gw_failed(to);
    const size_t n = gw_operand_count_at(from, node.index);
    const gw_tensor_record *tensor = gw_tensor_record_at(from, node.index);
    if (!tensor) {
        gw_record record = from->tape.records[node.index];
        for (size_t k = 0; k < n; k++)
            *(k ? &record.rest.others[k - 1] : &record.first) =
                image(context, gw_operand_at(from, node.index, k)).index;
        record.flags = n ? GW_UNCOMPUTED : 0;
        return gw_append_scalar(to, record, n ? NAN : gw_tape_value(node));
    }
    const gw_op op = tensor->operation.op;
    const gw_link *links = n ? &from->links[tensor->first_link] : NULL;
    if (gw_is_scan_result(op))
        return gw_scan_result(image(context, gw_operand_at(from, node.index, 0)), op,
                              tensor->operation.begin);
    for (size_t k = 0; k < n; k++)
        if (!gw_append_link(to, image(context, links[k].node).index, links[k].begin))
            return gw_failed(to);
    const gw_node copy = gw_append_tensor_record(
        to, &tensor->operation, gw_shape_id(to, op, gw_extent_of(node)), n,
        gw_ops[op].method == GW_BY_BODY ? image(context, tensor->body).index : 0);
    if (gw_is_live(copy) && (n == 0 || op == GW_OP_SCAN) &&
        !gw_tensor_record_at(to, copy.index)->data)
        gw_tensor_record_at(to, copy.index)->data = gw_hold_buffer(tensor->data);
    return copy;
}

static bool scan_ok(const scan_builder *b) {
    return gw_raise_body_error(b->body, b->graph) == GW_OK && b->graph->failure.status == GW_OK;
}

static struct scan_part part_of_scan(const scan_builder *b, size_t index) {
    return index >= b->first && index < b->end ? b->parts[index - b->first] : (struct scan_part){0};
}

/* Distinct for each index, so that the table needs no keys. */
static uint32_t hash_of_scanned(uint32_t index) { return index * 0x9E3779B1U; }

static gw_node note_image(scan_builder *b, gw_node node, gw_node image) {
    if (!gw_is_live(image)) return image;
    if (!gw_hash_reserve(&b->images, gw_allocator_of(b->graph)))
        return gw_out_of_memory(b->graph), gw_failed(b->body);
    gw_hash_add(&b->images, hash_of_scanned(node.index), image.index);
    return gw_name_of(node) ? gw_name(image, gw_name_of(node)) : image;
}

static gw_node add_body_leaf(scan_builder *b, gw_node node, gw_node operand, scan_leaf_kind kind) {
    if (!GW_RESERVE(gw_allocator_of(b->graph), b->leaves, b->leaf_capacity, b->n_leaves + 1))
        return gw_out_of_memory(b->graph), gw_failed(b->body);
    const gw_node leaf = gw_leaf(b->body, GW_OP_VAR, gw_extent_of(node), NULL);
    b->leaves[b->n_leaves++] = (struct scan_leaf){operand, leaf, kind};
    return note_image(b, node, leaf);
}

/* The random nodes of the body draw anew in each turn, as each turn has a counter of its own. */
static gw_node counters_of_turns(const scan_builder *b, gw_node counter) {
    const gw_extent shape = gw_extent_with(gw_extent_of(counter), 0, b->turns, false);
    return gw_scale(gw_random_uniform(gw_filled(b->graph, 0, shape)), 1 << 24);
}

/* A node that has no image yet comes from outside. */
static gw_node image_in_body(void *builder, uint32_t index) {
    scan_builder *b = builder;
    const uint32_t known = gw_hash_next(&(gw_hash_search){&b->images, hash_of_scanned(index), 0});
    if (known != GW_NONE) return gw_handle(b->body, known);
    const gw_node node = gw_handle(b->graph, index), all = index + 1 == b->graph->counter
                                                               ? counters_of_turns(b, node)
                                                               : part_of_scan(b, index).all;
    if (gw_op_of(node) == GW_OP_NUMBER)
        return note_image(b, node, gw_copy_node(b->body, node, image_in_body, b));
    return add_body_leaf(b, node, all.graph ? all : node, all.graph ? SCAN_ENTRY : SCAN_FIXED);
}

/* The node's values in all turns, where one op can compute them before the loop; or GW_NO_NODE. */
static gw_node hoist_from_scan(const scan_builder *b, gw_node node) {
    const gw_op op = gw_op_of(node);
    const size_t bytes = gw_size(node) * gw_type_width(b->graph->options.type);
    if ((op != GW_OP_MATMUL && op != GW_OP_GATHER) || b->options.length.graph ||
        b->options.until.graph || bytes > b->options.memory / b->turns ||
        gw_rank_of(node) == GW_MAX_RANK)
        return GW_NO_NODE;
    const gw_node left = gw_operand_of(node, 0), right = gw_operand_of(node, 1);
    const struct scan_part l = part_of_scan(b, left.index), r = part_of_scan(b, right.index);
    if (op == GW_OP_GATHER) return r.all.graph && !l.varies ? gw_gather(left, r.all) : GW_NO_NODE;
    if (l.all.graph && !r.varies && gw_rank_of(right) == 2) return gw_matmul(l.all, right);
    if (r.all.graph && !l.varies && gw_rank_of(left) == 2 && gw_rank_of(right) == 1)
        return gw_matmul(r.all, gw_transpose(left));
    return GW_NO_NODE;
}

static void need_in_scan(const scan_builder *b, gw_node node) {
    if (node.graph && node.index >= b->first) b->parts[node.index - b->first].is_needed = true;
}

static void spread_need(const scan_builder *b) {
    for (size_t i = b->end; i-- > b->first;) {
        const uint32_t *reference;
        for (size_t k = 0;
             part_of_scan(b, i).is_needed && (reference = gw_reference_at(b->graph, i, k)); k++)
            need_in_scan(b, gw_handle(b->graph, *reference));
    }
}

static void mark_needed_parts(const scan_builder *b) {
    gw_graph *graph = b->graph;
    for (size_t i = 0; i < b->n_leaves; i++) need_in_scan(b, b->leaves[i].operand);
    need_in_scan(b, b->options.length);
    spread_need(b);
    for (size_t i = 0; i < b->end - b->first; i++)
        b->parts[i].is_needed_first = b->parts[i].is_needed;
    for (size_t i = 0; i < b->n_carries; i++) need_in_scan(b, b->carries[i].next);
    for (size_t i = 0; i < b->options.n_collected; i++) need_in_scan(b, b->options.collect[i]);
    for (size_t i = graph->n_branches; i-- > 0 && graph->branches[i] >= b->first;)
        need_in_scan(b, gw_handle(graph, graph->branches[i]));
    need_in_scan(b, b->options.until);
    spread_need(b);
}

static void copy_varying_parts(scan_builder *b) {
    for (size_t i = b->first; i < b->end && scan_ok(b); i++) {
        struct scan_part *part = &b->parts[i - b->first];
        if (!part->is_needed || part->varies) continue;
        const gw_node node = gw_handle(b->graph, i);
        part->varies = gw_op_of(node) == GW_OP_RANDOM_UNIFORM && !part->is_needed_first;
        const uint32_t *reference;
        for (size_t k = 0; (reference = gw_reference_at(b->graph, i, k)); k++)
            part->varies |= part_of_scan(b, *reference).varies;
        if (!part->varies) continue;
        if (gw_op_of(node) == GW_OP_BRANCH)
            gw_fail(b->graph, GW_ERROR_ARGUMENT,
                    "scan: gw_branch cannot be used in a loop's body; use gw_where, or end the "
                    "loop with .until");
        else if (!(part->all = hoist_from_scan(b, node)).graph)
            note_image(b, node, gw_copy_node(b->body, node, image_in_body, b));
    }
}

static void check_from_outside(const scan_builder *b, gw_node node) {
    if (node.graph && part_of_scan(b, node.index).varies)
        gw_fail(b->graph, GW_ERROR_ARGUMENT,
                "scan: %s is needed before the loop starts, but depends on a state or an entry",
                gw_describe(node).text);
}

static gw_node fit_to_state(gw_node x, gw_node state) {
    const gw_extent shape = gw_extent_of(state);
    if (gw_extent_equal(shape, gw_extent_of(x))) return gw_reshape_to(x, shape);
    if (gw_extent_covers(shape, gw_extent_of(x))) return gw_broadcast_to(x, shape);
    return gw_fail_shapes("scan", state, x, "differ, but a carry must have the shape of its state");
}

static gw_node fit_to_entry(gw_sequence sequence, size_t turns) {
    const gw_extent entry = gw_extent_of(sequence.entry);
    if (!gw_check_rank("scan", sequence.all.graph, entry.rank + 1U)) return GW_NO_NODE;
    const gw_extent shape = gw_extent_with(entry, 0, turns, false);
    if (gw_extent_equal(shape, gw_extent_of(sequence.all)))
        return gw_reshape_to(sequence.all, shape);
    return gw_fail(sequence.all.graph, GW_ERROR_SHAPE,
                   "scan: the sequence %s must be %s, for %zu iterations with the entry %s",
                   gw_describe(sequence.all).text, gw_extent_print(shape).text, turns,
                   gw_describe(sequence.entry).text);
}

/* States and entries come first among the body's leaves, in the user's order. */
static void declare_scan_leaf(scan_builder *b, gw_node leaf, gw_node operand, scan_leaf_kind kind) {
    const gw_op op = gw_op_of(leaf);
    struct scan_part *part = &b->parts[leaf.index - b->first];
    if (op != GW_OP_VAR && op != GW_OP_CONST)
        gw_fail(b->graph, GW_ERROR_ARGUMENT, "scan: %s is not a leaf; make one with gw_%s_like",
                gw_describe(leaf).text, kind == SCAN_STATE ? "state" : "entry");
    else if (part->varies)
        gw_fail(b->graph, GW_ERROR_ARGUMENT,
                "scan: %s is listed twice among the states and entries", gw_describe(leaf).text);
    *part = (struct scan_part){kind == SCAN_ENTRY ? operand : GW_NO_NODE, .varies = true};
    add_body_leaf(b, leaf, operand, kind);
}

static bool split_off_body(scan_builder *b) {
    const gw_scan_options *options = &b->options;
    for (gw_carry *c = b->carries; c < b->carries + b->n_carries; c++) {
        c->first = fit_to_state(c->first, c->state), c->next = fit_to_state(c->next, c->state);
        b->first = gw_smaller(b->first, c->state.index);
    }
    for (size_t i = 0; i < options->n_sequences; i++)
        b->first = gw_smaller(b->first, options->sequences[i].entry.index);
    if (!scan_ok(b)) return false;
    /* Fitting a sequence may append a node. */
    b->parts =
        gw_allocate_zeros(gw_allocator_of(b->graph),
                          b->graph->tape.count + options->n_sequences - b->first, sizeof *b->parts);
    if (!b->parts) return gw_out_of_memory(b->graph);
    for (const gw_carry *c = b->carries; c < b->carries + b->n_carries; c++)
        declare_scan_leaf(b, c->state, c->first, SCAN_STATE);
    for (size_t i = 0; i < options->n_sequences; i++)
        declare_scan_leaf(b, options->sequences[i].entry,
                          fit_to_entry(options->sequences[i], b->turns), SCAN_ENTRY);
    if (!scan_ok(b)) return false;
    b->end = b->graph->tape.count;
    mark_needed_parts(b);
    copy_varying_parts(b);
    if (!scan_ok(b)) return false;
    for (size_t i = 0; i < b->n_leaves; i++) check_from_outside(b, b->leaves[i].operand);
    check_from_outside(b, options->length);
    for (size_t i = b->graph->n_changes; i-- > 0;)
        if (part_of_scan(b, b->graph->changes[i].cause).varies)
            gw_fail(b->graph, GW_ERROR_ARGUMENT,
                    "scan: the body declares a change to %s, as batch norm does; make it a carry",
                    gw_describe(gw_handle(b->graph, b->graph->changes[i].leaf)).text);
    for (size_t i = 0; i < b->n_carries; i++) image_in_body(b, b->carries[i].next.index);
    for (size_t i = 0; i < options->n_collected; i++) image_in_body(b, options->collect[i].index);
    if (options->until.graph) image_in_body(b, options->until.index);
    if (options->until.graph || options->taken) gw_name(b->leaves[b->n_carries - 1].leaf, "turn");
    return scan_ok(b);
}

static void free_scan_body(void *body) { gw_graph_free(((scan_body *)body)->info.body); }

static gw_node append_scan(scan_builder *b) {
    gw_graph *graph = b->graph;
    const gw_scan_options *options = &b->options;
    const gw_node length =
        options->length.graph ? options->length : gw_number(graph, (double)b->turns);
    const size_t n = b->n_leaves;
    scan_body *body = gw_take_buffer(&graph->buffers, gw_allocator_of(graph), 1,
                                     sizeof *body + (n + b->n_carries) * sizeof(gw_node));
    if (!body) return gw_out_of_memory(graph), gw_failed(graph);
    body->info = (gw_scan_info){b->body,         b->turns,     options->reverse,
                                options->memory, b->n_carries, .leaves = body->nodes,
                                body->nodes + n};
    if (options->until.graph) body->info.until = image_in_body(b, options->until.index);
    for (size_t i = 0; i < b->n_carries; i++)
        body->nodes[n + i] = image_in_body(b, b->carries[i].next.index);
    bool linked = gw_is_live(length);
    for (scan_leaf_kind kind = SCAN_STATE; kind <= SCAN_FIXED; kind++) {
        for (const struct scan_leaf *leaf = b->leaves; leaf < b->leaves + n; leaf++) {
            if (leaf->kind != kind) continue;
            body->nodes[body->info.n_leaves++] = leaf->leaf;
            body->info.n_sequences += kind == SCAN_ENTRY;
            linked = linked && gw_append_link(graph, leaf->operand.index, 0);
        }
    }
    /* Loops are equal only if they have one body. */
    const gw_operation operation = {.op = GW_OP_SCAN, .begin = (uintptr_t)body};
    const gw_node loop = linked && gw_append_link(graph, length.index, 0)
                             ? gw_append_tensor_record(graph, &operation, 0, n + 1, 0)
                             : gw_failed(graph);
    if (!gw_is_live(loop)) return gw_drop_buffer(&graph->buffers, body), loop;
    gw_head_of(body)->finish = free_scan_body;
    gw_tensor_record_at(graph, loop.index)->data = body;
    return loop;
}

static bool check_scan_nodes(size_t n, const gw_carry *carries, const gw_scan_options *options,
                             gw_graph **graph) {
    bool valid = true;
    for (const gw_carry *c = carries; c && c < carries + n; c++)
        valid &= gw_check_nodes("scan", 3, (gw_node[]){c->first, c->state, c->next}, graph);
    for (const gw_sequence *s = options->sequences;
         s && s < options->sequences + options->n_sequences; s++)
        valid &= gw_check_nodes("scan", 2, (gw_node[]){s->all, s->entry}, graph);
    valid &= gw_check_nodes("scan", options->n_collected, options->collect, graph);
    const gw_node scalars[] = {options->length, options->until};
    for (size_t i = 0; i < GW_LENGTH(scalars); i++)
        if (scalars[i].graph && gw_check_nodes("scan", 1, &scalars[i], graph) &&
            gw_rank_of(scalars[i]) > 0)
            gw_fail(*graph, GW_ERROR_SHAPE, "scan: .%s must be a scalar, not %s",
                    i ? "until" : "length", gw_describe(scalars[i]).text);
    return valid;
}

static bool check_scan(size_t turns, size_t n, const gw_carry *carries,
                       const gw_scan_options *options, gw_graph **graph) {
    if (!check_scan_nodes(n, carries, options, graph) || !*graph) return false;
    const char *problem = turns == 0 ? "there must be at least one iteration"
                          : (n && !carries) || (options->n_sequences && !options->sequences) ||
                                  (options->n_collected && !options->collected)
                              ? "an array of carries, sequences or collected nodes is NULL"
                          : n + options->n_sequences == 0 ? "a loop needs a carry or a sequence"
                          : options->reverse && options->until.graph
                              ? "a reversed loop cannot have .until"
                              : NULL;
    if (problem) gw_fail(*graph, GW_ERROR_ARGUMENT, "scan: %s", problem);
    return !problem && gw_check_entries("scan", *graph, turns) && (*graph)->failure.status == GW_OK;
}

static gw_node build_scan(scan_builder *b, size_t n, const gw_carry *carries) {
    gw_graph *graph = b->graph;
    b->body = gw_graph_new_with(&graph->options);
    b->carries = gw_allocate(gw_allocator_of(graph), n + 1, sizeof *carries);
    if (!b->body || !b->carries) return gw_out_of_memory(graph), gw_failed(graph);
    for (; b->n_carries < n; b->n_carries++) b->carries[b->n_carries] = carries[b->n_carries];
    if (b->options.until.graph || b->options.taken) {
        const gw_node count = gw_const(graph, 0);
        b->carries[b->n_carries++] = (gw_carry){gw_number(graph, 0), count, gw_shift(count, 1)};
    }
    return scan_ok(b) && split_off_body(b) ? append_scan(b) : gw_failed(graph);
}

/* All are failed nodes if the loop is one. */
static void hand_out_results(scan_builder *b, gw_node loop, size_t n, gw_node *last) {
    const gw_scan_options *options = &b->options;
    for (size_t i = 0; last && i < n; i++) last[i] = gw_scan_result(loop, GW_OP_SCAN_LAST, i);
    for (size_t i = 0; options->collected && i < options->n_collected; i++)
        options->collected[i] =
            gw_is_live(loop) ? gw_scan_result(loop, GW_OP_SCAN_EACH,
                                              image_in_body(b, options->collect[i].index).index)
                             : loop;
    if (options->taken) *options->taken = gw_scan_result(loop, GW_OP_SCAN_LAST, n);
}

gw_status gw_scan(size_t turns, size_t n, const gw_carry *carries, gw_node *last,
                  const gw_scan_options *options) {
    scan_builder b = {.turns = turns, .first = SIZE_MAX};
    if (options) b.options = *options;
    if (!b.options.memory) b.options.memory = GW_SCAN_MEMORY;
    if (!check_scan(turns, n, carries, &b.options, &b.graph)) {
        hand_out_results(&b, gw_failed(b.graph), n, last);
        return gw_failed_status(b.graph);
    }
    gw_graph *graph = b.graph;
    const size_t count = graph->tape.count;
    const gw_node loop = build_scan(&b, n, carries);
    if (!gw_is_live(loop)) gw_graph_free(b.body);
    hand_out_results(&b, loop, n, last);
    if (graph->failure.status != GW_OK) {
        gw_truncate(graph, count);
        hand_out_results(&b, gw_failed(graph), n, last);
    }
    gw_hash_free(&b.images, gw_allocator_of(graph));
    void *const blocks[] = {b.carries, b.parts, b.leaves};
    for (size_t i = 0; i < GW_LENGTH(blocks); i++) gw_release(gw_allocator_of(graph), blocks[i]);
    return graph->failure.status;
}
