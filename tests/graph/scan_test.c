/* Each loop is built twice, by gw_scan and unrolled, and the two must agree in every engine. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/number.h"
#include "support.h"

enum { MOST_PORTS = 4, MOST_TURNS = 90, MOST_VALUES = 2048, ORDERS = 3 };

typedef struct trial trial;

/* What one turn gives. */
typedef struct {
    gw_node next[MOST_PORTS], collect[MOST_PORTS], until;
} turn;

typedef turn turn_builder(const trial *t, const gw_node *state, const gw_node *entry);

typedef struct {
    size_t turns, n_carries, n_sequences, n_collected;
    gw_node first[MOST_PORTS], all[MOST_PORTS], length;
    bool reverse;
    turn_builder *body;
} loop;

struct trial {
    gw_graph *graph;
    bool unrolled;
    size_t memory, n_variables;
    gw_node variables[2 * MOST_PORTS];
};

static gw_node filled(gw_node leaf, double phase) {
    double values[MOST_VALUES];
    for (size_t i = 0; i < gw_size(leaf); i++) values[i] = 0.6 * sin(1.7 * (double)i + phase);
    gw_set_values(leaf, gw_size(leaf), values);
    return leaf;
}

static gw_node variable(trial *t, gw_shape shape) {
    const size_t k = t->n_variables++;
    return t->variables[k] = filled(gw_tensor(t->graph, NULL, shape, NULL), (double)k + 1);
}

/* The results are the last carries, then what is collected. */
static void unroll(const trial *t, const loop *l, gw_node *results) {
    gw_node each[MOST_PORTS][MOST_TURNS], entries[MOST_PORTS];
    const size_t count = l->length.graph ? (size_t)gw_value(l->length) : l->turns;
    memcpy(results, l->first, l->n_carries * sizeof *results);
    size_t taken = 0;
    for (bool ends = false; taken < count && !ends; taken++) {
        const size_t at = l->reverse ? count - 1 - taken : taken;
        for (size_t k = 0; k < l->n_sequences; k++) entries[k] = gw_at(l->all[k], at);
        const turn made = l->body(t, results, entries);
        memcpy(results, made.next, l->n_carries * sizeof *results);
        for (size_t k = 0; k < l->n_collected; k++) each[k][at] = made.collect[k];
        ends = made.until.graph && gw_value(made.until) != 0;
    }
    for (size_t k = 0; k < l->n_collected; k++)
        results[l->n_carries + k] = gw_pad(gw_stack(taken, each[k]), 0, 0, l->turns);
}

static void run_loop(const trial *t, const loop *l, gw_node *results) {
    if (t->unrolled) {
        unroll(t, l, results);
        return;
    }
    gw_node states[MOST_PORTS], entries[MOST_PORTS];
    gw_carry carries[MOST_PORTS];
    gw_sequence sequences[MOST_PORTS];
    for (size_t k = 0; k < l->n_carries; k++) states[k] = gw_state_like(l->first[k]);
    for (size_t k = 0; k < l->n_sequences; k++)
        sequences[k] = (gw_sequence){l->all[k], entries[k] = gw_entry_like(l->all[k])};
    const turn made = l->body(t, states, entries);
    for (size_t k = 0; k < l->n_carries; k++)
        carries[k] = (gw_carry){l->first[k], states[k], made.next[k]};
    gw_scan(l->turns, l->n_carries, carries, results,
            &(gw_scan_options){l->n_sequences, sequences, l->n_collected, made.collect,
                               results + l->n_carries, l->length, made.until, NULL, l->reverse,
                               t->memory});
}

/* A sum in which each element counts differently. */
static gw_node weighed(gw_node x) {
    return gw_sum(gw_mul(x, filled(gw_const_tensor(x.graph, NULL, gw_shape_of(x), NULL), 0.5)));
}

static gw_node loss_of(const trial *t, const loop *l) {
    gw_node results[2 * MOST_PORTS], loss = gw_number(t->graph, 0);
    run_loop(t, l, results);
    for (size_t k = 0; k < l->n_carries + l->n_collected; k++)
        loss = gw_add(loss, weighed(gw_sin(results[k])));
    return loss;
}

static turn pendulum_turn(const trial *t, const gw_node *s, const gw_node *e) {
    (void)e;
    const gw_node speed =
        gw_sub(s[1], gw_scale(gw_mul(gw_exp(t->variables[0]), gw_sin(s[0])), 0.1));
    return (turn){.next = {gw_add(s[0], gw_scale(speed, 0.1)), speed}, {gw_mul(s[0], speed)}};
}

static gw_node pendulum(trial *t) {
    variable(t, (gw_shape){0});
    const gw_node angle = variable(t, (gw_shape){0});
    return loss_of(t, &(loop){t->memory ? 83 : 11,
                              2,
                              0,
                              1,
                              {angle, gw_number(t->graph, 0.3)},
                              .body = pendulum_turn});
}

