/* A trainer and its graph agree at every read and write, and a failure loses no good step. */
#include "scratch.h"

#include "base/fault_flags.h"
#include "base/memory.h"
#include "nn/feed.h"

enum { ROWS = 3000, WIDE = 700 };

static gw_graph *g;
static gw_trainer *trainer;
static double ones[ROWS];
static const gw_rows one_row = {1, .doubles = {ones}};
static const gw_train_options sgd = {.optimizer = {GW_SGD, .rate = 1}, .in_order = true};

static void set_up(void) {
    g = gw_graph_new();
    trainer = NULL;
    for (size_t i = 0; i < ROWS; i++) ones[i] = 1;
}

static void tear_down(void) {
    ASSERT_NO_ERROR(g);
    gw_trainer_free(trainer);
    gw_graph_free(g);
}

static double w(void) { return gw_value_at(gw_find(g, "w"), 0); }

/* −Σ w · amount: a step of SGD adds the amount to each element of w. */
static gw_objective adding(gw_node x, gw_node amount, size_t width) {
    return (gw_objective){gw_neg(gw_sum(gw_mul(gw_vector(g, "w", width, NULL), amount))),
                          .inputs = {x}};
}

START_TEST(prediction_and_saving_see_the_steps) {
    gw_mlp *mlp = gw_mlp_new(g, 2, (size_t[]){1, 1}, NULL);
    const gw_rows rows = {1, .doubles = {ones, (double[]){7}}};
    trainer = gw_mlp_trainer(mlp, &(gw_train_options){.optimizer = {GW_SGD, .rate = 0.5}});
    const scratch_file file = scratch_with("", 0);
    double output;
    gw_mlp_predict(mlp, 1, ones, &output);
    gw_trainer_steps(trainer, &rows, NULL);
    gw_save(g, file.path);
    gw_mlp_predict(mlp, 1, ones, &output);
    ASSERT_CLOSE(output, 7, 1e-15);

    gw_trainer_steps(trainer, &(gw_rows){1, .doubles = {ones, ones}}, NULL);
    gw_mlp_predict(mlp, 1, ones, &output);
    ASSERT_CLOSE(output, 1, 1e-15);
    gw_load(g, file.path);
    ASSERT_CLOSE(gw_trainer_loss(trainer, &rows), 0, 1e-15);
    gw_mlp_free(mlp);
    unlink(file.path);
}
END_TEST

START_TEST(a_write_between_steps_changes_only_what_it_names) {
    const gw_node x = gw_const(g, 0);
    const gw_objective objective = adding(x, x, 2);
    trainer = gw_trainer_new(&objective, &sgd);
    gw_set_at(gw_find(g, "w"), 1, 100);
    gw_trainer_steps(trainer, &one_row, NULL);
    gw_set_at(gw_find(g, "w"), 0, 10);
    gw_trainer_steps(trainer, &one_row, NULL);
    gw_trainer_free(trainer);
    trainer = NULL;
    ck_assert(w() == 11 && gw_value_at(gw_find(g, "w"), 1) == 102);
}
END_TEST

/* The velocity is 1, 1.5 and then 0.75 plus the new factor. */
START_TEST(untrained_leaves_are_followed_and_the_optimizer_goes_on) {
    const gw_node x = gw_const(g, 0), other = gw_const(g, 1);
    const gw_node factor = _i == 0   ? gw_const(g, 1)
                           : _i == 1 ? gw_const_tensor(g, NULL, (gw_shape){1, {1}}, ones)
                                     : gw_var(g, NULL, 1);
    gw_objective objective = adding(x, gw_mul(gw_mul(x, other), factor), 1);
    objective.n_variables = 1;
    objective.variables = (gw_node[]){gw_find(g, "w")};
    trainer = gw_trainer_new(
        &objective, &(gw_train_options){.optimizer = {GW_MOMENTUM, .rate = 1, .momentum = 0.5}});
    gw_trainer_steps(trainer, &(gw_rows){2, .doubles = {ones}}, NULL);
    ASSERT_RELATIVE(gw_trainer_loss(trainer, &one_row), -2.5, 0);
    gw_set_at(factor, 0, 10);
    gw_trainer_steps(trainer, &one_row, NULL);
    ASSERT_RELATIVE(w(), 13.25, 0);
    gw_set_at(factor, 0, 2);
    ASSERT_RELATIVE(gw_trainer_loss(trainer, &one_row), -26.5, 0);
    gw_set(other, 2);
    ASSERT_RELATIVE(gw_trainer_loss(trainer, &one_row), -53, 0);
}
END_TEST

