/* gradweave: automatic differentiation on computation graphs. */
#ifndef GRADWEAVE_H
#define GRADWEAVE_H

#include <gradweave/attention.h>
#include <gradweave/base.h>
#include <gradweave/check.h>
#include <gradweave/conv.h>
#include <gradweave/custom.h>
#include <gradweave/diff.h>
#include <gradweave/draw.h>
#include <gradweave/formula.h>
#include <gradweave/graph.h>
#include <gradweave/inspect.h>
#include <gradweave/layer.h>
#include <gradweave/linalg.h>
#include <gradweave/mlp.h>
#include <gradweave/model.h>
#include <gradweave/onnx.h>
#include <gradweave/ops.h>
#include <gradweave/optimizer.h>
#include <gradweave/perceptron.h>
#include <gradweave/pictures.h>
#include <gradweave/plot.h>
#include <gradweave/program.h>
#include <gradweave/random.h>
#include <gradweave/recurrent.h>
#include <gradweave/root.h>
#include <gradweave/scan.h>
#include <gradweave/solve.h>
#include <gradweave/sparse.h>
#include <gradweave/state.h>
#include <gradweave/table.h>
#include <gradweave/tensor.h>
#include <gradweave/train.h>
#include <gradweave/weights.h>

#endif
