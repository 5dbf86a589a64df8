/* Reductions, running sums, diagonals and slices: values and gradients that are known exactly, in
 * each engine. */
#include "support.h"

#include "base/memory.h"

enum { MOST = 16 };

/* x is given as a formula too. Without a gradient, only the value is compared. */
static const struct {
    const char *x, *y, *value, *gradient;
} cases[] = {
    {"[2, 3, 4]", "prod(x)", "24", "[12, 8, 6]"},
    {"[2, 0, 4]", "prod(x)", "0", "[0, 8, 0]"},
    {"[0, 3, 0]", "prod(x)", "0", "[0, 0, 0]"},
    {"[2, inf]", "prod(x)", "inf", "[inf, 2]"},
    {"5", "prod(x) + variance(x) + std(x)", "5", "1"},
    {"[[1, 0], [3, 5]]", "prod(x, -2)", "[3, 0]", "[[3, 5], [1, 0]]"},
    {"[[1, 2], [nan, 5]]", "prod(x, 1)[0]", "2", "[[2, 1], [0, 0]]"},
    {"[[1, 1, 4], [9, 4, inf]]", "min_axis(x, -1)", "[1, 4]", "[[.5, .5, 0], [0, 1, 0]]"},
    {"[0, 4]", "min(-sqrt(x))", "-2", "[0, -.25]"},
    {"[1, nan, 0]", "min(x)", "nan", NULL},
    {"[[1, 7, 7], [2, 2, 0]]", "argmax(x, 1)", "[1, 0]", "0 * x"},
    {"[[1, 7, 7], [1, 2, 0]]", "argmin(x, 0)", "[0, 1, 1]", "0 * x"},
    {"[[1, nan, nan], [-inf, -inf, -inf]]", "argmax(x, -1)", "[1, 0]", NULL},
    {"[[3, 2], [0, 4]]", "x[1, argmax(x[1])] + argmin(sqrt(x))", "6", "[[0, 0], [0, 1]]"},
    {"[2, 0]", "one_hot(x, 3)", "[[0, 0, 1], [1, 0, 0]]", "[0, 0]"},
    {"1", "one_hot(x, 2)", "[0, 1]", "0"},
    {"[[1, 2], [3, 4]]", "cumsum(x, 0)", "[[1, 2], [4, 6]]", "[[2, 2], [1, 1]]"},
    {"[[1, 2], [3, 4]]", "reverse_cumsum(x, -1)", "[[3, 2], [7, 4]]", "[[1, 2], [1, 2]]"},
    {"[1, 4, 0]", "cumsum(sqrt(x))[1]", "3", "[.5, .25, 0]"},
    {"[2, 3, 4]", "recurrence(x, [1, 1, 1], 0, 5)", "[5, 11, 34]", "[20, 11, 0]"},
    {"[1e9 + 1, 1e9 + 3]", "variance(x)", "1", "[-1, 1]"},
    {"[1, 3]", "sample_variance(x)", "2", "[-2, 2]"},
    {"[[1, 5], [2, 2]]", "std(x, 1)", "[2, 0]", "[[-.5, .5], [0, 0]]"},
    {"[.1, .1, .1]", "std(x) + sample_std(x)", "0", "[0, 0, 0]"},
    {"[1, 3, 5]", "sample_std_axis(x, 0)", "2", "[-.5, 0, .5]"},
    {"[1]", "sample_variance(x)", "nan", NULL},
    {"[[1, 3], [2, 8]]", "x - keep_axis(mean(x, -1))", "[[-1, 1], [-3, 3]]", "0 * x"},
    {"[[1, 3], [2, 8]]", "keep_axis(sum(x))", "[[14]]", NULL},
    {"[[1, 3], [2, 8]]", "keep_axis(argmax(x, 0))", "[[1, 1]]", NULL},
    {"[2, inf]", "diag(x)", "[[2, 0], [0, inf]]", "[1, 1]"},
    {"[2]", "diag(diag(x))", "[2]", "[1]"},
    {"[[1, 0, -1], [0, 4, 0]]", "diag(sqrt(x))", "[1, 2]", "[[.5, 0, 0], [0, .25, 0]]"},
    {"[[1, 0, -1], [0, 4, 0]]", "diag(sqrt(x)ᵀ)", "[1, 2]", "[[.5, 0, 0], [0, .25, 0]]"},
    {"[1, 4]", "sqrt(diag(x))", "[[1, 0], [0, 2]]", "[.5, .25]"},
    {"[[1, 2], [3, 4]]", "tr(x @ x + identity(2))", "31", "2 * xᵀ"},
    {"[1, 0, 4, -1, 16]", "sqrt(x)[::2]", "[1, 2, 4]", "[.5, 0, .25, 0, .125]"},
    {"[[1, 0], [4, -1]]", "sqrt(x)[:, 0]", "[1, 2]", "[[.5, 0], [.25, 0]]"},
    {"[[1, 2], [3, 4], [5, 6]]", "x[1:, -1]", "[4, 6]", "[[0, 0], [0, 1], [0, 1]]"},
    {"[[1, 2, 3], [4, 5, 6]]", "x[::-1, ::-2]", "[[6, 4], [3, 1]]", "[[1, 0, 1], [1, 0, 1]]"},
    {"[1, 2, 3, 4]", "x[2:0:-1]", "[3, 2]", "[0, 1, 1, 0]"},
    {"[[1, 2, 3], [4, 5, 6]]", "x[:, [2, 2]]", "[[3, 3], [6, 6]]", "[[0, 0, 2], [0, 0, 2]]"},
    {"[1, 2]", "pad_step(x, 0, 1, 5, 2)", "[0, 1, 0, 2, 0]", "[1, 1]"},
};

