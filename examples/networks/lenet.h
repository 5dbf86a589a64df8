/* LeNet-5, with ReLU and max pooling: from an image of 28×28 to the scores of ten classes. */
#ifndef LENET_H
#define LENET_H

#include "network.h"

static inline network lenet(gw_graph *g, size_t batch) {
    const gw_node images = gw_batch(g, "images", (gw_shape){4, {batch, 1, 28, 28}});
    gw_node x = gw_nn_conv(images, "conv1", 6, 5, &(gw_nn_conv_options){.padding = 2});
    x = gw_max_pool(gw_relu(x), 2, NULL);
    x = gw_nn_conv(x, "conv2", 16, 5, NULL);
    x = gw_max_pool(gw_relu(x), 2, NULL);
    x = gw_relu(gw_nn_linear(gw_nn_flatten(x), "fc1", 120, NULL));
    x = gw_relu(gw_nn_linear(x, "fc2", 84, NULL));
    return classifier(images, gw_nn_linear(x, "fc3", 10, NULL));
}

#endif
