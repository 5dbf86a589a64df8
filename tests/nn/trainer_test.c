/* The trainer on graphs so small that the right result can be worked out. */
#include "support.h"

#include "base/memory.h"

enum { MANY = 40000, LOGGED = 64 };

static gw_graph *g;
static double ones[MANY], counting[MANY];

typedef struct {
    size_t count, stop_at;
    gw_progress calls[LOGGED];
} progress_log;

static bool log_progress(const gw_progress *progress, void *data) {
    progress_log *log = data;
    if (log->count < LOGGED) log->calls[log->count] = *progress;
    return ++log->count != log->stop_at;
}

static void set_up(void) {
    g = gw_graph_new();
    for (size_t i = 0; i < MANY; i++) {
        ones[i] = 1;
        counting[i] = (double)i;
    }
}

static void tear_down(void) {
    ASSERT_NO_ERROR(g);
    gw_graph_free(g);
}

static gw_rows rows_of(size_t count, const double *values) {
    return (gw_rows){.count = count, .doubles = {values}};
}

/* ½ (w − x)², from w = 0: each step of SGD moves w towards the row. */
static gw_objective pull_towards_rows(void) {
    const gw_node x = gw_name(gw_const(g, 0), "x");
    return (gw_objective){.loss = gw_squared_error(gw_var(g, "w", 0), x), .inputs = {x}};
}

/* The mean of −w·x, from w = 0: SGD adds up rate · x. */
static gw_objective add_up_rows(size_t batch) {
    const gw_node x = gw_batch(g, "x", (gw_shape){1, {batch}});
    return (gw_objective){.loss = gw_neg(gw_mean(gw_mul(x, gw_var(g, "w", 0)))), .inputs = {x}};
}

static gw_train_report train(gw_objective objective, gw_rows rows, gw_train_options options) {
    gw_train_report report;
    options.optimizer.method = GW_SGD;
    gw_train(&objective, &rows, &options, &report);
    return report;
}

static double w(void) { return gw_value(gw_find(g, "w")); }

START_TEST(an_epoch_sees_each_row_once) {
    const gw_train_options options = {.optimizer = {.rate = 8}, .epochs = 2, .in_order = _i};
    const gw_train_report report = train(add_up_rows(8), rows_of(MANY, counting), options);
    ASSERT_RELATIVE(w(), (double)MANY * (MANY - 1), 0);
    ck_assert_uint_eq(report.steps, 2 * MANY / 8);
    ck_assert(report.ending == GW_ENDED_AT_LAST_EPOCH && isnan(report.validation_loss));
}
END_TEST

START_TEST(shuffling_follows_the_seed) {
    double last[3];
    for (size_t i = 0; i < 3; i++) {
        const gw_train_options options = {.optimizer = {.rate = 0.5}, .epochs = 1, .seed = i / 2};
        train(pull_towards_rows(), rows_of(100, counting), options);
        last[i] = w();
    }
    ck_assert(last[0] == last[1] && last[1] != last[2] && last[0] < 97);
}
END_TEST

START_TEST(held_out_rows_are_never_trained_on) {
    double powers[20];
    for (int i = 0; i < 20; i++) powers[i] = ldexp(1, i);
    const gw_train_options options = {
        .optimizer = {.rate = 1}, .epochs = 4, .validation = 0.25, .in_order = _i};
    const gw_train_report report = train(add_up_rows(1), rows_of(20, powers), options);
    const unsigned trained = (unsigned)(w() / 4), held_out = 0xFFFFF - trained;
    ck_assert_int_eq(__builtin_popcount(trained), 15);
    ck_assert_int_eq(trained == 0x7FFF, _i);
    ASSERT_RELATIVE(report.validation_loss, -w() * held_out / 5, 1e-15);
}
END_TEST

START_TEST(schedules_follow_their_formulas) {
    const gw_schedule schedule = (gw_schedule)_i;
    double sum = 0.25 + 0.5 + 0.75 + 1;
    for (int step = 0; step < 16; step++) {
        const double done = step / 16.0;
        sum += (double[]){1, (1 + cos(M_PI * done)) / 2, 1 - done, pow(0.01, done)}[schedule];
    }
    const gw_train_options options = {
        .optimizer = {.rate = 1}, .schedule = schedule, .warmup_steps = 4, .epochs = 5};
    train(add_up_rows(2), rows_of(7, ones), options);
    ASSERT_RELATIVE(w(), sum, 1e-14);
}
END_TEST

