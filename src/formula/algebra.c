/* The store of expressions, and the normal form of sums and products. */
#include "formula/algebra.h"

#include <math.h>
#include <string.h>

#include "base/random.h"

/* These bound the time and the depth of every call on expressions. */
enum { MOST_ALGEBRA_WORK = 200000, DEEPEST_EXPR = 40 };

void gw_add_part(gw_algebra *algebra, gw_parts *parts, gw_expr e, double weight) {
    if (parts->count == GW_MOST_PARTS || !isfinite(weight))
        algebra->gave_up = true;
    else
        parts->items[parts->count++] = (gw_part){e, weight};
}

static bool order_is_free(gw_expr_kind kind) { return kind <= GW_EXPR_PRODUCT; }

static bool have_same_attributes(gw_node a, gw_node b) {
    if (!a.graph || !b.graph || a.index == b.index) return true;
    const gw_node_info x = gw_inspect(a), y = gw_inspect(b);
    if (x.kind == GW_NODE_ELEMENTWISE) return x.constant == y.constant;
    return (x.id <= GW_OP_SQUARED_ERROR || x.id == GW_OP_AT || x.id == GW_OP_RESHAPE) &&
           x.axis == y.axis && x.begin == y.begin;
}

static bool is_same_expr(const gw_algebra *algebra, gw_expr e, const gw_expr_record *record,
                         const gw_parts *parts) {
    const gw_expr_record *old = &algebra->records[e];
    if (old->kind != record->kind || old->op != record->op || old->count != parts->count)
        return false;
    if (old->kind == GW_EXPR_ATOM) return old->node.index == record->node.index;
    for (size_t i = 0; i < parts->count; i++) {
        const gw_part *mine = &algebra->parts[old->first];
        size_t j = order_is_free(old->kind) ? 0 : i;
        while (order_is_free(old->kind) && j + 1 < old->count &&
               mine[j].expr != parts->items[i].expr)
            j++;
        if (mine[j].expr != parts->items[i].expr || mine[j].weight != parts->items[i].weight)
            return false;
    }
    return old->kind != GW_EXPR_CALL || (gw_extent_equal(old->shape, record->shape) &&
                                         have_same_attributes(old->node, record->node));
}

/* As NumPy's, since a part may have lost the axes that made it the largest. */
gw_extent gw_widest_extent(gw_extent a, gw_extent b) {
    if (a.rank < b.rank) {
        const gw_extent other = a;
        a = b, b = other;
    }
    for (size_t i = 0; i < b.rank; i++)
        a.dims[a.rank - b.rank + i] = gw_larger(a.dims[a.rank - b.rank + i], b.dims[i]);
    return a;
}

/* A name or a number costs 2. */
static size_t cost_of_weight(gw_expr_kind kind, gw_part part, double content) {
    if (kind == GW_EXPR_SUM)
        return part.expr != GW_EXPR_ONE && fabs(part.weight) != content ? 2 : 0;
    if (kind == GW_EXPR_PRODUCT) return (fabs(part.weight) != 1 ? 2U : 0U) + (part.weight < 0);
    return part.weight != 0;
}

static void measure_expr(const gw_algebra *algebra, gw_expr_record *record, const gw_parts *parts) {
    const double content = record->kind == GW_EXPR_SUM ? gw_content_of(parts) : 1;
    const bool is_number = parts->count == 1 && parts->items[0].expr == GW_EXPR_ONE;
    record->cost = record->kind == GW_EXPR_CALL                        ? 3
                   : parts->count == 0 || (content != 1 && !is_number) ? 2
                                                                       : 0;
    record->may_fail =
        record->kind == GW_EXPR_CALL &&
        (gw_ops[record->op].trait == GW_TRAIT_STEEP || gw_ops[record->op].trait == GW_TRAIT_MIXES);
    record->has_tangent = record->kind == GW_EXPR_ATOM && gw_same(record->node, algebra->tangent);
    for (const gw_part *part = parts->items; part < parts->items + parts->count; part++) {
        const gw_expr_record *own = &algebra->records[part->expr];
        record->cost = gw_smaller(
            record->cost + own->cost + cost_of_weight(record->kind, *part, content), UINT16_MAX);
        record->depth = gw_larger(record->depth, own->depth + 1);
        record->has_tangent |= own->has_tangent;
        record->may_fail |=
            own->may_fail || (record->kind == GW_EXPR_PRODUCT &&
                              (part->weight < 0 || part->weight != floor(part->weight)));
        if (order_is_free(record->kind))
            record->shape = gw_widest_extent(record->shape, own->shape);
    }
}

