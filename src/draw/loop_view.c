/* The body is a scene of its own. Its boxes show no numbers, as those differ from turn to turn. */
#include "draw/loop_view.h"

#include "base/shape_words.h"
#include "draw/box_words.h"
#include "draw/dot_page.h"
#include "graph/scan.h"
#include "picture/markup.h"
#include "picture/palette.h"

typedef struct {
    gw_loop_view *view;
    const gw_scene *outer;
    const char *outer_prefix;
    size_t box;
    gw_node loop;
    gw_scan_info info;
    gw_scene scene;
    char prefix[128];
} loop_cluster;

bool gw_is_loop_box(const gw_scene *scene, size_t box) {
    return !gw_is_group(&scene->boxes[box]) &&
           gw_op_of(gw_survey_node(&scene->survey, scene->boxes[box].place)) == GW_OP_SCAN;
}

bool gw_is_loop_link(const gw_scene *scene, size_t link) {
    return gw_is_loop_box(scene, scene->links[link].from) ||
           gw_is_loop_box(scene, scene->links[link].to);
}

/* GW_NONE if the scene lacks the node. */
static uint32_t box_of_node(const gw_scene *scene, gw_node node) {
    const gw_walk *walk = &scene->survey.walk;
    const uint32_t place = node.graph && node.index <= walk->order[walk->count - 1]
                               ? walk->place_of[node.index]
                               : GW_NONE;
    return place == GW_NONE ? GW_NONE : scene->box_of[place];
}

static gw_node source_of_result(const loop_cluster *c, gw_node result) {
    const size_t begin = gw_inspect(result).begin;
    return gw_op_of(result) == GW_OP_SCAN_LAST ? c->info.nexts[begin]
                                               : gw_handle(c->info.body, begin);
}

/* A node on all of the body that is to be shown. Its op computes nothing, and its box is left out.
 */
static gw_node append_body_root(const loop_cluster *c) {
    gw_graph *body = c->info.body;
    const size_t links = body->n_links;
    bool linked = !c->info.until.graph || gw_append_link(body, c->info.until.index, 0);
    for (size_t k = 0; linked && k < c->info.n_carries; k++)
        linked = gw_append_link(body, c->info.nexts[k].index, 0);
    size_t place = 0;
    for (gw_node result; linked && (result = gw_next_scan_result(c->loop, &place)).graph;)
        if (box_of_node(c->outer, result) != GW_NONE)
            linked = gw_append_link(body, source_of_result(c, result).index, 0);
    if (!linked || body->n_links == links) return gw_number(body, 0);
    return gw_append_tensor_record(body, &(gw_operation){.op = GW_OP_SCAN_LAST}, 0,
                                   body->n_links - links, 0);
}

/* A root keeps its equation in a loop that never runs. */
static bool holds_equation(const loop_cluster *c) {
    const gw_node length = gw_operand_of(c->loop, c->info.n_leaves);
    return c->info.turns == 1 && gw_op_of(length) == GW_OP_NUMBER && gw_tape_value(length) == 0;
}

static const char *role_of_body_leaf(const loop_cluster *c, size_t k) {
    if (holds_equation(c)) return k == 0 ? "<i>unknown</i>" : "<i>parameter</i>";
    if (k < c->info.n_carries) return "<i>state</i>";
    return k < c->info.n_carries + c->info.n_sequences ? "<i>entry</i>" : "<i>in all turns</i>";
}

static void put_body_box(const loop_cluster *c, size_t index) {
    gw_text *out = c->view->out;
    const gw_box *box = &c->scene.boxes[index];
    const gw_node node = gw_survey_node(&c->scene.survey, box->place);
    size_t k = box->kind == GW_BOX_VARIABLE ? 0 : c->info.n_leaves;
    while (k < c->info.n_leaves && c->info.leaves[k].index != node.index) k++;
    gw_text_printf(out, "%s%zu [label=<" GW_DOT_TABLE, c->prefix, index);
    gw_dot_row_begin(out, "", box->number ? GW_MUTED : GW_INK, 13);
    gw_text_put(out, "<b>");
    gw_put_box_name(out, &c->scene, box);
    gw_text_put(out, "</b>" GW_DOT_ROW_END);
    if (k < c->info.n_leaves) {
        gw_dot_row(out, "", GW_MUTED, 10, role_of_body_leaf(c, k));
    } else if (box->kind == GW_BOX_OP) {
        gw_dot_row_begin(out, "", GW_INK, 11);
        gw_text_put(out, "= ");
        gw_put_op_formula(out, &c->scene, box->place, 1);
        gw_text_put(out, GW_DOT_ROW_END);
    }
    if (!gw_is_group(box) && gw_rank_of(node) > 0)
        gw_dot_row(out, "", GW_MUTED, 10, gw_words_for_shape(gw_shape_of(node)).text);
    gw_text_printf(
        out, "</table>>, shape=box, style=\"rounded,filled\", color=\"%s\", fillcolor=\"%s\"];\n",
        k < c->info.n_leaves ? GW_GREEN : GW_MUTED,
        k < c->info.n_leaves ? GW_PALE_GREEN : GW_PAPER);
}

