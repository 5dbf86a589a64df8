/* From nodes to expressions. Named nodes stay whole, and the guards of hard points are dropped. */
#include "formula/simplify.h"

#include <math.h>

#include <gradweave.h>

#include "formula/algebra.h"
#include "graph/walk.h"

enum { MOST_SIMPLIFIED_NODES = 1000 };

typedef struct {
    gw_expr expr; /* GW_NONE until it is known */
    bool is_constant;
    bool is_flat; /* it may keep one value over a whole region, as relu does */
} node_meaning;

typedef struct {
    gw_algebra algebra;
    node_meaning *meanings; /* by node index */
    gw_node root, context;
} simplifier;

gw_node gw_rebuilt(gw_node node, const gw_node *operands) {
    gw_graph *graph = node.graph;
    const gw_op op = gw_op_of(node);
    if (gw_ops[op].form != GW_FORM_NONE)
        return gw_elementwise(op, operands, gw_constant_at(graph, node.index));
    const gw_tensor_record old = *gw_tensor_record_at(graph, node.index);
    for (size_t k = 0; k < old.n_links; k++)
        if (!gw_is_live(operands[k])) return gw_failed(graph);
    for (size_t k = 0; k < old.n_links; k++)
        if (!gw_append_link(graph, operands[k].index, graph->links[old.first_link + k].begin))
            return gw_failed(graph);
    return gw_append_tensor_record(graph, &old.operation, old.shape, old.n_links, old.body);
}

static gw_expr with_names(const simplifier *s, gw_expr e) {
    const gw_expr alias = gw_record_of(&s->algebra, e)->alias;
    return alias == GW_NONE ? e : alias;
}

static gw_expr operand_expr(const simplifier *s, gw_node node, size_t k) {
    return with_names(s, s->meanings[gw_operand_of(node, k).index].expr);
}

static gw_expr whole_operand(simplifier *s, gw_node node, size_t k) {
    return gw_expr_fit(&s->algebra, operand_expr(s, node, k), gw_extent_of(gw_operand_of(node, k)));
}

static bool operand_is_flat(const simplifier *s, gw_node node, size_t k) {
    return s->meanings[gw_operand_of(node, k).index].is_flat;
}

static gw_expr atom_expr(simplifier *s, gw_node node) {
    return gw_intern_expr(
        &s->algebra,
        (gw_expr_record){.kind = GW_EXPR_ATOM, .node = node, .shape = gw_extent_of(node)},
        &(gw_parts){0});
}

static gw_expr number_expr(simplifier *s, double value) {
    return gw_expr_scale(&s->algebra, GW_EXPR_ONE, value);
}

/* Without a node, the op is elementwise and has no constant. */
static gw_expr elementwise_expr(simplifier *s, gw_op op, gw_node node, gw_parts arguments) {
    gw_extent shape = {0};
    for (size_t k = 0; k < arguments.count; k++)
        shape = gw_widest_extent(shape, gw_record_of(&s->algebra, arguments.items[k].expr)->shape);
    return gw_intern_expr(
        &s->algebra, (gw_expr_record){.kind = GW_EXPR_CALL, .op = op, .node = node, .shape = shape},
        &arguments);
}

static gw_expr call_expr(simplifier *s, gw_node node) {
    const gw_op op = gw_op_of(node);
    const bool each = gw_ops[op].form != GW_FORM_NONE;
    gw_parts arguments = {0};
    for (size_t k = 0; k < gw_operand_count_at(node.graph, node.index); k++)
        gw_add_part(&s->algebra, &arguments,
                    each ? operand_expr(s, node, k) : whole_operand(s, node, k), 0);
    if (each) return elementwise_expr(s, op, node, arguments);
    return gw_intern_expr(
        &s->algebra,
        (gw_expr_record){.kind = GW_EXPR_CALL, .op = op, .node = node, .shape = gw_extent_of(node)},
        &arguments);
}

/* Whether the comparison holds only at single points, as where a norm is 0 or two operands tie. */
static bool is_hard_point(const simplifier *s, gw_node condition, bool of_tie) {
    if (gw_op_of(condition) != GW_OP_EQUAL || gw_name_of(condition)) return false;
    if (of_tie) return !operand_is_flat(s, condition, 0) || !operand_is_flat(s, condition, 1);
    const gw_node number = gw_operand_of(condition, 1);
    return gw_op_of(number) == GW_OP_NUMBER &&
           (!operand_is_flat(s, condition, 0) || isinf(gw_value(number)));
}

