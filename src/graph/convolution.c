/* Convolution and pooling, each beside its rule. A convolution, its transpose and the gradient of
 * its kernel are the three derivatives of one sum, Σ wide · kernel · narrow. So the rule of each is
 * the other two. The linear pooling ops come in pairs, and each is the other's derivative. */
#include "base/number.h"
#include "graph/build.h"
#include "graph/windowed.h"

static size_t given_or(size_t given, size_t otherwise) { return given ? given : otherwise; }

/* A node being built. `operands` names them in errors. */
typedef struct {
    gw_operation operation;
    gw_node x;
    gw_extent shape;
    char operands[2 * sizeof(gw_description) + 16];
} window_request;

#define FAIL_WINDOW(request, status, format, ...)                                                  \
    (gw_fail((request)->x.graph, status, "%s: for %s, " format,                                    \
             gw_ops[(request)->operation.op].name, (request)->operands, __VA_ARGS__),              \
     false)

static bool begin_window(window_request *r, gw_op op, size_t n, const gw_node *operands) {
    gw_graph *graph = NULL;
    const bool are_nodes = gw_check_nodes(gw_ops[op].name, n, operands, &graph);
    *r = (window_request){.operation.op = op, .x = are_nodes ? operands[0] : gw_failed(graph)};
    if (!are_nodes) return false;
    r->shape = gw_extent_of(r->x), r->shape.batch &= 1;
    gw_format(r->operands, sizeof r->operands, "%s%s%s", gw_describe(r->x).text,
              n > 1 ? " and the kernel " : "", n > 1 ? gw_describe(operands[1]).text : "");
    return (r->shape.rank > 2 && r->shape.rank <= 2 + GW_MAX_SPATIAL_AXES &&
            gw_rank_of(operands[n - 1]) == r->shape.rank) ||
           FAIL_WINDOW(r, GW_ERROR_SHAPE,
                       "the input must be [batch][channels] and 1 to %d further axes%s",
                       GW_MAX_SPATIAL_AXES, n > 1 ? ", and the kernel must have as many" : "");
}

/* Sets spatial axis i of the operation and of the result. */
static bool slide_window(window_request *r, size_t i, gw_side_axis axis, size_t output_padding) {
    if ((axis.taps | axis.stride | axis.padding | axis.dilation) > INT32_MAX)
        return FAIL_WINDOW(r, GW_ERROR_LIMIT, "the window's options on axis %zu must be below 2^31",
                           2 + i);
    r->operation.window[i] = (gw_window_axis){(uint32_t)axis.taps, (uint32_t)axis.stride,
                                              (uint32_t)axis.padding, (uint32_t)axis.dilation};
    const size_t span = gw_span_of(axis, 1), padded = axis.length + 2 * axis.padding;
    if (r->operation.op != GW_OP_CONV_TRANSPOSE) {
        r->shape.dims[2 + i] = (padded - span) / axis.stride + 1;
        if (output_padding)
            return FAIL_WINDOW(r, GW_ERROR_ARGUMENT,
                               "the output padding is %zu, but only conv_transpose takes one",
                               output_padding);
        return span <= padded ||
               FAIL_WINDOW(
                   r, GW_ERROR_SHAPE,
                   "the window spans %zu on axis %zu, but the input has %zu with its padding", span,
                   2 + i, padded);
    }
    if (output_padding >= gw_larger(axis.stride, axis.dilation))
        return FAIL_WINDOW(
            r, GW_ERROR_ARGUMENT,
            "the output padding on axis %zu must be below the stride or the dilation", 2 + i);
    if (axis.length > GW_MAX_ELEMENTS / axis.stride)
        return FAIL_WINDOW(r, GW_ERROR_LIMIT, "a stride of %zu is too large", axis.stride);
    const size_t reach = gw_span_of(axis, axis.length) + output_padding;
    r->shape.dims[2 + i] = reach - 2 * axis.padding;
    return reach > 2 * axis.padding ||
           FAIL_WINDOW(r, GW_ERROR_SHAPE, "a padding of %zu leaves nothing of axis %zu",
                       axis.padding, 2 + i);
}

