/* A convolutional classifier from words such as 32x3x64x64 conv,16,3 norm relu pool,2 dense,10.
 * The first is the shape of a batch, and each of the others a layer:
 *   conv,CHANNELS,KERNEL[,STRIDE[,DILATION[,GROUPS]]]   padded by half the kernel
 *   norm    batch norm; the convolution before it has no bias
 *   pool,WINDOW    dense,WIDTH    relu */
#ifndef GW_BENCH_CONVNET_H
#define GW_BENCH_CONVNET_H

#include "../../examples/networks/network.h"
#include "bench.h"

static inline gw_node convnet_layer(gw_node x, char *const *word, size_t place) {
    const int length = (int)strcspn(*word, ",");
    size_t n[] = {0, 1, 1, 1, 1};
    if ((*word)[length]) bench_sizes(*word + length + 1, 5, n);
    char name[32];
    snprintf(name, sizeof name, "%.*s%zu", length, *word, place);
    if (strcmp(*word, "relu") == 0) return gw_relu(x);
    if (strcmp(*word, "norm") == 0) return gw_nn_batch_norm(x, name, NULL);
    if (strncmp(*word, "pool,", 5) == 0) return gw_max_pool(x, n[0], NULL);
    if (strncmp(*word, "dense,", 6) == 0) return gw_nn_linear(gw_nn_flatten(x), name, n[0], NULL);
    bench_require(strncmp(*word, "conv,", 5) == 0, "convnet.h lists the layers");
    const gw_nn_conv_options options = {.stride = n[2],
                                        .dilation = n[3],
                                        .groups = n[4],
                                        .padding = n[3] * (n[1] - 1) / 2,
                                        .no_bias = word[1] && strcmp(word[1], "norm") == 0};
    return gw_nn_conv(x, name, n[0], n[1], &options);
}

/* The words end with NULL. */
static inline network convnet(gw_graph *g, char *const *words) {
    gw_shape shape = {0};
    shape.rank = bench_sizes(words[0], GW_MAX_RANK, shape.dims);
    const gw_node images = gw_batch(g, "images", shape);
    gw_node x = images;
    for (size_t place = 0; words[place + 1]; place++)
        x = convnet_layer(x, words + place + 1, place);
    return classifier(images, x);
}

#endif
