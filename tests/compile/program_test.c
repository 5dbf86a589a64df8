/* Running programs: state, batches, rows, threads, clones and refusals. */
#include "random_graph.h"
#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/memory.h"
#include "kernels/cpu.h"
#include "kernels/pool.h"

static const unsigned engines[] = {0, GW_PASS_NATIVE, GW_PASS_UNROLL,
                                   GW_PASS_UNROLL | GW_PASS_CONTRACT, ~0U};

static gw_graph *g;
static void new_graph(void) { g = gw_graph_new(); }
static void free_graph(void) { gw_graph_free(g); }

static double *wave(size_t n, double pace) {
    double *values = malloc(n * sizeof *values);
    for (size_t i = 0; i < n; i++) values[i] = sin(pace * (double)(i + 1)) / 2;
    return values;
}

static gw_node waving(gw_shape shape, double pace) {
    const gw_node leaf = gw_tensor(g, NULL, shape, NULL);
    double *values = wave(gw_size(leaf), pace);
    gw_set_values(leaf, gw_size(leaf), values);
    free(values);
    return leaf;
}

/* A two-layer net with momentum on its first weights, wired by hand. */
typedef struct {
    size_t inputs, outputs;
    gw_node leaves[5];
} net;

typedef struct {
    gw_node in[2], out[2];
    gw_update updates[5];
} net_step;

static net new_net(size_t inputs, size_t hidden, size_t outputs) {
    return (net){
        inputs,
        outputs,
        {waving((gw_shape){2, {inputs, hidden}}, 1.1), waving((gw_shape){1, {hidden}}, 2.3),
         waving((gw_shape){2, {outputs, hidden}}, 0.7), waving((gw_shape){1, {outputs}}, 1.9),
         waving((gw_shape){2, {inputs, hidden}}, 0)}};
}

static net_step new_step(const net *n, size_t rows) {
    const gw_node *w = n->leaves;
    net_step s = {.in = {gw_batch(g, "x", (gw_shape){2, {rows, n->inputs}}),
                         gw_batch(g, "t", (gw_shape){2, {rows, n->outputs}})}};
    const gw_node hidden = gw_tanh(gw_add(gw_matmul(s.in[0], w[0]), w[1]));
    const gw_node centred = gw_sub(hidden, gw_expand(gw_mean_axis(hidden, 1), 1));
    s.out[0] = gw_add(gw_matmul(centred, gw_transpose(w[2])), w[3]);
    s.out[1] = gw_add(gw_div(gw_cross_entropy(s.out[0], gw_square(s.in[1])), gw_row_count(s.in[0])),
                      gw_mean(gw_square(s.out[0])));
    gw_node gradients[4];
    gw_derive_all(s.out[1], 4, w, gradients);
    gradients[0] = gw_add(gw_scale(w[4], 0.5), gradients[0]);
    s.updates[4] = (gw_update){w[4], gradients[0]};
    for (size_t i = 0; i < 4; i++)
        s.updates[i] = (gw_update){w[i], gw_sub(w[i], gw_scale(gradients[i], 0.05))};
    return s;
}

static gw_program *compile_step(const net_step *s, unsigned without, size_t threads) {
    gw_program *program = gw_compile_with(2, s->in, 2, s->out,
                                          &(gw_compile_options){5, s->updates, threads, without});
    ASSERT_NO_ERROR(g);
    return program;
}

static void step_eagerly(const net *n, size_t rows, const double *x, const double *t,
                         double *scores, double *loss) {
    const gw_position mark = gw_mark(g);
    const net_step s = new_step(n, rows);
    gw_set_values(s.in[0], rows * n->inputs, x);
    gw_set_values(s.in[1], rows * n->outputs, t);
    gw_values(s.out[0], rows * n->outputs, scores);
    *loss = gw_value(s.out[1]);
    double *next[5];
    for (size_t i = 0; i < 5; i++)
        gw_values(s.updates[i].value, gw_size(n->leaves[i]),
                  next[i] = wave(gw_size(n->leaves[i]), 0));
    for (size_t i = 0; i < 5; i++)
        gw_set_values(n->leaves[i], gw_size(n->leaves[i]), next[i]), free(next[i]);
    gw_rewind(mark);
}