START_TEST(two_trainers_see_each_others_steps) {
    const gw_node x = gw_const(g, 0), a = gw_var(g, "a", 1), b = gw_var(g, "b", 1);
    const gw_node loss = gw_neg(gw_mul(x, gw_mul(a, b)));
    trainer = gw_trainer_new(&(gw_objective){loss, {x}, 1, .variables = &a}, &sgd);
    gw_trainer *other = gw_trainer_new(&(gw_objective){loss, {x}, 1, .variables = &b}, &sgd);
    for (int turn = 0; turn < 4; turn++) {
        gw_trainer_steps(trainer, &one_row, NULL);
        gw_trainer_steps(other, &one_row, NULL);
    }
    ck_assert(gw_value(a) == 34 && gw_value(b) == 55);
    gw_trainer_free(other);
}
END_TEST

/* Halves w, and makes the factor 10 for epoch 2 and NaN for epoch 4. */
static bool meddle(const gw_progress *progress, void *data) {
    ((double *)data)[progress->epoch - 1] = w();
    if (progress->epoch == 1) gw_set_at(gw_find(g, "w"), 0, w() / 2);
    gw_set(gw_find(g, "factor"), progress->epoch < 3 ? 10 : NAN);
    return true;
}

START_TEST(a_callback_reads_and_writes_and_a_failed_run_keeps_its_good_epochs) {
    const gw_node x = gw_const(g, 0);
    const gw_objective objective = adding(x, gw_mul(x, gw_name(gw_const(g, 1), "factor")), 1);
    double seen[3];
    gw_train_options options = sgd;
    options.progress = meddle;
    options.progress_data = seen;
    gw_train_report report;
    ck_assert_int_eq(gw_train(&objective, &one_row, &options, &report), GW_ERROR_DIVERGED);
    ASSERT_ERROR(g, "in epoch 4");
    ck_assert(seen[0] == 1 && seen[1] == 10.5 && seen[2] == 20.5);
    ck_assert(w() == 20.5 && report.kept_epoch == 3 && report.epochs == 4);
}
END_TEST

/* The rate rises through the warm-up until the steps overshoot, and then they grow for long. */
START_TEST(a_slow_divergence_ends_with_the_best_weights) {
    const gw_node x = gw_const(g, 0);
    const gw_objective objective = {gw_squared_error(gw_var(g, "w", 0), x), .inputs = {x}};
    const gw_rows rows = {2, .doubles = {(double[]){4.9, 5.1}}};
    const gw_train_options options = {.optimizer = {GW_SGD, .rate = 10},
                                      .warmup_steps = 500,
                                      .epochs = 1000,
                                      .validation_rows = _i ? &rows : NULL,
                                      .keep_last = true};
    ck_assert_int_eq(gw_train(&objective, &rows, &options, NULL), GW_ERROR_DIVERGED);
    gw_error_clear(g);
    ASSERT_WITHIN(w(), 5, 0.2, 1);
}
END_TEST

static bool read_boundary(const gw_progress *progress, void *data) {
    double c[2];
    gw_perceptron_boundary(data, 0, 2, c);
    ck_assert(progress->epoch == 1 && c[0] == -1 && c[1] == -3);
    return false;
}

START_TEST(a_perceptrons_callback_sees_its_weights) {
    gw_mlp *perceptron = gw_perceptron_new(g, 1, 1);
    const gw_perceptron_options options = {.progress = read_boundary, .progress_data = perceptron};
    gw_perceptron_report report;
    gw_perceptron_train(perceptron, &(gw_rows){1, .doubles = {(double[]){3}, (double[]){-1}}},
                        &options, &report);
    ck_assert(report.stopped);
    gw_mlp_free(perceptron);
}
END_TEST

