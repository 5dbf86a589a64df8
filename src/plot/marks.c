#include "plot/marks.h"

#include <math.h>

#include "base/memory.h"
#include "picture/palette.h"

static const char *style_colour(size_t style) {
    static const char *const colours[] = {GW_BLUE,   GW_VERMILION, GW_GREEN, GW_PURPLE,
                                          GW_ORANGE, GW_SKY,       GW_INK};
    return colours[style % GW_LENGTH(colours)];
}

/* The counts of colours, dashes and shapes differ, so pairs repeat late. */
static void put_stroke(gw_text *out, size_t style, double width) {
    static const char *const dashes[] = {"none", "7 4", "2 3", "10 3 2 3", "14 4"};
    gw_text_printf(out,
                   " fill=\"none\" stroke=\"%s\" stroke-width=\"%.1f\" stroke-dasharray=\"%s\" "
                   "stroke-linejoin=\"round\"/>\n",
                   style_colour(style), width, dashes[style % GW_LENGTH(dashes)]);
}

void gw_put_tint(gw_text *out, size_t style) {
    gw_text_printf(out, " fill=\"%s\" fill-opacity=\"%.2f\"", style_colour(style), GW_TINT);
}

static void put_marker(gw_text *out, size_t style, gw_pixel at) {
    static const char *const shapes[] = {
        "m-4.2 0a4.2 4.2 0 1 0 8.4 0a4.2 4.2 0 1 0 -8.4 0z",
        "m0 -5.6l5.2 9h-10.4z",
        "m-3.8 -3.8h7.6v7.6h-7.6z",
        "m0 -5.4l5.4 5.4l-5.4 5.4l-5.4 -5.4z",
        "m0 5.6l5.2 -9h-10.4z",
        "m-1.8 -5h3.6v3.2h3.2v3.6h-3.2v3.2h-3.6v-3.2h-3.2v-3.6h3.2z",
    };
    gw_text_printf(out,
                   "<path d=\"M%.1f %.1f%s\" fill=\"%s\" stroke=\"white\" stroke-width=\"0.7\"/>\n",
                   at.x, at.y, shapes[style % GW_LENGTH(shapes)], style_colour(style));
}

static void put_disc(gw_text *out, gw_pixel at, double radius, const char *fill, const char *edge,
                     double width) {
    gw_text_printf(out,
                   "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" fill=\"%s\" stroke=\"%s\" "
                   "stroke-width=\"%.1f\"/>\n",
                   at.x, at.y, radius, fill, edge, width);
}

void gw_put_symbol(gw_text *out, const gw_key *key, gw_pixel at) {
    switch (key->kind) {
    case GW_KEY_LINE:
        gw_text_printf(out, "<path d=\"M%.1f %.1fh26\"", at.x - 13, at.y);
        put_stroke(out, key->style, 2);
        break;
    case GW_KEY_MARKER: put_marker(out, key->style, at); break;
    case GW_KEY_CLASS:
        gw_text_printf(out, "<path d=\"M%.1f %.1fm-13 -9h26v18h-26z\"", at.x, at.y);
        gw_put_tint(out, key->style);
        gw_text_put(out, "/>");
        put_marker(out, key->style, at);
        break;
    case GW_KEY_UNIT:
        gw_text_printf(out, "<path d=\"M%.1f %.1fh26\"" GW_UNIT_STROKE "/>\n", at.x - 13, at.y);
        break;
    case GW_KEY_RING: put_disc(out, at, 8, "none", GW_INK, 1.2); break;
    case GW_KEY_HEADING: break;
    case GW_KEY_START: put_disc(out, at, 5, "white", GW_INK, 1.6); break;
    case GW_KEY_END:
        gw_text_printf(
            out,
            "<path d=\"M%.1f %.1fm0 -8l2.2 5.2l5.4 .4l-4.1 3.6l1.3 5.4l-4.8 -2.9l-4.8 2.9"
            "l1.3 -5.4l-4.1 -3.6l5.4 -.4z\" fill=\"" GW_YELLOW "\" stroke=\"" GW_INK "\"/>\n",
            at.x, at.y);
        break;
    case GW_KEY_BAND:
        gw_text_printf(out,
                       "<rect x=\"%.1f\" y=\"%.1f\" width=\"26\" height=\"20\" fill=\"%s\" "
                       "stroke=\"" GW_FAINT "\" stroke-width=\"0.5\"/>\n",
                       at.x - 13, at.y - 10, key->colour);
        break;
    }
}

bool gw_canvas_locate(const gw_canvas *canvas, double x, double y, gw_pixel *pixel) {
    if (!isfinite(x) || !isfinite(y) || (canvas->y.logarithmic && y <= 0)) return false;
    /* Viewers fail on vast coordinates. */
    const double across = fmin(fmax(gw_axis_share(&canvas->x, x), -50), 50);
    const double up = fmin(fmax(gw_axis_share(&canvas->y, y), -50), 50);
    *pixel = (gw_pixel){GW_CANVAS_WIDTH * across, GW_CANVAS_HEIGHT * (1 - up)};
    return true;
}