START_TEST(training_matches_eager_steps_with_a_short_last_batch) {
    static const size_t sizes[][5] = {{2, 4, 1, 1, 5},    {3, 5, 2, 4, 9},      {40, 70, 10, 1, 6},
                                      {33, 65, 3, 7, 17}, {20, 16, 17, 32, 65}, {9, 150, 70, 1, 4}};
    const size_t *size = sizes[_i], batch = size[3], rows = size[4],
                 steps = (rows + batch - 1) / batch;
    const net n = new_net(size[0], size[1], size[2]);
    const net_step s = new_step(&n, batch);
    gw_program *programs[GW_LENGTH(engines)];
    for (size_t e = 0; e < GW_LENGTH(engines); e++) programs[e] = compile_step(&s, engines[e], 0);
    const size_t n_state = gw_program_inspect(programs[0]).state_size, n_scores = rows * n.outputs,
                 total = n_scores + steps + n_state;
    double *x = wave(rows * n.inputs, 0.37), *t = wave(n_scores, 0.91), *want = wave(total, 0),
           *got = wave(total, 0);
    for (size_t row = 0; row < rows; row += batch)
        step_eagerly(&n, gw_smaller(batch, rows - row), x + row * n.inputs, t + row * n.outputs,
                     want + row * n.outputs, want + n_scores + row / batch);
    read_flat(gw_values, 5, n.leaves, want + n_scores + steps);
    for (size_t e = 0; e < GW_LENGTH(engines); e++) {
        ck_assert_int_eq(gw_run_rows(programs[e], rows, (const double *[]){x, t},
                                     (double *[]){got, got + n_scores}),
                         GW_OK);
        gw_program_state(programs[e], n_state, got + n_scores + steps);
        for (size_t i = 0; i < total; i++) ASSERT_CLOSE(got[i], want[i], 1e-11);
        gw_program_free(programs[e]);
    }
    free(x), free(t), free(want), free(got);
}
END_TEST

static double cpu_seconds(clockid_t clock) {
    struct timespec time;
    ck_assert_int_eq(clock_gettime(clock, &time), 0);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

typedef struct {
    double own, others;
} cpu_use;

static cpu_use cpu_used(void) {
    const double all = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID),
                 own = cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
    return (cpu_use){own, all - own};
}

/* The caller takes over the tasks of a thread that is late, so one run may show nothing, and a
 * test repeats its run until this holds. A thread that gets no work sleeps, and uses no CPU. */
static bool another_thread_has_worked(cpu_use start) {
    const cpu_use now = cpu_used();
    if (now.others - start.others > 0.02) return true;
    ck_assert_msg(now.own - start.own < 20, "no second thread took part");
    return false;
}

START_TEST(threads_change_no_bit_and_a_run_allocates_nothing) {
    const size_t threads = (size_t)_i;
    SKIP_UNLESS(gw_usable_threads(threads) == threads, "there is one CPU");
    ledger book = {0};
    gw_graph_free(g);
    g = gw_graph_new_with(
        &(gw_graph_options){.type = GW_FLOAT, .allocator = ledger_allocator(&book), .threads = 1});
    const net n = new_net(150, 330, 70);
    const net_step s = new_step(&n, 80);
    double *x = wave((size_t)170 * 150, 0.37), alone[3], losses[3];
    gw_program *reference = compile_step(&s, 0, 1), *program = compile_step(&s, 0, threads);
    ck_assert_uint_eq(gw_program_inspect(program).threads, threads);
    gw_run_rows(reference, 170, (const double *[]){x, x}, (double *[]){NULL, alone});
    const cpu_use start = cpu_used();
    do {
        ck_assert_int_eq(gw_program_fetch(program, g), GW_OK);
        const size_t requests = book.requests;
        ck_assert_int_eq(
            gw_run_rows(program, 170, (const double *[]){x, x}, (double *[]){NULL, losses}), GW_OK);
        ck_assert_uint_eq(book.requests, requests);
        for (size_t i = 0; i < 3; i++) ck_assert(isfinite(alone[i]) && losses[i] == alone[i]);
    } while (threads > 1 && !another_thread_has_worked(start));
    gw_program_free(reference), gw_program_free(program);
    free(x);
    gw_graph_free(g), g = NULL;
}
END_TEST

