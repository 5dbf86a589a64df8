/* Matrix form: products of matrices and columns, with their scalars in front. Calls nest only as
 * deeply as expressions do. */
#include <string.h>

#include "formula/algebra.h"

/* NOLINTBEGIN(misc-no-recursion) */

gw_expr gw_split_scalar(gw_algebra *algebra, gw_expr e, gw_expr *scalar) {
    gw_parts all = {0}, scalars = {0}, rest = {0};
    const double coefficient = gw_add_factors(algebra, &all, e, 1);
    for (size_t i = 0; i < all.count; i++)
        gw_add_part(algebra, gw_expr_rank(algebra, all.items[i].expr) ? &rest : &scalars,
                    all.items[i].expr, all.items[i].weight);
    *scalar = gw_expr_product(algebra, coefficient, &scalars);
    return gw_expr_product(algebra, 1, &rest);
}

gw_expr gw_expr_fit(gw_algebra *algebra, gw_expr e, gw_extent shape) {
    if (gw_extent_equal(gw_record_of(algebra, e)->shape, shape)) return e;
    if (e == GW_EXPR_ZERO) return gw_expr_call(algebra, GW_OP_BROADCAST, shape, e);
    gw_expr scalar;
    const gw_expr rest = gw_split_scalar(algebra, e, &scalar);
    return gw_expr_mul(algebra, scalar, gw_expr_call(algebra, GW_OP_BROADCAST, shape, rest), 1);
}

static bool is_ones(const gw_algebra *algebra, gw_expr e) {
    return gw_is_call_of(algebra, e, GW_OP_BROADCAST) &&
           gw_argument_of(algebra, e, 0) == GW_EXPR_ONE;
}

static gw_expr without_broadcast(const gw_algebra *algebra, gw_expr e) {
    return gw_is_call_of(algebra, e, GW_OP_BROADCAST) ? gw_argument_of(algebra, e, 0) : e;
}

static bool is_diagonal(const gw_algebra *algebra, gw_expr e) {
    return gw_is_call_of(algebra, e, GW_OP_DIAG) && gw_expr_rank(algebra, e) == 2;
}

static bool is_row_link(const gw_algebra *algebra, gw_part link) {
    return gw_expr_rank(algebra, link.expr) == 1 && link.weight != 0;
}

static bool is_column_link(const gw_algebra *algebra, gw_part link) {
    return gw_expr_rank(algebra, link.expr) == 1 && link.weight == 0;
}

static size_t link_length(const gw_algebra *algebra, gw_part link, bool of_columns) {
    const gw_extent *shape = &gw_record_of(algebra, link.expr)->shape;
    const size_t axis = of_columns != (link.weight != 0);
    return axis < shape->rank ? shape->dims[axis] : 1;
}

static gw_parts links_between(const gw_parts *links, size_t begin, size_t end) {
    gw_parts part = {.count = end - begin};
    memcpy(part.items, links->items + begin, part.count * sizeof(gw_part));
    return part;
}

static void drop_links(gw_parts *links, size_t begin, size_t end) {
    memmove(links->items + begin, links->items + end, (links->count - end) * sizeof(gw_part));
    links->count -= end - begin;
}

static gw_parts reversed_links(const gw_parts *links) {
    gw_parts reversed = {.count = links->count};
    for (size_t i = 0; i < links->count; i++)
        reversed.items[links->count - 1 - i] =
            (gw_part){links->items[i].expr, links->items[i].weight == 0};
    return reversed;
}

