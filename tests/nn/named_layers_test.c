/* Modes, random nodes, initialisers, attention and the named layers, in every engine. Values and
 * gradients are compared with PyTorch's in pytorch_layers_test.py. */
#include <stdio.h>

#include "base/memory.h"
#include "base/number.h"
#include "scratch.h"

enum { MOST = 4096, DRAWS = 1 << 16 };

static gw_graph *g;

static void new_graph(void) { g = gw_graph_new(); }
static void free_graph(void) { gw_graph_free(g); }

static void use_floats(bool floats, size_t threads) {
    free_graph();
    g = gw_graph_new_with(
        &(gw_graph_options){.type = floats ? GW_FLOAT : GW_DOUBLE, .threads = threads});
}

static gw_node normal(gw_shape shape) {
    return gw_initialize(gw_tensor(g, NULL, shape, NULL), (gw_init){.kind = GW_INIT_NORMAL});
}

static gw_node zeros(size_t n) { return gw_broadcast(gw_number(g, 0), (gw_shape){1, {n}}); }
static double distance(gw_node a, gw_node b) { return gw_value(gw_norm(gw_sub(a, b))); }

static gw_node snapshot(gw_node x) {
    static double values[DRAWS];
    gw_values(x, gw_size(x), values);
    return gw_const_tensor(g, NULL, gw_shape_of(x), values);
}

/* In standard errors, for numbers that are uniform from 0 to 1. */
static double correlation(gw_node a, gw_node b) {
    const double mean = gw_value(gw_mean(gw_mul(gw_shift(a, -0.5), gw_shift(b, -0.5))));
    return fabs(12 * mean * sqrt((double)gw_size(a)));
}

START_TEST(uniform_numbers_are_even_and_independent) {
    use_floats(_i, 0);
    const gw_node u = gw_random_uniform(zeros(DRAWS)), other = gw_random_uniform(u);
    ck_assert(gw_value(gw_min_axis(u, 0)) > 0 && gw_value(gw_max_axis(u, 0)) < 1);
    /* Pairs of neighbours, in 32 by 32 cells: chi-squared has 1023 ± 45. */
    const gw_node cells = gw_reshape(gw_floor(gw_scale(u, 32)), (gw_shape){2, {DRAWS / 2, 2}});
    const gw_node cell =
        gw_matmul(cells, gw_const_tensor(g, NULL, (gw_shape){1, {2}}, (double[]){32, 1}));
    const gw_node counts = gw_scatter(gw_shift(zeros(DRAWS / 2), 1), cell, 1024);
    ASSERT_RELATIVE(gw_value(gw_sum(gw_square(gw_shift(counts, -32)))) / 32, 1023, 4 * 45.0 / 1023);
    ASSERT_NO_ERROR(g);
    for (size_t lag = 1; lag < DRAWS / 2; lag *= 2)
        ck_assert_double_lt(correlation(gw_slice(u, 0, lag, DRAWS), gw_slice(u, 0, 0, DRAWS - lag)),
                            4);
    ck_assert_double_lt(correlation(u, other), 4);
    const gw_node first = snapshot(u);
    gw_advance(u);
    ck_assert_double_lt(correlation(u, first), 4);
    gw_seed(g, 1);
    ck_assert_double_lt(correlation(u, first), 4);
    gw_seed(g, 0);
    ck_assert(distance(u, first) == 0);
}
END_TEST

START_TEST(normal_and_bernoulli_numbers_have_their_moments) {
    use_floats(_i, 0);
    const gw_node z = gw_random_normal(zeros(DRAWS));
    const double error = 4 / sqrt(DRAWS);
    ASSERT_CLOSE(gw_value(gw_mean(z)), 0, error);
    ASSERT_CLOSE(gw_value(gw_variance(z)), 1, sqrt(2) * error);
    ASSERT_RELATIVE(gw_value(gw_mean(gw_power(z, 4))), 3, sqrt(96) / 3 * error);
    const gw_node p = gw_const_tensor(g, NULL, (gw_shape){1, {3}}, (double[]){0, 0.3, 1});
    const gw_node shares =
        gw_mean_axis(gw_random_bernoulli(gw_broadcast(p, (gw_shape){2, {DRAWS, 3}})), 0);
    ck_assert(gw_value_at(shares, 0) == 0 && gw_value_at(shares, 2) == 1);
    ASSERT_CLOSE(gw_value_at(shares, 1), 0.3, error / 2);
}
END_TEST