gw_expr gw_intern_expr(gw_algebra *algebra, gw_expr_record record, const gw_parts *parts) {
    algebra->work += 1 + parts->count;
    algebra->gave_up |= algebra->work > MOST_ALGEBRA_WORK;
    if (algebra->gave_up) return GW_EXPR_ONE;
    uint64_t hash = gw_scramble(
        record.kind == GW_EXPR_ATOM ? record.node.index : (uint64_t)record.op << 8 | record.kind);
    for (size_t i = 0; i < parts->count; i++) hash += gw_scramble(parts->items[i].expr + 1);
    gw_hash_search search = {.table = &algebra->known, .hash = (uint32_t)hash};
    for (gw_expr e; (e = gw_hash_next(&search)) != GW_NONE; algebra->work++)
        if (is_same_expr(algebra, e, &record, parts)) return e;
    measure_expr(algebra, &record, parts);
    const gw_allocator *allocator = gw_allocator_of(algebra->graph);
    const bool fits =
        (GW_RESERVE(allocator, algebra->records, algebra->capacity, algebra->count + 1) &&
         GW_RESERVE(allocator, algebra->parts, algebra->part_capacity,
                    algebra->n_parts + parts->count + 1) &&
         gw_hash_reserve(&algebra->known, allocator)) ||
        gw_out_of_memory(algebra->graph);
    algebra->gave_up = !fits || record.depth > DEEPEST_EXPR;
    if (algebra->gave_up) return GW_EXPR_ONE;
    record.first = algebra->n_parts, record.count = parts->count, record.alias = GW_NONE;
    memcpy(algebra->parts + algebra->n_parts, parts->items, parts->count * sizeof(gw_part));
    algebra->n_parts += parts->count;
    algebra->records[algebra->count] = record;
    gw_hash_add(&algebra->known, search.hash, algebra->count);
    return (gw_expr)algebra->count++;
}

bool gw_algebra_begin(gw_algebra *algebra) {
    const gw_parts none = {0};
    gw_intern_expr(algebra, (gw_expr_record){.kind = GW_EXPR_PRODUCT}, &none);
    gw_intern_expr(algebra, (gw_expr_record){.kind = GW_EXPR_SUM}, &none);
    return !algebra->gave_up;
}

void gw_algebra_end(gw_algebra *algebra) {
    const gw_allocator *allocator = gw_allocator_of(algebra->graph);
    gw_release(allocator, algebra->records);
    gw_release(allocator, algebra->parts);
    gw_hash_free(&algebra->known, allocator);
}

gw_expr gw_expr_call(gw_algebra *algebra, gw_op op, gw_extent shape, gw_expr argument) {
    return gw_intern_expr(algebra, (gw_expr_record){.kind = GW_EXPR_CALL, .op = op, .shape = shape},
                          &(gw_parts){1, {{argument, 0}}});
}

gw_parts gw_parts_as(const gw_algebra *algebra, gw_expr e, gw_expr_kind kind) {
    const gw_expr_record *record = &algebra->records[e];
    gw_parts parts = {1, {{e, order_is_free(kind)}}};
    if (record->kind != kind) return parts;
    parts.count = record->count;
    memcpy(parts.items, algebra->parts + record->first, record->count * sizeof(gw_part));
    return parts;
}

bool gw_expr_is_number(const gw_algebra *algebra, gw_expr e, double *number) {
    const gw_parts terms = gw_parts_as(algebra, e, GW_EXPR_SUM);
    *number = terms.count ? terms.items[0].weight : 0;
    return terms.count == 0 || (terms.count == 1 && terms.items[0].expr == GW_EXPR_ONE);
}

/* Adds to the weight of an equal part. Rounding must not keep 3·⅓ from 1, or a part from going. */
static void merge_part(gw_algebra *algebra, gw_parts *parts, gw_expr e, double weight) {
    size_t i = 0;
    while (i < parts->count && parts->items[i].expr != e) i++;
    if (i == parts->count) gw_add_part(algebra, parts, e, 0);
    if (i == parts->count) return;
    double total = parts->items[i].weight + weight;
    if (fabs(total - round(total)) < 1e-14 * fabs(weight)) total = round(total);
    parts->items[i].weight = total;
    algebra->gave_up |= !isfinite(total);
    if (total == 0)
        memmove(&parts->items[i], &parts->items[i + 1], (--parts->count - i) * sizeof(gw_part));
}

