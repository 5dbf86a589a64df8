/* The textbook picture of a network. dot is made to place the circles on a grid: each column is
 * a chain of unseen edges that hangs from its heading, low enough to be centred. */
#include <gradweave/draw.h>

#include <math.h>

#include "base/failure.h"
#include "base/memory.h"
#include "draw/dot_page.h"
#include "picture/markup.h"
#include "picture/palette.h"
#include "picture/render.h"

enum {
    NETWORK_DEFAULT_UNITS = 10,
    NETWORK_DEFAULT_DIGITS = 3,
    NETWORK_MOST_LAYERS = 200,
    NETWORK_MOST_EDGES = 25000,
    NETWORK_LABELLED_EDGES = 16, /* between two columns; more leave no room for numbers */
    NETWORK_HEADING_WIDTH = 110,
    NETWORK_STEP = 4, /* dot's nodesep: a column's gaps are whole numbers of it */
};

/* Lengths are in points. */
typedef struct {
    const gw_network_view *network;
    gw_network_view_options options;
    gw_text out;
    gw_sample_view sample; /* zeroed when there is none */
    char target[sizeof(gw_digits) + 8];
    size_t tallest;        /* slots in a column */
    double diameter;       /* of a circle */
    double pitch;          /* from centre to centre in a column */
    double gap;            /* between the bounds of two columns */
    double name_widths[2]; /* of the inputs and the outputs */
    double heaviest;       /* the largest finite weight drawn */
    bool numbered, has_weights, has_biases, has_faults;
} network_page;

/* Column 0 holds the inputs, and column c the units of layer c − 1. */
static size_t column_width(const gw_network_view *network, size_t column) {
    return column == 0 ? network->inputs : network->layers[column - 1].width;
}

/* A slot holds a circle, or the dots that stand for the units left out. */
static size_t column_slots(const network_page *page, size_t column) {
    const size_t width = column_width(page->network, column);
    return width > page->options.max_units ? page->options.max_units + 1 : width;
}

/* SIZE_MAX for the dots. */
static size_t unit_in_slot(const network_page *page, size_t column, size_t slot) {
    const size_t width = column_width(page->network, column), most = page->options.max_units;
    if (width <= most || slot < (most + 1) / 2) return slot;
    return slot == (most + 1) / 2 ? SIZE_MAX : width - (most + 1 - slot);
}

/* A unit's place among the sample's outputs and deltas. */
static size_t sample_place(const network_page *page, size_t column, size_t unit) {
    while (--column > 0) unit += column_width(page->network, column);
    return unit;
}

static double sample_output(const network_page *page, size_t column, size_t unit) {
    return column ? page->sample.outputs[sample_place(page, column, unit)]
                  : page->sample.inputs[unit];
}

typedef struct {
    size_t count;
    struct {
        const char *colour;
        int points;
        char text[sizeof(gw_digits) + 8];
    } lines[3];
} circle_text;

static void add_circle_line(const network_page *page, circle_text *circle, const char *word,
                            double number, const char *colour, int points) {
    circle->lines[circle->count].colour = colour;
    circle->lines[circle->count].points = points;
    gw_format(circle->lines[circle->count++].text, sizeof circle->lines[0].text, "%s%s", word,
              gw_shown(number, page->options.digits).text);
}

static circle_text circle_text_of(const network_page *page, size_t column, size_t unit) {
    const double *biases = column == 0 ? NULL : page->network->layers[column - 1].biases;
    const bool sampled = page->sample.inputs != NULL;
    circle_text circle = {0};
    if (biases)
        add_circle_line(page, &circle, sampled ? "b " : "", biases[unit],
                        sampled ? GW_MUTED : GW_INK, 9);
    if (sampled) add_circle_line(page, &circle, "", sample_output(page, column, unit), GW_INK, 14);
    if (page->sample.deltas && column > 0)
        add_circle_line(page, &circle, "δ ", page->sample.deltas[sample_place(page, column, unit)],
                        GW_PLUM, 10);
    return circle;
}

typedef struct {
    size_t column, from, to; /* the column of its head, and the slots at its ends */
    const double *weight;    /* or NULL */
} network_edge;

