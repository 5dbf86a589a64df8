/* A perceptron's line as it moves, beside the table of its updates. Each update is a frame. */
#include <math.h>

#include "base/memory.h"
#include "picture/markup.h"
#include "picture/slides.h"
#include "plot/boundary.h"
#include "plot/marks.h"

enum { TABLE_ROWS = 19, TABLE_ROW_HEIGHT = 20, TABLE_COLUMNS = 9, TABLE_FIRST_WEIGHT = 5 };

typedef struct {
    gw_canvas canvas;
    gw_boundary_view view;
    const gw_line_update *updates;
    double column_ends[TABLE_COLUMNS];
} update_plot;

typedef struct {
    gw_digits cells[TABLE_COLUMNS];
} update_row;

static const update_row update_headings = {
    {{"step"}, {"epoch"}, {"x₁"}, {"x₂"}, {"t"}, {"b"}, {"w₁"}, {"w₂"}, {"wrong"}}};

static update_row row_of_update(const update_plot *plot, size_t i) {
    const gw_boundary_view *view = &plot->view;
    const gw_line_update *update = &plot->updates[i];
    const double *c = update->line;
    size_t wrong = 0;
    for (size_t k = 0; k < view->count; k++)
        wrong += (c[0] + c[1] * view->points[2 * k] + c[2] * view->points[2 * k + 1] >= 0) !=
                 (view->classes[k] == 1);
    update_row row = {{gw_counted(i), [TABLE_FIRST_WEIGHT] = gw_shown(c[0], 4), gw_shown(c[1], 4),
                       gw_shown(c[2], 4), gw_counted(wrong)}};
    if (i == 0) return row;
    row.cells[1] = gw_counted(update->epoch);
    for (size_t k = 0; k < 2; k++)
        row.cells[2 + k] = gw_shown(view->points[2 * update->row + k], 4);
    row.cells[4] = view->classes[update->row] ? (gw_digits){"+1"} : (gw_digits){"-1"};
    return row;
}

static void put_update_row(update_plot *plot, const update_row *row, size_t line) {
    for (size_t k = 0; k < TABLE_COLUMNS; k++)
        gw_text_printf(&plot->canvas.table,
                       "<text x=\"%.0f\" y=\"%zu\" font-size=\"14\" text-anchor=\"end\" "
                       "fill=\"" GW_INK "\"%s>%s</text>",
                       plot->column_ends[k], TABLE_ROW_HEIGHT * line + 15,
                       line == 0 ? " font-weight=\"bold\"" : "", row->cells[k].text);
    gw_text_put(&plot->canvas.table, "\n");
}

static void measure_update_table(update_plot *plot) {
    double *ends = plot->column_ends;
    for (size_t i = 0; i <= plot->canvas.frames; i++) {
        const update_row row = i ? row_of_update(plot, i - 1) : update_headings;
        for (size_t k = 0; k < TABLE_COLUMNS; k++)
            ends[k] = fmax(ends[k], 14 * gw_text_width(row.cells[k].text) + 16);
    }
    for (size_t k = 1; k < TABLE_COLUMNS; k++) ends[k] += ends[k - 1];
    plot->canvas.table_size = (gw_pixel){ends[TABLE_COLUMNS - 1] + 8, GW_CANVAS_HEIGHT};
}