static void expect_numbers(const char *what, const double *got, gw_node expected) {
    for (size_t i = 0; i < gw_size(expected); i++)
        ck_assert_msg(is_close(got[i], gw_value_at(expected, i), 1e-14, 1), "%s: element %zu is %g",
                      what, i, got[i]);
}

static void expect_in_every_engine(const char *what, gw_node x, gw_node y, gw_node expected) {
    double in[MOST], got[MOST];
    const gw_shape shape = gw_shape_of(y), expected_shape = gw_shape_of(expected);
    ck_assert_uint_eq(shape.rank, expected_shape.rank);
    ck_assert_mem_eq(shape.dims, expected_shape.dims, shape.rank * sizeof(size_t));
    gw_values(x, gw_size(x), in);
    gw_values(y, gw_size(y), got);
    expect_numbers(what, got, expected);
    for (unsigned unrolled = 0; unrolled < 2; unrolled++) {
        gw_program *program = gw_compile_with(
            1, &x, 1, &y, &(gw_compile_options){.without = unrolled ? 0 : GW_PASS_UNROLL});
        ck_assert_int_eq(gw_run(program, in, got), GW_OK);
        expect_numbers(what, got, expected);
        gw_program_free(program);
    }
}

static gw_node variable_from(gw_graph *g, const char *text) {
    double values[MOST];
    const gw_node given = gw_parse(g, text, NULL);
    gw_values(given, gw_size(given), values);
    return gw_tensor(g, "x", gw_shape_of(given), values);
}

START_TEST(values_and_gradients_are_the_known_ones) {
    gw_graph *g = gw_graph_new();
    const gw_node x = variable_from(g, cases[_i].x), y = gw_parse(g, cases[_i].y, NULL);
    ASSERT_NO_ERROR(g);
    expect_in_every_engine(cases[_i].y, x, y, gw_parse(g, cases[_i].value, NULL));
    if (cases[_i].gradient) {
        double got[MOST];
        const gw_node total = gw_sum(y), expected = gw_parse(g, cases[_i].gradient, NULL);
        expect_in_every_engine(cases[_i].y, x, gw_derive(total, x), expected);
        gw_backward(total);
        gw_grads(x, gw_size(x), got);
        expect_numbers(cases[_i].y, got, expected);
    }
    ASSERT_NO_ERROR(g);
    gw_graph_free(g);
}
END_TEST

START_TEST(a_product_of_zeros_has_its_higher_derivatives) {
    gw_graph *g = gw_graph_new();
    const gw_node x = variable_from(g, "[0, 0, 7, 0]");
    gw_node y = gw_prod(x);
    for (size_t i = 0; i < 2; i++) y = gw_at(gw_derive(y, x), i);
    expect_in_every_engine("third", x, gw_derive(y, x), gw_parse(g, "[0, 0, 0, 7]", NULL));
    gw_graph_free(g);
}
END_TEST

static const char *const over_rows[] = {"prod(x)",
                                        "prod(x, 0)",
                                        "cumsum(x, 0)",
                                        "argmax(x, 0)",
                                        "argmin(x)",
                                        "sample_variance(x)",
                                        "std(x, 0)",
                                        "x - keep_axis(min_axis(x, 0))",
                                        "x[:, 0]",
                                        "x[:, ::2]",
                                        "x[:, ::-1]",
                                        "one_hot(argmax(x, 1), 3)",
                                        "x / keep_axis(sample_std(x, -1))"};

