/* Every kind of picture, written to the current folder. Usage: pictures [png|svg|pdf|dot] */
#include <gradweave.h>
#include <math.h>
#include <stdio.h>

static const char *format = "png";

/* The name, with the chosen extension. It lasts until the next call. */
static const char *file(const char *name) {
    static char path[64];
    snprintf(path, sizeof path, "%s.%s", name, format);
    return path;
}

/* One weight, and the chain rule from the error back to it. */
static void chain_rule(gw_graph *g) {
    gw_node w = gw_var(g, "w", 0.5);
    gw_node x = gw_name(gw_const(g, 2), "x"), t = gw_name(gw_const(g, 1), "t");
    gw_node o = gw_name(gw_sigmoid(gw_name(gw_mul(w, x), "net")), "o");
    gw_node E = gw_name(gw_square(gw_sub(t, o)), "E");
    gw_backward(E);
    gw_draw(E, file("draw-graph"), NULL);
    const size_t frames = gw_draw_steps(E, file("draw-step"), NULL);
    printf("The step view has %zu frames.\n", frames);
    gw_draw_steps(E, "draw-step.html", NULL);
}

/* A 2-2-2 network of scalars, too large for a slide as ops. */
static void statements(gw_graph *g) {
    const char *const names[] = {"w1", "w2", "w3", "w4", "b1", "b2",
                                 "w5", "w6", "w7", "w8", "b3", "b4"};
    const double weights[] = {.15, .2, .25, .3, .35, .35, .4, .45, .5, .55, .6, .6};
    for (size_t i = 0; i < 12; i++) gw_var(g, names[i], weights[i]);
    gw_name(gw_const(g, 0.05), "x1");
    gw_name(gw_const(g, 0.10), "x2");
    gw_name(gw_const(g, 0.01), "t1");
    gw_name(gw_const(g, 0.99), "t2");
    gw_node E = gw_parse(g,
                         "h1 = sigmoid(w1*x1 + w2*x2 + b1); h2 = sigmoid(w3*x1 + w4*x2 + b2);"
                         "o1 = sigmoid(w5*h1 + w6*h2 + b3); o2 = sigmoid(w7*h1 + w8*h2 + b4);"
                         "E = ((t1 - o1)^2 + (t2 - o2)^2) / 2",
                         NULL);
    gw_backward(E);
    gw_draw(E, file("draw-statements"), NULL);
}

static void descent_page(gw_graph *g) {
    const gw_node at[] = {gw_var(g, "x", -0.5), gw_var(g, "y", -1)};
    gw_node F = gw_parse(g, "F = (x^2 + y - 11)^2 + (x + y^2 - 7)^2", NULL);
    gw_plot_gradient_descent(F, 2, at, "plot-descent.html",
                             &(gw_descent_options){.rates = {0.005, 0.02}});
}

/* Two reasons why training goes nowhere: sign blocks w, and the root of 0 has no slope. */
static void faults(gw_graph *g) {
    gw_node w = gw_var(g, "w", -0.7), x = gw_var(g, "x", 0);
    gw_node vote = gw_sign(gw_scale(w, 3));
    gw_node y = gw_name(gw_add(vote, gw_sqrt(gw_mul(x, x))), "y");
    gw_backward(y);
    gw_draw(y, file("draw-faults"), NULL);
}

static gw_node layer(gw_graph *g, const char *name, gw_node input, size_t width) {
    double weights[64];
    for (size_t i = 0; i < 64; i++) weights[i] = sin((double)(i * i + width)) / 2;
    gw_scope_begin(g, name);
    gw_node W = gw_matrix(g, "W", gw_size(input), width, weights);
    gw_node output = gw_tanh(gw_matmul(input, W));
    gw_scope_end(g);
    return output;
}

static void scopes(gw_graph *g) {
    gw_node x = gw_const_tensor(g, "x", (gw_shape){1, {3}}, (double[]){1, -2, 0.5});
    gw_node loss = gw_name(gw_sum(layer(g, "output", layer(g, "hidden", x, 8), 2)), "loss");
    gw_backward(loss);
    const gw_draw_options options = {.collapse = (const char *[]){"hidden", NULL}, .digits = 2};
    gw_draw(loss, file("draw-scopes"), &options);
}

static void layers(gw_graph *g) {
    gw_node x = gw_batch(g, "images", (gw_shape){4, {8, 1, 28, 28}});
    x = gw_max_pool(gw_relu(gw_nn_conv(x, "conv1", 6, 5, NULL)), 2, NULL);
    x = gw_max_pool(gw_relu(gw_nn_conv(x, "conv2", 16, 5, NULL)), 2, NULL);
    gw_draw(gw_nn_linear(gw_nn_flatten(x), "head", 10, NULL), file("draw-layers"), NULL);
}

/* A million nodes, with one NaN far inside. */
static void haystack(gw_graph *g) {
    gw_node rate = gw_var(g, "rate", 0.99), state = gw_var(g, "start", 2);
    for (int step = 0; step < 500000; step++) {
        state = gw_cos(gw_mul(state, rate));
        if (step == 300000) state = gw_log(gw_shift(state, -1));
    }
    gw_draw(state, file("draw-million"), &(gw_draw_options){.max_nodes = 9});
}

