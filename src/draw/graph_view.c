/* The links, clusters and legend of a graph view. */
#include "draw/graph_view.h"

#include <math.h>

#include "draw/box_words.h"
#include "draw/dot_page.h"
#include "draw/loop_view.h"
#include "picture/markup.h"
#include "picture/palette.h"

/* Labels on edges slow dot greatly, and in a thicket nobody can read them. */
static bool is_thicket(const gw_scene *scene) {
    return scene->link_count > 12 + 2 * scene->box_count;
}

static const char *backward_arrow(const gw_scene *scene) {
    return scene->survey.options.top_down ? "↑" : "←";
}

/* Where edges meet, a label lies near them all, so it says which is its own. */
static void put_link_rule(gw_text *out, const gw_scene *scene, const gw_scene_link *link,
                          const char *ink) {
    if (scene->boxes[link->to].links > 1) {
        gw_dot_row_begin(out, "", ink, 9);
        gw_text_put(out, "to ");
        gw_put_box_name(out, scene, &scene->boxes[link->from]);
        gw_text_put(out, GW_DOT_ROW_END);
    }
    gw_dot_row_begin(out, "", ink, 13);
    gw_text_printf(out, " %s ", backward_arrow(scene));
    gw_put_dot_text(out, link->rule);
    gw_text_put(out, " " GW_DOT_ROW_END);
}

static void put_link_label(gw_text *out, const gw_scene *scene, const gw_scene_link *link,
                           bool sent) {
    const size_t digits = scene->survey.options.digits;
    const bool single = link->edges == 1;
    if (!single && scene->survey.by_layer) return;
    const bool has_flow = single && link->kind == GW_LINK_FLOWING;
    const bool has_slope = single && link->edge.scalar && !gw_is_group(&scene->boxes[link->to]);
    const gw_digits role = gw_operand_role(scene, link);
    if (single && !*role.text && !has_flow && !has_slope && link->kind != GW_LINK_BLOCKING) return;

    char row[96];
    /* The unseen border keeps thick and slanting edges off the text. */
    gw_text_put(out, ", label=<<table border=\"4\" color=\"" GW_CLEAR_INK
                     "\" cellborder=\"0\" cellspacing=\"0\" cellpadding=\"0\">");
    gw_format(row, sizeof row, " %s%s ", single ? role.text : gw_counted(link->edges).text,
              single ? "" : " edges");
    if (*role.text || !single) gw_dot_row(out, "", GW_MUTED, 9, row);
    if (link->kind == GW_LINK_BLOCKING)
        gw_dot_row(out, "", sent ? GW_INK : GW_CLEAR_INK, 10, " <b>blocked</b> ");
    gw_format(row, sizeof row, " × %s ", gw_shown(link->edge.slope, digits).text);
    if (has_slope)
        gw_dot_row(out, "", !sent ? GW_CLEAR_INK : has_flow ? GW_INK : GW_MUTED, 10, row);
    const char *bars = link->by_norm ? "‖" : "";
    gw_format(row, sizeof row, " %s %s%s%s ", backward_arrow(scene), bars,
              gw_shown(link->edge.flow, digits).text, bars);
    const char *ink = sent ? GW_VERMILION : GW_CLEAR_INK;
    if (link->rule) put_link_rule(out, scene, link, ink);
    if (has_flow && !link->rule) gw_dot_row(out, "", ink, 10, row);
    gw_text_put(out, "</table>>");
}

static void put_link(gw_text *out, const gw_scene *scene, const gw_scene_link *link,
                     gw_moment moment) {
    const bool sent = moment.backward && link->to >= moment.sent;
    const char *colour = link->to < moment.computed ? GW_MUTED : GW_FAINT;
    double width = !moment.backward && link->to == gw_moment_focus(scene, moment) ? 2.2 : 1;
    if (sent && link->kind == GW_LINK_FLOWING) {
        const double flow = fabs(link->edge.flow);
        colour = isfinite(flow) ? GW_VERMILION : GW_PLUM;
        width = link->edges > 1   ? 1.6
                : !isfinite(flow) ? 3
                : flow > 0        ? 0.6 + 2.9 * sqrt(flow / scene->strongest_flow)
                                  : 0.5;
    }
    gw_text_printf(out, "n%u -> n%u [color=\"%s\", penwidth=%.2f", link->from, link->to, colour,
                   width);
    if (link->length > 1 && !scene->survey.by_layer)
        gw_text_printf(out, ", minlen=%u", link->length);
    if (sent && link->kind >= GW_LINK_BLOCKING) gw_text_put(out, ", style=dashed");
    if (!is_thicket(scene)) put_link_label(out, scene, link, sent);
    gw_text_put(out, "];\n");
}

