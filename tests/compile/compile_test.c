/* Eager evaluation against the interpreter, native code and C source, with each pass on and off. */
#include "hard_points.h"
#include "random_graph.h"
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"
#include "kernels/cpu.h"

enum { MOST = 1200 };

/* Each pass off alone, both with scalars and with tensor steps; and all off. */
static const unsigned pass_sets[] = {0,
                                     GW_PASS_FOLD,
                                     GW_PASS_SHARE,
                                     GW_PASS_LANES,
                                     GW_PASS_NATIVE,
                                     GW_PASS_CONTRACT,
                                     GW_PASS_UNROLL,
                                     GW_PASS_UNROLL | GW_PASS_FOLD,
                                     GW_PASS_UNROLL | GW_PASS_SHARE,
                                     GW_PASS_UNROLL | GW_PASS_FUSE,
                                     GW_PASS_UNROLL | GW_PASS_PLACE,
                                     GW_PASS_UNROLL | GW_PASS_CONTRACT,
                                     ~0U};

/* A function and its gradient, with what eager evaluation makes of them. */
typedef struct {
    gw_graph *graph;
    size_t n_in, n_out, in_size, out_size;
    gw_node in[MOST], out[MOST];
    double at[MOST], expected[MOST], tolerance, floor;
} trial;

static trial *begin_trial(gw_type type) {
    static trial t;
    gw_graph_free(t.graph);
    t.graph = gw_graph_new_with(&(gw_graph_options){.type = type});
    t.tolerance = type == GW_FLOAT ? 2e-3 : 1e-11;
    t.floor = 1;
    return &t;
}

static void finish_trial(trial *t, gw_node y, size_t n, const gw_node *xs) {
    t->n_in = n, t->n_out = n + 1, t->in_size = 0;
    memmove(t->in, xs, n * sizeof *xs);
    t->out[0] = y;
    gw_derive_all(gw_size(y) > 1 ? gw_sum(y) : y, n, xs, t->out + 1);
    for (size_t i = 0; i < n; i++) t->in_size += gw_size(xs[i]);
    t->out_size = t->in_size + gw_size(y);
    read_flat(gw_values, t->n_in, t->in, t->at);
    read_flat(gw_values, t->n_out, t->out, t->expected);
    ASSERT_NO_ERROR(t->graph);
}

static gw_program *compile_trial(const trial *t, unsigned without) {
    gw_program *program = gw_compile_with(t->n_in, t->in, t->n_out, t->out,
                                          &(gw_compile_options){.without = without});
    ASSERT_NO_ERROR(t->graph);
    return program;
}

static void expect_outputs(const trial *t, const double *out, const char *what, size_t which,
                           unsigned without) {
    for (size_t i = 0; i < t->out_size; i++)
        if (!is_close(out[i], t->expected[i], t->tolerance, t->floor))
            ck_abort_msg("%s %zu on %s without passes %#x: output %zu is %.17g, not %.17g", what,
                         which, gw_isa(), without, i, out[i], t->expected[i]);
}

static void expect_engines_agree(const trial *t, const char *what, size_t which) {
    for (size_t set = 0; set < GW_LENGTH(pass_sets); set++) {
        gw_program *program = compile_trial(t, pass_sets[set]);
        double out[MOST];
        ck_assert_int_eq(gw_run(program, t->at, out), GW_OK);
        expect_outputs(t, out, what, which, pass_sets[set]);
        gw_program_free(program);
    }
}

static bool use_isa(int isa) {
    static const char *const names[GW_ISA_COUNT] = {"portable", "neon", "avx2", "avx512"};
    setenv("GRADWEAVE_ISA", names[isa], 1);
    return gw_isa_runs((gw_isa_id)isa);
}

static trial *random_trial(uint64_t seed) {
    trial *t = begin_trial(seed % 3 ? GW_DOUBLE : GW_FLOAT);
    const random_graph made = random_graph_new(t->graph, seed, seed % 10 > 7 ? 90 : 12, seed % 2);
    finish_trial(t, made.output, RANDOM_INPUTS - seed / 2 % 2, made.inputs);
    return t;
}

