#include "plot/canvas.h"

#include <math.h>
#include <strings.h>

#include "base/failure.h"
#include "base/memory.h"
#include "picture/markup.h"
#include "picture/palette.h"
#include "picture/render.h"
#include "picture/slides.h"
#include "plot/marks.h"

enum { STRIP_TOP = GW_CANVAS_HEIGHT + 18 };

bool gw_canvas_require(gw_canvas *canvas, bool holds, const char *complaint) {
    if (!holds)
        gw_failure_set(&canvas->error, GW_ERROR_ARGUMENT, "%s: %s", canvas->caller, complaint);
    return holds;
}

void *gw_canvas_scratch(gw_canvas *canvas, size_t count, size_t width) {
    canvas->scratch = gw_allocate_zeros(&canvas->options.allocator, count, width);
    if (!canvas->scratch) gw_picture_out_of_memory(&canvas->error);
    return canvas->scratch;
}

static bool is_open_range(double low, double high) { return low == 0 && high == 0; }

static bool is_sound_range(double low, double high) {
    return is_open_range(low, high) || (isfinite(low) && isfinite(high) && low / 2 < high / 2);
}

bool gw_canvas_begin(gw_canvas *canvas, const char *caller, const char *path,
                     const gw_plot_options *options, gw_failure *failure) {
    *canvas = (gw_canvas){.caller = caller, .path = path, .failure = failure, .frames = 1};
    if (options) canvas->options = *options;
    options = &canvas->options;
    canvas->marks.allocator = canvas->notes.allocator = canvas->table.allocator =
        canvas->strip.allocator = &options->allocator;
    if (gw_canvas_require(canvas, path, "the path is NULL") && !gw_is_slides_path(path) &&
        strcasecmp(gw_picture_extension(path), ".svg") != 0)
        gw_failure_set(&canvas->error, GW_ERROR_ARGUMENT,
                       "cannot plot to %s: plots are SVG, so the name must end in .svg or .html",
                       path);
    const double low = options->y_min, high = options->y_max;
    gw_canvas_require(canvas,
                      is_sound_range(options->x_min, options->x_max) && is_sound_range(low, high),
                      "an axis needs finite ends, with its min below its max");
    gw_canvas_require(canvas,
                      options->y_scale != GW_AXIS_LOG || low > 0 || is_open_range(low, high),
                      "a logarithmic axis must start above 0");
    return canvas->error.status == GW_OK;
}

bool gw_canvas_evaluate(gw_canvas *canvas, const gw_plot_function *function, size_t n,
                        const double *points, double *values) {
    if (!gw_canvas_require(canvas, function && function->evaluate, "the function to plot is NULL"))
        return false;
    const gw_status status = function->evaluate(n, points, values, function->data);
    if (status != GW_OK)
        gw_failure_set(&canvas->error, status, "%s: the function to plot failed", canvas->caller);
    return status == GW_OK;
}

static gw_axis chosen_axis(double low, double high, gw_bounds bounds, double margin,
                           bool logarithmic) {
    if (is_open_range(low, high)) return gw_axis_around(bounds, margin, logarithmic);
    return gw_axis_around((gw_bounds){low, high, true}, 0, logarithmic);
}

void gw_canvas_fit_x(gw_canvas *canvas, gw_bounds bounds, double margin) {
    canvas->x = chosen_axis(canvas->options.x_min, canvas->options.x_max, bounds, margin, false);
}

void gw_canvas_fit_y(gw_canvas *canvas, gw_bounds bounds, double margin, bool logarithmic) {
    canvas->y =
        chosen_axis(canvas->options.y_min, canvas->options.y_max, bounds, margin, logarithmic);
}

bool gw_canvas_open_frames(const gw_canvas *canvas, gw_text *out, size_t first, size_t last) {
    if (!gw_is_slides_path(canvas->path) && last + 1 < canvas->frames) return false;
    gw_text_printf(out, "<g" GW_SHOWN_IN_FRAMES ">", first, last);
    return true;
}

void gw_canvas_add_key(gw_canvas *canvas, gw_key key) {
    if (!gw_has_text(key.label) && !*key.text) return;
    if (canvas->key_count < GW_CANVAS_KEYS)
        canvas->keys[canvas->key_count++] = key;
    else
        canvas->keys_left_out++;
}

void gw_canvas_note(gw_canvas *canvas, size_t count, const char *what) {
    if (count > 0)
        gw_text_printf(&canvas->notes, "%s point%s %s\n", gw_counted(count).text, gw_plural(count),
                       what);
}

/* The page around the area, in the area's own pixels. */
typedef struct {
    const gw_canvas *canvas;
    gw_text out;
    double left, top, right, bottom;
} plot_page;

typedef struct {
    double size;
    const char *anchor, *colour;
    bool bold, upright; /* upright text runs from bottom to top */
} plot_font;

static double plot_line_height(plot_font font) { return ceil(1.25 * font.size); }

static gw_paragraph wrap_to_fit(const char *text, plot_font font, double room) {
    return gw_wrap(text, room / font.size / (font.bold ? 1.1 : 1), 5);
}

