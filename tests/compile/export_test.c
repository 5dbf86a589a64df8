/* The interface of exported C, and what gw_program_export refuses. device_test.py checks values. */
#include "scratch.h"

static gw_graph *g;
static char folder[32];

static void enter_folder(void) {
    g = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    strcpy(folder, "/tmp/gradweave-XXXXXX");
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int shell(const char *command) {
    return system(command); /* NOLINT(cert-env33-c): the test runs a compiler */
}

static void leave_folder(void) {
    gw_graph_free(g);
    const char *const files[] = {"sum.c", "sum.h", "main.c", "a.out"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) unlink(files[i]);
    ck_assert(chdir("/") == 0 && rmdir(folder) == 0);
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* Adds the rows of a table that the batch picks to a total, and counts them. */
static gw_program *running_total(void) {
    const gw_node picks = gw_batch(g, "picks", (gw_shape){1, {8}}),
                  table = gw_const_tensor(g, NULL, (gw_shape){2, {2, 3}},
                                          (double[]){1, 2, 3, 10, 20, 30}),
                  count = gw_const(g, 100),
                  total = gw_const_tensor(g, NULL, (gw_shape){1, {3}}, (double[]){0, 5, 0}),
                  rows = gw_gather(table, picks);
    const gw_update updates[] = {{count, gw_add(count, gw_row_count(picks))},
                                 {total, gw_add(total, gw_sum_axis(rows, 0))}};
    return gw_compile_with(1, &picks, 2, (gw_node[]){rows, count},
                           &(gw_compile_options){2, updates, .threads = 1});
}

static const char caller[] =
    "#include <assert.h>\n#include <math.h>\n#include <string.h>\n#include \"sum.h\"\n"
    "#define HOLDS(m, ...) assert(!memcmp(m.state, (float[]){__VA_ARGS__}, sizeof m.state))\n"
    "int main(void) {\n"
    "    sum_memory a, b;\n"
    "    float in[7] = {1, 0}, out[sum_out_size];\n"
    "    assert(sum_in_size == 2 && sum_out_size == 7 && sum_state_size == 4);\n"
    "    sum_reset(&a), sum_reset(&b);\n"
    "    assert(sum_run(&a, in, out) == 0 && sum_run(&a, in, out) == 0);\n"
    "    assert(out[0] == 10 && out[5] == 3 && out[6] == 102);\n"
    "    HOLDS(a, 104, 22, 49, 66);\n"
    "    HOLDS(b, 100, 0, 5, 0);\n"
    "    assert(sum_run(&b, in, in) == -1 && in[0] == 1);\n"
    "    b.state[0] = 7;\n"
    "    assert(sum_run(&b, in, out) == 0 && out[6] == 7);\n"
    "    in[1] = 2;\n"
    "    assert(sum_run(&a, in, out) == -1 && isnan(out[0]));\n"
    "    HOLDS(a, 104, 22, 49, 66);\n"
    "    sum_reset(&a);\n"
    "    HOLDS(a, 100, 0, 5, 0);\n"
    "}\n";

START_TEST(the_caller_owns_the_state) {
    gw_program *program = running_total();
    gw_c_report report;
    ck_assert_int_eq(gw_program_export(program, "sum.c", &(gw_c_options){.rows = 2}, &report),
                     GW_OK);
    ck_assert_uint_eq(report.arguments, 9 * sizeof(float));
    write_file("main.c", caller);
    ck_assert_int_eq(
        shell("cc -std=c99 -pedantic -Wall -Wextra -Werror main.c sum.c -lm && ./a.out"), 0);
    gw_program_free(program);
}
END_TEST

START_TEST(a_chain_of_steps_needs_two_buffers) {
    const gw_node x = gw_batch(g, "x", (gw_shape){2, {64, 100}}),
                  w = gw_tensor(g, "w", (gw_shape){2, {100, 100}}, NULL);
    gw_node y = x;
    for (size_t i = 0; i < 20; i++) y = gw_softmax(gw_matmul(y, w));
    gw_program *program = gw_compile(1, &x, 1, &y);
    gw_c_report report;
    ck_assert_int_eq(gw_program_export(program, "/dev/null", NULL, &report), GW_OK);
    ck_assert_uint_le(report.ram, 202 * sizeof(float));
    ck_assert_uint_eq(report.flash, 10000 * sizeof(float));
    gw_program_free(program);
}
END_TEST

static void expect_refusal(gw_program *program, const char *path, gw_c_options options,
                           const char *message) {
    ck_assert_int_ne(gw_program_export(program, path, &options, NULL), GW_OK);
    ASSERT_CONTAINS(gw_program_error(program), message);
    ck_assert_int_ne(access("sum.c", F_OK), 0);
}

START_TEST(a_refusal_writes_nothing) {
    const gw_node x = gw_batch(g, "x", (gw_shape){2, {4, 3}}), y = gw_exp(gw_at(x, 2));
    gw_program *program = gw_compile(1, &x, 1, &y);
    expect_refusal(program, "sum.c", (gw_c_options){0}, "its 4 rows, as its length is fixed by at");
    expect_refusal(program, "sum.c", (gw_c_options){.rows = 5}, "5 rows are more than the 4");
    expect_refusal(program, "sum.c", (gw_c_options){.name = "a b"}, "\"a b\" is no name for C");
    expect_refusal(program, NULL, (gw_c_options){0}, "the path is NULL");
    expect_refusal(program, "no/sum.c", (gw_c_options){.rows = 4}, "no/sum.c");
    write_file("sum.h", "int mine;\n");
    expect_refusal(program, "sum.c", (gw_c_options){.rows = 4},
                   "sum.h is not a header that gradweave wrote");
    unlink("sum.h");
    for (int again = 0; again < 2; again++)
        ck_assert_int_eq(gw_program_export(program, "sum.c", &(gw_c_options){.rows = 4}, NULL),
                         GW_OK);
    ck_assert_int_eq(gw_program_export(NULL, "sum.c", NULL, NULL), GW_ERROR_HANDLE);
    gw_program_free(program);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_folder, leave_folder);
    tcase_add_test(tests, the_caller_owns_the_state);
    tcase_add_test(tests, a_chain_of_steps_needs_two_buffers);
    tcase_add_test(tests, a_refusal_writes_nothing);
}