static gw_node function_of_rows(gw_graph *g, size_t rows, const char *text, gw_node *results) {
    const gw_node batch = gw_batch(g, NULL, (gw_shape){2, {rows, 3}});
    const gw_node w = gw_vector(g, NULL, 3, (double[]){1, 0.5, 2});
    for (size_t i = 0; i < 3 * rows; i++) gw_set_at(batch, i, cos((double)(i * i + 1)));
    gw_name(gw_mul(batch, w), "x");
    results[0] = gw_parse(g, text, NULL);
    results[1] = gw_derive(gw_sum(gw_sin(results[0])), w);
    return batch;
}

START_TEST(a_short_batch_counts_only_its_rows) {
    gw_graph *g = gw_graph_new();
    gw_node full[2], few[2];
    const gw_node batch = function_of_rows(g, 5, over_rows[_i], full);
    gw_program *program = gw_compile(1, &batch, 2, full);
    double in[MOST], got[2][MOST];
    gw_values(function_of_rows(g, 3, over_rows[_i], few), 9, in);
    ASSERT_NO_ERROR(g);
    ck_assert_msg(gw_run_rows(program, 3, (const double *[]){in}, (double *[]){got[0], got[1]}) ==
                      GW_OK,
                  "%s", gw_program_error(program));
    for (size_t k = 0; k < 2; k++) expect_numbers(over_rows[_i], got[k], few[k]);
    gw_program_free(program);
    gw_graph_free(g);
}
END_TEST

START_TEST(mistakes_are_named_and_change_nothing) {
    gw_graph *g = gw_graph_new();
    const gw_node x = variable_from(g, "[[0, 1, 2], [0, 3, 0]]"), flipped = gw_transpose(x);
    const size_t count = gw_node_count(g);
    gw_tr(x);
    ASSERT_ERROR(g, "tr: 'x' (2,3) is not a square matrix");
    gw_keep_axis(x);
    ASSERT_ERROR(g, "keep_axis: 'x' (2,3) is not the result of a reduction");
    gw_argmax(x, -3);
    ASSERT_ERROR(g, "argmax: 'x' (2,3) has no axis -3");
    gw_slice_step(x, 1, 0, 3, 0);
    ASSERT_ERROR(g, "the step must be 1 or more");
    gw_pad_step(x, 1, 0, 9, SIZE_MAX / 2 + 1);
    ASSERT_ERROR(g, "do not lie within");
    gw_recurrence(x, flipped, 0, 0);
    ASSERT_ERROR(g, "differ in shape");
    gw_one_hot(x, 0);
    ASSERT_ERROR(g, "one_hot");
    gw_identity(g, (size_t)1 << 25);
    ASSERT_ERROR(g, "diag");
    ck_assert_uint_eq(gw_node_count(g), count);

    const gw_node rows = gw_one_hot(x, 3);
    gw_program *program = gw_compile(1, &x, 1, &rows);
    ck_assert(isnan(gw_value_at(rows, 0)));
    ASSERT_ERROR(g, "one_hot: index 3 is not a whole number from 0 to 2");
    ck_assert_int_eq(gw_run(program, (double[6]){0.5}, (double[18]){0}), GW_ERROR_ARGUMENT);
    ASSERT_CONTAINS(gw_program_error(program), "one_hot: index 0.5");
    gw_program_free(program);
    gw_graph_free(g);
}
END_TEST

START_TEST(long_float_sums_keep_their_digits) {
    enum { N = 1000000 };
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    const gw_node x = gw_broadcast(gw_number(g, 1.1), (gw_shape){1, {N}});
    ASSERT_RELATIVE(gw_value_at(gw_cumsum(x, 0), N - 1), 1.1 * N, 2e-7);
    ASSERT_RELATIVE(gw_value(gw_std(x)), 0, 0);
    gw_graph_free(g);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, values_and_gradients_are_the_known_ones, 0, GW_LENGTH(cases));
    tcase_add_test(tests, a_product_of_zeros_has_its_higher_derivatives);
    tcase_add_loop_test(tests, a_short_batch_counts_only_its_rows, 0, GW_LENGTH(over_rows));
    tcase_add_test(tests, mistakes_are_named_and_change_nothing);
    tcase_add_test(tests, long_float_sums_keep_their_digits);
}