static turn network_turn(const trial *t, const gw_node *s, const gw_node *e) {
    const gw_node *w = t->variables, input = gw_matmul(e[0], w[0]),
                  net = gw_add(gw_add(gw_matmul(s[0], gw_transpose(w[1])), input), w[2]);
    return (turn){.next = {gw_tanh(gw_add(net, gw_matmul(gw_square(s[0]), w[1])))},
                  {gw_softmax(net), e[0]}};
}

static loop network_loop(trial *t) {
    variable(t, (gw_shape){2, {2, 6}}), variable(t, (gw_shape){2, {6, 6}});
    variable(t, (gw_shape){1, {6}});
    const gw_node x = variable(t, (gw_shape){3, {10, 3, 2}});
    return (loop){10, 1, 1, 2, {variable(t, (gw_shape){2, {3, 6}})}, {x}, .body = network_turn};
}

static gw_node network(trial *t) {
    const loop l = network_loop(t);
    return loss_of(t, &l);
}

static gw_node shortened_reverse(trial *t) {
    loop l = network_loop(t);
    l.reverse = true, l.length = gw_const(t->graph, 7);
    return loss_of(t, &l);
}

static turn table_turn(const trial *t, const gw_node *s, const gw_node *e) {
    const gw_node *w = t->variables, input = gw_matmul(w[1], gw_gather(w[0], e[0]));
    return (turn){.next = {gw_sigmoid(gw_add(gw_matmul(w[1], s[0]), input)), s[2], s[1]},
                  {s[1], w[0]}};
}

/* Vectors, a table, carries that change places, and a collected node that never changes. */
static gw_node table(trial *t) {
    variable(t, (gw_shape){2, {4, 3}}), variable(t, (gw_shape){2, {3, 3}});
    const gw_node tokens = gw_const_tensor(t->graph, NULL, (gw_shape){1, {9}},
                                           (double[]){3, 0, 1, 1, 2, 3, 0, 0, 2}),
                  h = variable(t, (gw_shape){1, {3}});
    return loss_of(t,
                   &(loop){9, 3, 1, 2, {h, gw_sum(h), gw_at(h, 0)}, {tokens}, .body = table_turn});
}

static turn growing_turn(const trial *t, const gw_node *s, const gw_node *e) {
    const gw_node next = gw_add(gw_mul(s[0], gw_shift(gw_square(t->variables[0]), 0.8)),
                                gw_scale(gw_sum(gw_square(e[0])), 0.1));
    return (turn){.next = {next}, {gw_mul(next, e[0])}, gw_less(gw_number(t->graph, 1.2), next)};
}

static gw_node early_end(trial *t) {
    variable(t, (gw_shape){0});
    const gw_node x = variable(t, (gw_shape){2, {30, 2}});
    return loss_of(t,
                   &(loop){30, 1, 1, 1, {gw_square(t->variables[0])}, {x}, .body = growing_turn});
}

static turn inner_turn(const trial *t, const gw_node *s, const gw_node *e) {
    return (turn){.next = {gw_sin(gw_add(gw_mul(s[0], t->variables[0]), e[0]))}, {gw_square(s[0])}};
}

static turn outer_turn(const trial *t, const gw_node *s, const gw_node *e) {
    gw_node inner[2];
    run_loop(t, &(loop){9, 1, 1, 1, {gw_cos(s[0])}, {gw_mul(e[0], s[0])}, .body = inner_turn},
             inner);
    return (turn){.next = {gw_mul(inner[0], gw_mean(inner[1]))}, {inner[1]}};
}

static gw_node nested(trial *t) {
    const gw_node first = variable(t, (gw_shape){0}), x = variable(t, (gw_shape){2, {3, 9}});
    return loss_of(t, &(loop){3, 1, 1, 1, {first}, {x}, .body = outer_turn});
}

static turn map_turn(const trial *t, const gw_node *s, const gw_node *e) {
    (void)s;
    return (turn){.collect = {gw_logsumexp(gw_mul(e[0], t->variables[0]))}};
}

static gw_node without_carry(trial *t) {
    variable(t, (gw_shape){1, {3}});
    return loss_of(
        t, &(loop){12, 0, 1, 1, .all = {variable(t, (gw_shape){2, {12, 3}})}, .body = map_turn});
}

static turn choosing_turn(const trial *t, const gw_node *s, const gw_node *e) {
    const gw_node root = gw_sqrt(gw_neg(t->variables[0])), zero = gw_number(t->graph, 0),
                  term = gw_where(gw_less(zero, e[0]), e[1], e[0]);
    return (turn){
        .next = {gw_where(gw_less(gw_square(s[0]), zero), root, gw_sin(gw_add(s[0], term)))}};
}