START_TEST(a_plateau_halves_the_rate_and_then_ends_the_run) {
    progress_log log = {0};
    const gw_train_options options = {.optimizer = {.rate = 1},
                                      .schedule = GW_SCHEDULE_PLATEAU,
                                      .patience = 6,
                                      .progress = log_progress,
                                      .progress_data = &log};
    const gw_train_report report = train(pull_towards_rows(), rows_of(1, ones), options);
    ck_assert(report.ending == GW_ENDED_WITHOUT_PROGRESS && report.epochs == 8);
    for (size_t i = 0; i < 8; i++)
        ASSERT_CLOSE(log.calls[i].rate, i < 4 ? 1 : i < 6 ? 0.5 : 0.25, 0);
}
END_TEST

/* w goes 0.5, 0.75, 0.875 ... on its way to 1, and passes the validation row in epoch 2. */
START_TEST(early_stopping_keeps_the_best_weights) {
    const gw_rows held_out = rows_of(1, (double[]){0.7});
    gw_train_options options = {
        .optimizer = {.rate = 0.5}, .patience = 3, .validation_rows = &held_out};
    gw_train_report report = train(pull_towards_rows(), rows_of(1, ones), options);
    ck_assert(report.ending == GW_ENDED_WITHOUT_PROGRESS);
    ck_assert(report.epochs == 5 && report.kept_epoch == 2 && w() == 0.75);
    ASSERT_CLOSE(report.validation_loss, 0.05 * 0.05 / 2, 1e-15);

    options.patience = 0;
    options.epochs = 600;
    report = train(pull_towards_rows(), rows_of(1, ones), options);
    ck_assert(report.epochs == 600 && w() == 0.75);
    report = train(pull_towards_rows(), rows_of(1, (double[]){-1}), options);
    ck_assert(report.kept_epoch == 0 && w() == 0);
    options.keep_last = true;
    report = train(pull_towards_rows(), rows_of(1, ones), options);
    ck_assert(report.kept_epoch == 600 && w() == 1);
}
END_TEST

START_TEST(progress_comes_within_long_epochs_and_can_stop_them) {
    progress_log log = {.stop_at = 4};
    const gw_train_options options = {
        .optimizer = {.rate = 1}, .epochs = 9, .progress = log_progress, .progress_data = &log};
    const gw_train_report report = train(add_up_rows(1), rows_of(MANY, ones), options);
    ck_assert(report.ending == GW_ENDED_BY_CALLBACK && log.count == 4);
    ck_assert(log.calls[0].fraction < log.calls[1].fraction && log.calls[1].fraction < 1);
    ck_assert(log.calls[2].fraction == 1 && log.calls[2].epoch == 1 && log.calls[2].epochs == 9);
    ASSERT_RELATIVE(log.calls[2].loss, -(MANY - 1) / 2.0, 1e-15);
    ASSERT_RELATIVE(w(), MANY * (1 + log.calls[3].fraction), 1e-15);
    ASSERT_RELATIVE(w(), (double)report.steps, 0);
}
END_TEST

/* With loss −Σ w·x·mask, each w adds up its own element of the mask. */
START_TEST(dropout_drops_its_share_and_keeps_the_mean) {
    enum { WIDTH = 4001 };
    static float float_ones[WIDTH];
    for (size_t i = 0; i < WIDTH; i++) float_ones[i] = 1;
    const gw_node x = gw_batch(g, "x", (gw_shape){2, {1, WIDTH}});
    const gw_node weights = gw_vector(g, "w", WIDTH, NULL);
    const gw_node loss = gw_neg(gw_sum(gw_mul(gw_dropout(x, 0.75), weights)));
    const gw_objective objective = {.loss = loss, .inputs = {x}};
    const gw_rows row = _i ? (gw_rows){.count = 1, .floats = {float_ones}} : rows_of(1, ones);
    const gw_train_options options = {
        .optimizer = {.rate = 1}, .epochs = 1, .validation_rows = &row};
    const gw_train_report report = train(objective, row, options);
    ASSERT_RELATIVE(gw_value(gw_mean(weights)), 1, 0.1);
    ASSERT_RELATIVE(gw_value(gw_sum(gw_square(weights))), 4 * gw_value(gw_sum(weights)), 0);
    ASSERT_RELATIVE(report.validation_loss, -gw_value(gw_sum(weights)), 0);
}
END_TEST