START_TEST(the_counter_carries_in_a_float_graph) {
    use_floats(true, 0);
    const double full = (1 << 22) - 1;
    const double steps[][6] = {
        {5, full, 7, 6, full, 7}, {full, 1, 7, 0, 2, 7}, {full, full, 7, 0, 0, 8}};
    const gw_node u = gw_random_uniform(gw_number(g, 0)), counter = gw_random_counter(g);
    for (size_t i = 0; i < GW_LENGTH(steps); i++) {
        gw_set_values(counter, 3, steps[i]);
        gw_advance(u);
        for (size_t k = 0; k < 3; k++) ck_assert(gw_value_at(counter, k) == steps[i][3 + k]);
    }
}
END_TEST

START_TEST(a_loop_that_rewinds_draws_anew) {
    double drawn[2];
    for (size_t i = 0; i < 2; i++) {
        const gw_position mark = gw_mark(g);
        drawn[i] = gw_value(gw_random_normal(gw_number(g, 0)));
        gw_rewind(mark);
    }
    ck_assert(isfinite(drawn[0]) && isfinite(drawn[1]) && drawn[0] != drawn[1]);
}
END_TEST

START_TEST(dropout_drops_in_training_only) {
    const gw_node x = gw_shift(normal((gw_shape){1, {DRAWS}}), 9), y = gw_dropout(x, 0.25);
    ck_assert(distance(x, y) == 0);
    gw_set(gw_training(g), 1);
    const gw_node kept = gw_not_equal(y, gw_number(g, 0)), factor = gw_scale(kept, 4.0 / 3);
    ASSERT_CLOSE(gw_value(gw_mean(kept)), 0.75, 2 / sqrt(DRAWS));
    ASSERT_CLOSE(distance(y, gw_mul(x, factor)), 0, 1e-10);
    ASSERT_CLOSE(distance(gw_derive(gw_sum(y), x), factor), 0, 1e-10);
}
END_TEST

/* Every layer, on x [rows][steps][8]. */
static gw_node network_loss(gw_node x, gw_node classes, bool drops) {
    const gw_node seen =
        gw_expand(gw_expand(gw_greater(gw_at_axis(x, 2, 0), gw_number(g, 0)), 1), 1);
    const gw_nn_attention_options masked = {.mask = seen}, causal = {.causal = true};
    x = gw_add(x, gw_nn_attention(gw_nn_layer_norm(x, "norm", NULL), "causal", 2, &causal));
    x = gw_nn_batch_norm(gw_nn_attention(x, "masked", 1, &masked), "batch", NULL);
    x = gw_nn_linear(gw_nn_flatten(gw_dropout(gw_relu(x), drops ? 0.3 : 0)), "head", 5, NULL);
    return gw_class_loss(x, classes);
}

typedef struct {
    gw_node in[2], out[3];
    double given[MOST];
    size_t in_size, out_size;
} network;

static network new_network(size_t rows, size_t steps) {
    network net = {.in = {gw_batch(g, NULL, (gw_shape){3, {rows, steps, 8}}),
                          gw_batch(g, NULL, (gw_shape){1, {rows}})}};
    const size_t size = gw_size(net.in[0]);
    for (size_t i = 0; i < size + rows; i++)
        net.given[i] = i < size ? (float)sin((double)(i * i)) : (double)((i - size) % 5);
    gw_set_values(net.in[0], size, net.given);
    gw_set_values(net.in[1], rows, net.given + size);
    net.out[0] = network_loss(net.in[0], net.in[1], true);
    const gw_node weights[] = {gw_find(g, "causal.in_proj_weight"), gw_find(g, "norm.weight")};
    gw_derive_all(net.out[0], 2, weights, net.out + 1);
    net.in_size = size + rows, net.out_size = 1 + gw_size(weights[0]) + gw_size(weights[1]);
    gw_set(gw_training(g), 1);
    ASSERT_NO_ERROR(g);
    return net;
}

