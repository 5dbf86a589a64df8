/* A run that goes on from a checkpoint gives the bits of an unbroken one. */
#include "scratch.h"

#include "base/memory.h"
#include "base/random.h"

/* Progress reports are closer together for a larger state. The ballast brings one into each epoch.
 */
enum { ROWS = 5500, BATCH = 64, INPUTS = 3, BALLAST = 32000, FILE_ROOM = 1 << 20 };

static double inputs[ROWS * INPUTS], targets[ROWS];
static const gw_rows rows = {ROWS, .doubles = {inputs, targets}};
static scratch_file file;
static char bytes[FILE_ROOM];

static void set_up(void) {
    gw_random random = {5};
    for (size_t i = 0; i < ROWS * INPUTS; i++) inputs[i] = gw_random_between(&random, -1, 1);
    for (size_t i = 0; i < ROWS; i++)
        targets[i] = inputs[INPUTS * i] + gw_random_between(&random, -3, 3);
    file = scratch_with("", 0);
    unlink(file.path);
}

static void tear_down(void) { unlink(file.path); }

typedef struct {
    gw_graph *graph;
    gw_trainer *trainer;
    gw_node x, y, carried, factor;
    size_t reports, stop_at, save_at;
    double stopped_in; /* the fraction of its epoch */
} network;

/* It also changes the rate and a leaf that is not trained. */
static bool follow(const gw_progress *progress, void *data) {
    network *net = data;
    if (progress->fraction == 1 && progress->epoch == 1) {
        gw_set(net->factor, 0.7);
        gw_trainer_set_rate(net->trainer, 0.9 * gw_trainer_rate(net->trainer));
    }
    if (++net->reports == net->save_at) gw_trainer_save(net->trainer, file.path);
    net->stopped_in = progress->fraction;
    return net->reports != net->stop_at;
}

static void build(network *net, gw_type type, size_t width, gw_train_options options) {
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = type});
    *net = (network){g, .x = gw_batch(g, "x", (gw_shape){2, {BATCH, INPUTS}}),
                     .carried = gw_const(g, 0), .factor = gw_const(g, 1)};
    const gw_node t = gw_batch(g, "t", (gw_shape){2, {BATCH, 1}});
    const gw_node ballast = gw_const_tensor(g, NULL, (gw_shape){1, {BALLAST}}, NULL);
    const gw_node h = gw_nn_batch_norm(gw_nn_linear(net->x, "fc1", width, NULL), "norm", NULL);
    const gw_node y = gw_nn_linear(gw_dropout(gw_relu(h), 0.2), "fc2", 1, NULL);
    net->y = gw_add(gw_mul(y, net->factor), gw_scale(net->carried, 0.1));
    const gw_update updates[] = {{net->carried, gw_mean(net->y)}, {ballast, ballast}};
    const gw_objective objective = {gw_mean(gw_square(gw_sub(net->y, t))), .inputs = {net->x, t},
                                    .n_updates = 2, .updates = updates};
    options.progress = follow;
    options.progress_data = net;
    net->trainer = gw_trainer_new(&objective, &options);
    ASSERT_NO_ERROR(g);
}

static void release(const network *net) {
    ASSERT_NO_ERROR(net->graph);
    gw_trainer_free(net->trainer);
    gw_graph_free(net->graph);
}

static void assert_same_leaves(gw_graph *a, gw_graph *b) {
    static double first[BALLAST], second[BALLAST];
    ck_assert_uint_eq(gw_node_count(a), gw_node_count(b));
    for (size_t i = 0; i < gw_node_count(a); i++) {
        const gw_node leaf = gw_node_at(a, i);
        if (gw_inspect(leaf).operands > 0) continue;
        gw_values(leaf, gw_size(leaf), first);
        gw_values(gw_node_at(b, i), gw_size(leaf), second);
        if (memcmp(first, second, gw_size(leaf) * sizeof *first) != 0)
            ck_abort_msg("leaf %zu differs: %.17g and %.17g", i, *first, *second);
    }
}

static void assert_same_reports(const gw_train_report *a, const gw_train_report *b) {
    ck_assert(a->ending == b->ending && a->epochs == b->epochs && a->steps == b->steps);
    ck_assert_uint_eq(a->kept_epoch, b->kept_epoch);
    ASSERT_RELATIVE(a->loss, b->loss, 0);
    ASSERT_RELATIVE(a->validation_loss, b->validation_loss, 0);
}