/* The kernels make padded copies of the wide side, whose size must not overflow. */
static gw_node finish_window(window_request *r, size_t n, const gw_node *operands) {
    const gw_extent wide = r->operation.op == GW_OP_CONV_TRANSPOSE ? r->shape : gw_extent_of(r->x);
    double size = (double)wide.dims[0] * (double)wide.dims[1];
    for (size_t i = 2; i < wide.rank; i++)
        size *= (double)wide.dims[i] + 2.0 * r->operation.window[i - 2].padding;
    if (size <= (double)GW_MAX_ELEMENTS ||
        FAIL_WINDOW(r, GW_ERROR_LIMIT, "the padded tensor has more than 2^%d elements",
                    GW_ELEMENT_BITS))
        return gw_append_operation(&r->operation, r->shape, n, operands);
    return gw_failed(r->x.graph);
}

static bool match_channels(window_request *r, const gw_extent *kernel) {
    const size_t groups = r->operation.step, channels = r->shape.dims[1];
    const bool transposed = r->operation.op == GW_OP_CONV_TRANSPOSE;
    if (channels % groups || kernel->dims[0] % groups)
        return FAIL_WINDOW(r, GW_ERROR_SHAPE, "%zu groups do not divide the %zu %s channels",
                           groups, channels % groups ? channels : kernel->dims[0],
                           channels % groups || transposed ? "input" : "output");
    r->shape.dims[1] = transposed ? kernel->dims[1] * groups : kernel->dims[0];
    const size_t wanted = transposed ? channels : channels / groups;
    return kernel->dims[!transposed] == wanted ||
           FAIL_WINDOW(r, GW_ERROR_SHAPE, "axis %d of the kernel must be %zu: its layout is %s",
                       !transposed, wanted,
                       transposed ? "[in][out / groups][...]" : "[out][in / groups][...]");
}

static gw_node convolve(gw_op op, gw_node x, gw_node kernel, const gw_conv_options *options) {
    const gw_conv_options o = options ? *options : (gw_conv_options){.groups = 1};
    const gw_node operands[] = {x, kernel};
    const gw_extent taps = gw_extent_of(kernel);
    window_request r;
    bool fits = begin_window(&r, op, 2, operands);
    r.operation.step = given_or(o.groups, 1);
    fits = fits && match_channels(&r, &taps);
    for (size_t i = 0; fits && 2 + i < taps.rank; i++)
        fits = slide_window(&r, i,
                            (gw_side_axis){r.shape.dims[2 + i], taps.dims[2 + i],
                                           given_or(o.stride[i], 1), o.padding[i],
                                           given_or(o.dilation[i], 1)},
                            o.output_padding[i]);
    return fits ? finish_window(&r, 2, operands) : gw_failed(r.x.graph);
}

gw_node gw_conv(gw_node x, gw_node kernel, const gw_conv_options *options) {
    return convolve(GW_OP_CONV, x, kernel, options);
}

gw_node gw_conv_transpose(gw_node x, gw_node kernel, const gw_conv_options *options) {
    return convolve(GW_OP_CONV_TRANSPOSE, x, kernel, options);
}

/* Another op on the same windows, with the shape of the operand. */
static gw_node send_through_windows(const gw_site *at, gw_op op, size_t n,
                                    const gw_node *operands) {
    gw_operation operation = at->operation;
    operation.op = op;
    return gw_append_operation(&operation, gw_extent_of(at->x), n, operands);
}

gw_node gw_conv_rule(const gw_site *at) {
    static const gw_op op_that_gives[] = {[GW_AS_WIDE] = GW_OP_CONV_TRANSPOSE,
                                          [GW_AS_NARROW] = GW_OP_CONV,
                                          [GW_AS_KERNEL] = GW_OP_CONV_KERNEL};
    const gw_op own = at->operation.op, op = op_that_gives[gw_role_in_window(own, at->k)];
    const bool gradient_first = gw_role_in_window(own, 2) == gw_role_in_window(op, 0);
    return send_through_windows(
        at, op, 2, gradient_first ? (gw_node[]){at->g, at->other} : (gw_node[]){at->other, at->g});
}