static void visit_network_edges(network_page *page, size_t column,
                                void (*visit)(network_page *, network_edge)) {
    const gw_layer_view *layer = &page->network->layers[column - 1];
    for (size_t from = 0; from < column_slots(page, column - 1); from++)
        for (size_t to = 0; to < column_slots(page, column); to++) {
            const size_t i = unit_in_slot(page, column - 1, from);
            const size_t j = unit_in_slot(page, column, to);
            if (i == SIZE_MAX || j == SIZE_MAX) continue;
            const double *weight = layer->weights ? &layer->weights[i * layer->width + j] : NULL;
            visit(page, (network_edge){column, from, to, weight});
        }
}

static void weigh_network_edge(network_page *page, network_edge edge) {
    if (!edge.weight) return;
    page->has_weights = true;
    if (isfinite(*edge.weight))
        page->heaviest = fmax(page->heaviest, fabs(*edge.weight));
    else
        page->has_faults = true;
}

static void fit_circles(network_page *page, size_t column) {
    page->has_biases |= column > 0 && page->network->layers[column - 1].biases;
    for (size_t slot = 0; slot < column_slots(page, column); slot++) {
        const size_t unit = unit_in_slot(page, column, slot);
        if (unit == SIZE_MAX) continue;
        const circle_text circle = circle_text_of(page, column, unit);
        for (size_t i = 0; i < circle.count; i++) {
            const double width = circle.lines[i].points * gw_text_width(circle.lines[i].text);
            page->diameter = fmax(page->diameter,
                                  2 * ceil(hypot(width / 2, 9 * (double)(circle.count - 1)) + 5));
        }
    }
}

/* An output's name ends in its target. It lasts until the next call. */
static gw_paragraph unit_name(network_page *page, size_t column, size_t unit) {
    const gw_network_view *network = page->network;
    const char *const *names = column == 0                   ? network->input_labels
                               : column == network->n_layers ? network->output_labels
                                                             : NULL;
    gw_paragraph name =
        gw_wrap(names && unit != SIZE_MAX ? names[unit] : NULL, GW_TEXT_EMS / 2.0, 3);
    if (page->sample.targets && column == network->n_layers && unit != SIZE_MAX) {
        const size_t length =
            gw_format(page->target, sizeof page->target, "t = %s",
                      gw_shown(page->sample.targets[unit], page->options.digits).text);
        name.lines[name.count++] = (gw_text_line){page->target, length};
        name.cut = false;
    }
    return name;
}

static double widest_unit_name(network_page *page, size_t column) {
    double widest = 0;
    for (size_t slot = 0; slot < column_slots(page, column); slot++) {
        const gw_paragraph name = unit_name(page, column, unit_in_slot(page, column, slot));
        if (name.count) widest = fmax(widest, ceil(11 * gw_paragraph_width(&name)) + 2);
    }
    return widest;
}

/* From a column's centre to its bound. */
static double column_reach(const network_page *page, size_t column) {
    const bool outer = column == 0 || column == page->network->n_layers;
    const double names = outer ? page->name_widths[column > 0] : 0;
    return fmax(NETWORK_HEADING_WIDTH / 2.0, page->diameter / 2 + 6 + names);
}

static void measure_network(network_page *page) {
    const size_t last = page->network->n_layers;
    size_t fan = 0;
    page->tallest = column_slots(page, 0);
    page->diameter = 42;
    page->numbered = true;
    for (size_t column = 1; column <= last; column++) {
        const size_t before = column_slots(page, column - 1), slots = column_slots(page, column);
        page->tallest = gw_larger(page->tallest, slots);
        page->numbered &= before * slots <= NETWORK_LABELLED_EDGES;
        fan = gw_larger(fan, gw_smaller(before, slots));
        visit_network_edges(page, column, weigh_network_edge);
    }
    for (size_t column = 0; column <= last; column++) fit_circles(page, column);
    page->numbered &= page->has_weights;
    page->name_widths[0] = widest_unit_name(page, 0);
    page->name_widths[1] = widest_unit_name(page, last);
    if (page->numbered) {
        const double spare =
            fmax(16, (page->sample.deltas ? 40 : 26) * (double)(fan + 1) - page->diameter);
        page->pitch = page->diameter + NETWORK_STEP * ceil(spare / NETWORK_STEP);
        page->gap = fmax((double)(fan + 1) * (62 + 6 * (double)page->options.digits),
                         0.7 * page->pitch * (double)page->tallest) -
                    80;
    } else {
        page->pitch = page->diameter + 2 * NETWORK_STEP;
        page->gap = fmax(70, 0.2 * page->pitch * (double)page->tallest);
    }
}

