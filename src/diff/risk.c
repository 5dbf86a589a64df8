/* Where a slope could be infinite: at or above a steep op, or a leaf that is not finite now.
 * Signs show that some steep ops are safe, such as those in x / √(variance + ε). */
#include "diff/flow.h"
#include "graph/ancestors.h"
#include "graph/compute.h"
#include "graph/evaluate.h"
#include "graph/scan.h"

static bool is_finite_leaf(gw_graph *graph, size_t index) {
    const gw_numbers numbers = gw_numbers_at(graph, index);
    if (gw_is_scalar_at(graph, index)) return isfinite(*(double *)numbers.data);
    gw_one_element sum;
    gw_view views[] = {{numbers.data, {1}}, {&sum, {0}}};
    const gw_loop loop = {
        2, {numbers.size, 1}, 1, 0, 1, 1, 0, views, .reductions = &(gw_reduction){GW_DO_ADD, 0}};
    return gw_run_loop(graph, &loop) && isfinite(gw_element(numbers.type, &sum, 0));
}

static void study_signs(gw_note *note, gw_op op, double constant, const gw_note *a,
                        const gw_note *b) {
    const bool keeps_sign =
        op == GW_OP_SQRT || op == GW_OP_SUM || op == GW_OP_SUM_AXIS || op == GW_OP_MEAN ||
        op == GW_OP_MEAN_AXIS || gw_ops[op].method == GW_BY_VIEW ||
        (op == GW_OP_SCALE && constant > 0) || (op == GW_OP_SHIFT && constant >= 0);
    const bool both = a->is_nonnegative && b->is_nonnegative;
    note->is_positive = (keeps_sign && a->is_positive) ||
                        (op == GW_OP_SHIFT && constant > 0 && a->is_nonnegative) ||
                        (op == GW_OP_ADD && both && (a->is_positive || b->is_positive)) ||
                        (op == GW_OP_MAX && (a->is_positive || b->is_positive));
    note->is_nonnegative = note->is_positive || (keeps_sign && a->is_nonnegative) ||
                           ((op == GW_OP_ADD || op == GW_OP_MUL || op == GW_OP_DIV) && both) ||
                           (op == GW_OP_MUL && a == b) || op == GW_OP_SQUARE || op == GW_OP_ABS ||
                           op == GW_OP_RELU || op == GW_OP_SIGMOID || op == GW_OP_NORM ||
                           op == GW_OP_HYPOT;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as loops are nested */
bool gw_has_risky_body(gw_node loop) {
    const gw_scan_info info = gw_scan_inspect(loop);
    gw_reverse pass = {.graph = info.body};
    for (size_t k = 0; k < info.n_leaves; k++) {
        gw_note *note = gw_note_at(&pass, info.leaves[k].index);
        if (note) note->studied = true;
    }
    bool risky = false;
    for (size_t i = 0; !risky && i < info.body->tape.count; i++)
        risky = gw_is_risky(&pass, gw_handle(info.body, i));
    gw_reverse_end(&pass);
    gw_raise_body_error(info.body, loop.graph);
    return risky;
}

static void study_node(gw_reverse *pass, gw_note *note) {
    gw_graph *graph = pass->graph;
    const gw_op op = gw_op_of_index(graph, note->node);
    const size_t n = gw_operand_count_at(graph, note->node);
    note->studied = true;
    if (n == 0) {
        note->is_risky = !is_finite_leaf(graph, note->node);
        note->is_positive = note->is_nonnegative = (op == GW_OP_NUMBER || op == GW_OP_ROW_COUNT) &&
                                                   !note->is_risky &&
                                                   graph->tape.values[note->node] > 0;
        return;
    }
    static const gw_note unknown = {.is_risky = true};
    const gw_note *operands[2] = {&unknown, &unknown};
    for (size_t k = 0; k < n; k++) {
        const gw_note *operand =
            gw_known_note(pass, gw_twin_of(graph, gw_operand_at(graph, note->node, k)));
        if (!operand || !operand->studied) operand = &unknown;
        if (k < 2) operands[k] = operand;
        note->is_risky |= operand->is_risky && !gw_op_blocks(op, k);
    }
    const double constant = gw_constant_at(graph, note->node);
    study_signs(note, op, constant, operands[0], operands[1]);
    const bool is_safe = op == GW_OP_DIV ? operands[1]->is_positive
                         : op == GW_OP_POWER && constant >= 0 && constant == floor(constant)
                             ? true
                             : (op == GW_OP_SQRT || op == GW_OP_LOG || op == GW_OP_POWER) &&
                                   operands[0]->is_positive;
    note->is_risky |= op == GW_OP_CUSTOM || (gw_ops[op].trait == GW_TRAIT_STEEP && !is_safe) ||
                      (op == GW_OP_SCAN && gw_has_risky_body(gw_handle(graph, note->node)));
}

/* A sweep takes its scalar ops for risky, rather than walk what may be millions. */
static bool needs_no_study(const gw_graph *graph, size_t index, const void *context) {
    const gw_reverse *pass = context;
    const gw_note *note = gw_known_note(pass, index);
    return (note && note->studied) ||
           (pass->sweeps_scalars && graph->tape.records[index].op > GW_OP_TENSOR);
}

bool gw_is_risky(gw_reverse *pass, gw_node x) {
    gw_node_list *list = &pass->graph->listed;
    if (!gw_reverse_ok(pass)) return false;
    if (!needs_no_study(pass->graph, x.index, pass)) {
        gw_list_ancestors(pass->graph, 1, &x,
                          &(gw_walk_options){.leaves_out = needs_no_study, .context = pass}, list);
        for (size_t i = 0; i < list->count; i++) {
            gw_note *note = gw_note_at(pass, list->nodes[i]);
            if (note) study_node(pass, note);
        }
    }
    const gw_note *note = gw_known_note(pass, x.index);
    return !note || !note->studied || note->is_risky;
}
/* NOLINTEND(misc-no-recursion) */
