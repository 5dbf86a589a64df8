/* Layers, networks and trainers with bad arguments, and without memory. */
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"

static const double corners[] = {0, 0, 0, 1, 1, 0, 1, 1}, or_targets[] = {0, 1, 1, 1};
static const gw_rows rows = {.count = 4, .doubles = {corners, or_targets}};
static const size_t widths[] = {2, 3, 1};

/* The call must fail, and leave an error with that cause on g. */
#define ASSERT_REFUSED(failed, cause)                                                              \
    do {                                                                                           \
        ck_assert(failed);                                                                         \
        ASSERT_ERROR(g, cause);                                                                    \
    } while (0)

static void assert_network_calls_fail(gw_mlp *mlp, gw_node x) {
    double out[4];
    float narrow[4] = {0};
    const gw_plot_function function = gw_mlp_function(mlp, NULL);
    const gw_status statuses[] = {gw_mlp_train(mlp, &rows, NULL, NULL),
                                  gw_mlp_predict(mlp, 4, corners, out),
                                  gw_mlp_predict_float(mlp, 1, narrow, &narrow[2]),
                                  gw_mlp_scores(mlp, 4, corners, out),
                                  function.evaluate(4, corners, out, function.data),
                                  gw_mlp_draw(mlp, NULL, NULL, "never.dot", NULL),
                                  gw_perceptron_train(mlp, &rows, NULL, NULL),
                                  gw_perceptron_boundary(mlp, 0, 3, out),
                                  gw_perceptron_set_boundary(mlp, 0, 3, corners)};
    for (size_t i = 0; i < GW_LENGTH(statuses); i++) ck_assert_int_eq(statuses[i], GW_ERROR_HANDLE);
    ck_assert_ptr_null(gw_mlp_trainer(mlp, NULL));
    ck_assert(!gw_size(gw_mlp_apply(mlp, x)) && !gw_size(gw_mlp_net(mlp, x)));
    ck_assert(!gw_size(gw_mlp_loss(mlp, x, x)));
}

START_TEST(null_and_zeroed_arguments_are_errors) {
    const gw_node none = {0};
    assert_network_calls_fail(NULL, none);
    ck_assert(!gw_mlp_new(NULL, 3, widths, NULL) && !gw_perceptron_new(NULL, 2, 1));
    ck_assert(!gw_mlp_inspect(NULL).graph && !gw_size(gw_layer_new(NULL, "a", 1, 1, NULL).weights));
    ck_assert(!gw_size(gw_layer_apply(NULL, none)) && !gw_size(gw_layer_net(NULL, none)));
    ck_assert(!gw_size(gw_layer_norm(none, none, none)) && !gw_size(gw_dropout(none, 0.5)));
    ck_assert(!gw_size(gw_activate(none, GW_RELU)));
    ck_assert(!gw_optimizer_new(none, 0, NULL, NULL));
    ck_assert(!gw_optimizer_from_gradients(1, NULL, NULL, NULL));
    ck_assert(!gw_optimizer_from_gradients(1, &none, &none, NULL));
    ck_assert(!gw_trainer_new(NULL, NULL) && !gw_trainer_new(&(gw_objective){0}, NULL));
    ck_assert(gw_train(NULL, &rows, NULL, NULL) && gw_train(&(gw_objective){0}, &rows, NULL, NULL));
    ck_assert(gw_trainer_fit(NULL, &rows, NULL) && gw_trainer_steps(NULL, &rows, NULL));
    ck_assert(isnan(gw_trainer_loss(NULL, &rows)));
    gw_mlp_free(NULL);
    gw_trainer_free(NULL);
    gw_optimizer_free(NULL);
}
END_TEST

START_TEST(dropped_and_foreign_nodes_are_errors) {
    gw_graph *g = gw_graph_new(), *other = gw_graph_new();
    gw_mlp *mlp = gw_mlp_new(g, 3, widths, NULL);
    gw_trainer *trainer = gw_mlp_trainer(mlp, NULL);
    const gw_node foreign = gw_vector(other, "x", 2, NULL), loss = gw_sin(gw_var(g, "w", 1));
    ck_assert(!gw_size(gw_mlp_apply(mlp, foreign)) && gw_error(other));
    gw_error_clear(g);
    ASSERT_REFUSED(!gw_optimizer_new(loss, 1, &foreign, NULL), "not of this graph");
    ASSERT_REFUSED(!gw_trainer_new(&(gw_objective){.loss = loss, .inputs = {foreign}}, NULL),
                   "input 0 is not in the same graph");

    gw_graph_reset(g);
    ck_assert_int_eq(gw_trainer_fit(trainer, &rows, NULL), GW_ERROR_HANDLE);
    gw_error_clear(g);
    ck_assert_int_eq(gw_trainer_steps(trainer, &rows, NULL), GW_ERROR_HANDLE);
    gw_error_clear(g);
    assert_network_calls_fail(mlp, gw_vector(g, "x", 2, NULL));
    gw_graph_free(g);
    gw_graph_free(other);
    gw_trainer_free(trainer);
    gw_mlp_free(mlp);
}
END_TEST

