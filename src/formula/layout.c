/* From an expression back to nodes, in the order that a person writes them: the number, scalars
 * before tensors, and one line for the fraction. Calls nest only as deeply as expressions do. */
#include <float.h>
#include <math.h>

#include <gradweave/linalg.h>

#include "base/number.h"
#include "formula/algebra.h"
#include "formula/simplify.h"

typedef struct {
    gw_algebra *algebra;
    gw_node *nodes; /* by expression, so that a repeated part is one node */
} expr_layout;

/* NOLINTBEGIN(misc-no-recursion) */

static gw_node lay_out(const expr_layout *layout, gw_expr e);

/* The left is zeroed before the first operand. */
static gw_node join_nodes(gw_node (*op)(gw_node, gw_node), gw_node a, gw_node b) {
    if (!a.graph || !b.graph) return a.graph ? a : b;
    gw_extent shapes[] = {gw_extent_of(a), gw_extent_of(b)}, joint;
    if (gw_extent_joint(2, shapes, &joint)) return op(a, b);
    return op(gw_broadcast_to(a, gw_widest_extent(shapes[0], shapes[1])), b);
}

static bool as_fraction(double value, double *above, double *below) {
    enum { LARGEST_DENOMINATOR = 64, LARGEST_NUMERATOR = 100000 };
    for (int q = 1; q <= LARGEST_DENOMINATOR; q++) {
        *above = round(value * q), *below = q;
        if (fabs(value * q - *above) <= 1e-13 * fabs(*above) && *above != 0 &&
            fabs(*above) < LARGEST_NUMERATOR)
            return true;
    }
    return false;
}

typedef struct {
    gw_node above, below; /* zeroed for 1 */
} node_fraction;

/* A positive number, as 2/3 or 1/√(2π) if it is one of those. */
static node_fraction lay_out_number(gw_graph *graph, double value) {
    static const struct {
        gw_node (*of)(gw_node);
        double argument;
    } constants[] = {{NULL, 1},    {NULL, M_PI}, {gw_sqrt, M_PI}, {gw_sqrt, 2 * M_PI},
                     {gw_sqrt, 2}, {gw_log, 2},  {gw_log, 10}};
    for (size_t i = 0; i < 2 * GW_LENGTH(constants); i++) {
        gw_node constant = gw_number(graph, constants[i / 2].argument);
        if (constants[i / 2].of) constant = constants[i / 2].of(constant);
        double above, below;
        if (!as_fraction(i % 2 ? value * gw_value(constant) : value / gw_value(constant), &above,
                         &below))
            continue;
        if (i == 0 && fmod(100, below) == 0 && below >= 5) break; /* 0.01 and 0.9 are typed so */
        if (constants[i / 2].of == gw_sqrt && constants[i / 2].argument == 2 && i % 2 == 0 &&
            below == 2)
            continue; /* 1/√2 */
        node_fraction fraction = {above == 1 ? (gw_node){0} : gw_number(graph, above),
                                  below == 1 ? (gw_node){0} : gw_number(graph, below)};
        gw_node *side = i % 2 ? &fraction.below : &fraction.above;
        if (i > 1) *side = join_nodes(gw_mul, *side, constant);
        return fraction;
    }
    return (node_fraction){gw_number(graph, gw_round_to_digits(value, DBL_DIG)), {0}};
}

static gw_node lay_out_power(gw_node base, double exponent) {
    double above, below;
    if (exponent == 1 || !base.graph) return base;
    if (exponent == 2 || exponent == 0.5) return (exponent == 2 ? gw_square : gw_sqrt)(base);
    if (!as_fraction(exponent, &above, &below) || below == 1 || below > 4)
        return gw_power(base, gw_round_to_digits(exponent, DBL_DIG));
    return gw_pow(base, gw_div(gw_number(base.graph, above), gw_number(base.graph, below)));
}

/* Names and sums come before functions and roots, and all scalars before tensors. */
enum { PLACES_OF_FACTORS = 4 };
static size_t place_of_factor(const gw_algebra *algebra, gw_part factor) {
    const gw_expr_record *record = gw_record_of(algebra, factor.expr);
    const bool is_late = record->kind == GW_EXPR_CALL || factor.weight != floor(factor.weight);
    return (record->shape.rank ? 2U : 0U) + is_late;
}

static gw_node lay_out_product(const expr_layout *layout, double size, gw_expr e) {
    gw_algebra *algebra = layout->algebra;
    const gw_parts factors = gw_parts_as(algebra, e, GW_EXPR_PRODUCT);
    node_fraction fraction = lay_out_number(algebra->graph, size);
    for (size_t place = 0; place < PLACES_OF_FACTORS; place++) {
        for (const gw_part *factor = factors.items; factor < factors.items + factors.count;
             factor++) {
            if (place_of_factor(algebra, *factor) != place) continue;
            gw_node *side = factor->weight < 0 ? &fraction.below : &fraction.above;
            *side = join_nodes(gw_mul, *side,
                               lay_out_power(lay_out(layout, factor->expr), fabs(factor->weight)));
        }
    }
    return join_nodes(gw_div, fraction.above.graph ? fraction.above : gw_number(algebra->graph, 1),
                      fraction.below);
}

