/* Expressions in a normal form, for printing only. Equal ones have one number, so collecting terms
 * and cancelling factors is comparing numbers. An expression may have fewer axes than the node that
 * it stands for, and then means its broadcast. */
#ifndef GW_FORMULA_ALGEBRA_H
#define GW_FORMULA_ALGEBRA_H

#include "base/hash.h"
#include "graph/build.h"

enum { GW_MOST_PARTS = 32 };

typedef uint32_t gw_expr;
enum { GW_EXPR_ONE, GW_EXPR_ZERO };

typedef enum {
    GW_EXPR_SUM,     /* weights are coefficients. A number is a multiple of GW_EXPR_ONE */
    GW_EXPR_PRODUCT, /* element by element; weights are exponents */
    GW_EXPR_CHAIN,   /* a matrix product, with vectors as columns; a weight of 1 transposes */
    GW_EXPR_CALL,    /* any other op */
    GW_EXPR_ATOM
} gw_expr_kind;

typedef struct {
    gw_expr expr;
    double weight;
} gw_part;

typedef struct {
    size_t count;
    gw_part items[GW_MOST_PARTS];
} gw_parts;

typedef struct {
    gw_expr_kind kind;
    gw_op op;
    gw_node node; /* an atom's, or one whose attributes a call has; or zeroed */
    gw_extent shape;
    size_t first, count; /* of its parts */
    size_t cost, depth;  /* about how long it is in print, and how deeply it nests */
    bool may_fail;       /* it can be NaN or infinite for finite atoms */
    bool has_tangent;
    bool is_factor; /* a sum that has been one, which its negative then gives way to */
    gw_expr alias;  /* the same, said with the user's names; or GW_NONE */
} gw_expr_record;

typedef struct {
    gw_graph *graph;
    gw_node tangent;
    gw_expr_record *records;
    size_t count, capacity;
    gw_part *parts;
    size_t n_parts, part_capacity;
    gw_hash_table known;
    size_t work;
    bool gave_up; /* something grew too large, and what has been made since is void */
} gw_algebra;

static inline const gw_expr_record *gw_record_of(const gw_algebra *algebra, gw_expr e) {
    return &algebra->records[e];
}
static inline size_t gw_expr_rank(const gw_algebra *algebra, gw_expr e) {
    return algebra->records[e].shape.rank;
}
static inline bool gw_is_call_of(const gw_algebra *algebra, gw_expr e, gw_op op) {
    return algebra->records[e].kind == GW_EXPR_CALL && algebra->records[e].op == op;
}
static inline gw_expr gw_argument_of(const gw_algebra *algebra, gw_expr e, size_t k) {
    return algebra->parts[algebra->records[e].first + k].expr;
}

/* algebra.c. Start from {graph}. False when out of memory. */
bool gw_algebra_begin(gw_algebra *algebra);
void gw_algebra_end(gw_algebra *algebra);
gw_extent gw_widest_extent(gw_extent a, gw_extent b);
void gw_add_part(gw_algebra *algebra, gw_parts *parts, gw_expr e, double weight);
gw_expr gw_intern_expr(gw_algebra *algebra, gw_expr_record record, const gw_parts *parts);
gw_expr gw_expr_call(gw_algebra *algebra, gw_op op, gw_extent shape, gw_expr argument);
/* The parts of an expression of that kind. Any other is its own one part. */
gw_parts gw_parts_as(const gw_algebra *algebra, gw_expr e, gw_expr_kind kind);
bool gw_expr_is_number(const gw_algebra *algebra, gw_expr e, double *number);
gw_expr gw_expr_sum(gw_algebra *algebra, const gw_parts *terms);
gw_expr gw_expr_add(gw_algebra *algebra, gw_expr a, double factor, gw_expr b); /* a + factor·b */
gw_expr gw_expr_scale(gw_algebra *algebra, gw_expr e, double factor);
double gw_content_of(const gw_parts *terms); /* the number that all coefficients are multiples of */
/* Multiplies `factors` by a power of e, and returns the number that this leaves over. */
double gw_add_factors(gw_algebra *algebra, gw_parts *factors, gw_expr e, double exponent);
gw_expr gw_expr_product(gw_algebra *algebra, double coefficient, const gw_parts *factors);
gw_expr gw_expr_mul(gw_algebra *algebra, gw_expr a, gw_expr b, double exponent); /* a·bᵉ */

/* chains.c */
gw_expr gw_split_scalar(gw_algebra *algebra, gw_expr e, gw_expr *scalar); /* returns the rest */
gw_expr gw_expr_fit(gw_algebra *algebra, gw_expr e, gw_extent shape);
gw_expr gw_expr_chain(gw_algebra *algebra, const gw_parts *links);
gw_expr gw_expr_matmul(gw_algebra *algebra, gw_expr a, bool a_transposed, gw_expr b,
                       bool b_transposed);
gw_expr gw_expr_transpose(gw_algebra *algebra, gw_expr e);
gw_expr gw_expr_inverse(gw_algebra *algebra, gw_expr e);
gw_expr gw_expr_diag(gw_algebra *algebra, gw_expr vector);
gw_expr gw_expr_total(gw_algebra *algebra, gw_expr e);    /* the sum of its elements */
gw_expr gw_expr_as_outer(gw_algebra *algebra, gw_expr e); /* a column ⊙ a row is their product */
/* A matrix's sum along an axis as a matrix times a vector; GW_NONE if it is not one. */
gw_expr gw_expr_contract(gw_algebra *algebra, gw_expr e, size_t axis);
/* The J for which e is J times the tangent; for a scalar e, its transpose. */
gw_expr gw_expr_jacobian(gw_algebra *algebra, gw_expr e);

/* shorten.c */
gw_expr gw_expr_expand(gw_algebra *algebra, gw_expr e);
gw_expr gw_expr_shorten(gw_algebra *algebra, gw_expr e);

/* layout.c. New nodes that print as the expression should read. */
gw_node gw_expr_nodes(gw_algebra *algebra, gw_expr e);

#endif
