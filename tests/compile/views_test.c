/* Views, merged batch axes, bands of rows and long sums, eagerly, in programs and in C source. */
#include "support.h"

#include <stdlib.h>

#include "base/memory.h"
#include "numbers.h"

static gw_graph *g;
static ledger book;

static void use_type(gw_type type) {
    gw_graph_free(g);
    book = (ledger){0};
    g = gw_graph_new_with(&(gw_graph_options){type, ledger_allocator(&book), 0});
}

static void set_up(void) { g = NULL, use_type(GW_DOUBLE); }
static void tear_down(void) { gw_graph_free(g); }

static gw_node variable(gw_shape shape, double phase) {
    return waved(gw_tensor(g, NULL, shape, NULL), phase);
}

START_TEST(views_and_unread_tensors_take_no_memory) {
    const gw_node x = variable((gw_shape){3, {100, 50, 40}}, 0);
    const size_t before = book.bytes;
    const gw_node turned = gw_permute(x, (size_t[]){2, 0, 1});
    const gw_node wide =
        gw_broadcast(gw_slice(turned, -1, 10, 30), (gw_shape){4, {1000, 40, 100, 20}});
    gw_exp(wide);
    const gw_node flat = gw_reshape(turned, (gw_shape){2, {40, 5000}});
    ASSERT_CLOSE(gw_value_at(wide, 80000 * 7 + 2000 * 3 + 20 * 5 + 1),
                 gw_value_at(x, 2000 * 5 + 40 * 11 + 3), 0);
    ASSERT_CLOSE(gw_value_at(flat, 5000 * 3 + 7), gw_value_at(x, 40 * 7 + 3), 0);
    ck_assert_uint_lt(book.peak_bytes - before, 20000);
}
END_TEST

START_TEST(eight_axes_work) {
    const gw_node x = variable((gw_shape){8, {2, 3, 1, 2, 3, 2, 2, 3}}, 0);
    const gw_node turned = gw_permute(x, (size_t[]){7, 5, 3, 1, 0, 2, 4, 6});
    const gw_node y = gw_sum(gw_sum_axis(gw_matmul(turned, gw_transpose(turned)), -5));
    const gw_node out[] = {y, gw_derive(y, x)};
    gw_program *program =
        gw_compile_with(1, &x, 2, out, &(gw_compile_options){.without = GW_PASS_UNROLL});
    double *in = values_of(1, &x), got[433], along = 0;
    ck_assert_int_eq(gw_run(program, in, got), GW_OK);
    gw_backward(y);
    for (size_t i = 0; i < 432; along += got[1 + i] * in[i], i++)
        ASSERT_CLOSE(got[1 + i], gw_grad_at(x, i), 1e-13);
    ASSERT_CLOSE(along, 2 * gw_value(y), 1e-13); /* y is quadratic in x */
    gw_program_free(program), free(in);
}
END_TEST

START_TEST(a_shared_factor_is_never_repeated) {
    const gw_node w = variable((gw_shape){2, {64, 64}}, 1),
                  x = variable((gw_shape){3, {500, 64, 2}}, 2);
    const gw_node y = gw_sum(gw_square(_i ? gw_matmul(w, x) : gw_matmul(gw_transpose(x), w)));
    gw_program *program = gw_compile(2, (gw_node[]){x, w}, 1, (gw_node[]){gw_derive(y, w)});
    gw_backward(y);
    ASSERT_NO_ERROR(g);
    ck_assert_uint_lt(book.peak_bytes, (size_t)500 * 64 * 64 * sizeof(double));
    gw_program_free(program);
}
END_TEST

