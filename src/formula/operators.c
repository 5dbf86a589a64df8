/* What each operator builds, once it knows its operands' shapes and which of them are rows. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formula/parser.h"
#include "graph/store.h"

bool gw_parser_prefix(gw_parser *parser, gw_token sign) {
    const size_t top = parser->operand_count - 1;
    gw_parsed *operand = &parser->operands[top];
    if (sign.kind == GW_TOKEN_PLUS) return true;
    if (sign.kind == GW_TOKEN_MINUS && !operand->node.graph && operand->shape.rank == 0) {
        parser->numbers[operand->first] *= -1;
        operand->at = sign.begin;
        return true;
    }
    const gw_node x = sign.kind == GW_TOKEN_MINUS && operand->role.unsized
                          ? operand->node
                          : gw_parser_node(parser, top);
    return gw_parser_replace_as(parser, top, sign.kind == GW_TOKEN_ROOT ? gw_sqrt(x) : gw_neg(x),
                                sign.begin, operand->role);
}

bool gw_parser_transpose(gw_parser *parser, size_t at) {
    const size_t top = parser->operand_count - 1, rank = gw_parser_own_shape(parser, top).rank;
    gw_notation_role *role = &parser->operands[top].role;
    double number;
    if (gw_parser_is_number(parser, top, &number) && (number == 1 || number == 11)) {
        role->unsized = number == 1 ? GW_ANY_ONES : GW_ANY_SQUARE_OF_ONES;
        parser->numbers[parser->operands[top].first] = 1;
    }
    if (rank == 1 || role->unsized == GW_ANY_ONES) role->is_row = !role->is_row;
    role->is_outer = false;
    return rank < 2 ||
           gw_parser_replace_as(parser, top, gw_transpose(gw_parser_node(parser, top)), at, *role);
}

/* Whether the vector has a number for each row of a matrix, as mean(X, axis=1) does. */
static bool comes_from_rows(gw_node x) {
    enum { FURTHEST = 32 };
    for (size_t i = 0; i < FURTHEST; i++) {
        const gw_node_info info = gw_inspect(x);
        if (info.kind != GW_NODE_ELEMENTWISE) return info.axis == 1;
        size_t k = 0;
        while (k + 1 < info.operands && gw_shape_of(gw_operand(x, k)).rank == 0) k++;
        x = gw_operand(x, k);
    }
    return false;
}

/* Beside a matrix a vector is repeated for each row. If it fits only as a column, it is one. */
static void fit_vector_to_matrix(gw_parser *parser, size_t vector, size_t matrix) {
    const gw_shape own = gw_parser_own_shape(parser, vector),
                   other = gw_parser_own_shape(parser, matrix);
    gw_parsed *operand = &parser->operands[vector];
    if (own.rank != 1 || other.rank != 2 || operand->role.is_row || own.dims[0] != other.dims[0] ||
        own.dims[0] == 1 || other.dims[1] == 1)
        return;
    const gw_node x = operand->node = gw_parser_node(parser, vector);
    const bool before_outer = vector < matrix && parser->operands[matrix].role.is_outer;
    /* In A*x - b the misfit shows that * was the matrix product. */
    const bool doubts_star =
        parser->reading->doubts & ~parser->reading->choices & GW_READ_STAR_AS_PRODUCT;
    const bool is_reduced = comes_from_rows(x);
    if ((own.dims[0] != other.dims[1] && (is_reduced || !doubts_star)) || before_outer ||
        gw_parser_chooses(parser, is_reduced ? GW_READ_KEPT_AXIS : GW_READ_COLUMNS))
        operand->node = gw_expand(x, -1);
}

bool gw_parser_line_up(gw_parser *parser, size_t base, gw_notation_role *role) {
    size_t widest = base, rank = 0;
    bool indexed = false, all_rows = true;
    for (size_t i = base; i < parser->operand_count; i++) {
        const gw_notation_role own = parser->operands[i].role;
        const size_t own_rank = gw_parser_own_shape(parser, i).rank;
        if (own_rank > rank) widest = i, rank = own_rank;
        indexed |= *own.indices.letters != '\0';
        all_rows &= own_rank == 0 || own.is_row;
    }
    const gw_shape shape = gw_parser_own_shape(parser, widest);
    const size_t side =
        rank ? gw_larger(shape.dims[rank - 1], shape.dims[rank - 1 - (rank > 1)]) : 0;
    *role = (gw_notation_role){.is_row = rank == 1 && all_rows};
    for (size_t i = base; i < parser->operand_count; i++) {
        gw_notation_role *own = &parser->operands[i].role;
        if (own->unsized == GW_ANY_IDENTITY) gw_parser_give_size(parser, i, side);
        own->unsized = GW_SIZED;
        if (rank == 2) fit_vector_to_matrix(parser, i, widest);
    }
    return !indexed || gw_parser_join_indices(parser, base, rank, &role->indices);
}

