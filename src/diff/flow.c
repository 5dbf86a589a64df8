#include "diff/flow.h"

#define RULE_TERM gw_node
#define RULE_NONE GW_NO_NODE
#define RULE_WORD(NAME, a, b, c) gw_elementwise(GW_OP_##NAME, (gw_node[]){a, b, c}, 0)
#define RULE_NUMBER(like, value) gw_number((like).graph, value)
#include "graph/rules.h"

static gw_node (*const tensor_rules[GW_OP_COUNT])(const gw_site *) = {
#define X(NAME, name, method, trait) [GW_OP_##NAME] = gw_##name##_rule,
    GW_TENSOR_OPS(X)
#undef X
};

static gw_node zero_beside(gw_node x) { return gw_number(x.graph, 0); }
static gw_node nonzero(gw_node x) { return gw_not_equal(x, zero_beside(x)); }
static bool is_tensor_mask(gw_node mask) { return mask.graph && gw_extent_of(mask).rank > 0; }

gw_node gw_flow_value(gw_flow flow) {
    return flow.mask.graph && !flow.zeroed
               ? gw_where(flow.mask, flow.value, zero_beside(flow.value))
               : flow.value;
}

static gw_site site_of(gw_node y, gw_node g, size_t k) {
    const bool paired = (k ^ 1) < gw_operand_count_at(y.graph, y.index);
    return (gw_site){gw_detail_at(y.graph, y.index)->operation,    y, g, k, gw_operand_of(y, k),
                     paired ? gw_operand_of(y, k ^ 1) : GW_NO_NODE};
}

static gw_node apply_elementwise_rule(gw_node y, gw_node g, size_t k) {
    const gw_op op = gw_op_of(y);
    if (op == GW_OP_CUSTOM) {
        const gw_site site = site_of(y, g, k);
        return gw_custom_rule(&site);
    }
    gw_node x[3] = {{0}};
    for (size_t i = 0; i < gw_form_operands(gw_ops[op].form); i++) x[i] = gw_operand_of(y, i);
    if (gw_ops[op].form == GW_FORM_CONSTANT)
        x[1] = gw_number(y.graph, gw_constant_at(y.graph, y.index));
    return rule_grad(op, x[0], x[1], x[2], y, g, k);
}

static gw_node narrow_to_branch(gw_node y, gw_node mask, size_t k) {
    gw_node taken = gw_operand_of(y, 0);
    if (gw_ops[gw_op_of(taken)].trait != GW_TRAIT_COMPARES) taken = nonzero(taken);
    if (k == 2) taken = gw_equal(taken, zero_beside(y));
    if (is_tensor_mask(taken)) taken = gw_broadcast_to(taken, gw_extent_of(y));
    return mask.graph ? gw_mul(mask, taken) : taken;
}

static gw_flow flow_back_elementwise(gw_node y, gw_flow flow, size_t k) {
    gw_flow sent = {apply_elementwise_rule(y, flow.value, k), flow.mask, false};
    if (gw_ops[gw_op_of(y)].trait == GW_TRAIT_CHOOSES)
        sent.mask = narrow_to_branch(y, flow.mask, k);
    if (!(y.stamp & GW_STAMP_TENSOR)) return sent;
    const gw_extent shape = gw_extent_of(gw_operand_of(y, k));
    if (gw_extent_identical(shape, gw_extent_of(y))) return sent;
    const gw_node mask =
        is_tensor_mask(sent.mask) ? nonzero(gw_sum_to(sent.mask, shape)) : sent.mask;
    return (gw_flow){gw_sum_to(gw_flow_value(sent), shape), mask, true};
}

/* The elements of operand k that feed an element of y inside the mask. */
static gw_node mask_of_operand(gw_node y, gw_node mask, size_t k) {
    gw_site site = site_of(y, mask, k);
    const gw_extent shape = gw_extent_of(site.x);
    const gw_trait trait = gw_ops[site.operation.op].trait;
    if (trait == GW_TRAIT_MIXES) return nonzero(gw_sum(mask));
    if (trait == GW_TRAIT_ALONG_AXIS) {
        if (site.operation.shape.rank == shape.rank) mask = gw_max_axis(mask, site.operation.axis);
        return gw_spread(mask, shape, site.operation.axis);
    }
    if (trait == GW_TRAIT_BILINEAR) site.other = gw_filled(y.graph, 1, gw_extent_of(site.other));
    return nonzero(tensor_rules[site.operation.op](&site));
}

