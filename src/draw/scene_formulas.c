/* The formulas in a scene. A link's rule is what the reverse pass builds from a gradient named δ,
 * so it comes from the ops' own rules. The graph is left as it was found. */
#include <math.h>
#include <string.h>

#include <gradweave/formula.h>
#include <gradweave/ops.h>
#include <gradweave/tensor.h>

#include "diff/reverse.h"
#include "draw/scene.h"
#include "picture/markup.h"

enum { FORMULA_BYTES = 400, LONGEST_RULE_EMS = 26 };

const char *gw_scene_delta(const gw_scene *scene) {
    return gw_find(scene->survey.graph, "δ").graph ? "grad" : "δ";
}

/* NULL when out of memory. A picture has no need to quote names. */
static const char *scene_formula_of(gw_scene *scene, gw_node node, bool as_typed) {
    char *text = gw_survey_zeros(&scene->survey, FORMULA_BYTES, 1), *end = text;
    if (!text) return NULL;
    gw_formula_to_string(node, text, FORMULA_BYTES,
                         &(gw_formula_options){.pretty = true, .as_typed = as_typed});
    for (const char *at = text; *at; at++)
        if (*at != '`') *end++ = *at;
    *end = '\0';
    return text;
}

/* A reverse pass that stays within one box, on its way to one node outside. */
typedef struct {
    gw_reverse pass;
    const gw_scene *scene;
    uint32_t box, tail, place;
} box_pass;

static gw_node next_in_box(gw_reverse *pass) {
    box_pass *own = (box_pass *)pass;
    while (own->place-- > own->scene->boxes[own->box].first_place) {
        const gw_node node = gw_survey_node(&own->scene->survey, own->place);
        const gw_note *note = gw_known_note(pass, node.index);
        if (own->place != own->tail && note && (note->value || note->pieces)) return node;
    }
    return GW_NO_NODE;
}

static gw_flow total_in_box(gw_reverse *pass, gw_node y) { return gw_take_inflow(pass, y.index); }

static bool box_wants(gw_reverse *pass, gw_node x) {
    const box_pass *own = (box_pass *)pass;
    const uint32_t place = own->scene->survey.walk.place_of[x.index];
    return place == own->tail || own->scene->box_of[place] == own->box;
}

static void add_in_box(gw_reverse *pass, gw_node x, gw_flow flow) {
    gw_add_inflow(pass, x.index, flow);
}

static gw_node derive_link_rule(const gw_scene *scene, const gw_scene_link *link, gw_node delta) {
    static const gw_reverse_mode mode = {next_in_box, total_in_box, box_wants, add_in_box};
    const gw_box *box = &scene->boxes[link->to];
    const gw_node head = gw_survey_node(&scene->survey, box->place);
    box_pass own = {
        {.graph = head.graph}, scene, link->to, gw_link_tail(scene, link), box->place + 1};
    gw_flow flow = {.value = delta};
    gw_draft_begin(head.graph);
    if (gw_is_statement(scene, box)) {
        gw_add_inflow(&own.pass, head.index, flow);
        gw_reverse_pass(&own.pass, &mode);
        flow = gw_take_inflow(&own.pass, scene->survey.walk.order[own.tail]);
    } else {
        flow = gw_flow_back(&own.pass, head, flow, link->operand);
    }
    gw_node rule = gw_flow_value(flow);
    gw_reverse_end(&own.pass);
    gw_draft_keep(head.graph, 1, &rule);
    return rule;
}

/* δ holds a tensor's gradient. For a scalar it is 1, so that the rule gives the slope. */
static gw_node delta_for(gw_node head) {
    if (gw_shape_of(head).rank == 0) return gw_const(head.graph, 1);
    double *grads = gw_allocate(gw_allocator_of(head.graph), gw_size(head), sizeof *grads);
    if (!grads) return gw_fail(head.graph, GW_ERROR_MEMORY, "out of memory while drawing");
    gw_grads(head, gw_size(head), grads);
    const gw_node delta = gw_const_tensor(head.graph, NULL, gw_shape_of(head), grads);
    gw_release(gw_allocator_of(head.graph), grads);
    return gw_reshape_to(delta, gw_extent_of(head));
}

