/* Calls from scalar code, recorded branches, and steps that fail. */
#include "support.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"
#include "kernels/cpu.h"

static const unsigned engines[] = {0,  GW_PASS_LANES, GW_PASS_NATIVE, GW_PASS_UNROLL, GW_PASS_FOLD,
                                   ~0U};

static gw_graph *g;
static void new_graph(void) { g = gw_graph_new(); }
static void free_graph(void) { gw_graph_free(g); }

static void use_type(gw_type type) {
    gw_graph_free(g);
    g = gw_graph_new_with(&(gw_graph_options){.type = type});
}

static double blend(const double *x, void *weight) { return x[0] * x[1] * *(const double *)weight; }
static double turn(const double *x, void *data) { return (void)data, sin(*x); }

static gw_node blend_derivative(const gw_node *x, gw_node y, gw_node grad, size_t wrt,
                                void *weight) {
    return (void)y, gw_scale(gw_mul(grad, x[1 - wrt]), *(const double *)weight);
}

static void running_sum(const gw_array *x, double *y, void *data) {
    (void)data;
    for (size_t i = 0; i < x->shape.dims[0]; i++) y[i] = x->values[i] / 4 + (i ? y[i - 1] / 2 : 0);
}

static double blend_weight = 0.75;
static const gw_custom_op blend_op = {"blend", 2, blend, .derivative = blend_derivative,
                                      .data = &blend_weight},
                          turn_op = {"turn", 1, turn, .c_body = "return sin(*x);"},
                          running_op = {"running", 1, .tensor = running_sum};

enum { MOST_WIDTH = 40 };

/* The next layer of scalars, through one of the ops that scalar code lacks. */
static void add_layer(gw_random *random, size_t n, gw_node *layer, const gw_node *leaves) {
    const size_t kind = gw_random_below(random, 7);
    const gw_node stack = gw_stack(n, gw_random_below(random, 3) ? layer : leaves);
    gw_node indices[MOST_WIDTH], whole = stack;
    for (size_t i = 0; i < n; i++)
        indices[i] =
            kind % 2 && i % 3 == 0 ? leaves[n] : gw_const(g, (double)gw_random_below(random, n));
    if (kind < 2) whole = gw_gather(stack, gw_stack(n, indices));
    if (kind == 2 || kind == 3) whole = gw_scatter(stack, gw_stack(n, indices), n);
    if (kind == 4) whole = gw_custom(&running_op, &stack);
    if (kind == 5) whole = gw_custom(&blend_op, (gw_node[]){stack, layer[0]});
    for (size_t i = 0; i < n; i++) {
        const gw_node x = kind == 6 ? gw_custom(&turn_op, &layer[i]) : gw_at(whole, i);
        layer[i] = kind == 4 ? x : gw_tanh(gw_add(gw_mul(x, leaves[i]), layer[i]));
    }
    gw_branch(gw_less(layer[0], gw_const(g, 50)));
}

START_TEST(engines_agree_on_layers_of_calls) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        use_type((gw_type)_i);
        gw_random random = {seed};
        const size_t n = 2 + gw_random_below(&random, MOST_WIDTH - 2);
        const bool as_state = seed % 2;
        gw_node leaves[MOST_WIDTH + 1], layer[MOST_WIDTH];
        gw_update updates[MOST_WIDTH];
        double in[MOST_WIDTH + 1], got[2 * MOST_WIDTH];
        for (size_t i = 0; i < n; i++)
            layer[i] = leaves[i] = gw_var(g, NULL, in[i] = gw_random_between(&random, -1, 1));
        leaves[n] = gw_const(g, in[n] = (double)gw_random_below(&random, n));
        for (size_t depth = 0; depth <= seed % 5; depth++) add_layer(&random, n, layer, leaves);
        for (size_t i = 0; i < n; i++)
            updates[i] = (gw_update){leaves[i], seed % 4 == 1 ? layer[i] : leaves[n - 1 - i]};
        for (size_t e = 0; e < GW_LENGTH(engines); e++) {
            const size_t first = as_state ? n : 0;
            gw_program *program =
                gw_compile_with(n + 1 - first, leaves + first, n, layer,
                                &(gw_compile_options){first, updates, 0, engines[e]});
            ASSERT_NO_ERROR(g);
            if (e == 0)
                ck_assert(gw_program_inspect(program).native ==
                          (gw_choose_isa() != GW_ISA_PORTABLE));
            ck_assert_int_eq(gw_run(program, in + first, got), GW_OK);
            gw_program_state(program, first, got + n);
            for (size_t i = 0; i < n + first; i++)
                ASSERT_CLOSE(got[i], gw_value(i < n ? layer[i] : updates[i - n].value),
                             _i == GW_FLOAT ? 1e-3 : 1e-12);
            gw_program_free(program);
        }
    }
}
END_TEST