static void take_eager_step(const network *net, double *out) {
    for (size_t i = 0; i < 3; out += gw_size(net->out[i++]))
        gw_values(net->out[i], gw_size(net->out[i]), out);
    ck_assert_int_eq(gw_advance(net->out[0]), GW_OK);
}

START_TEST(programs_take_the_steps_of_the_graph) {
    static const unsigned without[] = {0, GW_PASS_UNROLL, GW_PASS_NATIVE, ~0U};
    use_floats(_i % 2, 0);
    const network net = new_network(3, _i < 4 ? 5 : 37);
    gw_program *program =
        gw_compile_with(2, net.in, 3, net.out, &(gw_compile_options){.without = without[_i / 2]});
    double ran[MOST], eager[MOST], before = 0;
    for (size_t step = 0; step < 3; step++) {
        ck_assert_int_eq(gw_run(program, net.given, ran), GW_OK);
        take_eager_step(&net, eager);
        for (size_t i = 0; i < net.out_size; i++)
            ASSERT_CLOSE(ran[i], eager[i], _i % 2 ? 1e-4 : 1e-12);
        ck_assert(ran[0] != before);
        before = ran[0];
    }
    const gw_node variance = gw_find(g, "batch.running_var"), eager_variance = snapshot(variance);
    gw_initialize(variance, (gw_init){.kind = GW_INIT_ZEROS});
    gw_program_store(program, g);
    ASSERT_CLOSE(distance(variance, eager_variance), 0, 1e-5);
    ck_assert(gw_value(gw_find(g, "batch.num_batches_tracked")) == 3);
    gw_program_free(program);
}
END_TEST

START_TEST(c_source_takes_the_steps_of_the_graph) {
    use_floats(_i, 0);
    const network net = new_network(2, 5);
    const char *type = _i ? "float" : "double";
    const scratch_file file = scratch_with("", 0);
    FILE *source = fopen(file.path, "w");
    gw_program *program = gw_compile(2, net.in, 3, net.out);
    ck_assert_int_eq(gw_program_write_c(program, "step", source), GW_OK);
    gw_program_free(program);
    double numbers[MOST];
    memcpy(numbers, net.given, sizeof numbers);
    for (size_t step = 0; step < 2; step++)
        take_eager_step(&net, numbers + net.in_size + step * net.out_size);
    (void)fprintf(source, "int main(void) {\n    static const %s given[] = {", type);
    for (size_t i = 0; i < net.in_size + 2 * net.out_size; i++)
        (void)fprintf(source, "%s,\n", gw_digits_of(numbers[i], GW_DOUBLE).text);
    (void)fprintf(source,
                  "};\n    enum { IN = %zu, OUT = %zu };\n    %s out[2 * OUT];\n"
                  "    step(given, out), step(given, out + OUT);\n"
                  "    for (int i = 0; i < 2 * OUT; i++)\n"
                  "        if (!(fabs(out[i] - given[IN + i]) < %s)) return 1;\n}\n",
                  net.in_size, net.out_size, type, _i ? "1e-4" : "1e-12");
    ck_assert_int_eq(fclose(source), 0);
    char command[256];
    gw_format(
        command, sizeof command,
        "f=%s; cc -std=c99 -pedantic -Wall -Wextra -Werror -x c $f -lm -o $f.out && $f.out && "
        "rm $f $f.out",
        file.path);
    ck_assert_int_eq(system(command), 0); /* NOLINT(cert-env33-c): the test runs a compiler */
}
END_TEST

