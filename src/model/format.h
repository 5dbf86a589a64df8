/* The metadata of a model file. docs/formats.md describes it. */
#ifndef GW_MODEL_FORMAT_H
#define GW_MODEL_FORMAT_H

#include "model/parameters.h"

typedef enum {
    GW_KEY_FORMAT,
    GW_KEY_MODEL,
    GW_KEY_WIDTHS,
    GW_KEY_ACTIVATION,
    GW_KEY_LOSS,
    GW_KEY_COLUMNS,
    GW_KEY_TARGET,
    GW_KEY_NAMED,
    GW_KEY_PIXELS,
    GW_KEY_IMAGE, /* from here to the checksum, only with convolution layers */
    GW_KEY_KERNEL,
    GW_KEY_CHANNELS,
    GW_KEY_CHECKSUM, /* of the values before it, and the weights */
    GW_KEY_COUNT
} gw_model_key;

const char *gw_model_key_name(gw_model_key key);

/* A text column's "spellings"; NULL past the last. */
const char *gw_folding_name(gw_folding folding);

/* A date column's "order"; NULL past the last. */
const char *gw_date_order_name(gw_date_order order);

typedef struct {
    char text[17];
} gw_checksum;

gw_checksum gw_model_checksum(size_t n, const gw_metadata *metadata,
                              const gw_parameters *parameters);

#endif