static bool is_mask(const gw_algebra *algebra, gw_expr e) {
    const gw_expr_record *record = gw_record_of(algebra, e);
    return record->kind == GW_EXPR_CALL && gw_ops[record->op].trait == GW_TRAIT_COMPARES;
}

static gw_expr where_expr(simplifier *s, gw_node node) {
    gw_algebra *algebra = &s->algebra;
    const gw_expr condition = operand_expr(s, node, 0), a = operand_expr(s, node, 1),
                  b = operand_expr(s, node, 2);
    double number;
    if (a == b || is_hard_point(s, gw_operand_of(node, 0),
                                gw_expr_is_number(algebra, a, &number) && number == 0.5))
        return b;
    if (gw_expr_is_number(algebra, condition, &number)) return number != 0 ? a : b;
    if (is_mask(algebra, condition) && b == GW_EXPR_ZERO && !gw_record_of(algebra, a)->may_fail)
        return gw_expr_mul(algebra, a, condition, 1);
    return call_expr(s, node);
}

/* 0 < relu(z) is z > 0. */
static gw_expr less_expr(simplifier *s, gw_node node) {
    const gw_expr a = operand_expr(s, node, 0);
    gw_expr b = operand_expr(s, node, 1);
    if (!gw_expr_is_number(&s->algebra, a, &(double){0})) return call_expr(s, node);
    const gw_node right = gw_operand_of(node, 1);
    if (a == GW_EXPR_ZERO && gw_op_of(right) == GW_OP_RELU &&
        s->meanings[gw_operand_of(right, 0).index].expr != GW_NONE)
        b = operand_expr(s, right, 0);
    return elementwise_expr(s, GW_OP_GREATER, (gw_node){0}, (gw_parts){2, {{b, 0}, {a, 0}}});
}

/* (0 < a) − (a < 0) is the sign of a, except at 0. */
static bool is_sign_difference(const simplifier *s, gw_node node) {
    const gw_node a = gw_operand_of(node, 0), b = gw_operand_of(node, 1);
    return gw_op_of(a) == GW_OP_LESS && gw_op_of(b) == GW_OP_LESS && !gw_name_of(a) &&
           !gw_name_of(b) && operand_expr(s, a, 0) == GW_EXPR_ZERO &&
           operand_expr(s, b, 1) == GW_EXPR_ZERO &&
           operand_expr(s, a, 1) == operand_expr(s, b, 0) && !operand_is_flat(s, b, 0);
}

/* sign(a)·|a| is a, and |a|² is a². */
static void join_sign_and_size(gw_algebra *algebra, gw_part *size, gw_part *other) {
    if (!gw_is_call_of(algebra, size->expr, GW_OP_ABS) || size->weight != floor(size->weight))
        return;
    const gw_expr a = gw_argument_of(algebra, size->expr, 0);
    const bool is_odd = fmod(size->weight, 2) != 0;
    if (is_odd && (!gw_is_call_of(algebra, other->expr, GW_OP_SIGN) ||
                   gw_argument_of(algebra, other->expr, 0) != a || other->weight != 1))
        return;
    size->expr = a;
    if (is_odd) other->weight = 0;
}

static void join_sine_and_cosine(simplifier *s, gw_part *sine, gw_part *cosine) {
    const gw_algebra *algebra = &s->algebra;
    if (!gw_is_call_of(algebra, sine->expr, GW_OP_SIN) ||
        !gw_is_call_of(algebra, cosine->expr, GW_OP_COS) || sine->weight != -cosine->weight)
        return;
    const gw_expr angle = gw_argument_of(algebra, sine->expr, 0);
    if (angle != gw_argument_of(algebra, cosine->expr, 0)) return;
    sine->expr = elementwise_expr(s, GW_OP_TAN, (gw_node){0}, (gw_parts){1, {{angle, 0}}});
    cosine->weight = 0;
}

