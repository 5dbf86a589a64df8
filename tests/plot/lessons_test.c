/* Confidence, hidden units' lines, descent on a formula, and a perceptron's updates. */
#include "picture_support.h"

static const double corners[] = {0, 0, 0, 1, 1, 0, 1, 1};
static const gw_boundary_view and_gate = {4, corners, .classes = (const size_t[]){0, 0, 0, 1}};
static const gw_boundary_view xor_gate = {4, corners, .classes = (const size_t[]){0, 1, 1, 0}};

static gw_status logistic(size_t n, const double *points, double *values, void *data) {
    (void)data;
    for (size_t i = 0; i < n; i++) values[i] = 1 / (1 + exp(5 - 10 * points[2 * i]));
    return GW_OK;
}

START_TEST(shading_and_lines_lie_where_the_numbers_say) {
    gw_boundary_view view = and_gate;
    view.scores.evaluate = logistic;
    view.threshold = 0.5;
    view.n_lines = 3;
    view.lines = (const double[]){-0.25, 0, 1, 50, 1, 1, NAN, 1, 1};
    const gw_plot_options unit_square = {.x_max = 1, .y_max = 1};
    ck_assert_int_eq(gw_plot_boundary(&view, "a.svg", &unit_square, NULL), GW_OK);
    ASSERT_HAS(words_in_svg("a.svg"), "probability\n≥ 0.99\n≥ 0.9\n≥ 0.7\n");
    const char *svg = contents_of("a.svg");
    ck_assert_uint_eq(occurrences(svg, "class=\"confidence\""), 6);
    ASSERT_HAS(svg, "403.1 "); /* 0.9 is at x = 0.5 + ln 9 / 10, of 560 pixels */
    ASSERT_HAS(svg, "translate(280.0 300.0) rotate(-90.00)");
    ck_assert_uint_eq(occurrences(svg, "class=\"unit\""), 3);
    ASSERT_LACKS(svg, "nan");

    view.threshold = 0.4;
    gw_plot_boundary(&view, "a.svg", NULL, NULL);
    ASSERT_HAS(words_in_svg("a.svg"), "|score − threshold|");
    view.hide_confidence = true;
    gw_plot_boundary(&view, "a.svg", NULL, NULL);
    ASSERT_LACKS(contents_of("a.svg"), "confidence");
    view.lines = NULL;
    ASSERT_FAILURE(gw_plot_boundary(&view, "a.svg", NULL, &failure), GW_ERROR_ARGUMENT, "lines");
}
END_TEST

START_TEST(descent_takes_the_textbook_steps_and_changes_nothing) {
    gw_graph *g = gw_graph_new();
    const gw_node at[] = {gw_var(g, "x", 4), gw_var(g, "y", 1)};
    gw_node height = gw_parse(g, "x^2 + 4*y^2", NULL);
    const size_t nodes = gw_node_count(g);
    const gw_descent_options options = {.rates = {0.1, 0.5}, .steps = 5};
    ck_assert_int_eq(gw_plot_gradient_descent(height, 2, at, "a.html", &options), GW_OK);
    ASSERT_HAS(contents_of("a.html"), "step 2: 6.56 at (2.56, 0.04)");
    ASSERT_HAS(contents_of("a.html"), "rate 0.5, which diverges");
    ASSERT_HAS(contents_of("a.html"), "max=\"5\"");
    ck_assert(gw_node_count(g) == nodes && gw_value(at[0]) == 4);

    gw_node p = gw_vector(g, "p", 2, (double[]){1, 2});
    gw_plot_gradient_descent(gw_scale(gw_dot(p, p), 5), 1, &p, "a.svg", NULL);
    ASSERT_HAS(words_in_svg("a.svg"), "\np[1]\np[0]\nrate 0.1\n");
    gw_plot_gradient_descent(height, 1, at, "a.svg", NULL);
    ASSERT_ERROR(g, "two scalars or one vector of two");
    gw_plot_gradient_descent(height, 2, at, "a.png", NULL);
    ASSERT_ERROR(g, ".svg or .html");
    gw_plot_gradient_descent(height, 2, at, "a.svg", &(gw_descent_options){.steps = SIZE_MAX});
    ASSERT_ERROR(g, "memory");
    gw_graph_free(g);
}
END_TEST

START_TEST(the_table_lists_each_update) {
    ck_assert_int_eq(gw_plot_perceptron(&and_gate, "a.svg", NULL, NULL), GW_OK);
    ASSERT_HAS(words_in_svg("a.svg"),
               "\n1\n1\n0\n0\n-1\n-1\n0\n0\n1\n2\n1\n1\n1\n+1\n0\n1\n1\n3\n");
    ASSERT_HAS(words_in_svg("a.svg"), "\n11\n5\n0\n1\n-1\n-3\n2\n1\n0\n");
    const gw_perceptron_lesson lesson = {.start = {1, 2, 3}, .rate = 0.5, .epochs = 1};
    gw_plot_perceptron(&and_gate, "a.html", &lesson, NULL);
    ASSERT_HAS(words_in_svg("a.html"), "\n3\n1\n1\n0\n-1\n-0.5\n1.5\n2.5\n2\n");
    ASSERT_HAS(contents_of("a.html"), "max=\"3\"");
    gw_plot_perceptron(&xor_gate, "a.html", NULL, NULL);
    ASSERT_HAS(contents_of("a.html"), "max=\"200\"");

    const gw_line_update stray[] = {{0}, {.row = 4}};
    ASSERT_FAILURE(gw_plot_updates(&and_gate, 2, stray, "a.svg", NULL, &failure), GW_ERROR_ARGUMENT,
                   "row");
    ASSERT_FAILURE(gw_plot_updates(&and_gate, 0, stray, "a.svg", NULL, &failure), GW_ERROR_ARGUMENT,
                   "initial line");
    ASSERT_FAILURE(gw_plot_perceptron(NULL, "a.svg", NULL, &failure), GW_ERROR_ARGUMENT, "NULL");
}
END_TEST

START_TEST(the_perceptrons_plot_survives_every_failed_allocation) {
    for (size_t fail_at = 1;; fail_at++) {
        ledger book = {.fail_at = fail_at};
        const gw_perceptron_lesson lesson = {.epochs = 1,
                                             .plot.allocator = ledger_allocator(&book)};
        const gw_status status = gw_plot_perceptron(&and_gate, "a.html", &lesson, NULL);
        ck_assert_uint_eq(book.blocks, 0);
        ck_assert_int_eq(status, access("a.html", F_OK) == 0 ? GW_OK : GW_ERROR_MEMORY);
        if (book.requests < fail_at) break;
        remove("a.html");
    }
    ASSERT_HAS(contents_of("a.html"), "</html>");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_picture_folder, leave_picture_folder);
    tcase_add_test(tests, shading_and_lines_lie_where_the_numbers_say);
    tcase_add_test(tests, descent_takes_the_textbook_steps_and_changes_nothing);
    tcase_add_test(tests, the_table_lists_each_update);
    tcase_add_test(tests, the_perceptrons_plot_survives_every_failed_allocation);
}
