/* Roots, against the same functions in closed form. */
#include "numbers.h"

#include <stdlib.h>

#include "base/memory.h"

static gw_graph *g;
static void new_graph(void) { g = gw_graph_new(); }
static void free_graph(void) { gw_graph_free(g); }

static gw_node number(double value) { return gw_number(g, value); }

static void expect_equal(gw_node found, gw_node expected, double tolerance) {
    ASSERT_NO_ERROR(g);
    ck_assert_uint_eq(gw_size(found), gw_size(expected));
    for (size_t i = 0; i < gw_size(found); i++) {
        ck_assert(isfinite(gw_value_at(expected, i)));
        ASSERT_CLOSE(gw_value_at(found, i), gw_value_at(expected, i), tolerance);
    }
    ASSERT_NO_ERROR(g);
}

/* In values, gradients, Hessians and programs. */
static void expect_same_function(gw_node found, gw_node expected, size_t n, const gw_node *ps) {
    expect_equal(found, expected, 1e-14);
    expect_equal(gw_jacobian(found, n, ps), gw_jacobian(expected, n, ps), 1e-12);
    const gw_node y = gw_sum(gw_sin(found)), z = gw_sum(gw_sin(expected));
    const gw_node outputs[] = {found, gw_hessian(y, n, ps)};
    expect_equal(outputs[1], gw_hessian(z, n, ps), 1e-11);
    gw_backward(y);
    for (size_t k = 0; k < n; k++)
        ASSERT_CLOSE(gw_grad_at(ps[k], 0), gw_value_at(gw_derive(z, ps[k]), 0), 1e-12);
    gw_program *program = gw_compile(n, ps, 2, outputs);
    ASSERT_NO_ERROR(g);
    gw_set_at(ps[0], 0, 1.1 * gw_value_at(ps[0], 0));
    double *in = values_of(n, ps), *wanted = values_of(2, outputs), *out = values_of(2, outputs);
    const size_t size = gw_program_inspect(program).out_size;
    memset(out, 0, size * sizeof *out);
    ck_assert_int_eq(gw_run(program, in, out), GW_OK);
    for (size_t i = 0; i < size; i++) ASSERT_CLOSE(out[i], wanted[i], 1e-11);
    expect_equal(found, expected, 1e-14);
    free(in), free(wanted), free(out);
    gw_program_free(program);
}

START_TEST(a_scalar_root_has_derivatives_of_any_order) {
    const gw_node p = gw_var(g, "p", 2), x = gw_var(g, "x", 1);
    gw_node root = gw_root(gw_sub(gw_exp(x), p), x, x, NULL), closed = gw_log(p);
    expect_same_function(root, closed, 1, &p);
    ASSERT_CLOSE(gw_value(gw_derive(root, x)), 0, 0);
    for (size_t order = 1; order <= 6; order++)
        expect_equal(root = gw_derive(root, p), closed = gw_derive(closed, p), 1e-12);
}
END_TEST

/* The equation reads a node, and also one that is computed from it. */
START_TEST(parameters_may_depend_on_each_other) {
    const gw_node p[] = {gw_var(g, "a", 2), gw_const(g, 3)}, x = gw_const(g, 0);
    const gw_node f = gw_sub(gw_mul(gw_mul(p[0], x), x), gw_mul(gw_exp(p[0]), p[1]));
    expect_same_function(gw_root(f, x, number(50), NULL),
                         gw_sqrt(gw_div(gw_mul(gw_exp(p[0]), p[1]), p[0])), 2, p);
}
END_TEST

static gw_node coupled_root(size_t n, gw_node p[3], gw_node *closed) {
    p[0] = waved(gw_vector(g, "b", n, NULL), 1), p[1] = waved(gw_matrix(g, "A", n, n, NULL), 2);
    p[2] = gw_var(g, "c", 3 + (double)n);
    const gw_node x = gw_state_like(p[0]), A = gw_add(p[1], gw_mul(gw_identity(g, n), p[2]));
    *closed = gw_asinh(gw_solve(A, p[0]));
    return gw_root(gw_sub(gw_matmul(A, gw_sinh(x)), p[0]), x, number(1), NULL);
}