/* Calls of mixed lengths and types come first, so some of their steps are taken again. */
START_TEST(a_bad_row_loses_no_step_before_it) {
    const gw_node x = gw_batch(g, "x", (gw_shape){2, {2, 1}});
    const gw_objective objective = adding(x, gw_sum(x), _i ? WIDE : 1);
    trainer = gw_trainer_new(&objective, &sgd);
    double total = 0;
    for (size_t bad = 0; bad < ROWS; bad = 3 * bad + 1) {
        gw_trainer_steps(trainer, &(gw_rows){1, .floats = {(float[]){0.5F}}}, NULL);
        for (size_t count = 1; count <= 5; count++)
            gw_trainer_steps(trainer, &(gw_rows){count, .doubles = {(double[]){1, 2, 3, 4, 5}}},
                             NULL);
        ones[bad] = NAN;
        ck_assert_int_eq(gw_trainer_steps(trainer, &(gw_rows){ROWS, .doubles = {ones}}, NULL),
                         GW_ERROR_ARGUMENT);
        ones[bad] = 1;
        char place[40];
        snprintf(place, sizeof place, "nan at row %zu,", bad);
        ASSERT_ERROR(g, place);
        total += 35.5 + (double)(bad - bad % 2);
    }
    ASSERT_RELATIVE(w(), total, 0);
}
END_TEST

START_TEST(steps_taken_again_drop_the_same_units) {
    double sums[2];
    for (size_t run = 0; run < 2; run++) {
        tear_down();
        set_up();
        const gw_node x = gw_const_tensor(g, "x", (gw_shape){1, {9}}, NULL);
        const gw_objective objective = adding(x, gw_dropout(x, 0.5), 9);
        trainer = gw_trainer_new(&objective, &sgd);
        for (int step = 0; step < 20; step++) gw_trainer_steps(trainer, &one_row, NULL);
        if (run)
            ck_assert(
                gw_trainer_steps(trainer, &(gw_rows){1, .doubles = {(double[9]){NAN}}}, NULL));
        gw_error_clear(g);
        sums[run] = gw_value(gw_norm(gw_find(g, "w")));
    }
    ASSERT_RELATIVE(sums[1], sums[0], 0);
}
END_TEST

START_TEST(a_failed_step_undoes_its_updates_and_earlier_steps_keep_their_rates) {
    const gw_node x = gw_const(g, 0), count = gw_var(g, "count", 0), mean = gw_const(g, 0);
    gw_objective objective = adding(x, gw_add(x, gw_scale(count, 0)), WIDE);
    gw_declare_change(objective.loss, (gw_change){mean, 0.5, .add = x});
    objective.n_updates = 1;
    objective.updates = &(gw_update){count, gw_shift(count, 1)};
    trainer = gw_trainer_new(&objective, &sgd);
    for (int rate = 1; rate <= 3; rate++) {
        gw_trainer_set_rate(trainer, rate);
        gw_trainer_steps(trainer, &one_row, NULL);
    }
    gw_trainer_set_rate(trainer, 10);
    gw_trainer_steps(trainer, &(gw_rows){3, .doubles = {(double[]){1, NAN, 1}}}, NULL);
    ASSERT_ERROR(g, "nan at row 1");
    gw_trainer_loss(trainer, &one_row);
    ck_assert(w() == 16 && gw_value(count) == 4 && gw_value(mean) == 1.875);
    ck_assert_int_eq(gw_trainer_set_rate(trainer, -1), GW_ERROR_ARGUMENT);
    ASSERT_ERROR(g, "not negative");
}
END_TEST

/* The loss is w + carried, and prediction adds each row to what is carried. */
START_TEST(a_change_in_prediction_lasts_through_the_rows_and_no_longer) {
    const gw_node x = gw_const(g, 0), carried = gw_const(g, 0);
    const gw_node loss = gw_add(gw_var(g, "w", 0), carried);
    gw_declare_change(loss, (gw_change){carried, 1, x, .in_prediction = true});
    trainer = gw_trainer_new(&(gw_objective){loss, .inputs = {x}}, &sgd);
    gw_trainer_steps(trainer, &one_row, NULL);
    ASSERT_RELATIVE(gw_trainer_loss(trainer, &(gw_rows){3, .doubles = {ones}}), -1 + 2, 0);
    ck_assert(gw_value(carried) == 1 && gw_value(gw_training(g)) == 0);
}
END_TEST

