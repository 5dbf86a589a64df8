#include "support.h"

#include "base/random.h"

enum { ROWS = 60 };

typedef struct {
    double c[3];
    size_t updates, fewest_errors;
} textbook;

static double points[ROWS][2], labels[ROWS];
static const gw_rows rows = {.count = ROWS, .doubles = {points[0], labels}};

/* Whole numbers, so that every sum is exact. Every `flip`th label is wrong. */
static void make_points(size_t flip) {
    gw_random random = {3};
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t k = 0; k < 2; k++) points[i][k] = (double)gw_random_below(&random, 13) - 6;
        labels[i] = (2 * points[i][0] - points[i][1] > 2.5) != (i % flip == flip - 1) ? 1 : -1;
    }
}

static bool is_wrong(const double *c, size_t i) {
    return (c[0] + c[1] * points[i][0] + c[2] * points[i][1] >= 0) != (labels[i] > 0);
}

static size_t count_errors(const double *c) {
    size_t errors = 0;
    for (size_t i = 0; i < ROWS; i++) errors += is_wrong(c, i);
    return errors;
}

static textbook learn_by_hand(size_t epochs, double rate) {
    textbook run = {.fewest_errors = ROWS};
    for (size_t step = 0; step < epochs * ROWS; step++) {
        const size_t i = step % ROWS;
        if (!is_wrong(run.c, i)) continue;
        run.c[0] += rate * labels[i];
        for (size_t k = 0; k < 2; k++) run.c[k + 1] += rate * labels[i] * points[i][k];
        run.updates++;
        if (count_errors(run.c) < run.fewest_errors) run.fewest_errors = count_errors(run.c);
    }
    return run;
}

static gw_perceptron_report learn(const gw_perceptron_options *options, double *c) {
    gw_graph *g = gw_graph_new();
    gw_mlp *perceptron = gw_perceptron_new(g, 2, 1);
    gw_perceptron_report report;
    gw_perceptron_train(perceptron, &rows, options, &report);
    gw_perceptron_boundary(perceptron, 0, 3, c);
    ASSERT_NO_ERROR(g);
    ck_assert_uint_eq(report.errors, count_errors(c));
    gw_mlp_free(perceptron);
    gw_graph_free(g);
    return report;
}

START_TEST(it_makes_the_updates_of_the_textbook_rule) {
    make_points(SIZE_MAX);
    const textbook expected = learn_by_hand(500, 0.5);
    double c[3];
    const gw_perceptron_report report =
        learn(&(gw_perceptron_options){.rate = 0.5, .in_order = true}, c);
    ck_assert(report.converged && report.errors == 0);
    ck_assert_uint_eq(report.updates, expected.updates);
    for (size_t k = 0; k < 3; k++) ASSERT_CLOSE(c[k], expected.c[k], 0);
    ck_assert(learn(NULL, c).converged);
}
END_TEST

START_TEST(it_keeps_the_best_weights_where_no_line_separates) {
    make_points(9);
    const textbook expected = learn_by_hand(30, 1);
    ck_assert_uint_gt(count_errors(expected.c), expected.fewest_errors);
    double c[3];
    const gw_perceptron_report report =
        learn(&(gw_perceptron_options){.epochs = 30, .in_order = true}, c);
    ck_assert(!report.converged && report.epochs == 30);
    ck_assert_uint_eq(report.errors, expected.fewest_errors);
    ck_assert(!learn(NULL, c).converged);
}
END_TEST

static bool stop_after_two_epochs(const gw_progress *progress, void *data) {
    (void)data;
    return progress->epoch < 2;
}

START_TEST(the_callback_stops_it) {
    make_points(9);
    double c[3];
    const gw_perceptron_report report =
        learn(&(gw_perceptron_options){.progress = stop_after_two_epochs}, c);
    ck_assert(report.stopped && report.epochs == 2);
}
END_TEST

START_TEST(each_class_is_learned_against_the_rest) {
    float x[ROWS][2], one_hot[ROWS][3] = {{0}}, outputs[ROWS][3];
    gw_random random = {1};
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t k = 0; k < 2; k++)
            x[i][k] = (float)gw_random_between(&random, 0, 1) + (i % 3 == k ? 3.0F : 0);
        one_hot[i][i % 3] = 1;
    }
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    gw_mlp *perceptron = gw_perceptron_new(g, 2, 3);
    const gw_rows classes = {.count = ROWS, .floats = {x[0], one_hot[0]}};
    gw_perceptron_report report;
    gw_perceptron_train(perceptron, &classes, NULL, &report);
    ck_assert(report.converged && report.errors == 0);
    gw_mlp_predict_float(perceptron, ROWS, x[0], outputs[0]);
    for (size_t i = 0; i < ROWS; i++)
        for (size_t k = 0; k < 3; k++) ASSERT_CLOSE(outputs[i][k], 2 * one_hot[i][k] - 1, 0);

    one_hot[7][0] = 1;
    gw_perceptron_train(perceptron, &classes, NULL, NULL);
    ASSERT_ERROR(g, "row 7 has 2 targets of +1");
    one_hot[7][0] = 2;
    gw_perceptron_train(perceptron, &classes, NULL, NULL);
    ASSERT_ERROR(g, "row 7 has the target 2");
    x[4][1] = NAN;
    gw_perceptron_train(perceptron, &classes, NULL, NULL);
    ASSERT_ERROR(g, "nan at row 4, column 1");
    gw_mlp_free(perceptron);
    gw_graph_free(g);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, it_makes_the_updates_of_the_textbook_rule);
    tcase_add_test(tests, it_keeps_the_best_weights_where_no_line_separates);
    tcase_add_test(tests, the_callback_stops_it);
    tcase_add_test(tests, each_class_is_learned_against_the_rest);
}