START_TEST(a_short_batch_gives_what_a_graph_of_its_length_gives) {
    network net = new_network(4, 6);
    gw_program *program = gw_compile(2, net.in, 1, net.out);
    use_floats(false, 0);
    net = new_network(3, 6);
    double loss = 0;
    const double *in[] = {net.given, net.given + gw_size(net.in[0])};
    ck_assert_int_eq(gw_run_rows(program, 3, in, (double *[]){&loss}), GW_OK);
    ASSERT_CLOSE(loss, gw_value(net.out[0]), 1e-12);
    gw_program_free(program);
}
END_TEST

START_TEST(threads_change_no_bits) {
    static double results[2][DRAWS];
    for (size_t threads = 1; threads <= 2; threads++) {
        use_floats(true, threads);
        gw_set(gw_training(g), 1);
        const gw_node x = normal((gw_shape){3, {4, 128, 16}}), q = gw_dropout(x, 0.5);
        const gw_node y = gw_attention(q, x, x, &(gw_attention_options){.causal = true});
        gw_values(gw_derive(gw_sum(gw_square(y)), x), gw_size(x), results[threads - 1]);
    }
    ASSERT_NO_ERROR(g);
    ck_assert_mem_eq(results[0], results[1], sizeof results[0]);
}
END_TEST

START_TEST(a_prediction_holds_nothing_of_training) {
    const network net = new_network(3, 6);
    gw_set(gw_training(g), 0);
    const gw_node losses[] = {net.out[0], network_loss(net.in[0], net.in[1], false)};
    gw_program_info info[2];
    for (size_t i = 0; i < 2; i++) {
        gw_program *program = gw_compile(2, net.in, 1, &losses[i]);
        info[i] = gw_program_inspect(program);
        gw_program_free(program);
    }
    ck_assert(info[0].state_size == 0 && info[0].instructions > 0);
    ck_assert_uint_eq(info[0].instructions, info[1].instructions);
    ck_assert_uint_eq(gw_declared_updates(1, losses, 0, NULL), 0);
    gw_set(gw_training(g), 1);
    ck_assert_uint_eq(gw_declared_updates(1, losses, 0, NULL), 4);
}
END_TEST

START_TEST(a_program_may_take_the_mode_as_an_input) {
    const gw_node x = gw_const_tensor(g, NULL, (gw_shape){2, {2, 1}}, (double[]){1, 5});
    const gw_node y = gw_nn_batch_norm(x, "norm", NULL), mode = gw_training(g);
    gw_program *program = gw_compile(1, &mode, 1, &y);
    double out[2];
    for (size_t step = 0; step < 3; step++) gw_run(program, (double[]){step == 1}, out);
    ASSERT_CLOSE(out[1], (5 - 0.3) / sqrt(0.9 + 0.8 + 1e-5), 1e-14);
    gw_program_free(program);
}
END_TEST

START_TEST(changes_follow_what_a_step_computes) {
    const gw_node a = gw_const(g, 1), b = gw_const(g, 10), x = gw_exp(a), unrelated = gw_sin(a);
    gw_declare_change(x, (gw_change){a, 2, b, true});
    gw_declare_change(b, (gw_change){b, 0, a, true});
    const gw_position mark = gw_mark(g);
    gw_declare_change(x, (gw_change){a, 0, gw_number(g, 99), true});
    gw_rewind(mark);
    gw_advance(unrelated);
    ck_assert(gw_value(a) == 1 && gw_value(b) == 10);
    gw_advance(x);
    ck_assert(gw_value(a) == 12 && gw_value(b) == 1);
}
END_TEST

