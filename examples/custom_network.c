/* A network wired node by node, with a shared weight and a skip connection:
 * o = v · tanh(w · tanh(w·x + b)) + skip · x. */
#include "lesson.h"

enum { ROWS = 32 };

int main(void) {
    double xs[ROWS], ts[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        xs[i] = 4.0 * (double)i / (ROWS - 1) - 2;
        ts[i] = 2 * tanh(1.5 * tanh(1.5 * xs[i] + 0.5)) - 0.75 * xs[i];
    }

    gw_graph *g = gw_graph_new();
    gw_node x = gw_name(gw_const(g, 1), "x"), t = gw_name(gw_const(g, 1), "t");
    gw_node w = gw_var(g, "w", 1), b = gw_var(g, "b", 0);
    gw_node v = gw_var(g, "v", 1), skip = gw_var(g, "skip", 0);
    gw_node first = gw_name(gw_tanh(gw_add(gw_mul(w, x), b)), "h1");
    gw_node second = gw_name(gw_tanh(gw_mul(w, first)), "h2"); /* w again */
    gw_node o = gw_name(gw_add(gw_mul(v, second), gw_mul(skip, x)), "o");
    gw_node E = gw_name(gw_square(gw_sub(t, o)), "E");

    const gw_objective objective = {.loss = E, .inputs = {x, t}};
    const gw_rows rows = {.count = ROWS, .doubles = {xs, ts}};
    const gw_train_options options = {.optimizer = {.method = GW_SGD}, .epochs = 300};
    gw_train_report report;
    gw_train(&objective, &rows, &options, &report);
    gw_backward(E);
    gw_draw(E, "custom_network.png", &(gw_draw_options){.top_down = true});
    stop_on(gw_error(g));

    printf("  w = %.4f, b = %.4f, v = %.4f, skip = %.4f; mean error %.1e\n", gw_value(w),
           gw_value(b), gw_value(v), gw_value(skip), report.loss);
    claim(hypot(gw_value(w) - 1.5, gw_value(skip) + 0.75) < 1e-3,
          "training finds the weights that made the data");
    gw_graph_free(g);
    return 0;
}
