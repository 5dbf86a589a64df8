/* Pictures that run a computation to show it. None changes its arguments. To a path that ends in
 * .html, the plots are a page with a slider. */
#ifndef GRADWEAVE_PICTURES_H
#define GRADWEAVE_PICTURES_H

#include <gradweave/model.h>
#include <gradweave/perceptron.h>

#define GW_MAX_DESCENTS 4

GW_BEGIN_DECLS

typedef struct gw_descent_options {
    /* A path for each rate up to the first 0; a negative one climbs. With none, it finds a rate at
     * which no step rises. */
    double rates[GW_MAX_DESCENTS];
    size_t steps; /* 0 is 30 */
    gw_plot_options plot;
} gw_descent_options;

/* Gradient descent on `height`, over its contours. The n leaves are two scalars or one vector of
 * two, and the paths start at their values. */
gw_status gw_plot_gradient_descent(gw_node height, size_t n, const gw_node *leaves,
                                   const char *path, const gw_descent_options *options);

typedef struct gw_perceptron_lesson {
    double start[3]; /* b, w₁ and w₂ */
    double rate;     /* 0 is 1 */
    size_t epochs;   /* at most; 0 goes on to convergence or GW_MAX_PLOTTED_UPDATES */
    gw_plot_options plot;
} gw_perceptron_lesson;

/* Shows a perceptron the points in order, and plots its updates. Class 1 is the target +1. */
gw_status gw_plot_perceptron(const gw_boundary_view *points, const char *path,
                             const gw_perceptron_lesson *lesson, gw_failure *failure);

/* The same for a table of two number columns and two classes, with the numbers as they stand. */
gw_status gw_table_plot_perceptron(const gw_table *table, const char *path,
                                   const gw_perceptron_lesson *lesson, gw_failure *failure);

/* The network view of one row of the table, counted from 0, with the scaled numbers that the
 * model trains on. The rate is η; 0 is 1. */
gw_status gw_model_draw_row(gw_model *model, const gw_table *table, size_t row, double rate,
                            const char *path, const gw_network_view_options *options,
                            gw_failure *failure);

GW_END_DECLS

#endif
