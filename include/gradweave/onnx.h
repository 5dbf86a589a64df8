/* Writing graphs as ONNX. */
#ifndef GRADWEAVE_ONNX_H
#define GRADWEAVE_ONNX_H

#include <gradweave/graph.h>

#endif
