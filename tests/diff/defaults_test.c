/* The obvious thing gives the right number, or an error that says why not. */
#include "support.h"

#include "base/fault_flags.h"
#include "base/memory.h"

static gw_graph *g;

static void set_up(void) { g = gw_graph_new(); }
static void tear_down(void) { gw_graph_free(g); }

static void use_floats(void) {
    gw_graph_free(g);
    g = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
}

START_TEST(the_textbook_loop_takes_the_textbook_step) {
    const gw_node w[] = {gw_var(g, "a", 0), gw_var(g, "b", 0)};
    gw_backward(gw_square(gw_shift(gw_add(w[0], w[1]), -1)));
    for (size_t i = 0; i < 2; i++) {
        if (_i)
            gw_descend(1, &w[i], 0.25);
        else
            gw_set(w[i], gw_value(w[i]) - 0.25 * gw_grad(w[i]));
    }
    ASSERT_CLOSE(gw_value(w[0]), 0.5, 0);
    ASSERT_CLOSE(gw_value(w[1]), 0.5, 0);
    ASSERT_NO_ERROR(g);
}
END_TEST

START_TEST(gradients_of_data_are_those_of_the_pass) {
    const gw_node w = gw_vector(g, "w", 2, (double[]){3, 4}), c = gw_const(g, 2);
    const gw_node x = gw_const_tensor(g, "x", (gw_shape){1, {2}}, (double[]){1, 2});
    const gw_node y = gw_dot(w, gw_mul(x, c));
    gw_backward(y);
    gw_descend(1, &w, 1);
    gw_set(c, 5), gw_set(c, 7), gw_set_at(x, 0, 9);
    ASSERT_CLOSE(gw_grad_at(x, 1), 8, 0);
    ASSERT_CLOSE(gw_grad(c), 11, 0);
    ASSERT_CLOSE(gw_grad_at(w, 1), 4, 0);
    ASSERT_CLOSE(gw_value(y), 63, 0);
    ASSERT_CLOSE(gw_value_at(x, 1), 2, 0);
    ck_assert(!gw_gradients_are_current(g));
    ck_assert(isnan(gw_edge_of(y, 0).flow));
    ASSERT_ERROR(g, "written since");
}
END_TEST

START_TEST(a_gradient_that_is_a_value_outlasts_it) {
    const gw_node a = gw_vector(g, "a", 2, (double[]){1, 2}),
                  b = gw_vector(g, "b", 2, (double[]){3, 4});
    const gw_node grown = gw_exp(b), y = gw_add(gw_dot(a, b), gw_sum(grown));
    gw_backward(y);
    gw_set_at(a, 0, 7), gw_set_values(b, 2, (double[]){0, 0});
    ASSERT_CLOSE(gw_value(y), 2, 0);
    ASSERT_CLOSE(gw_grad_at(a, 1), 4, 0);
    ASSERT_CLOSE(gw_grad_at(b, 0), 1 + exp(3), 1e-15);
}
END_TEST

/* Old turns stay in the graph, outdated, and one inner node serves them all. */
START_TEST(a_loop_that_never_rewinds_stays_right) {
    const gw_node w = _i ? gw_vector(g, "w", 1, NULL) : gw_var(g, "w", 0), twice = gw_scale(w, 2);
    gw_node first = {0};
    double expected = 0;
    for (int turn = 0; turn < 70000; turn++) {
        const gw_node miss = gw_shift(turn % 3 ? twice : gw_add(w, w), -(turn % 5)),
                      loss = gw_square(miss);
        if (turn == 0) first = loss;
        gw_backward(loss);
        gw_set(w, gw_value(w) - 0.01 * gw_grad(w));
        expected -= 0.01 * 4 * (2 * expected - turn % 5);
    }
    ASSERT_CLOSE(gw_value(w), expected, 1e-12);
    ASSERT_CLOSE(gw_value(first), 4 * expected * expected, 1e-12);
    ASSERT_CLOSE(gw_grad(first), 0, 0);
    ASSERT_NO_ERROR(g);
}
END_TEST