/* The side that is not chosen holds NaN, and is computed before the loop. */
static gw_node unchosen_nan(trial *t) {
    const gw_node first = variable(t, (gw_shape){0}), x = variable(t, (gw_shape){1, {10}});
    return loss_of(t, &(loop){10, 1, 2, 0, {first}, {x, gw_log(x)}, .body = choosing_turn});
}

static turn falling_turn(const trial *t, const gw_node *s, const gw_node *e) {
    (void)e;
    const gw_node next = gw_sub(gw_sqrt(s[0]), t->variables[0]);
    return (turn){.next = {next}, {next}};
}

/* The later turns are NaN, and a `where` leaves them out. */
static gw_node unchosen_turns(trial *t) {
    const gw_node first = gw_shift(variable(t, (gw_shape){0}), 3);
    gw_node results[2];
    run_loop(t, &(loop){12, 1, 0, 1, {first}, .body = falling_turn}, results);
    const gw_node zero = gw_number(t->graph, 0);
    return gw_sum(gw_where(gw_less(zero, results[1]), gw_sin(results[1]), zero));
}

/* The same for turns that an index leaves out. */
static gw_node unread_turns(trial *t) {
    const gw_node first = gw_shift(variable(t, (gw_shape){0}), 3);
    gw_node results[2];
    run_loop(t, &(loop){12, 1, 0, 1, {first}, .body = falling_turn}, results);
    return gw_at(results[1], 1);
}

static turn last_root_turn(const trial *t, const gw_node *s, const gw_node *e) {
    (void)t;
    return (turn){.next = {gw_sqrt(gw_add(s[0], e[0]))}, {gw_sin(s[0])}};
}

/* Only the last value of the carry is NaN, and nothing reads it. */
static gw_node unread_last(trial *t) {
    const gw_node x = gw_const_tensor(t->graph, NULL, (gw_shape){1, {9}}, (double[9]){[8] = -9});
    gw_node results[2];
    run_loop(t, &(loop){9, 1, 1, 1, {variable(t, (gw_shape){0})}, {x}, .body = last_root_turn},
             results);
    return gw_sum(results[1]);
}

static turn routine_turn(const trial *t, const gw_node *s, const gw_node *e) {
    (void)e;
    const gw_node matrix = gw_add(gw_scale(gw_identity(t->graph, 3), 3), gw_outer(s[0], s[0])),
                  solved =
                      gw_reshape(gw_solve(matrix, gw_cumsum(s[0], 0)), (gw_shape){3, {1, 1, 3}}),
                  smooth = gw_conv(solved, t->variables[0], &(gw_conv_options){.padding = {1}});
    return (turn){.next = {gw_cos(gw_reshape(smooth, (gw_shape){1, {3}}))}};
}

static turn fixed_matrix_turn(const trial *t, const gw_node *s, const gw_node *e) {
    const gw_node matrix = gw_add(gw_scale(gw_identity(t->graph, 3), 3), t->variables[0]),
                  varying = gw_add(matrix, gw_outer(s[0], e[0]));
    return (turn){.next = {gw_sin(gw_solve(matrix, gw_add(s[0], e[0])))}, {gw_logdet(varying)}};
}

static gw_node fixed_matrix(trial *t) {
    variable(t, (gw_shape){2, {3, 3}});
    const gw_node x = variable(t, (gw_shape){2, {9, 3}});
    return loss_of(t, &(loop){9, 1, 1, 1, {gw_at(x, 0)}, {x}, .body = fixed_matrix_turn});
}

static gw_node routines(trial *t) {
    variable(t, (gw_shape){3, {1, 1, 3}});
    return loss_of(t, &(loop){3, 1, 0, 0, {variable(t, (gw_shape){1, {3}})}, .body = routine_turn});
}

static gw_node (*const problems[])(trial *) = {
    pendulum,    network,       shortened_reverse, table,          early_end,
    nested,      without_carry, unchosen_nan,      unchosen_turns, unread_turns,
    unread_last, routines,      fixed_matrix};
enum { N_PROBLEMS = GW_LENGTH(problems), N_TRIALS = 2 * N_PROBLEMS };

/* The odd ones have no memory to spare, so they keep checkpoints. */
static trial new_trial(int i, bool unrolled, gw_graph_options options) {
    return (trial){gw_graph_new_with(&options), unrolled, .memory = (size_t)i % 2};
}

static gw_node weighed_gradient(const trial *t, gw_node y) {
    gw_node gradients[2 * MOST_PORTS], sum = gw_number(t->graph, 0);
    gw_derive_all(y, t->n_variables, t->variables, gradients);
    for (size_t k = 0; k < t->n_variables; k++) sum = gw_add(sum, weighed(gradients[k]));
    return sum;
}