/* The transpose of a sum is taken term by term, if that is no longer. */
static gw_part settled_link(gw_algebra *algebra, gw_part link) {
    const gw_expr e = link.expr;
    if (link.weight == 0 || gw_expr_rank(algebra, e) != 2) return link;
    if (is_diagonal(algebra, e)) return (gw_part){e, 0};
    if (gw_is_call_of(algebra, e, GW_OP_INV)) {
        const gw_expr inverted = gw_argument_of(algebra, e, 0);
        return (gw_part){e, gw_expr_transpose(algebra, inverted) != inverted};
    }
    const gw_extent shape = gw_record_of(algebra, e)->shape;
    if (is_ones(algebra, e))
        return (gw_part){
            gw_expr_fit(algebra, GW_EXPR_ONE, (gw_extent){2, 0, {shape.dims[1], shape.dims[0]}}),
            0};
    if (gw_record_of(algebra, e)->kind != GW_EXPR_SUM) return link;
    gw_parts terms = gw_parts_as(algebra, e, GW_EXPR_SUM);
    for (gw_part *term = terms.items; term < terms.items + terms.count; term++)
        if (gw_expr_rank(algebra, term->expr))
            term->expr = gw_expr_transpose(algebra, gw_expr_fit(algebra, term->expr, shape));
    const gw_expr spread = gw_expr_sum(algebra, &terms);
    return gw_record_of(algebra, spread)->cost <= gw_record_of(algebra, e)->cost + 1
               ? (gw_part){spread, 0}
               : link;
}

static bool undo_each_other(gw_algebra *algebra, gw_part inverse, gw_part other) {
    if (!gw_is_call_of(algebra, inverse.expr, GW_OP_INV)) return false;
    return gw_argument_of(algebra, inverse.expr, 0) == other.expr && inverse.weight == other.weight;
}

static gw_expr identity_expr(gw_algebra *algebra, size_t n) {
    return gw_expr_diag(algebra, gw_expr_fit(algebra, GW_EXPR_ONE, (gw_extent){1, 0, {n}}));
}

/* Drops identities and pairs of inverses, and turns diag(a) b into a ⊙ b. */
static void cancel_links(gw_algebra *algebra, gw_parts *links) {
    for (size_t i = 0; i < links->count && links->count > 1 && !algebra->gave_up;) {
        gw_part *link = &links->items[i];
        const bool has_next = i + 1 < links->count, diagonal = is_diagonal(algebra, link->expr);
        if (diagonal && is_ones(algebra, gw_argument_of(algebra, link->expr, 0))) {
            drop_links(links, i, i + 1);
        } else if (has_next && diagonal && is_column_link(algebra, link[1])) {
            link[1].expr = gw_expr_fit(algebra,
                                       gw_expr_mul(algebra, gw_argument_of(algebra, link->expr, 0),
                                                   without_broadcast(algebra, link[1].expr), 1),
                                       gw_record_of(algebra, link[1].expr)->shape);
            drop_links(links, i, i + 1);
        } else if (has_next && (undo_each_other(algebra, link[0], link[1]) ||
                                undo_each_other(algebra, link[1], link[0]))) {
            link[1] = (gw_part){identity_expr(algebra, link_length(algebra, *link, false)), 0};
            drop_links(links, i, i + 1);
        } else {
            i++;
            continue;
        }
        i = 0;
    }
}

static size_t transposes_in(const gw_parts *links) {
    size_t count = 0;
    for (size_t i = 0; i < links->count; i++) count += links->items[i].weight != 0;
    return count;
}

static gw_expr intern_chain(gw_algebra *algebra, gw_parts links) {
    if (links.count == 1 && links.items[0].weight == 0) return links.items[0].expr;
    const gw_part first = links.items[0], last = links.items[links.count - 1];
    gw_extent shape = {0};
    if (!is_row_link(algebra, first)) shape.dims[shape.rank++] = link_length(algebra, first, false);
    if (!is_column_link(algebra, last)) shape.dims[shape.rank++] = link_length(algebra, last, true);
    if (shape.rank == 0) { /* a scalar is its own transpose */
        const gw_parts reversed = reversed_links(&links);
        const size_t own = transposes_in(&links), other = transposes_in(&reversed);
        if (other < own || (other == own && last.expr < first.expr)) links = reversed;
    }
    return gw_intern_expr(algebra, (gw_expr_record){.kind = GW_EXPR_CHAIN, .shape = shape}, &links);
}

