/* The gradient of a loop is a loop in the other direction, whose body is the reverse pass over the
 * first one's. It reads what it needs of each turn as sequences, which the first loop collects.
 * If those would be too large, scan_checkpoints.c splits the loop first. */
#include <string.h>

#include "diff/scan_reverser.h"

enum {
    FEWEST_SPLIT_TURNS = 9,
    MOST_RECOMPUTED_ELEMENTS =
        16 /* in plain arithmetic, which is quicker than a load and a store */
};

static gw_node add_scan_port(scan_reverser *r, scan_port port) {
    if (GW_RESERVE(gw_allocator_of(r->graph), r->ports, r->port_capacity, r->n_ports + 1))
        r->ports[r->n_ports++] = port;
    else
        gw_out_of_memory(r->graph);
    return port.leaf;
}

static bool marks_more(bool *mark, bool value) {
    const bool more = value && !*mark;
    *mark |= value;
    return more;
}

/* One sweep each way, and around the carries. True if that has marked a state or a next. */
static bool spread_marks(const scan_reverser *r) {
    const gw_graph *body = r->info.body;
    body_part *parts = r->parts;
    for (size_t i = 0, back = r->n_forward - 1; i < r->n_forward; i++, back--) {
        for (size_t k = gw_operand_count_at(body, i); k-- > 0;) {
            const body_part *operand = &parts[gw_operand_at(body, i, k)];
            parts[i].is_varied |= operand->is_varied && !gw_op_blocks(gw_op_of_index(body, i), k);
            parts[i].follows_state |= operand->follows_state;
        }
        for (size_t k = parts[back].is_useful ? gw_operand_count_at(body, back) : 0; k-- > 0;)
            parts[gw_operand_at(body, back, k)].is_useful |=
                !gw_op_blocks(gw_op_of_index(body, back), k);
    }
    bool more = false;
    for (size_t k = 0; k < r->info.n_carries; k++) {
        body_part *state = &parts[r->info.leaves[k].index], *next = &parts[r->info.nexts[k].index];
        more |= marks_more(&state->is_varied, next->is_varied);
        more |= marks_more(&next->is_useful, state->is_useful);
    }
    return more;
}

/* Finds the nodes that lie between a wanted operand and a seed. */
static void mark_active_parts(const scan_reverser *r) {
    for (size_t k = 0; k < r->info.n_leaves; k++)
        r->parts[r->info.leaves[k].index] = (body_part){.is_varied = r->shares[k].is_wanted,
                                                        .follows_state = k < r->info.n_carries};
    for (const scan_seed *seed = r->seeds; seed < r->seeds + r->n_seeds; seed++)
        r->parts[seed->op == GW_OP_SCAN_EACH ? seed->begin : r->info.leaves[seed->begin].index]
            .is_useful = true;
    while (spread_marks(r)) continue;
}

static bool is_active_leaf(const scan_reverser *r, size_t k) {
    const body_part *part = &r->parts[r->info.leaves[k].index];
    return part->is_varied && part->is_useful;
}

static gw_flow seed_of_carry(const scan_reverser *r, size_t k) {
    for (const scan_seed *seed = r->seeds; seed < r->seeds + r->n_seeds; seed++)
        if (seed->op == GW_OP_SCAN_LAST && seed->begin == k) return seed->flow;
    return (gw_flow){0};
}

/* The gradient may leave out the last turns, and their slopes may be infinite. */
static bool needs_carry_masks(const scan_reverser *r, bool is_risky) {
    bool needs = false;
    for (size_t i = 0; i < r->n_seeds; i++) needs |= r->seeds[i].flow.mask.graph != NULL;
    for (size_t k = 0; is_risky && k < r->info.n_carries; k++)
        needs |= is_active_leaf(r, k) && !seed_of_carry(r, k).value.graph;
    return needs;
}

static gw_node value_of_flow(gw_flow flow, gw_node like) {
    return flow.value.graph ? gw_flow_value(flow) : gw_filled(like.graph, 0, gw_extent_of(like));
}

