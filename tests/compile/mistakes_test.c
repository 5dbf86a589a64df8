/* What programs refuse, and the floating-point environment that they leave alone. */
#include "support.h"

#include "base/fault_flags.h"
#include "base/memory.h"
#include "base/random.h"

static const unsigned engines[] = {0, GW_PASS_NATIVE, GW_PASS_UNROLL};

static gw_graph *g;
static void new_graph(void) { g = gw_graph_new(); }
static void free_graph(void) { gw_graph_free(g); }

START_TEST(a_fixed_number_is_no_input) {
    const gw_node x = gw_batch(g, "x", (gw_shape){1, {4}});
    const gw_node in[] = {x, _i ? gw_row_count(x) : gw_number(g, 3)};
    const gw_node slope = gw_derive(gw_sum(gw_mul(gw_square(x), in[1])), x);
    ck_assert_ptr_null(gw_compile(2, in, 1, &slope));
    ASSERT_ERROR(g, "input 1 is a fixed number");
}
END_TEST

START_TEST(a_transpose_can_be_the_input_of_a_product) {
    const gw_node turned = gw_transpose(gw_tensor(g, "w", (gw_shape){2, {2, 2}}, NULL));
    const gw_node y = gw_matmul(turned, gw_vector(g, "v", 2, (double[]){1, 10}));
    gw_program *program = gw_compile(1, &turned, 1, &y);
    double out[2];
    ck_assert_int_eq(gw_run(program, (double[]){1, 2, 3, 4}, out), GW_OK);
    ASSERT_CLOSE(out[0], 21, 0);
    gw_program_free(program);
}
END_TEST

START_TEST(an_output_may_be_its_input) {
    enum { ROWS = 101 };
    const gw_shape shape = {2, {_i % 2 ? 8 : 1, 3}};
    const gw_node in[] = {gw_batch(g, "a", shape), gw_batch(g, "b", shape)};
    const gw_node out[] = {gw_add(in[0], in[1]), gw_sub(in[0], in[1])};
    gw_program *program =
        gw_compile_with(2, in, 2, out, &(gw_compile_options){.without = engines[_i / 2]});
    double a[3 * ROWS], b[3 * ROWS];
    for (size_t i = 0; i < GW_LENGTH(a); i++) a[i] = (double)i, b[i] = 1;
    ck_assert_int_eq(gw_run_rows(program, ROWS, (const double *[]){a, b}, (double *[]){a, b}),
                     GW_OK);
    for (size_t i = 0; i < GW_LENGTH(a); i++)
        ck_assert(a[i] == (double)i + 1 && b[i] == (double)i - 1);
    gw_program_free(program);
}
END_TEST

START_TEST(other_overlaps_are_refused) {
    enum { INPUTS = 3, PORTS = 5, ROWS = 2 };
    const size_t sizes[PORTS] = {1, 2, 1, 1, 2};
    gw_node nodes[PORTS];
    for (size_t i = 0; i < INPUTS; i++) nodes[i] = gw_vector(g, NULL, sizes[i], NULL);
    nodes[3] = gw_neg(nodes[0]), nodes[4] = gw_neg(nodes[1]);
    gw_program *program = gw_compile(INPUTS, nodes, PORTS - INPUTS, nodes + INPUTS);
    gw_random random = {1};
    for (size_t trial = 0; trial < 5000; trial++) {
        double memory[16] = {0}, *arrays[PORTS];
        bool allowed = true;
        for (size_t i = 0; i < PORTS; i++) {
            arrays[i] = memory + gw_random_below(&random, 12);
            for (size_t j = 0; j < i && i >= INPUTS; j++)
                allowed &= arrays[i] + ROWS * sizes[i] <= arrays[j] ||
                           arrays[j] + ROWS * sizes[j] <= arrays[i] ||
                           (j < INPUTS && arrays[i] == arrays[j] && sizes[i] == sizes[j]);
        }
        ck_assert_int_eq(gw_run_rows(program, ROWS, (const double *const *)arrays, arrays + INPUTS),
                         allowed ? GW_OK : GW_ERROR_ARGUMENT);
    }
    ASSERT_CONTAINS(gw_program_error(program), "overlaps that of");
    gw_program_free(program);
}
END_TEST

START_TEST(denormals_are_numbers) {
    const gw_node x = gw_var(g, "x", 0), kept = gw_var(g, "kept", 0), y = gw_log(gw_exp(x));
    gw_program *program = gw_compile_with(
        1, &x, 1, &y, &(gw_compile_options){1, &(gw_update){kept, y}, 0, engines[_i]});
    double value = -720;
    gw_run(program, &value, &value);
    ASSERT_CLOSE(value, -720, 1e-12);
    gw_program_free(program);
}
END_TEST

static gw_node loss_of(bool binary, gw_node z, gw_node targets) {
    return binary ? gw_sum(gw_bce_logits(z, targets)) : gw_cross_entropy(z, targets);
}

