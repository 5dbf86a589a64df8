/* A model's weights as PyTorch holds them for a Sequential of its layers. */
#ifndef GW_MODEL_PARAMETERS_H
#define GW_MODEL_PARAMETERS_H

#include <gradweave/weights.h>

#include "model/model.h"

enum { GW_MOST_PARAMETERS = 2 * (GW_MAX_CONV_LAYERS + GW_MAX_HIDDEN_LAYERS + 1) };

typedef struct {
    size_t count, size;                        /* of arrays, and of elements in all */
    gw_named_array arrays[GW_MOST_PARAMETERS]; /* each layer's weight, then its bias */
    char names[GW_MOST_PARAMETERS][16];
    double *values; /* those of each array in turn, then as much room again */
} gw_parameters;

/* Names and shapes for the stem, and the n widths of the dense layers from their input to the
 * output. It allocates nothing. */
void gw_parameters_plan(gw_parameters *parameters, const gw_stem *stem, size_t n,
                        const size_t *widths);
gw_status gw_parameters_allocate(gw_parameters *parameters, const gw_model *model,
                                 gw_failure *failure);

/* Plans, allocates and copies from the network. Release `values` after a failure too. */
gw_status gw_parameters_get(gw_parameters *parameters, const gw_model *model, gw_failure *failure);
gw_status gw_parameters_set(const gw_parameters *parameters, gw_model *model, gw_failure *failure);

static inline size_t gw_parameter_size(const gw_named_array *array) {
    size_t size = 1;
    for (size_t axis = 0; axis < array->shape.rank; axis++) size *= array->shape.dims[axis];
    return size;
}

#endif