START_TEST(a_query_that_sees_no_key_gives_and_gets_zeros) {
    const gw_node q = normal((gw_shape){2, {5, 3}}), k = normal((gw_shape){2, {5, 3}});
    const gw_node mask = gw_const_tensor(g, NULL, (gw_shape){1, {5}}, (double[]){0, 0, 1, 1, 1});
    const gw_node y = gw_attention(
        q, k, k, &(gw_attention_options){.causal = true, .mask = mask, .dropout = _i ? 0.5 : 0});
    const gw_node slope = gw_derive(gw_sum(gw_sin(y)), q);
    const gw_node curve = gw_derive(gw_sum(gw_square(slope)), q), all[] = {y, slope, curve};
    for (size_t i = 0; i < GW_LENGTH(all); i++) {
        ck_assert(gw_value(gw_norm(gw_slice(all[i], 0, 0, 2))) == 0);
        ck_assert(gw_value(gw_norm(all[i])) > 0);
    }
    ASSERT_CLOSE(distance(gw_at(y, 2), gw_at(k, 2)), 0, 1e-15);
}
END_TEST

START_TEST(attention_needs_no_memory_for_all_pairs) {
    ledger book = {0};
    free_graph();
    g = gw_graph_new_with(&(gw_graph_options){GW_FLOAT, ledger_allocator(&book), 1});
    const size_t steps = 1024;
    const gw_node x = normal((gw_shape){2, {steps, 4}});
    gw_backward(gw_sum(gw_square(gw_attention(x, x, x, &(gw_attention_options){.causal = true}))));
    ASSERT_NO_ERROR(g);
    ck_assert_uint_lt(book.peak_bytes, steps * steps);
    free_graph();
    g = NULL;
}
END_TEST

START_TEST(a_bad_class_is_an_error_in_every_engine) {
    static const double bad[] = {3, -1, 0.5, NAN};
    const char *message = "class_loss of logits (2,3) and classes (2): index";
    const gw_node z = normal((gw_shape){2, {2, 3}}),
                  classes = gw_batch(g, NULL, (gw_shape){1, {2}});
    const gw_node loss = gw_class_loss(z, classes), results[] = {loss, gw_derive(loss, z)};
    for (size_t i = 0; i < 4; i++) {
        gw_program *program = gw_compile_with(1, &classes, 1, &results[i % 2],
                                              &(gw_compile_options){.without = i < 2 ? 0 : ~0U});
        ck_assert_int_ne(gw_run(program, (double[]){0, bad[_i]}, (double[6]){0}), GW_OK);
        ASSERT_CONTAINS(gw_program_error(program), message);
        gw_program_free(program);
    }
    gw_set_at(classes, 1, bad[_i]);
    ck_assert_int_ne(gw_backward(loss), GW_OK);
    ASSERT_ERROR(g, message);
}
END_TEST

START_TEST(a_class_loss_ignores_impossible_other_classes) {
    const gw_node z = gw_vector(g, NULL, 3, (double[]){1000, -INFINITY, 1000});
    const gw_node loss = gw_class_loss(z, gw_number(g, 2));
    ASSERT_CLOSE(gw_value(loss), log(2), 1e-15);
    gw_backward(loss);
    ck_assert(gw_grad_at(z, 0) == 0.5 && gw_grad_at(z, 1) == 0 && gw_grad_at(z, 2) == -0.5);
}
END_TEST

START_TEST(initialisers_have_their_spread) {
    const double m = 300, n = 100;
    const double variances[] = {4 / (3 * m), 0, 4, 4.0 / 3, 4, 8 / (m + n), 8 / m, 4 / m};
    const gw_shape shapes[] = {{2, {100, 300}}, {2, {300, 100}}};
    for (gw_init_kind kind = GW_INIT_DEFAULT; kind <= GW_INIT_ORTHOGONAL; kind++) {
        const gw_node w =
            gw_initialize(gw_tensor(g, NULL, shapes[_i], NULL), (gw_init){kind, 2, _i});
        ASSERT_RELATIVE(gw_value(gw_mean(gw_square(w))), variances[kind], 0.04);
        const gw_node wide = _i ? gw_transpose(w) : w, gram = gw_matmul(wide, gw_transpose(wide));
        if (kind == GW_INIT_ORTHOGONAL)
            ASSERT_CLOSE(distance(gram, gw_scale(gw_identity(g, 100), 4)), 0, 1e-11);
    }
}
END_TEST

