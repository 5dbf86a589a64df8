/* What must be the same on every system. The expected values are those of x86-64 Linux. */
#include "scratch.h"

#include "base/random.h"

static uint64_t digest_of(const char *bytes, size_t size) {
    uint64_t digest = size;
    for (size_t i = 0; i < size; i++) digest = gw_scramble(digest + (unsigned char)bytes[i]);
    return digest;
}

START_TEST(a_seed_saves_the_same_bytes) {
    static const uint64_t expected[] = {
        [GW_DOUBLE] = 18432505712715503205U, [GW_FLOAT] = 5213478181577240099U};
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = (gw_type)_i});
    gw_seed(g, 0x123456789ABCDEFU);
    gw_layer_new(g, "δ", 5, 7, NULL);
    const gw_node draws = gw_matrix(g, "draws", 3, 37, NULL), uniform = gw_random_uniform(draws);
    for (size_t i = 0; i < gw_size(draws); i++) gw_set_at(draws, i, gw_value_at(uniform, i));
    const scratch_file file = scratch_with("", 0);
    ck_assert_int_eq(gw_save(g, file.path), GW_OK);
    char bytes[4096];
    const size_t size = scratch_contents(file.path, bytes, sizeof bytes);
    unlink(file.path);
    gw_graph_free(g);
    ck_assert_uint_eq(digest_of(bytes, size), expected[_i]);
}
END_TEST

/* Any other shuffle, mask or first weight would move the result by far more than rounding does. */
START_TEST(a_seed_trains_the_same_network) {
    enum { ROWS = 50 };
    double inputs[2 * ROWS], targets[ROWS], output;
    gw_random random = {1};
    for (size_t i = 0; i < ROWS; i++) {
        inputs[2 * i] = gw_random_between(&random, -1, 1);
        inputs[2 * i + 1] = gw_random_between(&random, -1, 1);
        targets[i] = inputs[2 * i] * inputs[2 * i + 1];
    }
    gw_graph *g = gw_graph_new();
    gw_mlp *mlp =
        gw_mlp_new(g, 3, (size_t[]){2, 9, 1},
                   &(gw_mlp_options){.hidden = GW_TANH, .dropout = 0.1, .seed = UINT64_MAX / 3});
    const gw_train_options options = {{GW_SGD, .rate = 0.2}, .batch = 8, .epochs = 20, .seed = 7};
    ck_assert_int_eq(
        gw_mlp_train(mlp, &(gw_rows){ROWS, .doubles = {inputs, targets}}, &options, NULL), GW_OK);
    gw_mlp_predict(mlp, 1, inputs, &output);
    ASSERT_CLOSE(output, 0.033299726603406556, 1e-11);
    gw_mlp_free(mlp);
    gw_graph_free(g);
}
END_TEST

/* Each tensor is allowed, and nothing is allocated for it. Their bytes together would wrap round.
 */
START_TEST(a_program_too_large_to_count_is_refused) {
    enum { COUNT = 16 };
    const size_t side = (size_t)1 << (SIZE_MAX > UINT32_MAX ? 20 : 14);
    gw_graph *g = gw_graph_new();
    const gw_node x = gw_const(g, 0), huge = gw_broadcast(x, (gw_shape){2, {side, side}});
    gw_node ys[COUNT];
    for (size_t i = 0; i < COUNT; i++) ys[i] = gw_shift(huge, (double)i);
    ASSERT_NO_ERROR(g);
    ck_assert_ptr_null(gw_compile(1, &x, COUNT, ys));
    ASSERT_ERROR(g, "elements in all");
    gw_graph_free(g);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_seed_saves_the_same_bytes, 0, 2);
    tcase_add_test(tests, a_seed_trains_the_same_network);
    tcase_add_test(tests, a_program_too_large_to_count_is_refused);
}
