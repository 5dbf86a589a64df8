/* Least squares, L-BFGS and the trainer's use of it, on problems whose answers are known. */
#include "support.h"

#include "base/memory.h"
#include "bench/mgh_problems.h"

enum { ROWS = 1500 };

static gw_graph *g;
static gw_solver_report report;
static double xs[ROWS], ys[ROWS];

static void set_up(void) { g = gw_graph_new(); }

static void tear_down(void) {
    ASSERT_NO_ERROR(g);
    gw_graph_free(g);
}

/* The formula over new variables a and b. */
static gw_node from(double a, double b, const char *formula) {
    gw_var(g, "a", a);
    gw_var(g, "b", b);
    return gw_parse(g, formula, NULL);
}

static double value_of(const char *name) { return gw_value(gw_find(g, name)); }

/* Test 0 is of least squares, and test 1 of L-BFGS on the sum of the squares. */
static gw_status solve_by(int test, gw_node residuals, const gw_solver_options *options) {
    if (test == 0) return gw_least_squares(residuals, options, &report);
    return gw_minimize(gw_sum(gw_square(residuals)), options, &report);
}

static void assert_stop(gw_status status, gw_stop stop, const char *reason) {
    ck_assert_int_eq(status, GW_ERROR_DIVERGED);
    ck_assert_int_eq(report.stop, stop);
    ASSERT_ERROR(g, reason);
}

/* Rows of y = 3·exp(−0.7x), with a little scatter, for leaves named x and y. */
static gw_solver_options decay_rows(gw_node inputs[2]) {
    static const double *const data[] = {xs, ys};
    for (size_t i = 0; i < ROWS; i++) {
        xs[i] = (double)i / 300;
        ys[i] = 3 * exp(-0.7 * xs[i]) + 1e-3 * sin(1e3 * (double)(i * i));
    }
    inputs[0] = gw_name(gw_const(g, 0), "x");
    inputs[1] = gw_name(gw_const(g, 0), "y");
    return (gw_solver_options){.n_inputs = 2, .inputs = inputs, .rows = ROWS, .data = data};
}

/* For these points Σ(x − 2.5)² = 5, and the best line leaves squares that add up to 0.7. */
START_TEST(a_line_has_the_errors_of_the_textbook) {
    double errors[2], covariance[4];
    const gw_node r = from(0, 0, "a + b*[1, 2, 3, 4] - [1, 3, 4, 7]");
    const size_t nodes = gw_node_count(g);
    gw_solver_options options = {.errors = errors, .covariance = covariance};
    ck_assert_int_eq(gw_least_squares(r, &options, &report), GW_OK);
    ck_assert_uint_eq(gw_node_count(g), nodes);
    ASSERT_CLOSE(value_of("a"), -1, 1e-13);
    ASSERT_CLOSE(value_of("b"), 1.9, 1e-13);
    ck_assert_uint_eq(report.degrees_of_freedom, 2);
    ASSERT_CLOSE(report.deviation, sqrt(0.35), 1e-13);
    ASSERT_CLOSE(errors[0], sqrt(0.35 * 1.5), 1e-13);
    ASSERT_CLOSE(errors[1], sqrt(0.35 / 5), 1e-13);
    ASSERT_CLOSE(covariance[1], -0.35 * 2.5 / 5, 1e-13);
    ASSERT_CLOSE(covariance[2], covariance[1], 1e-13);
    options.known_deviation = true;
    gw_least_squares(r, &options, NULL);
    ASSERT_CLOSE(errors[1], sqrt(1.0 / 5), 1e-13);
}
END_TEST

/* The least sums of squares that Moré, Garbow and Hillstrom publish. */
START_TEST(standard_problems_reach_their_published_minima) {
    static const struct {
        const char *name;
        double least;
    } minima[] = {{"Rosenbrock", 0},
                  {"Powell badly scaled", 0},
                  {"Brown badly scaled", 0},
                  {"Helical valley", 0},
                  {"Bard", 8.21487e-3},
                  {"Meyer", 87.9458},
                  {"Osborne 1", 5.46489e-5},
                  {"Osborne 2", 4.01377e-2},
                  {"Brown and Dennis", 85822.2},
                  {"Kowalik and Osborne", 3.07505e-4}};
    for (size_t i = 0; i < GW_LENGTH(minima); i++) {
        const mgh_problem *problem = mgh_problems;
        while (strcmp(problem->name, minima[i].name) != 0) problem++;
        gw_graph_reset(g);
        ck_assert_msg(solve_by(_i, mgh_build(g, problem, 1), NULL) == GW_OK, "%s: %s",
                      problem->name, gw_error(g));
        ASSERT_WITHIN(report.value, minima[i].least, 1e-5, 1e-10);
    }
}
END_TEST

