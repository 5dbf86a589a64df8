/* A plan's arrays and steps with their shapes and strides worked out for a number of rows. */
#ifndef GW_COMPILE_BIND_H
#define GW_COMPILE_BIND_H

#include "compile/plan.h"

typedef struct {
    gw_extent shape;
    gw_layout layout;
    gw_one_element row_count;
} gw_bound_array;

typedef struct {
    const gw_plan *plan;
    size_t rows;
    gw_bound_array *arrays;
    gw_product *steps; /* for a step that is no product, only the loop counts */
    gw_view *views;    /* beside the plan's operands; binding leaves their data alone */
} gw_binding;

size_t gw_binding_bytes(const gw_plan *plan);
gw_binding gw_binding_in(const gw_plan *plan, char *memory);

/* Binds every array and step, and leaves the steps' axes as they are. Returns the name of what
 * ties the batch to its full length, if something does and `rows` is another; or NULL. */
const char *gw_bind(gw_binding *binding, size_t rows);
const char *gw_bind_step(const gw_binding *binding, size_t step);

/* Readies a bound step for the kernels. */
void gw_arrange_step(const gw_binding *binding, size_t step);

static inline size_t *gw_band_length(const gw_binding *binding, size_t step) {
    const size_t axis = binding->plan->tensors.steps[step].band_axis;
    return axis == GW_ALONG_K ? &binding->steps[step].k : &binding->steps[step].loop.dims[axis];
}

/* The stride of a bound step's operand i along one of its axes, before they are arranged. */
size_t gw_stride_along(const gw_binding *binding, size_t step, size_t i, size_t axis);

/* Binds and arranges a step for the band that begins at row `first`. If `each` is not NULL, it gets
 * how far each operand moves from one row to the next. */
void gw_bind_band(const gw_binding *binding, size_t step, size_t first,
                  void (*each)(void *context, size_t operand, size_t stride), void *context);

/* The passes that work on bound steps. */
void gw_unroll(const gw_ir *ir, const gw_binding *binding, gw_ir *scalars);
void gw_form_bands(const gw_ir *ir, const gw_binding *binding, gw_tensor_plan *plan);
void gw_place_arrays(const gw_ir *ir, const gw_binding *binding, gw_tensor_plan *plan);
void gw_defer_updates(const gw_binding *binding, gw_tensor_plan *plan);

#endif
