/* Tries an expression multiplied out and with common factors taken out, and keeps the shortest. */
#include <math.h>
#include <string.h>

#include "formula/algebra.h"

enum { HIGHEST_EXPANDED_POWER = 3, MOST_WORK_FOR_A_TRY = 10000 };

/* A sum that holds a division goes first, so that it cancels before the other sums come apart. */
static gw_part *sum_to_expand(const gw_algebra *algebra, gw_parts *factors) {
    gw_part *found = NULL;
    for (gw_part *factor = factors->items; factor < factors->items + factors->count; factor++) {
        const gw_expr_record *record = gw_record_of(algebra, factor->expr);
        const bool opens = record->kind == GW_EXPR_SUM && factor->weight >= 1 &&
                           factor->weight <= HIGHEST_EXPANDED_POWER &&
                           factor->weight == floor(factor->weight);
        if (opens && (!found || record->may_fail)) found = factor;
    }
    return found;
}

/* Each turn multiplies out one sum in one term. */
gw_expr gw_expr_expand(gw_algebra *algebra, gw_expr e) {
    const size_t limit = algebra->work + MOST_WORK_FOR_A_TRY;
    for (size_t i = 0; !algebra->gave_up;) {
        gw_parts terms = gw_parts_as(algebra, e, GW_EXPR_SUM);
        if (i >= terms.count) break;
        gw_parts factors = gw_parts_as(algebra, terms.items[i].expr, GW_EXPR_PRODUCT);
        gw_part *sum = sum_to_expand(algebra, &factors);
        if (!sum) {
            i++;
            continue;
        }
        sum->weight--;
        const gw_expr rest = gw_expr_product(algebra, 1, &factors);
        gw_parts inner = gw_parts_as(algebra, sum->expr, GW_EXPR_SUM);
        for (size_t k = 0; k < inner.count; k++)
            inner.items[k].expr = gw_expr_mul(algebra, rest, inner.items[k].expr, 1);
        terms.items[i].expr = gw_expr_sum(algebra, &inner);
        e = gw_expr_sum(algebra, &terms);
        algebra->gave_up |= algebra->work > limit;
        i = 0;
    }
    return e;
}

static double exponent_in(const gw_algebra *algebra, gw_expr term, gw_expr base) {
    const gw_parts factors = gw_parts_as(algebra, term, GW_EXPR_PRODUCT);
    for (size_t i = 0; i < factors.count; i++)
        if (factors.items[i].expr == base) return factors.items[i].weight;
    return 0;
}

/* Each factor to its lowest power. With `over_one_line`, every denominator counts as common. */
static gw_expr common_factor(gw_algebra *algebra, const gw_parts *terms, bool over_one_line) {
    gw_expr common = GW_EXPR_ONE;
    for (size_t i = 0; i < terms->count; i++) {
        const gw_parts factors = gw_parts_as(algebra, terms->items[i].expr, GW_EXPR_PRODUCT);
        for (const gw_part *factor = factors.items; factor < factors.items + factors.count;
             factor++) {
            double least = INFINITY;
            bool everywhere = true;
            for (size_t k = 0; k < terms->count; k++) {
                const double exponent = exponent_in(algebra, terms->items[k].expr, factor->expr);
                least = fmin(least, exponent), everywhere &= exponent != 0;
            }
            if (least != 0 && (everywhere || over_one_line) &&
                exponent_in(algebra, common, factor->expr) == 0 && common != factor->expr) {
                gw_parts so_far = gw_parts_as(algebra, common, GW_EXPR_PRODUCT);
                gw_add_part(algebra, &so_far, factor->expr, least);
                common = gw_expr_product(algebra, 1, &so_far);
            }
        }
    }
    return common;
}

static gw_expr shorter_of(const gw_algebra *algebra, gw_expr a, gw_expr b) {
    return gw_record_of(algebra, b)->cost < gw_record_of(algebra, a)->cost ? b : a;
}