START_TEST(a_weight_in_a_loop_has_one_gradient_array) {
    const size_t n = 100, turns = 200;
    const gw_node w = variable((gw_shape){2, {n, n}}, 0), b = variable((gw_shape){1, {n}}, 1);
    gw_node h = b;
    for (size_t i = 0; i < turns; i++) {
        const gw_node net = gw_add(gw_scale(gw_matmul(w, h), 0.01), b);
        h = gw_add(gw_mul(gw_tanh(net), gw_sin(net)), gw_scale(h, 0.5));
    }
    const gw_node y = gw_sum(h);
    const size_t before = book.bytes;
    ck_assert_int_eq(gw_backward(y), GW_OK);
    ck_assert_uint_lt(book.peak_bytes - before, turns * n * n * sizeof(double) / 3);
    const gw_node by_w = gw_derive(y, w), by_b = gw_derive(y, b);
    for (size_t i = 0; i < n; i++) {
        ASSERT_CLOSE(gw_grad_at(w, i * 97), gw_value_at(by_w, i * 97), 1e-12);
        ASSERT_CLOSE(gw_grad_at(b, i), gw_value_at(by_b, i), 1e-12);
    }
}
END_TEST

/* The first step is read again at the end, and the middle one through a product with x. */
START_TEST(folding_holds_only_the_constants_that_are_still_read) {
    enum { N = 50000, STEPS = 60 };
    const gw_node x = variable((gw_shape){1, {N}}, 0);
    const gw_node first = gw_sin(waved(gw_const_tensor(g, NULL, gw_shape_of(x), NULL), 1));
    gw_node constant = first, middle = x;
    for (size_t i = 0; i < STEPS; i++) {
        constant = gw_cos(gw_scale(constant, 2));
        if (i == STEPS / 2) middle = gw_mul(x, constant);
    }
    const gw_node out[] = {gw_add(middle, gw_softmax(gw_sub(constant, first))), first};
    const size_t before = book.bytes;
    gw_program *program = gw_compile(1, &x, 2, out);
    ck_assert_uint_lt(book.peak_bytes - before, sizeof(double[12][N]));
    double *in = values_of(1, &x), *expected = values_of(2, out),
           *got = malloc(sizeof(double[2][N]));
    ck_assert_int_eq(gw_run(program, in, got), GW_OK);
    for (size_t i = 0; i < (size_t)2 * N; i += 97) ASSERT_CLOSE(got[i], expected[i], 1e-12);
    gw_program_free(program), free(in), free(expected), free(got);
}
END_TEST

START_TEST(long_float_sums_stay_accurate) {
    enum { N = 20000000 };
    use_type(GW_FLOAT);
    const gw_node one = gw_var(g, NULL, 1.1), x = gw_broadcast(one, (gw_shape){1, {N}});
    const gw_node means[] = {
        gw_mean(x), gw_mean(gw_copy(x)),
        gw_at(gw_mean_axis(gw_reshape(gw_copy(x), (gw_shape){2, {N / 4, 4}}), 0), 1)};
    gw_program *program = gw_compile(1, &one, 3, means);
    double got[3];
    gw_run(program, (double[]){1.1}, got);
    for (size_t i = 0; i < 3; i++) {
        ASSERT_RELATIVE(gw_value(means[i]), 1.1, 2e-6);
        ASSERT_RELATIVE(got[i], 1.1, 2e-6);
    }
    gw_program_free(program);
}
END_TEST

/* Sequences of `steps` go through a dense layer as one matrix, with the batch first or second. */
static gw_node sequence_loss(size_t rows, size_t steps, bool by_time, gw_node in[3]) {
    in[0] = waved(gw_batch(g, NULL, (gw_shape){3, {rows, steps, 5}}), 1);
    in[1] = waved(gw_batch(g, NULL, (gw_shape){2, {rows * steps, 2}}), 2);
    in[2] = variable((gw_shape){2, {5, 2}}, 3);
    const gw_node x = by_time ? gw_permute(in[0], (size_t[]){1, 0, 2}) : in[0];
    const gw_node flat = gw_tanh(gw_matmul(gw_reshape(x, (gw_shape){2, {rows * steps, 5}}), in[2]));
    const gw_node split =
        gw_reshape(flat, (gw_shape){3, {by_time ? steps : rows, by_time ? rows : steps, 2}});
    return gw_add(gw_mean(gw_square(gw_sub(flat, in[1]))),
                  gw_mean(gw_max_axis(gw_softmax(split), !by_time)));
}

