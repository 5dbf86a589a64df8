#include "picture_support.h"

#include <float.h>

#include "base/number.h"
#include "base/random.h"
#include "plot/field.h"

static gw_status cone(size_t n, const double *points, double *values, void *data) {
    const double radius = data ? *(const double *)data : 0;
    for (size_t i = 0; i < n; i++) values[i] = hypot(points[2 * i], points[2 * i + 1]) - radius;
    return GW_OK;
}

static gw_status steep_bowl(size_t n, const double *points, double *values, void *data) {
    cone(n, points, values, data);
    for (size_t i = 0; i < n; i++) values[i] = points[2 * i] < -0.9 ? NAN : pow(values[i], 12);
    return GW_OK;
}

static gw_status three_scores(size_t n, const double *points, double *values, void *data) {
    (void)data;
    for (size_t i = 0; i < n; i++) {
        values[3 * i] = -points[2 * i] - 1;
        values[3 * i + 1] = points[2 * i + 1] > 1.2 ? NAN : 0;
        values[3 * i + 2] = points[2 * i] - 1;
    }
    return GW_OK;
}

static gw_status logarithm(size_t n, const double *points, double *values, void *data) {
    (void)data;
    for (size_t i = 0; i < n; i++) values[i] = log(points[i]);
    return GW_OK;
}

static gw_status diverging(size_t n, const double *points, double *values, void *data) {
    cone(n / 2, points, values, data);
    return GW_ERROR_DIVERGED;
}

static const gw_plot_function the_cone = {cone, NULL, "distance"};
static const gw_series a_line = {"line", 3, (const double[]){-1, 0, 1}, (const double[]){1, 2, 4}};
static const gw_boundary_view a_disc = {.count = 3,
                                        .points = (const double[]){0, 0, 2, 2, -2, -2},
                                        .classes = (const size_t[]){0, 1, 0},
                                        .scores = {cone, NULL, NULL},
                                        .threshold = 1};

START_TEST(ticks_are_round_and_say_where_they_are) {
    gw_random random = {1};
    for (int i = 0; i < 3000; i++) {
        const double size = pow(10, gw_random_between(&random, -280, 300));
        const double low = size * gw_random_between(&random, -1, 1);
        const double high = low + size * pow(10, gw_random_between(&random, -13, 2));
        const gw_axis axis = gw_axis_around((gw_bounds){low, high, true}, 0.05, i % 2 && low > 0);
        const gw_ticks ticks = gw_axis_ticks(&axis, 8);
        ck_assert_uint_ge(ticks.count, 2);
        for (size_t k = 0; k < ticks.count; k++) {
            const double said = gw_read_number(ticks.labels[k].text, NULL);
            ASSERT_CLOSE(gw_axis_share(&axis, said), gw_axis_share(&axis, ticks.values[k]), 0.02);
            if (k > 0) ck_assert_str_ne(ticks.labels[k].text, ticks.labels[k - 1].text);
        }
    }
}
END_TEST

START_TEST(points_lie_where_the_axes_say) {
    const gw_plot_options options = {.x_min = -1, .x_max = 1, .y_max = 8};
    ck_assert_int_eq(gw_plot_loss(1, &a_line, "a.svg", &options, NULL), GW_OK);
    ASSERT_HAS(contents_of("a.svg"), "M0.0 350.0L280.0 300.0L560.0 200.0\"");
    ASSERT_HAS(words_in_svg("a.svg"), "\n-1\n0\n1\n0\n1\n2\n");
    ASSERT_HAS(words_in_svg("a.svg"), "\nloss\nepoch\nline\n");

    gw_plot_loss(
        1, &a_line, "a.svg",
        &(gw_plot_options){.x_min = -1, .x_max = 1, .y_min = 1, .y_max = 4, .y_scale = GW_AXIS_LOG},
        NULL);
    ASSERT_HAS(contents_of("a.svg"), "M0.0 400.0L280.0 200.0L560.0 0.0\"");
}
END_TEST

