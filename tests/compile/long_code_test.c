/* Native code and memory that are too large for the short forms of jumps and addresses. */
#include "support.h"

#include <stdlib.h>

#include "base/random.h"

enum { INPUTS = 20001, TABLE = 3, BETWEEN_CALLS = 997, LIMIT = 100 };

static double halve(const double *x, void *data) { return (void)data, *x / 2; }
static const gw_custom_op halve_op = {"halve", 1, .scalar = halve};

/* The last input is an index. */
static void add_long_computation(gw_graph *g, gw_node *xs, gw_node *ys) {
    gw_random random = {1};
    for (size_t i = 0; i <= INPUTS; i++) xs[i] = gw_const(g, 0);
    const gw_node table = gw_stack(TABLE, xs);
    for (size_t i = 0; i < INPUTS; i++) {
        const gw_node far = xs[gw_random_below(&random, INPUTS)];
        gw_node y = gw_mul(gw_sub(xs[i], far), xs[i % 7 ? (i + 1) % INPUTS : 0]);
        y = gw_add(gw_where(gw_less(y, far), gw_max(y, far), gw_min(gw_abs(y), far)), xs[i]);
        if (i % BETWEEN_CALLS == 1) gw_branch(gw_less(xs[i], gw_const(g, LIMIT)));
        if (i % BETWEEN_CALLS == 2) y = gw_add(y, gw_custom(&halve_op, &xs[i]));
        if (i == INPUTS - 1) y = gw_add(y, gw_gather(table, xs[INPUTS]));
        ys[i] = y;
    }
}

START_TEST(long_native_code_runs_and_fails_as_the_interpreter_does) {
    static gw_node xs[INPUTS + 1], ys[INPUTS];
    static double in[INPUTS + 1], out[2][INPUTS];
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = (gw_type)_i});
    add_long_computation(g, xs, ys);
    gw_random random = {2};
    for (size_t i = 0; i < INPUTS; i++) in[i] = gw_random_between(&random, -1, 1);
    for (size_t native = 0; native < 2; native++) {
        gw_program *program =
            gw_compile_with(INPUTS + 1, xs, INPUTS, ys,
                            &(gw_compile_options){.without = native ? 0 : GW_PASS_NATIVE});
        ASSERT_NO_ERROR(g);
        ck_assert(gw_program_inspect(program).native ==
                  (native && strcmp(gw_isa(), "portable") != 0));
        in[INPUTS] = TABLE;
        ck_assert_int_ne(gw_run(program, in, out[native]), GW_OK);
        ASSERT_CONTAINS(gw_program_error(program), "index 3");
        in[INPUTS] = 1;
        for (size_t i = 1; i < INPUTS; i += BETWEEN_CALLS) {
            in[i] = LIMIT;
            ck_assert_int_ne(gw_run(program, in, out[native]), GW_OK);
            ASSERT_CONTAINS(gw_program_error(program), "was true");
            in[i] = 0.5;
        }
        ck_assert_int_eq(gw_run(program, in, out[native]), GW_OK);
        gw_program_free(program);
    }
    for (size_t i = 0; i < INPUTS; i++) ASSERT_RELATIVE(out[1][i], out[0][i], 0);
    gw_graph_free(g);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, long_native_code_runs_and_fails_as_the_interpreter_does, 0, 2);
}