static void xor_network(gw_failure *failure) {
    const gw_layer_view layers[] = {
        {2, (double[]){1, -1, 1, -1}, (double[]){-0.5, 1.5}, "sign"},
        {1, (double[]){1, 1}, (double[]){-1.5}, "sign"},
    };
    const gw_network_view network = {2, 2, layers, NULL, (const char *[]){"XOR"}};
    gw_draw_network(&network, file("draw-network"), NULL, failure);
}

static gw_status valley(size_t n, const double *points, double *values, void *data) {
    (void)data;
    for (size_t i = 0; i < n; i++)
        values[i] = pow(points[2 * i], 2) + 8 * pow(points[2 * i + 1], 2);
    return GW_OK;
}

/* Gradient descent down that valley, at two rates. */
static void descents(gw_graph *g, gw_failure *failure) {
    enum { STEPS = 25 };
    const double rates[] = {0.11, 0.04};
    double xs[2][STEPS], ys[2][STEPS], heights[2][STEPS];
    for (size_t run = 0; run < 2; run++) {
        const gw_node at[] = {gw_var(g, "x", -4), gw_var(g, "y", 1.5)};
        gw_node height = gw_add(gw_square(at[0]), gw_scale(gw_square(at[1]), 8));
        for (size_t step = 0; step < STEPS; step++) {
            xs[run][step] = gw_value(at[0]);
            ys[run][step] = gw_value(at[1]);
            heights[run][step] = gw_value(height);
            gw_backward(height);
            gw_descend(2, at, rates[run]);
        }
    }
    const gw_series paths[] = {{"rate 0.11", STEPS, xs[0], ys[0]},
                               {"rate 0.04", STEPS, xs[1], ys[1]}};
    const gw_plot_function surface = {valley, NULL, "x² + 8y²"};
    gw_plot_descent(&surface, 2, paths, "plot-descent.svg", NULL, failure);

    const gw_series losses[] = {{"rate 0.11", STEPS, NULL, heights[0]},
                                {"rate 0.04", STEPS, NULL, heights[1]}};
    gw_plot_loss(2, losses, "plot-loss.svg", &(gw_plot_options){.x_label = "step"}, failure);
}

static gw_status line_score(size_t n, const double *points, double *values, void *data) {
    (void)data;
    for (size_t i = 0; i < n; i++) values[i] = points[2 * i] + points[2 * i + 1] - 0.5;
    return GW_OK;
}

static gw_status cubic(size_t n, const double *x, double *values, void *data) {
    (void)data;
    for (size_t i = 0; i < n; i++) values[i] = 0.857 * x[i] - 0.0934 * pow(x[i], 3);
    return GW_OK;
}

static void fits(gw_failure *failure) {
    const gw_boundary_view boundary = {
        .count = 4,
        .points = (double[]){0, 0, 0, 1, 1, 0, 1, 1},
        .classes = (size_t[]){0, 1, 1, 0},
        .class_names = (const char *[]){"false", "true"},
        .scores = {.evaluate = line_score},
    };
    gw_plot_boundary(&boundary, "plot-boundary.svg",
                     &(gw_plot_options){.title = "No line separates XOR"}, failure);

    double x[25], y[25];
    for (int i = 0; i < 25; i++) {
        x[i] = (i - 12) / 4.0;
        y[i] = sin(x[i]);
    }
    gw_plot_fit(&(gw_series){"sin x", 25, x, y}, 1, &(gw_plot_function){cubic, NULL, "cubic"},
                "plot-fit.svg", NULL, failure);
}

/* Each point of a grid reads its neighbours and the first point. One more equation reads all. */
static void sparsity(gw_graph *g, gw_failure *failure) {
    gw_node u = gw_matrix(g, "u", 6, 6, NULL), r = gw_mul(u, gw_at(gw_at(u, 0), 0));
    for (int axis = 0; axis < 2; axis++) {
        gw_node wide = gw_pad(u, axis, 1, 8);
        r = gw_sub(r, gw_add(gw_slice(wide, axis, 0, 6), gw_slice(wide, axis, 2, 8)));
    }
    gw_node rows[] = {gw_reshape(r, (gw_shape){1, {36}}), gw_expand(gw_sum(u), 0)};
    gw_sparse *J = gw_sparse_jacobian(gw_concat(2, rows, 0), 1, &u);
    if (J) gw_plot_sparsity(J, "plot-sparsity.svg", NULL, failure);
    gw_sparse_free(J);
}

int main(int argc, char **argv) {
    if (argc > 1) format = argv[1];
    gw_graph *g = gw_graph_new();
    gw_failure failure = {0};
    chain_rule(g);
    statements(g);
    descent_page(g);
    faults(g);
    scopes(g);
    layers(g);
    haystack(g);
    xor_network(&failure);
    descents(g, &failure);
    fits(&failure);
    sparsity(g, &failure);

    const char *error = failure.status != GW_OK ? failure.message : gw_error(g);
    if (error) fprintf(stderr, "%s\n", error);
    gw_graph_free(g);
    return error != NULL;
}
