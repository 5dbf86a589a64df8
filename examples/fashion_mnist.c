/* A 784-256-10 network on Fashion-MNIST (Zalando Research), in floats.
 * Usage: fashion_mnist TRAINING-IMAGES TRAINING-LABELS TEST-IMAGES TEST-LABELS
 * These are IDX files. Debian's dataset-fashion-mnist has them, to be unpacked with gunzip. */
#include "lesson.h"

enum { PIXELS = 784, CLASSES = 10, EPOCHS = 10 };

typedef struct {
    size_t count;
    float *pixels, *targets;
} images;

static images load(const char *path, const char *labels) {
    gw_failure failure = {0};
    gw_table *table = gw_table_read(path, &(gw_table_options){.labels = labels}, &failure);
    stop_on_failure(&failure);
    if (gw_table_inspect(table).pixels != PIXELS) stop_on("the images are not 28 by 28");

    const size_t count = gw_table_inspect(table).rows;
    const images set = {count, calloc(count, PIXELS * sizeof(float)),
                        calloc(count, CLASSES * sizeof(float))};
    if (!set.pixels || !set.targets) stop_on("out of memory");
    for (size_t i = 0; i < count; i++) {
        double row[PIXELS + 1]; /* the label comes last */
        gw_table_row(table, i, row);
        for (size_t k = 0; k < PIXELS; k++) set.pixels[i * PIXELS + k] = (float)row[k] / 255;
        for (size_t k = 0; k < CLASSES; k++)
            set.targets[i * CLASSES + k] = (float)(row[PIXELS] == (double)k);
    }
    gw_table_free(table);
    return set;
}

static bool show_progress(const gw_progress *progress, void *data) {
    double(*losses)[EPOCHS] = data;
    if (progress->fraction < 1) return true;
    losses[0][progress->epoch - 1] = progress->loss;
    losses[1][progress->epoch - 1] = progress->validation_loss;
    printf("  epoch %2zu: loss %.4f, validation loss %.4f\n", progress->epoch, progress->loss,
           progress->validation_loss);
    return true;
}

static double accuracy(gw_mlp *mlp, images set) {
    size_t right = 0;
    for (size_t i = 0; i < set.count; i++) {
        float probabilities[CLASSES] = {0};
        gw_mlp_predict_float(mlp, 1, &set.pixels[i * PIXELS], probabilities);
        size_t best = 0;
        for (size_t k = 1; k < CLASSES; k++)
            if (probabilities[k] > probabilities[best]) best = k;
        right += set.targets[i * CLASSES + best] == 1;
    }
    return (double)right / (double)set.count;
}

int main(int argc, char **argv) {
    if (argc != 5) stop_on("usage: fashion_mnist IMAGES LABELS TEST-IMAGES TEST-LABELS");
    const images training = load(argv[1], argv[2]), test = load(argv[3], argv[4]);

    double losses[2][EPOCHS];
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    const gw_mlp_options design = {.hidden = GW_RELU, .loss = GW_CROSS_ENTROPY};
    const gw_train_options options = {.batch = 64,
                                      .epochs = EPOCHS,
                                      .schedule = GW_SCHEDULE_COSINE,
                                      .validation = 0.05,
                                      .progress = show_progress,
                                      .progress_data = losses};
    const gw_rows rows = {.count = training.count, .floats = {training.pixels, training.targets}};
    gw_mlp *mlp = gw_mlp_new(g, 3, (size_t[]){PIXELS, 256, CLASSES}, &design);
    gw_mlp_train(mlp, &rows, &options, NULL);
    const double score = accuracy(mlp, test);
    stop_on(gw_error(g));
    printf("  right on %.2f%% of the test images\n", 100 * score);
    claim(score >= 0.86, "the network gets at least 86%");

    gw_failure failure = {0};
    const gw_series curves[] = {{"training", EPOCHS, NULL, losses[0]},
                                {"validation", EPOCHS, NULL, losses[1]}};
    gw_plot_loss(2, curves, "fashion_mnist_loss.svg", NULL, &failure);
    stop_on_failure(&failure);
    float *arrays[] = {training.pixels, training.targets, test.pixels, test.targets};
    for (size_t i = 0; i < LENGTH(arrays); i++) free(arrays[i]);
    gw_mlp_free(mlp);
    gw_graph_free(g);
    return 0;
}
