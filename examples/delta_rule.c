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
    gw_node hidden_net = gw_name(gw_add(gw_matmul(V, x), gw_var(g, "a", 0.35)), "u");
    gw_node hidden = gw_name(gw_sigmoid(hidden_net), "h");
    gw_node net = gw_name(gw_add(gw_matmul(W, hidden), gw_var(g, "b", 0.60)), "z");
    gw_node out = gw_name(gw_sigmoid(net), "o");
    gw_node E = gw_name(gw_squared_error(out, t), "E");
    gw_backward(E);
    gw_draw(E, "delta_rule.png", &(gw_draw_options){.boxes = GW_BOXES_STATEMENTS, .digits = 2});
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

    gw_parse(g, "δ₂ = (t − o) ⊙ o ⊙ (1 − o); δ₁ = (Wᵀ δ₂) ⊙ h ⊙ (1 − h)", NULL);
    gw_node delta = gw_find(g, "δ₁"), step = gw_scale(gw_outer(delta, x), eta);
    for (size_t j = 0; j < 2; j++)
        compare("δ₁ = (Wᵀδ₂) ⊙ h ⊙ (1 − h)", gw_value_at(delta, j), -gw_grad_at(hidden_net, j));
    for (size_t i = 0; i < 4; i++)
        compare("ΔV = η δ₁ xᵀ", gw_value_at(step, i), -eta * gw_grad_at(V, i));
}

/* The same network as an MLP, which stores a row of weights for each input. */
static void one_sample(gw_graph *g) {
    const gw_mlp_options sigmoids = {.hidden = GW_SIGMOID, .output = GW_SIGMOID};
    gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){2, 2, 2}, &sigmoids);
    stop_on(gw_error(g));
    const gw_layer *layers = gw_mlp_inspect(mlp).layers;
    gw_set_values(layers[0].weights, 4, (double[]){0.15, 0.25, 0.20, 0.30});
    gw_set_values(layers[0].bias, 2, (double[]){0.35, 0.35});
    gw_set_values(layers[1].weights, 4, (double[]){0.40, 0.50, 0.45, 0.55});
    gw_set_values(layers[1].bias, 2, (double[]){0.60, 0.60});

    const gw_sample_view sample = {
        .inputs = (double[]){0.05, 0.10}, .targets = (double[]){0.01, 0.99}, .rate = eta};
    gw_mlp_draw(mlp, NULL, NULL, "delta_sample.png", &(gw_network_view_options){.sample = &sample});
    stop_on(gw_error(g));
    gw_mlp_free(mlp);
}

int main(void) {
    gw_graph *g = gw_graph_new();
    one_neuron(g);
    gw_graph_reset(g);
    hidden_layer(g);
    one_sample(g);
    gw_graph_free(g);
    return 0;
}
