#!/usr/bin/env python3
"""Values, gradients and Hessian-vector products of linear algebra agree with PyTorch's. Skipped
unless the python3 on the PATH has torch."""

import os
import subprocess
import sys
import tempfile

try:
    import torch
except ImportError:
    sys.exit(77)

sys.dont_write_bytecode = True
sys.path.append(f"{os.environ['SOURCE_DIR']}/tests")
from programs import build

PROGRAM = r"""
#include <gradweave.h>
#include <stdlib.h>
static double numbers[1 << 17];
static gw_node read_like(gw_graph *g, gw_shape shape) {
    const gw_node leaf = gw_tensor(g, NULL, shape, NULL);
    gw_set_values(leaf, fread(numbers, sizeof *numbers, gw_size(leaf), stdin), numbers);
    return leaf;
}
int main(int argc, char **argv) {
    gw_node (*const unary[])(gw_node) = {gw_inv, gw_det, gw_logdet, gw_cholesky};
    const size_t op = (size_t)atoi(argv[1]), n = (size_t)atoi(argv[argc - 1]);
    gw_graph *g = gw_graph_new();
    const gw_node A = read_like(g, (gw_shape){3, {2, n, n}}), v = read_like(g, gw_shape_of(A));
    gw_node out[3] = {op ? unary[op - 1](A) : gw_solve(A, gw_at(v, 0))};
    const gw_node loss = gw_sum(gw_sin(out[0]));
    out[1] = gw_derive(loss, A);
    gw_hvp(loss, 1, &A, &v, &out[2]);
    for (size_t i = 0; i < 3 && gw_values(out[i], gw_size(out[i]), numbers) == GW_OK; i++)
        fwrite(numbers, sizeof *numbers, gw_size(out[i]), stdout);
    const int failed = gw_error(g) ? fputs(gw_error(g), stderr) + 1 : 0;
    gw_graph_free(g);
    return failed;
}
"""

OPS = [lambda a, v: torch.linalg.solve(a, v[:1]), lambda a, v: a.inverse(), lambda a, v: a.det(),
       lambda a, v: a.slogdet()[1], lambda a, v: torch.linalg.cholesky((a + a.mT) / 2)]


def check(op, n):
    a, v = torch.randn(2, 2, n, n, dtype=torch.double) / n ** 0.5
    a = a @ a.mT + torch.eye(n) if op == 4 else (a / 3 + torch.eye(n))[:, torch.randperm(n)]
    given = torch.stack([a, v]).numpy().tobytes()
    written = subprocess.run(["./linalg", str(op), str(n)], input=given, check=True,
                             stdout=subprocess.PIPE).stdout
    y = OPS[op](a.requires_grad_(), v)
    slope, = torch.autograd.grad(y.sin().sum(), a, create_graph=True)
    curve, = torch.autograd.grad(slope, a, v)
    expected = torch.cat([part.detach().flatten() for part in (y, slope, curve)])
    torch.testing.assert_close(torch.frombuffer(bytearray(written), dtype=torch.double), expected,
                               rtol=1e-10, atol=1e-11)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    with open("linalg.c", "w") as source:
        source.write(PROGRAM)
    build("linalg", "linalg.c")
    torch.manual_seed(1)
    torch.set_num_threads(1)
    for size in (1, 3, 7, 33, 71, 199):
        for index in range(len(OPS)):
            check(index, size)
