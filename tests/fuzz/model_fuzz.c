/* Any bytes are refused, or give tensors that can be read and a model that can be used. */
#include "fuzz.h"

static void read_tensors(const char *path) {
    gw_failure failure = {0};
    gw_weights *weights = gw_weights_read(path, NULL, &failure);
    fuzz_require(!weights == (failure.message[0] != '\0'));
    for (size_t i = 0; gw_weights_at(weights, i).name; i++) {
        const gw_tensor_info tensor = gw_weights_at(weights, i);
        if (!tensor.is_readable) continue;
        double *values = calloc(tensor.size + 1, sizeof *values);
        fuzz_require(gw_weights_values(weights, tensor.name, tensor.size, values, NULL) == GW_OK);
        free(values);
    }
    gw_weights_free(weights);
}

static void use_model(gw_model *model) {
    static const char rows[] = "x,t,y\n1,a,p\n2,b,q\n";
    const fuzz_file file = fuzz_file_of(rows, strlen(rows));
    gw_table *table = gw_table_read(file.path, NULL, NULL);
    gw_model_test(model, table, &(gw_score){0}, NULL);
    fuzz_require(gw_model_export(model, NULL, "/dev/null", NULL) == GW_OK);
    gw_table_free(table);
    close(file.descriptor);
}

static void read_as_model(const void *data, size_t size) {
    const fuzz_file file = fuzz_file_of(data, size);
    read_tensors(file.path);
    gw_model *model = gw_model_load(file.path, NULL, NULL);
    if (model) use_model(model);
    gw_model_free(model);
    close(file.descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as_model(data, size);
    /* Again with the header's length mended, or few changes to a header would get past it. */
    const uint8_t *end = size > 8 ? memmem(data + 8, size - 8, "]}}", 3) : NULL;
    if (!end) return 0;
    uint8_t *mended = malloc(size);
    memcpy(mended, data, size);
    const uint64_t length = (uint64_t)(end + 3 - data - 8);
    for (size_t i = 0; i < 8; i++) mended[i] = (uint8_t)(length >> 8 * i);
    read_as_model(mended, size);
    free(mended);
    return 0;
}
