/* How each op is written. An op without a row is written as a call. */
#include <math.h>

#include "formula/print.h"

/* Without a LaTeX pattern, the text's serves both. Cohesions are digits, as in the patterns. */
static const struct {
    gw_notation text, latex;
} op_notations[GW_OP_COUNT] = {
    [GW_OP_ADD] = {{"$02 + $13", 2}, {0}},
    [GW_OP_MUL] = {{"$03 * $14", 3}, {"$03 \\cdot $14", 3}},
    [GW_OP_SUB] = {{"$02 - $13", 2}, {0}},
    [GW_OP_SCALE] = {{"$c * $04", 3}, {"$c \\cdot $04", 3}},
    [GW_OP_SHIFT] = {{"$02 + $c", 2}, {0}},
    [GW_OP_DIV] = {{"$03 / $14", 3}, {"\\frac{$00}{$10}", 5}},
    [GW_OP_NEG] = {{"-$03", 3}, {0}},
    [GW_OP_SQUARE] = {{"$06^2", 5}, {"{$06}^{2}", 5}},
    [GW_OP_POWER] = {{"$06^$c", 5}, {"{$06}^{$c}", 5}},
    [GW_OP_POW] = {{"$06^$16", 5}, {"{$06}^{$10}", 5}},
    [GW_OP_LESS] = {{"$02 < $12", 1}, {"\\left[$02 < $12\\right]", 6}},
    [GW_OP_LESS_EQUAL] = {{"$02 <= $12", 1}, {"\\left[$02 \\le $12\\right]", 6}},
    [GW_OP_GREATER] = {{"$02 > $12", 1}, {"\\left[$02 > $12\\right]", 6}},
    [GW_OP_GREATER_EQUAL] = {{"$02 >= $12", 1}, {"\\left[$02 \\ge $12\\right]", 6}},
    [GW_OP_EQUAL] = {{"$02 == $12", 1}, {"\\left[$02 = $12\\right]", 6}},
    [GW_OP_NOT_EQUAL] = {{"$02 != $12", 1}, {"\\left[$02 \\ne $12\\right]", 6}},
    [GW_OP_WHERE] =
        {{0},
         {"\\begin{cases} $10 & \\text{if } $00 \\\\ $20 & \\text{otherwise} \\end{cases}", 1}},
    [GW_OP_EXP] = {{0}, {"\\mathrm{e}^{$00}", 5}},
    [GW_OP_SQRT] = {{0}, {"\\sqrt{$00}", 6}},
    [GW_OP_ABS] = {{0}, {"\\left|$00\\right|", 6}},
    [GW_OP_SIGMOID] = {{0}, {"\\sigma($00)", 6}},
    [GW_OP_LOG] = {{0}, {"\\ln($00)", 6}},
    [GW_OP_LOG2] = {{0}, {"\\log_2($00)", 6}},
    [GW_OP_LOG10] = {{0}, {"\\log_{10}($00)", 6}},
    [GW_OP_FLOOR] = {{0}, {"\\left\\lfloor $00\\right\\rfloor", 6}},
    [GW_OP_MATMUL] = {{"$04 @ $14", 3}, {"$04 \\, $14", 3}},
    [GW_OP_DOT] = {{0}, {"\\left\\langle $00, $10\\right\\rangle", 6}},
    [GW_OP_NORM] = {{0}, {"\\left\\|$00\\right\\|", 6}},
    [GW_OP_SUM] = {{0}, {"\\sum($00)", 4}},
    [GW_OP_TRANSPOSE] = {{0}, {"{$06}^{\\top}", 5}},
    [GW_OP_PERMUTE] = {{"$f($00, $o)", 6}, {0}},
    [GW_OP_AT] = {{"$06[$i$b]", 6}, {"{$06}_{$i$b}", 6}},
    [GW_OP_STACK] = {{"[$<$k0$|, $>]", 6}, {"\\begin{bmatrix} $<$k0$| \\\\ $> \\end{bmatrix}", 6}},
    [GW_OP_SUM_AXIS] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_MEAN_AXIS] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_MAX_AXIS] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_MIN_AXIS] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_PROD_AXIS] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_VARIANCE_AXIS] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_SAMPLE_VARIANCE_AXIS] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_STD_AXIS] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_SAMPLE_STD_AXIS] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_ARGMAX] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_ARGMIN] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_CUMSUM] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_REVERSE_CUMSUM] = {{"$f($00, $a)", 6}, {0}},
    [GW_OP_RECURRENCE] = {{"$f($00, $10, $a, $c)", 6}, {0}},
    [GW_OP_REVERSE_RECURRENCE] = {{"$f($00, $10, $a, $c)", 6}, {0}},
    [GW_OP_ONE_HOT] = {{"$f($00, $l)", 6}, {0}},
    [GW_OP_INV] = {{0}, {"{$06}^{-1}", 5}},
    [GW_OP_DET] = {{0}, {"\\det($00)", 6}},
    [GW_OP_PROD] = {{0}, {"\\prod($00)", 4}},
    [GW_OP_RESHAPE] = {{"$f($00, $s)", 6}, {0}},
    [GW_OP_BROADCAST] = {{"$f($00, $s)", 6}, {0}},
    [GW_OP_CONCAT] = {{"$f($<$k0$|, $>, $a)", 6}, {0}},
    [GW_OP_SLICE] = {{"$06[$i$b:$e]", 6}, {"{$06}_{$i$b:$e}", 6}},
    [GW_OP_FUSED] = {{"$06", 6}, {0}},
    [GW_OP_PAD] = {{"$<$f($k0, $a, $b, $l)$| + $>", 2}, {0}},
    [GW_OP_SCATTER] = {{"$<$f($k0, $k0, $l)$| + $>", 2}, {0}},
};

