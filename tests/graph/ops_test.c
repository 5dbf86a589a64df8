/* Every row of the op table against finite differences, and tensor ops against known values. */
#include "support.h"

#include "base/fault_flags.h"
#include "base/memory.h"
#include "base/random.h"
#include "graph/op_table.h"

static gw_graph *g;
static gw_random chance;
static void new_graph(void) { g = gw_graph_new(), chance.state = 3; }
static void free_graph(void) { gw_graph_free(g); }

static gw_node variable(gw_shape shape, double low) {
    const gw_node x = gw_tensor(g, NULL, shape, NULL);
    for (size_t i = 0; i < gw_size(x); i++) gw_set_at(x, i, gw_random_between(&chance, low, 0.9));
    return x;
}

static void expect_true_gradients(gw_node y, double factor) {
    const gw_node total = gw_sum(gw_mul(y, gw_stop_gradient(variable(gw_shape_of(y), 0.1))));
    gw_node xs[8];
    const size_t n = gw_variables(y, GW_LENGTH(xs), xs);
    ck_assert_int_eq(gw_backward(total), GW_OK);
    for (size_t k = 0; k < n; k++) {
        const gw_node derivative = gw_derive(total, xs[k]);
        for (size_t i = 0; i < gw_size(xs[k]); i++) {
            const double x = gw_value_at(xs[k], i), step = 1e-6;
            gw_set_at(xs[k], i, x + step);
            const double above = gw_value(total);
            gw_set_at(xs[k], i, x - step);
            const double slope = factor * (above - gw_value(total)) / (2 * step);
            gw_set_at(xs[k], i, x);
            ck_assert_msg(is_close(gw_grad_at(xs[k], i), slope, 1e-6, 1), "%s, operand %zu",
                          gw_inspect(y).op, k);
            ASSERT_CLOSE(gw_value_at(derivative, i), gw_grad_at(xs[k], i), 1e-13);
        }
    }
    ASSERT_NO_ERROR(g);
}

/* Also supplies the op's constant. */
static void fit_to_domain(gw_op op, gw_node *operands, size_t round) {
    const bool has_order = op == GW_OP_POLYGAMMA || op == GW_OP_INVERSE_MILLS;
    if (op == GW_OP_ACOSH || op == GW_OP_LGAMMA || op == GW_OP_POLYGAMMA)
        operands[0] = gw_shift(operands[0], 3);
    if (gw_ops[op].form == GW_FORM_CONSTANT)
        operands[1] = gw_number(g, has_order ? (double)(round % 3) : 0.7);
}

START_TEST(elementwise_op_has_its_derivative) {
    const gw_op op = (gw_op)(GW_OP_ADD + _i);
    const gw_op_info info = gw_op_at((size_t)_i);
    const gw_shape shapes[] = {{0}, {2, {3, 5}}, {1, {5}}, {2, {3, 1}}};
    const bool positive = op == GW_OP_POW || op == GW_OP_POWER || op == GW_OP_SQRT ||
                          op == GW_OP_LOG || op == GW_OP_LOG2 || op == GW_OP_LOG10 ||
                          op == GW_OP_DIV;
    for (size_t round = 0; round < 8; round++) {
        gw_node operands[3] = {{0}};
        for (size_t k = 0; k < info.operands; k++)
            operands[k] = variable(shapes[round < 6                              ? 0
                                          : round == 6 || op == GW_OP_BCE_LOGITS ? 1
                                                                                 : 1 + k],
                                   positive ? 0.2 : -0.9);
        fit_to_domain(op, operands, round);
        const gw_node y = gw_apply(info.name, info.operands + info.has_constant, operands);
        if (op == GW_OP_STRAIGHT_THROUGH_SIGN) {
            gw_backward(gw_sum(y));
            ASSERT_CLOSE(gw_grad_at(operands[0], 0), 1, 0);
        } else {
            expect_true_gradients(y, op == GW_OP_STOP_GRADIENT ? 0 : 1);
        }
        /* Scalars use libm and tensors the kernels. */
        const double first = gw_value_at(y, 0);
        for (size_t k = 0; k < info.operands; k++)
            operands[k] = gw_const(g, gw_value_at(operands[k], 0));
        ASSERT_RELATIVE(gw_value(gw_apply(info.name, info.operands + info.has_constant, operands)),
                        first, 2e-15);
    }
}
END_TEST

