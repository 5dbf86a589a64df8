#include "support.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"

static const double corners[] = {0, 0, 0, 1, 1, 0, 1, 1}, xor_targets[] = {0, 1, 1, 0};
static const gw_rows xor_rows = {.count = 4, .doubles = {corners, xor_targets}};

static void fill_at_random(size_t n, double *values, uint64_t seed) {
    gw_random random = {seed};
    for (size_t i = 0; i < n; i++) values[i] = gw_random_between(&random, -1, 1);
}

START_TEST(the_2_2_2_net_gives_the_textbook_figures) {
    gw_graph *g = gw_graph_new();
    gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){2, 2, 2},
                             &(gw_mlp_options){.hidden = GW_SIGMOID, .output = GW_SIGMOID});
    const gw_layer *layers = gw_mlp_inspect(mlp).layers;
    gw_set_values(layers[0].weights, 4, (double[]){0.15, 0.25, 0.20, 0.30});
    gw_set_values(layers[0].bias, 2, (double[]){0.35, 0.35});
    gw_set_values(layers[1].weights, 4, (double[]){0.40, 0.50, 0.45, 0.55});
    gw_set_values(layers[1].bias, 2, (double[]){0.60, 0.60});
    const double x[] = {0.05, 0.10}, t[] = {0.01, 0.99};
    const gw_node E = gw_mlp_loss(mlp, gw_vector(g, "x", 2, x), gw_vector(g, "t", 2, t));
    ck_assert_int_eq(gw_backward(E), GW_OK);
    ASSERT_RELATIVE(gw_value(E), 0.298371108760003, 1e-14);
    ASSERT_RELATIVE(gw_grad_at(layers[0].weights, 0), 0.000438567734474347, 1e-13);
    ASSERT_RELATIVE(gw_grad_at(layers[1].weights, 0), 0.0821670405642308, 1e-13);

    gw_train_report report;
    const gw_train_options one_step = {.optimizer = {.method = GW_SGD, .rate = 0.5}, .epochs = 1};
    gw_mlp_train(mlp, &(gw_rows){.count = 1, .doubles = {x, t}}, &one_step, &report);
    ASSERT_RELATIVE(report.loss, 0.298371108760003, 1e-14);
    ASSERT_RELATIVE(gw_value_at(layers[0].weights, 0), 0.15 - 0.5 * 0.000438567734474347, 1e-14);
    ASSERT_RELATIVE(gw_value_at(layers[1].weights, 0), 0.40 - 0.5 * 0.0821670405642308, 1e-14);
    gw_mlp_free(mlp);
    gw_graph_free(g);
}
END_TEST

START_TEST(the_defaults_learn_xor_from_every_seed) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        gw_graph *g = gw_graph_new();
        gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){2, 4, 1}, &(gw_mlp_options){.seed = seed});
        double outputs[4];
        gw_mlp_train(mlp, &xor_rows, NULL, NULL);
        ck_assert_int_eq(gw_mlp_predict(mlp, 4, corners, outputs), GW_OK);
        for (size_t i = 0; i < 4; i++)
            ck_assert_msg(fabs(outputs[i] - xor_targets[i]) < 0.1, "seed %d fails", (int)seed);
        gw_mlp_free(mlp);
        gw_graph_free(g);
    }
}
END_TEST

static const gw_mlp_options designs[] = {
    {.output = GW_SIGMOID},
    {.hidden = GW_RELU, .loss = GW_CROSS_ENTROPY},
    {.hidden = GW_GELU, .output = GW_SIGMOID, .loss = GW_CROSS_ENTROPY, .layer_norm = true},
    {.activations = (const gw_activation[]){GW_SOFTPLUS, GW_LEAKY_RELU, GW_SOFTMAX}}};

enum { ROWS = 23, INPUTS = 5, OUTPUTS = 3 };
static const size_t widths[] = {INPUTS, 19, 6, OUTPUTS};

static void descend_by_backward(gw_mlp *mlp, size_t rows, const double *x, const double *t) {
    gw_graph *g = gw_mlp_inspect(mlp).graph;
    const gw_node loss =
        gw_mlp_loss(mlp, gw_const_tensor(g, NULL, (gw_shape){2, {rows, INPUTS}}, x),
                    gw_const_tensor(g, NULL, (gw_shape){2, {rows, OUTPUTS}}, t));
    gw_node variables[10];
    gw_backward(loss);
    gw_descend(gw_variables(loss, GW_LENGTH(variables), variables), variables, 0.1);
}

/* Per-sample, mini-batch with a short last batch, and full-batch descent, for each design. */
START_TEST(training_equals_descent_by_the_backward_pass) {
    const size_t batch = (size_t[]){1, 7, GW_FULL_BATCH}[_i % 3];
    double x[ROWS][INPUTS], t[ROWS][OUTPUTS] = {{0}}, expected[ROWS][OUTPUTS], got[ROWS][OUTPUTS];
    fill_at_random((size_t)ROWS * INPUTS, x[0], 1);
    for (size_t row = 0; row < ROWS; row++) t[row][row % OUTPUTS] = 1;
    gw_graph *g = gw_graph_new();
    gw_mlp *trained = gw_mlp_new(g, 4, widths, &designs[_i / 3]);
    gw_mlp *by_hand = gw_mlp_new(g, 4, widths, &designs[_i / 3]);

    const size_t nodes = gw_node_count(g), step = gw_smaller(batch, ROWS);
    const gw_train_options options = {
        .optimizer = {.method = GW_SGD}, .batch = batch, .epochs = 1, .in_order = true};
    gw_mlp_train(trained, &(gw_rows){.count = ROWS, .doubles = {x[0], t[0]}}, &options, NULL);
    gw_mlp_predict(trained, ROWS, x[0], got[0]);
    ck_assert_uint_eq(gw_node_count(g), nodes);

    for (size_t row = 0; row < ROWS; row += step)
        descend_by_backward(by_hand, gw_smaller(step, ROWS - row), x[row], t[row]);
    gw_values(gw_mlp_apply(by_hand, gw_matrix(g, NULL, ROWS, INPUTS, x[0])), (size_t)ROWS * OUTPUTS,
              expected[0]);
    ASSERT_NO_ERROR(g);
    for (size_t row = 0; row < ROWS; row++)
        for (size_t k = 0; k < OUTPUTS; k++) ASSERT_CLOSE(got[row][k], expected[row][k], 1e-12);
    gw_mlp_free(trained);
    gw_mlp_free(by_hand);
    gw_graph_free(g);
}
END_TEST

