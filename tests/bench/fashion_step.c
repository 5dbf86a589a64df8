/* The library's time for a step of the job that fashion_command.py gives the command: 784-256-10
 * with ReLU, cross-entropy and Adam with weight decay, on shuffled batches of 64, with a tenth of
 * the rows held out. Its rows are random. */
#include <gradweave.h>

#include "base/random.h"
#include "bench.h"

enum { PIXELS = 784, HIDDEN = 256, CLASSES = 10, BATCH = 64, ROWS = 60000 };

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
    const gw_train_options options = {.optimizer.weight_decay = 2.0 / ROWS,
                                      .batch = BATCH,
                                      .epochs = 5,
                                      .validation = 0.1,
                                      .threads = 1};
    gw_train_report report;
    const double start = bench_now();
    gw_mlp_train(mlp, &rows, &options, &report);
    const double seconds = bench_now() - start;
    bench_require(!gw_error(graph), gw_error(graph));
    bench_time(seconds / (double)report.steps);
    gw_mlp_free(mlp);
    gw_graph_free(graph);
    free(inputs);
    free(targets);
    return 0;
}