START_TEST(the_batch_survives_merging_and_splitting) {
    const size_t steps = 3 + (size_t)_i / 2;
    gw_node in[3], out[2];
    out[0] = sequence_loss(4, steps, _i % 2, in), out[1] = gw_derive(out[0], in[2]);
    gw_program *program = gw_compile(2, in, 2, out);
    for (size_t rows = 1; rows < 4; rows++) {
        out[0] = sequence_loss(rows, steps, _i % 2, in), out[1] = gw_derive(out[0], in[2]);
        double *given = values_of(2, in), *expected = values_of(2, out), got[11];
        ck_assert_msg(gw_run_rows(program, rows, (const double *[]){given, given + gw_size(in[0])},
                                  (double *[]){got, got + 1}) == GW_OK,
                      "%s", gw_program_error(program));
        for (size_t i = 0; i < 11; i++) ASSERT_CLOSE(got[i], expected[i], 1e-13);
        free(given), free(expected);
    }
    gw_program_free(program);
}
END_TEST

START_TEST(batches_of_different_sizes_shrink_in_proportion) {
    const gw_node in[] = {gw_batch(g, NULL, (gw_shape){1, {4}}),
                          gw_batch(g, NULL, (gw_shape){1, {2}})};
    const gw_node y = gw_add(gw_mean(in[0]), gw_mean(in[1]));
    gw_program *program = gw_compile(2, in, 1, &y);
    double got[2];
    gw_run_rows(program, 5, (const double *[]){(double[]){1, 2, 3, 4, 5}, (double[]){10, 20, 30}},
                (double *[]){got});
    ASSERT_CLOSE(got[0], 17.5, 0);
    ASSERT_CLOSE(got[1], 35, 0);
    gw_program_free(program);
}
END_TEST

/* Each spelling has an array of points by centres that no output needs whole. */
static gw_node nearest_centres(gw_node points, gw_node centres, int spelling) {
    const gw_shape pairs = {3, {gw_shape_of(points).dims[0], gw_shape_of(centres).dims[0], 3}};
    const gw_node scores =
        spelling
            ? gw_tanh(gw_matmul(points, gw_transpose(centres)))
            : gw_sum_axis(gw_square(gw_sub(gw_broadcast(gw_expand(points, 1), pairs), centres)), 2);
    return gw_mean(spelling == 2 ? gw_logsumexp(scores) : gw_max_axis(scores, 1));
}

START_TEST(large_steps_run_in_bands) {
    enum { POINTS = 2011, CENTRES = 1100 };
    gw_node in[] = {waved(gw_batch(g, NULL, (gw_shape){2, {POINTS, 3}}), 1),
                    variable((gw_shape){2, {CENTRES, 3}}, 2)},
            out[3];
    out[0] = nearest_centres(in[0], in[1], _i);
    gw_derive_all(out[0], 2, in, out + 1);
    gw_program *program = gw_compile(2, in, 3, out);
    ck_assert_uint_lt(book.peak_bytes, (size_t)POINTS * CENTRES * sizeof(double) / 2);
    gw_program *whole =
        gw_compile_with(2, in, 3, out, &(gw_compile_options){.without = GW_PASS_FUSE});
    double *given = values_of(2, in);
    static double got[2][1 + 3 * (POINTS + CENTRES)];
    for (size_t rows = 100; rows <= POINTS; rows += POINTS - 100) {
        for (size_t p = 0; p < 2; p++)
            ck_assert_int_eq(
                gw_run_rows(p ? whole : program, rows,
                            (const double *[]){given, given + (size_t)3 * POINTS},
                            (double *[]){got[p], got[p] + 1, got[p] + 1 + (size_t)3 * POINTS}),
                GW_OK);
        for (size_t i = 0; i < GW_LENGTH(got[0]); i++) ASSERT_CLOSE(got[0][i], got[1][i], 1e-13);
    }
    if (_i == 2) expect_c_source_gives(program, given, got[1]);
    gw_program_free(program), gw_program_free(whole), free(given);
}
END_TEST