static void put_column_heading(network_page *page, size_t column) {
    gw_text *out = &page->out;
    const size_t width = column_width(page->network, column);
    const char *role = column == 0                         ? "input"
                       : column == page->network->n_layers ? "output"
                                                           : "unit";
    const char *activation = column == 0 ? NULL : page->network->layers[column - 1].activation;
    const gw_paragraph name = gw_wrap(gw_has_text(activation) ? activation : " ", 9, 1);

    gw_text_printf(out,
                   "h%zu [shape=none, style=solid, fixedsize=false, width=%.4f, "
                   "height=0.5, label=<" GW_DOT_TABLE "<tr><td><b>%s %s%s</b></td></tr><tr>",
                   column, NETWORK_HEADING_WIDTH / 72.0, gw_counted(width).text, role,
                   gw_plural(width));
    gw_dot_cell_begin(out, "", GW_MUTED, 11);
    gw_put_dot_paragraph(out, &name);
    gw_text_put(out, "</font></td></tr></table>>];\n");
}

/* A name is part of its circle's label, and an empty cell opposite keeps that label centred. */
static void put_name_cell(network_page *page, size_t column, const gw_paragraph *name) {
    const char *side = column == 0 ? "right" : "left";
    gw_text_printf(&page->out, "<td width=\"%.0f\" align=\"%s\" balign=\"%s\">",
                   page->name_widths[column > 0], side, side);
    if (name) gw_put_dot_paragraph(&page->out, name);
    gw_text_put(&page->out, "</td>");
}

static void put_network_unit(network_page *page, size_t column, size_t unit) {
    gw_text *out = &page->out;
    const circle_text circle = circle_text_of(page, column, unit);
    const gw_paragraph name = unit_name(page, column, unit);
    gw_text_printf(out,
                   "fillcolor=\"%s\", label=<<table border=\"0\" cellspacing=\"0\" "
                   "cellpadding=\"0\"><tr>",
                   column == 0 ? GW_PALE_GREEN : GW_PALE_GREY);
    if (name.count) put_name_cell(page, column, column == 0 ? &name : NULL);
    gw_text_printf(out, "<td width=\"%.0f\">", name.count ? page->diameter + 12 : 1);
    const bool numbered = column == 0 && unit < 9999;
    if (numbered) gw_text_printf(out, "x%s", gw_subscript(unit + 1).text);
    for (size_t i = 0; i < circle.count; i++)
        gw_text_printf(out, "%s<font color=\"%s\" point-size=\"%d\">%s</font>",
                       i || numbered ? "<br/>" : "", circle.lines[i].colour, circle.lines[i].points,
                       circle.lines[i].text);
    gw_text_put(out, "</td>");
    if (name.count) put_name_cell(page, column, column == 0 ? NULL : &name);
    gw_text_put(out, "</tr></table>>");
}

static void put_network_slot(network_page *page, size_t column, size_t slot) {
    const size_t unit = unit_in_slot(page, column, slot);
    gw_text_printf(&page->out, "u%zu_%zu [", column, slot);
    if (unit == SIZE_MAX)
        gw_text_printf(&page->out, "shape=none, style=solid, fontsize=16, label=\"⋮\"");
    else
        put_network_unit(page, column, unit);
    gw_text_put(&page->out, "];\n");
}