gw_expr gw_expr_sum(gw_algebra *algebra, const gw_parts *terms) {
    gw_parts merged = {0};
    for (const gw_part *term = terms->items; term < terms->items + terms->count; term++) {
        const gw_parts inner = gw_parts_as(algebra, term->expr, GW_EXPR_SUM);
        for (size_t i = 0; i < inner.count; i++)
            merge_part(algebra, &merged, inner.items[i].expr, inner.items[i].weight * term->weight);
    }
    if (merged.count == 1 && merged.items[0].weight == 1) return merged.items[0].expr;
    return gw_intern_expr(algebra, (gw_expr_record){.kind = GW_EXPR_SUM}, &merged);
}

gw_expr gw_expr_add(gw_algebra *algebra, gw_expr a, double factor, gw_expr b) {
    return gw_expr_sum(algebra, &(gw_parts){2, {{a, 1}, {b, factor}}});
}

gw_expr gw_expr_scale(gw_algebra *algebra, gw_expr e, double factor) {
    return gw_expr_add(algebra, GW_EXPR_ZERO, factor, e);
}

double gw_content_of(const gw_parts *terms) {
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < terms->count; i++)
        least = fmin(least, fabs(terms->items[i].weight)),
        most = fmax(most, fabs(terms->items[i].weight));
    bool divides = least == most || least == floor(least);
    for (size_t i = 0; i < terms->count; i++) divides &= fmod(terms->items[i].weight, least) == 0;
    return divides && terms->count ? least : 1;
}

/* t − o, o − t and 2t − 2o are one factor, in the form that was met first. */
static gw_expr primitive_sum(gw_algebra *algebra, gw_expr e, double *content) {
    *content = 1;
    if (algebra->records[e].is_factor) return e;
    const gw_parts terms = gw_parts_as(algebra, e, GW_EXPR_SUM);
    gw_parts divided = terms;
    bool all_negative = true;
    *content = gw_content_of(&terms);
    for (size_t i = 0; i < terms.count; i++) {
        divided.items[i].weight /= *content;
        all_negative &= terms.items[i].weight < 0;
    }
    e = gw_expr_sum(algebra, &divided);
    const gw_expr negative = gw_expr_scale(algebra, e, -1);
    if (!algebra->records[e].is_factor && (all_negative || algebra->records[negative].is_factor))
        e = negative, *content = -*content;
    algebra->records[e].is_factor = true;
    return e;
}

double gw_add_factors(gw_algebra *algebra, gw_parts *factors, gw_expr e, double exponent) {
    const bool is_whole = exponent == floor(exponent);
    const gw_parts terms = gw_parts_as(algebra, e, GW_EXPR_SUM);
    double coefficient = 1;
    if (terms.count == 0) return pow(0, exponent);
    if (terms.count == 1 && (is_whole || terms.items[0].expr == GW_EXPR_ONE))
        e = terms.items[0].expr, coefficient = terms.items[0].weight;
    else if (is_whole)
        e = primitive_sum(algebra, e, &coefficient);
    else
        algebra->records[e].is_factor = true;
    const gw_parts inner = gw_parts_as(algebra, e, GW_EXPR_PRODUCT);
    /* √(x²) is not x, nor is √(xy) √x√y. */
    if (!is_whole && inner.count && (inner.count > 1 || fmod(inner.items[0].weight, 2) == 0))
        merge_part(algebra, factors, e, exponent);
    else
        for (size_t i = 0; i < inner.count; i++)
            merge_part(algebra, factors, inner.items[i].expr, inner.items[i].weight * exponent);
    return pow(coefficient, exponent);
}

gw_expr gw_expr_product(gw_algebra *algebra, double coefficient, const gw_parts *factors) {
    gw_parts merged = {0};
    for (size_t i = 0; i < factors->count; i++) {
        gw_part factor = factors->items[i];
        const gw_expr_record *record = &algebra->records[factor.expr];
        if (record->kind == GW_EXPR_CALL && gw_ops[record->op].trait == GW_TRAIT_COMPARES &&
            factor.weight > 0)
            factor.weight = 1;
        coefficient *= gw_add_factors(algebra, &merged, factor.expr, factor.weight);
    }
    const bool is_bare = merged.count == 1 && merged.items[0].weight == 1;
    return gw_expr_scale(
        algebra,
        is_bare ? merged.items[0].expr
                : gw_intern_expr(algebra, (gw_expr_record){.kind = GW_EXPR_PRODUCT}, &merged),
        coefficient);
}

gw_expr gw_expr_mul(gw_algebra *algebra, gw_expr a, gw_expr b, double exponent) {
    gw_parts factors = {0};
    double coefficient = gw_add_factors(algebra, &factors, a, 1);
    coefficient *= gw_add_factors(algebra, &factors, b, exponent);
    return gw_expr_product(algebra, coefficient, &factors);
}