/* A number beside an operator becomes the op's constant, which keeps derivatives short. */
static gw_node build_infix(gw_parser *parser, gw_token_kind kind, size_t left) {
    static gw_node (*const builders[])(gw_node, gw_node) = {
        [GW_TOKEN_LESS] = gw_less,       [GW_TOKEN_LESS_EQUAL] = gw_less_equal,
        [GW_TOKEN_GREATER] = gw_greater, [GW_TOKEN_GREATER_EQUAL] = gw_greater_equal,
        [GW_TOKEN_EQUAL] = gw_equal,     [GW_TOKEN_NOT_EQUAL] = gw_not_equal,
        [GW_TOKEN_PLUS] = gw_add,        [GW_TOKEN_MINUS] = gw_sub,
        [GW_TOKEN_TIMES] = gw_mul,       [GW_TOKEN_DIVIDE] = gw_div,
        [GW_TOKEN_POWER] = gw_pow,
    };
    double c;
    if (gw_parser_is_number(parser, left, &c)) {
        if (kind == GW_TOKEN_PLUS) return gw_shift(gw_parser_node(parser, left + 1), c);
        if (kind == GW_TOKEN_TIMES) return gw_scale(gw_parser_node(parser, left + 1), c);
        if (kind == GW_TOKEN_POWER && c == M_E) return gw_exp(gw_parser_node(parser, left + 1));
    }
    const gw_node a = gw_parser_node(parser, left);
    if (gw_parser_is_number(parser, left + 1, &c)) {
        if (kind == GW_TOKEN_PLUS) return gw_shift(a, c);
        if (kind == GW_TOKEN_MINUS) return gw_shift(a, -c);
        if (kind == GW_TOKEN_TIMES) return gw_scale(a, c);
        if (kind == GW_TOKEN_POWER) return c == 2 ? gw_square(a) : gw_power(a, c);
    }
    return builders[kind](a, gw_parser_node(parser, left + 1));
}

static bool is_plain_scalar(const gw_parsed *operand) {
    return !operand->role.unsized && (operand->node.graph ? !(operand->node.stamp & GW_STAMP_TENSOR)
                                                          : operand->shape.rank == 0);
}

/* λI, I/n and I + I have no size yet either. */
static bool stays_unsized(const gw_parsed *a, const gw_parsed *b, gw_token_kind kind) {
    if (kind == GW_TOKEN_PLUS || kind == GW_TOKEN_MINUS)
        return a->role.unsized && a->role.unsized == b->role.unsized;
    return ((kind == GW_TOKEN_TIMES || kind == GW_TOKEN_DIVIDE) && a->role.unsized &&
            is_plain_scalar(b)) ||
           (kind == GW_TOKEN_TIMES && b->role.unsized && is_plain_scalar(a));
}

static bool apply_to_each(gw_parser *parser, gw_token_kind kind, size_t at) {
    const size_t left = parser->operand_count - 2;
    gw_parsed *a = &parser->operands[left], *b = a + 1;
    gw_notation_role role = {0};
    if (stays_unsized(a, b, kind)) {
        role = a->role.unsized ? a->role : b->role;
        const bool bare = kind == GW_TOKEN_TIMES && b->role.unsized && !b->node.graph &&
                          parser->numbers[b->first] == 1;
        a->role = b->role = (gw_notation_role){0};
        if (bare) return gw_parser_replace_as(parser, left, gw_parser_node(parser, left), at, role);
    } else if (!is_plain_scalar(a) || !is_plain_scalar(b)) {
        b->role.is_outer &= kind == GW_TOKEN_TIMES;
        if (!gw_parser_line_up(parser, left, &role)) return false;
    }
    role.is_compound = true;
    return gw_parser_replace_as(parser, left, build_infix(parser, kind, left), at, role);
}

/* An operand as a matrix. A length of 0 is one that has yet to be given. */
typedef struct {
    size_t rank, rows, columns;
    bool is_row;
} matrix_view;

static matrix_view view_as_matrix(const gw_parser *parser, size_t operand) {
    const gw_notation_role role = parser->operands[operand].role;
    const gw_shape shape = role.unsized ? (gw_shape){role.unsized == GW_ANY_ONES ? 1 : 2, {0}}
                                        : gw_parser_own_shape(parser, operand);
    if (shape.rank > 1)
        return (matrix_view){2, shape.dims[shape.rank - 2], shape.dims[shape.rank - 1], false};
    return (matrix_view){shape.rank, role.is_row ? 1 : shape.dims[0],
                         role.is_row ? shape.dims[0] : 1, role.is_row};
}

