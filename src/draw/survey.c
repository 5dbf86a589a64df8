#include "draw/survey.h"

#include <math.h>
#include <string.h>

#include <gradweave/diff.h>

#include "base/memory.h"
#include "diff/fault.h"
#include "graph/handles.h"

enum { DRAW_DEFAULT_DIGITS = 4 };

void *gw_survey_zeros(gw_survey *survey, size_t count, size_t width) {
    void *block = gw_arena_take(&survey->arrays, &survey->allocator, count, width);
    return block ? memset(block, 0, count * width) : NULL;
}

bool gw_survey_walk(gw_survey *survey, gw_node root, const gw_draw_options *options) {
    *survey =
        (gw_survey){.graph = root.graph, .allocator = gw_graph_options_of(root.graph).allocator};
    if (options) survey->options = *options;
    if (survey->options.max_nodes == 0) survey->options.max_nodes = GW_DEFAULT_BOXES;
    if (survey->options.digits == 0) survey->options.digits = DRAW_DEFAULT_DIGITS;

    if (!gw_walk_from(&survey->walk, root, NULL)) return false;
    survey->places = gw_survey_zeros(survey, survey->walk.count, sizeof *survey->places);
    for (size_t place = 0; survey->places && place < survey->walk.count; place++)
        survey->places[place].operands =
            (uint32_t)gw_inspect(gw_survey_node(survey, place)).operands;
    return survey->places != NULL;
}

/* Whether a where has no use for this operand, at any element. */
static bool is_branch_not_taken(gw_node node, size_t k) {
    if (k == 0 || gw_ops[gw_op_of(node)].trait != GW_TRAIT_CHOOSES) return false;
    const gw_node condition = gw_operand(node, 0);
    for (size_t i = 0, size = gw_size(condition); i < size; i++)
        if ((gw_value_at(condition, i) != 0) == (k == 1)) return false;
    return true;
}

/* gw_edge_of knows this too, but it computes the gradient, which is too dear for every edge. */
static bool lets_gradient_by(gw_node node, size_t k) {
    return !gw_op_blocks(gw_op_of(node), k) && !is_branch_not_taken(node, k);
}

bool gw_survey_reach(gw_survey *survey) {
    const gw_node output = gw_backward_output(survey->graph);
    if (!output.graph || survey->options.hide_gradients) return true;
    const size_t count = gw_larger(output.index, survey->walk.order[survey->walk.count - 1]) + 1;
    unsigned char *reach = gw_survey_zeros(survey, count, 1);
    if (!reach) return false;
    reach[output.index] = GW_REACHED;
    for (size_t i = output.index; i > 0; i--) {
        if (reach[i] == GW_UNRELATED) continue;
        const gw_node node = gw_node_at(survey->graph, i);
        for (size_t k = 0, operands = gw_inspect(node).operands; k < operands; k++) {
            unsigned char *operand = &reach[gw_operand(node, k).index];
            if (*operand != GW_REACHED)
                *operand =
                    reach[i] == GW_REACHED && lets_gradient_by(node, k) ? GW_REACHED : GW_CUT_OFF;
        }
    }
    survey->output = output.index;
    for (size_t place = 0; place < survey->walk.count && !survey->reach; place++)
        if (reach[survey->walk.order[place]] != GW_UNRELATED) survey->reach = reach;
    return true;
}

bool gw_survey_has_grad(const gw_survey *survey, size_t place) {
    return survey->reach && survey->reach[survey->walk.order[place]] != GW_UNRELATED &&
           gw_inspect(gw_survey_node(survey, place)).kind != GW_NODE_NUMBER;
}

bool gw_survey_passes(const gw_survey *survey, size_t place, size_t k) {
    return survey->reach && survey->reach[survey->walk.order[place]] == GW_REACHED &&
           lets_gradient_by(gw_survey_node(survey, place), k);
}

static gw_fault_mark mark_of_fault(const gw_survey *survey, gw_fault fault,
                                   double (*read)(gw_node, size_t)) {
    if (!fault.node.graph) return (gw_fault_mark){GW_NONE, false};
    return (gw_fault_mark){survey->walk.place_of[fault.node.index],
                           isinf(read(fault.node, fault.element))};
}

void gw_survey_faults(gw_survey *survey) {
    const gw_fault origin = gw_origin_of_fault(gw_survey_node(survey, survey->walk.count - 1));
    const bool spoiled = origin.node.graph != NULL;
    gw_fault_mark value =
        mark_of_fault(survey, spoiled ? origin : gw_any_fault(&survey->walk), gw_value_at);
    /* An infinite leaf that does no harm is a bound or a mask. */
    if (!spoiled && value.infinite && survey->places[value.place].operands == 0)
        value.place = GW_NONE;
    survey->value_fault = value;
    /* After a result that is not finite, the gradients tell nothing more. */
    const gw_fault gradient =
        spoiled || !survey->reach ? (gw_fault){0} : gw_gradient_fault(&survey->walk);
    survey->grad_fault = mark_of_fault(survey, gradient, gw_grad_at);
}

void gw_survey_free(gw_survey *survey) {
    gw_walk_free(&survey->walk);
    gw_release(&survey->allocator, survey->scopes);
    gw_arena_free(&survey->arrays, &survey->allocator);
}
