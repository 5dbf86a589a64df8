/* LeNet (networks/lenet.h) sorts the pictures of Fashion-MNIST, by Zalando Research.
 * Usage: lenet [--quick] FOLDER, where the folder holds the unpacked IDX files. */
#include "networks/lenet.h"

#include "images.h"

int main(int argc, char **argv) {
    const course c = begin_course(argc, argv, "lenet", "FOLDER");
    const gw_rows training = read_images(c.data, "train"), test = read_images(c.data, "t10k");
    const network net = lenet(c.graph, 64);
    take_course(&c, &net, training, 8, 0.004);

    const double score = accuracy(net, test);
    printf("  right on %.2f%% of the test images\n", 100 * score);
    if (!c.quick) claim(score >= 0.89, "the network gets at least 89%");
    free_images(training);
    free_images(test);
    gw_graph_free(c.graph);
    return 0;
}
