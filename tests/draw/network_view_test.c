/* The network view, and running dot, which it does as the other views do. */
#include "picture_support.h"

#include <signal.h>
#include <sys/stat.h>

#include "base/number.h"
#include "picture/render.h"

static const gw_layer_view small_layers[] = {
    {3, (const double[]){11, 12, 13, -21, 22, 23}, (const double[]){0.1, 0.2, 0.3}, "tanh"},
    {1, (const double[]){7, NAN, 9}, NULL, NULL},
};
static const gw_network_view small = {
    2, 2, small_layers, (const char *const[]){"a<b>&\\N", "宽\nδ"}, (const char *const[]){"out"}};

START_TEST(weights_join_the_right_units) {
    ck_assert_int_eq(gw_draw_network(&small, "a.dot", NULL, NULL), GW_OK);
    char *edge = strstr(contents_of("a.dot"), "u0_1 -> u1_0 ");
    ck_assert_ptr_nonnull(edge);
    *strchr(edge, '\n') = '\0';
    ASSERT_HAS(edge, " -21 ");
    ASSERT_HAS(edge, "dashed");
    ck_assert_uint_eq(occurrences(contents_of("a.dot"), "dir=none"), 9);

    gw_draw_network(&small, "a.svg", &(gw_network_view_options){.title = HOSTILE_NAME}, NULL);
    const char *words = words_in_svg("a.svg");
    static const char *const expected[] = {HOSTILE_NAME,        "\na<b>&\\N\n", "\n宽\nδ\n",
                                           "\n3 units\ntanh\n", "\n0.2\n",      "\nout\n",
                                           "dotted: NaN"};
    for (size_t i = 0; i < 7; i++) ASSERT_HAS(words, expected[i]);
}
END_TEST

static double height_of_unit(const char *svg, const char *title) {
    const char *node = strstr(svg, title);
    ck_assert_ptr_nonnull(node);
    return gw_read_number(strstr(node, "cy=\"") + 4, NULL);
}

START_TEST(columns_are_in_order_and_centred) {
    gw_draw_network(&small, "a.svg", NULL, NULL);
    const char *svg = contents_of("a.svg");
    const double top = height_of_unit(svg, ">u1_0<"), middle = height_of_unit(svg, ">u1_1<");
    ck_assert(top < middle && middle < height_of_unit(svg, ">u1_2<"));
    ck_assert_double_eq_tol(height_of_unit(svg, ">u2_0<"), middle, 4);
    ck_assert_double_eq_tol(height_of_unit(svg, ">u0_0<"), (top + middle) / 2, 4);
}
END_TEST

START_TEST(wide_layers_lose_their_middle) {
    const gw_layer_view layers[] = {{.width = 256}, {.width = 10}};
    const gw_network_view wide = {.inputs = 784, .n_layers = 2, .layers = layers};
    ck_assert_int_eq(gw_draw_network(&wide, "a.svg", NULL, NULL), GW_OK);
    ck_assert_uint_eq(occurrences(contents_of("a.svg"), "<ellipse"), 30);
    const char *words = words_in_svg("a.svg");
    ck_assert_uint_eq(occurrences(words, "⋮"), 2);
    ASSERT_HAS(words, "784 inputs");
    ASSERT_HAS(words, "x₇₈₄");
}
END_TEST

START_TEST(bad_networks_are_refused) {
    gw_layer_view layer = {0};
    gw_network_view network = {.inputs = 1000, .n_layers = 1, .layers = &layer};
    ASSERT_FAILURE(gw_draw_network(NULL, "a.dot", NULL, &failure), GW_ERROR_ARGUMENT,
                   "needs inputs");
    ASSERT_FAILURE(gw_draw_network(&network, "a.dot", NULL, &failure), GW_ERROR_ARGUMENT,
                   "0 units");
    layer.width = SIZE_MAX;
    ASSERT_FAILURE(gw_draw_network(&network, "a.dot", NULL, &failure), GW_ERROR_ARGUMENT,
                   "layer 1");
    layer.width = 1000;
    const gw_network_view_options all = {.max_units = SIZE_MAX};
    ASSERT_FAILURE(gw_draw_network(&network, "a.dot", &all, &failure), GW_ERROR_LIMIT, "max_units");
    network.n_layers = SIZE_MAX;
    ASSERT_FAILURE(gw_draw_network(&network, "a.dot", NULL, &failure), GW_ERROR_LIMIT, "layers");
    ASSERT_FAILURE(gw_draw_network(&small, NULL, NULL, &failure), GW_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILURE(gw_draw_network(&small, "a.png/b", NULL, &failure), GW_ERROR_ARGUMENT,
                   ".svg, .pdf");
    ASSERT_FAILURE(gw_draw_network(&small, "no/a.svg", NULL, &failure), GW_ERROR_SYSTEM,
                   "no/a.svg");
    ck_assert_uint_eq(sweep_picture_folder(false), 0);
}
END_TEST

START_TEST(a_network_survives_every_failed_allocation) {
    ledger book = {0};
    const gw_network_view_options options = {.allocator = ledger_allocator(&book)};
    ck_assert_int_eq(gw_draw_network(&small, "a.gv", &options, NULL), GW_OK);
    for (size_t fail_at = book.requests; fail_at > 0; fail_at--) {
        book = (ledger){.fail_at = fail_at};
        ASSERT_FAILURE(gw_draw_network(&small, "b.png", &options, &failure), GW_ERROR_MEMORY,
                       "memory");
        ck_assert_uint_eq(book.blocks, 0);
    }
    ck_assert_uint_eq(sweep_picture_folder(false), 1);
}
END_TEST

START_TEST(the_extension_picks_the_format_of_any_path) {
    static const char *const cases[][2] = {{"-o a.PNG", "\x89PNG"},
                                           {"$(a); 'b'.pdf", "%PDF"},
                                           {"图.svg", "<?xml"},
                                           {"a.png.gv", "digraph"}};
    ck_assert_int_eq(gw_draw_network(&small, cases[_i][0], NULL, NULL), GW_OK);
    ck_assert_mem_eq(contents_of(cases[_i][0]), cases[_i][1], strlen(cases[_i][1]));
    ck_assert_uint_eq(sweep_picture_folder(false), 1);
}
END_TEST

static void write_file(const char *path, const char *first, const char *second) {
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "%s%s", first, second);
    fclose(file);
}

