#include "model/parameters.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/transpose.h"

static void plan_layer(gw_parameters *parameters, size_t place, gw_shape weight) {
    for (size_t k = 0; k < 2; k++) {
        const size_t i = parameters->count++;
        gw_format(parameters->names[i], sizeof parameters->names[i], "%zu.%s", place,
                  k ? "bias" : "weight");
        parameters->arrays[i].name = parameters->names[i];
        parameters->arrays[i].shape = k ? (gw_shape){1, {weight.dims[0]}} : weight;
        parameters->size += gw_parameter_size(&parameters->arrays[i]);
    }
}

/* Activations, pools and the Flatten after the last take places in a Sequential too. */
void gw_parameters_plan(gw_parameters *parameters, const gw_stem *stem, size_t n,
                        const size_t *widths) {
    *parameters = (gw_parameters){0};
    for (size_t i = 0; i < stem->count; i++)
        plan_layer(parameters, 3 * i, gw_stem_weight_shape(stem, i));
    const size_t first = stem->count ? 3 * stem->count + 1 : 0;
    for (size_t i = 0; i + 1 < n; i++)
        plan_layer(parameters, first + 2 * i, (gw_shape){2, {widths[i + 1], widths[i]}});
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
    if (i / 2 < model->stem.count) return model->stem.variables[i];
    const gw_layer *layer = &gw_mlp_inspect(model->network).layers[i / 2 - model->stem.count];
    return i % 2 ? layer->bias : layer->weights;
}

/* The graph holds a dense layer's weights transposed. Other arrays count as one row. */
static size_t rows_in_file(const gw_named_array *array) {
    return array->shape.rank == 2 ? array->shape.dims[0] : 1;
}

gw_status gw_parameters_get(gw_parameters *parameters, const gw_model *model, gw_failure *failure) {
    const gw_mlp_info network = gw_mlp_inspect(model->network);
    size_t widths[GW_MAX_HIDDEN_LAYERS + 2] = {network.inputs};
    for (size_t i = 0; i < network.n_layers; i++) widths[i + 1] = network.layers[i].width;
    gw_parameters_plan(parameters, &model->stem, network.n_layers + 1, widths);
    const gw_status status = gw_parameters_allocate(parameters, model, failure);
    if (status != GW_OK) return status;
    double *values = parameters->values, *scratch = values + parameters->size;
    for (size_t i = 0; i < parameters->count; i++) {
        const gw_named_array *array = &parameters->arrays[i];
        const size_t size = gw_parameter_size(array), out = rows_in_file(array);
        if (gw_values(parameter_node(model, i), size, scratch) != GW_OK) break;
        gw_transpose_array(values, scratch, size / out, out);
        values += size;
    }
    return gw_model_take_error(model, failure);
}

gw_status gw_parameters_set(const gw_parameters *parameters, gw_model *model, gw_failure *failure) {
    double *scratch = parameters->values + parameters->size;
    for (size_t i = 0; i < parameters->count; i++) {
        const gw_named_array *array = &parameters->arrays[i];
        const size_t size = gw_parameter_size(array), out = rows_in_file(array);
        gw_transpose_array(scratch, array->values, out, size / out);
        gw_set_values(parameter_node(model, i), size, scratch);
    }
    gw_program_free(model->predictor);
    model->predictor = NULL;
    return gw_model_take_error(model, failure);
}
