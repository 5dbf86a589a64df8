/* Any text is a table or a clean error, and a model that trains on it can be saved and loaded. */
#include "fuzz.h"

static void train_save_and_load(const gw_table *table) {
    gw_model *model = gw_model_new(table, &(gw_model_options){.kind = GW_MODEL_PERCEPTRON}, NULL);
    gw_model_fill_gaps(model, true);
    if (gw_model_train(model, table, &(gw_model_training){.epochs = 1}, NULL, NULL) == GW_OK) {
        char path[] = "/tmp/gradweave-fuzz-XXXXXX";
        close(mkstemp(path));
        fuzz_require(gw_model_save(model, path, NULL) == GW_OK);
        gw_model *loaded = gw_model_load(path, NULL, NULL);
        unlink(path);
        fuzz_require(loaded != NULL);
        gw_model_free(loaded);
    }
    gw_model_free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const fuzz_file file = fuzz_file_of(data, size);
    gw_table *table = fuzz_read_table(file.path, NULL);
    gw_table_fail(table, gw_table_inspect(table).rows - 1, 0, &(gw_failure){0}, NULL);
    train_save_and_load(table);
    gw_table_free(table);
    gw_table_free(fuzz_read_table(
        file.path, &(gw_table_options){.decimal = ',', .header = GW_HEADER_PRESENT}));
    close(file.descriptor);
    return 0;
}