START_TEST(a_name_is_a_layer) {
    const gw_node x = normal((gw_shape){1, {4}}), y = gw_nn_linear(x, "fc", 3, NULL);
    const double first = gw_value_at(gw_find(g, "fc.weight"), 0);
    const gw_node again = gw_nn_linear(gw_expand(x, 0), "fc", 3, NULL);
    ck_assert_uint_eq(gw_variables(gw_add(y, again), 0, NULL), 3);
    gw_scope_begin(g, "block");
    ck_assert(distance(y, gw_nn_linear(x, "fc", 3, NULL)) > 0);
    gw_scope_end(g);
    ck_assert_uint_eq(gw_size(gw_find(g, "block.fc.bias")), 3);
    for (uint64_t seed = 0; seed < 2; seed++) {
        gw_graph_reset(g);
        gw_seed(g, seed);
        gw_nn_linear(zeros(4), "fc", 3, NULL);
        ck_assert((gw_value_at(gw_find(g, "fc.weight"), 0) == first) == (seed == 0));
    }
}
END_TEST

#define ASSERT_REFUSED(call, part)                                                                 \
    do {                                                                                           \
        const size_t count_ = gw_node_count(g);                                                    \
        ck_assert_uint_eq(gw_size(call), 0);                                                       \
        ASSERT_ERROR(g, part);                                                                     \
        ck_assert(gw_node_count(g) == count_ && gw_open_scope(g) == 0);                            \
    } while (0)

START_TEST(mistakes_are_named_and_change_nothing) {
    const gw_node x = normal((gw_shape){3, {2, 4, 6}}), k = normal((gw_shape){3, {2, 5, 6}});
    const gw_node row = normal((gw_shape){1, {7}}), narrow = normal((gw_shape){2, {4, 3}});
    gw_nn_linear(x, "fc", 3, NULL);
    ASSERT_REFUSED(gw_attention(x, k, x, NULL), "q (2,4,6), k (2,5,6) and v (2,4,6) do not fit");
    ASSERT_REFUSED(gw_attention(x, narrow, narrow, NULL), "the same last axis");
    ASSERT_REFUSED(gw_attention(row, row, row, NULL), "two axes");
    ASSERT_REFUSED(gw_attention(x, k, k, &(gw_attention_options){.mask = row}), "scores (2,4,5)");
    ASSERT_REFUSED(gw_attention(x, k, k, &(gw_attention_options){.dropout = 1}), "probability");
    ASSERT_REFUSED(gw_class_loss(x, row), "without the last axis");
    ASSERT_REFUSED(gw_nn_linear(row, "fc", 3, NULL), "'fc.weight' is already a var (6,3)");
    ASSERT_REFUSED(gw_nn_linear(x, NULL, 3, NULL), "needs a name");
    ASSERT_REFUSED(gw_nn_conv(x, "c", 6, 3, &(gw_nn_conv_options){.groups = 3}),
                   "gw_nn_conv 'c' on (2,4,6): the groups must divide");
    ASSERT_REFUSED(gw_nn_conv(x, "c", 6, 7, NULL), "(2,4,6)");
    ASSERT_REFUSED(gw_nn_conv(narrow, "c", 6, 1, NULL), "[batch][channels]");
    ASSERT_REFUSED(gw_nn_attention(x, "a", 4, NULL), "the heads must divide");
    ASSERT_REFUSED(gw_nn_attention(x, "a", 2, &(gw_nn_attention_options){.memory = narrow}),
                   "memory");
    ASSERT_REFUSED(gw_nn_batch_norm(row, "n", NULL), "[batch][channels]");
    ASSERT_REFUSED(gw_nn_batch_norm(x, "n", &(gw_nn_norm_options){.momentum = 2}), "momentum");
    ASSERT_REFUSED(gw_nn_layer_norm(x, "n", &(gw_nn_norm_options){.epsilon = -1}), "epsilon");
    ASSERT_REFUSED(gw_nn_embedding(row, "e", 0, 3), "empty");
    ASSERT_REFUSED(gw_initialize(x, (gw_init){.scale = NAN}), "finite");
    ASSERT_REFUSED(gw_declare_change(x, (gw_change){.leaf = row, .add = x}), "shape");
}
END_TEST