START_TEST(descend_refuses_to_spoil_weights) {
    const gw_node w[] = {gw_var(g, "fine", 1),
                         _i ? gw_vector(g, "w", 2, (double[]){4, 0}) : gw_var(g, "w", 0)};
    gw_backward(gw_add(w[0], gw_sum(gw_sqrt(w[1]))));
    ck_assert_int_eq(gw_descend(2, w, 0.1), GW_ERROR_DIVERGED);
    ASSERT_ERROR(g, "'w'");
    ck_assert_int_eq(gw_descend(1, w, NAN), GW_ERROR_DIVERGED);
    gw_error_clear(g);
    ASSERT_CLOSE(gw_value(w[0]), 1, 0);
    ASSERT_CLOSE(gw_value_at(w[1], 0), _i ? 4 : 0, 0);
}
END_TEST

START_TEST(naming_a_derivative_renames_nothing) {
    const gw_node x[] = {gw_var(g, "a", 2), gw_var(g, "b", 3), gw_var(g, "c", 4),
                         gw_var(g, "d", 5)};
    gw_node slopes[4];
    gw_derive_all(gw_add(gw_mul(x[0], x[1]), gw_sin(gw_add(x[2], x[3]))), 4, x, slopes);
    static const char *const names[] = {"da", "db", "dc", "dd"};
    for (size_t i = 0; i < 4; i++) gw_name(slopes[i], names[i]);
    for (size_t i = 0; i < 4; i++) {
        ck_assert_str_eq(gw_name_of(slopes[i]), names[i]);
        ck_assert_str_eq(gw_name_of(x[i]), names[i] + 1);
    }
    gw_set(x[1], 7);
    ASSERT_CLOSE(gw_value(slopes[0]), 7, 0);
}
END_TEST

/* The gradient by v from backward, from derive, from forward mode and from a program. */
static void expect_gradient(const char *formula, const char *at, size_t n, const double *expected) {
    gw_graph_reset(g);
    const gw_node written = gw_parse(g, at, NULL);
    double values[4], got[4];
    gw_values(written, n, values);
    const gw_node v = gw_tensor(g, "v", gw_shape_of(written), values),
                  y = gw_parse(g, formula, NULL);
    const gw_node derived = gw_derive(y, v), ones = gw_broadcast(gw_number(g, 1), gw_shape_of(v));
    gw_program *program = gw_compile(1, &v, 1, &derived);
    gw_run(program, values, got);
    gw_backward(y);
    double sum = 0;
    for (size_t i = 0; i < n; i++) sum += expected[i];
    for (size_t i = 0; i < n; i++)
        ck_assert_msg(is_close(gw_grad_at(v, i), expected[i], 1e-6, 0) &&
                          is_close(got[i], expected[i], 1e-6, 0) &&
                          is_close(gw_value_at(derived, i), expected[i], 1e-6, 0),
                      "%s at %s, element %zu: %g, %g and %g", formula, at, i, gw_grad_at(v, i),
                      gw_value_at(derived, i), got[i]);
    const double forward = gw_value(gw_jvp(y, 1, &v, &ones));
    ck_assert_msg(is_close(forward, sum, 1e-6, 0), "%s at %s, forward: %g", formula, at, forward);
    ASSERT_NO_ERROR(g);
    gw_program_free(program);
}

START_TEST(what_is_not_selected_sends_nothing) {
    static const struct {
        const char *formula, *at;
        double gradient[4];
    } rows[] = {
        {"sum(sqrt(relu(v)))", "[-1, 4, -2, 1]", {0, 0.25, 0, 0.5}},
        {"sum(relu(log(v)))", "[0, 2, 0.5, 4]", {0, 0.5, 0, 0.25}},
        {"sum(leaky_relu(sqrt(v) - 1, 0))", "[0, 4, 0, 16]", {0, 0.25, 0, 0.125}},
        {"sum(min(1 / v, 2))", "[0, 1, 0, 2]", {0, -1, 0, -0.25}},
        {"sum(asin(clamp(v, -1, 1)))", "[2, 0, -3, 0]", {0, 1, 0, 1}},
        {"sum(max_axis(sqrt(v), 1))", "[[0, 4], [16, 0]]", {0, 0.25, 0.125, 0}},
        {"sum(sqrt(max_axis(relu(v), 1)))", "[[-1, -2], [4, 1]]", {0, 0, 0.25, 0}},
        {"sum(slice(sqrt(v), 0, 1, 3))", "[0, 4, 1, 0]", {0, 0.25, 0.5, 0}},
        {"sum(gather(sqrt(v), [1, 1, 3]))", "[0, 4, 0, 1]", {0, 0.5, 0, 0.5}},
        {"r = sqrt(v); r[1] + r[3] + sum(r[1:2])", "[0, 4, 0, 1]", {0, 0.5, 0, 0.5}},
        {"sum((sqrt(v) @ [[1, 2], [3, 4]])[1])", "[[0, 0], [4, 1]]", {0, 0, 0.75, 3.5}},
        {"([[1, 2, 3, 4], [inf, 0, 0, 0]] @ v)[0]", "[1, 1, 1, 1]", {1, 2, 3, 4}},
        {"sum(relu(v * [1, -inf, 2, -inf]))", "[1, 1, 1, 1]", {1, 0, 2, 0}},
        {"relu(sum(sqrt(v)) - 9)", "[0, 1, 0, 4]", {0, 0, 0, 0}},
    };
    if (_i) use_floats();
    for (size_t i = 0; i < GW_LENGTH(rows); i++)
        expect_gradient(rows[i].formula, rows[i].at, 4, rows[i].gradient);
}
END_TEST