/* x·x^(x − 1) is x^x. */
static gw_expr with_joined_powers(simplifier *s, gw_expr e) {
    gw_algebra *algebra = &s->algebra;
    gw_parts factors = {0};
    const double coefficient = gw_add_factors(algebra, &factors, e, 1);
    for (gw_part *power = factors.items; power < factors.items + factors.count; power++) {
        for (gw_part *base = factors.items; base < factors.items + factors.count; base++) {
            join_sign_and_size(algebra, power, base);
            join_sine_and_cosine(s, power, base);
            if (!gw_is_call_of(algebra, power->expr, GW_OP_POW) || power->weight != 1 ||
                base->expr != gw_argument_of(algebra, power->expr, 0))
                continue;
            const gw_expr exponent = gw_expr_add(algebra, gw_argument_of(algebra, power->expr, 1),
                                                 base->weight, GW_EXPR_ONE);
            power->expr = elementwise_expr(s, GW_OP_POW, (gw_node){0},
                                           (gw_parts){2, {{base->expr, 0}, {exponent, 0}}});
            base->weight = 0;
        }
    }
    return gw_expr_product(algebra, coefficient, &factors);
}

/* gelu's rule keeps its operand within ±40, past which the slope no longer changes. */
static bool bounds_far_tail(const simplifier *s, gw_node node) {
    double bound;
    return s->context.graph && node.index > s->context.index &&
           gw_expr_is_number(&s->algebra, operand_expr(s, node, 0), &bound) && fabs(bound) == 40;
}

static gw_expr arithmetic_expr(simplifier *s, gw_node node) {
    gw_algebra *algebra = &s->algebra;
    const gw_op op = gw_op_of(node);
    const gw_expr a = operand_expr(s, node, 0),
                  b = gw_ops[op].form == GW_FORM_BINARY ? operand_expr(s, node, 1) : GW_EXPR_ONE;
    double c = gw_constant_at(node.graph, node.index);
    switch (op) {
    case GW_OP_ADD: /* the reverse pass meets the last term first */
        return s->context.graph && node.index > s->context.index ? gw_expr_add(algebra, b, 1, a)
                                                                 : gw_expr_add(algebra, a, 1, b);
    case GW_OP_SUB:
        if (!is_sign_difference(s, node)) return gw_expr_add(algebra, a, -1, b);
        return elementwise_expr(s, GW_OP_SIGN, (gw_node){0},
                                (gw_parts){1, {{operand_expr(s, gw_operand_of(node, 1), 0), 0}}});
    case GW_OP_SHIFT: return gw_expr_add(algebra, a, c, GW_EXPR_ONE);
    case GW_OP_SCALE: return gw_expr_scale(algebra, a, c);
    case GW_OP_NEG: return gw_expr_scale(algebra, a, -1);
    case GW_OP_MUL:
        return gw_expr_as_outer(algebra, with_joined_powers(s, gw_expr_mul(algebra, a, b, 1)));
    case GW_OP_DIV: return with_joined_powers(s, gw_expr_mul(algebra, a, b, -1));
    case GW_OP_SQUARE: return gw_expr_mul(algebra, GW_EXPR_ONE, a, 2);
    case GW_OP_SQRT: return gw_expr_mul(algebra, GW_EXPR_ONE, a, 0.5);
    case GW_OP_POWER: return gw_expr_mul(algebra, GW_EXPR_ONE, a, c);
    case GW_OP_POW:
        return gw_expr_is_number(algebra, b, &c) ? gw_expr_mul(algebra, GW_EXPR_ONE, a, c)
                                                 : call_expr(s, node);
    case GW_OP_HYPOT:
        return gw_expr_mul(
            algebra, GW_EXPR_ONE,
            gw_expr_add(algebra, gw_expr_mul(algebra, a, a, 1), 1, gw_expr_mul(algebra, b, b, 1)),
            0.5);
    case GW_OP_MIN:
    case GW_OP_MAX: return bounds_far_tail(s, node) ? b : call_expr(s, node);
    case GW_OP_COPY:
    case GW_OP_STOP_GRADIENT: return a;
    case GW_OP_WHERE: return where_expr(s, node);
    case GW_OP_NOT_EQUAL: return b == GW_EXPR_ZERO && is_mask(algebra, a) ? a : call_expr(s, node);
    case GW_OP_LESS: return less_expr(s, node);
    default: return call_expr(s, node);
    }
}

/* An op that only moves and adds elements lets scalars out, and a second reshape replaces the
 * first. */
