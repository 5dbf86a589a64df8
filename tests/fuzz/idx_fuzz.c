/* The input is a byte that gives the length of the labels' file, that file, then the images. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0 || data[0] >= size) return -1;
    const size_t length = data[0];
    const fuzz_file labels = fuzz_file_of(data + 1, length);
    const fuzz_file images = fuzz_file_of(data + 1 + length, size - 1 - length);
    gw_table *table =
        fuzz_read_table(images.path, &(gw_table_options){.labels = length ? labels.path : NULL});
    gw_model_free(gw_model_new(table, &(gw_model_options){.kind = GW_MODEL_PERCEPTRON}, NULL));
    gw_table_free(table);
    close(images.descriptor);
    close(labels.descriptor);
    return 0;
}
