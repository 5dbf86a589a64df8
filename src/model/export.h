/* What a model's C and its ONNX share. */
#ifndef GW_MODEL_EXPORT_H
#define GW_MODEL_EXPORT_H

#include "model/model.h"

enum { GW_LONGEST_EXPORT_NAME = 40 };

typedef struct {
    const gw_model *model;
    gw_text *out;
    char name[GW_LONGEST_EXPORT_NAME + 1];
    gw_type type;     /* of the table's numbers */
    size_t counts[2]; /* of the numbers, dates among them, and of the texts */
    size_t flash;
} gw_model_source;

void gw_source_put(const gw_model_source *source, const char *text); /* '@' stands for the name */
void gw_source_string(gw_model_source *source, const char *text);    /* as a line of a list */

/* export_labels.c: defines @_find, and the list @_gaps. */
void gw_export_label_finder(gw_model_source *source);

/* Whether a float would blur the column's numbers, as it would the seconds of a date. */
bool gw_needs_double(const gw_model_field *field);

gw_status gw_model_write_onnx(gw_model *model, const char *path, gw_failure *failure);

#endif