START_TEST(threads_share_the_rows_of_a_scalar_program) {
    SKIP_UNLESS(gw_usable_threads(2) == 2, "there is one CPU");
    enum { ROWS = 100003 };
    const gw_node x = gw_var(g, "x", 0), y = gw_tanh(gw_mul(gw_exp(x), gw_sin(x)));
    gw_program *reference = gw_compile_with(1, &x, 1, &y, &(gw_compile_options){.threads = 1});
    gw_program *program = gw_compile_with(1, &x, 1, &y, &(gw_compile_options){.threads = 2});
    double *in = wave(ROWS, 0.1), *alone = wave(ROWS, 0), *out = wave(ROWS, 0);
    ck_assert_int_eq(gw_run_rows(reference, ROWS, (const double *[]){in}, &alone), GW_OK);
    const cpu_use start = cpu_used();
    do {
        memset(out, 0, ROWS * sizeof *out);
        ck_assert_int_eq(gw_run_rows(program, ROWS, (const double *[]){in}, &out), GW_OK);
        ck_assert_mem_eq(out, alone, ROWS * sizeof *out);
    } while (!another_thread_has_worked(start));
    gw_program_free(reference), gw_program_free(program);
    free(in), free(alone), free(out);
}
END_TEST

START_TEST(updates_all_see_the_old_state) {
    for (size_t n = 1; n < 40; n += 19) {
        const gw_shape shape = {n > 1, {n}};
        const gw_node a = waving(shape, 1), b = waving(shape, 2), c = waving(shape, 3),
                      rate = gw_var(g, "rate", 2);
        const gw_update updates[] = {{a, b}, {b, a}, {c, gw_add(gw_mul(c, rate), a)}, {rate, rate}};
        const gw_node out[] = {c, gw_sum(gw_mul(c, b)), c};
        gw_program *program =
            gw_compile_with(0, NULL, 3, out, &(gw_compile_options){4, updates, 0, engines[_i]});
        const double a0 = gw_value_at(a, n - 1), b0 = gw_value_at(b, n - 1),
                     c0 = gw_value_at(c, n - 1), sum = gw_value(out[1]);
        double result[128], state[128];
        gw_run(program, NULL, result);
        ASSERT_CLOSE(result[n - 1], c0, 0);
        ASSERT_CLOSE(result[n], sum, 1e-14);
        ASSERT_CLOSE(result[2 * n], c0, 0);
        gw_program_state(program, 3 * n + 1, state);
        state[3 * n] = 10;
        gw_program_set_state(program, 3 * n + 1, state);
        gw_run_rows(program, 1, NULL, NULL);
        ck_assert_int_eq(gw_program_store(program, g), GW_OK);
        ASSERT_CLOSE(gw_value_at(a, n - 1), a0, 0);
        ASSERT_CLOSE(gw_value_at(c, n - 1), (2 * c0 + a0) * 10 + b0, 1e-14);
        gw_program_free(program);
    }
}
END_TEST

static char *listing_of(gw_program *program) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    ck_assert_int_eq(gw_program_print(program, stream), GW_OK);
    ck_assert_int_eq(gw_program_write_c(program, "2fast", stream), GW_ERROR_ARGUMENT);
    ck_assert_int_eq(gw_program_write_c(program, "double", stream), GW_ERROR_ARGUMENT);
    (void)fclose(stream);
    gw_program_free(program);
    return text;
}