START_TEST(engines_agree_on_random_graphs) {
    SKIP_UNLESS(use_isa(_i), "this CPU lacks the instruction set");
    for (size_t seed = 0; seed < 60; seed++) expect_engines_agree(random_trial(seed), "seed", seed);
}
END_TEST

/* Layers of like scalars with shifted, reversed, shared and scattered operands. */
static trial *layered_trial(uint64_t seed) {
    trial *t = begin_trial(seed % 2 ? GW_DOUBLE : GW_FLOAT);
    gw_random random = {seed};
    const size_t width = 3 + gw_random_below(&random, 60);
    gw_node layers[7][64], total = gw_const(t->graph, 0);
    for (size_t i = 0; i < width; i++)
        layers[0][i] = gw_var(t->graph, NULL, gw_random_between(&random, -1, 1));
    for (size_t depth = 1; depth < GW_LENGTH(layers); depth++) {
        static const char *const ops[] = {"add",   "mul",   "sub",  "max", "hypot",   "bce_logits",
                                          "clamp", "where", "tanh", "abs", "greater", "gelu"};
        const char *op = ops[gw_random_below(&random, GW_LENGTH(ops))];
        const size_t n = !strcmp(op, "clamp") || !strcmp(op, "where") ? 3
                         : strstr("tanh abs gelu", op)                ? 1
                                                                      : 2;
        const size_t pattern = gw_random_below(&random, 5), other = gw_random_below(&random, depth);
        for (size_t i = 0; i < width; i++) {
            const size_t places[] = {(i + 1) % width, width - 1 - i, i / 8, i * 7 % width,
                                     gw_random_below(&random, width)};
            const gw_node x[] = {gw_shift(layers[depth - 1][i], 0.01 * (double)(i + depth)),
                                 layers[other][places[pattern]], layers[0][i]};
            layers[depth][i] = gw_sub(gw_scale(gw_apply(op, n, x), 0.7),
                                      gw_div(layers[0][i], gw_sqrt(gw_shift(gw_square(x[1]), 2))));
            total = gw_add(total, layers[depth][i]);
        }
    }
    finish_trial(t, total, width, layers[0]);
    return t;
}

START_TEST(engines_agree_on_layers_of_scalars) {
    SKIP_UNLESS(use_isa(_i), "this CPU lacks the instruction set");
    for (size_t seed = 0; seed < 16; seed++)
        expect_engines_agree(layered_trial(seed), "layers", seed);
}
END_TEST

static trial *hard_trial(const hard_point *row, size_t copies) {
    trial *t = begin_trial(GW_DOUBLE);
    gw_node inputs[HARD_MAX_INPUTS];
    finish_trial(t, hard_point_build(t->graph, row, hard_point_is_scalar(row) ? copies : 0, inputs),
                 row->input_count, inputs);
    hard_point_expect(row, "eager", t->expected[0], row->value);
    t->tolerance = 1e-12, t->floor = 0;
    return t;
}

START_TEST(engines_agree_on_hard_points) {
    SKIP_UNLESS(use_isa(_i), "this CPU lacks the instruction set");
    hard_point rows[HARD_MAX_ROWS];
    for (size_t i = 2 * hard_points_read(rows); i-- > 0;)
        expect_engines_agree(hard_trial(&rows[i / 2], i % 2 * 19), rows[i / 2].formula, i % 2);
}
END_TEST

/* Any node of the graph that has the shape of `like`. */
static gw_node any_node_like(gw_node like, gw_random *random) {
    for (;;) {
        const gw_node node =
            gw_node_at(like.graph, gw_random_below(random, gw_node_count(like.graph)));
        const gw_shape a = gw_shape_of(node), b = gw_shape_of(like);
        if (a.rank == b.rank && memcmp(a.dims, b.dims, a.rank * sizeof *a.dims) == 0) return node;
    }
}

