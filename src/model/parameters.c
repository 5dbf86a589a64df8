#include "model/parameters.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/transpose.h"

void gw_parameters_plan(gw_parameters *parameters, size_t n, const size_t *widths) {
    *parameters = (gw_parameters){.count = 2 * (n - 1)};
    for (size_t i = 0; i < parameters->count; i++) {
        const size_t layer = i / 2, in = widths[layer], out = widths[layer + 1];
        /* Activations take the odd places of a Sequential. */
        gw_format(parameters->names[i], sizeof parameters->names[i], "%zu.%s", 2 * layer,
                  i % 2 ? "bias" : "weight");
        parameters->arrays[i].name = parameters->names[i];
        parameters->arrays[i].shape = i % 2 ? (gw_shape){1, {out}} : (gw_shape){2, {out, in}};
        parameters->size += gw_parameter_size(&parameters->arrays[i]);
    }
}

gw_status gw_parameters_allocate(gw_parameters *parameters, const gw_model *model,
                                 gw_failure *failure) {
    parameters->values = gw_allocate(&model->allocator, parameters->size, 2 * sizeof(double));
    if (!parameters->values) return gw_model_no_memory(failure);
    for (size_t i = 0, offset = 0; i < parameters->count; i++) {
        parameters->arrays[i].values = parameters->values + offset;
        offset += gw_parameter_size(&parameters->arrays[i]);
    }
    return GW_OK;
}

static gw_node parameter_node(const gw_model *model, size_t i) {
    const gw_layer *layer = &gw_mlp_inspect(model->network).layers[i / 2];
    return i % 2 ? layer->bias : layer->weights;
}

gw_status gw_parameters_get(gw_parameters *parameters, const gw_model *model, gw_failure *failure) {
    const gw_mlp_info network = gw_mlp_inspect(model->network);
    size_t widths[GW_MAX_HIDDEN_LAYERS + 2] = {network.inputs};
    for (size_t i = 0; i < network.n_layers; i++) widths[i + 1] = network.layers[i].width;
    gw_parameters_plan(parameters, network.n_layers + 1, widths);
    const gw_status status = gw_parameters_allocate(parameters, model, failure);
    if (status != GW_OK) return status;
    double *values = parameters->values, *scratch = values + parameters->size;
    for (size_t i = 0; i < parameters->count; i++) {
        const size_t in = i % 2 ? 1 : widths[i / 2], out = widths[i / 2 + 1], size = in * out;
        if (gw_values(parameter_node(model, i), size, scratch) != GW_OK) break;
        gw_transpose_array(values, scratch, in, out);
        values += size;
    }
    return gw_model_take_error(model, failure);
}

gw_status gw_parameters_set(const gw_parameters *parameters, gw_model *model, gw_failure *failure) {
    double *scratch = parameters->values + parameters->size;
    for (size_t i = 0; i < parameters->count; i++) {
        const gw_named_array *array = &parameters->arrays[i];
        const size_t size = gw_parameter_size(array), out = array->shape.dims[0];
        gw_transpose_array(scratch, array->values, out, size / out);
        gw_set_values(parameter_node(model, i), size, scratch);
    }
    gw_program_free(model->predictor);
    model->predictor = NULL;
    return gw_model_take_error(model, failure);
}
