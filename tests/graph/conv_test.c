/* Convolution and pooling: their definition, derivatives, engines, hard points and errors. */
#include "numbers.h"

#include <stdlib.h>

#include "base/memory.h"

static gw_graph *g;

static void use_graph(gw_type type, size_t threads) {
    gw_graph_free(g);
    g = gw_graph_new_with(&(gw_graph_options){.type = type, .threads = threads});
}

static void set_up(void) { g = NULL, use_graph(GW_DOUBLE, 1); }
static void tear_down(void) { gw_graph_free(g); }

static gw_node variable(gw_shape shape, double phase) {
    return waved(gw_tensor(g, NULL, shape, NULL), phase);
}

static gw_node line_of(size_t n, const double *values) {
    return gw_tensor(g, NULL, (gw_shape){3, {1, 1, n}}, values);
}

static void expect_values(gw_node node, size_t n, const double *expected) {
    ASSERT_NO_ERROR(g);
    ck_assert_uint_eq(gw_size(node), n);
    for (size_t i = 0; i < n; i++) ASSERT_CLOSE(gw_value_at(node, i), expected[i], 0);
}

typedef struct {
    gw_shape x, kernel;
    gw_conv_options options;
} conv_case;

/* Lanes of channels, of groups and of images; boxes that cut an image, and that hold several. */
static const conv_case cases[] = {
    {{4, {3, 5, 9, 7}}, {4, {35, 5, 3, 2}}, {{1, 1}, {1, 1}, {1, 1}, .groups = 1}},
    {{4, {2, 38, 6, 11}}, {4, {19, 2, 3, 3}}, {{2, 1}, {2, 0}, {1, 2}, .groups = 19}},
    {{4, {19, 2, 8, 9}}, {4, {3, 2, 4, 3}}, {{1, 1}, {0, 0}, {1, 1}, .groups = 1}},
    {{4, {31, 9, 8, 8}}, {4, {18, 9, 3, 2}}, {{1, 1}, {1, 0}, {1, 1}, .groups = 1}},
    {{4, {1, 2, 70, 75}}, {4, {2, 1, 3, 3}}, {{1, 2}, {4, 1}, {1, 1}, .groups = 2}},
    {{4, {2, 70, 3, 3}}, {4, {9, 70, 2, 2}}, {{3, 3}, {1, 0}, {1, 1}, .groups = 1}},
    {{4, {9, 17, 4, 5}}, {4, {18, 17, 1, 1}}, {{1, 1}, {0, 0}, {1, 1}, .groups = 1}}};

/* Adds every term x · kernel · dy of the definition to the derivatives by its three factors. */
static void add_terms(const conv_case *c, const size_t *y, double *const *in, double *const *out) {
    const size_t *x = c->x.dims, *k = c->kernel.dims, terms = k[1] * k[2] * k[3];
    const gw_conv_options *o = &c->options;
    for (size_t point = 0; point < y[0] * y[1] * y[2] * y[3]; point++) {
        const size_t output = point / (y[2] * y[3]) % y[1], image = point / (y[1] * y[2] * y[3]);
        for (size_t t = 0; t < terms; t++) {
            const size_t i = point / y[3] % y[2] * o->stride[0] + t / k[3] % k[2] * o->dilation[0] -
                             o->padding[0],
                         j = point % y[3] * o->stride[1] + t % k[3] * o->dilation[1] -
                             o->padding[1],
                         channel = output / (y[1] / o->groups) * k[1] + t / (k[2] * k[3]),
                         at[] = {((image * x[1] + channel) * x[2] + i) * x[3] + j,
                                 output * terms + t, point};
            for (size_t f = 0; f < 3 && i < x[2] && j < x[3]; f++)
                out[f][at[f]] +=
                    in[(f + 1) % 3][at[(f + 1) % 3]] * in[(f + 2) % 3][at[(f + 2) % 3]];
        }
    }
}

