#include "draw/dot_page.h"

#include "picture/markup.h"
#include "picture/palette.h"

void gw_dot_begin(gw_text *out, const char *layout) {
    gw_text_printf(out,
                   "digraph gradweave {\n"
                   "graph [fontname=Helvetica, bgcolor=white, pad=0.2, %s];\n"
                   "node [fontname=Helvetica, fontsize=11, fontcolor=\"" GW_INK "\"];\n"
                   "edge [fontname=Helvetica, fontsize=10, arrowsize=0.6];\n",
                   layout);
}

void gw_dot_cell_begin(gw_text *out, const char *cell, const char *colour, int points) {
    gw_text_printf(out, "<td%s%s><font color=\"%s\" point-size=\"%d\">", *cell ? " " : "", cell,
                   colour, points);
}

void gw_dot_cell_end(gw_text *out) { gw_text_put(out, "</font></td>"); }

void gw_dot_row(gw_text *out, const char *cell, const char *colour, int points,
                const char *markup) {
    gw_text_put(out, "<tr>");
    gw_dot_cell_begin(out, cell, colour, points);
    gw_text_put(out, markup);
    gw_text_put(out, "</font></td></tr>");
}

void gw_dot_title_row(gw_text *out, const char *title) {
    if (!gw_has_text(title)) return;
    gw_text_put(out, "<tr>");
    gw_dot_cell_begin(out, "cellpadding=\"6\"", GW_INK, 16);
    gw_text_put(out, "<b>");
    gw_put_dot_text(out, title);
    gw_text_put(out, "</b></font></td></tr>");
}

/* A graph has one label, which the legend takes, so the heading is that of an unseen cluster. */
void gw_dot_heading_begin(gw_text *out) {
    gw_text_put(out,
                "subgraph cluster_page {\npencolor=transparent; labelloc=t; label=<" GW_DOT_TABLE);
}

void gw_dot_heading_end(gw_text *out) { gw_text_put(out, "</table>>;\n"); }
