#include "draw/survey.h"

#include <math.h>

#include <gradweave/diff.h>

#include "base/memory.h"
#include "graph/handles.h"

enum { DRAW_DEFAULT_DIGITS = 4 };

gw_node gw_survey_node(const gw_survey *survey, size_t place) {
    return gw_node_at(survey->graph, survey->places[place].index);
}

uint32_t gw_survey_operand(const gw_survey *survey, size_t place, size_t k) {
    return survey->place_of[gw_operand(gw_survey_node(survey, place), k).index];
}

const double *gw_survey_read(const gw_survey *survey, size_t place, bool grads) {
    const gw_node node = gw_survey_node(survey, place);
    (grads ? gw_grads : gw_values)(node, gw_size(node), survey->scratch);
    return survey->scratch;
}

typedef struct {
    uint32_t index, operands, walked;
} walk_frame;

static walk_frame walk_frame_of(gw_node node) {
    return (walk_frame){node.index, (uint32_t)gw_inspect(node).operands, 0};
}

static bool place_nodes(gw_survey *survey, gw_node root, walk_frame *stack) {
    size_t depth = 0, capacity = 0, largest = 1;
    stack[depth++] = walk_frame_of(root);
    while (depth > 0) {
        walk_frame *top = &stack[depth - 1];
        const gw_node node = gw_node_at(survey->graph, top->index);
        if (top->walked < top->operands) {
            const gw_node operand = gw_operand(node, top->walked++);
            if (survey->place_of[operand.index] == GW_NONE) stack[depth++] = walk_frame_of(operand);
            continue;
        }
        if (!GW_RESERVE(&survey->allocator, survey->places, capacity, survey->count + 1))
            return false;
        survey->place_of[top->index] = (uint32_t)survey->count;
        survey->places[survey->count++] =
            (gw_place){.index = top->index, .operands = top->operands};
        largest = gw_larger(largest, gw_size(node));
        depth--;
    }
    survey->scratch = gw_allocate_zeros(&survey->allocator, largest, sizeof(double));
    return survey->scratch != NULL;
}

bool gw_survey_walk(gw_survey *survey, gw_node root, const gw_draw_options *options) {
    *survey =
        (gw_survey){.graph = root.graph, .allocator = gw_graph_options_of(root.graph).allocator};
    if (options) survey->options = *options;
    if (survey->options.max_nodes == 0) survey->options.max_nodes = GW_DEFAULT_BOXES;
    if (survey->options.digits == 0) survey->options.digits = DRAW_DEFAULT_DIGITS;

    const size_t most = (size_t)root.index + 1;
    survey->place_of = gw_allocate_indices(&survey->allocator, most);
    walk_frame *stack = gw_allocate(&survey->allocator, most, sizeof *stack);
    const bool walked = survey->place_of && stack && place_nodes(survey, root, stack);
    gw_release(&survey->allocator, stack);
    return walked;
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
    const size_t count = gw_larger(output.index, survey->places[survey->count - 1].index) + 1;
    unsigned char *reach = gw_allocate_zeros(&survey->allocator, count, 1);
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
    for (size_t place = 0; place < survey->count && !survey->reach; place++)
        if (reach[survey->places[place].index] != GW_UNRELATED) survey->reach = reach;
    if (!survey->reach) gw_release(&survey->allocator, reach);
    return true;
}

bool gw_survey_has_grad(const gw_survey *survey, size_t place) {
    return survey->reach && survey->reach[survey->places[place].index] != GW_UNRELATED &&
           gw_inspect(gw_survey_node(survey, place)).kind != GW_NODE_NUMBER;
}

bool gw_survey_passes(const gw_survey *survey, size_t place, size_t k) {
    return survey->reach && survey->reach[survey->places[place].index] == GW_REACHED &&
           lets_gradient_by(gw_survey_node(survey, place), k);
}

typedef enum { SOUND_NUMBERS, SOME_INFINITE, SOME_NAN } soundness;

static soundness soundness_at(const gw_survey *survey, size_t place, bool grads) {
    if (grads && !gw_survey_has_grad(survey, place)) return SOUND_NUMBERS;
    const double *numbers = gw_survey_read(survey, place, grads);
    soundness found = SOUND_NUMBERS;
    for (size_t i = 0, size = gw_size(gw_survey_node(survey, place)); i < size; i++) {
        if (isnan(numbers[i])) return SOME_NAN;
        if (isinf(numbers[i])) found = SOME_INFINITE;
    }
    return found;
}

/* The first NaN in the order of the pass, or else the first infinity that an op made. */
static gw_fault first_fault(const gw_survey *survey, bool grads) {
    gw_fault fault = {GW_NONE, true};
    for (size_t i = 0; i < survey->count; i++) {
        const uint32_t place = (uint32_t)(grads ? survey->count - 1 - i : i);
        const soundness found = soundness_at(survey, place, grads);
        if (found == SOME_NAN) return (gw_fault){place, false};
        if (found == SOME_INFINITE && fault.place == GW_NONE &&
            (grads || survey->places[place].operands > 0))
            fault.place = place;
    }
    return fault;
}

/* Follows a NaN back to where it began, past any that a where has thrown away. */
static uint32_t origin_of_nan(const gw_survey *survey, uint32_t place) {
    for (size_t k = 0; k < survey->places[place].operands;) {
        const gw_node node = gw_survey_node(survey, place);
        const uint32_t operand = gw_survey_operand(survey, place, k);
        const bool guilty =
            soundness_at(survey, operand, false) == SOME_NAN && !is_branch_not_taken(node, k);
        if (guilty) place = operand;
        k = guilty ? 0 : k + 1;
    }
    return place;
}

void gw_survey_faults(gw_survey *survey) {
    const uint32_t root = (uint32_t)survey->count - 1;
    const bool root_is_nan = soundness_at(survey, root, false) == SOME_NAN;
    survey->value_fault =
        root_is_nan ? (gw_fault){origin_of_nan(survey, root), false} : first_fault(survey, false);
    /* After a NaN result, NaN gradients tell nothing more. */
    survey->grad_fault =
        root_is_nan || !survey->reach ? (gw_fault){GW_NONE, false} : first_fault(survey, true);
}

void gw_survey_free(gw_survey *survey) {
    gw_release(&survey->allocator, survey->places);
    gw_release(&survey->allocator, survey->place_of);
    gw_release(&survey->allocator, survey->scopes);
    gw_release(&survey->allocator, survey->reach);
    gw_release(&survey->allocator, survey->scratch);
}