static gw_expr moving_expr(simplifier *s, gw_node node, gw_expr a) {
    gw_algebra *algebra = &s->algebra;
    const gw_op op = gw_op_of(node);
    const gw_extent from = gw_record_of(algebra, a)->shape, shape = gw_extent_of(node);
    const gw_expr contracted = op == GW_OP_SUM_AXIS && from.rank == 2
                                   ? gw_expr_contract(algebra, a, gw_inspect(node).axis)
                                   : GW_NONE;
    if (contracted != GW_NONE) return contracted;

    gw_expr scalar, rest = gw_expr_fit(algebra, gw_split_scalar(algebra, a, &scalar), from);
    if (op == GW_OP_RESHAPE) {
        if (gw_is_call_of(algebra, rest, GW_OP_RESHAPE)) rest = gw_argument_of(algebra, rest, 0);
        if (gw_expr_rank(algebra, operand_expr(s, node, 0)) == 0) return operand_expr(s, node, 0);
        const gw_extent own = gw_record_of(algebra, rest)->shape;
        if (gw_extent_size(own) == gw_extent_size(shape) && gw_extent_covers(shape, own))
            return gw_expr_mul(algebra, scalar, rest, 1);
    }
    const gw_expr_record call = {.kind = GW_EXPR_CALL, .op = op, .node = node, .shape = shape};
    return gw_expr_mul(algebra, scalar, gw_intern_expr(algebra, call, &(gw_parts){1, {{rest, 0}}}),
                       1);
}

static gw_expr matrix_expr(simplifier *s, gw_node node) {
    gw_algebra *algebra = &s->algebra;
    const gw_op op = gw_op_of(node);
    const size_t count = gw_operand_count_at(node.graph, node.index);
    if (op == GW_OP_BROADCAST || op == GW_OP_FUSED) return operand_expr(s, node, 0);
    if (count > 2) return call_expr(s, node);
    const bool is_linear =
        gw_ops[op].method == GW_BY_PRODUCT || (count == 1 && gw_ops[op].trait == GW_TRAIT_MOVES);
    if (is_linear && (operand_expr(s, node, 0) == GW_EXPR_ZERO ||
                      operand_expr(s, node, count - 1) == GW_EXPR_ZERO))
        return GW_EXPR_ZERO;
    const gw_expr a = whole_operand(s, node, 0), b = whole_operand(s, node, count - 1);
    const size_t rank = gw_expr_rank(algebra, a), other_rank = gw_expr_rank(algebra, b);
    if (op == GW_OP_SUM) return gw_expr_total(algebra, a);

    if (op == GW_OP_SUM_AXIS && rank == 1) return gw_expr_total(algebra, a);
    if (count == 1 && gw_ops[op].trait == GW_TRAIT_MOVES && op != GW_OP_TRANSPOSE)
        return moving_expr(s, node, a);
    if (rank == 0 || rank > 2 || other_rank == 0 || other_rank > 2) return call_expr(s, node);
    switch (op) {
    case GW_OP_TRANSPOSE: return gw_expr_transpose(algebra, a);
    case GW_OP_OUTER: return gw_expr_matmul(algebra, a, false, b, true);
    case GW_OP_DOT:
    case GW_OP_MATMUL:
        return rank == 1 && other_rank == 2 ? gw_expr_matmul(algebra, b, true, a, false)
                                            : gw_expr_matmul(algebra, a, rank == 1, b, false);
    case GW_OP_INV: return gw_expr_inverse(algebra, a);
    case GW_OP_SOLVE: return gw_expr_matmul(algebra, gw_expr_inverse(algebra, a), false, b, false);
    case GW_OP_DIAG: return rank == 1 ? gw_expr_diag(algebra, a) : call_expr(s, node);
    default: return call_expr(s, node);
    }
}

