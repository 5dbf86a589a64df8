/* A perceptron computes AND and OR, and learns them. XOR takes a hidden layer. */
#include "lesson.h"

static const double inputs[] = {0, 0, 0, 1, 1, 0, 1, 1};
static const double AND[] = {-1, -1, -1, 1}, OR[] = {-1, 1, 1, 1}, XOR[] = {-1, 1, 1, -1};

static bool computes(gw_mlp *network, const double *gate) {
    double outputs[4];
    bool right = gw_mlp_predict(network, 4, inputs, outputs) == GW_OK;
    for (size_t i = 0; right && i < 4; i++) right = outputs[i] * gate[i] > 0;
    return right;
}

static void plot(gw_mlp *network, const double *gate, const char *title, const char *path) {
    size_t classes[4];
    for (size_t i = 0; i < 4; i++) classes[i] = gate[i] > 0;
    const gw_mlp_info info = gw_mlp_inspect(network);
    const size_t hidden = info.n_layers > 1 ? info.layers[0].width : 0;
    double lines[4][3];
    for (size_t j = 0; j < hidden; j++) gw_perceptron_boundary(network, j, 3, lines[j]);
    const gw_boundary_view view = {.count = 4,
                                   .points = inputs,
                                   .classes = classes,
                                   .class_names = (const char *[]){"false", "true"},
                                   .scores = gw_mlp_function(network, NULL),
                                   .n_lines = hidden,
                                   .lines = lines[0]};
    const gw_plot_options options = {title, "x₁", "x₂", -0.5, 1.5, -0.5, 1.5, .allocator = {0}};
    gw_failure failure = {0};
    gw_plot_boundary(&view, path, &options, &failure);
    stop_on_failure(&failure);
}

static void given_weights(gw_graph *g) {
    gw_mlp *perceptron = gw_perceptron_new(g, 2, 1);
    gw_perceptron_set_boundary(perceptron, 0, 3, (double[]){-0.5, 1, 1});
    claim(computes(perceptron, OR), "sign(−0.5 + x₁ + x₂) is OR");
    gw_perceptron_set_boundary(perceptron, 0, 3, (double[]){-1.5, 1, 1});
    claim(computes(perceptron, AND), "sign(−1.5 + x₁ + x₂) is AND");
    plot(perceptron, AND, "AND: −1.5 + x₁ + x₂ = 0", "and.svg");
    gw_mlp_draw(perceptron, NULL, (const char *[]){"AND"}, "perceptron.png", NULL);
    gw_mlp_free(perceptron);
}

static void update_by_update(gw_graph *g) {
    double b = 0, w[2] = {0, 0};
    for (size_t mistakes = 1; mistakes > 0;) {
        mistakes = 0;
        for (size_t row = 0; row < 4; row++) {
            const double *x = &inputs[2 * row], t = AND[row];
            const double o = b + w[0] * x[0] + w[1] * x[1] >= 0 ? 1 : -1;
            if (o == t) continue;
            b += t;
            for (size_t i = 0; i < 2; i++) w[i] += t * x[i];
            mistakes++;
        }
    }

    gw_mlp *perceptron = gw_perceptron_new(g, 2, 1);
    gw_perceptron_train(perceptron, &(gw_rows){.count = 4, .doubles = {inputs, AND}},
                        &(gw_perceptron_options){.in_order = true}, NULL);
    double c[3] = {0};
    gw_perceptron_boundary(perceptron, 0, 3, c);
    gw_mlp_free(perceptron);
    claim(b == -3 && w[0] == 2 && w[1] == 1, "the rule ends at −3 + 2x₁ + x₂");
    claim(c[0] == b && c[1] == w[0] && c[2] == w[1], "so does the library");

    gw_failure failure = {0};
    const gw_boundary_view points = {.count = 4,
                                     .points = inputs,
                                     .classes = (size_t[]){0, 0, 0, 1},
                                     .class_names = (const char *[]){"false", "true"}};
    gw_plot_perceptron(&points, "and_updates.svg", NULL, &failure);
    gw_plot_perceptron(&points, "and_updates.html", NULL, &failure);
    stop_on_failure(&failure);
}

static bool perceptron_learns(gw_graph *g, const double *gate) {
    gw_mlp *perceptron = gw_perceptron_new(g, 2, 1);
    gw_perceptron_report report;
    gw_perceptron_train(perceptron, &(gw_rows){.count = 4, .doubles = {inputs, gate}},
                        &(gw_perceptron_options){.in_order = true}, &report);
    double c[3] = {0};
    gw_perceptron_boundary(perceptron, 0, 3, c);
    stop_on(gw_error(g));
    printf("  %zu updates give %g %+g x₁ %+g x₂, wrong on %zu of 4 rows\n", report.updates, c[0],
           c[1], c[2], report.errors);
    const bool learned = report.converged && computes(perceptron, gate);
    gw_mlp_free(perceptron);
    return learned;
}

static void mlp_learns_xor(gw_graph *g) {
    gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){2, 4, 1}, NULL);
    gw_mlp_train(mlp, &(gw_rows){.count = 4, .doubles = {inputs, XOR}}, NULL, NULL);
    gw_mlp_draw(mlp, NULL, (const char *[]){"XOR"}, "xor_network.png", NULL);
    stop_on(gw_error(g));
    claim(computes(mlp, XOR), "an MLP with four hidden units learns XOR");
    plot(mlp, XOR, "XOR, learned by a 2-4-1 network", "xor.svg");
    gw_mlp_free(mlp);
}

int main(void) {
    gw_graph *g = gw_graph_new();
    given_weights(g);
    update_by_update(g);
    claim(perceptron_learns(g, AND), "a perceptron learns AND");
    claim(perceptron_learns(g, OR), "a perceptron learns OR");
    claim(!perceptron_learns(g, XOR), "a perceptron does not learn XOR");
    mlp_learns_xor(g);
    gw_graph_free(g);
    return 0;
}
