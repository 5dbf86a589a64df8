/* The boxes of a graph view. A label is a table of two columns: a word, and what it names. */
#include <math.h>

#include "base/memory.h"
#include "draw/box_words.h"
#include "draw/dot_page.h"
#include "draw/graph_view.h"
#include "picture/axis.h"
#include "picture/markup.h"
#include "picture/palette.h"

enum { PREVIEW_SIDE = 4, SUMMARY_OPS = 3, FORMULA_LINES = 6 };

typedef double element_reader(gw_node node, size_t i);

typedef struct {
    gw_text *out;
    const gw_scene *scene;
    const gw_box *box;
    bool has_value, has_grad, has_sent; /* at this moment */
} box_writer;

static void begin_wide_row(gw_text *out, const char *colour, int points) {
    gw_dot_row_begin(out, "colspan=\"2\"", colour, points);
}

static void begin_worded_row(gw_text *out, const char *word, const char *colour) {
    gw_dot_row_begin(out, "align=\"left\"", colour, 9);
    gw_text_printf(out, "%s " GW_DOT_CELL_END, word);
}

static void put_box_fact(gw_text *out, const char *word, const char *colour, const char *fact) {
    begin_worded_row(out, word, colour);
    gw_dot_cell_begin(out, "align=\"right\"", colour, 11);
    gw_text_printf(out, "%s" GW_DOT_ROW_END, fact);
}

/* How many of an axis's entries a preview shows, before the dots for the rest. */
static size_t previewed(size_t length, size_t when_long) {
    return length <= PREVIEW_SIDE ? length : when_long;
}

static void put_preview_range(gw_text *out, gw_node node, element_reader *read, size_t digits) {
    gw_bounds range = {0};
    size_t unsound = 0;
    for (size_t i = 0, size = gw_size(node); i < size; i++) {
        const double number = read(node, i);
        gw_bounds_add(&range, number);
        if (!isfinite(number)) unsound++;
    }
    if (range.found)
        gw_text_printf(out, "from %s to %s", gw_shown(range.low, digits).text,
                       gw_shown(range.high, digits).text);
    if (unsound)
        gw_text_printf(out, "%s%s not finite", range.found ? ", " : "", gw_counted(unsound).text);
}

/* The top left corner of the tensor, seen as rows of its last axis. */
static void put_preview(gw_text *out, gw_node node, element_reader *read, size_t digits,
                        const char *colour) {
    const gw_shape shape = gw_shape_of(node);
    const size_t width = shape.dims[shape.rank - 1], height = gw_size(node) / width;
    const size_t columns = previewed(width, 3), rows = previewed(height, 2);
    char number_cell[48]; /* of one width, so that gradients stand under their values */
    gw_format(number_cell, sizeof number_cell, "align=\"right\" width=\"%zu\"",
              24 + 13 * gw_smaller(digits, 17) / 2);
    gw_text_put(out, "<td align=\"right\" cellpadding=\"2\"><table border=\"0\" cellspacing=\"0\" "
                     "cellpadding=\"0\">");
    for (size_t row = 0; row < rows; row++) {
        gw_text_put(out, "<tr>");
        for (size_t column = 0; column < columns + (columns < width); column++) {
            gw_dot_cell_begin(out, column < columns ? number_cell : "", colour, 10);
            gw_text_printf(
                out, "  %s" GW_DOT_CELL_END,
                column < columns ? gw_shown(read(node, row * width + column), digits).text : "…");
        }
        gw_text_put(out, "</tr>");
    }
    if (rows < height || columns < width) {
        char cell[48];
        gw_format(cell, sizeof cell, "align=\"right\" colspan=\"%zu\"",
                  columns + (columns < width));
        gw_dot_row_begin(out, cell, colour, 9);
        if (rows < height) gw_text_put(out, "⋮  ");
        put_preview_range(out, node, read, digits);
        gw_text_put(out, GW_DOT_ROW_END);
    }
    gw_text_put(out, "</table></td>");
}

static void put_box_numbers(const box_writer *writer, bool grads) {
    const gw_survey *survey = &writer->scene->survey;
    const size_t place = writer->box->place;
    const gw_node node = gw_survey_node(survey, place);
    if ((grads && !gw_survey_has_grad(survey, place)) || (survey->by_layer && gw_size(node) > 1))
        return;
    element_reader *read = grads ? gw_grad_at : gw_value_at;
    const char *word = grads ? "grad" : "value";
    const char *colour = !(grads ? writer->has_grad : writer->has_value) ? GW_CLEAR_INK
                         : grads                                         ? GW_VERMILION
                                                                         : GW_INK;
    if (gw_size(node) <= 1) {
        put_box_fact(writer->out, word, colour,
                     gw_size(node) ? gw_shown(read(node, 0), survey->options.digits).text
                                   : "empty");
        return;
    }
    begin_worded_row(writer->out, word, colour);
    put_preview(writer->out, node, read, survey->options.digits, colour);
    gw_text_put(writer->out, "</tr>");
}