static void expect_definition(const conv_case *c, double tolerance) {
    gw_node factors[3] = {variable(c->x, 0), variable(c->kernel, 1)}, ours[3];
    const gw_node y = gw_conv(factors[0], factors[1], &c->options);
    factors[2] = variable(gw_shape_of(y), 2);
    gw_derive_all(gw_sum(gw_mul(y, factors[2])), 3, factors, ours);
    ASSERT_NO_ERROR(g);
    double *in[3], *expected[3];
    for (size_t f = 0; f < 3; f++)
        in[f] = values_of(1, &factors[f]), expected[f] = calloc(gw_size(ours[f]), sizeof(double));
    add_terms(c, gw_shape_of(y).dims, in, expected);
    for (size_t f = 0; f < 3; free(in[f]), free(expected[f++])) {
        gw_values(ours[f], gw_size(ours[f]), in[f]);
        for (size_t i = 0, n = gw_size(ours[f]); i < n; i++)
            ASSERT_CLOSE(in[f][i], expected[f][i], tolerance);
    }
}

START_TEST(convolution_follows_its_definition) {
    use_graph(_i % 2 ? GW_FLOAT : GW_DOUBLE, 1);
    expect_definition(&cases[_i / 2], _i % 2 ? 1e-4 : 1e-12);
}
END_TEST

/* Every op, on `axes` axes. in[0] is the batch. */
static gw_node small_network(size_t axes, size_t rows, size_t side, gw_node in[3]) {
    in[0] = waved(gw_batch(g, "x", (gw_shape){2 + axes, {rows, 2, side, side - 1, 3}}), 0);
    in[1] = variable((gw_shape){2 + axes, {6, 1, 3, 2, 2}}, 1);
    in[2] = variable((gw_shape){2 + axes, {6, 3, 2, 3, 1}}, 2);
    gw_node h =
        gw_conv(in[0], in[1], &(gw_conv_options){.padding = {2, 1}, .dilation = {2}, .groups = 2});
    h = gw_max_pool(gw_tanh(h), 2, &(gw_pool_options){.stride = {0, 1}, .padding = {1}});
    h = gw_conv_transpose(h, in[2], &(gw_conv_options){.stride = {2}, .output_padding = {1}});
    return gw_mean_pool(gw_sin(h), 1, &(gw_pool_options){{2}, {1}, .window = {3, 2}});
}

/* The sum of the squares of y's gradient. */
static gw_node one_order_higher(gw_node y, const gw_node in[3]) {
    gw_node slopes[3], sum = gw_number(g, 0);
    gw_derive_all(y, 3, in, slopes);
    for (size_t k = 0; k < 3; k++) sum = gw_add(sum, gw_sum(gw_square(slopes[k])));
    return sum;
}

START_TEST(derivatives_of_three_orders_match_differences) {
    gw_node in[3], y = gw_mean(gw_square(small_network((size_t)_i, 2, 4, in)));
    for (size_t order = 1; order <= 3; order++, y = one_order_higher(y, in)) {
        const gw_gradient_report report =
            gw_check_gradient(y, &(gw_gradient_check_options){in, 3, .max_elements = 4});
        ck_assert_msg(report.verdict == GW_HOLDS && report.unresolved < report.checked / 2,
                      "order %zu: %s", order, report.message);
    }
}
END_TEST

START_TEST(programs_and_c_source_agree_with_the_graph) {
    gw_node in[3], out[4] = {small_network((size_t)_i, 2, _i == 1 ? 3 : 5, in)};
    gw_derive_all(one_order_higher(gw_mean(gw_square(out[0])), in), 3, in, out + 1);
    double *given = values_of(3, in), *expected = values_of(4, out), *got = values_of(4, out);
    const unsigned without[] = {0, GW_PASS_NATIVE, GW_PASS_UNROLL | GW_PASS_FOLD | GW_PASS_FUSE};
    for (size_t p = 0; p < GW_LENGTH(without); p++) {
        gw_program *program =
            gw_compile_with(3, in, 4, out, &(gw_compile_options){.without = without[p]});
        const size_t n = gw_program_inspect(program).out_size;
        memset(got, 0, n * sizeof *got);
        ck_assert_int_eq(gw_run(program, given, got), GW_OK);
        for (size_t i = 0; i < n; i++) ASSERT_CLOSE(got[i], expected[i], 1e-12);
        if (p == 0) expect_c_source_gives(program, given, expected);
        gw_program_free(program);
    }
    free(given), free(expected), free(got);
}
END_TEST