static const struct {
    const char *op;
    double x[2], value, slopes[2];
} limits[] = {
    {"gelu", {-INFINITY}, 0, {0}},
    {"gelu", {INFINITY}, INFINITY, {1}},
    {"bce_logits", {INFINITY, 1}, 0, {0, -INFINITY}},
    {"bce_logits", {-INFINITY, 0}, 0, {0, INFINITY}},
    {"bce_logits", {INFINITY, 0}, INFINITY, {1, -INFINITY}},
    {"bce_logits", {-INFINITY, 0.25}, INFINITY, {-0.25, INFINITY}},
    {"softplus", {-INFINITY}, 0, {0}},
    {"softplus", {INFINITY}, INFINITY, {1}},
    {"sigmoid", {-INFINITY}, 0, {0}},
    {"sigmoid", {INFINITY}, 1, {0}},
    {"tanh", {-INFINITY}, -1, {0}},
    {"leaky_relu", {-INFINITY, 0}, 0, {0}},
    {"leaky_relu", {-INFINITY, 0.5}, -INFINITY, {0.5}},
    {"relu", {-INFINITY}, 0, {0}},
    {"abs", {-INFINITY}, INFINITY, {-1}},
    {"hypot", {-INFINITY, 2}, INFINITY, {-1, 0}},
    {"hypot", {2, INFINITY}, INFINITY, {0, 1}},
    {"atan2", {INFINITY, 2}, M_PI_2, {0, 0}},
    {"atan2", {2, -INFINITY}, M_PI, {0, 0}},
    {"atan", {-INFINITY}, -M_PI_2, {0}},
    {"erf", {-INFINITY}, -1, {0}},
    {"erfc", {INFINITY}, 0, {0}},
    {"exp", {-INFINITY}, 0, {0}},
    {"expm1", {-INFINITY}, -1, {0}},
    {"log", {INFINITY}, INFINITY, {0}},
    {"log1p", {INFINITY}, INFINITY, {0}},
    {"sqrt", {INFINITY}, INFINITY, {0}},
    {"power", {INFINITY, -2}, 0, {0}},
    {"power", {INFINITY, 0}, 1, {0}},
    {"lgamma", {INFINITY}, INFINITY, {INFINITY}},
    {"polygamma", {INFINITY, 1}, 0, {0}},
    {"log_normal_cdf", {INFINITY}, 0, {0}},
    {"log_normal_cdf", {-INFINITY}, -INFINITY, {INFINITY}},
    {"inverse_mills", {INFINITY, 0}, 0, {0}},
    {"inverse_mills", {-INFINITY, 0}, INFINITY, {-1}},
    {"asinh", {-INFINITY}, -INFINITY, {0}},
    {"acosh", {INFINITY}, INFINITY, {0}},
    {"div", {2, INFINITY}, 0, {0, 0}},
    {"sinh", {-INFINITY}, -INFINITY, {INFINITY}},
    {"cosh", {-INFINITY}, INFINITY, {-INFINITY}},
};

static gw_op_info op_named(const char *name) {
    size_t i = 0;
    while (strcmp(gw_op_at(i).name, name) != 0) i++;
    return gw_op_at(i);
}

START_TEST(ops_take_their_limits_at_infinity) {
    const gw_op_info info = op_named(limits[_i].op);
    for (size_t rank = 0; rank < 2; rank++) {
        gw_node x[2] = {{0}, gw_number(g, limits[_i].x[1])};
        for (size_t k = 0; k < info.operands; k++)
            x[k] = gw_tensor(g, NULL, (gw_shape){rank, {1}}, &limits[_i].x[k]);
        const gw_node y = gw_sum(gw_apply(info.name, info.operands + info.has_constant, x));
        ASSERT_RELATIVE(gw_value(y), limits[_i].value, 1e-15);
        ck_assert_int_eq(gw_backward(y), GW_OK);
        for (size_t k = 0; k < info.operands; k++) {
            ASSERT_RELATIVE(gw_grad_at(x[k], 0), limits[_i].slopes[k], 0);
            ASSERT_RELATIVE(gw_value_at(gw_derive(y, x[k]), 0), limits[_i].slopes[k], 0);
        }
    }
}
END_TEST