/* Renders a megabyte, more than a pipe holds, with `script` as dot; NULL is no dot at all. */
static gw_status render_with(const char *script, gw_failure *failure) {
#if !HAS_PROCESSES
    if (script) skip_test("there is no shell");
#endif
    if (script) write_file("dot", "#!/bin/sh\nPATH=/usr/bin:/bin\n", script);
    chmod("dot", 0700);
    const char *path = getenv("PATH");
    char *usual = strdup(path ? path : "");
    setenv("PATH", picture_folder, 1);
    gw_text dot = {0};
    gw_text_printf(&dot, "%1000000s", "");
    const gw_status status = gw_render_dot(&dot, "a.png", failure);
    gw_text_free(&dot);
    setenv("PATH", usual, 1);
    free(usual);
    return status;
}

START_TEST(a_failing_dot_is_quoted_and_the_old_file_stays) {
    static const char *const cases[][2] = {
        {NULL, "Install Graphviz"},
        {"echo half; echo 'Error: no room' >&2; exit 3", "status 3: Error: no room"},
        {"echo half; kill -KILL $$", "signal 9"},
        {"exit 0", "no picture"},
        {"tr ' ' x >&2; exit 1", "status 1: xxx"},
    };
    write_file("a.png", "old", "");
    ASSERT_FAILURE(render_with(cases[_i][0], &failure), GW_ERROR_SYSTEM, cases[_i][1]);
    ck_assert_str_eq(contents_of("a.png"), "old");
    ck_assert_uint_eq(sweep_picture_folder(false), cases[_i][0] ? 2 : 1);
}
END_TEST

START_TEST(a_dot_that_writes_while_it_reads_does_not_deadlock) {
    ck_assert_int_eq(render_with("echo Warning >&2; cat", NULL), GW_OK);
    ck_assert_uint_eq(strlen(contents_of("a.png")), 1000000);
}
END_TEST

START_TEST(edges_that_dot_cannot_curve_are_drawn_straight) {
    ck_assert_int_eq(
        render_with("echo $1; [ $1 = -Gsplines=line ] || ! echo Error: in routesplines >&2", NULL),
        GW_OK);
    ck_assert_str_eq(contents_of("a.png"), "-Gsplines=line\n");
}
END_TEST

START_TEST(dot_runs_for_a_caller_that_ignores_its_children) {
    signal(SIGCHLD, SIG_IGN);
    ck_assert_int_eq(render_with("echo picture", NULL), GW_OK);
    ck_assert_int_eq(render_with("echo half; echo Error >&2; exit 1", NULL), GW_ERROR_SYSTEM);
    signal(SIGCHLD, SIG_DFL);
    ck_assert_str_eq(contents_of("a.png"), "picture\n");
}
END_TEST

START_TEST(dot_runs_for_a_caller_that_closed_a_standard_stream) {
    const int saved = dup(_i);
    close(_i);
    const gw_status status = gw_draw_network(&small, "a.svg", NULL, NULL);
    dup2(saved, _i);
    close(saved);
    ck_assert_int_eq(status, GW_OK);
    ASSERT_HAS(contents_of("a.svg"), "</svg>");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_picture_folder, leave_picture_folder);
    tcase_add_test(tests, weights_join_the_right_units);
    tcase_add_test(tests, columns_are_in_order_and_centred);
    tcase_add_test(tests, wide_layers_lose_their_middle);
    tcase_add_test(tests, bad_networks_are_refused);
    tcase_add_test(tests, a_network_survives_every_failed_allocation);
    tcase_add_loop_test(tests, the_extension_picks_the_format_of_any_path, 0, 4);
    tcase_add_loop_test(tests, a_failing_dot_is_quoted_and_the_old_file_stays, 0, 5);
    tcase_add_test(tests, a_dot_that_writes_while_it_reads_does_not_deadlock);
    tcase_add_test(tests, edges_that_dot_cannot_curve_are_drawn_straight);
    tcase_add_test(tests, dot_runs_for_a_caller_that_ignores_its_children);
    tcase_add_loop_test(tests, dot_runs_for_a_caller_that_closed_a_standard_stream, 0, 3);
}