/* The links from a row to the next column make a scalar. */
static gw_expr take_inner_scalars(gw_algebra *algebra, gw_parts *links) {
    gw_expr scalar = GW_EXPR_ONE;
    for (size_t row = 0, end = 1; end < links->count; end++) {
        if (is_row_link(algebra, links->items[end - 1])) row = end - 1;
        if (!is_row_link(algebra, links->items[row]) || !is_column_link(algebra, links->items[end]))
            continue;
        const gw_parts inner = links_between(links, row, end + 1);
        const bool plain = inner.count == 2 &&
                           gw_record_of(algebra, inner.items[0].expr)->kind != GW_EXPR_SUM &&
                           gw_record_of(algebra, inner.items[1].expr)->kind != GW_EXPR_SUM;
        const gw_expr a = inner.items[0].expr, b = inner.items[1].expr;
        const gw_expr value =
            plain ? gw_expr_total(algebra,
                                  gw_expr_fit(algebra,
                                              gw_expr_mul(algebra, without_broadcast(algebra, a),
                                                          without_broadcast(algebra, b), 1),
                                              gw_record_of(algebra, a)->shape))
                  : intern_chain(algebra, inner);
        scalar = gw_expr_mul(algebra, scalar, value, 1);
        drop_links(links, row, end + 1);
        row = end = 0;
    }
    return scalar;
}

/* Flattens the links, and returns the product of their scalars. */
static gw_expr flatten_links(gw_algebra *algebra, const gw_parts *links, gw_parts *flat) {
    gw_expr scalars = GW_EXPR_ONE;
    for (const gw_part *link = links->items; link < links->items + links->count; link++) {
        gw_expr scalar;
        const gw_extent shape = gw_record_of(algebra, link->expr)->shape;
        const gw_expr rest =
            gw_expr_fit(algebra, gw_split_scalar(algebra, link->expr, &scalar), shape);
        scalars = gw_expr_mul(algebra, scalars, scalar, 1);
        gw_parts inner = gw_parts_as(algebra, rest, GW_EXPR_CHAIN);
        if (link->weight != 0) inner = reversed_links(&inner);
        for (size_t i = 0; i < inner.count; i++) {
            const gw_part settled = settled_link(algebra, inner.items[i]);
            gw_add_part(algebra, flat, settled.expr, settled.weight);
        }
    }
    return scalars;
}

gw_expr gw_expr_chain(gw_algebra *algebra, const gw_parts *links) {
    gw_parts flat = {0};
    if (algebra->gave_up) return GW_EXPR_ONE;
    gw_expr scalar = flatten_links(algebra, links, &flat);
    if (scalar == GW_EXPR_ZERO) return scalar;
    cancel_links(algebra, &flat);
    scalar = gw_expr_mul(algebra, scalar, take_inner_scalars(algebra, &flat), 1);
    return flat.count ? gw_expr_mul(algebra, scalar, intern_chain(algebra, flat), 1) : scalar;
}

gw_expr gw_expr_matmul(gw_algebra *algebra, gw_expr a, bool a_transposed, gw_expr b,
                       bool b_transposed) {
    return gw_expr_chain(algebra, &(gw_parts){2, {{a, a_transposed}, {b, b_transposed}}});
}

gw_expr gw_expr_transpose(gw_algebra *algebra, gw_expr e) {
    return gw_expr_rank(algebra, e) == 2 ? gw_expr_chain(algebra, &(gw_parts){1, {{e, 1}}}) : e;
}

gw_expr gw_expr_inverse(gw_algebra *algebra, gw_expr e) {
    if (gw_is_call_of(algebra, e, GW_OP_INV)) return gw_argument_of(algebra, e, 0);
    const gw_extent shape = gw_record_of(algebra, e)->shape;
    const gw_expr transposed = gw_expr_transpose(algebra, e);
    if (gw_record_of(algebra, transposed)->cost < gw_record_of(algebra, e)->cost)
        return gw_expr_transpose(algebra, gw_expr_call(algebra, GW_OP_INV, shape, transposed));
    return gw_expr_call(algebra, GW_OP_INV, shape, e);
}

gw_expr gw_expr_diag(gw_algebra *algebra, gw_expr vector) {
    const gw_extent shape = gw_record_of(algebra, vector)->shape;
    gw_expr scalar;
    const gw_expr rest = gw_expr_fit(algebra, gw_split_scalar(algebra, vector, &scalar), shape);
    return gw_expr_mul(
        algebra, scalar,
        gw_expr_call(algebra, GW_OP_DIAG, (gw_extent){2, 0, {shape.dims[0], shape.dims[0]}}, rest),
        1);
}