/* The value and four derivatives, computed with mpmath to 60 digits. */
static const struct {
    const char *op;
    double x, derivatives[5];
} special_values[] = {
    {"lgamma",
     -100.25,
     {-363.400923227822, 7.75423895920865, 19.7292833253494, 124.025008206918, 1558.54545458847}},
    {"lgamma",
     -3.3,
     {-0.824355805017426, 3.62035346059213, 14.8177395255159, 68.7694454774852, 768.985658255429}},
    {"lgamma",
     -0.001,
     {6.90833331751503, 999.421138197891, 1000001.64734143, 1999999997.58938, 6000000000006.52}},
    {"lgamma",
     0.3,
     {1.09579799481808, -3.50252422220013, 12.2453645461077, -75.272536588726, 743.14176465505}},
    {"lgamma",
     2.5,
     {0.284682870472919, 0.703156640645243, 0.490357756100235, -0.236204051641727,
      0.223905848817252}},
    {"lgamma",
     40,
     {106.631760260643, 3.67632737403484, 0.025315103841291, -0.000640820271835299,
      3.24414001515635e-05}},
    {"lgamma",
     1000000.0,
     {12815504.5691476, 13.8155100579642, 1.00000050000017e-06, -1.0000010000005e-12,
      2.000003000002e-18}},
    {"log_normal_cdf",
     -10000.0,
     {-50000010.1292789, 10000.0001, -0.999999990000001, 1.99999976000003e-12,
      5.99999880000021e-16}},
    {"log_normal_cdf",
     -35,
     {-616.975101261923, 35.0285249705967, -0.999187644831617, 4.6194888711362e-05,
      3.93397434398231e-06}},
    {"log_normal_cdf",
     -6,
     {-20.7367689499747, 6.1584826045446, -0.976012363210833, 0.00695353749916431,
      0.0028992056785575}},
    {"log_normal_cdf",
     -1.4,
     {-2.51631485298833, 1.85405720167695, -0.84184802474244, 0.0890243496661096,
      0.0608014722458214}},
    {"log_normal_cdf",
     0,
     {-0.693147180559945, 0.797884560802865, -0.636619772367581, 0.21801361414499,
      0.114770682054219}},
    {"log_normal_cdf",
     2,
     {-0.0230129093289635, 0.05524786267899, -0.113548051688576, 0.184394815032478,
      -0.18785468561161}},
    {"log_normal_cdf",
     9,
     {-1.12858840595384e-19, 1.02797735716689e-18, -9.25179621450202e-18, 8.22381885733513e-17,
      -7.21640104731158e-16}},
    {"log_normal_cdf",
     30,
     {-4.90671392714819e-198, 1.47364613487855e-196, -4.42093840463564e-195, 1.32480787525581e-193,
      -3.96558174895817e-192}},
};

START_TEST(special_functions_have_their_known_derivatives) {
    for (size_t rank = 0; rank < 2; rank++) {
        const gw_node x = gw_tensor(g, NULL, (gw_shape){rank, {1}}, &special_values[_i].x);
        gw_node y = gw_apply(special_values[_i].op, 1, &x);
        for (size_t order = 0; order < 5; order++, y = gw_derive(gw_sum(y), x))
            ASSERT_RELATIVE(gw_value_at(y, 0), special_values[_i].derivatives[order],
                            order < 3 ? 2e-14 : 1e-11);
    }
}
END_TEST

START_TEST(an_order_is_a_whole_number) {
    const double order = (double[]){-1, 0.5, 1001, NAN}[_i];
    gw_polygamma(gw_var(g, "x", 1), order);
    ASSERT_ERROR(g, "polygamma: the order must be a whole number");
    gw_inverse_mills(variable((gw_shape){1, {2}}, 0), order);
    ASSERT_ERROR(g, "inverse_mills: the order must be a whole number");
}
END_TEST

