/* Pictures that run a computation in order to show it. None changes its arguments. If the path ends
 * in .html, a plot becomes a page with a slider. */
#ifndef GRADWEAVE_PICTURES_H
#define GRADWEAVE_PICTURES_H

#include <gradweave/model.h>
#include <gradweave/perceptron.h>

#define GW_MAX_DESCENTS 4

GW_BEGIN_DECLS

typedef struct gw_descent_options {
    /* The learning rates, with a path for each. A 0 ends the list, and a negative rate climbs. By
     * default it finds one rate that goes steadily downhill. */
    double rates[GW_MAX_DESCENTS];
    size_t steps; /* default 30 */
    gw_plot_options plot;
} gw_descent_options;

/* Plots gradient descent on `height` over its contours. The n leaves must be two scalars or one
 * vector of length 2. The paths start at their values. */
gw_status gw_plot_gradient_descent(gw_node height, size_t n, const gw_node *leaves,
                                   const char *path, const gw_descent_options *options);

typedef struct gw_perceptron_lesson {
    double start[3]; /* b, w₁ and w₂ */
    double rate;     /* default 1 */
    size_t epochs;   /* the most to run; it also stops at GW_MAX_PLOTTED_UPDATES */
    gw_plot_options plot;
} gw_perceptron_lesson;

/* Trains a perceptron on the points in order, and plots its updates. Class 1 is the target +1. */
gw_status gw_plot_perceptron(const gw_boundary_view *points, const char *path,
                             const gw_perceptron_lesson *lesson, gw_failure *failure);

/* The same for a table with two number columns and two classes. The numbers are not scaled. */
gw_status gw_table_plot_perceptron(const gw_table *table, const char *path,
                                   const gw_perceptron_lesson *lesson, gw_failure *failure);

/* Draws the network on one row of the table, counted from 0. It shows the scaled numbers that the
 * model trains on. `rate` is the learning rate η, by default 1. */
gw_status gw_model_draw_row(gw_model *model, const gw_table *table, size_t row, double rate,
                            const char *path, const gw_network_view_options *options,
                            gw_failure *failure);

GW_END_DECLS

#endif