/* After p = 1/(1 + u), the sum is 1/p and u is (1 − p)/p. */
static void learn_name(simplifier *s, gw_expr definition, gw_expr name) {
    gw_algebra *algebra = &s->algebra;
    if (algebra->gave_up || gw_record_of(algebra, definition)->depth == 0 ||
        gw_expr_is_number(algebra, definition, &(double){0}))
        return;
    algebra->records[definition].alias = name;
    const gw_parts factors = gw_parts_as(algebra, definition, GW_EXPR_PRODUCT);
    const gw_parts terms = gw_parts_as(algebra, factors.items[0].expr, GW_EXPR_SUM);
    if (factors.count != 1 || factors.items[0].weight != -1 || terms.count != 2 ||
        terms.items[1].expr != GW_EXPR_ONE || terms.items[0].weight != 1 ||
        !gw_is_call_of(algebra, terms.items[0].expr, GW_OP_EXP))
        return;
    const gw_expr sum = gw_expr_mul(algebra, GW_EXPR_ONE, name, -1),
                  rest = gw_expr_mul(
                      algebra, gw_expr_add(algebra, GW_EXPR_ONE, -terms.items[1].weight, name),
                      name, -1);
    algebra->records[factors.items[0].expr].alias = sum;
    algebra->records[terms.items[0].expr].alias = rest;
}

/* The derivative of f = 1/x is −1/x², and not −f/x. That of o = σ(z) is o(1 − o). */
static bool stays_whole(const simplifier *s, gw_node node) {
    const gw_op op = gw_op_of(node);
    return gw_name_of(node) && !gw_same(node, s->root) &&
           (!gw_same(node, s->context) || op == GW_OP_SIGMOID || op == GW_OP_TANH ||
            gw_size(node) > 1);
}

static bool node_is_flat(const simplifier *s, gw_node node) {
    const gw_op op = gw_op_of(node);
    const gw_trait trait = gw_ops[op].trait;
    const size_t count = gw_operand_count_at(node.graph, node.index);
    size_t flat = 0, fixed = 0;
    for (size_t k = 0; k < count; k++) {
        flat += operand_is_flat(s, node, k);
        fixed += gw_op_of(gw_operand_of(node, k)) == GW_OP_NUMBER;
    }
    if (count == 0) return op != GW_OP_VAR;
    if (op == GW_OP_ADD || op == GW_OP_SUB) return flat == count;
    return flat > fixed || flat == count || trait == GW_TRAIT_SELECTS ||
           trait == GW_TRAIT_CHOOSES || gw_trait_blocks(trait);
}

static bool node_is_constant(const simplifier *s, gw_node node) {
    enum { LARGEST_CONSTANT = 10000 };
    bool constant =
        !gw_name_of(node) && gw_op_of(node) != GW_OP_VAR && gw_size(node) <= LARGEST_CONSTANT;
    for (size_t k = 0; constant && k < gw_operand_count_at(node.graph, node.index); k++)
        constant = s->meanings[gw_operand_of(node, k).index].is_constant;
    return constant;
}

/* A tensor of one number, such as a mask that hides nothing; or a list. Otherwise GW_NONE. */
static gw_expr constant_expr(simplifier *s, gw_node node) {
    enum { LONGEST_LIST = 16 };
    double values[LONGEST_LIST];
    const size_t size = gw_size(node);
    bool uniform = isfinite(gw_value_at(node, 0)) &&
                   (gw_rank_of(node) || gw_inspect(node).kind != GW_NODE_ELEMENTWISE ||
                    gw_inspect(node).blocks_gradient);
    for (size_t i = 1; uniform && i < size; i++)
        uniform = gw_value_at(node, i) == gw_value_at(node, 0);
    if (uniform) return number_expr(s, gw_value_at(node, 0));
    if (gw_op_of(node) != GW_OP_PAD || size > LONGEST_LIST) return GW_NONE;
    gw_values(node, size, values);
    const gw_node list = gw_const_tensor(node.graph, NULL, gw_shape_of(node), values);
    return gw_is_live(list) ? atom_expr(s, list) : GW_NONE;
}

static void read_node(simplifier *s, gw_node node, bool opens_names) {
    node_meaning *meaning = &s->meanings[node.index];
    if (meaning->expr != GW_NONE) return;
    const gw_op op = gw_op_of(node);
    const bool whole = stays_whole(s, node), is_constant = node_is_constant(s, node);
    gw_expr e = is_constant ? constant_expr(s, node) : GW_NONE;
    if (e != GW_NONE || gw_ops[op].method == GW_BY_LEAF || (whole && !opens_names)) {
        *meaning =
            (node_meaning){e == GW_NONE ? atom_expr(s, node) : e, is_constant, op != GW_OP_VAR};
        return;
    }
    e = gw_expr_shorten(&s->algebra, gw_ops[op].form != GW_FORM_NONE ? arithmetic_expr(s, node)
                                                                     : matrix_expr(s, node));
    *meaning = (node_meaning){whole ? atom_expr(s, node) : e, is_constant, node_is_flat(s, node)};
    if (whole && gw_extent_equal(gw_record_of(&s->algebra, e)->shape, gw_extent_of(node)))
        learn_name(s, e, meaning->expr);
}

