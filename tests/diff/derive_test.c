/* The sweep, derivative graphs and forward mode against each other and finite differences. */
#include "random_graph.h"
#include "support.h"

#include "base/memory.h"

static gw_graph *g;
static void new_graph(void) { g = gw_graph_new(); }
static void free_graph(void) { gw_graph_free(g); }

static void move_inputs(const random_graph *made, const gw_node *direction, double step) {
    for (size_t k = 0; k < RANDOM_INPUTS; k++)
        for (size_t i = 0; i < gw_size(direction[k]); i++)
            gw_set_at(made->inputs[k], i,
                      gw_value_at(made->inputs[k], i) + step * gw_value_at(direction[k], i));
}

static void expect_modes_agree(uint64_t seed, bool tensors) {
    const random_graph made = random_graph_new(g, seed, 14, tensors);
    const size_t size = made.input_size;
    gw_node gradient[RANDOM_INPUTS], direction[RANDOM_INPUTS], curvature[RANDOM_INPUTS];
    for (size_t k = 0; k < RANDOM_INPUTS; k++) {
        direction[k] = gw_const_tensor(g, NULL, gw_shape_of(made.inputs[k]), NULL);
        for (size_t i = 0; i < gw_size(direction[k]); i++)
            gw_set_at(direction[k], i, cos((double)(seed + 7 * k + i)));
    }
    gw_derive_all(made.output, RANDOM_INPUTS, made.inputs, gradient);
    gw_hvp(made.output, RANDOM_INPUTS, made.inputs, direction, curvature);
    const gw_node forward = gw_jvp(made.output, RANDOM_INPUTS, made.inputs, direction);
    const gw_node hessian = gw_hessian(made.output, RANDOM_INPUTS, made.inputs);
    gw_backward(made.output);
    ASSERT_NO_ERROR(g);

    double swept[RANDOM_MOST_ELEMENTS], derived[RANDOM_MOST_ELEMENTS], v[RANDOM_MOST_ELEMENTS],
        hv[RANDOM_MOST_ELEMENTS];
    double above[RANDOM_MOST_ELEMENTS], below[RANDOM_MOST_ELEMENTS], along = 0;
    read_flat(gw_grads, RANDOM_INPUTS, made.inputs, swept);
    read_flat(gw_values, RANDOM_INPUTS, gradient, derived);
    read_flat(gw_values, RANDOM_INPUTS, direction, v);
    read_flat(gw_values, RANDOM_INPUTS, curvature, hv);
    for (size_t i = 0; i < size; i++) {
        ck_assert(isfinite(swept[i]) && isfinite(hv[i]));
        ASSERT_CLOSE(derived[i], swept[i], 1e-12);
        along += swept[i] * v[i];
        double row = 0;
        for (size_t j = 0; j < size; j++) row += gw_value_at(hessian, j * size + i) * v[j];
        ASSERT_CLOSE(row, hv[i], 1e-11);
    }
    ASSERT_CLOSE(gw_value(forward), along, 1e-12);

    const double step = 1e-6;
    move_inputs(&made, direction, step);
    const double high = gw_value(made.output);
    gw_backward(made.output);
    read_flat(gw_grads, RANDOM_INPUTS, made.inputs, above);
    move_inputs(&made, direction, -2 * step);
    read_flat(gw_values, RANDOM_INPUTS, gradient, below);
    ASSERT_CLOSE((high - gw_value(made.output)) / (2 * step), along, 1e-6);
    for (size_t i = 0; i < size; i++) ASSERT_CLOSE((above[i] - below[i]) / (2 * step), hv[i], 1e-5);
}

START_TEST(modes_agree_on_random_graphs) {
    for (uint64_t seed = 0; seed < 150; seed++, gw_graph_reset(g)) expect_modes_agree(seed, _i);
}
END_TEST

static bool is_number(gw_node node, double value) {
    return gw_inspect(node).kind == GW_NODE_NUMBER && gw_value(node) == value;
}