/* X^-1 is an inverse, X^T a transpose, and [a + b] a sum in brackets. */
static bool would_be_misread(gw_node node, const gw_node_info *info) {
    if (info->id == GW_OP_POWER) return info->constant == -1 && gw_shape_of(node).rank > 1;
    if (info->id == GW_OP_POW) {
        const char *name = gw_name_of(gw_operand(node, 1));
        return gw_shape_of(node).rank > 1 || (name && *name == 'T');
    }
    return info->id == GW_OP_STACK && info->operands == 1 &&
           gw_inspect(gw_operand(node, 0)).id != GW_OP_STACK;
}

/* Formulas cannot spell them. The dots keep the text from being read back as something else. */
static bool has_hidden_options(gw_node node, gw_op op) {
    return op == GW_OP_ATTENTION || op == GW_OP_RANDOM_UNIFORM || gw_inspect_window(node).axes > 0;
}

gw_notation gw_notation_of(gw_node node, const gw_node_info *info, gw_formula_options options) {
    const gw_op op = info->id;
    const bool latex = options.latex;
    gw_notation form = options.pretty ? gw_book_notation_of(node, info, latex) : (gw_notation){0};
    if (form.pattern) return form;
    form = latex && op_notations[op].latex.pattern ? op_notations[op].latex : op_notations[op].text;
    if (!latex && would_be_misread(node, info)) form.pattern = NULL;
    if (has_hidden_options(node, op))
        return (gw_notation){"$f($<$k0$|, $>, ...)", GW_HOLDS_AS_ATOM};
    if (!form.pattern && info->has_constant) return (gw_notation){"$f($00, $c)", GW_HOLDS_AS_ATOM};
    if (!form.pattern) return (gw_notation){"$f($<$k0$|, $>)", GW_HOLDS_AS_ATOM};
    if (op == GW_OP_SHIFT && signbit(info->constant)) form.pattern = "$02 - $m";
    if (op == GW_OP_SLICE && info->step > 1)
        form.pattern = latex ? "{$06}_{$i$b:$e:$t}" : "$06[$i$b:$e:$t]";
    if (op == GW_OP_PAD && info->step > 1)
        form.pattern = latex ? "$<\\operatorname{pad\\_step}($k0, $a, $b, $l, $t)$| + $>"
                             : "$<pad_step($k0, $a, $b, $l, $t)$| + $>";
    /* In a derivative these two may be sums of several calls; otherwise they are one. */
    if ((info->operands == 1 && op == GW_OP_PAD) || (info->operands == 2 && op == GW_OP_SCATTER))
        form.cohesion = GW_HOLDS_AS_ATOM;
    if (latex && op == GW_OP_MUL && gw_shape_of(gw_operand(node, 0)).rank &&
        gw_shape_of(gw_operand(node, 1)).rank)
        form.pattern = "$03 \\odot $14";
    return form;
}