START_TEST(any_operand_of_clamp_may_have_the_full_shape) {
    const gw_shape shapes[] = {{2, {1, 6}}, {2, {7, 1}}, {2, {7, 6}}};
    gw_node x[3];
    for (size_t k = 0; k < 3; k++) x[k] = variable(shapes[(k + (size_t)_i) % 3], -0.9);
    expect_true_gradients(gw_clamp(x[0], x[1], x[2]), 1);
}
END_TEST

START_TEST(choosing_among_numbers_raises_no_flag) {
    SKIP_UNLESS(GW_FAULT_FLAGS, "this machine keeps no floating-point flags");
    const double a[] = {-INFINITY, 0, INFINITY, INFINITY, 1}, b[] = {INFINITY, 0, INFINITY, 2, 1};
    const char *const names[] = {"less", "less_equal", "greater", "equal", "min", "max"};
    feclearexcept(GW_FAULT_FLAGS);
    for (size_t op = 0; op < GW_LENGTH(names); op++)
        for (size_t i = 0; i < GW_LENGTH(a); i++) {
            const gw_shape shape = {i == 0, {GW_LENGTH(a)}};
            const gw_node x[] = {gw_tensor(g, NULL, shape, a + i),
                                 gw_tensor(g, NULL, shape, b + i)};
            ck_assert(!isnan(gw_value_at(gw_apply(names[op], 2, x), 0)));
        }
    ck_assert(!fetestexcept(GW_FAULT_FLAGS));
}
END_TEST

static void reverse_values(const gw_array *x, double *y, void *data) {
    (void)data;
    for (size_t i = 0, n = x->shape.dims[0]; i < n; i++) y[i] = x->values[n - 1 - i];
}

static gw_node reverse_derivative(const gw_node *x, gw_node y, gw_node grad, size_t wrt,
                                  void *data);
static const gw_custom_op reverse = {"reverse", 1, .tensor = reverse_values,
                                     .derivative = reverse_derivative};

static gw_node reverse_derivative(const gw_node *x, gw_node y, gw_node grad, size_t wrt,
                                  void *data) {
    (void)x, (void)y, (void)wrt, (void)data;
    return gw_custom(&reverse, &grad);
}

