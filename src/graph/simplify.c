/* Keeps derivatives tidy. It looks only into numbers and into nodes of the draft: the user may
 * yet differentiate by any other node, so none of those may be bypassed. A factor of 0 stays,
 * because 0·∞ is NaN. */
#include "graph/build.h"
#include "graph/number_rules.h"

static bool is_number(gw_node x) { return gw_op_of(x) == GW_OP_NUMBER; }
static bool is_number_equal_to(gw_node x, double value) {
    return is_number(x) && gw_tape_value(x) == value;
}
static gw_node inner(gw_node x) { return gw_operand_of(x, 0); }

static gw_node simplify_scale(gw_node x, double factor) {
    if (factor == 1) return x;
    if (gw_is_drafted(x, GW_OP_NEG)) return gw_scale(inner(x), -factor);
    if (gw_is_drafted(x, GW_OP_SCALE)) {
        const double both = factor * gw_constant_at(x.graph, x.index);
        if (isnormal(gw_rounded(x.graph->options.type, both))) return gw_scale(inner(x), both);
    }
    return GW_NO_NODE;
}

static gw_node simplify_where(gw_node condition, gw_node a, gw_node b) {
    if (is_number(condition)) return gw_tape_value(condition) != 0 ? a : b;
    if (a.index == b.index || (is_number(a) && is_number_equal_to(b, gw_tape_value(a)))) return a;
    if (is_number_equal_to(a, 1) && is_number_equal_to(b, 0) &&
        gw_ops[gw_op_of(condition)].trait == GW_TRAIT_COMPARES)
        return condition;
    if (gw_is_drafted(condition, GW_OP_EQUAL) &&
        is_number_equal_to(gw_operand_of(condition, 1), 0) &&
        gw_ops[gw_op_of(inner(condition))].trait == GW_TRAIT_COMPARES)
        return gw_where(inner(condition), b, a);
    return GW_NO_NODE;
}

static gw_node simplify_binary(gw_op op, gw_node a, gw_node b) {
    const bool commutes = op == GW_OP_ADD || op == GW_OP_MUL;
    if (commutes && is_number(a)) return simplify_binary(op, b, a);
    if (is_number(b)) {
        const double value = gw_tape_value(b);
        if (op == GW_OP_ADD || op == GW_OP_SUB)
            return gw_shift(a, op == GW_OP_ADD ? value : -value);
        if (op == GW_OP_MUL) return gw_scale(a, value);
        if (op == GW_OP_POW) return gw_power(a, value);
        if (op == GW_OP_DIV && value == 1) return a;
    }
    if (commutes && a.index == b.index) return op == GW_OP_ADD ? gw_scale(a, 2) : gw_square(a);
    if (op == GW_OP_SUB && is_number_equal_to(a, 0)) return gw_neg(b);
    if (op == GW_OP_SUB && gw_is_drafted(b, GW_OP_NEG)) return gw_add(a, inner(b));
    if (op == GW_OP_ADD && gw_is_drafted(b, GW_OP_NEG)) return gw_sub(a, inner(b));
    if (op == GW_OP_ADD && gw_is_drafted(a, GW_OP_NEG)) return gw_sub(b, inner(a));
    return GW_NO_NODE;
}

static gw_node simplify_by_op(gw_op op, const gw_node *x, double constant) {
    switch (op) {
    case GW_OP_NEG: return simplify_scale(x[0], -1);
    case GW_OP_SCALE: return constant == -1 ? gw_neg(x[0]) : simplify_scale(x[0], constant);
    case GW_OP_SHIFT: return constant == 0 ? x[0] : GW_NO_NODE;
    case GW_OP_POWER:
        if (constant == 0) return gw_number(x[0].graph, 1);
        return constant == 1 ? x[0] : constant == 2 ? gw_square(x[0]) : GW_NO_NODE;
    case GW_OP_WHERE: return simplify_where(x[0], x[1], x[2]);
    default:
        return gw_ops[op].form == GW_FORM_BINARY ? simplify_binary(op, x[0], x[1]) : GW_NO_NODE;
    }
}

/* An op on broadcast operands is the broadcast of the op, which is less work. */
static gw_node apply_before_broadcast(gw_op op, const gw_node *operands, double constant) {
    const size_t n = gw_form_operands(gw_ops[op].form);
    gw_node narrow[3];
    bool any = false;
    for (size_t k = 0; k < n; k++) {
        const bool broadcast = gw_is_drafted(operands[k], GW_OP_BROADCAST);
        any |= broadcast;
        narrow[k] = broadcast ? inner(operands[k]) : operands[k];
    }
    if (!any || gw_ops[op].trait == GW_TRAIT_LOSS) return GW_NO_NODE;
    gw_extent shapes[3], joint;
    for (size_t k = 0; k < n; k++) shapes[k] = gw_extent_of(narrow[k]);
    return gw_extent_joint(n, shapes, &joint) ? gw_elementwise(op, narrow, constant) : GW_NO_NODE;
}

gw_node gw_simplify(gw_op op, const gw_node *operands, double constant, uint32_t shape) {
    double x[3] = {0, constant, 0};
    size_t numbers = 0;
    const size_t n = gw_form_operands(gw_ops[op].form);
    for (; numbers < n && is_number(operands[numbers]); numbers++)
        x[numbers] = gw_tape_value(operands[numbers]);
    if (numbers == n) return gw_number(operands[0].graph, rule_value(op, x[0], x[1], x[2]));

    gw_node simpler = shape ? apply_before_broadcast(op, operands, constant) : GW_NO_NODE;
    if (!simpler.graph) simpler = simplify_by_op(op, operands, constant);
    if (!simpler.graph || gw_shape_id_of(simpler) == shape) return simpler;
    return gw_broadcast_to(simpler, *gw_shape_at(simpler.graph, shape));
}