/* Results are written in place, so each order of reads and writes must come out the same. */
START_TEST(random_updates_see_the_old_state) {
    for (size_t seed = 0; seed < 300; seed++) {
        gw_graph *graph = begin_trial(GW_DOUBLE)->graph;
        const random_graph made = random_graph_new(graph, seed, 2 + seed % 9, seed % 4);
        gw_random random = {seed};
        gw_update updates[RANDOM_INPUTS];
        gw_node nodes[RANDOM_INPUTS + 1];
        for (size_t i = 0; i < RANDOM_INPUTS; i++) {
            const gw_node leaf = made.inputs[i], other = seed % 3 ? any_node_like(leaf, &random)
                                                                  : gw_derive(made.output, leaf);
            updates[i] = (gw_update){leaf, nodes[i] = gw_random_below(&random, 2)
                                                          ? other
                                                          : gw_sub(leaf, gw_scale(other, 0.1))};
        }
        const gw_node *out = &nodes[RANDOM_INPUTS];
        nodes[RANDOM_INPUTS] = any_node_like(made.inputs[seed % RANDOM_INPUTS], &random);
        double expected[MOST], got[MOST];
        read_flat(gw_values, RANDOM_INPUTS + 1, nodes, expected);
        for (size_t set = 0; set < GW_LENGTH(pass_sets); set++) {
            gw_program *program = gw_compile_with(
                0, NULL, 1, out, &(gw_compile_options){RANDOM_INPUTS, updates, 0, pass_sets[set]});
            ck_assert_int_eq(gw_run(program, NULL, got + made.input_size), GW_OK);
            gw_program_state(program, made.input_size, got);
            for (size_t i = 0; i < made.input_size + gw_size(*out); i++)
                if (!is_close(got[i], expected[i], 1e-11, 1))
                    ck_abort_msg("seed %d without passes %#x: element %zu", (int)seed,
                                 pass_sets[set], i);
            gw_program_free(program);
        }
    }
}
END_TEST

START_TEST(a_sum_that_meets_a_kink_keeps_its_rounding) {
    trial *t = begin_trial(GW_DOUBLE);
    const gw_node x = gw_var(t->graph, "x", 10);
    finish_trial(t, gw_relu(gw_shift(gw_scale(x, 0.1), -1)), 1, &x);
    t->floor = 0;
    expect_engines_agree(t, "kink", 0);
}
END_TEST

static double soft_product(const double *x, void *data) { return (void)data, tanh(x[0]) * x[1]; }

static gw_node soft_product_derivative(const gw_node *x, gw_node y, gw_node grad, size_t wrt,
                                       void *data) {
    (void)y, (void)data;
    return gw_mul(grad, wrt ? gw_tanh(x[0]) : gw_div(x[1], gw_square(gw_cosh(x[0]))));
}

static void running_sum(const gw_array *x, double *y, void *data) {
    (void)data;
    for (size_t i = 0; i < x->shape.dims[0]; i++) y[i] = x->values[i] + (i ? y[i - 1] : 0);
}

static trial *custom_trial(gw_type type) {
    static const gw_custom_op soft = {"soft */ product", 2, soft_product,
                                      .derivative = soft_product_derivative,
                                      .c_body = "return tanh(x[0]) * x[1];"};
    static const gw_custom_op running = {
        "running", 1, .tensor = running_sum,
        .c_body = "for (size_t i = 0; i < sizes[0]; i++) y[i] = x[0][i] + (i ? y[i - 1] : 0);"};
    trial *t = begin_trial(type);
    const gw_node xs[] = {gw_vector(t->graph, "v", 3, (double[]){1, -2, 0.5}),
                          gw_var(t->graph, "s", 0.3)};
    finish_trial(t, gw_dot(gw_custom(&soft, xs), gw_stop_gradient(gw_custom(&running, xs))), 2, xs);
    return t;
}

START_TEST(custom_ops_run_in_programs) {
    expect_engines_agree(custom_trial((gw_type)_i), "custom", 0);
}
END_TEST

/* C source needs helper functions for these. */
static trial *special_trial(gw_type type) {
    trial *t = begin_trial(type);
    const gw_node v = gw_vector(t->graph, "v", 3, (double[]){1.25, -2.25, 0.5});
    finish_trial(t, gw_parse(t->graph, "sum(lgamma(v) + log_normal_cdf(v) + log10(v^2))", NULL), 1,
                 &v);
    return t;
}