/* Brings a gradient from outside to a node of the body, through new leaves. */
static void seed_body(scan_reverser *r, gw_deriver *deriver, gw_node node, gw_flow given,
                      gw_node like, size_t k) {
    gw_flow flow = {.zeroed = true, .lasting = true};
    flow.value = add_scan_port(
        r, (scan_port){value_of_flow(given, like), gw_state_like(node), .k = k, SCAN_VALUE});
    if (k < r->info.n_carries ? r->carry_masks : given.mask.graph != NULL)
        flow.mask = gw_nonzero(add_scan_port(
            r, (scan_port){mask_of_flow(given, like), gw_state_like(node), .k = k, SCAN_MASK}));
    flow.lasting = flow.mask.graph != NULL;
    gw_deriver_seed_flow(deriver, node, flow);
}

static void seed_body_roots(scan_reverser *r, gw_deriver *deriver) {
    for (size_t k = 0; k < r->info.n_carries; k++)
        if (is_active_leaf(r, k))
            seed_body(r, deriver, r->info.nexts[k], seed_of_carry(r, k), gw_operand_of(r->loop, k),
                      k);
    for (const scan_seed *seed = r->seeds; seed < r->seeds + r->n_seeds; seed++)
        if (seed->op == GW_OP_SCAN_EACH && r->parts[seed->begin].is_varied)
            seed_body(r, deriver, gw_handle(r->info.body, seed->begin), seed->flow,
                      seed->flow.value, SIZE_MAX);
}

static bool sink_product(scan_reverser *r, gw_node term, size_t k) {
    const bool is_outer = gw_is_drafted(term, GW_OP_OUTER);
    if (!gw_extent_equal(gw_extent_of(term), gw_extent_of(r->info.leaves[k])) ||
        (!is_outer && !gw_is_drafted(term, GW_OP_MATMUL)))
        return false;
    const gw_node left = gw_operand_of(term, 0), right = gw_operand_of(term, 1);
    if (!is_outer && (gw_rank_of(left) != 2 || gw_rank_of(right) != 2)) return false;
    add_scan_port(r, (scan_port){.root = gw_transpose(left), .k = k, SCAN_LEFT});
    add_scan_port(r, (scan_port){.root = right, .k = k, SCAN_RIGHT});
    return true;
}

/* What is the same in all turns gets the sum of their gradients, and the union of their masks. */
static void total_over_turns(scan_reverser *r, gw_node each, size_t k, scan_role role) {
    while (role == SCAN_VALUE && reverser_ok(r) && gw_is_drafted(each, GW_OP_ADD)) {
        const size_t kept = sink_product(r, gw_operand_of(each, 0), k);
        if (!kept && !sink_product(r, gw_operand_of(each, 1), k)) break;
        each = gw_operand_of(each, kept);
    }
    if (!reverser_ok(r) || (role == SCAN_VALUE && sink_product(r, each, k))) return;
    const gw_node total = gw_state_like(r->info.leaves[k]);
    add_scan_port(r, (scan_port){gw_number(r->graph, 0), total,
                                 (role == SCAN_MASK ? gw_max : gw_add)(total, each), .k = k, role});
}

static void route_leaf_flow(scan_reverser *r, size_t k, gw_flow flow) {
    const gw_node leaf = r->info.leaves[k];
    if (k < r->info.n_carries) {
        for (scan_port *port = r->ports; port < r->ports + r->n_ports; port++)
            if (port->k == k)
                port->root = (port->role == SCAN_MASK ? mask_of_flow : value_of_flow)(flow, leaf);
        return;
    }
    const scan_share *share = &r->shares[k];
    const bool masks =
        share->takes_mask && (flow.mask.graph || (share->is_risky && r->length.graph));
    for (scan_role role = SCAN_VALUE; flow.value.graph && role <= masks; role++) {
        const gw_node each = role == SCAN_MASK ? mask_of_flow(flow, leaf) : flow.value;
        if (k < r->info.n_carries + r->info.n_sequences)
            add_scan_port(r, (scan_port){.root = each, .k = k, role});
        else
            total_over_turns(r, each, k, role);
    }
}

