/* solve, inv, det, logdet and cholesky: against plain loops, finite differences, and each engine.
 */
#include "support.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"
#include "kernels/cpu.h"

enum { LARGEST = 260, MOST = LARGEST * LARGEST, N_OPS = 5 };

static const unsigned engines[] = {0, GW_PASS_NATIVE, GW_PASS_UNROLL, ~0U};
static const char *const op_names[N_OPS] = {"solve", "inv", "det", "logdet", "cholesky"};
static double a[MOST], b[MOST], x[MOST], again[MOST];
static gw_graph *g;
static gw_random stream;

static void use_graph(gw_graph_options options) {
    gw_graph_free(g);
    g = gw_graph_new_with(&options);
}
static void new_graph(void) { g = NULL, stream = (gw_random){7}, use_graph((gw_graph_options){0}); }
static void free_graph(void) { gw_graph_free(g); }

static gw_node random_leaf(gw_shape shape) {
    const gw_node leaf = gw_tensor(g, NULL, shape, NULL);
    for (size_t i = 0; i < gw_size(leaf); i++) x[i] = gw_random_between(&stream, -1, 1);
    gw_set_values(leaf, gw_size(leaf), x);
    return leaf;
}

static gw_node diagonal(size_t n, double value) {
    for (size_t i = 0; i < n * n; i++) x[i] = i % (n + 1) ? 0 : value;
    return gw_const_tensor(g, NULL, (gw_shape){2, {n, n}}, x);
}

static gw_node definite(gw_node m) {
    const gw_shape shape = gw_shape_of(m);
    return gw_add(gw_matmul(m, gw_transpose(m)), diagonal(shape.dims[shape.rank - 2], 1));
}

static gw_node apply(size_t op, gw_node A, gw_node right) {
    gw_node (*const unary[])(gw_node) = {gw_inv, gw_det, gw_logdet, gw_cholesky};
    return op == 0 ? gw_solve(A, right) : unary[op - 1](A);
}

static double *values_of(gw_node node, double *values) {
    ck_assert_msg(gw_values(node, gw_size(node), values) == GW_OK, "%s", gw_error(g));
    return values;
}

/* Each element of p·q − r, against the sizes of the terms in its column. */
static void expect_product(gw_node p, gw_node q, gw_node r, size_t n, double tolerance) {
    const size_t k = gw_size(q) / n;
    values_of(p, a), values_of(q, x), values_of(r, b);
    for (size_t i = 0; i < n * k; i++) {
        double sum = 0, sizes = 0;
        for (size_t j = 0; j < n; j++) {
            sum += a[i / k * n + j] * x[j * k + i % k];
            sizes += fabs(x[j * k + i % k]) * (1 + fabs(a[i / k * n + j]));
        }
        ASSERT_WITHIN(sum, b[i], tolerance, sizes);
    }
}

/* By Givens rotations, which share nothing with the library's way. */
static double plain_logdet(double *m, size_t n, double *sign) {
    double sum = 0;
    *sign = 1;
    for (size_t j = 0; j < n; j++) {
        for (size_t i = j + 1; i < n; i++) {
            const double angle = atan2(m[i * n + j], m[j * n + j]), c = cos(angle), s = sin(angle);
            for (size_t p = j; p < n; p++) {
                const double top = m[j * n + p];
                m[j * n + p] = c * top + s * m[i * n + p],
                          m[i * n + p] = c * m[i * n + p] - s * top;
            }
        }
        sum += log(fabs(m[j * n + j])), *sign *= copysign(1, m[j * n + j]);
    }
    return sum;
}