START_TEST(derivative_graphs_are_tidy) {
    for (uint64_t seed = 0; seed < 100; seed++, gw_graph_reset(g)) {
        const random_graph made = random_graph_new(g, seed, 14, false);
        const size_t first = gw_node_count(g);
        bool used[2000] = {false};
        used[gw_derive(made.output, made.inputs[0]).index] = true;
        for (size_t i = gw_node_count(g); i-- > first;) {
            const gw_node node = gw_node_at(g, i);
            const gw_node_info info = gw_inspect(node);
            const bool multiplies = !strcmp(info.op, "mul") || !strcmp(info.op, "scale");
            const bool adds = !strcmp(info.op, "add") || !strcmp(info.op, "shift");
            ck_assert(used[i]);
            ck_assert(!info.has_constant || !(multiplies || adds) || info.constant != multiplies);
            for (size_t k = 0; k < info.operands; k++) {
                used[gw_operand(node, k).index] = true;
                ck_assert(!(multiplies || adds) || !is_number(gw_operand(node, k), multiplies));
            }
        }
    }
}
END_TEST

START_TEST(higher_derivatives_of_the_bell_curve) {
    const gw_node x = gw_var(g, "x", 0);
    const double expected[] = {1, 0, -2, 0, 12, 0, -120};
    gw_node y = gw_exp(gw_neg(_i == 0   ? gw_square(x)
                              : _i == 1 ? gw_power(x, 2)
                                        : gw_pow(x, gw_const(g, 2))));
    for (size_t order = 0; order < GW_LENGTH(expected); order++, y = gw_derive(y, x))
        ASSERT_CLOSE(gw_value(y), expected[order], 1e-15);
}
END_TEST

START_TEST(derivatives_share_what_is_equal) {
    const gw_node x = gw_var(g, "x", 0);
    gw_node y = gw_exp(gw_sin(x));
    for (size_t order = 0; order < 15; order++) y = gw_derive(y, x);
    ASSERT_CLOSE(gw_value(y), -2917888, 1e-12); /* by Leibniz's rule on y′ = y cos x */
    ck_assert_uint_lt(gw_node_count(g), 2000);

    gw_node sum = gw_number(g, 0);
    for (size_t i = 0; i < 100; i++) sum = gw_add(sum, gw_tanh(gw_exp(gw_sin(x))));
    const size_t before = gw_node_count(g);
    ASSERT_CLOSE(gw_value(gw_derive(sum, x)), 100 / pow(cosh(1), 2), 1e-14);
    ck_assert_uint_lt(gw_node_count(g) - before, 10);
}
END_TEST

START_TEST(jacobian_is_the_same_in_both_directions) {
    const gw_node v = gw_vector(g, "v", 2, (double[]){4, 0}), s = gw_var(g, "s", 3);
    const gw_node tall = gw_concat(2, (gw_node[]){gw_sqrt(v), gw_mul(v, s)}, 0);
    const double expected[] = {0.25, 0, 0, 0, INFINITY, 0, 3, 0, 4, 0, 3, 0};
    const gw_node by_columns = gw_jacobian(tall, 2, (gw_node[]){v, s});
    const gw_node by_rows = gw_jacobian(tall, 4, (gw_node[]){v, s, gw_var(g, NULL, 0), s});
    ck_assert_str_eq(gw_inspect(by_columns).op, "transpose");
    for (size_t i = 0; i < GW_LENGTH(expected); i++) {
        ASSERT_CLOSE(gw_value_at(by_columns, i), expected[i], 0);
        ASSERT_CLOSE(gw_value_at(by_rows, i / 3 * 5 + i % 3), expected[i], 0);
    }
    gw_node product;
    gw_vjp(gw_stack(2, (gw_node[]){s, gw_square(s)}), gw_vector(g, NULL, 2, (double[]){1, 10}), 1,
           &s, &product);
    ASSERT_CLOSE(gw_value(product), 61, 0);
    ASSERT_CLOSE(gw_value_at(gw_jacobian(gw_stack(1, &s), 1, &s), 0), 1, 0);
    gw_jvp(tall, 1, &v, &s);
    ASSERT_ERROR(g, "differ in shape");
}
END_TEST

