/* Plots with axes and legends. They are written as SVG, to a path that ends in .svg, and need no
 * other program. A path that ends in .html gets a page, where a slider moves through the steps of
 * a descent or a perceptron. Files are replaced atomically. */
#ifndef GRADWEAVE_PLOT_H
#define GRADWEAVE_PLOT_H

#include <gradweave/base.h>

#define GW_MAX_PLOTTED_LINES 32
#define GW_MAX_PLOTTED_UPDATES 200

GW_BEGIN_DECLS

/* An automatic y axis is logarithmic if the loss falls a hundredfold, and otherwise linear. */
typedef enum gw_axis_scale { GW_AXIS_AUTOMATIC, GW_AXIS_LINEAR, GW_AXIS_LOG } gw_axis_scale;

typedef struct gw_plot_options {
    const char *title, *x_label, *y_label;
    double x_min, x_max, y_min, y_max; /* an axis whose two ends are 0 fits the data */
    gw_axis_scale y_scale;             /* for loss curves and fitted curves */
    gw_allocator allocator;
    bool residuals; /* for fitted curves: a strip below, with the data less the first curve */
} gw_plot_options;

/* Points in order. Those that are not finite leave a gap, and the plot counts them in a note. */
typedef struct gw_series {
    const char *label; /* for the legend, or NULL */
    size_t count;
    const double *x; /* NULL is 1, 2, 3 ... */
    const double *y;
} gw_series;

/* Computes n points at once: from points[n][inputs] to values[n][outputs]. A curve has one input
 * and the other plots have two. Any result but GW_OK ends the plot with that status. */
typedef gw_status gw_plot_callback(size_t n, const double *points, double *values, void *data);

typedef struct gw_plot_function {
    gw_plot_callback *evaluate;
    void *data;
    const char *label; /* for the legend, or NULL */
} gw_plot_function;

/* Loss against epoch, a line for each of n series. */
gw_status gw_plot_loss(size_t n, const gw_series *losses, const char *path,
                       const gw_plot_options *options, gw_failure *failure);

/* The data as dots, and a line for each of n functions of one input and one output. */
gw_status gw_plot_fit(const gw_series *data, size_t n, const gw_plot_function *curves,
                      const char *path, const gw_plot_options *options, gw_failure *failure);

/* n paths over the contours of a function of two inputs and one output. */
gw_status gw_plot_descent(const gw_plot_function *surface, size_t n, const gw_series *paths,
                          const char *path, const gw_plot_options *options, gw_failure *failure);

typedef struct gw_boundary_view {
    size_t count;
    const double *points;           /* [count][2] */
    const size_t *classes;          /* [count], each below n_classes */
    size_t n_classes;               /* default 2 */
    const char *const *class_names; /* [n_classes], or NULL */

    /* `scores` gives `outputs` numbers for each point. With n_classes of them, the highest wins.
     * With one, the default, class 1 wins at the threshold and above. Return scores, not decisions,
     * or the border will be jagged. */
    gw_plot_function scores;
    size_t outputs;
    double threshold;
    bool hide_confidence; /* otherwise a region is darker where its class wins more clearly */

    /* The lines c₀ + c₁x + c₂y = 0 of hidden units, as [n_lines][3]. */
    size_t n_lines;
    const double *lines;
} gw_boundary_view;

/* Labelled points over the regions that a classifier gives to each class. */
gw_status gw_plot_boundary(const gw_boundary_view *boundary, const char *path,
                           const gw_plot_options *options, gw_failure *failure);

typedef struct gw_line_update {
    size_t epoch, row; /* the point that caused it; the row counts from 0 */
    double line[3];    /* b, w₁ and w₂ after it */
} gw_line_update;

/* Plots a line between two classes as it moves, beside a table of its n positions. The first entry
 * is the initial line, and its row is ignored. Only the view's points and classes are used. */
gw_status gw_plot_updates(const gw_boundary_view *points, size_t n, const gw_line_update *updates,
                          const char *path, const gw_plot_options *options, gw_failure *failure);

GW_END_DECLS

#endif
