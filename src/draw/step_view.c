/* The order of the step view's frames, and what each says. */
#include <math.h>
#include <string.h>

#include "draw/box_words.h"
#include "draw/dot_page.h"
#include "draw/graph_view.h"
#include "picture/markup.h"
#include "picture/palette.h"

enum { CAPTION_POINTS = 13, CAPTION_LINKS = 2 };

bool gw_next_moment(const gw_scene *scene, gw_moment *moment) {
    if (!moment->backward) {
        for (size_t i = moment->computed; i < scene->box_count; i++)
            if (scene->boxes[i].fed) {
                moment->computed = i + 1;
                return true;
            }
        moment->computed = moment->sent = scene->box_count;
        return moment->backward = scene->survey.reach != NULL;
    }
    while (moment->sent-- > 0)
        if (scene->boxes[moment->sent].fed) return true;
    return false;
}

static void put_forward_caption(gw_text *out, const gw_scene *scene, const gw_box *box) {
    const gw_node node = gw_survey_node(&scene->survey, box->place);
    gw_text_put(out, "Forward: ");
    gw_put_box_name(out, scene, box);
    if (gw_is_group(box)) return;
    gw_text_put(out, " = ");
    gw_put_op_formula(out, scene, box->place, 1);
    if (gw_size(node) == 1)
        gw_text_printf(out, " = %s",
                       gw_shown(gw_value_at(node, 0), scene->survey.options.digits).text);
}

/* The chain rule for one edge, with its numbers. */
static void put_link_caption(gw_text *out, const gw_scene *scene, const gw_scene_link *link) {
    const size_t digits = scene->survey.options.digits;
    const gw_box *box = &scene->boxes[link->to];
    const size_t head = gw_is_group(box) ? link->place : box->place;
    gw_text_put(out, "\nto ");
    gw_put_box_name(out, scene, &scene->boxes[link->from]);
    if (link->kind != GW_LINK_FLOWING)
        gw_text_put(out, ": nothing");
    else if (link->edges > 1)
        gw_text_printf(out, ": along %s edges", gw_counted(link->edges).text);
    else if (link->rule) {
        const gw_paragraph rule = gw_wrap(link->rule, GW_TEXT_EMS, 1);
        gw_text_put(out, ": ");
        gw_put_dot_paragraph(out, &rule);
    } else if (link->edge.scalar)
        gw_text_printf(out, ": %s × %s = %s",
                       gw_shown(gw_grad_at(gw_survey_node(&scene->survey, head), 0), digits).text,
                       gw_shown(link->edge.slope, digits).text,
                       gw_shown(link->edge.flow, digits).text);
    else
        gw_text_printf(out, ": a gradient of %s%s", link->by_norm ? "norm " : "",
                       gw_shown(link->edge.flow, digits).text);
}

static void put_backward_caption(gw_text *out, const gw_scene *scene, size_t index) {
    const size_t links = scene->boxes[index].links;
    gw_text_put(out, "Backward: ");
    gw_put_box_name(out, scene, &scene->boxes[index]);
    gw_text_put(out, " sends its grad back");
    if (links > CAPTION_LINKS) gw_text_printf(out, "\nto its %s operands", gw_counted(links).text);
    for (size_t i = 0; i < scene->link_count && links <= CAPTION_LINKS; i++)
        if (scene->links[i].to == index) put_link_caption(out, scene, &scene->links[i]);
}

/* Lines of markup, parted by line breaks. */
static void put_caption_lines(gw_text *out, const gw_scene *scene, gw_moment moment) {
    const gw_survey *survey = &scene->survey;
    const size_t focus = gw_moment_focus(scene, moment);
    if (focus < scene->box_count && moment.backward)
        put_backward_caption(out, scene, focus);
    else if (focus < scene->box_count)
        put_forward_caption(out, scene, &scene->boxes[focus]);
    else if (!moment.backward)
        gw_text_put(out, "Forward: the leaves have their values");
    else if (survey->output == survey->walk.order[survey->walk.count - 1])
        gw_text_put(out, "Backward: the output’s own grad is 1");
    else
        gw_text_put(out, "Backward: the gradient arrives from the output");
}

/* The cell has room for the widest caption of all, so that no caption moves the picture. */
static double widest_caption(const gw_scene *scene, gw_text *scratch) {
    double widest = 0;
    gw_moment moment = {.stepping = true};
    do {
        scratch->length = 0;
        put_caption_lines(scratch, scene, moment);
        if (!scratch->failed) widest = fmax(widest, gw_text_width(scratch->bytes));
    } while (gw_next_moment(scene, &moment));
    return widest;
}

void gw_put_step_caption(gw_text *out, const gw_scene *scene, gw_moment moment) {
    gw_text lines = {.allocator = out->allocator};
    const double width = 1.1 * CAPTION_POINTS * widest_caption(scene, &lines);
    lines.length = 0;
    put_caption_lines(&lines, scene, moment);
    out->failed |= lines.failed;
    const char *line = lines.failed ? "" : lines.bytes;
    for (size_t i = 0; i < (scene->survey.reach ? 1U + CAPTION_LINKS : 1U); i++) {
        const size_t length = strcspn(line, "\n");
        char cell[64];
        gw_format(cell, sizeof cell, "align=\"left\" width=\"%.0f\" height=\"24\"", width + 8);
        gw_dot_row_begin(out, cell, i ? GW_VERMILION : GW_INK, CAPTION_POINTS);
        gw_text_printf(out, "%.*s " GW_DOT_ROW_END, (int)length, line);
        line += length + (line[length] == '\n');
    }
    gw_text_free(&lines);
}