/* The value, its derivatives along one direction, and the first of those in forward mode. */
static gw_node derivatives(trial *t, int i, size_t orders) {
    gw_node all[ORDERS + 2] = {problems[i / 2](t)}, along[2 * MOST_PORTS];
    for (size_t order = 1; order <= orders; order++)
        all[order] = weighed_gradient(t, all[order - 1]);
    for (size_t k = 0; k < t->n_variables; k++)
        along[k] = filled(gw_state_like(t->variables[k]), 0.5);
    all[orders + 1] = gw_jvp(all[0], t->n_variables, t->variables, along);
    return gw_stack(orders + 2, all);
}

static void assert_values(const double *values, gw_node expected, double tolerance) {
    for (size_t i = 0; i < gw_size(expected); i++) {
        ck_assert(isfinite(values[i]));
        ASSERT_CLOSE(values[i], gw_value_at(expected, i), tolerance);
    }
}

static gw_program *compile_trial(const trial *t, gw_node out, unsigned without, double *in) {
    for (size_t k = 0; k < t->n_variables; in += gw_size(t->variables[k++]))
        gw_values(t->variables[k], gw_size(t->variables[k]), in);
    return gw_compile_with(t->n_variables, t->variables, 1, &out,
                           &(gw_compile_options){.without = without});
}

START_TEST(derivatives_match_the_unrolled_graph) {
    ledger book = {0};
    trial t = new_trial(_i, false, (gw_graph_options){.allocator = ledger_allocator(&book)}),
          plain = new_trial(_i, true, (gw_graph_options){0});
    const gw_node all = derivatives(&t, _i, ORDERS), expected = derivatives(&plain, _i, ORDERS);
    double in[MOST_VALUES], out[ORDERS + 2];
    gw_values(all, ORDERS + 2, out);
    ASSERT_NO_ERROR(t.graph);
    assert_values(out, expected, 1e-10);
    ASSERT_CLOSE(out[ORDERS + 1], out[1], 1e-10);

    gw_program *program = compile_trial(&t, all, 0, in);
    ASSERT_NO_ERROR(t.graph);
    gw_program *clone = gw_program_clone(program);
    gw_program_free(program), gw_graph_free(t.graph);
    const size_t requests = book.requests;
    for (int run = 0; run < 2; run++) {
        ck_assert_int_eq(gw_run(clone, in, out), GW_OK);
        assert_values(out, expected, 1e-10);
    }
    ck_assert_uint_eq(book.requests, requests);
    gw_program_free(clone), gw_graph_free(plain.graph);
    ck_assert_uint_eq(book.blocks, 0);
}
END_TEST

START_TEST(floats_agree_with_and_without_the_passes) {
    trial t = new_trial(_i, false, (gw_graph_options){.type = GW_FLOAT}),
          plain = new_trial(_i, true, (gw_graph_options){0});
    const gw_node all = derivatives(&t, _i, 1), expected = derivatives(&plain, _i, 1);
    const unsigned choices[] = {0, GW_PASS_UNROLL, GW_PASS_NATIVE, ~0U};
    double in[MOST_VALUES], out[3];
    for (size_t i = 0; i < GW_LENGTH(choices); i++) {
        gw_program *program = compile_trial(&t, all, choices[i], in);
        ck_assert_int_eq(gw_run(program, in, out), GW_OK);
        assert_values(out, expected, 2e-3);
        gw_program_free(program);
    }
    gw_graph_free(t.graph), gw_graph_free(plain.graph);
}
END_TEST

START_TEST(backward_follows_the_leaves_and_matches_differences) {
    trial t = new_trial(_i, false, (gw_graph_options){0}),
          plain = new_trial(_i, true, (gw_graph_options){0});
    const gw_node loss = problems[_i / 2](&t), expected = problems[_i / 2](&plain);
    const size_t count = gw_node_count(t.graph);
    for (int round = 0; round < 2; round++) {
        gw_backward(loss), gw_backward(expected);
        ASSERT_NO_ERROR(t.graph);
        ASSERT_CLOSE(gw_value(loss), gw_value(expected), 1e-12);
        for (size_t k = 0; k < t.n_variables; k++)
            for (size_t i = 0; i < gw_size(t.variables[k]); i++)
                ASSERT_CLOSE(gw_grad_at(t.variables[k], i), gw_grad_at(plain.variables[k], i),
                             1e-11);
        gw_set_at(t.variables[0], 0, 0.505), gw_set_at(plain.variables[0], 0, 0.505);
    }
    ck_assert_uint_eq(gw_node_count(t.graph), count);
    const gw_gradient_report report =
        gw_check_gradient(_i % 2 ? loss : weighed_gradient(&t, loss),
                          &(gw_gradient_check_options){.max_elements = 2});
    ck_assert_msg(report.verdict == GW_HOLDS, "%s", report.message);
    gw_graph_free(t.graph), gw_graph_free(plain.graph);
}
END_TEST

