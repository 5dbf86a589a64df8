/* Joins each unnamed node to the one statement that uses it. So go the scalar leaves that serve
 * only one statement, as a neuron's weights do. */
#include "draw/survey.h"
#include "picture/markup.h"

enum { OPS_ON_A_SLIDE = 20, LONGEST_STATEMENT = 40 };

static bool may_join_statement(const gw_survey *survey, size_t place, uint32_t head) {
    const gw_node node = gw_survey_node(survey, place);
    if (survey->places[head].scope != survey->places[place].scope) return false;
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

bool gw_survey_statements(gw_survey *survey) {
    const gw_box_choice choice = survey->options.boxes;
    /* A fault is best seen at its own op. */
    const bool faulty = survey->value_fault.place != GW_NONE || survey->grad_fault.place != GW_NONE;
    if (choice == GW_BOXES_OPS ||
        (choice != GW_BOXES_STATEMENTS && (faulty || survey->walk.count <= OPS_ON_A_SLIDE)))
        return true;
    uint32_t *lengths = gw_survey_zeros(survey, survey->walk.count, sizeof *lengths);
    if (!lengths) return false;
    survey->by_statement = find_statement_heads(survey, lengths) || choice == GW_BOXES_STATEMENTS;
    for (size_t place = 0; place < survey->walk.count && survey->by_statement; place++)
        survey->scopes[survey->places[place].scope].items -= survey->places[place].head != place;
    return true;
}