START_TEST(bad_designs_are_named_and_leave_no_nodes) {
    const struct {
        gw_mlp_options options;
        const char *cause;
    } cases[] = {{{.loss = (gw_loss)7}, "unknown loss"},
                 {{.dropout = 1}, "dropout"},
                 {{.output = (gw_activation)77}, "unknown activation"},
                 {{.output = GW_SOFTMAX}, "always 1"},
                 {{.output = GW_RELU, .loss = GW_CROSS_ENTROPY}, "needs probabilities"},
                 {{.name = "a name that leaves no room for the number of each of the layers"},
                  "at most 63 bytes"}};
    gw_graph *g = gw_graph_new();
    for (size_t i = 0; i < GW_LENGTH(cases); i++)
        ASSERT_REFUSED(!gw_mlp_new(g, 3, widths, &cases[i].options), cases[i].cause);
    ASSERT_REFUSED(!gw_mlp_new(g, 1, widths, NULL), "two widths");
    ASSERT_REFUSED(!gw_mlp_new(g, 3, NULL, NULL), "two widths");
    ASSERT_REFUSED(!gw_mlp_new(g, SIZE_MAX, widths, NULL), "more layers");
    ASSERT_REFUSED(!gw_mlp_new(g, 3, (size_t[]){2, 3, 0}, NULL), "at least 1");
    ASSERT_REFUSED(!gw_perceptron_new(g, SIZE_MAX / 2 + 2, 2), "elements");
    ck_assert_uint_eq(gw_node_count(g), 0);
    gw_graph_free(g);
}
END_TEST

START_TEST(bad_parts_are_named_and_leave_no_nodes) {
    gw_graph *g = gw_graph_new();
    gw_mlp *mlp = gw_mlp_new(g, 3, widths, NULL), *perceptron = gw_perceptron_new(g, 2, 1);
    const gw_node x = gw_vector(g, "x", 2, NULL), sum = gw_sum(x);
    const size_t nodes = gw_node_count(g);
    double out[4];
    ASSERT_REFUSED(!gw_size(gw_mlp_loss(mlp, x, x)), "squared_error");
    ASSERT_REFUSED(!gw_size(gw_activate(x, (gw_activation)77)), "no activation 77");
    ASSERT_REFUSED(!gw_size(gw_layer_apply(&(gw_layer){0}, x)), "gw_layer_new");
    ASSERT_REFUSED(!gw_size(gw_dropout(x, NAN)), "probability");
    ASSERT_REFUSED(!gw_optimizer_new(sum, 1, NULL, NULL), "variables are NULL");
    ASSERT_REFUSED(!gw_optimizer_new(sum, 1, &sum, NULL), "not a variable");
    ASSERT_REFUSED(!gw_optimizer_from_gradients(1, &x, NULL, NULL), "gradients are NULL");
    ASSERT_REFUSED(!gw_optimizer_from_gradients(1, &x, &sum, NULL), "shape of its variable");
    ASSERT_REFUSED(gw_mlp_predict(mlp, 4, NULL, out), "an array is NULL");
    ASSERT_REFUSED(gw_mlp_draw(mlp, NULL, NULL, "network.bmp", NULL), "network.bmp");
    ASSERT_REFUSED(gw_perceptron_train(mlp, &rows, NULL, NULL), "one layer of sign");
    ASSERT_REFUSED(gw_perceptron_train(perceptron, NULL, NULL, NULL), "no training rows");
    ASSERT_REFUSED(gw_perceptron_boundary(perceptron, 1, 3, out), "a unit below 1");
    ck_assert_uint_eq(gw_node_count(g), nodes);
    gw_mlp_free(mlp);
    gw_mlp_free(perceptron);
    gw_graph_free(g);
}
END_TEST