static gw_node tensor_op(gw_op op, size_t axis) {
    const gw_node t = variable((gw_shape){3, {2, 3, 4}}, -1),
                  u = variable((gw_shape){3, {2, 3, 4}}, -1);
    const gw_node v = variable((gw_shape){1, {4}}, -1), w = variable((gw_shape){1, {4}}, -1);
    const gw_node picks =
        gw_const_tensor(g, NULL, (gw_shape){2, {2, 3}}, (double[]){1, 0, 1, 1, 1, 0});
    switch (op) {
    case GW_OP_DOT: return gw_dot(v, w);
    case GW_OP_OUTER: return gw_outer(v, gw_slice(w, 0, 0, 1 + axis));
    case GW_OP_MATMUL:
        return axis == 0   ? gw_matmul(t, gw_transpose(u))
               : axis == 1 ? gw_matmul(gw_matmul(t, v), gw_at(u, 1))
                           : gw_matmul(v, gw_matmul(gw_transpose(t), gw_at(u, 0)));
    case GW_OP_SUM: return gw_sum(t);
    case GW_OP_SUM_AXIS: return gw_sum_axis(t, (int)axis);
    case GW_OP_MAX_AXIS: return gw_max_axis(t, (int)axis);
    case GW_OP_VARIANCE: return gw_variance(t);
    case GW_OP_SAMPLE_VARIANCE: return gw_sample_variance(t);
    case GW_OP_STD: return gw_std(t);
    case GW_OP_SAMPLE_STD: return gw_sample_std(t);
    case GW_OP_PROD: return gw_prod(v);
    case GW_OP_VARIANCE_AXIS: return gw_variance_axis(t, (int)axis - 3);
    case GW_OP_SAMPLE_VARIANCE_AXIS: return gw_sample_variance_axis(t, (int)axis - 3);
    case GW_OP_STD_AXIS: return gw_std_axis(t, (int)axis - 3);
    case GW_OP_SAMPLE_STD_AXIS: return gw_sample_std_axis(t, (int)axis - 3);
    case GW_OP_MIN_AXIS: return gw_min_axis(t, (int)axis - 3);
    case GW_OP_PROD_AXIS: return gw_prod_axis(t, (int)axis - 3);
    case GW_OP_ARGMAX: return gw_argmax(t, (int)axis - 3);
    case GW_OP_ARGMIN: return gw_argmin(t, (int)axis - 3);
    case GW_OP_CUMSUM: return gw_cumsum(t, (int)axis - 3);
    case GW_OP_REVERSE_CUMSUM: return gw_reverse_cumsum(t, (int)axis - 3);
    case GW_OP_RECURRENCE: return gw_recurrence(t, u, (int)axis, 0.5);
    case GW_OP_REVERSE_RECURRENCE: return gw_reverse_recurrence(t, u, (int)axis, 0.5);
    case GW_OP_ONE_HOT: return gw_one_hot(gw_argmax(t, (int)axis), 4);
    case GW_OP_DIAG: return gw_diag(axis ? gw_at_axis(t, (int)axis, 1) : v);
    case GW_OP_MEAN: return gw_mean(t);
    case GW_OP_MEAN_AXIS: return gw_mean_axis(t, (int)axis);
    case GW_OP_NORM: return gw_norm(t);
    case GW_OP_SOFTMAX: return gw_softmax(axis ? t : v);
    case GW_OP_LOG_SOFTMAX: return gw_log_softmax(axis ? t : v);
    case GW_OP_LOGSUMEXP: return gw_logsumexp(axis ? t : v);
    case GW_OP_CROSS_ENTROPY: return gw_cross_entropy(t, u);
    case GW_OP_SQUARED_ERROR: return gw_squared_error(t, u);
    case GW_OP_TRANSPOSE: return gw_transpose(t);
    case GW_OP_PERMUTE: return gw_permute(t, (size_t[]){(axis + 1) % 3, (axis + 2) % 3, axis});
    case GW_OP_RESHAPE: return gw_reshape(t, (gw_shape){2, {4, 6}});
    case GW_OP_BROADCAST: return gw_broadcast(gw_expand(v, 1), (gw_shape){4, {2, 1, 4, 3}});
    case GW_OP_STACK: return gw_stack(3, (gw_node[]){t, u, t});
    case GW_OP_CONCAT: return gw_concat(2, (gw_node[]){t, u}, (int)axis);
    case GW_OP_PAD: return gw_pad(t, (int)axis, 1, 7);
    case GW_OP_AT: return gw_at(axis ? t : v, 1);
    case GW_OP_SLICE: return gw_slice(t, (int)axis, 1, 2);
    case GW_OP_GATHER: return gw_gather(t, picks);
    case GW_OP_SCATTER: return gw_scatter(t, picks, 3);
    case GW_OP_CUSTOM: return gw_custom(&reverse, &v);
    default: return gw_fail(g, GW_ERROR_ARGUMENT, "%s has no test", gw_ops[op].name);
    }
}

START_TEST(tensor_op_has_its_derivative) {
    for (size_t axis = 0; axis < 3; axis++) expect_true_gradients(tensor_op((gw_op)_i, axis), 1);
}
END_TEST

static void expect_values(gw_node node, size_t n, const double *values) {
    ck_assert_uint_eq(gw_size(node), n);
    for (size_t i = 0; i < n; i++) ASSERT_CLOSE(gw_value_at(node, i), values[i], 1e-15);
}
#define EXPECT(node, ...)                                                                          \
    expect_values(node, GW_LENGTH(((double[]){__VA_ARGS__})), (double[]){__VA_ARGS__})