/* Its lanes are images at first, and channels once few images are left. */
START_TEST(a_short_batch_gives_the_same_rows) {
    gw_node in[3], out[2] = {small_network(2, 17, 8, in)};
    out[1] = gw_derive(gw_sum(gw_square(out[0])), in[0]);
    gw_program *program = gw_compile(1, in, 2, out);
    double *x = values_of(1, in), *got[] = {values_of(1, out), values_of(1, out + 1)};
    for (size_t rows = 1; rows < 17; rows += 7) {
        for (size_t k = 0; k < 2; k++) memset(got[k], 0, gw_size(out[k]) * sizeof(double));
        ck_assert_int_eq(gw_run_rows(program, rows, (const double *[]){x}, got), GW_OK);
        for (size_t k = 0; k < 2; k++)
            for (size_t i = 0; i < gw_size(out[k]) / 17 * rows; i++)
                ASSERT_CLOSE(got[k][i], gw_value_at(out[k], i), 1e-13);
    }
    gw_program_free(program);
    const gw_node along_batch =
        gw_sum(gw_max_pool(gw_permute(in[0], (size_t[]){2, 1, 0, 3}), 2, NULL));
    program = gw_compile(1, in, 1, &along_batch);
    ck_assert_int_eq(gw_run_rows(program, 5, (const double *[]){x}, got), GW_ERROR_SHAPE);
    ASSERT_CONTAINS(gw_program_error(program), "fixed by max_pool");
    gw_program_free(program), free(x), free(got[0]), free(got[1]);
}
END_TEST

START_TEST(threads_change_no_bit) {
    double *results[2];
    size_t size = 0;
    for (size_t threads = 1; threads <= 2; threads++) {
        use_graph(GW_FLOAT, threads);
        gw_node in[3], out[3];
        if (_i) {
            in[0] = variable((gw_shape){4, {1, 40, 9, 9}}, 0);
            in[1] = variable((gw_shape){4, {70, 40, 3, 3}}, 1), in[2] = variable((gw_shape){0}, 2);
        }
        const gw_node y =
            _i ? gw_mul(gw_conv(in[0], in[1], NULL), in[2]) : small_network(2, 9, 40, in);
        gw_derive_all(gw_sum(gw_square(y)), 3, in, out);
        results[threads - 1] = values_of(3, out);
        size = gw_size(out[0]) + gw_size(out[1]) + gw_size(out[2]);
        ASSERT_NO_ERROR(g);
    }
    ck_assert_mem_eq(results[0], results[1], size * sizeof(double));
    free(results[0]), free(results[1]);
}
END_TEST

START_TEST(ties_share_and_padding_never_wins) {
    const gw_node x = line_of(7, (double[]){-INFINITY, 3, 3, NAN, 1, -2, -1});
    const gw_node y = gw_max_pool(x, 2, &(gw_pool_options){.padding = {1}});
    expect_values(y, 4, (double[]){-INFINITY, 3, NAN, -1});
    expect_values(gw_derive(gw_sum(y), x), 7, (double[]){1, 0.5, 0.5, 0, 0, 0, 1});
}
END_TEST

START_TEST(what_is_not_selected_adds_nothing) {
    const gw_node x = line_of(4, (double[]){0, 4, 1, NAN}), kernel = line_of(2, (double[]){2, 3});
    const gw_node roots = gw_sqrt(x), y = gw_conv(roots, kernel, NULL);
    const gw_node middle = gw_sum(gw_slice(y, 2, 1, 2));
    expect_values(gw_derive(middle, x), 4, (double[]){0, 0.5, 1.5, 0});
    expect_values(gw_derive(middle, kernel), 2, (double[]){2, 1});
    const gw_node skipping = gw_conv(roots, line_of(1, (double[]){4}),
                                     &(gw_conv_options){.stride = {3}, .padding = {1}});
    expect_values(gw_derive(gw_sum(skipping), x), 4, (double[]){0, 0, 2, 0});
    const gw_node most = gw_max_pool(roots, 2, &(gw_pool_options){.stride = {3}});
    expect_values(gw_derive(gw_sum(most), x), 4, (double[]){0, 0.25, 0, 0});
    const gw_node mean = gw_mean_pool(gw_slice(roots, 2, 1, 4), 2, NULL);
    expect_values(gw_derive(gw_sum(mean), x), 4, (double[]){0, 0.125, 0.25, 0});
}
END_TEST