START_TEST(an_update_that_waits_for_the_next_step_changes_no_bit) {
    enum { STEPS = 5, INPUTS = 150, OUTPUTS = 85 };
    const gw_node x = waving((gw_shape){1, {INPUTS}}, 0),
                  w = waving((gw_shape){2, {_i ? OUTPUTS : INPUTS, _i ? INPUTS : OUTPUTS}}, 1);
    const gw_node loss = gw_sum(gw_square(gw_tanh(_i ? gw_matmul(w, x) : gw_matmul(x, w))));
    const gw_update update = {w, gw_sub(w, gw_scale(gw_derive(loss, w), 0.01))};
    gw_program *together =
                   gw_compile_with(1, &x, 1, &loss, &(gw_compile_options){1, &update, 0, 0}),
               *singly = gw_program_clone(together);
    double *rows = wave((size_t)STEPS * INPUTS, 0.3), losses[STEPS], one;
    gw_run_rows(together, STEPS - 1, (const double *[]){rows}, (double *[]){losses});
    gw_run(together, rows + (size_t)(STEPS - 1) * INPUTS, losses + STEPS - 1);
    for (size_t step = 0; step < STEPS; step++) {
        gw_run(singly, rows + step * INPUTS, &one);
        ASSERT_CLOSE(losses[step], one, 0);
    }
    char *text = listing_of(together);
    ASSERT_CONTAINS(text, "waits for the next step 0");
    gw_program_free(singly);
    free(text), free(rows);
}
END_TEST

START_TEST(many_rows_match_single_runs) {
    enum { ROWS = 3001 };
    const random_graph made = random_graph_new(g, 5, 30, false);
    const gw_node v = waving((gw_shape){1, {3}}, 1), in[] = {made.inputs[0], v},
                  rate = made.inputs[1];
    const gw_node out[] = {gw_mul(v, made.output), gw_derive(made.output, in[0])};
    gw_program *program = gw_compile_with(
        2, in, 2, out,
        &(gw_compile_options){1, &(gw_update){rate, rate}, .threads = 2, engines[_i]});
    double *first = wave(ROWS, 0.1), *second = wave((size_t)3 * ROWS, 0.2),
           *products = wave((size_t)3 * ROWS, 0), *slopes = wave(ROWS, 0);
    ck_assert_int_eq(gw_run_rows(program, ROWS, (const double *[]){first, second},
                                 (double *[]){products, slopes}),
                     GW_OK);
    for (size_t row = 0; row < ROWS; row += 10) {
        double flat[] = {first[row], second[3 * row], second[3 * row + 1], second[3 * row + 2]};
        gw_run(program, flat, flat);
        ASSERT_CLOSE(products[3 * row + 2], flat[2], 1e-12);
        ASSERT_CLOSE(slopes[row], flat[3], 1e-12);
    }
    float narrow[] = {0.5F, 1, 2, 3}, slope;
    double wide[] = {0.5, 1, 2, 3};
    gw_run_rows_float(program, 1, (const float *[]){narrow, narrow + 1}, (float *[]){NULL, &slope});
    gw_run(program, wide, wide);
    ASSERT_CLOSE(slope, wide[3], 1e-6);
    gw_program_free(program);
    free(first), free(second), free(products), free(slopes);
}
END_TEST

static void *count_to_a_thousand(void *program) {
    double count;
    for (int i = 0; i < 1000; i++) gw_run(program, NULL, &count);
    gw_program_free(program);
    return count == 1000 ? program : NULL;
}

START_TEST(clones_outlive_graph_and_original) {
    const gw_node count = gw_var(g, "count", 0);
    gw_program *program =
        gw_compile_with(0, NULL, 1, &count,
                        &(gw_compile_options){1, &(gw_update){count, gw_shift(count, 1)}, 0, 0});
    gw_graph_free(g), g = NULL;
    gw_run(program, NULL, &(double){0});
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, count_to_a_thousand, gw_program_clone(program));
    gw_program_free(program);
    for (size_t i = 0; i < 2; i++) {
        void *counted;
        pthread_join(threads[i], &counted);
        ck_assert_ptr_nonnull(counted);
    }
}
END_TEST