START_TEST(ops_have_their_known_values) {
    const gw_node m = gw_matrix(g, "m", 2, 3, (double[]){1, 2, 3, 4, 5, 6}),
                  v = gw_vector(g, "v", 3, (double[]){-1, 0, 2});
    const gw_node picks = gw_vector(g, NULL, 3, (double[]){1, 1, 0}), one = gw_const(g, 1);
    const double z = exp(-1) + 1 + exp(2);
    EXPECT(gw_matmul(m, v), 5, 8);
    EXPECT(gw_matmul(m, gw_transpose(m)), 14, 32, 32, 77);
    EXPECT(gw_matmul(gw_transpose(m), gw_slice(v, 0, 1, 3)), 8, 10, 12);
    EXPECT(gw_outer(gw_slice(v, 0, 1, 3), v), 0, 0, 0, -2, 0, 4);
    EXPECT(gw_transpose(m), 1, 4, 2, 5, 3, 6);
    EXPECT(gw_sum_axis(m, 0), 5, 7, 9);
    EXPECT(gw_mean_axis(m, 1), 2, 5);
    EXPECT(gw_max_axis(m, 1), 3, 6);
    EXPECT(gw_mean(m), 3.5);
    EXPECT(gw_norm(m), sqrt(91));
    EXPECT(gw_softmax(v), exp(-1) / z, 1 / z, exp(2) / z);
    EXPECT(gw_logsumexp(v), log(z));
    EXPECT(gw_cross_entropy(v, picks), 2 * log(z) + 1);
    EXPECT(gw_concat(2, (gw_node[]){m, gw_slice(m, 1, 0, 1)}, 1), 1, 2, 3, 1, 4, 5, 6, 4);
    EXPECT(gw_pad(m, 1, 1, 4), 0, 1, 2, 3, 0, 4, 5, 6);
    EXPECT(gw_gather(v, picks), 0, 0, -1);
    EXPECT(gw_scatter(v, picks, 3), 2, -1, 0);
    EXPECT(gw_sign(v), -1, 1, 1);
    EXPECT(gw_clamp(v, gw_const(g, -0.5), one), -0.5, 0, 1);
    EXPECT(gw_leaky_relu(v, 0.1), -0.1, 0, 2);
    EXPECT(gw_gelu(one), 0.8413447460685429);
    EXPECT(gw_softplus(one), log(1 + exp(1)));
    EXPECT(gw_bce_logits(one, one), log(1 + exp(-1)));
    EXPECT(gw_greater_equal(v, gw_const(g, 0)), 0, 1, 1);
    const gw_node nan = gw_vector(g, NULL, 1, (double[]){NAN});
    const gw_node passing[] = {gw_relu(nan),     gw_sign(nan),     gw_max(nan, one),
                               gw_max(one, nan), gw_min(nan, one), gw_clamp(nan, one, one)};
    for (size_t i = 0; i < GW_LENGTH(passing); i++) EXPECT(passing[i], NAN);
}
END_TEST

START_TEST(scalar_tanh_is_within_three_ulp) {
    for (int i = 0; i < 100000; i++, gw_graph_reset(g)) {
        const double x = ldexp(gw_random_between(&chance, -1, 1), i % 2 ? 0 : i % 50 - 40);
        const long double exact = tanhl(x);
        const double got = gw_value(gw_tanh(gw_const(g, x)));
        if (fabsl(got - exact) > 3 * ldexpl(1, ilogbl(exact) - 52))
            ck_abort_msg("tanh(%a) is %a", x, got);
    }
    const double edges[] = {-0.0, 1e-310, INFINITY, -800, NAN};
    for (size_t i = 0; i < GW_LENGTH(edges); i++)
        ASSERT_RELATIVE(gw_value(gw_tanh(gw_const(g, edges[i]))), tanh(edges[i]), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, new_graph, free_graph);
    tcase_add_loop_test(tests, elementwise_op_has_its_derivative, 0, GW_OP_DOT - GW_OP_ADD);
    tcase_add_loop_test(tests, ops_take_their_limits_at_infinity, 0, GW_LENGTH(limits));
    tcase_add_loop_test(tests, special_functions_have_their_known_derivatives, 0,
                        GW_LENGTH(special_values));
    tcase_add_loop_test(tests, an_order_is_a_whole_number, 0, 4);
    tcase_add_loop_test(tests, any_operand_of_clamp_may_have_the_full_shape, 0, 3);
    tcase_add_test(tests, choosing_among_numbers_raises_no_flag);
    tcase_add_loop_test(tests, tensor_op_has_its_derivative, GW_OP_DOT, GW_OP_BRANCH);
    tcase_add_test(tests, ops_have_their_known_values);
    tcase_add_test(tests, scalar_tanh_is_within_three_ulp);
}