START_TEST(an_embedding_step_moves_only_the_rows_it_used) {
    const gw_node table = variable((gw_shape){2, {5000, 20}}, 1),
                  words = gw_batch(g, NULL, (gw_shape){1, {3}});
    const gw_node loss = gw_sum(gw_square(gw_gather(table, words)));
    const gw_update step = {table, gw_sub(table, gw_scale(gw_derive(loss, table), 0.125))};
    const size_t before = book.bytes;
    gw_program *program = gw_compile_with(1, &words, 1, &loss,
                                          &(gw_compile_options){.n_updates = 1, .updates = &step});
    ck_assert_uint_lt(book.bytes - before, gw_size(table) * sizeof(double) * 3 / 2);
    double *old = values_of(1, &table), out;
    ck_assert_int_eq(gw_run(program, (double[]){7, 9, 7}, &out), GW_OK);
    ck_assert_int_eq(gw_run(program, (double[]){1, 5000, 2}, &out), GW_ERROR_ARGUMENT);
    gw_program_store(program, g);
    for (size_t i = 0; i < 200; i++)
        ASSERT_CLOSE(gw_value_at(table, i),
                     old[i] * (i / 20 == 7   ? 0.5
                               : i / 20 == 9 ? 0.75
                                             : 1),
                     1e-15);
    gw_program_free(program), free(old);
}
END_TEST

START_TEST(leaves_take_floats_and_whole_numbers) {
    use_type((gw_type)_i);
    const gw_node v = gw_vector(g, "v", 2, NULL), twice = gw_scale(v, 2);
    float read[2];
    gw_set_floats(v, 2, (float[]){0.5F, -3});
    gw_values_float(twice, 2, read);
    ck_assert(read[0] == 1 && read[1] == -6);
    gw_set_bytes(v, 2, (uint8_t[]){255, 1});
    ASSERT_CLOSE(gw_value_at(twice, 0), 510, 0);
    ck_assert_int_eq(gw_set_ints(v, 2, (int32_t[]){-7, (1 << 24) + 1}),
                     _i == GW_FLOAT ? GW_ERROR_LIMIT : GW_OK);
    ASSERT_CLOSE(gw_value_at(v, 0), _i == GW_FLOAT ? 255 : -7, 0);
}
END_TEST

START_TEST(headers_of_another_version_are_refused) {
    gw_graph *other = gw_tape_new_graph(NULL, GW_BINARY_INTERFACE + 1);
    gw_graph_reset(other);
    const gw_node x = gw_var(other, NULL, 1);
    ck_assert_uint_eq(((gw_tape *)other)->limit, 0);
    ck_assert_int_eq(gw_backward(x), GW_ERROR_STATE);
    ASSERT_CONTAINS(gw_error(other), "another version");
    gw_graph_free(other);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, views_and_unread_tensors_take_no_memory);
    tcase_add_test(tests, eight_axes_work);
    tcase_add_loop_test(tests, a_shared_factor_is_never_repeated, 0, 2);
    tcase_add_test(tests, a_weight_in_a_loop_has_one_gradient_array);
    tcase_add_test(tests, folding_holds_only_the_constants_that_are_still_read);
    tcase_add_test(tests, long_float_sums_stay_accurate);
    tcase_add_loop_test(tests, the_batch_survives_merging_and_splitting, 0, 4);
    tcase_add_test(tests, batches_of_different_sizes_shrink_in_proportion);
    tcase_add_loop_test(tests, large_steps_run_in_bands, 0, 3);
    tcase_add_test(tests, an_embedding_step_moves_only_the_rows_it_used);
    tcase_add_loop_test(tests, leaves_take_floats_and_whole_numbers, 0, 2);
    tcase_add_test(tests, headers_of_another_version_are_refused);
}
