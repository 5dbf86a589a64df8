#include "draw/box_words.h"

#include "picture/markup.h"

enum { SHORT_NAME_EMS = 10, FORMULA_EMS = 18, FORMULA_OPERANDS = 4 };

typedef struct {
    const char *symbol; /* an op with no symbol is written as a call */
    bool any_order;
} op_wording;

static const op_wording op_wordings[GW_OP_COUNT] = {
    [GW_OP_ADD] = {"+", true},         [GW_OP_SUB] = {"−", false},
    [GW_OP_MUL] = {"·", true},         [GW_OP_DIV] = {"/", false},
    [GW_OP_SCALE] = {"·", true},       [GW_OP_SHIFT] = {"+", true},
    [GW_OP_LESS] = {"&lt;", false},    [GW_OP_LESS_EQUAL] = {"≤", false},
    [GW_OP_GREATER] = {"&gt;", false}, [GW_OP_GREATER_EQUAL] = {"≥", false},
    [GW_OP_EQUAL] = {NULL, true},      [GW_OP_NOT_EQUAL] = {NULL, true},
    [GW_OP_DOT] = {NULL, true},        [GW_OP_MIN] = {NULL, true},
    [GW_OP_MAX] = {NULL, true},        [GW_OP_HYPOT] = {NULL, true},
};

static const bool op_shows_axis[GW_OP_COUNT] = {
    [GW_OP_SLICE] = true,         [GW_OP_CONCAT] = true,
    [GW_OP_PAD] = true,           [GW_OP_SUM_AXIS] = true,
    [GW_OP_MEAN_AXIS] = true,     [GW_OP_MAX_AXIS] = true,
    [GW_OP_MIN_AXIS] = true,      [GW_OP_PROD_AXIS] = true,
    [GW_OP_VARIANCE_AXIS] = true, [GW_OP_SAMPLE_VARIANCE_AXIS] = true,
    [GW_OP_STD_AXIS] = true,      [GW_OP_SAMPLE_STD_AXIS] = true,
    [GW_OP_ARGMAX] = true,        [GW_OP_ARGMIN] = true,
    [GW_OP_CUMSUM] = true,        [GW_OP_REVERSE_CUMSUM] = true,
    [GW_OP_RECURRENCE] = true,    [GW_OP_REVERSE_RECURRENCE] = true,
};

static void put_short_name(gw_text *out, const char *name, double ems) {
    const gw_paragraph line = gw_wrap(gw_has_text(name) ? name : " ", ems, 1);
    gw_put_dot_paragraph(out, &line);
}

void gw_put_node_name(gw_text *out, const gw_scene *scene, size_t place) {
    const gw_box *box = &scene->boxes[scene->box_of[place]];
    const gw_node node = gw_survey_node(&scene->survey, place);
    if (gw_has_text(gw_name_of(node)))
        put_short_name(out, gw_name_of(node), SHORT_NAME_EMS);
    else if (box->kind == GW_BOX_CONSTANT)
        gw_text_put(out, gw_shown(gw_value_at(node, 0), scene->survey.options.digits).text);
    else if (box->kind == GW_BOX_SCOPE && !box->many_results)
        put_short_name(out, gw_survey_scope_name(&scene->survey, box->scope), SHORT_NAME_EMS);
    else if (gw_is_group(box))
        gw_text_put(out, "…");
    else
        gw_text_printf(out, "v%s", gw_subscript(box->number).text);
}

void gw_put_box_name(gw_text *out, const gw_scene *scene, const gw_box *box) {
    if (box->kind == GW_BOX_LEFT_OUT)
        gw_text_printf(out, "%s node%s left out", gw_counted(box->summary->nodes).text,
                       gw_plural(box->summary->nodes));
    else if (box->kind == GW_BOX_SCOPE)
        put_short_name(out, gw_survey_scope_name(&scene->survey, box->scope), SHORT_NAME_EMS);
    else
        gw_put_node_name(out, scene, box->place);
}

/* The numbers that a tensor op was given beside its operands. */
static void put_op_settings(gw_text *out, gw_node node, const gw_node_info *info) {
    const gw_op op = info->id;
    const size_t length = gw_shape_of(node).dims[info->axis];
    if (op_shows_axis[op] || (op == GW_OP_AT && info->axis > 0))
        gw_text_printf(out, ", axis %zu", info->axis);
    if (op == GW_OP_AT) gw_text_printf(out, ", %zu", info->begin);
    if (op == GW_OP_ONE_HOT) gw_text_printf(out, ", %zu", length);
    if (op == GW_OP_SLICE)
        gw_text_printf(out, ", %zu:%zu", info->begin, info->begin + (length - 1) * info->step + 1);
    if ((op == GW_OP_SLICE || op == GW_OP_PAD) && info->step > 1)
        gw_text_printf(out, ", step %zu", info->step);
    for (size_t axis = 0; op == GW_OP_PERMUTE && axis < gw_shape_of(node).rank; axis++)
        gw_text_printf(out, "%s %d", axis ? "" : ", axes", info->order[axis]);
}

void gw_put_op_formula(gw_text *out, const gw_scene *scene, size_t place, size_t lines) {
    const gw_survey *survey = &scene->survey;
    const char *formula = scene->boxes[scene->box_of[place]].formula;
    if (formula) {
        const gw_paragraph text = gw_wrap(formula, lines > 1 ? FORMULA_EMS : GW_TEXT_EMS, lines);
        gw_put_dot_paragraph(out, &text);
        return;
    }
    const gw_node node = gw_survey_node(survey, place);
    const gw_node_info info = gw_inspect(node);
    const char *symbol = op_wordings[info.id].symbol;
    const bool subtracts = symbol && info.has_constant && *symbol == '+' && info.constant < 0;
    if (subtracts) symbol = "−";
    if (!symbol) {
        put_short_name(out, info.op, GW_TEXT_EMS);
        gw_text_put(out, "(");
    }
    const size_t shown = info.operands <= FORMULA_OPERANDS ? info.operands : 2;
    for (size_t k = 0; k < shown + info.has_constant; k++) {
        if (k > 0) gw_text_printf(out, "%s%s ", symbol ? " " : ",", symbol ? symbol : "");
        if (k < shown)
            gw_put_node_name(out, scene, gw_walk_operand(&survey->walk, place, k));
        else
            gw_text_put(
                out,
                gw_shown(subtracts ? -info.constant : info.constant, survey->options.digits).text);
    }
    if (shown < info.operands)
        gw_text_printf(out, ", %s more", gw_counted(info.operands - shown).text);
    put_op_settings(out, node, &info);
    if (!symbol) gw_text_put(out, ")");
}

gw_digits gw_operand_role(const gw_scene *scene, const gw_scene_link *link) {
    static const gw_digits of_where[] = {{"if"}, {"then"}, {"else"}};
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    const gw_node_info info = gw_inspect(gw_survey_node(&scene->survey, link->place));
    gw_digits role = {""};
    if (link->edges > 1 || gw_is_group(&scene->boxes[link->to]) || link->rule ||
        scene->survey.by_statement || info.operands < 2 || op_wordings[info.id].any_order)
        return role;
    if (info.id == GW_OP_WHERE) return of_where[link->operand];
    const size_t rank = (size_t)link->operand + 1;
    gw_format(role.text, sizeof role.text, "%zu%s", rank,
              endings[rank % 10 > 3 || rank / 10 % 10 == 1 ? 0 : rank % 10]);
    return role;
}