START_TEST(any_allocation_may_fail_while_calls_are_compiled) {
    for (size_t failing = 1;; failing++) {
        ledger book = {0};
        gw_graph_free(g);
        g = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
        gw_node leaves[4], layer[4];
        for (size_t i = 0; i < 4; i++) layer[i] = leaves[i] = gw_var(g, NULL, 0);
        gw_random random = {1};
        for (size_t depth = 0; depth < 10; depth++) add_layer(&random, 3, layer, leaves);
        book.fail_at = book.requests + failing;
        gw_program *program = gw_compile(4, leaves, 3, layer);
        const bool refused = book.requests >= book.fail_at;
        ck_assert(program ? !refused : strstr(gw_error(g), "memory") != NULL);
        gw_program_free(program);
        gw_graph_free(g), g = NULL;
        ck_assert_uint_eq(book.blocks, 0);
        if (!refused) break;
    }
}
END_TEST

/* Frees the program. The text lasts until the next call. */
static const char *short_listing(gw_program *program) {
    static char text[512];
    FILE *stream = fmemopen(text, sizeof text, "w");
    ck_assert(gw_program_print(program, stream) == GW_OK && fclose(stream) == 0);
    gw_program_free(program);
    return text;
}

START_TEST(listings_show_calls_and_constant_indices_need_none) {
    const gw_node in[] = {gw_var(g, "a", 1), gw_var(g, "b", 2), gw_const(g, 0)},
                  table = gw_stack(2, in);
    const gw_node out[] = {gw_gather(table, in[2]), gw_custom(&turn_op, &in[1])};
    const char *text = short_listing(gw_compile(3, in, 2, out));
    ASSERT_CONTAINS(text, "call[0] = gather(in[0](2), in[2]);\ncall[1] = turn(in[1]);\n");
    text = short_listing(gw_compile(2, in, 1, out));
    ASSERT_CONTAINS(text, "\nout[0] = in[0];\n");
}
END_TEST

START_TEST(a_long_chain_of_custom_ops_takes_a_few_instructions_each) {
    enum { LENGTH = 20000 };
    const gw_node x = gw_var(g, "x", 1);
    gw_node y = x;
    for (size_t i = 0; i < LENGTH; i++) y = gw_custom(&turn_op, &y);
    gw_program *program = gw_compile(1, &x, 1, &y);
    const size_t each = gw_choose_isa() == GW_ISA_NEON ? 7 : 5; /* a far address takes two there */
    ck_assert_uint_le(gw_program_inspect(program).instructions, each * LENGTH);
    double value = 1;
    ck_assert_int_eq(gw_run(program, &value, &value), GW_OK);
    ASSERT_CLOSE(value, gw_value(y), 0);
    gw_program_free(program);
}
END_TEST

static gw_node newton_root(gw_node a) {
    gw_node x = a;
    while (gw_branch(gw_greater(gw_abs(gw_sub(gw_square(x), a)), gw_const(g, 1e-9))))
        x = gw_scale(gw_add(x, gw_div(a, x)), 0.5);
    return x;
}