START_TEST(values_match_plain_loops) {
    static const char *const isas[] = {"portable", "neon", "avx2", "avx512"};
    static const size_t sizes[] = {1, 2, 3, 5, 9, 17, 24, 32, 33, 47, 64, 65, 101, 200};
    SKIP_UNLESS(gw_isa_runs((gw_isa_id)(_i / 2)), "this CPU lacks the instruction set");
    setenv("GRADWEAVE_ISA", isas[_i / 2], 1);
    const double tolerance = _i % 2 == GW_FLOAT ? 5e-6 : 1e-14;
    for (size_t s = 0; s < GW_LENGTH(sizes); s++) {
        use_graph((gw_graph_options){.type = (gw_type)(_i % 2)});
        const size_t n = sizes[s];
        const gw_node A = random_leaf((gw_shape){2, {n, n}}), K = definite(A), L = gw_cholesky(K),
                      rights[] = {random_leaf((gw_shape){1, {n}}),
                                  random_leaf((gw_shape){2, {n, 71}})};
        const gw_node matrices[] = {A, L, gw_transpose(L)};
        for (size_t i = 0; i < 6; i++) {
            const gw_node M = matrices[i / 2], right = rights[i % 2], y = gw_solve(M, right);
            gw_node back;
            gw_vjp(y, right, 1, &right, &back);
            expect_product(M, y, right, n, tolerance);
            expect_product(gw_transpose(M), back, right, n, tolerance);
        }
        expect_product(A, gw_inv(A), diagonal(n, 1), n, tolerance);
        expect_product(L, gw_transpose(L), K, n, tolerance);
        for (size_t i = 0; i < n * n; i++) ck_assert(i % n <= i / n || a[i] == 0);
        double sign;
        const double logdet = plain_logdet(values_of(A, a), n, &sign);
        const double sensitivity = gw_value(gw_sum(gw_abs(gw_mul(gw_inv(A), gw_transpose(A)))));
        ASSERT_WITHIN(gw_value(gw_logdet(A)), logdet, tolerance / 10, sensitivity);
        ck_assert(copysign(1, gw_value(gw_det(A))) == sign);
        if (n < 40)
            ASSERT_RELATIVE(gw_value(gw_det(A)), sign * exp(logdet), tolerance * sensitivity);
    }
    unsetenv("GRADWEAVE_ISA");
}
END_TEST

static double largest_size(gw_node m) {
    return gw_value(gw_max_axis(gw_max_axis(gw_abs(m), 0), 0));
}

/* Each form of matrix has a way of its own, and the largest size has several pieces in a product.
 */
START_TEST(every_form_has_its_inverse_and_determinant) {
    static const size_t sizes[] = {7, 17, 40, 75, LARGEST};
    use_graph((gw_graph_options){.type = (gw_type)(_i % 2)});
    const size_t n = sizes[_i / 2];
    const double tolerance = _i % 2 == GW_FLOAT ? 2e-4 : 1e-12;
    const gw_node one = diagonal(n, 1), right = random_leaf((gw_shape){2, {n, 3}}),
                  K = definite(gw_scale(random_leaf(gw_shape_of(one)), 2 / sqrt((double)n))),
                  L = gw_cholesky(K), reversal = diagonal(n, 0);
    for (size_t i = 0; i < n; i++) gw_set_at(reversal, i * n + n - 1 - i, 1);
    const gw_node indefinite = gw_add(K, gw_scale(reversal, 20)),
                  forms[] = {K, gw_matmul(reversal, K), L, gw_transpose(L), indefinite};
    for (size_t i = 0; i < GW_LENGTH(forms); i++) {
        const gw_node M = forms[i], logdet = gw_logdet(M), inverse = gw_inv(M);
        ck_assert_double_lt(largest_size(gw_sub(gw_matmul(M, inverse), one)), tolerance);
        ck_assert_double_lt(largest_size(gw_sub(gw_matmul(M, gw_solve(M, right)), right)),
                            tolerance);
        ck_assert_double_lt(largest_size(gw_sub(gw_derive(logdet, M), gw_transpose(inverse))),
                            tolerance);
        if (i < 4)
            ASSERT_RELATIVE(gw_value(logdet),
                            gw_value(gw_sum(gw_log(gw_diag(L)))) * (i < 2 ? 2 : 1), tolerance);
    }
    const gw_node slope = gw_derive(gw_sum(gw_mul(L, random_leaf(gw_shape_of(L)))), K);
    ck_assert_int_eq(gw_inspect(slope).id, GW_OP_FUSED);
    ck_assert_double_lt(largest_size(gw_sub(slope, gw_operand(slope, 0))), tolerance);
    ASSERT_NO_ERROR(g);
}
END_TEST

