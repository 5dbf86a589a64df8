/* The choice between threads and one core, on a clock that the test keeps. */
#include "support.h"

#include <stdlib.h>

#include "compile/program.h"
#include "numbers.h"

typedef struct {
    size_t threads;
    double shared, alone; /* seconds a step */
} machine;

/* The time of that many steps, over that of the faster way throughout. */
static double slowdown(gw_pace *pace, machine m, size_t steps) {
    double total = 0;
    for (size_t i = 0; i < steps; i++) {
        const double seconds = pace->is_alone ? m.alone : m.shared;
        gw_pace_step(pace, seconds, 32, m.threads);
        total += seconds;
    }
    return total / ((double)steps * fmin(m.shared, m.alone));
}

START_TEST(no_run_loses_much_to_trying_one_core) {
    static const machine machines[] = {{2, 1e-4, 2e-4}, {16, 1e-3, 16e-3}, {64, 1, 64}};
    for (size_t steps = 1; steps < 50000; steps += 1 + steps / 50)
        ck_assert_double_le(slowdown(&(gw_pace){0}, machines[_i], steps), 1.12);
    ck_assert_double_le(slowdown(&(gw_pace){0}, machines[_i], 100000), 1.002);
}
END_TEST

START_TEST(the_choice_follows_the_load) {
    const machine idle = {4, 1e-4, 3e-4}, busy = {4, 6e-4, 3e-4};
    gw_pace pace = {0};
    for (size_t round = 0; round < 3; round++) {
        ck_assert_double_le(slowdown(&pace, busy, 100000), 1.03);
        ck_assert_double_le(slowdown(&pace, idle, 100000), 1.03);
    }
}
END_TEST

START_TEST(one_slow_step_does_not_end_the_threads) {
    const machine idle = {8, 1e-4, 8e-4};
    gw_pace pace = {0};
    slowdown(&pace, idle, 10000);
    gw_pace_step(&pace, 1, 32, idle.threads);
    ck_assert(pace.is_alone);
    ck_assert_double_le(slowdown(&pace, idle, 2000), 1.05);
}
END_TEST

START_TEST(both_ways_give_the_same_bits) {
    gw_graph *g = gw_graph_new();
    const gw_node x = waved(gw_tensor(g, NULL, (gw_shape){2, {150, 150}}, NULL), 0),
                  y = gw_sum(gw_tanh(gw_matmul(x, x))), out[] = {y, gw_derive(y, x)};
    gw_program *program = gw_compile_with(1, &x, 2, out, &(gw_compile_options){.threads = 2});
    const size_t threads = gw_program_inspect(program).threads, size = 1 + gw_size(x);
    double *in = values_of(1, &x), *results = malloc(2 * size * sizeof *results);
    for (size_t way = 0; way < 2; way++) {
        program->pace.is_alone = way;
        ck_assert_int_eq(gw_run(program, in, results + way * size), GW_OK);
    }
    ck_assert_mem_eq(results, results + size, size * sizeof *results);
    ck_assert_uint_eq(gw_program_inspect(program).threads, threads);
    gw_program_free(program), gw_graph_free(g), free(in), free(results);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, no_run_loses_much_to_trying_one_core, 0, 3);
    tcase_add_test(tests, the_choice_follows_the_load);
    tcase_add_test(tests, one_slow_step_does_not_end_the_threads);
    tcase_add_test(tests, both_ways_give_the_same_bits);
}
