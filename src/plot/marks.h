/* Lines and markers on a canvas. Each style has its own colour and its own dash or shape. */
#ifndef GW_PLOT_MARKS_H
#define GW_PLOT_MARKS_H

#include "plot/canvas.h"

/* Writes the attributes that fill the region of a class. */
void gw_put_tint(gw_text *out, size_t style);

/* Writes the symbol of a key, centred on `at`. */
void gw_put_symbol(gw_text *out, const gw_key *key, gw_pixel at);

/* False for a point that the axes cannot hold, such as NaN. */
bool gw_canvas_locate(const gw_canvas *canvas, double x, double y, gw_pixel *pixel);

bool gw_check_series(gw_canvas *canvas, size_t n, const gw_series *series);
double gw_series_x(const gw_series *series, size_t i);

/* Widens the bounds by the finite points, of which a logarithmic y takes the positive alone. */
void gw_measure_series(const gw_series *series, bool logarithmic, gw_bounds *x, gw_bounds *y);

/* Returns the number of points that it could not place. */
size_t gw_canvas_line(gw_canvas *canvas, const gw_series *series, size_t style, bool with_dots);

/* Remembers where markers lie, so that a million points make a file of modest size. */
typedef struct {
    unsigned char taken[GW_CANVAS_HEIGHT / 4][GW_CANVAS_WIDTH / 4];
} gw_crowd;

/* Draws a marker, unless it is outside the area or one of its kind already lies there. */
void gw_canvas_marker(gw_canvas *canvas, gw_crowd *crowd, const gw_key *key, gw_pixel at);

#endif