static bool product_fits(matrix_view a, matrix_view b) {
    if (a.rank == 1 && b.rank == 1 && a.is_row == b.is_row) return false;
    return a.columns == b.rows || !a.columns || !b.rows;
}

/* Rows and columns become matrices for the length of the product, if gw_matmul would mistake them.
 */
static gw_node multiply_nodes(gw_node x, matrix_view a, gw_node y, matrix_view b, bool stacked) {
    const bool column = a.rank == 1 && !a.is_row;
    if (!stacked && a.rank + b.rank == 2) return column ? gw_outer(x, y) : gw_dot(x, y);
    if (a.is_row && b.rank == 1) return gw_sum_axis(gw_mul(x, y), -1);
    if (!stacked && !column && !b.is_row) return gw_matmul(x, y);
    gw_node product = gw_matmul(a.rank == 1 ? gw_expand(x, a.is_row ? -2 : -1) : x,
                                b.rank == 1 ? gw_expand(y, b.is_row ? -2 : -1) : y);
    if (a.is_row) product = gw_at_axis(product, -2, 0);
    return b.rank == 1 && !b.is_row ? gw_at_axis(product, -1, 0) : product;
}

/* x 1ᵀ and 1 xᵀ repeat x as often as they are later asked to. */
static bool multiply_by_any_ones(gw_parser *parser, size_t left, size_t at) {
    const bool first = parser->operands[left].role.unsized,
               second = parser->operands[left + 1].role.unsized;
    const size_t ones = second ? left + 1 : left, other = second ? left : left + 1;
    parser->operands[left].role = parser->operands[left + 1].role = (gw_notation_role){0};
    gw_node product = gw_parser_node(parser, other);
    if (first != second) product = gw_expand(product, second ? -1 : -2);
    double number;
    if (!gw_parser_is_number(parser, ones, &number) || number != 1)
        product = gw_mul(gw_parser_node(parser, ones), product);
    return gw_parser_replace_as(
        parser, left, product, at,
        (gw_notation_role){.unsized = first == second ? GW_ANY_SQUARE_OF_ONES : GW_SIZED});
}

static bool multiply_matrices(gw_parser *parser, matrix_view a, matrix_view b, size_t at) {
    const size_t left = parser->operand_count - 2;
    const gw_notation_role first = parser->operands[left].role,
                           second = parser->operands[left + 1].role;
    const bool stacked = *first.indices.letters || *second.indices.letters;
    gw_notation_role role = {.is_row = a.is_row && (b.rank == 2 || b.is_row),
                             .is_compound = true,
                             .is_outer = a.rank == 1 && !a.is_row && b.is_row};
    if (role.is_outer && (first.unsized || second.unsized) && !stacked)
        return multiply_by_any_ones(parser, left, at);
    gw_parser_give_size(parser, left, b.rows);
    gw_parser_give_size(parser, left + 1, a.columns);
    if (stacked && !gw_parser_join_indices(parser, left, 0, &role.indices)) return false;
    const gw_node x = gw_parser_node(parser, left);
    return gw_parser_replace_as(
        parser, left, multiply_nodes(x, a, gw_parser_node(parser, left + 1), b, stacked), at, role);
}

static bool refuse_product(gw_parser *parser, matrix_view a, matrix_view b, size_t at) {
    gw_parser_fail(parser, at, "the shapes do not fit: a %zu×%zu %s times a %zu×%zu %s", a.rows,
                   a.columns,
                   a.rank == 2 ? "matrix"
                   : a.is_row  ? "row"
                               : "column",
                   b.rows, b.columns,
                   b.rank == 2 ? "matrix"
                   : b.is_row  ? "row"
                               : "column");
    return gw_parser_misfit(parser);
}

/* Two columns, or a column before a matrix: @ and · take the first as a row. */
static bool multiply_loosely(gw_parser *parser, gw_token sign, matrix_view a, matrix_view b) {
    const size_t left = parser->operand_count - 2;
    const bool two_vectors = a.rank + b.rank == 2,
               is_dot = two_vectors && sign.kind == GW_TOKEN_DOT;
    if (is_dot && gw_parser_chooses(parser, GW_READ_DOT_AS_TIMES))
        return apply_to_each(parser, GW_TOKEN_TIMES, sign.begin);
    matrix_view row = a, column = b;
    if (a.rank == 1) row = (matrix_view){1, 1, a.rows * a.columns, true};
    if (b.rank == 1) column = (matrix_view){1, b.rows * b.columns, 1, false};
    if (!product_fits(row, column) || (!two_vectors && parser->reading->choices & GW_READ_ROWS))
        return refuse_product(parser, a, b, sign.begin);
    if (!multiply_matrices(parser, row, column, sign.begin)) return false;
    parser->operands[left].role.is_row = false;
    parser->operands[left].role.contracted = is_dot;
    return true;
}

