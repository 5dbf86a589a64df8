#!/usr/bin/env python3
"""PyTorch rebuilds random tensor graphs op by op, and must get each node's value, the gradient of
each engine, and a Hessian-vector product. Skipped unless the python3 on the PATH has torch."""

import json
import os
import sys
import tempfile
from functools import cache
from types import SimpleNamespace

try:
    import torch
    import torch.nn.functional as F
except ImportError:
    sys.exit(77)

sys.dont_write_bytecode = True
sys.path.append(f"{os.environ['SOURCE_DIR']}/tests")
from programs import SOURCE, build, output_of

GRAPHS = int(sys.argv[1]) if len(sys.argv) > 1 else 200
torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)


def places(n, part_shape):
    return n.begin + n.step * torch.arange(part_shape[n.axis])


def recurrence(n, a, b):
    ys = [torch.full_like(a.select(n.axis, 0), n.constant)]
    for factor, term in zip(a.unbind(n.axis), b.unbind(n.axis)):
        ys.append(factor * ys[-1] + term)
    return torch.stack(ys[:-1], n.axis)


def scatter(n, x, indices):
    return torch.zeros(n.shape).index_add(0, indices.long().flatten(), x.reshape(-1, *n.shape[1:]))


# PyTorch's trigamma has only nine digits near 1, so these two step up to where it has all.
def lgamma(n, x):
    return torch.lgamma(x + 20) - sum(torch.log(x + k) for k in range(20))


def polygamma(n, x):
    """Of order 0 or 1."""
    steps = sum((-1 / (x + k))**(int(n.constant) + 1) for k in range(20))
    return torch.polygamma(int(n.constant), x + 20) + steps


def inverse_mills(n, x):
    """Of order 0 or 1."""
    ratio = torch.exp(-x * x / 2 - torch.special.log_ndtr(x)) / (2 * torch.pi)**0.5
    return ratio + n.constant * x


# Each takes the node and its operands. Any other op is PyTorch's function of the same name.
OPS = {
    "copy": lambda n, x: x,
    "scale": lambda n, x: x * n.constant,
    "shift": lambda n, x: x + n.constant,
    "power": lambda n, x: x**n.constant,
    "leaky_relu": lambda n, x: F.leaky_relu(x, n.constant),
    "softplus": lambda n, x: F.softplus(x, threshold=500),
    "gelu": lambda n, x: F.gelu(x),
    "lgamma": lgamma,
    "polygamma": polygamma,
    "log_normal_cdf": lambda n, x: torch.special.log_ndtr(x),
    "inverse_mills": inverse_mills,
    "sign": lambda n, x: torch.where(x >= 0, 1.0, -1.0),
    "bce_logits": lambda n, z, t: F.softplus(z, threshold=500) - t * z,
    "clamp": lambda n, x, low, high: torch.minimum(torch.maximum(x, low), high),
    "where": lambda n, condition, a, b: torch.where(condition != 0, a, b),
    "equal": lambda n, a, b: a == b,
    "transpose": lambda n, x: x.mT,
    "sum_axis": lambda n, x: x.sum(n.axis),
    "mean_axis": lambda n, x: x.mean(n.axis),
    "max_axis": lambda n, x: x.amax(n.axis),
    "softmax": lambda n, x: x.softmax(-1),
    "log_softmax": lambda n, x: x.log_softmax(-1),
    "logsumexp": lambda n, x: x.logsumexp(-1),
    "cross_entropy": lambda n, z, t: -(t * z.log_softmax(-1)).sum(),
    "squared_error": lambda n, o, t: (t - o).square().sum() / 2,
    "reshape": lambda n, x: x.reshape(n.shape),
    "expand": lambda n, x: x.reshape(n.shape),
    "broadcast": lambda n, x: x.expand(n.shape),
    "stack": lambda n, *parts: torch.stack(parts),
    "concat": lambda n, *parts: torch.cat(parts, n.axis),
    "at": lambda n, x: x.select(n.axis, n.begin),
    "slice": lambda n, x: x.index_select(n.axis, places(n, n.shape)),
    "pad": lambda n, x: torch.zeros(n.shape).index_add(n.axis, places(n, x.shape), x),
    "permute": lambda n, x: x.permute(n.order),
    "min_axis": lambda n, x: x.amin(n.axis),
    "prod_axis": lambda n, x: x.prod(n.axis),
    "variance": lambda n, x: x.var(correction=0),
    "variance_axis": lambda n, x: x.var(n.axis, correction=0),
    "sample_variance_axis": lambda n, x: x.var(n.axis),
    "std_axis": lambda n, x: x.std(n.axis, correction=0),
    "sample_std_axis": lambda n, x: x.std(n.axis),
    "argmax": lambda n, x: x.argmax(n.axis),
    "argmin": lambda n, x: x.argmin(n.axis),
    "one_hot": lambda n, x: F.one_hot(x.long(), n.shape[-1]),
    "cumsum": lambda n, x: x.cumsum(n.axis),
    "reverse_cumsum": lambda n, x: x.flip(n.axis).cumsum(n.axis).flip(n.axis),
    "recurrence": recurrence,
    "reverse_recurrence": lambda n, a, b: recurrence(n, a.flip(n.axis), b.flip(n.axis)).flip(n.axis),
    "gather": lambda n, table, indices: table[indices.long()],
    "scatter": scatter,
}


def expect(what, ours, theirs, tolerance):
    torch.testing.assert_close(ours, theirs.detach(), rtol=tolerance, atol=tolerance,
                               msg=lambda message: f"{what}: {message}")


def gradient(y, inputs):
    """Flat, and zero for an input that y does not depend on."""
    y = y + sum((0 * x * x).sum() for x in inputs)
    return torch.cat([g.flatten() for g in torch.autograd.grad(y, inputs, create_graph=True)])


def check(seed, graph):
    @cache
    def rebuilt(index):
        n = graph.nodes[index]
        ours = torch.tensor(n.values, dtype=torch.float64).reshape(n.shape)
        if not n.operands:
            return ours.requires_grad_(index in graph.inputs)
        operands = [rebuilt(operand) for operand in n.operands]
        theirs = OPS[n.op](n, *operands) if n.op in OPS else getattr(torch, n.op)(*operands)
        theirs = theirs.double()
        expect(f"seed {seed}, node {index} ({n.op})", ours, theirs, 1e-11)
        return theirs

    inputs = [rebuilt(index) for index in graph.inputs]
    first = gradient(rebuilt(graph.output), inputs)
    for engine in ("swept", "derived", "compiled"):
        ours = torch.tensor(getattr(graph, engine), dtype=torch.float64)
        expect(f"seed {seed}, {engine} gradient", ours, first, 1e-10)
    second = gradient(first @ torch.cat([x.detach().flatten() for x in inputs]), inputs)
    ours = torch.tensor(graph.curvature, dtype=torch.float64)
    expect(f"seed {seed}, Hessian-vector product", ours, second, 1e-9)


with tempfile.TemporaryDirectory() as folder:
    program = f"{folder}/random_graph_json"
    build(program, f"{SOURCE}/tests/diff/random_graph_json.c", f"{SOURCE}/tests/random_graph.c")
    lines = output_of(program, str(GRAPHS)).splitlines()
assert len(lines) == GRAPHS
for seed, line in enumerate(lines):
    check(seed, json.loads(line, object_hook=lambda fields: SimpleNamespace(**fields)))