gw_expr gw_expr_total(gw_algebra *algebra, gw_expr e) {
    const gw_extent shape = gw_record_of(algebra, e)->shape;
    gw_expr scalar;
    const gw_expr rest = gw_split_scalar(algebra, e, &scalar);
    if (rest == GW_EXPR_ONE || is_ones(algebra, rest))
        return gw_expr_scale(algebra, scalar, (double)gw_extent_size(shape));
    gw_parts factors = gw_parts_as(algebra, rest, GW_EXPR_PRODUCT);
    if (factors.count == 1 && factors.items[0].weight == 2 &&
        gw_record_of(algebra, factors.items[0].expr)->kind == GW_EXPR_ATOM)
        factors = (gw_parts){2, {{factors.items[0].expr, 1}, {factors.items[0].expr, 1}}};
    bool is_dot = shape.rank == 1 && factors.count == 2;
    for (size_t i = 0; is_dot && i < 2; i++)
        is_dot = factors.items[i].weight == 1 &&
                 gw_extent_equal(gw_record_of(algebra, factors.items[i].expr)->shape, shape);
    if (!is_dot)
        return gw_expr_mul(algebra, scalar, gw_expr_call(algebra, GW_OP_SUM, (gw_extent){0}, rest),
                           1);
    factors.items[1].weight = 0;
    gw_parts flat = {0};
    scalar = gw_expr_mul(algebra, scalar, flatten_links(algebra, &factors, &flat), 1);
    return algebra->gave_up ? scalar : gw_expr_mul(algebra, scalar, intern_chain(algebra, flat), 1);
}

/* The vector of which e is the column, or GW_NONE. */
static gw_expr vector_in_column(const gw_algebra *algebra, gw_expr e) {
    const gw_extent shape = gw_record_of(algebra, e)->shape;
    const bool is_column =
        gw_is_call_of(algebra, e, GW_OP_RESHAPE) && shape.rank == 2 && shape.dims[1] == 1;
    return is_column && gw_expr_rank(algebra, gw_argument_of(algebra, e, 0)) == 1
               ? gw_argument_of(algebra, e, 0)
               : GW_NONE;
}

/* A product of factors that vary by row alone, by column alone, by both, and by neither. */
typedef struct {
    gw_expr column, row, matrix, scalar;
} matrix_factors;

static matrix_factors sort_matrix_factors(gw_algebra *algebra, gw_expr e) {
    matrix_factors sorted = {GW_EXPR_ONE, GW_EXPR_ONE, GW_EXPR_ONE, GW_EXPR_ONE};
    const gw_parts factors =
        gw_parts_as(algebra, gw_split_scalar(algebra, e, &sorted.scalar), GW_EXPR_PRODUCT);
    for (const gw_part *factor = factors.items; factor < factors.items + factors.count; factor++) {
        const gw_expr vector = vector_in_column(algebra, factor->expr);
        gw_expr *kind = vector != GW_NONE                          ? &sorted.column
                        : gw_expr_rank(algebra, factor->expr) == 1 ? &sorted.row
                                                                   : &sorted.matrix;
        *kind =
            gw_expr_mul(algebra, *kind, vector != GW_NONE ? vector : factor->expr, factor->weight);
    }
    return sorted;
}

gw_expr gw_expr_as_outer(gw_algebra *algebra, gw_expr e) {
    if (gw_expr_rank(algebra, e) != 2) return e;
    const matrix_factors sorted = sort_matrix_factors(algebra, e);
    if (sorted.matrix != GW_EXPR_ONE || gw_expr_rank(algebra, sorted.row) != 1 ||
        gw_expr_rank(algebra, sorted.column) != 1)
        return e;
    return gw_expr_mul(algebra, sorted.scalar,
                       gw_expr_matmul(algebra, sorted.column, false, sorted.row, true), 1);
}