static void put_network_column(network_page *page, size_t column) {
    gw_text *out = &page->out;
    const size_t slots = column_slots(page, column);
    gw_text_put(out, "{\nrank=same;\n");
    put_column_heading(page, column);
    for (size_t slot = 0; slot < slots; slot++) put_network_slot(page, column, slot);
    const double drop = (double)(page->tallest - slots) * page->pitch / 2;
    gw_text_printf(out, "h%zu -> u%zu_0 [style=invis, weight=1000, minlen=%.0f];\n", column, column,
                   1 + drop / NETWORK_STEP);
    for (size_t slot = 1; slot < slots; slot++)
        gw_text_printf(out, "u%zu_%zu -> u%zu_%zu [style=invis, weight=1000, minlen=%.0f];\n",
                       column, slot - 1, column, slot,
                       (page->pitch - page->diameter) / NETWORK_STEP);
    gw_text_put(out, "}\n");
    if (column > 0)
        gw_text_printf(out, "h%zu -> h%zu [style=invis, weight=1000];\n", column - 1, column);
}

/* The edges between two columns lie evenly apart at 1 / (n + 1) of the way from the fuller
 * column, where n counts the other. The numbers go there. */
static void put_weight_number(network_page *page, network_edge edge, const char *colour) {
    const double before = (double)column_slots(page, edge.column - 1);
    const double after = (double)column_slots(page, edge.column);
    const double rise =
        ((double)edge.to - after / 2 - (double)edge.from + before / 2) * page->pitch;
    const double run =
        column_reach(page, edge.column - 1) + page->gap + column_reach(page, edge.column);
    const double length = hypot(run, rise);
    const double distance = length / (fmin(before, after) + 1) - page->diameter / 2;
    gw_text_printf(&page->out,
                   ", labelangle=0, labeldistance=%.2f, %slabel=<<table border=\"0\" "
                   "cellspacing=\"0\" cellpadding=\"1\" bgcolor=\"white\">",
                   distance / 10, after <= before ? "tail" : "head");
    /* The spaces part a minus sign from the dashes of the edge. */
    char number[sizeof(gw_digits) + 8];
    gw_format(number, sizeof number, " %s ", gw_shown(*edge.weight, page->options.digits).text);
    gw_dot_row(&page->out, "", colour, 10, number);
    if (page->sample.deltas) {
        const size_t from = unit_in_slot(page, edge.column - 1, edge.from);
        const size_t to = sample_place(page, edge.column, unit_in_slot(page, edge.column, edge.to));
        const double step = page->sample.rate * page->sample.deltas[to] *
                            sample_output(page, edge.column - 1, from);
        gw_format(number, sizeof number, " Δ %s ", gw_shown(step, page->options.digits).text);
        gw_dot_row(&page->out, "", GW_PLUM, 10, number);
    }
    gw_text_put(&page->out, "</table>>");
}

static void put_network_edge(network_page *page, network_edge edge) {
    gw_text *out = &page->out;
    gw_text_printf(out, "u%zu_%zu -> u%zu_%zu [weight=0, dir=none", edge.column - 1, edge.from,
                   edge.column, edge.to);
    if (edge.weight) {
        const double weight = *edge.weight;
        const bool finite = isfinite(weight);
        const double share = !finite ? 1 : weight == 0 ? 0 : fabs(weight) / page->heaviest;
        const char *colour = !finite ? GW_PLUM : weight < 0 ? GW_VERMILION : GW_BLUE;
        /* In a crowd, light weights fade so that the heavy ones show. */
        const unsigned opacity = page->numbered ? 255 : 70 + (unsigned)(185 * share);
        gw_text_printf(out, ", color=\"%s%02x\", penwidth=%.2f, style=%s", colour, opacity,
                       0.5 + 2.7 * share,
                       !finite      ? "dotted"
                       : weight < 0 ? "dashed"
                                    : "solid");
        if (page->numbered) put_weight_number(page, edge, colour);
    }
    gw_text_put(out, "];\n");
}