enum { C_STRIDE = 3 }; /* every third trial, to be quick */

static void write_trial_as_c(int i, FILE *source) {
    trial t = new_trial(i, false, (gw_graph_options){0});
    double in[MOST_VALUES];
    gw_program *program = compile_trial(&t, derivatives(&t, i, 1), 0, in);
    char name[32];
    gw_format(name, sizeof name, "f%d", i);
    ck_assert_msg(gw_program_write_c(program, name, source) == GW_OK, "%s",
                  gw_program_error(program));
    (void)fprintf(source, "static const double in%d[] = {", i);
    for (size_t k = 0; k < gw_program_inspect(program).in_size; k++)
        (void)fprintf(source, "%s, ", gw_digits_of(in[k], GW_DOUBLE).text);
    (void)fputs("};\n", source);
    gw_program_free(program), gw_graph_free(t.graph);
}

START_TEST(c_source_matches_the_unrolled_graph) {
    char folder[] = "/tmp/gradweave-XXXXXX", path[64], command[256];
    ck_assert_ptr_nonnull(mkdtemp(folder));
    gw_format(path, sizeof path, "%s/loops.c", folder);
    FILE *source = fopen(path, "w");
    for (int i = 0; i < N_TRIALS; i += C_STRIDE) write_trial_as_c(i, source);
    (void)fputs("#include <stdio.h>\nint main(void) {\n    double y[3];\n", source);
    for (int i = 0; i < N_TRIALS; i += C_STRIDE)
        (void)fprintf(source, "    f%d(in%d, y), fwrite(y, sizeof y, 1, stdout);\n", i, i);
    (void)fputs("}\n", source);
    ck_assert_int_eq(fclose(source), 0);
    gw_format(command, sizeof command,
              "cd %s && cc -std=c99 -pedantic -Wall -Wextra -Wshadow -Werror loops.c -lm && "
              "./a.out && rm -r %s",
              folder, folder);
    FILE *results = popen(command, "r"); /* NOLINT(cert-env33-c): the test runs a compiler */
    for (int i = 0; i < N_TRIALS; i += C_STRIDE) {
        trial plain = new_trial(i, true, (gw_graph_options){0});
        double out[3];
        ck_assert_uint_eq(fread(out, sizeof out, 1, results), 1);
        assert_values(out, derivatives(&plain, i, 1), 1e-10);
        gw_graph_free(plain.graph);
    }
    ck_assert_int_eq(pclose(results), 0);
}
END_TEST

START_TEST(each_loop_is_drawn_as_one_cluster) {
    static char dot[1 << 17];
    trial t = {.graph = gw_graph_new()};
    const gw_node loss = nested(&t);
    gw_backward(loss);
    ck_assert_uint_lt(gw_draw_to_string(loss, dot, sizeof dot, NULL), sizeof dot);
    ASSERT_NO_ERROR(t.graph);
    const char *outer = strstr(dot, "loop of 3 turns");
    ASSERT_CONTAINS(outer, "loop of 9 turns");
    ASSERT_CONTAINS(outer, "= cos(");
    ASSERT_CONTAINS(outer, "next turn");
    ck_assert(!strstr(outer + 1, "loop of 3 turns") && !strstr(dot, "NaN") && !strstr(dot, "nan"));
    gw_graph_free(t.graph);
}
END_TEST

/* The memory of a program for the gradient through that many turns. */
static size_t bytes_for_gradient(size_t turns, size_t memory, size_t *nodes, double *slope) {
    ledger book = {0};
    gw_graph *graph = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
    const gw_node rate = gw_var(graph, "rate", 0), x = gw_const(graph, 0);
    gw_node last;
    gw_scan(turns, 1, &(gw_carry){gw_number(graph, 0.5), x, gw_add(x, gw_mul(rate, gw_square(x)))},
            &last, &(gw_scan_options){.memory = memory});
    const gw_node gradient = gw_derive(last, rate);
    gw_program *program = gw_compile(1, &rate, 1, &gradient);
    ck_assert_int_eq(gw_run(program, &(double){1e-6}, slope), GW_OK);
    *nodes = gw_node_count(graph);
    gw_program_free(program), gw_graph_free(graph);
    return book.peak_bytes;
}

START_TEST(size_does_not_grow_with_the_turns) {
    size_t few, many;
    double kept, recomputed;
    bytes_for_gradient(10, 0, &few, &kept);
    ck_assert_uint_gt(bytes_for_gradient(200001, 0, &many, &kept), 200001 * sizeof(double));
    ck_assert_uint_eq(few, many);
    ck_assert_uint_lt(bytes_for_gradient(200001, 65536, &many, &recomputed), 400000);
    ASSERT_RELATIVE(recomputed, kept, 1e-12);
    ASSERT_RELATIVE(kept, 200001 / pow(2 - 0.200001, 2), 1e-5);
}
END_TEST

