#include "scratch.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"

/* The class depends on x, and on the colour. */
static gw_table *mixed_table(size_t rows, double offset) {
    gw_text text = {0};
    gw_random random = {3};
    gw_text_put(&text, "id,x,colour,same,kind\n");
    for (size_t i = 0; i < rows; i++) {
        const double x = (i % 2 ? 1 : -1) * gw_random_between(&random, 0.5, 2);
        const bool red = i % 4 < 2;
        gw_text_printf(&text, "%zu,%.3f,%s,7,%s\n", i, x + offset, red ? "red" : "blue",
                       (x > 0) == red ? "yes" : "no");
    }
    gw_table *table = table_from(text.bytes);
    gw_text_free(&text);
    return table;
}

static const size_t small_hidden[] = {12};
static const gw_model_options small_network = {.hidden = small_hidden, .n_hidden = 1};
static const gw_model_training brief = {.epochs = 60, .optimizer.rate = 0.03};

static gw_model *trained_on(const gw_table *table, const gw_model_options *options) {
    gw_failure failure = {0};
    gw_model *model = gw_model_new(table, options, &failure);
    gw_model_train(model, table, &brief, NULL, &failure);
    ck_assert_msg(failure.status == GW_OK, "%s", failure.message);
    return model;
}

START_TEST(columns_get_roles_and_the_model_learns) {
    gw_table *table = mixed_table(40, 1e12);
    gw_model *model = trained_on(table, &small_network);
    const gw_role roles[] = {GW_ROLE_IDENTIFIER, GW_ROLE_NUMBER, GW_ROLE_TEXT, GW_ROLE_CONSTANT,
                             GW_ROLE_TEXT};
    for (size_t i = 0; i < GW_LENGTH(roles); i++)
        ck_assert_int_eq(gw_model_column(model, i).role, roles[i]);
    ck_assert_uint_eq(gw_model_inspect(model).inputs, 3);
    ck_assert_str_eq(gw_model_label(model, 2, 0), "blue");
    size_t confusion[4] = {0};
    gw_score score = {.confusion = confusion};
    for (int i = 0; i < 2; i++) ck_assert_int_eq(gw_model_test(model, table, &score, NULL), GW_OK);
    ASSERT_RELATIVE(score.accuracy, 1, 0);
    ck_assert(confusion[0] == 40 && confusion[3] == 40);
    gw_model_free(model);
    gw_table_free(table);
}
END_TEST

static const struct {
    const char *table;
    gw_task asked;
    const char *classes;
} tasks[] = {
    {"x,y\n1,-1\n2,+1\n3,-1\n", GW_TASK_DETECT, "-1 +1 "},
    {"x,y\n1,9\n2,0\n3,2.0\n4,2\n", GW_TASK_DETECT, "0 2 9 "},
    {"x,y\n1,9\n2,0\n3,2\n", GW_TASK_NUMBER, ""},
    {"x,y\n1,0.5\n2,1\n3,1\n", GW_TASK_DETECT, ""},
    {"x,y\n1,100\n2,20\n3,35\n", GW_TASK_DETECT, ""},
    {"x,y\n1,100\n2,20\n3,35\n", GW_TASK_CLASSES, "20 35 100 "},
    {"x,y\n1,b\n2,YES \n3,yes\n4,Yes.\n5,yes\n6,yes\n", GW_TASK_DETECT, "b yes "},
};

START_TEST(the_task_follows_the_target) {
    gw_table *table = table_from(tasks[_i].table);
    gw_model *model = gw_model_new(table, &(gw_model_options){.task = tasks[_i].asked}, NULL);
    ck_assert_ptr_nonnull(model);
    gw_text classes = {0};
    gw_text_put(&classes, "");
    for (size_t i = 0; gw_model_label(model, 1, i); i++)
        gw_text_printf(&classes, "%s ", gw_model_label(model, 1, i));
    ck_assert_str_eq(classes.bytes, tasks[_i].classes);
    gw_text_free(&classes);
    gw_model_free(model);
    gw_table_free(table);
}
END_TEST