START_TEST(much_work_on_few_weights_can_be_stopped_within_an_epoch) {
    const gw_node x = gw_const(g, 0), many = gw_const_tensor(g, NULL, (gw_shape){1, {MANY}}, ones);
    const gw_objective objective = {gw_mean(gw_mul(many, gw_mul(x, gw_var(g, "w", 0)))),
                                    .inputs = {x}};
    progress_log log = {.stop_at = 1};
    const gw_train_options options = {.progress = log_progress, .progress_data = &log};
    ck_assert_uint_lt(train(objective, rows_of(1000, ones), options).steps, 100);
}
END_TEST

START_TEST(a_refused_trainer_leaves_the_mode_alone) {
    const gw_node mode = gw_training(g);
    const gw_objective objective = pull_towards_rows();
    ck_assert_ptr_null(gw_trainer_new(&objective, &(gw_train_options){.optimizer.rate = -1}));
    ASSERT_ERROR(g, "rate");
    ASSERT_RELATIVE(gw_value(mode), 0, 0);
}
END_TEST

START_TEST(batch_norm_takes_a_last_batch_of_one_row) {
    const gw_node x = gw_batch(g, "x", (gw_shape){2, {4, 1}});
    const gw_objective objective = {gw_mean(gw_nn_batch_norm(x, "norm", NULL)), .inputs = {x}};
    train(objective, rows_of(5, counting), (gw_train_options){.epochs = 1, .in_order = true});
    ASSERT_NO_ERROR(g);
    ck_assert_double_gt(gw_value_at(gw_find(g, "norm.running_mean"), 0), 0.1);
}
END_TEST

START_TEST(a_trainer_goes_on_where_it_stopped) {
    const gw_rows rows = rows_of(10, counting);
    gw_objective objective = pull_towards_rows();
    gw_train(&objective, &rows, &(gw_train_options){.epochs = 3, .in_order = true}, NULL);
    const double at_once = w();

    objective = pull_towards_rows();
    gw_trainer *trainer =
        gw_trainer_new(&objective, &(gw_train_options){.epochs = 1, .in_order = true});
    ASSERT_CLOSE(gw_trainer_loss(trainer, &rows), 285.0 / 20, 1e-15);
    double loss;
    gw_trainer_steps(trainer, &rows, &loss);
    ck_assert(loss < 285.0 / 20 && w() > 0);
    gw_trainer_fit(trainer, &rows, NULL);
    gw_trainer_steps(trainer, &rows, NULL);
    ASSERT_RELATIVE(w(), at_once, 0);

    gw_set(gw_find(g, "w"), 3);
    ASSERT_CLOSE(gw_trainer_loss(trainer, &(gw_rows){.count = 1, .doubles = {ones}}), 2, 0);
    gw_trainer_free(trainer);
}
END_TEST

START_TEST(only_the_chosen_variables_are_trained) {
    const gw_node x = gw_var(g, "x", 7), weight = gw_var(g, "w", 0), other = gw_var(g, "other", 0);
    gw_objective objective = {.loss = gw_neg(gw_mul(x, gw_add(weight, other))), .inputs = {x}};
    const gw_train_options options = {.optimizer = {.rate = 1}, .epochs = 1};
    train(objective, rows_of(2, ones), options);
    objective.n_variables = 1;
    objective.variables = &weight;
    train(objective, rows_of(2, ones), options);
    ck_assert(gw_value(x) == 7 && w() == 4 && gw_value(other) == 2);
}
END_TEST

START_TEST(divergence_names_its_cause_and_keeps_the_weights) {
    const gw_objective objective = pull_towards_rows();
    train(objective, rows_of(100, ones), (gw_train_options){.optimizer = {.rate = 11}});
    ck_assert_int_eq(gw_error_status(g), GW_ERROR_DIVERGED);
    ASSERT_ERROR(g, "in epoch 2: the loss stopped being finite at a rate of 11");
    train(objective, rows_of(1, (double[]){1e150}),
          (gw_train_options){.optimizer = {.rate = 1e200}, .epochs = 1});
    ASSERT_ERROR(g, "the weights stopped being finite");
    train(objective, rows_of(1, (double[]){1e200}), (gw_train_options){0});
    ASSERT_ERROR(g, "even with the initial weights");

    counting[5] = INFINITY;
    const gw_rows spoilt = rows_of(9, counting);
    train(objective, spoilt, (gw_train_options){0});
    ASSERT_ERROR(g, "training rows hold inf at row 5, column 0 of array 0 (x)");
    train(objective, rows_of(9, ones), (gw_train_options){.validation_rows = &spoilt});
    ASSERT_ERROR(g, "validation rows hold inf at row 5");
    ck_assert(w() == 0);
}
END_TEST

