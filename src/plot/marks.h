/* Lines and markers on a canvas. Each style has its own colour and its own dash or shape. */
#ifndef GW_PLOT_MARKS_H
#define GW_PLOT_MARKS_H

#include "picture/palette.h"
#include "plot/canvas.h"

#define GW_UNIT_STROKE                                                                             \
    " fill=\"none\" stroke=\"" GW_INK "\" stroke-width=\"1.2\" stroke-dasharray=\"7 3\""
#define GW_TINT 0.13 /* the opacity of one layer of a class's colour */

/* Writes the attributes that fill the region of a class. */
void gw_put_tint(gw_text *out, size_t style);

/* Writes the symbol of a key, centred on `at`. */
void gw_put_symbol(gw_text *out, const gw_key *key, gw_pixel at);

/* False for a point that the axes cannot hold, such as NaN. */
bool gw_canvas_locate(const gw_canvas *canvas, double x, double y, gw_pixel *pixel);

/* The line c₀ + c₁x + c₂y = 0: its point nearest to the centre, and the direction, in radians,
 * of its positive side. One that misses the area lies just far enough out of sight. */
typedef struct {
    gw_pixel foot;
    double angle;
} gw_placed_line;

gw_placed_line gw_canvas_place_line(const gw_canvas *canvas, const double c[3]);

/* Opens a group in which that line is x = 0, and its positive side is x > 0. */
void gw_begin_line_group(gw_text *out, gw_placed_line line);

bool gw_check_series(gw_canvas *canvas, size_t n, const gw_series *series);
double gw_series_x(const gw_series *series, size_t i);

/* Widens the bounds by the finite points, of which a logarithmic y takes the positive alone. */
void gw_measure_series(const gw_series *series, bool logarithmic, gw_bounds *x, gw_bounds *y);

/* Joins the points from `begin` to before `end`. Returns how many it could not place. */
size_t gw_canvas_line(gw_canvas *canvas, const gw_series *series, size_t begin, size_t end,
                      size_t style, bool with_dots);

/* Remembers where markers lie, so that a million points make a file of modest size. */
typedef struct {
    unsigned char taken[GW_CANVAS_HEIGHT / 4][GW_CANVAS_WIDTH / 4];
} gw_crowd;

/* Draws a marker, unless it is outside the area or one of its kind already lies there. */
void gw_canvas_marker(gw_canvas *canvas, gw_crowd *crowd, const gw_key *key, gw_pixel at);

#endif