START_TEST(a_system_is_solved_as_a_whole) {
    gw_node p[3], closed;
    const gw_node root = coupled_root(_i ? 10 : 3, p, &closed);
    expect_same_function(root, closed, _i ? 1 : 3, p);
    gw_node third[2] = {gw_at(root, 1), gw_at(closed, 1)};
    for (size_t i = 0; i < 6; i++) third[i % 2] = gw_derive(third[i % 2], p[2]);
    expect_equal(third[0], third[1], 1e-13);
}
END_TEST

START_TEST(roots_export_and_draw) {
    gw_node p[3], closed;
    const gw_node root = coupled_root(3, p, &closed);
    gw_program *program = gw_compile(3, p, 2, (gw_node[]){root, gw_derive(gw_sum(root), p[1])});
    double *in = values_of(3, p),
           *expected = values_of(2, (gw_node[]){closed, gw_derive(gw_sum(closed), p[1])});
    expect_c_source_gives(program, in, expected);
    static char dot[1 << 16];
    gw_backward(gw_sum(root));
    ck_assert(gw_draw_to_string(root, dot, sizeof dot, NULL));
    ck_assert(strstr(dot, "root"));
    free(in), free(expected);
    gw_program_free(program);
}
END_TEST

START_TEST(separate_equations_fail_separately) {
    const gw_node p = gw_batch(g, "p", (gw_shape){1, {5}}), x = gw_state_like(p);
    const gw_node root = gw_root(gw_sub(gw_square(x), p), x, number(1), NULL);
    gw_program *program = gw_compile(1, &p, 2, (gw_node[]){root, gw_derive(gw_sum(root), p)});
    const double in[] = {4, -1, 1e20, NAN, 1e-20, 2, INFINITY};
    double out[2][GW_LENGTH(in)];
    ck_assert_int_eq(
        gw_run_rows(program, GW_LENGTH(in), (const double *[]){in}, (double *[]){out[0], out[1]}),
        GW_OK);
    for (size_t i = 0; i < GW_LENGTH(in); i++) {
        const double expected = isinf(in[i]) ? NAN : sqrt(in[i]);
        ASSERT_RELATIVE(out[0][i], expected, 1e-15);
        ASSERT_RELATIVE(out[1][i], 0.5 / expected, 1e-15);
    }
    gw_program_free(program);
}
END_TEST

static const struct {
    const char *formula;
    double start, root;
} searches[] = {{"atan(x - p)", 50, 1},
                {"log(x) + p", 40, 0.36787944117144233},
                {"exp(x) - p", 3, 0},
                {"1e12 * (x^2 - 4 p)", 1, 2},
                {"1e-12 * (x^2 - 4 p)", 1, 2},
                {"(x - p)^2", 3, 1},
                {"x - p", 1, 1},
                {"x^2 + p", 0.7, NAN},
                {"exp(x) * p", 0, NAN},
                {"p / x", 1, NAN},
                {"sqrt(abs(x)) + p", 0.3, NAN},
                {"(x - 1000)^2 + p", 0, NAN},
                {"log(x) + p", -1, NAN},
                {"x^2 - p", 0, NAN},
                {"floor(x) + p / 2", 3, NAN}};

START_TEST(what_is_no_root_is_nan) {
    if (_i) gw_graph_free(g), g = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    for (size_t i = 0; i < GW_LENGTH(searches); i++) {
        gw_graph_reset(g);
        const gw_node p = gw_var(g, "p", 1), x = gw_var(g, "x", searches[i].start);
        const gw_node root = gw_root(gw_parse(g, searches[i].formula, NULL), x, x, NULL);
        ASSERT_NO_ERROR(g);
        ck_assert_msg(is_close(gw_value(root), searches[i].root, _i ? 1e-5 : 1e-11, 1),
                      "%s gives %g", searches[i].formula, gw_value(root));
        if (isnan(searches[i].root)) ck_assert(isnan(gw_value(gw_derive(root, p))));
    }
}
END_TEST