/* The 30 cases pair each method with each schedule. Odd reports come in mid-epoch. */
START_TEST(a_resumed_run_gives_the_same_bits) {
    enum { BY_OPTION, SAVED_AFTER, SAVED_DURING };
    const size_t i = (size_t)_i, way = i / 2 % 3;
    const gw_type type = i % 7 == 3 ? GW_DOUBLE : GW_FLOAT;
    const gw_override overrides[] = {{.names = "fc1.bias", .frozen = true}};
    gw_train_options options = {
        .optimizer = {(gw_method)(i / 5), 0.05, .n_overrides = 1, .overrides = overrides},
        .schedule = (gw_schedule)(i % 5),
        .warmup_steps = 100 * (i % 2),
        .epochs = 7,
        .patience = 3,
        .validation = i % 4 == 1 ? 0 : 0.15,
        .in_order = i % 9 == 8,
        .seed = i};
    network whole, broken;
    gw_train_report expected, report;
    build(&whole, type, 4, options);
    gw_trainer_fit(whole.trainer, &rows, &expected);

    if (way == BY_OPTION) options.checkpoint = file.path;
    build(&broken, type, 4, options);
    broken.stop_at = 1 + i % 7;
    if (way == SAVED_DURING) broken.save_at = broken.stop_at++;
    gw_trainer_fit(broken.trainer, &rows, &report);
    ck_assert_int_eq(report.ending, GW_ENDED_BY_CALLBACK);
    ck_assert((broken.stopped_in < 1) == (broken.stop_at % 2 == 1));
    if (way == SAVED_AFTER) gw_trainer_save(broken.trainer, file.path);
    release(&broken);

    for (size_t turn = 0; turn < (way == BY_OPTION ? 2 : 1); turn++) { /* then it is finished */
        build(&broken, type, 4, options);
        if (way != BY_OPTION) gw_trainer_load(broken.trainer, file.path);
        gw_trainer_fit(broken.trainer, &rows, &report);
        ASSERT_NO_ERROR(broken.graph);
        ck_assert_uint_lt(broken.reports, whole.reports);
        assert_same_reports(&report, &expected);
        assert_same_leaves(whole.graph, broken.graph);
        release(&broken);
    }
    release(&whole);
}
END_TEST

START_TEST(steps_and_whole_runs_go_on_from_a_checkpoint) {
    network first, second;
    build(&first, GW_FLOAT, 4, (gw_train_options){.epochs = 1});
    build(&second, GW_FLOAT, 4, (gw_train_options){.epochs = 1});
    gw_trainer_fit(first.trainer, &rows, NULL);
    gw_trainer_steps(first.trainer, &rows, NULL);
    gw_trainer_save(first.trainer, file.path);
    gw_trainer_load(second.trainer, file.path);
    for (network *net = &first; net; net = net == &first ? &second : NULL) {
        gw_trainer_steps(net->trainer, &rows, NULL);
        gw_trainer_fit(net->trainer, &rows, NULL);
    }
    assert_same_leaves(first.graph, second.graph);
    release(&first);
    release(&second);
}
END_TEST

/* The second call builds its dropout anew, in the graph that has trained already. */
START_TEST(an_mlp_runs_on_for_more_epochs) {
    double outputs[2];
    for (size_t broken = 0; broken < 2; broken++) {
        gw_graph *g = gw_graph_new();
        gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){INPUTS, 4, 1}, &(gw_mlp_options){.dropout = 0.3});
        gw_train_options options = {.epochs = 1, .checkpoint = broken ? file.path : NULL};
        if (broken) gw_mlp_train(mlp, &rows, &options, NULL);
        options.epochs = 3;
        gw_mlp_train(mlp, &rows, &options, NULL);
        gw_mlp_predict(mlp, 1, inputs, &outputs[broken]);
        ASSERT_NO_ERROR(g);
        gw_mlp_free(mlp);
        gw_graph_free(g);
    }
    ASSERT_RELATIVE(outputs[1], outputs[0], 0);
}
END_TEST

