#include "draw/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/interner.h"
#include "graph/scan.h"
#include "picture/markup.h"

/* Up to this many operands, each has an edge of its own, as both of x·x do. */
enum { SEPARATE_OPERANDS = 8, LONGEST_LINK = 4, LINKS_PER_BOX = 4 };

static gw_box_kind node_box_kind(gw_node node) {
    switch (gw_inspect(node).kind) {
    case GW_NODE_VARIABLE: return GW_BOX_VARIABLE;
    case GW_NODE_NUMBER: return GW_BOX_CONSTANT;
    case GW_NODE_DATA:
        return gw_has_text(gw_name_of(node)) || gw_shape_of(node).rank > 0 ? GW_BOX_INPUT
                                                                           : GW_BOX_CONSTANT;
    default: return GW_BOX_OP;
    }
}

static uint32_t open_scope_around(const gw_survey *survey, size_t place) {
    const uint32_t scope = survey->places[place].scope, closed_by = survey->scopes[scope].closed_by;
    return closed_by ? survey->scopes[closed_by].parent : scope;
}

static bool make_boxes(gw_scene *scene) {
    gw_survey *survey = &scene->survey;
    size_t capacity = 0;
    uint32_t unnamed = 0;
    scene->box_of = gw_survey_zeros(survey, survey->walk.count, sizeof *scene->box_of);
    if (!scene->box_of) return false;
    for (uint32_t place = 0; place < survey->walk.count; place++) {
        const gw_survey_place *at = &survey->places[place];
        if (at->unit != place) continue;
        if (!GW_RESERVE(&survey->allocator, scene->boxes, capacity, scene->box_count + 1))
            return false;
        const gw_node node = gw_survey_node(survey, place);
        gw_box box = {.place = place,
                      .cluster = open_scope_around(survey, place),
                      .scope = survey->scopes[at->scope].closed_by,
                      .first_user = GW_NONE};
        box.kind = at->left_out ? GW_BOX_LEFT_OUT : box.scope ? GW_BOX_SCOPE : node_box_kind(node);
        box.fed = box.kind == GW_BOX_OP;
        if (!gw_is_group(&box) && box.kind != GW_BOX_CONSTANT && !gw_has_text(gw_name_of(node)))
            box.number = ++unnamed;
        scene->box_of[place] = (uint32_t)scene->box_count;
        scene->boxes[scene->box_count++] = box;
    }
    for (uint32_t place = (uint32_t)survey->walk.count; place-- > 0;) {
        scene->box_of[place] = scene->box_of[survey->places[place].unit];
        scene->boxes[scene->box_of[place]].first_place = place;
    }
    return true;
}

static void tally_op(gw_op_tally *ops, const char *op) {
    size_t at = 0;
    while (at < GW_TALLIED_OPS && ops[at].op && strcmp(ops[at].op, op) != 0) at++;
    if (at == GW_TALLIED_OPS) return;
    const gw_op_tally tally = {op, ops[at].count + 1};
    for (; at > 0 && ops[at - 1].count < tally.count; at--) ops[at] = ops[at - 1];
    ops[at] = tally;
}

static void add_to_summary(const gw_survey *survey, size_t place, gw_box_summary *summary) {
    const gw_node node = gw_survey_node(survey, place);
    const gw_node_info info = gw_inspect(node);
    const char *leaf = info.kind == GW_NODE_VARIABLE ? "variable"
                       : info.kind == GW_NODE_DATA   ? "data"
                                                     : "constant";
    summary->nodes++;
    tally_op(summary->ops, info.kind >= GW_NODE_ELEMENTWISE ? info.op : leaf);
    if (info.kind != GW_NODE_VARIABLE) return;
    const size_t size = gw_size(node);
    summary->parameters += size;
    if (!gw_survey_has_grad(survey, place)) return;
    summary->has_grad = true;
    for (size_t i = 0; i < size; i++)
        summary->parameter_grad = hypot(summary->parameter_grad, gw_grad_at(node, i));
}

static uint32_t common_scope(const gw_survey *survey, uint32_t a, uint32_t b) {
    while (a != b) {
        uint32_t *inner = a > b ? &a : &b;
        *inner = survey->scopes[*inner].parent;
    }
    return a;
}

