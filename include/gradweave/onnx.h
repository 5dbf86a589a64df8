/* Writing graphs as ONNX. */
#ifndef GRADWEAVE_ONNX_H
#define GRADWEAVE_ONNX_H

#include <gradweave/weights.h>

GW_BEGIN_DECLS

typedef struct gw_onnx_options {
    bool fixed_batch; /* keeps the rows that the graph was built with */
    bool as_float;    /* writes a graph of doubles in floats */
    /* For numbers that a float would blur. NULL, or an entry for each input and then each output:
     * NULL, or a number for each place on its last axis. Such a port is double in the file, and
     * the graph's node holds its distance from these. */
    const double *const *origins;
    size_t n_metadata;
    const gw_metadata *metadata;
} gw_onnx_options;

/* Writes what computes `out` from `in`, in prediction mode, with every other leaf at its current
 * value. The batch axis is free. An op that ONNX cannot express is an error, which the graph holds.
 * The file is replaced atomically. */
gw_status gw_write_onnx(size_t n_in, const gw_node *in, size_t n_out, const gw_node *out,
                        const char *path, const gw_onnx_options *options);

GW_END_DECLS

#endif