/* For a batch of that many rows: the loss, the gradient of the weights, and each row's last state.
 */
static gw_program *compile_for_rows(size_t rows, size_t width, size_t memory) {
    trial t = {gw_graph_new(), .memory = memory};
    variable(&t, (gw_shape){2, {2, width}}), variable(&t, (gw_shape){2, {width, width}});
    variable(&t, (gw_shape){1, {width}});
    const gw_node x = gw_batch(t.graph, "x", (gw_shape){3, {rows, 10, 2}}),
                  steps = gw_permute(x, (size_t[]){1, 0, 2}),
                  first = gw_matmul(gw_at(steps, 3), t.variables[0]);
    gw_node results[3];
    run_loop(&t, &(loop){10, 1, 1, 2, {first}, {steps}, .body = network_turn}, results);
    const gw_node loss = gw_mean(gw_square(results[1])),
                  out[] = {gw_stack(2, (gw_node[]){loss, weighed_gradient(&t, loss)}), results[0]};
    gw_program *program = gw_compile(1, &x, 2, out);
    ASSERT_NO_ERROR(t.graph);
    gw_graph_free(t.graph);
    return program;
}

START_TEST(a_short_batch_runs) {
    const size_t width = _i < 2 ? 2 : 33;
    double x[8 * 20], totals[2][4], states[2][8 * 33];
    for (size_t i = 0; i < GW_LENGTH(x); i++) x[i] = cos((double)i);
    gw_program *five = compile_for_rows(5, width, (size_t)_i % 2),
               *three = compile_for_rows(3, width, 0);
    ck_assert_msg(gw_run_rows(five, 8, (const double *[]){x}, (double *[]){totals[0], states[0]}) ==
                      GW_OK,
                  "%s", gw_program_error(five));
    gw_run_rows(three, 3, (const double *[]){x + 100}, (double *[]){totals[1], states[1]});
    for (size_t i = 0; i < 2; i++) ASSERT_CLOSE(totals[0][2 + i], totals[1][i], 1e-9);
    for (size_t i = 0; i < 3 * width; i++)
        ASSERT_CLOSE(states[0][5 * width + i], states[1][i], 1e-9);
    gw_program_free(five), gw_program_free(three);
}
END_TEST

START_TEST(a_condition_is_tested_at_each_run) {
    gw_graph *graph = gw_graph_new();
    const gw_node a = gw_var(graph, "a", 2), x = gw_var(graph, "x", 0),
                  next = gw_scale(gw_add(x, gw_div(a, x)), 0.5);
    gw_node out[4];
    gw_scan(50, 1, &(gw_carry){a, x, next}, out,
            &(gw_scan_options){0, NULL, 1, &next, &out[3], .taken = &out[1],
                               .until = gw_less(gw_abs(gw_sub(next, x)), gw_number(graph, 1e-9))});
    out[2] = gw_derive(out[0], a);
    ck_assert_double_eq(gw_value(out[1]), 5);
    gw_program *program = gw_compile(1, &a, 4, out);
    double values[53] = {0};
    for (int power = 6; power >= 0; power -= 3) {
        const double square = pow(10, power);
        gw_run(program, &square, values), gw_set(a, square);
        ASSERT_RELATIVE(values[0], sqrt(square), 1e-12);
        ASSERT_RELATIVE(values[2], 0.5 / sqrt(square), 1e-9);
        ck_assert_double_eq(values[1], gw_value(out[1]));
        assert_values(values + 3, out[3], 1e-12);
    }
    ck_assert(values[1] == 1 && values[3] == 1 && values[4] == 0);
    gw_program_free(program), gw_graph_free(graph);
}
END_TEST

/* x is multiplied by a draw in each inner turn, so the gradient shows which draws it saw. */
START_TEST(random_nodes_draw_in_each_turn) {
    gw_graph *graph = gw_graph_new();
    const gw_node start = gw_var(graph, "start", 2), x = gw_state_like(start), y = gw_state_like(x),
                  first = gw_mul(start, gw_random_uniform(start)), draw = gw_random_uniform(y);
    gw_node inner, of_inner, out[3];
    gw_scan(10, 1, &(gw_carry){x, y, gw_mul(y, gw_shift(draw, 0.5))}, &inner,
            &(gw_scan_options){0, NULL, 1, &draw, &of_inner, .memory = (size_t)_i});
    gw_scan(2, 1, &(gw_carry){first, x, inner}, &out[0],
            &(gw_scan_options){.n_collected = 1, &of_inner, &out[2]});
    out[1] = gw_derive(out[0], start);
    gw_program *program = gw_compile(0, NULL, 3, out);
    double values[22], again[22];
    ck_assert_int_eq(gw_run(program, NULL, values), GW_OK);
    gw_run(program, NULL, again);
    ASSERT_RELATIVE(values[1], values[0] / 2, 1e-12);
    assert_values(values + 2, out[2], 0);
    for (size_t i = 2; i < 22; i++)
        for (size_t j = 2; j < 22; j++)
            ck_assert((i == j || values[i] != values[j]) && values[i] != again[j]);
    gw_program_free(program), gw_graph_free(graph);
}
END_TEST