static const char *const unfit_tables[][2] = {
    {"x,y\n", "has no rows"},
    {"x\n1\n2\n", "only one column"},
    {"x,y\n1,a\n2,b\nabc,a\n", "line 4, column 1 (x): \"abc\" is not a number"},
    {"x,y\nu,a\nv,b\n3,a\n", "line 4, column 1 (x): a number stands among words"},
    {"x,y\n1 cm,a\n2 cm,b\n", "\"1 cm\" is not a number"},
    {"x,y\n$1,a\n$2,b\n", "\"$1\" is not a number"},
    {"x,y\n1,0\n2,1\n3,O\n", "\"O\" is not a number"},
    {"x,y\n1,a\n2,a\n", "is the same in every row"},
    {"x,y\n1,a\n2,b\n3,c\n4,d\n5,e\n6,f\n7,g\n8,h\n", "hardly ever repeats"},
    {"x,y\n1,a\n1,b\n", "no column to learn from"},
    {"x,y\n1e300,a\n-1e300,b\n", "too large"},
    {"k,x,y\na,1,2.5\nb,2,1\na,3,1\nSumme,6,4.5\n",
     "line 5, column 1 (k): this row holds the totals"},
};

START_TEST(unfit_tables_are_refused_with_the_cause) {
    gw_table *table = table_from(unfit_tables[_i][0]);
    gw_failure failure = {0};
    gw_model *model = gw_model_new(table, &small_network, &failure);
    gw_model_train(model, table, &brief, NULL, &failure);
    ASSERT_CONTAINS(failure.message, unfit_tables[_i][1]);
    gw_model_free(model);
    gw_table_free(table);
}
END_TEST

/* Each x is a power of 2, so the mean tells which rows it came from. */
START_TEST(scaling_and_labels_come_from_training_rows) {
    gw_table *table =
        table_from("x,t,y\n1,rare,a\n2,u,a\n4,u,a\n8,u,a\n16,u,b\n32,u,b\n64,u,b\n128,u,b\n");
    gw_model *model = gw_model_new(table, &small_network, NULL);
    gw_model_report report;
    const gw_model_training training = {.epochs = 1, .validation = 0.25, .seed = (uint64_t)_i};
    ck_assert_int_eq(gw_model_train(model, table, &training, &report, NULL), GW_OK);
    const double mean = gw_model_column(model, 0).mean;
    const unsigned used = (unsigned)lround(mean * (double)report.training_rows);
    ck_assert_int_eq(__builtin_popcount(used), (int)report.training_rows);
    ck_assert(report.validation_rows == 2 && used & 1 && __builtin_popcount(used & 15) == 3);

    const gw_model_training further = {.epochs = 1, .validation = GW_NO_VALIDATION};
    ck_assert_int_eq(gw_model_train(model, table, &further, &report, NULL), GW_OK);
    ck_assert(report.training_rows == 8 && gw_model_column(model, 0).mean == mean);
    gw_model_free(model);
    gw_table_free(table);
}
END_TEST

/* The second class's probability for a table of one row. */
static double probability_for(gw_model *model, const char *text, gw_failure *failure) {
    gw_table *table = table_from(text);
    double outputs[2];
    const gw_status status = gw_model_predict(model, table, outputs, NULL, failure);
    gw_table_free(table);
    return status == GW_OK ? outputs[1] : NAN;
}