START_TEST(a_steep_loss_is_logarithmic_unless_it_reaches_zero) {
    double losses[] = {1, 0.1, 1e-4};
    const gw_series series = {.count = 3, .y = losses};
    gw_plot_loss(1, &series, "a.svg", NULL, NULL);
    ASSERT_HAS(words_in_svg("a.svg"), "\n0.001\n0.01\n0.1\n1\n");
    losses[2] = 0;
    gw_plot_loss(1, &series, "a.svg", NULL, NULL);
    ASSERT_HAS(words_in_svg("a.svg"), "\n0.2\n0.4\n");
    gw_plot_loss(1, &series, "a.svg", &(gw_plot_options){.y_scale = GW_AXIS_LOG}, NULL);
    ASSERT_HAS(words_in_svg("a.svg"), "1 point not drawn");
}
END_TEST

START_TEST(awkward_numbers_never_reach_the_file) {
    static const double cases[][3] = {{0, 0, 0},
                                      {5, 5, 5},
                                      {NAN, NAN, NAN},
                                      {1, NAN, INFINITY},
                                      {-DBL_MAX, 0, DBL_MAX},
                                      {DBL_MAX, DBL_MAX, DBL_MAX},
                                      {DBL_TRUE_MIN, 0, 0},
                                      {1e300, 1, DBL_TRUE_MIN},
                                      {1, 1 + DBL_EPSILON, 1}};
    const double *numbers = cases[_i];
    const gw_series series = {NULL, 3, numbers, numbers};
    ck_assert_int_eq(gw_plot_loss(1, &series, "0.svg", NULL, NULL), GW_OK);
    ck_assert_int_eq(
        gw_plot_fit(&series, 1, &(gw_plot_function){.evaluate = logarithm}, "1.svg", NULL, NULL),
        GW_OK);
    ck_assert_int_eq(gw_plot_descent(&the_cone, 1, &series, "2.svg", NULL, NULL), GW_OK);
    gw_boundary_view view = a_disc;
    view.points =
        (const double[]){numbers[0], numbers[0], numbers[1], numbers[1], numbers[2], numbers[2]};
    ck_assert_int_eq(gw_plot_boundary(&view, "3.svg", NULL, NULL), GW_OK);
    for (char name[] = "0.svg"; name[0] < '4'; name[0]++) {
        const char *svg = contents_of(name);
        ASSERT_LACKS(svg, "nan");
        ck_assert_uint_eq(occurrences(svg, "inf"), occurrences(svg, "infinite"));
    }
}
END_TEST

START_TEST(a_million_points_make_a_small_file_that_keeps_the_spike) {
    enum { COUNT = 1000000 };
    double *y = calloc(COUNT, sizeof *y);
    y[COUNT / 3] = 1;
    const gw_series series = {.count = COUNT, .y = y};
    gw_plot_loss(1, &series, "a.svg", &(gw_plot_options){.y_max = 2}, NULL);
    ck_assert_uint_lt(strlen(contents_of("a.svg")), 100000);
    ck_assert_uint_eq(occurrences(contents_of("a.svg"), " 200.0L"), 1);
    gw_plot_fit(&series, 0, NULL, "a.svg", NULL, NULL);
    ck_assert_uint_lt(strlen(contents_of("a.svg")), 100000);
    free(y);
}
END_TEST

/* Checks that the first outline of a class is a circle about the centre of the plot. */
static void assert_circle(const char *svg, double radius) {
    const char *start = strstr(svg, "class=\"region\" d=\"M");
    ck_assert_ptr_nonnull(start);
    char *at = strchr(start, 'M') + 1;
    size_t count = 0;
    for (; *at != 'z'; count++) {
        const double x = gw_read_number(at, &at), y = gw_read_number(at, &at);
        ASSERT_WITHIN(hypot(x - GW_CANVAS_WIDTH / 2.0, y - GW_CANVAS_HEIGHT / 2.0), radius, 0.002,
                      0);
    }
    ck_assert_uint_gt(count, 30);
}