START_TEST(rows_give_what_vectors_give) {
    gw_node inputs[2];
    const gw_solver_options options = decay_rows(inputs);
    ck_assert_int_eq(solve_by(_i, from(1, 0, "a*exp(-b*x) - y"), &options), GW_OK);
    const double a = value_of("a"), b = value_of("b"), value = report.value * (_i ? ROWS : 1);
    ASSERT_CLOSE(b, 0.7, 1e-3);
    ck_assert_int_eq(solve_by(_i, from(1, 0, "(a*exp(-b*x) - y)*[0.6, 0.8]"), &options), GW_OK);
    ASSERT_CLOSE(value_of("b"), b, 1e-8);
    gw_const_tensor(g, "x", (gw_shape){1, {ROWS}}, xs);
    gw_const_tensor(g, "y", (gw_shape){1, {ROWS}}, ys);
    gw_vector(g, "p", 2, NULL);
    ck_assert_int_eq(solve_by(_i, gw_parse(g, "p[0]*exp(-p[1]*x) - y", NULL), NULL), GW_OK);
    ASSERT_CLOSE(gw_value_at(gw_find(g, "p"), 0), a, 1e-8);
    ASSERT_RELATIVE(report.value, value, 1e-9);
}
END_TEST

START_TEST(bounds_hold) {
    const char *rosenbrock = "[10*(b - a^2), 1 - a]";
    gw_solver_options options = {.upper = (double[]){0.5, INFINITY}};
    ck_assert_int_eq(solve_by(_i, from(7, 1, rosenbrock), &options), GW_OK);
    ck_assert_double_eq(value_of("a"), 0.5);
    ASSERT_CLOSE(value_of("b"), 0.25, 1e-8);
    options = (gw_solver_options){.lower = (double[]){-2, -2}, .upper = (double[]){3, 3}};
    ck_assert_int_eq(solve_by(_i, from(-2, 3, rosenbrock), &options), GW_OK);
    ASSERT_CLOSE(value_of("a"), 1, 1e-8);
    options = (gw_solver_options){.lower = (double[]){-9, 2}, .upper = (double[]){9, 2}};
    ck_assert_int_eq(solve_by(_i, from(0, 0, "a*[-1, 2]^b - [3, 12]"), &options), GW_OK);
    ASSERT_CLOSE(value_of("a"), 3, 1e-8);
}
END_TEST

/* At the minimum of a convex function in a box, the gradient is 0 or presses on a bound. */
START_TEST(many_bounds_meet_the_optimality_conditions) {
    enum { N = 30, M = 40 };
    const double zeros[N] = {0};
    gw_initialize(gw_const_tensor(g, "A", (gw_shape){2, {M, N}}, NULL),
                  (gw_init){.kind = GW_INIT_NORMAL});
    gw_initialize(gw_const_tensor(g, "t", (gw_shape){1, {M}}, NULL),
                  (gw_init){.kind = GW_INIT_NORMAL});
    const gw_node w = gw_initialize(gw_vector(g, "w", N, NULL), (gw_init){.kind = GW_INIT_NORMAL});
    const gw_node r = gw_parse(g, "A@w - t", NULL);
    ck_assert_int_eq(solve_by(_i, r, &(gw_solver_options){.lower = zeros}), GW_OK);
    gw_backward(gw_sum(gw_square(r)));
    size_t held = 0;
    for (size_t j = 0; j < N; j++) {
        held += gw_value_at(w, j) == 0;
        ASSERT_CLOSE(fmin(gw_value_at(w, j), gw_grad_at(w, j)), 0, 1e-6);
    }
    ck_assert(held > 3 && held < N - 3);
}
END_TEST