gw_placed_line gw_canvas_place_line(const gw_canvas *canvas, const double c[3]) {
    const double across = c[1] * (canvas->x.high - canvas->x.low) / GW_CANVAS_WIDTH;
    const double down = -c[2] * (canvas->y.high - canvas->y.low) / GW_CANVAS_HEIGHT;
    const double centre =
        c[0] + c[1] * gw_axis_value(&canvas->x, 0.5) + c[2] * gw_axis_value(&canvas->y, 0.5);
    /* Weights of 0 give NaN, which fmin turns into the positive side, as sign(0) is +1. */
    const double distance =
        fmax(fmin(centre / hypot(across, down), GW_CANVAS_WIDTH), -GW_CANVAS_WIDTH);
    const double angle = isnan(across + down) ? 0 : atan2(down, across);
    return (gw_placed_line){{GW_CANVAS_WIDTH / 2.0 - distance * cos(angle),
                             GW_CANVAS_HEIGHT / 2.0 - distance * sin(angle)},
                            angle};
}

void gw_begin_line_group(gw_text *out, gw_placed_line line) {
    gw_text_printf(out, "<g transform=\"translate(%.1f %.1f) rotate(%.2f)\">", line.foot.x,
                   line.foot.y, line.angle * 180 / M_PI);
}

bool gw_check_series(gw_canvas *canvas, size_t n, const gw_series *series) {
    bool sound = gw_canvas_require(canvas, n == 0 || series, "the series are NULL") &&
                 gw_canvas_require(canvas, n <= PTRDIFF_MAX / sizeof *series, "too many series");
    for (size_t i = 0; sound && i < n; i++)
        sound = gw_canvas_require(canvas, series[i].count == 0 || series[i].y,
                                  "a series has points, but its y is NULL") &&
                gw_canvas_require(canvas, series[i].count <= PTRDIFF_MAX / sizeof(double),
                                  "a series has too many points");
    return sound;
}

double gw_series_x(const gw_series *series, size_t i) {
    return series->x ? series->x[i] : (double)(i + 1);
}

void gw_measure_series(const gw_series *series, bool logarithmic, gw_bounds *x, gw_bounds *y) {
    for (size_t i = 0; i < series->count; i++) {
        /* A run that ends in NaN still shows how long it was. */
        gw_bounds_add(x, gw_series_x(series, i));
        if (isfinite(gw_series_x(series, i)) && (!logarithmic || series->y[i] > 0))
            gw_bounds_add(y, series->y[i]);
    }
}

/* Points in a row that share a column of pixels are drawn as their first, highest, lowest and
 * last, which looks the same. */
typedef struct {
    gw_text *out;
    gw_pixel first, last;
    double top, bottom;
    size_t held;
    size_t written; /* since the line was last broken */
} line_pen;

static void pen_write(line_pen *pen, double x, double y) {
    gw_text_printf(pen->out, "%c%.1f %.1f", pen->written++ ? 'L' : 'M', x, y);
}

static void pen_flush(line_pen *pen) {
    if (pen->held > 0) pen_write(pen, pen->first.x, pen->first.y);
    if (pen->held > 2) {
        pen_write(pen, pen->first.x, pen->top);
        pen_write(pen, pen->last.x, pen->bottom);
    }
    if (pen->held > 1) pen_write(pen, pen->last.x, pen->last.y);
    pen->held = 0;
}

static void pen_add(line_pen *pen, gw_pixel at) {
    if (pen->held > 0 && fabs(at.x - pen->first.x) > 0.5) pen_flush(pen);
    if (pen->held++ == 0) {
        pen->first = at;
        pen->top = pen->bottom = at.y;
    }
    pen->last = at;
    pen->top = fmin(pen->top, at.y);
    pen->bottom = fmax(pen->bottom, at.y);
}

static void pen_lift(line_pen *pen) {
    pen_flush(pen);
    /* A point between two gaps has no line to show it. */
    if (pen->written == 1) gw_text_put(pen->out, "m-1 -1h2v2h-2z");
    pen->written = 0;
}

size_t gw_canvas_line(gw_canvas *canvas, const gw_series *series, size_t begin, size_t end,
                      size_t style, bool with_dots) {
    line_pen pen = {.out = &canvas->marks};
    size_t missing = 0;
    gw_pixel at;
    gw_text_put(pen.out, "<path class=\"line\" d=\"");
    for (size_t i = begin; i < end; i++) {
        if (gw_canvas_locate(canvas, gw_series_x(series, i), series->y[i], &at)) {
            pen_add(&pen, at);
        } else {
            pen_lift(&pen);
            missing++;
        }
    }
    pen_lift(&pen);
    gw_text_put(pen.out, "\"");
    put_stroke(pen.out, style, with_dots ? 1.6 : 2);
    for (size_t i = begin; with_dots && i < end; i++)
        if (gw_canvas_locate(canvas, gw_series_x(series, i), series->y[i], &at))
            put_disc(pen.out, at, 2.3, style_colour(style), "none", 0);
    return missing;
}

void gw_canvas_marker(gw_canvas *canvas, gw_crowd *crowd, const gw_key *key, gw_pixel at) {
    if (at.x < 0 || at.x > GW_CANVAS_WIDTH || at.y < 0 || at.y > GW_CANVAS_HEIGHT) return;
    const size_t row = gw_smaller((size_t)at.y / 4, GW_LENGTH(crowd->taken) - 1);
    const size_t column = gw_smaller((size_t)at.x / 4, GW_LENGTH(crowd->taken[0]) - 1);
    const unsigned char bit =
        (unsigned char)(1U << (key->kind == GW_KEY_RING ? 7 : key->style % 7));
    if (crowd->taken[row][column] & bit) return;
    crowd->taken[row][column] |= bit;
    gw_put_symbol(&canvas->marks, key, at);
}