/* Element 1 of each branch is NaN, and is not taken. */
static gw_node poisoned_branch(int kind, gw_node v) {
    const gw_node root = gw_sqrt(v), column = gw_expand(root, 1);
    switch (kind) {
    case 0: return gw_reshape(gw_transpose(column), gw_shape_of(v));
    case 1: return gw_stack(2, (gw_node[]){gw_sqrt(gw_at(v, 0)), gw_at(root, 1)});
    case 2: return gw_matmul(column, gw_stack(1, (gw_node[]){gw_scale(gw_at(v, 0), 0.25)}));
    case 3: return gw_logsumexp(column);
    case 4: return gw_add(root, gw_sum_axis(gw_log_softmax(column), 1));
    default: return gw_gather(root, gw_vector(g, NULL, 2, (double[]){0, 1}));
    }
}

START_TEST(the_branch_not_taken_adds_nothing_through_any_op) {
    const gw_node v = gw_vector(g, "v", 2, (double[]){4, -1}), zero = gw_const(g, 0);
    const gw_node y = gw_sum(gw_where(gw_greater(v, zero), poisoned_branch(_i, v), gw_scale(v, 3)));
    const gw_node derivative = gw_derive(y, v), hessian = gw_hessian(y, 1, &v);
    gw_backward(y);
    const double expected[] = {_i == 2 ? 0.75 : 0.25, 3};
    for (size_t i = 0; i < 2; i++) {
        ASSERT_CLOSE(gw_grad_at(v, i), expected[i], 1e-15);
        ASSERT_CLOSE(gw_value_at(derivative, i), expected[i], 1e-15);
        ASSERT_CLOSE(gw_value_at(hessian, 2 + i), 0, 0);
    }
    ASSERT_CLOSE(gw_value(gw_jvp(y, 1, &v, &v)), 4 * expected[0] - 3, 1e-15);
}
END_TEST

static double scaled_cube(const double *x, void *data) {
    return *(double *)data * x[0] * x[0] * x[0] * x[1];
}

static gw_node scaled_cube_derivative(const gw_node *x, gw_node y, gw_node grad, size_t wrt,
                                      void *data) {
    (void)data;
    const gw_node factor = gw_const_tensor(y.graph, NULL, gw_shape_of(y), (double[]){3, 3});
    return gw_mul(grad, wrt == 0 ? gw_mul(factor, gw_div(y, x[0])) : gw_div(y, x[1]));
}

static gw_node meddling_derivative(const gw_node *x, gw_node y, gw_node grad, size_t wrt,
                                   void *data) {
    (void)y, (void)wrt, (void)data;
    gw_set(x[1], 0);
    return grad;
}

START_TEST(custom_ops_differentiate_to_any_order) {
    double factor = 2;
    gw_custom_op cube = {"cube", 2, scaled_cube, .derivative = scaled_cube_derivative,
                         .data = &factor};
    const gw_node v = gw_vector(g, "v", 2, (double[]){1, 2}), s = gw_var(g, "s", 5);
    const gw_node y = gw_sum(gw_custom(&cube, (gw_node[]){v, s}));
    gw_backward(y);
    ASSERT_CLOSE(gw_value(y), 90, 0);
    ASSERT_CLOSE(gw_grad(s), 18, 0);
    ASSERT_CLOSE(gw_value_at(gw_hessian(y, 1, &v), 3), 120, 1e-15);
    cube.derivative = meddling_derivative;
    gw_derive(y, v);
    ASSERT_ERROR(g, "may only build nodes");
    cube.derivative = NULL;
    ck_assert_int_eq(gw_backward(y), GW_ERROR_ARGUMENT);
    ASSERT_ERROR(g, "cube: the op has no derivative");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, new_graph, free_graph);
    tcase_add_loop_test(tests, modes_agree_on_random_graphs, 0, 2);
    tcase_add_test(tests, derivative_graphs_are_tidy);
    tcase_add_loop_test(tests, higher_derivatives_of_the_bell_curve, 0, 3);
    tcase_add_test(tests, derivatives_share_what_is_equal);
    tcase_add_test(tests, jacobian_is_the_same_in_both_directions);
    tcase_add_loop_test(tests, the_branch_not_taken_adds_nothing_through_any_op, 0, 6);
    tcase_add_test(tests, custom_ops_differentiate_to_any_order);
}