START_TEST(missing_nodes_and_graphs_are_errors) {
    const gw_node none = {0};
    const gw_node results[] = {gw_training(NULL),
                               gw_random_counter(NULL),
                               gw_random_normal(none),
                               gw_random_bernoulli(none),
                               gw_dropout(none, 0.5),
                               gw_attention(none, none, none, NULL),
                               gw_class_loss(none, none),
                               gw_initialize(none, (gw_init){0}),
                               gw_nn_flatten(none),
                               gw_parameter(NULL, "w", (gw_shape){0}, (gw_init){0}),
                               gw_nn_linear(none, "a", 1, NULL),
                               gw_nn_conv(none, "a", 1, 1, NULL),
                               gw_nn_embedding(none, "a", 1, 1),
                               gw_nn_layer_norm(none, "a", NULL),
                               gw_nn_batch_norm(none, "a", NULL),
                               gw_nn_attention(none, "a", 1, NULL)};
    for (size_t i = 0; i < GW_LENGTH(results); i++) ck_assert_uint_eq(gw_size(results[i]), 0);
    ck_assert(gw_seed(NULL, 1) && gw_advance(none) && !gw_declared_updates(1, &none, 0, NULL));
}
END_TEST

START_TEST(any_allocation_may_fail) {
    for (size_t fail_at = 1, requests = 1; fail_at <= requests; fail_at++) {
        ledger book = {.fail_at = fail_at};
        free_graph();
        g = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
        gw_set(gw_training(g), 1);
        const gw_node loss = network_loss(normal((gw_shape){3, {2, 4, 2}}), zeros(2), true);
        gw_backward(loss);
        gw_advance(loss);
        gw_program_free(gw_compile(0, NULL, 1, &loss));
        ck_assert_msg(!g || !gw_error(g) || gw_error_status(g) == GW_ERROR_MEMORY, "%s",
                      gw_error(g));
        free_graph();
        g = NULL;
        ck_assert_uint_eq(book.blocks, 0);
        requests = gw_larger(requests, book.requests + (book.requests >= fail_at));
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, new_graph, free_graph);
    tcase_add_loop_test(tests, uniform_numbers_are_even_and_independent, 0, 2);
    tcase_add_loop_test(tests, normal_and_bernoulli_numbers_have_their_moments, 0, 2);
    tcase_add_test(tests, the_counter_carries_in_a_float_graph);
    tcase_add_test(tests, a_loop_that_rewinds_draws_anew);
    tcase_add_test(tests, dropout_drops_in_training_only);
    tcase_add_loop_test(tests, programs_take_the_steps_of_the_graph, 0, 8);
    tcase_add_loop_test(tests, c_source_takes_the_steps_of_the_graph, 0, 2);
    tcase_add_test(tests, a_short_batch_gives_what_a_graph_of_its_length_gives);
    tcase_add_test(tests, threads_change_no_bits);
    tcase_add_test(tests, a_prediction_holds_nothing_of_training);
    tcase_add_test(tests, a_program_may_take_the_mode_as_an_input);
    tcase_add_test(tests, changes_follow_what_a_step_computes);
    tcase_add_loop_test(tests, a_query_that_sees_no_key_gives_and_gets_zeros, 0, 2);
    tcase_add_test(tests, attention_needs_no_memory_for_all_pairs);
    tcase_add_loop_test(tests, a_bad_class_is_an_error_in_every_engine, 0, 4);
    tcase_add_test(tests, a_class_loss_ignores_impossible_other_classes);
    tcase_add_loop_test(tests, initialisers_have_their_spread, 0, 2);
    tcase_add_test(tests, a_name_is_a_layer);
    tcase_add_test(tests, mistakes_are_named_and_change_nothing);
    tcase_add_test(tests, missing_nodes_and_graphs_are_errors);
    tcase_add_test(tests, any_allocation_may_fail);
}