START_TEST(a_boundary_follows_the_scores_and_rings_mistakes) {
    const gw_plot_options options = {.x_min = -2.8, .x_max = 2.8, .y_min = -2, .y_max = 2};
    ck_assert_int_eq(gw_plot_boundary(&a_disc, "a.svg", &options, NULL), GW_OK);
    assert_circle(contents_of("a.svg"), 100);
    ASSERT_HAS(words_in_svg("a.svg"), "\nclass 0\nclass 1\nwrong: 1 of 3\n");

    const gw_boundary_view view = {4,
                                   (double[]){-2, 0, 0, 1, 2, 0, NAN, 0},
                                   (size_t[]){0, 1, 2, 0},
                                   3,
                                   (const char *[]){"left", NULL, "right"},
                                   {three_scores, NULL, NULL},
                                   3,
                                   .threshold = 0};
    ck_assert_int_eq(gw_plot_boundary(&view, "a.svg", NULL, NULL), GW_OK);
    ck_assert_uint_eq(occurrences(contents_of("a.svg"), "class=\"region\""), 3);
    const char *words = words_in_svg("a.svg");
    ASSERT_HAS(words, "\nleft\nclass 1\nright\n");
    ASSERT_HAS(words, "a score is NaN");
    ASSERT_HAS(words, "1 point not drawn");
    ASSERT_LACKS(words, "wrong");
}
END_TEST

START_TEST(a_score_at_the_threshold_is_class_one) {
    gw_boundary_view view = a_disc;
    view.count = 2;
    view.points = (double[]){0, 0, 1, 0};
    gw_plot_boundary(&view, "a.svg", NULL, NULL);
    ASSERT_LACKS(words_in_svg("a.svg"), "wrong");
}
END_TEST

START_TEST(contours_resolve_a_flat_floor_between_steep_walls) {
    const gw_plot_options options = {.x_min = -1, .x_max = 1, .y_min = -1, .y_max = 1};
    gw_plot_descent(&the_cone, 1, &a_line, "a.svg", &options, NULL);
    ASSERT_HAS(words_in_svg("a.svg"), "\nline\nstart\nend\ndistance\n≥ 1.4\n");
    gw_plot_descent(&(gw_plot_function){.evaluate = steep_bowl}, 0, NULL, "a.svg", &options, NULL);
    ASSERT_HAS(words_in_svg("a.svg"), "e-05\n");
    ASSERT_HAS(words_in_svg("a.svg"), "the surface is NaN");
}
END_TEST

START_TEST(labels_stay_text) {
    gw_series series[40];
    for (size_t i = 0; i < 40; i++) series[i] = a_line;
    series[0].label = "two\r\nlines \x01\xFF";
    const gw_plot_options options = {.title = HOSTILE_NAME, .x_label = "]]>", .y_label = ""};
    ck_assert_int_eq(gw_plot_loss(40, series, "-a b.SVG", &options, NULL), GW_OK);
    ASSERT_HAS(words_in_svg("-a b.SVG"),
               "\n]]>\n" HOSTILE_NAME "\ntwo\nlines ␁\xEF\xBF\xBD\nline\n");
    ASSERT_HAS(words_in_svg("-a b.SVG"), "\nand 8 more\n");
}
END_TEST

