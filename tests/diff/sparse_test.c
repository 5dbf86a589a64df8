/* Sparse and dense Jacobians and Hessians, against one product for each row. */
#include "hard_points.h"
#include "numbers.h"
#include "picture_support.h"
#include "random_graph.h"

#include "base/memory.h"
#include "base/random.h"

static gw_graph *g;
static void new_graph(void) { g = gw_graph_new(); }
static void free_graph(void) { gw_graph_free(g); }

static gw_node variable(gw_shape shape) {
    return waved(gw_tensor(g, NULL, shape, NULL), 0.5 + (double)gw_node_count(g));
}
static gw_node vector(size_t n) { return variable((gw_shape){1, {n}}); }
static gw_node data(gw_shape shape) { return waved(gw_const_tensor(g, NULL, shape, NULL), 0.3); }

static size_t size_of_all(size_t n, const gw_node *nodes) {
    size_t size = 0;
    for (size_t i = 0; i < n; i++) size += gw_size(nodes[i]);
    return size;
}

/* ∂ys/∂xs, from a product with each unit vector. The caller frees it. */
static double *row_by_row(size_t n_ys, const gw_node *ys, size_t n, const gw_node *xs) {
    const size_t cols = size_of_all(n, xs);
    double *matrix = calloc(size_of_all(n_ys, ys), cols * sizeof *matrix), *row = matrix;
    gw_node *products = calloc(n, sizeof *products);
    for (const gw_node *y = ys; y < ys + n_ys; y++) {
        const gw_node unit = gw_const_tensor(g, NULL, gw_shape_of(*y), NULL);
        gw_vjp(*y, unit, n, xs, products);
        for (size_t i = 0; i < gw_size(*y); i++, row += cols) {
            gw_set_at(unit, i, 1);
            read_flat(gw_values, n, products, row);
            gw_set_at(unit, i, 0);
        }
    }
    free(products);
    ASSERT_NO_ERROR(g);
    return matrix;
}

typedef struct {
    size_t count, nonzeros, forward, reverse;
} summary;

/* Frees the matrix and the reference. */
static summary expect_matrix(gw_sparse *sparse, gw_node dense, double *expected) {
    ASSERT_NO_ERROR(g);
    const double tolerance = gw_graph_options_of(g).type == GW_FLOAT ? 1e-4 : 1e-11;
    summary found = {sparse->count, 0, sparse->forward_colours, sparse->reverse_colours};
    ck_assert(gw_size(sparse->values) == sparse->count && sparse->starts[0] == 0 &&
              sparse->starts[sparse->rows] == sparse->count);
    ck_assert(gw_shape_of(dense).dims[0] == sparse->rows &&
              gw_shape_of(dense).dims[1] == sparse->cols);
    double *values = values_of(1, &sparse->values), *all = values_of(1, &dense);
    size_t e = 0;
    for (size_t row = 0, at = 0; row < sparse->rows; row++) {
        for (size_t column = 0; column < sparse->cols; column++, at++) {
            const bool is_entry = e < sparse->starts[row + 1] && sparse->columns[e] == column;
            ASSERT_CLOSE(is_entry ? values[e++] : 0, expected[at], tolerance);
            ASSERT_CLOSE(all[at], expected[at], tolerance);
            found.nonzeros += expected[at] != 0;
        }
    }
    ck_assert_uint_eq(e, sparse->count);
    free(values), free(all), free(expected);
    gw_sparse_free(sparse);
    return found;
}

static summary expect_jacobian(gw_node y, size_t n, const gw_node *xs) {
    double *expected = row_by_row(1, &y, n, xs);
    return expect_matrix(gw_sparse_jacobian(y, n, xs), gw_jacobian(y, n, xs), expected);
}

static summary expect_hessian(gw_node y, size_t n, const gw_node *xs) {
    gw_node *gradients = calloc(n, sizeof *gradients);
    gw_derive_all(y, n, xs, gradients);
    double *expected = row_by_row(n, gradients, n, xs);
    free(gradients);
    return expect_matrix(gw_sparse_hessian(y, n, xs), gw_hessian(y, n, xs), expected);
}