/* Boxes are written in order, so a cluster may be entered many times; dot joins the parts. */
typedef struct {
    uint32_t path[GW_DEEPEST_CLUSTER + 1]; /* by depth */
    size_t depth;
} cluster_cursor;

static void enter_cluster(gw_text *out, const gw_survey *survey, cluster_cursor *cursor,
                          uint32_t scope) {
    cluster_cursor goal = {.depth = survey->scopes[scope].depth};
    for (uint32_t at = scope; at != 0; at = survey->scopes[at].parent)
        goal.path[survey->scopes[at].depth] = at;
    for (; cursor->path[cursor->depth] != goal.path[cursor->depth]; cursor->depth--)
        gw_text_put(out, "}\n");
    for (size_t depth = cursor->depth + 1; depth <= goal.depth; depth++) {
        gw_text_printf(out,
                       "subgraph cluster_%u {\nstyle=\"rounded,filled\"; pencolor=\"" GW_FAINT
                       "\"; fillcolor=\"%s\"; "
                       "labelloc=t; labeljust=r; fontsize=12; fontcolor=\"" GW_MUTED
                       "\"; label=<<b>",
                       goal.path[depth], depth % 2 ? GW_PALE_SAND : GW_PAPER);
        gw_put_dot_text(out, gw_survey_scope_name(survey, goal.path[depth]));
        gw_text_put(out, "</b>>;\n");
    }
    *cursor = goal;
}

static void begin_legend_row(gw_text *out, const char *symbol, const char *colour) {
    gw_dot_row_begin(out, "align=\"right\"", colour, 10);
    gw_text_printf(out, "%s  " GW_DOT_CELL_END, symbol);
    gw_dot_cell_begin(out, "align=\"left\"", GW_MUTED, 10);
}

static void put_legend_row(gw_text *out, const char *symbol, const char *colour,
                           const char *meaning) {
    begin_legend_row(out, symbol, colour);
    gw_text_printf(out, "%s" GW_DOT_ROW_END, meaning);
}

static void put_gradient_legend(gw_text *out, const gw_scene *scene) {
    const gw_survey *survey = &scene->survey;
    bool scalars = false, tensors = false, rules = false, blocks = false;
    for (size_t i = 0; i < scene->link_count; i++) {
        const gw_scene_link *link = &scene->links[i];
        const bool numbered =
            link->kind == GW_LINK_FLOWING && link->edges == 1 && !is_thicket(scene) && !link->rule;
        rules |= link->rule && !is_thicket(scene);
        scalars |= numbered && !link->by_norm;
        tensors |= numbered && link->by_norm;
        blocks |= link->kind >= GW_LINK_BLOCKING;
    }
    begin_legend_row(out, "grad", GW_VERMILION);
    gw_text_put(out, "the derivative of ");
    const uint32_t output = survey->output <= survey->walk.order[survey->walk.count - 1]
                                ? survey->walk.place_of[survey->output]
                                : GW_NONE;
    const char *name = gw_name_of(gw_node_at(survey->graph, survey->output));
    if (gw_has_text(name))
        gw_put_dot_text(out, name);
    else if (output != GW_NONE && scene->boxes[scene->box_of[output]].number)
        gw_put_node_name(out, scene, output);
    else
        gw_text_put(out, "the output");
    gw_text_put(out,
                " with respect to this node: the sum of all that flows back to it" GW_DOT_ROW_END);
    if (scalars) put_legend_row(out, "×", GW_INK, "the local derivative along this edge");
    if (scalars)
        put_legend_row(out, backward_arrow(scene), GW_VERMILION,
                       "what flows back: the next node’s grad × the local derivative");
    if (rules)
        put_legend_row(out, gw_scene_delta(scene), GW_VERMILION,
                       "the next node’s grad, in the rule for what flows back from it");
    if (tensors)
        put_legend_row(out, "‖ ‖", GW_VERMILION, "the norm of the gradient that flows back");
    if (blocks) put_legend_row(out, "- - -", GW_INK, "no gradient gets through");
}