/* `at` is the anchor on the first baseline. The page grows to hold level text. */
static void put_plot_text(plot_page *page, const gw_paragraph *text, plot_font font, gw_pixel at) {
    for (size_t i = 0; i < text->count; i++) {
        const double drop = plot_line_height(font) * (double)i;
        gw_text_printf(
            &page->out,
            "<text x=\"%.1f\" y=\"%.1f\" font-size=\"%.0f\" text-anchor=\"%s\" fill=\"%s\"%s%s>",
            font.upright ? -at.y : at.x, (font.upright ? at.x : at.y) + drop, font.size,
            font.anchor, font.colour, font.bold ? " font-weight=\"bold\"" : "",
            font.upright ? " transform=\"rotate(-90)\"" : "");
        gw_put_escaped_line(&page->out, text, i, false);
        gw_text_put(&page->out, "</text>\n");
        if (font.upright) {
            page->left = fmin(page->left, at.x - font.size);
            continue;
        }
        const double width = gw_paragraph_width(text) * font.size;
        const double start = at.x - width * (*font.anchor == 'e'   ? 1
                                             : *font.anchor == 'm' ? 0.5
                                                                   : 0);
        page->left = fmin(page->left, start);
        page->right = fmax(page->right, start + width);
        page->top = fmin(page->top, at.y - font.size);
        page->bottom = fmax(page->bottom, at.y + drop + 0.3 * font.size);
    }
}

static bool x_ticks_collide(const gw_axis *axis, const gw_ticks *ticks) {
    for (size_t i = 1; i < ticks->count; i++) {
        const double apart =
            gw_axis_share(axis, ticks->values[i]) - gw_axis_share(axis, ticks->values[i - 1]);
        if (12 * gw_text_width(ticks->labels[i].text) + 12 > apart * GW_CANVAS_WIDTH) return true;
    }
    return false;
}

/* The plot's area, or the strip below it. Only the lower of the two has numbers along x. */
typedef struct {
    const gw_text *marks;
    const gw_axis *y;
    int top, height;
    bool is_lowest;
} plot_area;

static void put_plot_ticks(plot_page *page, const plot_area *area, bool across) {
    const gw_axis *axis = across ? &page->canvas->x : area->y;
    size_t wanted = across ? 9 : area->top ? 4 : 8;
    gw_ticks ticks = gw_axis_ticks(axis, wanted);
    while (across && wanted > 2 && x_ticks_collide(axis, &ticks))
        ticks = gw_axis_ticks(axis, --wanted);
    const plot_font font = {.size = 12, .anchor = across ? "middle" : "end", .colour = GW_MUTED};
    for (size_t i = 0; i < ticks.count; i++) {
        const double share = gw_axis_share(axis, ticks.values[i]);
        const gw_pixel at = {across ? GW_CANVAS_WIDTH * share : 0,
                             area->top + area->height * (across ? 1 : 1 - share)};
        gw_text_printf(&page->out, "<path d=\"M%.1f %.1f%s%d\" stroke=\"" GW_GRID "\"/>", at.x,
                       at.y, across ? "v-" : "h", across ? area->height : GW_CANVAS_WIDTH);
        if (across && !area->is_lowest) continue;
        gw_text_printf(&page->out, "<path d=\"M%.1f %.1f%s\" stroke=\"" GW_MUTED "\"/>", at.x, at.y,
                       across ? "v5" : "h-5");
        const gw_paragraph label = gw_wrap(ticks.labels[i].text, INFINITY, 1);
        put_plot_text(page, &label, font,
                      across ? (gw_pixel){at.x, at.y + 20} : (gw_pixel){-9, at.y + 4});
    }
}

static void put_plot_captions(plot_page *page) {
    const gw_plot_options *options = &page->canvas->options;
    plot_font font = {.size = 13, .anchor = "middle", .colour = GW_INK, .upright = true};
    gw_paragraph text =
        wrap_to_fit(options->y_label ? options->y_label : "y", font, GW_CANVAS_HEIGHT);
    const double left = page->left + 4 - plot_line_height(font) * (double)text.count;
    put_plot_text(page, &text, font, (gw_pixel){left, GW_CANVAS_HEIGHT / 2.0});
    text = gw_wrap(page->canvas->strip.length ? "residual" : NULL, INFINITY, 1);
    put_plot_text(page, &text, font, (gw_pixel){left, STRIP_TOP + GW_STRIP_HEIGHT / 2.0});
    font.upright = false;
    text = wrap_to_fit(options->x_label ? options->x_label : "x", font, GW_CANVAS_WIDTH);
    put_plot_text(page, &text, font, (gw_pixel){GW_CANVAS_WIDTH / 2.0, page->bottom + 19});

    font = (plot_font){.size = 12, .anchor = "start", .colour = GW_MUTED};
    text = gw_wrap(page->canvas->notes.bytes, INFINITY, GW_TEXT_LINES);
    put_plot_text(page, &text, font, (gw_pixel){0, page->bottom + 20});

    font = (plot_font){.size = 16, .anchor = "start", .colour = GW_INK, .bold = true};
    text = wrap_to_fit(options->title, font, GW_CANVAS_WIDTH);
    put_plot_text(page, &text, font,
                  (gw_pixel){0, 6 - plot_line_height(font) * (double)text.count});
}