/* The reverse pass over the body, in a draft of the body's graph. */
static void derive_body(scan_reverser *r) {
    const gw_scan_info *info = &r->info;
    gw_node *ys = reverser_array(r, info->n_carries + r->n_seeds, sizeof *ys),
            *xs = reverser_array(r, 2 * info->n_leaves, sizeof *xs);
    if (!ys || !xs) return;
    size_t n_ys = 0, n_xs = 0;
    for (; n_ys < info->n_carries; n_ys++) ys[n_ys] = info->nexts[n_ys];
    for (const scan_seed *seed = r->seeds; seed < r->seeds + r->n_seeds; seed++)
        if (seed->op == GW_OP_SCAN_EACH) ys[n_ys++] = gw_handle(info->body, seed->begin);
    for (size_t k = 0; k < info->n_leaves; k++)
        if (is_active_leaf(r, k)) xs[n_xs++] = info->leaves[k];
    if (n_xs == 0) return;
    gw_deriver deriver;
    if (gw_deriver_begin(&deriver, n_ys, ys, n_xs, xs)) {
        for (size_t k = info->n_carries; k < info->n_leaves; k++) {
            gw_note *note = gw_known_note(&deriver.pass, info->leaves[k].index);
            if (!note) continue;
            note->studied = true, note->is_risky = r->shares[k].is_risky;
            note->takes_mask = r->shares[k].takes_mask;
        }
        seed_body_roots(r, &deriver);
    }
    gw_deriver_run(&deriver, xs + n_xs);
    for (size_t k = 0, x = n_xs; k < info->n_leaves && reverser_ok(r); k++) {
        if (!is_active_leaf(r, k)) continue;
        const gw_note *note = gw_known_note(&deriver.pass, info->leaves[k].index);
        gw_flow flow = {xs[x++], .zeroed = true};
        if (note && note->gradient_mask) flow.mask = gw_handle(info->body, note->gradient_mask - 1);
        route_leaf_flow(r, k, note && note->is_reached ? flow : (gw_flow){0});
    }
    gw_deriver_end(&deriver);
}

/* Whether the first loop should collect the node, which the second needs. */
static bool is_worth_keeping(const scan_reverser *r, gw_node node) {
    const gw_op op = gw_op_of(node);
    if (node.index >= r->n_forward || !r->parts[node.index].follows_state || gw_belongs_to_scan(op))
        return false;
    const bool is_view = gw_ops[op].method == GW_BY_VIEW;
    if (is_view && gw_op_of(gw_operand_of(node, 0)) == GW_OP_VAR) return false;
    const bool is_plain = is_view || gw_ops[op].method == GW_BY_PLACE || op == GW_OP_ADD ||
                          op == GW_OP_SUB || op == GW_OP_MUL || op == GW_OP_NEG ||
                          op == GW_OP_SCALE || op == GW_OP_SHIFT || op == GW_OP_SQUARE;
    return !is_plain || gw_size(node) > MOST_RECOMPUTED_ELEMENTS;
}

/* Marks what the ports' roots need, and returns the elements that one turn keeps. */
static size_t choose_kept_parts(scan_reverser *r) {
    gw_graph *body = r->info.body;
    body_part *parts = reverser_array(r, body->tape.count, sizeof *parts);
    if (!parts || r->n_ports == 0) return 0;
    r->parts = memcpy(parts, r->parts, r->n_forward * sizeof *parts);
    size_t elements = 0;
    for (const scan_port *port = r->ports; port < r->ports + r->n_ports; port++) {
        if (!port->root.graph) continue;
        parts[port->root.index].is_needed = true;
        if (port->role >= SCAN_LEFT && port->root.index >= r->n_forward)
            elements += gw_size(port->root);
    }
    for (size_t i = body->tape.count; i-- > 0;) {
        if (!parts[i].is_needed) continue;
        parts[i].is_kept = is_worth_keeping(r, gw_handle(body, i));
        if (parts[i].is_kept) elements += gw_size_at(body, i);
        const uint32_t *reference;
        for (size_t k = 0; !parts[i].is_kept && (reference = gw_reference_at(body, i, k)); k++)
            parts[*reference].is_needed = true;
    }
    return elements;
}

static gw_node image_of_part(void *reverser, uint32_t index) {
    return ((const scan_reverser *)reverser)->parts[index].image;
}

void gw_copy_parts_out(scan_reverser *r, size_t count) {
    for (size_t k = r->info.n_carries + r->info.n_sequences; k < r->info.n_leaves; k++)
        r->parts[r->info.leaves[k].index].image = gw_operand_of(r->loop, k);
    for (size_t i = 0; i < count && reverser_ok(r); i++) {
        body_part *part = &r->parts[i];
        const gw_node node = gw_handle(r->info.body, i);
        if (!part->is_needed || part->image.graph) continue;
        if (part->is_kept) part->all = gw_scan_result(r->loop, GW_OP_SCAN_EACH, i);
        part->image = part->all.graph ? leaf_outside(r, node)
                                      : gw_copy_node(r->graph, node, image_of_part, r);
    }
}