static bool summarise_groups(gw_scene *scene) {
    gw_survey *survey = &scene->survey;
    for (gw_box *box = scene->boxes; box < scene->boxes + scene->box_count; box++) {
        if (gw_is_group(box)) box->summary = gw_survey_zeros(survey, 1, sizeof *box->summary);
        if (gw_is_group(box) && !box->summary) return false;
    }
    for (size_t place = 0; place < survey->walk.count; place++) {
        gw_box *box = &scene->boxes[scene->box_of[place]];
        if (!box->summary) continue;
        add_to_summary(survey, place, box->summary);
        box->cluster = common_scope(survey, box->cluster, open_scope_around(survey, place));
    }
    return true;
}

typedef struct {
    gw_scene *scene;
    size_t capacity;
    gw_interner bundles; /* pairs of boxes; the note is their link */
} link_maker;

/* The link that an edge joins, which may be new; NULL when out of memory. */
static gw_scene_link *link_for_edge(link_maker *maker, gw_scene_link edge) {
    gw_scene *scene = maker->scene;
    const bool to_statement = gw_is_statement(scene, &scene->boxes[edge.to]);
    if (to_statement || gw_is_group(&scene->boxes[edge.from]) ||
        gw_is_group(&scene->boxes[edge.to]) ||
        scene->survey.places[edge.place].operands > SEPARATE_OPERANDS) {
        const uint32_t tail = to_statement ? gw_link_tail(scene, &edge) : edge.from;
        const uint32_t pair = gw_intern(&maker->bundles, (uint32_t[]){tail, edge.to});
        if (pair == GW_NONE) return NULL;
        uint32_t *bundle = gw_note_of(&maker->bundles, pair);
        if (*bundle != GW_NONE) return &scene->links[*bundle];
        *bundle = (uint32_t)scene->link_count;
    }
    if (!GW_RESERVE(&scene->survey.allocator, scene->links, maker->capacity, scene->link_count + 1))
        return NULL;
    scene->links[scene->link_count] = edge;
    scene->boxes[edge.to].links++;
    return &scene->links[scene->link_count++];
}

static bool add_scene_edge(link_maker *maker, uint32_t place, uint32_t k) {
    gw_scene *scene = maker->scene;
    const gw_survey *survey = &scene->survey;
    const uint32_t operand = gw_walk_operand(&survey->walk, place, k);
    const uint32_t from = scene->box_of[operand], to = scene->box_of[place];
    if (from == to) return true;
    gw_scene_link *link =
        link_for_edge(maker, (gw_scene_link){.from = from, .to = to, .place = place, .operand = k});
    if (!link) return false;
    /* A statement has one link for each node that it uses, however often. */
    const bool to_statement = gw_is_statement(scene, &scene->boxes[to]);
    link->edges = to_statement ? 1 : link->edges + 1;
    const uint32_t head = survey->walk.order[to_statement ? scene->boxes[to].place : place];
    if (link->kind != GW_LINK_FLOWING && gw_survey_has_grad(survey, place) &&
        gw_survey_has_grad(survey, operand) &&
        !gw_belongs_to_scan(gw_op_of(gw_survey_node(survey, place))))
        link->kind = gw_survey_passes(survey, place, k)  ? GW_LINK_FLOWING
                     : survey->reach[head] == GW_REACHED ? GW_LINK_BLOCKING
                                                         : GW_LINK_CUT_OFF;
    scene->boxes[to].fed = true;
    scene->boxes[from].many_results |= operand != scene->boxes[from].place;
    if (to < scene->boxes[from].first_user) scene->boxes[from].first_user = to;
    return true;
}

static bool make_links(gw_scene *scene) {
    const gw_survey *survey = &scene->survey;
    link_maker maker = {.scene = scene, .bundles = {.allocator = &survey->allocator, .words = 2}};
    bool made = true;
    for (uint32_t place = 0; place < survey->walk.count && made; place++)
        for (uint32_t k = 0; k < survey->places[place].operands && made; k++)
            made = add_scene_edge(&maker, place, k);
    gw_interner_free(&maker.bundles);
    return made;
}