START_TEST(columns_match_by_name_or_by_place) {
    gw_table *table = mixed_table(40, 0);
    gw_model *model = trained_on(table, &small_network);
    gw_failure failure = {0};
    const double expected = probability_for(model, "x,colour\n1,red\n", &failure);
    ck_assert(expected > 0.5);
    const char *const same[] = {"note;COLOUR;X\n?; Red;1,0\n", "1,red\n", "5,1,red,7\n",
                                "5,1,red,7,no\n"};
    for (size_t i = 0; i < GW_LENGTH(same); i++)
        ASSERT_RELATIVE(probability_for(model, same[i], &failure), expected, 0);

    const char *const wrong[][2] = {{"x,shade\n1,red\n", "no column \"colour\"; it has x, shade"},
                                    {"1,red,2\n", "has 3 columns, and the model needs 2"},
                                    {"x,colour\n1e99,red\n", "1e+99 is too large"},
                                    {"x,colour\n1,green\n", "\"green\" is not among the labels"},
                                    {"x,colour\n,red\n", "--fill"}};
    for (size_t i = 0; i < GW_LENGTH(wrong); i++) {
        probability_for(model, wrong[i][0], &failure);
        ASSERT_FAILURE(failure, wrong[i][1]);
    }
    gw_model_fill_gaps(model, true);
    ck_assert(isfinite(probability_for(model, "x,colour\nNA,green\n", &failure)));
    ck_assert_uint_eq(gw_model_inspect(model).filled, 2);
    ck_assert(isnan(probability_for(model, "x,colour\nabc,red\n", &failure)));
    gw_model_free(model);
    gw_table_free(table);
}
END_TEST

static const struct {
    const char *first, *second;
    bool are_one;
} spellings[] = {
    {"Yes", "yes", true},
    {"NO", "No", true},
    {"New York", "NEW  YORK.", true},
    {"Été", "e\u0301te\u0301", true},
    {"ŻÓŁW", "żółw", true},
    {"ДА", "да", true},
    {"Type A", "type A", true},
    {">50K.", "> 50K", true},
    {"Iris-setosa", "IRIS-SETOSA", true},
    {"AA", "Aa", false},
    {"Aa", "aa", false},
    {"mW", "MW", false},
    {"a", "A", false},
    {"Co", "CO", false},
    {"mPa", "MPa", false},
    {"Aabb", "aabb", false},
    {"AAA", "Aaa", false},
    {"Brca1", "BRCA1", false},
    {"ž", "Ž", false},
    {"δ", "Δ", false},
    {"Type A", "type a", false},
    {"now here", "nowhere", false},
    {"a bc", "ab c", false},
    {"R1 23", "R12 3", false},
};

static gw_model *reloaded(gw_model *model) {
    const scratch_file file = scratch_with("", 0);
    ck_assert_int_eq(gw_model_save(model, file.path, NULL), GW_OK);
    gw_model_free(model);
    model = gw_model_load(file.path, NULL, NULL);
    unlink(file.path);
    return model;
}

static gw_table *table_with_labels(const char *first, const char *second) {
    char text[200];
    (void)snprintf(text, sizeof text, "t,y\n%s,0\n%s,1\nother,1\n", first, second);
    return table_from(text);
}

START_TEST(labels_join_only_where_case_and_spaces_cannot_be_meaning) {
    const char *first = spellings[_i].first, *const column[] = {"t", NULL};
    gw_table *both = table_with_labels(first, spellings[_i].second),
             *one = table_with_labels(first, first);
    gw_failure failure = {0};
    gw_model *model = gw_model_new(both, &small_network, &failure);
    if (spellings[_i].are_one)
        ck_assert(gw_model_column(model, 0).labels == 2 && gw_model_column(model, 0).respelled);
    else
        ASSERT_FAILURE(failure, "give --exact 1 to keep them apart, or --loose 1");
    gw_model_free(model);

    const gw_model_options readings[] = {{.exact = column}, {.loose = column}, {0}};
    const bool joins[] = {false, true, spellings[_i].are_one};
    for (size_t i = 0; i < GW_LENGTH(readings); i++) {
        model = reloaded(trained_on(one, &readings[i]));
        ck_assert_int_eq(gw_model_predict(model, both, NULL, NULL, &failure) == GW_OK, joins[i]);
        if (!joins[i]) ASSERT_FAILURE(failure, "differs from the model's label");
        gw_model_free(model);
    }
    model = reloaded(trained_on(both, &readings[0]));
    ck_assert_uint_eq(gw_model_column(model, 0).labels, 3);
    gw_model_free(model);
    gw_table_free(both);
    gw_table_free(one);
}
END_TEST

START_TEST(a_column_does_not_stand_in_for_its_namesake) {
    gw_table *table = table_from("p_mW,p_MW,y\n1,5,0\n2,3,1\n");
    gw_model *model = trained_on(table, &(gw_model_options){.ignore = (const char *[]){"2", NULL}});
    gw_failure failure = {0};
    probability_for(model, "p_MW\n5\n", &failure);
    ASSERT_FAILURE(failure, "no column \"p_mW\"");
    gw_model_free(model);
    gw_table_free(table);
}
END_TEST