START_TEST(guards_cost_nothing_in_an_ordinary_network) {
    gw_vector(g, "x", 3, NULL), gw_matrix(g, "W", 3, 3, NULL);
    const gw_node y =
        gw_parse(g, "h = W @ x; n = h / sqrt(mean(h^2) + 1e-5); sum(relu(W @ relu(n))[0:2])", NULL);
    const size_t first = gw_node_count(g);
    gw_derive(y, gw_find(g, "W"));
    size_t wheres = 0;
    for (size_t i = first; i < gw_node_count(g); i++)
        wheres += gw_inspect(gw_node_at(g, i)).id == GW_OP_WHERE;
    ck_assert_uint_eq(wheres, 2);
}
END_TEST

START_TEST(the_square_of_a_length_has_its_second_derivative) {
    static const char *const formulas[] = {"norm(v)^2",
                                           "hypot(v[0], v[1])^2",
                                           "sum(abs(v)^2)",
                                           "n = norm(v); n * n",
                                           "norm(v) * norm(v)",
                                           "1 - exp(-norm(v)^2)",
                                           "2 * sqrt(1 + hypot(v[0], v[1])^2)"};
    const gw_node v = gw_vector(g, "v", 2, NULL);
    for (size_t f = 0; f < GW_LENGTH(formulas); f++) {
        const gw_node hessian = gw_hessian(gw_parse(g, formulas[f], NULL), 1, &v);
        for (size_t i = 0; i < 4; i++)
            ck_assert_msg(gw_value_at(hessian, i) == (i % 3 ? 0 : 2), "%s: %g", formulas[f],
                          gw_value_at(hessian, i));
    }
}
END_TEST

START_TEST(a_spelled_out_sigmoid_keeps_its_tail_in_float) {
    static const char *const formulas[] = {"sum(1 / (1 + exp(-v)))", "sum((1 + exp(-v))^-1)",
                                           "sum(1 - 1 / (exp(v) + 1))"};
    use_floats();
    for (size_t f = 0; f < GW_LENGTH(formulas); f++) {
        expect_gradient(formulas[f], f < 2 ? "-60" : "60", 1, (double[]){exp(-60)});
        expect_gradient(formulas[f], "[-60, 60]", 2, (double[]){exp(-60), exp(-60)});
    }
}
END_TEST

START_TEST(targets_that_are_no_probabilities_are_refused) {
    const gw_node z = gw_vector(g, "z", 2, (double[]){1, 2});
    const gw_node t = gw_const_tensor(g, "t", (gw_shape){1, {2}}, (double[]){1, -1});
    const gw_node losses[] = {gw_sum(gw_bce_logits(z, t)), gw_cross_entropy(z, t),
                              gw_bce_logits(gw_at(z, 0), gw_const(g, -1))};
    ck_assert_int_eq(gw_backward(losses[_i]), GW_ERROR_ARGUMENT);
    ASSERT_ERROR(g, "holds -1");
    const gw_node zero = gw_number(g, 0);
    ck_assert_int_eq(gw_backward(gw_sum(gw_where(gw_less(t, zero), zero, gw_bce_logits(z, t)))),
                     GW_OK);
}
END_TEST

