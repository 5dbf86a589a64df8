/* Fits the four rates of the Lotka-Volterra equations to noisy counts of the prey alone. The ODE
 * solver is a gw_scan, and least squares differentiates through it. */
#include "lesson.h"

enum { RATES = 4, COUNTS = 40, STEPS_PER_COUNT = 10, STEPS = COUNTS * STEPS_PER_COUNT };
#define STEP 0.025

/* u holds the prey and the predators. */
static gw_node growth(gw_node rates, gw_node u) {
    const gw_node prey = gw_at(u, 0), predators = gw_at(u, 1);
    const gw_node births = gw_sub(gw_at(rates, 0), gw_mul(gw_at(rates, 1), predators));
    const gw_node meals = gw_sub(gw_mul(gw_at(rates, 2), prey), gw_at(rates, 3));
    return gw_mul(u, gw_stack(2, (gw_node[]){births, meals}));
}

/* The classical Runge-Kutta method. Row i of the result is u after i steps. */
static gw_node simulate(gw_node rates, gw_node initial) {
    const gw_node u = gw_state_like(initial);
    const gw_node k1 = growth(rates, u);
    const gw_node k2 = growth(rates, gw_add(u, gw_scale(k1, STEP / 2)));
    const gw_node k3 = growth(rates, gw_add(u, gw_scale(k2, STEP / 2)));
    const gw_node k4 = growth(rates, gw_add(u, gw_scale(k3, STEP)));
    const gw_node slopes = gw_add(gw_add(k1, k4), gw_scale(gw_add(k2, k3), 2));
    gw_node path;
    gw_scan(STEPS, 1, &(gw_carry){initial, u, gw_add(u, gw_scale(slopes, STEP / 6))}, NULL,
            &(gw_scan_options){.n_collected = 1, .collect = &u, .collected = &path});
    return path;
}

/* Draws straight lines between the values at the steps. */
static gw_status between_steps(size_t n, const double *times, double *values, void *at_steps) {
    const double *u = at_steps;
    for (size_t i = 0; i < n; i++) {
        const double steps = times[i] / STEP, whole = fmin(fmax(floor(steps), 0), STEPS - 2);
        const size_t k = (size_t)whole;
        values[i] = u[k] + (steps - whole) * (u[k + 1] - u[k]);
    }
    return GW_OK;
}

int main(void) {
    const double truth[RATES] = {1.5, 1, 0.8, 2.5}, guess[RATES] = {1.2, 0.7, 1, 3};
    gw_graph *g = gw_graph_new();
    const gw_node rates = gw_vector(g, "rates", RATES, truth);
    const gw_node initial = gw_const_tensor(g, "initial", (gw_shape){1, {2}}, (double[]){1, 1});
    const gw_node path = simulate(rates, initial), prey = gw_at_axis(path, 1, 0);
    const gw_node counted = gw_slice_step(prey, 0, 0, STEPS, STEPS_PER_COUNT);

    double times[COUNTS], counts[COUNTS], curves[3][STEPS];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNTS; i++) {
        times[i] = (double)(i * STEPS_PER_COUNT) * STEP;
        counts[i] = gw_value_at(counted, i) + 0.2 * noise(&seed);
    }
    gw_set_values(rates, RATES, guess);
    gw_values(prey, STEPS, curves[0]);

    double errors[RATES];
    gw_solver_report report;
    const gw_node data = gw_const_tensor(g, "counts", (gw_shape){1, {COUNTS}}, counts);
    gw_least_squares(gw_sub(counted, data), &(gw_solver_options){.errors = errors}, &report);
    stop_on(gw_error(g));

    printf("  %zu steps; the residual deviation is %.3f\n", report.steps, report.deviation);
    bool found = true;
    for (size_t i = 0; i < RATES; i++) {
        const double rate = gw_value_at(rates, i);
        printf("  rate %zu is %.3f ± %.3f; the true one is %g\n", i, rate, errors[i], truth[i]);
        found &= fabs(rate - truth[i]) < 3 * errors[i] && errors[i] < 0.1 * truth[i];
    }
    claim(found, "each rate is within three standard errors of the truth, and those are small");

    gw_values(prey, STEPS, curves[1]);
    gw_values(gw_at_axis(path, 1, 1), STEPS, curves[2]);
    const gw_plot_function lines[] = {{between_steps, curves[1], "prey, fitted"},
                                      {between_steps, curves[2], "predators, inferred"},
                                      {between_steps, curves[0], "prey, initial guess"}};
    gw_failure failure = {0};
    const gw_plot_options look = {
        .title = "Lotka-Volterra", .x_label = "time", .y_label = "population", .x_max = 9.9};
    gw_plot_fit(&(gw_series){"prey, counted", COUNTS, times, counts}, LENGTH(lines), lines,
                "ode_fit.svg", &look, &failure);
    stop_on_failure(&failure);
    gw_graph_free(g);
    return 0;
}
