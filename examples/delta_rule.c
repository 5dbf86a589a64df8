/* The δ rule, derived by hand, beside automatic differentiation. */
#include "lesson.h"

static const double eta = 0.5;

static void compare(const char *what, double by_hand, double automatic) {
    printf("  by hand %18.15f, by gw_backward %18.15f\n", by_hand, automatic);
    claim(fabs(by_hand - automatic) < 1e-14, what);
}

static void one_neuron(gw_graph *g) {
    const double inputs[] = {1, 2, -1}, target = 1;
    gw_node w = gw_vector(g, "w", 3, (double[]){0.5, -0.3, 0.8});
    gw_node x = gw_const_tensor(g, "x", (gw_shape){1, {3}}, inputs);
    gw_node net = gw_name(gw_add(gw_dot(w, x), gw_var(g, "b", 0.1)), "net");
    gw_node out = gw_name(gw_sigmoid(net), "o");
    gw_node E = gw_name(gw_squared_error(out, gw_name(gw_const(g, target), "t")), "E");
    gw_backward(E);
    stop_on(gw_error(g));

    const double o = gw_value(out);
    const double delta = (target - o) * o * (1 - o);
    compare("δ = (t − o) o (1 − o)", delta, -gw_grad(net));
    for (size_t i = 0; i < 3; i++)
        compare("Δw = η δ x", eta * delta * inputs[i], -eta * gw_grad_at(w, i));

    const double before = gw_value(E);
    gw_descend(1, &w, eta);
    printf("  E goes from %.6f to %.6f\n", before, gw_value(E));
    claim(gw_value(E) < before, "the step lowers the error");
}

static void hidden_layer(gw_graph *g) {
    gw_node x = gw_const_tensor(g, "x", (gw_shape){1, {2}}, (double[]){0.05, 0.10});
    gw_node t = gw_const_tensor(g, "t", (gw_shape){1, {2}}, (double[]){0.01, 0.99});
    gw_node V = gw_matrix(g, "V", 2, 2, (double[]){0.15, 0.20, 0.25, 0.30});
    gw_node W = gw_matrix(g, "W", 2, 2, (double[]){0.40, 0.45, 0.50, 0.55});
    gw_node hidden_net = gw_name(gw_add(gw_matmul(V, x), gw_var(g, "a", 0.35)), "hidden net");
    gw_node hidden = gw_name(gw_sigmoid(hidden_net), "h");
    gw_node out = gw_name(gw_sigmoid(gw_add(gw_matmul(W, hidden), gw_var(g, "b", 0.60))), "o");
    gw_node E = gw_name(gw_squared_error(out, t), "E");
    gw_backward(E);
    gw_draw(E, "delta_rule.png", &(gw_draw_options){.top_down = true});
    stop_on(gw_error(g));

    for (size_t j = 0; j < 2; j++) {
        double blame = 0;
        for (size_t k = 0; k < 2; k++) {
            const double o = gw_value_at(out, k);
            blame += gw_value_at(W, 2 * k + j) * (gw_value_at(t, k) - o) * o * (1 - o);
        }
        const double h = gw_value_at(hidden, j);
        compare("hidden δ = h (1 − h) Σ w δ", h * (1 - h) * blame, -gw_grad_at(hidden_net, j));
    }
}

int main(void) {
    gw_graph *g = gw_graph_new();
    one_neuron(g);
    gw_graph_reset(g);
    hidden_layer(g);
    gw_graph_free(g);
    return 0;
}