START_TEST(a_symmetric_matrix_is_judged_as_any_other) {
    enum { N = 30 };
    use_graph((gw_graph_options){.type = (gw_type)_i});
    for (size_t trial = 0; trial < 40; trial++) {
        const gw_node narrow = random_leaf((gw_shape){2, {N, N - 1}});
        ck_assert(isnan(gw_value(gw_logdet(gw_matmul(narrow, gw_transpose(narrow))))));
        ASSERT_ERROR(g, "singular");
    }
    const gw_node K = definite(random_leaf((gw_shape){2, {N, N}})),
                  logs = gw_scale(random_leaf((gw_shape){1, {N}}), 8),
                  uneven = gw_mul(K, gw_outer(gw_exp(logs), gw_exp(logs)));
    ASSERT_CLOSE(gw_value(gw_logdet(uneven)), gw_value(gw_logdet(K)) + 2 * gw_value(gw_sum(logs)),
                 _i == GW_FLOAT ? 1e-4 : 1e-12);
    const gw_node spoiled = gw_matrix(g, NULL, N, N, values_of(K, a));
    gw_set_at(spoiled, N * N - 1, INFINITY);
    gw_value(gw_logdet(spoiled));
    ASSERT_ERROR(g, "NaN or infinity");
}
END_TEST

START_TEST(cholesky_is_differentiated_inside_a_loop) {
    const gw_node start = random_leaf((gw_shape){2, {3, 3}}), state = gw_state_like(start);
    gw_node last;
    gw_scan(3, 1, &(gw_carry){start, state, gw_transpose(gw_cholesky(definite(state)))}, &last,
            NULL);
    gw_node y = gw_sum(gw_sin(last));
    for (int order = 1; order <= 2; order++, y = gw_sum(gw_sin(gw_derive(y, start)))) {
        const gw_gradient_report report =
            gw_check_gradient(y, &(gw_gradient_check_options){&start, .n_leaves = 1});
        ck_assert_msg(report.verdict == GW_HOLDS, "%s", report.message);
    }
}
END_TEST

START_TEST(threads_change_no_bit) {
    for (size_t threads = 1; threads <= 2; threads++) {
        use_graph((gw_graph_options){.threads = threads});
        stream = (gw_random){1};
        const gw_node A = random_leaf((gw_shape){2, {LARGEST, LARGEST}});
        const gw_node K = definite(A);
        values_of(gw_add(gw_add(gw_inv(A), gw_inv(K)), gw_cholesky(K)), threads == 1 ? a : again);
    }
    for (size_t i = 0; i < MOST; i++) ASSERT_RELATIVE(again[i], a[i], 0);
}
END_TEST

static const gw_shape pairs[][2] = {
    {{2, {1, 1}}, {1, {1}}},          {{2, {3, 3}}, {1, {3}}},
    {{2, {5, 5}}, {2, {5, 2}}},       {{3, {3, 3, 3}}, {1, {3}}},
    {{3, {2, 3, 3}}, {3, {2, 3, 1}}}, {{2, {3, 3}}, {3, {2, 3, 2}}},
    {{3, {2, 3, 3}}, {2, {3, 2}}},    {{4, {2, 1, 2, 2}}, {4, {2, 3, 2, 2}}}};

static gw_node weighed(gw_node y) {
    return gw_sum(gw_sin(gw_mul(y, gw_stop_gradient(random_leaf(gw_shape_of(y))))));
}

/* The op on a well-conditioned matrix made from in[0], and on in[1]. */
static gw_node example(size_t op, const gw_shape shapes[2], gw_node in[2]) {
    in[0] = random_leaf(shapes[0]), in[1] = random_leaf(shapes[1]);
    const gw_node small = gw_scale(in[0], 0.3);
    return apply(op, op == 4 ? definite(in[0]) : gw_sub(small, definite(small)), in[1]);
}