/* Each end is a node of the body or of the loop's graph. */
static void put_loop_edge(const loop_cluster *c, gw_node from, gw_node to, const char *more) {
    const bool from_body = from.graph == c->info.body, to_body = to.graph == c->info.body;
    const uint32_t tail = box_of_node(from_body ? &c->scene : c->outer, from),
                   head = box_of_node(to_body ? &c->scene : c->outer, to);
    if (tail == GW_NONE || head == GW_NONE) return;
    gw_text_printf(&c->view->edges,
                   "%s%u -> %s%u [color=\"" GW_MUTED "\", fontcolor=\"" GW_MUTED
                   "\", fontsize=9%s];\n",
                   from_body ? c->prefix : c->outer_prefix, tail,
                   to_body ? c->prefix : c->outer_prefix, head, more);
}

static void put_loop_edges(const loop_cluster *c) {
    const gw_scan_info *info = &c->info;
    const gw_scene *scene = &c->scene;
    for (size_t i = 0; i < scene->link_count; i++) {
        const gw_scene_link *link = &scene->links[i];
        if (link->to + 1 < scene->box_count && !gw_is_loop_link(scene, i))
            put_loop_edge(c, gw_survey_node(&scene->survey, gw_link_tail(scene, link)),
                          gw_survey_node(&scene->survey, link->place), "");
    }
    for (size_t k = 0; k <= info->n_leaves; k++)
        put_loop_edge(c, gw_operand_of(c->loop, k), k < info->n_leaves ? info->leaves[k] : c->loop,
                      k >= info->n_carries ? ""
                      : holds_equation(c)  ? ", label=\"start\""
                                           : ", label=\"first\"");
    for (size_t k = 0; k < info->n_carries && !holds_equation(c); k++)
        put_loop_edge(c, info->nexts[k], info->leaves[k],
                      ", label=\"next turn\", style=dotted, penwidth=1.6, constraint=false");
    put_loop_edge(c, info->until, c->loop, ", label=\"until\"");
    size_t place = 0;
    for (gw_node result; (result = gw_next_scan_result(c->loop, &place)).graph;)
        put_loop_edge(c, source_of_result(c, result), result,
                      holds_equation(c)                     ? ", label=\"= 0\""
                      : gw_op_of(result) == GW_OP_SCAN_LAST ? ", label=\"last\""
                                                            : ", label=\"each\"");
}

static uint32_t highest_box_number(const gw_scene *scene) {
    size_t highest = 0;
    for (size_t i = 0; i < scene->box_count; i++)
        highest = gw_larger(highest, scene->boxes[i].number);
    return (uint32_t)highest;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as loops are nested */
static void put_body_scene(loop_cluster *c) {
    gw_loop_view *view = c->view;
    gw_scene *scene = &c->scene;
    const uint32_t before = (uint32_t)gw_larger(view->numbered, highest_box_number(c->outer));
    for (size_t i = 0; i < scene->box_count; i++)
        if (scene->boxes[i].number) scene->boxes[i].number += before;
    view->numbered = (uint32_t)gw_larger(before, highest_box_number(scene));
    gw_text_printf(view->out,
                   "subgraph cluster_%s {\nstyle=\"rounded,filled\"; pencolor=\"" GW_BLUE
                   "\"; fillcolor=\"" GW_PALE_GREY "\"; labelloc=t; labeljust=r; fontsize=12; "
                   "fontcolor=\"" GW_BLUE "\"; label=<<b>",
                   c->prefix);
    if (holds_equation(c))
        gw_text_put(view->out, "equation</b>>;\n");
    else
        gw_text_printf(view->out, "%sloop of %s turn%s</b>>;\n", c->info.reverse ? "reversed " : "",
                       gw_counted(c->info.turns).text, gw_plural(c->info.turns));
    gw_text_printf(view->out, "%s%zu [label=<<b>", c->outer_prefix, c->box);
    gw_put_box_name(view->out, c->outer, &c->outer->boxes[c->box]);
    gw_text_put(view->out,
                "</b><br/>turns>, shape=box, style=rounded, fontsize=11, color=\"" GW_BLUE
                "\"];\n");
    for (size_t i = 0; i + 1 < scene->box_count; i++)
        if (gw_is_loop_box(scene, i))
            gw_put_loop_cluster(view, scene, c->prefix, i);
        else
            put_body_box(c, i);
    gw_text_put(view->out, "}\n");
    put_loop_edges(c);
}

void gw_put_loop_cluster(gw_loop_view *view, const gw_scene *scene, const char *prefix,
                         size_t box) {
    const gw_node loop = gw_survey_node(&scene->survey, scene->boxes[box].place);
    loop_cluster c = {view, scene, prefix, box, loop, .info = gw_scan_inspect(loop)};
    gw_format(c.prefix, sizeof c.prefix, "%s%zu_", prefix, box);
    const size_t count = c.info.body->tape.count;
    const gw_node root = append_body_root(&c);
    const gw_draw_options options = {.max_nodes = scene->survey.options.max_nodes,
                                     .digits = scene->survey.options.digits,
                                     .boxes = GW_BOXES_OPS};
    if (gw_is_live(root) && gw_scene_build(&c.scene, root, &options))
        put_body_scene(&c);
    else
        view->out->failed = true;
    gw_scene_free(&c.scene);
    gw_truncate(c.info.body, count);
    /* Between runs the leaves hold nothing that matters, so neither does a failure on them. */
    gw_error_clear(c.info.body);
}
/* NOLINTEND(misc-no-recursion) */