START_TEST(bad_rows_and_options_are_named) {
    const struct {
        gw_rows rows;
        gw_train_options options;
        const char *cause;
    } cases[] = {
        {{0}, {.epochs = 1}, "no training rows"},
        {{.count = 4, .doubles = {corners}}, {.epochs = 1}, "need 2 arrays"},
        {{4, {corners}, {NULL, (float[4]){0}}}, {.epochs = 1}, "all doubles or all floats"},
        {{.count = SIZE_MAX, .doubles = {corners, corners}}, {.epochs = 1}, "more than memory"},
        {{.count = 1, .doubles = {corners, corners}}, {.validation = 0.5}, "cannot be split"},
        {rows, {.validation = 1}, "validation fraction"},
        {rows, {.validation = 0.5, .validation_rows = &rows}, "not both"},
        {rows, {.validation_rows = &(gw_rows){0}}, "no validation rows"},
        {rows, {.schedule = (gw_schedule)9}, "unknown schedule"}};
    gw_graph *g = gw_graph_new();
    gw_mlp *mlp = gw_mlp_new(g, 3, widths, NULL);
    for (size_t i = 0; i < GW_LENGTH(cases); i++)
        ASSERT_REFUSED(gw_mlp_train(mlp, &cases[i].rows, &cases[i].options, NULL), cases[i].cause);
    ASSERT_REFUSED(!gw_mlp_trainer(mlp, &(gw_train_options){.batch = GW_FULL_BATCH}),
                   "the number of rows");
    ASSERT_REFUSED(!gw_mlp_trainer(mlp, &(gw_train_options){.batch = SIZE_MAX / 2}), "");
    ck_assert_uint_eq(gw_node_count(g), 4);
    gw_mlp_free(mlp);
    gw_graph_free(g);
}
END_TEST

START_TEST(bad_objectives_are_named) {
    gw_graph *g = gw_graph_new();
    const gw_node x = gw_batch(g, "x", (gw_shape){1, {4}}),
                  t = gw_batch(g, "t", (gw_shape){1, {5}});
    const gw_node each = gw_mul(x, gw_var(g, "w", 1)), loss = gw_mean(each);
    const struct {
        gw_objective objective;
        const char *cause;
    } cases[] = {{{.loss = each, .inputs = {x}}, "4 elements, not one"},
                 {{.loss = loss}, "no inputs"},
                 {{.loss = loss, .inputs = {t}}, "the batch x"},
                 {{.loss = loss, .inputs = {x, t}}, "input 1 does not match"},
                 {{.loss = gw_mean(x), .inputs = {x}}, "no variable"},
                 {{.loss = loss, .inputs = {x}, .n_updates = 1}, "n_updates"},
                 {{.loss = loss, .inputs = {x}, .n_updates = 1, .updates = &(gw_update){.leaf = x}},
                  "update 0"}};
    ASSERT_NO_ERROR(g);
    for (size_t i = 0; i < GW_LENGTH(cases); i++)
        ASSERT_REFUSED(!gw_trainer_new(&cases[i].objective, NULL), cases[i].cause);
    gw_graph_free(g);
}
END_TEST

static gw_status use_an_mlp(gw_graph *g) {
    const gw_mlp_options design = {.layer_norm = true, .dropout = 0.5};
    gw_mlp *mlp = gw_mlp_new(g, 3, widths, &design);
    double outputs[4];
    gw_mlp_train(mlp, &rows, &(gw_train_options){.epochs = 1, .batch = 2, .validation = 0.25},
                 NULL);
    const gw_status status = gw_mlp_predict(mlp, 4, corners, outputs);
    gw_mlp_free(mlp);
    return status;
}

static gw_status use_a_perceptron(gw_graph *g) {
    char path[] = "/tmp/gradweave-XXXXXX.dot";
    close(mkstemps(path, 4));
    gw_mlp *perceptron = gw_perceptron_new(g, 2, 1);
    gw_perceptron_train(perceptron, &rows, NULL, NULL);
    const gw_status status = gw_mlp_draw(perceptron, NULL, NULL, path, NULL);
    gw_mlp_free(perceptron);
    unlink(path);
    return status;
}

START_TEST(every_allocation_can_fail) {
    gw_status (*const use)(gw_graph *) = _i ? use_an_mlp : use_a_perceptron;
    for (size_t n = 1;; n++) {
        ledger book = {0};
        gw_graph *g = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
        book.fail_at = book.requests + n;
        const gw_status status = use(g);
        const bool refused = book.requests >= book.fail_at;
        book.fail_at = 0;
        ck_assert_int_eq(status == GW_OK, !gw_error(g));
        ck_assert_msg(status == GW_OK || (refused && gw_error_status(g) == GW_ERROR_MEMORY),
                      "request %zu: %s", n, gw_error(g));
        gw_error_clear(g);
        ck_assert_uint_eq(gw_scope_of(gw_var(g, NULL, 1)), 0);
        if (n % 16 == 0) ck_assert_int_eq(use(g), GW_OK);
        gw_graph_free(g);
        ck_assert_uint_eq(book.blocks, 0);
        if (!refused) break;
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, null_and_zeroed_arguments_are_errors);
    tcase_add_test(tests, dropped_and_foreign_nodes_are_errors);
    tcase_add_test(tests, bad_designs_are_named_and_leave_no_nodes);
    tcase_add_test(tests, bad_parts_are_named_and_leave_no_nodes);
    tcase_add_test(tests, bad_rows_and_options_are_named);
    tcase_add_test(tests, bad_objectives_are_named);
    tcase_add_loop_test(tests, every_allocation_can_fail, 0, 2);
}