START_TEST(derivatives_match_finite_differences_to_third_order) {
    for (size_t p = 0; p < GW_LENGTH(pairs); p++) {
        gw_node in[2], slopes[2], forward, y = example((size_t)_i, pairs[p], in);
        const gw_node vs[] = {random_leaf(pairs[p][0]), random_leaf(pairs[p][1])};
        y = weighed(y);
        for (int order = 1; order <= 3; order++) {
            const gw_gradient_report report =
                gw_check_gradient(y, &(gw_gradient_check_options){in, .n_leaves = _i == 0 ? 2 : 1});
            ck_assert_msg(report.verdict == GW_HOLDS, "%zu, order %d: %s", p, order,
                          report.message);
            gw_derive_all(y, 2, in, slopes);
            forward = gw_jvp(y, 2, in, vs);
            y = gw_add(gw_sum(gw_mul(slopes[0], vs[0])), gw_sum(gw_mul(slopes[1], vs[1])));
            ASSERT_CLOSE(gw_value(forward), gw_value(y), 1e-10);
        }
        ASSERT_NO_ERROR(g);
    }
}
END_TEST

START_TEST(cholesky_of_a_leaf_passes_the_gradient_check) {
    const gw_node K = gw_matrix(g, "K", 2, 2, (double[]){4, 1, 1, 3});
    const gw_gradient_report report =
        gw_check_gradient(weighed(gw_cholesky(K)), &(gw_gradient_check_options){&K, .n_leaves = 1});
    ck_assert_msg(report.verdict == GW_HOLDS, "%s", report.message);
}
END_TEST

/* Compiles the value and both gradients. `a` gets the inputs, and `b` the outputs to expect. */
static gw_program *example_program(size_t op, const gw_shape shapes[2], unsigned without) {
    gw_node in[2], out[3] = {example(op, shapes, in)};
    gw_derive_all(weighed(out[0]), 2, in, out + 1);
    values_of(in[0], a), values_of(in[1], a + gw_size(in[0]));
    for (size_t i = 0, at = 0; i < 3; at += gw_size(out[i++])) values_of(out[i], b + at);
    gw_program *program = gw_compile_with(2, in, 3, out, &(gw_compile_options){.without = without});
    ASSERT_NO_ERROR(g);
    return program;
}

START_TEST(programs_agree) {
    use_graph((gw_graph_options){.type = (gw_type)(_i % 2)});
    for (size_t i = 0; i < GW_LENGTH(pairs) * GW_LENGTH(engines); i++) {
        gw_program *program = example_program((size_t)_i / 2, pairs[i / GW_LENGTH(engines)],
                                              engines[i % GW_LENGTH(engines)]);
        ck_assert_int_eq(gw_run(program, a, x), GW_OK);
        for (size_t k = 0; k < gw_program_inspect(program).out_size; k++)
            ASSERT_CLOSE(x[k], b[k], _i % 2 == GW_FLOAT ? 1e-4 : 1e-12);
        gw_program_free(program);
    }
}
END_TEST

START_TEST(c_source_agrees_and_marks_a_bad_matrix) {
    static const gw_shape large[] = {{2, {35, 35}}, {2, {35, 2}}};
    char folder[] = "/tmp/gradweave-XXXXXX", text[256];
    ck_assert_ptr_nonnull(mkdtemp(folder));
    gw_format(text, sizeof text, "%s/all.c", folder);
    FILE *source = fopen(text, "w");
    const size_t count = (size_t)2 * N_OPS;
    for (size_t i = 0; i < count; i++) {
        const gw_type type = i % 3 == 1 && i > 1 ? GW_FLOAT : GW_DOUBLE;
        use_graph((gw_graph_options){.type = type});
        gw_program *program = example_program(i / 2, i % 2 && i != 5 ? large : pairs[4], 0);
        const gw_program_info info = gw_program_inspect(program);
        gw_format(text, sizeof text, "f%zu", i);
        ck_assert_int_eq(gw_program_write_c(program, text, source), GW_OK);
        (void)fprintf(source, "static int wrong%zu(void) {\n%s out[%zu], given[] = {", i,
                      type == GW_FLOAT ? "float" : "double", info.out_size);
        for (size_t k = 0; k < info.in_size + info.out_size; k++)
            (void)fprintf(
                source, "%s,\n",
                gw_digits_of(k < info.in_size ? a[k] : b[k - info.in_size], GW_DOUBLE).text);
        (void)fprintf(source,
                      "};\nf%zu(given, out);\nfor (int i = 0; i < %zu; i++)\n"
                      "if (!(fabs(out[i] - given[%zu + i]) < %s)) return 1;\n"
                      "given[0] = INFINITY, f%zu(given, out);\nreturn !isnan(out[0]);\n}\n",
                      i, info.out_size, info.in_size, type == GW_FLOAT ? "1e-3" : "1e-11", i);
        gw_program_free(program);
    }
    (void)fputs("int main(void) { return 0", source);
    for (size_t i = 0; i < count; i++) (void)fprintf(source, " + wrong%zu()", i);
    ck_assert(fputs("; }\n", source) >= 0 && fclose(source) == 0);
    gw_format(text, sizeof text,
              "cd %s && cc -std=c99 -pedantic -Wall -Wextra -Wshadow -Werror all.c -lm && ./a.out "
              "&& rm -r %s",
              folder, folder);
    ck_assert_int_eq(system(text), 0); /* NOLINT(cert-env33-c): the test runs a compiler */
}
END_TEST

