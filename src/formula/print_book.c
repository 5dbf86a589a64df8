/* How a book writes the ops that it writes differently: side by side, with ᵀ, and vectors as
 * columns. */
#include <math.h>

#include "formula/print.h"
#include "graph/op_table.h"

/* In LaTeX, ᵀ becomes \top, and an op without a pattern keeps its usual one. */
static const struct {
    gw_notation text, latex;
} book_notations[GW_OP_COUNT] = {
    [GW_OP_DIV] = {{"$03/$15", 3}, {0}},
    [GW_OP_SQUARE] = {{"$06²", 5}, {0}},
    [GW_OP_SQRT] = {{"√$06", 5}, {0}},
    [GW_OP_NORM] = {{"‖$00‖", 6}, {0}},
    [GW_OP_INV] = {{"$06⁻¹", 5}, {0}},
    [GW_OP_DOT] = {{"$r0$j$15", 4}, {"$r0$j$15", 4}},
    [GW_OP_OUTER] = {{"$04$j$r1", 4}, {"$04$j$r1", 4}},
};

static size_t rank_of_operand(gw_node node, size_t k) {
    return gw_shape_of(gw_operand(node, k)).rank;
}

/* The op of an operand that is written in place. */
static gw_op op_in_place(gw_node node, size_t k) {
    const gw_node operand = gw_operand(node, k);
    return gw_name_of(operand) ? GW_OP_VAR : gw_inspect(operand).id;
}

static bool is_all_ones(gw_node node, size_t k) {
    const gw_node operand = gw_operand(node, k);
    return op_in_place(node, k) == GW_OP_BROADCAST && rank_of_operand(node, k) == 1 &&
           op_in_place(operand, 0) == GW_OP_NUMBER && gw_value(gw_operand(operand, 0)) == 1;
}

static bool is_row_times_matrix(gw_node node) {
    return gw_inspect(node).id == GW_OP_MATMUL && rank_of_operand(node, 0) == 1 &&
           rank_of_operand(node, 1) == 2;
}

const char *gw_row_pattern_of(gw_node node) {
    const gw_node_info info = gw_inspect(node);
    if (is_row_times_matrix(node)) return "$r0$j$15";
    if (info.id == GW_OP_SCALE) return info.constant == 0.5 ? "½$j$r0" : "$c$j$r0";
    if (info.id == GW_OP_MUL && rank_of_operand(node, 0) == 0 && op_in_place(node, 0) != GW_OP_DOT)
        return "$04$j$r1";
    return info.id == GW_OP_NEG ? "-$r0" : "$uᵀ";
}

/* A scalar goes first, in parentheses if it is a row times a column. */
static gw_notation book_mul(gw_node node, bool latex) {
    const size_t a = rank_of_operand(node, 0), b = rank_of_operand(node, 1);
    if (a && b)
        return (gw_notation){latex ? "$03 \\odot $14" : a < b ? "$03 ⊙ $15" : "$03 ⊙ $14", 3};
    if (a) return (gw_notation){op_in_place(node, 1) == GW_OP_DOT ? "$15$j$04" : "$14$j$04", 4};
    if (op_in_place(node, 0) == GW_OP_DOT) return (gw_notation){"$05$j$14", 4};
    return (gw_notation){op_in_place(node, 1) == GW_OP_DOT ? "$04$j$15" : "$04$j$14", 4};
}

static gw_notation book_matmul(gw_node node) {
    if (is_row_times_matrix(node)) return (gw_notation){"$16ᵀ$j$05", 4};
    if (rank_of_operand(node, 0) == 1) return (gw_notation){"$r0$j$15", 4};
    if (is_all_ones(node, 1)) return (gw_notation){"$04$j𝟏", 4};
    return (gw_notation){op_in_place(node, 1) == GW_OP_MATMUL ? "$04$j$14" : "$04$j$15", 4};
}

static gw_notation as_its_operand(gw_node node) {
    const bool is_name = gw_ops[op_in_place(node, 0)].method == GW_BY_LEAF;
    return is_name ? (gw_notation){"$06", 6} : (gw_notation){"$00", 0};
}