START_TEST(a_short_batch_runs_or_says_why_not) {
    const gw_node x = gw_batch(g, "x", (gw_shape){2, {4, 2}}),
                  fixed = waving((gw_shape){2, {4, 2}}, 1),
                  table = waving((gw_shape){2, {3, 2}}, 1);
    const gw_node picked = gw_gather(table, gw_at(gw_transpose(x), 0)),
                  loss = gw_sum(gw_square(picked));
    const gw_node outs[] = {
        gw_concat(2, (gw_node[]){gw_reshape(gw_expand(x, 1), gw_shape_of(x)), picked}, 1),
        gw_derive(loss, table),
        gw_add(x, fixed),
        gw_slice(x, 0, 1, 3),
        gw_add(gw_reshape(x, (gw_shape){1, {8}}), gw_reshape(fixed, (gw_shape){1, {8}})),
        gw_matmul(gw_transpose(x), fixed),
        gw_transpose(x)};
    const char *const reasons[] = {NULL, NULL, "add", "slice", "add", "matmul", "an output"};
    gw_program *program = gw_compile(1, &x, 1, &outs[_i]);
    double in[] = {2, 7, 0, 8, 2, 9}, out[16];
    const gw_status status = gw_run_rows(program, 3, (const double *[]){in}, (double *[]){out});
    ck_assert_int_eq(status, reasons[_i] ? GW_ERROR_SHAPE : GW_OK);
    if (reasons[_i]) {
        ASSERT_CONTAINS(gw_program_error(program), reasons[_i]);
    } else {
        ASSERT_CLOSE(out[_i ? 5 : 11], gw_value_at(table, 5) * (_i ? 4 : 1), 0);
        in[0] = 3;
        ck_assert_int_eq(gw_run_rows(program, 3, (const double *[]){in}, (double *[]){out}),
                         GW_ERROR_ARGUMENT);
        ASSERT_CONTAINS(gw_program_error(program), "index 3");
    }
    gw_program_free(program);
}
END_TEST

START_TEST(listings_show_the_passes_at_work) {
    const net n = new_net(64, 64, 10);
    const net_step s = new_step(&n, 32);
    char *text = listing_of(compile_step(&s, 0, 0));
    ASSERT_CONTAINS(
        text,
        "0: matmul (32,64) of in[0](32,64), state[0](64,64), added to state[4096](64), as v0\n");
    ASSERT_CONTAINS(text, "tanh(v0)");
    free(text);
    const gw_node x = gw_var(g, "x", 1), folded = gw_exp(gw_const(g, 0));
    const gw_node y = gw_add(gw_mul(gw_sin(x), folded), gw_scale(gw_sin(x), -3));
    text = listing_of(gw_compile(1, &x, 1, &y));
    ASSERT_CONTAINS(text, "t[0] = sin(in[0]);\nout[0] = t[0] * (-3.0) + t[0];\n");
    free(text);
}
END_TEST

START_TEST(compile_names_what_is_wrong) {
    const gw_node x = gw_var(g, "x", 1), v = waving((gw_shape){1, {2}}, 1);
    ck_assert_ptr_null(gw_compile(2, (gw_node[]){x, x}, 1, &x));
    ASSERT_ERROR(g, "'x' () is listed twice");
    ck_assert_ptr_null(gw_compile(1, &x, 0, NULL));
    ASSERT_ERROR(g, "needs an output");
    ck_assert_ptr_null(
        gw_compile_with(0, NULL, 0, NULL, &(gw_compile_options){1, &(gw_update){x, v}, 0, 0}));
    ASSERT_ERROR(g, "must have the shape of its leaf");
}
END_TEST