START_TEST(a_stack_takes_a_short_last_batch) {
    enum { ROWS = 7 };
    const gw_node right = random_leaf((gw_shape){1, {3}}),
                  all = random_leaf((gw_shape){3, {ROWS, 3, 3}}),
                  batch = gw_batch(g, "A", (gw_shape){3, {3, 3, 3}});
    gw_node out[2];
    for (size_t i = 0; i < 2; i++) {
        const gw_node A = i ? all : batch;
        out[i] = gw_derive(gw_sum(gw_square(apply((size_t)_i, definite(A), right))), A);
    }
    values_of(all, a), values_of(out[1], b);
    for (size_t e = 0; e < GW_LENGTH(engines); e++) {
        gw_program *program =
            gw_compile_with(1, &batch, 1, out, &(gw_compile_options){.without = engines[e]});
        ck_assert_msg(gw_run_rows(program, ROWS, (const double *[]){a}, (double *[]){x}) == GW_OK,
                      "%s", gw_program_error(program));
        for (size_t i = 0; i < gw_size(all); i++) ASSERT_CLOSE(x[i], b[i], 1e-12);
        gw_program_free(program);
    }
}
END_TEST

START_TEST(a_batch_may_count_the_columns_of_b_but_not_the_size_of_a) {
    const gw_node A = definite(random_leaf((gw_shape){2, {3, 3}})),
                  all = random_leaf((gw_shape){2, {5, 3}}),
                  X = gw_batch(g, "X", (gw_shape){2, {4, 3}});
    const gw_node out[] = {gw_transpose(gw_solve(A, gw_transpose(X))),
                           gw_logdet(gw_exp(gw_matmul(X, gw_transpose(X))))};
    values_of(all, a), values_of(gw_matmul(all, gw_inv(A)), b);
    for (size_t i = 0; i < 2; i++) {
        gw_program *program = gw_compile(1, &X, 1, &out[i]);
        ck_assert((gw_run_rows(program, 5, (const double *[]){a}, (double *[]){x}) == GW_OK) == !i);
        for (size_t k = 0; i == 0 && k < 15; k++) ASSERT_CLOSE(x[k], b[k], 1e-12);
        if (i) ASSERT_CONTAINS(gw_program_error(program), "batch");
        gw_program_free(program);
    }
}
END_TEST