START_TEST(random_graphs_agree_with_products) {
    const char *more = getenv("GW_TEST_SEEDS");
    for (uint64_t seed = 0; seed < (more ? strtoul(more, NULL, 10) : 25); seed++) {
        gw_graph_reset(g);
        const random_graph made =
            _i == 2 ? random_batch_graph_new(g, seed, 10, 3) : random_graph_new(g, seed, 10, _i);
        gw_random random = {seed};
        const size_t count = made.output.index;
        gw_node parts[3];
        for (size_t i = 0; i < GW_LENGTH(parts); i++) {
            const gw_node node = gw_node_at(g, gw_random_below(&random, count));
            parts[i] = gw_reshape(node, (gw_shape){1, {gw_size(node)}});
        }
        const gw_node y = gw_concat(GW_LENGTH(parts), parts, 0);
        expect_jacobian(y, RANDOM_INPUTS, made.inputs);
        expect_jacobian(gw_sin(y), 1, &made.inputs[1 + seed % 3]);
        expect_hessian(made.output, RANDOM_INPUTS, made.inputs);
    }
}
END_TEST

static gw_node random_indices(gw_random *random, size_t n, size_t below) {
    const gw_node indices = gw_const_tensor(g, NULL, (gw_shape){1, {n}}, NULL);
    for (size_t i = 0; i < n; i++) gw_set_at(indices, i, (double)gw_random_below(random, below));
    return indices;
}

/* The densest of them need more than 64 colours. */
START_TEST(random_patterns_are_coloured_soundly) {
    gw_random random = {(uint64_t)_i};
    const size_t cols = 70 + gw_random_below(&random, 50), rows = 70 + gw_random_below(&random, 50),
                 count = (size_t)40 << _i % 7;
    const gw_node x = vector(cols), picked = gw_gather(x, random_indices(&random, count, cols));
    gw_node y = gw_scatter(gw_sin(picked), random_indices(&random, count, rows), rows);
    if (_i & 1) y = gw_mul(gw_shift(y, 1), gw_exp(gw_at(x, 3)));
    if (_i & 2) y = gw_concat(2, (gw_node[]){y, gw_expand(gw_norm(x), 0)}, 0);
    const summary jacobian = expect_jacobian(y, 1, &x);
    ck_assert_uint_eq(jacobian.count, jacobian.nonzeros);
    const gw_node pairs = gw_mul(picked, gw_gather(x, random_indices(&random, count, cols)));
    const gw_node hub = _i & 1 ? gw_sum(gw_mul(gw_sin(x), gw_at(x, 5))) : gw_number(g, 0);
    const summary hessian = expect_hessian(gw_add(gw_sum(pairs), hub), 1, &x);
    ck_assert_uint_eq(hessian.count, hessian.nonzeros);
    if (_i % 7 == 6) ck_assert(jacobian.forward + jacobian.reverse > 64);
}
END_TEST

static void expect_exact(gw_node y, gw_node x) {
    const summary found = expect_jacobian(gw_sin(y), 1, &x);
    ck_assert_msg(found.count == found.nonzeros, "%s has %zu entries, not %zu", gw_inspect(y).op,
                  found.count, found.nonzeros);
    expect_hessian(gw_sum(gw_sin(y)), 1, &x);
}

START_TEST(patterns_of_products_and_reductions_are_exact) {
    const gw_node x = variable((gw_shape){3, {3, 4, 4}}), m = variable((gw_shape){2, {6, 4}}),
                  v = vector(12), w = data((gw_shape){2, {4, 4}}), four = data((gw_shape){1, {4}});
    const gw_node regular = gw_add(x, gw_scale(gw_identity(g, 4), 5));
    const gw_node of_x[] = {gw_matmul(x, w),           gw_matmul(w, x),         gw_matmul(x, four),
                            gw_matmul(x, x),           gw_softmax(x),           gw_logsumexp(x),
                            gw_mean_axis(x, 1),        gw_std_axis(x, 0),       gw_prod_axis(x, 2),
                            gw_cumsum(x, 1),           gw_reverse_cumsum(x, 2), gw_inv(regular),
                            gw_logdet(regular),        gw_solve(regular, w),    gw_at_axis(x, 1, 2),
                            gw_pad_step(x, 1, 1, 9, 2)};
    for (size_t i = 0; i < GW_LENGTH(of_x); i++) expect_exact(of_x[i], x);
    expect_exact(gw_matmul(m, four), m);
    expect_exact(gw_matmul(four, gw_transpose(m)), m);
    expect_exact(gw_diag(m), m);
    expect_exact(gw_diag(v), v);
    expect_exact(gw_outer(v, four), v);
    expect_exact(gw_outer(four, v), v);
    expect_exact(gw_solve(gw_add(gw_identity(g, 12), gw_outer(gw_stop_gradient(v), vector(12))), v),
                 v);
}
END_TEST