static void put_network_legend(network_page *page) {
    gw_text *out = &page->out;
    if (page->has_weights)
        gw_text_printf(out,
                       "<tr><td><font point-size=\"10\"><font color=\"" GW_BLUE
                       "\">solid: positive weight</font>     <font color=\"" GW_VERMILION
                       "\">dashed: negative weight</font>     <font color=\"" GW_MUTED
                       "\">thickest: ±%s</font></font></td></tr>",
                       gw_shown(page->heaviest, page->options.digits).text);
    if (page->has_faults) gw_dot_row(out, "", GW_PLUM, 10, "dotted: NaN or infinite weight");
    if (page->sample.inputs)
        gw_dot_row(out, "", GW_MUTED, 10, "in a circle: the unit’s bias b, and its output");
    else if (page->has_biases)
        gw_dot_row(out, "", GW_MUTED, 10, "in a circle: the unit’s bias");
    if (!page->sample.deltas) return;
    gw_dot_row_begin(out, "", GW_PLUM, 10);
    gw_text_printf(out, "δ = −∂E/∂net     Δw = η δ x     Δb = η δ     η = %s" GW_DOT_ROW_END,
                   gw_shown(page->sample.rate, page->options.digits).text);
}

static void put_network(network_page *page) {
    gw_text *out = &page->out;
    const gw_network_view *network = page->network;
    gw_dot_begin(out, "rankdir=LR, splines=line, outputorder=edgesfirst");
    gw_text_printf(out,
                   "graph [nodesep=%.4f, ranksep=%.4f];\n"
                   "node [shape=circle, style=filled, fixedsize=shape, width=%.4f, height=%.4f, "
                   "margin=0, color=\"" GW_INK "\"];\nedge [color=\"" GW_FAINT "\"];\n",
                   NETWORK_STEP / 72.0, page->gap / 72, page->diameter / 72, page->diameter / 72);
    gw_text_put(out, "labelloc=t; label=<" GW_DOT_TABLE);
    gw_dot_title_row(out, page->options.title);
    if (!page->options.hide_legend) put_network_legend(page);
    gw_text_put(out, "<tr><td height=\"6\"></td></tr></table>>;\n");
    for (size_t column = 0; column <= network->n_layers; column++) {
        put_network_column(page, column);
        if (column > 0) visit_network_edges(page, column, put_network_edge);
    }
    gw_text_put(out, "}\n");
}

static gw_status check_network(const network_page *page, gw_failure *failure) {
    const gw_network_view *network = page->network;
    if (!network || !network->layers || network->n_layers == 0 || network->inputs == 0)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "gw_draw_network: a network needs inputs and a layer");
    if (page->options.sample && !(page->sample.inputs && page->sample.outputs))
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "gw_draw_network: a sample needs its inputs and the units' outputs");
    if (network->n_layers > NETWORK_MOST_LAYERS)
        return gw_failure_set(failure, GW_ERROR_LIMIT, "gw_draw_network: more than %d layers",
                              NETWORK_MOST_LAYERS);
    double edges = 0;
    for (size_t column = 1; column <= network->n_layers; column++) {
        const size_t width = column_width(network, column);
        if (width == 0 || column_width(network, column - 1) > PTRDIFF_MAX / sizeof(double) / width)
            return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                                  "gw_draw_network: layer %zu cannot have %zu units after %zu",
                                  column, width, column_width(network, column - 1));
        edges += (double)column_slots(page, column - 1) * (double)column_slots(page, column);
    }
    if (edges <= NETWORK_MOST_EDGES) return GW_OK;
    return gw_failure_set(failure, GW_ERROR_LIMIT,
                          "gw_draw_network: more than %d edges to draw; lower max_units",
                          NETWORK_MOST_EDGES);
}

gw_status gw_draw_network(const gw_network_view *network, const char *path,
                          const gw_network_view_options *options, gw_failure *failure) {
    network_page page = {.network = network};
    if (options) page.options = *options;
    if (page.options.max_units == 0) page.options.max_units = NETWORK_DEFAULT_UNITS;
    if (page.options.digits == 0) page.options.digits = NETWORK_DEFAULT_DIGITS;
    page.options.digits = gw_smaller(page.options.digits, 17);
    if (page.options.sample) page.sample = *page.options.sample;
    if (page.sample.rate == 0) page.sample.rate = 1;
    page.out.allocator = &page.options.allocator;
    gw_status status = check_network(&page, failure);
    if (status != GW_OK) return status;
    measure_network(&page);
    put_network(&page);
    status = gw_render_dot(&page.out, path, failure);
    gw_text_free(&page.out);
    return status;
}