START_TEST(a_nan_is_traced_through_a_loop) {
    gw_graph *graph = gw_graph_new();
    const gw_node a = gw_var(graph, "a", 1), root = gw_sqrt(a), x = gw_state_like(a);
    gw_node last;
    gw_scan(3, 1, &(gw_carry){a, x, gw_sub(x, root)}, &last, NULL);
    const gw_node size = gw_sqrt(gw_shift(last, 2));
    ck_assert_int_eq(gw_trace(last).kind, GW_TRACE_NONE);
    ck_assert(gw_same(gw_trace(size).source, size));
    gw_set(a, -1);
    ck_assert(gw_same(gw_trace(last).node, root));
    gw_graph_free(graph);
}
END_TEST

START_TEST(jacobians_and_hessians_match) {
    gw_node matrices[2][2];
    for (int unrolled = 0; unrolled < 2; unrolled++) {
        trial t = new_trial(0, unrolled, (gw_graph_options){0});
        const loop l = network_loop(&t);
        gw_node results[3];
        run_loop(&t, &l, results);
        matrices[unrolled][0] = gw_jacobian(results[0], 1, &t.variables[2]);
        matrices[unrolled][1] = gw_hessian(weighed(results[1]), 1, &t.variables[2]);
    }
    for (size_t i = 0; i < 2; i++) {
        double values[MOST_VALUES];
        ck_assert_int_eq(gw_values(matrices[0][i], i ? 36 : 108, values), GW_OK);
        assert_values(values, matrices[1][i], 1e-11);
    }
    gw_graph_free(matrices[0][0].graph), gw_graph_free(matrices[1][0].graph);
}
END_TEST

START_TEST(a_loop_can_be_inspected) {
    trial t = {.graph = gw_graph_new()};
    const loop l = network_loop(&t);
    gw_node results[3];
    run_loop(&t, &l, results);
    const gw_node node = gw_operand(results[0], 0);
    const gw_scan_info info = gw_scan_inspect(node);
    ck_assert(info.turns == 10 && info.n_carries == 1 && !gw_scan_inspect(results[0]).body);
    ck_assert_uint_eq(gw_inspect(node).operands, info.n_leaves + 1);
    ck_assert_int_eq(gw_inspect(info.nexts[0]).id, GW_OP_TANH);
    ck_assert_int_eq(gw_inspect(gw_node_at(info.body, gw_inspect(results[1]).begin)).id,
                     GW_OP_SOFTMAX);
    /* The product of the input has left the loop. */
    ck_assert_uint_eq(info.n_sequences, 2);
    ck_assert_int_eq(gw_inspect(gw_operand(node, 2)).id, GW_OP_MATMUL);
    gw_graph_free(t.graph);
}
END_TEST

static void assert_refused(size_t turns, gw_carry carry, gw_scan_options options, const char *why) {
    gw_graph *graph = carry.first.graph;
    const size_t count = gw_node_count(graph);
    gw_node last = carry.first;
    ck_assert_int_ne(gw_scan(turns, 1, &carry, &last, &options), GW_OK);
    ASSERT_ERROR(graph, why);
    ck_assert_uint_eq(gw_node_count(graph), count);
    ck_assert_int_ne(gw_validate(last, "test"), GW_OK);
    gw_error_clear(graph);
}

