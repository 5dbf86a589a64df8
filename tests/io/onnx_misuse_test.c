/* What gw_write_onnx refuses, and what it makes of names and modes. onnx_test.py runs its files. */
#include "scratch.h"

static gw_graph *g;
static gw_node x;
static scratch_file file;
static char contents[1 << 16];
static size_t size;

static void open_graph(void) {
    g = gw_graph_new();
    x = gw_batch(g, "x", (gw_shape){2, {3, 3}});
    file = scratch_with("old", 3);
}

static void close_graph(void) {
    gw_graph_free(g);
    unlink(file.path);
}

static gw_status write_output(gw_node y, const gw_onnx_options *options) {
    const gw_status status = gw_write_onnx(1, &x, 1, &y, file.path, options);
    size = scratch_contents(file.path, contents, sizeof contents);
    return status;
}

static bool file_holds(const char *text) { return memmem(contents, size, text, strlen(text)); }

static void expect_refusal(gw_node y, const gw_onnx_options *options, const char *message) {
    ASSERT_NO_ERROR(g);
    ck_assert_int_ne(write_output(y, options), GW_OK);
    ASSERT_ERROR(g, message);
    ck_assert_str_eq(contents, "old");
}

static double twice(const double *operands, void *data) { return (void)data, 2 * operands[0]; }

START_TEST(an_op_that_onnx_lacks_is_named) {
    static const gw_custom_op own = {"twice", 1, .scalar = twice};
    expect_refusal(gw_exp(gw_name(gw_lgamma(x), "g")), NULL, "the op lgamma, of 'g' (3,3)");
    expect_refusal(gw_polygamma(x, 1), NULL, "the op polygamma");
    expect_refusal(gw_inv(x), NULL, "the op inv");
    expect_refusal(gw_solve(x, x), NULL, "the op solve");
    expect_refusal(gw_logdet(x), NULL, "the op logdet");
    expect_refusal(gw_cholesky(x), NULL, "the op cholesky");
    expect_refusal(gw_custom(&own, &x), NULL, "the op twice");
    const bool is_small = gw_branch(gw_less(gw_sum(x), gw_number(g, 1)));
    expect_refusal(is_small ? gw_exp(x) : x, NULL, "the op branch");
}
END_TEST

START_TEST(what_fixes_the_batch_is_named) {
    const gw_node w = gw_tensor(g, "w", gw_shape_of(x), NULL);
    const gw_node ys[] = {gw_at(x, 0),
                          gw_slice(x, 0, 1, 3),
                          gw_add(x, w),
                          gw_matmul(w, x),
                          gw_concat(2, (gw_node[]){x, x}, 0),
                          gw_concat(2, (gw_node[]){x, w}, 1)};
    const char *const messages[] = {"op at on 'x'", "op slice on 'x'",  "op add on 'w'",
                                    "op matmul",    "op concat on 'x'", "op concat on 'w'"};
    expect_refusal(ys[_i], NULL, messages[_i]);
    ck_assert_int_eq(write_output(ys[_i], &(gw_onnx_options){.fixed_batch = true}), GW_OK);
    ck_assert(!file_holds("batch"));
}
END_TEST

START_TEST(bad_arguments_are_refused) {
    const gw_node other = gw_batch(g, "other", gw_shape_of(x));
    expect_refusal(gw_add(x, other), NULL, "'other' (3,3) is not among the inputs");
    const gw_metadata notes[] = {{"key", "a"}, {"key", "b"}, {"\xff", "c"}};
    expect_refusal(x, &(gw_onnx_options){.n_metadata = 2, .metadata = notes}, "metadata 1");
    expect_refusal(x, &(gw_onnx_options){.n_metadata = 2, .metadata = notes + 1}, "metadata 1");
    expect_refusal((gw_node){0}, NULL, "write_onnx");
    gw_write_onnx(2, (gw_node[]){x, x}, 1, &x, file.path, NULL);
    ASSERT_ERROR(g, "input 1 is listed twice");
    gw_write_onnx(1, &x, 1, &x, NULL, NULL);
    ASSERT_ERROR(g, "needs a path");
    ck_assert_int_eq(gw_write_onnx(1, &x, 1, &x, "/nonexistent/a.onnx", NULL), GW_ERROR_SYSTEM);
    ASSERT_ERROR(g, "/nonexistent/a.onnx");
    ck_assert_int_eq(gw_write_onnx(0, NULL, 0, NULL, file.path, NULL), GW_ERROR_HANDLE);
}
END_TEST

START_TEST(names_stay_text) {
    const char *name = "Add(#1,>2);δ %s'";
    const gw_node w = gw_tensor(g, name, (gw_shape){1, {3}}, NULL);
    ck_assert_int_eq(write_output(gw_name(gw_mul(x, w), "x"), NULL), GW_OK);
    ck_assert(file_holds(name) && file_holds("x_") && file_holds("batch"));
}
END_TEST

START_TEST(training_is_left_out) {
    gw_set(gw_training(g), 1);
    ck_assert_int_eq(write_output(gw_dropout(x, 0.5), NULL), GW_OK);
    ck_assert(!file_holds("Random"));
    ck_assert_double_eq(gw_value(gw_training(g)), 1);
}
END_TEST

START_TEST(floats_take_half_the_room) {
    const gw_node y = gw_matmul(x, gw_tensor(g, "w", (gw_shape){2, {3, 1000}}, NULL));
    write_output(y, NULL);
    const size_t in_double = size;
    write_output(y, &(gw_onnx_options){.as_float = true});
    ck_assert(in_double > 3000 * sizeof(double) && size < 3100 * sizeof(float));
}
END_TEST

START_TEST(each_request_for_memory_may_be_refused) {
    ledger book = {0};
    gw_graph_free(g);
    g = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
    x = gw_batch(g, "x", (gw_shape){2, {2, 3}});
    const gw_node h = gw_state_like(x);
    gw_node y;
    gw_scan(2, 1, &(gw_carry){x, h, gw_expm1(h)}, &y, NULL);
    ck_assert_int_eq(write_output(y, NULL), GW_OK);
    const size_t whole = size, blocks = book.blocks;
    for (size_t n = 1; n == 1 || book.requests >= book.fail_at; n++) {
        book.fail_at = book.requests + n;
        const gw_status status = write_output(y, NULL);
        ck_assert_int_eq(status, book.requests >= book.fail_at ? GW_ERROR_MEMORY : GW_OK);
        ck_assert(size == whole && book.blocks == blocks);
        gw_error_clear(g);
    }
    gw_graph_free(g);
    g = NULL;
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, open_graph, close_graph);
    tcase_add_test(tests, an_op_that_onnx_lacks_is_named);
    tcase_add_loop_test(tests, what_fixes_the_batch_is_named, 0, 6);
    tcase_add_test(tests, bad_arguments_are_refused);
    tcase_add_test(tests, names_stay_text);
    tcase_add_test(tests, training_is_left_out);
    tcase_add_test(tests, floats_take_half_the_room);
    tcase_add_test(tests, each_request_for_memory_may_be_refused);
}
