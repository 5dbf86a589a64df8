/* An SVG plot in the making. Marks go into the plot's area, whose size is fixed; the page grows
 * around it to fit the title, the ticks and the legend, so no text is covered or cut. */
#ifndef GW_PLOT_CANVAS_H
#define GW_PLOT_CANVAS_H

#include <gradweave/plot.h>

#include "base/text.h"
#include "picture/axis.h"

enum { GW_CANVAS_WIDTH = 560, GW_CANVAS_HEIGHT = 400, GW_CANVAS_KEYS = 32 };
enum { GW_STRIP_HEIGHT = 120 };

/* In pixels from the top left of the area. */
typedef struct {
    double x, y;
} gw_pixel;

typedef enum {
    GW_KEY_LINE,
    GW_KEY_MARKER,
    GW_KEY_CLASS, /* a marker on the tint of its region */
    GW_KEY_UNIT,  /* the line of a hidden unit, or of the step before */
    GW_KEY_RING,
    GW_KEY_START,
    GW_KEY_END,
    GW_KEY_BAND,
    GW_KEY_HEADING
} gw_key_kind;

/* An entry of the legend. `style` counts series or classes. */
typedef struct {
    gw_key_kind kind;
    size_t style;
    const char *label; /* or NULL for `text` */
    char text[80];
    char colour[8]; /* of a band */
} gw_key;

typedef struct {
    const char *caller, *path;
    gw_failure *failure;
    gw_failure error; /* the first */
    void *scratch;
    gw_plot_options options;
    gw_axis x, y;
    gw_text marks, notes;
    gw_text strip; /* the marks of the residuals, in an area below that shares the x axis */
    gw_axis strip_y;
    gw_text table; /* SVG that goes to the right of the legend */
    gw_pixel table_size;
    size_t frames; /* of a page; a still picture shows the last */
    gw_key keys[GW_CANVAS_KEYS];
    size_t key_count, keys_left_out;
} gw_canvas;

/* Checks the path and the options. Whatever it returns, gw_canvas_finish follows, which writes
 * the file or reports the error. The canvas must not move in between. */
bool gw_canvas_begin(gw_canvas *canvas, const char *caller, const char *path,
                     const gw_plot_options *options, gw_failure *failure);
gw_status gw_canvas_finish(gw_canvas *canvas);

/* These give false or NULL after recording an error. The scratch block is zeroed. */
bool gw_canvas_require(gw_canvas *canvas, bool holds, const char *complaint);
bool gw_canvas_evaluate(gw_canvas *canvas, const gw_plot_function *function, size_t n,
                        const double *points, double *values);
void *gw_canvas_scratch(gw_canvas *canvas, size_t count, size_t width);

/* Sets each axis that the options leave open. */
void gw_canvas_fit_x(gw_canvas *canvas, gw_bounds bounds, double margin);
void gw_canvas_fit_y(gw_canvas *canvas, gw_bounds bounds, double margin, bool logarithmic);

/* Opens a group of `out` that shows in these frames, for the caller to close. In a still picture
 * of any other frame it returns false instead. */
bool gw_canvas_open_frames(const gw_canvas *canvas, gw_text *out, size_t first, size_t last);

void gw_canvas_add_key(gw_canvas *canvas, gw_key key);

/* A line under the plot: "3 points <what>". Nothing for a count of 0. */
void gw_canvas_note(gw_canvas *canvas, size_t count, const char *what);

#endif