START_TEST(a_recurrent_network_goes_on_with_the_state_that_it_carries) {
    gw_graph *graphs[2];
    for (size_t broken = 0; broken < 2; broken++) {
        gw_graph *g = graphs[broken] = gw_graph_new();
        const gw_node x = gw_batch(g, "x", (gw_shape){3, {4, INPUTS, 1}});
        const gw_node h = gw_const_tensor(g, "h", (gw_shape){3, {2, 4, 5}}, NULL);
        gw_recurrent_state last;
        const gw_nn_recurrent_options gru = {
            .layers = 2, .batch_first = true, .dropout = 0.3, .first.h = h, .last = &last};
        const gw_node y = gw_nn_linear(gw_nn_gru(x, "gru", 5, &gru), "fc", 1, NULL);
        const gw_objective objective = {gw_mean(gw_square(gw_sub(y, x))), .inputs = {x},
                                        .n_updates = 1, .updates = &(gw_update){h, last.h}};
        const gw_rows few = {12, .doubles = {inputs}};
        gw_train_options options = {.epochs = 1, .checkpoint = broken ? file.path : NULL};
        if (broken) gw_train(&objective, &few, &options, NULL);
        options.epochs = 2;
        gw_train(&objective, &few, &options, NULL);
        ASSERT_NO_ERROR(g);
        ck_assert(gw_value_at(h, 0) != 0);
    }
    assert_same_leaves(graphs[0], graphs[1]);
    gw_graph_free(graphs[0]);
    gw_graph_free(graphs[1]);
}
END_TEST

START_TEST(weights_set_after_a_stop_are_saved) {
    network net;
    build(&net, GW_FLOAT, 4, (gw_train_options){.validation = 0.1});
    net.stop_at = 3;
    gw_trainer_fit(net.trainer, &rows, NULL);
    const gw_node bias = gw_find(net.graph, "fc2.bias");
    gw_set_at(bias, 0, 7);
    gw_trainer_save(net.trainer, file.path);
    gw_set_at(bias, 0, NAN);
    ck_assert_int_eq(gw_trainer_save(net.trainer, file.path), GW_ERROR_DIVERGED);
    ASSERT_ERROR(net.graph, "was not written");
    gw_trainer_load(net.trainer, file.path);
    ASSERT_RELATIVE(gw_value_at(bias, 0), 7, 0);
    release(&net);
}
END_TEST

static size_t save_a_stopped_run(void) {
    network net;
    build(&net, GW_FLOAT, 4, (gw_train_options){.checkpoint = file.path});
    net.stop_at = 3;
    gw_trainer_fit(net.trainer, &rows, NULL);
    release(&net);
    return scratch_contents(file.path, bytes, sizeof bytes);
}

static void assert_refused(gw_type type, size_t width, gw_train_options options,
                           const char *cause) {
    static char before[FILE_ROOM], after[FILE_ROOM];
    const size_t size = scratch_contents(options.checkpoint, before, sizeof before);
    network net, untouched;
    build(&net, type, width, options);
    build(&untouched, type, width, options);
    ck_assert_int_ne(gw_trainer_fit(net.trainer, &rows, NULL), GW_OK);
    ASSERT_ERROR(net.graph, cause);
    assert_same_leaves(net.graph, untouched.graph);
    ck_assert_uint_eq(scratch_contents(options.checkpoint, after, sizeof after), size);
    ck_assert(memcmp(before, after, size) == 0);
    release(&net);
    release(&untouched);
}

START_TEST(a_checkpoint_of_another_run_changes_nothing) {
    save_a_stopped_run();
    const gw_train_options same = {.checkpoint = file.path};
    const struct {
        gw_train_options options;
        const char *cause;
    } cases[] = {
        {{.optimizer.method = GW_SGD}, "\"optimizer adam\" where this one has \"optimizer sgd\""},
        {{.optimizer = {.momentum = GW_ZERO}}, "momentum"},
        {{.optimizer = {.n_overrides = 1, .overrides = &(gw_override){.names = "*", .rate = 1}}},
         "overrides"},
        {{.schedule = GW_SCHEDULE_COSINE}, "schedule cosine"},
        {{.validation = 0.5}, "validation 0.5"},
        {{.validation_rows = &rows}, "other rows"},
        {{.seed = 1}, "seed 1"}};
    for (size_t i = 0; i < GW_LENGTH(cases); i++) {
        gw_train_options options = cases[i].options;
        options.checkpoint = file.path;
        assert_refused(GW_FLOAT, 4, options, cases[i].cause);
    }
    assert_refused(GW_DOUBLE, 4, same, "type double");
    assert_refused(GW_FLOAT, 5, same, "(5)");
    targets[ROWS - 1] += 1;
    assert_refused(GW_FLOAT, 4, same, "other rows");

    network net;
    build(&net, GW_FLOAT, 4, (gw_train_options){0});
    gw_trainer_load(net.trainer, file.path);
    gw_trainer_fit(net.trainer, &rows, NULL);
    ASSERT_ERROR(net.graph, "other rows");
    gw_save(net.graph, file.path);
    release(&net);
    assert_refused(GW_FLOAT, 4, same, "is not a checkpoint");
}
END_TEST

