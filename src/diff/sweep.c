/* The reverse pass for plain scalars: the tuned twin of the loop in reverse.c. It applies the same
 * rules to numbers, and builds no nodes. */
#include "diff/backward.h"
#include "graph/number_rules.h"

typedef struct {
    const gw_record *records;
    const double *values;
    double *adjoints;
    uint8_t *reached;
} scalar_sweep;

GW_ALWAYS_INLINE scalar_sweep scalar_sweep_of(const gw_graph *graph) {
    return (scalar_sweep){graph->tape.records, graph->tape.values, graph->gradients.adjoints,
                          graph->gradients.marks};
}

/* Adds to operand k's gradient, and returns the sum. */
GW_ALWAYS_INLINE double send_to_operand(gw_op op, scalar_sweep sweep, size_t operand,
                                        const double x[3], double y, double g, size_t k) {
    sweep.reached[operand] = GW_HAS_GRADIENT;
    return sweep.adjoints[operand] += rule_grad(op, x[0], x[1], x[2], y, g, k);
}

/* Sends the gradient g of a node to its operands. One of them is usually the node just before;
 * then this returns true with that node's gradient in g, which spares it a trip through memory. */
GW_ALWAYS_INLINE bool send_to_operands(gw_op op, gw_form form, gw_trait trait, scalar_sweep sweep,
                                       size_t index, double *g) {
    if (gw_trait_blocks(trait)) return false;
    const gw_record *record = &sweep.records[index];
    const size_t n = gw_form_operands(form);
    const size_t operands[3] = {record->first, n > 1 ? record->rest.others[0] : 0,
                                n > 2 ? record->rest.others[1] : 0};
    const double y = sweep.values[index], own = *g;
    double x[3];
    read_operands(form, record, sweep.values, x);
    if (trait == GW_TRAIT_CHOOSES || trait == GW_TRAIT_SELECTS) {
        for (size_t k = 0; k < n; k++)
            if (trait == GW_TRAIT_CHOOSES ? k == (x[0] != 0 ? 1U : 2U)
                                          : rule_grad(op, x[0], x[1], x[2], y, 1, k) != 0)
                send_to_operand(op, sweep, operands[k], x, y, own, k);
        return false;
    }
    const double first = send_to_operand(op, sweep, operands[0], x, y, own, 0);
    if (n == 2) {
        *g = send_to_operand(op, sweep, operands[1], x, y, own, 1);
        if (operands[1] + 1 == index) return true;
    }
    *g = first;
    return operands[0] + 1 == index;
}

typedef struct {
    double g;
    bool follows;
} sent_gradient;

/* Most of these call libm, which would make the sweep keep its pointers in memory. */
__attribute__((noinline)) static sent_gradient send_through_called_op(gw_graph *graph, size_t index,
                                                                      double g) {
    const scalar_sweep sweep = scalar_sweep_of(graph);
    bool follows = false;
    switch ((gw_op)sweep.records[index].op) {
#define X(NAME, name, form, trait)                                                                 \
    case GW_OP_##NAME:                                                                             \
        if (GW_TRAIT_##trait == GW_TRAIT_LOSS) gw_check_loss_targets(graph, index);                \
        follows =                                                                                  \
            send_to_operands(GW_OP_##NAME, GW_FORM_##form, GW_TRAIT_##trait, sweep, index, &g);    \
        break;
        GW_CALLED_OPS(X)
#undef X
    default: break;
    }
    return (sent_gradient){g, follows};
}

size_t gw_sweep_scalars(gw_graph *graph, size_t begin, size_t end) {
    const scalar_sweep sweep = scalar_sweep_of(graph);
    for (size_t index = end; index-- > begin;) {
        if (!sweep.reached[index]) continue;
        for (double g = sweep.adjoints[index];; index--) {
            const unsigned op = sweep.records[index].op;
#define X(NAME, name, form, trait)                                                                 \
    if (op == GW_OP_##NAME) {                                                                      \
        if (send_to_operands(GW_OP_##NAME, GW_FORM_##form, GW_TRAIT_##trait, sweep, index, &g))    \
            continue;                                                                              \
        break;                                                                                     \
    }
            GW_INLINE_OPS(X)
#undef X
            if (op == GW_OP_TENSOR) return index;
            if (op < GW_OP_TENSOR) break;
            const sent_gradient sent = send_through_called_op(graph, index, g);
            if (!sent.follows) break;
            g = sent.g;
        }
    }
    return SIZE_MAX;
}

double gw_scalar_slope(const gw_graph *graph, size_t index, size_t k) {
    const gw_record *record = &graph->tape.records[index];
    double x[3];
    read_operands(gw_ops[record->op].form, record, graph->tape.values, x);
    return rule_grad((gw_op)record->op, x[0], x[1], x[2], graph->tape.values[index], 1, k);
}
