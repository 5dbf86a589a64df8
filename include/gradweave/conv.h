/* Convolution and pooling, on 1 to 3 spatial axes. The layouts are PyTorch's: x is
 * [batch][channels][...]. Options may be NULL, and their arrays have an entry for each axis. */
#ifndef GRADWEAVE_CONV_H
#define GRADWEAVE_CONV_H

#include <gradweave/graph.h>

GW_BEGIN_DECLS

enum { GW_MAX_SPATIAL_AXES = 3 };

typedef struct gw_conv_options {
    size_t stride[GW_MAX_SPATIAL_AXES];   /* default 1 */
    size_t padding[GW_MAX_SPATIAL_AXES];  /* zeros added at both ends */
    size_t dilation[GW_MAX_SPATIAL_AXES]; /* the distance between the kernel's entries; default 1 */
    size_t groups; /* the channels form this many separate convolutions; default 1 */
    size_t output_padding[GW_MAX_SPATIAL_AXES]; /* lengthens the result of gw_conv_transpose */
} gw_conv_options;

/* y[n][o][p] = Σ kernel[o][c][t] · x[n][c][p·stride + t·dilation − padding], over c and t.
 * The kernel is [out][in / groups][...]. */
gw_node gw_conv(gw_node x, gw_node kernel, const gw_conv_options *options);

/* The reverse of gw_conv: each element of x adds a multiple of the kernel to the result.
 * The kernel is [in][out / groups][...]. */
gw_node gw_conv_transpose(gw_node x, gw_node kernel, const gw_conv_options *options);

typedef struct gw_pool_options {
    size_t stride[GW_MAX_SPATIAL_AXES];   /* default: the window's size */
    size_t padding[GW_MAX_SPATIAL_AXES];  /* at both ends; at most half the window */
    size_t dilation[GW_MAX_SPATIAL_AXES]; /* default 1 */
    size_t window[GW_MAX_SPATIAL_AXES];   /* a size for each axis; default: the argument */
} gw_pool_options;

/* The largest element of each window, ignoring the padding. Ties share its gradient. */
gw_node gw_max_pool(gw_node x, size_t window, const gw_pool_options *options);
/* The mean of each window. Padding counts as zeros. */
gw_node gw_mean_pool(gw_node x, size_t window, const gw_pool_options *options);

/* The options of a convolution or pooling node, with the defaults filled in. */
typedef struct gw_window_info {
    size_t axes; /* 0 for any other node */
    size_t window[GW_MAX_SPATIAL_AXES];
    gw_conv_options options;
} gw_window_info;

gw_window_info gw_inspect_window(gw_node node);

GW_END_DECLS

#endif