START_TEST(bad_plots_are_refused_and_write_nothing) {
    const gw_status bad = GW_ERROR_ARGUMENT;
    ASSERT_FAILURE(gw_plot_loss(1, &a_line, "a.png", NULL, &failure), bad, "must end in .svg");
    ASSERT_FAILURE(gw_plot_loss(1, &a_line, NULL, NULL, &failure), bad, "path is NULL");
    ASSERT_FAILURE(gw_plot_loss(1, NULL, "a.svg", NULL, &failure), bad, "series are NULL");
    ASSERT_FAILURE(gw_plot_loss(SIZE_MAX, &a_line, "a.svg", NULL, &failure), bad, "too many");
    ASSERT_FAILURE(gw_plot_loss(1, &(gw_series){.count = 1}, "a.svg", NULL, &failure), bad,
                   "y is NULL");
    ASSERT_FAILURE(
        gw_plot_loss(1, &(gw_series){NULL, SIZE_MAX, NULL, a_line.y}, "a.svg", NULL, &failure), bad,
        "too many");
    ASSERT_FAILURE(gw_plot_loss(1, &a_line, "a.svg", &(gw_plot_options){.x_min = 2}, &failure), bad,
                   "min below its max");
    ASSERT_FAILURE(gw_plot_loss(1, &a_line, "a.svg",
                                &(gw_plot_options){.y_max = 2, .y_scale = GW_AXIS_LOG}, &failure),
                   bad, "above 0");
    ASSERT_FAILURE(gw_plot_loss(1, &a_line, "no/a.svg", NULL, &failure), GW_ERROR_SYSTEM,
                   "no/a.svg");
    ASSERT_FAILURE(gw_plot_fit(NULL, 1, NULL, "a.svg", NULL, &failure), bad, "curves are NULL");
    ASSERT_FAILURE(gw_plot_fit(NULL, SIZE_MAX, &the_cone, "a.svg", NULL, &failure), bad,
                   "too many");
    ASSERT_FAILURE(gw_plot_descent(NULL, 0, NULL, "a.svg", NULL, &failure), bad,
                   "function to plot is NULL");
    ASSERT_FAILURE(gw_plot_descent(&(gw_plot_function){.evaluate = diverging}, 0, NULL, "a.svg",
                                   NULL, &failure),
                   GW_ERROR_DIVERGED, "failed");
    ASSERT_FAILURE(gw_plot_boundary(NULL, "a.svg", NULL, &failure), bad,
                   "function to plot is NULL");
    gw_boundary_view view = a_disc;
    view.classes = (size_t[]){0, 2, 0};
    ASSERT_FAILURE(gw_plot_boundary(&view, "a.svg", NULL, &failure), bad, "point 1 has class 2");
    view.classes = NULL;
    ASSERT_FAILURE(gw_plot_boundary(&view, "a.svg", NULL, &failure), bad, "are NULL");
    view.n_classes = 3;
    ASSERT_FAILURE(gw_plot_boundary(&view, "a.svg", NULL, &failure), bad, "outputs must");
    view.n_classes = SIZE_MAX;
    ASSERT_FAILURE(gw_plot_boundary(&view, "a.svg", NULL, &failure), GW_ERROR_LIMIT,
                   "1000 classes");
    ck_assert_uint_eq(sweep_picture_folder(false), 0);
}
END_TEST

static gw_status plot_of_kind(int kind, const gw_plot_options *options) {
    switch (kind) {
    case 0: return gw_plot_loss(1, &a_line, "a.svg", options, NULL);
    case 1:
        return gw_plot_fit(&a_line, 1, &(gw_plot_function){.evaluate = logarithm}, "a.svg", options,
                           NULL);
    case 2: return gw_plot_descent(&the_cone, 1, &a_line, "a.svg", options, NULL);
    default: return gw_plot_boundary(&a_disc, "a.svg", options, NULL);
    }
}

START_TEST(plots_survive_every_failed_allocation) {
    for (size_t fail_at = 1;; fail_at++) {
        ledger book = {.fail_at = fail_at};
        const gw_status status =
            plot_of_kind(_i, &(gw_plot_options){.allocator = ledger_allocator(&book)});
        const bool refused = book.requests >= fail_at;
        ck_assert_uint_eq(book.blocks, 0);
        ck_assert_int_eq(status, refused ? GW_ERROR_MEMORY : GW_OK);
        ck_assert_uint_eq(sweep_picture_folder(false), !refused);
        if (!refused) break;
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_picture_folder, leave_picture_folder);
    tcase_add_test(tests, ticks_are_round_and_say_where_they_are);
    tcase_add_test(tests, points_lie_where_the_axes_say);
    tcase_add_test(tests, a_steep_loss_is_logarithmic_unless_it_reaches_zero);
    tcase_add_loop_test(tests, awkward_numbers_never_reach_the_file, 0, 9);
    tcase_add_test(tests, a_million_points_make_a_small_file_that_keeps_the_spike);
    tcase_add_test(tests, a_boundary_follows_the_scores_and_rings_mistakes);
    tcase_add_test(tests, a_score_at_the_threshold_is_class_one);
    tcase_add_test(tests, contours_resolve_a_flat_floor_between_steep_walls);
    tcase_add_test(tests, labels_stay_text);
    tcase_add_test(tests, bad_plots_are_refused_and_write_nothing);
    tcase_add_loop_test(tests, plots_survive_every_failed_allocation, 0, 4);
}