START_TEST(a_bad_matrix_names_the_op_and_changes_no_state) {
    static const double good[] = {2, 1, 1, 2},
                        bad[][4] = {{1, 2, 2, 4}, {1, 0, 0, NAN}, {INFINITY, 0, 0, 1}};
    const gw_node A = gw_matrix(g, "A", 2, 2, good), w = gw_vector(g, "w", 2, good),
                  y = gw_sum(apply((size_t)_i, A, w)), slope = gw_derive(y, A);
    const gw_update update = {w, gw_shift(w, 1)};
    char name[16];
    gw_format(name, sizeof name, "%s: ", op_names[_i]);
    for (size_t i = 0; i < GW_LENGTH(bad); i++) {
        gw_set_values(A, 4, bad[i]);
        if (_i == 2 && i == 0) {
            ck_assert(gw_value(y) == 0);
        } else {
            ck_assert(isnan(gw_value(y)));
            ASSERT_CONTAINS(gw_error(g), i ? "NaN or infinity" : _i == 4 ? "definite" : "singular");
            ASSERT_ERROR(g, name);
        }
        ck_assert_int_eq(gw_backward(y), GW_ERROR_ARGUMENT);
        ASSERT_ERROR(g, name);
        for (size_t e = 0; e < GW_LENGTH(engines); e++) {
            gw_program *program =
                gw_compile_with(1, &A, 1, &slope, &(gw_compile_options){1, &update, 0, engines[e]});
            ck_assert_int_eq(gw_run(program, good, x), GW_OK);
            ck_assert_int_eq(gw_run(program, bad[i], x), GW_ERROR_ARGUMENT);
            ASSERT_CONTAINS(gw_program_error(program), name);
            gw_program_state(program, 2, x);
            ck_assert(x[0] == 3 && x[1] == 2);
            gw_program_free(program);
        }
        ck_assert_ptr_null(_i == 2 && i == 0 ? NULL : gw_error(g));
    }
    gw_set_values(A, 4, good);
    ck_assert_int_eq(gw_backward(y), GW_OK);
    apply((size_t)_i, random_leaf((gw_shape){2, {2, 3}}), w);
    ASSERT_CONTAINS(gw_error(g), name);
    ASSERT_ERROR(g, "not a square matrix");
}
END_TEST

START_TEST(singular_is_told_from_badly_scaled) {
    use_graph((gw_graph_options){.type = (gw_type)_i});
    for (size_t trial = 0; trial < 300; trial++) {
        const size_t n = 2 + (trial < 280 ? trial % 7 : trial % 97);
        const gw_node A = gw_matmul(random_leaf((gw_shape){2, {n, n - 1}}),
                                    random_leaf((gw_shape){2, {n - 1, n}}));
        ck_assert_msg(isnan(gw_value_at(gw_inv(A), 0)), "trial %zu", trial);
        ASSERT_ERROR(g, "singular");
    }
    ck_assert(gw_value(gw_det(gw_matrix(g, NULL, 3, 3, (double[]){1, 2, 3, 4, 5, 6, 7, 8, 9}))) ==
              0);
    static const double scaled[][4] = {
        {1e-20, 0, 0, 1}, {1e-20, 2e-20, 3, 4}, {1e-20, 2, 3e-20, 4}, {1, 1e20, 0, 1}};
    for (size_t i = 0; i < GW_LENGTH(scaled); i++) {
        const double *m = scaled[i], det = m[0] * m[3] - m[1] * m[2];
        const gw_node A = gw_matrix(g, NULL, 2, 2, m);
        ASSERT_RELATIVE(gw_value(gw_det(A)), det, 1e-5);
        ASSERT_RELATIVE(gw_value_at(gw_inv(A), 0), m[3] / det, 1e-5);
        ASSERT_RELATIVE(gw_value_at(gw_inv(A), 1), -m[1] / det, 1e-5);
    }
    ASSERT_RELATIVE(gw_value(gw_logdet(diagonal(50, 1e30))), 1500 * log(10), 1e-6);
    ASSERT_NO_ERROR(g);
}
END_TEST

START_TEST(other_mistakes_are_named) {
    const gw_node stack =
        gw_tensor(g, "S", (gw_shape){3, {2, 2, 2}}, (double[]){2, 1, 0, 2, 1, 2, 2, 1});
    gw_value_at(gw_cholesky(stack), 0);
    ASSERT_ERROR(g, "cholesky: matrix 0 of the stack is not symmetric");
    gw_value_at(gw_cholesky(gw_at(stack, 1)), 0);
    ASSERT_ERROR(g, "cholesky: the (2,2) matrix is not positive definite");
    gw_solve(stack, random_leaf((gw_shape){1, {3}}));
    ASSERT_ERROR(g, "as many rows");
    gw_solve(stack, random_leaf((gw_shape){3, {3, 2, 1}}));
    ASSERT_ERROR(g, "broadcast one way");
    const gw_node frozen = gw_inv(diagonal(2, 0));
    gw_program *program = gw_compile(0, NULL, 1, &frozen);
    ck_assert(!program || gw_run(program, NULL, x) != GW_OK);
    ASSERT_CONTAINS(program ? gw_program_error(program) : gw_error(g), "inv: ");
    gw_program_free(program);
}
END_TEST