/* A long table turns its pages. A still picture has one, with the last rows. */
static void put_update_table(update_plot *plot) {
    gw_canvas *canvas = &plot->canvas;
    gw_text *out = &canvas->table;
    const size_t n = canvas->frames;
    const size_t skipped = gw_is_slides_path(canvas->path) ? 0 : n - gw_smaller(n, TABLE_ROWS);
    measure_update_table(plot);
    put_update_row(plot, &update_headings, 0);
    for (size_t i = skipped; i < n; i++) {
        const size_t line = (i - skipped) % TABLE_ROWS + 1;
        if (gw_canvas_open_frames(canvas, out, i, i))
            gw_text_printf(
                out, "<rect y=\"%zu\" width=\"%.0f\" height=\"%d\" fill=\"" GW_YELLOW "\"/></g>",
                TABLE_ROW_HEIGHT * line, canvas->table_size.x, TABLE_ROW_HEIGHT);
        const update_row row = row_of_update(plot, i);
        gw_canvas_open_frames(canvas, out, i, i + TABLE_ROWS - line);
        put_update_row(plot, &row, line);
        gw_text_put(out, "</g>");
    }
    gw_text_printf(out, "<path d=\"M0 %dh%.0fM%.0f 0V%zu\" stroke=\"" GW_MUTED "\"/>\n",
                   TABLE_ROW_HEIGHT, canvas->table_size.x,
                   plot->column_ends[TABLE_FIRST_WEIGHT - 1] + 9,
                   TABLE_ROW_HEIGHT * (gw_smaller(n, TABLE_ROWS) + 1));
}

static void put_moving_line(update_plot *plot, size_t i) {
    gw_canvas *canvas = &plot->canvas;
    gw_text *out = &canvas->marks;
    if (!gw_canvas_open_frames(canvas, out, i, i)) return;
    gw_begin_line_group(out, gw_canvas_place_line(canvas, plot->updates[i].line));
    for (size_t side = 0; side < 2; side++) {
        gw_text_printf(out, "<path d=\"M0 -999H%dV999H0z\"", side ? 999 : -999);
        gw_put_tint(out, side);
        gw_text_put(out, "/>");
    }
    gw_text_put(out, "<path d=\"M0 -999V999\" stroke=\"" GW_INK "\" stroke-width=\"2.5\"/></g>");
    if (i > 0) {
        gw_begin_line_group(out, gw_canvas_place_line(canvas, plot->updates[i - 1].line));
        gw_text_put(out, "<path d=\"M0 -999V999\"" GW_UNIT_STROKE "/></g>");
        const double *point = plot->view.points + 2 * plot->updates[i].row;
        gw_pixel at;
        if (gw_canvas_locate(canvas, point[0], point[1], &at))
            gw_put_symbol(out, &(gw_key){.kind = GW_KEY_RING}, at);
    }
    gw_text_put(out, "</g>\n");
}

static void put_updates(update_plot *plot) {
    gw_canvas *canvas = &plot->canvas;
    const gw_boundary_view *view = &plot->view;
    gw_crowd *crowd = gw_canvas_scratch(canvas, 1, sizeof *crowd);
    if (!crowd) return;
    for (size_t i = 0; i < canvas->frames; i++) put_moving_line(plot, i);
    gw_pixel at;
    for (size_t i = 0; i < view->count; i++)
        if (gw_canvas_locate(canvas, view->points[2 * i], view->points[2 * i + 1], &at))
            gw_canvas_marker(canvas, crowd, &(gw_key){GW_KEY_MARKER, .style = view->classes[i]},
                             at);
    gw_canvas_add_key(canvas, (gw_key){GW_KEY_RING, .label = "the mistake"});
    gw_canvas_add_key(canvas, (gw_key){GW_KEY_UNIT, .label = "line before"});
    put_update_table(plot);
}

gw_status gw_plot_updates(const gw_boundary_view *points, size_t n, const gw_line_update *updates,
                          const char *path, const gw_plot_options *options, gw_failure *failure) {
    update_plot plot = {.view = points ? *points : (gw_boundary_view){0}, .updates = updates};
    gw_canvas *canvas = &plot.canvas;
    bool sound =
        gw_canvas_begin(canvas, __func__, path, options, failure) &&
        gw_canvas_require(canvas, updates && n > 0 && n <= GW_MAX_PLOTTED_UPDATES + 1,
                          "it needs the initial line, and at most GW_MAX_PLOTTED_UPDATES updates");
    for (size_t i = 1; sound && updates && i < n; i++)
        sound = gw_canvas_require(canvas, updates[i].row < plot.view.count,
                                  "an update's row is not among the points");
    plot.view.n_classes = 2;
    canvas->frames = n;
    if (sound && gw_canvas_frame_classes(canvas, &plot.view)) put_updates(&plot);
    return gw_canvas_finish(canvas);
}