static void put_plot_legend(plot_page *page) {
    const gw_canvas *canvas = page->canvas;
    const plot_font font = {.size = 12, .anchor = "start", .colour = GW_INK};
    gw_pixel at = {GW_CANVAS_WIDTH + 31, 10};
    for (size_t i = 0; i < canvas->key_count; i++) {
        const gw_key *key = &canvas->keys[i];
        if (i > 0 && key->kind >= GW_KEY_BAND && key[-1].kind < GW_KEY_BAND) at.y += 12;
        const gw_paragraph label =
            wrap_to_fit(gw_has_text(key->label) ? key->label : key->text, font, 230);
        gw_put_symbol(&page->out, key, at);
        put_plot_text(page, &label, font,
                      (gw_pixel){at.x + (key->kind == GW_KEY_HEADING ? -13 : 20), at.y + 4});
        at.y += 5 + plot_line_height(font) * (double)label.count;
    }
    if (canvas->keys_left_out == 0) return;
    char more[64];
    gw_format(more, sizeof more, "and %s more", gw_counted(canvas->keys_left_out).text);
    const gw_paragraph label = gw_wrap(more, INFINITY, 1);
    put_plot_text(page, &label, font, (gw_pixel){at.x + 20, at.y + 4});
}

static void put_plot_area(plot_page *page, const plot_area *area) {
    gw_text *out = &page->out;
    char place[16] = "";
    if (area->top) gw_format(place, sizeof place, " y=\"%d\"", area->top);
    put_plot_ticks(page, area, true);
    put_plot_ticks(page, area, false);
    gw_text_printf(out, "<svg%s width=\"%d\" height=\"%d\" overflow=\"hidden\">\n", place,
                   GW_CANVAS_WIDTH, area->height);
    gw_text_append(out, area->marks->bytes, area->marks->length);
    gw_text_printf(
        out, "</svg>\n<rect%s width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"" GW_MUTED "\"/>\n",
        place, GW_CANVAS_WIDTH, area->height);
}

static void put_plot_table(plot_page *page) {
    const gw_canvas *canvas = page->canvas;
    page->out.failed |= canvas->table.failed;
    if (canvas->table.length == 0) return;
    gw_text_printf(&page->out, "<g transform=\"translate(%.0f 0)\">\n%s</g>\n", page->right + 16,
                   canvas->table.bytes);
    page->right += 16 + canvas->table_size.x;
    page->bottom = fmax(page->bottom, canvas->table_size.y);
}

static gw_status save_plot(const gw_canvas *canvas) {
    plot_page page = {.canvas = canvas,
                      .out.allocator = &canvas->options.allocator,
                      .right = GW_CANVAS_WIDTH,
                      .bottom = GW_CANVAS_HEIGHT};
    const bool has_strip = canvas->strip.length > 0;
    put_plot_area(&page, &(plot_area){&canvas->marks, &canvas->y, 0, GW_CANVAS_HEIGHT, !has_strip});
    if (has_strip)
        put_plot_area(&page, &(plot_area){&canvas->strip, &canvas->strip_y, STRIP_TOP,
                                          GW_STRIP_HEIGHT, true});
    put_plot_captions(&page);
    put_plot_legend(&page);
    put_plot_table(&page);

    const double margin = 16, left = floor(page.left) - margin, top = floor(page.top) - margin;
    const double width = ceil(page.right) + margin - left,
                 height = ceil(page.bottom) + margin - top;
    gw_text file = {.allocator = page.out.allocator,
                    .failed = page.out.failed || canvas->marks.failed || canvas->notes.failed ||
                              canvas->strip.failed};
    if (!gw_is_slides_path(canvas->path))
        gw_text_put(&file, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    gw_text_printf(&file,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
                   "viewBox=\"0 0 %.0f %.0f\" font-family=\"Helvetica, Arial, sans-serif\" "
                   "xml:space=\"preserve\">\n"
                   "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
                   "<g transform=\"translate(%.0f %.0f)\">\n",
                   width, height, width, height, -left, -top);
    gw_text_append(&file, page.out.bytes, page.out.length);
    gw_text_put(&file, "</g>\n</svg>\n");
    const gw_status status = gw_save_pictures(&file, canvas->frames, canvas->options.title,
                                              canvas->path, canvas->failure);
    gw_text_free(&file);
    gw_text_free(&page.out);
    return status;
}

gw_status gw_canvas_finish(gw_canvas *canvas) {
    const gw_failure *error = &canvas->error;
    const gw_status status = error->status == GW_OK ? save_plot(canvas)
                                                    : gw_failure_set(canvas->failure, error->status,
                                                                     "%s", error->message);
    gw_release(&canvas->options.allocator, canvas->scratch);
    gw_text_free(&canvas->marks);
    gw_text_free(&canvas->notes);
    gw_text_free(&canvas->strip);
    gw_text_free(&canvas->table);
    return status;
}
