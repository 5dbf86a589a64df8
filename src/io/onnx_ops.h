/* Nodes as ONNX operators. */
#ifndef GW_IO_ONNX_OPS_H
#define GW_IO_ONNX_OPS_H

#include "io/onnx_file.h"

/* Whether the node is written as its body, and not from its operands. */
bool gw_onnx_uses_body(gw_node node);

/* `values` has those of its operands, by their indices. */
gw_onnx_value gw_onnx_put_op(gw_onnx_file *file, gw_node node, const gw_onnx_value *values);

/* A vector of the lengths, in which those of the batch follow the input's. */
gw_onnx_value gw_onnx_shape(gw_onnx_file *file, gw_extent shape);

#endif