START_TEST(a_recorded_loop_fails_where_it_would_turn_otherwise) {
    const gw_node a = gw_var(g, "a", 2), root = newton_root(a);
    gw_program *program =
        gw_compile_with(1, &a, 1, &root, &(gw_compile_options){.without = engines[_i]});
    gw_graph_free(g), g = NULL;
    double in[40], out[40] = {0}, value = 400;
    ck_assert_int_eq(gw_run(program, &value, &value), GW_ERROR_BRANCH);
    ASSERT_CONTAINS(gw_program_error(program), "number 5, greater(abs(...), 1e-09), was false");
    ASSERT_CLOSE(value, 400, 0);
    for (size_t i = 0; i < 40; i++) in[i] = i == 33 ? 1 : 2.01;
    ck_assert_int_eq(gw_run_rows(program, 40, (const double *[]){in}, (double *[]){out}),
                     GW_ERROR_BRANCH);
    ASSERT_CONTAINS(gw_program_error(program), "row 33: branch: number 1,");
    ASSERT_CLOSE(out[32], sqrt(2.01), 1e-9);
    gw_program_free(program);
}
END_TEST

static gw_node a_alone(gw_node a, gw_node b) { return (void)b, a; }

START_TEST(every_comparison_is_checked_as_the_graph_answers) {
    gw_node (*const tests[])(gw_node, gw_node) = {gw_less,      gw_less_equal, gw_greater, gw_equal,
                                                  gw_not_equal, gw_sub,        a_alone};
    const double points[] = {-1, 0, 1, NAN};
    for (size_t i = 0; i < GW_LENGTH(tests) * 4 * 2; i++) {
        use_type((gw_type)(i % 2));
        const gw_node in[] = {gw_var(g, "a", points[i / 2 % 4]), gw_var(g, "b", 0)};
        const bool recorded = gw_branch(tests[i / 8](in[0], in[1]));
        const gw_node y = gw_neg(in[0]);
        gw_program *program =
            gw_compile_with(2, in, 1, &y, &(gw_compile_options){.without = engines[_i]});
        for (size_t p = 0; p < 4; p++) {
            use_type((gw_type)(i % 2));
            const bool holds = gw_value(tests[i / 8](gw_const(g, points[p]), gw_const(g, 0))) != 0;
            ck_assert_int_eq(gw_run(program, (double[]){points[p], 0}, &(double){0}),
                             holds == recorded ? GW_OK : GW_ERROR_BRANCH);
        }
        gw_program_free(program);
    }
}
END_TEST

START_TEST(a_branch_keeps_its_rounding) {
    const gw_node x = gw_var(g, "x", 10), sum = gw_shift(gw_scale(x, 0.1), -1);
    ck_assert(!gw_branch(gw_greater(gw_sin(sum), gw_const(g, 0))));
    const gw_node y = gw_neg(x);
    gw_program *program =
        gw_compile_with(1, &x, 1, &y, &(gw_compile_options){.without = engines[_i]});
    ck_assert_int_eq(gw_run(program, &(double){10}, &(double){0}), GW_OK);
    gw_program_free(program);
}
END_TEST

START_TEST(a_branch_on_frozen_leaves_is_checked_when_compiling) {
    const gw_node x = gw_var(g, "x", 1), mode = gw_var(g, "mode", 1);
    const gw_node y = gw_branch(mode) ? gw_neg(x) : gw_exp(x);
    const char *text = short_listing(gw_compile(1, &x, 1, &y));
    ck_assert_ptr_null(strstr(text, "failed"));
    gw_set(mode, 0);
    ck_assert_ptr_null(gw_compile(1, &x, 1, &y));
    ASSERT_ERROR(g, "mode, was true");
}
END_TEST

/* Counts its steps in a number that is ready before the step can fail, which it does unless the
 * input is 0 or 1. */
