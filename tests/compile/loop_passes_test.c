#include "support.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "compile/program.h"

enum { INPUTS = 16, OUTPUTS = 4, LONGEST_BODY = 120 };

static gw_node random_op(gw_random *random, const gw_node *nodes, size_t count) {
    static gw_node (*const binary[])(gw_node, gw_node) = {gw_add, gw_sub,  gw_mul,      gw_max,
                                                          gw_min, gw_less, gw_not_equal};
    static gw_node (*const unary[])(gw_node) = {gw_neg, gw_abs, gw_tanh, gw_relu, gw_copy};
    const gw_node a = nodes[count - 1], b = nodes[gw_random_below(random, count)],
                  c = nodes[gw_random_below(random, count)];
    switch (gw_random_below(random, 8)) {
    case 0: return unary[gw_random_below(random, GW_LENGTH(unary))](a);
    case 1: return gw_where(gw_less(b, a), a, c);
    case 2: return gw_div(a, gw_shift(gw_sqrt(gw_abs(b)), 1));
    case 3: return gw_add(gw_mul(a, b), c);
    default: return binary[gw_random_below(random, GW_LENGTH(binary))](a, b);
    }
}

/* Bodies with more arrays and more live values than there are registers, on scalars, rows, columns
 * and transposes, as an epilogue, with a reduction and with state that is updated in place. */
START_TEST(machine_code_gives_the_bits_of_the_kernels) {
    gw_random random = {(uint64_t)_i};
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = _i % 2 ? GW_FLOAT : GW_DOUBLE});
    const size_t rows = 16 + gw_random_below(&random, 30),
                 cols = 16 * (1 + gw_random_below(&random, 9)) + (_i % 5 == 4);
    const gw_shape shapes[] = {
        {2, {rows, cols}}, {0}, {1, {cols}}, {2, {rows, 1}}, {2, {cols, rows}}, {2, {rows, cols}}};
    gw_node inputs[INPUTS], nodes[INPUTS + 2 + LONGEST_BODY];
    size_t count = 0;
    for (; count < INPUTS; count++) {
        inputs[count] = gw_const_tensor(g, NULL, shapes[count % GW_LENGTH(shapes)], NULL);
        nodes[count] = count % GW_LENGTH(shapes) == 4 ? gw_transpose(inputs[count]) : inputs[count];
    }
    const gw_node state = nodes[count++] = gw_tensor(g, NULL, shapes[0], NULL);
    nodes[count++] =
        _i % 3 ? gw_add(inputs[0], state) : gw_matmul(gw_matmul(inputs[0], inputs[4]), inputs[5]);
    for (size_t left = 2 + gw_random_below(&random, LONGEST_BODY - 2); left > 0; left--, count++)
        nodes[count] = random_op(&random, nodes, count);
    const gw_node last = gw_add(nodes[count - 1], state);
    const gw_node outputs[OUTPUTS] = {last, gw_sum_axis(last, _i % 2),
                                      nodes[(count + INPUTS) / 2 + 1], nodes[count - 2]};
    const gw_update update = {state, gw_scale(last, 0.5)};
    double *in = NULL, *out[2];
    size_t size = 0;
    for (size_t native = 0; native < 2; native++) {
        gw_program *program = gw_compile_with(
            INPUTS, inputs, OUTPUTS, outputs,
            &(gw_compile_options){1, &update,
                                  .without = GW_PASS_UNROLL | (native ? 0 : GW_PASS_NATIVE)});
        ASSERT_NO_ERROR(g);
        ck_assert((program->plan->tensors.pass_code.pages != NULL) ==
                  (native && gw_has_emitter(program->plan->kernels->isa)));
        const gw_program_info info = gw_program_inspect(program);
        if (!native) in = malloc(info.in_size * sizeof *in);
        for (size_t i = 0; !native && i < info.in_size; i++)
            in[i] = gw_random_between(&random, -1, 1);
        out[native] = malloc((size = info.out_size) * sizeof(double));
        for (size_t step = 0; step < 2; step++)
            ck_assert_int_eq(gw_run(program, in, out[native]), GW_OK);
        gw_program_free(program);
    }
    for (size_t i = 0; i < size; i++)
        if (!is_close(out[1][i], out[0][i], 0, 0))
            ck_abort_msg("element %zu is %.17g, not %.17g", i, out[1][i], out[0][i]);
    free(in);
    free(out[0]);
    free(out[1]);
    gw_graph_free(g);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, machine_code_gives_the_bits_of_the_kernels, 0, 60);
}