START_TEST(options_can_be_read_back) {
    const gw_node x = variable((gw_shape){4, {1, 4, 5, 6}}, 0);
    const gw_node y =
        gw_conv_transpose(x, variable((gw_shape){4, {4, 1, 2, 3}}, 1),
                          &(gw_conv_options){{0, 3}, {1}, .groups = 2, .output_padding = {0, 2}});
    const gw_window_info expected[] = {{2, {2, 3}, {{1, 3}, {1, 0}, {1, 1}, 2, {0, 2}}},
                                       {2, {2, 2}, {{2, 2}, {0, 0}, {1, 1}, 1, {0, 0}}},
                                       {.axes = 0}},
                         got[] = {gw_inspect_window(y), gw_inspect_window(gw_max_pool(x, 2, NULL)),
                                  gw_inspect_window(x)};
    ck_assert_mem_eq(got, expected, sizeof got);
}
END_TEST

START_TEST(errors_name_the_op_and_the_shapes) {
    const gw_node x = gw_tensor(g, "x", (gw_shape){3, {2, 4, 5}}, NULL),
                  k = gw_tensor(g, "k", (gw_shape){3, {6, 4, 3}}, NULL),
                  back = gw_tensor(g, "back", (gw_shape){3, {4, 1, 1}}, NULL),
                  flat = gw_tensor(g, "flat", (gw_shape){2, {2, 4}}, NULL);
    const size_t count = gw_node_count(g);
    const struct {
        gw_node (*op)(gw_node, gw_node, const gw_conv_options *);
        gw_node kernel;
        gw_conv_options options;
        const char *message;
    } wrong[] = {
        {gw_conv,
         k,
         {.dilation = {3}},
         "conv: for 'x' (2,4,5) and the kernel 'k' (6,4,3), the window spans 7 on axis 2, but the "
         "input has 5 with its padding"},
        {gw_conv, k, {.groups = 3}, "3 groups do not divide the 4 input channels"},
        {gw_conv, k, {.groups = 4}, "4 groups do not divide the 6 output channels"},
        {gw_conv, k, {.groups = 2}, "axis 1 of the kernel must be 2"},
        {gw_conv, flat, {.groups = 1}, "the kernel must have as many"},
        {gw_conv, k, {.output_padding = {1}}, "only conv_transpose takes one"},
        {gw_conv, k, {.padding = {SIZE_MAX}}, "must be below 2^31"},
        {gw_conv, (gw_node){0}, {.groups = 1}, "conv: "},
        {gw_conv_transpose, k, {.groups = 1}, "axis 0 of the kernel must be 4"},
        {gw_conv_transpose, back, {.output_padding = {1}}, "below the stride"},
        {gw_conv_transpose, back, {.padding = {3}}, "a padding of 3 leaves nothing of axis 2"}};
    for (size_t i = 0; i < GW_LENGTH(wrong); i++) {
        ck_assert_uint_eq(gw_size(wrong[i].op(x, wrong[i].kernel, &wrong[i].options)), 0);
        ASSERT_ERROR(g, wrong[i].message);
    }
    gw_max_pool(flat, 2, NULL);
    ASSERT_ERROR(g, "max_pool: for 'flat' (2,4), the input must be [batch][channels] and 1 to 3");
    gw_mean_pool(x, 6, NULL);
    ASSERT_ERROR(g, "mean_pool: for 'x' (2,4,5), the window spans 6");
    gw_max_pool(x, 0, NULL);
    ASSERT_ERROR(g, "must be 1 or more");
    gw_max_pool(x, 3, &(gw_pool_options){.padding = {2}});
    ASSERT_ERROR(g, "at least twice the padding");
    ck_assert_uint_eq(gw_node_count(g), count);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, convolution_follows_its_definition, 0, 2 * (int)GW_LENGTH(cases));
    tcase_add_loop_test(tests, derivatives_of_three_orders_match_differences, 1, 4);
    tcase_add_loop_test(tests, programs_and_c_source_agree_with_the_graph, 1, 4);
    tcase_add_test(tests, a_short_batch_gives_the_same_rows);
    tcase_add_loop_test(tests, threads_change_no_bit, 0, 2);
    tcase_add_test(tests, ties_share_and_padding_never_wins);
    tcase_add_test(tests, what_is_not_selected_adds_nothing);
    tcase_add_test(tests, options_can_be_read_back);
    tcase_add_test(tests, errors_name_the_op_and_the_shapes);
}