static bool multiply_operands(gw_parser *parser, gw_token sign) {
    const size_t left = parser->operand_count - 2;
    const matrix_view a = view_as_matrix(parser, left), b = view_as_matrix(parser, left + 1);
    if (sign.kind == GW_TOKEN_DOT && b.rank && parser->operands[left].role.contracted)
        return gw_parser_fail(parser, sign.begin,
                              "· between three vectors is ambiguous; write * to multiply "
                              "element by element, or dot(a, b)");
    if (!a.rank || !b.rank || sign.kind == GW_TOKEN_TIMES)
        return apply_to_each(parser, GW_TOKEN_TIMES, sign.begin);
    if (sign.kind == GW_TOKEN_OUTER) {
        const gw_node *x = gw_parser_nodes(parser, left, 2);
        return x && gw_parser_replace(parser, left, gw_outer(x[0], x[1]), sign.begin);
    }
    if (a.rank == 1 || b.rank == 1) parser->reading->doubts |= GW_READ_ROWS;
    const bool as_numpy = sign.kind == GW_TOKEN_MATMUL || sign.kind == GW_TOKEN_DOT;
    const bool fits = product_fits(a, b) && !(as_numpy && a.rank == 1 && !a.is_row && b.rank == 2);
    if (sign.kind == GW_TOKEN_STAR) {
        const bool beside_row =
            (a.is_row || b.is_row) && !(parser->reading->choices & GW_READ_ROWS);
        const bool unsized = !a.columns || !b.rows;
        if (!fits || !(beside_row || unsized || gw_parser_chooses(parser, GW_READ_STAR_AS_PRODUCT)))
            return apply_to_each(parser, GW_TOKEN_TIMES, sign.begin);
    }
    if (fits) return multiply_matrices(parser, a, b, sign.begin);
    if (sign.kind != GW_TOKEN_SIDE_BY_SIDE) return multiply_loosely(parser, sign, a, b);
    /* As in (t − o)o(1 − o), where no matrix product could be meant. */
    const bool alike = (a.rows == b.rows && a.columns == b.columns) || a.rows * a.columns <= 1 ||
                       b.rows * b.columns <= 1;
    return alike ? apply_to_each(parser, GW_TOKEN_TIMES, sign.begin)
                 : refuse_product(parser, a, b, sign.begin);
}

static bool raise_operand(gw_parser *parser, gw_token sign) {
    enum { HIGHEST_MATRIX_POWER = 16 };
    const size_t left = parser->operand_count - 2;
    const matrix_view base = view_as_matrix(parser, left);
    double n;
    const bool of_matrix = sign.kind == GW_TOKEN_POWER && base.rank == 2 &&
                           base.rows == base.columns && gw_parser_is_number(parser, left + 1, &n) &&
                           n == floor(n) && n != 0 && fabs(n) <= HIGHEST_MATRIX_POWER;
    if (!of_matrix || (n != -1 && !gw_parser_chooses(parser, GW_READ_MATRIX_POWER)))
        return apply_to_each(parser, GW_TOKEN_POWER, sign.begin);
    const gw_node x = gw_parser_node(parser, left), factor = n < 0 ? gw_inv(x) : x;
    gw_node power = factor;
    for (int i = 1; i < (int)fabs(n); i++) power = gw_matmul(power, factor);
    return gw_parser_replace_as(parser, left, power, sign.begin,
                                (gw_notation_role){.indices = parser->operands[left].role.indices});
}

bool gw_parser_infix(gw_parser *parser, gw_token sign) {
    const gw_parsed *b = gw_top_operand(parser), *a = b - 1;
    const bool scalars = is_plain_scalar(a) && is_plain_scalar(b) && !a->role.contracted;
    if (sign.kind >= GW_TOKEN_POWER)
        return scalars ? apply_to_each(parser, GW_TOKEN_POWER, sign.begin)
                       : raise_operand(parser, sign);
    if (sign.kind < GW_TOKEN_TIMES) return apply_to_each(parser, sign.kind, sign.begin);
    return scalars ? apply_to_each(parser, GW_TOKEN_TIMES, sign.begin)
                   : multiply_operands(parser, sign);
}
