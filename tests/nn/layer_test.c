#include "support.h"

START_TEST(activations_have_names_and_values) {
    const double x = -0.5;
    const double expected[] = {tanh(x),
                               x,
                               1 / (1 + exp(-x)),
                               tanh(x),
                               0,
                               0.01 * x,
                               x * erfc(-x / sqrt(2)) / 2,
                               log1p(exp(x)),
                               1 / (1 + exp(1)),
                               -1};
    gw_graph *g = gw_graph_new();
    const gw_node input = gw_vector(g, NULL, 2, (double[]){x, 0.5});
    for (gw_activation a = GW_DEFAULT_ACTIVATION; a <= GW_SIGN; a++) {
        ck_assert_int_eq(gw_activation_named(gw_activation_name(a)), a);
        ASSERT_CLOSE(gw_value_at(gw_activate(input, a), 0), expected[a], 1e-14);
    }
    ck_assert_str_eq(gw_activation_name(GW_LEAKY_RELU), "leaky_relu");
    ck_assert_ptr_null(gw_activation_name((gw_activation)99));
    ck_assert_int_eq(gw_activation_named("swish"), GW_DEFAULT_ACTIVATION);
    gw_graph_free(g);
}
END_TEST

START_TEST(layer_norm_works_on_each_row) {
    gw_graph *g = gw_graph_new();
    const gw_node rows = gw_matrix(g, NULL, 3, 3, (double[]){1, 2, 6, 5, 5, 5, 0, -3, 3});
    const gw_node gain = gw_vector(g, NULL, 3, (double[]){1, 2, 3}), shift = gw_var(g, NULL, 10);
    const gw_node normal = gw_layer_norm(rows, gain, shift);
    const double third = 10 + 3 * 3 / sqrt(14.0 / 3 + 1e-5);
    ASSERT_CLOSE(gw_value_at(normal, 2), third, 1e-14);
    ASSERT_CLOSE(gw_value_at(normal, 4), 10, 1e-14);
    ASSERT_CLOSE(gw_value_at(gw_layer_norm(gw_at(rows, 0), gain, shift), 2), third, 1e-14);
    gw_graph_free(g);
}
END_TEST

START_TEST(a_layer_has_named_variables_in_its_own_scope) {
    gw_graph *g = gw_graph_new();
    const gw_layer layer = gw_layer_new(g, "first", 3, 2, &(gw_layer_options){.layer_norm = true});
    ck_assert(gw_same(gw_find(g, "first.weight"), layer.weights));
    ck_assert(gw_same(gw_find(g, "first.norm.bias"), layer.shift));
    ck_assert_uint_eq(gw_shape_of(layer.weights).dims[0], 3);
    ASSERT_CLOSE(gw_value_at(layer.gain, 1), 1, 0);
    const gw_node x = gw_vector(g, "x", 3, (double[]){1, 2, 3});
    const gw_node y = gw_layer_apply(&layer, x);
    ck_assert_str_eq(gw_scope_at(g, gw_scope_of(y)).name, "first");
    ASSERT_CLOSE(gw_value_at(y, 1), tanh(gw_value_at(gw_layer_net(&layer, x), 1)), 1e-15);
    ck_assert_uint_eq(gw_scope_of(gw_sum(y)), 0);
    gw_graph_free(g);
}
END_TEST

START_TEST(first_weights_follow_the_seed_the_name_and_the_activation) {
    gw_graph *g = gw_graph_new();
    const gw_node a = gw_layer_new(g, "a", 100, 50, NULL).weights;
    const gw_node reseeded = gw_layer_new(g, "a", 100, 50, &(gw_layer_options){.seed = 1}).weights;
    const gw_node relu =
        gw_layer_new(g, "a", 100, 50, &(gw_layer_options){.activation = GW_RELU}).weights;
    ASSERT_CLOSE(gw_value(gw_norm(gw_sub(a, gw_layer_new(g, "a", 100, 50, NULL).weights))), 0, 0);
    ck_assert(gw_value_at(a, 0) != gw_value_at(gw_layer_new(g, "b", 100, 50, NULL).weights, 0));
    ck_assert(gw_value_at(a, 0) != gw_value_at(reseeded, 0));
    ASSERT_RELATIVE(gw_value(gw_mean(gw_square(a))), 2.0 / 150, 0.05);
    ASSERT_RELATIVE(gw_value(gw_mean(gw_square(relu))), 4.0 / 150, 0.05);
    gw_graph_free(g);
}
END_TEST

START_TEST(layers_of_one_name_differ_by_their_scopes) {
    gw_graph *g = gw_graph_new();
    const char *const scopes[] = {"encoder", "block", "block"};
    gw_node weights[3];
    gw_scope_begin(g, "net");
    for (size_t i = 0; i < 3; i++) {
        gw_scope_begin(g, scopes[i]);
        weights[i] = gw_layer_new(g, "fc", 2, 2, NULL).weights;
        gw_scope_end(g);
    }
    for (size_t i = 0; i < 3; i++)
        ck_assert(gw_value_at(weights[i], 0) != gw_value_at(weights[(i + 1) % 3], 0));
    ck_assert_str_eq(gw_name_of(weights[0]), "net.encoder.fc.weight");
    gw_graph_free(g);
}
END_TEST

START_TEST(dropout_changes_nothing_outside_training) {
    gw_graph *g = gw_graph_new();
    const gw_node y = gw_dropout(gw_vector(g, NULL, 2, (double[]){3, 4}), 0.5);
    ASSERT_CLOSE(gw_value(gw_norm(y)), 5, 1e-15);
    gw_graph_free(g);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, activations_have_names_and_values);
    tcase_add_test(tests, layer_norm_works_on_each_row);
    tcase_add_test(tests, a_layer_has_named_variables_in_its_own_scope);
    tcase_add_test(tests, first_weights_follow_the_seed_the_name_and_the_activation);
    tcase_add_test(tests, layers_of_one_name_differ_by_their_scopes);
    tcase_add_test(tests, dropout_changes_nothing_outside_training);
}