static gw_node newton_root(gw_node a) {
    gw_node x = a;
    const gw_node tolerance = gw_number(g, 1e-9);
    while (gw_branch(gw_greater(gw_name(gw_abs(gw_sub(gw_square(x), a)), "miss"), tolerance)))
        x = gw_scale(gw_add(x, gw_div(a, x)), 0.5);
    return x;
}

START_TEST(a_recorded_loop_fails_where_it_would_run_otherwise) {
    const gw_node a = gw_var(g, "a", 2), root = newton_root(a);
    gw_set(a, 2.001);
    ASSERT_CLOSE(gw_value(root), sqrt(2.001), 1e-9);
    const gw_node slope = gw_derive(root, a);
    gw_set(a, 400);
    for (int again = 0; again < 2; again++) {
        ck_assert(isnan(gw_value(_i ? slope : root)));
        ck_assert_int_eq(gw_error_status(g), GW_ERROR_BRANCH);
        ASSERT_ERROR(g, "greater(miss, 1e-09), was false");
    }
    ck_assert_int_eq(gw_backward(root), GW_ERROR_BRANCH);
    gw_error_clear(g);
    /* A new recording answers to its own branches alone. */
    gw_set(a, 9);
    ASSERT_CLOSE(gw_value(newton_root(a)), 3, 1e-9);
    gw_set(a, 2);
    ASSERT_CLOSE(gw_value(root), sqrt(2), 1e-9);
    ASSERT_NO_ERROR(g);
}
END_TEST

START_TEST(a_branch_guards_what_it_chose) {
    const gw_node c = gw_var(g, "c", 1), before = gw_exp(c), x = gw_var(g, "x", 1);
    const bool positive = gw_branch(gw_greater(x, gw_number(g, 0)));
    ck_assert(positive);
    const gw_node chosen[] = {before, gw_number(g, 1), gw_scale(x, 3)};
    gw_set(x, 2);
    const gw_node read = _i < 2 ? chosen[_i] : gw_derive(chosen[2], x);
    gw_set(x, -1);
    ck_assert(isnan(gw_value(read)));
    ASSERT_ERROR(g, "greater(x, 0), was true");
    ASSERT_CLOSE(gw_value(x), -1, 0);
}
END_TEST

START_TEST(no_false_flags_from_spare_lanes_or_unread_values) {
    SKIP_UNLESS(GW_FAULT_FLAGS, "this machine keeps no floating-point flags");
    for (size_t n = 1; n < 40; n++) {
        const gw_node v = gw_shift(gw_matrix(g, NULL, 1 + n % 3, n, NULL), 2);
        ck_assert_int_eq(feclearexcept(FE_ALL_EXCEPT), 0);
        const gw_node total = gw_sum(gw_div(gw_log(v), v));
        ck_assert_int_eq(gw_backward(gw_tanh(gw_max(gw_div(total, total), gw_log(total)))), GW_OK);
        ck_assert_int_eq(fetestexcept(GW_FAULT_FLAGS), 0);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, the_textbook_loop_takes_the_textbook_step, 0, 2);
    tcase_add_test(tests, gradients_of_data_are_those_of_the_pass);
    tcase_add_test(tests, a_gradient_that_is_a_value_outlasts_it);
    tcase_add_loop_test(tests, a_loop_that_never_rewinds_stays_right, 0, 2);
    tcase_add_loop_test(tests, descend_refuses_to_spoil_weights, 0, 2);
    tcase_add_test(tests, naming_a_derivative_renames_nothing);
    tcase_add_loop_test(tests, what_is_not_selected_sends_nothing, 0, 2);
    tcase_add_test(tests, guards_cost_nothing_in_an_ordinary_network);
    tcase_add_test(tests, the_square_of_a_length_has_its_second_derivative);
    tcase_add_test(tests, a_spelled_out_sigmoid_keeps_its_tail_in_float);
    tcase_add_loop_test(tests, targets_that_are_no_probabilities_are_refused, 0, 3);
    tcase_add_loop_test(tests, a_recorded_loop_fails_where_it_would_run_otherwise, 0, 2);
    tcase_add_loop_test(tests, a_branch_guards_what_it_chose, 0, 3);
    tcase_add_test(tests, no_false_flags_from_spare_lanes_or_unread_values);
}