/* All turns' rows of a factor, as one matrix. */
static gw_node rows_of_factor(gw_node each) {
    const gw_extent shape = gw_extent_of(each);
    if (shape.rank != 3) return each;
    return gw_reshape_to(
        each, (gw_extent){2, shape.batch >> 1, {shape.dims[0] * shape.dims[1], shape.dims[2]}});
}

static void deliver_port_results(const scan_reverser *r) {
    for (const scan_port *port = r->ports; port < r->ports + r->n_ports; port++) {
        if (!port->root.graph || port->role == SCAN_LEFT) continue;
        gw_flow *flow = &r->shares[port->k].flow;
        if (port->role == SCAN_MASK) {
            *flow = (gw_flow){flow->value, gw_nonzero(port->result), true, true};
            continue;
        }
        const gw_node term = port->role == SCAN_VALUE
                                 ? port->result
                                 : gw_matmul(gw_transpose(rows_of_factor(port[-1].result)),
                                             rows_of_factor(port->result));
        flow->value = flow->value.graph ? gw_add(flow->value, term) : term;
    }
}

/* Says which leaves are entries of what, and gives the new ones their images. */
static void stand_in_for_leaves(const scan_reverser *r) {
    for (size_t k = r->info.n_carries; k < r->info.n_carries + r->info.n_sequences; k++)
        r->parts[r->info.leaves[k].index].all = gw_operand_of(r->loop, k);
    for (const scan_port *port = r->ports; port < r->ports + r->n_ports; port++)
        if (port->leaf.graph)
            r->parts[port->leaf.index] = (body_part){
                leaf_outside(r, port->leaf), .all = port->root.graph ? GW_NO_NODE : port->outside};
}

static void build_reverse_loop(scan_reverser *r) {
    const size_t count = r->info.body->tape.count;
    gw_carry *carries = reverser_array(r, r->n_ports, sizeof *carries);
    gw_sequence *sequences = reverser_array(r, count, sizeof *sequences);
    gw_node *last = reverser_array(r, 3 * r->n_ports, sizeof *last);
    if (!carries || !sequences || !last) return;
    gw_node *collect = last + r->n_ports, *collected = collect + r->n_ports;
    scan_port *const end = r->ports + r->n_ports;
    stand_in_for_leaves(r);
    gw_copy_parts_out(r, count);
    gw_scan_options options = {0,
                               sequences,
                               0,
                               collect,
                               collected,
                               r->length,
                               .reverse = !r->info.reverse,
                               r->info.memory};
    for (const body_part *part = r->parts; part < r->parts + count; part++)
        if (part->all.graph && part->image.graph)
            sequences[options.n_sequences++] = (gw_sequence){part->all, part->image};
    size_t n = 0;
    for (scan_port *port = r->ports; port < end; port++) {
        const body_part *root = port->root.graph ? &r->parts[port->root.index] : NULL;
        if (root && port->leaf.graph)
            carries[n++] = (gw_carry){port->outside, r->parts[port->leaf.index].image, root->image};
        else if (root && root->all.graph && (root->is_kept || !r->length.graph))
            port->result = root->all;
        else if (root)
            collect[options.n_collected++] = root->image;
    }
    if (!reverser_ok(r) || gw_scan(r->info.turns, n, carries, last, &options) != GW_OK) return;
    for (scan_port *port = r->ports; port < end; port++)
        if (port->root.graph && !port->result.graph)
            port->result = port->leaf.graph ? *last++ : *collected++;
    deliver_port_results(r);
}

