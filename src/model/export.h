/* What a model's C and its ONNX share. */
#ifndef GW_MODEL_EXPORT_H
#define GW_MODEL_EXPORT_H

#include "model/model.h"

/* Whether a float would blur the column's numbers, as it would the seconds of a date. */
bool gw_needs_double(const gw_model_field *field);

gw_status gw_model_write_onnx(gw_model *model, const char *path, gw_failure *failure);

#endif