static void put_box_shape(const box_writer *writer) {
    const gw_shape shape = gw_shape_of(gw_survey_node(&writer->scene->survey, writer->box->place));
    if (shape.rank == 0) return;
    char text[GW_MAX_RANK * 24];
    size_t length = 0;
    for (size_t i = 0; i < shape.rank; i++)
        length += gw_format(text + length, sizeof text - length, "%s%zu%s", i ? "," : "(",
                            shape.dims[i], i + 1 == shape.rank ? ")" : "");
    put_box_fact(writer->out, "shape", GW_MUTED, text);
}

static void put_box_title(const box_writer *writer) {
    const gw_survey *survey = &writer->scene->survey;
    const gw_box *box = writer->box;
    const char *name = box->kind == GW_BOX_LEFT_OUT ? NULL
                       : box->kind == GW_BOX_SCOPE  ? gw_survey_scope_name(survey, box->scope)
                                                   : gw_name_of(gw_survey_node(survey, box->place));
    begin_wide_row(writer->out, box->number ? GW_MUTED : GW_INK, 13);
    gw_text_put(writer->out, "<b>");
    if (gw_has_text(name))
        gw_put_dot_text(writer->out, name);
    else
        gw_put_box_name(writer->out, writer->scene, box);
    gw_text_put(writer->out, "</b>" GW_DOT_ROW_END);
}

/* The named scalars that only this statement uses, as a table of values and gradients. */
static void put_statement_leaves(const box_writer *writer) {
    gw_text *out = writer->out;
    const gw_scene *scene = writer->scene;
    const gw_survey *survey = &scene->survey;
    size_t rows = 0;
    for (size_t place = writer->box->first_place; place < writer->box->place; place++) {
        const gw_node leaf = gw_survey_node(survey, place);
        if (survey->places[place].unit != writer->box->place || !gw_has_text(gw_name_of(leaf)))
            continue;
        if (rows++ == 0)
            gw_text_put(out, "<tr><td colspan=\"2\"><table border=\"0\" cellspacing=\"0\" "
                             "cellpadding=\"1\" bgcolor=\"" GW_PALE_BLUE "\">");
        const bool variable = gw_inspect(leaf).kind == GW_NODE_VARIABLE;
        gw_dot_row_begin(out, "align=\"left\"", variable ? GW_BLUE : GW_GREEN, 11);
        gw_put_node_name(out, scene, place);
        gw_text_printf(out, " = %s" GW_DOT_CELL_END,
                       gw_shown(gw_value(leaf), survey->options.digits).text);
        if (gw_survey_has_grad(survey, place)) {
            gw_dot_cell_begin(out, "align=\"right\"",
                              writer->has_sent ? GW_VERMILION : GW_CLEAR_INK, 11);
            gw_text_printf(out, "  %s" GW_DOT_CELL_END,
                           gw_shown(gw_grad(leaf), survey->options.digits).text);
        }
        gw_text_put(out, "</tr>");
    }
    if (rows) gw_text_put(out, "</table></td></tr>");
}

static void put_node_rows(const box_writer *writer) {
    static const char *const leaves[] = {
        [GW_BOX_VARIABLE] = "variable", [GW_BOX_INPUT] = "input", [GW_BOX_CONSTANT] = "constant"};
    const gw_box *box = writer->box;
    const gw_node node = gw_survey_node(&writer->scene->survey, box->place);
    if (box->kind == GW_BOX_OP) {
        begin_wide_row(writer->out, GW_INK, 11);
        gw_text_put(writer->out, "= ");
        gw_put_op_formula(writer->out, writer->scene, box->place, FORMULA_LINES);
    } else {
        begin_wide_row(writer->out, GW_MUTED, 10);
        gw_text_printf(writer->out, "<i>%s</i>", leaves[box->kind]);
    }
    gw_text_put(writer->out, GW_DOT_ROW_END);
    put_box_shape(writer);
    /* The title of a plain constant is its value. */
    if (box->kind != GW_BOX_CONSTANT || gw_has_text(gw_name_of(node)) || gw_size(node) != 1)
        put_box_numbers(writer, false);
    put_box_numbers(writer, true);
    put_statement_leaves(writer);
}

static void put_group_contents(const box_writer *writer) {
    gw_text *out = writer->out;
    const gw_box_summary *summary = writer->box->summary;
    if (writer->box->kind == GW_BOX_SCOPE) {
        begin_wide_row(out, GW_MUTED, 10);
        gw_text_printf(out, "<i>scope of %s node%s</i>" GW_DOT_ROW_END,
                       gw_counted(summary->nodes).text, gw_plural(summary->nodes));
    }
    begin_wide_row(out, GW_MUTED, 10);
    size_t others = summary->nodes;
    for (size_t i = 0; i < SUMMARY_OPS && summary->ops[i].op; i++) {
        gw_text_printf(out, "%s%s ",
                       i == 0  ? ""
                       : i % 2 ? ", "
                               : "<br/>",
                       gw_counted(summary->ops[i].count).text);
        gw_put_dot_text(out, summary->ops[i].op);
        others -= summary->ops[i].count;
    }
    if (others) gw_text_printf(out, ", %s other", gw_counted(others).text);
    gw_text_put(out, GW_DOT_ROW_END);
}

