/* Joins each unnamed node to the one statement that uses it. So go the scalar leaves that serve
 * only one statement, as a neuron's weights do. In a large network, each layer is one box. */
#include "draw/survey.h"
#include "graph/scan.h"
#include "picture/markup.h"

enum { OPS_ON_A_SLIDE = 20, LONGEST_STATEMENT = 40, WEIGHTS_TO_READ = 100 };

static bool may_join_statement(const gw_survey *survey, size_t place, uint32_t head) {
    const gw_node node = gw_survey_node(survey, place);
    if (survey->places[head].scope != survey->places[place].scope) return false;
    if (gw_op_of(node) == GW_OP_SCAN || gw_op_of(gw_survey_node(survey, head)) == GW_OP_SCAN)
        return false;
    const bool named = gw_has_text(gw_name_of(node));
    if (survey->places[place].operands > 0) return !named;
    return gw_shape_of(node).rank == 0 && (named || gw_inspect(node).kind != GW_NODE_VARIABLE);
}

/* Returns whether names or scopes part the graph into statements that are all short. */
static bool find_statement_heads(gw_survey *survey, uint32_t *lengths) {
    bool parted = survey->scope_count > 1, brief = true;
    for (uint32_t place = (uint32_t)survey->walk.count; place-- > 0;) {
        /* Until its turn, a head of 0 means that no user was seen, as place 0 uses nothing. */
        gw_survey_place *at = &survey->places[place];
        const bool joins =
            at->head > place && at->head != GW_NONE && may_join_statement(survey, place, at->head);
        brief &= !joins || lengths[at->head] < LONGEST_STATEMENT;
        parted |= at->head > 0 && at->operands > 0 && gw_name_of(gw_survey_node(survey, place));
        if (!joins || lengths[at->head]++ >= LONGEST_STATEMENT) at->head = place;
        for (size_t k = 0; k < at->operands; k++) {
            const uint32_t operand = gw_walk_operand(&survey->walk, place, k);
            uint32_t *head = &survey->places[operand].head;
            *head = *head == 0 || *head == at->head ? at->head : GW_NONE;
        }
    }
    return parted && brief;
}

/* Returns whether there are layers, with too many weights to read. */
static bool find_layers(gw_survey *survey) {
    size_t weights = 0;
    for (size_t place = 0; place < survey->walk.count; place++) {
        const gw_node node = gw_survey_node(survey, place);
        if (survey->places[place].operands > 0 || gw_inspect(node).kind != GW_NODE_VARIABLE)
            continue;
        survey->scopes[survey->places[place].scope].has_variables = true;
        weights += gw_size(node);
    }
    for (gw_cluster *scope = survey->scopes + survey->scope_count; --scope > survey->scopes;)
        survey->scopes[scope->parent].inner_layers += scope->inner_layers + scope->has_variables;
    return survey->scopes[0].inner_layers > 1 && weights > WEIGHTS_TO_READ;
}

bool gw_survey_statements(gw_survey *survey) {
    const gw_box_choice choice = survey->options.boxes;
    const bool automatic = choice == GW_BOXES_AUTOMATIC;
    /* A fault is best seen at its own op. */
    const bool faulty = survey->value_fault.place != GW_NONE || survey->grad_fault.place != GW_NONE;
    if (choice == GW_BOXES_OPS || (automatic && faulty)) return true;
    uint32_t *lengths = gw_survey_zeros(survey, survey->walk.count, sizeof *lengths);
    if (!lengths) return false;
    const bool suits = find_statement_heads(survey, lengths) && survey->walk.count > OPS_ON_A_SLIDE;
    survey->by_layer = (find_layers(survey) && automatic) || choice == GW_BOXES_LAYERS;
    survey->by_statement = suits || !automatic || survey->by_layer;
    /* A layer may have another as its part. With more, it is a block, and stays open. */
    for (gw_cluster *scope = survey->scopes + survey->scope_count; --scope > survey->scopes;)
        scope->kept_closed = survey->by_layer && scope->has_variables && scope->inner_layers <= 1;
    for (size_t place = 0; place < survey->walk.count && survey->by_statement; place++)
        survey->scopes[survey->places[place].scope].items -= survey->places[place].head != place;
    return true;
}