START_TEST(a_nan_at_a_trial_point_shortens_the_step) {
    ck_assert_int_eq(solve_by(_i, from(0.9, 50, "[log(a) + 20, sqrt(b) - 0.01]"), NULL), GW_OK);
    ASSERT_RELATIVE(value_of("a"), exp(-20), 1e-7);
    ASSERT_RELATIVE(value_of("b"), 1e-4, 1e-7);
}
END_TEST

static bool stop_at_third_step(size_t step, double value, void *residuals) {
    ASSERT_RELATIVE(pow(gw_value(gw_norm(*(gw_node *)residuals)), 2), value, 1e-12);
    return step < 3;
}

START_TEST(failures_are_not_success) {
    assert_stop(solve_by(_i, from(-1, 2, "[log(a), b]"), &(gw_solver_options){.search = true}),
                GW_STOP_BAD_START, "not finite at the start");
    ck_assert_double_eq(value_of("b"), 2);
    gw_node r = from(-1.2, 1, "[10*(b - a^2), 1 - a]");
    assert_stop(solve_by(_i, r, &(gw_solver_options){.max_steps = 2, .search = true}),
                GW_STOP_STEP_LIMIT, "limit of steps");
    ck_assert_uint_eq(report.steps, 2);
    const gw_solver_options stopping = {.progress = stop_at_third_step, .progress_data = &r};
    assert_stop(solve_by(_i, r, &stopping), GW_STOP_CALLBACK, "callback");
    assert_stop(solve_by(_i, from(3, 1, "[abs(a - 0.3) + 1 + a/9, b]"), NULL), GW_STOP_STALLED,
                "kink");
    ASSERT_CLOSE(value_of("a"), 0.3, 1e-6);
}
END_TEST

START_TEST(a_function_without_a_minimum_does_not_converge) {
    static const char *const slopes[] = {"a + b^2", "log(a) + b^2", "b^2 - a^2", "sqrt(a) + b^2"};
    ck_assert_int_eq(gw_minimize(from(1, 1, slopes[_i]), NULL, &report), GW_ERROR_DIVERGED);
    gw_error_clear(g);
}
END_TEST

START_TEST(a_peak_or_a_saddle_is_no_minimum) {
    static const char *const wells[] = {"(a^2 - 1)^2 + (b^2 - 1)^2", "(a*b - 1)^2",
                                        "(a^2 - 1)^2 + (b - 3)^2"};
    ck_assert_int_eq(gw_minimize(from(0, 0, wells[_i]), NULL, &report), GW_OK);
    ck_assert_double_lt(report.value, 1e-16);
}
END_TEST

START_TEST(the_scale_of_the_function_does_not_matter) {
    const gw_node f = from(-1.2, 1, "100*(b - a^2)^2 + (1 - a)^2 + 1");
    ck_assert_int_eq(gw_minimize(gw_scale(f, _i ? 1e30 : 1e-30), NULL, NULL), GW_OK);
    ASSERT_CLOSE(value_of("a"), 1, 1e-7);
    ck_assert_int_eq(gw_minimize(f, NULL, NULL), GW_OK); /* from the answer */
}
END_TEST

START_TEST(rank_deficiency_names_the_unknowns) {
    double errors[3];
    gw_var(g, "c", 0);
    const gw_node r = from(1, 2, "a*b*[1, 2, 3, 4] + c - [1, 3, 4, 7]");
    assert_stop(gw_least_squares(r, &(gw_solver_options){.errors = errors}, &report),
                GW_STOP_RANK_DEFICIENT, "for a, b");
    ASSERT_CLOSE(value_of("a") * value_of("b"), 1.9, 1e-7);
    ck_assert(isnan(errors[0]) && isinf(errors[1]) && isinf(errors[2]));
    assert_stop(gw_least_squares(from(1, 2, "a + b"), NULL, &report), GW_STOP_RANK_DEFICIENT,
                "for a, b");
}
END_TEST

START_TEST(a_term_that_vanishes_leaves_its_rate_undetermined) {
    gw_var(g, "c", 3);
    const gw_node r = from(1e-40, 1, "a*exp(b*[1, 2, 3, 4]) + c - 3");
    assert_stop(gw_least_squares(r, NULL, &report), GW_STOP_RANK_DEFICIENT, "for b");
}
END_TEST