/* Each epoch adds 1 to w and to the count, and the validation rows want w to be 2. */
START_TEST(the_best_weights_keep_their_statistics_and_later_steps_start_there) {
    const gw_node x = gw_const(g, 0), count = gw_const(g, 0), v = gw_var(g, "w", 0);
    const gw_node loss = gw_where(gw_training(g), gw_neg(gw_mul(v, x)), gw_square(gw_shift(v, -2)));
    gw_declare_change(loss, (gw_change){count, 1, .add = x});
    trainer = gw_trainer_new(
        &(gw_objective){loss, .inputs = {x}},
        &(gw_train_options){sgd.optimizer, .epochs = 5, .validation_rows = &one_row});
    gw_trainer_fit(trainer, &one_row, NULL);
    ck_assert(w() == 2 && gw_value(count) == 2);
    gw_trainer_steps(trainer, &(gw_rows){2, .doubles = {(double[]){1, NAN}}}, NULL);
    ASSERT_ERROR(g, "nan at row 1");
    ck_assert(w() == 3 && gw_value(count) == 3);
}
END_TEST

START_TEST(the_quick_test_finds_each_number_that_is_not_finite) {
    enum { SIZE = 21 };
    const double samples[] = {NAN, -INFINITY, -FLT_MAX, 0x1p-140};
    for (size_t at = 0; at < SIZE; at++)
        for (size_t k = 0; k < GW_LENGTH(samples); k++) {
            double doubles[SIZE] = {-DBL_MAX};
            float floats[SIZE] = {0};
            doubles[at] = floats[at] = (float)samples[k];
            ck_assert_int_eq(gw_are_finite(doubles, SIZE, false), k >= 2);
            ck_assert_int_eq(gw_are_finite(floats, SIZE, true), k >= 2);
        }
}
END_TEST

/* Valgrind offers flags, and never raises them. */
static bool flags_are_honest(void) {
    const gw_node leaf = gw_var(g, NULL, 0);
    const gw_update update = {leaf, gw_div(gw_const(g, 1), leaf)};
    gw_program *program = gw_compile_with(
        0, NULL, 0, NULL, &(gw_compile_options){.n_updates = 1, .updates = &update});
    feclearexcept(GW_FAULT_FLAGS);
    gw_run(program, NULL, NULL);
    gw_program_free(program);
    return fetestexcept(GW_FAULT_FLAGS) || !GW_FAULT_FLAGS;
}

/* Each loss is finite at its bad row, and the gradient is not. */
START_TEST(a_finite_loss_does_not_hide_a_bad_step) {
    SKIP_UNLESS(_i < 2 || flags_are_honest(), "floating-point flags are not kept");
    const gw_node x = gw_const(g, 0), weights = gw_vector(g, "w", WIDE, ones);
    const gw_node product = gw_mul(weights, x);
    const gw_node just_x = gw_add(gw_sub(weights, gw_stop_gradient(weights)), x);
    const gw_node losses[] = {gw_tanh(product), gw_power(just_x, 0.3), gw_sqrt(just_x),
                              gw_scale(gw_sin(product), 1e10)};
    const double bad[] = {INFINITY, 0, 0, 1e299};
    const gw_objective objective = {gw_sum(losses[_i]), .inputs = {x}};
    trainer = gw_trainer_new(&objective, &(gw_train_options){.optimizer = {GW_SGD, .rate = 1e-11}});
    gw_trainer_steps(trainer, &one_row, NULL);
    const double change = w() - 1;
    for (int step = 0; step < 3; step++) gw_trainer_steps(trainer, &one_row, NULL);
    ck_assert_int_ne(gw_trainer_steps(trainer, &(gw_rows){1, .doubles = {&bad[_i]}}, NULL), GW_OK);
    ASSERT_ERROR(g, _i ? "at row 0: the weights stopped being finite" : "inf at row 0");
    ASSERT_RELATIVE(w() - 1, 4 * change, 0.2);
}
END_TEST

START_TEST(a_bad_index_loses_no_step_before_it) {
    const gw_node index = gw_batch(g, "index", (gw_shape){1, {1}});
    const gw_node loss = gw_neg(gw_sum(gw_gather(gw_vector(g, "w", 3, NULL), index)));
    trainer = gw_trainer_new(&(gw_objective){loss, .inputs = {index}},
                             &(gw_train_options){.optimizer = {.rate = 1, .epsilon = GW_ZERO}});
    ck_assert_int_ne(
        gw_trainer_steps(trainer, &(gw_rows){4, .doubles = {(double[]){0, 0, 7, 0}}}, NULL), GW_OK);
    ASSERT_ERROR(g, "from row 2");
    gw_trainer_steps(trainer, &(gw_rows){1, .doubles = {(double[]){0}}}, NULL);
    ASSERT_RELATIVE(w(), 3, 1e-12);
}
END_TEST