static void put_group_rows(const box_writer *writer) {
    gw_text *out = writer->out;
    const gw_box_summary *summary = writer->box->summary;
    const bool is_layer = writer->scene->survey.by_layer && writer->box->kind == GW_BOX_SCOPE;
    if (!is_layer) put_group_contents(writer);
    if (summary->parameters)
        put_box_fact(out, "parameters", GW_INK, gw_counted(summary->parameters).text);
    if (summary->has_grad)
        put_box_fact(out, "‖their grad‖", writer->has_sent ? GW_VERMILION : GW_CLEAR_INK,
                     gw_shown(summary->parameter_grad, writer->scene->survey.options.digits).text);
    if (writer->box->many_results) return;
    if (!is_layer) gw_dot_row(out, "colspan=\"2\"", GW_MUTED, 10, "<i>result</i>");
    put_box_shape(writer);
    put_box_numbers(writer, false);
    put_box_numbers(writer, true);
}

/* Returns whether the banner shows at this moment. */
static bool put_fault_banner(const box_writer *writer, gw_fault_mark fault, bool grads) {
    if (fault.place == GW_NONE ||
        &writer->scene->boxes[writer->scene->box_of[fault.place]] != writer->box)
        return false;
    const bool shown = grads ? writer->has_grad : writer->has_value;
    gw_dot_row_begin(writer->out,
                     shown ? "colspan=\"2\" cellpadding=\"3\" bgcolor=\"" GW_PLUM "\""
                           : "colspan=\"2\" cellpadding=\"3\"",
                     shown ? GW_PAPER : GW_CLEAR_INK, 11);
    gw_text_printf(writer->out, "<b>first %s%s%s</b>" GW_DOT_ROW_END,
                   fault.infinite ? (grads ? "infinite" : "infinity") : "NaN",
                   grads ? " gradient" : "",
                   gw_is_group(writer->box) || fault.place != writer->box->place ? " inside" : "");
    return shown;
}

typedef struct {
    const char *outline, *edge, *fill;
} box_look;

static const box_look box_looks[] = {
    [GW_BOX_VARIABLE] = {"shape=box, style=filled, penwidth=2.2", GW_BLUE, GW_PALE_BLUE},
    [GW_BOX_INPUT] = {"shape=note, style=filled", GW_GREEN, GW_PALE_GREEN},
    [GW_BOX_CONSTANT] = {"shape=box, style=filled", GW_PALE_GREY, GW_PALE_GREY},
    [GW_BOX_OP] = {"shape=box, style=\"rounded,filled\"", GW_MUTED, GW_PAPER},
    [GW_BOX_SCOPE] = {"shape=box3d, style=filled, margin=0.12", GW_MUTED, GW_PALE_SAND},
    [GW_BOX_LEFT_OUT] = {"shape=box, style=\"dotted,filled\"", GW_INK, GW_PALE_GREY},
};

void gw_put_box(gw_text *out, const gw_scene *scene, size_t index, gw_moment moment) {
    const gw_box *box = &scene->boxes[index];
    const box_writer writer = {out,
                               scene,
                               box,
                               .has_value = !box->fed || index < moment.computed,
                               .has_grad = moment.backward && box->first_user >= moment.sent,
                               .has_sent = moment.backward &&
                                           (box->fed ? index : box->first_user) >= moment.sent};
    gw_text_printf(out, "n%zu [label=<" GW_DOT_TABLE, index);
    bool faulty = put_fault_banner(&writer, scene->survey.value_fault, false);
    faulty |= put_fault_banner(&writer, scene->survey.grad_fault, true);
    put_box_title(&writer);
    (gw_is_group(box) ? put_group_rows : put_node_rows)(&writer);

    const bool is_layer = scene->survey.by_layer && box->kind == GW_BOX_SCOPE;
    const box_look *look = &box_looks[is_layer ? GW_BOX_VARIABLE : box->kind];
    const bool focus = index == gw_moment_focus(scene, moment);
    gw_text_printf(out, "</table>>, %s, color=\"%s\", fillcolor=\"%s\"", look->outline,
                   faulty             ? GW_PLUM
                   : writer.has_value ? look->edge
                                      : GW_FAINT,
                   focus    ? GW_YELLOW
                   : faulty ? GW_PALE_PLUM
                            : look->fill);
    const gw_node_info info = gw_inspect(gw_survey_node(&scene->survey, box->place));
    if (box->kind == GW_BOX_OP)
        gw_text_printf(out, ", class=\"%s\"", info.kind == GW_NODE_CUSTOM ? "custom" : info.op);
    gw_text_put(out, "];\n");
}
