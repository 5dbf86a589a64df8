/* Plots of y against x: loss curves and fitted curves. */
#include <gradweave/plot.h>

#include <math.h>

#include "plot/marks.h"

enum { CURVE_SAMPLES = GW_CANVAS_WIDTH + 1, CURVE_DOTTED_POINTS = 30, CURVE_DATA_STYLE = 6 };

static void note_missing_points(gw_canvas *canvas, size_t count) {
    gw_canvas_note(canvas, count,
                   canvas->y.logarithmic ? "not drawn: NaN, infinite, or not above 0"
                                         : "not drawn: NaN or infinite");
}

static bool loss_wants_logarithm(const gw_plot_options *options, gw_bounds losses) {
    if (options->y_scale != GW_AXIS_AUTOMATIC) return options->y_scale == GW_AXIS_LOG;
    if (options->y_min != 0 || options->y_max != 0)
        losses = (gw_bounds){options->y_min, options->y_max, true};
    return losses.low > 0 && losses.high / 100 >= losses.low;
}

static void fit_loss_axes(gw_canvas *canvas, size_t n, const gw_series *losses) {
    gw_bounds x = {0}, y = {0}, positive = {0};
    bool whole = true;
    for (size_t i = 0; i < n; i++) {
        gw_measure_series(&losses[i], false, &x, &y);
        gw_measure_series(&losses[i], true, &x, &positive);
        for (size_t k = 0; losses[i].x && k < losses[i].count; k++)
            whole &= losses[i].x[k] == floor(losses[i].x[k]);
    }
    const bool logarithmic = loss_wants_logarithm(&canvas->options, y);
    gw_canvas_fit_x(canvas, x, 0.02);
    gw_canvas_fit_y(canvas, logarithmic ? positive : y, 0.05, logarithmic);
    canvas->x.whole = whole;
}

gw_status gw_plot_loss(size_t n, const gw_series *losses, const char *path,
                       const gw_plot_options *options, gw_failure *failure) {
    gw_canvas canvas;
    if (!gw_canvas_begin(&canvas, __func__, path, options, failure) ||
        !gw_check_series(&canvas, n, losses))
        return gw_canvas_finish(&canvas);
    if (!canvas.options.x_label) canvas.options.x_label = "epoch";
    if (!canvas.options.y_label) canvas.options.y_label = "loss";
    fit_loss_axes(&canvas, n, losses);
    size_t missing = 0;
    for (size_t i = 0; i < n; i++) {
        missing += gw_canvas_line(&canvas, &losses[i], 0, losses[i].count, i,
                                  losses[i].count <= CURVE_DOTTED_POINTS);
        gw_canvas_add_key(&canvas,
                          (gw_key){.kind = GW_KEY_LINE, .style = i, .label = losses[i].label});
    }
    note_missing_points(&canvas, missing);
    return gw_canvas_finish(&canvas);
}

/* Returns the number of points that it could not place. */
static size_t put_fit_data(gw_canvas *canvas, const gw_series *data) {
    const gw_key key = {.kind = GW_KEY_MARKER, .style = CURVE_DATA_STYLE, .label = data->label};
    gw_crowd crowd = {0};
    size_t missing = 0;
    gw_text_put(&canvas->marks, "<g opacity=\"0.5\">\n");
    for (size_t i = 0; i < data->count; i++) {
        gw_pixel at;
        if (gw_canvas_locate(canvas, gw_series_x(data, i), data->y[i], &at))
            gw_canvas_marker(canvas, &crowd, &key, at);
        else
            missing++;
    }
    gw_text_put(&canvas->marks, "</g>\n");
    gw_canvas_add_key(canvas, key);
    return missing;
}

/* A curve may widen the axis by the data's own height, but a pole must not flatten the data. */
static gw_bounds bounds_of_fit(gw_bounds data, gw_bounds curves, bool logarithmic) {
    if (!data.found || !curves.found) return data.found ? data : curves;
    const gw_axis most = gw_axis_around(data, 1, logarithmic);
    gw_bounds_add(&data, fmax(curves.low, most.low));
    gw_bounds_add(&data, fmin(curves.high, most.high));
    return data;
}