START_TEST(patterns_of_windows_are_exact) {
    const gw_node x = variable((gw_shape){4, {2, 2, 5, 4}}),
                  k = variable((gw_shape){4, {2, 1, 2, 3}});
    const gw_conv_options options = {
        .stride = {2, 1}, .padding = {1, 1}, .dilation = {2, 1}, .groups = 2};
    expect_exact(gw_conv(x, k, &options), x);
    expect_exact(gw_conv_transpose(x, k, &options), x);
    expect_exact(gw_conv(x, data((gw_shape){4, {3, 2, 2, 2}}), NULL), x);
    expect_exact(gw_conv(x, k, &(gw_conv_options){.groups = 2}), k);
    expect_exact(gw_mean_pool(x, 2, NULL), x);
    ck_assert_uint_eq(expect_jacobian(gw_max_pool(x, 2, NULL), 1, &x).count, 64);
    expect_hessian(gw_sum(gw_sin(gw_max_pool(gw_conv(x, k, &options), 2, NULL))), 2,
                   (gw_node[]){x, k});
}
END_TEST

START_TEST(other_ops_are_covered) {
    const gw_node x = variable((gw_shape){3, {3, 4, 2}}), state = gw_entry_like(x);
    const gw_node heads = gw_attention(x, gw_sin(x), gw_cos(x), NULL);
    ck_assert_uint_eq(expect_jacobian(heads, 1, &x).count, 3 * 8 * 8);
    expect_hessian(gw_sum(gw_square(heads)), 1, &x);
    expect_jacobian(gw_recurrence(x, gw_sin(x), 1, 2), 1, &x);
    expect_jacobian(gw_gather(x, gw_argmax(gw_at_axis(x, 2, 0), 0)), 1, &x);
    gw_node last;
    gw_scan(3, 1, &(gw_carry){gw_at(x, 0), state, gw_sin(gw_mul(state, gw_at(x, 1)))}, &last, NULL);
    expect_jacobian(gw_concat(2, (gw_node[]){last, gw_exp(gw_at(x, 2))}, 0), 1, &x);
    expect_hessian(gw_sum(last), 1, &x);

    /* An x may be listed twice, be computed from another, or not matter at all. */
    const gw_node inner = gw_stack(2, (gw_node[]){gw_exp(x), x});
    expect_jacobian(gw_sin(inner), 4, (gw_node[]){x, inner, vector(3), x});
    expect_jacobian(inner, 1, &inner);
    ck_assert_uint_eq(expect_jacobian(gw_sign(x), 1, &x).count, 1);
    ck_assert_uint_eq(expect_hessian(gw_sum(x), 1, &x).count, 1);
}
END_TEST

static gw_node differences(gw_node u) {
    const size_t n = gw_size(u);
    return gw_sub(gw_slice(u, 0, 1, n), gw_slice(u, 0, 0, n - 1));
}

START_TEST(a_few_long_lines_cost_a_few_colours) {
    if (_i) gw_graph_free(g), g = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    const gw_node u = vector(90), band = gw_sin(differences(differences(u))), hub = gw_at(u, 40);
    const gw_node row = gw_expand(gw_norm(u), 0);
    summary s = expect_jacobian(band, 1, &u);
    ck_assert_uint_eq(s.forward + s.reverse, 3);
    s = expect_jacobian(gw_concat(2, (gw_node[]){band, row}, 0), 1, &u);
    ck_assert(s.forward == 0 && s.reverse == 4);
    s = expect_jacobian(gw_mul(band, hub), 1, &u);
    ck_assert(s.forward == 4 && s.reverse == 0);
    s = expect_jacobian(gw_concat(2, (gw_node[]){gw_mul(band, hub), row}, 0), 1, &u);
    ck_assert_uint_eq(s.forward + s.reverse, 5);
    s = expect_hessian(gw_sum(gw_sin(gw_mul(u, hub))), 1, &u);
    ck_assert_uint_eq(s.forward + s.reverse, 2);
}
END_TEST

START_TEST(long_sums_of_scalars_take_linear_memory) {
    enum { N = 4000 };
    ledger book = {0};
    gw_graph *graph = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
    static gw_node x[N], y[N];
    gw_node sum = gw_number(graph, 0);
    for (size_t i = 0; i < N; i++) {
        x[i] = gw_var(graph, NULL, 1 + (double)i);
        y[i] = gw_mul(x[i], x[0]), sum = gw_add(sum, gw_square(x[i]));
    }
    y[0] = sum;
    gw_sparse *sparse = gw_sparse_jacobian(gw_stack(N, y), N, x);
    ck_assert_uint_eq(sparse->count, 3 * N - 2);
    ASSERT_CLOSE(gw_value_at(sparse->values, N - 1), 2 * N, 0);
    ASSERT_CLOSE(gw_value_at(sparse->values, 3 * N - 4), N, 0);
    ck_assert_uint_lt(book.peak_bytes, 3000 * N);
    gw_graph_free(graph);
    gw_sparse_free(sparse);
    ck_assert_uint_eq(book.blocks, 0);
}
END_TEST