gw_flow gw_flow_back(gw_node y, gw_flow flow, size_t k) {
    const gw_op op = gw_op_of(y);
    if (gw_ops[op].form != GW_FORM_NONE ||
        (op == GW_OP_CUSTOM && gw_detail_at(y.graph, y.index)->operation.custom->scalar))
        return flow_back_elementwise(y, flow, k);
    gw_site site = site_of(y, gw_flow_value(flow), k);
    gw_node mask = flow.mask;
    if (is_tensor_mask(mask)) {
        if (gw_ops[op].trait == GW_TRAIT_BILINEAR)
            site.other = gw_where(mask_of_operand(y, mask, 1 - k), site.other, zero_beside(y));
        mask = mask_of_operand(y, mask, k);
    }
    /* The gradient takes the batch axes of its node, whatever the rule's operands had. */
    const gw_node value = gw_reshape_to(tensor_rules[op](&site), gw_extent_of(site.x));
    return (gw_flow){value, mask, gw_ops[op].trait == GW_TRAIT_MOVES};
}

static gw_node stored_node(gw_graph *graph, uint32_t stored) {
    return stored ? gw_handle(graph, stored - 1) : GW_NO_NODE;
}
static uint32_t node_stored(gw_node node) { return node.graph ? node.index + 1 : 0; }
static gw_node add_present(gw_node a, gw_node b) {
    return !a.graph ? b : !b.graph ? a : gw_add(a, b);
}

static bool is_opposite(gw_node mask, gw_node other) {
    if (!mask.graph || !other.graph || gw_op_of(mask) != GW_OP_EQUAL) return false;
    const gw_node right = gw_operand_of(mask, 1);
    return gw_operand_of(mask, 0).index == other.index && gw_op_of(right) == GW_OP_NUMBER &&
           gw_tape_value(right) == 0;
}

/* Either value may be absent, while its pieces wait. */
static gw_flow join_flows(gw_flow a, gw_flow b) {
    if (gw_same(a.mask, b.mask))
        return (gw_flow){add_present(a.value, b.value), a.mask, a.zeroed && b.zeroed};
    if (a.value.graph && b.value.graph &&
        (is_opposite(a.mask, b.mask) || is_opposite(b.mask, a.mask)))
        return (gw_flow){gw_where(a.mask, a.value, b.value), GW_NO_NODE, false};
    const gw_node first = a.value.graph ? gw_flow_value(a) : GW_NO_NODE;
    const gw_node sum = add_present(first, b.value.graph ? gw_flow_value(b) : GW_NO_NODE);
    return (gw_flow){sum, a.mask.graph && b.mask.graph ? gw_max(a.mask, b.mask) : GW_NO_NODE, true};
}

void gw_inflow_add(gw_inflow *inflow, gw_flow flow, gw_pieces *pieces) {
    gw_graph *graph = pieces->graph;
    if (graph->failure.status != GW_OK) return;
    const gw_op op = gw_op_of(flow.value);
    if ((op == GW_OP_PAD || op == GW_OP_SCATTER) && flow.value.index >= graph->draft_from &&
        flow.zeroed &&
        gw_operand_count_at(graph, flow.value.index) == (op == GW_OP_PAD ? 1U : 2U) &&
        (GW_RESERVE(gw_allocator_of(graph), pieces->items, pieces->capacity, pieces->count + 1) ||
         gw_out_of_memory(graph))) {
        pieces->items[pieces->count++] = (struct gw_piece){flow.value.index, inflow->pieces};
        inflow->pieces = (uint32_t)pieces->count;
        flow.value = GW_NO_NODE;
    }
    if (inflow->reached)
        flow = join_flows((gw_flow){stored_node(graph, inflow->value),
                                    stored_node(graph, inflow->mask), inflow->zeroed},
                          flow);
    *inflow = (gw_inflow){node_stored(flow.value), node_stored(flow.mask), inflow->pieces,
                          flow.zeroed, true};
}

/* One node that holds the operands of all pieces with this op and axis. */
static gw_node merge_pieces(const gw_pieces *pieces, uint32_t first, gw_op op, size_t axis) {
    gw_graph *graph = pieces->graph;
    gw_operation operation = {0};
    size_t n_links = 0;
    for (uint32_t next = first; next; next = pieces->items[next - 1].next) {
        const gw_detail *piece = gw_detail_at(graph, pieces->items[next - 1].node);
        if (piece->operation.op != op || piece->operation.axis != axis) continue;
        operation = piece->operation;
        for (size_t k = 0; k < piece->n_links; k++, n_links++) {
            const gw_link link = graph->links[piece->first_link + k];
            if (!gw_append_link(graph, link.node, link.begin)) return gw_failed(graph);
        }
    }
    return n_links ? gw_append_detailed(graph, &operation, n_links, 0) : GW_NO_NODE;
}

gw_flow gw_inflow_total(const gw_inflow *inflow, const gw_pieces *pieces) {
    gw_flow flow = {stored_node(pieces->graph, inflow->value),
                    stored_node(pieces->graph, inflow->mask), inflow->zeroed};
    if (!inflow->pieces) return flow;
    flow.value = add_present(flow.value, merge_pieces(pieces, inflow->pieces, GW_OP_SCATTER, 0));
    for (size_t axis = 0; axis < GW_MAX_RANK; axis++)
        flow.value = add_present(flow.value, merge_pieces(pieces, inflow->pieces, GW_OP_PAD, axis));
    return flow;
}