static gw_edge edge_from_rule(gw_node head, gw_node rule) {
    const bool from_scalar = gw_shape_of(head).rank == 0, to_scalar = gw_shape_of(rule).rank == 0;
    const double size = gw_value(to_scalar ? rule : gw_norm(rule));
    const double flow = from_scalar ? gw_grad(head) * size : size;
    return (gw_edge){false, from_scalar && to_scalar, size, to_scalar ? flow : fabs(flow)};
}

static bool find_link_rule(gw_scene *scene, gw_scene_link *link) {
    const gw_box *box = &scene->boxes[link->to];
    const gw_node head = gw_survey_node(&scene->survey, box->place);
    const gw_node tail = gw_survey_node(&scene->survey, gw_link_tail(scene, link));
    const bool tensors = gw_shape_of(head).rank + gw_shape_of(tail).rank > 0;
    if (link->kind != GW_LINK_FLOWING || link->edges > 1 || gw_is_group(box) ||
        !(tensors || gw_is_statement(scene, box)) || gw_error(head.graph))
        return true;
    const gw_position mark = gw_mark(head.graph);
    const gw_node delta = head.index == scene->survey.output && gw_shape_of(head).rank == 0
                              ? gw_number(head.graph, 1)
                              : gw_name(delta_for(head), gw_scene_delta(scene));
    const gw_node rule = gw_error(head.graph) ? delta : derive_link_rule(scene, link, delta);
    const char *text =
        tensors && !scene->survey.by_layer ? scene_formula_of(scene, rule, false) : "";
    if (gw_is_statement(scene, box)) link->edge = edge_from_rule(head, rule);
    if (gw_has_text(text) && !strchr(text, ';') && gw_text_width(text) <= LONGEST_RULE_EMS)
        link->rule = text;
    gw_rewind(mark);
    return text != NULL;
}

/* A formula stops at named nodes. So, for a while, each box's result goes by the box's name. */
static bool lend_box_name(const gw_scene *scene, uint32_t place) {
    const gw_box *box = &scene->boxes[scene->box_of[place]];
    const gw_node node = gw_survey_node(&scene->survey, place);
    if (gw_name_of(node) || box->kind == GW_BOX_CONSTANT) return false;
    char name[64] = "…";
    if (box->number) gw_format(name, sizeof name, "v%s", gw_subscript(box->number).text);
    const bool by_scope = box->kind == GW_BOX_SCOPE && !box->many_results;
    gw_name(node, by_scope ? gw_survey_scope_name(&scene->survey, box->scope) : name);
    return true;
}

bool gw_scene_formulas(gw_scene *scene) {
    gw_survey *survey = &scene->survey;
    bool *lent = gw_survey_zeros(survey, survey->walk.count, sizeof *lent);
    /* Room for a rule's rewind and the printer's within it, so that neither can fail. */
    gw_graph *graph = survey->graph;
    bool sound = lent && GW_RESERVE(gw_allocator_of(graph), graph->eras, graph->era_capacity,
                                    graph->n_eras + 3);
    for (size_t i = 0; sound && i <= scene->link_count; i++) {
        const uint32_t place = i < scene->link_count ? gw_link_tail(scene, &scene->links[i])
                                                     : (uint32_t)survey->walk.count - 1;
        lent[place] |= lend_box_name(scene, place);
    }
    /* The mode is a leaf without a name, and would read as a plain 0. */
    for (size_t place = 0; sound && place < survey->walk.count; place++) {
        const gw_node node = gw_survey_node(survey, place);
        if (node.index + 1 != graph->mode || gw_name_of(node)) continue;
        gw_name(node, "training");
        lent[place] = true;
    }
    for (gw_box *box = scene->boxes; sound && box < scene->boxes + scene->box_count; box++)
        if (gw_is_statement(scene, box))
            sound =
                (box->formula = scene_formula_of(scene, gw_survey_node(survey, box->place), true));
    for (size_t i = 0; sound && i < scene->link_count; i++)
        sound = find_link_rule(scene, &scene->links[i]);
    for (size_t place = 0; lent && place < survey->walk.count; place++)
        if (lent[place]) gw_name(gw_survey_node(survey, place), NULL);
    return sound;
}