gw_expr gw_expr_contract(gw_algebra *algebra, gw_expr e, size_t axis) {
    const gw_extent shape = gw_record_of(algebra, e)->shape;
    const matrix_factors sorted = sort_matrix_factors(algebra, e);
    const gw_expr along = axis ? sorted.row : sorted.column,
                  across = axis ? sorted.column : sorted.row;
    if (!gw_extent_equal(gw_record_of(algebra, along)->shape,
                         (gw_extent){1, 0, {shape.dims[axis]}}) ||
        !gw_extent_equal(gw_record_of(algebra, sorted.matrix)->shape, shape))
        return GW_NONE;
    const gw_expr product = gw_expr_matmul(algebra, sorted.matrix, axis == 0, along, false);
    return gw_expr_mul(algebra, gw_expr_mul(algebra, sorted.scalar, product, 1), across, 1);
}

/* The one part that holds the tangent, which is taken out of the list. */
static gw_part take_tangent_part(gw_algebra *algebra, gw_parts *parts) {
    size_t i = 0;
    while (i + 1 < parts->count && !gw_record_of(algebra, parts->items[i].expr)->has_tangent) i++;
    const gw_part part = parts->items[i];
    drop_links(parts, i, i + 1);
    return part;
}

static gw_expr jacobian_of_product(gw_algebra *algebra, gw_expr e) {
    gw_parts factors = gw_parts_as(algebra, e, GW_EXPR_PRODUCT);
    const gw_part linear = take_tangent_part(algebra, &factors);
    const gw_expr rest = gw_expr_product(algebra, 1, &factors),
                  inner = gw_expr_jacobian(algebra, linear.expr);
    algebra->gave_up |= linear.weight != 1;
    if (gw_expr_rank(algebra, rest) == 0) return gw_expr_mul(algebra, rest, inner, 1);
    if (gw_expr_rank(algebra, linear.expr) == 0)
        return gw_expr_matmul(algebra, rest, false, inner, true);
    return gw_expr_matmul(algebra, gw_expr_diag(algebra, rest), false, inner, false);
}

static gw_expr jacobian_of_chain(gw_algebra *algebra, gw_expr e) {
    gw_parts links = gw_parts_as(algebra, e, GW_EXPR_CHAIN);
    if (gw_record_of(algebra, links.items[0].expr)->has_tangent) links = reversed_links(&links);
    gw_part *last = &links.items[links.count - 1];
    algebra->gave_up |= !is_column_link(algebra, *last);
    last->expr = gw_expr_jacobian(algebra, last->expr);
    if (gw_expr_rank(algebra, e) == 0) links = reversed_links(&links);
    return gw_expr_chain(algebra, &links);
}

gw_expr gw_expr_jacobian(gw_algebra *algebra, gw_expr e) {
    const gw_expr_record record = *gw_record_of(algebra, e);
    if (without_broadcast(algebra, e) == GW_EXPR_ZERO) return GW_EXPR_ZERO;
    algebra->gave_up |= !record.has_tangent || record.shape.rank > 1;
    if (algebra->gave_up) return GW_EXPR_ONE;
    if (record.kind == GW_EXPR_ATOM) return identity_expr(algebra, record.shape.dims[0]);
    if (record.kind == GW_EXPR_PRODUCT) return jacobian_of_product(algebra, e);
    if (record.kind == GW_EXPR_CHAIN) return jacobian_of_chain(algebra, e);
    if (record.kind == GW_EXPR_SUM) {
        gw_parts terms = gw_parts_as(algebra, e, GW_EXPR_SUM);
        for (gw_part *term = terms.items; term < terms.items + terms.count; term++)
            term->expr = gw_expr_jacobian(algebra, gw_expr_fit(algebra, term->expr, record.shape));
        return gw_expr_sum(algebra, &terms);
    }
    const gw_expr argument = gw_argument_of(algebra, e, 0),
                  inner = gw_expr_jacobian(algebra, argument);
    if (record.op == GW_OP_SUM)
        return gw_expr_matmul(
            algebra, inner, true,
            gw_expr_fit(algebra, GW_EXPR_ONE, gw_record_of(algebra, argument)->shape), false);
    algebra->gave_up |= record.op != GW_OP_BROADCAST || gw_expr_rank(algebra, argument);
    return gw_expr_matmul(algebra, gw_expr_fit(algebra, GW_EXPR_ONE, record.shape), false, inner,
                          true);
}

/* NOLINTEND(misc-no-recursion) */