START_TEST(cross_entropy_refuses_targets_that_are_no_probabilities) {
    const double inputs[] = {1, 2, 3}, good[] = {1, 0, 0.5, 0.5, 0, 1};
    const double signs[] = {1, 0, 1, -1, 0, 1}, numbers[] = {0, 1, 2};
    const gw_rows fine = {3, .doubles = {inputs, good}},
                  wrong = {3, .doubles = {inputs, _i ? signs : numbers}};
    const char *place = _i ? "-1 at row 1, column 1 of array 1" : "2 at row 2, column 0 of array 1";
    gw_mlp *mlp =
        gw_mlp_new(g, 2, (size_t[]){1, _i ? 2 : 1}, &(gw_mlp_options){.loss = GW_CROSS_ENTROPY});
    const gw_node bias = gw_mlp_inspect(mlp).layers->bias;
    const double first = gw_value_at(bias, 0);
    ck_assert_int_eq(gw_mlp_train(mlp, &wrong, NULL, NULL), GW_ERROR_ARGUMENT);
    ASSERT_ERROR(g, place);
    gw_mlp_train(mlp, &fine, &(gw_train_options){.validation_rows = &wrong}, NULL);
    ASSERT_ERROR(g, "validation rows hold");
    gw_trainer *trainer = gw_mlp_trainer(mlp, &(gw_train_options){.batch = 1});
    gw_trainer_steps(trainer, &wrong, NULL);
    ASSERT_ERROR(g, place);
    const float narrow[6] = {0, 1, _i ? -1 : 1.01F};
    gw_trainer_steps(trainer, &(gw_rows){3, .floats = {narrow, narrow}}, NULL);
    ASSERT_ERROR(g, _i ? "-1 at row 1, column 0" : "1.01 at row 2, column 0");
    ck_assert(gw_value_at(bias, 0) == first);
    gw_trainer_steps(trainer, &fine, NULL);
    gw_trainer_free(trainer);
    gw_mlp_free(mlp);
}
END_TEST

START_TEST(a_masked_term_may_have_any_target) {
    const gw_node t = gw_batch(g, "t", (gw_shape){1, {2}});
    const gw_node terms = gw_bce_logits(gw_add(gw_scale(t, 0), gw_var(g, "w", 0)), t);
    const gw_rows rows = rows_of(2, (double[]){1, -1});
    const gw_train_options options = {.optimizer = {.rate = 1}, .epochs = 1};
    train((gw_objective){gw_mul(gw_const(g, 2), gw_mean(terms)), .inputs = {t}}, rows, options);
    ASSERT_ERROR(g, "-1 at row 1, column 0 of array 0 (t)");
    train((gw_objective){gw_sum(gw_mul(terms, gw_less(gw_const(g, -0.5), t))), .inputs = {t}}, rows,
          options);
    ASSERT_RELATIVE(w(), 0.5, 1e-15);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, an_epoch_sees_each_row_once, 0, 2);
    tcase_add_test(tests, shuffling_follows_the_seed);
    tcase_add_loop_test(tests, held_out_rows_are_never_trained_on, 0, 2);
    tcase_add_loop_test(tests, schedules_follow_their_formulas, 0, GW_SCHEDULE_PLATEAU);
    tcase_add_test(tests, a_plateau_halves_the_rate_and_then_ends_the_run);
    tcase_add_test(tests, early_stopping_keeps_the_best_weights);
    tcase_add_test(tests, progress_comes_within_long_epochs_and_can_stop_them);
    tcase_add_loop_test(tests, dropout_drops_its_share_and_keeps_the_mean, 0, 2);
    tcase_add_test(tests, much_work_on_few_weights_can_be_stopped_within_an_epoch);
    tcase_add_test(tests, a_refused_trainer_leaves_the_mode_alone);
    tcase_add_test(tests, batch_norm_takes_a_last_batch_of_one_row);
    tcase_add_test(tests, a_trainer_goes_on_where_it_stopped);
    tcase_add_test(tests, only_the_chosen_variables_are_trained);
    tcase_add_test(tests, divergence_names_its_cause_and_keeps_the_weights);
    tcase_add_loop_test(tests, cross_entropy_refuses_targets_that_are_no_probabilities, 0, 2);
    tcase_add_test(tests, a_masked_term_may_have_any_target);
}