#ifdef __linux__
#include <sys/prctl.h>

static size_t count_mappings(const char *rights) {
    char line[512];
    size_t count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) count += strstr(line, rights) != NULL;
    (void)fclose(maps);
    return count;
}

START_TEST(native_pages_are_never_writable_and_may_be_refused) {
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 }; /* of prctl, from Linux 6.3 */
    const gw_node x = gw_var(g, "x", 0), y = gw_square(gw_exp(x));
    const size_t writable_code = count_mappings(" rwx");
    for (bool refused = false;; refused = true) {
        gw_program *program = gw_compile(1, &x, 1, &y);
        ck_assert(gw_program_inspect(program).native ==
                  (gw_choose_isa() != GW_ISA_PORTABLE && !refused));
        ck_assert_uint_eq(count_mappings(" rwx"), writable_code);
        double value = 1;
        gw_run(program, &value, &value);
        ASSERT_CLOSE(value, exp(2), 1e-15);
        gw_program_free(program);
        if (refused || prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0L, 0L, 0L) != 0) break;
    }
}
END_TEST
#else
START_TEST(native_pages_are_never_writable_and_may_be_refused) {
    report_skip("only Linux lists a process's pages");
}
END_TEST
#endif

START_TEST(like_scalars_share_their_instructions) {
    gw_node xs[64], ys[64];
    for (size_t i = 0; i < 64; i++) xs[i] = gw_var(g, NULL, 0);
    for (size_t i = 0; i < 64; i++) ys[i] = gw_tanh(gw_scale(gw_square(xs[i]), (double)i + 2));
    gw_program *packed = gw_compile(64, xs, 64, ys);
    gw_program *single =
        gw_compile_with(64, xs, 64, ys, &(gw_compile_options){.without = GW_PASS_LANES});
    const size_t thirds = gw_choose_isa() == GW_ISA_NEON ? 2 : 1; /* it has only two lanes */
    if (gw_program_inspect(packed).native)
        ck_assert_uint_le(3 * gw_program_inspect(packed).instructions,
                          thirds * gw_program_inspect(single).instructions);
    /* Such code runs row by row on the threads, where other code runs across the rows. */
    enum { ROWS = 1500 };
    double *in = wave((size_t)64 * ROWS, 0.1), *out = wave((size_t)64 * ROWS, 0), *results[64];
    const double *columns[64];
    for (size_t i = 0; i < 64; i++) columns[i] = in + i * ROWS, results[i] = out + i * ROWS;
    gw_run_rows(packed, ROWS, columns, results);
    for (size_t i = 0; i < (size_t)64 * ROWS; i++)
        ASSERT_CLOSE(out[i], tanh(in[i] * in[i] * (floor((double)i / ROWS) + 2)), 1e-15);
    gw_program_free(packed), gw_program_free(single);
    free(in), free(out);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, new_graph, free_graph);
    tcase_add_loop_test(tests, training_matches_eager_steps_with_a_short_last_batch, 0, 6);
    tcase_add_loop_test(tests, threads_change_no_bit_and_a_run_allocates_nothing, 1, 3);
    tcase_add_test(tests, threads_share_the_rows_of_a_scalar_program);
    tcase_add_loop_test(tests, updates_all_see_the_old_state, 0, GW_LENGTH(engines));
    tcase_add_loop_test(tests, an_update_that_waits_for_the_next_step_changes_no_bit, 0, 2);
    tcase_add_loop_test(tests, many_rows_match_single_runs, 0, GW_LENGTH(engines));
    tcase_add_test(tests, clones_outlive_graph_and_original);
    tcase_add_loop_test(tests, a_short_batch_runs_or_says_why_not, 0, 7);
    tcase_add_test(tests, listings_show_the_passes_at_work);
    tcase_add_test(tests, compile_names_what_is_wrong);
    tcase_add_test(tests, like_scalars_share_their_instructions);
    tcase_add_test(tests, native_pages_are_never_writable_and_may_be_refused);
}