void gw_pull_back_scan(gw_node loop, size_t n_seeds, const scan_seed *seeds, scan_share *shares) {
    const gw_scan_info info = gw_scan_inspect(loop);
    scan_reverser r = {loop.graph,      loop, info, info.body->tape.count, n_seeds, seeds,
                       .shares = shares};
    r.length = info.until.graph ? gw_scan_result(loop, GW_OP_SCAN_LAST, info.n_carries - 1)
                                : gw_operand_of(loop, info.n_leaves);
    if (gw_is_live(r.length) && gw_op_of(r.length) == GW_OP_NUMBER &&
        gw_tape_value(r.length) >= (double)info.turns)
        r.length = GW_NO_NODE;
    const bool is_risky = gw_has_risky_body(loop);
    gw_sharing sharing = {0};
    gw_draft_begin(info.body);
    info.body->sharing = &sharing;
    if ((r.parts = reverser_array(&r, r.n_forward, sizeof *r.parts))) {
        mark_active_parts(&r);
        r.carry_masks = needs_carry_masks(&r, is_risky);
        derive_body(&r);
    }
    const size_t bytes = choose_kept_parts(&r) * gw_type_width(r.graph->options.type);
    const bool splits = bytes > info.memory / info.turns && info.turns >= FEWEST_SPLIT_TURNS;
    if (reverser_ok(&r) && r.n_ports > 0)
        (splits ? gw_pull_back_through_runs : build_reverse_loop)(&r);
    gw_draft_discard(info.body);
    gw_raise_body_error(info.body, r.graph);
    gw_release(gw_allocator_of(r.graph), r.ports);
    gw_arena_free(&r.arena, gw_allocator_of(r.graph));
}

static void send_from_scan(gw_reverse *pass, const gw_reverse_mode *mode, gw_node loop,
                           scan_seed *seeds, scan_share *shares) {
    size_t n_seeds = 0;
    for (size_t i = 0; i < pass->n_held; i++) {
        const gw_node result = pass->held[i].result;
        if (gw_twin_operand(result, 0).index != loop.index) continue;
        seeds[n_seeds++] = (scan_seed){
            gw_op_of(result), gw_tensor_record_at(loop.graph, result.index)->operation.begin,
            pass->held[i].flow};
        pass->held[i--] = pass->held[--pass->n_held];
    }
    const size_t n = gw_scan_inspect(loop).n_leaves;
    for (size_t k = 0; k < n; k++) {
        const gw_node x = gw_twin_operand(loop, k);
        if (!mode->wants(pass, x)) continue;
        const gw_note *note = gw_known_note(pass, x.index);
        const bool masks = gw_operand_count_at(x.graph, x.index) > 0 || (note && note->takes_mask);
        shares[k] = (scan_share){true, masks && gw_is_risky(pass, x), .takes_mask = masks};
    }
    gw_pull_back_scan(loop, n_seeds, seeds, shares);
    for (size_t k = 0; k < n && gw_reverse_ok(pass); k++) {
        const gw_node x = gw_twin_operand(loop, k);
        gw_flow flow = shares[k].flow;
        if (!flow.value.graph || !mode->wants(pass, x)) continue;
        flow.value = gw_reshape_to(flow.value, gw_extent_of(x)), flow.zeroed = true;
        mode->add(pass, x, flow);
    }
}

void gw_reverse_scan(gw_reverse *pass, const gw_reverse_mode *mode, gw_node y, gw_flow gradient) {
    gw_graph *graph = pass->graph;
    const gw_allocator *allocator = gw_allocator_of(graph);
    if (!gw_reverse_ok(pass)) return;
    if (gw_op_of(y) == GW_OP_SCAN) {
        scan_seed *seeds = gw_allocate(allocator, pass->n_held, sizeof *seeds);
        scan_share *shares =
            gw_allocate_zeros(allocator, gw_scan_inspect(y).n_leaves, sizeof *shares);
        if (seeds && shares)
            send_from_scan(pass, mode, y, seeds, shares);
        else
            gw_out_of_memory(graph);
        gw_release(allocator, seeds);
        gw_release(allocator, shares);
    } else if (!GW_RESERVE(allocator, pass->held, pass->held_capacity, pass->n_held + 1)) {
        gw_out_of_memory(graph);
    } else {
        gradient.value = gw_flow_value(gradient), gradient.zeroed = true;
        pass->held[pass->n_held++] = (struct gw_held_flow){y, gradient};
        /* Only so that the loop gets a turn. */
        if (mode->wants(pass, gw_twin_operand(y, 0)))
            mode->add(pass, gw_twin_operand(y, 0), (gw_flow){.value = gw_number(graph, 0)});
    }
}