START_TEST(numbers_are_scored_in_their_own_units) {
    gw_table *table = table_from("x,y\n0,1000.5\n1,1010.5\n2,1020.5\n3,1040.5\n");
    gw_model *model = trained_on(table, &(gw_model_options){.hidden = small_hidden});
    gw_model_train(model, table, NULL, NULL, NULL);
    gw_score score = {0};
    gw_model_test(model, table, &score, NULL);
    /* The least squares line leaves 2, −1, −4 and 3. */
    ASSERT_RELATIVE(score.rmse, sqrt(30.0 / 4), 0.02);
    ASSERT_RELATIVE(score.r2, 1 - 30.0 / 875, 0.002);
    gw_model_free(model);
    gw_table_free(table);
}
END_TEST

static void assert_same_predictions(gw_model *a, gw_model *b, const gw_table *table) {
    double first[80] = {0}, second[80] = {0};
    ck_assert_int_eq(gw_model_predict(a, table, first, NULL, NULL), GW_OK);
    ck_assert_int_eq(gw_model_predict(b, table, second, NULL, NULL), GW_OK);
    for (size_t i = 0; i < GW_LENGTH(first); i++) ASSERT_RELATIVE(first[i], second[i], 0);
}

START_TEST(a_loaded_model_predicts_and_trains_the_same) {
    const gw_model_options options[] = {
        {.hidden = (size_t[]){3, 3}, .n_hidden = 2, .activation = GW_TANH, .squared_error = true},
        {.kind = GW_MODEL_PERCEPTRON},
        {.hidden = small_hidden, .n_hidden = 1, .target = "x"}};
    gw_table *table = mixed_table(40, 0);
    gw_model *model = trained_on(table, &options[_i]);
    const scratch_file file = scratch_with("", 0);
    ck_assert_int_eq(gw_model_save(model, file.path, NULL), GW_OK);
    gw_model *loaded = gw_model_load(file.path, NULL, NULL);
    assert_same_predictions(model, loaded, table);
    ck_assert_int_eq(gw_model_train(model, table, &brief, NULL, NULL), GW_OK);
    ck_assert_int_eq(gw_model_train(loaded, table, &brief, NULL, NULL), GW_OK);
    assert_same_predictions(model, loaded, table);

    if (_i == 2) {
        const gw_model_training wild = {.optimizer = {.method = GW_SGD, .rate = 1e6}, .epochs = 50};
        ck_assert_int_eq(gw_model_train(model, table, &wild, NULL, NULL), GW_ERROR_DIVERGED);
        assert_same_predictions(model, loaded, table);
    }
    gw_model_free(model);
    gw_model_free(loaded);
    gw_table_free(table);
    unlink(file.path);
}
END_TEST

static gw_model *load_bytes(const char *bytes, size_t size, gw_failure *failure) {
    const scratch_file file = scratch_with(bytes, size);
    gw_model *model = gw_model_load(file.path, NULL, failure);
    unlink(file.path);
    return model;
}

START_TEST(no_damaged_byte_changes_a_prediction) {
    gw_table *table = mixed_table(40, 0);
    gw_model *model = trained_on(table, &(gw_model_options){.kind = GW_MODEL_PERCEPTRON});
    const scratch_file file = scratch_with("", 0);
    gw_model_save(model, file.path, NULL);
    char bytes[2048];
    const size_t size = scratch_contents(file.path, bytes, sizeof bytes);
    for (size_t i = 0; i < size; i++) {
        bytes[i] ^= 1;
        gw_model *loaded = load_bytes(bytes, size, NULL);
        if (loaded) assert_same_predictions(model, loaded, table);
        gw_model_free(loaded);
        bytes[i] ^= 1;
    }
    gw_failure failure = {0};
    strstr(bytes + 8, "format\":\"2")[9] = '3';
    ck_assert(!load_bytes(bytes, size, &failure));
    ASSERT_FAILURE(failure, "format version 3, which is newer");
    gw_model_free(model);
    gw_table_free(table);
    unlink(file.path);
}
END_TEST