START_TEST(mistakes_are_named) {
    gw_graph *graph = gw_graph_new();
    const gw_node v = gw_vector(graph, "v", 3, NULL), one = gw_number(graph, 1),
                  x = gw_var(graph, "x", 1), e = gw_const(graph, 0), next = gw_sin(x);
    const gw_carry carry = {one, x, next};
    const gw_scan_options none = {0};
    assert_refused(0, carry, none, "at least one iteration");
    assert_refused(3, (gw_carry){one, .state = x}, none, "zeroed handle");
    assert_refused(3, (gw_carry){one, next, next}, none, "is not a leaf");
    assert_refused(3, (gw_carry){v, x, next}, none, "'x' () and 'v' (3) differ");
    assert_refused(3, (gw_carry){next, x, next}, none, "needed before the loop starts");
    assert_refused(4, carry, (gw_scan_options){1, .sequences = &(gw_sequence){v, e}},
                   "'v' (3) must be (4)");
    assert_refused(3, carry, (gw_scan_options){1, .sequences = &(gw_sequence){v, x}},
                   "listed twice");
    assert_refused(3, carry, (gw_scan_options){.n_sequences = 1}, "is NULL");
    assert_refused(3, carry, (gw_scan_options){.until = v}, ".until must be a scalar");
    assert_refused(3, carry, (gw_scan_options){.until = x, .reverse = true}, "reversed");
    ck_assert_int_eq(gw_scan(3, 0, NULL, NULL, NULL), GW_ERROR_HANDLE);

    gw_node last;
    gw_scan(5, 1, &(gw_carry){one, x, gw_add(gw_shift(x, 1), gw_gather(v, x))}, &last, NULL);
    gw_program *program = gw_compile(1, &v, 1, &last);
    ck_assert_int_eq(gw_run(program, (double[3]){0}, &(double){0}), GW_ERROR_ARGUMENT);
    ASSERT_CONTAINS(gw_program_error(program), "gather: index 3");
    ck_assert(isnan(gw_value(last)));
    ASSERT_ERROR(graph, "gather: index 3");
    gw_set_at(v, 1, -1);
    ck_assert_double_eq(gw_value(last), 1);

    const gw_node changing = gw_declare_change(gw_cos(x), (gw_change){e, .add = x});
    assert_refused(3, (gw_carry){one, x, changing}, none, "make it a carry");
    gw_branch(gw_less(x, one));
    assert_refused(3, carry, none, "gw_branch");
    gw_program_free(program), gw_graph_free(graph);
}
END_TEST

static turn small_turn(const trial *t, const gw_node *s, const gw_node *e) {
    return (turn){.next = {gw_tanh(gw_add(gw_matmul(t->variables[0], s[0]), e[0]))}, {s[0]}};
}

/* NaN once a call has failed. */
static double use_a_loop(trial *t, int stage, size_t fail_at, ledger *book) {
    variable(t, (gw_shape){2, {2, 2}});
    const gw_node x = variable(t, (gw_shape){2, {9, 2}});
    if (stage == 0) book->fail_at = book->requests + fail_at;
    gw_node results[2];
    run_loop(t, &(loop){9, 1, 1, 1, {gw_at(x, 0)}, {x}, .body = small_turn}, results);
    const gw_node loss = gw_sum(results[1]);
    if (stage == 0) return gw_backward(loss) == GW_OK ? gw_grad_at(x, 0) : NAN;
    if (stage == 1) book->fail_at = book->requests + fail_at;
    const gw_node slope = gw_sum(gw_derive(loss, t->variables[0]));
    if (stage == 1) return gw_error(t->graph) ? NAN : gw_value(slope);
    book->fail_at = book->requests + fail_at;
    double in[MOST_VALUES], out = NAN;
    gw_program *program = compile_trial(t, slope, 0, in);
    gw_run(program, in, &out);
    gw_program_free(program);
    return out;
}

START_TEST(any_allocation_may_fail) {
    double expected = NAN;
    for (size_t fail_at = 0;; fail_at++) {
        ledger book = {0};
        trial t = {gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)}),
                   .memory = _i == 1};
        const double value = use_a_loop(&t, _i, fail_at, &book);
        const bool is_done = fail_at > 0 && book.requests < book.fail_at;
        if (fail_at == 0) expected = value;
        if (isnan(value))
            ck_assert_int_eq(gw_error_status(t.graph), GW_ERROR_MEMORY);
        else
            ASSERT_CLOSE(value, expected, 1e-12);
        gw_graph_free(t.graph);
        ck_assert_uint_eq(book.blocks, 0);
        if (is_done) break;
    }
    ck_assert(isfinite(expected));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, derivatives_match_the_unrolled_graph, 0, N_TRIALS);
    tcase_add_loop_test(tests, floats_agree_with_and_without_the_passes, 0, N_TRIALS);
    tcase_add_loop_test(tests, backward_follows_the_leaves_and_matches_differences, 0, N_TRIALS);
    tcase_add_test(tests, c_source_matches_the_unrolled_graph);
    tcase_add_test(tests, each_loop_is_drawn_as_one_cluster);
    tcase_add_test(tests, size_does_not_grow_with_the_turns);
    tcase_add_loop_test(tests, a_short_batch_runs, 0, 4);
    tcase_add_test(tests, a_condition_is_tested_at_each_run);
    tcase_add_loop_test(tests, random_nodes_draw_in_each_turn, 0, 2);
    tcase_add_test(tests, a_nan_is_traced_through_a_loop);
    tcase_add_test(tests, jacobians_and_hessians_match);
    tcase_add_test(tests, a_loop_can_be_inspected);
    tcase_add_test(tests, mistakes_are_named);
    tcase_add_loop_test(tests, any_allocation_may_fail, 0, 3);
}
