/* A model's convolution layers: from the pixels of a row to what the dense layers take. */
#include <gradweave/inspect.h>
#include <gradweave/tensor.h>

#include "base/failure.h"
#include "base/number.h"
#include "model/model.h"

typedef struct {
    size_t channels, height, width;
    bool has_channels_last;
} image_layout;

/* IDX does not say which of three axes holds the channels. It is the shorter of the outer two. */
static image_layout layout_of_image(gw_shape image) {
    const size_t *dims = image.dims;
    if (image.rank == 2) return (image_layout){1, dims[0], dims[1], false};
    if (dims[2] < dims[0]) return (image_layout){dims[2], dims[0], dims[1], true};
    return (image_layout){dims[0], dims[1], dims[2], false};
}

static bool takes_whole_images(const gw_model *model) {
    const gw_shape image = model->stem.image;
    if (image.rank < 2 || image.rank > 3 || model->inputs != model->pixels) return false;
    for (size_t i = 0; i < model->pixels; i++)
        if (i == model->target || model->columns[i].role != GW_ROLE_NUMBER) return false;
    const image_layout layout = layout_of_image(image);
    return (double)layout.channels * (double)layout.height * (double)layout.width ==
           (double)model->pixels;
}

gw_status gw_stem_settle(gw_model *model, gw_failure *failure) {
    gw_stem *stem = &model->stem;
    gw_model_conv *design = &stem->design;
    while (stem->count < GW_MAX_CONV_LAYERS && design->channels[stem->count]) stem->count++;
    if (stem->count == 0) return GW_OK;
    if (design->kernel == 0) design->kernel = 3;
    if (model->kind != GW_MODEL_MLP)
        return gw_failure_set(failure, GW_ERROR_ARGUMENT, "a perceptron has no convolution layers");
    if (!takes_whole_images(model))
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "--conv needs IDX images that have a height and a width, and takes "
                              "every pixel as a number");
    const image_layout image = layout_of_image(stem->image);
    if (image.height >> stem->count == 0 || image.width >> stem->count == 0)
        return gw_failure_set(failure, GW_ERROR_SHAPE,
                              "each layer of --conv halves the height and width, so %zu are too "
                              "many for images of %zux%zu",
                              stem->count, image.height, image.width);
    if (design->kernel % 2 == 0 || design->kernel > image.height || design->kernel > image.width)
        return gw_failure_set(failure, GW_ERROR_SHAPE,
                              "--kernel must be odd, and fit in images of %zux%zu; not %zu",
                              image.height, image.width, design->kernel);
    return GW_OK;
}

gw_shape gw_stem_weight_shape(const gw_stem *stem, size_t layer) {
    const size_t *channels = stem->design.channels, kernel = stem->design.kernel;
    const size_t inputs = layer ? channels[layer - 1] : layout_of_image(stem->image).channels;
    return (gw_shape){4, {channels[layer], inputs, kernel, kernel}};
}

size_t gw_stem_outputs(const gw_model *model) {
    const gw_stem *stem = &model->stem;
    if (stem->count == 0) return model->inputs;
    const image_layout image = layout_of_image(stem->image);
    return stem->design.channels[stem->count - 1] * (image.height >> stem->count) *
           (image.width >> stem->count);
}

static gw_digits stem_layer_name(size_t layer) {
    gw_digits name;
    gw_format(name.text, sizeof name.text, "conv%zu", layer + 1);
    return name;
}

void gw_stem_build(gw_model *model, uint64_t seed) {
    gw_stem *stem = &model->stem;
    gw_graph *graph = model->graph;
    if (stem->count > 0) gw_seed(graph, seed);
    for (size_t i = 0; i < stem->count && gw_scope_begin(graph, stem_layer_name(i).text) == GW_OK;
         i++) {
        const gw_shape shape = gw_stem_weight_shape(stem, i), row = {1, {shape.dims[0]}};
        stem->variables[2 * i] =
            gw_parameter(graph, "weight", shape, (gw_init){.kind = GW_INIT_HE});
        stem->variables[2 * i + 1] =
            gw_parameter(graph, "bias", row, (gw_init){.kind = GW_INIT_ZEROS});
        gw_scope_end(graph);
    }
}

gw_node gw_stem_apply(const gw_model *model, gw_node x) {
    const gw_stem *stem = &model->stem;
    if (stem->count == 0) return x;
    const image_layout image = layout_of_image(stem->image);
    const bool is_one_row = gw_shape_of(x).rank < 2;
    const size_t rows = is_one_row ? 1 : gw_shape_of(x).dims[0];
    if (image.has_channels_last)
        x = gw_permute(
            gw_reshape(x, (gw_shape){4, {rows, image.height, image.width, image.channels}}),
            (const size_t[]){0, 3, 1, 2});
    else
        x = gw_reshape(x, (gw_shape){4, {rows, image.channels, image.height, image.width}});
    const gw_nn_conv_options same_size = {.padding = stem->design.kernel / 2};
    for (size_t i = 0; i < stem->count; i++) {
        x = gw_nn_conv(x, stem_layer_name(i).text, stem->design.channels[i], stem->design.kernel,
                       &same_size);
        x = gw_max_pool(gw_activate(x, model->activation), 2, NULL);
    }
    return is_one_row ? gw_reshape(x, (gw_shape){1, {gw_stem_outputs(model)}}) : gw_nn_flatten(x);
}
