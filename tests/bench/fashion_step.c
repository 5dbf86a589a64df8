/* The library's time for a step of the network that fashion_command.py trains: 784-256-10 with
 * ReLU, cross-entropy and Adam, on batches of 64. Its rows are random, and already in order. */
#include <gradweave.h>

#include "base/random.h"
#include "bench.h"

enum { PIXELS = 784, HIDDEN = 256, CLASSES = 10, BATCH = 64, STEPS = 844, ROWS = BATCH * STEPS };

int main(void) {
    float *inputs = bench_array(ROWS, PIXELS * sizeof(float));
    float *targets = bench_array(ROWS, CLASSES * sizeof(float));
    gw_random random = {1};
    for (size_t i = 0; i < (size_t)ROWS * PIXELS; i++)
        inputs[i] = (float)gw_random_between(&random, -1, 1);
    for (size_t row = 0; row < ROWS; row++)
        targets[row * CLASSES + gw_random_below(&random, CLASSES)] = 1;
    const gw_rows rows = {.count = ROWS, .floats = {inputs, targets}};

    gw_graph *graph = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    gw_mlp *mlp = gw_mlp_new(graph, 3, (size_t[]){PIXELS, HIDDEN, CLASSES},
                             &(gw_mlp_options){.hidden = GW_RELU, .loss = GW_CROSS_ENTROPY});
    gw_trainer *trainer = gw_mlp_trainer(mlp, &(gw_train_options){.batch = BATCH});
    const int epochs = 3;
    const double start = bench_now();
    for (int epoch = 0; epoch < epochs; epoch++) gw_trainer_steps(trainer, &rows, NULL);
    const double seconds = bench_now() - start;
    bench_require(!gw_error(graph), gw_error(graph));
    bench_time(seconds / (epochs * STEPS));
    gw_trainer_free(trainer);
    gw_mlp_free(mlp);
    gw_graph_free(graph);
    free(inputs);
    free(targets);
    return 0;
}
