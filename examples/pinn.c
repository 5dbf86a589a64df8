/* A physics-informed network (networks/pinn.h) solves Burgers' equation for −1 ≤ x ≤ 1 and
 * 0 ≤ t ≤ 1. It is told u only at the start and at the two ends, and the equation does the rest.
 * Usage: pinn [--quick] */
#include "networks/pinn.h"

#include "course.h"

enum { POINTS = 4096, PLOTTED = 41 };

/* A front that moves to the right, and an exact solution. */
static double front(double x, double t) {
    return 0.5 - 0.5 * tanh((x - 0.5 * t) / (4 * VISCOSITY));
}

static gw_rows scatter_points(void) {
    static double points[POINTS][2], given[POINTS], known[POINTS];
    uint64_t seed = 1;
    for (size_t i = 0; i < POINTS; i++) {
        const double x = noise(&seed), t = fabs(noise(&seed));
        const bool at_start = i % 8 == 0, at_an_end = i % 8 == 1;
        points[i][0] = at_an_end ? copysign(1, x) : x;
        points[i][1] = at_start ? 0 : t;
        known[i] = at_start || at_an_end;
        given[i] = known[i] * front(points[i][0], points[i][1]);
    }
    return (gw_rows){.count = POINTS, .doubles = {points[0], given, known}};
}

static gw_status u_at_last(size_t n, const double *xs, double *values, void *program) {
    for (size_t i = 0; i < n; i++)
        if (run_at_points(1, (double[]){xs[i], 1}, &values[i], program) != GW_OK)
            stop_on(gw_program_error(program));
    return GW_OK;
}

int main(int argc, char **argv) {
    const course c = begin_course(argc, argv, "pinn", NULL);
    const network net = pinn(c.graph, 256);
    take_course(&c, &net, scatter_points(), 300, 0.005);

    gw_program *program = predictor(&net);
    double xs[PLOTTED], exact[PLOTTED], worst = 0;
    for (size_t i = 0; i < PLOTTED; i++) {
        double u;
        xs[i] = 2 * (double)i / (PLOTTED - 1) - 1;
        exact[i] = front(xs[i], 1);
        u_at_last(1, &xs[i], &u, program);
        worst = fmax(worst, fabs(u - exact[i]));
    }
    printf("  at t = 1 the largest error is %.1e\n", worst);
    if (!c.quick) claim(worst < 0.01, "the network has moved the front to the right place");

    gw_failure failure = {0};
    gw_plot_fit(&(gw_series){"exact", PLOTTED, xs, exact}, 1,
                &(gw_plot_function){u_at_last, program, "network"}, "pinn_front.svg",
                &(gw_plot_options){.title = "u at t = 1", .x_label = "x", .y_label = "u"},
                &failure);
    stop_on_failure(&failure);
    gw_program_free(program);
    gw_graph_free(c.graph);
    return 0;
}