START_TEST(many_directions_share_a_pass) {
    const gw_node x = vector(400), w = data((gw_shape){2, {400, 400}}), y = gw_matmul(w, x);
    const size_t before = gw_node_count(g);
    const gw_node jacobian = gw_jacobian(y, 1, &x);
    ck_assert_uint_lt(gw_node_count(g) - before, 40);
    double *found = values_of(1, &jacobian), *expected = values_of(1, &w);
    for (size_t i = 0; i < gw_size(w); i++) ASSERT_CLOSE(found[i], expected[i], 0);
    free(found), free(expected);
}
END_TEST

/* Each row of the band reads one bad element, or none. */
START_TEST(a_bad_number_stays_in_its_own_entries) {
    enum { N = 24, BAD = 10 };
    const gw_node u = vector(N), squares = gw_square(u);
    const gw_node band = gw_add(gw_slice(squares, 0, 1, N), gw_scale(gw_slice(u, 0, 0, N - 1), 3));
    const gw_node y = _i ? gw_add(band, gw_at(u, 0)) : band;
    gw_sparse *matrices[] = {
        gw_sparse_jacobian(y, 1, &u),
        gw_sparse_hessian(gw_dot(gw_slice(u, 0, 0, N - 1), differences(gw_mul(squares, squares))),
                          1, &u)};
    ck_assert_int_eq(matrices[0]->forward_colours > 0, _i);
    for (size_t k = 0; k < GW_LENGTH(matrices); k++) {
        const gw_sparse *m = matrices[k];
        gw_set_at(u, BAD, 0.5);
        double *before = values_of(1, &m->values), after[2][4 * N];
        gw_program *program = gw_compile(1, &u, 1, &m->values);
        gw_set_at(u, BAD, NAN);
        double *in = values_of(1, &u);
        gw_run(program, in, after[0]);
        gw_values(m->values, m->count, after[1]);
        for (size_t row = 0; row < m->rows; row++) {
            for (size_t e = m->starts[row], column; e < m->starts[row + 1]; e++) {
                column = m->columns[e];
                const bool reads = k == 0 ? row == BAD - 1 && column == BAD
                                          : (row == BAD && column + 1 >= BAD && column < BAD + 1) ||
                                                (column == BAD && row == BAD - 1) ||
                                                (row == BAD + 1 && column == row);
                for (size_t engine = 0; engine < 2; engine++)
                    ASSERT_CLOSE(after[engine][e], reads ? NAN : before[e], 1e-14);
            }
        }
        free(before), free(in);
        gw_program_free(program);
        gw_sparse_free(matrices[k]);
    }
}
END_TEST

START_TEST(hard_points_hold_in_each_entry) {
    enum { COPIES = 20 };
    static hard_point rows[HARD_MAX_ROWS];
    for (const hard_point *row = rows, *end = rows + hard_points_read(rows); row < end; row++) {
        if (!hard_point_is_scalar(row)) continue;
        gw_graph_reset(g);
        gw_node xs[HARD_MAX_INPUTS + 1];
        const gw_node hard = hard_point_build(g, row, COPIES, xs);
        const gw_node other = xs[row->input_count] = vector(_i ? 1 : COPIES + 1);
        const gw_node y = gw_add(hard, _i ? other : differences(other));
        gw_sparse *m = gw_sparse_jacobian(y, row->input_count + 1, xs);
        ASSERT_NO_ERROR(g);
        for (size_t e = 0; e < m->count; e++) {
            const size_t input = m->columns[e] / COPIES;
            const double value = gw_value_at(m->values, e);
            if (input < row->input_count)
                hard_point_expect(row, "sparse", value, row->inputs[input].gradient[0]);
            else
                hard_point_expect(row, "sparse", fabs(value), 1);
        }
        gw_sparse_free(m);
    }
}
END_TEST

