/* What the DOT of every view shares: fonts, the heading, and tables of text. */
#ifndef GW_DRAW_DOT_PAGE_H
#define GW_DRAW_DOT_PAGE_H

#include "base/text.h"

#define GW_DOT_TABLE "<table border=\"0\" cellspacing=\"0\" cellpadding=\"1\">"

/* Opens the digraph. `layout` holds further attributes of the graph. */
void gw_dot_begin(gw_text *out, const char *layout);

/* A table cell, or a row that begins with one. The caller writes the text, and ends the row.
 * `cell` holds further attributes. */
void gw_dot_cell_begin(gw_text *out, const char *cell, const char *colour, int points);
void gw_dot_row_begin(gw_text *out, const char *cell, const char *colour, int points);
#define GW_DOT_CELL_END "</font></td>"
#define GW_DOT_ROW_END GW_DOT_CELL_END "</tr>"

/* A row of one cell. `markup` is trusted; the title is the user's, and may be NULL. */
void gw_dot_row(gw_text *out, const char *cell, const char *colour, int points, const char *markup);
void gw_dot_title_row(gw_text *out, const char *title);

#endif
