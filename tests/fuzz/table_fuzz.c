/* Any text is a table or a clean error. A model that trains on it can be saved and loaded,
 * and takes the same table again with no option. */
#include "fuzz.h"

static void compare_scores(gw_model *model, gw_model *loaded, const gw_table *table) {
    gw_score first = {0}, second = {0};
    fuzz_require(gw_model_test(model, table, &first, NULL) == GW_OK);
    fuzz_require(gw_model_test(loaded, table, &second, NULL) == GW_OK);
    fuzz_require(first.correct == second.correct);
    fuzz_require(second.rows + second.skipped == gw_table_inspect(table).rows);
    fuzz_require(gw_model_inspect(model).inputs == gw_model_inspect(loaded).inputs);
}

static void train_save_and_load(const gw_table *table) {
    gw_model *model = gw_model_new(table, &(gw_model_options){.kind = GW_MODEL_PERCEPTRON}, NULL);
    if (gw_model_train(model, table, &(gw_model_training){.epochs = 1}, NULL, NULL) == GW_OK) {
        char path[] = "/tmp/gradweave-fuzz-XXXXXX";
        close(mkstemp(path));
        fuzz_require(gw_model_save(model, path, NULL) == GW_OK);
        gw_model *loaded = gw_model_load(path, NULL, NULL);
        unlink(path);
        fuzz_require(loaded != NULL);
        compare_scores(model, loaded, table);
        gw_model_free(loaded);
    }
    gw_model_free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const gw_table_options options[] = {{0},
                                        {.decimal = ',', .header = GW_HEADER_PRESENT},
                                        {.separator = ' ', .dates = GW_DAY_FIRST}};
    const fuzz_file file = fuzz_file_of(data, size);
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        gw_table *table = fuzz_read_table(file.path, &options[i]);
        gw_table_fail(table, gw_table_inspect(table).rows - 1, 0, &(gw_failure){0}, NULL);
        train_save_and_load(table);
        gw_table_free(table);
    }
    close(file.descriptor);
    return 0;
}