gw_node gw_conv_transpose_rule(const gw_site *at) { return gw_conv_rule(at); }
gw_node gw_conv_kernel_rule(const gw_site *at) { return gw_conv_rule(at); }

static gw_node pool_windows(gw_op op, gw_node x, size_t window, const gw_pool_options *options) {
    const gw_pool_options o = options ? *options : (gw_pool_options){.window = {0}};
    window_request r;
    bool fits = begin_window(&r, op, 1, &x);
    for (size_t i = 0; fits && 2 + i < r.shape.rank; i++) {
        const size_t taps = given_or(o.window[i], window);
        if (taps == 0 || o.padding[i] > taps / 2)
            fits = FAIL_WINDOW(&r, GW_ERROR_ARGUMENT, "the window of %zu on axis %zu must be %s",
                               taps, 2 + i, taps ? "at least twice the padding" : "1 or more");
        else
            fits =
                slide_window(&r, i,
                             (gw_side_axis){r.shape.dims[2 + i], taps, given_or(o.stride[i], taps),
                                            o.padding[i], given_or(o.dilation[i], 1)},
                             0);
    }
    return fits ? finish_window(&r, 1, &x) : gw_failed(r.x.graph);
}

gw_node gw_mean_pool(gw_node x, size_t window, const gw_pool_options *options) {
    return pool_windows(GW_OP_MEAN_POOL, x, window, options);
}

gw_node gw_mean_pool_rule(const gw_site *at) {
    return send_through_windows(at, GW_OP_MEAN_UNPOOL, 1, &at->g);
}

gw_node gw_mean_unpool_rule(const gw_site *at) {
    return send_through_windows(at, GW_OP_MEAN_POOL, 1, &at->g);
}

gw_node gw_max_pool(gw_node x, size_t window, const gw_pool_options *options) {
    return pool_windows(GW_OP_MAX_POOL, x, window, options);
}

/* The pool's operand and result go along, as they tell where the maxima lie. */
gw_node gw_max_pool_rule(const gw_site *at) {
    return send_through_windows(at, GW_OP_MAX_UNPOOL, 3, (gw_node[]){at->g, at->x, at->y});
}

gw_node gw_max_unpool_rule(const gw_site *at) {
    return send_through_windows(
        at, at->operation.op == GW_OP_MAX_PICK ? GW_OP_MAX_UNPOOL : GW_OP_MAX_PICK, 3,
        (gw_node[]){at->g, at->other, gw_operand_of(at->y, 2)});
}

gw_node gw_max_pick_rule(const gw_site *at) { return gw_max_unpool_rule(at); }

gw_window_info gw_inspect_window(gw_node node) {
    if (!gw_check_node("inspect_window", node) || !gw_is_windowed(gw_op_of(node)))
        return (gw_window_info){.axes = 0};
    const gw_operation *operation = &gw_tensor_record_at(node.graph, node.index)->operation;
    const gw_extent from = gw_extent_of(gw_operand_of(node, 0)), to = gw_extent_of(node);
    gw_window_info info = {.axes = to.rank - 2, .options.groups = given_or(operation->step, 1)};
    for (size_t i = 0; i < info.axes; i++) {
        const gw_side_axis axis = gw_axis_of_window(operation, i, to.dims[2 + i]);
        info.window[i] = axis.taps, info.options.stride[i] = axis.stride;
        info.options.padding[i] = axis.padding, info.options.dilation[i] = axis.dilation;
        if (operation->op == GW_OP_CONV_TRANSPOSE)
            info.options.output_padding[i] =
                axis.length + 2 * axis.padding - gw_span_of(axis, from.dims[2 + i]);
    }
    return info;
}