static gw_program *counting_program(bool by_index, unsigned without) {
    const gw_node x = gw_const(g, 0), count = gw_var(g, "count", 0), next = gw_shift(count, 1);
    gw_node y = gw_custom(&turn_op, &next);
    if (by_index) {
        y = gw_gather(gw_stack(2, (gw_node[]){y, next}), x);
    } else {
        gw_branch(gw_less(x, gw_const(g, 2)));
        y = gw_where(x, next, gw_sin(next));
    }
    return gw_compile_with(1, &x, 1, &y,
                           &(gw_compile_options){1, &(gw_update){count, next}, 0, without});
}

START_TEST(a_step_that_fails_changes_no_state) {
    const bool by_index = _i % 2;
    gw_program *program = counting_program(by_index, engines[_i / 2]);
    double in[] = {0, 1, 1, 7, 0}, out[5] = {0}, count;
    const gw_status failure = by_index ? GW_ERROR_ARGUMENT : GW_ERROR_BRANCH;
    ck_assert_int_eq(gw_run_rows(program, 5, (const double *[]){in}, (double *[]){out}), failure);
    ASSERT_CONTAINS(gw_program_error(program), "row 3: ");
    ASSERT_CLOSE(out[2], 3, 0);
    ck_assert_int_eq(gw_run(program, &in[3], out), failure);
    gw_program_state(program, 1, &count);
    ASSERT_CLOSE(count, 3, 0);
    gw_program_free(program);
}
END_TEST

START_TEST(c_source_that_fails_gives_nan_and_keeps_its_state) {
    char folder[] = "/tmp/gradweave-XXXXXX", text[256];
    ck_assert_ptr_nonnull(mkdtemp(folder));
    gw_format(text, sizeof text, "%s/all.c", folder);
    FILE *source = fopen(text, "w");
    for (size_t i = 0; i < 3; i++) {
        use_type(GW_DOUBLE);
        gw_program *program = counting_program(i == 0, i == 1 ? GW_PASS_UNROLL : 0);
        gw_format(text, sizeof text, "f%zu", i);
        ck_assert_int_eq(gw_program_write_c(program, text, source), GW_OK);
        gw_program_free(program);
    }
    (void)fputs("int main(void) {\n"
                "    void (*const f[])(const double *, double *) = {f0, f1, f2};\n"
                "    for (int i = 0; i < 3; i++) {\n"
                "        double in[] = {1, 7, 1}, out[3];\n"
                "        for (int j = 0; j < 3; j++) f[i](in + j, out + j);\n"
                "        if (out[0] != 1 || !isnan(out[1]) || out[2] != 2) return 1;\n"
                "    }\n}\n",
                source);
    ck_assert_int_eq(fclose(source), 0);
    gw_format(
        text, sizeof text,
        "cd %s && cc -std=c99 -pedantic -Wall -Wextra -Werror all.c -lm && ./a.out && rm -r %s",
        folder, folder);
    ck_assert_int_eq(system(text), 0); /* NOLINT(cert-env33-c): the test runs a compiler */
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, new_graph, free_graph);
    tcase_add_loop_test(tests, engines_agree_on_layers_of_calls, 0, 2);
    tcase_add_test(tests, any_allocation_may_fail_while_calls_are_compiled);
    tcase_add_test(tests, listings_show_calls_and_constant_indices_need_none);
    tcase_add_test(tests, a_long_chain_of_custom_ops_takes_a_few_instructions_each);
    tcase_add_loop_test(tests, a_recorded_loop_fails_where_it_would_turn_otherwise, 0,
                        GW_LENGTH(engines));
    tcase_add_loop_test(tests, every_comparison_is_checked_as_the_graph_answers, 0,
                        GW_LENGTH(engines));
    tcase_add_loop_test(tests, a_branch_keeps_its_rounding, 0, GW_LENGTH(engines));
    tcase_add_test(tests, a_branch_on_frozen_leaves_is_checked_when_compiling);
    tcase_add_loop_test(tests, a_step_that_fails_changes_no_state, 0, 2 * GW_LENGTH(engines));
    tcase_add_test(tests, c_source_that_fails_gives_nan_and_keeps_its_state);
}