START_TEST(targets_out_of_range_are_refused_before_any_step) {
    enum { ROWS = 70 };
    const gw_shape shape = {2, {4, 2}};
    const gw_node in[] = {gw_batch(g, "z", shape), gw_batch(g, "t", shape)},
                  count = gw_var(g, "count", 0);
    const gw_node loss = loss_of(_i, in[0], in[1]);
    gw_program *program = gw_compile_with(
        2, in, 1, &loss, &(gw_compile_options){1, &(gw_update){count, gw_shift(count, 1)}, 0, 0});
    float z[2 * ROWS] = {-3}, t[2 * ROWS] = {1, 0.5F, -0.0F, NAN, _i ? 1 : 2};
    double flat[16] = {[11] = -1}, steps;
    ck_assert_int_eq(gw_run(program, flat, &steps), GW_ERROR_ARGUMENT);
    ASSERT_CONTAINS(gw_program_error(program), "input 1 holds -1 in row 1");
    t[2 * ROWS - 1] = _i ? 1.5F : -0.5F;
    ck_assert_int_eq(gw_run_rows_float(program, ROWS, (const float *[]){z, t}, NULL),
                     GW_ERROR_ARGUMENT);
    ASSERT_CONTAINS(gw_program_error(program), _i ? "holds 1.5 in row 69" : "holds -0.5 in row 69");
    ck_assert_int_eq(gw_run_rows_float(program, ROWS - 1, (const float *[]){z, t}, NULL), GW_OK);
    gw_program_state(program, 1, &steps);
    ASSERT_CLOSE(steps, 18, 0);
    for (size_t bad = 0; bad < GW_LENGTH(t); bad++) {
        double wide[2 * ROWS] = {0};
        memset(t, 0, sizeof t);
        wide[bad] = t[bad] = _i && bad % 2 ? 1.001F : -1e-30F;
        ck_assert_int_eq(gw_run_rows(program, ROWS, (const double *[]){wide, wide}, NULL),
                         GW_ERROR_ARGUMENT);
        ck_assert_int_eq(gw_run_rows_float(program, ROWS, (const float *[]){z, t}, NULL),
                         GW_ERROR_ARGUMENT);
    }
    gw_program_free(program);
}
END_TEST

START_TEST(frozen_targets_are_checked_unless_variable_or_masked) {
    const double signs[] = {1, -1};
    const gw_node z = gw_vector(g, "z", 2, NULL);
    gw_node loss = loss_of(_i, z, gw_vector(g, "learned", 2, signs));
    gw_program_free(gw_compile(1, &z, 1, &loss));
    ASSERT_NO_ERROR(g);
    loss = loss_of(_i, z, gw_const_tensor(g, "t", gw_shape_of(z), signs));
    ck_assert_ptr_null(gw_compile(1, &z, 1, &loss));
    ASSERT_ERROR(g, "'t' (2) holds -1");
    const gw_node in[] = {z, gw_const(g, 1)}, masked = gw_mul(loss, in[1]);
    gw_program_free(gw_compile(2, in, 1, &masked));
    ASSERT_NO_ERROR(g);
    ck_assert_ptr_null(gw_compile(1, in, 1, &masked));
}
END_TEST

/* Each group of like scalars lies between inputs that would overflow or divide by zero. */
START_TEST(unused_lanes_raise_no_flags) {
    SKIP_UNLESS(GW_FAULT_FLAGS, "this machine keeps no floating-point flags");
    enum { MOST = 36 };
    for (size_t n = 1; n < MOST / 2; n++) {
        gw_graph_free(g);
        g = gw_graph_new_with(&(gw_graph_options){.type = (gw_type)_i});
        gw_node xs[MOST], ys[MOST];
        double in[MOST], out[MOST];
        for (size_t i = 0; i < MOST; i++)
            xs[i] = gw_var(g, NULL, in[i] = i < n ? 2 : i % 2 ? 0 : -1e30);
        for (size_t i = 0; i < n; i++) {
            const gw_node ratio =
                gw_div(gw_shift(xs[i], (double)i), gw_scale(xs[i], (double)i + 2));
            ys[i] = gw_div(gw_log(gw_sqrt(ratio)), gw_mul(gw_exp(gw_neg(xs[i])), gw_square(xs[i])));
            ys[i] = gw_mul(gw_sin(ys[i]), gw_pow(ratio, gw_cosh(xs[i])));
        }
        for (size_t i = n; i < MOST; i++) ys[i] = gw_neg(xs[i]);
        gw_program *program = gw_compile(MOST, xs, MOST, ys);
        feclearexcept(FE_ALL_EXCEPT);
        gw_run(program, in, out);
        ck_assert_msg(!fetestexcept(GW_FAULT_FLAGS), "%zu like scalars", n);
#ifdef __GLIBC__
        feenableexcept(GW_FAULT_FLAGS);
        gw_run(program, in, out);
        fedisableexcept(GW_FAULT_FLAGS);
#endif
        ASSERT_CLOSE(out[n - 1], gw_value(ys[n - 1]), 1e-5);
        gw_program_free(program);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, new_graph, free_graph);
    tcase_add_loop_test(tests, a_fixed_number_is_no_input, 0, 2);
    tcase_add_test(tests, a_transpose_can_be_the_input_of_a_product);
    tcase_add_loop_test(tests, an_output_may_be_its_input, 0, 2 * GW_LENGTH(engines));
    tcase_add_test(tests, other_overlaps_are_refused);
    tcase_add_loop_test(tests, denormals_are_numbers, 0, GW_LENGTH(engines));
    tcase_add_loop_test(tests, targets_out_of_range_are_refused_before_any_step, 0, 2);
    tcase_add_loop_test(tests, frozen_targets_are_checked_unless_variable_or_masked, 0, 2);
    tcase_add_loop_test(tests, unused_lanes_raise_no_flags, 0, 2);
}
