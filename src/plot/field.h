/* A number at every point of a grid over a canvas, and the outline of where it is high. */
#ifndef GW_PLOT_FIELD_H
#define GW_PLOT_FIELD_H

#include "plot/canvas.h"

enum {
    GW_FIELD_CELL = 2, /* pixels */
    GW_FIELD_COLUMNS = GW_CANVAS_WIDTH / GW_FIELD_CELL + 1,
    GW_FIELD_ROWS = GW_CANVAS_HEIGHT / GW_FIELD_CELL + 1,
};

typedef struct {
    double heights[GW_FIELD_ROWS][GW_FIELD_COLUMNS]; /* row 0 is at the top */
    bool traced[GW_FIELD_ROWS][GW_FIELD_COLUMNS];
} gw_height_field;

/* The x and y of each point of a row, as a plot's function takes them. */
void gw_field_row_points(const gw_canvas *canvas, size_t row, double *points);

/* Writes closed SVG path data around the heights that reach `level`; NaN reaches none. Where the
 * region meets the edge of the canvas, its outline runs outside. */
void gw_field_outline(gw_height_field *field, double level, gw_text *out);

#endif