START_TEST(rounding_in_a_large_constant_is_no_stall) {
    gw_node inputs[2];
    gw_solver_options options = decay_rows(inputs);
    options.rows = 300;
    ck_assert_int_eq(
        gw_least_squares(from(1, 0, "(a*exp(-b*x) + 1e9) - (y + 1e9)"), &options, NULL), GW_OK);
    ASSERT_CLOSE(value_of("b"), 0.7, 1e-3);
}
END_TEST

START_TEST(the_search_needs_no_start) {
    gw_node inputs[2];
    gw_solver_options options = decay_rows(inputs);
    options.search = true;
    for (size_t i = 0; i < ROWS; i++) ys[i] = 2e6 * sin(17 * xs[i]);
    ck_assert_int_eq(gw_least_squares(from(NAN, NAN, "a*sin(b*x) - y"), &options, &report), GW_OK);
    ASSERT_RELATIVE(value_of("a"), 2e6, 1e-9);
    ASSERT_RELATIVE(value_of("b"), 17, 1e-9);
    ck_assert(!report.left_start);
    ck_assert_int_eq(gw_least_squares(from(1e6, 12, "a*sin(b*x) - y"), &options, &report), GW_OK);
    ASSERT_RELATIVE(value_of("b"), 17, 1e-9);
    ck_assert(report.left_start);
}
END_TEST

START_TEST(floats_converge_to_their_own_precision) {
    gw_graph_free(g);
    g = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    gw_node inputs[2];
    const gw_solver_options options = decay_rows(inputs);
    ck_assert_int_eq(solve_by(_i, from(1, 0, "a*exp(-b*x) - y"), &options), GW_OK);
    ASSERT_CLOSE(value_of("b"), 0.7, 1e-3);
}
END_TEST

START_TEST(bad_arguments_are_named) {
    const gw_node r = from(1, 2, "[a, b]"), data = gw_const(g, 0);
    const struct {
        gw_solver_options options;
        const char *cause;
    } cases[] = {{{.lower = (double[]){1, 1}, .upper = (double[]){2, 0}}, "lower bound"},
                 {{.n_variables = 1}, "variables are NULL"},
                 {{.n_variables = 1, .variables = &data}, "must be variables"},
                 {{.n_inputs = 1, .inputs = &data}, "data and rows"},
                 {{.tolerance = -1}, "tolerance"}};
    for (size_t i = 0; i < GW_LENGTH(cases); i++) {
        ck_assert_int_eq(solve_by(_i, r, &cases[i].options), GW_ERROR_ARGUMENT);
        ck_assert_int_eq(report.stop, GW_STOP_ERROR);
        ASSERT_ERROR(g, cases[i].cause);
    }
    solve_by(_i, data, NULL);
    ASSERT_ERROR(g, "no variable");
    gw_minimize(r, NULL, NULL);
    ASSERT_ERROR(g, "2 elements");
    ck_assert_int_eq(solve_by(_i, (gw_node){0}, NULL), GW_ERROR_HANDLE);
}
END_TEST

START_TEST(every_allocation_may_fail) {
    for (size_t fail_at = 1;; fail_at++) {
        ledger book = {0};
        gw_graph *graph =
            gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
        const gw_node x = gw_const(graph, 0), r = gw_sub(gw_var(graph, "a", 0), x);
        const gw_solver_options options = {.n_inputs = 1,
                                           .inputs = &x,
                                           .rows = 2,
                                           .data = (const double *[]){(double[]){1, 3}},
                                           .search = true};
        const gw_node node = _i ? gw_square(r) : r;
        book.fail_at = book.requests + fail_at;
        const gw_status status = (_i ? gw_minimize : gw_least_squares)(node, &options, &report);
        const bool has_failed = book.requests >= book.fail_at;
        ck_assert(status == GW_OK || (status == GW_ERROR_MEMORY && has_failed));
        if (status == GW_OK) ASSERT_CLOSE(gw_value(gw_find(graph, "a")), 2, 1e-9);
        gw_graph_free(graph);
        ck_assert_uint_eq(book.blocks, 0);
        if (!has_failed) break;
    }
}
END_TEST

