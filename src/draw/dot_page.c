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

void gw_dot_row_begin(gw_text *out, const char *cell, const char *colour, int points) {
    gw_text_put(out, "<tr>");
    gw_dot_cell_begin(out, cell, colour, points);
}

void gw_dot_row(gw_text *out, const char *cell, const char *colour, int points,
                const char *markup) {
    gw_dot_row_begin(out, cell, colour, points);
    gw_text_printf(out, "%s" GW_DOT_ROW_END, markup);
}

void gw_dot_title_row(gw_text *out, const char *title) {
    if (!gw_has_text(title)) return;
    gw_dot_row_begin(out, "cellpadding=\"6\"", GW_INK, 16);
    gw_text_put(out, "<b>");
    gw_put_dot_text(out, title);
    gw_text_put(out, "</b>" GW_DOT_ROW_END);
}
