/* Paths over the contours of a surface. */
#include <gradweave/plot.h>

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "picture/markup.h"
#include "picture/palette.h"
#include "picture/slides.h"
#include "plot/field.h"
#include "plot/marks.h"

enum { CONTOUR_BANDS = 12, CONTOUR_SAMPLE_STEP = 8, DESCENT_DOTTED_POINTS = 200 };

/* A gradient crosses a contour at a right angle only when both axes have one scale. */
static void even_out_axes(gw_canvas *canvas) {
    const gw_plot_options *options = &canvas->options;
    if (options->x_min != 0 || options->x_max != 0 || options->y_min != 0 || options->y_max != 0)
        return;
    const double ratio = (canvas->x.high - canvas->x.low) / (canvas->y.high - canvas->y.low) *
                         GW_CANVAS_HEIGHT / GW_CANVAS_WIDTH;
    if (!(ratio > 0.02 && ratio < 50)) return;
    gw_axis *narrow = ratio < 1 ? &canvas->x : &canvas->y;
    const double growth = ratio < 1 ? 1 / ratio : ratio;
    *narrow = gw_axis_around((gw_bounds){narrow->low, narrow->high, true}, (growth - 1) / 2, false);
}

static int compare_heights(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Evenly spaced, unless the surface is a narrow valley or peak that would then fall within one
 * band. There each band takes a like share of the area. */
static gw_ticks contour_levels(const gw_height_field *field) {
    double sample[(GW_FIELD_ROWS / CONTOUR_SAMPLE_STEP + 1) *
                  (GW_FIELD_COLUMNS / CONTOUR_SAMPLE_STEP + 1)];
    size_t count = 0;
    for (size_t y = 0; y < GW_FIELD_ROWS; y += CONTOUR_SAMPLE_STEP)
        for (size_t x = 0; x < GW_FIELD_COLUMNS; x += CONTOUR_SAMPLE_STEP)
            if (isfinite(field->heights[y][x])) sample[count++] = field->heights[y][x];
    if (count == 0) return (gw_ticks){0};
    qsort(sample, count, sizeof *sample, compare_heights);
    const gw_axis range = gw_axis_around((gw_bounds){sample[0], sample[count - 1], true}, 0, false);
    const double middle =
        gw_axis_share(&range, sample[count * 3 / 4]) - gw_axis_share(&range, sample[count / 4]);
    const double median = gw_axis_share(&range, sample[count / 2]);
    if (middle == 0 || (middle > 0.05 && median > 0.15 && median < 0.85))
        return gw_axis_ticks(&range, CONTOUR_BANDS + 2);

    gw_ticks levels = {0};
    const double size = fabs(sample[count / 2]), spread = sample[count * 3 / 4] - sample[count / 4];
    const size_t digits = 2 + (size_t)fmax(0, ceil(log10(size / spread)));
    for (size_t band = 0; band < CONTOUR_BANDS; band++) {
        /* The first band is thin, to show the floor of the valley. */
        const size_t rank = band == 0 ? count / (4 * CONTOUR_BANDS) : count * band / CONTOUR_BANDS;
        const double level = gw_read_number(gw_shown(sample[rank], digits).text, NULL);
        if (levels.count > 0 && level <= levels.values[levels.count - 1]) continue;
        levels.values[levels.count] = level;
        levels.labels[levels.count++] = gw_shown(level, gw_larger(digits, 6));
    }
    return levels;
}

/* From dark for the low to light for the high, and all pale enough for the paths to stand out. */
static gw_key band_key(const gw_ticks *levels, size_t band) {
    gw_key key = {.kind = GW_KEY_BAND};
    const double share = levels->count ? (double)band / (double)levels->count : 1;
    gw_format(key.colour, sizeof key.colour, "#%02x%02x%02x", (unsigned)(196 + 59 * share),
              (unsigned)(180 + 73 * share), (unsigned)(140 + 104 * share));
    if (band > 0)
        gw_format(key.text, sizeof key.text, "≥ %s", levels->labels[band - 1].text);
    else if (levels->count > 0)
        gw_format(key.text, sizeof key.text, "< %s", levels->labels[0].text);
    return key;
}

static void put_contours(gw_canvas *canvas, gw_height_field *field, const gw_ticks *levels) {
    for (size_t band = 0; band <= levels->count; band++) {
        gw_text_put(&canvas->marks, "<path class=\"band\" d=\"");
        gw_field_outline(field, band == 0 ? -INFINITY : levels->values[band - 1], &canvas->marks);
        gw_text_printf(&canvas->marks,
                       "\" fill=\"%s\" fill-rule=\"evenodd\" stroke=\"" GW_MUTED
                       "\" stroke-opacity=\"0.5\" stroke-width=\"0.6\"/>\n",
                       band_key(levels, band).colour);
    }
}

static void put_path_symbol(gw_canvas *canvas, const gw_series *path, size_t i, gw_key_kind kind) {
    gw_pixel at;
    if (gw_canvas_locate(canvas, gw_series_x(path, i), path->y[i], &at))
        gw_put_symbol(&canvas->marks, &(gw_key){.kind = kind}, at);
}

static void put_path_caption(gw_canvas *canvas, const gw_plot_function *surface,
                             const gw_series *path, size_t i, size_t style) {
    const double point[] = {gw_series_x(path, i), path->y[i]};
    double height = NAN;
    if (isfinite(point[0] + point[1])) gw_canvas_evaluate(canvas, surface, 1, point, &height);
    const gw_pixel at = {22, 16 + 20 * (double)style};
    gw_put_symbol(&canvas->marks, &(gw_key){GW_KEY_LINE, .style = style}, at);
    gw_text_printf(&canvas->marks,
                   "<text x=\"42\" y=\"%.0f\" font-size=\"14\" fill=\"" GW_INK
                   "\" stroke=\"white\" "
                   "stroke-width=\"3\" paint-order=\"stroke\">step %zu: %s at (%s, %s)</text>",
                   at.y + 5, i, gw_shown(height, 4).text, gw_shown(point[0], 4).text,
                   gw_shown(point[1], 4).text);
}

/* Each frame adds a stretch of the path. Returns the number of points that it could not place. */
static size_t put_descent_path(gw_canvas *canvas, const gw_plot_function *surface,
                               const gw_series *path, size_t style, size_t longest) {
    const size_t last = canvas->frames - 1;
    size_t missing = 0;
    for (size_t frame = 0, from = 0; frame <= last; frame++) {
        const size_t to =
            gw_smaller(last ? frame * (longest - 1) / last : longest, path->count - 1);
        gw_canvas_open_frames(canvas, &canvas->marks, frame, last);
        missing +=
            gw_canvas_line(canvas, path, from, to + 1, style, path->count <= DESCENT_DOTTED_POINTS);
        missing -= frame > 0 && !isfinite(gw_series_x(path, from) + path->y[from]); /* met twice */
        put_path_symbol(canvas, path, 0, GW_KEY_START);
        gw_text_put(&canvas->marks, "</g>");
        gw_canvas_open_frames(canvas, &canvas->marks, frame, frame);
        put_path_symbol(canvas, path, to, GW_KEY_END);
        if (last > 0) put_path_caption(canvas, surface, path, to, style);
        gw_text_put(&canvas->marks, "</g>\n");
        from = to;
    }
    return missing;
}

static void put_descent(gw_canvas *canvas, const gw_plot_function *surface, size_t n,
                        const gw_series *paths) {
    gw_height_field *field = gw_canvas_scratch(canvas, 1, sizeof *field);
    if (!field) return;
    gw_bounds x = {0}, y = {0};
    for (size_t i = 0; i < n; i++) gw_measure_series(&paths[i], false, &x, &y);
    gw_canvas_fit_x(canvas, x, 0.25);
    gw_canvas_fit_y(canvas, y, 0.25, false);
    even_out_axes(canvas);
    bool undefined = false;
    for (size_t row = 0; row < GW_FIELD_ROWS; row++) {
        double points[2 * GW_FIELD_COLUMNS];
        gw_field_row_points(canvas, row, points);
        if (!gw_canvas_evaluate(canvas, surface, GW_FIELD_COLUMNS, points, field->heights[row]))
            return;
        for (size_t i = 0; i < GW_FIELD_COLUMNS; i++)
            undefined |= isnan(field->heights[row][i]) != 0;
    }
    const gw_ticks levels = contour_levels(field);
    put_contours(canvas, field, &levels);

    size_t missing = 0;
    size_t longest = 1;
    for (size_t i = 0; i < n; i++) longest = gw_larger(longest, paths[i].count);
    if (gw_is_slides_path(canvas->path))
        canvas->frames = gw_smaller(longest, DESCENT_DOTTED_POINTS + 1);
    for (size_t i = 0; i < n; i++) {
        gw_canvas_add_key(canvas,
                          (gw_key){.kind = GW_KEY_LINE, .style = i, .label = paths[i].label});
        if (paths[i].count) missing += put_descent_path(canvas, surface, &paths[i], i, longest);
    }
    gw_canvas_note(canvas, missing, "not drawn: NaN or infinite");
    if (undefined) gw_text_put(&canvas->notes, "the surface is NaN where the grid shows\n");
    if (n > 0) {
        gw_canvas_add_key(canvas, (gw_key){.kind = GW_KEY_START, .label = "start"});
        gw_canvas_add_key(canvas, (gw_key){.kind = GW_KEY_END, .label = "end"});
    }
    gw_canvas_add_key(canvas, (gw_key){.kind = GW_KEY_HEADING, .label = surface->label});
    for (size_t band = levels.count + 1; band-- > 0;)
        gw_canvas_add_key(canvas, band_key(&levels, band));
}

gw_status gw_plot_descent(const gw_plot_function *surface, size_t n, const gw_series *paths,
                          const char *path, const gw_plot_options *options, gw_failure *failure) {
    gw_canvas canvas;
    if (gw_canvas_begin(&canvas, __func__, path, options, failure) &&
        gw_check_series(&canvas, n, paths))
        put_descent(&canvas, surface, n, paths);
    return gw_canvas_finish(&canvas);
}