static bool is_named_node(gw_node node) { return gw_name_of(node) != NULL; }

/* False if there are too many. */
static bool read_ancestors(simplifier *s, gw_node root, bool opens_names) {
    gw_walk walk = {0};
    const bool walked = gw_walk_from(&walk, root, opens_names ? NULL : is_named_node) ||
                        gw_out_of_memory(root.graph);
    const bool fits = walked && walk.count <= MOST_SIMPLIFIED_NODES;
    for (size_t place = 0; fits && place < walk.count && !s->algebra.gave_up; place++)
        read_node(s, gw_walk_node(&walk, place), opens_names);
    gw_walk_free(&walk);
    return fits && !s->algebra.gave_up;
}

static gw_expr shortest_jacobian(gw_algebra *algebra, gw_expr e, gw_extent shape) {
    const gw_expr expanded = gw_expr_expand(algebra, e);
    const gw_expr a = gw_expr_jacobian(algebra, gw_expr_fit(algebra, e, shape)),
                  b = gw_expr_jacobian(algebra, gw_expr_fit(algebra, expanded, shape));
    return gw_record_of(algebra, a)->cost <= gw_record_of(algebra, b)->cost ? a : b;
}

/* Zeroed if it gives up. With a tangent, the result is the matrix that multiplies it. */
static gw_node try_to_simplify(gw_node root, gw_node context, gw_node tangent, bool opens_names) {
    gw_graph *graph = root.graph;
    if (!gw_is_live(root) || gw_error(graph)) return (gw_node){0};
    const size_t count = gw_node_count(graph);
    simplifier s = {{.graph = graph, .tangent = tangent},
                    gw_allocate(gw_allocator_of(graph), count, sizeof(node_meaning)),
                    root,
                    opens_names ? context : (gw_node){0}};
    for (size_t i = 0; s.meanings && i < count; i++)
        s.meanings[i] = (node_meaning){GW_NONE, false, true};
    gw_node result = {0};
    if ((s.meanings || gw_out_of_memory(graph)) && gw_algebra_begin(&s.algebra) &&
        (!s.context.graph || read_ancestors(&s, context, true)) &&
        read_ancestors(&s, root, opens_names)) {
        gw_expr e = with_names(&s, s.meanings[root.index].expr);
        if (tangent.graph)
            e = shortest_jacobian(&s.algebra, e, gw_extent_of(root));
        else if (gw_expr_rank(&s.algebra, e))
            e = gw_expr_fit(&s.algebra, e, gw_extent_of(root));
        if (!s.algebra.gave_up) result = gw_expr_nodes(&s.algebra, e);
    }
    gw_algebra_end(&s.algebra);
    gw_release(gw_allocator_of(graph), s.meanings);
    if (!gw_error(graph)) return result;
    if (gw_error_status(graph) != GW_ERROR_MEMORY) gw_error_clear(graph);
    return (gw_node){0};
}

gw_node gw_simplified(gw_node root, gw_node context) {
    gw_node result = try_to_simplify(root, context, (gw_node){0}, true);
    if (!result.graph) result = try_to_simplify(root, context, (gw_node){0}, false);
    return result.graph ? result : root;
}

gw_node gw_simplified_derivative(gw_node y, gw_node x) {
    if (gw_size(y) == 1) return gw_simplified(gw_derive(y, x), y);
    if (gw_size(x) == 1)
        return gw_simplified(gw_jvp(y, 1, &x, (gw_node[]){gw_filled(x.graph, 1, gw_extent_of(x))}),
                             y);
    gw_node matrix = {0};
    if (gw_rank_of(y) == 1 && gw_rank_of(x) == 1) {
        const gw_node tangent = gw_tensor(x.graph, NULL, gw_shape_of(x), NULL);
        matrix = try_to_simplify(gw_jvp(y, 1, &x, &tangent), y, tangent, true);
    }
    return matrix.graph ? matrix : gw_simplified(gw_jacobian(y, 1, &x), y);
}