START_TEST(one_factorization_serves_solve_logdet_and_their_gradient) {
    const gw_node A = random_leaf((gw_shape){2, {9, 9}}), v = random_leaf((gw_shape){1, {9}});
    gw_derive(gw_add(gw_dot(v, gw_solve(A, v)), gw_logdet(A)), A);
    gw_node lu = {0};
    for (size_t i = 0; i < gw_node_count(g); i++) {
        if (gw_inspect(gw_node_at(g, i)).id != GW_OP_LU) continue;
        ck_assert_ptr_null(lu.graph);
        lu = gw_node_at(g, i);
    }
    ck_assert(gw_inspect(lu).results == 5 && gw_inspect(A).results == 1 &&
              gw_same(gw_result(A, 0), A));
    const gw_node summary = gw_result(lu, 4), scales = gw_result(lu, 2);
    ASSERT_RELATIVE(gw_value_at(summary, 1) * exp2(gw_value_at(summary, 2)), gw_value(gw_det(A)),
                    0);
    const gw_node slope = gw_derive(gw_sum(scales), lu);
    for (size_t i = 0; i < gw_size(lu); i++)
        ck_assert(gw_value_at(slope, i) == (i >= 90 && i < 108));
    gw_result(lu, 5);
    ASSERT_ERROR(g, "has no result 5");
    gw_backward(gw_sum(scales));
    ASSERT_ERROR(g, "lu has no derivative");
}
END_TEST

START_TEST(any_allocation_may_fail) {
    for (size_t failing = 1, refused = 1; refused; failing++) {
        ledger book = {0};
        use_graph((gw_graph_options){.allocator = ledger_allocator(&book)});
        const gw_node A = definite(random_leaf(pairs[3][0])), right = random_leaf(pairs[3][1]);
        book.fail_at = book.requests + failing;
        const gw_status status =
            gw_backward(gw_sum(gw_derive(gw_sum(apply((size_t)_i, A, right)), A)));
        refused = book.requests >= book.fail_at;
        ck_assert_int_eq(status, refused ? GW_ERROR_MEMORY : GW_OK);
        gw_graph_free(g), g = NULL;
        ck_assert_uint_eq(book.blocks, 0);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, new_graph, free_graph);
    tcase_add_loop_test(tests, values_match_plain_loops, 0, 2 * GW_ISA_COUNT);
    tcase_add_loop_test(tests, every_form_has_its_inverse_and_determinant, 0, 10);
    tcase_add_loop_test(tests, a_symmetric_matrix_is_judged_as_any_other, 0, 2);
    tcase_add_test(tests, cholesky_is_differentiated_inside_a_loop);
    tcase_add_test(tests, threads_change_no_bit);
    tcase_add_loop_test(tests, derivatives_match_finite_differences_to_third_order, 0, N_OPS);
    tcase_add_test(tests, cholesky_of_a_leaf_passes_the_gradient_check);
    tcase_add_loop_test(tests, programs_agree, 0, 2 * N_OPS);
    tcase_add_test(tests, c_source_agrees_and_marks_a_bad_matrix);
    tcase_add_loop_test(tests, a_stack_takes_a_short_last_batch, 0, N_OPS);
    tcase_add_test(tests, a_batch_may_count_the_columns_of_b_but_not_the_size_of_a);
    tcase_add_loop_test(tests, a_bad_matrix_names_the_op_and_changes_no_state, 0, N_OPS);
    tcase_add_loop_test(tests, singular_is_told_from_badly_scaled, 0, 2);
    tcase_add_test(tests, other_mistakes_are_named);
    tcase_add_test(tests, one_factorization_serves_solve_logdet_and_their_gradient);
    tcase_add_loop_test(tests, any_allocation_may_fail, 0, N_OPS);
}