/* The strip is drawn as the top of a second canvas, whose y axis runs on below it. */
static void put_fit_residuals(gw_canvas *canvas, const gw_series *data,
                              const gw_plot_function *curve, double *spare) {
    double *x = spare, *residuals = spare + data->count, largest = 0;
    for (size_t i = 0; i < data->count; i++) x[i] = gw_series_x(data, i);
    if (!gw_canvas_evaluate(canvas, curve, data->count, x, residuals)) return;
    for (size_t i = 0; i < data->count; i++) {
        residuals[i] = data->y[i] - residuals[i];
        if (isfinite(residuals[i])) largest = fmax(largest, fabs(residuals[i]));
    }
    const gw_axis y = canvas->strip_y =
        gw_axis_around((gw_bounds){-largest, largest, true}, 0.1, false);
    gw_canvas strip = {.x = canvas->x, .y = y, .marks = canvas->strip};
    strip.y.low = y.high - (y.high - y.low) * GW_CANVAS_HEIGHT / GW_STRIP_HEIGHT;
    put_fit_data(&strip, &(gw_series){NULL, data->count, x, residuals});
    const gw_series zero = {NULL, 2, (double[]){canvas->x.low, canvas->x.high}, (double[]){0, 0}};
    gw_canvas_line(&strip, &zero, 0, zero.count, 0, false);
    canvas->strip = strip.marks;
}

static void put_fit(gw_canvas *canvas, const gw_series *data, size_t n,
                    const gw_plot_function *curves) {
    /* A row of x, then a row for each curve, then room for the residuals. */
    const bool has_residuals = canvas->options.residuals && n > 0 && data->count > 0;
    const size_t spare_rows = has_residuals ? 2 * (data->count / CURVE_SAMPLES + 1) : 0;
    double *samples =
        gw_canvas_scratch(canvas, n + 1 + spare_rows, CURVE_SAMPLES * sizeof *samples);
    if (!samples) return;
    const bool logarithmic = canvas->options.y_scale == GW_AXIS_LOG;
    gw_bounds x = {0}, y = {0}, reach = {0};
    gw_measure_series(data, logarithmic, &x, &y);
    gw_canvas_fit_x(canvas, x, 0.03);
    for (size_t i = 0; i < CURVE_SAMPLES; i++)
        samples[i] = gw_axis_value(&canvas->x, (double)i / (CURVE_SAMPLES - 1));
    gw_series line = {.count = CURVE_SAMPLES, .x = samples};
    for (size_t i = 0; i < n; i++) {
        double *values = samples + (i + 1) * CURVE_SAMPLES;
        if (!gw_canvas_evaluate(canvas, &curves[i], CURVE_SAMPLES, samples, values)) return;
        line.y = values;
        gw_measure_series(&line, logarithmic, &x, &reach);
    }
    gw_canvas_fit_y(canvas, bounds_of_fit(y, reach, logarithmic), 0.05, logarithmic);
    note_missing_points(canvas, put_fit_data(canvas, data));
    size_t undefined = 0;
    for (size_t i = 0; i < n; i++) {
        line.y = samples + (i + 1) * CURVE_SAMPLES;
        undefined += gw_canvas_line(canvas, &line, 0, line.count, i, false);
        gw_canvas_add_key(canvas,
                          (gw_key){.kind = GW_KEY_LINE, .style = i, .label = curves[i].label});
    }
    if (has_residuals) put_fit_residuals(canvas, data, curves, samples + (n + 1) * CURVE_SAMPLES);
    if (undefined > 0)
        gw_text_put(&canvas->notes, "a curve has gaps where the axis cannot hold its value\n");
}

gw_status gw_plot_fit(const gw_series *data, size_t n, const gw_plot_function *curves,
                      const char *path, const gw_plot_options *options, gw_failure *failure) {
    const gw_series no_data = {0};
    if (!data) data = &no_data;
    gw_canvas canvas;
    if (gw_canvas_begin(&canvas, __func__, path, options, failure) &&
        gw_check_series(&canvas, 1, data) &&
        gw_canvas_require(&canvas, n == 0 || curves, "the curves are NULL") &&
        gw_canvas_require(&canvas, n <= PTRDIFF_MAX / sizeof *curves, "too many curves"))
        put_fit(&canvas, data, n, curves);
    return gw_canvas_finish(&canvas);
}