/* Divides the terms by their common factor, and returns it. */
static gw_expr divide_out(gw_algebra *algebra, gw_expr *e, bool over_one_line) {
    gw_parts terms = gw_parts_as(algebra, *e, GW_EXPR_SUM);
    const gw_expr common = common_factor(algebra, &terms, over_one_line);
    for (size_t i = 0; i < terms.count; i++)
        terms.items[i].expr = gw_expr_mul(algebra, terms.items[i].expr, common, -1);
    *e = gw_expr_sum(algebra, &terms);
    return common;
}

static gw_expr factored(gw_algebra *algebra, gw_expr e) {
    const gw_expr common = divide_out(algebra, &e, false);
    return gw_expr_mul(algebra, common, e, 1);
}

static gw_expr as_one_fraction(gw_algebra *algebra, gw_expr e) {
    const gw_expr common = divide_out(algebra, &e, true), expanded = gw_expr_expand(algebra, e);
    const gw_expr as_it_is = gw_expr_mul(algebra, common, e, 1);
    return shorter_of(algebra, as_it_is,
                      gw_expr_mul(algebra, common, factored(algebra, expanded), 1));
}

static gw_expr expanded_and_factored(gw_algebra *algebra, gw_expr e) {
    return factored(algebra, gw_expr_expand(algebra, e));
}
static gw_expr expanded_as_one_fraction(gw_algebra *algebra, gw_expr e) {
    return as_one_fraction(algebra, gw_expr_expand(algebra, e));
}

/* A x + B x is (A + B) x, and likewise on the left. */
static gw_expr with_common_link(gw_algebra *algebra, gw_expr e, bool on_left) {
    gw_parts terms = gw_parts_as(algebra, e, GW_EXPR_SUM);
    gw_part common = {0};
    for (gw_part *term = terms.items; term < terms.items + terms.count; term++) {
        gw_expr scalar;
        gw_parts links =
            gw_parts_as(algebra, gw_split_scalar(algebra, term->expr, &scalar), GW_EXPR_CHAIN);
        const gw_part end = links.items[on_left ? 0 : links.count - 1];
        if (term == terms.items) common = end;
        if (links.count < 2 || end.expr != common.expr || end.weight != common.weight ||
            (on_left && gw_expr_rank(algebra, end.expr) == 1))
            return e;
        links.count--;
        if (on_left) memmove(links.items, links.items + 1, links.count * sizeof(gw_part));
        const gw_expr rest = gw_expr_chain(algebra, &links);
        if (term > terms.items && !gw_extent_equal(gw_record_of(algebra, rest)->shape,
                                                   gw_record_of(algebra, term[-1].expr)->shape))
            return e;
        term->expr = gw_expr_mul(algebra, scalar, rest, 1);
    }
    const gw_expr sum = gw_expr_sum(algebra, &terms);
    if (terms.count < 2 || !gw_extent_equal(gw_record_of(algebra, sum)->shape,
                                            gw_record_of(algebra, terms.items[0].expr)->shape))
        return e;
    return on_left ? gw_expr_matmul(algebra, common.expr, common.weight != 0, sum, false)
                   : gw_expr_matmul(algebra, sum, false, common.expr, common.weight != 0);
}

static gw_expr with_common_left(gw_algebra *algebra, gw_expr e) {
    return with_common_link(algebra, e, true);
}
static gw_expr with_common_right(gw_algebra *algebra, gw_expr e) {
    return with_common_link(algebra, e, false);
}

gw_expr gw_expr_shorten(gw_algebra *algebra, gw_expr e) {
    static gw_expr (*const tries[])(gw_algebra *, gw_expr) = {
        factored,
        with_common_right,
        with_common_left,
        as_one_fraction,
        expanded_and_factored,
        gw_expr_expand,
        expanded_as_one_fraction,
    };
    enum { MOST_WORK_FOR_TRIES = 120000 };
    gw_expr best = e;
    for (size_t i = 0;
         i < GW_LENGTH(tries) && !algebra->gave_up && algebra->work < MOST_WORK_FOR_TRIES; i++) {
        const gw_expr other = tries[i](algebra, e);
        if (!algebra->gave_up) best = shorter_of(algebra, best, other);
        algebra->gave_up = gw_error(algebra->graph) != NULL; /* only the try is lost */
    }
    return best;
}
