/* What the DOT of every view shares: fonts, the heading, and tables of text. */
#ifndef GW_DRAW_DOT_PAGE_H
#define GW_DRAW_DOT_PAGE_H

#include "base/text.h"

#define GW_DOT_TABLE "<table border=\"0\" cellspacing=\"0\" cellpadding=\"1\">"

/* Opens the digraph. `layout` holds further attributes of the graph. */
void gw_dot_begin(gw_text *out, const char *layout);

/* A table cell, whose text the caller writes in between. `cell` holds further attributes. */
void gw_dot_cell_begin(gw_text *out, const char *cell, const char *colour, int points);
void gw_dot_cell_end(gw_text *out);

/* A row of one cell. `markup` is trusted; the title is the user's, and may be NULL. */
void gw_dot_row(gw_text *out, const char *cell, const char *colour, int points, const char *markup);
void gw_dot_title_row(gw_text *out, const char *title);

/* The rows of a heading go between these two. It stands over all that precedes the next "}". */
void gw_dot_heading_begin(gw_text *out);
void gw_dot_heading_end(gw_text *out);

#endif
