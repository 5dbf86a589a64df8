/* Trains a convnet on Fashion-MNIST by Adam, at a rate that falls to 0 in a straight line.
 *   fashion_cnn FOLDER EPOCHS RATE WORD...   the unpacked IDX files; the words of convnet.h
 * The time runs from building the network to the end of the last epoch. */
#include "../../examples/images.h"
#include "convnet.h"

int main(int argc, char **argv) {
    gw_train_options options = {.schedule = GW_SCHEDULE_LINEAR};
    bench_require(argc > 4 && bench_sizes(argv[2], 1, &options.epochs),
                  "usage: fashion_cnn FOLDER EPOCHS RATE WORD...");
    options.optimizer.rate = strtod(argv[3], NULL);
    const gw_rows training = read_images(argv[1], "train"), test = read_images(argv[1], "t10k");

    const double start = bench_now();
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    const network net = convnet(g, argv + 4);
    gw_train(&net.objective, &training, &options, NULL);
    bench_require(!gw_error(g), gw_error(g));
    bench_time(bench_now() - start);
    bench_figure("accuracy", accuracy(net, test));
    return 0;
}