static void use_everything(const gw_table *table, const gw_allocator *allocator,
                           gw_failure *failure) {
    const scratch_file file = scratch_with("", 0);
    char picture[80], plot[80];
    (void)snprintf(picture, sizeof picture, "%s.dot", file.path);
    (void)snprintf(plot, sizeof plot, "%s.svg", file.path);
    const gw_model_options options = {
        .hidden = (size_t[]){2}, .n_hidden = 1, .allocator = *allocator};
    gw_model *model = gw_model_new(table, &options, failure), *loaded = NULL;
    gw_model_train(model, table, &(gw_model_training){.epochs = 1, .validation = 0.3}, NULL,
                   failure);
    if (gw_model_save(model, file.path, failure) == GW_OK)
        loaded = gw_model_load(file.path, allocator, failure);
    gw_model_test(loaded, table, &(gw_score){0}, failure);
    gw_model_predict(loaded, table, NULL, NULL, failure);
    gw_model_export(loaded, NULL, file.path, failure);
    gw_model_draw(loaded, picture, NULL, failure);
    if (failure->status == GW_OK) gw_model_plot(loaded, table, plot, failure);
    gw_model_free(model);
    gw_model_free(loaded);
    unlink(file.path);
    unlink(picture);
    unlink(plot);
}

START_TEST(every_allocation_may_fail) {
    gw_table *table = table_from("u,v,y\n1,1,a\n2,5,b\n3,2,a\n4,6,b\n5,3,a\n6,7,b\n");
    for (size_t n = 1;; n++) {
        ledger book = {.fail_at = n};
        const gw_allocator allocator = ledger_allocator(&book);
        gw_failure failure = {0};
        use_everything(table, &allocator, &failure);
        ck_assert_msg(failure.status == GW_OK || failure.status == GW_ERROR_MEMORY, "%zu: %s", n,
                      failure.message);
        ck_assert_uint_eq(book.blocks, 0);
        if (book.requests >= n) continue;
        ck_assert_int_eq(failure.status, GW_OK);
        break;
    }
    gw_table_free(table);
}
END_TEST

/* The five folds allocate alike, so past the survey a sample of the allocations will do. */
START_TEST(allocations_may_fail_in_the_survey_and_the_folds) {
    gw_text text = {0};
    gw_text_put(&text, "id,x,at,t,y\n");
    for (int i = 0; i < 24; i++)
        gw_text_printf(&text, "%d,%s,2024-01-%02d,%c,%d\n", i, i % 4 ? "1" : "", i + 1,
                       i < 3 ? 'a' + i : 'z', i % 2);
    gw_table *table = table_from(text.bytes);
    gw_failure failure = {.status = GW_ERROR_MEMORY};
    gw_model_report report = {0};
    for (size_t n = 1; failure.status == GW_ERROR_MEMORY; n += n < 150 ? 1 : 17) {
        ledger book = {.fail_at = n};
        failure = (gw_failure){0};
        const gw_model_options options = {
            .hidden = (size_t[]){2}, .n_hidden = 1, .allocator = ledger_allocator(&book)};
        gw_model *model = gw_model_new(table, &options, &failure);
        gw_model_train(model, table, &(gw_model_training){.epochs = 1}, &report, &failure);
        gw_model_free(model);
        ck_assert_uint_eq(book.blocks, 0);
        if (failure.status == GW_OK && book.requests >= n) failure.status = GW_ERROR_MEMORY;
    }
    ck_assert_msg(failure.status == GW_OK && report.folds == 5, "%s", failure.message);
    gw_table_free(table);
    gw_text_free(&text);
}
END_TEST