/* The batch does not divide the rows. With decay λ the best w is their mean over 1 + λ. */
START_TEST(the_trainer_minimizes_over_all_rows) {
    const gw_node x = gw_batch(g, "x", (gw_shape){1, {2}}), w = gw_var(g, "w", 0);
    const gw_objective objective = {.loss = gw_scale(gw_mean(gw_square(gw_sub(x, w))), 0.5),
                                    .inputs = {x}};
    const gw_rows rows = {.count = 5, .floats = {(float[]){1, 2, 3, 4, 20}}};
    const gw_train_options options = {.optimizer = {.method = GW_LBFGS, .weight_decay = 0.5}};
    gw_train_report run;
    ck_assert_int_eq(gw_train(&objective, &rows, &options, &run), GW_OK);
    ASSERT_CLOSE(gw_value(w), 4, 1e-9);
    ck_assert_int_eq(run.ending, GW_ENDED_WITHOUT_PROGRESS);
    ck_assert_double_eq(gw_value(gw_training(g)), 0);

    gw_trainer *trainer = gw_trainer_new(&objective, &options);
    gw_trainer_steps(trainer, &rows, NULL);
    ASSERT_ERROR(g, "no single steps");
    gw_trainer_free(trainer);
    ck_assert_ptr_null(gw_optimizer_new(objective.loss, 0, NULL, &options.optimizer));
    ASSERT_ERROR(g, "no update rule");
    gw_train(&(gw_objective){.loss = gw_mean(gw_dropout(gw_mul(x, w), 0.5)), .inputs = {x}}, &rows,
             &options, NULL);
    ASSERT_ERROR(g, "cannot have dropout");
    gw_set(w, NAN);
    ck_assert_int_eq(gw_train(&objective, &rows, &options, NULL), GW_ERROR_DIVERGED);
    gw_error_clear(g);
}
END_TEST

START_TEST(lbfgs_trains_a_small_network_far_better_than_adam) {
    enum { POINTS = 60, EPOCHS = 200 };
    for (size_t i = 0; i < POINTS; i++) ys[i] = sin(3 * (xs[i] = (double)i / 30 - 1));
    const gw_rows rows = {.count = POINTS, .doubles = {xs, ys}};
    gw_train_report runs[2];
    for (size_t i = 0; i < 2; i++) {
        gw_graph_reset(g);
        gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){1, 8, 1},
                                 &(gw_mlp_options){.hidden = GW_TANH, .loss = GW_SQUARED_ERROR});
        const gw_train_options options = {
            .optimizer.method = i ? GW_LBFGS : GW_ADAM, .epochs = EPOCHS, .validation = 0.2};
        ck_assert_int_eq(gw_mlp_train(mlp, &rows, &options, &runs[i]), GW_OK);
        gw_mlp_free(mlp);
    }
    ck_assert_uint_eq(runs[1].epochs, EPOCHS);
    ck_assert_double_lt(runs[1].validation_loss, runs[0].validation_loss / 100);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_line_has_the_errors_of_the_textbook);
    tcase_add_loop_test(tests, standard_problems_reach_their_published_minima, 0, 2);
    tcase_add_loop_test(tests, rows_give_what_vectors_give, 0, 2);
    tcase_add_loop_test(tests, bounds_hold, 0, 2);
    tcase_add_loop_test(tests, many_bounds_meet_the_optimality_conditions, 0, 2);
    tcase_add_loop_test(tests, a_nan_at_a_trial_point_shortens_the_step, 0, 2);
    tcase_add_loop_test(tests, failures_are_not_success, 0, 2);
    tcase_add_loop_test(tests, a_function_without_a_minimum_does_not_converge, 0, 4);
    tcase_add_loop_test(tests, a_peak_or_a_saddle_is_no_minimum, 0, 3);
    tcase_add_loop_test(tests, the_scale_of_the_function_does_not_matter, 0, 2);
    tcase_add_test(tests, rank_deficiency_names_the_unknowns);
    tcase_add_test(tests, a_term_that_vanishes_leaves_its_rate_undetermined);
    tcase_add_test(tests, rounding_in_a_large_constant_is_no_stall);
    tcase_add_test(tests, the_search_needs_no_start);
    tcase_add_loop_test(tests, floats_converge_to_their_own_precision, 0, 2);
    tcase_add_loop_test(tests, bad_arguments_are_named, 0, 2);
    tcase_add_loop_test(tests, every_allocation_may_fail, 0, 2);
    tcase_add_test(tests, the_trainer_minimizes_over_all_rows);
    tcase_add_test(tests, lbfgs_trains_a_small_network_far_better_than_adam);
}