START_TEST(a_nan_that_the_graph_masks_is_learned_around) {
    const gw_node x = gw_const(g, 0);
    const gw_objective objective = adding(x, gw_where(gw_equal(x, x), x, gw_const(g, 10)), 1);
    const gw_rows rows = {3, .doubles = {(double[]){1, 2, NAN}}};
    trainer = gw_trainer_new(&objective, &(gw_train_options){sgd.optimizer, .epochs = 2});
    gw_trainer_steps(trainer, &rows, NULL);
    gw_trainer_fit(trainer, &rows, NULL);
    ASSERT_RELATIVE(w(), 39, 0);
}
END_TEST

START_TEST(short_calls_leave_the_graph_and_the_callers_flags_alone) {
    const gw_node x = gw_const(g, 0);
    const gw_objective objective = adding(x, gw_mul(x, gw_const(g, 1)), WIDE);
    trainer = gw_trainer_new(&objective, &sgd);
    const uint64_t writes = gw_write_count(g);
    feraiseexcept(GW_FAULT_FLAGS & -GW_FAULT_FLAGS); /* one of them */
    const int flags = fetestexcept(GW_FAULT_FLAGS);
    for (size_t step = 0; step < ROWS; step++) gw_trainer_steps(trainer, &one_row, NULL);
    ck_assert_int_eq(fetestexcept(GW_FAULT_FLAGS), flags);
    ck_assert_uint_eq(gw_write_count(g), writes);
    ASSERT_RELATIVE(w(), ROWS, 0);
}
END_TEST

START_TEST(following_a_leaf_may_run_out_of_memory) {
    for (size_t n = 1, refused = 1; refused; n++) {
        ledger book = {0};
        gw_graph_free(g);
        g = gw_graph_new_with(&(gw_graph_options){.allocator = ledger_allocator(&book)});
        const gw_node x = gw_const(g, 0), factor = gw_const(g, 1);
        const gw_objective objective = adding(x, gw_mul(x, factor), 1);
        gw_trainer *own = gw_trainer_new(&objective, &sgd);
        gw_trainer_steps(own, &one_row, NULL);
        gw_set(factor, 10);
        book.fail_at = book.requests + n;
        const gw_status status = gw_trainer_steps(own, &one_row, NULL);
        refused = book.requests >= book.fail_at;
        book.fail_at = 0;
        gw_error_clear(g);
        if (status == GW_ERROR_MEMORY) gw_trainer_steps(own, &one_row, NULL);
        ASSERT_RELATIVE(w(), 11, 0);
        gw_trainer_free(own);
        gw_graph_free(g);
        ck_assert_uint_eq(book.blocks, 0);
        g = gw_graph_new();
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, prediction_and_saving_see_the_steps);
    tcase_add_test(tests, a_write_between_steps_changes_only_what_it_names);
    tcase_add_loop_test(tests, untrained_leaves_are_followed_and_the_optimizer_goes_on, 0, 3);
    tcase_add_test(tests, two_trainers_see_each_others_steps);
    tcase_add_test(tests, a_callback_reads_and_writes_and_a_failed_run_keeps_its_good_epochs);
    tcase_add_loop_test(tests, a_slow_divergence_ends_with_the_best_weights, 0, 2);
    tcase_add_test(tests, a_perceptrons_callback_sees_its_weights);
    tcase_add_loop_test(tests, a_bad_row_loses_no_step_before_it, 0, 2);
    tcase_add_test(tests, steps_taken_again_drop_the_same_units);
    tcase_add_test(tests, a_failed_step_undoes_its_updates_and_earlier_steps_keep_their_rates);
    tcase_add_test(tests, a_change_in_prediction_lasts_through_the_rows_and_no_longer);
    tcase_add_test(tests, the_best_weights_keep_their_statistics_and_later_steps_start_there);
    tcase_add_loop_test(tests, a_finite_loss_does_not_hide_a_bad_step, 0, 4);
    tcase_add_test(tests, the_quick_test_finds_each_number_that_is_not_finite);
    tcase_add_test(tests, a_bad_index_loses_no_step_before_it);
    tcase_add_test(tests, a_nan_that_the_graph_masks_is_learned_around);
    tcase_add_test(tests, short_calls_leave_the_graph_and_the_callers_flags_alone);
    tcase_add_test(tests, following_a_leaf_may_run_out_of_memory);
}