START_TEST(predictions_follow_the_weights) {
    gw_graph *g = gw_graph_new();
    gw_mlp *mlp = gw_mlp_new(g, 2, (size_t[]){1, 1}, &(gw_mlp_options){.loss = GW_CROSS_ENTROPY});
    const gw_layer *layer = gw_mlp_inspect(mlp).layers;
    gw_set_at(layer->bias, 0, 0);
    for (int weight = 1; weight < 4; weight++) {
        double scores[2], output;
        float narrow[2];
        gw_set_at(layer->weights, 0, weight);
        gw_mlp_scores(mlp, 2, (double[]){1, -2}, scores);
        gw_mlp_predict(mlp, 1, (double[]){1}, &output);
        gw_mlp_predict_float(mlp, 2, (float[]){0, 1}, narrow);
        ASSERT_CLOSE(scores[1], -2.0 * weight, 0);
        ASSERT_CLOSE(output, 1 / (1 + exp(-weight)), 1e-15);
        ASSERT_CLOSE(narrow[1], output, 1e-7);
    }
    ck_assert_int_eq(gw_mlp_predict(mlp, 0, NULL, NULL), GW_OK);
    gw_mlp_free(mlp);
    gw_graph_free(g);
}
END_TEST

START_TEST(a_second_prediction_allocates_nothing) {
    ledger book = {0};
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
    gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){2, 4, 1}, NULL);
    double outputs[4];
    gw_mlp_predict(mlp, 4, corners, outputs);
    const size_t requests = book.requests;
    ck_assert_int_eq(gw_mlp_predict(mlp, 3, corners, outputs), GW_OK);
    ck_assert_uint_eq(book.requests, requests);
    gw_graph_free(g);
    gw_mlp_free(mlp);
}
END_TEST

START_TEST(gradient_descent_through_sign_is_refused) {
    gw_graph *g = gw_graph_new();
    const gw_mlp_options options = {.hidden = _i ? GW_SIGN : GW_TANH, .output = _i ? 0 : GW_SIGN};
    gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){2, 4, 1}, &options);
    ck_assert_int_eq(gw_mlp_train(mlp, &xor_rows, NULL, NULL), GW_ERROR_ARGUMENT);
    ASSERT_CONTAINS(gw_error(g), "derivative is 0");
    ASSERT_ERROR(g, "Use sigmoid");
    gw_mlp_free(mlp);
    gw_graph_free(g);
}
END_TEST

/* Large enough for threads to be used. Returns a checksum of the trained weights. */
static double train_on_threads(size_t threads, uint64_t seed) {
    enum { MANY = 300, WIDE = 256 };
    double *x = malloc(sizeof(double[MANY][WIDE]));
    fill_at_random((size_t)MANY * WIDE, x, 2);
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT, .threads = threads});
    gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){WIDE, WIDE, 4},
                             &(gw_mlp_options){.layer_norm = true, .dropout = 0.2});
    const gw_train_options options = {.optimizer = {.clip_norm = 1},
                                      .batch = 128,
                                      .epochs = 1,
                                      .validation = 0.1,
                                      .keep_last = true,
                                      .seed = seed};
    gw_mlp_train(mlp, &(gw_rows){.count = MANY, .doubles = {x, x}}, &options, NULL);
    gw_values(gw_mlp_inspect(mlp).layers[0].weights, (size_t)WIDE * WIDE, x);
    ASSERT_NO_ERROR(g);
    double checksum = 0;
    for (size_t i = 0; i < (size_t)WIDE * WIDE; i++) checksum += x[i] * (double)(i % 97 + 1);
    gw_mlp_free(mlp);
    gw_graph_free(g);
    free(x);
    return checksum;
}

START_TEST(a_seed_gives_the_same_run_on_any_thread_count) {
    const double alone = train_on_threads(1, 5);
    ASSERT_RELATIVE(train_on_threads(2, 5), alone, 0);
    ASSERT_RELATIVE(train_on_threads(3, 5), alone, 0);
    ck_assert(train_on_threads(1, 6) != alone);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_2_2_2_net_gives_the_textbook_figures);
    tcase_add_test(tests, the_defaults_learn_xor_from_every_seed);
    tcase_add_loop_test(tests, training_equals_descent_by_the_backward_pass, 0,
                        3 * (int)GW_LENGTH(designs));
    tcase_add_test(tests, predictions_follow_the_weights);
    tcase_add_test(tests, a_second_prediction_allocates_nothing);
    tcase_add_loop_test(tests, gradient_descent_through_sign_is_refused, 0, 2);
    tcase_add_test(tests, a_seed_gives_the_same_run_on_any_thread_count);
}