START_TEST(special_functions_run_in_programs) {
    expect_engines_agree(special_trial((gw_type)_i), "special", 0);
}
END_TEST

static trial *exported_trial(size_t i, const hard_point *rows, size_t n_rows) {
    return i < n_rows       ? hard_trial(&rows[i], i % 2 * 3)
           : i < n_rows + 2 ? custom_trial((gw_type)(i - n_rows))
           : i < n_rows + 4 ? special_trial((gw_type)(i - n_rows - 2))
                            : random_trial(i % 8 + i / 8 * 10);
}

/* The compiled source prints its outputs as bits, which no locale changes. */
static void write_trial_as_c(const trial *t, size_t i, FILE *source) {
    gw_program *program = compile_trial(t, i % 5 ? 0 : ~0U);
    const bool single = gw_program_inspect(program).type == GW_FLOAT;
    char name[32];
    gw_format(name, sizeof name, "f%zu", i);
    ck_assert_int_eq(gw_program_write_c(program, name, source), GW_OK);
    /* Every other one runs in place. */
    (void)fprintf(source, "static void run%zu(void) {\n    %s apart[%zu], in[%zu] = {", i,
                  single ? "float" : "double", t->out_size, t->out_size);
    for (size_t k = 0; k < t->in_size; k++)
        (void)fprintf(source, "%s, ",
                      isinf(t->at[k]) ? &"-INFINITY"[t->at[k] > 0]
                                      : gw_digits_of(t->at[k], GW_DOUBLE).text);
    (void)fprintf(source,
                  "}, *out = %zu ? in : apart;\n    f%zu(in, out);\n"
                  "    for (int i = 0; i < %zu; i++) put(out[i]);\n}\n",
                  i % 2, i, t->out_size);
    gw_program_free(program);
}

START_TEST(c_source_agrees) {
    hard_point rows[HARD_MAX_ROWS];
    const size_t n_rows = hard_points_read(rows), count = n_rows + 36;
    char folder[] = "/tmp/gradweave-XXXXXX", path[64], command[256];
    ck_assert_ptr_nonnull(mkdtemp(folder));
    gw_format(path, sizeof path, "%s/all.c", folder);
    FILE *source = fopen(path, "w");
    (void)fputs(
        "#include <stdio.h>\nstatic void put(double x) { fwrite(&x, sizeof x, 1, stdout); }\n",
        source);
    for (size_t i = 0; i < count; i++) write_trial_as_c(exported_trial(i, rows, n_rows), i, source);
    (void)fputs("int main(void) {\n", source);
    for (size_t i = 0; i < count; i++) (void)fprintf(source, "    run%zu();\n", i);
    (void)fputs("}\n", source);
    ck_assert_int_eq(fclose(source), 0);
    gw_format(command, sizeof command,
              "cd %s && cc -std=c99 -pedantic -Wall -Wextra -Wshadow -Werror all.c -lm && ./a.out "
              "&& rm -r %s",
              folder, folder);
    FILE *results = popen(command, "r"); /* NOLINT(cert-env33-c): the test runs a compiler */
    for (size_t i = 0; i < count; i++) {
        const trial *t = exported_trial(i, rows, n_rows);
        double out[MOST];
        ck_assert_uint_eq(fread(out, sizeof *out, t->out_size, results), t->out_size);
        expect_outputs(t, out, "C source", i, 0);
    }
    ck_assert_int_eq(pclose(results), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, engines_agree_on_random_graphs, 0, GW_ISA_COUNT);
    tcase_add_loop_test(tests, engines_agree_on_layers_of_scalars, 0, GW_ISA_COUNT);
    tcase_add_loop_test(tests, engines_agree_on_hard_points, 0, GW_ISA_COUNT);
    tcase_add_test(tests, a_sum_that_meets_a_kink_keeps_its_rounding);
    tcase_add_loop_test(tests, special_functions_run_in_programs, 0, 2);
    tcase_add_loop_test(tests, custom_ops_run_in_programs, 0, 2);
    tcase_add_test(tests, random_updates_see_the_old_state);
    tcase_add_test(tests, c_source_agrees);
}
