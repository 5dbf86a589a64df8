/* How each op is written. An op without a row is written as a call. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formula/print.h"

/* Without a LaTeX pattern, the text's serves both. Cohesions are digits, as in the patterns. */
static const struct {
    const char *op;
    gw_notation text, latex;
} op_notations[] = {
    {"add", {"$02 + $13", 2}, {0}},
    {"mul", {"$03 * $14", 3}, {"$03 \\cdot $14", 3}},
    {"sub", {"$02 - $13", 2}, {0}},
    {"scale", {"$c * $04", 3}, {"$c \\cdot $04", 3}},
    {"shift", {"$02 + $c", 2}, {0}},
    {"div", {"$03 / $14", 3}, {"\\frac{$00}{$10}", 5}},
    {"neg", {"-$03", 3}, {0}},
    {"square", {"$06^2", 5}, {"{$06}^{2}", 5}},
    {"power", {"$06^$c", 5}, {"{$06}^{$c}", 5}},
    {"pow", {"$06^$16", 5}, {"{$06}^{$10}", 5}},
    {"less", {"$02 < $12", 1}, {"\\left[$02 < $12\\right]", 6}},
    {"less_equal", {"$02 <= $12", 1}, {"\\left[$02 \\le $12\\right]", 6}},
    {"greater", {"$02 > $12", 1}, {"\\left[$02 > $12\\right]", 6}},
    {"greater_equal", {"$02 >= $12", 1}, {"\\left[$02 \\ge $12\\right]", 6}},
    {"equal", {"$02 == $12", 1}, {"\\left[$02 = $12\\right]", 6}},
    {"not_equal", {"$02 != $12", 1}, {"\\left[$02 \\ne $12\\right]", 6}},
    {"where",
     {0},
     {"\\begin{cases} $10 & \\text{if } $00 \\\\ $20 & \\text{otherwise} \\end{cases}", 1}},
    {"exp", {0}, {"\\mathrm{e}^{$00}", 5}},
    {"sqrt", {0}, {"\\sqrt{$00}", 6}},
    {"abs", {0}, {"\\left|$00\\right|", 6}},
    {"sigmoid", {0}, {"\\sigma($00)", 6}},
    {"log", {0}, {"\\ln($00)", 6}},
    {"matmul", {"$04 @ $14", 3}, {"$04 \\, $14", 3}},
    {"dot", {0}, {"\\left\\langle $00, $10\\right\\rangle", 6}},
    {"norm", {0}, {"\\left\\|$00\\right\\|", 6}},
    {"sum", {0}, {"\\sum($00)", 4}},
    {"transpose", {0}, {"{$06}^{\\top}", 5}},
    {"at", {"$06[$b]", 6}, {"{$06}_{$b}", 6}},
    {"stack", {"[$<$k0$|, $>]", 6}, {"\\begin{bmatrix} $<$k0$| \\\\ $> \\end{bmatrix}", 6}},
    {"sum_axis", {"$f($00, $a)", 6}, {0}},
    {"mean_axis", {"$f($00, $a)", 6}, {0}},
    {"max_axis", {"$f($00, $a)", 6}, {0}},
    {"expand", {"$f($00, $a)", 6}, {0}},
    {"reshape", {"$f($00, $s)", 6}, {0}},
    {"broadcast", {"$f($00, $s)", 6}, {0}},
    {"concat", {"$f($<$k0$|, $>, $a)", 6}, {0}},
    {"slice", {"$f($00, $a, $b, $e)", 6}, {0}},
    {"pad", {"$<$f($k0, $a, $b, $l)$| + $>", 2}, {0}},
    {"scatter", {"$<$f($k0, $k0, $l)$| + $>", 2}, {0}},
};

static gw_notation listed_notation(const char *op, bool latex) {
    for (size_t i = 0; i < GW_LENGTH(op_notations); i++)
        if (*op == *op_notations[i].op && strcmp(op, op_notations[i].op) == 0)
            return latex && op_notations[i].latex.pattern ? op_notations[i].latex
                                                          : op_notations[i].text;
    return (gw_notation){0};
}

gw_notation gw_notation_of(gw_node node, const gw_node_info *info, bool latex) {
    gw_notation form =
        info->kind == GW_NODE_CUSTOM ? (gw_notation){0} : listed_notation(info->op, latex);
    if (!form.pattern && info->has_constant) return (gw_notation){"$f($00, $c)", GW_HOLDS_AS_ATOM};
    if (!form.pattern) return (gw_notation){"$f($<$k0$|, $>)", GW_HOLDS_AS_ATOM};
    if (info->has_constant && signbit(info->constant) && strcmp(info->op, "shift") == 0)
        form.pattern = "$02 - $m";
    /* In a derivative these two may be sums of several calls; otherwise they are one. */
    if ((info->operands == 1 && strcmp(info->op, "pad") == 0) ||
        (info->operands == 2 && strcmp(info->op, "scatter") == 0))
        form.cohesion = GW_HOLDS_AS_ATOM;
    if (latex && strcmp(info->op, "mul") == 0 && gw_shape_of(gw_operand(node, 0)).rank &&
        gw_shape_of(gw_operand(node, 1)).rank)
        form.pattern = "$03 \\odot $14";
    return form;
}
