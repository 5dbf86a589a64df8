#include "base/memory.h"
#include "support.h"

static gw_node (*const kinds[])(gw_node, const char *, size_t,
                                const gw_nn_recurrent_options *) = {gw_nn_lstm, gw_nn_gru};

static gw_node random_input(gw_graph *graph, gw_shape shape) {
    return gw_initialize(gw_tensor(graph, "x", shape, NULL), (gw_init){.kind = GW_INIT_NORMAL});
}

START_TEST(the_gradient_matches_differences) {
    gw_graph *graph = gw_graph_new();
    gw_recurrent_state last;
    const gw_node y = kinds[_i](random_input(graph, (gw_shape){3, {2, 4, 3}}), "rnn", 2,
                                &(gw_nn_recurrent_options){2, true, true, .last = &last});
    ck_assert(gw_size(y) == 32 && gw_shape_of(y).dims[1] == 4 && gw_shape_of(last.h).dims[0] == 4);
    ck_assert_uint_eq(gw_size(gw_find(graph, "rnn.weight_ih_l1_reverse")), _i ? 24 : 32);
    const gw_gradient_report report =
        gw_check_gradient(gw_add(gw_sum(gw_sin(y)), gw_norm(_i ? last.h : last.c)),
                          &(gw_gradient_check_options){.max_elements = 3});
    ck_assert_msg(report.verdict == GW_HOLDS, "%s", report.message);
    gw_graph_free(graph);
}
END_TEST

START_TEST(a_sequence_can_go_on_from_a_state) {
    gw_graph *graph = gw_graph_new();
    const gw_node x = random_input(graph, (gw_shape){2, {7, 3}});
    gw_nn_recurrent_options options = {.layers = 2};
    const gw_node whole = kinds[_i](x, "rnn", 5, &options);
    options.last = &options.first;
    kinds[_i](gw_slice(x, 0, 0, 4), "rnn", 5, &options);
    const gw_node rest = kinds[_i](gw_slice(x, 0, 4, 7), "rnn", 5, &options);
    ASSERT_NO_ERROR(graph);
    for (size_t i = 0; i < 15; i++)
        ASSERT_CLOSE(gw_value_at(rest, i), gw_value_at(whole, 20 + i), 1e-14);
    gw_graph_free(graph);
}
END_TEST

/* The first of six bits must be remembered. The last batch of each epoch is short. */
START_TEST(training_teaches_it_to_remember) {
    enum { ROWS = 64, STEPS = 6 };
    double bits[ROWS * STEPS], firsts[ROWS], losses[3];
    for (size_t i = 0; i < GW_LENGTH(bits); i++) bits[i] = i / STEPS >> i % STEPS & 1 ? 1 : -1;
    for (size_t i = 0; i < ROWS; i++) firsts[i] = bits[i * STEPS];
    gw_graph *graph = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    const gw_node in[] = {gw_batch(graph, "x", (gw_shape){3, {24, STEPS, 1}}),
                          gw_batch(graph, "t", (gw_shape){2, {24, 1}})},
                  h = kinds[_i](in[0], "rnn", 8, &(gw_nn_recurrent_options){.batch_first = true}),
                  y = gw_nn_linear(gw_at_axis(h, 1, STEPS - 1), "out", 1, NULL),
                  loss = gw_mean(gw_square(gw_sub(y, in[1])));
    gw_node weights[6], slopes[6];
    gw_update updates[6];
    ck_assert_uint_eq(gw_variables(loss, 6, weights), 6);
    gw_derive_all(loss, 6, weights, slopes);
    for (size_t i = 0; i < 6; i++)
        updates[i] = (gw_update){weights[i], gw_sub(weights[i], gw_scale(slopes[i], 0.3))};
    gw_program *step =
        gw_compile_with(2, in, 1, &loss, &(gw_compile_options){6, .updates = updates});
    for (int epoch = 0; epoch < 300; epoch++)
        ck_assert_msg(gw_run_rows(step, ROWS, (const double *[]){bits, firsts},
                                  (double *[]){losses}) == GW_OK,
                      "%s", gw_program_error(step));
    ck_assert_double_lt(losses[0] + losses[1] + losses[2], 0.03);
    gw_program_free(step), gw_graph_free(graph);
}
END_TEST

START_TEST(bad_shapes_are_named) {
    gw_graph *graph = gw_graph_new();
    const gw_node x = random_input(graph, (gw_shape){3, {5, 2, 3}}), row = gw_at(gw_at(x, 0), 0);
    const size_t count = gw_node_count(graph);
    gw_nn_lstm(row, "a", 4, NULL);
    ASSERT_ERROR(graph, "gw_nn_lstm 'a' on (3): x needs an axis of steps");
    gw_nn_lstm(x, "a", 4, &(gw_nn_recurrent_options){.first.h = x});
    ASSERT_ERROR(graph, "an initial state must be");
    gw_nn_gru(x, "a", 4, &(gw_nn_recurrent_options){.first.c = x});
    ASSERT_ERROR(graph, "no state c");
    gw_nn_gru(x, NULL, 4, NULL);
    ASSERT_ERROR(graph, "needs a name");
    gw_nn_gru(x, "a", 4, &(gw_nn_recurrent_options){.layers = 2, .dropout = 1});
    ASSERT_ERROR(graph, "probability");
    ck_assert_uint_eq(gw_node_count(graph), count);
    gw_graph_free(graph);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_gradient_matches_differences, 0, 2);
    tcase_add_loop_test(tests, a_sequence_can_go_on_from_a_state, 0, 2);
    tcase_add_loop_test(tests, training_teaches_it_to_remember, 0, 2);
    tcase_add_test(tests, bad_shapes_are_named);
}
