/* The pattern of a sparse matrix, with row 0 at the top. */
#include <gradweave/sparse.h>

#include <math.h>

#include "picture/markup.h"
#include "plot/marks.h"

enum { DOT_PIXELS = 2, DOTS_ACROSS = GW_CANVAS_WIDTH / DOT_PIXELS };

/* Entries that are smaller than a dot mark the dots that they fall in. */
typedef bool sparsity_dots[GW_CANVAS_HEIGHT / DOT_PIXELS][DOTS_ACROSS];

static void put_entry(gw_canvas *canvas, sparsity_dots dots, double row, double column) {
    const double width = GW_CANVAS_WIDTH / (canvas->x.high - canvas->x.low),
                 height = GW_CANVAS_HEIGHT / (canvas->y.high - canvas->y.low);
    gw_pixel at;
    if (!gw_canvas_locate(canvas, column, row, &at) || at.x < 0 || at.x >= GW_CANVAS_WIDTH ||
        at.y < 0 || at.y >= GW_CANVAS_HEIGHT)
        return;
    bool *dot = &dots[(size_t)at.y / DOT_PIXELS][(size_t)at.x / DOT_PIXELS];
    if (*dot) return;
    *dot = true;
    /* Large entries keep a gap between them. */
    const double w = fmax(0.85 * width, DOT_PIXELS), h = fmax(0.85 * height, DOT_PIXELS);
    gw_text_printf(&canvas->marks, "M%.1f %.1fh%.1fv%.1fh-%.1fz", at.x - w / 2, at.y - h / 2, w, h,
                   w);
}

static void put_sparsity(gw_canvas *canvas, const gw_sparse *sparse) {
    sparsity_dots *dots = gw_canvas_scratch(canvas, 1, sizeof *dots);
    if (!dots) return;
    if (!canvas->options.x_label) canvas->options.x_label = "column";
    if (!canvas->options.y_label) canvas->options.y_label = "row";
    gw_canvas_fit_x(canvas, (gw_bounds){-0.5, (double)sparse->cols - 0.5, true}, 0.01);
    gw_canvas_fit_y(canvas, (gw_bounds){-0.5, (double)sparse->rows - 0.5, true}, 0.01, false);
    canvas->x.whole = canvas->y.whole = canvas->y.reversed = true;
    gw_text_put(&canvas->marks, "<path fill=\"" GW_BLUE "\" d=\"");
    for (size_t row = 0; row < sparse->rows; row++)
        for (size_t e = sparse->starts[row]; e < sparse->starts[row + 1]; e++)
            put_entry(canvas, *dots, (double)row, (double)sparse->columns[e]);
    gw_text_put(&canvas->marks, "\"/>\n");
    gw_text_printf(&canvas->notes, "%s × %s with %s entr%s; colours: %zu forward, %zu reverse\n",
                   gw_counted(sparse->rows).text, gw_counted(sparse->cols).text,
                   gw_counted(sparse->count).text, sparse->count == 1 ? "y" : "ies",
                   sparse->forward_colours, sparse->reverse_colours);
}

gw_status gw_plot_sparsity(const gw_sparse *sparse, const char *path,
                           const gw_plot_options *options, gw_failure *failure) {
    gw_canvas canvas;
    if (gw_canvas_begin(&canvas, __func__, path, options, failure) && sparse)
        put_sparsity(&canvas, sparse);
    gw_canvas_require(&canvas, sparse, "the matrix is NULL");
    return gw_canvas_finish(&canvas);
}
