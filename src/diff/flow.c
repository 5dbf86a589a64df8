/* Sending a gradient back through one op. */
#include "diff/flow.h"

#include "graph/windowed.h"

/* An op's constant comes as a number. */
static gw_node node_word(gw_op op, const gw_node x[3]) {
    const bool has_constant = gw_ops[op].form == GW_FORM_CONSTANT && gw_op_of(x[1]) == GW_OP_NUMBER;
    return gw_elementwise(op, x, has_constant ? gw_tape_value(x[1]) : 0);
}

#define RULE_TERM gw_node
#define RULE_NONE GW_NO_NODE
#define RULE_WORD(NAME, a, b, c) node_word(GW_OP_##NAME, (gw_node[]){a, b, c})
#define RULE_NUMBER(like, value) gw_number((like).graph, value)
#include "graph/rules.h"

static gw_node (*const tensor_rules[GW_OP_COUNT])(const gw_site *) = {
#define X(NAME, name, method, trait) [GW_OP_##NAME] = gw_##name##_rule,
    GW_TENSOR_OPS(X)
#undef X
};

static bool is_tensor_mask(gw_node mask) { return mask.stamp & GW_STAMP_TENSOR; }

gw_node gw_flow_value(gw_flow flow) {
    if (!flow.mask.graph || flow.zeroed) return flow.value;
    return flow.lasting ? gw_where(flow.mask, flow.value, gw_number(flow.mask.graph, 0))
                        : gw_selected(flow.mask, flow.value);
}

static gw_site site_of(gw_node y, gw_node g, size_t k) {
    const bool paired = (k ^ 1) < gw_operand_count_at(y.graph, y.index);
    return (gw_site){
        gw_tensor_record_at(y.graph, y.index)->operation, y, g, k, gw_twin_operand(y, k),
        paired ? gw_twin_operand(y, k ^ 1) : GW_NO_NODE};
}

static gw_node apply_elementwise_rule(gw_node y, gw_node g, size_t k) {
    const gw_op op = gw_op_of(y);
    if (op == GW_OP_CUSTOM) {
        const gw_site site = site_of(y, g, k);
        return gw_custom_rule(&site);
    }
    gw_node x[3] = {{0}};
    for (size_t i = 0; i < gw_form_operands(gw_ops[op].form); i++) x[i] = gw_twin_operand(y, i);
    if (gw_ops[op].form == GW_FORM_CONSTANT)
        x[1] = gw_number(y.graph, gw_constant_at(y.graph, y.index));
    return rule_grad(op, x[0], x[1], x[2], y, g, k);
}

static gw_node narrow_mask(gw_node y, gw_node mask, gw_node selected) {
    if (is_tensor_mask(selected)) selected = gw_broadcast_to(selected, gw_extent_of(y));
    return mask.graph ? gw_mul(mask, selected) : selected;
}

static gw_flow flow_back_elementwise(gw_reverse *pass, gw_node y, gw_flow flow, size_t k) {
    const gw_node x = gw_twin_operand(y, k);
    const gw_trait trait = gw_ops[gw_op_of(y)].trait;
    gw_flow sent = {flow.value, flow.mask, false, flow.lasting};
    if (trait == GW_TRAIT_CHOOSES) {
        const gw_node taken = gw_nonzero(gw_twin_operand(y, 0));
        sent.mask =
            narrow_mask(y, flow.mask, k == 1 ? taken : gw_equal(taken, gw_number(y.graph, 0)));
        sent.lasting |= !gw_is_selection(y);
    } else if (trait == GW_TRAIT_SELECTS && gw_constant_at(y.graph, y.index) == 0) {
        const gw_node share = apply_elementwise_rule(y, gw_number(y.graph, 1), k),
                      selected = gw_nonzero(share);
        sent.mask = narrow_mask(y, flow.mask, selected);
        if (!gw_same(share, selected)) sent.value = gw_mul(flow.value, share);
    } else if (!(sent.value = gw_cancel_in_rule(y, flow.value, k)).graph) {
        sent.value = apply_elementwise_rule(y, flow.value, k);
    }
    if (sent.mask.graph && !sent.lasting && !gw_is_risky(pass, x))
        sent = (gw_flow){.value = gw_flow_value(sent)};
    if (gw_shape_id_of(x) == gw_shape_id_of(y)) return sent;
    const gw_extent shape = gw_extent_of(x);
    const gw_node mask =
        is_tensor_mask(sent.mask) ? gw_nonzero(gw_sum_to(sent.mask, shape)) : sent.mask;
    return (gw_flow){gw_sum_to(gw_flow_value(sent), shape), mask, true, sent.lasting};
}