/* A term that is added goes first, if there is one. */
static gw_node lay_out_terms(const expr_layout *layout, const gw_parts *terms, double content) {
    size_t lead = 0;
    while (lead < terms->count && terms->items[lead].weight / content < 0) lead++;
    if (lead == terms->count) lead = 0;
    if (terms->count == 2 && terms->items[1].expr == GW_EXPR_ONE && terms->items[1].weight > 0 &&
        gw_is_call_of(layout->algebra, terms->items[0].expr, GW_OP_EXP))
        lead = 1;
    gw_node sum = {0};
    for (size_t i = 0; i < terms->count; i++) {
        const gw_part term = terms->items[i == 0 ? lead : i <= lead ? i - 1 : i];
        const double weight = term.weight / content;
        const gw_node node = lay_out_product(layout, fabs(weight), term.expr);
        sum = !sum.graph && weight < 0 ? gw_neg(node)
                                       : join_nodes(weight < 0 ? gw_sub : gw_add, sum, node);
    }
    return sum.graph ? sum : gw_number(layout->algebra->graph, 0);
}

static gw_node lay_out_sum(const expr_layout *layout, gw_expr e) {
    const gw_parts terms = gw_parts_as(layout->algebra, e, GW_EXPR_SUM);
    const double content = terms.count > 1 ? gw_content_of(&terms) : 1;
    size_t saved = 0; /* 2(a + b) is shorter, and 2(3a + 1) is not */
    for (size_t i = 0; i < terms.count; i++)
        saved += terms.items[i].expr != GW_EXPR_ONE && fabs(terms.items[i].weight) == content;
    if (content == 1 || saved == 0) return lay_out_terms(layout, &terms, 1);
    const node_fraction fraction = lay_out_number(layout->algebra->graph, content);
    return join_nodes(gw_div,
                      join_nodes(gw_mul, fraction.above, lay_out_terms(layout, &terms, content)),
                      fraction.below);
}

static gw_node lay_out_chain(const expr_layout *layout, gw_expr e) {
    const gw_parts links = gw_parts_as(layout->algebra, e, GW_EXPR_CHAIN);
    gw_node product = {0}, column = {0}; /* which waits for the row after it */
    for (const gw_part *link = links.items; link < links.items + links.count; link++) {
        gw_node node = lay_out(layout, link->expr);
        if (link->weight != 0) node = gw_transpose(node);
        if (gw_rank_of(node) == 1 && link->weight != 0 && product.graph)
            column = product, product = (gw_node){0};
        product = !product.graph                                ? node
                  : gw_rank_of(product) + gw_rank_of(node) == 2 ? gw_dot(product, node)
                                                                : gw_matmul(product, node);
    }
    return column.graph ? gw_outer(column, product) : product;
}

static gw_node lay_out_call(const expr_layout *layout, gw_expr e) {
    const gw_expr_record record = *gw_record_of(layout->algebra, e);
    gw_node arguments[GW_MOST_PARTS] = {{0}};
    for (size_t k = 0; k < record.count; k++)
        arguments[k] = lay_out(layout, gw_argument_of(layout->algebra, e, k));
    switch (record.op) {
    case GW_OP_BROADCAST: return gw_broadcast_to(arguments[0], record.shape);
    case GW_OP_RESHAPE: return gw_reshape_to(arguments[0], record.shape);
    case GW_OP_DIAG: return gw_diag(arguments[0]);
    case GW_OP_SUM: return gw_sum(arguments[0]);
    case GW_OP_INV: return gw_inv(arguments[0]);
    default:
        return record.node.graph ? gw_rebuilt(record.node, arguments)
                                 : gw_elementwise(record.op, arguments, 0);
    }
}

static gw_node lay_out(const expr_layout *layout, gw_expr e) {
    gw_node *node = &layout->nodes[e];
    if (node->graph) return *node;
    switch (gw_record_of(layout->algebra, e)->kind) {
    case GW_EXPR_SUM: return *node = lay_out_sum(layout, e);
    case GW_EXPR_PRODUCT: return *node = lay_out_product(layout, 1, e);
    case GW_EXPR_CHAIN: return *node = lay_out_chain(layout, e);
    case GW_EXPR_CALL: return *node = lay_out_call(layout, e);
    default: return gw_record_of(layout->algebra, e)->node;
    }
}

/* NOLINTEND(misc-no-recursion) */

gw_node gw_expr_nodes(gw_algebra *algebra, gw_expr e) {
    const gw_allocator *allocator = gw_allocator_of(algebra->graph);
    const expr_layout layout = {algebra,
                                gw_allocate_zeros(allocator, algebra->count, sizeof(gw_node))};
    if (!layout.nodes) gw_out_of_memory(algebra->graph);
    const gw_node node = layout.nodes ? lay_out(&layout, e) : gw_failed(algebra->graph);
    gw_release(allocator, layout.nodes);
    return node;
}
