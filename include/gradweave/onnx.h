/* Writing graphs as ONNX. */
#ifndef GRADWEAVE_ONNX_H
#define GRADWEAVE_ONNX_H

#include <gradweave/weights.h>

GW_BEGIN_DECLS

typedef struct gw_onnx_options {
    bool fixed_batch; /* fixes the batch size at the one that the graph was built with */
    bool as_float;    /* writes floats, even if the graph has doubles */
    /* Offsets, for numbers that have too many digits for a float. The file takes such an input as a
     * double and subtracts the offset; for an output, it adds the offset. There is an entry for
     * each input and then each output. An entry is NULL, or has an offset for each position on the
     * last axis. The whole list may be NULL. */
    const double *const *origins;
    size_t n_metadata;
    const gw_metadata *metadata;
} gw_onnx_options;

/* Writes the nodes that compute `out` from `in`, in prediction mode. Every other leaf becomes a
 * weight with its current value. The file accepts any batch size. An op that ONNX cannot express is
 * an error. The file is replaced atomically. */
gw_status gw_write_onnx(size_t n_in, const gw_node *in, size_t n_out, const gw_node *out,
                        const char *path, const gw_onnx_options *options);

GW_END_DECLS

#endif