/* A row of the left factor feeds a row of the product, and a column of the right one a column.
 * In a convolution, the rule itself tells what feeds what when the other factor is all ones. */
static gw_node mask_of_factor(const gw_site *at, gw_node mask, size_t k) {
    const gw_node factor = k == at->k ? at->x : at->other, other = k == at->k ? at->other : at->x;
    gw_extent lines = gw_extent_of(factor);
    if (gw_is_windowed(at->operation.op))
        return gw_nonzero(tensor_rules[at->operation.op](&(gw_site){
            at->operation, at->y, mask, k, factor, gw_filled(mask.graph, 1, gw_extent_of(other))}));
    if (at->operation.op == GW_OP_OUTER) return gw_max_axis(mask, k == 0);
    if (lines.rank == 1) return gw_nonzero(gw_sum(mask));
    const int across = k == 0 ? -1 : -2;
    mask = gw_expand(gw_rank_of(other) == 1 ? mask : gw_max_axis(mask, across), across);
    lines = gw_extent_reduced(lines, lines.rank - 1 - k);
    return gw_broadcast_to(gw_nonzero(gw_sum_to(mask, lines)), gw_extent_of(factor));
}

/* The elements of the operand that feed an element of y inside the mask, which has y's shape. */
static gw_node mask_of_operand(gw_site at, gw_node mask) {
    const gw_extent shape = gw_extent_of(at.x);
    const int axis = (int)at.operation.axis;
    at.g = mask;
    switch (gw_ops[at.operation.op].trait) {
    case GW_TRAIT_MIXES: return gw_nonzero(gw_sum(mask));
    case GW_TRAIT_BILINEAR: return mask_of_factor(&at, mask, at.k);
    case GW_TRAIT_ALONG_AXIS:
        return gw_spread(gw_rank_of(mask) == shape.rank ? gw_max_axis(mask, axis) : mask, shape,
                         axis);
    default: return gw_nonzero(tensor_rules[at.operation.op](&at));
    }
}

static bool may_leave_out(const gw_site *at) {
    const gw_op op = at->operation.op;
    if (gw_is_windowed(op) && at->k == 0 &&
        gw_windows_may_skip(&at->operation, gw_extent_of(at->x), gw_extent_of(at->y)))
        return true;
    return op == GW_OP_SLICE || op == GW_OP_AT || op == GW_OP_GATHER ||
           gw_ops[op].trait == GW_TRAIT_SELECTS;
}

gw_flow gw_flow_back(gw_reverse *pass, gw_node y, gw_flow flow, size_t k) {
    const gw_op op = gw_op_of(y);
    const gw_trait trait = gw_ops[op].trait;
    if (gw_ops[op].form != GW_FORM_NONE ||
        (op == GW_OP_CUSTOM && gw_tensor_record_at(y.graph, y.index)->operation.custom->scalar))
        return flow_back_elementwise(pass, y, flow, k);

    gw_site site = site_of(y, gw_flow_value(flow), k);
    gw_flow sent = {.zeroed = trait == GW_TRAIT_MOVES || trait == GW_TRAIT_SELECTS,
                    .lasting = flow.lasting};
    const bool leaves_out = may_leave_out(&site);
    const bool ends = pass->unmasks_leaves && gw_operand_count_at(y.graph, site.x.index) == 0;
    const bool masks =
        !ends && (flow.mask.graph || leaves_out) && (flow.lasting || gw_is_risky(pass, site.x));
    if (masks && leaves_out)
        sent.mask = mask_of_operand(
            site,
            gw_broadcast_to(flow.mask.graph ? flow.mask : gw_number(y.graph, 1), gw_extent_of(y)));
    else if (flow.mask.graph)
        sent.mask = is_tensor_mask(flow.mask) ? mask_of_operand(site, flow.mask) : flow.mask;
    if (trait == GW_TRAIT_BILINEAR && flow.mask.graph) {
        sent.zeroed = !flow.lasting && !gw_is_risky(pass, site.other);
        if (!sent.zeroed && is_tensor_mask(flow.mask))
            site.other = gw_flow_value((gw_flow){
                site.other, mask_of_factor(&site, flow.mask, 1 - k), false, flow.lasting});
    }
    sent.value = gw_cancel_in_rule(y, site.g, k);
    /* The gradient takes the batch axes of its node, whatever the rule's operands had. */
    if (!sent.value.graph)
        sent.value = gw_reshape_to(tensor_rules[op](&site), gw_extent_of(site.x));
    return masks ? sent : (gw_flow){.value = gw_flow_value(sent), .zeroed = true};
}