/* Never hidden, unlike the legend: the reader must know that this is not the whole graph. */
static void put_omissions(gw_text *out, const gw_scene *scene) {
    size_t scopes = 0, in_scopes = 0, left_out = 0;
    for (size_t i = 0; i < scene->box_count; i++) {
        const gw_box *box = &scene->boxes[i];
        if (box->kind == GW_BOX_LEFT_OUT) left_out += box->summary->nodes;
        if (box->kind != GW_BOX_SCOPE || scene->survey.scopes[box->scope].kept_closed) continue;
        scopes++;
        in_scopes += box->summary->nodes;
    }
    if (is_thicket(scene)) put_legend_row(out, "note", GW_INK, "the edges are too many to label");
    if (scopes + left_out == 0) return;
    begin_legend_row(out, "note", GW_INK);
    gw_text_printf(out, "of %s nodes, ", gw_counted(scene->survey.walk.count).text);
    if (scopes)
        gw_text_printf(out, "%s are in %s collapsed scope%s%s", gw_counted(in_scopes).text,
                       gw_counted(scopes).text, gw_plural(scopes), left_out ? " and " : "");
    if (left_out) gw_text_printf(out, "%s are left out", gw_counted(left_out).text);
    if (scene->thinned)
        gw_text_put(out, " (too many edges; set max_nodes to see more)");
    else
        gw_text_printf(out, " (max_nodes is %zu)", scene->survey.options.max_nodes);
    gw_text_put(out, GW_DOT_ROW_END);
}

static void put_graph_footer(gw_text *out, const gw_scene *scene) {
    gw_text rows = {.allocator = out->allocator};
    if (scene->survey.reach && !scene->survey.options.hide_legend)
        put_gradient_legend(&rows, scene);
    put_omissions(&rows, scene);
    if (rows.length)
        gw_text_printf(out,
                       "labelloc=b; labeljust=l; label=<" GW_DOT_TABLE
                       "<tr><td height=\"10\"></td><td></td></tr>%s</table>>;\n",
                       rows.bytes);
    out->failed |= rows.failed;
    gw_text_free(&rows);
}

void gw_put_graph_view(gw_text *out, const gw_scene *scene, gw_moment moment) {
    const gw_draw_options *options = &scene->survey.options;
    gw_dot_begin(out, options->top_down ? "rankdir=TB, nodesep=0.3, ranksep=0.25"
                                        : "rankdir=LR, nodesep=0.3, ranksep=0.3");
    if (scene->survey.by_statement && scene->survey.reach) gw_text_put(out, "ranksep=0.1;\n");
    if (is_thicket(scene)) gw_text_put(out, "ranksep=1.4;\n");
    if (gw_is_tangled(scene))
        gw_text_put(out, "graph [splines=line, outputorder=edgesfirst, nslimit=2, mclimit=0.2];\n");
    gw_text_put(out, "node [margin=\"0.08,0.05\", width=0, height=0];\n");
    const bool headed = gw_has_text(options->title) || moment.stepping;
    if (headed) {
        /* A graph has one label, which the legend takes, so this is an unseen cluster's. */
        gw_text_put(
            out, "subgraph cluster_page {\npencolor=transparent; labelloc=t; label=<" GW_DOT_TABLE);
        gw_dot_title_row(out, options->title);
        if (moment.stepping) gw_put_step_caption(out, scene, moment);
        gw_text_put(out, "</table>>;\n");
    }
    cluster_cursor cursor = {0};
    gw_loop_view loops = {out, .edges.allocator = out->allocator};
    for (size_t i = 0; i < scene->box_count; i++) {
        enter_cluster(out, &scene->survey, &cursor, scene->boxes[i].cluster);
        if (gw_is_loop_box(scene, i))
            gw_put_loop_cluster(&loops, scene, "n", i);
        else
            gw_put_box(out, scene, i, moment);
    }
    enter_cluster(out, &scene->survey, &cursor, 0);
    if (headed) gw_text_put(out, "}\n");
    for (size_t i = 0; i < scene->link_count; i++)
        if (!gw_is_loop_link(scene, i)) put_link(out, scene, &scene->links[i], moment);
    if (loops.edges.length) gw_text_put(out, loops.edges.bytes);
    out->failed |= loops.edges.failed;
    gw_text_free(&loops.edges);
    put_graph_footer(out, scene);
    gw_text_put(out, "}\n");
}