START_TEST(a_system_without_a_root_is_nan) {
    const gw_node x = gw_vector(g, "x", 2, (double[]){3, 1}), r = gw_var(g, "r", 2);
    const gw_node f =
        gw_stack(2, (gw_node[]){gw_sub(gw_dot(x, x), r), gw_sub(gw_at(x, 0), gw_at(x, 1))});
    const gw_node root = gw_root(f, x, x, NULL), slope = gw_derive(gw_sum(root), r);
    ASSERT_CLOSE(gw_value(slope), 0.5, 1e-15);
    ck_assert(isnan(gw_value_at(gw_root(f, x, x, &(gw_root_options){.iterations = 2}), 0)));
    ck_assert(isnan(gw_value_at(gw_root(f, x, number(0), NULL), 0)));
    gw_set(r, -1);
    ck_assert(isnan(gw_value_at(root, 0)) && isnan(gw_value(slope)));
    ASSERT_NO_ERROR(g);
}
END_TEST

/* Backward Euler steps of y′ = −k·y². */
START_TEST(roots_work_inside_loops_and_roots) {
    const gw_node p[] = {gw_var(g, "k", 0.4), gw_var(g, "first", 2)};
    const gw_node y = gw_const(g, 0), x = gw_const(g, 0), k = p[0];
    const gw_node next = gw_root(gw_sub(gw_add(x, gw_mul(k, gw_square(x))), y), x, y, NULL);
    const gw_node closed =
        gw_div(gw_shift(gw_sqrt(gw_shift(gw_scale(gw_mul(k, y), 4), 1)), -1), gw_scale(k, 2));
    gw_node last[2];
    gw_scan(4, 1, &(gw_carry){p[1], y, next}, &last[0], NULL);
    gw_scan(4, 1, &(gw_carry){p[1], y, closed}, &last[1], NULL);
    expect_same_function(last[0], last[1], 2, p);
    expect_same_function(gw_root(gw_sub(next, p[1]), y, number(1), NULL),
                         gw_add(p[1], gw_mul(k, gw_square(p[1]))), 2, p);
}
END_TEST

START_TEST(misuse_is_named) {
    const gw_node x = gw_vector(g, "x", 2, NULL), f = gw_sin(x),
                  noisy = gw_add(x, gw_random_uniform(x));
    const gw_node total = gw_sum(f), three = gw_vector(g, NULL, 3, NULL);
    const size_t count = gw_node_count(g);
    gw_root(f, f, x, NULL);
    ASSERT_ERROR(g, "is no leaf");
    gw_root(total, x, x, NULL);
    ASSERT_ERROR(g, "an equation for each unknown");
    gw_root(f, x, three, NULL);
    ASSERT_ERROR(g, "the start must broadcast");
    gw_root(f, x, x, &(gw_root_options){.tolerance = NAN});
    ASSERT_ERROR(g, "tolerance");
    gw_root(noisy, x, x, NULL);
    ASSERT_ERROR(g, "random");
    ck_assert_uint_eq(gw_node_count(g), count);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, new_graph, free_graph);
    tcase_add_test(tests, a_scalar_root_has_derivatives_of_any_order);
    tcase_add_test(tests, parameters_may_depend_on_each_other);
    tcase_add_loop_test(tests, a_system_is_solved_as_a_whole, 0, 2);
    tcase_add_test(tests, roots_export_and_draw);
    tcase_add_test(tests, separate_equations_fail_separately);
    tcase_add_loop_test(tests, what_is_no_root_is_nan, 0, 2);
    tcase_add_test(tests, a_system_without_a_root_is_nan);
    tcase_add_test(tests, roots_work_inside_loops_and_roots);
    tcase_add_test(tests, misuse_is_named);
}