static void assert_bytes_refused(size_t size, const char *cause) {
    const scratch_file damaged = scratch_with(bytes, size);
    assert_refused(GW_FLOAT, 4, (gw_train_options){.checkpoint = damaged.path}, cause);
    unlink(damaged.path);
}

START_TEST(a_damaged_checkpoint_changes_nothing) {
    const size_t size = save_a_stopped_run();
    const struct {
        char *byte;
        const char *cause;
    } cases[] = {{bytes + size - 1, "checksum does not match"},
                 {bytes + size / 3, "checksum does not match"},
                 {strstr(bytes + 8, "position\":\"") + 11, "checksum does not match"},
                 {strstr(bytes + 8, "position"), "metadata is incomplete"},
                 {strstr(bytes + 8, "\"best\"") + 1, "a tensor is missing"},
                 {strstr(bytes + 8, "checkpoint\":\"") + 13, "newer format"}};
    for (size_t i = 0; i < GW_LENGTH(cases); i++) {
        *cases[i].byte ^= 2;
        assert_bytes_refused(size, cases[i].cause);
        *cases[i].byte ^= 2;
    }
    assert_bytes_refused(size - 1, "truncated");
    assert_bytes_refused(0, "checkpoint: ");
}
END_TEST

START_TEST(a_path_that_cannot_be_written_shows_before_any_step) {
    network net;
    gw_train_report report;
    build(&net, GW_FLOAT, 4, (gw_train_options){.checkpoint = "/nonexistent/run"});
    ck_assert_int_eq(gw_trainer_fit(net.trainer, &rows, &report), GW_ERROR_SYSTEM);
    ASSERT_ERROR(net.graph, "/nonexistent/run");
    ck_assert_uint_eq(report.steps, 0);
    release(&net);
}
END_TEST

START_TEST(resuming_may_run_out_of_memory) {
    const gw_rows few = {3, .doubles = {inputs}};
    const gw_train_options options = {.epochs = 1, .checkpoint = file.path};
    for (size_t n = 0, refused = 1; refused; n++) {
        ledger book = {0};
        gw_graph *g = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
        const gw_node x = gw_const(g, 0),
                      loss = gw_mul(gw_mul(x, gw_var(g, "w", 1)), gw_const(g, 2));
        gw_trainer *trainer = gw_trainer_new(&(gw_objective){loss, .inputs = {x}}, &options);
        book.fail_at = n ? book.requests + n : 0;
        const gw_status status = gw_trainer_fit(trainer, &few, NULL);
        refused = book.requests >= book.fail_at;
        ck_assert_msg(status == GW_OK || (refused && status == GW_ERROR_MEMORY), "%s", gw_error(g));
        gw_trainer_free(trainer);
        gw_graph_free(g);
        ck_assert_uint_eq(book.blocks, 0);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_resumed_run_gives_the_same_bits, 0, 30);
    tcase_add_test(tests, steps_and_whole_runs_go_on_from_a_checkpoint);
    tcase_add_test(tests, an_mlp_runs_on_for_more_epochs);
    tcase_add_test(tests, a_recurrent_network_goes_on_with_the_state_that_it_carries);
    tcase_add_test(tests, weights_set_after_a_stop_are_saved);
    tcase_add_test(tests, a_checkpoint_of_another_run_changes_nothing);
    tcase_add_test(tests, a_damaged_checkpoint_changes_nothing);
    tcase_add_test(tests, a_path_that_cannot_be_written_shows_before_any_step);
    tcase_add_test(tests, resuming_may_run_out_of_memory);
}