START_TEST(entries_compile_export_and_differentiate) {
    const gw_node u = gw_name(vector(30), "u"), picks = random_indices(&(gw_random){1}, 28, 30);
    const gw_node y = gw_mul(gw_exp(differences(differences(u))), gw_gather(u, picks));
    gw_sparse *m = gw_sparse_jacobian(y, 1, &u);
    expect_jacobian(m->values, 1, &u);
    gw_program *program = gw_compile(1, &u, 1, &m->values);
    double *in = values_of(1, &u), *expected = values_of(1, &m->values);
    expect_c_source_gives(program, in, expected);
    enter_picture_folder();
    ck_assert_int_eq(gw_write_onnx(1, &u, 1, &m->values, "m.onnx", NULL), GW_OK);
    ck_assert_int_eq(gw_plot_sparsity(m, "m.svg", NULL, NULL), GW_OK);
    ck_assert_uint_eq(occurrences(strstr(contents_of("m.svg"), "<path fill=\"#0072b2\""), "z"
                                                                                          "M"),
                      m->count - 1);
    ASSERT_HAS(words_in_svg("m.svg"), "28 × 30 with");
    ASSERT_FAILURE(gw_plot_sparsity(NULL, "m.svg", NULL, &failure), GW_ERROR_ARGUMENT, "NULL");
    leave_picture_folder();
    free(in), free(expected);
    gw_program_free(program);
    gw_sparse_free(m);
}
END_TEST

START_TEST(changed_indices_are_an_error) {
    const gw_node u = vector(20), picks = random_indices(&(gw_random){2}, 20, 19);
    const gw_node y = gw_sin(gw_gather(u, picks)), in[] = {u, picks}, dense = gw_jacobian(y, 1, &u);
    gw_sparse *m = gw_sparse_jacobian(y, 1, &u);
    gw_program *program = gw_compile(2, in, 1, &m->values);
    double *numbers = values_of(2, in), out[20];
    ck_assert_int_eq(gw_run(program, numbers, out), GW_OK);
    gw_set_at(picks, 0, numbers[20] = 19);
    ck_assert_int_eq(gw_run(program, numbers, out), GW_ERROR_BRANCH);
    ASSERT_CLOSE(gw_value_at(dense, 19), cos(numbers[19]), 1e-15);
    ck_assert_int_eq(gw_values(m->values, 20, out), GW_ERROR_BRANCH);
    ASSERT_ERROR(g, "the indices are those of the sparse pattern");
    ck_assert(!gw_compile(1, &u, 1, &m->values));
    ASSERT_ERROR(g, "sparse pattern");
    free(numbers);
    gw_program_free(program);
    gw_sparse_free(m);
}
END_TEST

START_TEST(a_hessian_follows_a_short_batch) {
    const gw_node w = vector(12), rows = waved(gw_batch(g, NULL, (gw_shape){2, {5, 12}}), 0);
    const gw_node hessian = gw_hessian(gw_sum(gw_softplus(gw_matmul(rows, w))), 1, &w),
                  first =
                      gw_hessian(gw_sum(gw_softplus(gw_matmul(gw_slice(rows, 0, 0, 3), w))), 1, &w);
    gw_program *program = gw_compile(1, &rows, 1, &hessian);
    double *in = values_of(1, &rows), out[144];
    ck_assert_msg(gw_run_rows(program, 3, (const double *[]){in}, (double *[]){out}) == GW_OK, "%s",
                  gw_program_error(program));
    for (size_t i = 0; i < 144; i++) ASSERT_CLOSE(out[i], gw_value_at(first, i), 1e-14);
    free(in);
    gw_program_free(program);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, new_graph, free_graph);
    tcase_add_loop_test(tests, random_graphs_agree_with_products, 0, 3);
    tcase_add_loop_test(tests, random_patterns_are_coloured_soundly, 0, 14);
    tcase_add_test(tests, patterns_of_products_and_reductions_are_exact);
    tcase_add_test(tests, patterns_of_windows_are_exact);
    tcase_add_test(tests, other_ops_are_covered);
    tcase_add_loop_test(tests, a_few_long_lines_cost_a_few_colours, 0, 2);
    tcase_add_test(tests, long_sums_of_scalars_take_linear_memory);
    tcase_add_test(tests, many_directions_share_a_pass);
    tcase_add_loop_test(tests, a_bad_number_stays_in_its_own_entries, 0, 2);
    tcase_add_loop_test(tests, hard_points_hold_in_each_entry, 0, 2);
    tcase_add_test(tests, entries_compile_export_and_differentiate);
    tcase_add_test(tests, changed_indices_are_an_error);
    tcase_add_test(tests, a_hessian_follows_a_short_batch);
}