/* Ones are 𝟏, and a vector that is repeated as a column is x𝟏ᵀ. */
static const char *pattern_with_ones(gw_node node, gw_op op) {
    const gw_shape shape = gw_shape_of(node);
    const char *square = shape.rank == 2 && shape.dims[0] == shape.dims[1] ? "𝟏𝟏ᵀ" : NULL;
    if (op == GW_OP_RESHAPE)
        return rank_of_operand(node, 0) == 1 && shape.rank == 2 && shape.dims[1] == 1 ? "$04$j𝟏ᵀ"
                                                                                      : NULL;
    if (op == GW_OP_BROADCAST)
        return op_in_place(node, 0) == GW_OP_NUMBER && gw_value(gw_operand(node, 0)) == 1 ? square
                                                                                          : NULL;
    if (is_all_ones(node, 0)) return is_all_ones(node, 1) ? square : "𝟏$j$r1";
    return is_all_ones(node, 1) ? "$04$j𝟏ᵀ" : NULL;
}

static gw_notation book_transpose(gw_node node, bool latex) {
    if (rank_of_operand(node, 0) == 1) return (gw_notation){"$r0", 4};
    if (op_in_place(node, 0) != GW_OP_INV) return (gw_notation){"$06ᵀ", 5};
    return (gw_notation){latex ? "{$g6}^{-\\top}" : "$g6⁻ᵀ", 5};
}

static gw_notation book_trace(gw_node sum, bool latex) {
    if (op_in_place(sum, 0) != GW_OP_DIAG || rank_of_operand(sum, 0) != 1) return (gw_notation){0};
    const gw_shape matrix = gw_shape_of(gw_operand(gw_operand(sum, 0), 0));
    return (gw_notation){matrix.dims[0] != matrix.dims[1] ? NULL
                         : latex                          ? "\\operatorname{tr}($g0)"
                                                          : "tr($g0)",
                         6};
}

static gw_notation book_elementwise(gw_node node, const gw_node_info *info, bool latex) {
    const gw_op inner = op_in_place(node, 0);
    const double c = info->constant;
    switch (info->id) {
    case GW_OP_MUL: return book_mul(node, latex);
    case GW_OP_NEG:
        return (gw_notation){
            "-$03", inner == GW_OP_DIV || (inner == GW_OP_MUL && rank_of_operand(node, 0)) ? 3 : 4};
    case GW_OP_SIGMOID:
        return (gw_notation){latex || gw_find(node.graph, "σ").graph ? NULL : "σ($00)", 6};
    case GW_OP_POWER:
        return (gw_notation){latex || c != floor(c) || c < 0 || c > 99 ? NULL : "$06$p", 5};
    case GW_OP_SCALE:
        return c == 1 ? as_its_operand(node) : (gw_notation){c == 0.5 ? "½$j$04" : "$c$j$04", 4};
    case GW_OP_SHIFT: return (gw_notation){c == 1 && inner == GW_OP_EXP ? "1 + $03" : NULL, 2};
    case GW_OP_COPY: return as_its_operand(node);
    default: return (gw_notation){0};
    }
}

static gw_notation book_form_by_operands(gw_node node, const gw_node_info *info, bool latex) {
    switch (info->id) {
    case GW_OP_MATMUL: return book_matmul(node);
    case GW_OP_OUTER:
    case GW_OP_RESHAPE:
    case GW_OP_BROADCAST: return (gw_notation){pattern_with_ones(node, info->id), 4};
    case GW_OP_TRANSPOSE: return book_transpose(node, latex);
    case GW_OP_SUM: return book_trace(node, latex);
    case GW_OP_DIAG:
        return (gw_notation){is_all_ones(node, 0) && !gw_find(node.graph, "I").graph ? "I" : NULL,
                             6};
    default:
        return info->kind == GW_NODE_ELEMENTWISE ? book_elementwise(node, info, latex)
                                                 : (gw_notation){0};
    }
}

gw_notation gw_book_notation_of(gw_node node, const gw_node_info *info, bool latex) {
    const gw_notation form = book_form_by_operands(node, info, latex);
    if (form.pattern) return form;
    return latex ? book_notations[info->id].latex : book_notations[info->id].text;
}