static void measure_links(gw_scene *scene) {
    for (size_t i = 0; i < scene->link_count; i++) {
        gw_scene_link *link = &scene->links[i];
        if (link->edges > 1 || link->kind == GW_LINK_PLAIN || link->kind == GW_LINK_BLOCKING)
            continue;
        const gw_node node = gw_survey_node(&scene->survey, link->place);
        if (!gw_is_statement(scene, &scene->boxes[link->to]))
            link->edge = gw_edge_of(node, link->operand);
        link->by_norm = gw_shape_of(gw_operand(node, link->operand)).rank > 0;
        if (link->kind == GW_LINK_FLOWING && isfinite(link->edge.flow))
            scene->strongest_flow = fmax(scene->strongest_flow, fabs(link->edge.flow));
    }
}

/* The outermost cluster that holds the head of a link but not its tail, or 0. */
static uint32_t cluster_entered(const gw_scene *scene, const gw_scene_link *link) {
    const gw_survey *survey = &scene->survey;
    uint32_t cluster = scene->boxes[link->to].cluster;
    const uint32_t common = common_scope(survey, scene->boxes[link->from].cluster, cluster);
    if (cluster == common) return 0;
    while (survey->scopes[cluster].parent != common) cluster = survey->scopes[cluster].parent;
    return cluster;
}

/* dot stacks clusters that share a column, which turns layers into a staircase. So a link into a
 * cluster is made long enough to start before that cluster's first column. */
static bool lengthen_links(gw_scene *scene) {
    gw_survey *survey = &scene->survey;
    uint32_t *heights =
        gw_survey_zeros(survey, scene->box_count + survey->scope_count, sizeof *heights);
    if (!heights) return false;
    uint32_t *cluster_heights = heights + scene->box_count; /* both count columns before the root */
    for (size_t i = scene->link_count; i-- > 0;) {
        const gw_scene_link *link = &scene->links[i];
        if (heights[link->from] <= heights[link->to]) heights[link->from] = heights[link->to] + 1;
    }
    for (size_t i = 0; i < scene->box_count; i++)
        for (uint32_t at = scene->boxes[i].cluster; at != 0; at = survey->scopes[at].parent)
            if (cluster_heights[at] < heights[i]) cluster_heights[at] = heights[i];
    for (size_t i = 0; i < scene->link_count; i++) {
        gw_scene_link *link = &scene->links[i];
        scene->columns_crossed += (size_t)labs((long)heights[link->from] - (long)heights[link->to]);
        const uint32_t cluster = cluster_entered(scene, link);
        link->length = cluster ? (uint32_t)gw_smaller(
                                     1 + cluster_heights[cluster] - heights[link->to], LONGEST_LINK)
                               : 1;
    }
    return true;
}

static bool build_scene_once(gw_scene *scene, gw_node root, const gw_draw_options *options) {
    *scene = (gw_scene){0};
    gw_survey *survey = &scene->survey;
    if (!gw_survey_walk(survey, root, options) || !gw_survey_scopes(survey) ||
        !gw_survey_reach(survey))
        return false;
    gw_survey_faults(survey);
    return gw_survey_statements(survey) && gw_survey_collapse(survey) && make_boxes(scene) &&
           summarise_groups(scene) && make_links(scene) && lengthen_links(scene);
}

/* dot's time grows with the edges, so they have a budget too. Long ones count only when the caller
 * has set none. */
bool gw_scene_build(gw_scene *scene, gw_node root, const gw_draw_options *options) {
    gw_draw_options tighter = options ? *options : (gw_draw_options){0};
    const size_t budget = tighter.max_nodes;
    for (bool thinned = false; build_scene_once(scene, root, &tighter); thinned = true) {
        scene->thinned = thinned;
        if (scene->link_count / LINKS_PER_BOX <= gw_larger(budget, GW_DEFAULT_BOXES) &&
            (budget > 0 || !gw_is_tangled(scene))) {
            if (!gw_scene_formulas(scene)) return false;
            measure_links(scene);
            return true;
        }
        tighter.max_nodes = scene->box_count / 2;
        gw_scene_free(scene);
    }
    return false;
}

void gw_scene_free(gw_scene *scene) {
    const gw_allocator *allocator = &scene->survey.allocator;
    gw_release(allocator, scene->boxes);
    gw_release(allocator, scene->links);
    gw_survey_free(&scene->survey);
}