START_TEST(bad_arguments_are_errors) {
    gw_table *table = mixed_table(40, 0);
    gw_failure failure = {0};
    const struct {
        gw_model_options options;
        const char *fault;
    } wrong[] = {{{.target = "nothing"}, "no column \"nothing\""},
                 {{.target = "0"}, "no column \"0\""},
                 {{.target = "x", .ignore = (const char *[]){"2", NULL}}, "also ignored"},
                 {{.target = "x", .kind = GW_MODEL_PERCEPTRON}, "tells classes apart"},
                 {{.task = GW_TASK_NUMBER}, "is not a number"},
                 {{.hidden = small_hidden, .n_hidden = SIZE_MAX}, "at most 64"},
                 {{.hidden = (size_t[]){SIZE_MAX / 2}, .n_hidden = 1}, ""}};
    for (size_t i = 0; i < GW_LENGTH(wrong); i++) {
        ck_assert(!gw_model_new(table, &wrong[i].options, &failure) && failure.status != GW_OK);
        ASSERT_FAILURE(failure, wrong[i].fault);
    }
    gw_model *model = gw_model_new(table, &small_network, NULL);
    ck_assert_int_eq(gw_model_save(model, "/dev/null", NULL), GW_ERROR_STATE);
    ck_assert_int_eq(gw_model_train(model, NULL, NULL, NULL, NULL), GW_ERROR_ARGUMENT);
    gw_model_train(model, table, &(gw_model_training){.validation = NAN}, NULL, &failure);
    ASSERT_FAILURE(failure, "validation fraction");
    gw_model_train(model, table, &(gw_model_training){.validation = 0.001}, NULL, &failure);
    ASSERT_FAILURE(failure, "too few rows");
    gw_model_train(model, table, &brief, NULL, NULL);
    gw_model *models[] = {NULL, model};
    for (size_t i = 0; i < GW_LENGTH(models); i++) {
        ck_assert_int_eq(gw_model_predict(models[i], NULL, NULL, NULL, NULL), GW_ERROR_ARGUMENT);
        ck_assert_int_eq(gw_model_test(models[i], table, NULL, NULL), GW_ERROR_ARGUMENT);
        ck_assert_int_eq(gw_model_save(models[i], NULL, NULL), GW_ERROR_ARGUMENT);
        ck_assert_int_eq(gw_model_export(models[i], NULL, NULL, NULL), GW_ERROR_ARGUMENT);
        ck_assert_int_eq(gw_model_export(models[i], "a b", "/dev/null", NULL), GW_ERROR_ARGUMENT);
        ck_assert_int_eq(gw_model_draw(models[i], NULL, NULL, NULL), GW_ERROR_ARGUMENT);
        ck_assert_int_eq(gw_model_plot(models[i], table, "x.svg", NULL), GW_ERROR_ARGUMENT);
        ck_assert(!gw_model_column(models[i], 5).name && !gw_model_label(models[i], 1, 0));
        gw_model_fill_gaps(models[i], true);
        gw_model_free(models[i]);
    }
    ck_assert(!gw_model_new(NULL, NULL, NULL) && !gw_model_load(NULL, NULL, NULL));
    ck_assert(!gw_model_inspect(NULL).network);
    gw_table_free(table);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, columns_get_roles_and_the_model_learns);
    tcase_add_loop_test(tests, the_task_follows_the_target, 0, GW_LENGTH(tasks));
    tcase_add_loop_test(tests, unfit_tables_are_refused_with_the_cause, 0, GW_LENGTH(unfit_tables));
    tcase_add_loop_test(tests, scaling_and_labels_come_from_training_rows, 0, 8);
    tcase_add_test(tests, columns_match_by_name_or_by_place);
    tcase_add_loop_test(tests, labels_join_only_where_case_and_spaces_cannot_be_meaning, 0,
                        GW_LENGTH(spellings));
    tcase_add_test(tests, a_column_does_not_stand_in_for_its_namesake);
    tcase_add_test(tests, numbers_are_scored_in_their_own_units);
    tcase_add_loop_test(tests, a_loaded_model_predicts_and_trains_the_same, 0, 3);
    tcase_add_test(tests, no_damaged_byte_changes_a_prediction);
    tcase_add_test(tests, every_allocation_may_fail);
    tcase_add_test(tests, allocations_may_fail_in_the_survey_and_the_folds);
    tcase_add_test(tests, bad_arguments_are_errors);
}
