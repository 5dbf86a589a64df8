/* Two places where a rule cancels against the gradient that arrives.
 *
 * The slope of a length u = |x| is x / u, taken as 0 at the kink. In a smooth function of u² the
 * gradient holds the factor u; cancelling it removes the kink, and second derivatives are right.
 *
 * In 1 / (1 + eˣ), the square of the sum leaves the range of a float long before the result does.
 * Dividing eˣ by the sum first keeps it in. */
#include "diff/flow.h"

enum { DEEPEST_FACTOR = 6 };

typedef struct {
    gw_node u;
    gw_node *sum; /* if set, look for a divisor that is u plus something, and put it here */
} sought_factor;

static bool finds_sum(gw_node x, sought_factor sought) {
    const gw_op op = gw_op_of(x);
    const bool found = sought.sum && (op == GW_OP_SHIFT || op == GW_OP_ADD) &&
                       (gw_same(gw_twin_operand(x, 0), sought.u) ||
                        (op == GW_OP_ADD && gw_same(gw_twin_operand(x, 1), sought.u))) &&
                       (!sought.sum->graph || gw_same(*sought.sum, x));
    if (found) *sought.sum = x;
    return found;
}

/* g without that factor, or GW_NO_NODE if it does not show one. */
static gw_node without_factor(gw_node g, sought_factor sought,
                              int depth) { /* NOLINT(misc-no-recursion) */
    if (!g.graph) return GW_NO_NODE;
    if (!sought.sum && gw_same(g, sought.u)) return gw_number(g.graph, 1);
    if (depth == 0 || !gw_is_live(g) || gw_ops[gw_op_of(g)].form == GW_FORM_NONE) return GW_NO_NODE;
    const gw_op op = gw_op_of(g);
    const double constant = gw_constant_at(g.graph, g.index);
    const bool binary = gw_ops[op].form == GW_FORM_BINARY,
               sums = op == GW_OP_ADD || op == GW_OP_SUB;
    gw_node x[2] = {gw_twin_operand(g, 0), binary ? gw_twin_operand(g, 1) : GW_NO_NODE};
    if (op == GW_OP_DIV && g.index >= g.graph->draft_from && finds_sum(x[1], sought)) return x[0];
    if (op == GW_OP_POWER && constant <= -2 && finds_sum(x[0], sought))
        return gw_power(x[0], constant + 1);
    if (!sums && op != GW_OP_MUL && op != GW_OP_DIV && op != GW_OP_SCALE && op != GW_OP_NEG)
        return GW_NO_NODE;
    const gw_node first = without_factor(x[0], sought, depth - 1);
    if (first.graph) x[0] = first;
    if (first.graph ? sums : op == GW_OP_MUL) {
        if (!(x[1] = without_factor(x[1], sought, depth - 1)).graph) return GW_NO_NODE;
    } else if (!first.graph) {
        return GW_NO_NODE;
    }
    return gw_elementwise(op, x, constant);
}

gw_node gw_cancel_in_rule(gw_node y, gw_node g, size_t k) {
    const gw_op op = gw_op_of(y);
    const bool is_length = op == GW_OP_ABS || op == GW_OP_HYPOT || op == GW_OP_NORM;
    if (!is_length && (op != GW_OP_EXP || y.graph->options.type != GW_FLOAT)) return GW_NO_NODE;
    gw_node sum = GW_NO_NODE;
    const gw_node rest =
        without_factor(g, (sought_factor){y, is_length ? NULL : &sum}, DEEPEST_FACTOR);
    if (!rest.graph) return GW_NO_NODE;
    const gw_node sent = gw_mul(rest, is_length ? gw_twin_operand(y, k) : gw_div(y, sum));
    return op == GW_OP_NORM ? sent : gw_broadcast_to(sent, gw_extent_of(y));
}
